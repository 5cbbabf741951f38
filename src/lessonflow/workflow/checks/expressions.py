"""Check expressions and templates against the fields that the workflow writes to memory."""

import re
from collections.abc import Iterator
from dataclasses import replace

from lessonflow.languages import Phrase, get_phrase
from lessonflow.workflow.checks.definite_assignment import DefiniteAssignment
from lessonflow.workflow.checks.disclosure import DisclosureCheck, is_displayed
from lessonflow.workflow.checks.memory_schema import MemorySchema
from lessonflow.workflow.checks.problem import Problem, build_set_fix
from lessonflow.workflow.checks.typed_input import TypedInputAnalysis
from lessonflow.workflow.close_matches import append_suggestion, find_close_match
from lessonflow.workflow.definition import Definition
from lessonflow.workflow.display_names import format_key_path, format_route
from lessonflow.workflow.expressions.inference import Diagnostic, TypeInference, find_guarded_keys
from lessonflow.workflow.expressions.syntax import (
    DOCUMENT_PREFIX,
    IDENTIFIER_PATTERN,
    ExpressionError,
    parse_expression,
)
from lessonflow.workflow.images import iter_images
from lessonflow.workflow.nodes import ExpressionSource, KeyPath, Node, Question
from lessonflow.workflow.schema import normalize_nfc
from lessonflow.workflow.types import Type

_EXPECTED_TYPES = {
    "condition": ({"boolean"}, "problem.notCondition"),
    "number": ({"number"}, "problem.notNumber"),
    "list": ({"list"}, "problem.notList"),
    "items": ({"list", "string"}, "problem.notList"),
}
_DEFAULT_VALUES: dict[str, object] = {"string": "", "number": 0, "boolean": False, "list": []}
# Braces after a letter, a brace, ^ or _ are excluded, because they are LaTeX.
_MALFORMED_PLACEHOLDER = re.compile(
    rf"(?<![\w{{}}^\]])\$?\{{ ?(state\.)?({IDENTIFIER_PATTERN}) ?\}}|(?<![\w.])(state\.)({IDENTIFIER_PATTERN})"
)
_LIST_EXPRESSION = re.compile(r"\bstate\b|\[|\w\(")


