"""Determine which columns a node reads, and validate cases against them before any model call."""

from collections.abc import Iterator, Sequence

from lessonflow.errors import CaseError
from lessonflow.files.content import get_image_digests
from lessonflow.research.cases.case import Case
from lessonflow.workflow.expressions.inference import TypeInference, find_guarded_keys
from lessonflow.workflow.expressions.source import ExpressionSource
from lessonflow.workflow.expressions.syntax import ExpressionError, format_read_key, get_field_name, parse_expression
from lessonflow.workflow.nodes import Node
from lessonflow.workflow.version import Version


def get_trial_sources(node: Node, version: Version) -> list[ExpressionSource]:
    """Return the expression sources that a trial evaluates. For a per-item node, list-level ones are excluded."""
    node_sources = [*node.iter_sources()]
    if node.get_items_expression():
        node_sources = [
            source
            for source in node_sources
            if not source.is_after_result and source.kind not in ("items", "condition")
        ]
    return [*(version.definition.iter_sources() if node.uses_instructions else ()), *node_sources]


def _iter_read_columns(node: Node, version: Version) -> Iterator[str]:
    defined_names = set(version.definition.variables)
    for source in get_trial_sources(node, version):
        defined_names.update(node.get_written_types() if source.is_after_result else ())
        for start, end in source.find_spans():
            expression = parse_expression(source.text[start:end])
            inference = TypeInference(expression, version.memory.variables(node, source))
            if inference.diagnostics:
                raise ExpressionError(inference.diagnostics[0].message)
            yield from (format_read_key(key) for key in inference.reads if key not in defined_names)
            yield from {"message"} & expression.names
            if "has(" not in expression.text and " in " not in expression.text:
                subtrees = expression.ast.iter_subtrees()
                yield from (
                    f"{root}.{key}"
                    for subtree in subtrees
                    for root in ("item", "score")
                    if (key := get_field_name(subtree, root))
                )
            if source.kind == "condition":
                defined_names.update(find_guarded_keys(expression.ast, False))
        defined_names.update(filter(None, [source.defined_field]))


def get_required_columns(node: Node, version: Version) -> list[str]:
    return list(dict.fromkeys(filter(None, [node.get_required_case_input(), *_iter_read_columns(node, version)])))


def _has_column(case: Case, column: str) -> bool:
    prefix, _, key = column.partition(".")
    if prefix == "message":  # The engine drops an empty message, so a model would get a placeholder instead.
        return bool(case.message.strip() or (case.messages and (case.files or "run" in case.other)))
    if prefix == "score":
        return column in case.other
    value = getattr(case, prefix)
    return isinstance(value, dict) and key in value if key else value not in (None, [])


def _describe_other_columns(cases: Sequence[Case]) -> str:
    names = list(dict.fromkeys(name for case in cases[:100] for name in case.other))
    return f" These columns were only passed through: {', '.join(names[:12])}." if names else ""


def check_columns(columns: Sequence[str], prompt_name: str, cases: Sequence[Case]) -> None:
    errors, hint = [], ""
    for column in columns:
        if missing_numbers := [case.number for case in cases if not _has_column(case, column)]:
            is_absent = len(missing_numbers) == len(cases) and not (column == "message" and cases[0].messages)
            clause = "the cases lack" if is_absent else f"is empty in case {', '.join(map(str, missing_numbers[:10]))}"
            errors.append(f'"{"item.KEY" if column == "item" else column}", which {clause}')
            hint = hint or _describe_other_columns(cases) * is_absent
    if errors:
        raise CaseError(f'The prompt "{prompt_name}" needs the column {"; and ".join(errors)}.{hint}')


def check_chat(node: Node, prompt_name: str, cases: Sequence[Case]) -> list[str]:
    """Validate the messages for a node that reads the chat but can also open it, and return warnings.

    Without messages its model gets a placeholder. That is right only for a case that has another input.
    """
    if not node.reads_chat_files or node.get_required_case_input() or getattr(node, "history", None) == 0:
        return []
    check_columns(
        ["message"], prompt_name, [case for case in cases if case.messages[-1:] and case.messages[-1]["role"] == "user"]
    )
    # A recorded case reproduces the chat that its step saw, even an empty one.
    empty_cases = [case for case in cases if not case.messages and "run" not in case.other]
    has_chat_column = len(empty_cases) < len(cases)
    unread_cases = [case for case in empty_cases if not (case.state or case.documents or case.files)]
    if has_chat_column or any(case.other for case in unread_cases):
        check_columns(["message"], prompt_name, [*unread_cases, *(case for case in cases if case.message.strip())])
    if not empty_cases:
        return []
    return [
        f'Cases without a "message", in which the step saw an empty chat: {len(empty_cases):,}.'
        + _describe_other_columns(empty_cases)
    ]


def check_files_are_read(node: Node, cases: Sequence[Case]) -> None:
    if node.reads_chat_files:
        return
    if case_with_files := next((case for case in cases if case.files and not get_image_digests(case.item)), None):
        raise CaseError(f'Case {case_with_files.number} has "files", which a {node.type} node is never given.')
