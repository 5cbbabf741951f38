"""One text of a workflow, with its parse tree, definition, sub-workflows and problems."""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

from lessonflow.errors import WorkflowError
from lessonflow.languages import Phrase, get_phrase
from lessonflow.workflow.checks import MemorySchema, Problem, check_definition
from lessonflow.workflow.checks.calls import check_calls, describe_callee
from lessonflow.workflow.checks.declarations import check_declarations
from lessonflow.workflow.definition import Definition, validate_definition
from lessonflow.workflow.expressions.source import KeyPath
from lessonflow.workflow.migration import migrate_data, rewrite_text
from lessonflow.workflow.nodes import Subworkflow
from lessonflow.workflow.parts.bundle import join_bundle, split_bundle
from lessonflow.workflow.parts.linking import inherit_settings, link_definitions
from lessonflow.workflow.rendering.geometry import Point
from lessonflow.workflow.rendering.layout import compute_positions
from lessonflow.workflow.yaml.patch import patch_yaml
from lessonflow.workflow.yaml.tree import YamlTree, get_line_number, parse_yaml

MAX_BYTES = 2_000_000
TOO_LARGE_MESSAGE = f"A workflow file is at most {MAX_BYTES // 1_000_000} MB."
MAX_CALL_DEPTH = 8
MAX_LINKED_NODES = 20_000
ReadPart = Callable[[str], str]
"""Returns the text of a workflow file by its name, or raises `WorkflowError`."""


