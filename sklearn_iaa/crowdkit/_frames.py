"""crowd-kit's frames into codes, and arrays back into its frames."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator

from .._arrays import Floats, Ints
from .._messages import preview, warn
from .._pickling import Versioned
from ..exceptions import InputWarning

COLUMNS = ("task", "worker", "label")


def check_frame(data: Any) -> None:
    """Refuse anything but a frame with crowd-kit's three columns."""
    if not isinstance(data, pd.DataFrame) or not set(COLUMNS) <= set(data.columns):
        found = preview(list(data.columns), 12) if hasattr(data, "columns") else type(data).__name__
        raise ValueError(
            f"Expected a pandas frame with the columns task, worker and label, got {found}. "
            "Rename a frame's columns, or call to_long() on Annotations."
        )


def encode(values: pd.Series, name: str, sort: bool = False) -> tuple[Ints, pd.Index]:
    """Return codes, and the distinct values in their order of appearance."""
    codes, distinct = pd.factorize(values, sort=sort)
    if isinstance(distinct, pd.CategoricalIndex):
        distinct = distinct.astype(distinct.categories.dtype)
    return codes, distinct.rename(name)


class Coded(NamedTuple):
    """A frame of votes as codes. Any hashable label will do, as in crowd-kit."""

    task: Ints
    worker: Ints
    label: Ints
    tasks: pd.Index
    workers: pd.Index
    labels: pd.Index

    @classmethod
    def of(cls, data: Any, sort: bool = False) -> "Coded":
        """Read a frame; a row without a label is no vote."""
        check_frame(data)
        if data["label"].hasnans:
            every, data = data["task"].dropna(), data[data["label"].notna()]
            if len(lost := every[~every.isin(data["task"])].unique()):
                warn(
                    f"The tasks {preview(lost)} have no label but NaN, and are left out.",
                    InputWarning,
                )
        (task, tasks), (worker, workers), (label, labels) = (
            encode(data[name], name, sort) for name in COLUMNS
        )
        if (orphans := (task < 0) | (worker < 0)).any():
            raise ValueError(
                f"The votes at rows {preview(data.index[orphans])} have no task or no worker. "
                "Fill it in, or drop those rows."
            )
        return cls(task, worker, label, tasks, workers, labels)

    def by_task(self, column: Ints, width: int, weight: Floats | None = None) -> Any:
        """Return a sparse matrix with a row per task and an entry per vote."""
        weight = np.ones(len(column)) if weight is None else weight
        cells = (self.task.astype(np.int32), column.astype(np.int32))
        return sparse.csr_array((weight, cells), (len(self.tasks), width))

    def shares(self, weight: Floats | None = None) -> Floats:
        """Return each task's share of the votes for each label."""
        shape = (len(self.tasks), len(self.labels))
        cells = np.bincount(self.task * shape[1] + self.label, weight, shape[0] * shape[1])
        counts = cells.reshape(shape)
        return counts / counts.sum(axis=1, keepdims=True)


def most_probable(probas: pd.DataFrame) -> pd.Series:
    """Return each task's label; a tie goes to the first column."""
    best = probas.to_numpy().argmax(axis=1) if probas.size else []
    return pd.Series(probas.columns[best], index=probas.index, name="agg_label")


class FrameAggregator(Versioned, BaseEstimator):
    """The methods that follow from ``fit`` and ``predict_proba``."""

    labels_: Any = None
    probas_: Any = None

    def fit(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> Self:
        raise NotImplementedError

    def predict_proba(self, data: pd.DataFrame) -> pd.DataFrame:
        raise NotImplementedError

    def fit_predict(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> pd.Series:
        """Fit, with the arguments of ``fit``, and return each task's label."""
        return self.fit(data, *args, **kwargs).labels_

    def fit_predict_proba(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> pd.DataFrame:
        """Fit, with the arguments of ``fit``, and return probabilities by task and label."""
        return self.fit(data, *args, **kwargs).probas_

    def predict(self, data: pd.DataFrame) -> pd.Series:
        """Label new tasks, without fitting again."""
        return most_probable(self.predict_proba(data))
