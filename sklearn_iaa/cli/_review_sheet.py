"""The review sheet: as text, as a workbook with drop-down lists, or as tasks for Label Studio."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from .._arrays import Ints
from .._project.output import replacing, standard_output
from .._project.report.items import tallies
from .._project.sample import DOUBTFUL, DRAWN, RANDOM, gold_column
from .._project.tables import table_writer
from .._project.workbook import Choices, write_review
from ..io import _names
from ..io._cells import text_of
from ..io._project import Project
from ._labels import with_kept

Results = Mapping[str, pd.DataFrame]

_SHEETS = (".xlsx", ".csv", ".tsv")


def _nothing(project: Project, question: str) -> str:
    """Return what to write where no option applies, since an empty cell is not checked yet."""
    return "-" if "none" in map(str.casefold, project.checkboxes[question]) else "none"


def _table(project: Project, rows: Ints, results: Results | None) -> pd.DataFrame:
    """Return the sheet. Without ``results`` it is a random one, which must not lead its reader."""
    columns = {}
    for question in project.asked:
        prefix = gold_column(project, question).removesuffix("gold")
        if results is not None:
            found = results[question].iloc[rows]
            columns[f"{prefix}votes"] = tallies(project, question, rows)
            labels = [text_of(label) or _nothing(project, question) for label in found["label"]]
            columns[f"{prefix}suggestion"] = np.array(labels, dtype=object)
            columns[f"{prefix}confidence"] = found["confidence"].round(2).to_numpy()
        columns[f"{prefix}gold"] = np.full(len(rows), "", dtype=object)
    drawn = {DRAWN: RANDOM if results is None else DOUBTFUL}
    table = with_kept(project, pd.DataFrame(columns | drawn), rows)
    # A kept column with a name such as "truth" would be read back in place of the answers.
    rivals = [name for name in _names.find(project.kept, "gold") if name not in columns]
    return table.rename(columns={name: f"input.{name}" for name in rivals})


def _choices(project: Project) -> dict[str, Choices]:
    """Return what each gold column may hold."""
    choices = {}
    for question, entries in project.asked.items():
        if entries == [question]:
            votes = project.questions[question]
            classes = votes.classes if votes.order is None else votes.order
            found = Choices(list(map(text_of, classes)), takes_several=False)
        else:
            options = [*project.checkboxes[question], _nothing(project, question)]
            found = Choices(options, takes_several=True)
        choices[gold_column(project, question)] = found
    return choices


def _label_studio_setup(fields: Mapping[str, str], choices: Mapping[str, Choices]) -> str:
    """Return the XML of a labelling interface that shows the fields, and asks for the gold."""
    view = ElementTree.Element("View")
    for title, key in fields.items():
        ElementTree.SubElement(view, "Header", value=title)
        ElementTree.SubElement(view, "Text", name=f"shown_{key}", value=f"${key}")
    for name, found in choices.items():
        ElementTree.SubElement(view, "Header", value=name)
        kind = "multiple" if found.takes_several else "single"
        question = ElementTree.SubElement(
            view, "Choices", name=name, toName="shown_item", choice=kind
        )
        for answer in found.answers:
            ElementTree.SubElement(question, "Choice", value=answer)
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode") + "\n"


def _write_tasks(
    target: Path, force: bool, table: pd.DataFrame, choices: dict[str, Choices]
) -> str:
    table = table.drop(columns=list(choices)).astype(str)
    # Label Studio's interface can refer only to a field whose name is one plain word.
    keys = {
        name: name if name.isascii() and name.isidentifier() else f"column_{place}"
        for place, name in enumerate(table, 1)
    }
    tasks = [{"data": row} for row in table.rename(columns=keys).to_dict("records")]
    with replacing(target, "review sheet", force=force) as file:
        file.write(json.dumps(tasks, ensure_ascii=False, indent=1).encode() + b"\n")
    del keys[DRAWN]
    with standard_output() as file:
        file.write(_label_studio_setup(keys, choices).encode())
    return (
        f"Import {target} into Label Studio, with the labelling interface that is on standard "
        "output. Export the answers as JSON or CSV, and give that file with --gold."
    )


def _write_sheet(
    target: Path | None, force: bool, table: pd.DataFrame, choices: dict[str, Choices]
) -> str:
    if target is not None and target.suffix.lower() == ".xlsx":
        with replacing(target, "review sheet", force=force) as file:
            write_review(table, choices, file)
    else:
        table_writer(target, "review sheet", force=force)([table])
    step = f"Fill in {', '.join(choices)} from the top, and give the file with --gold."
    if (table[DRAWN] == DOUBTFUL).any():
        step += " Answer where the suggestion is right too: an empty cell counts as not checked."
    if several := [found for found in choices.values() if found.takes_several]:
        step += (
            f" Join several options with |, and write {several[0].answers[-1]} for none of them."
        )
    return step


def sheet_writer(
    target: Path | None, force: bool
) -> Callable[[Project, Ints, Results | None], str]:
    """Return what writes some items to the target, and then returns what to do with them."""
    write = partial(_write_sheet, target, force)
    if target is not None:
        if target.suffix.lower() not in (*_SHEETS, ".json"):
            raise ValueError(
                f"Cannot write {target.name}: end the name in .xlsx, .csv or .tsv, or in .json "
                "for Label Studio."
            )
        if target.suffix.lower() == ".json":
            write = partial(_write_tasks, target, force)
    return lambda project, rows, results: write(_table(project, rows, results), _choices(project))
