"""Extract the text of a PDF page. Exponents, fractions and underlines are inferred from coordinates."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from ctypes import c_double
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

from lessonflow.files.readers.notation import Effect, render_markers, wrap_in_markers

_MAX_SHAPES = 400
"""More shapes than this on one page are a drawing or a grid."""
_MAX_RULE_THICKNESS = 2.5
_HEIGHT_PER_POINT = 1.15
_SCRIPT_EFFECTS = frozenset({Effect.SUPERSCRIPT, Effect.SUBSCRIPT})
_VULGAR_FRACTIONS = {unicodedata.normalize("NFKC", glyph).replace("\u2044", "/"): glyph for glyph in "½⅓⅔¼¾⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"}


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    def rotate(self, quarter_turns: int) -> Box:
        """Return the box in the coordinates of text that is rotated clockwise by `quarter_turns`."""
        box = self
        for _ in range(quarter_turns):
            box = Box(-box.top, box.left, -box.bottom, box.right)
        return box

    def contains(self, x: float, y: float, margin: float = 0) -> bool:
        return self.left - margin <= x <= self.right + margin and self.bottom - margin <= y <= self.top + margin


@dataclass
class PageMarkup:
    """What a page has besides its text, in page coordinates."""

    shapes: list[Box] = field(default_factory=list)
    """Straight lines and rectangles."""
    nested_shapes: list[Box] = field(default_factory=list)
    """Those in form objects, which may be cropped away. They count only as the bars of fractions."""
    radicals: list[tuple[Box, Box]] = field(default_factory=list)
    """The bounds of each drawn root sign, and of its overline."""
    coloured_shapes: list[Box] = field(default_factory=list)
    marked_areas: list[tuple[Box, Effect]] = field(default_factory=list)
    """The areas of annotations that highlight, underline or strike out text."""
    typed_areas: list[Box] = field(default_factory=list)
    """Form fields and text annotations, whose text PDFium returns after the page's own."""
    comments: list[tuple[Box, str]] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class _Glyph:
    """A character. Its coordinates are rotated so that its line runs from left to right."""

    text: str
    whitespace: str
    """What precedes it."""
    index: int
    """In the page's text, or -1 for a fraction, a root sign or a comment."""
    quarter_turns: int
    x: float
    baseline: float
    height: float
    effects: frozenset[Effect] = frozenset()
    right: float = 0


def extract_text(page: Any, markup: PageMarkup) -> tuple[str, bool]:
    """Return the page's text, and whether it has a stacked fraction."""
    with closing(page.get_textpage()) as text_page:
        glyphs = list(_iter_glyphs(text_page))
        has_fraction = False
        if markup != PageMarkup():
            _measure_glyphs(glyphs, text_page)
            layout = _PageLayout(glyphs)
            for quarter_turns in sorted({glyph.quarter_turns for glyph in glyphs}):
                has_fraction |= layout.apply_markup(markup, quarter_turns)
            layout.move_annotations(markup)
            glyphs = layout.glyphs
        lines = [_restore_order(line, text_page) for line in _split_lines(glyphs)]
    return _render_glyphs([glyph for line in lines for glyph in line]), has_fraction


def _get_height(text_page: Any, index: int) -> float:
    """Derive it from the font size, as the declared height of a mathematical font is several lines."""
    from pypdfium2 import raw

    raw.FPDFText_GetMatrix(text_page, index, matrix := raw.FS_MATRIX())
    scale = math.sqrt(abs(matrix.a * matrix.d - matrix.b * matrix.c))
    return _HEIGHT_PER_POINT * abs(float(raw.FPDFText_GetFontSize(text_page, index))) * scale or 1


def _measure_glyphs(glyphs: Sequence[_Glyph], text_page: Any) -> None:
    """This takes as long as reading them, so it is done only where it is needed."""
    for glyph in glyphs:
        if not glyph.right:
            glyph.right = Box(*text_page.get_charbox(glyph.index, loose=True)).rotate(glyph.quarter_turns).right


