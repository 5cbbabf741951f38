"""Translations of the user interface: one JSON file per language, shared with the browser."""

import json
from functools import cache
from pathlib import Path
from typing import Any, Self

_DIRECTORY = Path(__file__).parent
LANGUAGES = ("en", *sorted(path.stem for path in _DIRECTORY.glob("*.json") if path.stem != "en"))


@cache
def load_phrases(language: str) -> dict[str, str]:
    """Return the format string of each phrase key, with `{name}` placeholders."""
    templates: dict[str, str] = json.loads((_DIRECTORY / f"{language}.json").read_bytes())
    return templates


def format_phrase(language: str, key: str, /, **values: Any) -> str:
    return load_phrases(language)[key].format_map(
        {name: _format_value(value, language) for name, value in values.items()}
    )


class Phrase(str):
    """An English string that retains its key and values, so that it can be translated later.

    Raise it, as in `FileError(Phrase("file.empty", name=name))`, and `translate` it where it is displayed. A value may
    be another phrase, or a list, which is formatted with one item per line.
    """

    key: str
    values: dict[str, Any]

    def __new__(cls, key: str, /, **values: Any) -> Self:
        phrase = super().__new__(cls, format_phrase("en", key, **values))
        phrase.key, phrase.values = key, values
        return phrase

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.key,), self.values


def get_phrase(message: str | BaseException) -> Phrase | None:
    candidate = next(iter(message.args), None) if isinstance(message, BaseException) else message
    return candidate if isinstance(candidate, Phrase) else None


def translate(message: str | BaseException, language: str) -> str:
    """Return a phrase, or the phrase in an exception, in `language`. Other text is returned unchanged."""
    phrase = get_phrase(message)
    return str(message) if phrase is None else format_phrase(language, phrase.key, **phrase.values)


def _format_value(value: Any, language: str) -> str:
    if isinstance(value, bool):
        return format_phrase(language, "chat.yes" if value else "chat.no")
    if isinstance(value, int):
        return f"{value:,}".replace(",", load_phrases(language)["number.thousands"])
    if isinstance(value, float):
        return f"{value:.15g}".replace(".", load_phrases(language)["number.decimal"])
    if isinstance(value, list):
        return "\n".join(_format_value(item, language) for item in value)
    return translate(value, language) if isinstance(value, str | BaseException) else str(value)
