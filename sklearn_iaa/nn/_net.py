"""The skorch net that runs one fit."""

import math
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from skorch import NeuralNet
from skorch.callbacks import Callback
from torch import Tensor

from .._messages import warn
from ..exceptions import InputWarning
from ._data import call


def check_output(output: Any, n_classes: int) -> None:
    """Refuse anything but a score per class."""
    shape = tuple(getattr(output, "shape", ()))
    if shape[1:] != (n_classes,):
        raise ValueError(
            f"The module's output has shape {shape}, but there are {n_classes} classes. "
            f"Its last layer needs a width of {n_classes}, one logit per class."
        )


def _warn_if_probabilities(output: Tensor) -> None:
    if output.shape[1] > 1 and (output >= 0).all() and ((output.sum(1) - 1).abs() < 1e-3).all():
        warn(
            "The module returns probabilities, but its output is read as logits, so predictions "
            "will be too flat. Remove its last Softmax, or make that a LogSoftmax.",
            InputWarning,
        )


class Net(ClassifierMixin, NeuralNet):
    """Trains on ``Batches``. It predicts class codes, for scoring callbacks only."""

    def __init__(self, *args: Any, n_classes: int, mixed_precision: bool, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.n_classes = n_classes
        self.mixed_precision = mixed_precision
        self._has_run = False

    @property
    def classes_(self) -> NDArray[Any]:
        return np.arange(self.n_classes)

    def infer(self, x: Any, **fit_params: Any) -> Tensor:
        # bfloat16 has the range of float32, so gradients need no scaling.
        with torch.autocast(torch.device(self.device).type, torch.bfloat16, self.mixed_precision):
            output = call(self.module_, x["X"], self.device)
        check_output(output, self.n_classes)
        if not self._has_run:  # once, since it waits for the device
            self._has_run = True
            _warn_if_probabilities(output)
        return output.to(torch.promote_types(output.dtype, torch.float32))

    def get_loss(
        self, y_pred: Tensor, y_true: Tensor, X: Any = None, training: bool = False
    ) -> Tensor:
        which = [X["which"].to(y_pred.device)] if "which" in X else []
        losses = self.criterion_(y_pred, X["target"].to(y_pred), *which)
        return (losses * X["weight"].to(losses) if "weight" in X else losses).mean()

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
