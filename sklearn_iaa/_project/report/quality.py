"""The figures on how good the labels are."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..._annotations import class_ranks, coded_votes, majority_codes
from ..._arrays import Ints
from ...audit._audit import shipped_accuracy
from .question import Entry, Figures, Question

# On a shorter scale, nearly every label is within one step.
_LONG_SCALE = 4
# More classes than this make a matrix that nobody can read.
MOST_CLASSES_DRAWN = 12
# The upper end of each band of confidence.
_BANDS = {"under 60%": 0.6, "60% to 80%": 0.8, "80% to 95%": 0.95, "95% or more": np.inf}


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


def _measured(question: Question) -> Figures:
    entries, audit = question.entries, question.entries[0].audit
    found = {"accuracy": shipped_accuracy([entry.audit for entry in entries])._asdict()}
    found["rivals"] = _rivals(entries)
    if question.is_checkboxes:
        found["options"] = question.stack([_rivals([entry]) for entry in entries])
    elif 1 < len(question.votes.classes) <= MOST_CLASSES_DRAWN:
        found["confusion"] = audit.confusion_matrix(audit.labels).reset_index()
    return found


def _target(question: Question) -> Figures | None:
    if (triage := question.triage) is None:
        return None
    return {
        "holds": triage.holds,
        "n_to_check": len(triage.to_check),
        "n_accepted": np.sum(triage.status == "accept"),
        "n_to_draw": triage.more_to_draw,
    }


def quality(question: Question) -> Figures:
    """Say how many of the shipped labels are right, and whether that is measured."""
    confidence, is_open = question.results["confidence"].to_numpy(), ~question.has_gold
    guess = {"estimate": confidence.mean(), "low": np.nan, "high": np.nan}
    found: Figures = {"accuracy": guess, "rivals": None, "options": None, "confusion": None}
    found |= _measured(question) if question.sampled.any() else {}
    wrong = {key: round((1 - share) * len(is_open), 6) for key, share in found["accuracy"].items()}
    bands = np.bincount(np.digitize(confidence[is_open], [*_BANDS.values()]), minlength=len(_BANDS))
    return found | {
        "n_wrong": wrong["estimate"],
        "most_wrong": None if math.isnan(wrong["low"]) else math.ceil(wrong["low"]),
        "target": _target(question),
        "sureness": pd.DataFrame({"band": [*_BANDS], "n_items": bands})[::-1].query("n_items > 0"),
    }
