"""Confidences and probabilities in files."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from sklearn_iaa import Project
from sklearn_iaa.exceptions import InputWarning
from sklearn_iaa.io import read_annotations

RNG, N, PETS = np.random.default_rng(0), 30, np.array(["cat", "dog", "emu"])
PROBA = np.array([[RNG.dirichlet(1 + 4 * np.eye(3)[i % 3]) for i in range(N)] for _ in "ab"])
LONG = pd.DataFrame({"id": np.tile(range(N), 2), "judge": np.repeat(["gpt", "opus"], N)})
LONG["label"], SURE = PETS[PROBA.argmax(axis=2).ravel()], PROBA.max(axis=2)
VECTORS = pd.DataFrame(PROBA.reshape(-1, 3), columns=PETS).add_prefix("p_")
WIDE = LONG.pivot(index="id", columns="judge", values="label").reset_index()


def stated(votes):
    """Return the probabilities, of shape (voters, items, classes)."""
    table = votes.to_long().astype({"task": int}).sort_values(["worker", "task"])
    return table.filter(like="proba_").to_numpy().reshape(-1, N, 3)


@pytest.mark.parametrize(
    "written", [lambda p: p, lambda p: 100 * p, lambda p: [f"{100 * x:.6f} %" for x in p]]
)
def test_confidence_as_a_share_or_a_percentage(save, written):
    long = LONG.assign(sure=written(SURE.ravel()))
    wide = WIDE.assign(gpt_conf=written(SURE[0]), opus_conf=written(SURE[1]))
    for table, option in (long, "sure"), (wide, "*_conf"):
        found = stated(read_annotations(save(table), confidence=option))
        assert_allclose(found.max(axis=2), SURE, atol=1e-7)
        assert (found.argmax(axis=2) == PROBA.argmax(axis=2)).all()


@pytest.mark.parametrize("unit", [1, 100])
@pytest.mark.parametrize("has_labels", [True, False])
def test_a_column_for_each_class(save, unit, has_labels):
    long = LONG.drop(columns=["label"] * (not has_labels)).join(unit * VECTORS)
    own = {
        f"{w}_p_{c}": unit * PROBA[i, :, k]
        for i, w in enumerate(WIDE.columns[1:])
        for k, c in enumerate(PETS)
    }
    wide = (WIDE if has_labels else WIDE[["id"]]).assign(**own)
    for table in long, wide:
        votes = read_annotations(save(table), proba="*p_*")
        assert (len(votes.annotators), votes.classes.tolist()) == (2, PETS.tolist())
        assert_allclose(stated(votes), PROBA)


def test_a_model_beside_people_and_a_vote_without_a_confidence(save):
    votes = read_annotations(save(WIDE.join(VECTORS[:N].add_prefix("net_"))), proba="net_*")
    assert (votes.summary["votes"], votes.summary["probabilities"]) == (3 * N, N)
    table = LONG.assign(sure=np.where(LONG["judge"] == "gpt", SURE.ravel(), np.nan))
    assert read_annotations(save(table), confidence="sure").summary["probabilities"] == N


def test_columns_that_do_not_name_their_classes(save):
    path = save(LONG.join(VECTORS.set_axis(["p0", "p1", "p2"], axis=1)))
    with pytest.raises(ValueError, match="classes="):
        read_annotations(path, proba="p?")
    assert_allclose(stated(read_annotations(path, proba="p?", classes=PETS)), PROBA)


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (-0.2, "Row 7 holds '-0.2' under 'p_cat'"),
        (3.5, "Row 7 .*logits"),
        ("high", "Row 7"),
        (1, r"\b7\b"),
    ],
)
def test_a_value_that_is_no_probability_names_its_row(save, value, message):
    table = LONG.join(VECTORS).astype(object)
    table.loc[5, "p_cat"] = value
    with pytest.raises(ValueError, match=message):
        read_annotations(save(table), proba="p_*")


def test_very_small_probabilities(save):
    path = save("id,judge,p0,p1\n1,a,5e-05,0.99995\n1,b,1,1.5E-120\n2,a,0.5,0.5\n2,b,0,1\n")
    found = read_annotations(path, proba="p*").to_long()["proba_0"]
    assert_allclose(found, [5e-05, 1, 0.5, 0])


def test_a_scale_is_no_percentage(save):
    with pytest.raises(ValueError, match="scale such as 1 to 5"):
        read_annotations(save(LONG.assign(sure=1 + LONG.index % 5)), confidence="sure")


def test_columns_that_look_like_probabilities_are_pointed_out(save):
    tables = {
        "confidence='confidence'": LONG.assign(confidence=SURE.ravel().round(1)),
        "confidence='gpt_conf'": WIDE.assign(gpt_conf=(100 * SURE[0]).round()),
        r"proba='p_\*'": LONG.join(VECTORS),
    }
    for option, table in tables.items():
        with pytest.warns(InputWarning, match=option):
            assert read_annotations(save(table)).summary["votes"] == 2 * N


def test_a_judge_that_is_sampled_several_times_is_one_voter():
    samples = [(i, "gpt", RNG.choice(PETS, p=PROBA[0, i])) for i in range(N) for _ in range(5)]
    table = pd.DataFrame(samples, columns=["id", "judge", "label"])
    votes = read_annotations(table)
    assert votes.annotators.tolist() == ["gpt"]
    assert_allclose(votes.counts, pd.crosstab(table["id"], table["label"]) / 5)
    with pytest.raises(
        ValueError, match=r"item='id', annotator='judge', label='label' +# 150 votes"
    ):
        read_annotations(table.assign(sample=table.index % 5))
    assert Project(table).labels()["confidence"].mean() < 0.9
