"""The page's files, ready to send. Their names contain a content hash, so a browser can cache them indefinitely."""

import gzip
import html
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from lessonflow.languages import LANGUAGES, format_phrase

_STATIC_DIRECTORY = Path(__file__).parents[2] / "widgets/static"
_CONTENT_TYPES = {".js": "text/javascript", ".css": "text/css", ".woff2": "font/woff2"}
_HEAD = """<!DOCTYPE html>
<html lang="{language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1, interactive-widget=resizes-content">
<link rel="icon" href="data:,">
<title>{title}</title>
"""


class Asset(NamedTuple):
    content_type: str
    content: bytes
    gzip_content: bytes


@cache
def _read_build() -> tuple[dict[str, Any], dict[str, Asset]]:
    """Return the manifest and the files, read together so that an upgrade on disk cannot mix versions."""
    manifest = json.loads((_STATIC_DIRECTORY / "page.json").read_text(encoding="utf-8"))
    contents = {path: path.read_bytes() for path in (_STATIC_DIRECTORY / "page").iterdir()}
    return manifest, {
        path.name: Asset(_CONTENT_TYPES[path.suffix], data, gzip.compress(data, 6)) for path, data in contents.items()
    }


def get_assets() -> dict[str, Asset]:
    return _read_build()[1]


def render_chat_page(title: str, language: str, assets_url: str, attributes: Mapping[str, str]) -> str:
    """`attributes` are those of the `main` element."""
    manifest, _ = _read_build()
    entry = manifest["entries"]["page"]
    # Preloaded in parallel, since the browser would otherwise discover them only after parsing the entry script.
    modules = [*entry["dependencies"], *filter(None, [manifest["languages"].get(language)])]
    attribute_text = "".join(f' {name}="{html.escape(value)}"' for name, value in attributes.items())
    return (
        _HEAD.format(language=language, title=html.escape(title))
        + f'<link rel="stylesheet" href="{assets_url}{entry["style"]}">\n'
        + f'<script type="module" src="{assets_url}{entry["script"]}"></script>\n'
        + "".join(f'<link rel="modulepreload" href="{assets_url}{name}">\n' for name in modules)
        + f'<main class="lf lf-chat"{attribute_text}></main>\n'
    )


def render_notice_page(phrase_key: str) -> str:
    """Return a page with one sentence, in every language so that it does not reveal the lesson's."""
    lines = (f'<p lang="{language}">{html.escape(format_phrase(language, phrase_key))}\n' for language in LANGUAGES)
    return _HEAD.format(language="en", title="lessonflow") + '<body style="font-family: system-ui">' + "".join(lines)
