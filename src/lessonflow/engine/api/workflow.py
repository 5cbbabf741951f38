"""The public workflow class, which starts runs."""

from collections.abc import Mapping
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any

from lessonflow._util import background
from lessonflow._util.disk import write_atomically
from lessonflow._util.surrogates import replace_surrogates_in_data
from lessonflow.engine.api.archive import read_archive, write_archive
from lessonflow.engine.api.run import Run
from lessonflow.engine.execution.runnable_workflow import RunnableWorkflow
from lessonflow.engine.storage.event_log import EventLog
from lessonflow.engine.storage.sqlite import Owner, Store, StoreChoice
from lessonflow.errors import WorkflowError
from lessonflow.files.limits import MAX_UNPACKED_BYTES
from lessonflow.files.reading import wrap_file_errors
from lessonflow.languages import Phrase
from lessonflow.models import ModelChoice
from lessonflow.workflow.close_matches import append_suggestion
from lessonflow.workflow.yaml.plain_data import copy_plain_data


class Workflow(RunnableWorkflow):
    """A workflow that can be edited, checked, packed and started."""

    def start(
        self,
        model: ModelChoice = None,
        store: StoreChoice = None,
        *,
        variables: Mapping[str, Any] | None = None,
        seed: int | None = None,
    ) -> Run:
        """Start a run, and execute it up to the first step that waits for the user.

        Args:
            model: A model name, a function or a `Model`. None uses the workflow's model or the default.
            store: The path of the store, or ":memory:". None uses `.lessonflow/runs.db`.
            variables: Start values to use instead of those in the workflow's `variables`.
            seed: The same seed gives the same random values. None draws one.

        Returns:
            The new run.

        Raises:
            WorkflowError: `check` reports an error, or a name or a type in `variables` is wrong.
            StepError: An opening step failed.
        """
        run = self._create_stored_run(model, store, variables, seed)
        if run.speaks_first:
            background.run_blocking(run.abegin())
        return run

    async def astart(
        self,
        model: ModelChoice = None,
        store: StoreChoice = None,
        *,
        variables: Mapping[str, Any] | None = None,
        seed: int | None = None,
    ) -> Run:
        """The awaitable form of `start`."""
        await (run := self._create_stored_run(model, store, variables, seed)).abegin()
        return run

    def _create_stored_run(
        self, model: ModelChoice, store: StoreChoice, variables: Mapping[str, Any] | None, seed: int | None
    ) -> Run:
        self.raise_if_invalid()
        log = self._create_log(store, variables, seed, Owner())
        log.follow_workflow(self)
        return Run(log, self, model)

    def new_run(
        self,
        model: ModelChoice,
        store: StoreChoice,
        *,
        variables: Mapping[str, Any] | None = None,
        seed: int | None = None,
        **owner: Any,
    ) -> Run:
        """Create a run for a chat. It is not checked or stored until its first answer, or until `abegin`."""
        return Run(self._create_log(store, variables, seed, Owner(**owner)), self, model)

    def _create_log(
        self, store: StoreChoice, variables: Mapping[str, Any] | None, seed: int | None, owner: Owner
    ) -> EventLog:
        if seed is not None and not (isinstance(seed, Integral) and 0 <= int(seed) < 2**63):
            raise WorkflowError(f"seed must be a whole number from 0 to 2**63 - 1, not {seed!r}.")
        start_values = self.validate_variables(variables or {})
        log = EventLog(Store.open(store), owner=owner)
        log.start_values, log.seed = start_values, None if seed is None else int(seed)
        return log

    def validate_variables(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Check start values against the types of the workflow's `variables`.

        Args:
            values: The values, by variable name.

        Returns:
            A copy of `values` as plain data.

        Raises:
            WorkflowError: The workflow has no such variable, or a value has another type.
        """
        plain_values: dict[str, Any] = replace_surrogates_in_data(copy_plain_data(values))
        declared_names = self.version.definition.variables
        for name, value in plain_values.items():
            if name not in declared_names:
                raise WorkflowError(append_suggestion(Phrase("run.noVariable", name=name), name, declared_names))
            if type_error := next(self.version.memory.types[name].iter_type_errors(value, name), None):
                raise WorkflowError(Phrase("value.fault", fault=type_error))
        return plain_values

    def pack(self, path: str | PathLike[str]) -> Path:
        """Write the workflow and its documents to a zip file, without runs, kept cases, keys or approvals.

        Args:
            path: The file to write.

        Returns:
            The path of the zip file.

        Raises:
            WorkflowError: The workflow or a document appears to contain a key.
            FileError: A document cannot be read, or the file cannot be written.
        """
        with wrap_file_errors(Path(path).name):
            write_atomically(Path(path).expanduser(), write_archive(self))
        return Path(path).expanduser()

    def graph(self) -> Any:
        """Draw the workflow.

        Returns:
            A read-only ipycytoscape widget.
        """
        from lessonflow.widgets.graph import build_graph_widget

        return build_graph_widget(self.version.definition)


def load(source: str | PathLike[str] | Workflow) -> Workflow:
    """Open a workflow.

    Args:
        source: A preset's name, or the path of a workflow file. A `Workflow` is returned as it is.

    Returns:
        The workflow.

    Raises:
        WorkflowError: There is no such preset or file, or the file is not a valid workflow.
    """
    return source if isinstance(source, Workflow) else Workflow.load(source)


def unpack(path: str | PathLike[str], into: str | PathLike[str] = ".") -> Workflow:
    """Extract a file written by `flow.pack` into a new directory, and open it. Nothing is overwritten.

    Args:
        path: The zip file, or a workflow file.
        into: The parent of the new directory.

    Returns:
        The extracted workflow.

    Raises:
        FileError: The file is unreadable, corrupt or too large.
        WorkflowError: It contains no valid workflow.
    """
    with wrap_file_errors(Path(path).name), Path(path).expanduser().open("rb") as archive_file:
        data = archive_file.read(MAX_UNPACKED_BYTES + 1)
    return Workflow.load(read_archive(Path(path).name, data, Path(into).expanduser()))
