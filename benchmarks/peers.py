"""Other methods' probabilities on the real sets, kept in runs/peers/ once computed.

Run this file to compute them all, and to print their means by family.
"""

import warnings
from collections.abc import Callable

import numpy as np
import pandas as pd
from ebcc import ebcc
from real_data import RUNS, family_of, gold_sets, load_gold, load_votes, scores, show
from tqdm import tqdm

from sklearn_iaa import crowdkit


def _drop_in(kind: str) -> Callable[[pd.DataFrame], pd.DataFrame]:
    return lambda votes: getattr(crowdkit, kind)().fit_predict_proba(votes)


def _dawid_skene(votes: pd.DataFrame) -> pd.DataFrame:
    from crowdkit.aggregation import DawidSkene

    return DawidSkene().fit_predict_proba(votes)


def _label_model(votes: pd.DataFrame) -> pd.DataFrame:
    """Run snorkel with its defaults. It takes one vote a worker, so a repeat's last counts."""
    from snorkel.labeling.model import LabelModel

    (task, tasks), (worker, workers), (label, labels) = (
        pd.factorize(votes[name], sort=True) for name in ("task", "worker", "label")
    )
    table = np.full((len(tasks), len(workers)), -1)  # snorkel's mark for no vote
    table[task, worker] = label
    model = LabelModel(cardinality=len(labels), verbose=False)
    model.fit(table, seed=0, progress_bar=False)
    return pd.DataFrame(model.predict_proba(table), tasks, labels)


_FITS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "majority vote": _drop_in("MajorityVote"),
    "crowd-kit DawidSkene": _dawid_skene,
    "EBCC": ebcc,
    "snorkel LabelModel": _label_model,
    **{kind: _drop_in(kind) for kind in ("GLAD", "MACE", "Wawa")},
}
METHODS = tuple(_FITS)


def peer_probabilities(method: str, set_name: str) -> pd.DataFrame:
    """Return a method's probabilities by item and class."""
    path = RUNS / "peers" / method / f"{set_name}.pickle"
    if not path.exists():
        with warnings.catch_warnings(action="ignore"):
            proba = _FITS[method](load_votes(set_name))
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(".partial")
        proba.sort_index().sort_index(axis=1).to_pickle(partial)
        partial.replace(path)
    return pd.read_pickle(path)


def main() -> None:
    rows = [
        {
            "method": method,
            "family": family_of(name),
            **scores(peer_probabilities(method, name), load_gold(name)),
        }
        for name in tqdm(gold_sets(), unit="set")
        for method in METHODS
    ]
    for family, table in pd.DataFrame(rows).groupby("family"):
        show(str(family), table.groupby("method", sort=False)[["accuracy", "brier"]].mean())


if __name__ == "__main__":
    main()
