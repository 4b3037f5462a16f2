"""The section on what to do next."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..._arrays import Ints
from ..._messages import count
from ...inspection._planning import gain_of_a_vote
from .document import Finding
from .question import Question
from .wording import listed, roughly

# From the number of items, and whether they are drawn at random, to the command that lists them.
ReviewCommand = Callable[[int, bool], str]

# An hour or two of checking. As a random sample, it measures accuracy to within ten points.
_A_SHEET = 100
# With less random gold than this, more of it is worth more than mending single labels.
_THIN_SAMPLE = 50
# Checking an item is worth the time if its label is at least this likely to be wrong.
_WORTH_A_LOOK = 0.05
_THEN = "Fill in the sheet from the top, and run your command again with it as one more --gold."


def _draw_a_sample(questions: Sequence[Question], review: ReviewCommand) -> list[Finding]:
    thin = [q for q in questions if q.n_open and q.n_sampled < _THIN_SAMPLE]
    if not thin:
        return []
    # Once a sheet marks its rows as random, gold of unknown origin no longer measures.
    n_drawn = min(0 if q.sample.is_assumed else q.n_sampled for q in thin)
    n = min(_A_SHEET - n_drawn, max(q.n_open for q in thin))
    if all(q.n_sampled for q in thin):
        lead = f"Check {count(n, 'more item')} at random, to narrow the intervals."
    else:
        lead = f"Check {count(n, 'item')} at random, to turn the guesses into measurements."
    detail = f"The model also learns from your answers, for all the other items. {_THEN}"
    return [Finding(lead, detail, review(n, True))]


def _mend_errors(questions: Sequence[Question], rows: Ints, review: ReviewCommand) -> list[Finding]:
    doubt = np.array([1 - q.results["confidence"].to_numpy()[rows[:_A_SHEET]] for q in questions])
    n = int((doubt.sum(axis=0) >= _WORTH_A_LOOK).sum())
    # The model's guess for these items yields to what was measured for them all.
    expected = sum(min(part[:n].sum(), q.n_wrong) for q, part in zip(questions, doubt, strict=True))
    if not (n_wrong := roughly(expected, n * len(questions))):
        return []
    lead = f"Check the {count(n, 'least sure item')}, to mend about {count(n_wrong, 'label')}."
    detail = f"That number is the model's guess. Picked items narrow no interval. {_THEN}"
    return [Finding(lead, detail, review(n, False))]


def _more_votes(questions: Sequence[Question]) -> list[Finding]:
    """Say what one more vote would buy. It rests on agreement alone, so gold supersedes it."""
    if any(question.has_gold.any() or question.is_checkboxes for question in questions):
        return []
    gain = np.sum([gain_of_a_vote(q.entries[0].proba, q.entries[0].noise.T_) for q in questions], 0)
    best = np.sort(gain[gain >= _WORTH_A_LOOK])[-_A_SHEET:]
    if not (n_mended := roughly(best.sum(), len(best) * len(questions))):
        return []
    return [
        Finding(
            f"If no expert has time, one more vote on {count(len(best), 'unsure item')} might mend "
            f"about {count(n_mended, 'label')}.",
            "That is the model's guess, and a hopeful one: annotators often fail together.",
        )
    ]


def _retrain(questions: Sequence[Question], names: Sequence[Any]) -> Finding:
    if all(question.n_sampled for question in questions):
        detail = "Show them their commonest slip or, for a model, change its prompt."
        return Finding(f"Retrain or replace {listed(names)}.", detail)
    detail = "Retrain them if they are wrong there, and replace nobody before gold confirms it."
    return Finding(f"Look at where {listed(names)} differed from the labels.", detail)


def advice(
    questions: Sequence[Question], rows: Ints, to_retrain: Sequence[Any], review: ReviewCommand
) -> list[Finding]:
    """List the next steps, the most useful first; ``rows`` has the least sure items first."""
    steps = _draw_a_sample(questions, review)
    # Random gold changes which labels are in doubt, so it comes first and alone.
    steps = steps + _more_votes(questions) if steps else _mend_errors(questions, rows, review)
    if to_retrain:
        steps.insert(bool(steps), _retrain(questions, to_retrain))
    if steps:
        return steps
    if not any(question.n_open for question in questions):
        return [Finding("Nothing is left to check: every item has gold.")]
    return [Finding("The votes point to no item that is worth checking.")]
