"""The table of labels, for one question or several."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..io._study import Study


def checkboxes_of(study: Study) -> dict[str, dict[str, str]]:
    """Return the questions whose answers are sets. A lone checkbox is a question of yes or no."""
    return {name: boxes for name, boxes in study.checkboxes.items() if study.asked[name] != [name]}


def ticked_sets(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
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


def beside(kept: pd.DataFrame, results: pd.DataFrame) -> pd.DataFrame:
    """Put the ids and kept columns before the results. A name that is taken gets "input."."""
    taken = {"item", *results.columns}
    kept = kept.astype(str).rename(columns=lambda name: f"input.{name}" if name in taken else name)
    return pd.concat([kept.reset_index(), results.reset_index(drop=True)], axis=1)


def output_table(kept: pd.DataFrame, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Return a row per item; several questions prefix their columns."""
    parts = [t.add_prefix(f"{name}.") if len(tables) > 1 else t for name, t in tables.items()]
    return beside(kept, pd.concat(parts, axis=1))
