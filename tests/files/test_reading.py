"""Reading files, and the errors for unreadable ones."""

import openpyxl
import pytest

import lessonflow as lf
from lessonflow.files.reading import read_cells, read_content
from support import samples

GRID = [["nr", "navn", "point"], ["007", "Søren", 7.5], ["012", "Åse, B", 10]]


@pytest.mark.parametrize(
    ("name", "data", "text"),
    [
        ("a.pdf", samples.build_pdf("One", "Two"), "[page 1]\nOne\n\n[page 2]\nTwo"),
        ("a.DOCX", samples.build_docx("Blåbær"), "Blåbær"),
        ("a.pptx", samples.build_pptx("One", "Two"), "[slide 1]\nOne\n\n[slide 2]\nTwo"),
        ("a.md", "# Blåbær\r\nto".encode("cp1252"), "# Blåbær\nto"),
        ("a.txt", "Blåbær".encode("utf-16"), "Blåbær"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_text_is_read_with_page_and_slide_locations(name, data, text):
    assert read_content(name, data).text == text


def test_read_cells_keeps_all_rows_and_rejects_a_sheet_with_other_columns():
    assert read_cells("a.csv", b"message\n2.50\nmean") == [{"message": "2.50"}, {"message": "mean"}]
    with pytest.raises(lf.FileError, match='has other columns in the sheet "B"'):
        read_cells("a.xlsx", samples.build_xlsx(A=GRID, B=[["other"], ["x"]]))


def build_sparse_workbook():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    return samples.save_to_bytes(book)


@pytest.mark.parametrize(
    ("name", "build_data", "cause"),
    [
        ("book.pdf", lambda: samples.build_scanned_pdf(40), "has more than 30 scanned pages"),
        ("locked.pdf", samples.build_encrypted_pdf, "is locked"),
        ("locked.docx", lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "is locked"),
        ("drawn.docx", lambda: samples.build_docx_from_xml("<w:r><w:drawing/></w:r>"), "holds only drawings"),
        ("blank.docx", lambda: samples.build_docx(" "), "holds no text"),
        ("cut.docx", lambda: samples.build_docx("Text")[:500], "is broken"),
        ("fake.pdf", lambda: b"Hello", "is broken"),
        ("fake.png", lambda: b"Hello", "is broken"),
        ("fake.txt", samples.build_image, "is not really a .txt"),
        ("empty.txt", lambda: b"", "is empty"),
        ("essay.pages", lambda: b"x", "is not a kind of file"),
        ("quote.csv", lambda: b'name,answer\nAda,"yes\nBo,no\n', r"has a quote \(.\) in row 2"),
        ("ragged.csv", lambda: b"name,answer\nAda,yes\nBo,no, never\nCy,no\n", "has more cells in row 3"),
        ("big.txt", lambda: b"x" * 50_000_001, "has more than 50,000,000 bytes"),
        ("packed.docx", lambda: samples.build_zip(a=bytes(250_000_001)), "has more than .* when unpacked"),
        ("long.pdf", lambda: samples.build_pdf(*["a"] * 2001), "has more than 2,000 pages"),
        ("far.xlsx", build_sparse_workbook, "has more than .* cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_error_for_an_unreadable_file_has_its_name_and_cause(name, build_data, cause):
    with pytest.raises(lf.FileError, match=f"^{name} {cause}"):
        read_content(name, build_data())
