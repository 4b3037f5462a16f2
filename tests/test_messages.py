"""Warnings name the user's own line, and messages show values safely."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline

from sklearn_iaa import Annotations, NoiseTransitionEstimator, PosteriorLabeler, SoftLabelClassifier
from sklearn_iaa._messages import count, preview, printable
from sklearn_iaa.exceptions import AgreementWarning, InputWarning

# Too few items have two votes.
THIN = [[0, 0], [1, None], [0, None], [1, None]]
X = np.arange(4.0)[:, None]
BOTH_HALVES = np.vstack([X, X]), Annotations.from_wide(THIN * 2)
CLASSIFIER = SoftLabelClassifier(LogisticRegression())


@pytest.mark.parametrize(
    ("category", "call"),
    [
        (InputWarning, lambda: Annotations.from_wide(THIN, gold={0: 0, 9: 1})),
        (AgreementWarning, lambda: NoiseTransitionEstimator().fit(THIN)),
        (AgreementWarning, lambda: NoiseTransitionEstimator().fit_transform(THIN)),
        (
            AgreementWarning,
            lambda: PosteriorLabeler().set_output(transform="pandas").fit_transform(THIN),
        ),
        (
            AgreementWarning,
            lambda: make_pipeline(NoiseTransitionEstimator(), PosteriorLabeler()).fit(THIN),
        ),
        (AgreementWarning, lambda: make_pipeline(CLASSIFIER).fit(X, THIN)),
        (AgreementWarning, lambda: cross_val_score(CLASSIFIER, *BOTH_HALVES, cv=KFold(2))),
    ],
    ids=["table", "fit", "fit_transform", "set_output", "pipeline", "classifier", "cv"],
)
def test_a_warning_names_the_line_that_called_us(category, call):
    with pytest.warns(category) as caught:
        call()
    lines = {line for _, _, line in call.__code__.co_lines()}
    places = {(w.filename, w.lineno) for w in caught if w.category is category}
    assert places <= {(__file__, line) for line in lines}


def test_values_are_shown_briefly():
    assert preview(np.arange(7), 2) == "[0, 1, ...]"
    assert len(preview(["x" * 1000])) < 70
    assert printable("a\x1b[2Jb\n") == r"a\x1b[2Jb\n"
    assert printable("annotator-0017", 9) == "anno\u20260017"
    assert [count(1, "vote"), count(1200, "class")] == ["1 vote", "1,200 classes"]
