"""Look at annotators, at the noise, and at where the next votes should go."""

from ._displays import AnnotatorSkillDisplay, ExpectedAccuracyDisplay, NoiseMatrixDisplay
from ._label_issues import label_issues
from ._tables import annotator_table, expected_accuracy, relabel_priorities

__all__ = [
    "AnnotatorSkillDisplay",
    "ExpectedAccuracyDisplay",
    "NoiseMatrixDisplay",
    "annotator_table",
    "expected_accuracy",
    "label_issues",
    "relabel_priorities",
]
