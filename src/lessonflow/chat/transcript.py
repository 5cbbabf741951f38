"""Build the chat's views of messages, tool calls and result tables."""

import base64
import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

from lessonflow.chat.images import iter_image_targets
from lessonflow.chat.views import (
    Activity,
    ItemsView,
    LiveView,
    MessageView,
    TableView,
    ToolCallView,
    TranscriptView,
)
from lessonflow.engine import Flag, LoopProgress, Message, RunSnapshot, Step, StoredRun, ToolCall
from lessonflow.errors import RunError
from lessonflow.files.export import export_table, flatten_value
from lessonflow.languages import Phrase, format_phrase, translate
from lessonflow.workflow.definition import Definition
from lessonflow.workflow.display_names import get_node_display_name

MAX_ROWS = 200
"""The display limit for a table or a list of items. A download contains all rows."""
_COLUMN_PHRASES = {"label": "chat.columnLabel", "output": "chat.columnOutput", "error": "chat.error"}


def get_activity(run: RunSnapshot | StoredRun) -> Activity:
    awaited_input = run.waiting_for if isinstance(run, RunSnapshot) else run.halt
    if run.stopped:
        return "stopped"
    if run.status == "waiting" and awaited_input in ("debugger", "rehearsal"):
        return "paused" if awaited_input == "debugger" else "rehearsal"
    return run.status


def get_step_label(definition: Definition, node: str) -> str:
    return translate(get_node_display_name(definition, node), definition.language) if node in definition.nodes else node


def format_loop_label(loop: LoopProgress, language: str) -> str:
    return format_phrase(language, "chat.loop", **loop._asdict())


def _build_tool_call_view(call: ToolCall) -> ToolCallView:
    arguments = call.arguments
    summary = next(iter(arguments.values()), "") if isinstance(arguments, dict) else arguments
    return ToolCallView(
        call.name,
        str(summary)[:80],
        json.dumps(arguments, ensure_ascii=False)[:1000],
        call.result[:2000],
        "error" if call.failed else "done" if call.result else "active",
    )


def _get_result_rows(step: Step, *, for_author: bool) -> list[dict[str, Any]]:
    """Masks error messages for a learner, because they can quote the workflow or the memory."""
    return step.rows() if for_author else [row | {"error": row["error"] and "×"} for row in step.rows()]


def encode_result_table(snapshot: RunSnapshot, step: int, suffix: str, *, for_author: bool) -> str:
    """Return the complete result table of a step that has a message, as a base64-encoded file."""
    if all(message.step != step for message in snapshot.messages) or not _has_table(snapshot, snapshot.steps[step]):
        raise RunError(Phrase("chat.noTable"))
    return base64.b64encode(
        export_table(_get_result_rows(snapshot.steps[step], for_author=for_author), suffix)
    ).decode()


def _has_table(snapshot: RunSnapshot, step: Step) -> bool:
    node = snapshot.version.linked.nodes.get(step.node)
    return bool(step.items and (node is None or node.get_item_output_type()))


def _format_cell(value: Any, language: str) -> str:
    if isinstance(value, bool):
        return format_phrase(language, "chat.yes" if value else "chat.no")
    return "" if value is None else str(flatten_value(value))[:400]


def _build_table_view(step: Step, language: str, *, for_author: bool) -> TableView:
    rows = _get_result_rows(step, for_author=for_author)
    columns = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    titles = [format_phrase(language, _COLUMN_PHRASES[name]) if name in _COLUMN_PHRASES else name for name in columns]
    cells = [[_format_cell(row[name], language) for name in columns] for row in rows[:MAX_ROWS]]
    return TableView(step.index, titles, cells, len(rows))


def _truncate_value(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_truncate_value, value[:MAX_ROWS]), *["…"] * (len(value) > MAX_ROWS)]
    if isinstance(value, dict):
        return {key: _truncate_value(item) for key, item in value.items()}
    return value[:1000] + "…" if isinstance(value, str) and len(value) > 1000 else value


def _build_message_view(
    snapshot: RunSnapshot, message: Message, flags: Sequence[Flag], *, for_author: bool
) -> MessageView:
    definition = snapshot.version.linked
    collapsed_title = get_step_label(definition, message.node) if message.folded else ""
    flag_names = [flag.name for flag in flags if flag.message_id == message.id]
    view = MessageView(message.id, message.role, message.text, collapsed_title, list(message.files), flag_names)
    if message.step is not None:
        step, language = snapshot.steps[message.step], definition.language
        view.images = list(dict(iter_image_targets(snapshot, message)))
        if step.event.shows and step.event.shows not in definition.custom_view_fields:
            view.value = _truncate_value(step.shown)
        if _has_table(snapshot, step):
            view.table = _build_table_view(step, language, for_author=for_author)
        view.calls = list(map(_build_tool_call_view, step.tool_calls)) if for_author else []
        # A learner's notes name only their own uploads, because the workflow's file names are private.
        uploaded_names = (
            {file.name for files in snapshot.files.values() for file in files} if step.unseen_pictures else ()
        )
        omitted_names = [name for name in step.unseen_pictures if for_author or name in uploaded_names]
        view.notes = [format_phrase(language, "file.picturesUnseen", name=name) for name in omitted_names]
    return view


def build_transcript_view(
    snapshot: RunSnapshot, count: int, flags: Sequence[Flag] = (), *, for_author: bool
) -> TranscriptView:
    """Return the last `count` messages. `for_author` adds tool calls and error details."""
    message_views = [
        _build_message_view(snapshot, message, flags, for_author=for_author) for message in snapshot.messages[-count:]
    ]
    return TranscriptView(len(snapshot.messages) - len(message_views), message_views)


def build_live_view(snapshot: RunSnapshot, *, for_author: bool) -> LiveView:
    stream, items = snapshot.stream, None
    if stream.items:
        counts = Counter(status for _, status in stream.items)
        visible_items = [
            item for item in stream.items if len(stream.items) <= MAX_ROWS or item[1] in ("active", "error")
        ]
        items = ItemsView(visible_items[:MAX_ROWS], counts["done"] + counts["error"], len(stream.items))
    calls = list(map(_build_tool_call_view, stream.tool_calls)) if for_author else []
    return LiveView(
        stream.text, translate(stream.notice, snapshot.version.definition.language), stream.fraction, calls, items
    )
