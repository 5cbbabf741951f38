"""Preprocess a Word or PowerPoint file to encode its formatting in its text."""

import re
from copy import deepcopy

from lessonflow.files.readers.notation import (
    CHECKED,
    DRAWING_MARKER,
    MIN_FONT_SIZE,
    SLIDE_MARKER,
    SPACE_MARKER,
    UNCHECKED,
    Effect,
    format_comment,
    get_font_effects,
    is_white,
    wrap_in_markers,
)
from lessonflow.files.readers.xml_package import Element, XmlPackage, create_element, get_attributes, get_local_name

Properties = dict[str, dict[str, str]]
_FALSE_VALUES = ("0", "false", "off", "none")
_TOGGLE_EFFECTS = {"vanish": Effect.HIDDEN, "u": Effect.UNDERLINED, "highlight": Effect.HIGHLIGHTED}
_SCRIPT_EFFECTS = {"superscript": {Effect.SUPERSCRIPT}, "subscript": {Effect.SUBSCRIPT}}
_READABLE_TAGS = ("{*}blip", "{*}imagedata", "{*}t", "{*}chart", "{*}relIds")


def preprocess_document(data: bytes) -> bytes:
    package = XmlPackage(data)
    styles = _resolve_styles(package)
    comments = {
        get_attributes(comment).get("id"): _get_text(comment)
        for part in package.parse_parts(r"word/comments\d*\.xml")
        for comment in part.iterfind("{*}comment")
    }
    for document in package.parse_parts(r"word/document\d*\.xml"):
        body = document.find("{*}body")
        body[:0] = _copy_margin_paragraphs(package, "header")
        body.extend(_copy_margin_paragraphs(package, "footer"))
    for part in package.parse_parts(r"word/(document\d*|footnotes|endnotes)\.xml"):
        # Placeholder text, such as "Click here to enter text."
        for placeholder in list(part.iterfind(".//{*}sdtPr/{*}showingPlcHdr")):
            for text in placeholder.getparent().getparent().iter("{*}t"):
                text.text = ""
        for run in list(part.iter("{*}r")):
            _rewrite_run(run, styles)
        for reference in list(part.iter("{*}commentReference")):
            if text := comments.get(get_attributes(reference).get("id")):
                reference.getparent().addnext(comment_run := create_element(reference, "r"))
                comment_run.append(create_element(reference, "t", SPACE_MARKER + format_comment(text)))
    return package.to_bytes()


def _get_text(element: Element) -> str:
    """Return the text of the paragraphs in `element`."""
    paragraphs = ("".join(text.text or "" for text in paragraph.iter("{*}t")) for paragraph in element.iter("{*}p"))
    return " ".join(paragraphs).strip()


def _has_background(paragraph: Element) -> bool:
    """Return whether the paragraph, a cell, a table's style, a shape or the page may have a fill behind it."""
    for element in (paragraph, *paragraph.iterancestors()):
        tag = get_local_name(element)
        shading = get_attributes(element.find(f"{{*}}{tag}Pr/{{*}}shd")).get("fill", "auto")
        table_style = get_attributes(element.find("{*}tblPr/{*}tblStyle")).get("val", "TableGrid")
        page_colour = get_attributes(element.find("{*}background")).get("color", "ffffff")
        is_filled = not (shading == "auto" or is_white(shading)) or not is_white(page_colour)
        if is_filled or tag == "txbxContent" or table_style not in ("TableGrid", "TableNormal"):
            return True
    return False


def _resolve_styles(package: XmlPackage) -> dict[str, Properties]:
    style_elements = {
        get_attributes(style).get("styleId", ""): style
        for part in package.parse_parts(r"word/styles\d*\.xml")
        for style in part.iterfind("{*}style")
    }
    styles: dict[str, Properties] = {}
    for style_id, style in style_elements.items():
        styles[style_id] = {}
        for _ in range(10):  # Bounded, because style inheritance may be cyclic.
            styles[style_id] = _get_run_properties(style) | styles[style_id]
            if (style := style_elements.get(get_attributes(style.find("{*}basedOn")).get("val", "\0"))) is None:
                break
    return styles


def _get_run_properties(element: Element) -> Properties:
    return {get_local_name(setting): get_attributes(setting) for setting in element.iterfind("{*}rPr/*")}


