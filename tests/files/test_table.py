"""Header detection and type inference in tables."""

import io

import openpyxl
import pytest

from lessonflow.files.reading import read_content
from support import samples


def build_merged_workbook(rows, *ranges):
    book = openpyxl.load_workbook(io.BytesIO(samples.build_xlsx(A=rows)))
    for cells in ranges:
        book.active.merge_cells(cells)
    return samples.save_to_bytes(book)


BODY_ROWS = [["Ada", "w", "x", "y", "z"], ["Bo", "s", "t", "u", "v"]]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        (
            "a.xlsx",
            build_merged_workbook([["Name", "Q1", None, "Q2"], [None, *"abab"], *BODY_ROWS], "A1:A2", "B1:C1", "D1:E1"),
        ),
        (
            "a.xlsx",
            build_merged_workbook(
                [["Test"], [None, "Q1", None, "Q2"], ["Name", *"abab"], *BODY_ROWS], "A1:E1", "B2:C2", "D2:E2"
            ),
        ),
        ("a.csv", b"Name,Q1,,Q2,\n,a,b,a,b\nAda,w,x,y,z\nBo,s,t,u,v"),
        ("a.csv", b",Q1,,Q2,\nName,a,b,a,b\nAda,w,x,y,z\nBo,s,t,u,v"),
    ],
    ids=range(4),
)
def test_two_row_header_is_combined(name, data):
    header = ["Name", "Q1 a", "Q1 b", "Q2 a", "Q2 b"]
    assert read_content(name, data).rows == [dict(zip(header, row, strict=True)) for row in BODY_ROWS]


def test_duplicate_headings_keep_all_columns():
    assert list(read_content("a.csv", b"a,a 3,a,a\nw,x,y,z").rows[0].values()) == ["w", "x", "y", "z"]


def test_skipped_rows_are_listed_in_the_note():
    content = read_content("a.csv", b"Test 7B,,\nname,a,b\nAda,1,2\nname,a,b\nBo,3,4\nTotal,4,6\nOverall average,2,3\n")
    assert [row["name"] for row in content.rows] == ["Ada", "Bo"]
    assert [line.split(" (")[0] for line in content.note.split("\n")] == ["Row 1", "Row 4", "Row 6", "Row 7"]


def test_header_with_an_empty_cell_is_detected_and_ambiguous_numbers_stay_text():
    assert read_content("a.csv", b",answer\nAda,yes\nBo,no").rows == [
        {"column 1": "Ada", "answer": "yes"},
        {"column 1": "Bo", "answer": "no"},
    ]
    assert read_content("a.csv", b"a;b;c\n1.234;1,234;1.234,5").rows == [{"a": "1.234", "b": 1.234, "c": 1234.5}]


def test_unambiguous_dates_are_converted_to_iso_format():
    rows = read_content("a.csv", b"a;b;c\n3/5/2026;03.05.2026;3/5/2026\n14/5/2026;4.5.2026;4/5/2026").rows
    assert rows[0] == {"a": "2026-05-03", "b": "2026-05-03", "c": "3/5/2026"}


@pytest.mark.parametrize(
    "text",
    ["name,kg\n,(kg)\nA,3\nB,7.5\n", "```csv\nname,kg\nA,3\nB,7.5\n```\n", "name,kg\nA,3E+00\nB,7.5E+00\n"],
    ids=["units", "fenced", "exponents"],
)
def test_unit_rows_code_fences_and_exponents_are_parsed(text):
    assert read_content("class.csv", text.encode()).rows == [{"name": "A", "kg": 3}, {"name": "B", "kg": 7.5}]
