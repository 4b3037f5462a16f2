"""Tables of annotators, of items to relabel, and of accuracy by number of votes."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._annotations import Annotations, coded_votes
from .._noise.base import NoiseModel, read_votes, traits_of, unfrozen
from .._theory.planning import accuracy_curve, gain_of_a_vote
from .._theory.posterior import row_max
from .._validation import check_count


def noise_of(estimator: Any) -> Any:
    """Return the fitted noise model that an estimator is, or holds."""
    steps = (
        [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else [estimator]
    )
    for step in map(unfrozen, steps):
        if isinstance(noise := unfrozen(getattr(step, "noise_", step)), NoiseModel):
            check_is_fitted(noise)
            return noise
    raise ValueError(
        f"Expected a fitted noise model, or a fitted estimator with a noise_, got {estimator!r}. "
        "Fit it on votes first."
    )


def _read(noise: Any, votes: Any) -> tuple[Annotations, Any]:
    read = read_votes(noise, votes)
    return read, noise.transform(read).posterior()


def annotator_table(estimator: Any, votes: Any) -> pd.DataFrame:
    """Rank the annotators, best first, each with their commonest confusion.

    Parameters
    ----------
    estimator : fitted noise model, labeler, classifier or Pipeline
        Only :class:`AnnotatorNoiseEstimator` estimates skills.
    votes : Annotations or array-like of shape (n_items, n_annotators)
        The votes.

    Returns
    -------
    pandas.DataFrame
        By annotator: ``n_votes``; ``skill``, as in ``skills_``, or NaN; ``agreement``,
        the share of their votes that match the labels; and the commonest confusion, in
        which items labelled ``truth`` get the vote ``mistaken_for`` at some ``rate``.
        A confusion that occurs only once is not shown.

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
    noise = noise_of(estimator)
    read, proba = _read(noise, votes)
    coded, A = coded_votes(read), len(read.annotators)
    cast = pd.DataFrame(
        {
            "who": coded.require_annotator(),
            "truth": proba.argmax(axis=1)[coded.item],
            "vote": coded.label,
        }
    )
    cells = cast.value_counts(sort=False).rename("n").reset_index()
    cells["rate"] = cells["n"] / cells.groupby(["who", "truth"])["n"].transform("sum")
    is_habit = (cells["truth"] != cells["vote"]) & (cells["n"] > 1)
    wrong = cells[is_habit].sort_values(["n", "rate"], kind="stable")
    worst = wrong.drop_duplicates("who", keep="last").set_index("who").reindex(range(A))
    names = np.array([*read.classes.tolist(), None], dtype=object)
    n_votes = np.bincount(coded.require_annotator(), minlength=A)
    matches = np.bincount(coded.require_annotator(), cast["truth"] == cast["vote"], A)
    table = pd.DataFrame(
        {
            "n_votes": n_votes,
            "skill": traits_of(noise).skills.reindex(read.annotators).to_numpy(),
            "agreement": matches / np.where(n_votes, n_votes, np.nan),
            "truth": names[worst["truth"].fillna(-1).to_numpy(int)],
            "mistaken_for": names[worst["vote"].fillna(-1).to_numpy(int)],
            "rate": worst["rate"].to_numpy(),
        },
        read.annotators.to_flat_index().rename("annotator"),
    )
    return table.sort_values(["skill", "agreement"], ascending=False, kind="stable")


def relabel_priorities(estimator: Any, votes: Any) -> pd.DataFrame:
    """Order the items by what one more vote, from a typical annotator, would buy.

    Parameters
    ----------
    estimator, votes
        As in :func:`annotator_table`; any noise model will do.

    Returns
    -------
    pandas.DataFrame
        By item: ``label``, ``confidence``, ``n_votes``, and ``gain``, the expected rise
        in the chance that the label is right. Where no single vote could change the
        label the gain is 0, and the least confident come first.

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
    table = pd.DataFrame(
        {
            "label": read.classes[proba.argmax(axis=1)],
            "confidence": row_max(proba),
            "n_votes": coded_votes(read).n_votes.astype(int),
            "gain": gain_of_a_vote(proba, noise.T_),
        },
        read.items,
    )
    return table.sort_values(["gain", "confidence"], ascending=[False, True], kind="stable")


def expected_accuracy(estimator: Any, *, max_votes: int = 10) -> pd.Series:
    """Estimate the labels' accuracy with each number of votes per item.

    It simulates independent annotators with the shared matrix ``T_``. Real ones tend to
    fail on the same items, so read it as a ceiling.

    Parameters
    ----------
    estimator : fitted noise model, labeler, classifier or Pipeline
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
