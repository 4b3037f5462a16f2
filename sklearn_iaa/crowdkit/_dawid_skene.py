"""crowd-kit's two Dawid-Skene models."""

from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._annotations.rows import by_id
from .._arrays import Floats, Ints, normalize
from .._messages import preview
from .._validation import check_choice, check_count
from .._votes.coded import NO_GOLD
from ._accuracy import labels_of_tasks
from ._base import PredictingAggregator
from ._frames import FrameVotes, cross_count
from ._theory import dawid_skene
from ._theory.dawid_skene import FLOOR, Pairs


def _index_of(pairs: Pairs, votes: FrameVotes) -> pd.MultiIndex:
    levels, codes = [votes.worker.values, votes.label.values], [pairs.annotator, pairs.label]
    return pd.MultiIndex(levels, codes, names=["worker", "label"])


def _with_gold(votes: FrameVotes, true_labels: Any) -> tuple[FrameVotes, Ints]:
    """Code the true labels by task; one that nobody voted for becomes a class."""
    if true_labels is None:
        return votes, np.full(len(votes.task), NO_GOLD)
    known = labels_of_tasks(votes, true_labels)
    votes = votes.with_labels(known)
    gold = votes.label.codes_of(by_id(known, votes.task.values, "true_labels"))
    return votes, np.where(gold < 0, NO_GOLD, gold)


class DawidSkene(PredictingAggregator):
    """Fit a confusion matrix for each worker by EM, with crowd-kit's results.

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
        Each task's label. A tie goes to the label that sorts first.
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

    See Also
    --------
    Aggregator : Our own models, with better calibrated probabilities.

    References
    ----------
    Dawid and Skene, "Maximum Likelihood Estimation of Observer Error-Rates Using the EM
    Algorithm", Applied Statistics 28, 1979.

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
    _maximize = staticmethod(Pairs.free_errors)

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
        votes, gold = _with_gold(FrameVotes.of(data), true_labels)
        if not len(votes.task):
            return self._fit_nothing()
        pair, pairs = votes.pairs()
        index, labels = _index_of(pairs, votes), votes.label
        maximize = first = partial(self._maximize, pairs)
        if initial_error is not None and self.initial_error_strategy is not None:
            first = partial(self._first_errors, initial_error, index, labels.values)
        proba, prior, counts, errors, self.loss_history_ = dawid_skene.fit(
            cross_count(votes.task, pair),
            votes.shares(),
            gold,
            maximize,
            first,
            self.n_iter,
            self.tol,
        )
        self._set_probas(votes.table(proba))
        self.priors_ = labels.series(prior, "prior")
        table = pd.DataFrame(errors, index, labels.values.rename(None), copy=False)
        self.errors_ = table.iloc[pair.as_seen, labels.as_seen]
        self.skills_ = votes.worker.series(pairs.skills(counts), "skill")
        # All workers' errors as one matrix, by label and truth; the ones keep each cell above 0.
        pooled = np.ones((len(prior), len(prior)))
        np.add.at(pooled, pairs.label, counts)
        self._pooled = normalize(pooled.T).T[np.ix_(labels.as_seen, labels.as_seen)]
        return self

    def _fit_nothing(self) -> Self:
        """Give the attributes the types that crowd-kit gives them for an empty frame."""
        self.probas_, self.errors_ = pd.DataFrame(), pd.DataFrame()
        self.labels_, self.priors_, self.skills_ = (
            pd.Series(dtype=float, name=name) for name in ("agg_label", "prior", "skill")
        )
        self.loss_history_, self._pooled = [], np.zeros((0, 0))
        return self

    def _first_errors(
        self, given: pd.DataFrame, index: pd.MultiIndex, labels: pd.Index, counts: Floats
    ) -> Floats:
        table = given.rename_axis(index.names).reindex(columns=labels).fillna(0)
        if self.initial_error_strategy == "addition":
            table = table.add(pd.DataFrame(counts, index, labels), fill_value=0)
        elif (absent := ~index.isin(table.index)).any():
            raise ValueError(
                f"initial_error lacks the workers and labels {preview(index[absent])}. Add "
                "them, or use initial_error_strategy='addition'."
            )
        elif not (table.loc[index] > 0).any(axis=None):
            raise ValueError(
                f"initial_error has nothing above 0 for these workers in the columns "
                f"{preview(labels)}. Give counts or probabilities, laid out as errors_, or use "
                "initial_error_strategy='addition'."
            )
        table = table.clip(lower=FLOOR)
        return (table / table.groupby("worker").transform("sum")).loc[index].to_numpy(float)

    def predict_proba(self, data: pd.DataFrame) -> pd.DataFrame:
        """Return new tasks' probabilities.

        A new worker, or a label that a worker never gave, has the errors of all workers.
        """
        check_is_fitted(self)
        votes, labels = FrameVotes.of(data), self.probas_.columns
        if not len(votes.task):
            return pd.DataFrame(index=votes.task.values, columns=labels, dtype=float)
        column = labels.get_indexer(votes.label.values)
        if (column < 0).any():
            raise ValueError(
                f"The labels {preview(votes.label.values[column < 0])} did not occur in fit. Fit "
                "again, on all the votes."
            )
        pair, pairs = votes.pairs()
        errors = self._pooled[column[pairs.label]]
        row = self.errors_.index.get_indexer(_index_of(pairs, votes))
        errors[row >= 0] = self.errors_.to_numpy()[row[row >= 0]]
        log_prior = np.log(np.maximum(self.priors_.to_numpy(), FLOOR))
        no_gold = np.full(len(votes.task), NO_GOLD)
        proba, _ = dawid_skene.expect(
            cross_count(votes.task, pair), np.log(errors), log_prior, no_gold
        )
        return pd.DataFrame(proba, votes.task.values, labels).iloc[votes.task.as_seen]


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

    _maximize = staticmethod(Pairs.one_coin_errors)
