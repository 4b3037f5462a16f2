"""Small made-up exports, in the shapes that each tool's export code or documentation gives."""

import json
import re
import zipfile

import pandas as pd
import pytest

from sklearn_iaa.exceptions import InputWarning
from sklearn_iaa.io import read_annotations, read_questions

pytestmark = pytest.mark.filterwarnings("ignore:Label Studio's CSV")


@pytest.fixture
def read(tmp_path):
    def read(records, suffix, reader=read_annotations, **options):
        path = tmp_path / f"export.{suffix}"
        if suffix in ("csv", "tsv"):
            pd.DataFrame(records, dtype=object).to_csv(
                path, index=False, sep="," if suffix == "csv" else "\t"
            )
        elif suffix == "parquet":
            pd.DataFrame(records).to_parquet(path)
        else:
            path.write_text(
                json.dumps(records) if suffix == "json" else "\n".join(map(json.dumps, records))
            )
        return reader(path, **options)

    return read


def cast(votes):
    return [" ".join(map(str, row)) for row in votes.to_long().to_numpy()]


def annotation(who, *choices, question="kind", **flags):
    result = [{"from_name": question, "type": "choices", "value": {"choices": list(choices)}}]
    return {"completed_by": who, "result": result if choices else [], **flags}


@pytest.mark.parametrize(
    ("key", "skip"), [("annotations", "was_cancelled"), ("completions", "skipped")]
)
def test_label_studio_json(read, key, skip):
    tasks = [
        {
            "id": 9,
            key: [
                annotation(1, "x"),
                annotation({"id": 2, "email": "b@example.org"}, "y"),
                annotation(3, "x", **{skip: True}),
            ],
        },
        {
            "id": 4,
            key: [annotation(1), annotation(3, "y", ground_truth=True)],
            "drafts": [annotation(1, "x")],
            "predictions": [7],
        },
        {"id": 5, key: []},
    ]
    votes = read(tasks, "json")
    assert cast(votes) == ["9 1 x", "9 b@example.org y"]
    assert votes.gold.to_dict() == {"9": None, "4": "y", "5": None}
    assert votes.summary["skipped"] == {"cancelled": 1, "gold": 1, "drafts": 1, "predictions": 1}

    tasks[2][key] = [annotation(1, "p", "q", question="topics")]
    with pytest.raises(ValueError, match=r"(?s)\['kind', 'topics'\].*question="):
        read(tasks, "json")
    assert cast(read(tasks, "json", question="kind")) == cast(votes)
    with pytest.raises(ValueError, match="multi-label"):
        read(tasks, "json", question="topics")


@pytest.mark.parametrize("suffix", ["csv", "json"])
def test_label_studio_tables(read, suffix):
    columns = ["id", "text", "annotator", "annotation_id", "lead_time", "kind"]
    lines = [
        (1, "one", 1, 11, 2.5, "x"),
        (1, "one", 2, 12, 3.5, "y"),
        (2, "two", None, None, None, None),
    ]
    records = [dict(zip(columns, line, strict=True)) for line in lines]
    votes = read(records, suffix)
    assert (cast(votes), len(votes)) == (["1 1 x", "1 2 y"], 2)
    several = {"choices": ["x", "y"]}
    records[0]["kind"] = json.dumps(several) if suffix == "csv" else several
    with pytest.raises(ValueError, match="multi-label"):
        read(records, suffix)


@pytest.mark.parametrize(
    "answer",
    [
        lambda label: {"Answer.kind": label},
        lambda label: {"Answer.kind.label": label},
        lambda label: {f"Answer.kind.{option}": option == label for option in "xy"},
        lambda label: {"Answer.taskAnswers": json.dumps([{"kind": {"label": label}}])},
        lambda label: {"Answer.taskAnswers": json.dumps([{"kind": {o: o == label for o in "xy"}}])},
    ],
)
def test_mturk(read, answer):
    lines = [("A", "Approved", "x"), ("B", "Submitted", "y"), ("C", "Rejected", "x")]
    records = [
        {
            "HITId": "H",
            "WorkerId": who,
            "AssignmentStatus": status,
            "Input.text": "one",
            **answer(label),
        }
        for who, status, label in lines
    ]
    votes = read(records, "csv")
    assert (cast(votes), votes.summary["skipped"]) == (["H A x", "H B y"], {"rejected": 1})


def test_mturk_with_several_items_in_a_hit(read):
    record = {"HITId": "H", "WorkerId": "A", "Answer.comments": "fun"}
    record |= {f"Input.text{n}": f"text {n}" for n in (1, 2, 10)}
    record |= {"Answer.kind1": "x", "Answer.kind10": "z", "Answer.kind2": "y"}
    assert cast(read([record], "csv")) == ["H/1 A x", "H/2 A y", "H/10 A z"]
    assert cast(read([record], "csv", item="Input.text")) == [
        "text 1 A x",
        "text 2 A y",
        "text 10 A z",
    ]


