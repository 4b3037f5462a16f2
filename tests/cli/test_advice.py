"""Each kind of file gives the right votes, at once or by following the refusal to the letter."""

import csv
import json
import shlex
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ..io.pasting import read, readings

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RNG = np.random.RandomState(0)
PETS, WHO = np.array(["cat", "dog", "émeu"]), ["Ann", "Bo", "Cy"]
IDS = [str(number) for number in range(101, 221, 3)]
TRUTH = RNG.randint(3, size=len(IDS))
CODES = np.where(RNG.rand(len(IDS), 3) < 0.8, TRUTH[:, None], RNG.randint(3, size=(len(IDS), 3)))
WIDE = pd.DataFrame(PETS[CODES], columns=WHO).assign(id=IDS)[["id", *WHO]]
LONG = WIDE.melt("id", var_name="rater", value_name="label").sort_values("id", kind="stable")
COUNTS = pd.crosstab(LONG["id"], LONG["label"]).reset_index()
TEXTS = [f"A sentence about thing number {item}, at some length" for item in IDS]
LISTS = WIDE[WHO].to_numpy().tolist()


def noise(values, table=LONG):
    return RNG.choice(values, len(table))


def joined(separator):
    return WIDE[["id"]].assign(votes=[separator.join(votes) for votes in LISTS])


def halves(table):
    """Name each item by two columns, whose texts join to "10/1" for "101"."""
    return table.assign(id=table["id"].str[:2], system=table["id"].str[2])


def uneven_counts():
    more = RNG.randint(1, 9, len(IDS))
    return COUNTS.assign(**{pet: COUNTS[pet] * more for pet in PETS})


ACROSS = WIDE.set_index("id").T
UNEVEN = uneven_counts()
# Each kind: its table, the flags that it should need, and whether annotators are named.
KINDS = {
    "counts": (COUNTS, "--layout counts", False),
    "counts with a total": (
        COUNTS.assign(n=3, year=noise([2020, 2021], COUNTS)),
        "--layout counts",
        False,
    ),
    "counts with gaps for zero": (COUNTS.replace(0, ""), "--layout counts", False),
    "lists": (WIDE[["id"]].assign(text=TEXTS, labels=list(map(json.dumps, LISTS))), "", False),
    "python lists": (WIDE[["id"]].assign(given=list(map(str, LISTS))), "", False),
    "numpy lists": (WIDE[["id"]].assign(given=[str(np.array(row)) for row in LISTS]), "", False),
    "joined": (joined(","), "", False),
    "joined by spaces": (joined(" "), "", False),
    "an unusual name for the label": (
        LONG.rename(columns={"label": "pet"}).assign(lang="en"),
        "",
        True,
    ),
    "joined with names": (joined("|").assign(annotators="Ann|Bo|Cy"), "", True),
    "raters as rows": (ACROSS.reset_index(names="rater"), "", True),
    "names as rows": (ACROSS.reset_index(names="who"), "--transpose", True),
    "a form": (
        ACROSS.reset_index(names="Name").assign(Timestamp=["9:00", "9:10", "9:20"]),
        "--transpose",
        True,
    ),
    "anonymous": (LONG[["id", "label"]], "", False),
    "anonymous with seconds": (
        LONG[["id", "label"]].assign(seconds=noise(range(5, 15))),
        "",
        False,
    ),
    "anonymous with a number": (
        LONG[["id", "label"]].assign(x=noise(range(4))),
        "",
        False,
    ),
    "an unusual name for the annotator": (LONG.rename(columns={"rater": "who"}), "", True),
    "an unusual name for the item": (
        LONG.rename(columns={"id": "rev_id"}).assign(lang="en"),
        "",
        True,
    ),
    "an item of two columns": (halves(LONG), "--item id,system", True),
    "a wide item of two columns": (halves(WIDE), "", True),
    "unusual ids": (WIDE.rename(columns={"id": "scanID"}).assign(text=TEXTS), "", True),
    "unnamed ids beside a group": (
        WIDE.rename(columns={"id": "ref"}).assign(site=noise(["x", "y"], WIDE)),
        "",
        True,
    ),
    "gold that is a mean": (WIDE.assign(gold=RNG.rand(len(IDS)).round(2)), "--no-gold", True),
    "gold that differs by row": (LONG.assign(truth=noise(PETS)), "--no-gold", True),
    "a repeated unused header": (
        pd.concat([WIDE, *[pd.Series("", WIDE.index, name="notes")] * 2], axis=1),
        "",
        True,
    ),
    "confidence": (WIDE.assign(Ann_confidence=noise(PETS, WIDE)), "", True),
    "a flag": (WIDE.assign(**{"needs review": noise(PETS, WIDE)}), "", True),
    "a sparse column": (WIDE.assign(cause=["blurred", "dark"] + [""] * 38), "", True),
    "two questions": (
        LONG.rename(columns={"label": "pet"}).assign(size=noise(["s", "l"])),
        "--label pet",
        True,
    ),
    "two wide questions": (
        WIDE[["id"]].join(
            [
                WIDE[WHO].add_suffix("_pet"),
                WIDE[WHO][::-1].reset_index(drop=True).add_suffix("_toy"),
            ]
        ),
        "--question pet",
        True,
    ),
}
SAVED = {
    "plain": lambda table: table.to_csv("votes.csv", index=False),
    "semicolons, a title, Windows": lambda table: Path("votes.csv").write_bytes(
        ("Pilot\r\n\r\n" + table.to_csv(index=False, sep=";", lineterminator="\r\n")).encode(
            "cp1252"
        )
    ),
    "tabs, UTF-16": lambda table: table.to_csv(
        "votes.csv", index=False, sep="\t", encoding="utf-16"
    ),
    "R's write.table": lambda table: table.to_csv(
        "votes.txt", sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC
    ),
    "workbook": lambda table: table.to_excel("votes.xlsx", index=False, startrow=2, startcol=1),
}


