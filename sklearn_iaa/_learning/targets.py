"""From a classifier's ``y`` to what it trains on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_consistent_length, column_or_1d

from .._annotations import Annotations, coded_votes, contents_of, majority_codes, with_classes
from .._annotations.coerce import as_annotations
from .._arrays import Floats, Ints
from .._messages import preview, warn
from .._noise.evidence import Evidence, parts_of
from .._noise.parameter import declared_classes, fit_noise
from .._votes.coded import NO_GOLD
from ..exceptions import InputWarning

TARGETS = ("posterior", "average", "majority", "random")


@dataclass(frozen=True)
class Supervision:
    """The votes behind a classifier's ``y``, and what the noise model made of them.

    ``votes`` is None if ``y`` was Evidence. ``evidence`` is None if ``y`` was one label
    per item, taken as clean. ``noise`` is None in both cases.
    """

    classes: NDArray[Any]
    votes: Annotations | None
    evidence: Evidence | None
    noise: Any

    @property
    def gold(self) -> Ints:
        """Each item's gold class code, or ``NO_GOLD``."""
        if self.evidence is not None:
            return parts_of(self.evidence).gold
        return coded_votes(self.require_votes("gold")).gold

    @property
    def informative(self) -> NDArray[np.bool_]:
        """Mark the items with a vote or gold; the others would only teach the prior."""
        if self.votes is None and self.evidence is not None:
            return parts_of(self.evidence).informative
        return (coded_votes(self.require_votes("votes")).n_votes > 0) | (self.gold != NO_GOLD)

    def proba(self, targets: str, rng: np.random.RandomState) -> Floats:
        """Return a distribution over the classes for each item."""
        if targets == "posterior" and self.evidence is not None:
            return self.evidence.posterior()
        votes = self.require_votes(targets)
        counts = votes.counts
        proba = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        if targets == "majority":
            proba = one_hot(majority_codes(votes), len(self.classes))
        elif targets == "random":
            proba = one_hot(draw(proba, rng), len(self.classes))
        trusted = self.gold != NO_GOLD
        proba[trusted] = one_hot(self.gold[trusted], len(self.classes))
        empty = ~self.informative
        proba[empty] = proba[~empty].mean(axis=0) if self.noise is None else self.noise.prior_
        return proba

    def require_votes(self, purpose: str) -> Annotations:
        """Return the votes, or say why Evidence will not do."""
        if self.votes is None:
            raise ValueError(
                f"{purpose!r} needs the votes themselves, and y is Evidence. Pass the "
                "Annotations as y, and the noise model as noise=."
            )
        return self.votes


def draw(proba: Floats, rng: np.random.RandomState) -> Ints:
    """Draw a class code from each row."""
    return (np.cumsum(proba[:, :-1], axis=1) <= rng.uniform(size=(len(proba), 1))).sum(axis=1)


def one_hot(codes: Ints, n_classes: int) -> Floats:
    """Return certain probabilities."""
    return (codes[:, None] == np.arange(n_classes)).astype(float)


def read_target(X: Any, y: Any, classes: Any = None) -> Annotations | Evidence:
    """Read any ``y``, and check that it lines up with X."""
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    if isinstance(y, Evidence):
        target: Annotations | Evidence = y
    else:
        if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
            column_or_1d(np.zeros(y.shape), warn=True)
            y = y[:, 0]
        target = as_annotations(y, classes, flat_ok=True)
        if not isinstance(y, Annotations):
            _refuse_one_hot(target)
    try:
        check_consistent_length(X, target)
    except ValueError as error:
        raise ValueError(
            f"{error}: the lengths of X and y differ. For a long table, list the items "
            "of X's rows in Annotations.from_long(table, items=...)."
        ) from None
    _refuse_other_order(X, target)
    return target


def _refuse_one_hot(votes: Annotations) -> None:
    width = len(votes.annotators)
    is_binary = len(votes) >= 20 and width > 1 and votes.classes.tolist() == [0, 1]
    if is_binary and (votes.counts == [width - 1, 1]).all():
        raise ValueError(
            "y looks one-hot encoded, but a table is read as a column of labels per "
            "annotator. Pass one label per item, or use Annotations.from_counts."
        )


def _refuse_other_order(X: Any, target: Annotations | Evidence) -> None:
    inside = parts_of(target) if isinstance(target, Evidence) else contents_of(target)
    if not inside.has_item_ids or not isinstance(X, pd.DataFrame | pd.Series):
        return
    rows, items, aligned = X.index, target.items, "X"
    if rows.inferred_type == "integer" and items.inferred_type == "string":
        # Ids from a file are text.
        rows, aligned = rows.astype(str), "X.rename(index=str)"
    same_items = rows.isin(items).all() and items.isin(rows).all()
    if same_items and rows.tolist() != items.tolist():
        raise ValueError(
            f"X is indexed by the same items as y in another order: {preview(X.index)} "
            f"against {preview(items)}. Pass {aligned}.loc[y.items], or build y with "
            "Annotations.from_long(table, items=X.index)."
        )


def supervise(X: Any, y: Any, noise: Any) -> Supervision:
    """Read ``y`` and fit the noise model on it."""
    classes = declared_classes(noise)
    target = read_target(X, y, classes)
    if isinstance(target, Evidence):
        return Supervision(target.classes, None, target, fit_noise(noise, target))
    if noise is None and coded_votes(target).n_votes.max(initial=0) == 1:
        warn(
            "y has one label per item, so the noise cannot be estimated, and the labels "
            "are taken as clean. Pass all the votes, or noise=KnownNoise(...).",
            InputWarning,
        )
        return Supervision(target.classes, target, None, None)
    # A frozen model knows a raw table's annotators by their columns.
    votes = y if len(target.annotators) > 1 else target
    fitted = fit_noise(noise, votes)
    evidence = fitted.transform(votes)
    return Supervision(fitted.classes_, with_classes(target, fitted.classes_), evidence, fitted)
