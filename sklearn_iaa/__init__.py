"""Learn label noise from inter-annotator agreement, and train through it."""

from importlib.metadata import version as _version

from . import bounds, crowdkit, datasets, exceptions, inspection, io, metrics, model_selection
from ._annotations import Annotations
from ._labeler import PosteriorLabeler
from ._learning.soft import SoftLabelClassifier
from ._noise.annotator import AnnotatorNoiseEstimator
from ._noise.evidence import Evidence
from ._noise.known import KnownNoise
from ._noise.shared import NoiseTransitionEstimator

__version__ = _version("sklearn-iaa")

__all__ = [
    "Annotations",
    "AnnotatorNoiseEstimator",
    "Evidence",
    "KnownNoise",
    "NoiseTransitionEstimator",
    "PosteriorLabeler",
    "SoftLabelClassifier",
    "bounds",
    "crowdkit",
    "datasets",
    "exceptions",
    "inspection",
    "io",
    "metrics",
    "model_selection",
]
