"""crowd-kit's two Dawid-Skene models."""

from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._arrays import Floats, Ints, normalize
from .._messages import preview
from .._theory import dawid_skene
from .._theory.dawid_skene import FLOOR, Rows
from .._validation import check_choice, check_count
from .._votes.coded import NO_GOLD
from ._frames import Coded, FrameAggregator, encode, most_probable


def _rows(votes: Coded) -> tuple[Ints, Rows]:
    """Return each vote's row among the pairs of worker and label that occur."""
    row, keys = pd.factorize(votes.worker * len(votes.labels) + votes.label)
    return row, Rows(*np.divmod(keys, max(len(votes.labels), 1)))


def _index(votes: Coded, rows: Rows) -> pd.MultiIndex:
    levels, codes = [votes.workers, votes.labels], [rows.annotator, rows.label]
    return pd.MultiIndex(levels, codes, names=["worker", "label"])


def _with_gold(votes: Coded, true_labels: Any) -> tuple[Coded, Ints]:
    """Code the true labels by task; one that nobody voted for becomes a class."""
    if true_labels is None:
        return votes, np.full(len(votes.tasks), NO_GOLD)
    known = pd.Series(true_labels).dropna()
    known = known[known.index.isin(votes.tasks)]
    labels = (
        votes.labels.union(encode(known, "label")[1], sort=False) if len(known) else votes.labels
    )
    gold = np.full(len(votes.tasks), NO_GOLD)
    gold[votes.tasks.get_indexer(known.index)] = labels.get_indexer(known)
    return votes._replace(labels=labels), gold


class DawidSkene(FrameAggregator):
    """Fit a confusion matrix for each worker by EM, with crowd-kit's results.

    :class:`Aggregator` is more accurate and better calibrated.

    Parameters
    ----------
    n_iter : int, default=100
        The most rounds of EM.
    tol : float, default=1e-5
        Stop when ``loss_history_`` rises by less.
    initial_error_strategy : {"assign", "addition"}, default=None
        Whether ``initial_error`` replaces the first counts, or is added to them.

    Attributes
    ----------
    labels_ : pandas.Series
        Each task's label.
    probas_ : pandas.DataFrame
        Probabilities by task and label.
    priors_ : pandas.Series
        The class shares.
    errors_ : pandas.DataFrame
        P(label | truth), with a row per worker and label and a column per true class.
    skills_ : pandas.Series
        Each worker's expected share of right votes.
    loss_history_ : list of float
        crowd-kit's evidence bound per vote, after each round.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_iaa.crowdkit import DawidSkene
    >>> rows = zip("sssttt", "abcabc", "xxxyyx")
    >>> data = pd.DataFrame(rows, columns=["task", "worker", "label"])
    >>> DawidSkene().fit_predict(data).to_dict()
    {'s': 'x', 't': 'y'}
    """

    priors_: Any = None
    errors_: Any = None
    skills_: Any = None
    _maximize = staticmethod(Rows.full)

    def __init__(
        self, n_iter: int = 100, tol: float = 1e-5, initial_error_strategy: str | None = None
    ) -> None:
        self.n_iter = n_iter
        self.tol = tol
        self.initial_error_strategy = initial_error_strategy

    def fit(  # type: ignore[override]
        self,
        data: pd.DataFrame,
        true_labels: pd.Series | None = None,
        initial_error: pd.DataFrame | None = None,
    ) -> Self:
        """Run EM from the vote shares.

        Parameters
        ----------
        data : pandas.DataFrame
            A row per vote, with the columns task, worker and label.
        true_labels : pandas.Series, default=None
            Trusted labels, by task.
        initial_error : pandas.DataFrame, default=None
            Earlier counts, laid out as ``errors_``.

        Returns
        -------
        self
        """
        check_count("n_iter", self.n_iter, 0)
        check_choice(
            "initial_error_strategy", self.initial_error_strategy, (None, "assign", "addition")
        )
        votes, gold = _with_gold(Coded.of(data), true_labels)
        row, rows = _rows(votes)
        index, empty = _index(votes, rows), np.zeros((0, 0))
        proba, prior, errors, skills = empty, np.zeros(0), empty, np.zeros(0)
        history: list[float] = []
        counts = empty
        if len(row):
            maximize = first = partial(self._maximize, rows)
            if initial_error is not None and self.initial_error_strategy is not None:
                first = partial(self._first_errors, initial_error, index, votes.labels)
            cast = votes.by_task(row, len(index))
            proba, prior, counts, errors, history = dawid_skene.fit(
                cast, votes.shares(), gold, maximize, first, self.n_iter, self.tol
            )
            skills = rows.skills(counts)
        self.probas_ = pd.DataFrame(proba, votes.tasks, votes.labels, copy=False)
        self.labels_ = most_probable(self.probas_)
        self.priors_ = pd.Series(prior, votes.labels, name="prior")
        self.errors_ = pd.DataFrame(errors, index, votes.labels.rename(None))
        self.skills_ = pd.Series(skills, votes.workers, name="skill")
        self.loss_history_ = history
        pooled = np.ones((len(prior), len(prior)))
        np.add.at(pooled, rows.label, counts)
        self._pooled = normalize(pooled.T).T
        return self

    def _first_errors(
        self, given: pd.DataFrame, index: pd.MultiIndex, labels: pd.Index, counts: Floats
    ) -> Floats:
        table = given.rename_axis(index.names).reindex(columns=labels, fill_value=0)
        if self.initial_error_strategy == "addition":
            table = table.add(pd.DataFrame(counts, index, labels), fill_value=0)
        elif (absent := ~index.isin(table.index)).any():
            raise ValueError(
                f"initial_error lacks the workers and labels {preview(index[absent])}. Add "
                "them, or use initial_error_strategy='addition'."
            )
        table = table.clip(lower=FLOOR)
        return (table / table.groupby("worker").transform("sum")).loc[index].to_numpy(float)

    def predict_proba(self, data: pd.DataFrame) -> pd.DataFrame:
        """Return new tasks' probabilities.

        A new worker, or a label that a worker never gave, has the errors of all workers.
        """
        check_is_fitted(self)
        votes, labels = Coded.of(data), self.probas_.columns
        place = labels.get_indexer(votes.labels)
        if (place < 0).any():
            raise ValueError(
                f"The labels {preview(votes.labels[place < 0])} did not occur in fit. Fit "
                "again, on all the votes."
            )
        row, rows = _rows(votes)
        known = self.errors_.index.get_indexer(_index(votes, rows))
        errors = np.where(
            known[:, None] < 0, self._pooled[place[rows.label]], self.errors_.to_numpy()[known]
        )
        log_prior = np.log(np.maximum(self.priors_.to_numpy(), FLOOR))
        cast, gold = votes.by_task(row, len(known)), np.full(len(votes.tasks), NO_GOLD)
        proba = dawid_skene.expect(cast, np.log(errors), log_prior, gold)[0]
        return pd.DataFrame(proba, votes.tasks, labels)


class OneCoinDawidSkene(DawidSkene):
    """Fit one accuracy for each worker by EM, with crowd-kit's results.

    Its parameters and attributes are those of :class:`DawidSkene`.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_iaa.crowdkit import OneCoinDawidSkene
    >>> rows = zip("sssttt", "abcabc", "xxxyyx")
    >>> data = pd.DataFrame(rows, columns=["task", "worker", "label"])
    >>> OneCoinDawidSkene().fit(data).skills_.round(1).to_dict()
    {'a': 1.0, 'b': 1.0, 'c': 0.5}
    """

    _maximize = staticmethod(Rows.one_coin)
