"""Tables and tools' exports as gold."""

import pandas as pd
import pytest

from sklearn_iaa.exceptions import InputWarning
from sklearn_iaa.io import read_annotations, read_questions

pytestmark = pytest.mark.filterwarnings("ignore:The ids have changed")


def annotation(who, *choices, question="kind", **flags):
    result = [{"from_name": question, "type": "choices", "value": {"choices": list(choices)}}]
    return {"completed_by": who, "result": result if choices else [], **flags}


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
    assert gold({"id": 1, "data": {"text": "t2"}}) == {"3": "y"}
    with pytest.raises(ValueError, match="written for other items"):
        gold({"id": 1, "data": {"text": "another text"}})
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
    assert gold(1, {"text": data[3]["text"]}) == {"4": "y"}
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


def test_gold_for_other_items(save):
    path = save("id,a,b\n007,x,x\n=8,y,x\n")
    with pytest.warns(InputWarning, match="2 items that the votes lack.*and none that they have"):
        read_annotations(path, gold=save("item,gold\np,x\nq,y\n", "g.csv"))
    with pytest.raises(ValueError, match="Use the ids of the votes"):
        read_annotations(path, gold={7: "x"})
    assert read_annotations(path, gold=save("item,gold\n7,x\n", "g.csv")).gold["007"] == "x"
    assert read_annotations(path, gold=save("item,gold\n'=8,y\n", "g.csv")).gold.tolist() == [
        None,
        "y",
    ]
