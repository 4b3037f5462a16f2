"""Tables of annotators, of items to relabel, and of accuracy by number of votes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._annotations import Annotations, coded_votes
from .._arrays import Bools, Floats
from .._noise.base import NoiseModel, read_votes, traits_of, unfrozen
from .._theory.posterior import row_max
from .._validation import check_count, check_number
from .._votes.coded import CodedVotes
from ..audit._intervals import wilson
from ..audit._sample import claimed_sample
from ._planning import accuracy_curve, gain_of_a_vote

# With fewer gold items, an annotator's confusion is counted against the model's labels.
_GOLD_TO_MEASURE = 10


def _parts(estimator: Any) -> Iterator[Any]:
    """Yield an estimator and all that it holds: steps, a search's best, a ``noise_``."""
    estimator = unfrozen(estimator)
    yield estimator
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            yield from _parts(step)
    for name in ("best_estimator_", "noise_"):
        if hasattr(estimator, name):
            yield from _parts(getattr(estimator, name))


def noise_of(estimator: Any) -> Any:
    """Return the fitted noise model that an estimator is, or holds."""
    for part in _parts(estimator):
        if isinstance(part, NoiseModel):
            check_is_fitted(part)
            return part
        if hasattr(part, "cv_results_") and not hasattr(part, "best_estimator_"):
            raise ValueError("This search kept no fitted model. Run it with refit=True.")
    raise ValueError(
        f"Expected a fitted noise model, or a fitted estimator with a noise_, got {estimator!r}. "
        "Fit it on votes first."
    )


def _read(noise: Any, votes: Any) -> tuple[Annotations, Floats]:
    read = read_votes(noise, votes)
    return read, noise.transform(read).posterior()


def _record_on_gold(votes: CodedVotes, items: Bools, confidence: float) -> dict[str, Any]:
    """Score each annotator on the marked gold items; repeats on an item share one vote."""
    scored = votes.take(np.flatnonzero(items))
    who, is_right = scored.require_annotator(), scored.label == scored.gold[scored.item]
    n_gold = np.bincount(who, scored.weight, votes.n_annotators).round().astype(int)
    right = np.bincount(who, scored.weight * is_right, votes.n_annotators)
    limits = np.where(n_gold > 0, wilson(right, n_gold, confidence), np.nan)
    return {"n_gold": n_gold, **dict(zip(("accuracy", "low", "high"), limits, strict=True))}


def annotator_table(
    estimator: Any, votes: Any, *, sample: Any = None, confidence: float = 0.95
) -> pd.DataFrame:
    """Rank the annotators, best first, with their commonest confusion and record on gold.

    Parameters
    ----------
    estimator : fitted noise model, labeler, classifier, Pipeline or search
        Only :class:`AnnotatorNoiseEstimator` estimates skills.
    votes : Annotations or array-like of shape (n_items, n_annotators)
        The votes, with any gold.
    sample : list of item ids, or True or False for each item, default=None
        The gold items to measure on; by default those that review sheets drew at random, or else
        all. Items that were picked as doubtful make everyone look worse.
    confidence : float, default=0.95
        How often each interval should hold the annotator's true accuracy.

    Returns
    -------
    pandas.DataFrame
        By annotator: ``n_votes``; ``skill``, as in ``skills_``, or NaN; ``agreement``,
        the share of their votes that match the labels; and the commonest confusion, in
        which items of the class ``truth`` get the vote ``mistaken_for`` at some ``rate``,
        out of ``rate_of`` such items. A confusion that occurs only once is not shown. If they
        voted on 10 gold items or more, it is counted on the gold, and ``measured`` is True.
        Otherwise it is counted against the model's labels. Last come ``n_gold``, the gold
        items that they voted on, and their ``accuracy`` there with Wilson's limits ``low`` and
        ``high``, or NaN.

    See Also
    --------
    sklearn_iaa.audit.select_annotators : Which of them to keep.

    Examples
    --------
    >>> from sklearn_iaa import AnnotatorNoiseEstimator
    >>> from sklearn_iaa.datasets import simulate_votes
    >>> from sklearn_iaa.inspection import annotator_table
    >>> T = [[[0.9, 0.1], [0.1, 0.9]]] * 4 + [[[0.9, 0.1], [0.6, 0.4]]]
    >>> votes = simulate_votes(["no", "yes"] * 500, T, random_state=0)
    >>> worst = annotator_table(AnnotatorNoiseEstimator().fit(votes), votes).iloc[-1]
    >>> int(worst.name), worst["truth"], worst["mistaken_for"]
    (4, 'yes', 'no')
    """
    check_number("confidence", confidence, 0, 1)
    noise = noise_of(estimator)
    read, proba = _read(noise, votes)
    return annotator_rows(noise, read, proba, claimed_sample(read, sample).drawn, confidence)


