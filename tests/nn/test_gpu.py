import copy
import io
import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from skorch.callbacks import Checkpoint, LoadInitState
from torch.overrides import TorchFunctionMode

from sklearn_iaa.nn import NoisyNetClassifier, _net
from sklearn_iaa.nn._building import optimizer_options

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


@needs_gpu
@pytest.mark.parametrize("mixed_precision", [False, True])
@pytest.mark.parametrize("loss", ["likelihood", "backward", "forward", "posterior"])
def test_auto_trains_on_the_gpu(animals, loss, mixed_precision):
    X, y, votes = animals
    model = NoisyNetClassifier(
        loss=loss, mixed_precision=mixed_precision, max_epochs=30, random_state=0
    )
    assert model.fit(X.astype(np.float32), votes).score(X, y) > 0.9
    assert next(model.module_.parameters()).is_cuda


@needs_gpu
def test_a_gpu_model_predicts_where_there_is_no_gpu(animals):
    X, _, votes = animals
    model = NoisyNetClassifier(max_epochs=5, validation_fraction=0.2).fit(X, votes)
    code = (
        "import pickle, sys; model, X, proba = pickle.load(sys.stdin.buffer);"
        "print(abs(model.predict_proba(X) - proba).max())"
    )
    stored, hidden = (
        pickle.dumps((model, X, model.predict_proba(X))),
        os.environ | {"CUDA_VISIBLE_DEVICES": ""},
    )
    assert (
        float(subprocess.check_output([sys.executable, "-c", code], input=stored, env=hidden))
        < 1e-4
    )


def test_tensors_tagged_as_cuda_load_on_the_cpu(animals, monkeypatch):
    X, _, votes = animals
    model = NoisyNetClassifier(max_epochs=2, validation_fraction=0.2, device="cpu").fit(X, votes)
    expected, model.device_ = model.predict_proba(X), "cuda:99"
    with monkeypatch.context() as patch:
        patch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:99")
        stored, naive = pickle.dumps(model), pickle.dumps(model.module_)
    with pytest.raises(RuntimeError, match="CUDA"):
        pickle.loads(naive)
    assert_allclose(pickle.loads(stored).predict_proba(X), expected)


def as_if_on_a_gpu(animals):
    """Return a model that holds a lambda and a class which cannot be imported."""

    class Tied(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.second = torch.nn.Linear(2, 3), torch.nn.Linear(2, 3)
            self.second.weight, self.squash = self.first.weight, lambda x: x.tanh()

        def forward(self, X):
            return self.squash(self.first(X)) + self.second(X)

    model = NoisyNetClassifier(Tied(), max_epochs=1, warm_start=True).fit(animals[0], animals[2])
    if model.device_ == "cpu":
        model.device_ = "cuda:99"
    return model


@pytest.mark.parametrize("way", ["deepcopy", "cloudpickle"])
def test_a_gpu_model_with_a_lambda_and_a_local_class_can_be_copied(animals, way):
    X, _, votes = animals
    model = as_if_on_a_gpu(animals)
    if way == "deepcopy":
        twin = copy.deepcopy(model)
    else:
        cloudpickle = pytest.importorskip("cloudpickle", reason="cloudpickle is not installed")
        twin = pickle.loads(cloudpickle.dumps(model))
    assert_allclose(twin.predict_proba(X), model.predict_proba(X))
    assert twin.module_.first.weight is twin.module_.second.weight
    assert twin.module_.first.weight is not model.module_.first.weight
    assert len(twin.fit(X, votes).history_) == 2


def test_a_gpu_model_of_the_first_format_opens(animals):
    X, _, votes = animals
    model = NoisyNetClassifier(max_epochs=1, device="cpu").fit(X, votes)
    new = ("refine", "mixup", "warm_start", "_earlier_fit")
    state, file = {k: v for k, v in vars(model).items() if k not in new}, io.BytesIO()
    held = ("module", "module_", "callbacks", "callbacks_", "base_loss", "_routed")
    torch.save({name: state.pop(name) for name in held}, file)
    opened = NoisyNetClassifier.__new__(NoisyNetClassifier)
    opened.__setstate__(
        state | {"_packed": file.getvalue(), "device_": "cuda:99", "_format_version": 1}
    )
    assert_allclose(copy.deepcopy(opened).predict_proba(X), model.predict_proba(X))


@pytest.mark.parametrize("device", ["cuda:99", "mps", "xpu", "hpu", "xla:0", "npu:0"])
def test_a_model_from_any_missing_device_predicts_on_the_cpu(animals, device):
    X, _, votes = animals
    model = NoisyNetClassifier(max_epochs=1, device="cpu").fit(X.astype(np.float32), votes)
    expected, model.device_ = model.predict_proba(X), device
    assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba(X), expected, atol=1e-5)


