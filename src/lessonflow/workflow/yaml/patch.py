"""Patch a YAML text to hold new data, changing only the parts that differ."""

import json
import re
from difflib import SequenceMatcher
from typing import Any

from lessonflow.errors import WorkflowError
from lessonflow.workflow.yaml import serializer
from lessonflow.workflow.yaml.scalars import is_literal
from lessonflow.workflow.yaml.tree import YamlTree, is_json, parse_yaml


def patch_yaml(text: str, tree: YamlTree, data: dict[str, Any]) -> tuple[str, YamlTree]:
    """Return the patched text and its tree. The text is parsed again, to verify that it holds exactly `data`."""
    expected_data = _stringify_scalars(data)
    for is_conservative in (False, True):
        splicer = _Splicer(text, is_conservative)
        splicer.update_value(tree, data, None, in_brackets=False)
        result = splicer.apply_splices()
        try:
            new_tree = parse_yaml(result)
        except WorkflowError:
            if is_conservative:
                raise
            continue
        if new_tree.data == expected_data:
            return result, new_tree
    raise WorkflowError("This change does not fit the way the file is written. Make it in a text editor.")


def _stringify_scalars(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _stringify_scalars(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_stringify_scalars(item) for item in value]
    return value if value is None or isinstance(value, str) else json.dumps(value)


def _is_unchanged(old: Any, new: Any) -> bool:
    """Return whether the text of `old` also represents `new`. Quoting matters, because in a variable 3 is not "3"."""
    if isinstance(old, dict):
        return (
            isinstance(new, dict) and old.keys() == new.keys() and all(_is_unchanged(old[key], new[key]) for key in old)
        )
    if isinstance(old, list):
        return isinstance(new, list) and len(old) == len(new) and all(map(_is_unchanged, old, new, strict=True))
    return old is new or (old == _stringify_scalars(new) and is_literal(old) == is_literal(new))


class _Splicer:
    """Collects text replacements. In conservative mode it writes each value on one line and expands aliases."""

    def __init__(self, text: str, is_conservative: bool) -> None:
        self.text = text
        self.is_conservative = is_conservative
        self.as_json = is_json(text)
        self.splices: list[tuple[int, int, str]] = []

    def apply_splices(self) -> str:
        parts, offset = [], 0
        for start, end, replacement in sorted(self.splices, key=lambda splice: splice[:2]):
            parts += [self.text[offset:start], replacement]
            offset = max(offset, end)
        return "".join(parts) + self.text[offset:]

    def find_line_start(self, offset: int) -> int:
        return self.text.rfind("\n", 0, offset) + 1

    def find_line_end(self, offset: int) -> int:
        end = self.text.find("\n", offset)
        return len(self.text) if end < 0 else end

    def get_column(self, offset: int) -> int:
        return offset - self.find_line_start(offset)

    def format_inline(self, value: Any, in_brackets: bool = True, quote: str = "") -> str:
        return serializer.dump_inline(value, in_brackets=in_brackets, as_json=self.as_json, quote=quote)

    def update_value(self, old: YamlTree, new: Any, key: YamlTree | None, in_brackets: bool) -> None:
        must_expand_aliases = self.is_conservative and any(subtree.style == "*" for subtree in old.iter_subtrees())
        if not must_expand_aliases and (old.data is new or _is_unchanged(old.data, new)):
            return
        if not (old.values and new and type(old.data) is type(new) and self.merge_collection(old, new)):
            self.replace_value(old, new, key, in_brackets)

    def replace_value(self, old: YamlTree, new: Any, key: YamlTree | None, in_brackets: bool) -> None:
        quote = old.style if old.style in ("'", '"') else ""
        line = self.format_inline(new, in_brackets, quote)
        if key is None or in_brackets:
            self.splices.append((old.start, old.end, " " * (old.start == old.end) + line))
            return
        indent = self.get_column(key.start)
        start = self.text.index(":", key.end) + 1
        replacement = " " + line if self.is_conservative else serializer.dump_mapping_value(new, indent)
        if old.style in ("|", ">") and not self.is_conservative:
            body = re.compile(r"\n( +)\S").search(self.text, old.start, old.end)
            if block := serializer.dump_block_scalar(new, len(body[1]) if body else indent + 2):
                replacement = " " + block
        end = old.end
        if "\n" not in replacement:
            gap = self.text[start : old.start]
            replacement = (gap if gap and not gap.strip(" ") else " ") + line
        else:
            # Move a trailing comment to the header line, where it cannot become part of the block.
            end = self.find_line_end(old.end)
            replacement = replacement.replace("\n", self.text[old.end : end].rstrip() + "\n", 1)
        self.splices.append((start, end, replacement))

    def merge_collection(self, old: YamlTree, new: Any) -> bool:
        """Update a collection entry by entry. Return False if it must be replaced as a whole."""
        is_mapping = isinstance(new, dict)
        entries = list(new.items()) if is_mapping else [(None, item) for item in new]
        old_keys = list(old.data) if is_mapping else [json.dumps(item) for item in old.data]
        new_keys = list(new) if is_mapping else [json.dumps(_stringify_scalars(item)) for item in new]
        old_index_by_new: dict[int, int] = {}
        for _, i, i_end, j, j_end in SequenceMatcher(None, old_keys, new_keys, autojunk=False).get_opcodes():
            old_index_by_new.update(zip(range(j, j_end), range(i, i_end), strict=False))
        if not old_index_by_new:
            return False
        first_new, first_old = next(iter(old_index_by_new.items()))
        starts = [self.find_entry_start(old, old_index) for old_index in range(len(old.values))]
        separator = self.get_separator(old, starts)
        if first_new or first_old:
            leading_text = "".join(
                self.format_entry(old, name, value, starts[0]) + separator for name, value in entries[:first_new]
            )
            self.splices.append((starts[0], starts[first_old], leading_text))
        ends = [value.end if old.style else self.find_line_end(value.end) for value in old.values]
        old_index = first_old
        for new_index, (name, value) in enumerate(entries[first_new:], first_new):
            if new_index not in old_index_by_new:
                self.splices.append(
                    (ends[old_index], ends[old_index], separator + self.format_entry(old, name, value, starts[0]))
                )
                continue
            old_index = old_index_by_new[new_index]
            key = old.keys[old_index] if is_mapping else None
            if key and key.data != name:
                self.splices.append((key.start, key.end, self.format_inline(name)))
            self.update_value(old.values[old_index], value, key, in_brackets=bool(old.style))
        for old_index in set(range(first_old, len(starts))) - set(old_index_by_new.values()):
            start = ends[old_index - 1] if old.style else self.find_line_start(starts[old_index]) - 1
            self.splices.append((start, ends[old_index], ""))
        return True

    def find_entry_start(self, old: YamlTree, index: int) -> int:
        if old.keys or old.style:
            return (old.keys or old.values)[index].start
        search_start = self.find_line_end(old.values[index - 1].end) if index else self.find_line_start(old.start)
        dash = re.compile(r"^ *(-)", re.MULTILINE).search(self.text, search_start)
        return dash.start(1) if dash else old.start

    def get_separator(self, old: YamlTree, starts: list[int]) -> str:
        newline = "\n" + " " * self.get_column(starts[-1])
        if not old.style:
            return newline
        return "," + (newline if self.text.endswith(newline, 0, starts[-1]) else " ")

    def format_entry(self, old: YamlTree, name: str | None, value: Any, start: int) -> str:
        if name is None:
            return ("" if old.style else "- ") + self.format_inline(value, bool(old.style))
        if old.style or self.is_conservative:
            return f"{self.format_inline(name)}: {self.format_inline(value)}"
        return serializer.dump_entry(name, value, self.get_column(start))
