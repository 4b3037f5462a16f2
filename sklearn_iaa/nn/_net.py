"""The skorch net that runs one fit."""

import math
from contextlib import nullcontext
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from skorch import NeuralNet
from skorch.callbacks import Callback
from torch import Tensor

from .._arrays import Ints
from .._messages import warn
from ..exceptions import InputWarning
from ._data import Collate, call, fetch


def check_output(output: Any, n_classes: int) -> None:
    """Refuse anything but a score per class."""
    shape = tuple(getattr(output, "shape", ()))
    if shape[1:] != (n_classes,):
        raise ValueError(
            f"The module's output has shape {shape}, but there are {n_classes} classes. "
            f"Its last layer needs a width of {n_classes}, one logit per class."
        )


def predict_logits(
    module: torch.nn.Module, X: Any, rows: Ints, batch_size: int, collate: Collate, device: Any
) -> Tensor:
    """Return the module's logits for these rows, in float64 on the CPU."""
    module.eval()
    parts = [rows] if batch_size == -1 else np.split(rows, range(batch_size, len(rows), batch_size))
    with torch.no_grad():
        logits = torch.cat([call(module, fetch(X, part, collate), device) for part in parts])
    return logits.cpu().double()


def _blend(batch: Any, share: float) -> Tensor:
    """Mix each item of a batch with the one before it."""
    if not isinstance(batch, Tensor) or not (
        batch.is_floating_point() or batch.dtype == torch.uint8
    ):
        raise ValueError(
            "mixup blends the features of two items, so it needs an array of floats or of uint8 "
            "pixels, and not token ids or a dict. Convert X to floats, or set mixup=0."
        )
    blend = share * batch + (1 - share) * batch.roll(1, 0)
    # An image module takes floats to run from 0 to 1, so pixels keep their type.
    return blend if batch.is_floating_point() else blend.round().to(torch.uint8)


def _warn_if_probabilities(output: Tensor) -> None:
    if output.shape[1] > 1 and (output >= 0).all() and ((output.sum(1) - 1).abs() < 1e-3).all():
        warn(
            "The module returns probabilities, but its output is read as logits, so predictions "
            "will be too flat. Remove its last Softmax, or make that a LogSoftmax.",
            InputWarning,
        )


class Net(ClassifierMixin, NeuralNet):
    """Trains on ``Batches``. It predicts class codes, for scoring callbacks only."""

    def __init__(
        self, *args: Any, n_classes: int, mixed_precision: bool, mixup: float, **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.n_classes = n_classes
        self.mixed_precision = mixed_precision
        self.mixup = mixup
        self._has_run = False

    @property
    def classes_(self) -> NDArray[Any]:
        return np.arange(self.n_classes)

    def optimizer_layout(self) -> str:
        """Describe what the optimizer's state depends on: its weights, and the options in use.

        torch loads a state by position, unchecked, and one that does not fit can crash Python.
        """
        names = {weights: name for name, weights in self.module_.named_parameters()}
        groups = [
            (
                [(names[weights], tuple(weights.shape)) for weights in group["params"]],
                [option for option, value in group.items() if value],
            )
            for group in self.optimizer_.param_groups
        ]
        return f"{type(self.optimizer_).__name__}{groups}"

    def continue_from(self, history: Any, optimizer_state: dict[str, Any] | None) -> None:
        """Take up an earlier fit's epochs and momentum, under this fit's own settings."""
        self.history_ = deepcopy(history)
        groups = self.optimizer_.state_dict()["param_groups"]
        for group in groups:
            # A scheduler that starts after the first epoch asks for this.
            group["initial_lr"] = group["lr"]
        state = {}
        if optimizer_state is not None:
            state = deepcopy(optimizer_state["state"])
            for group, earlier in zip(groups, optimizer_state["param_groups"], strict=False):
                if earlier.get("initial_lr") == group["lr"]:
                    group |= {k: v for k, v in earlier.items() if k == "lr" or k not in group}
        self.optimizer_.load_state_dict({"state": state, "param_groups": groups})

    def train_step_single(self, batch: Any, **fit_params: Any) -> dict[str, Any]:
        inputs, labels = batch
        if self.mixup:
            share = torch.distributions.Beta(self.mixup, self.mixup).sample().item()
            inputs = inputs | {"X": _blend(inputs["X"], share), "share": share}
        return super().train_step_single((inputs, labels), **fit_params)

    def infer(self, x: Any, **fit_params: Any) -> Tensor:
        # bfloat16 has the range of float32, so gradients need no scaling.
        kind = torch.device(self.device).type
        with torch.autocast(kind, torch.bfloat16) if self.mixed_precision else nullcontext():
            output = call(self.module_, x["X"], self.device)
        check_output(output, self.n_classes)
        if not self._has_run:  # once, since it waits for the device
            self._has_run = True
            _warn_if_probabilities(output)
        return output.to(torch.promote_types(output.dtype, torch.float32))

    def get_loss(
        self, y_pred: Tensor, y_true: Tensor, X: Any = None, training: bool = False
    ) -> Tensor:
        loss = self._mean_loss(y_pred, X)
        if "share" not in X:
            return loss
        # Under mixup, the rest of each item's features went into the next row's output.
        return X["share"] * loss + (1 - X["share"]) * self._mean_loss(y_pred.roll(-1, 0), X)

    def _mean_loss(self, logits: Tensor, inputs: dict[str, Any]) -> Tensor:
        which = [inputs["which"].to(logits.device)] if "which" in inputs else []
        losses = self.criterion_(logits, inputs["target"].to(logits), *which)
        return (losses * inputs["weight"].to(losses) if "weight" in inputs else losses).mean()

    def predict(self, X: Any) -> NDArray[Any]:
        return self.predict_proba(X).argmax(axis=1)


class RefuseNaN(Callback):
    """Ends a fit whose loss is no number. skorch has already fetched it from the device."""

    def on_batch_end(self, net: Net, training: bool = True, **kwargs: Any) -> None:
        loss = net.history[-1]["batches"][-1]["train_loss" if training else "valid_loss"]
        if not math.isfinite(loss):
            raise ValueError(
                f"The loss turned NaN or infinite ({loss}) in epoch {len(net.history)}. Lower "
                "lr, scale the features, and check that they and the module's output are finite."
            )
