"""A Parquet folder gives what the same rows give as one file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sklearn_iaa.datasets import simulate_votes

from ..matrices import uniform
from .running import labels, run

distributed = pytest.importorskip("distributed")

T = [uniform(3, signal) for signal in np.linspace(0.4, 0.9, 4)]
VOTES = simulate_votes(list("abc") * 20, T, random_state=0).to_long().sample(frac=1, random_state=0)


@pytest.fixture(scope="module")
def scheduler():
    options = {
        "n_workers": 1,
        "threads_per_worker": 1,
        "processes": False,
        "protocol": "tcp",
        "scheduler_port": 0,
    }
    with distributed.LocalCluster(host="127.0.0.1", dashboard_address=None, **options) as cluster:
        yield ["--scheduler", cluster.scheduler_address]


def save(table):
    Path("votes").mkdir()
    for number in range(2):
        table[number::2].to_parquet(f"votes/{number}.parquet", index=False)
    table.to_parquet("votes.parquet", index=False)


def assert_as_a_file(flags, scheduler):
    from_folder = labels("votes", *flags, *scheduler).set_index("item")
    from_file = labels("votes.parquet", *flags).set_index("item")
    pd.testing.assert_frame_equal(
        from_folder.loc[from_file.index],
        from_file.drop(columns=["task", "system"], errors="ignore"),
        atol=1e-6,
    )
    return from_folder


def test_spellings_marks_questions_and_gold(scheduler):
    spelled = VOTES["label"].mask(VOTES.index % 9 == 0, VOTES["label"].str.upper())
    table = VOTES.assign(label=spelled.mask(VOTES.index % 31 == 0, "null"), question="topic")
    table["gold"] = np.where(table["task"] == 7, "C", None)
    save(pd.concat([table, VOTES.assign(question="tone", label="calm")]))
    Path("gold.csv").write_text("item,gold\n8,a\n9,\n")
    assert "--question topic" in run("aggregate", "votes", *scheduler).stderr
    found = assert_as_a_file(["--question", "topic", "--gold", "gold.csv"], scheduler)
    assert found.loc[["7", "8"], ["label", "confidence"]].to_numpy().tolist() == [
        ["c", 1],
        ["a", 1],
    ]


def test_an_item_of_two_columns_on_a_scale(scheduler):
    save(VOTES.assign(task=VOTES["task"] // 2, system=np.array(["x", "y"])[VOTES["task"] % 2]))
    assert "--item task,system" in run("aggregate", "votes", *scheduler).stderr
    assert (
        len(
            assert_as_a_file(
                ["--item", "task,system", "--order", "c,a,b", "--model", "shared"], scheduler
            )
        )
        == 60
    )


def test_long_ids_keep_their_digits_in_a_workbook(scheduler):
    save(VOTES.assign(task=VOTES["task"] + 10**18))
    assert run("aggregate", "votes", "--model", "shared", "-o", "a.xlsx", *scheduler).exit_code == 0
    written = pd.read_excel("a.xlsx", dtype=str, engine="openpyxl")["item"]
    assert sorted(written) == [str(10**18 + number) for number in range(60)]


def test_what_dask_cannot_do_is_done_in_memory(scheduler):
    save(VOTES.assign(text="about " + VOTES["task"].astype(str)))
    found = assert_as_a_file(["--keep", "text"], [])
    assert found.loc["3", "text"] == "about 3"
    assert "Leave it out" in run("aggregate", "votes", "--keep", "text", *scheduler).stderr


def test_confidences_in_a_partitioned_folder_with_unfinished_work(scheduler):
    table = VOTES.assign(sure=50 + VOTES["task"] % 50)
    table.to_parquet("votes.parquet", index=False)
    table.to_parquet("votes", partition_cols=["label"], index=False)
    table.to_parquet("votes/_temporary", partition_cols=["label"], index=False)
    assert len(assert_as_a_file(["--confidence", "sure"], scheduler)) == 60