class ExpressionChecker:
    def __init__(self, definition: Definition, memory: MemorySchema) -> None:
        self._definition, self._memory = definition, memory
        self._assignment = DefiniteAssignment(definition)
        self._typed_input, self._disclosure = TypedInputAnalysis(definition), DisclosureCheck(definition, memory)
        tool_calling_nodes = (node for node in definition.nodes.values() if node.calls_tools)
        self._model_can_record = "recording" in definition.tools and any(
            "recording" not in n.get_excluded_resources() for n in tool_calling_nodes
        )
        """Whether a model may have recorded a document of any title."""

    def check_expressions(self) -> Iterator[Problem]:
        reported_spans = set()
        for name, node in self._definition.nodes.items():
            for path, field in node.get_edited_fields().items():
                yield from self._check_edited_field(name, path, field)
            for source in self._definition.iter_sources() if node.uses_instructions else ():
                # All instructed nodes share this text, so report each span only once.
                for problem in self._check_source(None, name, node, source, set()):
                    if problem.span not in reported_spans:
                        reported_spans.add(problem.span)
                        yield problem
            assigned_fields: set[str] = set()
            for source in node.iter_sources():
                if source.is_after_result:
                    assigned_fields.update(node.get_written_types().keys() - node.get_cleared_fields())
                yield from self._check_source(name, name, node, source, assigned_fields)
                assigned_fields.update([source.defined_field] if source.defined_field else [])

    def _check_edited_field(self, name: str, path: KeyPath, field: str) -> Iterator[Problem]:
        if field not in (types := self._memory.types):
            close_match = find_close_match(field, types)
            fix = (
                build_set_fix(Phrase("fix.replace", text=close_match), name, path, close_match) if close_match else None
            )
            yield Problem(
                name, append_suggestion(Phrase("problem.unwritten", name=field), field, types), path=path, fix=fix
            )
        elif problem := self._check_assignment(name, field):
            yield replace(problem, path=path)

    def _check_assignment(self, name: str, key: str) -> Problem | None:
        if (steps := self._assignment.find_unassigned_route(key, name)) is None:
            return None
        phrase_values = {"name": key.removeprefix(DOCUMENT_PREFIX), "route": format_route(self._definition, steps)}
        if key.startswith(DOCUMENT_PREFIX):
            message = Phrase("problem.unrecorded", **phrase_values)
            guard = f'Or test "{phrase_values["name"]}" in documents first.'
            problem = Problem(name, f"{message} {guard}", editor_message=message)
            return replace(problem, severity="warning") if self._model_can_record else problem
        field_type, fix = self._memory.types[key], None
        if (
            (default_value := _DEFAULT_VALUES.get(field_type.kind)) is not None
            and not field_type.values
            and key not in self._definition.variables
        ):
            label = Phrase(
                "fix.startValue" if default_value in ("", []) else "fix.startAt", name=key, value=default_value
            )
            fix = build_set_fix(label, None, ("variables", key), default_value)
        message = Phrase("problem.tooEarly", **phrase_values)
        return Problem(name, f"{message} Or test has(state.{key}) first.", fix=fix, editor_message=message)

    def _check_source(
        self, source_node: str | None, name: str, node: Node, source: ExpressionSource, assigned_fields: set[str]
    ) -> Iterator[Problem]:
        """Check `source` as evaluated at the node `name`. `source_node` contains it, or is None for a workflow key."""
        source = source._replace(text=normalize_nfc(source.text))
        if source.path == ("suggestions",) and not _LIST_EXPRESSION.search(source.text):
            fix = build_set_fix(Phrase("fix.oneReply"), source_node, source.path, [source.text])
            yield Problem(source_node, Phrase("problem.oneReply", text=source.text), path=source.path, fix=fix)
            return
        try:
            spans = source.find_spans()
        except ExpressionError as error:
            yield _build_syntax_problem(source_node, source, error)
            return
        variables = self._memory.variables(node, source)
        for start, end in spans:
            try:
                expression = parse_expression(source.text[start:end])
            except ExpressionError as error:
                yield _build_syntax_problem(source_node, source, error, start)
                continue
            inference = TypeInference(expression, variables)
            yield from (_build_problem(source_node, source, diagnostic, start) for diagnostic in inference.diagnostics)
            if source.kind in _EXPECTED_TYPES and inference.type.kind not in {"any", *_EXPECTED_TYPES[source.kind][0]}:
                message = Phrase(_EXPECTED_TYPES[source.kind][1], kind=inference.type.display_name)
                yield _build_problem(source_node, source, Diagnostic(start, message, end))
            for column in source.find_missing_columns(inference.type.item.fields if inference.type.item else None):
                column_message = Phrase("problem.noColumn", name=column)
                message = Phrase("problem.at", place=format_key_path(source.path), message=column_message)
                yield Problem(source_node, message, "warning", source.path)
            if isinstance(node, Question) and source.path == ("source",):
                yield from _check_question_source(
                    name, node, inference.type, inference.get_display_name(expression.ast)
                )
            for field, (read_start, read_end) in inference.reads.items():
                if field not in assigned_fields and (unassigned := self._check_assignment(name, field)):
                    diagnostic = Diagnostic(read_start, unassigned.message, read_end, None, unassigned.editor_message)
                    problem = _build_problem(source_node, source, diagnostic, start)
                    yield replace(problem, severity=unassigned.severity, fix=unassigned.fix)
            for diagnostic in self._iter_warnings(name, node, source, inference):
                yield replace(_build_problem(source_node, source, diagnostic, start), severity="warning")
            if source.kind == "condition":
                assigned_fields.update(find_guarded_keys(expression.ast, False))
        if source.kind == "template":
            yield from self._check_placeholders(source_node, source, spans)
            if "![" in source.text and is_displayed(node, source):
                yield from self._check_images(source_node, source)

    def _check_images(self, source_node: str | None, source: ExpressionSource) -> Iterator[Problem]:
        for match, file_name in iter_images(source.text, self._definition.images):
            if file_name is None and "{{" not in match[1]:
                message = Phrase("problem.unlistedImage", name=match[1].strip("<>"))
                problem = _build_problem(source_node, source, Diagnostic(match.start(), message, match.end()))
                yield replace(problem, severity="warning")

    def _iter_warnings(
        self, name: str, node: Node, source: ExpressionSource, inference: TypeInference
    ) -> Iterator[Diagnostic]:
        yield from self._disclosure.iter_diagnostics(node, source, inference)
        if operation := self._typed_input.find_unguarded_operation(name, inference):
            message = Phrase("problem.typedInput", text=inference.get_display_name(operation))
            yield Diagnostic(operation.meta.start_pos, message, operation.meta.end_pos)

    def _check_placeholders(
        self, source_node: str | None, source: ExpressionSource, spans: tuple[tuple[int, int], ...]
    ) -> Iterator[Problem]:
        """Warn about `{score}` and `state.score` in literal text, where `{{ state.score }}` was probably intended."""
        boundaries = [0, *(edge for start, end in spans for edge in (start - 2, end + 2)), len(source.text)]
        for start, end in zip(boundaries[::2], boundaries[1::2], strict=True):
            for match in _MALFORMED_PLACEHOLDER.finditer(source.text, start, end):
                name = match[2] or match[4]
                field = name if name in self._memory.types else None
                if field or (match[2] and (match[1] or len(name) > 2)):
                    field = field or find_close_match(name, self._memory.types)
                    code = "message" if match[0].strip("${ }") == "message" else field and f"state.{field}"
                    message = Phrase("problem.notFilledIn", text=match[0])
                    replacement, fix_label = code and f"{{{{ {code} }}}}", Phrase("fix.fillIn", name=field or name)
                    diagnostic = Diagnostic(match.start(), message, match.end(), replacement, fix_label=fix_label)
                    yield replace(_build_problem(source_node, source, diagnostic), severity="warning")


