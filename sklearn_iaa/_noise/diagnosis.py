"""What to tell a user whose votes cannot support the estimate."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from .._messages import preview, warn
from .._theory.agreement import AgreementSums, chance_kappa, kappa
from .._theory.shared.estimate import Estimate
from ..exceptions import AgreementWarning, InputWarning

_ITEMS_PER_CLASS = 10
ONE_CLASS = (
    "Only one class occurs among the items with two or more votes, so agreement beyond "
    "chance (kappa, alpha) is undefined. Add items of another class."
)


def require_overlap(n_overlap: int, n_annotators: int) -> None:
    """Refuse votes that hold no pair."""
    if not n_overlap:
        cause = "No item has two votes"
        if n_annotators == 1:
            cause = "There is a single annotator (n_features=1), so no item has two votes"
        raise ValueError(
            f"{cause}, and agreement cannot be measured. Have some items labelled by a "
            "second annotator or, if you know the noise or kappa, use KnownNoise."
        )


def warn_of_agreement(sums: AgreementSums, classes: NDArray[Any]) -> None:
    """Warn of thin overlap, unpaired classes, picked gold and agreement at chance."""
    M, n = sums.M, sums.n_overlap
    q = M.sum(axis=1)
    seen = q > 0
    if n < (enough := _ITEMS_PER_CLASS * int(seen.sum())):
        count = "one item has" if n == 1 else f"{n} items have"
        warn(
            f"Only {count} two votes or more. With so thin an overlap the noise estimate "
            f"is rough: have at least {max(enough, 20)} items labelled by two annotators.",
            AgreementWarning,
        )
    if (unpaired := ~seen & (sums.labels > 0)).any():
        warn(
            f"The classes {preview(classes[unpaired])} never occur on an item with two "
            "votes, so they are given the average noise. Get second votes on their items.",
            AgreementWarning,
        )
    if sums.gold_is_picked:
        warn(
            "The gold items were not drawn at random: annotators agree on them more, or less, "
            "than on the rest. They keep their gold labels, but do not tune the shared noise "
            "matrix or the confidence. For that, give gold for a random sample.",
            AgreementWarning,
        )
    if seen.sum() == 1:
        warn(ONE_CLASS, AgreementWarning)
        return
    if kappa(M) < np.clip(2.5 * chance_kappa(sums), 0.02, 0.2):
        warn(
            f"Agreement is at chance (kappa = {kappa(M):.3f}), so the votes say little "
            "about the true classes. Check that each row is one item, that annotators "
            "use the same labels, and that the task is clear.",
            AgreementWarning,
        )
        return
    values, vectors = np.linalg.eigh(M[np.ix_(seen, seen)] / np.sqrt(np.outer(q[seen], q[seen])))
    if values[0] < 1e-12:
        blurred = classes[seen][np.sort(np.argsort(-np.abs(vectors[:, 0]))[:2])]
        warn(
            f"Agreement on the classes {preview(blurred)} is at chance, so the noise "
            "estimate cannot tell them apart. Collect more votes on them, define them "
            "more sharply, or merge them.",
            AgreementWarning,
        )


def warn_of_estimate(estimate: Estimate, classes: NDArray[Any], floor: float) -> None:
    """Warn of a diagonal floor that binds, and an iteration that did not settle."""
    if estimate.method in ("paper", "symmetric"):
        binds = (estimate.root.diagonal() < floor - 1e-9) | (estimate.T.diagonal() < floor + 1e-9)
        if binds.any() and floor > 0:
            warn(
                f"The diagonal floor binds: the classes {preview(classes[binds])} seem to "
                f"be labelled correctly less often than min_diagonal={floor}, so T_ "
                "understates their noise. Lower min_diagonal, or use method='reversible'.",
                AgreementWarning,
            )
    if not estimate.converged:
        warn(
            f"The {estimate.method!r} estimate did not converge, which happens when "
            "agreement is weak. Give prior=, or use method='reversible'.",
            ConvergenceWarning,
        )


def warn_if_strangers(given: pd.Index, known: pd.Index, found: NDArray[np.bool_]) -> None:
    """Warn where annotators seem to have lost the ids that they had in ``fit``."""
    numbered = [index.equals(pd.RangeIndex(len(index))) for index in (given, known)]
    if not found.any() or (isinstance(given, pd.RangeIndex) and numbered == [True, False]):
        warn(
            f"The annotators are {preview(given)} here, and were {preview(known)} in fit. "
            "They are matched by id, and new ones get the shared matrix. If these are the "
            "same annotators, give them the same ids, of the same type.",
            InputWarning,
        )