def test_mixed_precision_acts_on_float64_input(animals):
    X, _, votes = animals
    seen = set()

    class Watching(torch.nn.ReLU):
        def forward(self, hidden):
            seen.add(hidden.dtype)
            return super().forward(hidden)

    model = NoisyNetClassifier(max_epochs=1, mixed_precision=True, module__activation=Watching)
    model.fit(X, votes)
    assert (X.dtype, seen) == (np.float64, {torch.bfloat16})
    model = NoisyNetClassifier(torch.nn.Linear(2, 3).double(), max_epochs=1, mixed_precision=True)
    with pytest.warns(UserWarning, match="does nothing for a float64"):
        model.fit(X, votes)


class WithoutFloat64(TorchFunctionMode):
    """Makes the meta device refuse float64, as Apple's GPUs do."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        if isinstance(result, torch.Tensor) and result.is_meta:
            assert result.dtype != torch.float64
        return result


@pytest.mark.parametrize("loss", ["likelihood", "backward", "forward", "posterior"])
def test_no_float64_reaches_another_device(animals, loss, monkeypatch):
    X, _, votes = animals
    # The meta device holds no values, so whatever is read back from it is made up.
    monkeypatch.setattr(_net, "_warn_if_probabilities", lambda output: None)
    item = torch.Tensor.item
    monkeypatch.setattr(torch.Tensor, "item", lambda self: 1.0 if self.is_meta else item(self))
    model = NoisyNetClassifier(loss=loss, device="meta", max_epochs=1, batch_size=-1)
    with WithoutFloat64():
        model.fit(X, votes, sample_weight=np.ones(300))
    assert next(model.module_.parameters()).is_meta


@pytest.mark.parametrize(
    ("module", "device", "given", "fused"),
    [
        (torch.nn.Linear(2, 2), "cpu", {}, True),
        (torch.nn.Linear(2, 2), "cuda", {}, True),
        (torch.nn.Linear(2, 2), "mps", {}, False),
        (torch.nn.Linear(2, 2), "cpu", {"foreach": True}, False),
        (torch.nn.Linear(2, 2), "cpu", {"differentiable": True}, False),
        (torch.nn.Linear(2, 2, dtype=torch.complex64), "cpu", {}, False),
        (torch.nn.Conv2d(2, 2, 2).to(memory_format=torch.channels_last), "cpu", {}, False),
    ],
)
def test_fused_adam_only_where_it_applies(module, device, given, fused):
    options = optimizer_options(torch.optim.Adam, module, torch.device(device), 1, given)
    assert options.get("fused", False) == fused


@needs_gpu
def test_refining_and_resuming_on_the_gpu(animals, tmp_path):
    X, y, votes = animals
    checkpoint = Checkpoint(monitor=None, dirname=tmp_path)
    model = NoisyNetClassifier(
        refine=True, max_epochs=15, callbacks=[checkpoint, LoadInitState(checkpoint)]
    )
    for _ in range(2):
        model.fit(X, votes, validation=(X, y))
    assert (len(model.history_), model.device_) == (30, "cuda")
    assert model.score(X, y) > 0.9
