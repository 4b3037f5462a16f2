"""The report as an object, and the gathering of its figures."""

import html
import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..._arrays import Ints
from ..._extras import needs_extra
from ..._messages import count
from ..output import replacing
from .advice import advice
from .agreement import agreement
from .annotators import annotators, confusion
from .items import items
from .quality import quality
from .question import Asked, Figures
from .shares import by_group, shares
from .wording import percent, quoted

# Past this share of items with a single vote, the labels say more about the model than the votes.
_THIN_OVERLAP = 0.25
# Where one class has this share of the labels, always giving it would look accurate.
_DOMINANT = 0.8
# The room for the rows of all tables, in a page of its own and in a notebook.
_PAGE_BYTES, _NOTEBOOK_BYTES = 4_000_000, 1_000_000


def _plain(value: Any) -> Any:
    """Copy figures into the types that JSON has. A table becomes a list of its rows."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, pd.DataFrame):
        value = value.to_dict("records")
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int) else None if pd.isna(value) else str(value)


class Report:
    """How good a project's labels are, who needs attention, and what to do next.

    :meth:`Project.report` makes it. As the last line of a notebook's cell, it shows its page.

    Attributes
    ----------
    warnings : list of str
        What to know before relying on the figures.
    account : list of str
        What was read, and how.
    """

    def __init__(self, figures: Figures) -> None:
        self._figures = figures
        self.warnings: list[str] = figures["warnings"]
        self.account: list[str] = figures["account"]

    def to_dict(self) -> dict[str, Any]:
        """Return every figure, in plain types that ``json.dump`` takes.

        A table is a list of rows, and a figure that is not known is None.
        """
        return _plain(self._figures)

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write a page (.html) or a workbook (.xlsx).

        Only an untouched earlier report is replaced, unless ``force`` is true.
        """
        path = check_name(Path(path))
        with needs_extra("cli", "Writing a report"):
            from . import page, workbook

        with replacing(path, "report", force=force) as file:
            if path.suffix.lower() == ".xlsx":
                workbook.write(self._figures, file)
            else:
                file.write(page.render(self._figures, _PAGE_BYTES).encode())

    def _repr_html_(self) -> str:
        with needs_extra("cli", "Showing a report"):
            from . import page

        # The frame keeps the page's styles and scripts apart from the notebook's.
        return (
            '<iframe title="Report" sandbox="allow-scripts allow-downloads" '
            'style="width: 100%; height: 45rem; border: 0; resize: vertical; background: white" '
            f'srcdoc="{html.escape(page.render(self._figures, _NOTEBOOK_BYTES))}"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<Report on {count(self._figures['n_items'], 'item')}: use .save() or .to_dict()>"


def verdicts(report: Report) -> list[str]:
    """Return the lead sentences on how good the labels are, and on the groups."""
    from .sections import leads

    return leads(report._figures)


def check_name(path: Path) -> Path:
    """Refuse a name that is neither a page's nor a workbook's."""
    if path.suffix.lower() not in (".html", ".htm", ".xlsx"):
        raise ValueError(f"Cannot write {path.name}: a report's name ends in .html or .xlsx.")
    return path


def _doubts(question: Asked) -> list[str]:
    """Describe where the figures rest on little."""
    found, sizes = [], question.votes.n_votes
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


def _on(question: Asked, groups: pd.Series | None, listed: pd.DataFrame) -> Figures:
    first, options = question.entries[0], [entry.option for entry in question.entries]
    is_measured = question.sampled.any()
    return {
        "kind": "checkboxes"
        if first.option
        else "classes"
        if first.votes.order is None
        else "scale",
        "classes": options if first.option else first.votes.classes[first.class_order].tolist(),
        "basis": "all gold" if question.has_gold.all() else "sample" if is_measured else "guess",
        "n_gold": question.has_gold.sum(),
        "n_sampled": question.sampled.sum(),
        "sample_is_assumed": question.sample.is_assumed,
        "quality": quality(question),
        "shares": shares(question),
        "groups": None if groups is None else by_group(question, groups),
        "annotators": annotators(question),
        "confusion": confusion(question),
        "agreement": agreement(question),
        "items": listed,
    }


def build_report(
    questions: Sequence[Asked],
    *,
    files: Sequence[str],
    kept: pd.DataFrame,
    least_sure: Ints,
    groups: pd.Series | None,
    max_error: float | None,
    review: Callable[..., str],
    warnings: Sequence[str],
    account: Sequence[str],
) -> Report:
    """Work out every figure, once.

    ``kept`` and ``groups`` have a row for each item, and ``least_sure`` orders those rows.
    ``review`` takes the options of :meth:`Project.review`, and words the call for the reader.
    """
    doubts = [
        doubt if len(questions) == 1 else f"For {quoted(question.name)}: {doubt}"
        for question in questions
        for doubt in _doubts(question)
    ]
    figures = {
        "files": list(files),
        "n_items": len(kept),
        "max_error": max_error,
        "questions": {q.name: _on(q, groups, items(q, kept.index, least_sure)) for q in questions},
        "kept": {name: texts.tolist() for name, texts in kept.iloc[least_sure].items()},
        "warnings": [*warnings, *doubts],
        "account": list(account),
    }
    return Report(figures | {"steps": advice(questions, figures, least_sure, review)})
