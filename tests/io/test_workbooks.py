"""What only workbooks have."""

import zipfile

import openpyxl
import pytest

from sklearn_iaa.io import read_annotations
from sklearn_iaa.io._formats import limits


@pytest.fixture
def sheet():
    sheet = openpyxl.Workbook().active
    for row in ["id", "rater", "label"], [1, "a", "x"], [None, "b", "y"], [2, "a", "x"]:
        sheet.append(row)
    sheet.merge_cells("A2:A3")
    return sheet


def read(sheet, folder):
    sheet.parent.save(folder / "a.xlsx")
    return read_annotations(folder / "a.xlsx")


def test_a_merged_cell_names_each_of_its_rows(sheet, tmp_path):
    assert read(sheet, tmp_path).counts.tolist() == [[1, 1], [1, 0]]


def test_a_far_cell_counts_only_if_it_has_a_value(sheet, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 100)
    sheet["XFD1"].fill = openpyxl.styles.PatternFill("solid", fgColor="FFFF00")
    assert len(read(sheet, tmp_path)) == 2
    sheet["XFD1048576"] = "stray"
    with pytest.raises(ValueError, match="1,048,576 rows and 16,384 columns"):
        read(sheet, tmp_path)


def test_a_hidden_sheet_is_passed_over(sheet, tmp_path):
    sheet.parent.copy_worksheet(sheet).sheet_state = "hidden"
    assert read(sheet, tmp_path).summary["sheet"] == sheet.title


def test_an_open_document_sheet(tmp_path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = ("".join(map(cell.format, row)) for row in [("id", "a", "b"), ("007", "x", "y"), "8xx"])
    content = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="votes">{content}</table:table>')
    votes = read_annotations(tmp_path / "a.ods")
    assert (votes.items.tolist(), votes.counts.tolist()) == (["007", "8"], [[1, 1], [2, 0]])