def _split_lines(glyphs: Sequence[_Glyph]) -> Iterator[list[_Glyph]]:
    line, main = list[_Glyph](), None
    for glyph in glyphs:
        if main and abs(glyph.baseline - main.baseline) > 0.65 * max(glyph.height, main.height):
            yield line
            line, main = [], None
            glyph.whitespace = "\n" if glyph.index < 0 and glyph.whitespace == " " else glyph.whitespace
        line.append(glyph)
        main = main if main and main.height > 0.9 * glyph.height else glyph
    yield line


def _restore_order(line: list[_Glyph], text_page: Any) -> list[_Glyph]:
    """Sort a line from left to right. An equation editor writes the digits, letters and signs in separate passes."""
    is_ordered = all(second.x > first.x - 0.3 * first.height for first, second in pairwise(line))
    for glyph in line[1:]:  # PDFium starts a line at each equation in a sentence.
        glyph.whitespace = " " if "\n" in glyph.whitespace else glyph.whitespace
    if is_ordered or any(unicodedata.bidirectional(glyph.text[0]) in ("R", "AL") for glyph in line):
        return line
    _measure_glyphs(line, text_page)
    for glyph in line:
        glyph.height = _get_height(text_page, glyph.index) if glyph.index >= 0 else glyph.height
    ordered, whitespace = sorted(line, key=_get_x), line[0].whitespace
    _infer_spacing(ordered)
    ordered[0].whitespace = whitespace if "\n" in whitespace else "\n"
    return ordered


def _infer_spacing(glyphs: Sequence[_Glyph]) -> None:
    """Set the whitespace, superscripts and subscripts of sorted `glyphs` from their coordinates alone."""
    # A bracket or an integral sign may be taller than the text.
    main = max(glyphs, key=lambda glyph: (glyph.text[0].isalnum(), glyph.height))
    for previous, glyph in zip([None, *glyphs], glyphs, strict=False):
        rise = (glyph.baseline - main.baseline) / main.height
        is_script = abs(rise) > 0.08 and glyph.height < 0.8 * main.height
        glyph.effects -= _SCRIPT_EFFECTS
        glyph.effects |= {Effect.SUPERSCRIPT if rise > 0 else Effect.SUBSCRIPT} if is_script else set()
        has_gap = previous and (
            glyph.x - previous.right > 0.12 * main.height or "/" in previous.text[1:] + glyph.text[1:]
        )
        # Characters that were adjacent in the file keep the space between them.
        if previous and glyph.index - previous.index == 2 and glyph.whitespace == " " and glyph.text.isalpha():
            has_gap = True
        glyph.whitespace = " " if has_gap and not is_script and glyph.text not in _VULGAR_FRACTIONS.values() else ""


def _iter_glyphs(text_page: Any) -> Iterator[_Glyph]:
    from pypdfium2 import raw

    handle, page_x, page_y = text_page.raw, c_double(), c_double()
    whitespace, effects = "", frozenset[Effect]()
    x = y = height = line_baseline = line_height = 0.0
    quarter_turns, previous_page_y = 0, None
    for index in range(text_page.count_chars()):
        code_point = raw.FPDFText_GetUnicode(handle, index)
        # PDFium reports a hyphen at the end of a line as 2 or 0xFFFE.
        char = "-" if code_point in (2, 0xFFFE) else chr(code_point) if code_point else "\ufffd"
        if char.isspace():
            whitespace += char
            continue
        raw.FPDFText_GetCharOrigin(handle, index, page_x, page_y)
        if page_y.value != previous_page_y:
            previous_page_y = page_y.value
            quarter_turns = round(raw.FPDFText_GetCharAngle(handle, index) / (math.pi / 2)) % 4
        previous_x, previous_y = x, y
        x, y = page_x.value, page_y.value
        for _ in range(quarter_turns):
            x, y = -y, x
        if abs(y - previous_y) > 0.01 or not height:
            height, rise = _get_height(text_page, index), y - line_baseline
            is_adjacent = abs(x - previous_x) < 1.5 * line_height and 0.05 * line_height < abs(rise) < 0.6 * line_height
            if is_adjacent and 0.45 * line_height < height < 0.9 * line_height:
                effects, whitespace = frozenset({Effect.SUPERSCRIPT if rise > 0 else Effect.SUBSCRIPT}), ""
            else:
                if effects and abs(rise) < 0.05 * line_height:
                    whitespace = " " if " " in whitespace or x - previous_x > 0.5 * line_height else ""
                elif abs(rise) > 0.6 * line_height:  # PDFium joins stacked digits.
                    whitespace = whitespace or "\n"
                effects, line_baseline, line_height = frozenset(), y, height
        elif "\n" in whitespace and 0 < x - previous_x < height:  # PDFium breaks a rotated line at a new font.
            whitespace = " " if " " in whitespace else ""
        yield _Glyph(char, whitespace.replace("\r\n", "\n"), index, quarter_turns, x, y, height, effects)
        whitespace = ""


