import pickle

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from skorch.callbacks import EarlyStopping, EpochScoring, LRScheduler
from skorch.helper import SliceDataset
from torch.utils.data import TensorDataset

from sklearn_iaa import KnownNoise, NoiseTransitionEstimator
from sklearn_iaa._learning.targets import supervise
from sklearn_iaa.datasets import make_bands, simulate_votes
from sklearn_iaa.nn import NoisyNetClassifier
from sklearn_iaa.nn._objective import LOSSES, objective

from ..matrices import paired, uniform


def quick(*args, **options):
    return NoisyNetClassifier(*args, **{"max_epochs": 8, "lr": 0.01, "random_state": 0} | options)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("loss", ["likelihood", "backward", "forward"])
def test_scikit_learns_checks(loss):
    model = NoisyNetClassifier(loss=loss, max_epochs=5, lr=0.02, module__hidden_layer_sizes=16)
    results = check_estimator(model)
    assert sum(result["status"] == "passed" for result in results) > 50


CASES = [{"loss": loss} for loss in LOSSES]
CASES += [
    {"loss": loss, "aggregation": policy}
    for loss in ("backward", "forward")
    for policy in ("random", "majority", "posterior")
]
CASES += [
    {"loss": "weighted", "base_loss": "absolute_error"},
    {"noise": NoiseTransitionEstimator()},
    {"mixed_precision": True},
]


@pytest.mark.parametrize("options", CASES, ids=str)
def test_every_loss_learns(animals, options):
    X, y, votes = animals
    assert quick(**options).fit(X.astype(np.float32), votes).score(X, y) > 0.9


def test_each_item_gets_the_gamma_of_its_number_of_votes(animals, rng):
    X, y, votes = animals
    supervision = supervise(X, votes.with_gold({0: y[0]}), None)
    goal = objective(supervision, "forward", "cross_entropy", "majority", rng)
    Gamma = goal.options["Gamma"][goal.inputs["which"]]
    assert_array_equal(Gamma[0], np.eye(3))
    for size in 1, 3, 4:
        row = np.flatnonzero(votes.counts.sum(axis=1) == size)[-1]
        known = KnownNoise(T=supervision.noise.T_, aggregation="majority", n_annotators=size)
        assert_allclose(Gamma[row], known.fit([0, 1, 2]).Gamma_, atol=1e-5)


def test_known_noise_undoes_the_bias_of_single_labels():
    X, y = make_bands(3000, prior=[0.5, 0.5], random_state=0)
    T = [[0.95, 0.05], [0.65, 0.35]]
    labels = np.asarray(simulate_votes(y, T, n_annotators=1, random_state=0))
    with pytest.warns(UserWarning, match="taken as clean"):
        assert quick().fit(X, labels).score(X, y) < 0.8
    for loss in "likelihood", "backward", "forward":
        assert quick(loss=loss, noise=KnownNoise(T=T)).fit(X, labels).score(X, y) > 0.93


def test_the_likelihood_loss_solves_the_papers_synthetic_task():
    X, y = make_bands(12_000, random_state=0)
    votes = simulate_votes(y[:8000], paired(0.6, 0.6), random_state=0)
    model = quick(
        max_epochs=60,
        noise=NoiseTransitionEstimator(),
        refine=False,
        batch_size=256,
        optimizer__weight_decay=0,
        module__hidden_layer_sizes=16,
        module__activation=torch.nn.Tanh,
    )
    scores = {
        loss: model.set_params(loss=loss).fit(X[:8000], votes).score(X[8000:], y[8000:])
        for loss in ("likelihood", "posterior", "random")
    }
    assert scores["likelihood"] >= 0.99
    assert scores["posterior"] > scores["random"]


def test_backward_does_not_diverge_on_few_items(rng):
    X, y = rng.normal(size=(100, 30)), rng.randint(3, size=100)
    model = quick(loss="backward", max_epochs=300, optimizer__weight_decay=0)
    assert (
        min(
            model.fit(X, simulate_votes(y, uniform(3, 0.6), random_state=0)).history_[
                :, "train_loss"
            ]
        )
        > -3
    )


def test_a_grid_search_in_a_pipeline(animals):
    X, y, votes = animals
    grid = {"loss": ["backward", "forward"], "module__dropout": [0.1], "optimizer__eps": [1e-7]}
    search = GridSearchCV(
        make_pipeline(StandardScaler(), quick()),
        {f"noisynetclassifier__{k}": v for k, v in grid.items()},
        error_score="raise",
    )
    assert search.fit(X, votes).score(X, y) > 0.9
    assert search.best_estimator_[-1].module_.layers[2].p == 0.1


