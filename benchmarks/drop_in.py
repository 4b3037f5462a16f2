"""The drop-in classes beside crowd-kit's on the real sets: equal labels, and CPU time.

crowd-kit's fits are kept in runs/drop_in/, so that only ours are repeated. A fit that it
does not finish within the limit is left out.
"""

import argparse
import pickle
import signal
import time
import warnings
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from crowdkit import aggregation as peer
from real_data import RUNS, gold_sets, load_gold, load_votes, show
from tqdm import tqdm

from sklearn_iaa import crowdkit as ours

IN_ORDER = ", ids in order"
METHODS = [
    *("MajorityVote", "DawidSkene", "OneCoinDawidSkene", "GoldMajorityVote", "GLAD"),
    *(kind + ids for kind in ("Wawa", "MACE") for ids in ("", IN_ORDER)),
]
N_STARTS = ours.MACE().n_restarts


def numbered_by_appearance(votes: pd.DataFrame) -> pd.DataFrame:
    """Rename workers and labels so that they first appear in sorted order.

    Two of crowd-kit 1.4's results depend on that order. Its MACE counts guesses in sorted order
    and looks them up in order of appearance, so that workers get one another's. Its Wawa, under
    pandas 3, gives a tie of the first vote to the label that appears first.
    """
    return votes.assign(**{name: pd.factorize(votes[name])[0] for name in ("worker", "label")})


def fit(method: str, library: Any, name: str, votes: pd.DataFrame) -> pd.DataFrame:
    """Return the probabilities that one of the two libraries gives for a set."""
    kind = method.removesuffix(IN_ORDER)
    if kind == "GoldMajorityVote":
        # Half of the gold weighs the workers, and only those with a weight vote.
        model = library.GoldMajorityVote().fit(votes, load_gold(name)[::2])
        return model.predict_proba(votes[votes["worker"].map(model.skills_) > 0])
    # crowd-kit's ten starts of MACE are all the same, so one gives its default's result.
    options = {"n_restarts": 1} if kind == "MACE" and library is peer else {}
    return getattr(library, kind)(**options).fit_predict_proba(votes)


def timed(method: str, library: Any, name: str, votes: pd.DataFrame) -> tuple[pd.DataFrame, float]:
    """Return the probabilities, and the CPU seconds that they cost."""
    if method.endswith(IN_ORDER):
        votes = numbered_by_appearance(votes)
    start = time.process_time()
    return fit(method, library, name, votes), time.process_time() - start


def out_of_time(*_: object) -> None:
    raise TimeoutError


def peer_fit(
    method: str, name: str, votes: pd.DataFrame, limit: float
) -> tuple[pd.DataFrame | None, float]:
    """Return crowd-kit's probabilities and seconds, or None and the limit that it passed."""
    path = RUNS / "drop_in" / method / f"{name}.pickle"
    proba, seconds = pickle.loads(path.read_bytes()) if path.exists() else (None, 0.0)
    if proba is None and seconds < limit:
        signal.signal(signal.SIGPROF, out_of_time)
        signal.setitimer(signal.ITIMER_PROF, limit)
        try:
            # These two ask scikit-learn whether they are fitted, which newer releases refuse.
            with (
                mock.patch("crowdkit.aggregation.classification.wawa.check_is_fitted"),
                mock.patch(f"{peer.GoldMajorityVote.__module__}.check_is_fitted"),
            ):
                proba, seconds = timed(method, peer, name, votes)
        except TimeoutError:
            seconds = limit
        signal.setitimer(signal.ITIMER_PROF, 0)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps((proba, seconds)))
    return proba, seconds


def agreement(theirs: pd.DataFrame, mine: pd.DataFrame) -> float:
    """Return the share of equal labels, on the tasks that crowd-kit does not leave tied."""
    theirs = theirs.dropna()
    top = np.sort(theirs.to_numpy(), axis=1)
    untied = theirs[top[:, -1] - top[:, -2] > 1e-9].idxmax(axis=1)
    return (mine.idxmax(axis=1)[untied.index] == untied).mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=METHODS, help="by default, all")
    parser.add_argument("--limit", type=float, default=300, help="CPU seconds a crowd-kit fit")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    rows = []
    for name in tqdm(gold_sets(), unit="set"):
        votes = load_votes(name)
        for method in options.methods:
            theirs, their_seconds = peer_fit(method, name, votes, options.limit)
            if theirs is not None:
                mine, seconds = timed(method, ours, name, votes)
                # Ours made all its starts, and theirs one.
                seconds /= N_STARTS if method.startswith("MACE") else 1
                rows.append((method, name, agreement(theirs, mine), their_seconds, seconds))
    table = pd.DataFrame(rows, columns=["method", "set", "equal", "theirs", "ours"])
    table["ratio"] = table["theirs"] / table["ours"]
    by_method = table.groupby("method", sort=False)
    summary = {
        "sets": by_method.size(),
        "equal labels, mean": by_method["equal"].mean(),
        "on the worst set": by_method["equal"].min(),
        "times as fast, summed": by_method["theirs"].sum() / by_method["ours"].sum(),
        "least": by_method["ratio"].min(),
        "most": by_method["ratio"].max(),
    }
    show("Beside crowd-kit", pd.DataFrame(summary))
    show("Sets with under 99% equal labels", table[table["equal"] < 0.99].set_index("method"))


if __name__ == "__main__":
    main()
