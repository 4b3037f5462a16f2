"""The module, callbacks and defaults for one fit."""

import math
from copy import deepcopy
from inspect import signature
from typing import Any

import torch
from skorch.callbacks import EarlyStopping, ProgressBar

from .._arrays import Floats, Ints
from ._data import fetch, moments
from ._mlp import MLP
from ._net import RefuseNaN


def build_module(
    module: Any, options: dict[str, Any], X: Any, rows: Ints, weight: Floats, n_classes: int
) -> torch.nn.Module:
    """Return a module of our own to train."""
    if isinstance(module, torch.nn.Module):
        if options:
            raise ValueError(
                f"module__{next(iter(options))} would rebuild the module and throw its "
                "weights away. Pass the module's class, or leave module__ options out."
            )
        return deepcopy(module)
    factory = MLP if module is None else module
    if not callable(factory):
        raise TypeError(f"Got module={module!r}, expected a torch module or its class.")
    wanted = signature(factory).parameters.keys() - options.keys()
    sizes: dict[str, Any] = {"n_classes": n_classes} if "n_classes" in wanted else {}
    if "n_features" in wanted:
        sizes["n_features"] = fetch(X, rows[:1]).numel()
    built = factory(**sizes, **options)
    if isinstance(built, MLP):
        if fetch(X, rows[:1]).dtype == torch.float64:
            built.double()
        for buffer, value in zip((built.mean, built.scale), moments(X, rows, weight), strict=True):
            buffer.copy_(torch.from_numpy(value))
    return built


def optimizer_defaults(
    optimizer: Any, module: torch.nn.Module, total_weight: float, given: dict[str, Any]
) -> dict[str, Any]:
    """Return the options that the user left open."""
    defaults: dict[str, Any] = {}
    if isinstance(module, MLP) and "weight_decay" in signature(optimizer).parameters:
        # A Gaussian prior on the weights: more inputs can memorise more wrong labels.
        precision = min(len(module.mean) / 10, 20)
        defaults["weight_decay"] = min(precision / total_weight, 0.02)
    if optimizer in (torch.optim.Adam, torch.optim.AdamW) and "foreach" not in given:
        defaults["fused"] = True
    return defaults


def auto_epochs(n_items: int, batch_size: int) -> int:
    """Return epochs for about a thousand steps, and from 10 to 200."""
    return min(max(1000 // math.ceil(n_items / batch_size), 10), 200)


def build_callbacks(callbacks: Any, patience: int | None, verbose: int) -> list[Any]:
    """Return copies of the user's callbacks, and ours after them."""
    built = deepcopy(list(callbacks or []))
    given = [callback[1] if isinstance(callback, tuple) else callback for callback in built]

    def lacks(kind: type) -> bool:
        return not any(callback is kind or isinstance(callback, kind) for callback in given)

    watched = {callback.monitor for callback in given if isinstance(callback, EarlyStopping)}
    if patience is None and "valid_loss" in watched:
        raise ValueError("EarlyStopping watches the validation loss. Set validation_fraction.")
    if patience is not None and lacks(EarlyStopping):
        # A relative threshold would turn round where the backward loss is negative.
        stopping = EarlyStopping(
            patience=patience, threshold=0, threshold_mode="abs", load_best=True
        )
        built.append(("early_stopping", stopping))
    if verbose > 1 and lacks(ProgressBar):
        built.append(("progress_bar", ProgressBar()))
    return [("refuse_nan", RefuseNaN()), *built]


def has_batch_norm(module: torch.nn.Module) -> bool:
    """Tell whether a batch of one would break the module."""
    return any("BatchNorm" in type(layer).__name__ for layer in module.modules())
