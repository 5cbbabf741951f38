"""CSV files and workbooks."""

from datetime import datetime

import pytest

from lessonflow.files.reading import read_content, read_path
from support import samples
from support.samples import SAMPLES_DIRECTORY

FORMATTED_CELLS = [
    (2.5, "0.00", "2.50"),
    (0.75, "0%", "75%"),
    (0.755, "0%", "75.5%"),
    (2.456, "0.0", "2.456"),
    (7, "000", "007"),
    (datetime.fromisoformat("2026-01-02"), "m/d", "1/2"),
    (1.5, "# ?/?", "1 1/2"),
    (3, '0 "kg"', "3 kg"),
    (0.1 + 0.2, "General", "0.3"),
    ("#DIV/0!", "General", "#DIV/0!"),
]


def test_cell_text_follows_its_number_format():
    formats = {f"A{row}": code for row, (_, code, _) in enumerate(FORMATTED_CELLS, 2)}
    book = samples.build_xlsx(formats, A=[["answer", "n"], *([value, 1] for value, _, _ in FORMATTED_CELLS)])
    assert read_content("a.xlsx", book).text.split("\n")[1:] == [f"{text} | 1" for _, _, text in FORMATTED_CELLS]
    assert read_content("a.csv", b"a;b\n2.50;75%\n3.0;1/2").text == "a | b\n2.50 | 75%\n3.0 | 1/2"
    displayed_text = [
        line.partition(" | ")[0] for line in read_path(SAMPLES_DIRECTORY / "formats.ods").text.split("\n")
    ]
    assert displayed_text[1:6] == ["2.50", "75.5%", "2.456", "007", "1/2"]  # The row with 75% is hidden.
    displayed_text = [
        line.partition(" | ")[0] for line in read_path(SAMPLES_DIRECTORY / "formats.xls").text.split("\n")
    ]
    assert (displayed_text[1], displayed_text[2], displayed_text[4]) == ("2.50", "75.5%", "007")


ROWS = [{"nr": "007", "navn": "Søren", "point": 7.5}, {"nr": "012", "navn": "Åse, B", "point": 10}]
GRID = [["nr", "navn", "point"], ["007", "Søren", 7.5], ["012", "Åse, B", 10]]
SEMICOLON_CSV = "nr;navn;point\n007;Søren;7,5\n012;Åse, B;10\n"


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", b'nr,navn,point\n007,S\xc3\xb8ren,7.5\n012,"\xc3\x85se, B",10'),
        ("a.csv", SEMICOLON_CSV.encode("cp1252")),
        ("a.csv", f"sep=;\r\n{SEMICOLON_CSV}".encode("utf-8-sig")),
        ("a.csv", f"Prøve, 7.B\n\nDato:;3. maj\n;;\n{SEMICOLON_CSV};;\n\n".replace("\n012", "\n\n012").encode()),
        ("a.tsv", SEMICOLON_CSV.replace(";", "\t").encode("utf-16")),
        ("a.xlsx", samples.build_xlsx(A=[[], [None, "Prøve"], [], *([None, *row] for row in GRID)])),
        ("a.xlsx", samples.build_xlsx({"A2": "000", "A3": "000"}, A=[GRID[0], [7, *GRID[1][1:]], [12, *GRID[2][1:]]])),
        ("a.xlsx", samples.build_xlsx(A=GRID[:2], Empty=[], B=GRID[::2])),
        ("a.xlsx", samples.build_xlsx(Cover=[["Exported"], ["today"]], A=[*GRID, ["I alt", None, 17.5]])),
        ("a.ods", samples.build_ods(GRID)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_equivalent_tables_produce_the_same_rows(name, data):
    assert read_content(name, data).rows == ROWS
