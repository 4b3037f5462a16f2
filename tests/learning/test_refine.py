import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, logit, softmax
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from sklearn_iaa import (
    Annotations,
    AnnotatorNoiseEstimator,
    NoiseTransitionEstimator,
    SoftLabelClassifier,
)
from sklearn_iaa._annotations import coded_votes
from sklearn_iaa._learning import matrices
from sklearn_iaa._learning.refine import Refinement, calibrated
from sklearn_iaa._learning.targets import supervise
from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.exceptions import InputWarning

from ..matrices import uniform
from .crowds import blobs, one_vote_each, one_vote_from_rules, rare_class


def refined(**options):
    return SoftLabelClassifier(LogisticRegression(), **options)


def by_whole_matrices(table, posterior):
    """The same model, an annotator at a time; -1 is no vote."""
    n_classes = posterior.shape[1]
    eye, result = np.eye(n_classes), np.zeros_like(posterior)
    counts = [posterior[column >= 0].T @ eye[column[column >= 0]] for column in table.T]
    pooled = sum(counts) + eye + 1 / n_classes
    pooled /= pooled.sum(axis=1, keepdims=True)
    shares = (sum(counts).sum(axis=1) + 1) / (sum(counts).sum() + n_classes)
    for column, own in zip(table.T, counts, strict=True):
        if n := own.sum():
            totals = own.sum(axis=1)
            usual = totals @ pooled.diagonal() / n
            shift = logit((own.trace() + 5 * usual) / (n + 5)) - logit(usual)
            right = expit(logit(pooled.diagonal()) + shift)
            wrong = pooled * (1 - eye) * ((1 - right) / (1 - pooled.diagonal()))[:, None]
            matrix = (own + 5 * (np.diag(right) + wrong)) / (totals[:, None] + 5)
            met = (totals + 20 * n_classes * shares) / (n + 20 * n_classes) / shares
            result[column >= 0] += np.log(matrix.T * met)[column[column >= 0]]
    return result


@given(st.integers(0, 10**6), st.integers(2, 5), st.sampled_from([1, 2**22]))
def test_the_refitted_likelihood_is_that_of_whole_matrices(seed, n_classes, cells):
    rng = np.random.RandomState(seed)
    table, posterior = rng.randint(-1, n_classes, (12, 4)), rng.dirichlet([0.5] * n_classes, 12)
    table[:, 2] = -1
    votes = Annotations.from_wide(table, classes=range(n_classes), missing_values=-1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matrices, "_TABLE_CELLS", cells)
        found = matrices.refitted_log_likelihood(coded_votes(votes), posterior)
    assert_allclose(found, by_whole_matrices(table, posterior), atol=1e-10)


def test_many_annotators_and_classes_need_no_matrix_each():
    # Whole matrices would take 24 GB.
    table = pd.DataFrame({"task": np.arange(3000) // 3, "worker": np.arange(3000)})
    votes = Annotations.from_long(table.assign(label=table["task"]))
    found = matrices.refitted_log_likelihood(coded_votes(votes), np.eye(1000))
    assert (found.argmax(axis=1) == np.arange(1000)).all()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("knows", ["one matrix", "gold", "other votes"])
def test_features_that_say_nothing_leave_what_the_noise_model_knows(knows):
    X, y = blobs(400, [0.5, 0.5], distance=1)
    T = [uniform(2, signal) for signal in (0.9, 0.8, 0.7, 0.6, 0.2)]
    votes = simulate_votes(y, T, random_state=0)
    if knows == "gold":
        votes = votes.with_gold(dict(enumerate(y[:50])))
    noise = NoiseTransitionEstimator() if knows == "one matrix" else AnnotatorNoiseEstimator()
    if knows == "other votes":
        with_a_copy = votes.to_wide().assign(copy=lambda table: table[4])
        noise = FrozenEstimator(noise.fit(Annotations.from_wide(with_a_copy)))
    supervision = supervise(X, votes, noise)
    evidence = supervision.evidence
    refining = Refinement(supervision, np.arange(400), evidence.posterior())
    for _ in range(3):
        updated = refining.update(np.tile(np.log(evidence.prior), (400, 1)))
    assert_allclose(softmax(updated + np.log(evidence.prior), 1), evidence.posterior(), atol=1e-9)


def test_calibration_finds_the_true_probabilities_behind_noisy_votes(rng):
    x = rng.normal(size=40_000)
    truth = expit(2 * x - 3)
    votes = simulate_votes((rng.rand(len(x)) < truth) * 1, uniform(2, 0.7), random_state=0)
    log_likelihood = votes.counts @ np.log(uniform(2, 0.7)).T
    # These predictions are too timid, and favour the rare class.
    predicted = softmax(np.column_stack([0 * x, x / 2 + 1]), axis=1)
    found = np.exp(calibrated(predicted, log_likelihood))[:, 1]
    assert abs(found - truth).max() < 0.03


@pytest.mark.parametrize("learner", [LogisticRegression(), LinearSVC()], ids=repr)
def test_the_default_beats_the_majority_vote_on_a_rare_class(learner):
    X, y, votes = rare_class()
    model = SoftLabelClassifier(learner).fit(X, votes)
    by_majority = clone(learner).fit(X, votes.majority)
    assert f1_score(y, model.predict(X)) > f1_score(y, by_majority.predict(X)) + 0.05
    assert_array_equal(clone(model).fit(X, votes).label_proba_, model.label_proba_)


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline], ids=["bare", "pipeline"])
def test_calibration_inside_keeps_a_rare_class_rare(wrap):
    X, y, votes = rare_class()
    model = SoftLabelClassifier(CalibratedClassifierCV(wrap(LinearSVC()), cv=3)).fit(X, votes)
    proba = model.predict_proba(X)[:, 1]
    assert proba.mean() == pytest.approx(y.mean(), rel=0.2)
    assert votes.majority.mean() > 1.5 * y.mean()
    assert log_loss(y, proba) < 1.1 * log_loss(y, LogisticRegression().fit(X, y).predict_proba(X))


