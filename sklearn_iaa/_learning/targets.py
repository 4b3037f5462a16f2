"""From a classifier's ``y`` to what it trains on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.frozen import FrozenEstimator
from sklearn.utils import check_consistent_length, column_or_1d

from .._annotations import (
    Annotations,
    check_same_rows,
    coded_votes,
    contents_of,
    in_own_order,
    majority_codes,
)
from .._annotations.coerce import as_annotations, is_flat
from .._arrays import Floats, Ints
from .._messages import preview, warn
from .._noise.base import read_votes, traits_of, unhedged_evidence
from .._noise.diagnosis import ENOUGH_GOLD
from .._noise.evidence import Evidence, evidence_from, parts_of
from .._noise.known import KnownNoise
from .._noise.parameter import declared_classes, fit_noise
from .._votes.coded import NO_GOLD
from ..exceptions import InputWarning
from .features import one_row_per_item

TARGETS = ("posterior", "average", "majority", "random")
# Where refine starts when no item has two votes: how often a vote is right.
_GUESSED_ACCURACY = 0.7
# With fewer items, a table of votes could look one-hot encoded by chance.
_ONE_HOT_ITEMS = 20


@dataclass(frozen=True)
class Supervision:
    """The votes behind a classifier's ``y``, and their likelihood under the noise model.

    ``votes`` is None if ``y`` was Evidence. ``evidence`` is None if ``y`` was one label
    per item, taken as clean. ``noise`` is None in both cases. It is a mere guess where the
    votes could not be compared, and ``refine`` is to correct it.
    """

    classes: NDArray[Any]
    votes: Annotations | None
    evidence: Evidence | None
    noise: Any
    noise_is_guess: bool = False

    @property
    def fitted_noise(self) -> Any:
        """The noise model to show as ``noise_``."""
        return None if self.noise_is_guess else self.noise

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
    rows = one_row_per_item(X)
    try:
        check_consistent_length(rows, target)
    except ValueError as error:
        raise ValueError(
            f"{error}: the lengths of X and y differ. Use votes.align(X), or "
            "votes.align(ids) with the item id of each row of X."
        ) from None
    # The order is now settled, so it is not asked for again where a Pipeline hides X's index.
    if isinstance(target, Evidence):
        check_same_rows(X, parts_of(target))
        return evidence_from(replace(parts_of(target), row_order_guessed=False))
    check_same_rows(X, contents_of(target))
    return in_own_order(target)


def _refuse_one_hot(votes: Annotations) -> None:
    width = len(votes.annotators)
    is_binary = len(votes) >= _ONE_HOT_ITEMS and width > 1 and votes.classes.tolist() == [0, 1]
    if is_binary and (votes.counts == [width - 1, 1]).all():
        raise ValueError(
            "y looks one-hot encoded, but a table is read as a column of labels per "
            "annotator. Pass one label per item, or use Annotations.from_counts."
        )


def supervise(
    X: Any,
    y: Any,
    noise: Any,
    *,
    refine: bool | str = False,
    may_soften: bool = True,
    classes: Any = None,
) -> Supervision:
    """Read ``y`` and fit the noise model on it.

    ``refine`` says that the caller will re-estimate the annotators from the features; "auto"
    leaves a single annotator's labels as they are, as any other classifier would.
    Without ``may_soften`` it takes no soft labels, so single votes stay as they are by default.
    ``classes`` are those of an earlier fit that is to be continued.
    """
    target = read_target(X, y, declared_classes(noise) if classes is None else classes)
    if isinstance(target, Evidence):
        return Supervision(target.classes, None, target, fit_noise(noise, target))
    is_given = isinstance(noise, KnownNoise | FrozenEstimator)
    coded = coded_votes(target)
    lacks_overlap = coded.n_votes.max(initial=0) == 1 and not is_given
    # On fewer gold labels, the fitted noise trains worse classifiers than none at all.
    has_enough_gold = np.count_nonzero(coded.n_votes[coded.has_gold]) >= ENOUGH_GOLD
    is_unmeasured = lacks_overlap and not (has_enough_gold and may_soften)
    if refine == "auto":
        refine = len(target.annotators) > 1
    if is_unmeasured and refine and may_soften and len(target.classes) > 1:
        guess = _guess_noise(len(target.classes)).fit(target)
        return Supervision(target.classes, target, guess.transform(target), guess, True)
    if is_unmeasured and noise is None:
        remedy = (
            f"Pass all the votes or {ENOUGH_GOLD} gold labels, set refine to let the features "
            "judge the annotators, or give noise=KnownNoise(...)."
            if may_soften
            else "To correct them, by refine or by gold, the classifier must take sample_weight."
        )
        warn(
            "y has one label per item, so agreement cannot be measured, and the labels are taken "
            f"as clean. {remedy}",
            InputWarning,
        )
        return Supervision(target.classes, target, None, None)
    # A frozen model knows a raw table's annotators by their columns.
    as_given = len(target.annotators) > 1 and (
        classes is None or isinstance(noise, FrozenEstimator)
    )
    votes = y if as_given and not isinstance(y, Annotations) else target
    try:
        fitted = fit_noise(noise, votes)
    except ValueError as error:
        if not lacks_overlap:
            raise
        raise ValueError(
            f"{error} With one vote an item, set the classifier's refine, so that the features "
            "judge the annotators."
        ) from None
    votes = read_votes(fitted, votes)
    return Supervision(fitted.classes_, votes, unhedged_evidence(fitted, votes), fitted)


def _guess_noise(n_classes: int) -> KnownNoise:
    T = np.full((n_classes, n_classes), (1 - _GUESSED_ACCURACY) / (n_classes - 1))
    np.fill_diagonal(T, _GUESSED_ACCURACY)
    return KnownNoise(T=T)


def supervise_held_out(X: Any, y: Any, training: Supervision) -> Supervision:
    """Read a validation set's ``y``, by the noise model that was fitted on the training votes."""
    target = read_target(X, y, training.classes)
    if isinstance(target, Evidence):
        require_classes(target.classes, training.classes, "the training votes")
        return Supervision(target.classes, None, target, None)
    trained_on_labels = training.votes is not None and len(training.votes.annotators) == 1
    if training.noise is None or (is_flat(y) and not trained_on_labels):
        return Supervision(target.classes, target, None, None)
    # An array's columns have no names, so the model must check that they are its annotators.
    is_unnamed = len(target.annotators) > 1 and not isinstance(y, pd.DataFrame)
    by_position = is_unnamed and traits_of(training.noise).annotators_differ
    evidence = unhedged_evidence(training.noise, y if by_position else target)
    return Supervision(target.classes, target, evidence, training.noise)


def require_classes(found: NDArray[Any], expected: NDArray[Any], source: str) -> None:
    """Refuse other classes than those that the outputs stand for."""
    if found.tolist() != expected.tolist():
        raise ValueError(
            f"Got the classes {preview(found)}, expected those of {source}, {preview(expected)}. "
            "Name them all in the noise model's classes=."
        )
