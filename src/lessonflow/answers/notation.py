"""Normalize typed notation to the syntax that the parser accepts."""

import re
import unicodedata

MAX_LENGTH = 300

GREEK_LETTERS = {
    unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda"): letter for letter in "αβγδεθλμπρστφω"
}
FUNCTION_ALIASES = {
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "cosec": "csc",
    "lg": "log10",
    "√": "sqrt",
    "∛": "cbrt",
}
_FUNCTIONS = (
    *("sin", "cos", "tan", "sec", "csc", "cot", "asin", "acos", "atan", "sinh", "cosh", "tanh"),
    *("asinh", "acosh", "atanh", "sqrt", "cbrt", "abs", "exp", "ln", "log"),
    *FUNCTION_ALIASES,
)
FUNCTION_PATTERN = "|".join(sorted(_FUNCTIONS, key=len, reverse=True))
LETTER_PATTERN = "[A-Za-zΑ-Ωα-ω]"  # noqa: RUF001

_CHARACTER_REPLACEMENTS = str.maketrans(
    dict.fromkeys("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}\N{HYPHEN}\N{NON-BREAKING HYPHEN}", "-")
    | dict.fromkeys("×·\N{DOT OPERATOR}\N{BULLET OPERATOR}\N{BULLET}\N{ASTERISK OPERATOR}\N{MULTIPLICATION X}", "*")
    | dict.fromkeys("÷\N{FRACTION SLASH}\N{DIVISION SLASH}", "/")
    | dict.fromkeys("\N{ZERO WIDTH SPACE}\N{ZERO WIDTH NO-BREAK SPACE}\N{LEFT-TO-RIGHT MARK}\N{WORD JOINER}", "")
    | {"\N{MODIFIER LETTER CIRCUMFLEX ACCENT}": "^"}
)
_VULGAR_FRACTION = "[¼-¾⅐-⅞]"
# These run before NFKC, which would turn both "2²" and "2½" into adjacent digits.
_UNICODE_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        ("[º˚]", "°"),
        (rf"(?<![\d.,^/])(\d+) ?({_VULGAR_FRACTION})", r"\1&\2"),
        (rf"(?<!&)({_VULGAR_FRACTION})", r"(\1)"),
        (rf"({_VULGAR_FRACTION})(?=\d)", r"\1 "),
        ("([⁰¹²³⁴-⁹⁺⁻ⁿˣ]+)", r"^(\1)"),
        ("([₀-₉]+)", r"_\1 "),
    ]
]
_SYNTAX_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"^\$([^$]+)\$\.?$|^\\\((.+)\\\)\.?$|\$\$", r"\1\2"),
        (r"(?<!\.)\.$", ""),
        (r"\\(?:left|right)(?![a-z])|\\[,;! ]", " "),
        (r"\\(?:cdot|times)", "*"),
        (r"\\div", "/"),
        (r"\\[dt]frac", r"\\frac"),
        (r"\\sqrt\[(\d+)\]", r"\\root{\1}"),
        (r"\^\{?\\circ\}?", "°"),
        (r"\\(?:text|mathrm|operatorname)\{([^{}]*)\}", r" \1"),
        (r"\{,\}", ","),
        (r"\\([%$])", r"\1"),
        (rf"\\(?={FUNCTION_PATTERN}|{'|'.join(GREEK_LETTERS)})", " "),
        (r"\*\*", "^"),
        (r"^(-?),(?=\d)", r"\g<1>0,"),
        (r" +", " "),
        (r"(?<![\d.,/^_])(?<![/^] )(\d+) ?\\frac\{(\d+)\}\{(\d+)\}", r"\1&\2/\3"),
        (r"(?<![\d.,/^_])(?<![/^] )(\d+) (?:and |og |en )?(\d+) ?/ ?(\d+)(?![\d.,^]| \^)", r"\1&\2/\3"),
    ]
]
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,^_])[1-9]\d{0,2}(?:[ '’]\d{3})+(?!\d)")
_ABSOLUTE_VALUE = re.compile(r"\|([^|]+)\|")
_GREEK_NAME = re.compile("|".join(sorted(GREEK_LETTERS, key=len, reverse=True)) + r"|\bP[iI]\b")
_LEFT_LABEL = re.compile(rf"(?:({LETTER_PATTERN}(?:_\w+)?)'* ?(?:\( ?{LETTER_PATTERN} ?\))? ?)?[=≈] ?(.+)")
_RIGHT_LABEL = re.compile(rf"(.+?) ?= ?({LETTER_PATTERN})")


class NotationError(ValueError):
    """A text is not in the supported notation."""


class TooLargeError(ArithmeticError):
    """A formula exceeds a limit on length, depth, function calls, magnitude or precision."""


def normalize_notation(text: str) -> str:
    """Convert Unicode and LaTeX notation. A mixed number becomes `2&1/4`."""
    for pattern, replacement in _UNICODE_REWRITES:
        text = pattern.sub(replacement, text)
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_CHARACTER_REPLACEMENTS).split())
    for pattern, replacement in _SYNTAX_REWRITES:
        text = pattern.sub(replacement, text)
    text = _SPACED_THOUSANDS.sub(lambda match: re.sub(r"\D", "", match[0]), text)
    return _ABSOLUTE_VALUE.sub(r" abs(\1)", _ABSOLUTE_VALUE.sub(r" abs(\1)", text)).strip()


def replace_greek_names(text: str) -> str:
    return _GREEK_NAME.sub(lambda match: GREEK_LETTERS[match[0].lower()], text)


def split_label(text: str) -> tuple[str, str]:
    """Split "x = 4", "f(x) = 4" or "4 = x" into the name and the formula. The name is empty if there is none."""
    left, separator, right = text.partition("=")
    if match := _LEFT_LABEL.fullmatch(replace_greek_names(left) + separator + right if separator else text):
        return match[1] or "", match[2]
    if match := _RIGHT_LABEL.fullmatch(text):
        return match[2], match[1]
    return "", text
