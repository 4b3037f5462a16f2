"""What the aggregators share: methods that follow from ``fit``, and their stored form."""

from typing import Any, ClassVar, Self

import pandas as pd
from sklearn.base import BaseEstimator

from .._annotations.state import index_from_state, index_to_state
from .._pickling import Migrations, State, Versioned
from .._theory.posterior import most_voted
from ._frames import sorting_order


def most_probable(probas: pd.DataFrame) -> pd.Series:
    """Return each task's label; a tie goes to the label that sorts first."""
    if not probas.size:
        return pd.Series(dtype=object, name="agg_label")
    order = sorting_order(probas.columns)
    best = order[most_voted(probas.to_numpy())[:, order].argmax(axis=1)]
    return pd.Series(probas.columns[best], index=probas.index, name="agg_label")


def _table_to_state(table: pd.Series | pd.DataFrame) -> State:
    state = {"values": table.to_numpy(), "index": index_to_state(table.index)}
    if isinstance(table, pd.Series):
        return state | {"name": table.name}
    return state | {"columns": index_to_state(table.columns)}


def _table_from_state(state: State) -> pd.Series | pd.DataFrame:
    index = index_from_state(state["index"])
    if "name" in state:
        return pd.Series(state["values"], index, name=state["name"])
    return pd.DataFrame(state["values"], index, index_from_state(state["columns"]))


class FrameAggregator(Versioned, BaseEstimator):
    """An aggregator with crowd-kit's protocol.

    pandas does not promise to open its older pickles. So the state holds every attribute that
    is a Series or a frame as plain arrays, under "tables".
    """

    # Format 1 held the pandas objects themselves.
    _migrations: ClassVar[Migrations] = {1: lambda state: state | {"tables": {}}}

    labels_: Any = None

    def fit(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> Self:
        raise NotImplementedError

    def fit_predict(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> pd.Series:
        """Fit, with the arguments of ``fit``, and return each task's label."""
        return self.fit(data, *args, **kwargs).labels_

    def __getstate__(self) -> State:
        state = super().__getstate__()
        names = [name for name in state if isinstance(state[name], pd.Series | pd.DataFrame)]
        state["tables"] = {name: _table_to_state(state.pop(name)) for name in names}
        return state

    def __setstate__(self, state: State) -> None:
        super().__setstate__(state)
        for name, table in self.__dict__.pop("tables").items():
            setattr(self, name, _table_from_state(table))


class ProbabilityAggregator(FrameAggregator):
    """An aggregator whose labels are the most probable ones of ``probas_``."""

    probas_: Any = None

    def fit_predict_proba(self, data: pd.DataFrame, *args: Any, **kwargs: Any) -> pd.DataFrame:
        """Fit, with the arguments of ``fit``, and return probabilities by task and label."""
        return self.fit(data, *args, **kwargs).probas_

    def _set_probas(self, probas: pd.DataFrame) -> None:
        self.probas_, self.labels_ = probas, most_probable(probas)


class PredictingAggregator(ProbabilityAggregator):
    """An aggregator that can also label tasks which it was not fitted on."""

    def predict_proba(self, data: pd.DataFrame) -> pd.DataFrame:
        raise NotImplementedError

    def predict(self, data: pd.DataFrame) -> pd.Series:
        """Label new tasks, without fitting again."""
        return most_probable(self.predict_proba(data))
