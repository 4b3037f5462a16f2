"""A noise matrix for each annotator, anchored to their agreement."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._annotations import Annotations, coded_votes
from .._annotations.state import index_from_state, index_to_state
from .._arrays import Floats
from .._theory.agreement import agreement_sums, kappa
from .._theory.annotator.fit import (
    Crowd,
    Links,
    Recipe,
    fit_correlation,
    fit_crowd,
    temperature,
    weigh,
)
from .._theory.annotator.matrices import Counts, Panel
from .._theory.posterior import log_likelihood
from .._theory.shared import estimate
from .._validation import check_number, check_prior
from .._votes.blocks import SumOverBlocks, blind_to_gold
from . import diagnosis
from .base import NoiseModel, NoiseTraits

# Annotators x classes; each such table takes 1.6 GB at this limit.
MAX_ANNOTATOR_CELLS = 200_000_000


class _Matrices(Mapping[Hashable, Floats]):
    def __init__(self, panel: Panel, annotators: pd.Index) -> None:
        self._panel, self._annotators = panel, annotators

    def __getitem__(self, annotator: Hashable) -> Floats:
        return self._panel.matrix(self._annotators.get_loc(annotator))

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._annotators)

    def __len__(self) -> int:
        return len(self._annotators)

    def __repr__(self) -> str:
        return f"<noise matrices of {len(self):,} annotators>"


class AnnotatorNoiseEstimator(NoiseModel):
    """Tell experts from spammers and copies, and keep the probabilities honest.

    Each annotator's matrix starts at the one that agreement gives for all, and leaves
    it as far as their votes justify. Annotators who make the same mistakes count for
    less. New annotators get the shared matrix, as do all if they do not differ or the
    input is counts.

    Parameters
    ----------
    shrinkage : float or "auto", default="auto"
        How many votes the shared matrix is worth in each row of an annotator's. "auto"
        estimates it.
    correlation : float or "auto", default="auto"
        Votes on one item err together, so the log posterior of m votes is divided by
        ``1 + correlation * (m - 1)``; this changes no label. "auto" is 0.5, as suits
        real crowds, or is fitted to gold on a random sample of items. 0 takes all
        annotators as independent, and so does not look for copies either.
    prior : array-like or mapping, default=None
        The true class shares, in the order of ``classes`` or else of the sorted
        labels. By default they are estimated.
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
        As in :class:`NoiseTransitionEstimator`; ``T_`` is the shared matrix.

    Examples
    --------
    >>> from sklearn_iaa import AnnotatorNoiseEstimator
    >>> from sklearn_iaa.datasets import simulate_votes
    >>> T = [[[p, 1 - p], [1 - p, p]] for p in (0.9, 0.9, 0.8, 0.7, 0.5)]
    >>> votes = simulate_votes([0, 1] * 1000, T, random_state=0)
    >>> AnnotatorNoiseEstimator().fit(votes).skills_.round(1).tolist()
    [0.9, 0.9, 0.8, 0.7, 0.5]
    """

    _recipe = Recipe()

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
        sums = sum_blocks(agreement_sums)
        diagnosis.require_overlap(sums.n_overlap, len(annotators))
        T, shared_prior = estimate.default_noise(sum_blocks, sums, prior)
        recipe = self._recipe._replace(gain=0) if correlation == 0 else self._recipe

        def fit_on(sum_blocks: SumOverBlocks) -> Crowd:
            if not len(annotators) or len(classes) == 1:
                return Crowd(Panel.alike(T, len(annotators)), shared_prior)
            return fit_crowd(
                sum_blocks,
                T,
                shared_prior,
                len(annotators),
                recipe,
                fixed_prior=prior is not None,
                strength=strength,
            )

        crowd = fit_on(sum_blocks)
        if correlation is None:
            correlation = recipe.correlation
            if sums.gold_votes.any() and not sums.gold_is_picked:
                # Matrices that have seen the gold would predict it too well.
                correlation = fit_correlation(
                    sum_blocks, fit_on(blind_to_gold(sum_blocks)), correlation
                )

        panel: Any = crowd.panel
        self.classes_, self.T_, self.prior_ = classes, T, crowd.prior
        self.M_, self.kappa_ = sums.M, kappa(sums.M)
        self.shrinkage_, self.correlation_ = panel.strength, correlation
        self._annotators = index_to_state(annotators)
        self._skill, self._counts, self._links = (
            panel.skill,
            panel.counts._asdict(),
            crowd.links._asdict(),
        )
        diagnosis.warn_of_agreement(sums, classes)

    def _traits(self) -> NoiseTraits:
        return NoiseTraits(
            self.T_,
            per_annotator=True,
            annotators_differ=bool(np.isfinite(self.shrinkage_)),
            skills=self.skills_,
            annotator_matrices=self.annotator_T_,
            correlated_pairs=self.correlated_pairs_,
        )

    def _panel(self) -> Panel:
        """Return the fitted annotators and, after them, a newcomer."""
        return Panel(self.T_, np.append(self._skill, 0), Counts(**self._counts), self.shrinkage_)

    def _weigh(self, votes: Annotations) -> tuple[Floats, Floats]:
        coded, known = coded_votes(votes), self.annotators_
        if coded.annotator is None:
            return log_likelihood(coded, self.T_), temperature(coded.n_votes, self.correlation_)
        coded = replace(coded, n_annotators=len(known) + 1)
        if not votes.annotators.equals(known):
            place = known.to_flat_index().get_indexer(votes.annotators.to_flat_index())
            if self.shrinkage_ < np.inf:
                diagnosis.warn_if_strangers(votes.annotators, known, place >= 0)
            place = (place % coded.n_annotators).astype(np.int32)
            coded = replace(coded, annotator=place[coded.require_annotator()])
        return weigh(
            coded, Crowd(self._panel(), self.prior_, Links(**self._links)), self.correlation_
        )

    @property
    def annotators_(self) -> pd.Index:
        """The annotators seen in ``fit``."""
        return index_from_state(self._annotators)

    @property
    def annotator_T_(self) -> Mapping[Hashable, Floats]:
        """Each annotator's P(vote j | truth i)."""
        return _Matrices(self._panel(), self.annotators_)

    @property
    def skills_(self) -> pd.Series:
        """Each annotator's accuracy, corrected for favouring common classes."""
        right, lucky = (chance[:-1] for chance in self._panel().accuracy(self.prior_))
        even = 1 / len(self.classes_)
        informed = (right - lucky) / max(1 - float(self.prior_ @ self.prior_), 1e-12)
        skills = np.clip(even + (1 - even) * informed, 0, 1)
        return pd.Series(skills, index=self.annotators_, name="skill")

    @property
    def correlated_pairs_(self) -> pd.DataFrame:
        """The pairs of annotators whose mistakes go together, strongest first."""
        links, names = Links(**self._links), self.annotators_.to_flat_index()
        columns = {"annotator": names[links.first], "other": names[links.second]}
        pairs = pd.DataFrame(columns | {"correlation": links.correlation})
        return pairs.sort_values("correlation", ascending=False, kind="stable", ignore_index=True)
