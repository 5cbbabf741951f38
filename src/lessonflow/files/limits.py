"""Limits on the size of a file."""

from lessonflow.files.content import UnreadableError
from lessonflow.languages import Phrase

MAX_BYTES = 50_000_000
MAX_UNPACKED_BYTES = 250_000_000
MAX_PAGES = 2_000
MAX_CELLS = 2_000_000
MAX_CHARACTERS = 20_000_000
MAX_PIXELS = 80_000_000
MAX_IMAGES = 30

_UNIT_PHRASE_KEYS = {
    "bytes": "unit.bytes",
    "bytes when unpacked": "unit.unpacked",
    "cells": "unit.cells",
    "characters": "unit.characters",
    "files": "unit.files",
    "pages": "unit.pages",
    "pixels": "unit.pixels",
    "separators": "unit.separators",
}


def check_limit(amount: float, limit: int, unit: str) -> None:
    """Raise `UnreadableError` if `amount` exceeds `limit`. `unit` is translated if it has a phrase."""
    if amount > limit:
        raise UnreadableError(
            Phrase(
                "file.tooLarge",
                limit=limit,
                unit=Phrase(_UNIT_PHRASE_KEYS[unit]) if unit in _UNIT_PHRASE_KEYS else unit,
            )
        )
