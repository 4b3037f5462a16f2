import pickle

import numpy as np
import pandas as pd
import pytest

from sklearn_iaa import Annotations, KnownNoise, metrics
from sklearn_iaa._annotations import check_same_rows, contents_of, find_ids
from sklearn_iaa._noise.evidence import parts_of

SONGS = [f"song{i}" for i in range(12)]


def votes_on(ids, **options):
    """Two annotators agree that the label is the item's place in ``ids``, modulo 3."""
    rows = [(item, who, place % 3) for place, item in enumerate(ids) for who in "ab"]
    return Annotations.from_long(pd.DataFrame(rows, columns=["task", "worker", "label"]), **options)


@pytest.mark.parametrize(
    "votes",
    [
        votes_on(SONGS),
        votes_on(sorted(SONGS)),
        votes_on([30, 10, 20]),
        votes_on([str(i) for i in range(12)]),
        votes_on(range(1, 5))[::2].with_proba({"m": pd.DataFrame(np.eye(3), [2, 1, 3])}),
        Annotations.concat([votes_on(list("ac")), votes_on(list("bd"))]),
    ],
)
def test_an_order_that_we_chose_needs_confirming(votes):
    X = np.zeros((len(votes), 1))
    evidence = pickle.loads(pickle.dumps(KnownNoise(kappa=0.5).fit_transform(votes)))
    for rows in contents_of(pickle.loads(pickle.dumps(votes))[:]), parts_of(evidence[:]):
        with pytest.raises(ValueError, match="align"):
            check_same_rows(X, rows)
        check_same_rows(pd.DataFrame(X, votes.items), rows)
    for use in votes.with_gold, lambda labels: metrics.corrected_accuracy(votes, labels):
        with pytest.raises(ValueError, match="align"):
            use(votes.majority)
    check_same_rows(X, contents_of(votes.align(votes.items)))


@pytest.mark.parametrize(
    "votes",
    [
        votes_on([2, 0, 1]),
        votes_on([2, 0, 1])[[2, 0]],
        votes_on([10, 20, 30]),
        votes_on(["a01", "a02", "a10"]),
        votes_on(SONGS, items=SONGS[::-1]),
        Annotations.from_wide(pd.DataFrame([[0, 0], [1, 1]], index=["b", "a"])),
        Annotations.concat([Annotations.from_wide([[0, 1]])] * 2),
    ],
)
def test_an_order_that_is_the_users_needs_nothing(votes):
    assert votes.with_gold(votes.majority).gold.tolist() == votes.majority.tolist()


def test_an_index_in_another_order_is_refused_in_a_fold_too():
    votes, X = votes_on(SONGS, items=SONGS), pd.DataFrame(index=SONGS[3:] + SONGS[:3])
    for fold in slice(None), slice(6):
        with pytest.raises(ValueError, match=r"another order.*align"):
            check_same_rows(X[fold], contents_of(votes[fold]))


def test_align_takes_an_index_or_ids_of_either_type():
    votes, ids = votes_on([str(i) for i in range(12)], gold={10: 2}), [10, 2, 3, 2]
    texts = pd.Series(list("pqrs"), ids)
    for X in ids, np.array(ids), pd.Series(ids), texts, texts.to_frame():
        aligned = votes.align(X)
        assert aligned.items.tolist() == ids
        assert aligned.majority.tolist() == [1, 2, 0, 2]
        assert np.asarray(aligned).tolist() == list(aligned) == [2, 2, 0, 2]
    assert votes.align([50, 3], allow_unvoted=True).n_votes.tolist() == [0, 2]
    for X, message in ([50, 3], "allow_unvoted"), (["x"], "set_index"), (np.eye(2), "not list ids"):
        with pytest.raises(ValueError, match=message):
            votes.align(X)


def test_numbers_match_their_text_unless_that_is_ambiguous():
    assert find_ids(pd.Index([7, 8, 9]), pd.Index(["08", "7", "9", "09"])).tolist() == [1, 0, -1]
    assert find_ids(pd.Index(["07"]), pd.Index(["7"])).tolist() == [-1]
    assert find_ids(pd.Index([(1, "a")]), pd.Index([("1", "b"), ("1", "a")])).tolist() == [1]


def test_predictions_with_numbers_for_ids_match_votes_with_text():
    votes = votes_on([str(i) for i in range(30)])
    assert metrics.corrected_accuracy(votes, pd.Series(np.arange(30) % 3), T=np.eye(3)) == 1


def test_row_numbers_are_not_taken_for_ids_that_start_at_one():
    with pytest.raises(ValueError, match="may or may not"):
        votes_on(range(1, 5)).with_gold(pd.Series([0, 1, 2, 0]))


def test_a_dict_of_questions_is_not_taken_for_annotators():
    questions = {"tone": votes_on(range(4)), "topic": votes_on(range(4))}
    for use in Annotations.from_wide, metrics.fleiss_kappa, KnownNoise(kappa=0.5).fit:
        with pytest.raises(ValueError, match="read_questions"):
            use(questions)


def test_a_column_of_ids_beats_row_numbers_that_overlap_them():
    X = pd.DataFrame({"size": 0.5, "id": np.random.default_rng(0).permutation(60) + 1})
    voted = X["id"][:20]
    votes = Annotations.from_long({"task": voted, "worker": "a", "label": voted % 2})
    aligned = votes.align(X["id"], allow_unvoted=True)
    assert aligned.n_votes.tolist() == [1] * 20 + [0] * 40
    votes = Annotations.from_long({"task": X["id"], "worker": "a", "label": X["id"] % 2})
    with pytest.raises(ValueError, match=r"align\(X\['id'\]\)"):
        votes.align(X, allow_unvoted=True)


def test_a_feature_that_happens_to_name_an_item_is_no_column_of_ids():
    votes = Annotations.from_wide([["x", "y"]] * 50)
    texts = pd.Series(["10", *(f"text {i}" for i in range(49))])
    assert votes.align(texts, allow_unvoted=True).n_votes.sum() == 100
    X = pd.DataFrame({"age": np.arange(100) % 20 + 10, "image": b"\xff"})[20:]
    assert votes[10:30].align(X, allow_unvoted=True).n_votes.sum() == 20
