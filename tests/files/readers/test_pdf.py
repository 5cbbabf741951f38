"""Text extraction and page rendering of PDF files."""

import io

import pytest
from PIL import Image

from lessonflow.files.reading import read_content, read_path
from support import samples
from support.samples import SAMPLES_DIRECTORY


def test_superscripts_and_strikethrough_are_inferred():
    text = read_path(SAMPLES_DIRECTORY / "answers.pdf").text
    assert "\n[struck out: 12]15[struck out: 16]\n10³ H₂O\n" in text


QUESTION = "Draw the forces on the lever, and explain in your own words why the longer arm needs less force to lift it."
INK_ANNOTATION = (
    "/Annots[<</Type/Annot/Subtype/Ink/F 4/C[0 0 0]/Rect[40 500 300 620]/InkList[[50 510 120 600 200 520]]>>]"
)


@pytest.mark.parametrize(
    "pdf_options",
    [
        {"graphics": "50 510 m 80 600 120 600 200 520 c S"},
        {"graphics": "q 200 0 0 100 50 510 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 00> EI Q"},
        {"annotation": INK_ANNOTATION},
    ],
    ids=["pen", "photo", "annotation"],
)
def test_page_with_a_graphical_answer_is_rendered(pdf_options):
    content = read_content("a.pdf", samples.build_pdf(QUESTION, **pdf_options))
    assert content.text.endswith("lift it.\n[picture 1]")
    assert not content.is_image_only
    page = Image.open(io.BytesIO(content.pictures[0].data)).convert("L")
    assert page.crop((60, 400, 600, 660)).getextrema()[0] < 128


def test_page_with_only_text_and_a_table_is_not_rendered():
    assert (
        read_content("a.pdf", samples.build_pdf(QUESTION, graphics="50 500 200 100 re S 50 550 m 250 550 l S")).images
        == []
    )


def test_form_field_value_is_read():
    widget = "/Annots[<</Type/Annot/Subtype/Widget/FT/Tx/T(a)/V(The fulcrum)/DA(/Helv 9 Tf)/F 4/Rect[40 600 300 620]>>]"
    data = samples.build_pdf("What does a lever turn on?", annotation=widget).replace(
        b"/Type/Catalog", b"/AcroForm<<>>"
    )
    assert "The fulcrum" in read_content("a.pdf", data).text


def draw_text(x, y, text, size=12):
    return f"BT /F1 {size} Tf {x} {y} Td ({text}) Tj ET "


def read_drawing(graphics, **options):
    return read_content("a.pdf", samples.build_pdf("", graphics=graphics, **options))


ROTATIONS = {0: "", 90: "0 1 -1 0 595 0 cm ", 180: "-1 0 0 -1 595 842 cm ", 270: "0 -1 1 0 0 842 cm "}
EXPONENTS = "BT /F1 12 Tf 160 400 Td (5 m) Tj /F1 8 Tf 4 Ts (2) Tj /F1 12 Tf 0 Ts ( of H) Tj /F1 8 Tf -3 Ts (2) Tj /F1 12 Tf 0 Ts (O) Tj ET"
FRACTION = draw_text(146, 408, 1) + "145 403.5 9 0.6 re f " + draw_text(146, 391, 2)


@pytest.mark.parametrize("rotation", ROTATIONS)
@pytest.mark.parametrize(
    ("graphics", "expected"),
    [
        (EXPONENTS, "5 m² of H₂O"),
        (
            draw_text(60, 400, "The answer is 3") + FRACTION + draw_text(158, 400, "litres"),
            "The answer is 3½ litres\n[picture 1]",
        ),
        (draw_text(120, 400, "x =") + draw_text(160, 400, "m") + FRACTION, "x = 1/2 m\n[picture 1]"),
        (draw_text(160, 408, "a + b") + "159 403.5 29 0.6 re f " + draw_text(170, 391, 2), "(a + b)/2\n[picture 1]"),
        (draw_text(160, 400, 4) + draw_text(173, 405, 2, 7) + draw_text(167, 400, "r"), "4r²"),
        (draw_text(160, 400, "cat dog cow") + "179 398 20 0.6 re f", "cat <u>dog</u> cow"),
        ("1 1 0 rg 179 397 20 14 re f 0 g " + draw_text(160, 400, "cat dog cow"), "cat <mark>dog</mark> cow"),
    ],
    ids=["scripts", "mixed number", "fraction drawn last", "sum", "passes", "underline", "highlight"],
)
def test_notation_is_read_at_any_rotation(graphics, expected, rotation):
    assert read_drawing(ROTATIONS[rotation] + graphics, annotation=f"/Rotate {rotation}").text == expected


