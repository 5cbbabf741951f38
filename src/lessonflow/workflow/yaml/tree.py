"""Parse YAML into a tree that records the source offsets of each value.

Scalars remain strings and the schema converts them, so `no`, `007` and `1.10` reach an enum unchanged.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

from lessonflow.errors import WorkflowError

MAX_DEPTH = 32
MAX_VALUES = 200_000
_NULLS = {"", "~", "null", "Null", "NULL"}
_SURROGATE_PAIR = re.compile(r"\\\\|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w")


class PlainScalar(str):
    """A scalar that was written without quotes, and is serialized without them."""

    __slots__ = ()


@dataclass(slots=True)
class YamlTree:
    data: Any
    start: int
    end: int
    style: str = ""
    """A scalar's quote or block indicator, "flow" for a bracketed collection, or "*" for an alias."""
    keys: list[YamlTree] = field(default_factory=list)
    values: list[YamlTree] = field(default_factory=list)
    size: int = 1
    depth: int = 0

    def iter_subtrees(self) -> Iterator[YamlTree]:
        yield self
        for child in (*self.keys, *self.values):
            yield from child.iter_subtrees()

    def find_offset(self, path: Sequence[str | int]) -> int:
        """Return the text offset of the deepest existing element of `path`."""
        tree, offset = self, self.start
        for part in path:
            names = [key.data for key in tree.keys] or list(range(len(tree.values)))
            if part in names:
                index = names.index(part)
                offset = (tree.keys or tree.values)[index].start
                tree = tree.values[index]
        return offset


def get_line_number(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def is_json(text: str) -> bool:
    return re.match(r'\s*\{\s*"', text) is not None


def join_surrogates(text: str) -> str:
    """Decode JSON's escaped surrogate pairs, such as those of an emoji, because libyaml rejects them."""
    if not is_json(text):
        return text
    return _SURROGATE_PAIR.sub(lambda match: match[0] if match[0] == "\\\\" else json.loads(f'"{match[0]}"'), text)


def parse_yaml(text: str) -> YamlTree:
    try:
        return _TreeBuilder(text).build_tree()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = mark.line + 1 if mark else 1
        context_line = error.context_mark.line + 1 if error.context_mark else line
        lines = text.split("\n")
        if "\t" in "".join(lines[line - 1 : line]):
            hint = "Indent with spaces, not tabs."
        elif "".join(lines[line - 1 : line]).startswith("```"):
            hint = "Leave out the lines that begin with ```."
        elif "\u00a0" in "".join(lines[max(context_line - 2, 0) : line]):
            hint = "There is a non-breaking space here, as pasting can leave. Type an ordinary space in its place."
        else:
            hint = 'Check the indentation, and put quotes around text with ": ", "#", "!" or "{{".'
        context_note = f" (in what begins on line {context_line})" if context_line != line else ""
        raise WorkflowError(f"Line {line} is not valid YAML: {error.problem}{context_note}. {hint}") from None
    except yaml.YAMLError, UnicodeError:
        raise WorkflowError("This is not a workflow: it holds characters that are not text.") from None


class _TreeBuilder:
    def __init__(self, text: str) -> None:
        self.text = text
        self.events = yaml.parse(text, yaml.CBaseLoader)
        self.anchors: dict[str, YamlTree] = {}
        self.value_count = 0

    def build_tree(self) -> YamlTree:
        root = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                tree = self.build_value(event, 0)
                if root is not None and tree.data is not None:
                    raise self.build_error(tree.start, "a workflow file holds one document. Remove the --- line.")
                root = root or tree
        return root or YamlTree(None, 0, 0)

    def build_error(self, offset: int, message: str) -> WorkflowError:
        return WorkflowError(f"Line {get_line_number(self.text, offset)}: {message}")

    def build_value(self, event: Any, depth: int) -> YamlTree:
        start, end = event.start_mark.index, event.end_mark.index
        if (getattr(event, "tag", None) or "").startswith("!"):
            # YAML parses a leading ! as a tag and drops it, which would invert a condition.
            raise self.build_error(start, 'put quotes around text that begins with "!".')
        if isinstance(event, yaml.AliasEvent):
            if (target := self.anchors.get(event.anchor or "")) is None:
                raise self.build_error(start, f"*{event.anchor} has no &{event.anchor} above it.")
            tree = YamlTree(target.data, start, end, "*", size=target.size, depth=target.depth)
            self.value_count += target.size
        elif isinstance(event, yaml.ScalarEvent):
            tree = self.build_scalar(event.value, event.style or "", start, end)
            self.value_count += 1
        else:
            tree = YamlTree(None, start, end, "flow" if event.flow_style else "", depth=1)
            if depth < MAX_DEPTH:
                self.read_children(tree, isinstance(event, yaml.MappingStartEvent), depth)
        if depth + tree.depth > MAX_DEPTH:
            raise self.build_error(start, f"values are nested more than {MAX_DEPTH} levels deep.")
        if self.value_count > MAX_VALUES:
            raise self.build_error(start, f"a workflow holds at most {MAX_VALUES:,} values.")
        if event.anchor:
            self.anchors.setdefault(event.anchor, tree)
        return tree

    def build_scalar(self, value: str, style: str, start: int, end: int) -> YamlTree:
        if not style:
            return YamlTree(None if value in _NULLS else PlainScalar(value), start, end)
        if style in "|>":
            # Exclude the blank lines after a block scalar, so that replacing it preserves them.
            line_end = self.text.find("\n", start + len(self.text[start:end].rstrip()), end)
            end = end if line_end < 0 else line_end
        return YamlTree(value, start, end, style)

    def read_children(self, tree: YamlTree, is_mapping: bool, depth: int) -> None:
        children = []
        initial_count = self.value_count
        self.value_count += 1
        for event in self.events:
            if isinstance(event, yaml.CollectionEndEvent):
                break
            children.append(self.build_value(event, depth + 1))
        tree.size = self.value_count - initial_count
        tree.depth += max((child.depth for child in children), default=0)
        end_event: Any = event
        tree.end = end_event.end_mark.index if tree.style else children[-1].end
        if not is_mapping:
            tree.values, tree.data = children, [child.data for child in children]
            return
        tree.keys, tree.values, tree.data = children[::2], children[1::2], {}
        for key, value in zip(tree.keys, tree.values, strict=True):
            if isinstance(key.data, dict | list):
                raise self.build_error(key.start, 'put quotes around text that begins with "{{".')
            key.data = str(self.text[key.start : key.end] if key.data is None else key.data)
            if key.data in tree.data:
                raise self.build_error(key.start, f'"{key.data}" is given twice. Rename or remove one.')
            tree.data[key.data] = value.data
