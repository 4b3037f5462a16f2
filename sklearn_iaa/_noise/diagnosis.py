"""What to tell a user whose votes cannot support the estimate."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning

from .._arrays import Floats, normalize
from .._messages import InPython, Message, count, preview, warn
from .._theory.agreement import AgreementSums, is_at_chance, is_below_chance, kappa
from .._theory.annotator.confidence import claimed_accuracy
from .._theory.annotator.gold import GoldFault
from .._theory.overruling import Overruling
from .._theory.shared.estimate import Estimate
from .._votes.blocks import SumOverBlocks
from ..exceptions import AgreementWarning, InputWarning

ENOUGH_GOLD = 25
_ITEMS_PER_CLASS = 10
# With fewer items that have two votes, enough gold knows the noise better than they do.
_FEW_PAIRS = 10
# A class is lost if it wins the vote on this many items, and labels so few for each.
_MANY_WINS, _FEW_LABELS = 20, 0.2
ONE_CLASS = (
    "Only one class occurs among the items with two or more votes, so agreement beyond "
    "chance (kappa, alpha) is undefined. Add items of another class."
)


def require_overlap(n_overlap: int, n_annotators: int, *, gold_helps: bool = False) -> None:
    """Refuse votes that hold no pair."""
    if not n_overlap:
        cause = "No item has two votes"
        if n_annotators == 1:
            cause = Message(
                "There is a single annotator",
                InPython(" (n_features=1)"),
                ", so no item has two votes",
            )
        gold = f"Give about {ENOUGH_GOLD} gold labels, or have" if gold_helps else "Have"
        remedy = (
            f", and agreement cannot be measured. {gold} some items labelled by a second annotator"
        )
        known = InPython(" or, if you know the noise or kappa, use KnownNoise")
        raise ValueError(Message(cause, remedy, known, "."))


def has_enough_pairs(
    sum_blocks: SumOverBlocks, sums: AgreementSums, n_annotators: int, n_gold: int
) -> bool:
    """Tell whether agreement can measure the noise, and refuse votes where nothing else can."""
    if not (sums.n_overlap or n_gold or claimed_accuracy(sum_blocks)):
        require_overlap(0, n_annotators, gold_helps=True)
    return sums.n_overlap >= (_FEW_PAIRS if n_gold >= ENOUGH_GOLD else 1)


def warn_of_agreement(
    sums: AgreementSums, classes: NDArray[Any], *, explained: bool = False, uses_T: bool = True
) -> None:
    """Warn of thin overlap, unpaired classes, picked gold and agreement at chance.

    ``explained`` means that the model found informed annotators, so low agreement is due to
    the others. ``uses_T`` means that the labels rest on the one matrix from agreement.
    """
    M, n = sums.M, sums.n_overlap
    if not n:
        return
    q = M.sum(axis=1)
    seen = q > 0
    if n < (enough := _ITEMS_PER_CLASS * int(seen.sum())):
        items = "one item has" if n == 1 else f"{n} items have"
        warn(
            f"Only {items} two votes or more, which is under {_ITEMS_PER_CLASS} for each class, "
            f"so the noise estimate is rough: have at least {max(enough, 20)} items labelled by "
            "two annotators.",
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
            "matrix. Give gold for a random sample, or use the per-annotator model.",
            AgreementWarning,
        )
    if seen.sum() == 1:
        warn(ONE_CLASS, AgreementWarning)
        return
    if is_below_chance(sums):
        warn(
            f"Annotators agree clearly less often than chance would have it (kappa = "
            f"{kappa(M):.3f}). Check whether one of them reads the labels the other way round "
            "or always gives the same label, and whether every column holds votes.",
            AgreementWarning,
        )
        return
    if is_at_chance(sums):
        if explained:
            return
        warn(
            f"Agreement is at chance (kappa = {kappa(M):.3f}), so the votes say little "
            "about the true classes. Check that each row is one item, that annotators "
            "use the same labels, and that the task is clear.",
            AgreementWarning,
        )
        return
    values, vectors = np.linalg.eigh(M[np.ix_(seen, seen)] / np.sqrt(np.outer(q[seen], q[seen])))
    if uses_T and values[0] < 1e-12:
        blurred = classes[seen][np.sort(np.argsort(-np.abs(vectors[:, 0]))[:2])]
        warn(
            f"Agreement on the classes {preview(blurred)} is at chance, so the noise "
            "estimate cannot tell them apart. Collect more votes on them, define them "
            "more sharply, or merge them.",
            AgreementWarning,
        )


def warn_of_gold(n_gold: int, fault: GoldFault | None, n_overlap: int) -> None:
    """Warn of gold that cannot do the job that it was given for."""
    if fault is GoldFault.ONLY_MISTAKES:
        warn(
            f"Nearly all of the {n_gold:,} gold labels contradict the votes, so they fix their "
            "own items and correct no others. If you recorded only the labels that you changed, "
            "add those that you confirmed. Otherwise check the items' ids and the labels' coding.",
            AgreementWarning,
        )
    elif fault is GoldFault.UNRELATED:
        warn(
            "The gold labels follow the votes no more than by chance. Check that the gold is "
            "keyed by the right items. If it is, most of the annotators are of no use here.",
            AgreementWarning,
        )
    elif fault is GoldFault.ONE_CLASS and n_gold >= ENOUGH_GOLD:
        warn(
            f"All {n_gold:,} gold labels are of one class, so they fix their own items and "
            "correct no others. Give gold for items of the other classes too.",
            AgreementWarning,
        )
    elif not n_overlap and n_gold < ENOUGH_GOLD:
        warn(
            f"No item has two votes, so all that is known of the noise comes from "
            f"{count(n_gold, 'gold label')}. Give at least {ENOUGH_GOLD}.",
            AgreementWarning,
        )


def warn_if_gold_lacks_classes(
    overruling: Overruling, votes_on_gold: Floats, all_votes: Floats, classes: NDArray[Any]
) -> None:
    """Warn where gold has seen too little of a class, and takes many items away from it."""
    unseen = normalize(votes_on_gold) < normalize(all_votes) / 2
    shrunk = (overruling.wins >= _MANY_WINS) & (overruling.labels < 0.75 * overruling.wins)
    if (unseen & shrunk).any():
        warn(
            f"The gold items have few votes for {preview(classes[unseen & shrunk])}, and the "
            "correction takes many items away from those classes. That is wrong if the gold was "
            "picked by its answer, such as from the top of a sorted file. Add gold for a random "
            "sample of the items.",
            AgreementWarning,
        )


def warn_of_lost_classes(overruling: Overruling, classes: NDArray[Any]) -> None:
    """Warn of classes that often win the vote, and are almost never the label."""
    wins, labels = overruling.wins, overruling.labels
    if (lost := (wins >= _MANY_WINS) & (labels < _FEW_LABELS * wins)).any():
        won, labelled = (part[lost].sum() / overruling.n_items for part in (wins, labels))
        warn(
            f"The classes {preview(classes[lost])} win the vote on {won:.1%} of the items, but "
            f"are the label of {labelled:.1%}: the model takes most such votes for mistakes. "
            "If missing them costs more than a false alarm, lower the threshold on their "
            "probability, or give gold labels.",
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
