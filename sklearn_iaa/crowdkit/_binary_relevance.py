"""crowd-kit's aggregator for tasks that take several labels."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from .._messages import preview
from ._base import FrameAggregator
from ._frames import Column, FrameVotes, rows_with_votes
from ._majority import MajorityVote


class BinaryRelevance(FrameAggregator):
    """Aggregate lists of labels, as a separate yes-or-no question for each label.

    A label that a worker's list lacks is a vote against it, so an empty list is a vote against
    every label. NaN is no vote.

    Parameters
    ----------
    base_aggregator : aggregator, default=None
        Copied and fitted for each label, on votes of 0 and 1. None means ``MajorityVote()``,
        under which a label with exactly half of the votes is left out.

    Attributes
    ----------
    labels_ : pandas.Series
        The sorted list of each task's labels.
    aggregators_ : dict
        The fitted aggregator of each label.

    Examples
    --------
    >>> import pandas as pd
    >>> from sklearn_iaa.crowdkit import BinaryRelevance
    >>> lists = [["sea", "sky"], ["sky"], ["sky", "sea", "boat"]]
    >>> data = pd.DataFrame({"task": "t", "worker": list("abc"), "label": lists})
    >>> BinaryRelevance().fit_predict(data).to_dict()
    {'t': ['sea', 'sky']}
    """

    def __init__(self, base_aggregator: Any = None) -> None:
        self.base_aggregator = base_aggregator

    def fit(self, data: pd.DataFrame) -> Self:  # type: ignore[override]
        """Fit an aggregator for each label.

        Parameters
        ----------
        data : pandas.DataFrame
            A row per vote, with the columns task, worker and label. A label is a list, tuple,
            set or array.

        Returns
        -------
        self
        """
        base = MajorityVote() if self.base_aggregator is None else self.base_aggregator
        if isinstance(base, type) or not hasattr(base, "fit_predict"):
            raise TypeError(f"Got base_aggregator={base!r}, expected one such as DawidSkene().")
        data = rows_with_votes(data)
        lone = data["label"][~data["label"].map(pd.api.types.is_list_like).astype(bool)]
        if len(lone):
            raise ValueError(
                f"Expected a list of labels in each row, got {preview(lone.array)}. Split joined "
                "text with data['label'].str.split(','), and write [] for none."
            )
        voters = data[["task", "worker"]]
        task = FrameVotes.of(voters.assign(label=0)).task
        # A row for each label in each list, indexed by the position of the list.
        ticks = data["label"].reset_index(drop=True).explode().dropna()
        option = Column.of(ticks)

        chosen: list[list[Any]] = [[] for _ in range(len(task))]
        self.aggregators_ = {}
        for code, label in enumerate(option.values):
            ticked = np.zeros(len(data), dtype=int)
            ticked[ticks.index[option.codes == code]] = 1
            # Not "safe", so that an aggregator without get_params is copied too.
            aggregator = self.aggregators_[label] = clone(base, safe=False)
            answers = aggregator.fit_predict(voters.assign(label=ticked))
            for row in np.flatnonzero(answers.reindex(task.values) == 1):
                chosen[row].append(label)
        labels = pd.Series(chosen, task.values, name="agg_label").iloc[task.as_seen]
        self.labels_ = labels if len(labels) else pd.Series(dtype=float, name="agg_label")
        return self
