"""crowd-kit's MACE."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from .._validation import check_choice, check_count, check_number
from ._base import ProbabilityAggregator
from ._frames import FrameVotes
from ._theory import mace


class MACE(ProbabilityAggregator):
    """Fit how often each worker guesses, and what they answer when they do.

    On each task a worker either knows the true label and gives it, or guesses from a
    distribution of their own. The likeliest of several random starts is kept.

    Parameters
    ----------
    n_restarts : int, default=10
        The number of random starts.
    n_iter : int, default=50
        The rounds from each start.
    method : {"vb", "em"}, default="vb"
        Variational Bayes, or EM.
    smoothing : float, default=0.1
        Under "em", a tenth of this, divided by the number of labels, is added to each count.
        The default then adds what crowd-kit 1.4 always adds.
    default_noise : float, default=0.5
        How far the starts lie from uniform distributions.
    alpha, beta : float, default=0.5
        Under "vb", the weights of guessing and of knowing in each worker's beta prior.
    random_state : int, RandomState or None, default=0
        Decides the starts.
    verbose : int, default=0
        Above 0, prints a line after each start.

    Attributes
    ----------
    labels_ : pandas.Series
        Each task's label. A tie goes to the label that sorts first.
    probas_ : pandas.DataFrame
        Probabilities by task and label.
    spamming_ : ndarray of shape (n_workers, 2)
        How often each worker guesses, and knows, in the order of ``data["worker"].unique()``.
    thetas_ : ndarray of shape (n_workers, n_labels)
        The distribution of each worker's guesses. As in crowd-kit, its workers and labels are
        sorted. Under "vb", the rows of both arrays sum to a little less than 1.
    smoothing_ : float
        What "em" adds to each count.
    theta_priors_, strategy_priors_ : ndarray or None
        What "vb" adds to the counts behind ``spamming_`` and ``thetas_``; None under "em".

    See Also
    --------
    Aggregator : Our own models, with better calibrated probabilities.

    References
    ----------
    Hovy, Berg-Kirkpatrick, Vaswani and Hovy, "Learning Whom to Trust with MACE", NAACL 2013.

    Examples
    --------
    Worker "c" always says "x".

    >>> import pandas as pd
    >>> from sklearn_iaa.crowdkit import MACE
    >>> rows = zip("ssstttuuu", "abcabcabc", "xxxyyxyyx")
    >>> data = pd.DataFrame(rows, columns=["task", "worker", "label"])
    >>> model = MACE().fit(data)
    >>> model.labels_.to_dict(), (model.spamming_[:, 0] > 0.5).tolist()
    ({'s': 'x', 't': 'y', 'u': 'y'}, [False, False, True])
    """

    spamming_: Any = None
    thetas_: Any = None
    theta_priors_: Any = None
    strategy_priors_: Any = None

    def __init__(
        self,
        n_restarts: int = 10,
        n_iter: int = 50,
        method: str = "vb",
        smoothing: float = 0.1,
        default_noise: float = 0.5,
        alpha: float = 0.5,
        beta: float = 0.5,
        random_state: Any = 0,
        verbose: int = 0,
    ) -> None:
        self.n_restarts = n_restarts
        self.n_iter = n_iter
        self.method = method
        self.smoothing = smoothing
        self.default_noise = default_noise
        self.alpha = alpha
        self.beta = beta
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, data: pd.DataFrame) -> Self:  # type: ignore[override]
        """Run from each start, and keep the likeliest result.

        Parameters
        ----------
        data : pandas.DataFrame
            A row per vote, with the columns task, worker and label.

        Returns
        -------
        self
        """
        check_count("n_restarts", self.n_restarts, 1)
        check_count("n_iter", self.n_iter, 0)
        check_choice("method", self.method, ("vb", "em"))
        check_number("default_noise", self.default_noise, 0, closed="low")
        for name in "smoothing", "alpha", "beta":
            check_number(name, getattr(self, name), 0)
        votes = FrameVotes.of(data)
        n_workers, n_labels = len(votes.worker), len(votes.label)
        ones = mace.Annotators(np.ones((n_workers, 2)), np.ones((n_workers, n_labels)))
        self.smoothing_ = self.smoothing / (10 * max(n_labels, 1))
        if self.method == "vb":
            weights = np.array([self.alpha, self.beta])
            prior = mace.Annotators(ones.spamming * weights, ones.guesses * mace.GUESS_PRIOR)
        else:
            prior = mace.Annotators(*(part * self.smoothing_ for part in ones))
        self.theta_priors_, self.strategy_priors_ = prior if self.method == "vb" else (None, None)

        best = mace.Solution(0.0, np.zeros((0, 0)), ones)
        if n_workers:
            best = max(self._runs(votes, prior), key=attrgetter("log_likelihood"))
        self._set_probas(votes.table(best.proba))
        self.spamming_ = best.annotators.spamming[votes.worker.as_seen]
        self.thetas_ = best.annotators.guesses
        return self

    def _runs(self, votes: FrameVotes, prior: mace.Annotators) -> Iterator[mace.Solution]:
        model, rng = mace.Model(votes.coded()), check_random_state(self.random_state)
        for number in range(1, self.n_restarts + 1):
            start = mace.random_start(model, self.default_noise, rng)
            solution = mace.fit(model, start, prior, self.method == "vb", self.n_iter)
            if self.verbose:
                print(f"Start {number}: log-likelihood = {solution.log_likelihood:.3f}")
            yield solution
