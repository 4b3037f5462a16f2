"""Choosing a device, seeding it, and getting tensors off it."""

import io
import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from types import FunctionType, ModuleType
from typing import Any

import torch


def choose(device: Any) -> torch.device:
    """Resolve "auto", and refuse a GPU that is not there."""
    if device == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    chosen = torch.device(device)
    if not is_present(chosen):
        raise ValueError(f"Got device={device!r}, but torch finds no such GPU. Use device='auto'.")
    return chosen


def is_present(device: torch.device | str) -> bool:
    """Tell whether this machine has the device."""
    try:
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError, ImportError):  # each kind of device has its own error
        return False
    return True


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch inside the block, and put its random state back afterwards."""
    gpus = [device] if device.type == "cuda" else []
    with torch.random.fork_rng(gpus):
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            with torch.cuda.device(gpu):
                torch.cuda.manual_seed(seed)
        yield


class _SettingAside(pickle.Pickler):
    """Pickles everything but tensors and code, which it collects."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.aside: dict[str, dict[int, Any]] = {"tensors": {}, "code": {}}

    def persistent_id(self, value: Any) -> tuple[str, int] | None:
        if not isinstance(value, torch.Tensor | type | FunctionType | ModuleType):
            return None
        kind = "tensors" if isinstance(value, torch.Tensor) else "code"
        self.aside[kind][id(value)] = value
        return kind, id(value)


def pack(state: dict[str, Any]) -> dict[str, Any]:
    """Serialise objects so that their tensors can be loaded onto any device.

    Classes and functions are left to whoever stores the result: ``deepcopy`` and cloudpickle
    can take a lambda or a notebook's class, and ``torch.save`` cannot.
    """
    objects, tensors = io.BytesIO(), io.BytesIO()
    pickler = _SettingAside(objects)
    pickler.dump(state)
    torch.save(pickler.aside["tensors"], tensors)
    return pickler.aside | {"tensors": tensors.getvalue(), "objects": objects.getvalue()}


def unpack(packed: dict[str, Any]) -> dict[str, Any]:
    """Undo ``pack``, with every tensor on the CPU."""
    aside = {"tensors": load_onto_cpu(packed["tensors"]), "code": packed["code"]}

    class Restoring(pickle.Unpickler):
        def persistent_load(self, key: tuple[str, int]) -> Any:
            return aside[key[0]][key[1]]

    return Restoring(io.BytesIO(packed["objects"])).load()


def load_onto_cpu(data: bytes) -> Any:
    """Read what ``torch.save`` wrote."""
    # This runs inside pickle.load, which has trusted the file already.
    return torch.load(io.BytesIO(data), map_location="cpu", weights_only=False)
