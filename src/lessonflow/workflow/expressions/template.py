"""Templates: text with embedded `{{ expressions }}`."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from lessonflow.languages import Phrase
from lessonflow.workflow.expressions.formatting import format_block, format_for_model, format_inline
from lessonflow.workflow.expressions.syntax import STRING_PATTERN, ExpressionError

_STRING_OR_BRACE = re.compile(rf"{STRING_PATTERN}|[{{}}]")
_LINE_END = re.compile(r" *(\n|\Z)")
_TEXT_ON_NEXT_LINE = re.compile(r" *\n *\S")


@lru_cache(maxsize=4096)
def find_expression_spans(text: str) -> tuple[tuple[int, int], ...]:
    """Return the start and end offset of each expression, excluding its braces."""
    spans, offset = [], 0
    while (opening_offset := text.find("{{", offset)) >= 0:
        depth = 0
        for token in _STRING_OR_BRACE.finditer(text, opening_offset + 2):
            if depth == 0 and text.startswith("}}", token.start()):
                spans.append((opening_offset + 2, token.start()))
                offset = token.start() + 2
                break
            depth += {"{": 1, "}": -1}.get(token[0], 0)
        else:
            raise ExpressionError(
                Phrase("syntax.openBraces", opening="{{", closing="}}"), opening_offset, opening_offset + 2
            )
    return tuple(spans)


def evaluate_expression(expression: str, variables: Mapping[str, Any], salt: str = "") -> Any:
    """Return the value of `expression`. Equal expressions draw equal random values, unless their `salt` differs."""
    # Imported lazily: cel-python takes 0.25 s to import, and only a running workflow needs it.
    from lessonflow.workflow.expressions.evaluation import evaluate_cel

    return evaluate_cel(expression, variables, salt)


def _evaluate_span(template: str, start: int, end: int, variables: Mapping[str, Any]) -> Any:
    return evaluate_expression(template[start:end], variables, f"{template}\0{start}\0")


def render_template(text: str, variables: Mapping[str, Any], language: str | None = None) -> str:
    """Render `text` in a single pass, so that inserted values are never expanded again.

    Values are formatted for a user in `language`, or for a model if `language` is None.
    """
    parts, offset = [], 0
    for start, end in find_expression_spans(text):
        literal_text, value = text[offset : start - 2], _evaluate_span(text, start, end, variables)
        if language is None:
            formatted_value = format_for_model(value)
        elif (start == 2 or literal_text.endswith("\n")) and _LINE_END.match(text, end + 2):
            formatted_value = format_block(value, language)
            # Without a blank line, Markdown would merge the next line into the last item or row.
            formatted_value += "\n" * bool(isinstance(value, list | dict) and _TEXT_ON_NEXT_LINE.match(text, end + 2))
        else:
            formatted_value = format_inline(value, language)
        parts += [literal_text, formatted_value]
        offset = end + 2
    return "".join(parts) + text[offset:]


def render_string_list(texts: tuple[str, ...] | str, variables: Mapping[str, Any]) -> list[str]:
    """Return the distinct non-empty strings produced by a tuple of templates, or by one list expression.

    A template that consists of a single list-valued expression contributes each item of that list.
    """
    if isinstance(texts, str):
        values = [evaluate_expression(texts, variables)] if texts.strip() else []
    else:
        values = [
            _evaluate_span(text, 2, len(text) - 2, variables)
            if find_expression_spans(text) == ((2, len(text) - 2),)
            else render_template(text, variables)
            for text in map(str.strip, texts)
        ]
    items = (item for value in values for item in (value if isinstance(value, list) else [value]))
    return list(dict.fromkeys(text for item in items if (text := format_for_model(item).strip())))