def following_advice(path, flags):
    """Read a file at once or, given flags, by the one listed reading that has them all."""
    found = readings(path)
    if not flags:
        assert list(found) == [""]
    words = set(shlex.split(flags))
    return next(study for listed, study in found.items() if words <= set(shlex.split(listed)))


def assert_right(project, is_named, counts=COUNTS):
    (votes,) = project.questions.values()
    assert [item.replace("/", "") for item in votes.items] == IDS
    assert votes.classes.tolist() == PETS.tolist()
    assert votes.counts.tolist() == counts[PETS].to_numpy().tolist()
    assert votes.summary["gold"] == 0
    assert votes.annotators.tolist() == WHO * is_named
    assert not is_named or votes.to_wide().to_numpy().tolist() == LISTS


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("kind", KINDS)
def test_a_table(kind, saved):
    table, flags, is_named = KINDS[kind]
    if (kind, saved) == ("unnamed ids beside a group", "R's write.table"):
        table = table.set_index("ref")  # the rows' names would be taken before such a column
    SAVED[saved](table)
    assert_right(following_advice(next(Path().iterdir()), flags), is_named)


def test_counts_with_uneven_totals():
    UNEVEN.to_csv("votes.csv", index=False)
    assert_right(following_advice("votes.csv", "--layout counts"), False, UNEVEN)
    assert read("votes.csv", "--layout", "wide").questions["label"].summary["votes"] == 120


def test_a_faulty_count_is_refused_and_loses_no_class():
    COUNTS.astype(str).replace({"cat": {"3": "3.0E+0"}}).to_csv("votes.csv", index=False)
    assert_right(following_advice("votes.csv", "--layout counts"), False)
    COUNTS.assign(cat=["many", *COUNTS["cat"][1:]]).to_csv("votes.csv", index=False)
    with pytest.raises(ValueError, match="Row 2 holds 'many' under 'cat'"):
        read("votes.csv", "--layout", "counts")


BY_ID = dict(zip(IDS, LISTS, strict=True))
TALLIES = COUNTS.set_index("id").to_dict("index")
DOCUMENTS = {
    "keys": (
        {
            i: {"lang": "en", "text": f"on {i}", "annotations": dict(zip(WHO, v, strict=True))}
            for i, v in BY_ID.items()
        },
        "",
        True,
    ),
    "keyed lists": (BY_ID, "", False),
    "keyed joined": (
        {i: {"annotators": "Ann,Bo,Cy", "annotations": ",".join(v)} for i, v in BY_ID.items()},
        "",
        True,
    ),
    "lists of objects": (
        [{"id": i, "given": [{"pet": x} for x in v]} for i, v in BY_ID.items()],
        "",
        False,
    ),
    "objects of counts": (
        [{"id": i, "tally": {k: n for k, n in t.items() if n}} for i, t in TALLIES.items()],
        "--layout counts",
        False,
    ),
}


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_json(kind):
    document, flags, is_named = DOCUMENTS[kind]
    Path("votes.json").write_text(json.dumps(document))
    assert_right(following_advice("votes.json", flags), is_named)


