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


@pytest.mark.filterwarnings("error::sklearn_iaa.exceptions.InputWarning")
def test_an_export_as_gold_names_its_items_in_its_data(save):
    votes = save("id,a,b\n1,x,y\n2,x,y\n3,x,y\n4,x,y\n")
    given = {
        4: [annotation(1, "y")],
        3: [annotation(1, "y"), annotation(2, "x", ground_truth=True)],
        2: [annotation(1, "x", was_cancelled=True)],
    }
    tasks = [{"id": 5 - i, "data": {"id": i}, "annotations": a} for i, a in given.items()]
    assert read_annotations(votes, gold=save(tasks, "g.json")).gold.tolist() == [
        None,
        None,
        "x",
        "y",
    ]
    with pytest.raises(ValueError, match="Give them a field 'item'"):
        read_annotations(votes, gold=save([task | {"data": {}} for task in tasks], "g.json"))
    with pytest.warns(InputWarning, match="Label Studio's own number"):
        read_annotations(votes, gold=save("id,annotator,annotation_id,label\n1,1,1,x\n", "g.csv"))
    line = {"_input_hash": 5, "_task_hash": 6, "meta": {"id": 2}, "accept": ["y"]}
    prodigy = save([line | {"answer": "accept"}], "g.jsonl")
    assert read_annotations(votes, gold=prodigy).gold.tolist() == [None, "y", None, None]


def test_an_export_as_gold_for_the_same_project(save):
    task = {"id": 7, "data": {"text": "t"}, "annotations": [annotation(1, "x"), annotation(2, "y")]}
    gold = save([task | {"annotations": [annotation(3, "y")]}], "g.json")
    assert read_annotations(save([task], "v.json"), gold=gold).gold.to_dict() == {"7": "y"}


def test_several_choices_in_json_min_are_gold(save):
    rows = [{"id": 1, "annotator": 1, "annotation_id": 1, "item": "p", "gold": "x"}]
    rows += [rows[0] | {"item": "q", "gold": {"choices": ["x", "y"]}}]
    votes = save("item,rater,tags\np,a,x\nq,a,y\n")
    found = read_questions(votes, checkboxes="tags", gold=save(rows, "g.json"))
    assert found["tags/y"].gold.tolist() == [False, True]


def answered(who, **answers):
    results = [
        {"from_name": name, "value": {"choices": labels.split()}}
        for name, labels in answers.items()
    ]
    return {"completed_by": who, "result": results}


def test_gold_is_matched_by_task_number_only_where_the_data_agree(save):
    both = [annotation(1, "x"), annotation(2, "y")]
    tasks = [{"id": i + 1, "data": {"item": i, "text": f"t{i}"}} for i in range(3)]
    votes = save([task | {"annotations": both} for task in tasks], "v.json")

    def gold(task):
        path = save([task | {"annotations": both[1:]}], "g.json")
        return read_annotations(votes, gold=path).gold.dropna().to_dict()

    assert gold(tasks[2]) == {"3": "y"}
    with pytest.raises(ValueError, match="Give them a field 'item'"):
        gold({"id": 1, "data": {"text": "t2"}})
    assert gold({"id": 1, "data": {"text": "t2", "item": "3"}}) == {"3": "y"}


def test_the_answers_to_another_question_are_no_gold(save):
    task = {"id": 1, "data": {"item": "1"}}
    both = [answered(1, spam="y", rude="n"), answered(2, spam="n", rude="y")]
    votes = save([task | {"annotations": both}], "v.json")
    export = save([task | {"annotations": [answered(3, rude="y")]}], "g.json")
    for gold in export, save("item,rude\n1,y\n", "g.csv"):
        assert read_annotations(votes, question="rude", gold=gold).gold.tolist() == ["y"]
        with pytest.raises(ValueError, match=r"if they answer \['spam'\]"):
            read_annotations(votes, question="spam", gold=gold)


@pytest.mark.parametrize(("name", "unanswered"), [("tags", False), ("gold", None)])
def test_an_export_as_gold_may_tick_nothing(save, name, unanswered):
    votes = save("item,rater,tags\np,a,x\nq,a,y\nr,a,y\n")
    given = {"p": [answered(1, **{name: "x y"})], "q": [answered(1)], "r": []}
    tasks = [{"id": ord(i), "data": {"item": i}, "annotations": a} for i, a in given.items()]
    found = read_questions(votes, checkboxes="tags", gold=save(tasks, "g.json"))
    assert found["tags/y"].gold.tolist() == [True, unanswered, None]


def test_a_gold_column_that_was_added_to_an_export(save):
    votes = save("id,a,b\np,x,y\n")
    row = {"id": "p", "kind.responses": '["x"]', "kind.responses.users": '["u"]'}
    for added, right in [({}, "x"), ({"gold": "y"}, "y")]:
        gold = save(pd.DataFrame([row | added]), "g.csv")
        assert read_annotations(votes, gold=gold).gold.tolist() == [right]


