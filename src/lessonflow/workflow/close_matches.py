"""Suggest a known name in place of a misspelled one.

A suggestion comes with a fix, so it must not guess at meaning: "incorrect" is similar to "correct", but no misspelling.
"""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import takewhile

from lessonflow.languages import Phrase

_MIN_WORD_LENGTH = 3


def _normalize_spelling(name: str) -> str:
    return re.sub(r"[\s_]|(?<=\w)-", "", name.casefold())


def _is_typo(name: str, known_name: str) -> bool:
    """Return whether one letter was added, dropped or replaced inside a word, or two letters were swapped."""
    name, known_name = name.casefold(), known_name.casefold()
    offset = sum(1 for _ in takewhile(bool, map(str.__eq__, name, known_name, strict=False)))
    rest, known_rest = name[offset:], known_name[offset:]
    if rest[:2].isalpha() and rest[:2] == known_rest[1::-1] and rest[2:] == known_rest[2:]:
        return True
    word_start = re.search(r"[^\W\d_]*$", name[:offset])
    # A different first letter can be a negation, as in "atypical", and a single letter is an index, as in "part_b".
    if not word_start or not word_start[0]:
        return False
    for count, known_count in ((1, 1), (1, 0), (0, 1)):
        if rest[count:] == known_rest[known_count:] and (rest[:count] + known_rest[:known_count]).isalpha():
            return len(word_start[0] + re.split(r"[\W\d_]", known_rest)[0]) >= _MIN_WORD_LENGTH
    return False


def find_close_match(name: str, known_names: Iterable[str], *, allow_typo: bool = True) -> str | None:
    """Return the only known name that differs from `name` in case and spacing or, with `allow_typo`, by one typo."""
    names = list(known_names)
    matches = [other for other in names if _normalize_spelling(other) == _normalize_spelling(name)]
    if allow_typo and not matches:
        matches = [other for other in names if _is_typo(name, other)]
    return matches[0] if len(matches) == 1 else None


def find_similar_name(name: str, known_names: Iterable[str]) -> str | None:
    """Return the most similar known name. It may have another meaning, so it must not become a fix."""
    return next(iter(get_close_matches(name.lower()[:100], list(known_names), n=1)), None)


def append_suggestion(message: Phrase, name: str, known_names: Iterable[str], *, allow_typo: bool = True) -> Phrase:
    """Return `message` followed by the close match for `name`, or else by up to 12 `known_names`."""
    names = list(known_names)
    if (close_match := find_close_match(name, names, allow_typo=allow_typo)) is not None:
        return Phrase("problem.nearest", message=message, name=close_match)
    return Phrase("problem.choices", message=message, names=", ".join(names)) if 0 < len(names) <= 12 else message
