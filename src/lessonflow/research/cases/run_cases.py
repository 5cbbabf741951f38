"""Build cases from the steps of recorded runs. A case contains only the data that its step read."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from lessonflow.engine import (
    Item,
    Message,
    NodeInput,
    Run,
    RunSnapshot,
    Step,
    StoredRun,
    Workflow,
    append_attachment_names,
    lacks_consent,
)
from lessonflow.errors import NoSuchRunError
from lessonflow.files.blobs import Blob
from lessonflow.files.content import Content, collect_blobs, get_image_digests
from lessonflow.research.cases.node_results import get_result_fields, resolve_node
from lessonflow.research.cases.required_columns import get_trial_sources
from lessonflow.research.cases.run_history import build_random_columns
from lessonflow.submissions import is_submission_record
from lessonflow.workflow.definition import Definition
from lessonflow.workflow.expressions.inference import FieldAccess, TypeInference
from lessonflow.workflow.expressions.syntax import parse_expression
from lessonflow.workflow.nodes import Node
from lessonflow.workflow.version import Version

IN_MEMORY = ":memory:"
_DEFAULT_WORKFLOW_NAME = Definition.model_fields["name"].default
KeyPath = tuple[str, ...]
"""The keys that lead to a nested value. An empty path is the whole value."""
_SIZE_KEY = "size()"


class SourceRun(NamedTuple):
    """A snapshot of a run, with the metadata that cases and comparisons need."""

    snapshot: RunSnapshot
    source: str
    """The workflow's path or preset name."""
    store: str
    columns: dict[str, Any]
    """The `run`, `learner` and `variant` columns."""
    flagged: bool | None = None
    """Whether a watch flagged the run, or None if that must be queried from the store."""
    stored_run: StoredRun | None = None

    @classmethod
    def from_open_run(cls, run: Run) -> SourceRun:
        learner, variant = next(
            ((listing.learner, listing.variant) for listing in run.store.list_runs(run_id=run.id)), (None, None)
        )
        columns = {"run": run.id, "learner": learner or run.id, "variant": variant}
        return cls(run.snapshot(), run.flow.source, str(run.store.path or IN_MEMORY), columns, bool(run.flags))

    @classmethod
    def from_run(cls, run: Run | StoredRun) -> SourceRun | None:
        """Return None if the run was deleted after it was listed."""
        if isinstance(run, Run):
            return cls.from_open_run(run)
        columns = {"run": run.id, "learner": run.learner or run.id, "variant": run.variant}
        try:
            return cls(run.snapshot(), run.source, str(run.store or IN_MEMORY), columns, stored_run=run)
        except NoSuchRunError:
            return None

    def matches_workflow(self, flow: Workflow) -> bool:
        """Return whether this is a run of any version of `flow`."""
        version = self.snapshot.version
        same_name = version.definition.name == flow.name != _DEFAULT_WORKFLOW_NAME
        return same_name or version.digest == flow.version.digest or bool(self.source and self.source == flow.source)


def select_consenting_runs(runs: Sequence[SourceRun]) -> tuple[list[SourceRun], list[str]]:
    """Leave out the runs whose learner was asked for consent and has not given it, and return a note that says so."""
    consenting_runs = [run for run in runs if not lacks_consent(run.snapshot)]
    excluded_count = len(runs) - len(consenting_runs)
    return consenting_runs, [f"Runs left out, as their learner has not consented: {excluded_count:,}."] * bool(
        excluded_count
    )


def to_model_messages(messages: Sequence[Message]) -> list[dict[str, str]]:
    """Convert messages to the text that models receive, which may omit names that the user saw."""
    texts = ((message, message.text if message.model_text is None else message.model_text) for message in messages)
    return [{"role": message.role, "content": append_attachment_names(text, message.files)} for message, text in texts]


def _find_read_paths(node: Node, version: Version) -> dict[str, set[KeyPath]]:
    """Return the key paths that the node's expressions read, by variable name."""
    paths_by_name = defaultdict[str, set[KeyPath]](set)
    for source in get_trial_sources(node, version):
        variables = version.memory.variables(node, source)
        for start, end in source.find_spans():
            expression = parse_expression(source.text[start:end])
            selections = TypeInference(expression, variables).field_accesses
            for name in expression.names & variables.keys():
                variable_selections = [
                    selection for selection in selections if selection.record_type is variables[name]
                ]
                root_selections = [
                    selection
                    for selection in variable_selections
                    if selection.quoted or expression.text[: selection.start].endswith(name)
                ]
                paths_by_name[name].update(
                    _get_key_path(selection, selections, expression.text) for selection in root_selections
                )
                if sum(identifier.children[0] == name for identifier in expression.ast.find_data("ident")) > len(
                    root_selections
                ):
                    paths_by_name[name].add(())
    return paths_by_name


def _get_key_path(root: FieldAccess, selections: Sequence[FieldAccess], text: str) -> KeyPath:
    """Return the keys of a selection chain such as `state.marks.overview`, plus `_SIZE_KEY` inside `size()`."""
    chain, selections_by_start = (
        [root],
        {selection.start: selection for selection in selections if not selection.quoted},
    )
    while chain[-1].end in selections_by_start:
        chain.append(selections_by_start[chain[-1].end])
    is_size_argument = re.search(r"\bsize\(\s*\w+$", text[: root.start]) and text[chain[-1].end :].lstrip().startswith(
        ")"
    )
    return (*(selection.name for selection in chain), *[_SIZE_KEY] * bool(is_size_argument))