def test_toloka(read):
    columns = [
        "INPUT:left",
        "INPUT:right",
        "OUTPUT:same",
        "GOLDEN:same",
        "ASSIGNMENT:assignment_id",
        "ASSIGNMENT:worker_id",
        "ASSIGNMENT:status",
    ]
    lines = [
        ("p", "q", "x", "y", "page", "A", "APPROVED"),
        ("p", "r", "y", "", "page", "A", "APPROVED"),
        ("p", "q", "x", "y", "other", "B", "REJECTED"),
    ]
    votes = read([dict(zip(columns, line, strict=True)) for line in lines], "tsv")
    assert cast(votes) == ["p | q A x", "p | r A y"]
    assert (votes.gold.tolist(), votes.summary["skipped"]) == (["y", None], {"rejected": 1})


def test_prodigy(read):
    task = {"_input_hash": -5, "_task_hash": 77}
    lines = [
        ("a", "accept", ["x"]),
        ("b", "ignore", ["y"]),
        ("c", "accept", []),
        ("d", "reject", ["y"]),
    ]
    votes = read(
        [
            task | {"_annotator_id": who, "answer": answer, "accept": accept}
            for who, answer, accept in lines
        ],
        "jsonl",
    )
    assert cast(votes) == ["-5 a x"]
    assert (votes.summary["blanks"], votes.summary["skipped"]) == (1, {"ignored": 1, "rejected": 1})
    binary = [
        task | {"_session_id": who, "answer": answer, "label": "SPAM"} for who, answer, _ in lines
    ]
    assert cast(read(binary, "jsonl")) == ["77 a accept", "77 c accept", "77 d reject"]


@pytest.mark.parametrize("suffix", ["json", "jsonl", "parquet", "csv"])
def test_argilla_flat(read, suffix):
    record = {
        "id": "r",
        "status": "completed",
        "text": "one",
        "kind.responses": list("xyxy"),
        "kind.responses.users": list("abcd"),
        "kind.responses.status": ["submitted", "submitted", "draft", "discarded"],
        "tags.responses": [["p", "q"], ["q"]],
        "tags.responses.users": list("ab"),
        "tags.responses.status": ["submitted"] * 2,
        "tags.suggestion": ["p", "q"],
    }
    votes = read([record], suffix, question="kind", keep="text")
    assert (cast(votes), votes.summary["kept"]) == (["r a x", "r b y"], {"text": ["one"]})
    skipped = {"suggestions": 1, "drafts": 1, "discarded": 1, "other questions": 2}
    assert votes.summary["skipped"] == skipped
    boxes = read([record], suffix, read_questions, checkboxes="tags")
    assert cast(boxes["tags/p"]) == ["r a True", "r b False"]


@pytest.mark.parametrize("suffix", ["json", "parquet"])
def test_argilla_nested_has_no_status(read, suffix):
    responses = {"kind": [{"value": "x", "user_id": "a"}, {"value": "y", "user_id": "b"}]}
    record = {"id": "r", "fields": {"text": "one"}, "responses": responses, "status": "pending"}
    with pytest.warns(InputWarning, match="flatten=True"):
        votes = read([record], suffix, keep="text")
    assert (cast(votes), votes.summary["kept"]) == (["r a x", "r b y"], {"text": ["one"]})


def test_doccano(tmp_path):
    def read(**files):
        with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
            for name, text in files.items():
                archive.writestr(name.replace("_", "."), text)
        return read_annotations(tmp_path / "export.zip")

    lines = '{"id": 1, "text": "one", "label": ["x"]}\n{"id": 2, "text": "two", "label": []}'
    votes = read(a_jsonl=lines, b_csv="id,text,label\n1,one,y\n2,two,x\n")
    assert (cast(votes), votes.summary["blanks"]) == (["1 a x", "1 b y", "2 b x"], 1)
    metadata = "id,text,label,annotator,Comments\n1,one,y,someone,[]\n"
    votes = read(admin_jsonl="\n", idle_csv="\n", a_csv=metadata, b_csv=metadata)
    assert cast(votes) == ["1 a y", "1 b y"]
    assert cast(read(admin_json="[]", a_csv=metadata)) == ["1 a y"]
    with pytest.raises(ValueError, match="no annotators"):
        read(all_jsonl=lines)
    with pytest.raises(ValueError, match="multi-label"):
        read(a_jsonl=lines, b_csv="id,text,label\n1,one,x#y\n")


def test_a_wrong_layout_is_named(read):
    with pytest.raises(ValueError, match="not laid out as a prodigy export"):
        read([{"task": 1, "worker": "a", "label": "x"}], "json", layout="prodigy")