class Version:
    def __init__(self, text: str, tree: YamlTree | None = None) -> None:
        """`text` may be a `bundle`."""
        text, part_texts = split_bundle(text)
        if len(text) > MAX_BYTES or len(text.encode(errors="replace")) > MAX_BYTES:
            raise WorkflowError(TOO_LARGE_MESSAGE)
        self._original = text, tree or parse_yaml(text)
        """The text and tree before migration. Line numbers refer to this text, because migration may shift them."""
        data = migrate_data(self._original[1].data)
        self.definition = validate_definition(data or self._original[1].data, self._find_line)
        self.text, self.tree = rewrite_text(*self._original, data) if data else self._original
        self.parts: Mapping[str, Version] = {}
        """The workflows that its nodes call, by file name."""
        self.part_errors: Mapping[str, str] = {}
        """For each called file that is not in `parts`, the reason."""
        self._node_count = len(self.definition.nodes)
        """The number of nodes in `linked`."""
        if self.definition.called_files:
            self._link_parts(lambda name: _get_part_text(part_texts, name), (), {})
        self.memory = MemorySchema(self.definition)

    def apply_data(self, data: dict[str, Any]) -> Version:
        """Return the version for the edited `data`, with the parts of this one."""
        version = Version(*patch_yaml(self.text, self.tree, data))
        return version.with_parts(lambda name: _get_part_text(self.part_texts, name))

    def with_parts(self, read_part: ReadPart, file_name: str = "") -> Version:
        """Return this text with the parts that `read_part` gives. `file_name` is that of this workflow's own file."""
        return self._copy_with_parts(read_part, (file_name,), {})

    def _copy_with_parts(self, read_part: ReadPart, callers: tuple[str, ...], cache: dict[str, Version]) -> Version:
        if not self.definition.called_files:
            return self
        copy = self._copy_with_definition(self.definition)
        copy._link_parts(read_part, callers, cache)
        copy.memory = MemorySchema(copy.definition)
        return copy

    def _copy_with_definition(self, definition: Definition) -> Version:
        copy = object.__new__(Version)
        copy.__dict__.update({name: value for name, value in vars(self).items() if name not in vars(Version)})
        copy.definition = definition
        return copy

    def _link_parts(self, read_part: ReadPart, callers: tuple[str, ...], cache: dict[str, Version]) -> None:
        parts, errors, definition = dict[str, Version](), dict[str, str](), self.definition
        self._node_count = len(definition.nodes)
        for file_name, call_count in definition.called_files.items():
            try:
                if file_name in callers:
                    raise WorkflowError(Phrase("part.recursive"))
                if len(callers) > MAX_CALL_DEPTH:
                    raise WorkflowError(Phrase("part.tooDeep", most=MAX_CALL_DEPTH))
                if file_name not in cache:
                    part = _parse_part(read_part(file_name))
                    cache[file_name] = part._copy_with_parts(read_part, (*callers, file_name), cache)
                if (node_count := self._node_count + call_count * cache[file_name]._node_count) > MAX_LINKED_NODES:
                    raise WorkflowError(Phrase("part.tooLarge", most=MAX_LINKED_NODES))
                parts[file_name], self._node_count = cache[file_name], node_count
            except WorkflowError as error:
                errors[file_name] = get_phrase(error) or str(error)
        nodes = dict(definition.nodes)
        for name, node in nodes.items():
            if isinstance(node, Subworkflow):
                callee = parts.get(node.get_called_file())
                nodes[name] = node.bind_callee(describe_callee(node, callee) if callee else None)
        self.parts, self.part_errors, self.definition = parts, errors, definition.replace_keys(nodes=nodes)

    @cached_property
    def part_texts(self) -> dict[str, str]:
        """The text of each part at any depth, by file name."""
        texts: dict[str, str] = {}
        for file_name, part in self.parts.items():
            texts |= {file_name: part.text} | part.part_texts
        return texts

    @cached_property
    def bundle(self) -> str:
        """The text with those of all its parts. Without parts it equals `text`."""
        return join_bundle(self.text, self.part_texts)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.bundle.encode()).hexdigest()[:24]

    @cached_property
    def scopes(self) -> dict[str, Version]:
        """This version under "", and each call's callee with its inherited settings, under a prefix such as "help/"."""
        scopes = {"": self}
        for name, node in self.definition.nodes.items() if self.parts else ():
            if part := self.parts.get(node.get_called_file()):
                callee = part._copy_with_definition(inherit_settings(part.definition, self.definition))
                callee.problems = part.problems
                scopes |= {f"{name}/{prefix}": version for prefix, version in callee.scopes.items()}
        return scopes

    @cached_property
    def linked(self) -> Definition:
        """The definition with the nodes of all its parts, under the qualified names that a run's steps have."""
        if not self.parts:
            return self.definition
        return link_definitions({prefix: version.definition for prefix, version in self.scopes.items()})

    def get_prefix(self, name: str) -> str:
        """Return the key in `scopes` of the version that contains the node with the qualified `name`."""
        return self._prefixes.get(name, "") if self.parts else ""

    @cached_property
    def _prefixes(self) -> dict[str, str]:
        return {prefix + name: prefix for prefix, version in self.scopes.items() for name in version.definition.nodes}

    def resolve(self, name: str) -> tuple[Version, str]:
        """Return the version that contains the node with the qualified `name`, and the node's id there."""
        prefix = self.get_prefix(name)
        return (self.scopes[prefix], name.removeprefix(prefix)) if prefix else (self, name)

    @cached_property
    def progress_nodes(self) -> list[str]:
        """The qualified names of the nodes that the progress display lists."""
        return [
            name
            for name, node in self.linked.nodes.items()
            if node.appears_in_progress and not (self.get_prefix(name) and (node.is_start or node.is_end))
        ]

    @property
    def needs_model(self) -> bool:
        return self.definition.needs_model

    @cached_property
    def positions(self) -> Mapping[str, Point]:
        """The position of each node on the canvas."""
        return compute_positions(self.definition)

    @cached_property
    def problems(self) -> list[Problem]:
        problems = [
            *check_definition(self.definition, self.memory),
            *check_declarations(self.definition),
            *check_calls(self),
        ]
        return sorted(problems, key=lambda problem: problem.severity)

    @cached_property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.severity == "error"]

    def find_problem_line(self, problem: Problem) -> int:
        return self._find_line(("nodes", problem.node, *problem.path) if problem.node else problem.path)

    def _find_line(self, path: KeyPath) -> int:
        text, tree = self._original
        return get_line_number(text, tree.find_offset(path))


_parse_part = lru_cache(maxsize=64)(Version)


def _get_part_text(part_texts: Mapping[str, str], file_name: str) -> str:
    with suppress(KeyError):
        return part_texts[file_name]
    raise WorkflowError(Phrase("part.missing"))
