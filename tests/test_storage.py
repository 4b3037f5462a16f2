"""What one release pickles, every later one opens.

After a change of format, run this file as a module to add that format's sample. The older
samples stay as they are.
"""

import pickle
import pickletools
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.naive_bayes import GaussianNB

from sklearn_iaa import (
    Annotations,
    AnnotatorNoiseEstimator,
    KnownNoise,
    NoiseTransitionEstimator,
    PosteriorLabeler,
    SoftLabelClassifier,
    _storage,
    crowdkit,
)
from sklearn_iaa.datasets import make_bands, simulate_votes

from .matrices import uniform

STORED = Path(__file__).with_name("stored")
X, y = make_bands(100, prior=[0.5, 0.5], random_state=0)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def make_votes():
    """Simulate votes with gaps, a copier, a repeat and gold."""
    T = [uniform(2, signal) for signal in (0.9, 0.8, 0.6, 0.5, 0)]
    table = simulate_votes(
        np.array(["no", "yes"])[y], T, votes_per_item=4, random_state=0
    ).to_long()
    table = pd.concat([table, table[table["worker"] == 3].assign(worker=5), table[:1]])
    return Annotations.from_long(table, gold={7: "yes"})


def core_sample():
    votes = make_votes()
    models = NoiseTransitionEstimator(), AnnotatorNoiseEstimator(), KnownNoise(kappa=0.5)
    labelers = [PosteriorLabeler(noise).fit(votes) for noise in models]
    return {
        "votes": votes,
        "rows": votes.to_long().to_numpy().tolist(),
        "summary": votes.summary,
        "evidence": labelers[1].noise_.transform(votes),
        "labelers": labelers,
        "proba": [labeler.transform(votes).tolist() for labeler in labelers],
    }


def network_sample():
    from sklearn_iaa.nn import NoisyNetClassifier

    model = NoisyNetClassifier(
        loss="backward", max_epochs=2, module__hidden_layer_sizes=4, random_state=0
    ).fit(X, make_votes())
    return {"model": model, "proba": model.predict_proba(X).tolist()}


@pytest.mark.parametrize("version", range(1, _storage.FORMAT_VERSION + 1))
def test_stored_votes_and_noise_models_open_whole(version):
    stored = pickle.loads((STORED / f"core-{version}.pickle").read_bytes())
    votes = stored["votes"]
    assert votes.to_long().to_numpy().tolist() == stored["rows"]
    assert (votes.summary, votes.gold[7]) == (stored["summary"], "yes")
    for labeler, proba in zip(stored["labelers"], stored["proba"], strict=True):
        assert_allclose(labeler.transform(votes), proba)
    assert_allclose(PosteriorLabeler().fit_transform(stored["evidence"]), stored["proba"][1])
    shared, per_annotator, _ = (labeler.noise_ for labeler in stored["labelers"])
    assert per_annotator.correlated_pairs_.iloc[0].tolist()[:2] == [3, 5]
    M = shared.M_
    assert_allclose(shared.partial_fit(votes).M_, M)


@pytest.mark.parametrize("version", range(1, _storage.FORMAT_VERSION + 1))
def test_a_stored_network_predicts_as_it_did(version):
    pytest.importorskip("skorch")
    stored = pickle.loads((STORED / f"network-{version}.pickle").read_bytes())
    assert_allclose(stored["model"].predict_proba(X), stored["proba"], atol=1e-6)
    assert len(stored["model"].history_) == 2


def test_pickles_name_no_private_module():
    votes = make_votes()
    frame = votes.to_long()
    things = [core_sample(), SoftLabelClassifier(GaussianNB(), refine=1).fit(X, votes)]
    things += [getattr(crowdkit, name)().fit(frame) for name in crowdkit.__all__]
    things += [network_sample()] if find_spec("skorch") else []
    texts = {text for _, text, _ in pickletools.genops(pickle.dumps(things)) if type(text) is str}
    modules = {text for text in texts if text.startswith("sklearn_iaa")}
    assert modules - {"sklearn_iaa.nn"} == {"sklearn_iaa", "sklearn_iaa.crowdkit"}


@pytest.mark.parametrize("name", ["votes", "evidence", "labelers"])
def test_a_newer_format_is_refused(name, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(_storage, "FORMAT_VERSION", _storage.FORMAT_VERSION + 1)
        stored = pickle.dumps(core_sample()[name])
    with pytest.raises(ValueError, match="Upgrade sklearn_iaa"):
        pickle.loads(stored)


if __name__ == "__main__":
    for name, sample in ("core", core_sample), ("network", network_sample):
        with (STORED / f"{name}-{_storage.FORMAT_VERSION}.pickle").open("xb") as file:
            pickle.dump(sample(), file)