class _PageLayout:
    def __init__(self, glyphs: list[_Glyph]) -> None:
        self.glyphs = glyphs
        self._glyphs_by_line = defaultdict[tuple[int, int], list[_Glyph]](list)
        for glyph in glyphs:
            self._glyphs_by_line[glyph.quarter_turns, round(glyph.baseline)].append(glyph)

    def _select_glyphs(self, quarter_turns: int, y: float, low: float, high: float) -> list[_Glyph]:
        """Return the glyphs whose baseline is between `low` and `high` times their height above `y`."""
        return [
            glyph
            for (line_turns, baseline), line in self._glyphs_by_line.items()
            if line_turns == quarter_turns and abs(baseline - y) < 60
            for glyph in line
            if low * glyph.height < glyph.baseline - y <= high * glyph.height
        ]

    def apply_markup(self, markup: PageMarkup, quarter_turns: int) -> bool:
        """Apply the shapes to the text that has this rotation. Return whether any is a fraction's bar."""
        is_nested = {
            box.rotate(quarter_turns): shapes is markup.nested_shapes
            for shapes in (markup.nested_shapes, markup.shapes)
            if len(shapes) <= _MAX_SHAPES
            for box in shapes
        }
        rules = [box for box in is_nested if box.top - box.bottom < _MAX_RULE_THICKNESS < box.right - box.left]
        borders = [box for box in is_nested if box.right - box.left < _MAX_RULE_THICKNESS < box.top - box.bottom]
        has_fraction = False
        # The shortest first, so that an inner fraction or root is joined before the outer one.
        overlines = {} if quarter_turns else dict(markup.radicals)
        for rule in sorted([*rules, *overlines], key=lambda box: box.right - box.left):
            if rule in overlines:
                self._enclose_radicand(rule, overlines[rule])
                continue
            y = (rule.bottom + rule.top) / 2
            is_border = any(border.contains(x, y, 1.5) for border in borders for x in (rule.left, rule.right))
            if not is_border and self._join_fraction(rule, y, quarter_turns):
                has_fraction = True
                continue
            if is_nested[rule]:
                continue
            _add_effect(_clip_glyphs(self._select_glyphs(quarter_turns, y, -0.45, -0.12), rule), Effect.STRIKETHROUGH)
            underlined = _clip_glyphs(self._select_glyphs(quarter_turns, y, -0.02, 0.25), rule)
            if not is_border and _fills_width(underlined, rule, 0.5):
                _add_effect(underlined, Effect.UNDERLINED)
        areas = [(box.rotate(quarter_turns), effect, True) for box, effect in markup.marked_areas]
        areas += [
            (box.rotate(quarter_turns), Effect.HIGHLIGHTED, False) for box in markup.coloured_shapes[:_MAX_SHAPES]
        ]
        for box, effect, is_annotation in areas:
            marked = _clip_glyphs(self._select_glyphs(quarter_turns, box.bottom, -0.1, 0.6), box)
            # A table's shaded cell is larger than its text.
            if is_annotation or (
                _fills_width(marked, box, 0.35) and 0.6 < (box.top - box.bottom) / marked[0].height < 1.6
            ):
                _add_effect(marked, effect)
        return has_fraction

    def _enclose_radicand(self, sign: Box, overline: Box) -> None:
        below = _clip_glyphs(self._select_glyphs(0, sign.bottom, -0.1, 3), overline)
        if not (radicand := [glyph for glyph in below if glyph.baseline < sign.top]):
            return
        main, indexes = max(radicand, key=lambda glyph: glyph.height), list(map(self.glyphs.index, radicand))
        opening = replace(main, text="√(", index=-1, x=sign.left, right=radicand[0].x, effects=frozenset())
        closing = replace(opening, text=")", whitespace="", x=radicand[-1].x + 0.01, right=sign.right)
        first = self.glyphs[min(indexes)]
        opening.whitespace, first.whitespace = first.whitespace, ""
        self.glyphs.insert(max(indexes) + 1, closing)
        self.glyphs.insert(min(indexes), opening)
        self._glyphs_by_line[0, round(main.baseline)] += [opening, closing]

    def _join_fraction(self, bar: Box, y: float, quarter_turns: int) -> bool:
        """Replace the text that is centred above and below `bar` by one glyph, if there is such text."""
        rows = [self._select_glyphs(quarter_turns, y, *limits) for limits in ((0.1, 0.8), (-1.25, -0.45))]
        if not all(_clip_glyphs(row, bar) for row in rows):
            return False
        numerator, denominator = (self._add_scripts(_clip_glyphs(row, bar), bar, y) for row in rows)
        for row, part in zip(rows, (numerator, denominator), strict=True):
            tolerance = 0.2 * part[0].height
            is_centred = abs(part[0].x + part[-1].right - bar.left - bar.right) / 2 < 1.5 * tolerance
            is_in_running_text = any(
                abs(glyph.baseline - part[0].baseline) < 0.5
                and glyph not in part
                and part[0].x - 1.5 * tolerance < glyph.right
                and glyph.x < part[-1].right + 1.5 * tolerance
                for glyph in row
            )
            if not is_centred or is_in_running_text:
                return False
        if not (_fills_width(numerator, bar, 0.5) or _fills_width(denominator, bar, 0.5)):
            return False
        self._replace_by_fraction(numerator, denominator, bar, y)
        return True

    def _add_scripts(self, part: list[_Glyph], bar: Box, y: float) -> list[_Glyph]:
        """Return a numerator or denominator with its exponents and indexes, from left to right."""
        main = max(part, key=lambda glyph: glyph.height)
        nearby = _clip_glyphs(self._select_glyphs(main.quarter_turns, main.baseline, -0.6, 1), bar)
        scripts = [
            glyph
            for glyph in nearby
            if glyph.height < 0.9 * main.height and (glyph.baseline > y) == (main.baseline > y)
        ]
        return sorted({*part, *scripts}, key=lambda glyph: (glyph.x, glyph.index))

    def _replace_by_fraction(self, numerator: list[_Glyph], denominator: list[_Glyph], bar: Box, y: float) -> None:
        first, members = numerator[0], {*numerator, *denominator}
        height, quarter_turns = max(glyph.height for glyph in members), first.quarter_turns
        text = "/".join(map(_render_operand, (numerator, denominator)))
        for line in self._glyphs_by_line.values():
            line[:] = [glyph for glyph in line if glyph not in members]
        neighbours = self._select_glyphs(quarter_turns, y, -0.45, 0)
        before = max(
            (glyph for glyph in neighbours if -1 < bar.left - glyph.right < 3 * height), key=_get_x, default=None
        )
        after = min((glyph for glyph in neighbours if -1 < glyph.x - bar.right < 3 * height), key=_get_x, default=None)
        fraction = _Glyph(text, " ", -1, quarter_turns, bar.left, y - 0.25 * height, height, right=bar.right)
        if before and before.text.isdigit() and bar.left - before.right < 0.5 * height and text in _VULGAR_FRACTIONS:
            fraction.text, fraction.whitespace = _VULGAR_FRACTIONS[text], ""
        anchor = before or after or first
        if anchor is not first:
            fraction.baseline, fraction.height = anchor.baseline, anchor.height
        if not before:
            fraction.whitespace = anchor.whitespace or " "
        if after:
            after.whitespace = " "
        self.glyphs.insert(self.glyphs.index(anchor) + bool(before), fraction)
        self.glyphs = [glyph for glyph in self.glyphs if glyph not in members]
        self._glyphs_by_line[quarter_turns, round(fraction.baseline)].append(fraction)

    def move_annotations(self, markup: PageMarkup) -> None:
        """Move what was typed or commented on the page to the line where it stands, so that it follows its question."""
        for box in sorted(markup.typed_areas, key=lambda box: (-box.top, box.left)):
            typed = [
                glyph
                for glyph in self.glyphs
                if box.rotate(glyph.quarter_turns).contains((glyph.x + glyph.right) / 2, glyph.baseline)
            ]
            if members := set(typed):
                self.glyphs = [glyph for glyph in self.glyphs if glyph not in members]
                self._insert_glyphs(typed)
        for box, comment in markup.comments:
            quarter_turns, height = (self.glyphs[0].quarter_turns, self.glyphs[0].height) if self.glyphs else (0, 10)
            top = box.rotate(quarter_turns).top
            self._insert_glyphs(
                [_Glyph(comment, "", -1, quarter_turns, math.inf, top - height, height, right=math.inf)]
            )

    def _insert_glyphs(self, inserted: list[_Glyph]) -> None:
        first = inserted[0]
        same_line = [glyph for glyph in self.glyphs if abs(glyph.baseline - first.baseline) < 0.6 * first.height]
        above = [glyph for glyph in self.glyphs if glyph.baseline - first.baseline >= 0.6 * first.height]
        previous = max((glyph for glyph in same_line if glyph.x < first.x), key=_get_x, default=None)
        first.whitespace = " " if previous else "\n"
        previous = previous or max(above, key=lambda glyph: (-round(glyph.baseline), glyph.x), default=None)
        index = self.glyphs.index(previous) + 1 if previous else 0
        if self.glyphs[index:]:
            self.glyphs[index].whitespace = self.glyphs[index].whitespace or "\n"
        self.glyphs[index:index] = inserted


