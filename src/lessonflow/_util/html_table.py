"""Render HTML tables for a notebook, with every cell escaped."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any


def render_html_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def render_row(tag: str, cells: Sequence[Any]) -> str:
        style = "text-align:left;vertical-align:top;white-space:pre-wrap"
        return "<tr>" + "".join(f'<{tag} style="{style}">{escape(str(cell))}</{tag}>' for cell in cells) + "</tr>"

    head = f"<thead>{render_row('th', header)}</thead>" if header else ""
    return (
        f'<table class="mathjax_ignore">{head}<tbody>{"".join(render_row("td", row) for row in rows)}</tbody></table>'
    )
