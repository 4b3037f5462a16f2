import copy
import io
import pickle

import numpy as np
import pytest
import torch
from gpu_checks import CHECKS, a_pickle_predicts_where_there_is_no_gpu
from numpy.testing import assert_allclose
from torch.overrides import TorchFunctionMode

from sklearn_iaa.nn import NoisyNetClassifier, _net
from sklearn_iaa.nn._building import optimizer_options
from sklearn_iaa.nn._data import to_device

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.__name__)
def test_what_must_hold_on_a_device(check, device):
    if device == "cpu" and check is a_pickle_predicts_where_there_is_no_gpu:
        pytest.skip("a model from the CPU has no GPU to lose")
    check(device)


@needs_gpu
def test_auto_takes_the_gpu(animals):
    assert NoisyNetClassifier(max_epochs=1).fit(animals[0], animals[2]).device_ == "cuda"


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


@pytest.fixture
def meta(monkeypatch):
    """The meta device holds no values, so whatever is read back from it is made up."""
    monkeypatch.setattr(_net, "_warn_if_probabilities", lambda output: None)
    item = torch.Tensor.item
    monkeypatch.setattr(torch.Tensor, "item", lambda self: 1.0 if self.is_meta else item(self))


@pytest.mark.parametrize("loss", ["likelihood", "backward", "forward", "posterior"])
def test_no_float64_reaches_another_device(animals, loss, meta):
    X, _, votes = animals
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


def test_mixup_blends_on_the_device(animals, meta, monkeypatch):
    seen, blend = set(), _net._blend
    monkeypatch.setattr(_net, "_blend", lambda X, share: seen.add(X.device.type) or blend(X, share))
    NoisyNetClassifier(device="meta", max_epochs=1, mixup=1).fit(animals[0], animals[2])
    assert seen == {"meta"}


def test_timestamps_are_refused_where_there_is_no_float64(animals):
    with pytest.raises(ValueError, match="StandardScaler"):
        NoisyNetClassifier(device="meta").fit(animals[0] + 1.7e9, animals[2])


@pytest.mark.parametrize(("device", "waits"), [("cuda", False), ("cpu", True)])
def test_only_a_copy_to_the_gpu_goes_on_without_waiting(device, waits, monkeypatch):
    monkeypatch.setattr(torch.Tensor, "to", lambda self, *args, non_blocking: not non_blocking)
    assert to_device({"X": torch.ones(1)}, device, None) == {"X": waits}


def test_prediction_uses_the_loader_and_autocast(animals):
    X, _, votes = animals
    seen = []

    class Watching(torch.nn.ReLU):
        def forward(self, hidden):
            seen.append((hidden.dtype, len(hidden)))
            return super().forward(hidden)

    model = NoisyNetClassifier(max_epochs=1, mixed_precision=True, module__activation=Watching)
    expected = model.fit(X, votes).predict_proba(X)
    seen.clear()
    options = {"batch_size": 200, "shuffle": True, "drop_last": True}
    model.set_params(**{f"iterator_valid__{name}": value for name, value in options.items()})
    assert_allclose(model.predict_proba(X), expected, atol=0.01)
    assert seen == [(torch.bfloat16, 200), (torch.bfloat16, 100)]
    with pytest.raises(ValueError, match="num_workers"):
        model.set_params(iterator_valid__num_workers=-1).predict(X)
