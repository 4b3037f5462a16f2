"""Fitting a model to each question of a project, and the table of labels for them all."""

import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from .._label_table import label_table
from .._messages import preview, warn
from ..io._project import Project


class Fitted(NamedTuple):
    """A question's model, and its table of labels, with the history's items last."""

    noise: Any
    table: pd.DataFrame


def fit_questions(project: Project, noise: Any) -> dict[str, Fitted]:
    """Fit a copy of the model to each entry. Where there are several, messages name them."""
    fitted, is_alone = {}, len(project.questions) == 1
    warned: dict[tuple[str, type[Warning]], list[str]] = {}
    for name, votes in project.questions.items():
        model = clone(noise)
        with warnings.catch_warnings(record=True, action="always") as caught:
            try:
                fitted[name] = Fitted(model, label_table(votes, model.fit_transform(votes)))
            except ValueError as error:
                raise error if is_alone else ValueError(f"For {name!r}: {error}") from None
        for warning in caught:
            warned.setdefault((str(warning.message), warning.category), []).append(name)
    for (message, category), names in warned.items():
        warn(message if is_alone else f"For {preview(names)}: {message}", category)
    return fitted


def _ticked_sets(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Return the options that are ticked, joined by "|", and the probability of each."""
    ticks = np.column_stack([table["label"].to_numpy(bool) for table in tables.values()])
    patterns, pattern = np.unique(ticks, axis=0, return_inverse=True)
    options = np.array(list(tables), dtype=object)
    sets = np.array(["|".join(options[row]) for row in patterns], dtype=object)
    columns = {
        "label": sets[pattern.ravel()],
        # The options are weighed one by one, so this takes their errors for independent.
        "confidence": np.prod([table["confidence"] for table in tables.values()], axis=0),
        "n_votes": next(iter(tables.values()))["n_votes"],
        "tie": np.any([table["tie"] for table in tables.values()], axis=0),
    }
    proba = {f"proba_{option}": table["proba_True"] for option, table in tables.items()}
    return pd.DataFrame(columns | proba)


def question_tables(project: Project, fitted: dict[str, Fitted]) -> dict[str, pd.DataFrame]:
    """Return the batch's results for each question as it was asked, without the ids."""
    tables = {}
    for name, entries in project.asked.items():
        if entries == [name]:
            table = fitted[name].table.drop(columns="item")
        else:
            boxes = project.checkboxes[name]
            table = _ticked_sets({option: fitted[entry].table for option, entry in boxes.items()})
        tables[name] = table.iloc[: project.n_batch]
    return tables


def with_kept(project: Project, results: pd.DataFrame, rows: Any) -> pd.DataFrame:
    """Put the ids and kept columns of some items before their results.

    A kept column whose name is taken gets the prefix "input.".
    """
    kept = project.kept.iloc[rows].astype(str)
    taken = {"item", *results.columns}
    kept = kept.rename(columns=lambda name: f"input.{name}" if name in taken else name)
    return pd.concat([kept.reset_index(), results.reset_index(drop=True)], axis=1)


def output_table(project: Project, tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Return a row per item of the batch; several questions prefix their columns."""
    parts = [t.add_prefix(f"{name}.") if len(tables) > 1 else t for name, t in tables.items()]
    return with_kept(project, pd.concat(parts, axis=1), slice(project.n_batch))


def is_table_of_labels(columns: Iterable[str]) -> bool:
    """Say whether these are the columns of an ``output_table``."""
    return {"label", "confidence", "n_votes"} <= {name.split(".")[-1] for name in columns}
