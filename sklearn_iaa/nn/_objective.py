"""From a loss's name and the votes to a criterion and its targets."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._annotations import coded_votes
from .._arrays import Floats
from .._learning.targets import Supervision, draw, one_hot
from .._noise.base import traits_of
from .._noise.known import warn_of_simulated_gamma
from .._theory.policies import policy_matrix, winners
from .._theory.posterior import IMPOSSIBLE
from .._votes.coded import NO_GOLD
from ._losses import BackwardLoss, ForwardLoss, LikelihoodLoss, PosteriorLoss

LOSSES = (
    "likelihood",
    "posterior",
    "weighted",
    "backward",
    "forward",
    "average",
    "majority",
    "random",
)
# The losses that use the annotators' matrices, and so gain from better ones.
REFINABLE_LOSSES = ("likelihood", "posterior", "weighted")

# As a share of the uniform probability; it bounds backward cross-entropy from below.
_BACKWARD_FLOOR = 0.1


class Objective(NamedTuple):
    """A criterion's class, its arguments, and its inputs for each item."""

    criterion: type
    options: dict[str, Any]
    inputs: dict[str, NDArray[Any]]

    def shared_with(self, other: "Objective") -> tuple["Objective", "Objective"]:
        """Return both objectives with one criterion, which holds the matrices of both."""
        if "Gamma" not in self.options:
            return self, other
        own = self.options["Gamma"]
        options = self.options | {"Gamma": np.concatenate([own, other.options["Gamma"]])}
        inputs = other.inputs | {"which": other.inputs["which"] + len(own)}
        return self._replace(options=options), other._replace(options=options, inputs=inputs)


def objective(
    supervision: Supervision,
    loss: str,
    base_loss: Any,
    aggregation: str | None,
    rng: np.random.RandomState,
) -> Objective:
    """Set up the named loss."""
    if loss == "likelihood":
        if base_loss != "cross_entropy":
            raise ValueError(
                f"loss='likelihood' is a cross-entropy, and cannot take base_loss={base_loss!r}. "
                "Choose another loss, such as 'forward' or 'posterior'."
            )
        return Objective(LikelihoodLoss, {}, {"target": _log_likelihood(supervision, rng)})
    options = {"base_loss": base_loss}
    if loss not in ("backward", "forward"):
        target = supervision.proba("posterior" if loss == "weighted" else loss, rng)
        return Objective(
            PosteriorLoss, options | {"weighted": loss == "weighted"}, {"target": target}
        )
    options["Gamma"], inputs = _noisy_labels(supervision, loss, aggregation, rng)
    if loss == "forward":
        return Objective(ForwardLoss, options, inputs)
    options["min_proba"] = _BACKWARD_FLOOR / len(supervision.classes)
    return Objective(BackwardLoss, options, inputs)


def _log_likelihood(supervision: Supervision, rng: np.random.RandomState) -> Floats:
    if (evidence := supervision.evidence) is not None:
        return likelihood_target(evidence.log_likelihood / evidence.temperature[:, None])
    with np.errstate(divide="ignore"):
        return np.log(supervision.proba("average", rng)).clip(IMPOSSIBLE)


def likelihood_target(log_likelihood: Floats) -> Floats:
    """Shift each row to a maximum of 0, which keeps many votes within single precision."""
    return log_likelihood - log_likelihood.max(axis=1, keepdims=True)


def _noisy_labels(
    supervision: Supervision, loss: str, aggregation: str | None, rng: np.random.RandomState
) -> tuple[Floats, dict[str, NDArray[Any]]]:
    """Return a stack of matrices, the labels, and which matrix each went through."""
    votes, noise = supervision.require_votes(loss), supervision.noise
    target, identity = supervision.proba("average", rng), np.eye(len(supervision.classes))
    if noise is None:
        return identity[None], {"target": target, "which": np.zeros(len(target), dtype=int)}
    made_by = traits_of(noise).aggregation
    if made_by is not None and aggregation not in (None, made_by):
        raise ValueError(
            f"The labels were already aggregated by {made_by!r}, so they cannot be "
            f"aggregated by {aggregation!r}. Leave the classifier's aggregation=None."
        )
    size = coded_votes(votes).n_votes.astype(int)
    noisy = (supervision.gold == NO_GOLD) & (size > 0)
    if aggregation is None or made_by is not None:
        stack, which = [traits_of(noise).label_matrix], np.zeros(noisy.sum(), dtype=int)
    else:
        chances = winners(votes.counts[noisy], aggregation, noise.T_, noise.prior_)
        target[noisy] = one_hot(draw(chances, rng), len(identity))
        sizes, which = np.unique(size[noisy], return_inverse=True)
        stack = [_policy_matrix(aggregation, noise, int(n_votes)) for n_votes in sizes]
    # Gold went through no noise.
    index = np.full(len(target), len(stack))
    index[noisy] = which
    return np.array([*stack, identity]), {"target": target, "which": index}


def _policy_matrix(policy: str, noise: Any, n_votes: int) -> Floats:
    Gamma, exact = policy_matrix(policy, noise.T_, noise.prior_, n_votes)
    if not exact:
        warn_of_simulated_gamma(policy, n_votes)
    return Gamma
