"""Read plain text and HTML files."""

import base64
import re
from typing import Any

from lessonflow._util.disk import decode_text
from lessonflow.files.content import Document, join_notes
from lessonflow.files.readers import notation
from lessonflow.files.readers.images import ImageCollector
from lessonflow.files.readers.notation import Effect
from lessonflow.languages import Phrase

_BLOCK_TAG = re.compile(
    "p|div|h[1-6]|li|dt|dd|blockquote|pre|section|article|header|footer|table|figure|hr|ol|ul|caption"
)
_EFFECT_PATTERNS = {
    Effect.SUPERSCRIPT: ("sup", "vertical-align:super"),
    Effect.SUBSCRIPT: ("sub", "vertical-align:sub"),
    Effect.STRIKETHROUGH: ("s|strike|del", "line-through"),
    Effect.BOLD: ("b|strong", "font-weight:(bold|[7-9]00)"),
    Effect.UNDERLINED: ("u", "text-decoration(-line)?:[^;]*underline"),
    Effect.HIGHLIGHTED: ("mark", "mso-highlight"),
}
_HIDDEN_STYLE = re.compile(
    r"display:none|visibility:hidden|mso-hide:all|color:transparent(?<!-color:transparent)|(?<![\w-])"
    r"(opacity:0|font-size:(0[a-z%]*|[0-2](\.\d+)?p[xt])|(left|top|text-indent):-\d{4,}[a-z]+)(;|!|$)"
)
_BACKGROUND_STYLE = re.compile(r"background(?:-color|-image)?:([^;!]+)")
_TEXT_COLOUR_STYLE = re.compile(r"(?<![\w-])color:([^;!]+)")
_MATHML_TEMPLATES = {"mfrac": "({})/({})", "msup": "{}^({})", "msub": "{}_({})", "mroot": "\\sqrt[{1}]{{{0}}}"}
_MATHML_TEMPLATES |= dict.fromkeys(("msubsup", "munderover"), "{}_({})^({})")


def read_plain_text(data: bytes) -> Document:
    return Document([("", re.sub("\r\n?", "\n", decode_text(data)).strip())])


def find_html_assets(data: bytes) -> list[bytes]:
    from bs4 import BeautifulSoup

    return list(filter(None, map(_decode_image, BeautifulSoup(decode_text(data), "lxml")(["img", "svg"]))))


def _decode_image(node: Any) -> bytes:
    """Return no bytes for an image that is not embedded."""
    url_prefix, _, encoded = node.get("src", "").partition(";base64,")
    return base64.b64decode(encoded + "==") if url_prefix.startswith("data:") else b""


def read_html(data: bytes) -> Document:
    from bs4 import BeautifulSoup

    page = _HtmlRenderer(BeautifulSoup(decode_text(data), "lxml"))
    text = re.sub(r" *\n[ \n]*", "\n", page.text)
    note = join_notes([page.images.note, Phrase("file.hiddenText") if notation.has_hidden_text(text) else ""])
    return Document([("", notation.render_markers(text).strip())], note=note, images=page.images.blobs)


class _HtmlRenderer:
    def __init__(self, soup: Any) -> None:
        self.images = ImageCollector()
        # Google Docs and Word export their formatting as CSS classes.
        rules = "".join(style.get_text() for style in soup("style"))
        self._class_styles = dict(re.findall(r"\.([\w-]+)\s*\{([^{}]*)\}", rules))
        other_rules = re.sub(r"(?<![^\s}])\.[\w-]+\s*\{[^{}]*\}", "", rules)
        self._has_unparsed_background = _has_background(re.sub(r"\s", "", other_rules).replace("}", ";").lower())
        self.text = self._render_children(soup, set())

    def _render_children(self, parent: Any, effects: set[Effect]) -> str:
        return "".join(self._render_node(node, effects) for node in parent.children)

    def _render_node(self, node: Any, effects: set[Effect]) -> str:
        from bs4.element import PreformattedString

        if isinstance(node, PreformattedString) or node.name in ("head", "script", "style", "template", "annotation"):
            return ""
        if node.name is None:
            text = node.replace(" ", notation.SPACE_MARKER) if node.find_parent("pre") else re.sub(r"\s+", " ", node)
            return notation.wrap_in_markers(text, effects) if text.strip() else str(text)
        style = self._get_style(node)
        if self._is_hidden(node, style):
            return notation.wrap_in_markers(" ".join(node.get_text().split()), [Effect.HIDDEN])
        if node.name in ("span", "font") and _has_background(style):
            effects = effects | {Effect.HIGHLIGHTED}
        effects = effects | {
            effect
            for effect, (tags, css) in _EFFECT_PATTERNS.items()
            if re.fullmatch(tags, node.name) or re.search(css, style)
        }
        text = self._render_element(node, effects)
        return f"\n{text}\n" if _BLOCK_TAG.fullmatch(node.name) else text

    def _get_style(self, node: Any) -> str:
        class_styles = (self._class_styles.get(name, "") for name in node.get("class", ()))
        attributes = {"color": node.get("color"), "background": node.get("bgcolor")}
        declarations = [*(f"{name}:{value}" for name, value in attributes.items() if value), *class_styles]
        return re.sub(r"\s", "", ";".join([*declarations, node.get("style", "")])).lower()

    def _is_hidden(self, node: Any, style: str) -> bool:
        if node.has_attr("hidden") or _HIDDEN_STYLE.search(style):
            return True
        colours = _TEXT_COLOUR_STYLE.findall(style)
        if not (colours and notation.is_white(colours[-1])) or self._has_unparsed_background:
            return False
        return not any(_has_background(self._get_style(other)) for other in (node, *node.parents, *node.find_all()))

    def _render_element(self, node: Any, effects: set[Effect]) -> str:
        children = node.find_all(recursive=False)
        match node.name:
            case "br":
                return "\n"
            case "img" | "svg":
                data = _decode_image(node)
                return self.images.add_file(data, "html") if data else self.images.add_unreadable()
            case "input" if node.get("type") in ("checkbox", "radio"):
                return notation.CHECKED if node.has_attr("checked") else notation.UNCHECKED
            case "input":
                return str(node.get("value", "")) if node.get("type", "text") in ("text", "number") else ""
            case "tr":
                cells = [
                    [self._render_node(cell, effects), *[""] * (_get_int_attribute(cell, "colspan", 1) - 1)]
                    for cell in children
                ]
                return notation.format_table_row(text for cell in cells for text in cell) + "\n"
            case "ol" | "ul":
                items, number = [], _get_int_attribute(node, "start", 1) - 1
                for child in node.children:
                    text = self._render_node(child, effects).strip()
                    if child.name == "li":
                        number = _get_int_attribute(child, "value", number + 1)
                        marker = f"{notation.format_list_number(number, node.get('type', '1'))}."
                        text = f"{marker if node.name == 'ol' else '-'} {text}"
                    items.append(text)
                return "\n".join(items)
            case "msqrt":
                return f"√({self._render_children(node, effects)})"
            case name if name in _MATHML_TEMPLATES and len(children) == 2 + (name in ("msubsup", "munderover")):
                return _MATHML_TEMPLATES[name].format(*(self._render_node(child, effects) for child in children))
        return self._render_children(node, effects)


def _has_background(style: str) -> bool:
    colours = _BACKGROUND_STYLE.findall(style)
    return any(not notation.is_white(colour) and colour not in ("transparent", "none", "inherit") for colour in colours)


def _get_int_attribute(node: Any, attribute: str, default: int) -> int:
    return int(value) if re.fullmatch(r"\d{1,3}", value := node.get(attribute, "")) else default
