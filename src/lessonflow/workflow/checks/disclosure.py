"""Find a record or table that a text shows to the learner as a whole, with columns that are not meant for them."""

import re
from collections.abc import Iterator
from functools import cached_property

from lessonflow.languages import LANGUAGES, Phrase, load_phrases
from lessonflow.workflow.checks.memory_schema import MemorySchema
from lessonflow.workflow.definition import Definition
from lessonflow.workflow.expressions.inference import Diagnostic, TypeInference
from lessonflow.workflow.expressions.syntax import Ast, format_column_access, format_field_access, match_call
from lessonflow.workflow.nodes import ExpressionSource, Node
from lessonflow.workflow.types import Type

_CLOSING_KEYS = {"explanation", "message"}
"""The displayed templates that may reveal the answers, because they come after the question."""
_DISPLAYED_KEYS = {"text", "question", "append", "suggestions", "options", "hints", *_CLOSING_KEYS}
_FORMATTING_FUNCTIONS = {"bullets", "numbered", "join"}


def is_displayed(node: Node, source: ExpressionSource) -> bool:
    """Return whether the chat displays `source`, as opposed to a model reading it."""
    return source.path[0] in _DISPLAYED_KEYS or (node.waits_for() == "form" and source.path[0] in ("prompt", "fields"))


class DisclosureCheck:
    """Columns identify a table, because a type passes through loops and list functions without its origin."""

    def __init__(self, definition: Definition, memory: MemorySchema) -> None:
        self._definition, self._memory = definition, memory

    def _collect_columns(self, fields: set[str]) -> set[frozenset[str]]:
        return {frozenset(_get_columns(self._memory.types[field])) for field in fields & self._memory.types.keys()}

    @cached_property
    def _authored_columns(self) -> set[frozenset[str]]:
        computed_fields = {field for node in self._definition.nodes.values() for field in node.get_computed_fields()}
        return self._collect_columns(self._definition.variables.keys() - computed_fields)

    @cached_property
    def _generated_columns(self) -> set[frozenset[str]]:
        nodes = self._definition.nodes.values()
        return self._collect_columns(
            {field for node in nodes if node.prompt_key for field in node.get_declared_fields()}
        )

    @cached_property
    def _iterated_columns(self) -> set[frozenset[str]]:
        nodes = self._definition.nodes.values()
        return self._collect_columns({field for node in nodes for field in node.get_iterated_fields()})

    def iter_diagnostics(self, node: Node, source: ExpressionSource, inference: TypeInference) -> Iterator[Diagnostic]:
        if source.path[0] in _CLOSING_KEYS or not is_displayed(node, source):
            return
        for tree in _iter_formatted_values(inference.expression.ast):
            value_type = inference.get_type(tree)
            if len(columns := _get_columns(value_type)) > 1 and self._has_private_columns(frozenset(columns)):
                yield _build_diagnostic(inference, tree, value_type, columns)

    def _has_private_columns(self, columns: frozenset[str]) -> bool:
        if columns in self._authored_columns:
            return columns in self._iterated_columns or any(map(_is_answer_column, columns))
        return columns in self._generated_columns and any(map(_is_answer_column, columns))


def _get_columns(value_type: Type) -> list[str]:
    return list((value_type.item or value_type).fields or ())


def _is_answer_column(name: str) -> bool:
    answer_words = {word for language in LANGUAGES for word in load_phrases(language)["value.answerWords"].split()}
    return not answer_words.isdisjoint(re.split(r"[\W_]+", name.casefold()))


def _iter_formatted_values(ast: Ast) -> Iterator[Ast]:
    yield ast
    for call in map(match_call, ast.iter_subtrees()):
        if call and call.name in _FORMATTING_FUNCTIONS:
            yield from call.arguments[:1]


def _build_diagnostic(inference: TypeInference, tree: Ast, value_type: Type, columns: list[str]) -> Diagnostic:
    start, end = tree.meta.start_pos, tree.meta.end_pos
    code = inference.expression.text[start:end]
    code = code if tree.data.startswith(("member", "primary")) else f"({code})"
    message = Phrase("problem.wholeRecord", text=inference.get_display_name(tree), names=", ".join(columns))
    if (column := next((name for name in columns if not _is_answer_column(name)), None)) is None:
        return Diagnostic(start, message, end)
    replacement = (format_column_access if value_type.item else format_field_access)(code, column)
    return Diagnostic(start, message, end, replacement, fix_label=Phrase("fix.showOnly", name=column))