def _prune_value(value: Any, paths: set[KeyPath]) -> Any:
    """Remove the parts of `value` outside `paths`. Records of which only the count is read become None."""
    if isinstance(value, list) and paths == {(_SIZE_KEY,)}:
        return [None] * len(value) if all(isinstance(entry, dict) for entry in value) else value
    if not isinstance(value, dict) or paths & {(), (_SIZE_KEY,)}:
        return value
    paths_by_key = {key: {path[1:] for path in paths if path[0] == key} for key in value}
    return {key: _prune_value(value[key], nested_paths) for key, nested_paths in paths_by_key.items() if nested_paths}


def build_input_row(run: RunSnapshot, step: Step) -> dict[str, Any]:
    """Return a case row with the inputs of `step`, excluding any item."""
    node_input, request = NodeInput.from_step(run, step), step.event.request
    node, version = resolve_node(run.version, step.node)
    read_paths = _find_read_paths(node, version)
    history_length = request.history if request else 0
    if _is_question(node) and history_length is not None:
        history_length = max(history_length, 2)
    # A private message reaches only the step that asked for it.
    all_messages = [message for message in node_input.messages if not message.is_private or message.node == step.node]
    messages = all_messages[0 if history_length is None else max(len(all_messages) - history_length, 0) :]
    if "message" in read_paths and not any(message.role == "user" for message in messages):
        messages[:0] = [message for message in node_input.messages if message.role == "user"][-1:]
    score = _prune_value(node_input.score.record, read_paths["score"])
    history_columns = {f"score.{key}": value for key, value in score.items()}
    if step.event.has_drawn or step.event.ends_draws:
        history_columns |= build_random_columns(node_input)
    reads_documents = node.reads_chat_files and "recording" not in node.get_excluded_resources()
    file_groups = node_input.files.items() if node.reads_chat_files else ()
    return {
        "node": step.node,
        "messages": to_model_messages(messages),
        "state": _prune_value(dict(node_input.memory), read_paths["state"]),
        "documents": _prune_value(dict(node_input.documents), {()} if reads_documents else read_paths["documents"]),
        "files": [file for group, files in file_groups if group not in node.get_excluded_resources() for file in files],
    } | history_columns


def _is_question(node: Node) -> bool:
    return bool(node.get_required_case_input() and node.is_waiting_node())


def get_marks_field(node: Node) -> str | None:
    """Return the memory field in which `node` saves its marks, or None if it is not a grading node."""
    return (
        next(iter(node.get_written_types()), None)
        if node.get_items_expression() and node.get_item_output_type() is None
        else None
    )


def iter_step_cases(run: RunSnapshot, step: Step) -> Iterator[tuple[dict[str, Any], Step | Item]]:
    """Yield a case row for `step`, or for each of its items, with the recorded step or item."""
    node = run.version.linked.nodes.get(step.node)
    if not node or not node.get_result_types() or (_is_question(node) and step.status == "waiting"):
        return
    if node.reads_chat_files and not step.event.request:
        return  # The node was at its iteration limit, so it made no request.
    row, node_input = build_input_row(run, step), NodeInput.from_step(run, step)
    if not node.get_items_expression():
        yield row, step
        return
    blobs, read_paths = get_input_images(run, step), _find_read_paths(*resolve_node(run.version, step.node))["item"]
    for item, recorded_item in node_input.get_item_inputs(node, step, run.version.definition.language):
        if is_submission_record(item):  # Grading is blind: keep the learner's identity only if the step reads it.
            pruned_submission = _prune_value(
                item, read_paths | {("text",), ("pictures",)} | (set() if item["text"] else {("problem",)})
            )
            item = {"name": "", "id": "", "problem": ""} | pruned_submission
        yield row | build_item_columns(item, blobs), recorded_item


def get_input_images(run: RunSnapshot, step: Step) -> Mapping[str, Blob]:
    return collect_blobs(file for files in NodeInput.from_step(run, step).files.values() for file in files)


def build_item_columns(item: Any, blobs: Mapping[str, Blob]) -> dict[str, Any]:
    """Return the `item` and `files` columns with only this item's images, as a file may cover a whole class."""
    # An item refers to an image file by the file's digest, which differs from that of its blob.
    images = [Blob(digest, lambda key: blobs[key].text) for digest in get_image_digests(item) if digest in blobs]
    files = [Content("item", [("", str(item.get("text", "")))], pictures=images)] if images else []
    return {"item": item, "files": files}


def iter_run_rows(run: SourceRun, node: str) -> Iterator[dict[str, Any]]:
    """Yield the case rows for `node`. The model's output is unverified, so it goes in `recorded.FIELD`."""
    snapshot = run.snapshot
    if node == "watch" and node not in snapshot.version.definition.nodes:
        for index, message in enumerate(snapshot.messages):
            if message.role == "user":
                yield {"messages": to_model_messages(snapshot.messages[max(index - 2, 0) : index + 1])} | run.columns
    for step in (step for step in snapshot.steps if step.node == node):
        for row, work in iter_step_cases(snapshot, step):
            fields = get_result_fields(snapshot.version.linked.nodes[node], work)
            yield row | run.columns | {f"recorded.{name}": value for name, value in fields.items()}