def test_drawn_root_sign_encloses_its_radicand():
    root = "160 411 m 163 406 l 167 419 l 176 419 l S " + draw_text(168, 408, 5)
    assert read_drawing(root + "159 403.5 18 0.6 re f " + draw_text(165, 391, 2)).text == "√(5)/2\n[picture 1]"


def test_table_border_and_shading_are_not_notation():
    borders = "140 403.5 20 0.6 re f 140 385 0.6 40 re f 160 385 0.6 40 re f "
    shading = "0.8 0.9 1 rg 200 380 120 20 re f 0 g " + draw_text(205, 386, "Total")
    assert read_drawing(borders + draw_text(146, 408, 1) + draw_text(146, 391, 2) + shading).text.split() == [
        "1",
        "2",
        "Total",
    ]


@pytest.mark.parametrize(
    "hidden",
    [
        "1 g " + draw_text(60, 300, "Secret"),
        "3 Tr " + draw_text(60, 300, "Secret"),
        draw_text(60, 300, "Secret words", 1),
        draw_text(700, 300, "Secret"),
    ],
    ids=["white", "invisible", "tiny", "off the page"],
)
def test_hidden_text_is_left_out_with_a_note(hidden):
    content = read_drawing(draw_text(60, 400, "Shown.") + hidden)
    assert (content.text, content.note) == ("Shown.", "Hidden text in it was left out.")


def test_white_text_on_a_background_and_the_text_of_a_scan_are_kept():
    scan = "q 200 0 0 100 50 250 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q 3 Tr " + draw_text(
        60, 300, "Scanned"
    )
    content = read_drawing("50 390 100 30 re f 1 g " + draw_text(60, 400, "Heading") + scan)
    assert (content.text, content.note) == ("Heading\nScanned\n[picture 1]", "")


def test_annotations_stand_at_their_question():
    annotations = (
        "/Annots[<</Type/Annot/Subtype/Widget/FT/Tx/T(a)/V(Typed)/DA(/Helv 9 Tf)/F 4/Rect[60 470 300 490]>>"
        "<</Type/Annot/Subtype/Highlight/F 4/C[1 1 0]/Rect[92 397 113 411]/QuadPoints[92 411 113 411 92 397 113 397]/Contents(It barks)>>]"
    )
    graphics = draw_text(60, 500, "1. What?") + draw_text(60, 400, "2. cat dog") + draw_text(60, 300, "3. Why?")
    data = samples.build_pdf("", graphics=graphics, annotation=annotations).replace(b"/Type/Catalog", b"/AcroForm<<>>")
    assert read_content("a.pdf", data).text == (
        "1. What?\nTyped\n2. cat <mark>dog</mark> [comment: It barks]\n3. Why?\n[picture 1]"
    )


def test_pages_are_named_by_their_labels_or_else_by_their_printed_numbers():
    labels = b"/Type/Catalog/PageLabels<</Nums[0<</S/r>>2<</S/D/St 11>>]>>"
    labelled = read_content("a.pdf", samples.build_pdf(*"ABCD").replace(b"/Type/Catalog", labels))
    assert [location for location, _ in labelled.parts] == ["page i", "page ii", "page 11", "page 12"]
    printed = read_content("a.pdf", samples.build_pdf("Cover", *(f"Levers {number}" for number in range(1, 7))))
    assert [location for location, _ in printed.parts][:3] == ["page 1 of the file", "page 1", "page 2"]
