"""Mark the pages that a reply cites although its request did not have them."""

import re
from collections.abc import Sequence
from functools import cache

from lessonflow.languages import format_phrase, load_phrases

_PAGE_HEADING = re.compile(r"(?m)^\[(?:.+, )?(?:page|slide) ([^\]\n]+)\]$")
_LABEL = r"(?:(?:[A-Z]-?)?\d+|[ivx]+)\b"


@cache
def _compile_citation_pattern(language: str) -> re.Pattern[str]:
    words = {word for code in ("en", language) for word in load_phrases(code)["search.pageWords"].split()}
    # A number after a comma or "and" continues the list only if it does not begin a clause: "page 4, 20 people".
    return re.compile(
        rf"(?<![\w.])(?i:{'|'.join(map(re.escape, sorted(words)))})(?:\s|(?<=\.))({_LABEL}"
        rf"(?:\s?[-–]\s?{_LABEL}|(?:, | (?:and|og|en|&) ){_LABEL}(?! ?[\w%])|, {_LABEL}(?= (?:and|og|en) \d))*)"
    )


def _find_labels(citation: re.Match[str]) -> list[str]:
    return re.findall(rf"\b{_LABEL}", citation[1])


def mark_unread_pages(reply: str, sources: Sequence[str], language: str) -> str:
    """Add a warning after each citation in `reply` of a page that `sources`, the request's texts, lack.

    If no source has pages, `reply` is returned unchanged, as it then refers to a book that the model was not given.
    """
    pattern = _compile_citation_pattern(language)
    if not pattern.search(reply) or not (
        labels := {label for text in sources for label in _PAGE_HEADING.findall(text)}
    ):
        return reply
    # A reply may repeat a reference that a source makes, such as "see page 12".
    labels |= {label for text in sources for citation in pattern.finditer(text) for label in _find_labels(citation)}

    def mark_citation(citation: re.Match[str]) -> str:
        unread_labels = ", ".join(label for label in _find_labels(citation) if label not in labels)
        warning = unread_labels and " " + format_phrase(language, "search.unreadPage", pages=unread_labels)
        return citation[0] + warning

    return pattern.sub(mark_citation, reply)
