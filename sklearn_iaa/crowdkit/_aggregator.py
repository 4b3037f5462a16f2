"""Our noise models behind crowd-kit's interface."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from .._annotations import Annotations, coded_votes
from .._noise.base import traits_of
from .._noise.evidence import Evidence, parts_of
from .._noise.parameter import declared_classes, fit_noise
from ._base import PredictingAggregator
from ._frames import Column, check_frame


def _read(data: pd.DataFrame, classes: Any) -> Annotations:
    check_frame(data)
    task = Column.of(data["task"])
    return Annotations.from_long(data, items=task.values[task.as_seen], classes=classes)


def _frame(evidence: Evidence) -> pd.DataFrame:
    labels = pd.Index(evidence.classes, name="label")
    return pd.DataFrame(evidence.posterior(), evidence.items, labels, copy=False)


class Aggregator(PredictingAggregator):
    """Aggregate a crowd-kit frame with any of our noise models.

    Parameters
    ----------
    noise : noise model, default=None
        None means ``AnnotatorNoiseEstimator()``.

    Attributes
    ----------
    labels_, probas_, priors_, errors_, skills_
        As in :class:`DawidSkene`. ``errors_`` holds each worker's transposed T.
    loss_history_ : list of float
        One entry: the log-probability of the votes, per vote.
    noise_ : noise model
        The fitted model.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_iaa.crowdkit import Aggregator
    >>> rows = zip("sssttt", "abcabc", "xxxyyx")
    >>> data = pd.DataFrame(rows, columns=["task", "worker", "label"])
    >>> Aggregator().fit_predict(data).to_dict()
    {'s': 'x', 't': 'y'}
    """

    def __init__(self, noise: Any = None) -> None:
        self.noise = noise

    def fit(self, data: pd.DataFrame, true_labels: pd.Series | None = None) -> Self:  # type: ignore[override]
        """Fit the noise model, and label the tasks.

        Parameters
        ----------
        data : pandas.DataFrame
            A row per vote, with the columns task, worker and label.
        true_labels : pandas.Series, default=None
            Trusted labels, by task.

        Returns
        -------
        self
        """
        votes = _read(data, declared_classes(self.noise)).with_gold(true_labels)
        noise = fit_noise(self.noise, votes)
        evidence, workers = noise.transform(votes), votes.annotators
        self.noise_ = noise
        self._set_probas(_frame(evidence))
        self.priors_ = pd.Series(noise.prior_, self.probas_.columns, name="prior")
        skills = traits_of(noise).skills.reindex(workers)
        self.skills_ = skills.fillna(noise.prior_ @ noise.T_.diagonal()).rename("skill")
        self.loss_history_ = [
            parts_of(evidence).mean_log_probability()
            * len(votes)
            / coded_votes(votes).n_votes.sum()
        ]
        return self

    @property
    def errors_(self) -> pd.DataFrame:
        """P(label | truth), with a row per worker and label; computed on access."""
        workers, labels = self.skills_.index, self.probas_.columns
        own = traits_of(self.noise_).annotator_matrices
        cells = np.concatenate([own.get(worker, self.noise_.T_).T for worker in workers])
        return pd.DataFrame(
            cells, pd.MultiIndex.from_product([workers, labels]), labels.rename(None)
        )

    def predict_proba(self, data: pd.DataFrame) -> pd.DataFrame:
        """Return new tasks' probabilities; a new worker gets the shared matrix."""
        check_is_fitted(self)
        return _frame(self.noise_.transform(_read(data, self.noise_.classes_)))
