"""Tables whose names, or whose other columns, point to a wrong reading."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from sklearn_iaa._messages import Message
from sklearn_iaa.cli._console import in_flags
from sklearn_iaa.exceptions import InputWarning
from sklearn_iaa.io import read_annotations, read_questions

from .pasting import counts, read, readings

RNG, N = np.random.default_rng(3), 48
ROWS, TRUTH = np.arange(N), RNG.integers(3, size=N)
PETS = np.array(["cat", "dog", "emu"])


def noisy(skill=0.75, truth=TRUTH):
    return np.where(RNG.random(len(truth)) < skill, truth, RNG.integers(3, size=len(truth)))


CODES = pd.DataFrame({name: noisy() for name in ("Ann", "Bo", "Cy")}, ROWS + 100)
WIDE = CODES.map(PETS.__getitem__).reset_index(names="id")
LONG = WIDE.melt("id", var_name="rater", value_name="label")
TALLY = pd.DataFrame({pet: (pet == WIDE).sum(axis=1) for pet in PETS})
TEXTS = [f"a few words about case {i // 2 * 2}" for i in ROWS]
RIGHT = (3 * N, N, 3, 3)


def offered(*arguments):
    """Return the counts of the reading that is used, under "", or of those that are listed."""
    return {flags: counts(study) for flags, study in readings(*arguments).items()}


READ_AT_ONCE = {
    "judges beside a model and its response": WIDE.drop(columns="id").assign(
        model=ROWS % 3, question=[f"Is this case {i // 3} or not?" for i in ROWS], response=TEXTS
    ),
    "ids and tallies": CODES.add_prefix("label_").assign(
        templ_id=ROWS // 4, **{f"n{k}": (k == CODES).sum(axis=1) for k in range(3)}
    ),
    "a named majority": WIDE.assign(label_maj=TALLY.idxmax(axis=1)),
    "a flag with the same labels": WIDE.assign(**{"needs review": RNG.choice(PETS, N)}),
    "a constant task": LONG.rename(columns={"id": "subject_ids"}).assign(task="T1"),
    "an item of two unnamed columns": LONG.assign(
        tool=LONG["id"] % 4, trait=LONG["id"] // 4, shown=LONG["label"]
    ).drop(columns=["id", "label"]),
    "addresses as names": WIDE.rename(columns={n: f"{n}@example.org" for n in CODES}),
    "line breaks in names": WIDE.rename(columns={n: f"{n}\nverdict" for n in CODES}),
    "a voter called llm": WIDE.rename(columns={"id": "ref", "Cy": "llm"}),
}


@pytest.mark.parametrize("kind", READ_AT_ONCE)
def test_one_reading_makes_sense(save, kind):
    assert offered(save(READ_AT_ONCE[kind])) == {"": RIGHT}


@pytest.mark.parametrize(
    "name", ["Key", "prediction", "gold_answer", "true_class", "expected", "model_prediction"]
)
def test_a_column_that_could_be_a_voter_or_not_is_a_reason_to_ask(save, name):
    found = offered(save(WIDE.assign(**{name: PETS[noisy()]})))
    assert found["--annotators Ann,Bo,Cy"] == RIGHT
    assert found[f"--annotators Ann,Bo,Cy,{name}"] == (4 * N, N, 4, 3)


def test_a_panel_beside_models_that_answer_is_a_reason_to_ask(save):
    answers = np.array(list("ABC"))[noisy(truth=TRUTH[ROWS // 3])]
    table = WIDE.assign(id=ROWS // 3, model=np.array(["p", "q", "r"])[ROWS % 3], answer=answers)
    assert offered(save(table))["--item id,model --annotators Ann,Bo,Cy"] == RIGHT


def test_questions_that_go_together_are_no_panel(save):
    table = LONG.rename(columns={"label": "seen"}).assign(heard=LONG["label"])
    assert list(read_questions(save(table))) == ["seen", "heard"]


def test_a_column_in_other_words_is_not_dropped_in_silence(save):
    with pytest.raises(ValueError, match="'Dee' may hold votes too"):
        read_annotations(save(WIDE.assign(Dee=np.array(list("CDE"))[noisy(0.9)])))


@pytest.mark.filterwarnings("error")
def test_the_best_judge_may_disagree_with_the_others(save):
    shared = noisy(0.1)
    judges = {"small": noisy(0.9, shared), "mid": noisy(0.9, shared), "large": TRUTH}
    assert counts(read(save(pd.DataFrame(judges)))) == RIGHT


def test_an_annotator_who_never_varies_is_named(save):
    with pytest.warns(InputWarning, match="'Bo' gives every item the label 'cat'"):
        assert counts(read(save(WIDE[["id", "Ann"]].assign(Bo="cat")))) == (2 * N, N, 2, 3)


def test_counts_with_a_class_called_n_and_a_total(save):
    tally = TALLY.mul(1 + ROWS % 3, axis=0).set_axis(list("ANS"), axis=1)
    found = offered(save(tally.assign(numResponses=tally.sum(axis=1))))
    assert found["--layout counts --classes A,N,S"] == (6 * N, N, 0, 3)


def test_nested_json(save):
    votes = CODES.to_dict("index")
    soft = {i: {str(k): list(v.values()).count(k) / 3 for k in range(3)} for i, v in votes.items()}
    keyed = {i: {"annotations": own, "soft_label": soft[i]} for i, own in votes.items()}
    assert read(save(keyed, "a.json")).questions["label"].annotators.tolist() == list(CODES)
    said = [[{"worker": k, "label": v} for k, v in own.items()] for own in votes.values()]
    pages = [
        {"page": i, "lines": [{"said": s} for s in said[i : i + 4]]} for i in ROWS[::4].tolist()
    ]
    assert offered(save(pages, "b.jsonl")) == {"": RIGHT}
    assert (
        counts(read(save({"v": 1, "all": pages}, "b.json"), "--records", "all.lines.said")) == RIGHT
    )
    with pytest.raises(ValueError, match=r"no list of records at 'line', but it has \['lines'\]"):
        read(save(pages, "b.json"), "--records", "line")


def test_counts_are_not_multiplied_by_a_list_beside_them(save):
    notes = [{"annotator": who, "remark": "fine"} for who in "ab"]
    records = [{"id": i, "notes": notes, "crowd": n} for i, n in TALLY.to_dict("index").items()]
    assert offered(save(records, "a.jsonl")) == {
        "--layout counts --classes 'crowd.*'": (3 * N, N, 0, 3)
    }


def test_records_in_a_wrapper_beside_a_shorter_list(save):
    scores = [
        {"id": i, "on": {"tone": {"all": v}, "wit": {"all": v}}}
        for i, v in enumerate(CODES.to_numpy().tolist())
    ]
    found = read_questions(
        save({"on": [{"name": "tone"}, {"name": "wit"}], "rows": scores}, "a.json")
    )
    assert {name: votes.counts.tolist() for name, votes in found.items()} == dict.fromkeys(
        ["tone", "wit"], TALLY.to_numpy().tolist()
    )


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_file_for_each_annotator_with_a_column_for_each_question(save, has_ids):
    ids = {"photo": [f"p{i}.png" for i in ROWS]} if has_ids else {}
    paths = [
        save(pd.DataFrame(ids | {"blur": CODES[n].array, "glare": noisy()}), f"{n}.csv")
        for n in CODES
    ]
    flags, study = next(iter(readings(*paths).items()))
    assert flags.endswith("--label blur,glare")
    assert study.questions["blur"].to_wide().to_numpy().tolist() == CODES.to_numpy().tolist()


def test_relevance_judgments_without_a_header(save):
    lines = {
        n: "".join(f"q{i % 4} 0 d{i // 4} {v}\n" for i, v in enumerate(CODES[n])) for n in CODES
    }
    assert (
        offered(*(save(text, f"{n}.txt") for n, text in lines.items()))["--header-row 0"] == RIGHT
    )


def test_a_survey_with_timers(save):
    answers = pd.DataFrame([noisy(truth=TRUTH[:12]) + 1 for _ in range(20)]).add_suffix("_Q1")
    clicks = {f"Q{i}_Click Count": RNG.integers(4, size=20) for i in range(5)}
    about = {
        "ResponseId": [f"R_{i}" for i in range(20)],
        "Finished": 1,
        "Q0_Submit": RNG.random(20),
    }
    found = offered(save(answers.assign(**about, **clicks)))
    assert found["--transpose --annotators '*_Q1'"] == (240, 12, 20, 3)


def test_json_in_a_cell_is_three_lines_of_pandas_away(save):
    cells = [json.dumps([{"task": "T0", "value": label}]) for label in LONG["label"]]
    table = LONG.drop(columns="label").assign(
        version=RNG.integers(2, size=3 * N), annotations=cells
    )
    with pytest.raises(ValueError, match=r"'annotations' holds nested data.*data frame"):
        read_annotations(save(table))
    table["label"] = [json.loads(cell)[0]["value"] for cell in cells]
    assert read_annotations(table).counts.tolist() == TALLY.to_numpy().tolist()


def test_data_frames():
    polars = pytest.importorskip("polars")
    for frame in (
        WIDE,
        WIDE.set_index("id"),
        LONG[::-1].astype("category")[::-1],
        polars.from_pandas(LONG),
    ):
        votes = read_annotations(frame)
        assert (votes.items[0], votes.counts.tolist()) == ("100", TALLY.to_numpy().tolist())
    assert read_annotations([LONG[:N], LONG[N:]]).summary["votes"] == 3 * N


def test_patterns():
    crowd = pd.DataFrame({f"w{i}": PETS[noisy()] for i in range(30)}).assign(w_final=PETS[TRUTH])
    with pytest.raises(ValueError, match=r"annotators=\['w\*', '!w_final'\]"):
        read_annotations(crowd)
    assert len(read_annotations(crowd, annotators="w*,!w_final").annotators) == 30
    assert len(read_annotations(crowd, annotators="W?").annotators) == 10
    with pytest.raises(ValueError, match=r"Expected one column named 'x\*'"):
        read_annotations(crowd, annotators="x*")


def test_rounded_ids_are_enough_beside_another_column(save):
    table = LONG.assign(
        id=LONG["id"].astype(str).replace("101", "2.03E+15"), turn="t" + LONG["id"].astype(str)
    )
    assert offered(save(table)) == {"--item id,turn": RIGHT}


def test_with_every_option_given_no_name_matters(save):
    table = WIDE.rename(columns={"Bo": "mean", "Cy": "gold"}).assign(id=[*ROWS[1:], "total"])
    votes = read_annotations(save(table), item="id", annotators="Ann,mean,gold")
    assert (votes.items[-1], votes.summary["votes"], votes.summary["gold"]) == ("total", 3 * N, 0)


def test_an_id_that_two_texts_share_is_a_reason_to_ask(save):
    later = LONG.assign(
        rater=LONG["rater"] + "2", text="the second week's case " + LONG["id"].astype(str)
    )
    both = pd.concat([LONG.assign(text="the first week's case " + LONG["id"].astype(str)), later])
    assert (6 * N, 2 * N, 6, 3) in offered(save(both)).values()


def test_users_text_is_never_reworded():
    error = ValueError(Message("Got 'sort order=5'. Give ", {"order": ["a b", "c"]}, "."))
    assert in_flags(error) == "Got 'sort order=5'. Give --order 'a b,c'."
    assert in_flags(ValueError("Got 'sort order=5'.")) == "Got 'sort order=5'."


def test_text_that_is_not_unicode_shows_a_word(save):
    path = save(WIDE.replace("cat", "кот").to_csv(index=False).encode("cp1251"))
    with pytest.warns(InputWarning, match="'êîò'.*encoding="):
        read_annotations(path)
    assert "кот" in read_annotations(path, encoding="cp1251").classes


@pytest.mark.parametrize("text", ['"Great" film', '"Great film', "x" * 200_000])
def test_awkward_cells_in_tsv(save, text):
    lines = ["\t".join(map(str, row)) for row in [WIDE.columns, *WIDE.to_numpy()]]
    cells = ["text", text, *TEXTS[1:]]
    path = save(
        "".join(f"{line}\t{cell}\n" for line, cell in zip(lines, cells, strict=True)), "a.tsv"
    )
    votes = read_annotations(path, keep="text")
    assert (votes.summary["votes"], votes.summary["kept"]["text"][0]) == (3 * N, text)


def test_a_folder_as_spark_leaves_it(tmp_path):
    for name, rows in {
        "day1.parquet": LONG[:N],
        "day2.parquet": LONG[N:],
        "_temporary/0": LONG,
    }.items():
        (tmp_path / name).mkdir(parents=True)
        rows.to_parquet(tmp_path / name / "part-0.parquet", index=False)
    assert counts(read(tmp_path)) == RIGHT


def test_commas_inside_the_options_of_checkboxes(save):
    options = np.array(["Damage (roof, wall)", "Food, tools or rides", "Advice"])
    ticks = [sorted({options[code], options[i % 3]}) for i, code in enumerate(noisy())]
    for columns, join in (["_unit_id", "_worker_id"], "\n".join), (["id", "rater"], ", ".join):
        table = pd.DataFrame(dict(zip(columns, [ROWS // 3, ROWS % 3], strict=True)))
        found = read_questions(save(table.assign(kind=list(map(join, ticks)))), checkboxes="kind")
        assert sorted(found) == sorted(f"kind/{option}" for option in options)


def test_label_studio_pairs_from_a_shared_account(save):
    def given(code):
        result = {
            "from_name": "pw",
            "type": "pairwise",
            "value": {"selected": ["left", "right"][code % 2]},
        }
        return {"completed_by": 1, "result": [result]}

    tasks = [{"id": i, "annotations": list(map(given, row))} for i, row in CODES.iterrows()]
    assert offered(save(tasks, "a.json"))["--anonymous"] == (3 * N, N, 0, 2)


def test_prodigy_tasks_about_one_text(save):
    def lines(*tasks):
        return [
            {
                "_input_hash": text,
                "_task_hash": 100 * text + 10 * n + who,
                "_annotator_id": f"p{who}",
            }
            | {
                "options": options[:: 1 - 2 * who],
                "accept": [options[text % 2]["id"]],
                "answer": "accept",
            }
            for text in range(6)
            for n, task in enumerate(tasks)
            for options in [[{"id": key, "text": shown} for key, shown in task.items()]]
            for who in (0, 1)
        ]

    questions = read_questions(save(lines({"neg": 1, "pos": 2}, {"art": 1, "law": 2}), "a.jsonl"))
    assert {name: len(votes) for name, votes in questions.items()} == {"neg-pos": 6, "art-law": 6}
    assert counts(read(save(lines({"A": 1, "B": 2}, {"A": 3, "B": 4}), "a.jsonl"))) == (
        24,
        12,
        2,
        2,
    )


def test_doccano_cannot_tell_unseen_from_unticked(tmp_path):
    def export(seen):
        with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
            for who, ids in seen.items():
                rows = [{"id": i, "text": "t", "label": ["p", "q"][: i % 3]} for i in ids]
                archive.writestr(f"{who}.jsonl", "\n".join(map(json.dumps, rows)))
        return tmp_path / "a.zip"

    assert counts(read(export({"a": range(6), "b": range(3, 9)}), "--checkboxes", "label")) == (
        12,
        9,
        2,
        2,
    )
    with pytest.raises(ValueError, match="Export only approved documents"):
        read(export({"a": range(6), "b": range(6)}), "--checkboxes", "label")
    assert counts(read(tmp_path / "a.zip", "--checkboxes", "label", "--layout", "wide")) == (
        12,
        6,
        2,
        2,
    )