def test_label_studio_checkboxes_taxonomies_and_data(read):
    def nested(who, kind, value, name="topics"):
        return {"completed_by": who, "result": [{"from_name": name, "value": {kind: value}}]}

    annotations = [annotation(1, "p", "q", question="topics"), annotation(2), annotation(3, "x")]
    annotations += [
        nested(1, "taxonomy", [["fruit", "pear"]], "tree"),
        nested(4, "rating", 3, "stars"),
    ]
    tasks = [{"id": 1, "data": {"text": "one", "ref": "A"}, "annotations": annotations}]
    found = read(tasks, "json", read_questions, checkboxes="topics", item="ref", keep="text")
    assert list(found) == ["topics/p", "topics/q", "kind", "tree", "stars"]
    assert cast(found["topics/q"]) == ["A 1 True", "A 2 False", "A 3 False", "A 4 False"]
    assert (cast(found["tree"]), cast(found["stars"])) == (["A 1 fruit/pear"], ["A 4 3"])
    assert found["kind"].summary["kept"] == {"text": ["one"]}


@pytest.mark.parametrize("suffix", ["csv", "json"])
@pytest.mark.parametrize("wrap", [int, lambda n: [{"rating": n}], lambda n: [{"taxonomy": [[n]]}]])
def test_label_studio_tables_with_a_comment(read, suffix, wrap):
    dump = json.dumps if suffix == "csv" else lambda value: value
    records = [
        {"annotation_id": row, "annotator": row % 2, "id": row // 2, "text": f"t{row // 2}"}
        | {"comment": ["", "hard"][row % 2], "stars": dump(wrap(row // 2 % 2))}
        for row in range(8)
    ]
    with pytest.warns(InputWarning, match="do not mark ground truth"):
        votes = read(records, suffix)
    assert votes.to_wide().to_numpy().tolist() == [[0, 0], [1, 1]] * 2


def test_mturk_with_a_pair_in_a_hit(read):
    def batch(**answers):
        sides = {"Input.text1": "left", "Input.text2": "right"}
        given = {f"Answer.{name}": answer for name, answer in answers.items()}
        return [{"HITId": "H", "WorkerId": who} | sides | given for who in "ABCDE"]

    for answers in (
        {"q1": "y", "q2": "y"},
        {"sim1": "y", "sim2": "n"},
        {"best": "y", "read1": "y", "read2": "y"},
    ):
        with pytest.raises(ValueError, match=re.escape(str(list(answers)))):
            read(batch(**answers), "csv")
        assert read(batch(**answers), "csv", question=next(iter(answers))).items.tolist() == ["H"]
    each = read(batch(best="y", read1="y", read2="n"), "csv", question="read", keep="text")
    assert (each.items.tolist(), each.summary["kept"]) == (
        ["H/1", "H/2"],
        {"text": ["left", "right"]},
    )
    assert len(read(batch(kind1="y", kind2="y"), "csv")) == 2


def test_prodigy_spans_are_no_classification(read):
    def lines(*labels, **more):
        task = {"_input_hash": 1, "_task_hash": 2, "answer": "accept", **more}
        return [
            task | {"_annotator_id": i + 1, "spans": [{"start": 0, "label": x}]}
            for i, x in enumerate(labels)
        ]

    for drawn in lines("A", "A", _view_id="ner_manual"), lines("A", "B"):
        with pytest.raises(ValueError, match="not classification"):
            read(drawn, "jsonl")
    assert cast(read(lines("A", "A", _view_id="ner"), "jsonl")) == ["2 1 accept", "2 2 accept"]


def test_appen(read):
    columns = [
        "_unit_id",
        "_golden",
        "_tainted",
        "_worker_id",
        "ripe",
        "tags",
        "ripe_gold",
        "tags_gold",
        "text",
    ]
    lines = [
        (7, "true", "false", 1, "false", "a\nb", "false", "a\nb", "one"),
        (7, "true", "true", 2, "true", "a", "false", "a\nb", "one"),
        (8, "false", "false", 1, "true", "", "", "", "two"),
    ]
    records = [dict(zip(columns, line, strict=True)) for line in lines]
    found = read(records, "csv", read_questions, checkboxes="tags")
    assert cast(found["ripe"]) == ["7 1 False", "8 1 True"]
    assert cast(found["tags/b"]) == ["7 1 True", "8 1 False"]
    assert [votes.gold.tolist() for votes in found.values()] == [[False, None], *[[True, None]] * 2]
    assert found["ripe"].summary["skipped"] == {"tainted": 1}
    assert read(records, "csv", label="ripe", gold=False).summary["gold"] == 0
    with pytest.raises(ValueError, match="checkboxes='tags'"):
        read(records, "csv", label="tags")
