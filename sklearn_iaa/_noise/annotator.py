"""A noise matrix for each annotator, anchored to their agreement."""

from collections.abc import Hashable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._annotations import Annotations, coded_votes
from .._annotations.order import ranks
from .._annotations.state import index_from_state, index_to_state
from .._arrays import Floats
from .._pickling import Migrations
from .._theory.agreement import AgreementSums, kappa, sum_agreement
from .._theory.annotator import gold
from .._theory.annotator.dependence import repeated_share
from .._theory.annotator.fit import AnnotatorFit, Constants, alike, fit_annotators, shared_model
from .._theory.annotator.matrices import AnnotatorMatrices
from .._theory.annotator.model import AnnotatorModel
from .._theory.annotator.weighing import Weigher
from .._theory.overruling import compare_with_majority
from .._theory.shared import estimate
from .._theory.shared.transition import uniform_noise
from .._validation import check_number, check_prior
from .._votes.blocks import SumOverBlocks, blind_to_gold, single_block
from . import annotator_state as stored
from . import diagnosis
from .base import NoiseModel, NoiseTraits

# Where agreement is at chance, one matrix for all knows nothing and the votes must decide.
_BLEND_AT_CHANCE = 0.95
# From here on, the one matrix of alike annotators is known well enough to be trusted.
_MANY_ITEMS = 300
_FEW_PAIRS = 10
# Annotators x classes; each such table takes 1.6 GB at this limit.
MAX_ANNOTATOR_CELLS = 200_000_000


