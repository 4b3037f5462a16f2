"""Small made-up exports in each tool's layout."""

import json
import zipfile

import pandas as pd
import pytest

from sklearn_iaa.io import read_annotations


@pytest.fixture
def read(tmp_path):
    def read(records, suffix, **options):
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
        return read_annotations(path, **options)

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
    with pytest.raises(ValueError, match=r"\['kind', 'topics'\].*question="):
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
def test_argilla(read, suffix):
    values, users, statuses = (
        list("xyxy"),
        list("abcd"),
        ["submitted", "submitted", "draft", "discarded"],
    )
    responses = [
        {"value": v, "user_id": u, "status": s}
        for v, u, s in zip(values, users, statuses, strict=True)
    ]
    nested = {"id": "r", "responses": {"kind": responses}, "suggestions": {"kind": {"value": "y"}}}
    flat = {
        "id": "r",
        "kind.responses": values,
        "kind.responses.users": users,
        "kind.responses.status": statuses,
        "kind.suggestion": "y",
    }
    for record in [nested, flat] if "json" in suffix else [flat]:
        votes = read([record], suffix)
        assert cast(votes) == ["r a x", "r b y"]
        assert votes.summary["skipped"] == {"suggestions": 1, "drafts": 1, "discarded": 1}


def test_doccano(tmp_path):
    def read(**files):
        with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
            for name, text in files.items():
                archive.writestr(name.replace("_", "."), text)
        return read_annotations(tmp_path / "export.zip")

    lines = '{"id": 1, "text": "one", "label": ["x"]}\n{"id": 2, "text": "two", "label": []}'
    votes = read(a_jsonl=lines, b_csv="id,text,label\n1,one,y\n2,two,x\n")
    assert (cast(votes), votes.summary["blanks"]) == (["1 a x", "1 b y", "2 b x"], 1)
    with pytest.raises(ValueError, match="no annotators"):
        read(all_jsonl=lines)
    with pytest.raises(ValueError, match="multi-label"):
        read(a_jsonl=lines, b_csv="id,text,label\n1,one,x#y\n")


def test_a_wrong_layout_is_named(read):
    with pytest.raises(ValueError, match="not laid out as a prodigy export"):
        read([{"task": 1, "worker": "a", "label": "x"}], "json", layout="prodigy")
