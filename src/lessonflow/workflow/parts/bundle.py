"""A workflow and the texts of its sub-workflows as one text, which is how a run stores the version that it ran."""

import json
import re
from collections.abc import Mapping

_SEPARATOR = "\n--- # lessonflow part "
"""It starts a second YAML document, so no valid workflow contains it."""
_HEADER_PATTERN = re.compile(rf'{_SEPARATOR}("(?:[^"\\\n]|\\["\\bfnrt]|\\u[0-9a-f]{{4}})*")\n')


def join_bundle(text: str, part_texts: Mapping[str, str]) -> str:
    return text + "".join(f"{_SEPARATOR}{json.dumps(name)}\n{part}" for name, part in sorted(part_texts.items()))


def split_bundle(bundle: str) -> tuple[str, dict[str, str]]:
    """Return the workflow's text, and the text of each part by file name."""
    text, *rest = _HEADER_PATTERN.split(bundle)
    return text, {json.loads(name, strict=False): part for name, part in zip(rest[::2], rest[1::2], strict=True)}
