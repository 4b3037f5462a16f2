"""Batches from arrays, sparse matrices and torch Datasets."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from skorch.helper import SliceDataset
from torch import Tensor
from torch.utils.data import Dataset, default_collate

from .._arrays import Floats, Ints

_MOMENT_CELLS = 2**22


def is_dataset(X: Any) -> bool:
    """Tell features that are fetched item by item from an array."""
    return isinstance(X, Dataset | SliceDataset)


def fetch(X: Any, rows: Ints, collate: Callable[..., Any] = default_collate) -> Any:
    """Return some rows as tensors. Of a Dataset's (x, y) pairs only x is used."""
    if is_dataset(X):
        items = [X[row] for row in rows.tolist()]
        return collate([item[0] if isinstance(item, tuple | list) else item for item in items])
    return torch.from_numpy(X[rows].toarray() if sparse.issparse(X) else X[rows])


def call(module: torch.nn.Module, batch: Any, device: Any) -> Any:
    """Run the module on a batch, with floats cast to the module's own type."""
    dtype = next((p.dtype for p in module.parameters() if p.is_floating_point()), None)

    def move(tensor: Tensor) -> Tensor:
        return tensor.to(device, dtype if tensor.is_floating_point() else None)

    if isinstance(batch, Mapping):
        output = module(**{name: move(tensor) for name, tensor in batch.items()})
    else:
        output = module(move(batch))
    return output[0] if isinstance(output, tuple) else output


def moments(X: Any, rows: Ints, weight: Floats) -> tuple[Floats, Floats]:
    """Return the centre and scale that standardise these rows' flattened features."""
    weight = weight / weight.sum()
    if sparse.issparse(X):
        # Scaling each column would blow rare words up, so rows get unit length on average.
        length = np.sqrt(weight @ np.ravel(X[rows].astype(float).power(2).sum(axis=1)))
        return np.zeros(X.shape[1]), np.full(X.shape[1], length / 4 or 1)
    origin = fetch(X, rows[:1]).double().flatten().numpy()
    mean, square = np.zeros((2, len(origin)))
    step = max(_MOMENT_CELLS // len(origin), 1)
    for start in range(0, len(rows), step):
        span = slice(start, start + step)
        shifted = fetch(X, rows[span]).double().flatten(1).numpy() - origin
        mean += weight[span] @ shifted
        square += weight[span] @ shifted**2
    scale = np.sqrt(np.maximum(square - mean**2, 0))
    return origin + mean, np.where(scale > 0, scale, 1)


class Batches(Dataset[Any]):
    """Some items of X with their targets, fetched a whole batch at a time.

    As in skorch, a batch is ``(inputs, y)``. The inputs are a dict that holds "X" and
    what the loss needs; y holds the most likely classes, for scoring callbacks.
    """

    def __init__(
        self,
        X: Any,
        rows: Ints,
        per_item: dict[str, NDArray[Any]],
        labels: Ints,
        collate: Callable[..., Any] = default_collate,
    ) -> None:
        self.features, self.rows, self.per_item = X, rows, per_item
        self.labels, self.collate = labels, collate

    def __len__(self) -> int:
        return len(self.rows)

    def __getitems__(self, positions: Sequence[int]) -> tuple[dict[str, Any], Tensor]:
        rows = self.rows[positions]
        inputs = {name: torch.from_numpy(values[rows]) for name, values in self.per_item.items()}
        inputs["X"] = fetch(self.features, rows, self.collate)
        return inputs, torch.from_numpy(self.labels[rows])

    def __getitem__(self, position: int) -> tuple[Any, Any]:
        inputs, labels = self.__getitems__([position])
        return {name: values[0] for name, values in inputs.items()}, labels[0]


def as_fetched(batch: Any) -> Any:
    """Collate nothing, since ``Batches`` returns whole batches."""
    return batch
