"""Checking and reading the parameters of ``NoisyNetClassifier``, as ``get_params`` gives them."""

from typing import Any

import numpy as np

from .._theory.policies import POLICIES
from .._validation import check_choice, check_count, check_number
from ._data import Collate
from ._objective import LOSSES, REFINABLE_LOSSES

Settings = dict[str, Any]

_PREFIXES = ("module", "optimizer", "criterion", "callbacks", "iterator_train", "iterator_valid")


def is_routed(name: str) -> bool:
    """Tell whether a parameter is meant for a part of the net, as ``module__dropout`` is."""
    return "__" in name and name.partition("__")[0] in _PREFIXES


def routed(settings: Settings, prefix: str) -> dict[str, Any]:
    """Return the options for one part of the net, without their prefix."""
    start = f"{prefix}__"
    return {k.removeprefix(start): v for k, v in settings.items() if k.startswith(start)}


def collate(settings: Settings, side: str) -> Collate:
    """Return the user's collate function for "train" or "valid"; the first serves for both."""
    return settings.get(f"iterator_{side}__collate_fn", settings.get("iterator_train__collate_fn"))


def check(settings: Settings, further_names: list[str], validation: Any) -> None:
    """Refuse bad values, and those that do not go together."""
    check_choice("loss", settings["loss"], LOSSES)
    check_choice("aggregation", settings["aggregation"], (None, *POLICIES))
    check_count("patience", settings["patience"], 1)
    if settings["max_epochs"] != "auto":
        check_count("max_epochs", settings["max_epochs"], 1)
    if settings["batch_size"] != -1:
        check_count("batch_size", settings["batch_size"], 1)
    if settings["mixup"] != "auto":
        check_number("mixup", settings["mixup"], 0, closed="low", otherwise="'auto'")
    if settings["validation_fraction"] is not None:
        check_number("validation_fraction", settings["validation_fraction"], 0, 1)
    if unknown := [name for name in further_names if not is_routed(name)]:
        raise ValueError(
            f"Got the unknown parameters {unknown}. Further options need one of the "
            f"prefixes {', '.join(prefix + '__' for prefix in _PREFIXES)}."
        )
    _check_refine(settings)
    if validation is None:
        return
    if not isinstance(validation, tuple | list) or len(validation) != 2:
        raise TypeError(f"Got validation of type {type(validation).__name__}, expected (X, y).")
    if settings["validation_fraction"] is not None:
        raise ValueError("Got both validation= and validation_fraction. Give one of them.")


def prediction_loader(settings: Settings) -> dict[str, Any]:
    """Return the options of the DataLoader for prediction, which are those for validation."""
    return {"batch_size": settings["batch_size"]} | routed(settings, "iterator_valid")


def wanted_refine(settings: Settings) -> bool | str:
    """Return ``refine``, with "auto" turned off wherever the other settings rule it out."""
    if settings["refine"] != "auto":
        return bool(settings["refine"])
    # The other losses are the paper's, and are left as it has them.
    return settings["loss"] == "likelihood" and not _against_refine(settings) and "auto"


def _check_refine(settings: Settings) -> None:
    refine = settings["refine"]
    if refine == "auto":
        return
    if not isinstance(refine, int | np.integer | np.bool_) or refine not in (0, 1):
        raise ValueError(f"Got refine={refine!r}, expected 'auto', True or False.")
    if refine and (reason := _against_refine(settings)):
        raise ValueError(reason)


def _against_refine(settings: Settings) -> str | None:
    if settings["loss"] not in REFINABLE_LOSSES:
        return (
            f"refine re-estimates each annotator's matrix, which loss={settings['loss']!r} does "
            f"not use. Choose one of {', '.join(map(repr, REFINABLE_LOSSES))}."
        )
    if settings["max_epochs"] == 1 and not settings["warm_start"]:
        return "refine acts between epochs, so it needs max_epochs of 2 or more."
    if settings.get("iterator_train__persistent_workers"):
        return (
            "Persistent workers would keep the targets from before refine. Leave "
            "iterator_train__persistent_workers out."
        )
    return None
