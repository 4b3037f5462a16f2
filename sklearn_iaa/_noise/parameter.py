"""The ``noise=`` parameter of the labeler and the classifiers."""

from typing import Any

from sklearn.base import clone

from .annotator import AnnotatorNoiseEstimator
from .base import NoiseModel, unfrozen
from .evidence import Evidence


def fit_noise(noise: Any, votes: Any) -> Any:
    """Return a fitted copy of ``noise``, or None if the votes are Evidence already."""
    if isinstance(votes, Evidence):
        if noise is not None:
            raise ValueError(
                "Got Evidence together with noise=, but Evidence already comes from a "
                "noise model. Leave noise=None, or pass the votes."
            )
        return None
    return clone(check_noise(noise)).fit(votes, None)


def check_noise(noise: Any) -> Any:
    """Return the noise model, or the default one for None."""
    if noise is not None and not isinstance(unfrozen(noise), NoiseModel):
        raise TypeError(
            f"Got noise={noise!r}, expected a noise model such as "
            "AnnotatorNoiseEstimator(). For a matrix, use KnownNoise(T=...)."
        )
    return AnnotatorNoiseEstimator() if noise is None else noise


def declared_classes(noise: Any) -> Any:
    """Return the ``classes=`` of a noise model, fitted or not; None if it names none."""
    return unfrozen(check_noise(noise)).classes
