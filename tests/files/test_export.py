"""Exporting tables and zip archives."""

import csv
import io
import zipfile

import openpyxl
import pytest

from lessonflow.files.export import export_table, export_workbook, export_zip


def test_zip_entry_names_are_unique_and_sanitized():
    names = ["Ada.txt", "ada.txt", "../Bo/.txt", "CON.txt"]
    with zipfile.ZipFile(io.BytesIO(export_zip((name, name) for name in names))) as archive:
        assert archive.namelist() == ["Ada.txt", "ada (2).txt", "_Bo_.txt", "_CON.txt"]
        assert [archive.read(name).decode() for name in archive.namelist()] == names


def test_workbook_has_a_sheet_per_table():
    book = openpyxl.load_workbook(io.BytesIO(export_workbook({"Marks": [{"a": 1}], "7/B": [{"b": "=1"}]})))
    assert {sheet.title: list(sheet.values) for sheet in book} == {"Marks": [("a",), (1,)], "7 B": [("b",), ("=1",)]}


def test_exported_text_does_not_become_a_formula():
    rows = [{"=label": "=1+1", "nr": "007", "mark": -1.5, "note": "@x\x07"}]
    sheet = openpyxl.load_workbook(io.BytesIO(export_table(rows, ".xlsx"))).active
    assert [(cell.value, cell.data_type) for cell in sheet[2]] == [
        ("=1+1", "s"),
        ("007", "s"),
        (-1.5, "n"),
        ("@x", "s"),
    ]
    header, row = csv.reader(io.StringIO(export_table(rows, ".csv").decode("utf-8-sig")))
    assert (header[0], row) == ("'=label", ["'=1+1", "007", "-1.5", "'@x\x07"])


@pytest.mark.parametrize("text", ["a" * 32_767 + "=b" * 20_000, "😀" * 20_000], ids=["letters", "emoji"])
def test_text_over_the_cell_limit_continues_in_added_columns(text):
    rows = [{"text": text, "points": 1}, {"text": "Short", "points": 2}]
    header, long_row, short_row = openpyxl.load_workbook(io.BytesIO(export_table(rows, ".xlsx"))).active.values
    assert (header[:2], header[-1]) == (("text", "text (2)"), "points")
    assert ("".join(long_row[:-1]), long_row[-1], short_row[:2], short_row[-1]) == (text, 1, ("Short", None), 2)
    assert all(len(cell.encode("utf-16-le")) <= 2 * 32_767 for cell in long_row[:-1])
