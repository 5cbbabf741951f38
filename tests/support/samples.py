"""Builders for small files in each format."""

import io
import zipfile
from pathlib import Path

import docx
import openpyxl
import pptx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from PIL import Image

SAMPLES_DIRECTORY = Path(__file__).parents[1] / "files" / "samples"


def save_to_bytes(document, *arguments):
    buffer = io.BytesIO()
    document.save(buffer, *arguments)
    return buffer.getvalue()


def build_pdf(*pages, trailer="", annotation="", graphics=""):
    objects = ["<</Type/Catalog/Pages 2 0 R>>", None, "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"]
    for text in pages:
        lines = " ".join(f"({text[index : index + 80]}) '" for index in range(0, len(text), 80))
        stream = f"BT /F1 9 Tf 12 TL 40 800 Td {lines} ET {graphics}"
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
        resources = "/Resources<</Font<</F1 3 0 R>>>>"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]{resources}/Contents {len(objects)} 0 R{annotation}>>"
        )
    objects[1] = (
        f"<</Type/Pages/Count {len(pages)}/Kids[{' '.join(f'{5 + 2 * index} 0 R' for index in range(len(pages)))}]>>"
    )
    text, offsets = "%PDF-1.4\n", []
    for number, body in enumerate(objects, 1):
        offsets.append(f"{len(text):010} 00000 n \n")
        text += f"{number} 0 obj\n{body}\nendobj\n"
    xref_table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n{''.join(offsets)}"
    return f"{text}{xref_table}trailer<</Root 1 0 R/Size {len(objects) + 1}{trailer}>>\nstartxref\n{len(text)}\n%%EOF".encode()


def build_encrypted_pdf():
    secret = "<" + "ab" * 32 + ">"
    return build_pdf("Hidden", trailer=f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O{secret}/U{secret}>>/ID[<01><01>]")


def build_image(image_format="PNG", size=(60, 80)):
    return save_to_bytes(Image.new("RGB", size, "gray"), image_format)


def build_docx(text):
    document = docx.Document()
    document.add_paragraph(text)
    return save_to_bytes(document)


def build_docx_from_xml(*paragraphs):
    """Build a Word file from the XML content of each paragraph."""
    document = docx.Document()
    for paragraph in paragraphs:
        document.element.body.sectPr.addprevious(parse_xml(f"<w:p {nsdecls('w', 'm')}>{paragraph}</w:p>"))
    return save_to_bytes(document)


def build_scanned_pdf(page_count):
    first, *rest = [Image.new("L", (20, 400), 128)] * page_count
    buffer = io.BytesIO()
    first.save(buffer, "PDF", save_all=True, append_images=rest)
    return buffer.getvalue()


def build_pptx(*titles):
    deck = pptx.Presentation()
    for title in titles:
        deck.slides.add_slide(deck.slide_layouts[5]).shapes.title.text = title
    return save_to_bytes(deck)


def build_xlsx(formats=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell, number_format in (formats or {}).items():
            sheet[cell].number_format = number_format
    return save_to_bytes(book)


def build_zip(**entries):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as zip_file:
        for name, content in entries.items():
            zip_file.writestr(name, content)
    return buffer.getvalue()


def build_ods(rows):
    cells = "".join(
        "<table:table-row>"
        + "".join(
            f'<table:table-cell office:value-type="string"><text:p>{cell}</text:p></table:table-cell>' for cell in row
        )
        + "</table:table-row>"
        for row in rows
    )
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table", "text")
    )
    body = f'<office:spreadsheet><table:table table:name="Class">{cells}</table:table></office:spreadsheet>'
    content = f"<office:document-content {namespaces}><office:body>{body}</office:body></office:document-content>"
    parts = {"content.xml": content, "META-INF/manifest.xml": "<manifest/>"}
    return build_zip(mimetype="application/vnd.oasis.opendocument.spreadsheet", **parts)
