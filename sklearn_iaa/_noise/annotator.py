"""A noise matrix for each annotator, anchored to their agreement."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._annotations import Annotations, coded_votes
from .._annotations.order import ranks
from .._arrays import Floats
from .._pickling import Migrations, State
from .._theory.agreement import AgreementSums, kappa, sum_agreement
from .._theory.annotator import gold
from .._theory.annotator.correction import share_of_gold
from .._theory.annotator.fit import AnnotatorFit, fit_votes
from .._theory.annotator.matrices import Matrices
from .._theory.annotator.model import AnnotatorModel
from .._theory.annotator.weighing import Weigher
from .._theory.overruling import compare_with_majority
from .._validation import check_number, check_prior
from .._votes.blocks import SumOverBlocks, blind_to_gold, single_block
from .._votes.coded import CodedVotes
from . import annotator_state, diagnosis
from .base import NoiseModel, NoiseTraits

# Annotators x classes; each such table takes 1.6 GB at this limit.
MAX_ANNOTATOR_CELLS = 200_000_000


class _MatrixByAnnotator(Mapping[Hashable, Floats]):
    def __init__(self, matrices: Matrices, annotators: pd.Index) -> None:
        self._matrices, self._annotators = matrices, annotators

    def __getitem__(self, annotator: Hashable) -> Floats:
        return self._matrices.matrix(self._annotators.get_loc(annotator))

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._annotators)

    def __len__(self) -> int:
        return len(self._annotators)

    def __repr__(self) -> str:
        return f"<noise matrices of {len(self):,} annotators>"


class AnnotatorNoiseEstimator(NoiseModel):
    """Tell experts from spammers and copies, and keep the probabilities honest.

    Each annotator gets their own noise matrix, which leaves the average one as far as
    their votes justify. Annotators whose votes are all but identical count for little
    more than one, and who voted on an item is evidence too. A vote that states a
    probability counts for more or less than its annotator's usual vote. New annotators
    are taken as average. If the annotators do not differ or are unknown, all share one
    matrix. This is the model that ``noise=None`` means.

    Gold labels on the votes correct the probabilities of all items, new ones too. They
    may be drawn at random or picked by their votes, but not by their answer: give the
    confirmed items as well as the corrected ones. With gold, one vote an item is enough.

    Parameters
    ----------
    shrinkage : float or "auto", default="auto"
        How many votes the average matrix is worth in each row of an annotator's. "auto"
        estimates it.
    correlation : float or "auto", default="auto"
        Votes on one item err together, so the log posterior of m votes is divided by
        ``1 + correlation * (m - 1)``; this changes no label. "auto" is 0.65, as suits
        real votes, or follows the gold. 0 suits votes that are truly independent.
    prior : array-like or mapping, default=None
        The true class shares, in the order of ``classes`` or else of the sorted
        labels. By default they are estimated. Gold labels can outweigh them.
    classes : array-like, default=None
        All labels, including any that ``fit`` will not see.

    Attributes
    ----------
    annotators_ : pandas.Index
        The annotators seen in ``fit``.
    skills_ : pandas.Series
        Each annotator's accuracy, corrected for favouring common classes. One who
        ignores the item scores 1 / n_classes, and an adversary less.
    annotator_T_ : mapping
        From an annotator to their P(vote j | truth i), computed on access.
    correlated_pairs_ : pandas.DataFrame
        The pairs whose votes are all but identical, in the columns ``annotator``,
        ``other`` and ``correlation`` (their kappa), strongest first.
    shrinkage_, correlation_ : float
        The values used. ``shrinkage_`` is infinite if all share one matrix.
    T_ : ndarray of shape (n_classes, n_classes)
        The average annotator's P(vote j | truth i). If no item has two votes, it comes
        from the gold.
    M_, kappa_, prior_, classes_
        As in :class:`NoiseTransitionEstimator`. If no item has two votes, ``M_`` and
        ``kappa_`` are NaN.

    Warns
    -----
    AgreementWarning
        Where the votes cannot settle the labels, as when they agree only by chance.

    See Also
    --------
    NoiseTransitionEstimator : One matrix for all annotators.
    PosteriorLabeler : Turns this model's evidence into labels.

    References
    ----------
    A. P. Dawid and A. M. Skene, "Maximum likelihood estimation of observer error-rates
    using the EM algorithm", Applied Statistics 28(1), 1979.

    Examples
    --------
    >>> from sklearn_iaa import AnnotatorNoiseEstimator
    >>> from sklearn_iaa.datasets import simulate_votes
    >>> T = [[[p, 1 - p], [1 - p, p]] for p in (0.9, 0.9, 0.8, 0.7, 0.5)]
    >>> votes = simulate_votes([0, 1] * 1000, T, random_state=0)
    >>> AnnotatorNoiseEstimator().fit(votes).skills_.round(1).tolist()
    [0.9, 0.9, 0.8, 0.7, 0.5]
    """

    _migrations: ClassVar[Migrations] = {
        1: annotator_state.from_format_1,
        2: annotator_state.from_format_2,
    }

    def __init__(
        self,
        *,
        shrinkage: float | str = "auto",
        correlation: float | str = "auto",
        prior: Any = None,
        classes: Any = None,
    ) -> None:
        self.shrinkage = shrinkage
        self.correlation = correlation
        self.prior = prior
        self.classes = classes

    def _number(self, name: str, least: float) -> float | None:
        value: Any = getattr(self, name)
        if isinstance(value, str) and value == "auto":
            return None
        return check_number(name, value, least, closed="low", otherwise="'auto'")

    def _fit(self, sum_blocks: SumOverBlocks, classes: NDArray[Any], annotators: pd.Index) -> None:
        strength, correlation = self._number("shrinkage", 1e-6), self._number("correlation", 0)
        prior = None if self.prior is None else check_prior(self.prior, classes, self.classes)
        _check_size(len(annotators), len(classes))
        (n_gold,), blind = sum_blocks(gold.count_gold), blind_to_gold(sum_blocks)

        # The votes alone give the model.
        sums = sum_agreement(blind)
        is_measured = diagnosis.has_enough_pairs(blind, sums, len(annotators), n_gold)
        fitted = fit_votes(blind, sums, len(annotators), is_measured, prior, strength)
        self.classes_, self._annotators = classes, annotators
        self.T_, self.M_, self.kappa_ = fitted.model.T, sums.M, kappa(sums.M)

        # Gold corrects its probabilities, and then the description of the annotators.
        self._weigher, fault = self._corrected(fitted.model, sum_blocks, n_gold)
        if n_gold:
            share = share_of_gold(n_gold) if is_measured else 1
            fitted = gold.described_by_gold(
                sum_blocks, fitted, self._weigher.correction, share, strength
            )
            self.T_ = self.T_ if is_measured else fitted.model.T
        self.prior_ = fitted.model.prior if prior is None else prior
        self.correlation_ = self._weigher.correlation if correlation is None else correlation
        self.shrinkage_ = fitted.strength
        self._matrices, self._skills = fitted.model.matrices, fitted.skills

        if is_measured:
            self._warn_of_votes(sums, fitted)
        if n_gold:
            diagnosis.warn_of_gold(n_gold, fault, sums.n_overlap)
        self._warn_of_labels(sum_blocks, sums, n_gold)

    def _corrected(
        self, model: AnnotatorModel, sum_blocks: SumOverBlocks, n_gold: int
    ) -> tuple[Weigher, gold.GoldFault | None]:
        """Return the model as the gold corrects it."""
        if not n_gold:
            return Weigher(model, None, model.correlation), None
        sample = gold.gold_sample(sum_blocks, n_gold, len(self.classes_))
        scale = None if self._order is None else ranks(self._order, self.classes_)
        correction, correlation, fault = gold.correct(model, sample, scale)
        return Weigher(model, correction, correlation), fault

    def _warn_of_votes(self, sums: AgreementSums, fitted: AnnotatorFit) -> None:
        diagnosis.warn_of_agreement(
            sums, self.classes_, explained=fitted.found_agreement, uses_T=fitted.strength == np.inf
        )

    def _warn_of_labels(self, sum_blocks: SumOverBlocks, sums: AgreementSums, n_gold: int) -> None:
        """Warn where the labels take most items away from a class that wins their vote."""
        overruling = compare_with_majority(sum_blocks, sums.sizes.total(), self._weigher.log_scores)
        if n_gold >= diagnosis.ENOUGH_GOLD and self._weigher.correction is not None:
            (on_gold,) = sum_blocks(gold.votes_on_gold)
            diagnosis.warn_if_gold_lacks_classes(overruling, on_gold, sums.labels, self.classes_)
        else:
            diagnosis.warn_of_lost_classes(overruling, self.classes_)

    def _with_other_gold(self, votes: Annotations) -> Self:
        # The model itself never saw the gold, so only the correction is fitted again.
        refitted, blocks = type(self).__new__(type(self)), single_block(coded_votes(votes))
        weigher, _ = self._corrected(self._weigher.model, blocks, blocks(gold.count_gold)[0])
        refitted.__dict__ = self.__dict__ | {"_weigher": weigher}
        if self._number("correlation", 0) is None:
            refitted.correlation_ = weigher.correlation
        return refitted

    def _traits(self) -> NoiseTraits:
        return replace(
            super()._traits(),
            per_annotator=True,
            annotators_differ=bool(np.isfinite(self.shrinkage_)),
            skills=self.skills_,
            annotator_matrices=self.annotator_T_,
            correlated_pairs=self.correlated_pairs_,
        )

    def _weigh(self, votes: Annotations) -> tuple[Floats, Floats]:
        coded, weigher = self._ready(votes)
        return weigher.weigh(coded, self.prior_, self.correlation_)

    def _weigh_unhedged(self, votes: Annotations) -> Floats:
        coded, weigher = self._ready(votes)
        # Gold has calibrated the probabilities, so they are neither hedged nor to be sharpened.
        return replace(weigher, correlation=0).weigh(coded, self.prior_, 0)[0]

    def _ready(self, votes: Annotations) -> tuple[CodedVotes, Weigher]:
        """Code the annotators as in fit; all whom fit did not see become one more annotator."""
        coded, known = coded_votes(votes), self.annotators_
        if coded.annotator is None or votes.annotators.equals(known):
            return coded, self._weigher
        place = known.to_flat_index().get_indexer(votes.annotators.to_flat_index())
        if self.shrinkage_ < np.inf:
            diagnosis.warn_if_strangers(votes.annotators, known, place >= 0)
        place = np.where(place < 0, len(known), place).astype(np.int32)
        coded = replace(coded, annotator=place[coded.annotator], n_annotators=len(known) + 1)
        return coded, replace(self._weigher, model=self._weigher.model.with_newcomer())

    def _stored(self, attributes: State) -> State:
        return annotator_state.stored(attributes)

    def _restored(self, state: State) -> State:
        return annotator_state.restored(state)

    @property
    def annotators_(self) -> pd.Index:
        """The annotators seen in ``fit``."""
        return self._annotators

    @property
    def annotator_T_(self) -> Mapping[Hashable, Floats]:
        """Each annotator's P(vote j | truth i)."""
        return _MatrixByAnnotator(self._matrices, self.annotators_)

    @property
    def skills_(self) -> pd.Series:
        """Each annotator's accuracy, corrected for favouring common classes."""
        return pd.Series(self._skills, index=self.annotators_, name="skill", copy=True)

    @property
    def correlated_pairs_(self) -> pd.DataFrame:
        """The pairs of annotators whose votes are all but identical, strongest first."""
        pairs = self._weigher.model.twins
        names = self.annotators_.to_flat_index()
        columns = {"annotator": names[pairs.first], "other": names[pairs.second]}
        table = pd.DataFrame(columns | {"correlation": pairs.kappa})
        return table.sort_values("correlation", ascending=False, kind="stable", ignore_index=True)


def _check_size(n_annotators: int, n_classes: int) -> None:
    if n_annotators * n_classes > MAX_ANNOTATOR_CELLS:
        raise ValueError(
            f"{n_annotators:,} annotators x {n_classes:,} classes is past the limit "
            f"of {MAX_ANNOTATOR_CELLS:,}. Use NoiseTransitionEstimator."
        )