def test_lists_of_counts():
    Path("a.json").write_text(
        json.dumps([{"id": i, "n": list(t.values())} for i, t in TALLIES.items()])
    )
    with pytest.raises(ValueError, match="layout='counts', label='n'"):
        read("a.json")
    assert_right(
        read("a.json", "--layout", "counts", "--label", "n", "--classes", ",".join(PETS)), False
    )


@pytest.mark.parametrize(
    ("other", "text", "flags"),
    [
        ("README.txt", "Votes, by three.\nMay, 2024\n", ""),
        ("people.csv", "name,age\nAnn,3\n", "--sheet votes.csv"),
    ],
)
def test_a_zip_with_another_file(other, text, flags):
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr(other, text)
        archive.writestr("votes.csv", WIDE.to_csv(index=False))
    assert_right(following_advice("a.zip", flags), True)


@pytest.mark.parametrize("heading", ["label", "pet", "{}"])
def test_a_sheet_for_each_annotator(heading):
    with pd.ExcelWriter("a.xlsx") as book:
        pd.DataFrame({"code": PETS, "meaning": "a pet"}).to_excel(book, sheet_name="Key")
        for who, column in zip([*WHO, "Consensus"], [*WHO, "Ann"], strict=True):
            sheet = WIDE[["id"]].assign(text=TEXTS, **{heading.format(who): WIDE[column]})
            sheet.to_excel(book, sheet_name=who, index=False)
    with pytest.raises(ValueError, match=r"sheet=\['Ann', 'Bo', 'Cy'\]"):
        read("a.xlsx")
    assert_right(read("a.xlsx", "--sheet", "Ann,Bo,Cy"), True)


def write_sheets(path, sheets):
    with pd.ExcelWriter(path) as book:
        for name, table in sheets.items():
            table.to_excel(book, sheet_name=name, index=False)


def sheet_of(who, heading, rows=slice(None)):
    return WIDE[["id", who]].rename(columns={who: heading})[rows]


def test_a_sheet_under_a_title_is_offered_with_the_others():
    with pd.ExcelWriter("a.xlsx") as book:
        for who in WHO:
            sheet = sheet_of(who, "label").assign(text=TEXTS)
            sheet.to_excel(book, sheet_name=who, index=False, startrow=2)
            pd.DataFrame([[who, f"{who}'s day"]]).to_excel(
                book, sheet_name=who, index=False, header=False
            )
    with pytest.raises(ValueError, match=r"sheet=\['Ann', 'Bo', 'Cy'\]"):
        read("a.xlsx")
    assert_right(read("a.xlsx", "--sheet", "Ann,Bo,Cy"), True)


def test_a_comma_in_a_sheets_name():
    write_sheets("a.xlsx", {"a": WIDE[:5], "b": WIDE[5:9], "a, b": WIDE})
    assert_right(read("a.xlsx", "--sheet", "a, b"), True)


def test_sheets_that_share_few_items_or_not_all_a_heading():
    write_sheets("a.xlsx", {"Ann": sheet_of("Ann", "pet")[:22], "Bo": sheet_of("Bo", "pet")[18:]})
    (votes,) = read("a.xlsx", "--sheet", "Ann,Bo").questions.values()
    assert votes.to_wide().count().to_dict() == {"Ann": 22, "Bo": 22}
    headings = {"Ann": "pet", "Bo": "label", "Cy": "pet"}
    write_sheets("a.xlsx", {who: sheet_of(who, name) for who, name in headings.items()})
    assert_right(read("a.xlsx", "--sheet", "Ann,Bo,Cy"), True)


@pytest.mark.parametrize("heading", ["label", "pet"])
def test_several_workbooks_of_several_sheets(heading):
    weeks = {"w1": slice(20), "w2": slice(20, None)}
    for week, rows in weeks.items():
        write_sheets(f"{week}.xlsx", {who: sheet_of(who, heading, rows) for who in WHO})
    assert_right(read("w1.xlsx", "w2.xlsx", "--sheet", "Ann,Bo,Cy"), True)

    def by_person(is_signed):
        for who in WHO:
            own = sheet_of(who, heading).assign(**{"annotator": who} if is_signed else {})
            write_sheets(f"{who}.xlsx", {week: own[rows] for week, rows in weeks.items()})
        return read(*(f"{who}.xlsx" for who in WHO), "--sheet", "w1,w2")

    with pytest.raises(ValueError, match="Add a column 'annotator'"):
        by_person(is_signed=False)
    assert_right(by_person(is_signed=True), True)


