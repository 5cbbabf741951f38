"""Question labels such as "3a", as they occur in a rubric, a column heading, a path and a learner's text."""

import re

Label = tuple[str, ...]
"""The components of a label, from the outermost: "Q3(a)" is ("3", "a")."""

QUESTION_WORD = r"(?:q|qu|question|task|exercise|problem|spm|spørgsmål|opg|opgave|vraag|opdracht|oefening)"
ANSWER_WORD = r"(?:answer|response|svar|besvarelse|antwoord)"
PART_LETTER = r"(?:[a-z]|i{2,3}|iv|vi{1,3})"
NUMBER = rf"\d\d?(?:\.\d\d?)*(?:\.?{PART_LETTER}\b| ?\({PART_LETTER}\)| {PART_LETTER}(?=[.:)])){{0,2}}(?![^\W_])"
"""A question's number with its parts: 3, 3.1, 3a, 3 (a)(ii)."""
_LEADING_WORD = re.compile(rf"(?i)^\W*(?:{QUESTION_WORD}|{ANSWER_WORD})(?=[\W_]*\d)")
HEADING_NUMBER = rf"{NUMBER}(?: {PART_LETTER}$)?"
"""A header of two rows gives headings such as "Q1 a"."""
_HEADING_LABEL = re.compile(
    rf"(?i)(?:{QUESTION_WORD}|{ANSWER_WORD})[\W_]*({HEADING_NUMBER})|({HEADING_NUMBER})(?:[.:)](?!\d)|(?<=[a-z)])|$)"
)
_PATH_LABEL = re.compile(rf"(?i)(?<![^\W_]){QUESTION_WORD}[ ._-]*({NUMBER})")


def parse_label(text: str) -> Label:
    components = re.findall(r"\d+|[^\W\d_]+", _LEADING_WORD.sub("", text).casefold())
    return tuple(component.lstrip("0") or "0" for component in components)


def is_within(label: Label, parent: Label) -> bool:
    """Return whether `label` is `parent` or one of its parts."""
    return bool(parent) and label[: len(parent)] == parent


def are_related(first: Label, second: Label) -> bool:
    return is_within(first, second) or is_within(second, first)


def find_heading_label(heading: str) -> str:
    """Return the question number with which a column's `heading` begins, or an empty string."""
    match = _HEADING_LABEL.match(heading)
    return (match[1] or match[2]).replace(" ", "") if match else ""


def find_path_label(path: str) -> str:
    """Return the last question number in `path`, as in "Question_2/response.txt", or an empty string."""
    return next(reversed(_PATH_LABEL.findall(path)), "").replace(" ", "")


def remove_path_labels(path: str) -> str:
    return _PATH_LABEL.sub("", path)
