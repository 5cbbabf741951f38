"""Plain-text notation for formatting that changes the meaning of an answer.

A reader wraps such text in private-use characters, which pass through any parser, and `render_markers` replaces them.
"""

import re
from collections.abc import Callable, Iterable
from enum import IntEnum


class Effect(IntEnum):
    """Ordered from innermost to outermost. Each uses two code points: an opening and a closing marker."""

    SYMBOL = 0xE7A0
    WINGDINGS = 0xE7A2
    SUPERSCRIPT = 0xE7A4
    SUBSCRIPT = 0xE7A6
    STRIKETHROUGH = 0xE7A8
    BOLD = 0xE7AA
    UNDERLINED = 0xE7AC
    HIGHLIGHTED = 0xE7AE
    DELETED = 0xE7B0
    HIDDEN = 0xE7B2
    WHITE = 0xE7B4
    TINY = 0xE7B6
    """RTF switches this and `WHITE` on and off independently of `HIDDEN`."""


DRAWING_MARKER = "\ue7c0"
"""The marker for a drawing that cannot be converted to an image."""
SLIDE_MARKER = "\ue7c1"
SPACE_MARKER = "\ue7c2"
"""The marker for a space that a parser would trim or drop."""
CHECKED, UNCHECKED = "☒", "☐"
MIN_FONT_SIZE = 2.5
"""In points. Smaller text is hidden."""

_SUPERSCRIPT_GLYPHS = dict(zip("0123456789+-\u2212=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾ⁿ", strict=True))
_SUBSCRIPT_GLYPHS = dict(zip("0123456789+-\u2212=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎", strict=True))
# Adobe's Symbol encoding, from 0x20 and from 0xA1.
_SYMBOL_GLYPHS = dict(
    enumerate(" !∀#∃%&∋()*+,-./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}~", 0x20)
) | dict(enumerate("ϒ′≤/∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑", 0xA1))  # noqa: RUF001
_SYMBOL_GLYPHS |= {0xF1: "⟩", 0xF2: "∫"}
_WINGDINGS_GLYPHS = {0x4A: "☺", 0x4C: "☹", 0x6F: "☐", 0x71: "☐", 0x78: "☒", 0xA8: "☐", 0xDF: "←", 0xE0: "→", 0xE7: "←"}
_WINGDINGS_GLYPHS |= {0xE8: "→", 0xF0: "⇨", 0xF3: "⇔", 0xFB: "✗", 0xFC: "✓", 0xFD: "☒", 0xFE: "☑"}


def is_white(colour: str) -> bool:
    """Return whether a hexadecimal or CSS colour cannot be told from white paper."""
    return bool(re.fullmatch(r"(?i)#?(f[89a-f]){3}|#fff|white|rgb\((25\d,){2}25\d\)", colour))


def format_comment(text: str) -> str:
    return f"[comment: {' '.join(text.split())}]"


def get_font_effects(font: str) -> set[Effect]:
    return {"symbol": {Effect.SYMBOL}, "wingdings": {Effect.WINGDINGS}}.get(font.strip("'\" ").lower(), set())


def build_opening_markers(effects: Iterable[Effect]) -> str:
    return "".join(map(chr, sorted(effects, reverse=True)))


def build_closing_markers(effects: Iterable[Effect]) -> str:
    return "".join(chr(effect + 1) for effect in sorted(effects))


def wrap_in_markers(text: str, effects: Iterable[Effect]) -> str:
    return text and build_opening_markers(effects := set(effects)) + text + build_closing_markers(effects)


def _create_font_renderer(glyphs: dict[int, str]) -> Callable[[str], str]:
    # A symbol font's characters are stored as their own byte, or from U+F000.
    return lambda text: text.translate(glyphs | {0xF000 + code: glyph for code, glyph in glyphs.items()})


def _create_script_renderer(glyphs: dict[str, str], operator: str) -> Callable[[str], str]:
    return lambda text: "".join(glyphs[char] for char in text) if set(text) <= glyphs.keys() else f"{operator}({text})"


_RENDERERS: dict[Effect, Callable[[str], str]] = {
    Effect.SYMBOL: _create_font_renderer(_SYMBOL_GLYPHS),
    Effect.WINGDINGS: _create_font_renderer(_WINGDINGS_GLYPHS),
    Effect.SUPERSCRIPT: _create_script_renderer(_SUPERSCRIPT_GLYPHS, "^"),
    Effect.SUBSCRIPT: _create_script_renderer(_SUBSCRIPT_GLYPHS, "_"),
    Effect.STRIKETHROUGH: "[struck out: {}]".format,
    Effect.BOLD: "**{}**".format,
    Effect.UNDERLINED: "<u>{}</u>".format,
    Effect.HIGHLIGHTED: "<mark>{}</mark>".format,
}
# If the font is unknown, arrows and check marks are decoded as Wingdings, and the rest as Symbol.
_FALLBACK_GLYPHS: dict[int, str] = {0xF000 + code: glyph for code, glyph in _SYMBOL_GLYPHS.items()}
_FALLBACK_GLYPHS |= {0xF000 + code: glyph for code, glyph in _WINGDINGS_GLYPHS.items() if code > 0xDE or code == 0xA8}
_EFFECT_MARKER = re.compile("[\ue7a0-\ue7b7]")
_HIDING_EFFECTS = (Effect.TINY, Effect.WHITE, Effect.HIDDEN)


def has_hidden_text(text: str) -> bool:
    return any(
        _EFFECT_MARKER.sub("", span).strip()
        for effect in _HIDING_EFFECTS
        for span in _compile_span_pattern(effect).findall(text)
    )


def _compile_span_pattern(effect: Effect) -> re.Pattern[str]:
    return re.compile(f"{chr(effect)}([^{chr(effect)}{chr(effect + 1)}]*){chr(effect + 1)}")


def render_markers(text: str) -> str:
    text = text.replace(SPACE_MARKER, " ")
    for effect in (*_HIDING_EFFECTS, Effect.DELETED):
        text = _compile_span_pattern(effect).sub("", text)
    # Merge adjacent runs, because a word processor may split a word anywhere.
    for effect in sorted(Effect, reverse=True):
        text = text.replace(chr(effect + 1) + chr(effect), "")
    for effect, render in _RENDERERS.items():
        segments = _compile_span_pattern(effect).split(text)
        segments[1::2] = [_render_preserving_whitespace(segment, render) for segment in segments[1::2]]
        text = "".join(segments)
    return _EFFECT_MARKER.sub("", text).translate(_FALLBACK_GLYPHS)


def _render_preserving_whitespace(text: str, render: Callable[[str], str]) -> str:
    stripped = text.strip()
    return text.replace(stripped, render(stripped), 1) if stripped else text


def format_list_number(number: int, style: str) -> str:
    """`style` is an HTML list type: 1, a, A, i or I."""
    if style in ("a", "A") and number > 0:
        return chr(ord(style) + (number - 1) % 26) * ((number - 1) // 26 % 10 + 1)
    if style in ("i", "I") and 0 < number < 40:
        roman = "x" * (number // 10) + ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")[number % 10]
        return roman.upper() if style == "I" else roman
    return str(number)


def format_list_item(marker: str, text: str) -> str:
    return f"{marker} " + text.replace("\n", "\n" + " " * (len(marker) + 1))


def format_table_row(cells: Iterable[str]) -> str:
    """Empty cells are kept, so that each value stays in the column of its heading."""
    return " | ".join(" / ".join(filter(None, map(str.strip, cell.split("\n")))) for cell in cells)
