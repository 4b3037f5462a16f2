"""The skorch net that runs one fit."""

import math
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from skorch import NeuralNet
from skorch.callbacks import Callback
from torch import Tensor
from torch.utils.data import DataLoader

from .._messages import warn
from ..exceptions import InputWarning
from ._data import Batches, as_fetched, call, input_dtype, to_device

# Options of a loader that would keep predictions from lining up with their items.
_REORDERING = ("shuffle", "sampler", "batch_sampler", "drop_last", "in_order")


def check_output(output: Any, n_classes: int) -> None:
    """Refuse anything but a score per class."""
    shape = tuple(getattr(output, "shape", ()))
    if shape[1:] != (n_classes,):
        raise ValueError(
            f"The module's output has shape {shape}, but there are {n_classes} classes. "
            f"Its last layer needs a width of {n_classes}, one logit per class."
        )


def predict_logits(
    module: torch.nn.Module,
    items: Batches,
    loader: dict[str, Any],
    device: Any,
    mixed_precision: bool,
) -> Tensor:
    """Return the module's logits in float64 on the CPU. ``loader`` holds a DataLoader's options."""
    options = {name: value for name, value in loader.items() if name not in _REORDERING}
    size = int(options.pop("batch_size"))
    # With a generator of its own, a DataLoader leaves torch's random state alone.
    options |= {"collate_fn": as_fetched, "generator": torch.Generator()}
    batches = DataLoader(items, len(items) if size == -1 else size, **options)
    module.eval()
    with torch.no_grad():
        parts = [call(module, inputs["X"], device, mixed_precision) for inputs, _ in batches]
    return torch.cat(parts).cpu().double()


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
            X = to_device(inputs["X"], self.device, input_dtype(self.module_))
            inputs = inputs | {"X": _blend(X, share), "share": share}
        return super().train_step_single((inputs, labels), **fit_params)

    def infer(self, x: Any, **fit_params: Any) -> Tensor:
        output = call(self.module_, x["X"], self.device, self.mixed_precision)
        check_output(output, self.n_classes)
        if not self._has_run:  # once, since it waits for the device
            self._has_run = True
            _warn_if_probabilities(output)
        return output.to(torch.promote_types(output.dtype, torch.float32))

    def get_loss(
        self, y_pred: Tensor, y_true: Tensor, X: Any = None, training: bool = False
    ) -> Tensor:
        inputs = to_device({k: v for k, v in X.items() if k != "X"}, y_pred.device, y_pred.dtype)
        loss, share = self._mean_loss(y_pred, inputs), inputs.get("share")
        if share is None:
            return loss
        # Under mixup, the rest of each item's features went into the next row's output.
        return share * loss + (1 - share) * self._mean_loss(y_pred.roll(-1, 0), inputs)

    def _mean_loss(self, logits: Tensor, inputs: dict[str, Any]) -> Tensor:
        which = [inputs["which"]] if "which" in inputs else []
        losses = self.criterion_(logits, inputs["target"], *which)
        return (losses * inputs["weight"] if "weight" in inputs else losses).mean()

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
