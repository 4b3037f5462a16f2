"""How far the estimates can be from the truth: proved bounds, and the bootstrap."""

from ._bootstrap import bootstrap
from ._estimation import agreement_error, inverse_error, items_needed, transition_error
from ._risk import excess_risk, generalization_gap, linear_rademacher

__all__ = [
    "agreement_error",
    "bootstrap",
    "excess_risk",
    "generalization_gap",
    "inverse_error",
    "items_needed",
    "linear_rademacher",
    "transition_error",
]