def annotator_rows(
    noise: Any, votes: Annotations, proba: Floats, sampled: Bools, confidence: float = 0.95
) -> pd.DataFrame:
    """Make ``annotator_table`` from a ready posterior, and the gold items that measure."""
    coded, A = coded_votes(votes), len(votes.annotators)
    who, sampled = coded.require_annotator(), sampled & coded.has_gold
    record = _record_on_gold(coded, sampled, confidence)
    # The labels come from the votes, and so hide the mistakes that the votes share.
    is_measured = record["n_gold"] >= _GOLD_TO_MEASURE
    counted = sampled[coded.item] | ~is_measured[who]
    labels = np.where(coded.has_gold, coded.gold, proba.argmax(axis=1))[coded.item]
    cast = pd.DataFrame({"who": who, "truth": labels, "vote": coded.label, "n": coded.weight})
    cells = cast[counted].groupby(["who", "truth", "vote"], as_index=False).sum()
    cells["of"] = cells.groupby(["who", "truth"])["n"].transform("sum")
    cells["rate"] = cells["n"] / cells["of"]
    is_habit = (cells["truth"] != cells["vote"]) & (cells["n"] > 1)
    wrong = cells[is_habit].sort_values(["n", "rate"], kind="stable")
    worst = wrong.drop_duplicates("who", keep="last").set_index("who").reindex(range(A))
    names, no_class = np.array([*votes.classes.tolist(), None], dtype=object), len(votes.classes)
    n_votes = np.bincount(who, minlength=A)
    table = pd.DataFrame(
        {
            "n_votes": n_votes,
            "skill": traits_of(noise).skills.reindex(votes.annotators).to_numpy(),
            "agreement": np.bincount(who, labels == coded.label, A)
            / np.where(n_votes, n_votes, np.nan),
            "truth": names[worst["truth"].fillna(no_class).to_numpy(int)],
            "mistaken_for": names[worst["vote"].fillna(no_class).to_numpy(int)],
            "rate": worst["rate"].to_numpy(),
            "rate_of": worst["of"].fillna(0).round().to_numpy(int),
            "measured": is_measured,
            **record,
        },
        votes.annotators.to_flat_index().rename("annotator"),
    )
    return table.sort_values(["skill", "agreement"], ascending=False, kind="stable")


def relabel_priorities(estimator: Any, votes: Any, *, expert: bool = False) -> pd.DataFrame:
    """Order the items by what one more vote, or an expert's answer, would buy.

    Parameters
    ----------
    estimator, votes
        As in :func:`annotator_table`; any noise model will do.
    expert : bool, default=False
        Rank for someone whose answer will be gold. That mends any wrong label, so the least
        confident come first. By default the vote is that of one more typical annotator.

    Returns
    -------
    pandas.DataFrame
        By item: ``label``, ``confidence``, ``n_votes``, and ``gain``, the expected rise
        in the chance that the label is right. Where no single vote could change the
        label the gain is 0, and the least confident come first. Gold items come last.

    See Also
    --------
    sklearn_iaa.audit.accuracy : For intervals, gold must be drawn at random instead.

    Examples
    --------
    >>> from sklearn_iaa import PosteriorLabeler
    >>> from sklearn_iaa.inspection import relabel_priorities
    >>> votes = [["x", "x"], ["y", "y"]] * 20 + [["x", "y"]]
    >>> relabel_priorities(PosteriorLabeler().fit(votes), votes).index[:1].tolist()
    [40]
    """
    noise = noise_of(estimator)
    read, proba = _read(noise, votes)
    coded, confidence = coded_votes(read), row_max(proba)
    gain = 1 - confidence if expert else gain_of_a_vote(proba, noise.T_)
    table = pd.DataFrame(
        {
            "label": read.classes[proba.argmax(axis=1)],
            "confidence": confidence,
            "n_votes": read.n_votes,
            "gain": gain,
        },
        read.items,
    )
    return table.iloc[np.lexsort((confidence, -gain, coded.has_gold))]


def expected_accuracy(estimator: Any, *, max_votes: int = 10) -> pd.Series:
    """Estimate the labels' accuracy with each number of votes per item.

    It simulates independent annotators with the shared matrix ``T_``. Real ones tend to
    fail on the same items, so read it as a ceiling.

    Parameters
    ----------
    estimator : fitted noise model, labeler, classifier, Pipeline or search
        It gives ``T_`` and ``prior_``.
    max_votes : int, default=10
        The most votes to simulate, up to 1,000.

    Returns
    -------
    pandas.Series
        Indexed by the number of votes, from 1.

    Examples
    --------
    >>> from sklearn_iaa import KnownNoise
    >>> from sklearn_iaa.inspection import expected_accuracy
    >>> expected_accuracy(KnownNoise(kappa=0.36).fit([0, 1]), max_votes=3).round(2).tolist()
    [0.8, 0.8, 0.9]
    """
    check_count("max_votes", max_votes, 1, 1000)
    noise = noise_of(estimator)
    curve = accuracy_curve(noise.T_, noise.prior_, max_votes)[1:]
    return pd.Series(curve, pd.RangeIndex(1, max_votes + 1, name="n_votes"), name="accuracy")
