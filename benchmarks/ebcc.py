"""EBCC, as a baseline: each class has subtypes, and each worker a confusion row for each.

Li, Rubinstein and Cohn, "Exploiting Worker Correlation for Label Aggregation in
Crowdsourcing", ICML 2019. This is its mean-field inference with its priors, from one random
start where the paper keeps the best of 40.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import digamma, softmax

N_SUBTYPES = 10
# Dirichlet weights: of each subtype within a class, of a right vote, and of each wrong one.
SUBTYPE_PRIOR, RIGHT_PRIOR, WRONG_PRIOR = 0.1, 4.0, 1.0


def expected_log(weights: np.ndarray) -> np.ndarray:
    """Return E[log p] under the Dirichlet distributions along the last axis."""
    return digamma(weights) - digamma(weights.sum(axis=-1, keepdims=True))


def ebcc(
    votes: pd.DataFrame, *, max_iter: int = 500, tol: float = 1e-3, random_state: int = 0
) -> pd.DataFrame:
    """Return probabilities by task and label, from a frame of task, worker and label."""
    (task, tasks), (worker, _), (label, labels) = (
        pd.factorize(votes[name], sort=True) for name in ("task", "worker", "label")
    )
    n_items, n_classes = len(tasks), len(labels)
    # Only the pairs of worker and label that occur are stored.
    pair, pairs = pd.factorize(worker * n_classes + label)
    pair_worker, pair_label = np.divmod(pairs, n_classes)
    cast = sparse.csr_array((np.ones(len(pair)), (task, pair)))  # (n_items, n_pairs)
    sum_by_worker = sparse.csr_array((np.ones(len(pairs)), (pair_worker, np.arange(len(pairs)))))
    # A "type" is a class and one of its subtypes.
    is_right = pair_label[:, None] == np.repeat(np.arange(n_classes), N_SUBTYPES)
    vote_prior = np.where(is_right, RIGHT_PRIOR, WRONG_PRIOR)  # (n_pairs, n_types)
    vote_prior_total = RIGHT_PRIOR + (n_classes - 1) * WRONG_PRIOR

    proba = cast @ np.eye(n_classes)[pair_label]
    proba /= proba.sum(axis=1, keepdims=True)
    class_prior = proba.sum(axis=0)
    split = np.random.default_rng(random_state).dirichlet(np.ones(N_SUBTYPES), proba.shape)
    belief = (proba[:, :, None] * split).reshape(n_items, -1)  # (n_items, n_types)
    for _ in range(max_iter):
        mass = belief.sum(axis=0).reshape(n_classes, N_SUBTYPES)
        log_class = expected_log(class_prior + mass.sum(axis=1))
        log_type = log_class[:, None] + expected_log(SUBTYPE_PRIOR + mass)
        counts = cast.T @ belief  # (n_pairs, n_types)
        log_vote = digamma(vote_prior + counts)
        log_vote -= digamma(vote_prior_total + sum_by_worker @ counts)[pair_worker]
        belief = softmax(cast @ log_vote + log_type.ravel(), axis=1)
        before, proba = proba, belief.reshape(n_items, n_classes, N_SUBTYPES).sum(axis=2)
        if np.abs(proba - before).max() < tol:
            break
    return pd.DataFrame(proba, tasks.rename("task"), labels.rename("label"))