def _check_question_source(name: str, node: Question, source_type: Type, source_name: str) -> Iterator[Problem]:
    if source_type.kind not in ("record", "string", "any"):
        yield Problem(name, Phrase("question.notRecord", text=source_name), path=("source",))
        return
    columns = ["text"] if source_type.kind == "string" else source_type.fields
    if columns is None:
        return
    column_names = {column.strip().lower() for column in columns}
    for key, accepted_names in (("text", {"text", "question"}), ("answer", {"answer"})):
        if not node.get_templates(key) and column_names.isdisjoint(accepted_names):
            yield Problem(name, Phrase("problem.noColumn", name=key), path=("source",))


def _build_syntax_problem(
    source_node: str | None, source: ExpressionSource, error: ExpressionError, base_offset: int = 0
) -> Problem:
    offset, message = error.offset or 0, get_phrase(error) or str(error)
    is_unset = source.kind == "condition" and not source.text.strip()
    editor_message = Phrase("problem.noCondition") if is_unset else ""
    diagnostic = Diagnostic(offset, message, error.end or offset + 1, error.replacement, editor_message)
    problem = _build_problem(source_node, source, diagnostic, base_offset)
    # Only typed code has a syntax error, so the editor keeps its column.
    return problem if is_unset else replace(problem, editor_message="")


def _build_problem(
    source_node: str | None, source: ExpressionSource, diagnostic: Diagnostic, base_offset: int = 0
) -> Problem:
    text, start, end = source.text, diagnostic.start + base_offset, diagnostic.end + base_offset
    location = format_key_path(source.path)
    if line := text.count("\n", 0, start):
        location = Phrase("place.line", title=location, line=line + 1)
    # Menus and chips have no columns.
    editor_message = Phrase("problem.at", place=location, message=diagnostic.editor_message or diagnostic.message)
    location = Phrase("place.column", title=location, column=start - text.rfind("\n", 0, start))
    fix = None
    if diagnostic.replacement:
        label = diagnostic.fix_label or Phrase("fix.replace", text=diagnostic.replacement.strip())
        fix = build_set_fix(label, source_node, source.path, text[:start] + diagnostic.replacement + text[end:])
    message = Phrase("problem.at", place=location, message=diagnostic.message)
    span = (min(start, len(text)), min(end, len(text)))
    return Problem(source_node, message, path=source.path, span=span, fix=fix, editor_message=editor_message)
