"""Patterns for localized numbers, by decimal separator."""

import re

# Digits with a leading zero, or more than 15 of them, are an identifier and must not be converted.
_UNGROUPED = r"0|[1-9]\d{0,14}"
_GROUPED = r"[1-9]\d{0,2}(?:[%s \u00a0\u202f]\d{3}){1,4}"


def _compile_pattern(decimal_separator: str, group_separator: str) -> re.Pattern[str]:
    """Scientific notation has no digit groups, so the separator in 1.250E+03 is a decimal one."""
    fraction = rf"(?:[{decimal_separator}]\d+)?"
    return re.compile(rf"-?(?:(?:{_UNGROUPED}){fraction}(?:E[-+]\d\d)?|{_GROUPED % group_separator}{fraction})")


NUMERAL_PATTERNS = {".": _compile_pattern(".", ","), ",": _compile_pattern(",", ".")}


def parse_numeral(text: str, decimal_separator: str) -> float:
    """Parse `text`, which must match the pattern for `decimal_separator`."""
    return float(re.sub(rf"[^-E\d{decimal_separator}]", "", text).replace(",", "."))
