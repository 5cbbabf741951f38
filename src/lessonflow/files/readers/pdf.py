"""Read PDF files. A page with content that its text does not capture is also rendered as an image."""

import math
import re
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from ctypes import c_float, c_int, c_uint
from itertools import pairwise
from typing import Any

from lessonflow.files.content import Document, UnreadableError, join_notes
from lessonflow.files.limits import MAX_IMAGES, MAX_PAGES, check_limit
from lessonflow.files.readers.images import ImageCollector, encode_image
from lessonflow.files.readers.notation import MIN_FONT_SIZE, Effect, format_comment, is_white
from lessonflow.files.readers.pdf_text import Box, PageMarkup, extract_text
from lessonflow.languages import Phrase

_PDFIUM_LOCK = threading.Lock()  # PDFium is not thread-safe.
_MIN_TEXT_LENGTH = 80
"""A page with fewer characters has only a scanner's watermark or a page number."""
_RENDER_SIDE_LENGTH = 1600
_FORMULA_CHARACTER = re.compile("[√∛∑∫\ue000-\uf8ff\ufffd\U0001d400-\U0001d7ff]")
"""Characters that indicate a two-dimensional formula, or a font without a Unicode mapping."""
_PAGE_NUMBER = re.compile(r"^\d{1,4}(?= |$)|(?<![^ ])\d{1,4}$")
_MIN_NUMBERED_PAGES = 5
_MAX_RADICAL_HEIGHT = 50
Point = tuple[float, float]


def read_pdf(data: bytes) -> Document:
    images, texts, labels, skipped_pages, has_hidden_text = ImageCollector(), [], [], [], False
    with _PDFIUM_LOCK, closing(_open_document(data)) as document:
        check_limit(page_count := len(document), MAX_PAGES, "pages")
        for index in range(page_count):
            markup = PageMarkup()
            is_annotated = _flatten_annotations(document, index, markup)
            with closing(document[index]) as page:
                has_graphics = _find_graphics(page, markup)
                has_hidden_text |= _remove_hidden_text(page)
                text, has_fraction = extract_text(page, markup)
                if has_graphics or is_annotated or has_fraction or _FORMULA_CHARACTER.search(text):
                    # Images are sent with every request, so a long document renders only scanned or annotated pages.
                    if images.is_full or (
                        page_count > MAX_IMAGES and len(text) >= _MIN_TEXT_LENGTH and not is_annotated
                    ):
                        skipped_pages.append((index, len(text) < _MIN_TEXT_LENGTH))
                        text += "\n[picture]"
                    else:
                        text += f"\n{images.add_image(_render_page(page), f'page:{index}')}"
            texts.append(text.strip())
            labels.append(" ".join(document.get_page_label(index).split()))
    if sum(is_scanned for _, is_scanned in skipped_pages) > page_count / 10:
        raise UnreadableError(Phrase("file.longScan", limit=MAX_IMAGES))
    labels = _select_page_labels(labels, texts)
    page_list = ", ".join(labels[index] for index, _ in skipped_pages[:20]) + (" …" if skipped_pages[20:] else "")
    notes = [
        page_list and Phrase("file.pagesUnread", pages=page_list),
        Phrase("file.hiddenText") if has_hidden_text else "",
    ]
    parts = [(f"page {label}", text) for label, text in zip(labels, texts, strict=True)]
    return Document(parts, note=join_notes(notes), images=images.blobs)


def render_page(data: bytes, index: int) -> str:
    """Return the data URL of the image that `read_pdf` makes of a page."""
    with _PDFIUM_LOCK, closing(_open_document(data)) as document:
        _flatten_annotations(document, index, PageMarkup())
        with closing(document[index]) as page:
            _remove_hidden_text(page)
            return _render_page(page)


def _open_document(data: bytes) -> Any:
    import pypdfium2

    document = pypdfium2.PdfDocument(data)
    document.init_forms()
    return document


def _render_page(page: Any) -> str:
    with closing(page.render(scale=_RENDER_SIDE_LENGTH / max(page.get_size()))) as bitmap:
        return encode_image(bitmap.to_pil())


def _select_page_labels(labels: Sequence[str], texts: Sequence[str]) -> list[str]:
    """Return the file's own page labels, or else the numbers that most pages have in their first or last line."""
    positions = [str(index + 1) for index in range(len(texts))]
    if any(labels) and list(labels) != positions:
        return [label or f"{position} of the file" for label, position in zip(labels, positions, strict=True)]
    offsets = Counter[int]()
    for index, text in enumerate(texts):
        lines = [line.strip() for line in text.split("\n") if not line.startswith("[picture")]
        offsets.update(
            {int(number) - index for line in lines[:1] + lines[-1:] for number in _PAGE_NUMBER.findall(line)}
        )
    for offset, count in offsets.most_common(1):
        if count >= max(_MIN_NUMBERED_PAGES, len(texts) / 2):
            return [
                str(index + offset) if index + offset > 0 else f"{index + 1} of the file" for index in range(len(texts))
            ]
    return positions


