import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from sklearn_iaa.nn import NoisyNetClassifier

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
