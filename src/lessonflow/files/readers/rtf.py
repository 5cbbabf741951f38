"""Preprocess an RTF file to encode its formatting in its text."""

import re

from lessonflow.files.readers.notation import (
    CHECKED,
    MIN_FONT_SIZE,
    UNCHECKED,
    Effect,
    build_closing_markers,
    build_opening_markers,
    get_font_effects,
)

_TOKEN = re.compile(r"\\([a-zA-Z]+)(-?\d+)? ?|\\'..|\\.|[{}]|[\r\n]+|[^\\{}\r\n]+", re.DOTALL)
_SYMBOL_FONT = re.compile(r"\\f(\d+)(?:\\[a-z]+\d* ?|\{\\\*[^{}]*\}|\s)*(Symbol|Wingdings)\b(?! )")
_CHECKBOX_FIELD = re.compile(
    r"\{\\field\b(?=(?:(?!\\field\b).){0,600}?\\fftype1((?:(?!\\field\b).){0,300}))", re.DOTALL
)
_TOGGLE_EFFECTS = {
    "super": Effect.SUPERSCRIPT,
    "sub": Effect.SUBSCRIPT,
    "v": Effect.HIDDEN,
    "deleted": Effect.DELETED,
    "highlight": Effect.HIGHLIGHTED,
} | dict.fromkeys(("ul", "uld", "uldash", "uldb", "ulth", "ulw", "ulwave"), Effect.UNDERLINED)
_COLOUR_TABLE = re.compile(r"\{\\colortbl([^}]*)")
_WHITE = re.compile(r"\\red25\d\\green25\d\\blue25\d")
_FILL = re.compile(r"\\(?:clcbpat|cbpat|chcbpat|cb|highlight)(\d+)")
_COMMENT = re.compile(r"\{\\\*\\annotation\b((?:[^{}\\]|\\.|\{(?:[^{}\\]|\\.|\{[^{}]*\})*\})*+)\}", re.DOTALL)
_RESET_EFFECTS = {
    "plain": set(Effect),
    "nosupersub": {Effect.SUPERSCRIPT, Effect.SUBSCRIPT},
    "ulnone": {Effect.UNDERLINED},
    "f": {Effect.SYMBOL, Effect.WINGDINGS},
}
_NON_TEXT_DESTINATIONS = {
    "fonttbl",
    "colortbl",
    "stylesheet",
    "info",
    "pict",
    "listtext",
    "pntext",
    "fldinst",
    "object",
}
_MARGIN_DESTINATIONS = {"header", "headerf", "headerr", "footer", "footerf", "footerr"}


def _escape_unicode(text: str) -> str:
    return text and "{\\uc0" + "".join(f"\\u{ord(char) - 65536 * (ord(char) > 32767)} " for char in text) + "}"


def _prepend_checkbox_state(field: re.Match[str]) -> str:
    # A result of 25 means that the default value applies.
    is_checked = re.search(r"\\ffres1\b", field[1]) or (r"\ffres25" in field[1] and r"\ffdefres1" in field[1])
    return _escape_unicode(CHECKED if is_checked else UNCHECKED) + field[0]


def preprocess_text(data: bytes) -> bytes:
    source = _CHECKBOX_FIELD.sub(_prepend_checkbox_state, data.decode("latin-1"))
    source = _COMMENT.sub(lambda comment: "{ [comment: " + re.sub(r"\\pard?\b", r"\\plain", comment[1]) + "]}", source)
    colours = "".join(_COLOUR_TABLE.findall(source)[:1]).split(";")
    white_indexes = {str(index) for index, colour in enumerate(colours) if _WHITE.search(colour)}
    # In a document with any fill, white text may stand on it.
    if not white_indexes | {"0"} >= set(_FILL.findall(source)):
        white_indexes = set()
    fonts = {number: get_font_effects(name) for number, name in _SYMBOL_FONT.findall(source[:100_000])}
    groups: list[set[Effect] | None] = [set()]  # None for a group that is not document text.
    output, open_effects, dropped_group_depth = list[str](), set[Effect](), 0
    for token in _TOKEN.finditer(source):
        text, control_word, number, effects = token[0], token[1], token[2], groups[-1]
        if text == "{":
            groups.append(effects)
        elif text == "}":
            if effects is not None:
                output.append(_escape_unicode(build_closing_markers(open_effects)))
                open_effects = set()
            groups = groups[:-1] or groups
        elif effects is None or text[0] in "\r\n":
            pass
        elif text == "\\*" or control_word in _NON_TEXT_DESTINATIONS:
            groups[-1] = None
        elif control_word in _MARGIN_DESTINATIONS:
            continue  # Without its control word, a header is parsed as an ordinary paragraph.
        elif control_word == "mmathPict":  # A fallback image that duplicates a formula.
            groups[-1], dropped_group_depth = None, len(groups)
        elif control_word in _TOGGLE_EFFECTS:
            groups[-1] = (
                effects - {_TOGGLE_EFFECTS[control_word]}
                if number == "0"
                else effects | {_TOGGLE_EFFECTS[control_word]}
            )
        elif control_word == "cf":
            groups[-1] = effects | {Effect.WHITE} if number in white_indexes else effects - {Effect.WHITE}
        elif control_word == "fs":
            is_tiny = 0 < int(number or 0) < 2 * MIN_FONT_SIZE
            groups[-1] = effects | {Effect.TINY} if is_tiny else effects - {Effect.TINY}
        elif control_word in _RESET_EFFECTS:
            groups[-1] = effects - _RESET_EFFECTS[control_word] | (
                fonts.get(number, set()) if control_word == "f" else set()
            )
        elif control_word in (None, "u", "par", "cell", "footnote"):
            required_effects = effects if control_word in (None, "u") else set()
            if required_effects != open_effects:
                output.append(
                    _escape_unicode(build_closing_markers(open_effects) + build_opening_markers(required_effects))
                )
                open_effects = required_effects
        if len(groups) < dropped_group_depth:
            dropped_group_depth = 0
        if not dropped_group_depth:
            output.append(text)
    return "".join(output).encode("latin-1")