def test_an_export_whose_annotators_disagree_is_no_gold(save):
    task = {"id": 1, "data": {"item": "p"}, "annotations": [annotation(1, "x"), annotation(2, "y")]}
    with pytest.raises(ValueError, match="different"):
        read_annotations(save("id,a,b\np,x,y\n"), gold=save([task], "g.json"))


def test_a_binary_task_is_gold_only_for_its_own_answers(save):
    line = {"_input_hash": 5, "_task_hash": 6, "id": "p", "label": "x", "answer": "reject"}
    gold = save([line], "g.jsonl")
    assert read_annotations(save("id,a,b\np,accept,reject\n"), gold=gold).gold["p"] == "reject"
    with pytest.raises(ValueError, match="only accepts or rejects"):
        read_annotations(save("id,a,b\np,x,y\n"), gold=gold)


def exported(kind, tasks):
    """Write (the tool's id, the data, a label for each annotator) as a tool does."""
    if kind == "nested":
        return [
            {"id": i, "data": data, "annotations": [answered(w, pet=x) for w, x in enumerate(said)]}
            for i, data, said in tasks
        ]
    if kind == "flat":
        return [
            {"id": i, "annotator": w + 1, "annotation_id": 10 * i + w, "pet": x} | data
            for i, data, said in tasks
            for w, x in enumerate(said)
        ]
    return [
        {"id": i, "pet.responses": list(said), "pet.responses.users": ["u", "v"][: len(said)]}
        | data
        for i, data, said in tasks
    ]


@pytest.mark.filterwarnings("ignore:Label Studio's CSV")
@pytest.mark.parametrize(
    ("voted", "checked"),
    [
        ("nested", "nested"),
        ("nested", "flat"),
        ("flat", "nested"),
        ("flat", "flat"),
        ("argilla",) * 2,
    ],
)
def test_gold_from_a_second_project_reaches_its_own_tasks(save, voted, checked):
    data = [{"item": i, "text": f"the story of pet {i}", "round": 1} for i in range(6)]
    tasks = [(i + 1, its, "xy") for i, its in enumerate(data)]
    votes = save(exported(voted, tasks), "v.json")

    def gold(number, its, **options):
        path = save(exported(checked, [(number, its, "y")]), "g.json")
        found = read_annotations(votes, question="pet", gold=path, **options)
        return found.gold.dropna().to_dict()

    assert gold(4, data[3] | {"round": 2}) == {"4": "y"}
    assert gold(1, data[3]) == gold(500, data[3]) == {"4": "y"}
    assert gold(1, data[3] | {"item": 4}) == {"4": "y"}
    with pytest.raises(ValueError, match="Give them a field 'item'"):
        gold(1, {"text": data[3]["text"]})
    with pytest.raises(ValueError, match="give item='item'"):
        gold(1, {"item": 3})
    assert gold(1, {"item": 3}, item="item") == {"3": "y"}


def test_tasks_without_a_common_field_are_of_another_project(save):
    votes = save(exported("nested", [(1, {"text": "t"}, "xy")]), "v.json")
    with pytest.raises(ValueError, match="Give them a field 'item'"):
        read_annotations(votes, gold=save(exported("nested", [(1, {"body": "b"}, "y")]), "g.json"))


def test_gold_follows_the_votes_to_a_data_field_called_id(save):
    votes = save(exported("nested", [(1, {"id": 2}, "xy"), (2, {"id": 3}, "xy")]), "v.json")
    gold = save(exported("nested", [(2, {"id": 3}, "y")]), "g.json")
    assert read_annotations(votes, item="id", gold=gold).gold.dropna().to_dict() == {"3": "y"}


def test_an_export_as_gold_may_hold_the_ids_under_any_name_unless_they_are_numbers(save):
    def gold(ref):
        path = save(exported("nested", [(9, {"ref": ref, "stars": 1}, "y")]), "g.json")
        return read_annotations(save(f"id,a,b\n1,x,y\n{ref},x,y\n"), gold=path).gold.tolist()

    assert gold("p7") == [None, "y"]
    with pytest.raises(ValueError, match="Give them a field 'item'"):
        gold(7)


def test_a_flat_export_as_gold_heeds_its_flags(save):
    rows = exported("flat", [(1, {"item": "p"}, "xy"), (2, {"item": "q"}, "x")])
    flags = [(False, False), (True, False), (False, True)]
    for row, (is_truth, is_cancelled) in zip(rows, flags, strict=True):
        row |= {"ground_truth": is_truth, "was_cancelled": is_cancelled}
    votes = save("item,rater,pet\np,a,x\np,b,y\nq,a,y\nq,b,y\n")
    assert read_annotations(votes, gold=save(rows, "g.json")).gold.tolist() == ["y", None]
