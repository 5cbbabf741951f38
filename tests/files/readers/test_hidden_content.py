"""What a file does not show is left out with a note, and a mark or comment that may be the answer is kept."""

import io
import zipfile

import docx
import openpyxl
import pptx
import pytest
from docx.shared import Pt, RGBColor
from openpyxl.comments import Comment
from openpyxl.styles import Font, PatternFill

from lessonflow.files.reading import read_content
from support import samples
from support.rosters import build_roster

HIDDEN_NOTE = "Hidden text in it was left out."
ROWS = [["Name", "Q1", "Q2"], ["Ada", "Key", "So"], ["Bo", "Key", "Thus"], ["Cy", "Key", "Hence"]]


def edit_xlsx(edit):
    book = openpyxl.load_workbook(io.BytesIO(samples.build_xlsx(A=ROWS)))
    edit(book.active)
    return samples.save_to_bytes(book)


def edit_part(data, path, *replacements):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for old, new in replacements:
        assert old.encode() in parts[path]
        parts[path] = parts[path].replace(old.encode(), new.encode(), 1)
    return samples.build_zip(**parts)


def hide_column_and_row(sheet):
    sheet.column_dimensions["B"].hidden = sheet.row_dimensions[3].hidden = True


def build_hidden_ods():
    columns = '<table:table-column/><table:table-column table:visibility="collapse"/>'
    row = '<table:table-row{}><table:table-cell office:value-type="string"><text:p>Bo'
    return edit_part(
        samples.build_ods(ROWS),
        "content.xml",
        ('"Class">', f'"Class">{columns}'),
        (row.format(""), row.format(' table:visibility="filter"')),
    )


@pytest.mark.parametrize(
    ("name", "build_data"), [("a.xlsx", lambda: edit_xlsx(hide_column_and_row)), ("a.ods", build_hidden_ods)]
)
def test_hidden_column_and_row_are_left_out_listed_and_can_be_taken_back(name, build_data):
    content = read_content(name, data := build_data())
    assert content.text == "Name | Q2\nAda | So\nCy | Hence"
    assert content.note == "Hidden columns were left out: B.\nHidden rows were left out: 3."
    roster = build_roster({name: data})
    assert [learner.text for learner in roster.pupils] == ["Q2\nSo", "Q2\nHence"]
    assert [entry.key for entry in roster.left_out] == [f"{name}, column B", f"{name}, row 3"]
    restored = build_roster({name: data}, leave_out={entry.key: False for entry in roster.left_out})
    restored.check()
    assert restored.pupils[1].text == "Q1\nKey\n\nQ2\nThus"


def test_hidden_row_of_an_old_workbook_is_left_out():
    content = read_content("a.xls", (samples.SAMPLES_DIRECTORY / "formats.xls").read_bytes())
    assert (len(content.rows), content.note) == (16, "Hidden rows were left out: 3.")


def test_hidden_sheet_is_listed():
    def add_hidden_sheet(sheet):
        sheet.parent.copy_worksheet(sheet).sheet_state = "hidden"

    roster = build_roster({"a.xlsx": edit_xlsx(add_hidden_sheet)})
    assert ([entry.key for entry in roster.left_out], len(roster.pupils)) == (["a.xlsx, A Copy"], 3)
    assert roster.files[0].note == 'The hidden sheet "A Copy" was left out.'


def test_invisible_cells_are_cleared_and_comments_are_reported():
    def format_cells(sheet):
        sheet["A1"].font = sheet["B2"].font = Font(color="FFFFFF")
        sheet["A1"].fill, sheet["B3"].number_format = PatternFill("solid", "000000"), ";;;"
        sheet["C2"].comment = Comment("Or not", "Ada")

    content = read_content("a.xlsx", edit_xlsx(format_cells))
    assert [(row["Name"], row["Q1"]) for row in content.rows] == [("Ada", ""), ("Bo", ""), ("Cy", "Key")]
    assert content.note == f"{HIDDEN_NOTE}\nThe comments on its cells were not read."