def _flatten_annotations(document: Any, page_index: int, markup: PageMarkup) -> bool:
    """Flatten form fields and annotations into the page, and add them to `markup`. Return whether any is graphical."""
    from pypdfium2 import raw

    effects = {
        raw.FPDF_ANNOT_HIGHLIGHT: Effect.HIGHLIGHTED,
        raw.FPDF_ANNOT_UNDERLINE: Effect.UNDERLINED,
        raw.FPDF_ANNOT_SQUIGGLY: Effect.UNDERLINED,
        raw.FPDF_ANNOT_STRIKEOUT: Effect.STRIKETHROUGH,
    }
    has_graphics = False
    with closing(document[page_index]) as page:
        for annotation_index in range(annotation_count := raw.FPDFPage_GetAnnotCount(page)):
            annotation = raw.FPDFPage_GetAnnot(page, annotation_index)
            subtype, areas = raw.FPDFAnnot_GetSubtype(annotation), _get_annotation_areas(annotation)
            is_hidden = raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN
            if subtype == raw.FPDF_ANNOT_WIDGET:
                # Only a checkbox has an appearance state.
                has_graphics |= bool(raw.FPDFAnnot_HasKey(annotation, b"AS"))
                markup.typed_areas += areas
            elif subtype == raw.FPDF_ANNOT_FREETEXT and raw.FPDFAnnot_HasKey(annotation, b"AP"):
                markup.typed_areas += areas
            elif subtype not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP) and not is_hidden:
                has_graphics |= subtype not in (raw.FPDF_ANNOT_TEXT, raw.FPDF_ANNOT_FREETEXT)
                markup.marked_areas += [(area, effects[subtype]) for area in areas if subtype in effects]
                if text := _get_annotation_text(annotation).strip():
                    markup.comments.append(
                        (areas[-1], text if subtype == raw.FPDF_ANNOT_FREETEXT else format_comment(text))
                    )
            raw.FPDFPage_CloseAnnot(annotation)
        if annotation_count:
            # Rendering generates the missing appearance streams of ink annotations.
            page.render(scale=0.01).close()
            raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
    return has_graphics


def _get_annotation_areas(annotation: Any) -> list[Box]:
    """Return an area for each line of text that the annotation marks, or else its rectangle."""
    from pypdfium2 import raw

    corners, points, rectangle = [], raw.FS_QUADPOINTSF(), raw.FS_RECTF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, points)
        corners.append([(points.x1, points.y1), (points.x2, points.y2), (points.x3, points.y3), (points.x4, points.y4)])
    raw.FPDFAnnot_GetRect(annotation, rectangle)
    return list(map(_get_bounds, corners or [[(rectangle.left, rectangle.bottom), (rectangle.right, rectangle.top)]]))


