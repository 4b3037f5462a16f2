"""Noise matrices with known answers."""

import numpy as np

T3 = np.array([[0.7, 0.2, 0.1], [0.2, 0.6, 0.2], [0.1, 0.2, 0.7]])


def uniform(n_classes, signal):
    return signal * np.eye(n_classes) + (1 - signal) / n_classes


def paired(a, b):
    """Four classes: 0 and 2 are confused, with diagonal a, and so are 1 and 3, with b."""
    return np.array([[a, 0, 1 - a, 0], [0, b, 0, 1 - b], [1 - a, 0, a, 0], [0, 1 - b, 0, b]])


def agreement(T, prior):
    return T.T @ np.diag(prior) @ T


def random_symmetric(n_classes, rng):
    """A symmetric stochastic matrix whose diagonal is above 0.55."""
    off = np.triu(rng.uniform(size=(n_classes, n_classes)), 1)
    off += off.T
    off *= rng.uniform(0.05, 0.45) / off.sum(axis=1).max()
    return off + np.diag(1 - off.sum(axis=1))
