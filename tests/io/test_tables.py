"""Tables as people save them."""

import bz2
import csv
import gzip
import json
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sklearn_iaa.exceptions import InputWarning
from sklearn_iaa.io import read_annotations
from sklearn_iaa.io._formats import delimited, limits

LONG = "task,worker,label\n007,a,café\n007,b,café\n010,a,dog\n010,c,café\n002,b,dog\n002,c,dog\n"
WIDE = "id,a,b,c\n007,café,café,\n010,dog,,café\n002,,dog,dog\n"
CLEAN = [tuple(line.split(",")) for line in LONG.split()[1:]]


@pytest.fixture
def read(tmp_path):
    def read(content, name="votes.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_annotations(tmp_path / name, **options)

    return read


def rows(votes):
    return list(votes.to_long().itertuples(index=False, name=None))


SAVED = {
    "plain": lambda text: text,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "title": lambda text: "Pilot, second round\n\n" + text,
    "empty rows": lambda text: text.replace("\n", "\n,,\n\n"),
    "footer": lambda text: text + "\nExported on Monday\n",
    "units": lambda text: text.replace("\n", "\n-,(name),-\n", 1),
    "header again": lambda text: text.replace("002", text.split()[0] + "\n002", 1),
    "spaces": lambda text: text.replace(",", " , "),
    "case": lambda text: text.replace("dog", "Dog", 1),
    "trailing commas": lambda text: text.replace("\n", ",,\r\n"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "windows": lambda text: text.encode("cp1252"),
    "utf-16": lambda text: text.encode("utf-16"),
}


@pytest.mark.filterwarnings("ignore:.*Windows-1252")
@pytest.mark.parametrize("text", [LONG, WIDE], ids=["long", "wide"])
@pytest.mark.parametrize("saved", SAVED)
def test_a_saved_file_gives_the_clean_result(read, text, saved):
    assert rows(read(SAVED[saved](text))) == CLEAN


@pytest.mark.parametrize("text", [LONG, WIDE], ids=["long", "wide"])
def test_every_format(tmp_path, read, text):
    table = pd.DataFrame(list(csv.DictReader(text.split()))).replace("", None)
    table.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    table.to_parquet(tmp_path / "a.parquet")
    table.set_index(table.columns[0]).to_parquet(tmp_path / "b.parquet")
    table.to_json(tmp_path / "a.jsonl", orient="records", lines=True)
    table.to_csv(tmp_path / "index.csv")
    for orient in "records", "split", "columns", "index", "table":
        table.to_json(tmp_path / f"{orient}.json", orient=orient)
    for suffix, module in ("gz", gzip), ("bz2", bz2), ("xz", lzma):
        (tmp_path / f"a.csv.{suffix}").write_bytes(module.compress(text.encode()))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("export/votes.csv", text)
        archive.writestr("__MACOSX/export/._votes.csv", "\0")
    for path in tmp_path.iterdir():
        assert rows(read_annotations(path)) == CLEAN, path.name


def test_nested_json(read):
    by_item = {}
    for item, who, label in CLEAN:
        by_item.setdefault(item, {})[who] = label
    as_objects = [{"id": item, "votes": votes} for item, votes in by_item.items()]
    as_lists = [
        {"id": item, "votes": [{"id": 1, "user": k, "label": v} for k, v in votes.items()]}
        for item, votes in by_item.items()
    ]
    for document in by_item, as_objects, {"data": as_lists}:
        assert rows(read(json.dumps(document), "votes.json")) == CLEAN


def test_numbers_are_integers_however_they_are_written(read):
    votes = read("id;a;b\n1.0;1;1.0\n2.0;2,0;NA\n3.0;+2;2.0E+00\n", missing_values="NA")
    assert rows(votes) == [
        ("1", "a", 1),
        ("1", "b", 1),
        ("2", "a", 2),
        ("3", "a", 2),
        ("3", "b", 2),
    ]
    assert read("id,a,b\n1.0,01,1\n1.10,1,01\n").items.tolist() == ["1.0", "1.10"]
    assert read("a,b\nTRUE,true\nFalse,true\n").classes.tolist() == [False, True]


def test_every_row_is_accounted_for(read):
    summary = read("Title\n" + LONG + "\n007,a,Dog \n009,a,\n").summary
    assert {key: summary[key] for key in ("votes", "blanks", "repeats", "items")} == {
        "votes": 7,
        "blanks": 1,
        "repeats": 1,
        "items": 4,
    }
    assert summary["skipped"] == {"title rows": 1, "empty rows": 1}
    assert summary["merged"] == {"Dog": "dog"}
    assert len(read(LONG + "007,c,Dog\n", merge_spellings=False).classes) == 3


def test_none_and_na_are_said_and_can_be_chosen(read):
    text = LONG.replace("café", "None").replace("002,c,dog", "002,c,NA")
    with pytest.warns(UserWarning, match="was read as a class"):
        assert read(text).summary["marks"] == {"NA": "a class", "None": "a class"}
    assert read(text, missing_values="NA").classes.tolist() == ["None", "dog"]
    from_r = '"","a","b"\n"1","x",NA\n"2","y","y"\n"3","x","x"\n'
    with pytest.warns(UserWarning, match="'NA' was read as no vote"):
        assert read(from_r).classes.tolist() == ["x", "y"]
    assert read(from_r, missing_values=[]).classes.tolist() == ["NA", "x", "y"]


def test_other_columns_and_gold(read, tmp_path):
    lines = [
        f"t{i},words {i},{'xy'[i % 2]},{'xy'[i % 2]},{'y' * (i == 0)},2024-01-{i + 1}"
        for i in range(9)
    ]
    votes = read("\n".join(["ticket,body,a,b,Gold label,seen", *lines]))
    assert (list(votes.annotators), votes.summary["ignored_columns"]) == (
        ["a", "b"],
        ["body", "seen"],
    )
    assert votes.gold.dropna().to_dict() == {"t0": "y"}
    (tmp_path / "gold.csv").write_text("id,label\n010,DOG\n")
    for gold in tmp_path / "gold.csv", {"010": "dog"}:
        assert read(LONG, gold=gold).gold.tolist() == [None, "dog", None]


@pytest.mark.parametrize(
    ("text", "message", "options"),
    [
        (
            LONG.replace("task,worker,label", "x,y,z"),
            "item=",
            {"item": "x", "annotator": "y", "label": "z"},
        ),
        ("x,x,y\ny,y,y\n", "header_row=0", {"header_row": 0}),
        ("x,y\ny,y\nx,x\n", "header_row=0", {"header_row": 0}),
        ("id,a,b\n1,0,-1\n2,1,1\n3,0,0\n", "missing_values=", {"missing_values": -1}),
        ("task,worker,label,answer\n1,a,x,y\n1,b,x,y\n", "label=", {"label": "answer"}),
        ("task,worker,question,label\n1,a,p,x\n1,a,q,y\n1,b,p,x\n", "question=", {"question": "p"}),
        (LONG + "3,a,dog;café\n", "multi-label", {"classes": ["dog", "café", "dog;café"]}),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(read, text, message, options):
    with pytest.raises(ValueError, match=message):
        read(text)
    assert read(text, **options).summary["votes"] >= 2


def test_several_sheets(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        for name in "one", "two":
            pd.DataFrame({"a": [name] * 2, "b": name}).to_excel(book, sheet_name=name, index=False)
    with pytest.raises(ValueError, match="sheet="):
        read_annotations(tmp_path / "a.xlsx")
    assert read_annotations(tmp_path / "a.xlsx", sheet="two").classes.tolist() == ["two"]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "empty"),
        (LONG.replace("dog", '"dog', 1), "a.csv", "quotation mark in row 4"),
        (LONG + ",a,dog\n", "a.csv", r"rows \[8\] have no item"),
        (LONG.replace("007", "1.23457E+11"), "a.csv", "rounded"),
        (WIDE + "007,dog,dog,dog\n", "a.csv", "several rows"),
        (
            "task,worker,label\n" + "".join(f"{i // 2},{i % 2},0.{i}1\n" for i in range(60)),
            "a.csv",
            "continuous",
        ),
        ('{"a": 1, "a": 2}', "a.json", "two values"),
        ('[{"task": 1,', "a.json", "not valid JSON"),
        ("[" * 101 + "]" * 101, "a.json", "100 levels"),
        (gzip.compress(LONG.encode())[:40], "a.csv.gz", "damaged"),
        (LONG, "a.xlsx", "damaged"),
        (LONG, "a.parquet", "damaged"),
        (LONG, "a.xls", "format="),
        (np.random.RandomState(0).bytes(999), "a.csv", "not text"),
    ],
    ids=lambda value: str(value)[:15],
)
def test_a_bad_file(read, content, name, message):
    with pytest.raises(ValueError, match=message):
        read(content, name)


def test_limits_of_size(read, tmp_path, monkeypatch):
    big = (LONG * 100).encode()
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", big)
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    monkeypatch.setattr(limits, "MAX_CELLS", 10)
    packed = (tmp_path / "a.zip").read_bytes()
    for content, name in (
        (big, "a.csv"),
        (gzip.compress(big), "a.csv.gz"),
        (packed, "a.zip"),
        (packed, "a.xlsx"),
        (LONG, "a.csv"),
    ):
        with pytest.raises(ValueError, match="the limit"):
            read(content, name)


WORDS = st.text("abé漢 ,;\"'\n=<", min_size=1, max_size=5).map("x{}x".format)


@given(st.lists(WORDS, min_size=2, max_size=6, unique=True), st.sampled_from(",;\t|"))
def test_any_text_survives_a_round_trip(tmp_path_factory, words, delimiter):
    written = [
        (item, who, words[(i + j) % 2])
        for i, item in enumerate(words)
        for j, who in enumerate("ab")
    ]
    path = tmp_path_factory.mktemp("text") / "votes.csv"
    pd.DataFrame(written, columns=["item", "rater", "vote"]).to_csv(
        path, sep=delimiter, index=False
    )
    assert rows(read_annotations(path, merge_spellings=False)) == written


@pytest.mark.parametrize("block_bytes", [1, 7, 30])
def test_text_is_cut_into_blocks_only_between_rows(read, monkeypatch, block_bytes):
    text = LONG.replace("010", '"0\n""1,\n0"').replace("002,b,dog", "\n002,b,dog,,")
    whole = read(text)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", block_bytes)
    assert (rows(read(text)), read(text).summary) == (rows(whole), whole.summary)
    assert whole.items.tolist() == ["007", '0\n"1,\n0', "002"]
    with pytest.raises(ValueError, match="quotation mark in row 9"):
        read(text + '3,a,"x\n4,a,x\n')


PANEL = "q7,x,y,y\nq8,y,y,x\nq9,x,x,x\n"
PANEL_ROWS = [["x", "y", "y"], ["y", "y", "x"], ["x", "x", "x"]]


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("header", ["a,b,c", "id,a,b", "photo,a,b"])
def test_a_header_that_lacks_its_first_name_or_its_last(save, header, delimiter):
    text = f"{header}\n{PANEL}".replace(",", delimiter)
    with pytest.raises(ValueError, match=r"(?s)one more delimiter.*header_row=1"):
        read_annotations(save(text))
    if header == "a,b,c":
        votes = read_annotations(save(delimiter + text))
    else:
        votes = read_annotations(save(text), header_row=1)
    assert votes.annotators.tolist()[:2] == ["a", "b"]
    assert votes.items.tolist() == ["q7", "q8", "q9"]
    assert votes.to_wide().to_numpy().tolist() == PANEL_ROWS


@pytest.mark.parametrize(
    "text",
    [
        "Pilot,2024,May\nphoto,a,b,c\n" + PANEL,
        "photo,a,b,c\n" + PANEL.replace("\n", ",\n"),
        "item,rater,label\n"
        + "".join(
            f"q{item},{who},{label},3\n"
            for item, row in enumerate(PANEL_ROWS, 7)
            for who, label in zip("abc", row, strict=True)
        ),
    ],
    ids=["a title", "rows that end in a delimiter", "an unnamed column after repeated ids"],
)
def test_a_short_first_row_with_one_reading(save, text):
    wide = read_annotations(save(text)).to_wide()
    assert (wide.index.tolist(), wide.columns.tolist()) == (["q7", "q8", "q9"], ["a", "b", "c"])
    assert wide.to_numpy().tolist() == PANEL_ROWS


@pytest.mark.parametrize("heading", ["", '"id" '])
def test_r_table_with_empty_cells_and_quotation_marks(save, heading):
    text = f'{heading}"a" "b" "c"\n"q7"  "x" "y"\n"5\\" nail, bent" "y" "y" \n"q9" "x" "x" "y"\n'
    wide = read_annotations(save(text, "votes.txt")).to_wide()
    assert wide.index.tolist() == ["q7", '5" nail, bent', "q9"]
    assert wide.fillna("").to_dict("list") == {
        "a": ["", "y", "x"],
        "b": ["x", "y", "x"],
        "c": ["y", "", "y"],
    }
    with pytest.raises(ValueError, match=r"Line 5 .*write\.csv"):
        read_annotations(save(text + '"q10" 2024-01-01 10:00 "x" "y"\n', "votes.txt"))


@pytest.mark.parametrize("form", ['"x"\n"{}" "{}"', '"","x"\n"{}","{}"', ",0\n{},{}"])
def test_a_saved_vector_keeps_its_first_entry(save, form):
    header, row = form.split("\n")

    def vector(name, labels):
        rows = (row.format(f"q{item}", label) for item, label in enumerate(labels))
        return save("\n".join([header, *rows, ""]), f"{name}.txt")

    with pytest.warns(InputWarning, match="each was read as one annotator's"):
        votes = read_annotations(
            [vector("a", "z" + "xy" * 6), vector("b", "x" + "xy" * 6)], gold=vector("g", "zx")
        )
    assert votes.summary["votes"] == 26
    assert votes.to_wide().loc["q0"].to_dict() == {"a": "z", "b": "x"}
    assert votes.gold.dropna().to_dict() == {"q0": "z", "q1": "x"}


def test_r_table_that_was_appended_to(save):
    text = '"a" "b"\n"q7" "x" "y"\n"a" "b"\n"q8" "y" "y"\n'
    wide = read_annotations(save(text, "votes.txt")).to_wide()
    assert wide.to_dict("index") == {"q7": {"a": "x", "b": "y"}, "q8": {"a": "y", "b": "y"}}


@pytest.mark.parametrize("delimiter", "\t ")
@pytest.mark.parametrize(("header", "first"), [("id,label", 1), ("id,label", 5), ("id,pet", 1)])
def test_a_short_header_is_no_title_above_few_labels(save, header, first, delimiter):
    rows = "".join(f"{first + i},{100 + i},{'xy'[i % 2]}\n" for i in range(12))

    def read(start):
        path = save(f"{start}{header}\n{rows}".replace(",", delimiter))
        return read_annotations(path, delimiter=delimiter, gold={"101": "y"})

    with pytest.raises(ValueError, match='start that row with "" and one more delimiter'):
        read("")
    assert read('"",').items.tolist() == [str(100 + i) for i in range(12)]
