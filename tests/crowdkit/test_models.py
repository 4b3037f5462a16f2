"""Each aggregator and metric, against answers worked out by hand or by brute force."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import norm

from sklearn_iaa import crowdkit
from sklearn_iaa.exceptions import InputWarning

from .frames import frame

# Sorted order and the order of appearance differ in each column.
SMALL = frame("ucz uaz ubx sbx sax scy tcy tay tbz tbz vaz")


def test_missing_skills_are_refused_or_left_out():
    votes, skills = frame("sax sby tby"), pd.Series({"b": 0.5})
    with pytest.raises(ValueError, match=r"skills lacks the workers \['a'\]"):
        crowdkit.MajorityVote().fit(votes, skills)
    model = crowdkit.MajorityVote(on_missing_skill="ignore").fit(votes, skills)
    assert (model.labels_.tolist(), model.skills_.to_dict()) == (["y", "y"], {"b": 1.0})
    with pytest.raises(ValueError, match=r"No worker on the tasks \['t'\]"):
        model.fit(votes, pd.Series({"a": 1.0}))


def test_a_change_of_mind_counts_in_the_skill_and_an_exact_repeat_does_not():
    votes = frame("sax sax say sbx scx")
    for rows in votes, votes[::-1]:
        assert crowdkit.MajorityVote().fit(rows).skills_["a"] == 0.5


def test_weighted_votes_tie_up_to_rounding():
    skills = pd.Series({"a": 0.1, "b": 0.2, "c": 0.3})
    assert crowdkit.MajorityVote().fit_predict(frame("say sby scx"), skills)["s"] == "x"


def test_an_initial_error_of_zeros_can_be_added_but_not_assigned():
    plain = crowdkit.DawidSkene().fit(SMALL)
    added = crowdkit.DawidSkene(initial_error_strategy="addition")
    assert_allclose(added.fit_predict_proba(SMALL, None, plain.errors_ * 0), plain.probas_)
    with pytest.raises(ValueError, match="initial_error has nothing above 0"):
        crowdkit.DawidSkene(initial_error_strategy="assign").fit(SMALL, None, plain.errors_ * 0)


@pytest.mark.parametrize(
    ("labels", "gold"),
    [([False, True], [1, None]), ([0, 1], [True, None]), ([0, 1], [1.0, np.nan])],
)
def test_true_labels_of_another_numeric_type_are_used(labels, gold):
    votes = frame("sax sbx tay tby")
    votes["label"] = votes["label"].map(dict(zip("xy", labels, strict=True)))
    model = crowdkit.DawidSkene().fit(votes, pd.Series(gold, ["s", "t"]))
    assert model.labels_["s"] == 1
    assert model.probas_.columns.tolist() == labels
    assert model.labels_.dtype == votes["label"].dtype


def test_true_labels_that_match_nothing():
    with pytest.warns(InputWarning, match=r"Nobody voted for any of the given labels \['new'\]"):
        model = crowdkit.DawidSkene().fit(SMALL, pd.Series({"s": "new", "elsewhere": "other"}))
    assert (model.labels_["s"], set(model.probas_)) == ("new", {*"xyz", "new"})
    with pytest.warns(InputWarning, match="so none is used"):
        model.fit(SMALL, pd.Series(["y"]))
    assert_allclose(model.probas_, crowdkit.DawidSkene().fit_predict_proba(SMALL))
    with pytest.raises(ValueError, match="two different labels"):
        model.fit(SMALL, pd.Series(["x", "y"], ["s", "s"]))


def test_gold_that_nobody_gave_is_wrong_for_all():
    # An unknown label's position is -1, which would point at the last label of the task before.
    model = crowdkit.GoldMajorityVote().fit(frame("say sbx tax"), {"s": "x", "t": "new"})
    assert model.skills_.to_dict() == {"a": 0.0, "b": 1.0}
    with pytest.raises(ValueError, match=r"The workers \['c'\] have no skill"):
        model.predict(frame("ubx ucx"))


def test_wawa_by_hand():
    model = crowdkit.Wawa()
    shares = model.fit_predict_proba(frame("sax sbx scy tay tby tcy uay ucx"))
    assert_allclose(model.skills_, [2 / 3, 1, 2 / 3])
    assert_allclose(shares, [[5 / 7, 2 / 7], [0, 1], [0.5, 0.5]])
    assert model.predict(frame("vax vby")) is model.labels_
    assert model.labels_.to_dict() == {"v": "y"}


def test_glad_ends_at_a_peak_of_the_papers_posterior():
    prior = pd.Series({"z": 0.5, "x": 0.2, "y": 0.3})
    model = crowdkit.GLAD(200, -1, labels_priors=prior * 7, m_step_tol=1e-7).fit(SMALL)

    def joint(parameters):
        table = pd.DataFrame([prior] * 4, list("stuv"))
        for task, worker, label in SMALL.to_numpy():
            right = expit(parameters[worker] * np.exp(parameters[task]))
            table.loc[task] *= np.where(prior.index == label, right, (1 - right) / 2)
        return table

    def log_posterior(parameters):
        return np.log(joint(parameters).sum(axis=1)).sum() + norm.logpdf(parameters, 1).sum()

    best = pd.concat([model.alphas_, model.betas_])
    expected = joint(best).sort_index(axis=1)
    assert_allclose(model.probas_, expected.div(expected.sum(axis=1), axis=0), atol=1e-6)
    for step in np.eye(len(best)) * 1e-4:
        assert abs(log_posterior(best + step) - log_posterior(best - step)) < 1e-8


def test_mace_em_ends_where_the_sum_over_all_hidden_choices_says():
    model = crowdkit.MACE(n_restarts=1, n_iter=1000, method="em", smoothing=30).fit(SMALL)
    spamming = dict(zip(SMALL["worker"].unique(), model.spamming_, strict=True))
    counts, guesses = {worker: np.ones(2) for worker in "abc"}, np.ones((3, 3))
    for task, rows in SMALL.groupby("task"):
        cases = []
        for truth, knows in product("xyz", product([0, 1], repeat=len(rows))):
            votes = list(zip(rows["worker"], rows["label"], knows, strict=True))
            cells = [("abc".index(worker), "xyz".index(label)) for worker, label, _ in votes]
            chance = np.prod(
                [
                    spamming[worker][known] * (label == truth if known else model.thetas_[cell])
                    for (worker, label, known), cell in zip(votes, cells, strict=True)
                ]
            )
            cases.append((chance, truth, votes, cells))
        total = sum(case[0] for case in cases)
        for label in "xyz":
            share = sum(chance for chance, truth, *_ in cases if truth == label) / total
            assert model.probas_.loc[task, label] == pytest.approx(share)
        for chance, _, votes, cells in cases:
            for (worker, _, known), cell in zip(votes, cells, strict=True):
                counts[worker][known] += chance / total
                guesses[cell] += (not known) * chance / total
    assert_allclose(model.thetas_, guesses / guesses.sum(axis=1, keepdims=True))
    for worker, count in counts.items():
        assert_allclose(spamming[worker], count / count.sum())


def test_mace_keeps_the_likeliest_of_different_starts(capsys):
    def fit(n_restarts, rng):
        return crowdkit.MACE(n_restarts, 1, default_noise=9, random_state=rng, verbose=1).fit(SMALL)

    rng = np.random.RandomState(1)
    singles = [fit(1, rng) for _ in range(5)]
    scores = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]
    assert len(set(scores)) == 5
    assert_allclose(fit(5, 1).thetas_, singles[np.argmax(scores)].thetas_)


@pytest.mark.parametrize("model", [crowdkit.GLAD(2), crowdkit.MACE(1, 5)])
def test_thousands_of_votes_on_a_task_do_not_underflow(model):
    task, worker = np.divmod(np.arange(3 * 3000), 3000)
    label = np.where((worker + task) % 3, task, (task + 1) % 3)
    votes = pd.DataFrame({"task": task, "worker": worker, "label": label})
    assert model.fit_predict(votes).tolist() == [0, 1, 2]
    assert crowdkit.consistency(votes) == pytest.approx(1)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (crowdkit.GLAD(labels_priors=pd.Series({"x": 0.5, "y": 0.5})), r"above 0 for \['z'\]"),
        (crowdkit.GLAD(betas_priors_mean=pd.Series({"s": np.inf})), "must be finite"),
        (crowdkit.MACE(method="gibbs"), "method='gibbs'"),
        (crowdkit.MACE(n_restarts=0), "n_restarts=0"),
        (crowdkit.MACE(alpha=0), "alpha=0"),
        (crowdkit.BinaryRelevance(), "Expected a list of labels in each row"),
    ],
)
def test_bad_arguments_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(SMALL)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "name", ["MajorityVote", "DawidSkene", "Wawa", "GLAD", "MACE", "Aggregator"]
)
def test_binary_relevance_on_each_base(name):
    # Lists of every kind, one missing vote, and an index that repeats.
    lists = [["q", "p"], ("p", "q"), {"p", "q"}, np.array(["q"]), ["q"], None, [], [], []]
    votes = frame("ta. tb. tc. sa. sb. sc. ua. ub. uc.").assign(label=lists).set_axis([0] * 9)
    model = crowdkit.BinaryRelevance(getattr(crowdkit, name)()).fit(votes)
    assert list(model.labels_.items()) == [("t", ["p", "q"]), ("s", ["q"]), ("u", [])]
    # Without the last task, everybody ticks "q".
    assert model.fit_predict(votes[:6]).tolist() == [["p", "q"], ["q"]]
    assert (model.fit_predict(votes[6:]).tolist(), model.aggregators_) == ([[]], {})
    assert model.fit_predict(votes[:0]).empty


def test_metrics_by_hand():
    votes, skills = frame("sax sby scy tax"), pd.Series({"a": 0.9, "b": 0.6, "c": 0.7})
    for_y, for_x = 0.1 * 0.6 * 0.7, 0.9 * 0.4 * 0.3
    assert_allclose(
        crowdkit.consistency(votes, skills, by_task=True), [for_y / (for_x + for_y), 0.9]
    )
    assert crowdkit.consistency(votes, skills.round()) == 0.5
    share = np.array([(0.9 + 0.4 + 0.3) / 3, 0.9])
    entropy = -share * np.log(share) - (1 - share) * np.log(1 - share)
    assert_allclose(crowdkit.uncertainty(votes, skills, aggregate=False), entropy)
    assert crowdkit.accuracy_on_aggregates(votes) == 3 / 4
    assert crowdkit.accuracy_on_aggregates(votes.assign(weight=[5, 1, 1, 3])) == 5 / 10
    by_batch = crowdkit.accuracy_on_aggregates(votes.assign(batch=[2, 2, 1, 1]), by="batch")
    assert by_batch.to_dict() == {1: 1.0, 2: 0.5}


@pytest.mark.parametrize("name", ["consistency", "uncertainty", "accuracy_on_aggregates"])
def test_a_metric_of_no_votes_is_nan(name):
    assert np.isnan(getattr(crowdkit, name)(SMALL[:0]))


def test_metrics_name_what_is_missing():
    some = pd.Series({"a": 0.9, "b": 0.6})
    with pytest.raises(AssertionError, match=r"\['c'\] have no skill"):
        crowdkit.uncertainty(SMALL, some)
    with pytest.warns(InputWarning, match=r"\['c'\] have no skill"):
        crowdkit.consistency(SMALL, some)
    with pytest.raises(AssertionError, match="GLAD has no skills_"):
        crowdkit.consistency(SMALL, aggregator=crowdkit.GLAD(1))
    with pytest.raises(ValueError, match="from 0 to 1"):
        crowdkit.consistency(SMALL, some * 100)
    with pytest.raises(KeyError, match="label and batch"):
        crowdkit.uncertainty(SMALL, compute_by="batch")
