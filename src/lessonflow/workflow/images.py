"""The Markdown images in a text."""

import re
from collections.abc import Container, Iterator
from urllib.parse import unquote

from lessonflow.workflow.schema import normalize_nfc

_IMAGE_PATTERN = re.compile(r"!\[[^\]\n]*\]\(((?:[^()\n]|\([^()\n]*\))*)\)")
"""`src/frontend/shared/markdown.tsx` has the same pattern."""
_TITLE_PATTERN = re.compile(r'\s+"[^"]*"$')


def iter_images(text: str, file_names: Container[str]) -> Iterator[tuple[re.Match[str], str | None]]:
    """Yield each image's match, whose group 1 is its target, with the entry of `file_names` that it names, if any."""
    for match in _IMAGE_PATTERN.finditer(text):
        path = normalize_nfc(_TITLE_PATTERN.sub("", match[1].strip()).strip("<>").removeprefix("./"))
        yield match, next((name for name in (path, unquote(path)) if name in file_names), None)