class _Matrices(Mapping[Hashable, Floats]):
    def __init__(self, matrices: AnnotatorMatrices, annotators: pd.Index) -> None:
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
    their votes justify. Annotators who make the same mistakes count for less, and who
    voted on an item is evidence too. New annotators are taken as average. If the
    annotators do not differ or are unknown, all share one matrix.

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
        ``1 + correlation * (m - 1)``; this changes no label. "auto" is 0.5, as suits
        real votes, or follows the gold. 0 takes all annotators as independent: it is
        plain Bayes' rule, with no search for copies and no hedge towards the vote shares.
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
        The columns ``annotator``, ``other`` and ``correlation`` (a lower confidence
        limit, for their mistakes), strongest first.
    shrinkage_, correlation_ : float
        The values used. ``shrinkage_`` is infinite if all share one matrix.
    T_, M_, kappa_, prior_, classes_
        As in :class:`NoiseTransitionEstimator`. If no item has two votes, ``M_`` and
        ``kappa_`` are NaN, and ``T_`` comes from the gold.

    Warns
    -----
    AgreementWarning
        Where the votes cannot settle the labels, as when annotators err together.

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

    _constants = Constants()
    _migrations: ClassVar[Migrations] = {1: stored.from_format_1}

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
        if len(annotators) * len(classes) > MAX_ANNOTATOR_CELLS:
            raise ValueError(
                f"{len(annotators):,} annotators x {len(classes):,} classes is past the limit "
                f"of {MAX_ANNOTATOR_CELLS:,}. Use NoiseTransitionEstimator."
            )
        constants = self._constants
        if correlation == 0:
            constants = constants._replace(correlation=0, blend=0, n_levels=1)
        (n_gold,), blind = sum_blocks(gold.count_gold), blind_to_gold(sum_blocks)
        sums = sum_agreement(blind)
        if not n_gold:
            diagnosis.require_overlap(sums.n_overlap, len(annotators), gold_helps=True)
        # A stray second vote or two must not outweigh the gold.
        by_gold_alone = sums.n_overlap < (_FEW_PAIRS if n_gold >= diagnosis.ENOUGH_GOLD else 1)
        if by_gold_alone:
            fitted = _unmeasured(len(classes), len(annotators), constants, prior)
        else:
            fitted = _fit_votes(blind, sums, len(annotators), constants, prior, strength)

        self.classes_, self.T_ = classes, fitted.model.T
        self.M_ = sums.M
        self.kappa_ = kappa(self.M_)
        weigher, fault = self._correct(fitted.model, sum_blocks, n_gold)
        if n_gold:
            share = 1 if by_gold_alone else gold.share_of_gold(n_gold)
            fitted = gold.described_by_gold(
                sum_blocks, fitted, weigher.correction, share, constants.sharpness, strength
            )
            if by_gold_alone:
                self.T_ = fitted.model.matrices.shared[0]
        self.prior_ = fitted.model.prior if prior is None else prior
        self.shrinkage_, self._skills = fitted.strength, fitted.skills
        self._matrices = stored.matrices_to_state(fitted.model.matrices)
        self._annotators = index_to_state(annotators)

        if not by_gold_alone:
            diagnosis.warn_of_agreement(
                sums, classes, explained=fitted.found_informed, uses_T=fitted.strength == np.inf
            )
        diagnosis.warn_of_gold(n_gold, fault, sums.n_overlap)
        self._check_labels(sum_blocks, sums, weigher, n_gold)

    def _check_labels(
        self, sum_blocks: SumOverBlocks, sums: AgreementSums, weigher: Weigher, n_gold: int
    ) -> None:
        """Compare the labels with the majority vote, and warn where they may be far wrong."""
        n_items, classes = sums.sizes.total(), self.classes_
        overruling = compare_with_majority(sum_blocks, n_items, weigher.log_scores)
        if n_gold >= diagnosis.ENOUGH_GOLD and weigher.correction is not None:
            (on_gold,) = sum_blocks(gold.votes_on_gold)
            diagnosis.warn_if_gold_lacks_classes(overruling, on_gold, sums.labels, classes)
            return
        if self.shrinkage_ < np.inf or n_items < _MANY_ITEMS:
            repeated = repeated_share(sum_blocks, n_items, weigher.model.pairs)
            diagnosis.warn_if_unsettled(overruling, repeated, self.correlated_pairs_)
        diagnosis.warn_of_lost_classes(overruling, classes)

    def _correct(
        self, model: AnnotatorModel, sum_blocks: SumOverBlocks, n_gold: int
    ) -> tuple[Weigher, gold.GoldFault | None]:
        """Keep the model as the gold corrects it."""
        correction, correlation, fault = None, model.correlation, None
        if n_gold:
            sample = gold.gold_sample(sum_blocks, n_gold, len(self.classes_))
            scale = None if self._order is None else ranks(self._order, self.classes_)
            correction, correlation, fault = gold.correct(model, sample, scale)
        weigher, given = Weigher(model, correction, correlation), self._number("correlation", 0)
        self.correlation_ = correlation if given is None else given
        self._weigher = stored.weigher_to_state(weigher)
        return weigher, fault

    def _with_other_gold(self, votes: Annotations) -> Self:
        # The model itself never saw the gold, so only the correction is fitted again.
        refitted, blocks = copy(self), single_block(coded_votes(votes))
        model = stored.weigher_from_state(self._weigher).model
        refitted._correct(model, blocks, blocks(gold.count_gold)[0])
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

    def _weigh(self, votes: Annotations, hedged: bool = True) -> tuple[Floats, Floats]:
        coded, known = coded_votes(votes), self.annotators_
        weigher = stored.weigher_from_state(self._weigher)
        if coded.annotator is not None and not votes.annotators.equals(known):
            place = known.to_flat_index().get_indexer(votes.annotators.to_flat_index())
            if self.shrinkage_ < np.inf:
                diagnosis.warn_if_strangers(votes.annotators, known, place >= 0)
            # All whom fit did not see become one more annotator.
            place = np.where(place < 0, len(known), place).astype(np.int32)
            coded = replace(coded, annotator=place[coded.annotator], n_annotators=len(known) + 1)
            weigher = replace(weigher, model=weigher.model.with_newcomer())
        if not hedged and weigher.correction is None:
            weigher = replace(weigher, model=replace(weigher.model, blend=0))
        elif not hedged:
            weigher = replace(weigher, correlation=0)
        return weigher.weigh(coded, self.prior_, self.correlation_)

    def _weigh_unhedged(self, votes: Annotations) -> Floats:
        return self._weigh(votes, hedged=False)[0]

    @property
    def annotators_(self) -> pd.Index:
        """The annotators seen in ``fit``."""
        return index_from_state(self._annotators)

    @property
    def annotator_T_(self) -> Mapping[Hashable, Floats]:
        """Each annotator's P(vote j | truth i)."""
        return _Matrices(stored.matrices_from_state(self._matrices), self.annotators_)

    @property
    def skills_(self) -> pd.Series:
        """Each annotator's accuracy, corrected for favouring common classes."""
        return pd.Series(self._skills, index=self.annotators_, name="skill", copy=True)

    @property
    def correlated_pairs_(self) -> pd.DataFrame:
        """The pairs of annotators whose mistakes go together, strongest first."""
        pairs = stored.weigher_from_state(self._weigher).model.pairs
        names = self.annotators_.to_flat_index()
        columns = {"annotator": names[pairs.first], "other": names[pairs.second]}
        table = pd.DataFrame(columns | {"correlation": pairs.correlation})
        return table.sort_values("correlation", ascending=False, kind="stable", ignore_index=True)


def _unmeasured(
    n_classes: int, n_annotators: int, constants: Constants, prior: Floats | None
) -> AnnotatorFit:
    """Return the model that gold starts from where agreement cannot be measured."""
    even = np.full(n_classes, 1 / n_classes) if prior is None else prior
    T = uniform_noise(n_classes, estimate.UNMEASURED_SIGNAL)
    return alike(shared_model(T, even, n_annotators, constants))


def _fit_votes(
    sum_blocks: SumOverBlocks,
    sums: AgreementSums,
    n_annotators: int,
    constants: Constants,
    prior: Floats | None,
    strength: float | None,
) -> AnnotatorFit:
    """Fit as much of the model as the votes alone can support."""
    shared = shared_model(*estimate.default_noise(sum_blocks, sums, prior), n_annotators, constants)
    fitted = alike(shared)
    if n_annotators and len(sums.labels) > 1:
        fitted = fit_annotators(
            sum_blocks,
            shared,
            sums.sizes.total(),
            constants,
            fixed_prior=prior is not None,
            strength=strength,
        )
    if fitted.strength == np.inf and diagnosis.is_at_chance(sums):
        return replace(fitted, model=replace(fitted.model, blend=_BLEND_AT_CHANCE))
    return fitted
