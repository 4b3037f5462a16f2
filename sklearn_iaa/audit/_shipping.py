"""How good the labels are as they would be shipped, and which of them to check first.

Each function takes an audit for every question of an item, such as the options of checkboxes. An
item is right only if all its labels are.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import special

from .._arrays import Bools, Floats, Ints
from .._noise.held_out import shuffled
from .._theory.posterior import row_max
from .._votes.coded import NO_GOLD
from ._bound import acceptable
from ._design import Groups
from ._intervals import Interval, group_means

if TYPE_CHECKING:
    from ._audit import Audit


class Triage(NamedTuple):
    """Which labels may go unchecked."""

    status: Any  # (n_items,): "gold", "accept" or "check"
    labels: Ints  # (n_questions, n_items): the class codes that the bound is about
    confidence: Floats  # (n_items,)
    to_check: Ints  # rows, least sure first
    more_to_draw: int  # above 0 if the sample is too small to promise anything

    @property
    def holds(self) -> bool:
        """Whether nothing is left to check."""
        return not len(self.to_check)


def _jointly(audits: Sequence[Audit], probas: list[Floats]) -> tuple[Ints, Bools, Floats, Bools]:
    """Return the labels, the items that they get right, the chance of that, and who has gold."""
    labels, gold = np.array([p.argmax(axis=1) for p in probas]), np.array([a.gold for a in audits])
    chance = np.prod([row_max(proba) for proba in probas], axis=0)
    return labels, (labels == gold).all(axis=0), chance, (gold != NO_GOLD).all(axis=0)


def shipped_accuracy(audits: Sequence[Audit]) -> Interval:
    """Estimate the share of the items whose labels are all right, with the gold in its place."""
    labels, is_right, chance, known = _jointly(audits, [audit.proba for audit in audits])
    audit = audits[0]
    design = audit.design_by(known, chance)
    found = group_means(is_right[:, None], chance[:, None], Groups.one(len(known)), design)
    estimate, low, high = np.ravel(audit.if_measured(found)) + np.mean(known & ~is_right)
    # The sample tests labels that were made without a part of the gold. Where those differ from
    # the shipped labels, either may be right, which adds to the variance.
    shipped = [each.noise.transform(each.votes).posterior().argmax(axis=1) for each in audits]
    differ = np.mean((labels != shipped).any(axis=0) & ~known)
    unsure = special.ndtri((1 + audit.confidence) / 2) ** 2 * differ / max(audit.sampled.sum(), 1)
    below, above = np.sqrt(np.square([estimate - low, high - estimate]) + unsure)
    limits = np.clip([estimate, estimate - below, estimate + above], known.mean(), 1)
    return Interval(*limits.tolist())


def triage(audits: Sequence[Audit], max_error: float) -> Triage:
    """Say which items to check, so that at most this share of them has a wrong label."""
    labels, is_right, chance, known = _jointly(audits, [a.proba_by_sample for a in audits])
    audit = audits[0]
    # Items with the same votes are equally sure. A fixed shuffle lets some of them be accepted.
    order = shuffled(audit.votes.items)
    order = order[np.argsort(-chance[order], kind="stable")]
    drawn, accepted = audit.sample.drawn, np.empty(len(order), dtype=bool)
    accepted[order], more_to_draw = acceptable(
        (drawn & ~is_right)[order], audit.sample.rate[order], max_error, audit.confidence
    )
    status = np.select([known, accepted & ~drawn], ["gold", "accept"], "check")
    gold = np.array([audit.gold for audit in audits])
    return Triage(
        status,
        np.where(gold == NO_GOLD, labels, gold),
        np.where(known, 1, chance),
        order[status[order] == "check"][::-1],
        0 if known.all() else more_to_draw,
    )
