"""Aggregating a Parquet folder on a Dask cluster."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from .._extras import needs_extra
from .._messages import preview, warn
from ..exceptions import InputWarning
from ..io import _names
from ..io._labels import doubtful_spellings
from ..io._read import names_column, read_gold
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
    rest = [name for name in table.columns if name not in map(given.get, _ROLES)]
    for name in _names.find(rest, "question"):
        asked = table[[given["item"], name]].drop_duplicates()[given["item"]]
        if asked.value_counts().max().compute() > 1:
            raise ValueError(
                f"Column {name!r} holds several questions. Write a folder for each of them."
            )
    if "gold" not in given or names_column(given["gold"]):
        if column := _names.choose(rest, "gold", given.pop("gold", None)):
            trusted = table[[given["item"], column]].dropna().drop_duplicates().compute()
            given["gold"] = trusted.set_index(given["item"])[column]
    else:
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

    if not any(path.suffix in (".parquet", ".parq", ".pq") for path in source.file.rglob("*")):
        raise ValueError(
            f"The folder {source.file} holds no Parquet files. Name a file of votes instead."
        )
    table, noise = dd.read_parquet(str(source.file.resolve())), source.noise()
    with ExitStack() as stack:
        local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
        stack.enter_context(Client(scheduler or stack.enter_context(LocalCluster(**local))))
        noise, labels = aggregate(table, noise, **_arguments(source, table))
        if source.classes is None and (doubtful := doubtful_spellings(noise.classes_)):
            warn(
                f"A folder's labels are used as written, so each of {preview(doubtful)} is a "
                "class. Mend the spellings, or name marks for no vote in missing_values=.",
                InputWarning,
            )
        yield noise, (part.compute() for part in labels.to_delayed())
