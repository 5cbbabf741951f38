"""Parse hand-typed lists and grading schemes. Ambiguous input raises an error that quotes it."""

import re
import unicodedata
from fractions import Fraction

from lessonflow.workflow.expressions.arithmetic import from_fraction
from lessonflow.workflow.expressions.syntax import ExpressionError

_LIST_ITEM = re.compile(
    r"(?P<indent>\s*)(?:#+ )?"
    r"(?:(?P<number>\(?\d{1,3}(?:\.\d{1,2})*(?: ?\(?[a-z])?[.)]|\d{1,3}(?:\.\d{1,2}|[a-z])(?=:? [^\W\da-z])):?"
    r"|(?P<letter>\(?(?:[a-zA-Z]|[ivx]{2,4})[.)])|[-*+•–◦▪])\s+(?P<text>\S.*)"
)
_FRACTIONS = "¼½¾⅓⅔"
_AMOUNT = rf"(?:\d+ )?\d+/[1-9]\d*|\d* ?[{_FRACTIONS}]|\d*[.,]?\d+"
_UNIT = r"(?:p|pts?|pnt|points?|punt|punten|marks?)\b\.?"
_BRACKETED_POINTS = re.compile(
    rf"(?<!\w)\[ ?({_AMOUNT}) ?\]|[\[(] ?(?:max\.? )?({_AMOUNT}) ?{_UNIT} ?[\])]"
    rf"|(?<!\S)\((\d? ?[{_FRACTIONS}]|\d\d?(?:[.,]\d\d?)?)\)(?=\.?$)|\[({_AMOUNT})\]$",
    re.IGNORECASE,
)
_UNBRACKETED_POINTS = re.compile(rf"(?<![\w/.,–-])({_AMOUNT}) ?{_UNIT}", re.IGNORECASE)
_NUMBER_WORDS = "half|one|two|three|four|five|six|ten|halvt|[eé]t|to|tre|fire|fem|een|één|twee|drie|vier|vijf"
_AMBIGUOUS_POINTS = re.compile(
    rf"\[[^\[\]]*\]\.?$|(?<!\S)\(\d\d?(?:[/+–-]\d+)*\)|\d ?{_UNIT}|\b(?:{_NUMBER_WORDS})(?: a)? {_UNIT}\W*$|\beach\W*$",
    re.IGNORECASE,
)


def parse_list_items(text: str) -> list[str]:
    """Return the items of the outermost list, with their continuation lines. Without a list, return the lines."""
    lines = text.replace("**", "").expandtabs(4).splitlines()
    line_matches = [_LIST_ITEM.fullmatch(line) for line in lines]
    item_matches = [match for match in line_matches if match]
    outer_matches = (
        [match for match in item_matches if match["number"]]
        or [match for match in item_matches if match["letter"]]
        or item_matches
    )
    if not outer_matches:
        return [line.strip() for line in lines if line.strip()]
    max_indent = min(len(match["indent"]) for match in outer_matches) + 1
    is_ordered = outer_matches[0]["number"] or outer_matches[0]["letter"]
    items: list[list[str]] = []
    follows_item = False
    for line, match in zip(lines, line_matches, strict=True):
        stripped_line, is_indented = line.strip(), len(line) - len(line.lstrip()) > max_indent
        is_bullet = match and not (match["number"] or match["letter"])
        if match and not is_indented and not (is_bullet and is_ordered):
            items.append([match["text"].strip()])
            follows_item = True
        elif not stripped_line or stripped_line.startswith("#") or (is_bullet and not _find_points(stripped_line)):
            follows_item = False
        elif items and (follows_item or is_indented):
            items[-1].append(stripped_line)
        elif _find_points(stripped_line):
            raise ExpressionError(
                f'"{stripped_line[:80]}" has points, and is not in the list. Number it, or take it out.'
            )
    return [" ".join(item) for item in items]


def _find_points(text: str) -> list[re.Match[str]]:
    return list(_BRACKETED_POINTS.finditer(text)) or list(_UNBRACKETED_POINTS.finditer(text))


def parse_points(text: str) -> float:
    """Return the points stated in one line of a grading scheme, or 1 if it states none."""
    text = " ".join(text.replace("**", "").split())
    matches = _find_points(text)
    amounts = [_parse_amount(next(filter(None, match.groups()))) for match in matches]
    is_repeated = len(matches) == 2 and amounts[0] == amounts[1] and matches[1].start() - matches[0].end() < 2
    # In "Name 2 points on the line", the number belongs to the task and is not its weight.
    is_mid_sentence = any(
        match.re is _UNBRACKETED_POINTS and match.start() and re.match(r" (?!for|voor|if)\w", text[match.end() :])
        for match in matches
    )
    if (
        (len(matches) > 1 and not is_repeated)
        or is_mid_sentence
        or _AMBIGUOUS_POINTS.search(text[matches[-1].end() :] if matches else text)
    ):
        raise ExpressionError(f'The points of "{text[:80]}" are unclear. End it with one number in brackets: [2].')
    return from_fraction(amounts[0]) if amounts else 1


def _parse_amount(text: str) -> Fraction:
    if text[-1] in _FRACTIONS:
        return int(text[:-1].strip() or 0) + Fraction(unicodedata.numeric(text[-1])).limit_denominator(4)
    return sum(map(Fraction, text.replace(",", ".").split()), Fraction())