def test_a_fault_names_its_sheet():
    write_sheets("a.xlsx", {"Ann": WIDE, "Bo": WIDE[:0]})
    with pytest.raises(ValueError, match=r"In a\.xlsx\[Bo\]"):
        read("a.xlsx", "--sheet", "Ann,Bo")


def test_some_files_of_a_zip():
    with zipfile.ZipFile("a.zip", "w") as archive:
        for name, who in zip([*WHO, "Draft"], [*WHO, "Ann"], strict=True):
            archive.writestr(f"{name}.csv", sheet_of(who, "label").to_csv(index=False))
    assert_right(read("a.zip", "--sheet", "Ann.csv,Bo.csv,Cy.csv"), True)
    with pytest.raises(ValueError, match="The ZIP holds"):
        read("a.zip", "--sheet", "Ann.csv,Bob.csv")


@pytest.mark.parametrize("table", [LONG, WIDE], ids=["long", "wide"])
def test_ticked_or_blank(table):
    ticks = table.replace({"cat": "x", "dog": "", "émeu": ""})
    ticks.to_csv("votes.csv", index=False)
    votes = following_advice("votes.csv", "--checkboxes label").questions["label"]
    assert votes.to_wide().to_numpy().tolist() == (CODES == 0).tolist()


def test_advice_on_checkboxes_adds_up():
    ticks = {name: np.where(LONG["label"] == name, "x", "") for name in ("cat", "dog", "fox")}
    LONG[["id", "rater"]].assign(**ticks).to_csv("votes.csv", index=False)
    with pytest.raises(ValueError, match=r"checkboxes=\['cat', 'dog'\]"):
        read("votes.csv", "--label", "cat,dog", "--checkboxes", "cat")
    found = read("votes.csv", "--checkboxes", "cat,dog,fox").questions
    assert found["dog"].counts[:, 1].tolist() == COUNTS["dog"].tolist()
    assert not found["fox"].counts[:, 1].any()


def test_advice_can_be_pasted_whatever_the_names():
    names = ["Ann's, first", 'Bo "B" $HOME', "C\ny*"]
    WIDE.set_axis(["id", *names], axis=1).assign(final=WIDE["Ann"]).to_csv("votes.csv", index=False)
    study = next(iter(readings("votes.csv").values()))
    assert study.questions["label"].annotators.tolist() == sorted(names)


def test_sheets_that_differ_in_a_signature_or_in_case():
    headings = {"Ann": "Pet", "Bo": "pet", "Cy": "pet"}
    sheets = {who: sheet_of(who, name) for who, name in headings.items()}
    write_sheets("a.xlsx", sheets | {"Cy": sheets["Cy"].assign(coder="Cy")})
    assert_right(read("a.xlsx", "--sheet", "Ann,Bo,Cy"), True)


def test_a_list_of_the_items_is_not_offered_as_an_annotator():
    sheets = {who: sheet_of(who, "label").assign(text=TEXTS) for who in WHO}
    write_sheets("a.xlsx", sheets | {"Items": sheets["Ann"][["id", "text"]]})
    with pytest.raises(ValueError, match=r"sheet=\['Ann', 'Bo', 'Cy'\]"):
        read("a.xlsx")


def test_questions_on_one_scale_are_not_taken_for_annotators():
    sheets = {who: sheet_of(who, "seen").assign(heard=WIDE[who]) for who in WHO}
    write_sheets("a.xlsx", sheets)
    with pytest.raises(ValueError, match=r"label=\['seen', 'heard'\]"):
        read("a.xlsx", "--sheet", "Ann,Bo,Cy")
    found = read("a.xlsx", "--sheet", "Ann,Bo,Cy", "--label", "seen,heard").questions
    assert list(found) == ["seen", "heard"]
    assert found["heard"].to_wide().to_numpy().tolist() == WIDE[list(WHO)].to_numpy().tolist()
    for who, sheet in sheets.items():
        sheet.to_csv(f"{who}.csv", index=False)
    with pytest.raises(ValueError, match=r"label=\['seen', 'heard'\]"):
        read(*(f"{who}.csv" for who in WHO))
