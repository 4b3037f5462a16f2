"""From the classifier's parameters to the skorch net that runs one fit."""

import math
from collections.abc import Sized
from typing import Any

import torch
from skorch.helper import predefined_split

from .._learning.refine import has_matrices_to_fit, leaves_doubt
from .._learning.targets import Supervision
from . import _building
from ._data import Batches, fetch
from ._net import Net, RefuseNaN
from ._objective import Objective
from ._refine import Refine
from ._settings import Settings, prediction_loader, routed, wanted_refine

# The names of the callbacks that are not shown in ``callbacks_``.
OWN_CALLBACKS = ("refuse_nan", "refine")
# The default module can learn about this many items by heart for each feature.
_MEMORISABLE = 10


def build_net(
    settings: Settings,
    module: torch.nn.Module,
    supervision: Supervision,
    goal: Objective,
    sets: tuple[Batches, Batches],
    total_weight: float,
    device: torch.device,
    seed: int,
) -> Net:
    """Return a net that is yet to be initialised. ``sets`` are for training and validation."""
    train, valid = sets
    batch_size = int(settings["batch_size"])
    given = {"shuffle": True, "generator": torch.Generator().manual_seed(seed)}
    loader = _building.loader_options(given | routed(settings, "iterator_train"), train, batch_size)
    size = len(train) if loader["batch_size"] == -1 else loader["batch_size"]
    loader.setdefault("drop_last", len(train) % size == 1 and _building.has_batch_norm(module))
    epochs = settings["max_epochs"]
    if epochs == "auto":
        sampler = settings.get("iterator_train__batch_sampler")
        if sampler is not None:
            size = abs(batch_size)
        steps = len(sampler) if isinstance(sampler, Sized) else math.ceil(len(train) / size)
        epochs = _building.auto_epochs(steps)

    callbacks: list[Any] = [("refuse_nan", RefuseNaN())]
    refines = _refines(settings, supervision, train)
    if refines:
        refine = Refine(supervision, settings["loss"], prediction_loader(settings))
        callbacks.append(("refine", refine))
    patience = settings["patience"] if len(valid) else None
    callbacks += _building.build_callbacks(settings["callbacks"], patience, settings["verbose"])

    optimizer = {"lr": settings["lr"]} | routed(settings, "optimizer")
    parts = {
        "optimizer": _building.optimizer_options(
            settings["optimizer"], module, device, total_weight, optimizer
        ),
        "criterion": goal.options | routed(settings, "criterion") | {"reduction": "none"},
        "callbacks": routed(settings, "callbacks"),
        "iterator_train": loader,
        "iterator_valid": _building.loader_options(
            routed(settings, "iterator_valid"), valid, batch_size
        ),
    }
    return Net(
        module,
        goal.criterion,
        n_classes=len(supervision.classes),
        mixed_precision=settings["mixed_precision"],
        mixup=_mixup(settings, train, refines),
        optimizer=settings["optimizer"],
        lr=parts["optimizer"].pop("lr"),
        max_epochs=epochs,
        batch_size=batch_size,
        train_split=predefined_split(valid) if len(valid) else None,
        callbacks=callbacks,
        predict_nonlinearity=torch.nn.Softmax(dim=1),
        device=device,
        verbose=settings["verbose"],
        **{f"{part}__{k}": v for part, options in parts.items() for k, v in options.items()},
    )


def _refines(settings: Settings, supervision: Supervision, train: Batches) -> bool:
    refine, evidence = wanted_refine(settings), supervision.evidence
    if not refine or evidence is None or len(supervision.classes) == 1:
        return False
    if refine == "auto":
        return has_matrices_to_fit(supervision) and leaves_doubt(evidence.posterior()[train.rows])
    supervision.require_votes("refine")
    return True


def _mixup(settings: Settings, train: Batches, refines: bool) -> float:
    if settings["mixup"] != "auto":
        return float(settings["mixup"])
    if not refines or settings["module"] is not None:
        return 0
    # Blends slow down the memorising of wrong labels, which would blind refine to them. Where
    # items are too many to memorise, they only blur the boundaries between the classes.
    item = fetch(train.features, train.rows[:1])
    return float(item.is_floating_point() and len(train) < _MEMORISABLE * item.numel())
