"""Find phrases that suggest danger, with no model. They never clear a message."""

import re
import unicodedata
from functools import cache

from lessonflow.languages import LANGUAGES, load_phrases

_EXCERPT_LEAD = 200


@cache
def _compile_pattern() -> re.Pattern[str]:
    """All languages at once, because a learner may write in another language than the workflow's.

    A phrase matches at the start of a word. Its spaces and apostrophes are optional, as in "dont" and "my self".
    """
    risk_phrases = {
        phrase for language in LANGUAGES for phrase in load_phrases(language)["watch.riskPhrases"].split(", ")
    }
    patterns = (r"[\s'’-]{0,3}".join(map(re.escape, re.split("[ ']", phrase))) for phrase in sorted(risk_phrases))
    return re.compile(rf"\b(?:{'|'.join(patterns)})", re.IGNORECASE)


def has_risk_phrase(text: str) -> bool:
    return _compile_pattern().search(unicodedata.normalize("NFC", text)) is not None


def get_excerpt(text: str, length: int) -> str:
    """At most `length` characters, starting shortly before the first risk phrase if the text is longer."""
    if len(text) <= length:
        return text
    match = _compile_pattern().search(text := unicodedata.normalize("NFC", text))
    start = max(match.start() - _EXCERPT_LEAD, 0) if match else 0
    return f"{'…' if start else ''}{text[start : start + length]}{'…' if start + length < len(text) else ''}"