def _get_annotation_text(annotation: Any) -> str:
    from pypdfium2 import raw

    size = raw.FPDFAnnot_GetStringValue(annotation, b"Contents", None, 0)
    buffer = (raw.FPDF_WCHAR * (size // 2))()
    raw.FPDFAnnot_GetStringValue(annotation, b"Contents", buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")


def _iter_objects(page: Any, *object_types: int) -> Iterator[tuple[Any, Box]]:
    """Yield each object with its bounds on the page. PDFium gives those inside a form object relative to that."""
    for page_object in page.get_objects(filter=object_types):
        yield page_object, _convert_to_page_box(page_object.get_bounds(), page_object.container)


def _convert_to_page_box(bounds: Sequence[float], page_object: Any) -> Box:
    """`bounds` are in the coordinates of `page_object`, or of the page if that is None."""
    while page_object:
        bounds, page_object = page_object.get_matrix().on_rect(*bounds), page_object.container
    return Box(*bounds)


def _get_subpath_boxes(path: Any, subpaths: Sequence[Sequence[Point]]) -> list[Box]:
    """One path may draw the bars of several fractions."""
    return [_convert_to_page_box(_get_bounds(points), path) for points in subpaths]


def _get_fill_colour(page_object: Any) -> tuple[str, int]:
    """Return the colour in hexadecimal, and its alpha value."""
    from pypdfium2 import raw

    channels = [c_uint() for _ in range(4)]
    if not raw.FPDFPageObj_GetFillColor(page_object, *channels):
        return "000000", 255
    return "".join(f"{channel.value:02x}" for channel in channels[:3]), channels[3].value


def _is_filled(path: Any) -> bool:
    from pypdfium2 import raw

    fill_mode = c_int()
    raw.FPDFPath_GetDrawMode(path, fill_mode, c_int())
    return bool(fill_mode.value) and not is_white(_get_fill_colour(path)[0])


def _find_graphics(page: Any, markup: PageMarkup) -> bool:
    """Return whether the page has an image or pen strokes, and add its other shapes to `markup`."""
    from pypdfium2 import raw

    has_graphics, height = False, page.get_height()
    for page_object, box in _iter_objects(page, raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH):
        # Graphics in the top and bottom margins are a letterhead.
        is_in_margin = not page.get_rotation() and (box.bottom > 0.9 * height or box.top < 0.1 * height)
        if page_object.type == raw.FPDF_PAGEOBJ_IMAGE:
            has_graphics |= not is_in_margin and max(box.right - box.left, box.top - box.bottom) > 12
        elif any(map(_has_diagonal_segment, subpaths := _get_subpaths(page_object))):
            has_graphics |= not is_in_margin
            _add_radical(page_object, subpaths, markup)
        elif page_object.level:
            markup.nested_shapes += _get_subpath_boxes(page_object, subpaths)
        else:
            markup.shapes += _get_subpath_boxes(page_object, subpaths)
            colour, _ = _get_fill_colour(page_object)
            if colour != colour[:2] * 3 and _is_filled(page_object):  # It is not grey.
                markup.coloured_shapes.append(box)
    return has_graphics


def _remove_hidden_text(page: Any) -> bool:
    """Deactivate text that is tiny, off the page, or invisible on white paper. Return whether there is any."""
    from pypdfium2 import raw

    page_box, hidden, colourless = Box(*page.get_bbox()), [], []
    for text_object, box in _iter_objects(page, raw.FPDF_PAGEOBJ_TEXT):
        if box.left == box.right or box.bottom == box.top:  # It is whitespace.
            continue
        (colour, alpha), mode = _get_fill_colour(text_object), raw.FPDFTextObj_GetTextRenderMode(text_object)
        thickness, length = sorted((box.right - box.left, box.top - box.bottom))
        is_off_page = box.right < page_box.left or box.left > page_box.right
        is_off_page |= box.top < page_box.bottom or box.bottom > page_box.top
        if is_off_page or (thickness < MIN_FONT_SIZE < length and _get_font_size(text_object) < MIN_FONT_SIZE):
            hidden.append(text_object)
        elif mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE or (
            mode == raw.FPDF_TEXTRENDERMODE_FILL and (is_white(colour) or not alpha)
        ):
            colourless.append((text_object, (box.left + box.right) / 2, (box.bottom + box.top) / 2))
    if colourless:
        # White text may have a background, and invisible text over a scan is its recognized text.
        object_types = (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_SHADING, raw.FPDF_PAGEOBJ_PATH)
        backgrounds = [
            box
            for shape, box in _iter_objects(page, *object_types)
            if shape.type != raw.FPDF_PAGEOBJ_PATH or _is_filled(shape)
        ]
        hidden += [
            text_object for text_object, x, y in colourless if not any(box.contains(x, y) for box in backgrounds)
        ]
    for text_object in hidden:
        raw.FPDFPageObj_SetIsActive(text_object, False)
    return bool(hidden)


def _get_font_size(text_object: Any) -> float:
    """Return the size in points on the page."""
    size, page_object = text_object.get_font_size(), text_object
    while page_object:
        _, _, c, d, _, _ = page_object.get_matrix().get()
        size, page_object = size * math.hypot(c, d), page_object.container
    return abs(float(size))


def _add_radical(path: Any, subpaths: Sequence[Sequence[Point]], markup: PageMarkup) -> None:
    """Add `path` to `markup` if it is a root sign, whose only horizontal line is at its top right."""
    box = _convert_to_page_box(_get_bounds([point for points in subpaths for point in points]), path)
    # A sign may be drawn twice, as a stroke and as a fill.
    if box.top - box.bottom > _MAX_RADICAL_HEIGHT or any(math.dist(box, other) < 2 for other, _ in markup.radicals):
        return
    segments = _get_subpath_boxes(path, [segment for points in subpaths for segment in pairwise(points)])
    lines = [line for line in segments if line.top - line.bottom < 0.2 and line.right - line.left > 3]
    if all(line.bottom > box.top - 2 and line.right > box.right - 2 and line.left > box.left + 3 for line in lines):
        markup.radicals += [(box, line) for line in lines[:1]]


def _get_subpaths(path: Any) -> list[list[Point]]:
    from pypdfium2 import raw

    subpaths, x, y = list[list[Point]](), c_float(), c_float()
    for index in range(min(raw.FPDFPath_CountSegments(path), 200)):
        segment = raw.FPDFPath_GetPathSegment(path, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if not subpaths or raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
            subpaths.append([])
        subpaths[-1].append((x.value, y.value))
    return subpaths


def _get_bounds(points: Sequence[Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))


def _has_diagonal_segment(points: Sequence[Point]) -> bool:
    """Tables, frames and underlines consist only of horizontal and vertical segments."""
    return any(min(abs(x1 - x0), abs(y1 - y0)) > 0.2 for (x0, y0), (x1, y1) in pairwise(points))
