"""Batches from arrays, sparse matrices, dicts of arrays and torch Datasets."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from skorch.helper import SliceDataset
from torch import Tensor
from torch.utils.data import Dataset, default_collate

from .._arrays import Floats, Ints
from .._learning.features import count_rows, is_named_inputs
from ._mlp import MLP

# Rows x features that are fetched at once to standardise them.
_MOMENT_CELLS = 2**22

Collate = Callable[[list[Any]], Any] | None


class NamedArrays(Dataset[Any]):
    """A dict with an array for each argument of the module, as a tokenizer gives."""

    def __init__(self, inputs: Mapping[str, Any]) -> None:
        self.n_items = count_rows(inputs)
        self.tensors = {name: _as_tensor(name, values) for name, values in inputs.items()}

    def __len__(self) -> int:
        return self.n_items

    def __getitem__(self, rows: Any) -> dict[str, Tensor]:
        return {name: tensor[rows] for name, tensor in self.tensors.items()}


def _as_tensor(name: str, values: Any) -> Tensor:
    if isinstance(values, Tensor):
        return values.detach()
    try:
        return torch.from_numpy(np.array(values))
    except (TypeError, ValueError):
        raise ValueError(
            f"The input {name!r} is not an array of numbers with rows of one length. Tokenize "
            "texts with padding, and leave out whatever the module does not take."
        ) from None


def is_dataset(X: Any) -> bool:
    """Tell features that are fetched item by item from an array."""
    if isinstance(X, Dataset | SliceDataset):
        return True
    # A list of dicts, or a Hugging Face Dataset, which is no torch Dataset.
    is_table = hasattr(X, "__array__") or sparse.issparse(X) or is_named_inputs(X)
    return not is_table and hasattr(X, "__getitem__") and len(X) > 0 and isinstance(X[0], Mapping)


def on_host(values: Any) -> Any:
    """Return a tensor from any device as a numpy array, and anything else as it is."""
    if not isinstance(values, Tensor):
        return values
    # numpy has no bfloat16.
    return (values.float() if values.dtype == torch.bfloat16 else values).numpy(force=True)


def _each(function: Callable[[Tensor], Tensor], batch: Any) -> Any:
    if isinstance(batch, Mapping):
        return {name: _each(function, part) for name, part in batch.items()}
    return function(batch) if isinstance(batch, Tensor) else batch


def fetch(X: Any, rows: Ints, collate: Collate = None) -> Any:
    """Return some rows as tensors. Of a Dataset's (x, y) pairs only x is used."""
    if isinstance(X, NamedArrays) and collate is None:
        return X[torch.from_numpy(rows)]
    if not is_dataset(X):
        return torch.from_numpy(X[rows].toarray() if sparse.issparse(X) else X[rows])
    items = [X[row] for row in rows.tolist()]
    batch = (collate or _stack)([x[0] if isinstance(x, tuple | list) else x for x in items])
    # Features that came out of another network still hang on its graph.
    return _each(Tensor.detach, batch)


def _stack(items: list[Any]) -> Any:
    if not isinstance(items[0], Mapping):
        return default_collate(items)
    # torch's own function would turn lists of token ids into a list of columns.
    columns = {name: [item[name] for item in items] for name in items[0]}
    return {
        name: torch.stack(values) if isinstance(values[0], Tensor) else _as_tensor(name, values)
        for name, values in columns.items()
    }


def to_device(batch: Any, device: Any, dtype: torch.dtype | None) -> Any:
    """Move a tensor or a dict of them, with floats cast to ``dtype``."""
    # A copy from pinned memory then overlaps with the GPU's work. A copy to the host must wait.
    non_blocking = torch.device(device).type == "cuda"
    return _each(
        lambda x: x.to(device, dtype if x.is_floating_point() else None, non_blocking=non_blocking),
        batch,
    )


def input_dtype(module: torch.nn.Module) -> torch.dtype | None:
    """Return the type in which a module takes floats."""
    if isinstance(module, MLP):
        return module.mean.dtype
    return next((p.dtype for p in module.parameters() if p.is_floating_point()), None)


