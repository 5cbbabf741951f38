"""Apply the edits that the browser requests.

The edits defined here are relative to the current value of a list or table. Sending the whole list instead would revert
an earlier edit that the browser had not yet received.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import msgspec

from lessonflow.chat.protocol import to_plain
from lessonflow.engine import Workflow
from lessonflow.errors import WorkflowError
from lessonflow.languages import Phrase
from lessonflow.widgets.editor.views import EditOutcome, RejectionView
from lessonflow.workflow.display_names import get_key_title
from lessonflow.workflow.editing.editable_workflow import EDIT_METHODS
from lessonflow.workflow.editing.errors import EditError
from lessonflow.workflow.editing.values.dependent_edits import set_with_dependents
from lessonflow.workflow.yaml.plain_data import make_unique_name

EditCall = tuple[str, list[Any], dict[str, Any]]
KeyPath = Sequence[str | int]


def _get_value(flow: Workflow, path: KeyPath) -> Any:
    value: Any = flow.version.definition.model_dump(mode="json", by_alias=True)
    try:
        for key in path:
            value = list(value.values())[key] if isinstance(value, dict) and isinstance(key, int) else value[key]
    except LookupError, TypeError:
        raise WorkflowError(Phrase("editor.gone")) from None
    return value


def _get_list(flow: Workflow, path: KeyPath) -> list[Any]:
    """Return the list at `path`, where the file may have a single text."""
    return [value] if isinstance(value := _get_value(flow, path), str) else list(value)


def set_key(flow: Workflow, path: KeyPath, value: Any, renames: Mapping[str, str] | None = None) -> None:
    """Unlike `flow.set`, this also updates the expressions that depend on the old value."""
    with flow.edit() as data:
        set_with_dependents(data, tuple(path), value, renames, flow.version.parts)


def set_listed(flow: Workflow, path: KeyPath, name: str, is_listed: bool) -> None:
    names = [other for other in _get_list(flow, path) if other != name]
    names += [name] * is_listed
    if len(path) == 1:
        flow.configure(**{str(path[0]): names or None})
    else:
        flow.set(path, names or None)


def append_item(flow: Workflow, path: KeyPath, item: Any) -> None:
    flow.set([*path, len(_get_list(flow, path))], item)


def add_entry(flow: Workflow, path: KeyPath, stem: str, value: Any) -> str:
    """Add an entry under a name that is unused in this table, in memory and among the documents. Return the name."""
    table = _get_value(flow, path) or {}
    titles = (title for node in flow.nodes.values() for title in node.get_recorded_documents())
    name = make_unique_name(stem, {*table, *flow.version.memory.types, *titles})
    if len(path) == 1 and not table:
        flow.configure(**{str(path[0]): {name: value}})  # `configure` inserts a new key above the nodes.
    else:
        flow.set([*path, name], value)
    return name


def add_list(flow: Workflow, path: KeyPath, stem: str) -> None:
    """Add an empty list variable, and set the expression at `path` to read it."""
    with flow.edit():
        flow.set(path, f"state.{add_entry(flow, ['variables'], stem, [])}")


def replace_entry(flow: Workflow, path: KeyPath, index: int, name: str, value: Any) -> None:
    """Replace the entry at `index`. Unlike a rename, this does not update references to the old name."""
    entries = list(_get_value(flow, path).items())
    entries[index] = (name, value)
    flow.set(path, dict(entries))


def set_number(flow: Workflow, path: KeyPath, value: Any) -> None:
    """Set a number in `variables`. Text is rejected, because it would change the variable's inferred type."""
    if not isinstance(value, int | float):
        name = list(flow.version.definition.variables)[path[1]] if isinstance(path[1], int) else path[1]
        location = Phrase("place.named", title=get_key_title("variables"), name=name)
        message = Phrase("problem.at", place=location, message=Phrase("edit.expected", kind=Phrase("value.number")))
        raise EditError(message, ["variables", name])
    flow.set(path, value)


def set_option(flow: Workflow, name: str, index: int, text: str | None) -> None:
    """Change or remove an option of the question node `name`. A right option stays right under its new text."""
    path = ["nodes", name, "options"]
    options, answers = _get_list(flow, path), _get_list(flow, ["nodes", name, "answer"])
    old_text, text = "".join(options[index : index + 1]), text and text.strip()
    if text and text != old_text and text in options:
        raise EditError(Phrase("answerKey.duplicateOption", option=text), [*path, index])
    with flow.edit():
        flow.set([*path, index], text)
        if old_text and old_text in answers:
            answers = [text if answer == old_text else answer for answer in answers]
            flow.update_node(name, answer=list(filter(None, answers)) or None)


def set_option_correct(flow: Workflow, name: str, index: int, is_correct: bool) -> None:
    for text in filter(None, _get_list(flow, ["nodes", name, "options"])[index : index + 1]):
        set_listed(flow, ["nodes", name, "answer"], text, is_correct)


def add_column(flow: Workflow, path: KeyPath, stem: str) -> None:
    rows = _get_value(flow, path)
    name = make_unique_name(stem, {key for row in rows for key in row})
    flow.set(path, [row | {name: ""} for row in rows])


def remove_column(flow: Workflow, path: KeyPath, name: str) -> None:
    flow.set(path, [{key: cell for key, cell in row.items() if key != name} for row in _get_value(flow, path)])


def remove_row(flow: Workflow, path: KeyPath, index: int) -> None:
    """Remove a row. A column that only this row had is kept with an empty value, because nodes may read it."""
    removed, rows = _get_value(flow, [*path, index]), _get_value(flow, path)
    del rows[index]
    with flow.edit():
        flow.set([*path, index], None)
        for name, cell in removed.items():
            if rows and not any(name in row for row in rows):
                flow.set([*path, 0, name], type(cell)())


_RELATIVE_EDITS: dict[str, Callable[..., Any]] = {
    "set": set_key,
    "set_listed": set_listed,
    "append": append_item,
    "add_entry": add_entry,
    "add_list": add_list,
    "replace_entry": replace_entry,
    "set_number": set_number,
    "set_option": set_option,
    "set_option_correct": set_option_correct,
    "add_column": add_column,
    "remove_column": remove_column,
    "remove_row": remove_row,
}
"""By the name under which the browser calls each."""


def apply_calls(flow: Workflow, calls: Sequence[EditCall], language: str) -> EditOutcome:
    """Apply `calls` as one undo step, and return the result of the last."""
    if not {name for name, _, _ in calls} <= EDIT_METHODS | _RELATIVE_EDITS.keys():
        raise WorkflowError("That is not an edit.")
    edits = [
        partial(_RELATIVE_EDITS[name], flow, *args)
        if name in _RELATIVE_EDITS
        else partial(getattr(flow, name), *args, **keywords)
        for name, args, keywords in calls
    ]
    try:
        if len(edits) == 1:  # A single call may be undo or redo, which cannot run inside `flow.edit()`.
            return EditOutcome(result=edits[0](), rejection=None)
        with flow.edit():
            return EditOutcome(result=[edit() for edit in edits][-1], rejection=None)
    except WorkflowError as error:
        refusal = error if isinstance(error, EditError) else EditError(error.args[0])
        return EditOutcome(result=None, rejection=msgspec.convert(to_plain(refusal.to_view(language)), RejectionView))
