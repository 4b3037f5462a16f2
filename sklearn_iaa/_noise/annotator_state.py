"""The stored form of a fitted ``AnnotatorNoiseEstimator``: dictionaries of plain arrays."""

import numpy as np

from .._pickling import State
from .._theory.annotator.correction import Correction
from .._theory.annotator.counts import Cells
from .._theory.annotator.dependence import CorrelatedPairs
from .._theory.annotator.features import FeatureSpace, Weights
from .._theory.annotator.matrices import AnnotatorMatrices, tilted_row_sums
from .._theory.annotator.model import AnnotatorModel
from .._theory.annotator.skill import matrix_skill
from .._theory.annotator.slices import Slices
from .._theory.annotator.weighing import Weigher

# These keys name the fields of each tuple in their order, and stay if the fields are renamed.
_CELLS = "annotator", "truth", "label", "value"
_PAIRS = "first", "second", "correlation", "overlap"
_SLICES = "log_ratio", "redundancy"
_WEIGHTS = "sharpen", "share", "bias", "confusion", "trust", "scale", "slope"


def _keyed(keys: tuple[str, ...], values: tuple[object, ...]) -> State:
    return dict(zip(keys, values, strict=True))


def matrices_to_state(matrices: AnnotatorMatrices) -> State:
    """Return the stored form of every annotator's matrices."""
    return {
        "shared": matrices.shared,
        "level_shares": matrices.level_shares,
        "tilt": matrices.tilt,
        "own": _keyed(_CELLS, matrices.own),
    }


def matrices_from_state(state: State) -> AnnotatorMatrices:
    """Undo ``matrices_to_state``."""
    own = Cells(*(state["own"][key] for key in _CELLS))
    return AnnotatorMatrices(state["shared"], state["level_shares"], state["tilt"], own)


def weigher_to_state(weigher: Weigher) -> State:
    """Return the stored form of all that labels new votes."""
    model, correction = weigher.model, weigher.correction
    return {
        "T": model.T,
        "prior": model.prior,
        "matrices": matrices_to_state(model.matrices),
        "slices": model.slices and _keyed(_SLICES, model.slices),
        "pairs": _keyed(_PAIRS, model.pairs),
        "say": model.say,
        "blend": model.blend,
        "model_correlation": model.correlation,
        "correction": correction
        and {
            "classes": correction.space.classes,
            "annotators": correction.space.annotators,
            "position": correction.space.position,
            "weights": _keyed(_WEIGHTS, correction.weights),
        },
        "correlation": weigher.correlation,
        "tempers_by_weight": weigher.tempers_by_weight,
    }


def weigher_from_state(state: State) -> Weigher:
    """Undo ``weigher_to_state``."""
    slices, correction = state["slices"], state["correction"]
    model = AnnotatorModel(
        state["T"],
        state["prior"],
        matrices_from_state(state["matrices"]),
        slices and Slices(*(slices[key] for key in _SLICES)),
        CorrelatedPairs(*(state["pairs"][key] for key in _PAIRS)),
        state["say"],
        state["blend"],
        state["model_correlation"],
    )
    correction = correction and Correction(
        FeatureSpace(correction["classes"], correction["annotators"], correction["position"]),
        Weights(*(correction["weights"][key] for key in _WEIGHTS)),
    )
    return Weigher(model, correction, state["correlation"], state["tempers_by_weight"])


def from_format_1(state: State) -> State:
    """Restate a format-1 model: one level of difficulty, no slices, no blend and no correction."""
    if "_skill" not in state:
        return state
    T, prior, skill = state["T_"], state["prior_"], state.pop("_skill")
    counts, pairs = state.pop("_counts"), state.pop("_links")
    own = Cells(*(counts[key] for key in _CELLS))
    value = own.value * tilted_row_sums(T, skill)[own.annotator, own.truth] / state["shrinkage_"]
    own = own._replace(value=value[:, np.newaxis])
    matrices = AnnotatorMatrices(T[np.newaxis], np.ones(1), skill, own)
    model = AnnotatorModel(T, prior, matrices, pairs=CorrelatedPairs(*(pairs[k] for k in _PAIRS)))
    return state | {
        "_weigher": weigher_to_state(Weigher(model, None, 0.0, tempers_by_weight=True)),
        "_matrices": matrices_to_state(matrices),
        "_skills": np.array([matrix_skill(matrices.matrix(a), prior) for a in range(len(skill))]),
        "_order": None,
    }
