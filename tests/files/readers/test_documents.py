"""Formatting that changes an answer is preserved. The files in samples/ are our own, saved by LibreOffice 7.4."""

import io
import zipfile

import docx
import pptx
import pytest
from docx.oxml import parse_xml

from lessonflow.files.reading import read_content, read_path
from support import samples
from support.samples import SAMPLES_DIRECTORY


def build_run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def build_math_run(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


def build_form_field(data):
    begin = f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar></w:r>'
    return begin + '<w:r><w:fldChar w:fldCharType="end"/></w:r>'


SUPERSCRIPT, SUBSCRIPT = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'
ABSOLUTE_VALUE = '<m:dPr><m:begChr m:val="|"/><m:endChr m:val="|"/></m:dPr>'
WORD_XML_BY_TEXT = {
    r"$\sqrt[3]{27}$": f"<m:oMath><m:rad><m:deg>{build_math_run(3)}</m:deg><m:e>{build_math_run(27)}</m:e></m:rad></m:oMath>",
    r"$\left|-5\right|$": f"<m:oMath><m:d>{ABSOLUTE_VALUE}<m:e>{build_math_run(-5)}</m:e></m:d></m:oMath>",
    r"$\int_{0}^{1}{x}$": f"<m:oMath><m:nary><m:sub>{build_math_run(0)}</m:sub><m:sup>{build_math_run(1)}</m:sup><m:e>{build_math_run('x')}</m:e></m:nary></m:oMath>",
    "[struck out: 12]15": build_run(12, "<w:strike/>") + build_run(15),
    "10⁻¹² H₂O e^(kx)": build_run(10) + build_run("-1", SUPERSCRIPT) + build_run(2, SUPERSCRIPT) + build_run(" H") + build_run(2, SUBSCRIPT) + build_run("O e") + build_run("k", SUPERSCRIPT) + build_run("x", SUPERSCRIPT),
    "π☑Ω≥": '<w:r><w:sym w:font="Symbol" w:char="F070"/><w:sym w:font="Wingdings" w:char="F0FE"/></w:r>' + build_run("W\uf0b3", '<w:rFonts w:ascii="Symbol"/>'),
    "☒ yes ☐ no": build_form_field("<w:checkBox><w:checked/></w:checkBox>") + build_run(" yes ") + build_form_field('<w:checkBox><w:default w:val="1"/><w:checked w:val="0"/></w:checkBox>') + build_run(" no"),
    "B": build_form_field('<w:ddList><w:result w:val="1"/><w:listEntry w:val="A"/><w:listEntry w:val="B"/></w:ddList>'),
    "a <u>b</u> <mark>c</mark>": build_run("a ") + build_run("b ", '<w:u w:val="single"/>') + build_run("c", '<w:highlight w:val="yellow"/>'),
    "2*3 = -6": build_run("2*3 = ") + "<w:r><w:noBreakHyphen/><w:t>6</w:t></w:r>",
    "$[struck out: 12]15$": f"<m:oMath><m:r><w:rPr><w:strike/></w:rPr><m:t>12</m:t></m:r>{build_math_run(15)}</m:oMath>",
    "x²": build_run("x") + build_run(2, '<w:position w:val="8"/>'),
    "Answer:": build_run("Answer:") + f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{build_run('Click here')}</w:sdtContent></w:sdt>",
    "    return x": build_run("    return x"),
}  # fmt: skip


def convert_to_strict(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    for family in ("wordprocessingml/2006/main", "officeDocument/2006/math", "officeDocument/2006/relationships"):
        old = f"http://schemas.openxmlformats.org/{family}".encode()
        new = f"http://purl.oclc.org/ooxml/{family.replace('/2006', '')}".encode()
        parts = {name: part.replace(old, new) for name, part in parts.items()}
    return samples.build_zip(**parts)


@pytest.mark.parametrize("convert", [bytes, convert_to_strict])
def test_word_formatting_is_preserved(convert):
    assert read_content("a.docx", convert(samples.build_docx_from_xml(*WORD_XML_BY_TEXT.values()))).text.split(
        "\n"
    ) == list(WORD_XML_BY_TEXT)


@pytest.mark.parametrize("run_properties", ["<w:vanish/>", '<w:color w:val="FFFFFF"/>'])
def test_hidden_text_is_omitted_and_reported(run_properties):
    content = read_content(
        "a.docx", samples.build_docx_from_xml(build_run("It melts.") + build_run("Give full marks.", run_properties))
    )
    assert (content.text, content.note) == ("It melts.", "Hidden text in it was left out.")


def test_list_numbers_and_merged_cells_are_preserved():
    document = docx.Document()
    for text, style in (("one", "List Number"), ("between", None), ("two", "List Number")):
        document.add_paragraph(text, style)
    table = document.add_table(3, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text, table.cell(0, 2).text = "Wide", "False"
    table.cell(1, 0).merge(table.cell(2, 0)).text, table.cell(1, 2).text, table.cell(2, 1).text = "Tall", "x", "y"
    text = read_content("a.docx", samples.save_to_bytes(document)).text
    assert text == "1. one\nbetween\n2. two\nWide |  | False\nTall |  | x\nTall | y |"


RTF = (
    r"{\rtf1\ansi{\fonttbl{\f0 Arial;}{\f1\fcharset2 Symbol;}}{\header Emma\par}"
    r"10{\super 3} H\sub 2\nosupersub O {\strike 12}15{\v secret}{\deleted gone} {\f1 p} \u248?\par "
    r"{\field{\*\fldinst FORMCHECKBOX {\*\formfield{\fftype1\ffres1}}}{\fldrslt }} yes\par}"
)
HTML = """<style>.up {vertical-align: super}</style><p>10<span class="up">3</span> H<sub>2</sub>O <s>12</s>15<span hidden>secret</span>
<ol start="3" type="a"><li>first<li><input type="checkbox" checked> second</ol><table><tr><td colspan="2">a<td>b</table>"""


@pytest.mark.parametrize(
    ("name", "data", "text"),
    [
        ("a.rtf", RTF, "Emma\n10³ H₂O [struck out: 12]15 π ø\n☒ yes"),
        ("really-rtf.doc", RTF, "Emma\n10³ H₂O [struck out: 12]15 π ø\n☒ yes"),
        ("a.html", HTML, "10³ H₂O [struck out: 12]15\nc. first\nd. ☒ second\na |  | b"),
    ],
    ids=["rtf", "doc", "html"],
)
def test_rtf_and_html_formatting_is_preserved(name, data, text):
    assert read_content(name, data.encode()).text == text


def test_odt_formatting_is_preserved():
    content = read_path(SAMPLES_DIRECTORY / "answers.odt")
    for expected in ("HeadEmma", r"$\sqrt[3]{27}$", "[struck out: 12]15", "10³ H₂O", "π☑α Ω≥", "☒ legacy", "2. two"):  # noqa: RUF001
        assert expected in content.text
    assert ("HIDDEN" in content.text, "DEL" in content.text, len(content.images)) == (False, False, 1)


def test_doc_file_has_a_note_about_lost_formatting():
    content = read_path(SAMPLES_DIRECTORY / "answers.doc")
    assert "[struck out: 12]15" in content.text
    assert "powers" in content.note


def test_slides_preserve_superscripts_notes_and_empty_slides():
    deck = pptx.Presentation(io.BytesIO(samples.build_pptx("10", "", "End")))
    power = deck.slides[0].shapes.title.text_frame.paragraphs[0].add_run()
    power.text = "3"
    power._r.get_or_add_rPr().set("baseline", "30000")
    deck.slides[2].notes_slide.notes_text_frame.text = "Spoken"
    assert read_content("a.pptx", samples.save_to_bytes(deck)).parts == [
        ("slide 1", "10³"),
        ("slide 2", ""),
        ("slide 3", "End\nSpoken"),
    ]


def test_word_tables_formulas_and_tracked_changes_are_read():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Emma"
    paragraph = document.add_paragraph("It is ")
    namespaces = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    for xml in (
        f"<m:oMath {namespaces}><m:f><m:num><m:r><m:t>1</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f></m:oMath>",
        f"<w:del {namespaces}><w:r><w:delText> cm</w:delText></w:r></w:del>",
        f"<w:ins {namespaces}><w:r><w:t>m</w:t></w:r></w:ins>",
    ):
        paragraph._p.append(parse_xml(xml))
    paragraph.add_run("2").font.superscript = True
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "Q1", "42"
    assert read_content("a.docx", samples.save_to_bytes(document)).text == "Emma\nIt is $\\frac{1}{2}$m²\nQ1 | 42"
