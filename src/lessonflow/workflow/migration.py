"""Migrate a workflow from an earlier format. Format 3 only adds keys to format 2."""

import json
import re
from typing import Any

from lessonflow.workflow.definition import FORMAT
from lessonflow.workflow.schema import normalize_enum_value, normalize_nfc
from lessonflow.workflow.yaml.patch import patch_yaml
from lessonflow.workflow.yaml.plain_data import PlainData, copy_plain_data, make_unique_name
from lessonflow.workflow.yaml.tree import YamlTree, parse_yaml

_FORMAT_1_KEYS = {"hide_from", "must_include"}
_COMMENT = re.compile(r" +(#.*)")


def rewrite_text(text: str, tree: YamlTree, data: PlainData) -> tuple[str, YamlTree]:
    """Patch `text` to hold the migrated `data`. A comment after a removed key is preserved on a line of its own."""
    lines = text.split("\n")
    for subtree in tree.iter_subtrees():
        for key, value in zip(subtree.keys, subtree.values, strict=False):
            if key.data in _FORMAT_1_KEYS and (comment := _COMMENT.match(text, value.end)):
                line_index = text.count("\n", 0, value.end)
                line = lines[line_index].removesuffix(comment[0])
                lines[line_index] = f"{line[: len(line) - len(line.lstrip())]}{comment[1]}\n{line}"
    updated_text = "\n".join(lines)
    return patch_yaml(updated_text, tree if updated_text == text else parse_yaml(updated_text), data)


def migrate_data(data: Any) -> PlainData | None:
    """Return `data` in the current format, or None if it needs no change. Validation reports invalid data."""
    if not isinstance(data, dict):
        return None
    declared_format = data.get("format")
    if (format_number := str(declared_format).removesuffix(".0")) == "2":
        return data | {"format": FORMAT}
    if declared_format is not None and format_number != "1":
        return None
    nodes = data["nodes"] if isinstance(data.get("nodes"), dict) else {}
    outdated_nodes = [name for name, node in nodes.items() if _has_format_1_keys(node)]
    if declared_format is None and not outdated_nodes:
        return None
    migrated_data: PlainData = {} if "format" in data else {"format": FORMAT}
    migrated_data |= copy_plain_data(data) | {"format": FORMAT}
    used_names = set(re.findall(r"\w+", json.dumps(data, ensure_ascii=False)))
    for name in outdated_nodes:
        migrated_data["nodes"][name] = _migrate_node(migrated_data["nodes"][name], used_names)
    return migrated_data


def _has_format_1_keys(node: Any) -> bool:
    return (
        isinstance(node, dict)
        and normalize_enum_value(node.get("type")) == "llm"
        and not _FORMAT_1_KEYS.isdisjoint(node)
    )


def _migrate_node(node: PlainData, used_names: set[str]) -> PlainData:
    """Replace `hide_from` with a private field. `save_as` still receives the reply followed by the hidden line."""
    marker, prompt = node.get("hide_from"), node.get("prompt")
    if (
        not (marker and isinstance(marker, str) and isinstance(prompt, str))
        or normalize_enum_value(node.get("show")) == "hidden"
    ):
        return {key: value for key, value in node.items() if key not in _FORMAT_1_KEYS}
    word = re.search("[a-z]+", marker.lower())
    field = make_unique_name(f"hidden_{word[0] if word else 'line'}", used_names)
    used_names.add(field)
    marker_literal = json.dumps(marker, ensure_ascii=False)
    escaped_marker = marker_literal.replace("{{", '{{ "{{" }}')
    instruction = f"Put the line that begins with {escaped_marker} in the field {field}, never in the reply."
    changes: PlainData = {
        "prompt": f"{prompt.rstrip()}\n{instruction}" + "\n" * prompt.endswith("\n"),
        "fields": {
            field: {"type": "string", "description": f"The line that begins with {escaped_marker}, and all after it."}
        },
    }
    compute = node.get("compute") or {}
    if isinstance(save_as := node.get("save_as"), str) and isinstance(compute, dict):
        changes["compute"] = _compute_full_reply(compute, save_as, f"state.{field}", marker_literal)
    # Put `fields` at the position of `hide_from`, so that a comment above that key stays with it.
    retained_keys = {
        "fields" if key == "hide_from" else key: value for key, value in node.items() if key != "must_include"
    }
    return retained_keys | changes


def _compute_full_reply(compute: PlainData, save_as: str, hidden_expression: str, marker: str) -> PlainData:
    reply = (
        f"state.{save_as}"
        if normalize_nfc(save_as).isidentifier()
        else f"state[{json.dumps(save_as, ensure_ascii=False)}]"
    )
    full_reply = (
        f'{reply} + "\\n" + ({hidden_expression}.startsWith({marker}) ? "" : {marker} + " ") + {hidden_expression}'
    )
    if save_as not in compute:
        return {save_as: full_reply} | compute
    # The node overwrites the `save_as` field, so inline the full reply in each expression up to that assignment.
    names, reply_pattern = list(compute), re.compile(rf"{re.escape(reply)}(?!\w)")
    affected_names = names[: names.index(save_as) + 1]
    return compute | {
        name: reply_pattern.sub(lambda _: f"({full_reply})", str(compute[name])) for name in affected_names
    }
