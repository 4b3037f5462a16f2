"""What one release pickles, every later one opens.

After a change of format, run this file as a module to add that format's sample. The older
samples stay as they are.
"""

import pickle
import pickletools
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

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
    Project,
    SoftLabelClassifier,
    _pickling,
    crowdkit,
)
from sklearn_iaa._annotations import contents_of
from sklearn_iaa.datasets import make_bands, simulate_votes
from sklearn_iaa.io import read_annotations

from .matrices import uniform

STORED = Path(__file__).with_name("stored")
FORMAT_1_AGGREGATORS = "Aggregator", "DawidSkene", "MajorityVote", "OneCoinDawidSkene"
VERSIONS = range(1, _pickling.FORMAT_VERSION + 1)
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


def frames_sample():
    """The crowd-kit classes, which hold pandas frames as their fitted attributes."""
    frame = make_votes().to_long()
    models = [getattr(crowdkit, name)().fit(frame) for name in FORMAT_1_AGGREGATORS]
    return {
        "rows": frame.to_numpy().tolist(),
        "models": models,
        "labels": [model.labels_.to_dict() for model in models],
        "skills": [model.skills_.to_dict() for model in models],
        "proba": [model.predict_proba(frame).to_numpy().tolist() for model in models],
    }


def classifier_sample():
    noise = AnnotatorNoiseEstimator()
    model = SoftLabelClassifier(GaussianNB(), noise=noise, refine=1, random_state=0)
    model.fit(X, make_votes())
    return {
        "model": model,
        "proba": model.predict_proba(X).tolist(),
        "label_proba": model.label_proba_.tolist(),
        "skills": model.noise_.skills_.tolist(),
    }


