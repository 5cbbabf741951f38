"""A workflow, with what lies outside its file."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from lessonflow.workflow.definition import Definition
from lessonflow.workflow.version import Version


@dataclass(slots=True)
class Environment:
    """A workflow or one of its sub-workflows, with its directory and its function tools."""

    version: Version
    directory: Path
    functions: Mapping[str, Callable[..., Any]]
    server_directory: Path | None = None
    """Where its MCP servers are approved and started, if `directory` is a published copy."""
    prefix: str = ""
    """What the qualified names of its nodes begin with, such as "help/"."""
    _root: Version | None = None

    @property
    def definition(self) -> Definition:
        return self.version.definition

    @property
    def root(self) -> Version:
        """The outermost workflow."""
        return self._root or self.version

    def resolve(self, name: str) -> Environment:
        """Return the environment of the node with the qualified `name`."""
        root = self.root
        if (prefix := root.get_prefix(name)) == self.prefix:
            return self
        return replace(self, version=root.scopes[prefix], prefix=prefix, _root=root)
