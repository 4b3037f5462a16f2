"""What must hold on a device. ``gpu.py`` runs these without pytest, and the tests run them too."""

import os
import pickle
import subprocess
import sys
from tempfile import TemporaryDirectory

import numpy as np
import torch
from numpy.testing import assert_allclose
from sklearn.datasets import make_blobs
from skorch.callbacks import Checkpoint, LoadInitState
from torch.utils.data import TensorDataset

from sklearn_iaa.datasets import simulate_votes
from sklearn_iaa.nn import NoisyNetClassifier

X, Y = make_blobs(300, centers=[[0, 3], [3, 0], [-3, -1]], random_state=0)
VOTES = simulate_votes(Y, 0.6 * np.eye(3) + 0.4 / 3, random_state=0)


def network(device: str, **options: object) -> NoisyNetClassifier:
    settings = {"max_epochs": 6, "lr": 0.01, "module__hidden_layer_sizes": 32, "random_state": 0}
    return NoisyNetClassifier(device=device, **settings | options)


def every_loss_learns(device: str) -> None:
    for loss in "likelihood", "backward", "forward", "posterior":
        for mixed in False, True:
            model = network(device, loss=loss, mixed_precision=mixed)
            assert model.fit(X.astype(np.float32), VOTES).score(X, Y) > 0.9, (loss, mixed)
            assert next(model.module_.parameters()).device.type == device


def tensors_may_be_on_the_device_and_need_gradients(device: str) -> None:
    leaf = torch.tensor(X, dtype=torch.float32, device=device, requires_grad=True)
    # As a network's output is, these features are the end of a graph.
    features = (leaf * 1).bfloat16()
    table = torch.tensor(VOTES.to_wide().to_numpy(float, na_value=np.nan), dtype=torch.bfloat16)
    votes = table.to(device).requires_grad_()
    weight = torch.ones(len(X), device=device, requires_grad=True)
    rounded = features.float().numpy(force=True)
    expected = network(device).fit(rounded, VOTES).predict_proba(rounded)
    for given in features, TensorDataset(features):
        model = network(device).fit(given, votes, sample_weight=weight)
        assert_allclose(model.predict_proba(given), expected, atol=1e-3)
        assert model.score(given, torch.tensor(Y, device=device), weight) > 0.9
    network(device, mixup=1).fit(given, votes, validation=(given, votes))
    assert leaf.grad is None


def timestamps_keep_their_digits(device: str) -> None:
    for stamps in 1.7e9 + 10 * X, (1.7e12 + 100 * X).astype(np.int64):
        for mixed in False, True:
            model = network(device, mixed_precision=mixed).fit(stamps, VOTES)
            assert model.score(stamps, Y) > 0.9, (stamps.dtype, mixed)


def pinned_batches_give_the_same_model(device: str) -> None:
    pinned = {f"iterator_{side}__pin_memory": device == "cuda" for side in ("train", "valid")}
    first, second = (network(device, mixup=1, **options).fit(X, VOTES) for options in ({}, pinned))
    assert_allclose(first.predict_proba(X), second.predict_proba(X), atol=1e-4)


def refining_resumes_from_a_checkpoint(device: str) -> None:
    with TemporaryDirectory() as folder:
        checkpoint = Checkpoint(monitor=None, dirname=folder)
        model = network(device, refine=True, callbacks=[checkpoint, LoadInitState(checkpoint)])
        for _ in range(2):
            model.fit(X, VOTES, validation=(X, Y))
    assert (len(model.history_), model.device_) == (12, device)
    assert model.score(X, Y) > 0.9


def a_pickle_predicts_where_there_is_no_gpu(device: str) -> None:
    model = network(device, validation_fraction=0.2).fit(X, VOTES)
    code = (
        "import pickle, sys; model, X, proba = pickle.load(sys.stdin.buffer);"
        "print(abs(model.predict_proba(X) - proba).max())"
    )
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": "", "PYTHONPATH": os.pathsep.join(sys.path)}
    stored = pickle.dumps((model, X, model.predict_proba(X)))
    gap = subprocess.check_output([sys.executable, "-c", code], input=stored, env=hidden)
    assert float(gap) < 1e-4


CHECKS = [
    every_loss_learns,
    tensors_may_be_on_the_device_and_need_gradients,
    timestamps_keep_their_digits,
    pinned_batches_give_the_same_model,
    refining_resumes_from_a_checkpoint,
    a_pickle_predicts_where_there_is_no_gpu,
]