def _get_x(glyph: _Glyph) -> float:
    return glyph.x


def _clip_glyphs(glyphs: Sequence[_Glyph], box: Box) -> list[_Glyph]:
    return sorted((glyph for glyph in glyphs if box.left < (glyph.x + glyph.right) / 2 < box.right), key=_get_x)


def _fills_width(glyphs: Sequence[_Glyph], box: Box, tolerance: float) -> bool:
    """`tolerance` is in multiples of the text's height."""
    return bool(glyphs) and max(glyphs[0].x - box.left, box.right - glyphs[-1].right) < tolerance * glyphs[0].height


def _add_effect(glyphs: Sequence[_Glyph], effect: Effect) -> None:
    for glyph in glyphs:
        glyph.effects |= {effect}


def _render_operand(glyphs: Sequence[_Glyph]) -> str:
    _infer_spacing(glyphs)
    text = _render_glyphs(glyphs)
    return text if re.fullmatch(r"[\d.,]+|[^\W\d]+|√\([^()]*\)", text) else f"({text})"


def _render_glyphs(glyphs: Sequence[_Glyph]) -> str:
    output, previous_effects = [], frozenset[Effect]()
    for glyph in glyphs:
        if glyph.effects:
            shared_effects = previous_effects & glyph.effects - _SCRIPT_EFFECTS if glyph.whitespace == " " else ()
            output += [wrap_in_markers(glyph.whitespace, shared_effects), wrap_in_markers(glyph.text, glyph.effects)]
        else:
            output += [glyph.whitespace, glyph.text]
        previous_effects = glyph.effects
    # PDFium returns characters outside the Basic Multilingual Plane as surrogate pairs.
    return render_markers("".join(output).encode("utf-16", "surrogatepass").decode("utf-16", "replace")).strip()
