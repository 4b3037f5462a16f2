"""The items, each with its votes in words."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._annotations import coded_votes
from ..._arrays import Ints
from ...io._cells import text_of
from ...io._project import Project
from .document import Column, Table, numbers, texts
from .question import Question

_MOST_IN_A_TALLY = 5


def _counts(project: Project, question: str, rows: Ints) -> tuple[Any, list[Any]]:
    """Return some items' votes for each class, or their ticks for each option, and the names."""
    entries = project.asked[question]
    coded = [coded_votes(project.questions[entry]).take(rows) for entry in entries]
    if entries == [question]:
        return coded[0].counts(), list(project.questions[question].classes)
    ticks = [sparse.csr_array(box.dense_counts()[:, 1:]) for box in coded]
    return sparse.hstack(ticks), list(project.checkboxes[question])


def tallies(project: Project, question: str, rows: Ints) -> NDArray[np.object_]:
    """Write the votes on some items, as in "bug (3), other (1)"."""
    counts, names = _counts(project, question, rows)
    counts, names = sparse.csr_array(counts), list(map(text_of, names))
    item = np.repeat(np.arange(len(rows)), np.diff(counts.indptr))
    order = np.lexsort((counts.indices, -counts.data, item))
    cells = zip(counts.indices[order].tolist(), counts.data[order].round(2).tolist(), strict=True)
    parts = [f"{names[code]} ({n:g})" for code, n in cells]
    lines = [
        ", ".join(
            parts[start:end][:_MOST_IN_A_TALLY] + ["\u2026"] * (end - start > _MOST_IN_A_TALLY)
        )
        for start, end in pairwise(counts.indptr.tolist())
    ]
    if project.asked[question] == [question]:
        return np.array(lines, dtype=object)
    # Who ticks nothing votes too.
    n_votes = project.questions[project.asked[question][0]].n_votes[rows]
    pairs = zip(lines, n_votes.tolist(), strict=True)
    return np.array([f"{line or 'no ticks'}; {n:g} voted" for line, n in pairs], dtype=object)


def _notes(question: Question) -> NDArray[np.object_]:
    is_drawn = question.sample.items & (question.n_open > 0) & (not question.sample.is_assumed)
    marks = {
        "gold": question.has_gold,
        "drawn at random": is_drawn,
        "against the majority": question.is_overruled,
        "tied vote": question.is_tied,
    }
    notes = np.full(len(is_drawn), "", dtype=object)
    for mark, applies in marks.items():
        notes[applies] += np.where(notes[applies] == "", mark, f", {mark}").astype(object)
    return notes


def _answers(project: Project, question: Question, rows: Ints) -> list[Column]:
    results = question.results.iloc[rows]
    prefix = f"{question.name}: " * (len(project.asked) > 1)
    columns = [
        texts(f"{prefix}Label", results["label"]),
        numbers(f"{prefix}Confidence", results["confidence"], "percent"),
    ]
    if "score" in results:
        columns.append(numbers(f"{prefix}Score", results["score"], "decimal"))
    return [
        *columns,
        Column(f"{prefix}Votes", tallies(project, question.name, rows)),
        Column(f"{prefix}Note", _notes(question)[rows]),
    ]


def item_table(project: Project, questions: Sequence[Question], rows: Ints) -> Table:
    """List the items in the order of ``rows``, with their kept text and all their answers."""
    kept = project.kept.iloc[rows]
    columns = [Column("Item", kept.index.to_numpy(object))]
    columns += [Column(name, values.to_numpy(object)) for name, values in kept.items()]
    columns += [column for question in questions for column in _answers(project, question, rows)]
    note = "The least sure come first, and gold last. A number in brackets counts votes."
    if not len(kept.columns):
        note += " To see each item's text here, name its column with --keep."
    has_gold = np.any([question.has_gold for question in questions], axis=0)
    return Table("Items", columns, note, "Items", np.flatnonzero(has_gold[rows]).tolist())