def _copy_margin_paragraphs(package: XmlPackage, part_name: str) -> list[Element]:
    """Return the distinct paragraphs of the headers or footers, without their drawings."""
    paragraphs = {}
    for part in package.parse_parts(rf"word/{part_name}\d*\.xml"):
        for paragraph in map(deepcopy, part.iter("{*}p")):
            for drawing in list(paragraph.iter("{*}AlternateContent", "{*}drawing", "{*}pict", "{*}object")):
                drawing.getparent().remove(drawing)
            paragraphs["".join(text.text or "" for text in paragraph.iter("{*}t"))] = paragraph
    return [paragraph for text, paragraph in paragraphs.items() if text.strip()]


def _get_effects(run: Element, styles: dict[str, Properties]) -> set[Effect]:
    paragraph, run_properties = next(run.iterancestors("{*}p"), run), _get_run_properties(run)
    properties = (
        styles.get(get_attributes(paragraph.find("{*}pPr/{*}pStyle")).get("val", ""), {})
        | styles.get(run_properties.get("rStyle", {}).get("val", ""), {})
        | run_properties
    )
    effects = {
        effect
        for key, effect in _TOGGLE_EFFECTS.items()
        if key in properties and properties[key].get("val") not in _FALSE_VALUES
    }
    if get_local_name(run.getparent()) == "hyperlink":
        effects.discard(Effect.UNDERLINED)
    # Google Docs stores highlighting as shading.
    if properties.get("shd", {}).get("fill", "auto").lower() not in ("auto", "ffffff"):
        effects.add(Effect.HIGHLIGHTED)
    # A paragraph's style may have both white text and a fill, so only the run's own colour counts.
    own_properties = styles.get(run_properties.get("rStyle", {}).get("val", ""), {}) | run_properties
    is_white_text = is_white(own_properties.get("color", {}).get("val", "")) and Effect.HIGHLIGHTED not in effects
    half_points = properties.get("sz", {}).get("val", "")
    is_tiny = half_points.isdecimal() and int(half_points) < 2 * MIN_FONT_SIZE
    if is_tiny or (is_white_text and not _has_background(paragraph)):
        effects.add(Effect.HIDDEN)
    if run.tag.endswith("/math}r"):  # anydoc ignores formatting inside a formula.
        has_strikethrough = any(
            key in properties and properties[key].get("val") not in _FALSE_VALUES for key in ("strike", "dstrike")
        )
        return effects & {Effect.HIDDEN} | ({Effect.STRIKETHROUGH} if has_strikethrough else set())
    script_effects = _SCRIPT_EFFECTS.get(properties.get("vertAlign", {}).get("val", ""), set())
    # A manual baseline offset, in half points.
    if offset := re.fullmatch(r"(-?)([6-9]|\d\d)", run_properties.get("position", {}).get("val", "")):
        script_effects = _SCRIPT_EFFECTS["subscript" if offset[1] else "superscript"]
    return effects | script_effects | get_font_effects(properties.get("rFonts", {}).get("ascii", ""))


def _rewrite_run(run: Element, styles: dict[str, Properties]) -> None:
    effects = _get_effects(run, styles)
    for child in list(run):
        child_attributes = get_attributes(child)
        match get_local_name(child):
            case "t":
                text = re.sub("^  +", lambda spaces: SPACE_MARKER * len(spaces[0]), child.text or "")
                child.text = wrap_in_markers(text, effects)
            case "sym":
                non_font_effects = effects - {Effect.SYMBOL, Effect.WINGDINGS}
                text = wrap_in_markers(
                    chr(int(child_attributes.get("char", "20"), 16)),
                    non_font_effects | get_font_effects(child_attributes.get("font", "")),
                )
                run.replace(child, create_element(run, "t", text))
            case "noBreakHyphen":
                run.replace(child, create_element(run, "t", wrap_in_markers("-", effects)))
            case "fldChar" if text := _get_form_field_value(child):
                run.addprevious(value_run := create_element(run, "r"))
                value_run.append(create_element(run, "t", text))
            case "drawing" | "pict" | "contentPart" | "AlternateContent" if (
                next(child.iter(*_READABLE_TAGS), None) is None
            ):
                # `hr` marks a horizontal rule, which is not a drawing.
                if not any(get_attributes(shape).get("hr") for shape in child):
                    run.replace(child, create_element(run, "t", DRAWING_MARKER))


