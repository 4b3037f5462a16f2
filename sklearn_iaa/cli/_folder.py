"""Aggregating a Parquet folder on a Dask cluster."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from .._extras import needs_extra
from .._parameters import preview
from ..io import _names
from ..io._read import read_gold
from ._source import Source

_ROLES = ("item", "annotator", "label")


def _typed(values: Any, dtype: Any) -> Any:
    """Read values from the command line as the column's own type."""
    return pd.to_numeric(pd.Index(values)) if pd.api.types.is_numeric_dtype(dtype) else values


def _arguments(source: Source, table: Any) -> dict[str, Any]:
    given = source.given()
    if unused := given.keys() - {*_ROLES, "classes", "missing_values", "gold", "repeats"}:
        raise ValueError(
            f"A Parquet folder has a row per vote, so {min(unused)}= does not apply. Leave it out."
        )
    for role in _ROLES:
        given[role] = _names.choose(table.columns, role, given.get(role))
        if given[role] is None:
            raise ValueError(
                f"None of {preview(list(table.columns), 12)} is known to hold the {role}. "
                f"Name it with {role}=."
            )
    item, label = (table.dtypes[given[role]] for role in ("item", "label"))
    given |= {
        name: list(_typed(given[name], label))
        for name in ("classes", "missing_values")
        if name in given
    }
    if "gold" in given:
        gold: Any = read_gold(Path(given["gold"]))
        gold = gold[gold != ""]
        given["gold"] = pd.Series(_typed(gold.to_numpy(), label), _typed(gold.index, item))
    return given


@contextmanager
def aggregated(
    source: Source, scheduler: str | None
) -> Iterator[tuple[Any, Iterator[pd.DataFrame]]]:
    """Yield the fitted model, and the table of labels a partition at a time."""
    with needs_extra("dask", "Aggregating a Parquet folder"):
        import dask.dataframe as dd
        from distributed import Client, LocalCluster

    from ..dask import aggregate

    table, noise = dd.read_parquet(str(source.file.resolve())), source.noise()
    if not len(table.columns):
        raise ValueError(
            f"The folder {source.file} holds no Parquet files. Name a file of votes instead."
        )
    arguments = _arguments(source, table)
    with ExitStack() as stack:
        local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
        stack.enter_context(Client(scheduler or stack.enter_context(LocalCluster(**local))))
        noise, labels = aggregate(table, noise, **arguments)
        yield noise, (part.compute() for part in labels.to_delayed())
