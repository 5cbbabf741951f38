"""A workflow with the external resources that a run needs."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from lessonflow.engine.context.environment import Environment
from lessonflow.engine.context.resources import format_unknown_tool_error
from lessonflow.engine.nodes.question.trial import list_key_problems
from lessonflow.errors import FileError, WorkflowError, format_suggestion
from lessonflow.files.reading import is_image, resolve_workflow_path, validate_file
from lessonflow.languages import Phrase, get_phrase
from lessonflow.tools import trust
from lessonflow.tools.built_in import BUILT_IN_TOOLS, is_reserved_name
from lessonflow.tools.tool import create_function_tool
from lessonflow.workflow.checks import Fix, Problem
from lessonflow.workflow.definition import Server
from lessonflow.workflow.editing.editable_workflow import EditableWorkflow
from lessonflow.workflow.editing.extraction import SubworkflowEdits
from lessonflow.workflow.version import Version


class RunnableWorkflow(EditableWorkflow, SubworkflowEdits):
    """The base class of `Workflow`: its function tools, approved MCP servers and documents, and their checks."""

    @cached_property
    def _functions(self) -> dict[str, Callable[..., Any]]:
        return {}

    @property
    def environment(self) -> Environment:
        return Environment(self.version, self.directory, self._functions, self.server_directory)

    @property
    def server_directory(self) -> Path:
        """The directory in which its MCP servers are approved and started."""
        return self.directory

    def add_tool[F: Callable[..., Any]](self, function: F) -> F:
        """Offer a function to the model as a tool. The file stores only its name, so add it in each new kernel.

        Args:
            function: A named function with type annotations. Its docstring describes the tool to the model.

        Returns:
            `function`, so that this method works as a decorator.

        Raises:
            WorkflowError: The function has no name, or its name is reserved.
        """
        name = getattr(function, "__name__", "")
        if not name.isidentifier() or is_reserved_name(name):
            raise WorkflowError(
                f"A tool must be a named function whose name is not reserved, not {name or function!r}."
            )
        create_function_tool(function)
        self._functions[name] = function
        if name not in (tools := self.version.definition.tools):
            self.configure(tools=[*tools, name])
        self.changed.fire()
        return function

    def share_tools(self, part: RunnableWorkflow) -> None:
        """Let `part` use this workflow's function tools, also those that are added later."""
        part._functions = self._functions

    def trust(self, server: str) -> None:
        """Allow this user's runs to start or contact an MCP server, until its entry changes.

        Args:
            server: A name in the workflow's `mcp_servers`, or a key of `untrusted`.

        Raises:
            WorkflowError: The workflow has no such server.
        """
        servers = self._collect_servers()
        if server not in servers:
            raise WorkflowError(f'The workflow has no MCP server "{server}".{format_suggestion(server, servers)}')
        trust.approve_server(servers[server], self.server_directory)
        self.changed.fire()

    @property
    def untrusted(self) -> dict[str, Server]:
        """The MCP servers that this user has not approved, by name."""
        servers = self._collect_servers().items()
        return {
            name: server
            for name, server in servers
            if (server.command or server.url) and not trust.is_trusted(server, self.server_directory)
        }

    def _collect_servers(self) -> dict[str, Server]:
        """A sub-workflow's server has its call's prefix, unless the same entry is listed already."""
        servers: dict[str, Server] = {}
        for prefix, version in self.version.scopes.items():
            entries = version.definition.mcp_servers.items()
            servers |= {
                prefix + name: server for name, server in entries if not prefix or server not in servers.values()
            }
        return servers

    def check(self) -> list[Problem]:
        """Check the workflow, without calling a model or contacting a server.

        Returns:
            The problems, errors first.
        """
        problems = [*super().check(), *self._iter_resource_problems(self.version), *self._iter_part_problems()]
        for name in self.untrusted:
            problems.append(
                Problem(None, Phrase("problem.unapprovedServer", name=name), "warning", ("mcp_servers", name))
            )
        return sorted(problems, key=lambda problem: problem.severity)

    def _iter_part_problems(self) -> Iterator[Problem]:
        """Report the resource problems of each sub-workflow at the node that leads to it."""
        for name, node in self.nodes.items():
            if part := self.version.parts.get(node.get_called_file()):
                for version in {version.text: version for version in part.scopes.values()}.values():
                    for problem in self._iter_resource_problems(version):
                        message = Phrase("problem.at", place=node.get_called_file(), message=problem.message)
                        yield Problem(name, message, problem.severity, ("workflow",))

    def _list_available_tools(self) -> list[str]:
        return [*BUILT_IN_TOOLS, *self._functions]

    def _iter_resource_problems(self, version: Version) -> Iterator[Problem]:
        environment, definition = self.environment, version.definition
        yield from list_key_problems(version)
        for name in definition.tools:
            if name not in (*BUILT_IN_TOOLS, *environment.functions):
                yield Problem(
                    None,
                    format_unknown_tool_error(name, environment),
                    path=("tools",),
                    fix=_create_removal_fix(name, "tools", definition.tools),
                )
        file_names_by_key = {
            "documents": definition.documents,
            "images": definition.images,
            "curriculum": [definition.curriculum],
        }
        for key, name in ((key, name) for key, names in file_names_by_key.items() for name in names if name):
            try:
                path = resolve_workflow_path(environment.directory, name)
                if key != "curriculum":
                    validate_file(name, path.stat().st_size)
                if key == "images" and not is_image(name):
                    raise FileError(Phrase("problem.notAnImage", name=name))
            except FileError as error:
                yield Problem(
                    None,
                    get_phrase(error) or str(error),
                    path=(key,),
                    fix=_create_removal_fix(name, key, file_names_by_key[key]),
                )

    def raise_if_invalid(self) -> None:
        if errors := [problem for problem in self.check() if problem.severity == "error"]:
            raise WorkflowError("\n".join([f'"{self.name}" cannot start:', *map(str, errors[:10])]))


def _create_removal_fix(name: str, key: str, entries: Sequence[str]) -> Fix:
    remaining_entries = [entry for entry in entries if entry != name] or None
    return Fix.from_call(Phrase("problem.takeOut", name=name), "set", [key], remaining_entries)