def test_formula_without_a_result_is_not_a_blank_answer():
    ada, bo = build_roster({"a.xlsx": samples.build_xlsx(A=[["Name", "Q1"], ["Ada", 4], ["Bo", "=2+2"]])}).pupils
    assert (ada.problem, bo.text, "no result for some formulas (=2+2)" in bo.problem) == ("", "Q1\n=2+2", True)


def test_word_hides_tiny_and_white_text_and_keeps_comments():
    document = docx.Document()
    paragraph = document.add_paragraph()
    document.add_comment(paragraph.add_run("Shown"), "My answer")
    paragraph.add_run("Tiny").font.size = Pt(1)
    document.add_table(1, 1).cell(0, 0).paragraphs[0].add_run("White").font.color.rgb = RGBColor(254, 254, 254)
    content = read_content("a.docx", samples.save_to_bytes(document))
    assert (content.text, content.note) == ("Shown [comment: My answer]", HIDDEN_NOTE)


def test_slides_hide_hidden_slides_and_shapes_and_keep_underlines():
    deck = pptx.Presentation(io.BytesIO(samples.build_pptx("Shown", "Secret")))
    deck.slides[1].element.set("show", "0")
    deck.slides[0].shapes.title.text_frame.paragraphs[0].runs[0].font.underline = True
    deck.slides[0].shapes.add_textbox(deck.slide_width + 10, 0, 100, 100).text_frame.text = "Secret"
    content = read_content("a.pptx", samples.save_to_bytes(deck))
    assert (content.parts[0][1], "Secret" in content.text, content.note) == ("<u>Shown</u>", False, HIDDEN_NOTE)


def test_open_document_hides_white_text_and_sections_and_keeps_comments():
    style = (
        '<style:style style:name="White" style:family="text"><style:text-properties fo:color="#ffffff"/></style:style>'
    )
    body = (
        "<text:p>Shown<office:annotation><dc:creator>Ada</dc:creator><text:p>My answer</text:p></office:annotation>."
        '<text:span text:style-name="White">Secret</text:span></text:p>'
        '<text:section text:display="none"><text:p>Secret</text:p></text:section>'
    )
    data = edit_part(
        (samples.SAMPLES_DIRECTORY / "answers.odt").read_bytes(),
        "content.xml",
        ("</office:automatic-styles>", f"{style}</office:automatic-styles>"),
        ("</office:text>", f"{body}</office:text>"),
    )
    text = read_content("a.odt", data).text
    assert ("\nShown [comment: My answer]." in text, "Secret" in text) == (True, False)


def test_rich_text_hides_white_and_tiny_text_and_keeps_comments():
    data = (
        rb"{\rtf1{\colortbl;\red255\green255\blue255;}{\uldb Shown}{\cf1 Secret}{\fs2 Secret}"
        rb"{\*\atnauthor Ada}\chatn{\*\annotation{\*\atnref 1}\pard\plain {My answer}}\par}"
    )
    content = read_content("a.rtf", data)
    assert (content.text, content.note) == ("<u>Shown</u> [comment: My answer]", HIDDEN_NOTE)


@pytest.mark.parametrize("style", ["color: #FFF", "font-size:0", "opacity: 0", "position:absolute; left:-9999px"])
def test_web_page_hides_invisible_text(style):
    page = (
        f'<p><span style="background: lime">Shown</span><span style="{style}">Secret</span></p>'
        '<div style="background:navy"><p style="color:white; opacity:0.9; font-size:0.9em">Heading</p></div>'
    )
    content = read_content("a.html", page.encode())
    assert (content.text, content.note) == ("<mark>Shown</mark>\nHeading", HIDDEN_NOTE)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Name,Answer\nZoë,één – 5 €", "cp1252"),
        ("5 °C ½ m²", "cp1252"),
        ("navn;svar\nSøren;blåbær på ø", "cp850"),
        ("navn;svar\nSøren;blåbær på ø", "mac_roman"),
        ("Imię;Odpowiedź\nŁukasz;dźwignia", "cp1250"),
        ("Имя;Ответ\nАнна;точка опоры", "cp1251"),  # noqa: RUF001
        ("navn;svar\nSøren;ja", "utf-16-le"),
    ],
)
def test_legacy_encoding_is_decoded(text, encoding):
    assert read_content("a.txt", text.encode(encoding)).text == text
