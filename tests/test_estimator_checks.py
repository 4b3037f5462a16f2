import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import check_estimator

from sklearn_iaa import (
    AnnotatorNoiseEstimator,
    KnownNoise,
    NoiseTransitionEstimator,
    PosteriorLabeler,
    SoftLabelClassifier,
)

NOISE_MODELS = [
    NoiseTransitionEstimator(),
    NoiseTransitionEstimator(method="paper"),
    NoiseTransitionEstimator(method="em"),
    AnnotatorNoiseEstimator(),
    KnownNoise(kappa=0.5),
]
OTHERS = [PosteriorLabeler(), SoftLabelClassifier(LogisticRegression())]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", NOISE_MODELS + OTHERS, ids=repr)
def test_scikit_learns_checks(estimator):
    expected = (
        {"check_array_api_input": "Evidence is no array"} if estimator in NOISE_MODELS else {}
    )
    results = check_estimator(estimator, expected_failed_checks=expected)
    assert sum(result["status"] == "passed" for result in results) > 30
