"""The difference between two versions of a workflow. Positions, groups and comments are not compared."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any, Literal, NamedTuple

from lessonflow.languages import Phrase
from lessonflow.workflow.definition import Definition
from lessonflow.workflow.display_names import format_key_path, get_node_display_name
from lessonflow.workflow.editing.data_edits import set_value
from lessonflow.workflow.editing.rename_detection import detect_renames
from lessonflow.workflow.nodes import KeyPath, Node, Output
from lessonflow.workflow.version import Version
from lessonflow.workflow.yaml.plain_data import PlainData

ChangeType = Literal["added", "removed", "changed"]
SegmentType = Literal["equal", "added", "removed"]

_UNCOMPARED_SETTINGS = {"format", "nodes", "groups", "layout"}
_WORD_PATTERN = re.compile(r"\w+|\s+|.")
_LINE_PATTERN = re.compile(r".*\n|.+")
_MAX_WORD_DIFF_LENGTH = 5_000
"""In characters. Longer blocks of changed lines are shown whole, as matching takes quadratic time."""
_CONTEXT_LENGTH = 200


class ValueChange(NamedTuple):
    """A key or an arrow's target, as text in the old and the new version. "" stands for no value."""

    title: str
    before: str
    after: str


@dataclass
class NodeDifference:
    change_type: ChangeType | None
    """None if only the node's arrows differ."""
    changes: list[ValueChange]
    arrows: dict[str, ChangeType] = field(default_factory=dict)
    """The added and changed outputs, by their names in the new version."""
    removed_arrows: list[Output] = field(default_factory=list)
    """The outputs of the old version that are gone or lead elsewhere. Their targets are ids in `Difference.nodes`."""


@dataclass
class Difference:
    settings: list[ValueChange]
    nodes: dict[str, NodeDifference]
    """By id in the new version, or in the old one for a removed node. Unchanged nodes are omitted."""


def compare_versions(old: Version, new: Version) -> Difference:
    renames = detect_renames(old.definition, new.definition).nodes
    old_names = {renames.get(name, name): name for name in old.definition.nodes}
    nodes = {}
    for name in dict.fromkeys([*new.definition.nodes, *old_names]):
        old_name = old_names.get(name, "")
        old_node, new_node = old.definition.nodes.get(old_name), new.definition.nodes.get(name)
        is_kept = old_node is not None and new_node is not None
        changes = list(_compare_keys(_dump_node(old_node, is_kept), _dump_node(new_node, is_kept)))
        if old_node and new_node:
            changes += [ValueChange(Phrase("editor.id"), old_name, name)] * (old_name != name)
            changes += _compare_parts(
                old.parts.get(old_node.get_called_file()), new.parts.get(new_node.get_called_file())
            )
        difference = NodeDifference(
            "added" if old_node is None else "removed" if new_node is None else "changed" if changes else None, changes
        )
        _compare_arrows(difference, old.definition, old_node, new.definition, new_node, renames)
        if difference.change_type or difference.changes:
            nodes[name] = difference
    old_settings, new_settings = (
        version.definition.model_dump(mode="json", by_alias=True, exclude=_UNCOMPARED_SETTINGS)
        for version in (old, new)
    )
    return Difference(list(_compare_keys(old_settings, new_settings)), nodes)


def _dump_node(node: Node | None, include_defaults: bool) -> PlainData:
    """Return the keys of `node` without its connections. `type` is included only with the defaults."""
    if node is None:
        return {}
    data = node.model_dump(mode="json", by_alias=True, exclude_defaults=not include_defaults)
    for output in node.get_outputs():
        set_value(data, output.path, None)
    return {key: value for key, value in data.items() if include_defaults or key not in ("type", "label")}


def _compare_keys(old: PlainData, new: PlainData, path: KeyPath = ()) -> Iterator[ValueChange]:
    for key in new | old:
        old_value, new_value = old.get(key), new.get(key)
        if old_value == new_value:
            continue
        if not path and isinstance(old_value or {}, dict) and isinstance(new_value or {}, dict):
            yield from _compare_keys(old_value or {}, new_value or {}, (key,))
        else:
            yield ValueChange(format_key_path((*path, key)), _format_value(old_value), _format_value(new_value))


def _format_value(value: Any, separator: str = "\n") -> str:
    if isinstance(value, bool):
        return Phrase("chat.yes" if value else "chat.no")
    if isinstance(value, dict):
        texts = ((key, _format_value(item, ", ")) for key, item in value.items())
        return separator.join(f"{key}: {text}" for key, text in texts if text)
    if isinstance(value, list):
        return separator.join(_format_value(item, ", ") for item in value)
    return "" if value is None else str(value)


