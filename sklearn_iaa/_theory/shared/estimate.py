"""One shared T from agreement sums, by each method."""

from dataclasses import dataclass, replace

import numpy as np

from ..._arrays import Floats, normalize
from ..._votes.blocks import SumOverBlocks
from ..agreement import AgreementSums, kappa
from ..posterior import likelihood_gain
from . import transition
from .em import fit_shared
from .projection import project_frobenius, project_spectral

# How many standard errors better the symmetric form must explain the votes.
_CLEARLY_BETTER = 3
# Where agreement cannot be measured, a vote starts out as the truth with this chance, and
# otherwise as a guess. That start is worth a few gold labels for each class of vote.
UNMEASURED_SIGNAL = 0.6
_UNMEASURED_STRENGTH = 5


@dataclass(frozen=True)
class Estimate:
    """A fitted noise matrix, before smoothing, and how it came about."""

    method: str
    T: Floats
    prior: Floats
    root: Floats  # T before projection
    converged: bool = True


@dataclass(frozen=True)
class Settings:
    """What the user fixed."""

    prior: Floats | None = None
    projection: str = "frobenius"
    min_diagonal: float = 0.5


def smoothed(T: Floats, sums: AgreementSums) -> Floats:
    """Smooth T by about one vote per class."""
    return transition.smooth(T, len(T) / ((sums.n_paired_votes or sums.labels.sum()) + len(T)))


def from_sums(
    sums: AgreementSums, method: str, settings: Settings, max_steps: int = 500
) -> Estimate:
    """Estimate T by a method that needs nothing but the sums."""
    q = sums.M.sum(axis=1)
    seen = q > 0
    block = np.ix_(seen, seen)
    given = None if settings.prior is None else normalize(settings.prior[seen])
    root, shares, converged = _root(sums.M[block], method, given, max_steps)

    # Pairs say nothing of a class that is in none: it gets the average noise.
    C, accuracy = len(q), min(root.diagonal().mean(), 1)
    full = transition.uniform_noise(C, (C * accuracy - 1) / max(C - 1, 1))
    full[seen] = 0
    full[block] = root
    prior = normalize(sums.labels + 1)
    prior[seen] = shares * prior[seen].sum()

    has_gold = sums.gold_votes.any()
    if has_gold and not sums.gold_is_picked:
        limit = sums.n_paired_votes * q - sums.gold_votes.sum(axis=1)
        full = transition.with_gold(full, sums.gold_votes, limit)
    T = _constrain(full, method, settings)
    if settings.prior is not None:
        prior = settings.prior
    elif method == "paper":
        prior = np.full(C, 1 / C)
    elif has_gold:
        prior = _prior_with_gold(sums, smoothed(T, sums))
    return Estimate(method, T, prior, full, converged)


def _root(
    M: Floats, method: str, prior: Floats | None, max_steps: int
) -> tuple[Floats, Floats, bool]:
    C, q = len(M), M.sum(axis=1)
    if method == "reversible" or C == 1:
        return transition.reversible_root(M), q, True
    if method == "paper":
        prior = np.full(C, 1 / C) if prior is None else prior
        return transition.paper_root(M, prior), prior, True
    if method == "symmetric":
        converged = True
        if prior is None:
            prior, converged = transition.symmetric_prior(M, max_steps)
        return transition.symmetric_root(M, prior), prior, converged
    if prior is not None:
        signal = transition.signal_from_kappa(kappa(M), prior)
        return transition.uniform_noise(C, signal), prior, True
    T = transition.uniform_noise(C, transition.signal_from_agreement(np.trace(M), C))
    return T, transition.unmix(q, T, steps=2000), True


def _constrain(root: Floats, method: str, settings: Settings) -> Floats:
    C = len(root)
    if method == "reversible" or C == 1:
        return root
    if method == "kappa":
        return transition.uniform_noise(C, max(np.trace(root) - 1, 0) / (C - 1))
    project = project_spectral if settings.projection == "spectral" else project_frobenius
    return project(root, settings.min_diagonal)


def _prior_with_gold(sums: AgreementSums, T: Floats) -> Floats:
    # Gold may not be a random sample, so the other items' shares still come from their votes.
    rest = sums.sizes.total() - sums.gold_items.sum()
    unmixed = transition.unmix(normalize(sums.labels + 1), T, steps=20)
    return normalize(sums.gold_items + rest * unmixed + 0.5)


def from_votes(
    sum_blocks: SumOverBlocks, sums: AgreementSums, method: str, settings: Settings
) -> Estimate:
    """Estimate T by any method; "auto" and "em" look at the votes again."""
    if method not in ("auto", "em"):
        return from_sums(sums, method, settings)
    reversible = from_sums(sums, "reversible", settings)
    if method == "em":
        T, prior, converged = fit_shared(
            sum_blocks,
            smoothed(reversible.T, sums),
            reversible.prior,
            fixed_prior=settings.prior is not None,
        )
        return Estimate("em", T, prior, T, converged)
    if max(sums.sizes) < 3:
        # Both forms explain pairs equally well.
        return reversible
    # Each step costs about n_classes^3 operations, and all together may take 2e10.
    steps = int(np.clip(2e10 / len(sums.pairs) ** 3, 2, 200))
    symmetric = from_sums(sums, "symmetric", Settings(settings.prior), steps)
    gain, squares, n = sum_blocks(
        likelihood_gain,
        (smoothed(reversible.T, sums), reversible.prior),
        (smoothed(symmetric.T, sums), symmetric.prior),
    )
    spread = np.sqrt(max(squares - gain**2 / n, 0))
    if n < 30 or gain <= _CLEARLY_BETTER * spread + 1e-6:
        return reversible
    return replace(symmetric, T=_constrain(symmetric.root, "symmetric", settings))


def from_gold(sums: AgreementSums, prior: Floats | None) -> Estimate:
    """Estimate T from gold alone, where each item has one vote at most.

    What is counted is the truth given the vote, so gold may have been picked by its votes.
    """
    # Gold of a single class was most likely picked by its answer, and says nothing of the rest.
    counted = sums.gold_votes.T * (np.count_nonzero(sums.gold_items) > 1)
    start = transition.uniform_noise(len(counted), UNMEASURED_SIGNAL)
    joint = normalize(counted + _UNMEASURED_STRENGTH * start).T * normalize(sums.labels + 1)
    T = normalize(joint)
    return Estimate("gold", T, joint.sum(axis=1) if prior is None else prior, T)


def default_noise(
    sum_blocks: SumOverBlocks, sums: AgreementSums, prior: Floats | None = None
) -> tuple[Floats, Floats]:
    """Return the smoothed T and the prior that ``NoiseTransitionEstimator()`` would find."""
    fitted = from_votes(sum_blocks, sums, "auto", Settings(prior))
    return smoothed(fitted.T, sums), fitted.prior
