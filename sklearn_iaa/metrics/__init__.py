"""Agreement coefficients, and accuracy measured against noisy votes."""

from ._accuracy import corrected_accuracy
from ._coefficients import agreement_matrix, cohen_kappa, fleiss_kappa, gwet_ac, krippendorff_alpha
from ._table import agreement_table

__all__ = [
    "agreement_matrix",
    "agreement_table",
    "cohen_kappa",
    "corrected_accuracy",
    "fleiss_kappa",
    "gwet_ac",
    "krippendorff_alpha",
]
