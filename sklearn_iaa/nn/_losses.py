"""Losses for noisy labels, as plain torch modules that take logits.

Sums of products stand in for matrix products, which autocast would round to 16 bits.
"""

import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from .._pickling import PickledByPublicName
from .._theory.posterior import IMPOSSIBLE
from .._validation import check_choice, check_transition

BaseLoss = str | Callable[[Tensor, Tensor], Tensor]

# Below this singular value the inverse holds weights in the thousands.
_SINGULAR = 1e-3


class _Loss(torch.nn.Module, metaclass=PickledByPublicName):
    def __init__(self, base_loss: BaseLoss, reduction: str) -> None:
        super().__init__()
        if not callable(base_loss):
            check_choice(
                "base_loss", base_loss, ("cross_entropy", "absolute_error", "squared_error")
            )
        check_choice("reduction", reduction, ("mean", "sum", "none"))
        self.base_loss = base_loss
        self.reduction = reduction

    def _prepare(
        self, logits: Tensor, target: Tensor, width: int | None = None
    ) -> tuple[Tensor, Tensor]:
        """Return log-probabilities in at least 32 bits, and the target as a table."""
        if width is None:
            width = target.shape[-1] if target.ndim > 1 else logits.shape[-1]
        if logits.shape != (len(target), width) or target.shape[1:] not in ((), (width,)):
            raise ValueError(
                f"Got outputs of shape {tuple(logits.shape)} and targets of shape "
                f"{tuple(target.shape)} for {width} classes. The module needs one output "
                "per class."
            )
        log_proba = logits.log_softmax(1, dtype=torch.promote_types(logits.dtype, torch.float32))
        if target.ndim == 1:
            target = torch.nn.functional.one_hot(target.long(), width)
        return log_proba.clamp(min=IMPOSSIBLE), target.to(log_proba.dtype)

    def _against(self, log_proba: Tensor, target: Tensor) -> Tensor:
        """Return each item's loss against a distribution."""
        if callable(self.base_loss):
            losses = self.base_loss(log_proba.exp(), target)
            if losses.shape != (len(target),):
                raise ValueError(
                    "base_loss(proba, target) must return one loss per item, got shape "
                    f"{tuple(losses.shape)}. Sum over the classes, and not over the batch."
                )
            return losses
        if self.base_loss == "cross_entropy":
            return -(target * log_proba).sum(1)
        gap = log_proba.exp() - target
        return (gap.abs() if self.base_loss == "absolute_error" else gap.square()).sum(1)

    def _per_class(self, log_proba: Tensor) -> Tensor:
        """Return each item's loss if each class were its label."""
        if self.base_loss == "cross_entropy":
            return -log_proba
        proba = log_proba.exp()
        if self.base_loss == "absolute_error":
            return 2 - 2 * proba
        if self.base_loss == "squared_error":
            return proba.square().sum(1, keepdim=True) + 1 - 2 * proba
        labels = torch.eye(proba.shape[1], dtype=proba.dtype, device=proba.device)
        return torch.stack([self._against(log_proba, e.expand_as(proba)) for e in labels], 1)

    def _reduce(self, losses: Tensor) -> Tensor:
        if self.reduction == "none":
            return losses
        return losses.mean() if self.reduction == "mean" else losses.sum()


def _as_stack(Gamma: Any) -> Any:
    if isinstance(Gamma, Tensor):
        Gamma = Gamma.detach().cpu().double().numpy()
    matrices = check_transition(Gamma, "Gamma")
    return matrices.reshape(-1, *matrices.shape[-2:])


class _CorrectedLoss(_Loss):
    """A loss that holds a stack of matrices, under the buffer name ``_matrices``.

    Apple's GPUs have no float64, so the stack is held in float32. What rounding took off is
    held beside it, and gives float64 logits their full precision.
    """

    _matrices: ClassVar[str]
    rounding: Tensor

    def _hold(self, stack: Tensor) -> None:
        self.register_buffer(self._matrices, stack.float())
        self.register_buffer("rounding", (stack - stack.float()).float(), persistent=False)

    def _select(self, which: Tensor | None, like: Tensor) -> Tensor:
        """Return each item's matrix, or the one for all."""
        stack = self.get_buffer(self._matrices).to(like)
        if like.dtype == torch.float64:
            stack = stack + self.rounding.to(like)
        if which is None and len(stack) > 1:
            raise ValueError("With several matrices in Gamma, pass each item's index as which=.")
        return stack if which is None else stack[which]

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if not hasattr(self, "rounding"):  # format 1 held the stack in float64
            self._hold(self.get_buffer(self._matrices))