def _compare_parts(old: Version | None, new: Version | None) -> Iterator[ValueChange]:
    """Yield the changes inside a sub-workflow, each titled with its node's name."""
    if old is None or new is None or old.bundle == new.bundle:
        return
    difference = compare_versions(old, new)
    yield from difference.settings
    for name, node in difference.nodes.items():
        label = get_node_display_name((old if node.change_type == "removed" else new).definition, name)
        if node.change_type in ("added", "removed"):
            texts = ("", label) if node.change_type == "added" else (label, "")
            yield ValueChange(Phrase("compare.step"), *texts)
        for change in node.changes:
            yield change._replace(title=Phrase("place.within", outer=label, inner=change.title))


def _compare_arrows(
    difference: NodeDifference,
    old: Definition,
    old_node: Node | None,
    new: Definition,
    new_node: Node | None,
    renames: Mapping[str, str],
) -> None:
    """Add the arrows to `difference`. They are matched by content, as a branch's name is only its index."""
    old_labels = {renames.get(name, name): name for name in old.nodes}
    old_arrows = [
        output._replace(target=renames.get(output.target, output.target))
        for output in (old_node.get_outputs() if old_node else ())
        if output.target and output.target in old.nodes
    ]
    new_arrows = [output for output in (new_node.get_outputs() if new_node else ()) if output.target in new.nodes]
    for is_exact in (True, False):
        for output in list(new_arrows):
            signature = _get_signature(output, is_exact)
            if match := next((other for other in old_arrows if _get_signature(other, is_exact) == signature), None):
                old_arrows.remove(match)
                new_arrows.remove(output)
                if not is_exact:
                    difference.arrows[output.name] = "changed"
    difference.arrows |= {output.name: "added" for output in new_arrows}
    difference.removed_arrows = old_arrows
    old_targets = {arrow.label: get_node_display_name(old, old_labels[str(arrow.target)]) for arrow in old_arrows}
    new_targets = {arrow.label: get_node_display_name(new, str(arrow.target)) for arrow in new_arrows}
    for label in old_targets | new_targets:
        title = Phrase("compare.labelledArrow", label=label) if label else Phrase("compare.arrow")
        difference.changes.append(ValueChange(title, old_targets.get(label, ""), new_targets.get(label, "")))


def _get_signature(output: Output, is_exact: bool) -> tuple[object, ...]:
    return (output.path[0], output.target, *((output.label, output.condition) if is_exact else ()))


def diff_text(before: str, after: str) -> list[tuple[SegmentType, str]]:
    """Return both texts as one sequence of segments, word by word. A long unchanged stretch is shortened."""
    segments: list[tuple[SegmentType, str]] = []
    for old_lines, new_lines in _match_tokens(before, after, _LINE_PATTERN):
        is_short = old_lines != new_lines and max(len(old_lines), len(new_lines)) <= _MAX_WORD_DIFF_LENGTH
        blocks = _match_tokens(old_lines, new_lines, _WORD_PATTERN) if is_short else [(old_lines, new_lines)]
        for old_text, new_text in blocks:
            if old_text != new_text:
                segments += [("removed", old_text), ("added", new_text)]
            elif len(old_text) > 3 * _CONTEXT_LENGTH:
                segments.append(("equal", f"{old_text[:_CONTEXT_LENGTH]} […] {old_text[-_CONTEXT_LENGTH:]}"))
            else:
                segments.append(("equal", old_text))
    return [segment for segment in segments if segment[1]]


def _match_tokens(before: str, after: str, token_pattern: re.Pattern[str]) -> list[tuple[str, str]]:
    """Return corresponding blocks of the two texts. Changes that only a space separates are one block."""
    old_tokens, new_tokens = token_pattern.findall(before), token_pattern.findall(after)
    blocks: list[tuple[str, str]] = []
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, old_tokens, new_tokens).get_opcodes():
        old_text, new_text = "".join(old_tokens[old_start:old_end]), "".join(new_tokens[new_start:new_end])
        if tag != "equal" and len(blocks) > 1 and blocks[-1] == (" ", " "):
            previous_old, previous_new = blocks[-2]
            blocks[-2:] = [(f"{previous_old} {old_text}", f"{previous_new} {new_text}")]
        else:
            blocks.append((old_text, new_text))
    return blocks