def _get_form_field_value(field_start: Element) -> str:
    """Return the value of a legacy checkbox or drop-down field, which is not stored in any text element."""
    if (checkbox := field_start.find("{*}ffData/{*}checkBox")) is not None:
        states = [*checkbox.iterfind("{*}checked"), *checkbox.iterfind("{*}default")]
        return CHECKED if states and get_attributes(states[0]).get("val") not in _FALSE_VALUES else UNCHECKED
    entries = [
        get_attributes(entry).get("val", "") for entry in field_start.iterfind("{*}ffData/{*}ddList/{*}listEntry")
    ]
    selected_index = int(get_attributes(field_start.find("{*}ffData/{*}ddList/{*}result")).get("val", 0))
    return "".join(entries[selected_index : selected_index + 1])


def preprocess_slides(data: bytes) -> bytes:
    package = XmlPackage(data)
    presentations = package.parse_parts(r"ppt/presentation\.xml")
    slide_size = get_attributes(presentations[0].find("{*}sldSz")) if presentations else {}
    for path in package.list_paths(r"ppt/slides/[^/]+\.xml"):
        (slide,) = package.parse_parts(re.escape(path))
        for run in slide.iter("{*}r"):
            if (text := run.find("{*}t")) is not None:
                text.text = wrap_in_markers(text.text or "", _get_slide_effects(run, slide_size))
        for picture in list(slide.iter("{*}pic")):
            if _is_off_slide(picture, slide_size):
                picture.getparent().remove(picture)
        tree = slide.find("{*}cSld/{*}spTree")
        # anydoc concatenates the slides, so insert a marker at the start of each.
        tree.insert(0, _create_text_shape(slide, SLIDE_MARKER))
        tree.extend(_create_text_shape(slide, format_comment(text)) for text in _find_slide_comments(package, path))
    return package.to_bytes()


def _get_slide_effects(run: Element, slide_size: dict[str, str]) -> set[Effect]:
    attributes = get_attributes(run.find("{*}rPr"))
    baseline = float(attributes.get("baseline", "0").rstrip("%"))
    effect_states = {
        Effect.SUPERSCRIPT: baseline > 0,
        Effect.SUBSCRIPT: baseline < 0,
        Effect.UNDERLINED: attributes.get("u", "none") != "none" and run.find("{*}rPr/{*}hlinkClick") is None,
        Effect.HIGHLIGHTED: run.find("{*}rPr/{*}highlight") is not None,
        Effect.HIDDEN: float(attributes.get("sz", "inf")) < 100 * MIN_FONT_SIZE or _is_off_slide(run, slide_size),
    }
    return {effect for effect, is_active in effect_states.items() if is_active}


def _is_off_slide(element: Element, slide_size: dict[str, str]) -> bool:
    """Return whether `element` is on a hidden slide, or in a shape that is hidden or lies beside the slide."""
    for shape in (element, *element.iterancestors()):
        is_hidden = get_attributes(shape.find("*/{*}cNvPr")).get("hidden") in ("1", "true")
        if is_hidden or (get_local_name(shape) == "sld" and shape.get("show") in _FALSE_VALUES):
            return True
        offset, extent = (get_attributes(shape.find(f"{{*}}spPr/{{*}}xfrm/{{*}}{tag}")) for tag in ("off", "ext"))
        # Inside a group, coordinates are not those of the slide.
        if offset and extent and slide_size and get_local_name(shape.getparent()) == "spTree":
            for axis in "xy":
                if not -int(extent[f"c{axis}"]) <= int(offset[axis]) < int(slide_size[f"c{axis}"]):
                    return True
    return False


def _find_slide_comments(package: XmlPackage, slide_path: str) -> list[str]:
    relationships = package.parse_parts(re.escape(slide_path.replace("slides/", "slides/_rels/") + ".rels"))
    names = [
        entry.get("Target").rpartition("/")[2]
        for part in relationships
        for entry in part
        if entry.get("Type").endswith("/comments")
    ]
    return [
        comment.findtext("{*}text") or _get_text(comment)
        for name in names
        for part in package.parse_parts(f"ppt/comments/{re.escape(name)}")
        for comment in part.iterfind("{*}cm")
    ]


def _create_text_shape(slide: Element, text: str) -> Element:
    paragraph = slide.makeelement(f"{{{slide.nsmap.get('a', '')}}}p")
    shape, body, run = create_element(slide, "sp"), create_element(slide, "txBody"), create_element(paragraph, "r")
    run.append(create_element(paragraph, "t", text))
    paragraph.append(run)
    body.append(paragraph)
    shape.append(body)
    return shape