class BackwardLoss(_CorrectedLoss):
    """Weigh the loss by the inverse of the noise, so that it is unbiased (Eq. 21a).

    Call it as ``loss(logits, target, which=None)``, where ``target`` holds class
    indices or each item's vote shares.

    Parameters
    ----------
    Gamma : array-like of shape (n_classes, n_classes) or (k, n_classes, n_classes)
        P(label j | truth i). Of several, ``which`` picks one for each item.
    base_loss : str or callable, default="cross_entropy"
        "cross_entropy", "absolute_error", "squared_error", or a function of
        ``(proba, target)`` that returns one loss per item.
    min_proba : float, default=0
        Some weights are negative, so cross-entropy has no lower bound. A positive
        value gives it one: nothing is gained by pushing a probability below it.
    reduction : {"mean", "sum", "none"}, default="mean"
        How the items' losses are combined.

    Examples
    --------
    >>> import torch
    >>> from sklearn_iaa.nn import BackwardLoss
    >>> loss = BackwardLoss([[0.9, 0.1], [0.3, 0.7]], base_loss="absolute_error")
    >>> loss(torch.tensor([[0.0, 99.0]]), torch.tensor([1]))
    tensor(-1.)
    """

    _matrices = "inverse"
    inverse: Tensor

    def __init__(
        self,
        Gamma: Any,
        *,
        base_loss: BaseLoss = "cross_entropy",
        min_proba: float = 0.0,
        reduction: str = "mean",
    ) -> None:
        super().__init__(base_loss, reduction)
        stack = _as_stack(Gamma)
        if (least := np.linalg.svd(stack, compute_uv=False).min()) < _SINGULAR:
            raise ValueError(
                f"Gamma is singular, or nearly so (least singular value {least:.1e}): the "
                "labels cannot tell some classes apart, and the backward loss cannot "
                "invert it. Use the likelihood or forward loss, or another aggregation."
            )
        if not 0 <= min_proba < 1:
            raise ValueError(f"Got min_proba={min_proba}, expected 0 <= min_proba < 1.")
        self.min_proba = min_proba
        self._hold(torch.from_numpy(np.linalg.inv(stack)))

    def forward(self, logits: Tensor, target: Tensor, which: Tensor | None = None) -> Tensor:
        """Return the corrected loss."""
        log_proba, target = self._prepare(logits, target, self.inverse.shape[-1])
        weights = (target[:, :, None] * self._select(which, target)).sum(1)
        losses = self._per_class(log_proba)
        if self.min_proba and self.base_loss == "cross_entropy":
            losses = torch.where(weights < 0, losses.clamp(max=-math.log(self.min_proba)), losses)
        return self._reduce((weights * losses).sum(1))


class ForwardLoss(_CorrectedLoss):
    """Pass the prediction through the noise before it meets the label (Eq. 21b).

    Call it as ``loss(logits, target, which=None)``, where ``target`` holds class
    indices or each item's vote shares.

    Parameters
    ----------
    Gamma, base_loss, reduction
        As in :class:`BackwardLoss`. Gamma may be singular.

    Examples
    --------
    >>> import torch
    >>> from sklearn_iaa.nn import ForwardLoss
    >>> loss = ForwardLoss([[0.9, 0.1], [0.3, 0.7]])
    >>> torch.exp(-loss(torch.tensor([[0.0, 0.0]]), torch.tensor([1])))
    tensor(0.4000)
    """

    _matrices = "log_Gamma"
    log_Gamma: Tensor

    def __init__(
        self, Gamma: Any, *, base_loss: BaseLoss = "cross_entropy", reduction: str = "mean"
    ) -> None:
        super().__init__(base_loss, reduction)
        self._hold(torch.from_numpy(_as_stack(Gamma)).log().clamp(min=IMPOSSIBLE))

    def forward(self, logits: Tensor, target: Tensor, which: Tensor | None = None) -> Tensor:
        """Return the corrected loss."""
        log_proba, target = self._prepare(logits, target, self.log_Gamma.shape[-1])
        noisy = (log_proba[:, :, None] + self._select(which, target)).logsumexp(1)
        return self._reduce((target * self._per_class(noisy)).sum(1))


class PosteriorLoss(_Loss):
    """Train on class probabilities, as a soft label (Eq. 19) or as weights (Eq. 20).

    Call it as ``loss(logits, proba)``. Under cross-entropy the two are the same.

    Parameters
    ----------
    base_loss, reduction
        As in :class:`BackwardLoss`.
    weighted : bool, default=False
        Average the loss over the classes, instead of comparing with their average.

    Examples
    --------
    >>> import torch
    >>> from sklearn_iaa.nn import PosteriorLoss
    >>> logits, proba = torch.zeros(1, 2), torch.tensor([[0.5, 0.5]])
    >>> PosteriorLoss(base_loss="absolute_error")(logits, proba)
    tensor(0.)
    >>> PosteriorLoss(base_loss="absolute_error", weighted=True)(logits, proba)
    tensor(1.)
    """

    def __init__(
        self,
        *,
        base_loss: BaseLoss = "cross_entropy",
        weighted: bool = False,
        reduction: str = "mean",
    ) -> None:
        super().__init__(base_loss, reduction)
        self.weighted = weighted

    def forward(self, logits: Tensor, proba: Tensor) -> Tensor:
        """Return the loss."""
        log_proba, proba = self._prepare(logits, proba)
        if self.weighted:
            return self._reduce((proba * self._per_class(log_proba)).sum(1))
        return self._reduce(self._against(log_proba, proba))


class LikelihoodLoss(_Loss):
    """Maximise the probability of all an item's votes, given its features.

    Call it as ``loss(logits, log_likelihood)``, with log P(votes | class) as in
    ``Evidence.log_likelihood``. Unlike training on posteriors, it stays consistent
    when classes are skewed.

    Parameters
    ----------
    reduction : {"mean", "sum", "none"}, default="mean"
        How the items' losses are combined.

    Examples
    --------
    >>> import torch
    >>> from sklearn_iaa.nn import LikelihoodLoss
    >>> loss = LikelihoodLoss()(torch.zeros(1, 2), torch.tensor([[0.1, 0.7]]).log())
    >>> torch.exp(-loss)
    tensor(0.4000)
    """

    def __init__(self, *, reduction: str = "mean") -> None:
        super().__init__("cross_entropy", reduction)

    def forward(self, logits: Tensor, log_likelihood: Tensor) -> Tensor:
        """Return minus the log-probability of the votes."""
        if log_likelihood.ndim != 2:
            raise ValueError("Expected log P(votes | class), of shape (n_items, n_classes).")
        log_proba, log_likelihood = self._prepare(logits, log_likelihood)
        return self._reduce(-(log_proba + log_likelihood).logsumexp(1))
