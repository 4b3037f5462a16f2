"""Choosing a device, seeding it, and getting tensors off it."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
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


def is_present(device: torch.device) -> bool:
    """Tell whether this machine has the device."""
    if device.type == "cuda":
        return (device.index or 0) < torch.cuda.device_count()
    return device.type != "mps" or torch.backends.mps.is_available()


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


def pack(state: dict[str, Any]) -> bytes:
    """Serialise objects so that their tensors can be loaded onto any device."""
    buffer = io.BytesIO()
    torch.save(state, buffer)
    return buffer.getvalue()


def unpack(data: bytes) -> dict[str, Any]:
    """Undo ``pack``, with every tensor on the CPU."""
    # This runs inside pickle.load, which has trusted the file already.
    return torch.load(io.BytesIO(data), map_location="cpu", weights_only=False)
