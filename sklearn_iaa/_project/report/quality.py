"""The figures on how good the labels are."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..._annotations import class_ranks, coded_votes, majority_codes
from ..._arrays import Ints
from ...audit._audit import shipped_accuracy
from .question import Asked, Entry, Figures

# On a shorter scale, nearly every label is within one step.
_LONG_SCALE = 4
# More classes than this make a matrix that nobody can read.
MOST_CLASSES_DRAWN = 12


def _accuracy(entries: Sequence[Entry], answers: Sequence[Ints], steps_off: int = 0) -> Figures:
    """Measure how often the class codes for all entries are right together."""
    is_right, chance = [], []
    for entry, codes in zip(entries, answers, strict=True):
        ranks = np.argsort(entry.class_order)
        is_near = (np.abs(ranks[:, None] - ranks) <= steps_off)[codes]
        is_right.append(is_near[np.arange(len(codes)), coded_votes(entry.votes).gold])
        chance.append(entry.audit.proba.sum(axis=1, where=is_near))
    return entries[0].audit.share(np.all(is_right, axis=0), np.prod(chance, axis=0))._asdict()


def _rivals(entries: Sequence[Entry]) -> pd.DataFrame:
    """Measure the model and the majority vote alike, without an item's own gold."""
    ours = [entry.audit.labels for entry in entries]
    rows = {
        "model": _accuracy(entries, ours),
        "majority vote": _accuracy(entries, [majority_codes(entry.votes) for entry in entries]),
    }
    if (ranks := class_ranks(entries[0].votes)) is not None and len(ranks) >= _LONG_SCALE:
        rows["model, allowing one step off"] = _accuracy(entries, ours, steps_off=1)
    return pd.DataFrame(rows.values(), pd.Index(rows, name="labels")).reset_index()


def _measured(question: Asked) -> Figures:
    entries, audit = question.entries, question.entries[0].audit
    found = {"accuracy": shipped_accuracy([entry.audit for entry in entries])._asdict()}
    found["rivals"] = _rivals(entries)
    if question.is_checkboxes:
        found["options"] = question.stack([_rivals([entry]) for entry in entries])
    elif 1 < len(question.votes.classes) <= MOST_CLASSES_DRAWN:
        found["confusion"] = audit.confusion_matrix(audit.labels).reset_index()
    return found


def _target(question: Asked) -> Figures | None:
    if (triage := question.triage) is None:
        return None
    return {
        "holds": triage.holds,
        "n_to_check": len(triage.to_check),
        "n_accepted": np.sum(triage.status == "accept"),
        "n_to_draw": triage.more_to_draw,
    }


def quality(question: Asked) -> Figures:
    """Say how many of the shipped labels are right, and whether that is measured."""
    guess = {"estimate": question.results["confidence"].mean(), "low": np.nan, "high": np.nan}
    found: Figures = {"accuracy": guess, "rivals": None, "options": None, "confusion": None}
    found |= _measured(question) if question.sampled.any() else {}
    n_wrong, most, _ = (round((1 - x) * len(question.votes), 6) for x in found["accuracy"].values())
    return found | {
        "n_wrong": n_wrong,
        "most_wrong": None if np.isnan(most) else int(np.ceil(most)),
        "target": _target(question),
    }
