"""The figures on the annotators: who goes wrong and how, and who would be enough."""

import numpy as np
import pandas as pd

from ..._annotations import coded_votes
from ..._arrays import Bools
from ..._noise.base import traits_of
from ...audit._intervals import wilson
from ...audit._selection import selection_table
from ...inspection._tables import annotator_rows
from .attention import ENOUGH_ITEMS, standings
from .confidence import confidence
from .question import Asked, Entry, Figures

# Choosing among annotators takes this much random gold, and tries teams up to this size.
_GOLD_TO_CHOOSE, _LARGEST_TEAM = 25, 5
# A team is enough if it surely loses no more accuracy than this.
_SMALL_LOSS = 0.05


def _records(entry: Entry) -> pd.DataFrame:
    table = annotator_rows(entry.noise, entry.votes, entry.proba, entry.audit.sampled)
    if not traits_of(entry.noise).annotators_differ:
        table["skill"] = np.nan
    if not entry.audit.is_measured:
        table["n_gold"] = np.nan
    return table[table["n_votes"] > 0].rename(columns={"accuracy": "estimate"}).reset_index()


def _mix_ups(entry: Entry, items: Bools, is_measured: bool) -> pd.DataFrame:
    """Count each annotator's votes on the marked items, by the label or gold of the item."""
    coded, classes = coded_votes(entry.votes), entry.votes.classes
    cells = {"annotator": coded.annotator, "truth": entry.labels[coded.item], "vote": coded.label}
    if coded.annotator is None:
        del cells["annotator"]
    votes = pd.DataFrame(cells).assign(n=coded.weight)[items[coded.item]]
    table = votes.groupby([*cells], as_index=False).sum()
    table["of"] = table.groupby([*cells][:-1])["n"].transform("sum")
    found = wilson(table["n"].to_numpy(), table["of"].to_numpy(), 0.95)
    table = table.assign(**found._asdict())
    # Unnamed votes on one item are not independent, and the labels are no measurement.
    if coded.annotator is None or not is_measured:
        table[["low", "high"]] = np.nan
    if coded.annotator is not None:
        table["annotator"] = entry.votes.annotators.to_flat_index()[table["annotator"]]
    return table.assign(truth=classes[table["truth"]], vote=classes[table["vote"]])


def confusion(question: Asked) -> Figures:
    """Count the votes against the gold if there is enough, since the labels come from the votes."""
    choices = {"random gold": question.sampled, "picked gold": question.has_gold}
    against = next(
        (name for name, items in choices.items() if items.sum() >= ENOUGH_ITEMS), "labels"
    )
    items = choices.get(against, np.ones(len(question.votes), dtype=bool))
    cells = question.stack([_mix_ups(e, items, against == "random gold") for e in question.entries])
    cells = cells.iloc[np.lexsort((-cells["n"], cells["truth"] == cells["vote"]))]
    return {"against": against, "n_items": items.sum(), "cells": cells}


def _team(question: Asked, n_voters: int) -> Figures | None:
    """Rank a panel in which most vote on each item, and name the fewest who are surely enough."""
    is_panel = n_voters > 1 and question.votes.n_votes.mean() > n_voters / 2
    if question.is_checkboxes or not is_panel or question.sampled.sum() < _GOLD_TO_CHOOSE:
        return None
    table = selection_table(question.entries[0].audit, min(_LARGEST_TEAM, n_voters - 1))
    if table.empty:
        return None
    table = table.drop(columns="total_cost").rename(columns={"accuracy": "estimate"}).reset_index()
    # One size can pass by luck, so the larger teams must pass too.
    is_enough = table["loss_high"][::-1].cummax()[::-1] <= _SMALL_LOSS
    size = 1 + (is_enough.idxmax() if is_enough.any() else table["loss"].idxmin())
    return {
        "names": table["annotator"][:size].tolist(),
        "is_enough": is_enough.any(),
        "rows": table,
    }


def annotators(question: Asked) -> Figures | None:
    """Say who is often wrong and how; None if the votes do not say who cast them."""
    if not len(question.votes.annotators):
        return None
    keys = ["annotator", "option"][: 1 + question.is_checkboxes]
    standing, everybody = standings(question), question.stack([*map(_records, question.entries)])
    everybody = everybody.merge(standing[[*keys, "verdict", "extra_wrong"]], "left", keys)
    everybody = everybody.sort_values("extra_wrong", ascending=False, kind="stable")
    named = standing[standing["verdict"] != ""]
    slips = everybody[[*keys, "truth", "mistaken_for", "rate", "rate_of", "measured"]]
    copies = pd.concat([traits_of(entry.noise).correlated_pairs for entry in question.entries])
    n_voters = everybody["annotator"].nunique()
    return {
        "n_annotators": n_voters,
        "n_compared": standing["annotator"][standing["n_items"] >= ENOUGH_ITEMS].nunique(),
        "attention": named.merge(slips, "left", keys),
        "everybody": everybody.fillna({"verdict": ""}),
        "changed": list(question.changed),
        "copies": copies[["annotator", "other"]].drop_duplicates(),
        "team": _team(question, n_voters),
        "confidence": None if question.is_checkboxes else confidence(question.entries[0]),
    }