def call(module: torch.nn.Module, batch: Any, device: Any, mixed_precision: bool) -> Any:
    """Run the module on a batch, and return logits."""
    batch = to_device(batch, device, input_dtype(module))
    # bfloat16 has the range of float32, so gradients need no scaling.
    kind = torch.device(device).type
    with torch.autocast(kind, torch.bfloat16) if mixed_precision else nullcontext():
        output = module(**batch) if isinstance(batch, Mapping) else module(batch)
    if isinstance(output, Mapping) and "logits" in output:
        return output["logits"]
    return getattr(output, "logits", output[0] if isinstance(output, tuple) else output)


def moments(X: Any, rows: Ints, weight: Floats) -> tuple[Floats, Floats]:
    """Return the centre and scale that standardise these rows' flattened features."""
    weight = weight / weight.sum()
    if sparse.issparse(X):
        # Scaling each column would blow rare words up, so rows get a length of 4 on average.
        length = np.sqrt(weight @ np.ravel(X[rows].astype(float).power(2).sum(axis=1)))
        return np.zeros(X.shape[1]), np.full(X.shape[1], length / 4 or 1)
    # Measuring from the first row keeps large values from swamping the variance.
    origin = fetch(X, rows[:1]).cpu().double().flatten().numpy()
    mean, square = np.zeros((2, len(origin)))
    step = max(_MOMENT_CELLS // len(origin), 1)
    for start in range(0, len(rows), step):
        span = slice(start, start + step)
        shifted = fetch(X, rows[span]).cpu().double().flatten(1).numpy() - origin
        mean += weight[span] @ shifted
        square += weight[span] @ shifted**2
    scale = np.sqrt(np.maximum(square - mean**2, 0))
    return origin + mean, np.where(scale > 0, scale, 1)


class Batches(Dataset[Any]):
    """Some rows of X with their targets, fetched a whole batch at a time.

    As in skorch, a batch is ``(inputs, y)``. The inputs are a dict that holds "X" and
    what the loss needs; y holds the most likely classes, for scoring callbacks.
    ``loss_inputs`` has a row for every item of X, and is empty for prediction.
    """

    def __init__(
        self, X: Any, rows: Ints, loss_inputs: dict[str, NDArray[Any]], collate: Collate
    ) -> None:
        self.features, self.rows, self.loss_inputs, self.collate = X, rows, loss_inputs, collate

    def __len__(self) -> int:
        return len(self.rows)

    def __getitems__(self, positions: Sequence[int]) -> tuple[dict[str, Any], Any]:
        rows = self.rows[positions]
        inputs = {name: torch.from_numpy(values[rows]) for name, values in self.loss_inputs.items()}
        inputs["X"] = fetch(self.features, rows, self.collate)
        return inputs, inputs["target"].argmax(dim=1) if self.loss_inputs else rows

    def __getitem__(self, position: int) -> tuple[Any, Any]:
        inputs, labels = self.__getitems__([position])
        return _each(lambda part: part[0], inputs), labels[0]


class SamplerOfRows:
    """A user's sampler or batch sampler, which counts the items of ``batches`` as in skorch.

    One that reaches past them counts the rows of X, and those that ``batches`` lacks are skipped.
    """

    def __init__(self, sampler: Iterable[Any], batches: Batches) -> None:
        self.sampler, self.n_trained, self.counts_rows_of_x = sampler, len(batches), False
        self.position = np.full(len(batches.loss_inputs["target"]), -1)
        self.position[batches.rows] = np.arange(len(batches))

    def __len__(self) -> int:
        return len(self.sampler)  # type: ignore[arg-type]

    def __iter__(self) -> Iterator[Any]:
        draws = [np.asarray(drawn, dtype=int) for drawn in self.sampler]
        self.counts_rows_of_x |= any((drawn >= self.n_trained).any() for drawn in draws)
        for drawn in draws:
            positions = self.position[drawn] if self.counts_rows_of_x else drawn
            if kept := positions[positions >= 0].tolist():
                yield kept if positions.ndim else kept[0]


def as_fetched(batch: Any) -> Any:
    """Collate nothing, since ``Batches`` returns whole batches."""
    return batch
