"""Putting the sections of a report in order."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..._messages import count, printable
from ...io._project import Project
from ..sample import least_sure
from .advice import ReviewCommand, advice
from .agreement import agreement, headline, measures_of
from .annotators import annotators
from .document import Part, Report, Section
from .items import item_table
from .quality import quality
from .question import Question
from .shares import shares
from .wording import percent, quoted

# Past this share of items with a single vote, the labels say more about the model than the votes.
_THIN_OVERLAP = 0.25
# Where one class has this share of the labels, always giving it would look accurate.
_DOMINANT = 0.8


def _doubts(question: Question) -> list[str]:
    """Describe where the figures rest on little."""
    found, sizes = list(question.sample.doubts), question.votes.n_votes
    if sizes.max() > 1 and (alone := float(np.mean(sizes < 2))) > _THIN_OVERLAP:
        found.append(
            f"Overlap is thin: {percent(alone)} of the items have one vote or none. Their labels "
            "rest on what the other items show about the annotators."
        )
    n_labelled = np.bincount(question.entries[0].labels)
    most, has_others = n_labelled.max(), len(question.votes.classes) > 1
    if most > _DOMINANT * len(sizes) and has_others and not question.is_checkboxes:
        found.append(
            f"The classes are skewed: {quoted(question.votes.classes[n_labelled.argmax()])} is the "
            f"label of {count(int(most), 'item')} out of {len(sizes):,}. Unsure items lean to it, "
            "and a high accuracy says little about the rare classes."
        )
    return found


def _subtitle(questions: Sequence[Question]) -> str:
    first = questions[0]
    facts = [count(len(first.votes), "item")]
    if len(questions) > 1:
        facts.append(count(len(questions), "question"))
    else:
        kind = "option" if first.is_checkboxes else "class"
        n_answers = len(first.entries) if first.is_checkboxes else len(first.votes.classes)
        facts.append(count(n_answers, kind))
    n_gold = int(np.any([question.has_gold for question in questions], axis=0).sum())
    return ", ".join([*facts, f"gold on {count(n_gold, 'item')}" if n_gold else "no gold"])


def compose(
    project: Project, questions: Sequence[Question], groups: pd.Series | None, review: ReviewCommand
) -> Report:
    """Answer a reader's questions in their order; ``groups`` has one for each item."""
    is_alone = len(questions) == 1

    def named(parts: Iterable[Part]) -> list[Part]:
        pairs = zip(questions, parts, strict=True)
        return [part if is_alone else replace(part, question=q.name) for q, part in pairs]

    measures = list(map(measures_of, questions))
    staff = list(map(annotators, questions))
    rows = least_sure(project, {question.name: question.results for question in questions})
    to_retrain = list(dict.fromkeys(name for found in staff for name in found.to_retrain))
    steps = Part(
        advice(questions, rows, to_retrain, review), [item_table(project, questions, rows)]
    )
    headlines = map(headline, questions, measures)
    sections = [
        Section("quality", "How good are the labels?", named(map(quality, questions, headlines))),
        Section("shares", "What share is each class?", named(shares(q, groups) for q in questions)),
        Section("annotators", "Who needs attention?", named(found.part for found in staff)),
        Section("next", "What to do next", [steps]),
        Section(
            "agreement", "Agreement, for a paper", named(map(agreement, questions, measures)), False
        ),
    ]
    doubts = [
        doubt if is_alone else f"For {quoted(question.name)}: {doubt}"
        for question in questions
        for doubt in _doubts(question)
    ]
    files = [account.name for account in project.accounts if not account.is_history]
    more = f" and {count(len(files) - 1, 'more file')}" * (len(files) > 1)
    return Report(
        f"Labels in {printable(files[0], 120)}{more}", _subtitle(questions), sections, doubts
    )
