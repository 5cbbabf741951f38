"""Read word processor files and slides with anydoc.

anydoc drops superscripts, symbols, checkboxes and headers, and includes hidden and deleted text. `ooxml`, `odf` and
`rtf` therefore preprocess a file to encode that formatting in its text.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from lessonflow.files.content import Document, join_notes
from lessonflow.files.readers import notation, odf, ooxml, rtf
from lessonflow.files.readers.images import ImageCollector
from lessonflow.files.readers.notation import Effect
from lessonflow.languages import Phrase

if TYPE_CHECKING:
    import anydoc

_PREPROCESSORS = {
    "docx": ooxml.preprocess_document,
    "pptx": ooxml.preprocess_slides,
    "odt": odf.preprocess_text,
    "rtf": rtf.preprocess_text,
}
_LIST_STYLES = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


def read_document(data: bytes) -> Document:
    text, images, note = _extract_text(data)
    return Document([("", text.replace(notation.SLIDE_MARKER, "").strip())], note=note, images=images.blobs)


def read_slides(data: bytes) -> Document:
    text, images, note = _extract_text(data)
    slides = text.split(notation.SLIDE_MARKER)[1:] or [text]
    parts = [(f"slide {number}", slide.strip()) for number, slide in enumerate(slides, 1)]
    return Document(parts, note=note, images=images.blobs)


def find_assets(data: bytes) -> list[bytes]:
    return [asset.data for asset in _parse_document(data)[0].assets]


def _parse_document(data: bytes) -> "tuple[anydoc.Document, bool]":
    """Return the document, and whether its formatting could be preserved."""
    import anydoc

    detected_format = anydoc.format_from_bytes(data)  # A .doc file is often RTF or .docx.
    preprocess = _PREPROCESSORS.get(detected_format or "")
    return anydoc.to_document(preprocess(data) if preprocess else data, detected_format), bool(preprocess)


def _extract_text(data: bytes) -> tuple[str, ImageCollector, str]:
    document, has_formatting = _parse_document(data)
    renderer = _TextRenderer(document)
    footnotes = (
        f"[note {renderer.note_numbers[note.id]}] {renderer.render_blocks(note.blocks)}" for note in document.notes
    )
    text, images = "\n".join([renderer.render_blocks(document.blocks), *footnotes]), renderer.images
    first, *rest = notation.render_markers(text).split(notation.DRAWING_MARKER)
    output_text = first + "".join(images.add_unreadable() + segment for segment in rest)
    notes = [
        images.note,
        Phrase("file.hiddenText") if notation.has_hidden_text(text) else "",
        "" if has_formatting else Phrase("file.oldFormat"),
    ]
    return output_text, images, join_notes(notes)


class _TextRenderer:
    """Renders plain text, because anydoc's Markdown would escape a learner's `2*3` with backslashes."""

    def __init__(self, document: "anydoc.Document") -> None:
        self.images = ImageCollector()
        self.note_numbers = {note.id: number for number, note in enumerate(document.notes, 1)}
        self._assets = document.assets

    def render_blocks(self, blocks: "Sequence[anydoc.Block]") -> str:
        return "\n".join(text for block in blocks if (text := self._render_block(block)).strip())

    def _render_block(self, block: "anydoc.Block") -> str:
        if list_block := block.list:
            return "\n".join(
                notation.format_list_item(
                    item.marker_label or _format_list_marker(list_block.marker, number), self.render_blocks(item.blocks)
                )
                for number, item in enumerate(list_block.items, list_block.start)
            )
        if block.table:
            return self._render_table(block.table)
        if block.kind == "math":
            return f"${block.text}$"
        inlines = self._render_inlines(block.content or (), is_heading=block.kind == "heading")
        return inlines or self.render_blocks(block.blocks or ()) or block.text or ""

    def _render_table(self, table: "anydoc.Table") -> str:
        cells: dict[tuple[int | None, int | None], str] = {}
        rows = []
        for row_index, slots in enumerate(table.grid):
            cells |= {
                (row_index, column_index): self.render_blocks(slot.cell.blocks)
                for column_index, slot in enumerate(slots)
                if slot.cell
            }
            # A merged cell is repeated in each row that it spans, and leaves its other columns empty.
            texts = [
                cells.get((row_index if slot.cell else slot.origin_row, column_index), "")
                for column_index, slot in enumerate(slots)
            ]
            rows.append(notation.format_table_row(texts) if texts[1:] else "".join(texts))
        return "\n".join(rows) if any(cells.values()) else ""

    def _render_inlines(self, inlines: "Sequence[anydoc.Inline]", is_heading: bool = False) -> str:
        return "".join(self._render_inline(inline, is_heading) for inline in inlines)

    def _render_inline(self, inline: "anydoc.Inline", is_heading: bool) -> str:
        match inline.kind:
            case "text" if style := inline.style:
                effects = {Effect.STRIKETHROUGH: style.strike, Effect.BOLD: style.bold and not is_heading}
                return notation.wrap_in_markers(
                    inline.text or "", (effect for effect, is_active in effects.items() if is_active)
                )
            case "math":
                return f"${inline.text}$"
            case "link":
                text, target = self._render_inlines(inline.content or (), is_heading), inline.target
                shows_url = target and target.kind == "external" and target.value.removeprefix("mailto:") not in text
                return f"{text} ({target.value})" if target and shows_url else text
            case "image":
                asset_id = inline.source.asset_id if inline.source else None
                return (
                    notation.DRAWING_MARKER
                    if asset_id is None
                    else self.images.add_file(self._assets[asset_id].data, "document")
                )
            case "checkbox":
                return notation.CHECKED if inline.checked else notation.UNCHECKED
            case "note_ref":
                return f"[note {self.note_numbers.get(inline.note_id or '', '')}]"
            case "line_break":
                return "\n"
        return inline.text or ""


def _format_list_marker(style: str, number: int) -> str:
    return "-" if style == "bullet" else f"{notation.format_list_number(number, _LIST_STYLES.get(style, '1'))}."
