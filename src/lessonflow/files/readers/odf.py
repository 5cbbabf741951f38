"""Preprocess an OpenDocument file to encode its formatting in its text."""

import re
from copy import deepcopy

from lessonflow.files.readers.notation import (
    CHECKED,
    DRAWING_MARKER,
    MIN_FONT_SIZE,
    UNCHECKED,
    Effect,
    format_comment,
    get_font_effects,
    is_white,
    wrap_in_markers,
)
from lessonflow.files.readers.xml_package import Element, XmlPackage, get_attributes, get_local_name

_SHAPE_TAGS = ("custom-shape", "line", "polyline", "polygon", "path", "rect", "ellipse", "circle", "connector")


def preprocess_text(data: bytes) -> bytes:
    package = XmlPackage(data)
    (content,), styles = package.parse_parts(r"content\.xml"), package.parse_parts(r"styles\.xml")
    body = content.find("{*}body/{*}text")
    for part in styles:
        body[:0] = _copy_margin_paragraphs(part, "header")
        body.extend(_copy_margin_paragraphs(part, "footer"))
    style_properties = _resolve_styles([*styles, content])
    filled_styles = {
        get_attributes(style).get("name", "")
        for part in (*styles, content)
        for style in part.iter("{*}style")
        if any(_is_filled(get_attributes(properties)) for properties in style)
    }
    for comment in list(body.iter("{*}annotation")):
        text = " ".join("".join(paragraph.itertext()) for paragraph in comment.iter("{*}p"))
        comment.clear(keep_tail=True)
        comment.tag, comment.text = comment.getparent().tag.rpartition("}")[0] + "}span", f" {format_comment(text)}"
    checkbox_states = {
        get_attributes(checkbox).get("id"): get_attributes(checkbox).get("current-state") == "checked"
        for checkbox in body.iter("{*}checkbox")
    }

    def rewrite_element(element: Element, inherited: dict[str, str]) -> None:
        tag, element_attributes = get_local_name(element), get_attributes(element)
        inherited = inherited | style_properties.get(element_attributes.get("style-name", ""), {})
        effects = set()
        if tag in ("p", "h", "span", "a"):
            is_white_text = is_white(inherited.get("color", "")) and not _has_background(element, filled_styles)
            sections = map(get_attributes, element.iterancestors("{*}section"))
            is_hidden = is_white_text or any(section.get("display") == "none" for section in sections)
            effects = _get_effects(inherited) | ({Effect.HIDDEN} if is_hidden else set())
        element.text = wrap_in_markers(element.text or "", effects)
        for child in element:
            rewrite_element(child, inherited if tag in ("p", "h", "span", "a") else {})
            child.tail = _get_placeholder(child, checkbox_states) + wrap_in_markers(child.tail or "", effects)

    rewrite_element(body, {})
    return package.to_bytes()


def _is_filled(properties: dict[str, str]) -> bool:
    colour = properties.get("background-color", "transparent")
    return properties.get("fill", "none") != "none" or not (colour == "transparent" or is_white(colour))


def _has_background(element: Element, filled_styles: set[str]) -> bool:
    return any(
        get_local_name(other) in ("frame", *_SHAPE_TAGS) or get_attributes(other).get("style-name") in filled_styles
        for other in (element, *element.iterancestors())
    )


def _copy_margin_paragraphs(styles: Element, tag: str) -> list[Element]:
    paragraphs = (
        paragraph
        for container in styles.iter(f"{{*}}{tag}", f"{{*}}{tag}-first")
        for paragraph in container.iter("{*}p")
        if paragraph.find(".//{*}frame") is None
    )
    return list({"".join(paragraph.itertext()): deepcopy(paragraph) for paragraph in paragraphs}.values())


def _resolve_styles(parts: list[Element]) -> dict[str, dict[str, str]]:
    """Return each style's text properties. A parent style precedes the styles that inherit from it."""
    style_properties: dict[str, dict[str, str]] = {}
    for part in parts:
        for style in part.iter("{*}style"):
            style_attributes = get_attributes(style)
            parent = style_properties.get(style_attributes.get("parent-style-name", ""), {})
            style_properties[style_attributes.get("name", "\0")] = parent | get_attributes(
                style.find("{*}text-properties")
            )
    return style_properties


def _get_effects(properties: dict[str, str]) -> set[Effect]:
    position = properties.get("text-position", "0").split()[0].rstrip("%")
    size = re.fullmatch(r"(\d+(?:\.\d+)?)pt", properties.get("font-size", ""))
    effect_states = {
        Effect.SUBSCRIPT: position == "sub" or position.startswith("-"),
        Effect.SUPERSCRIPT: position == "super" or position[0] in "123456789",
        Effect.HIDDEN: properties.get("display") == "none" or bool(size and float(size[1]) < MIN_FONT_SIZE),
        Effect.UNDERLINED: properties.get("text-underline-style", "none") != "none",
        Effect.HIGHLIGHTED: properties.get("background-color", "transparent") not in ("transparent", "#ffffff"),
    }
    return {effect for effect, is_active in effect_states.items() if is_active} | get_font_effects(
        properties.get("font-name", "").rstrip("123")
    )


def _get_placeholder(element: Element, checkbox_states: dict[str | None, bool]) -> str:
    """Return the text that represents a checkbox or a shape, or an empty string for any other element."""
    tag, element_attributes = get_local_name(element), get_attributes(element)
    if tag == "control" and element_attributes.get("control") in checkbox_states:
        return CHECKED if checkbox_states[element_attributes["control"]] else UNCHECKED
    if tag == "fieldmark" and element_attributes.get("type", "").endswith("FORMCHECKBOX"):
        is_checked = {"name": "Checkbox_Checked", "value": "true"} in map(get_attributes, element)
        return CHECKED if is_checked else UNCHECKED
    return DRAWING_MARKER if tag in _SHAPE_TAGS and not any(text.strip() for text in element.itertext()) else ""


def find_merged_ranges(data: bytes) -> dict[str, list[tuple[tuple[int, int], tuple[int, int]]]]:
    """Return the first and last cell of each merged range, by sheet. For other formats, calamine provides them."""
    merges: dict[str, list[tuple[tuple[int, int], tuple[int, int]]]] = {}
    for content in XmlPackage(data).parse_parts(r"content\.xml") if data.startswith(b"PK") else ():
        for table in content.iter("{*}table"):
            ranges, top = merges.setdefault(get_attributes(table).get("name", ""), []), 0
            for row in table.iter("{*}table-row"):
                left = 0
                for cell in map(get_attributes, row):
                    row_span, column_span = (int(cell.get(f"number-{axis}-spanned", 1)) for axis in ("rows", "columns"))
                    ranges += (
                        [((top, left), (top + row_span - 1, left + column_span - 1))]
                        if row_span * column_span > 1
                        else []
                    )
                    left += int(cell.get("number-columns-repeated", 1))
                top += int(get_attributes(row).get("number-rows-repeated", 1))
    return merges


def convert_values_to_text(data: bytes) -> bytes:
    """Return a copy of the spreadsheet in which each cell's value is its displayed text."""
    package = XmlPackage(data)
    for cell in package.parse_parts(r"content\.xml")[0].iter("{*}table-cell"):
        for name in cell.keys():  # noqa: SIM118
            if name.endswith("}value-type"):
                cell.set(name, "string")
            elif name.endswith(("}value", "-value")):
                del cell.attrib[name]
    return package.to_bytes()