def sources_sample():
    """Annotations from counts and from a file, which carry other fields than a table's."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "votes.csv")
        path.write_text("id,a,b,c,gold\nq1,Cat,cat,dog,cat\nq2,dog,,dog,\nq3,cat,NA,cat,\n")
        read = read_annotations(path)
    counted = Annotations.from_counts([[3, 1], [0, 2], [0, 0]], classes=["y", "n"], gold={1: "y"})
    return [
        {
            "votes": votes,
            "items": votes.items.tolist(),
            "counts": votes.counts.tolist(),
            "gold": votes.gold.tolist(),
            "summary": votes.summary,
        }
        for votes in (read, counted)
    ]


def annotator_sample():
    """Per-annotator models of several kinds, with what they say of votes they never saw."""
    rng, cases = np.random.RandomState(1), []
    for n_classes, signals in (3, [0.9, 0.7, 0.6, 0.5, 0.1]), (4, [0.6] * 5):
        T = [uniform(n_classes, signal) for signal in signals]
        table = simulate_votes(rng.randint(n_classes, size=260), T, random_state=rng).to_wide()
        if len(set(signals)) > 1:
            table[5] = table[2]
        table = table.mask(rng.uniform(size=table.shape) < 0.2)
        noise = AnnotatorNoiseEstimator().fit(table[:220])
        new = Annotations.from_wide(table[220:].rename(columns={0: 99}))
        counted = Annotations.from_counts(new.counts)
        cases += [(noise, votes) for votes in (new, counted)]
    return [
        {
            "noise": noise,
            "votes": votes,
            "proba": PosteriorLabeler().fit_transform(noise.transform(votes)).tolist(),
            "score": noise.score(votes),
            "matrix": noise.annotator_T_[1].tolist(),
        }
        for noise, votes in cases
    ]


def corrected_sample():
    """What format 2 added: scales, the correction by gold, slices, and more aggregators."""
    rng = np.random.RandomState(2)
    truth = rng.randint(3, size=240)
    T = [uniform(3, signal) for signal in (0.9, 0.7, 0.6, 0.5, 0)]
    names = np.array(["low", "mid", "high"], dtype=object)
    table = simulate_votes(names[truth], T, random_state=rng).to_wide()
    table[5] = pd.Series("high", np.flatnonzero(truth == 2)[::2])
    gold = pd.Series(names[truth[:40]])
    cases = [
        (AnnotatorNoiseEstimator(), table),
        (AnnotatorNoiseEstimator(), table[[1]]),
        (NoiseTransitionEstimator(), table[[1]]),
    ]
    read = [Annotations.from_wide(part, order=list(names), gold=gold) for _, part in cases]
    labelers = [PosteriorLabeler(noise).fit(v) for (noise, _), v in zip(cases, read, strict=True)]
    frame = make_votes().to_long()
    models = [kind().fit(frame) for kind in (crowdkit.GLAD, crowdkit.MACE, crowdkit.Wawa)]
    models += [crowdkit.GoldMajorityVote().fit(frame, pd.Series(np.array(["no", "yes"])[y[:30]]))]
    ticked = frame.drop_duplicates(["task", "worker"])
    models += [crowdkit.BinaryRelevance().fit(ticked.assign(label=[[v] for v in ticked["label"]]))]
    return {
        "votes": read,
        "labelers": labelers,
        "proba": [one.transform(v).tolist() for one, v in zip(labelers, read, strict=True)],
        "models": models,
        "fitted": [fitted_tables(model) for model in models],
    }


def probabilities_sample():
    """What format 3 added: probabilities, an order of rows that was ours, tie-breaks, samples."""
    rng, names = np.random.RandomState(3), np.array(["no", "yes"], dtype=object)
    table = make_votes().to_long()
    table["task"] = "item" + table["task"].astype(str)
    table["sure"] = np.where(table["worker"] == 0, rng.uniform(0.5, 1, len(table)), np.nan)
    model = np.array([rng.dirichlet(1 + 3 * np.eye(2)[truth]) for truth in y])
    model = pd.DataFrame(model, [f"item{i}" for i in range(len(y))], names)
    votes = Annotations.from_long(table, confidence="sure").with_proba({"model": model})
    checked = votes.with_gold(pd.Series(names[y], model.index)[:30])
    labelers = [PosteriorLabeler().fit(each) for each in (votes, checked)]
    ties = simulate_votes(y, uniform(2, 0.6), n_annotators=3, random_state=rng).to_wide()
    ties[2] = ties[2].mask(ties[0] == ties[1])
    project = Project(table.drop(columns="sure"))
    sheet = project.review(30, random=True).to_frame()
    sheet["gold"] = sheet["item"].map(pd.Series(names[y], model.index))
    return {
        "votes": votes,
        "stated": votes.to_long().filter(like="proba_").to_numpy().tolist(),
        "evidence": labelers[0].noise_.transform(votes),
        "labelers": labelers,
        "proba": [labeler.transform(votes).tolist() for labeler in labelers],
        "reviewed": project.with_gold(sheet).questions["label"],
        "drawn": sorted(sheet["item"]),
        "ties": ties.to_numpy().tolist(),
        "incremental": NoiseTransitionEstimator().partial_fit(ties[:10].to_numpy()),
    }


def fitted_tables(model):
    tables = {name: getattr(model, name, None) for name in ("labels_", "skills_")}
    return {name: table.tolist() for name, table in tables.items() if table is not None}


def network_sample():
    from sklearn_iaa.nn import NoisyNetClassifier

    model = NoisyNetClassifier(
        loss="backward", max_epochs=2, module__hidden_layer_sizes=4, random_state=0
    ).fit(X, make_votes())
    return {"model": model, "proba": model.predict_proba(X).tolist()}


SAMPLES = {
    "core": core_sample,
    "frames": frames_sample,
    "classifier": classifier_sample,
    "sources": sources_sample,
    "annotator": annotator_sample,
    "corrected": corrected_sample,
    "probabilities": probabilities_sample,
    "network": network_sample,
}


@cache
def stored_bytes(name, version):
    return (STORED / f"{name}-{version}.pickle").read_bytes()


def load(name, version):
    return pickle.loads(stored_bytes(name, version))


@pytest.mark.parametrize("version", VERSIONS)
def test_stored_aggregators_predict_as_they_did(version):
    stored = load("frames", version)
    frame = pd.DataFrame(stored["rows"], columns=["task", "worker", "label"])
    for index, model in enumerate(stored["models"]):
        assert model.labels_.to_dict() == stored["labels"][index]
        assert model.skills_.to_dict() == stored["skills"][index]
        assert_allclose(model.predict_proba(frame), stored["proba"][index])


@pytest.mark.parametrize("version", VERSIONS)
def test_a_stored_classifier_predicts_as_it_did(version):
    stored = load("classifier", version)
    assert_allclose(stored["model"].predict_proba(X), stored["proba"])
    assert_allclose(stored["model"].label_proba_, stored["label_proba"])
    assert_allclose(stored["model"].noise_.skills_, stored["skills"])


@pytest.mark.parametrize("version", VERSIONS)
def test_stored_votes_from_a_file_and_from_counts_open_whole(version):
    for stored in load("sources", version):
        votes = stored["votes"]
        assert votes.items.tolist() == stored["items"]
        assert votes.counts.tolist() == stored["counts"]
        assert (votes.gold.tolist(), votes.summary) == (stored["gold"], stored["summary"])


@pytest.mark.parametrize("version", VERSIONS)
def test_stored_annotator_models_label_new_votes_as_they_did(version):
    for stored in load("annotator", version):
        # Once more through pickle, since users store again what they have opened.
        for noise in stored["noise"], pickle.loads(pickle.dumps(stored["noise"])):
            evidence = noise.transform(stored["votes"])
            assert_allclose(PosteriorLabeler().fit_transform(evidence), stored["proba"])
            assert noise.score(stored["votes"]) == pytest.approx(stored["score"])
            assert_allclose(noise.annotator_T_[1], stored["matrix"])


@pytest.mark.parametrize("version", VERSIONS)
def test_stored_votes_and_noise_models_open_whole(version):
    stored = load("core", version)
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


@pytest.mark.parametrize("version", VERSIONS)
def test_a_stored_network_predicts_as_it_did(version):
    pytest.importorskip("skorch")
    stored = load("network", version)
    assert_allclose(stored["model"].predict_proba(X), stored["proba"], atol=1e-6)
    assert len(stored["model"].history_) == 2


@pytest.mark.parametrize("version", VERSIONS[1:])
def test_stored_scales_corrections_and_newer_aggregators_open_whole(version):
    stored = load("corrected", version)
    for votes, labeler, proba in zip(*map(stored.get, ["votes", "labelers", "proba"]), strict=True):
        assert votes.order.tolist() == ["low", "mid", "high"]
        assert_allclose(labeler.transform(votes), proba)
    assert all(stored["fitted"])
    assert [fitted_tables(model) for model in stored["models"]] == stored["fitted"]


@pytest.mark.parametrize("version", VERSIONS[2:])
def test_stored_probabilities_and_tie_breaks_open_whole(version):
    stored = load("probabilities", version)
    votes, ties = stored["votes"], np.array(stored["ties"], dtype=float)
    assert_allclose(votes.to_long().filter(like="proba_"), stored["stated"])
    for labeler, proba in zip(stored["labelers"], stored["proba"], strict=True):
        assert_allclose(labeler.transform(votes), proba)
    assert_allclose(stored["evidence"].posterior(), stored["proba"][0])
    with pytest.raises(ValueError, match="align"):
        votes.with_gold(votes.majority)
    drawn = contents_of(stored["reviewed"]).drawn
    assert sorted(drawn.items[drawn.is_drawn]) == stored["drawn"]
    first_two = NoiseTransitionEstimator().fit(ties[:, :2])
    assert_allclose(stored["incremental"].partial_fit(ties[10:]).M_, first_two.M_)


def keys_of(thing):
    """Return the path of every key in the stored states of our objects inside ``thing``."""
    if type(thing).__module__.startswith("sklearn_iaa"):
        state = thing.__getstate__()
        return {(type(thing).__name__, *path) for path in keys_of(state)}
    if isinstance(thing, list | tuple):
        return set().union(*map(keys_of, thing))
    if not isinstance(thing, dict):
        return set()
    named = {key: value for key, value in thing.items() if isinstance(key, str)}
    return {(key, *path) for key, value in named.items() for path in {(), *keys_of(value)}}


@pytest.mark.parametrize("name", [name for name in SAMPLES if name != "network"])
def test_what_is_stored_changes_only_with_the_format(name):
    assert keys_of(SAMPLES[name]()) == keys_of(load(name, _pickling.FORMAT_VERSION))


def test_pickles_name_no_private_module():
    votes = make_votes()
    frame = votes.to_long()
    things = [core_sample(), SoftLabelClassifier(GaussianNB(), refine=1).fit(X, votes)]
    things += [getattr(crowdkit, name)().fit(frame) for name in FORMAT_1_AGGREGATORS]
    things += [network_sample()] if find_spec("skorch") else []
    texts = {text for _, text, _ in pickletools.genops(pickle.dumps(things)) if type(text) is str}
    modules = {text.partition(":")[0] for text in texts if text.startswith("sklearn_iaa")}
    assert modules - {"sklearn_iaa.nn"} == {"sklearn_iaa", "sklearn_iaa.crowdkit"}


@pytest.mark.parametrize("name", ["votes", "evidence", "labelers"])
def test_a_newer_format_is_refused(name, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(_pickling, "FORMAT_VERSION", _pickling.FORMAT_VERSION + 1)
        stored = pickle.dumps(core_sample()[name])
    with pytest.raises(ValueError, match="Upgrade sklearn_iaa"):
        pickle.loads(stored)


if __name__ == "__main__":
    for name, sample in SAMPLES.items():
        if not (path := STORED / f"{name}-{_pickling.FORMAT_VERSION}.pickle").exists():
            path.write_bytes(pickle.dumps(sample()))
