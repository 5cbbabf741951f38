"""The keys of a workflow that contain expressions."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from lessonflow.workflow.expressions.template import find_expression_spans

KeyPath = tuple[str | int, ...]


class ExpressionSource(NamedTuple):
    """The text of one key that contains CEL, with its path."""

    path: KeyPath
    text: str
    kind: Literal["template", "condition", "value", "number", "items", "list"]
    """How the text is evaluated. "items" is a subagent's list, which may also be JSON text."""
    is_after_result: bool = False
    """Whether it is evaluated after the node's own result, and so can read that result."""
    defined_field: str | None = None
    """The memory field to which its value is assigned."""
    columns: tuple[str, ...] = ()
    """The columns that the node reads by name from the resulting table."""
    optional_column: str = ""
    """A column that is reported as missing only if the table also has a column that the node does not read."""

    def find_missing_columns(self, actual_columns: Collection[str] | None) -> list[str]:
        """Return the expected columns that the table lacks. `actual_columns` is None if they are unknown."""
        if actual_columns is None:
            return []
        expected_columns = list(self.columns)
        if self.optional_column and any(column not in self.columns for column in actual_columns):
            expected_columns.append(self.optional_column)
        return [column for column in expected_columns if column not in actual_columns]

    def find_spans(self) -> tuple[tuple[int, int], ...]:
        """Return the start and end offset of each expression in `text`."""
        return find_expression_spans(self.text) if self.kind == "template" else ((0, len(self.text)),)


def iter_template_sources(*path: str | int, **texts: str) -> Iterator[ExpressionSource]:
    """Yield a template source for each non-empty value in `texts`, with its key appended to `path`."""
    return (ExpressionSource((*path, key), text, "template") for key, text in texts.items() if text)