def test_fits_repeat_and_leave_everything_else_alone(animals):
    X, _, votes = animals
    module = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.Dropout(0.2))
    weights, states = module[0].weight.clone(), (torch.get_rng_state(), np.random.get_state()[1])  # noqa: NPY002
    model = quick(module, loss="random", validation_fraction=0.2).fit(X, votes)
    assert torch.equal(module[0].weight, weights)
    assert torch.equal(torch.get_rng_state(), states[0])
    assert_array_equal(np.random.get_state()[1], states[1])  # noqa: NPY002
    for other in clone(model).fit(X, votes), pickle.loads(pickle.dumps(model)):
        assert_array_equal(other.predict_proba(X), model.predict_proba(X))


def test_early_stopping_restores_the_best_weights(animals):
    X, _, votes = animals
    model = quick(validation_fraction=0.3, patience=3, max_epochs=200, lr=0.05, refine=False).fit(
        X, votes
    )
    losses = model.history_[:, "valid_loss"]
    best = int(np.argmin(losses)) + 1
    assert best < len(losses) < 200
    assert_allclose(
        clone(model).set_params(max_epochs=best).fit(X, votes).predict_proba(X),
        model.predict_proba(X),
    )


def test_callbacks_and_progress(animals, capsys):
    X, _, votes = animals
    callbacks = [
        ("rate", LRScheduler("StepLR", step_size=1, gamma=0.9)),
        EpochScoring("accuracy", name="agrees"),
    ]
    model = quick(
        callbacks=callbacks,
        callbacks__rate__gamma=0.5,
        validation_fraction=0.3,
        max_epochs=3,
        verbose=2,
    )
    history = model.fit(X, votes).history_
    assert_allclose(history[:, "event_lr"], [0.01, 0.005, 0.0025])
    assert history[-1, "agrees"] > 0.6
    printed = capsys.readouterr()
    assert "valid_loss" in printed.out
    assert "%|" in printed.err
    assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba(X), model.predict_proba(X))


def test_sample_weight_moves_the_prediction():
    model = quick(max_epochs=100, noise=KnownNoise(kappa=1), optimizer__weight_decay=0)
    model.fit(np.ones((2, 1)), [0, 1], sample_weight=[3, 1])
    assert_allclose(model.predict_proba([[1]]), [[0.75, 0.25]], atol=0.01)


@pytest.mark.parametrize("loss", LOSSES)
def test_a_module_that_ends_in_log_softmax(animals, loss):
    X, _, votes = animals
    model = quick(
        torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.LogSoftmax(1)), loss=loss
    ).fit(X, votes)
    assert np.isfinite(model.history_[:, "train_loss"]).all()
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_datasets_sparse_features_and_evidence(animals):
    X, y, votes = animals
    dataset = TensorDataset(torch.from_numpy(X).float(), torch.zeros(len(X)))
    assert quick(validation_fraction=0.2).fit(dataset, votes).score(dataset, y) > 0.9
    assert cross_val_score(quick(), SliceDataset(dataset), votes, cv=2).min() > 0.8
    evidence = NoiseTransitionEstimator().fit_transform(votes)
    assert quick().fit(sparse.csr_matrix(X), evidence).score(X, y) > 0.9


def test_a_last_batch_of_one_does_not_break_batch_norm(animals):
    X, _, votes = animals
    module = torch.nn.Sequential(torch.nn.BatchNorm1d(2), torch.nn.Linear(2, 3))
    size = np.count_nonzero(votes.counts.sum(axis=1)) - 1
    assert len(quick(module, batch_size=size).fit(X, votes).history_[-1, "batches"]) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"module": torch.nn.Linear(2, 5)}, "needs a width of 3"),
        ({"module": torch.nn.Linear(2, 3), "module__bias": False}, "throw its weights away"),
        ({"lr": 1e300, "optimizer": torch.optim.SGD}, "NaN or infinite"),
        ({"loss": "backward", "noise": KnownNoise(T=np.full((3, 3), 1 / 3))}, "singular"),
        ({"base_loss": "absolute_error"}, "Choose another loss"),
        ({"refine": True, "loss": "majority"}, "does not use"),
        ({"refine": 3}, "True or False"),
        ({"refine": True, "max_epochs": 1}, "between epochs"),
        ({"refine": True, "iterator_train__persistent_workers": True}, "Persistent"),
        ({"mixup": -1}, "mixup"),
        ({"epochs": 3}, "unknown parameters"),
        ({"device": "cuda:99"}, "no such GPU"),
    ],
)
def test_clear_errors(animals, options, message):
    with pytest.raises(ValueError, match=message):
        quick(**options).fit(animals[0], animals[2])


def test_skorch_habits_that_would_go_wrong_are_named(animals):
    X, _, votes = animals
    softmax = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.Softmax(1))
    with pytest.warns(UserWarning, match="returns probabilities"):
        NoisyNetClassifier(softmax, max_epochs=1).fit(X, votes)
    with pytest.raises(ValueError, match="validation_fraction"):
        NoisyNetClassifier(callbacks=[EarlyStopping()]).fit(X, votes)
    with pytest.raises(TypeError, match="Dataset"):
        NoisyNetClassifier().fit({"x": X}, votes)