@pytest.mark.filterwarnings("ignore:y has one label per item")
@pytest.mark.parametrize(("form", "n_fits"), [("noisy", 4), ("sure", 1), ("flat", 1), ("gold", 1)])
def test_the_default_refines_only_where_there_is_doubt(form, n_fits, monkeypatch):
    X, y, votes = rare_class()
    given = {
        "noisy": votes,
        "sure": simulate_votes(y, uniform(2, 0.99), n_annotators=5, random_state=0),
        "flat": votes.majority,
        "gold": votes.with_gold(y),
    }[form]
    calls, fit = [], LogisticRegression.fit

    def counted(self, X, y, sample_weight=None):
        calls.append(len(X))
        return fit(self, X, y, sample_weight)

    monkeypatch.setattr(LogisticRegression, "fit", counted)
    SoftLabelClassifier(LogisticRegression()).fit(X, given)
    assert len(calls) == n_fits


@pytest.mark.parametrize("noise", [None, NoiseTransitionEstimator(), AnnotatorNoiseEstimator()])
def test_one_vote_an_item_is_enough(noise):
    X, y, votes = one_vote_each()
    with pytest.warns(InputWarning, match="taken as clean.*refine"):
        as_clean = refined(refine=0).fit(X, votes)
    model = refined(noise=noise).fit(X, votes)
    assert model.score(X, y) > as_clean.score(X, y) + 0.05
    labels = model.label_proba_.argmax(axis=1)
    assert (labels == y).mean() > (np.asarray(votes) == y).mean() + 0.05
    assert model.noise_ is None


@pytest.mark.parametrize("noise", [NoiseTransitionEstimator(), AnnotatorNoiseEstimator()])
def test_the_refusal_of_single_votes_names_refine(noise):
    X, _, votes = one_vote_each()
    with pytest.raises(ValueError, match="set the classifier's refine"):
        refined(noise=noise, refine=0).fit(X, votes)


def test_annotators_who_each_see_one_class_still_teach_it():
    X, y, votes = one_vote_from_rules()
    assert refined(refine=3).fit(X, votes).score(X, y) > 0.88


def test_a_rare_class_survives_single_votes():
    X, y = blobs(1000, [0.9, 0.1], distance=4)
    votes = simulate_votes(y, uniform(2, 0.9), n_annotators=5, votes_per_item=1, random_state=0)
    for rounds in 1, 3:
        predicted = refined(refine=rounds).fit(X, votes).predict(X)
        assert (predicted[y == 1] == 1).mean() > 0.7
        assert (predicted == y).mean() > 0.96


def test_copies_do_not_win_their_votes_back():
    X, y = blobs(600, [0.5, 0.5], distance=1)
    T = [uniform(2, signal) for signal in (0.8, 0.8, 0.8, 0.8, 0.4)]
    table = simulate_votes(y, T, random_state=0).to_wide().to_numpy()[:, [0, 1, 2, 3, 4, 4, 4]]
    fits = [refined(refine=rounds).fit(X, table) for rounds in (0, 2)]
    before, after = ((fit.label_proba_.argmax(axis=1) == y).mean() for fit in fits)
    assert after >= before - 0.005 > 0.9


def test_votes_without_names_are_refined_too(animals):
    X, y, votes = animals
    counts = Annotations.from_counts(votes.counts, classes=votes.classes)
    for target in counts, np.asarray(votes):
        model = refined(refine=2).fit(X, target)
        labels = model.classes_[model.label_proba_.argmax(axis=1)]
        assert (labels == y).mean() > (np.asarray(votes) == y).mean() + 0.03


def biased_judge(n_gold):
    """One judge, who mostly takes class 1 for class 0."""
    X, y = blobs(600, [0.5, 0.5], distance=3)
    votes = simulate_votes(y, [[0.95, 0.05], [0.6, 0.4]], n_annotators=1, random_state=1)
    return X, y, votes.with_gold(dict(enumerate(y[:n_gold])))


@pytest.mark.parametrize("refine", [0, 1])
def test_gold_corrects_a_single_judge(refine):
    X, y, votes = biased_judge(80)
    model = refined(refine=refine).fit(X, votes)
    as_clean = LogisticRegression().fit(X, votes.majority)
    assert model.score(X, y) > as_clean.score(X, y) + 0.05


def test_a_few_gold_labels_leave_single_votes_as_they_are():
    X, _, votes = biased_judge(5)
    with pytest.warns(InputWarning, match="25 gold labels"):
        assert refined(refine=0).fit(X, votes).noise_ is None


@pytest.mark.parametrize(("refine", "n_gold"), [(1, 5), (0, 80)])
def test_a_classifier_without_weights_takes_single_votes_as_clean(refine, n_gold):
    X, y, votes = biased_judge(n_gold)
    model = SoftLabelClassifier(make_pipeline(KNeighborsClassifier()), refine=refine)
    with pytest.warns(InputWarning, match="must take sample_weight"):
        model.fit(X, votes)
    plain = KNeighborsClassifier().fit(X, np.r_[y[:n_gold], np.asarray(votes)[n_gold:]])
    assert_allclose(model.predict_proba(X), plain.predict_proba(X))


def test_a_class_may_lie_in_one_fold():
    X, y = np.arange(20.0)[:, None], np.arange(20) == 19
    assert not refined(refine=2).fit(X, y).predict(X[:10]).any()
