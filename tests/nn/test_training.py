"""Refinement, mixup, validation sets, warm starts, checkpoints and samplers."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from skorch.callbacks import Checkpoint, LoadInitState, LRScheduler, TrainEndCheckpoint
from torch.utils.data import BatchSampler, SequentialSampler

from sklearn_iaa import Annotations, AnnotatorNoiseEstimator, KnownNoise, NoiseTransitionEstimator
from sklearn_iaa.exceptions import InputWarning
from sklearn_iaa.nn import LikelihoodLoss

from ..learning.crowds import one_vote_each, one_vote_from_rules, rare_class
from .test_classifier import quick


class Recording(torch.nn.Linear):
    """Keeps the batches that it is given, in training and otherwise."""

    def __init__(self, n_features, n_classes):
        super().__init__(n_features, n_classes)
        self.trained, self.validated = [], []

    def forward(self, X):
        (self.trained if self.training else self.validated).append(X.clone())
        return super().forward(X)


@pytest.mark.parametrize("options", [{}, {"mixup": 1}, {"noise": NoiseTransitionEstimator()}])
def test_refine_learns_from_one_vote_an_item(options):
    X, y, votes = one_vote_each()
    with pytest.warns(InputWarning, match="refine"):
        as_clean = quick(max_epochs=4, refine=False).fit(X, votes).score(X, y)
    model = quick(max_epochs=20, module__hidden_layer_sizes=16, **options)
    assert model.fit(X, votes).score(X, y) > 0.93 > 0.85 > as_clean
    assert model.noise_ is None
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("y", [["a"] * 4, [["a", "a"]] * 4])
def test_refine_has_nothing_to_do_with_one_class(y):
    assert quick(refine=True).fit(np.eye(4), y).predict(np.eye(4)).tolist() == ["a"] * 4


def test_refine_keeps_what_rules_say():
    X, y, votes = one_vote_from_rules()
    model = quick(refine=True, max_epochs=20, module__hidden_layer_sizes=16).fit(X, votes)
    assert model.predict_proba(X)[np.arange(900), y].mean() > 0.8


@pytest.mark.parametrize("loss", ["likelihood", "posterior"])
def test_refine_moves_the_training_targets_alone(animals, loss):
    X, _, votes = animals
    still = quick(loss=loss, refine=True, mixup=0, lr=0, validation_fraction=0.3, max_epochs=2)
    history = still.fit(X, votes).history_
    assert history[0, "valid_loss"] == history[1, "valid_loss"]
    assert history[0, "train_loss"] != pytest.approx(history[1, "train_loss"], rel=1e-6)
    with pytest.raises(ValueError, match="needs the votes themselves"):
        still.fit(X, still.noise_.transform(votes))


def test_mixup_weighs_each_items_votes_by_its_share_of_the_blend():
    votes = [[0, 0], [1, 1], [0, 1], [1, 1]] * 5
    model = quick(Recording, mixup=1, lr=0, max_epochs=1, noise=KnownNoise(kappa=0.5)).fit(
        np.eye(20), votes
    )
    (blends,) = model.module_.trained
    assert ((blends > 0).sum(1) == 2).all()
    evidence = torch.tensor(model.noise_.transform(votes).log_likelihood)
    evidence -= evidence.max(1, keepdim=True).values
    # The blend of one-hot features spells out each item's share.
    losses = [
        LikelihoodLoss(reduction="none")(z.expand(20, 2), evidence) for z in model.module_(blends)
    ]
    expected = (blends * torch.stack(losses)).sum(1).mean().item()
    assert model.history_[0, "train_loss"] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("n_features", "blends"), [(2, False), (40, True)])
def test_the_default_blends_only_items_that_it_could_memorise(animals, n_features, blends):
    X, _, votes = animals
    X = np.tile(X, n_features // 2)
    default, on, off = (quick(max_epochs=2, mixup=m).fit(X, votes) for m in ("auto", 1, 0))
    same, other = (on, off) if blends else (off, on)
    assert_array_equal(default.predict_proba(X), same.predict_proba(X))
    assert not np.allclose(default.predict_proba(X), other.predict_proba(X))


@pytest.mark.parametrize("loss", ["posterior", "forward", "backward"])
def test_the_papers_losses_are_not_refined_by_default(animals, loss):
    X, _, votes = animals
    default, plain = (quick(loss=loss, max_epochs=3, refine=r) for r in ("auto", False))
    assert_array_equal(default.fit(X, votes).predict_proba(X), plain.fit(X, votes).predict_proba(X))


def test_the_default_finds_a_rare_class():
    X, y, votes = rare_class()
    default, by_majority = (quick(loss=loss).fit(X, votes) for loss in ("likelihood", "majority"))
    assert default.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.25)
    assert by_majority.predict_proba(X)[:, 1].mean() > 1.5 * y.mean()


def test_mixup_keeps_pixels_and_refuses_ids(animals):
    X, _, votes = animals

    class Pixels(torch.nn.Linear):
        def forward(self, X):
            assert X.dtype == torch.uint8
            return super().forward(X / 255)

    quick(Pixels(2, 3), mixup=1, max_epochs=1).fit((X * 10 + 128).astype(np.uint8), votes)
    with pytest.raises(ValueError, match="not token ids"):
        quick(mixup=1).fit(X.astype(int), votes)
    quick(refine=True, max_epochs=2).fit(X.astype(int), votes)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"loss": "posterior"},
        {"loss": "backward"},
        {"loss": "forward", "aggregation": "posterior"},
    ],
    ids=str,
)
def test_a_validation_set_is_scored_as_training_items_are(animals, options):
    X, y, votes = animals
    still = quick(lr=0, max_epochs=1, **options)
    history = still.fit(X, votes, validation=(X[::-1], votes[::-1])).history_
    # Only the ties of an aggregation are drawn anew.
    tolerance = 0.01 if "aggregation" in options else 1e-9
    assert history[0, "valid_loss"] == pytest.approx(history[0, "train_loss"], rel=tolerance)
    clean = still.fit(X, votes, validation=(X, y)).history_[0, "valid_loss"]
    truth = still.predict_log_proba(X)[y[:, None] == still.classes_]
    assert clean == pytest.approx(-truth.mean())


def test_a_validation_set_is_neither_augmented_nor_trained_on(animals):
    X, _, votes = animals

    class Augmented(torch.utils.data.Dataset):
        def __len__(self):
            return 200

        def __getitem__(self, row):
            return torch.from_numpy(X[row]) + torch.randn(2)

    model = quick(
        Recording, mixup=1, patience=2, lr=0.5, max_epochs=50, batch_size=-1, refine=False
    )
    held = votes[200:]
    model.fit(Augmented(), votes[:200], validation=(X[200:], held))
    assert 2 < len(model.history_) < 50
    for batch in model.module_.validated:
        assert_allclose(batch, X[200:][held.n_votes > 0], rtol=1e-6)
    assert len(model.module_.trained[0]) == np.count_nonzero(votes.n_votes[:200])
    assert_allclose(model.noise_.T_, AnnotatorNoiseEstimator().fit(votes[:200]).T_)


def test_bad_validation_sets(animals):
    X, y, votes = animals
    with pytest.raises(TypeError, match=r"expected \(X, y\)"):
        quick().fit(X, votes, validation=X)
    with pytest.raises(ValueError, match="one of them"):
        quick(validation_fraction=0.2).fit(X, votes, validation=(X, y))
    for validation, message in [
        ((X[:5], y), "lengths"),
        ((X[:, :1], y), "features"),
        ((X[:1], ["ant"]), "not among the classes"),
        ((X[votes.n_votes == 0], votes[votes.n_votes == 0]), "No validation item"),
    ]:
        with pytest.raises(ValueError, match=message):
            quick().fit(X, votes, validation=validation)


def test_two_warm_fits_are_one_long_fit(animals):
    X, _, votes = animals
    schedule = [LRScheduler("LambdaLR", lr_lambda=np.exp2)]
    for options in {}, {"callbacks": schedule, "lr": 0.001}:
        long = quick(batch_size=-1, max_epochs=6, validation_fraction=0.3, **options)
        warm = clone(long).set_params(max_epochs=3, warm_start=True).fit(X, votes)
        warm = pickle.loads(pickle.dumps(warm)).set_params(random_state=None).fit(X, votes)
        long.fit(X, votes)
        assert warm.history_[:, "epoch"] == [1, 2, 3, 4, 5, 6]
        assert_allclose(warm.history_[:, "valid_loss"], long.history_[:, "valid_loss"])


def test_a_warm_start_takes_new_settings_and_keeps_its_classes(animals):
    X, y, votes = animals
    model = quick(warm_start=True, max_epochs=2).fit(X, votes)
    before, without_cats = model.predict_proba(X), y != "cat"
    pairs = Annotations.from_wide(np.column_stack([y, y])[without_cats])
    model.set_params(lr=0).fit(X[without_cats], pairs)
    assert_array_equal(model.predict_proba(X), before)
    with pytest.raises(ValueError, match="not among the classes"):
        model.fit(X[:1], [["ant", "ant"]])
    with pytest.raises(ValueError, match="NaN or infinite"):
        model.set_params(lr=1e300, optimizer=torch.optim.SGD).fit(X, votes)
    assert_array_equal(model.predict_proba(X), before)
    assert len(model.history_) == 4


@pytest.mark.parametrize(
    "change",
    [{"optimizer__amsgrad": True}, {"optimizer__param_groups": [("layers.2.*", {"lr": 0.1})]}],
    ids=str,
)
def test_a_warm_start_drops_momentum_that_no_longer_fits(animals, change):
    X, _, votes = animals
    kept, never_kept = (quick(max_epochs=1, warm_start=on).fit(X, votes) for on in (True, False))
    for model in kept, never_kept:
        model.set_params(warm_start=True, **change).fit(X, votes)
    assert_array_equal(kept.predict_proba(X), never_kept.predict_proba(X))


@pytest.mark.filterwarnings("ignore:The labels overrule")
def test_validation_items_may_have_other_annotators(animals):
    X, _, votes = animals
    table = votes.to_wide()
    table.iloc[:, 0] = table.iloc[::-1, 0].to_numpy()  # so that the annotators differ
    fewer = table.iloc[:, :0:-1]
    for noise, train, held_out in [
        (AnnotatorNoiseEstimator(), table, fewer),
        (NoiseTransitionEstimator(), table.to_numpy(), fewer.to_numpy()),
    ]:
        raw, read = (
            quick(max_epochs=1, noise=noise).fit(X, train, validation=(X, given)).history_
            for given in (held_out, Annotations.from_wide(fewer))
        )
        assert raw[-1, "valid_loss"] == pytest.approx(read[-1, "valid_loss"])
    with pytest.raises(ValueError, match="expecting"):
        quick(noise=AnnotatorNoiseEstimator()).fit(X, train, validation=(X, held_out))


def test_a_model_from_the_first_release_can_be_trained_on():
    from ..test_pickling import X, make_votes

    stored = pickle.loads((Path(__file__).parents[1] / "stored/network-1.pickle").read_bytes())
    model = stored["model"]
    assert [model.get_params()[k] for k in ("refine", "mixup", "warm_start")] == [
        False,
        "auto",
        False,
    ]
    assert len(model.set_params(warm_start=True).fit(X, make_votes()).history_) == 4


@pytest.mark.parametrize("options", [{}, {"loss": "forward", "lr": np.float64(0.01)}], ids=str)
def test_resuming_from_a_checkpoint(animals, tmp_path, options):
    X, _, votes = animals
    checkpoint = Checkpoint(monitor=None, dirname=tmp_path)
    model = quick(batch_size=-1, max_epochs=2, **options)
    model.set_params(callbacks=[checkpoint, LoadInitState(checkpoint)]).fit(X, votes)
    resumed = clone(model).fit(X, votes)
    long = quick(batch_size=-1, max_epochs=4, **options).fit(X, votes)
    assert_allclose(resumed.predict_proba(X), long.predict_proba(X))


def test_a_later_fit_resumes_from_the_end_of_training(animals, tmp_path):
    X, _, votes = animals
    end = TrainEndCheckpoint(dirname=tmp_path)
    quick(batch_size=-1, max_epochs=2, callbacks=[end]).fit(X, votes)
    resumed = quick(batch_size=-1, max_epochs=2, callbacks=[LoadInitState(end)]).fit(X, votes)
    long = quick(batch_size=-1, max_epochs=4).fit(X, votes)
    assert_allclose(resumed.predict_proba(X), long.predict_proba(X))


def test_a_sampler_counts_the_items_that_are_trained_on(animals):
    _, _, votes = animals
    X, voted = np.arange(300.0)[:, None], np.flatnonzero(votes.n_votes)
    model = quick(Recording, iterator_train__sampler=range(len(voted)), max_epochs=1)
    assert torch.cat(model.fit(X, votes).module_.trained).flatten().tolist() == voted.tolist()


def test_samplers_that_reach_further_name_rows_of_x(animals):
    _, _, votes = animals
    X, voted = np.arange(300.0)[:, None], np.flatnonzero(votes.n_votes)
    by_hundreds = BatchSampler(SequentialSampler(X), 100, drop_last=False)
    model = quick(Recording, iterator_train__batch_sampler=by_hundreds, max_epochs=1)
    batches = model.fit(X, votes).module_.trained
    assert [batch.flatten().tolist() for batch in batches] == [
        voted[voted // 100 == k].tolist() for k in range(3)
    ]
    model = quick(Recording, iterator_train__sampler=range(299, -1, -1), max_epochs=1)
    assert torch.cat(model.fit(X, votes).module_.trained).flatten().tolist() == voted[::-1].tolist()
