"""The stored form of a fitted ``AnnotatorNoiseEstimator``: dictionaries of plain arrays."""

from typing import Any

import numpy as np

from .._annotations.state import index_from_state, index_to_state
from .._pickling import State
from .._theory.annotator.confidence import Confidence
from .._theory.annotator.correction import Correction
from .._theory.annotator.counts import Cells
from .._theory.annotator.features import FeatureSpace, Weights
from .._theory.annotator.matrices import AnnotatorMatrices, tilted_row_sums
from .._theory.annotator.model import AnnotatorModel
from .._theory.annotator.skill import matrix_skill
from .._theory.annotator.slices import Slices
from .._theory.annotator.twins import Twins
from .._theory.annotator.weighing import Weigher
from .annotator_format_2 import BlendedModel, CorrectionWithShares, MatricesByLevel

# These keys name the fields of each tuple in their order, and stay if the fields are renamed.
_KEYS: dict[type, tuple[str, ...]] = {
    Cells: ("annotator", "truth", "label", "value"),
    Twins: ("first", "second", "correlation", "overlap"),
    Slices: ("log_ratio", "redundancy"),
    Confidence: ("cells", "usual", "belief", "proven"),
    Weights: (
        *("sharpen", "bias", "confusion", "trust", "scale", "slope"),
        *("sureness", "own_sureness"),
    ),
}


def stored(attributes: State) -> State:
    """Return an estimator's attributes with its fitted objects as plain data."""
    if "_weigher" not in attributes:
        return attributes
    return attributes | {
        "_weigher": _stored_weigher(attributes["_weigher"]),
        "_matrices": _stored_matrices(attributes["_matrices"]),
        "_annotators": index_to_state(attributes["_annotators"]),
    }


def restored(state: State) -> State:
    """Undo ``stored``."""
    if "_weigher" not in state:
        return state
    return state | {
        "_weigher": _weigher(state["_weigher"]),
        "_matrices": _matrices(state["_matrices"]),
        "_annotators": index_from_state(state["_annotators"]),
    }


def _keyed(values: Any) -> State | None:
    return values and dict(zip(_KEYS[type(values)], values, strict=True))


def _tuple(kind: type, state: State | None) -> Any:
    return state and kind(*(state[key] for key in _KEYS[kind]))


def _stored_matrices(matrices: Any) -> State:
    if not isinstance(matrices, MatricesByLevel):
        matrices = MatricesByLevel([matrices], np.ones(1))
    levels = matrices.levels
    own = levels[0].own._replace(value=np.column_stack([level.own.value for level in levels]))
    return {
        "shared": np.array([level.shared for level in levels]),
        "level_shares": matrices.shares,
        "tilt": levels[0].tilt,
        "own": _keyed(own),
    }


def _matrices(state: State) -> Any:
    own = _tuple(Cells, state["own"])
    levels = [
        AnnotatorMatrices(shared, state["tilt"], own._replace(value=value))
        for shared, value in zip(state["shared"], own.value.T, strict=True)
    ]
    return levels[0] if len(levels) == 1 else MatricesByLevel(levels, state["level_shares"])


def _stored_weigher(weigher: Weigher) -> State:
    model, correction = weigher.model, weigher.correction
    return {
        "T": model.T,
        "prior": model.prior,
        "matrices": _stored_matrices(model.matrices),
        "slices": _keyed(model.slices),
        "pairs": _keyed(model.twins),
        "say": model.say,
        "confidence": _keyed(model.confidence),
        "blend": model.blend if isinstance(model, BlendedModel) else 0.0,
        "model_correlation": model.correlation,
        "correction": correction
        and {
            "classes": correction.space.classes,
            "annotators": correction.space.annotators,
            "position": correction.space.position,
            "weights": _keyed(correction.weights),
            "share": correction.share if isinstance(correction, CorrectionWithShares) else None,
        },
        "correlation": weigher.correlation,
    }


def _weigher(state: State) -> Weigher:
    parts = (
        state["T"],
        state["prior"],
        _matrices(state["matrices"]),
        state["model_correlation"],
        _tuple(Slices, state["slices"]),
        _tuple(Twins, state["pairs"]),
        state["say"],
        _tuple(Confidence, state["confidence"]),
    )
    model = BlendedModel(*parts, state["blend"]) if state["blend"] else AnnotatorModel(*parts)
    correction = state["correction"]
    if correction is not None:
        chosen = correction["classes"], correction["annotators"], correction["position"]
        space = FeatureSpace(*chosen, model.confidence)
        fitted, share = (space, _tuple(Weights, correction["weights"])), correction["share"]
        correction = Correction(*fitted) if share is None else CorrectionWithShares(*fitted, share)
    return Weigher(model, correction, state["correlation"])


def from_format_1(state: State) -> State:
    """Restate a format-1 model, which had no slices and no correction."""
    if "_skill" not in state:
        return state
    T, prior, tilt = state["T_"], state["prior_"], state.pop("_skill")
    own = _tuple(Cells, state.pop("_counts"))
    value = own.value * tilted_row_sums(T, tilt)[own.annotator, own.truth] / state["shrinkage_"]
    matrices = AnnotatorMatrices(T, tilt, own._replace(value=value))
    model = AnnotatorModel(T, prior, matrices, 0.0, twins=_tuple(Twins, state.pop("_links")))
    return state | {
        "_weigher": _stored_weigher(Weigher(model, None, 0.0)),
        "_matrices": _stored_matrices(matrices),
        "_skills": np.array([matrix_skill(matrices.matrix(a), prior) for a in range(len(tilt))]),
        "_order": None,
    }


def from_format_2(state: State) -> State:
    """Restate a format-2 model, which knew no stated probabilities."""
    if "_weigher" not in state:
        return state
    weigher = state["_weigher"] | {"confidence": None}
    if not weigher["blend"]:
        # Its says served only the blend.
        weigher["say"] = None
    if (correction := weigher["correction"]) is not None:
        weights = correction["weights"] | {"sureness": np.zeros(0), "own_sureness": np.zeros(0)}
        weigher["correction"] = correction | {"weights": weights, "share": weights["share"]}
    return state | {"_weigher": weigher}
