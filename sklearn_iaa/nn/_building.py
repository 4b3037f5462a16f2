"""The module, loaders, callbacks and defaults for one fit."""

from collections.abc import Mapping
from copy import deepcopy
from inspect import signature
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from skorch.callbacks import EarlyStopping, LoadInitState, ProgressBar

from .._arrays import Floats
from .._messages import warn
from ..exceptions import InputWarning
from ._data import Batches, SamplerOfRows, as_fetched, fetch, moments
from ._mlp import MLP

# A feature this many deviations from 0 keeps about two digits of its variation in float32.
_FLOAT32_RANGE = 1e5


def build_module(
    module: Any, options: dict[str, Any], train: Batches, weight: Floats, n_classes: int
) -> torch.nn.Module:
    """Return a module of our own to train. ``weight`` has an entry for each training row."""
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
        sizes["n_features"] = _first_item(train).numel()
    built = factory(**sizes, **options)
    if isinstance(built, MLP):
        dtype = _first_item(train).dtype
        if dtype == torch.float64:
            built.double()
        elif dtype in (torch.int32, torch.int64):
            built.mean, built.scale = built.mean.double(), built.scale.double()
        standard = moments(train.features, train.rows, weight)
        for buffer, value in zip((built.mean, built.scale), standard, strict=True):
            buffer.copy_(torch.from_numpy(value))
    return built


def _first_item(train: Batches) -> torch.Tensor:
    item = fetch(train.features, train.rows[:1])
    if isinstance(item, Mapping):
        raise TypeError(
            f"X is a dict of the inputs {list(item)}, and the module takes one array. Pass a "
            "module with those arguments, or X as an array or a Dataset of arrays."
        )
    return item


def settle_precision(module: torch.nn.Module, device: torch.device, mixed_precision: bool) -> None:
    """Keep our MLP's layers in float64 only where that costs little, and warn of other modules."""
    if isinstance(module, MLP) and (mixed_precision or device.type != "cpu"):
        module.layers.float()
        if device.type not in ("cpu", "cuda"):  # Apple's GPUs have no float64
            if (module.mean.abs() > _FLOAT32_RANGE * module.scale).any():
                raise ValueError(
                    f"Some features vary too little for their size to be told apart in float32, "
                    f"which the device {device.type!r} needs. Put a StandardScaler first."
                )
            module.float()
    if mixed_precision and any(weights.dtype == torch.float64 for weights in module.parameters()):
        warn(
            "mixed_precision does nothing for a float64 module. Call .float() on it.", InputWarning
        )


def name_outputs(module: torch.nn.Module, classes: NDArray[Any]) -> None:
    """Tell a Hugging Face model what its outputs stand for, so that it is saved with the names."""
    config: Any = getattr(module, "config", None)
    if len(getattr(config, "id2label", None) or ()) == len(classes):
        config.id2label = dict(enumerate(map(str, classes.tolist())))
        config.label2id = {name: code for code, name in config.id2label.items()}


def optimizer_options(
    optimizer: Any,
    module: torch.nn.Module,
    device: torch.device,
    total_weight: float,
    given: dict[str, Any],
) -> dict[str, Any]:
    """Return the user's options, and defaults for those that they left open."""
    defaults: dict[str, Any] = {}
    if isinstance(module, MLP) and "weight_decay" in signature(optimizer).parameters:
        # A Gaussian prior on the weights: more inputs can memorise more wrong labels.
        precision = min(len(module.mean) / 10, 20)
        defaults["weight_decay"] = min(precision / total_weight, 0.02)
    is_adam = optimizer in (torch.optim.Adam, torch.optim.AdamW)
    rules_out_fused = given.keys() & {"foreach", "differentiable", "capturable"}
    if is_adam and not rules_out_fused and _can_fuse(module, device):
        defaults["fused"] = True
    # torch refuses to load a checkpoint that holds a numpy scalar.
    options = (defaults | given).items()
    return {name: v.item() if isinstance(v, np.generic) else v for name, v in options}


def _can_fuse(module: torch.nn.Module, device: torch.device) -> bool:
    return device.type in ("cpu", "cuda") and all(
        type(weights) is torch.nn.Parameter
        and weights.is_floating_point()
        and weights.is_contiguous()
        for weights in module.parameters()
    )


def loader_options(given: dict[str, Any], batches: Batches, batch_size: int) -> dict[str, Any]:
    """Return the arguments of a DataLoader over ``batches``, from the user's."""
    options = given | {"batch_size": int(given.get("batch_size", batch_size))}
    for name in "sampler", "batch_sampler":
        if given.get(name) is not None:
            options |= {name: SamplerOfRows(given[name], batches), "shuffle": False}
    if given.get("batch_sampler") is not None:
        # skorch always passes a batch size, and torch allows only this one beside a batch sampler.
        options |= {"batch_size": 1, "drop_last": False}
    return options | {"collate_fn": as_fetched}


def auto_epochs(steps_per_epoch: int) -> int:
    """Return epochs for about a thousand steps, and from 10 to 200."""
    return min(max(1000 // max(steps_per_epoch, 1), 10), 200)


def build_callbacks(callbacks: Any, patience: int | None, verbose: int) -> list[Any]:
    """Return copies of the user's callbacks, and the usual ones after them."""
    built = deepcopy(list(callbacks or []))
    given = [callback[1] if isinstance(callback, tuple) else callback for callback in built]
    for callback in given:
        if isinstance(callback, LoadInitState):
            # skorch expects an earlier fit to have set it up, but that fit ran on a copy.
            callback.checkpoint.initialize()

    def lacks(kind: type) -> bool:
        return not any(callback is kind or isinstance(callback, kind) for callback in given)

    watched = {callback.monitor for callback in given if isinstance(callback, EarlyStopping)}
    if patience is None and "valid_loss" in watched:
        raise ValueError(
            "EarlyStopping watches the validation loss. Set validation_fraction, or pass "
            "validation= to fit."
        )
    if patience is not None and lacks(EarlyStopping):
        # A relative threshold would turn round where the backward loss is negative.
        stopping = EarlyStopping(
            patience=patience, threshold=0, threshold_mode="abs", load_best=True
        )
        built.append(("early_stopping", stopping))
    if verbose > 1 and lacks(ProgressBar):
        built.append(("progress_bar", ProgressBar()))
    return built


def has_batch_norm(module: torch.nn.Module) -> bool:
    """Tell whether a batch of one would break the module."""
    return any("BatchNorm" in type(layer).__name__ for layer in module.modules())
