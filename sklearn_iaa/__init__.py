"""Learn label noise from inter-annotator agreement, and train through it."""

import importlib as _importlib
import typing as _typing

if _typing.TYPE_CHECKING:
    from . import (
        audit,
        bounds,
        crowdkit,
        datasets,
        exceptions,
        inspection,
        io,
        metrics,
        model_selection,
    )
    from ._annotations import Annotations
    from ._labeler import PosteriorLabeler
    from ._learning.soft import SoftLabelClassifier
    from ._noise.annotator import AnnotatorNoiseEstimator
    from ._noise.evidence import Evidence
    from ._noise.known import KnownNoise
    from ._noise.shared import NoiseTransitionEstimator
    from ._project.project import Project

__all__ = [
    "Annotations",
    "AnnotatorNoiseEstimator",
    "Evidence",
    "KnownNoise",
    "NoiseTransitionEstimator",
    "PosteriorLabeler",
    "Project",
    "SoftLabelClassifier",
    "audit",
    "bounds",
    "crowdkit",
    "datasets",
    "exceptions",
    "inspection",
    "io",
    "metrics",
    "model_selection",
]

# Where each class is defined. The other public names are modules.
_DEFINED_IN = {
    "Annotations": "_annotations",
    "AnnotatorNoiseEstimator": "_noise.annotator",
    "Evidence": "_noise.evidence",
    "KnownNoise": "_noise.known",
    "NoiseTransitionEstimator": "_noise.shared",
    "PosteriorLabeler": "_labeler",
    "Project": "_project.project",
    "SoftLabelClassifier": "_learning.soft",
}


def __getattr__(name: str) -> _typing.Any:
    # Names load on first use, so that the command line starts without scikit-learn.
    if name == "__version__":
        return _importlib.import_module("importlib.metadata").version("sklearn-iaa")
    if name in _DEFINED_IN:
        return getattr(_importlib.import_module(f"{__name__}.{_DEFINED_IN[name]}"), name)
    if name in __all__:
        return _importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__, "__version__"})
