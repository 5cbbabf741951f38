"""Find problems that require reading a workflow's documents and images, which is too slow for `flow.check()`."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lessonflow._util import background
from lessonflow.engine import Workflow
from lessonflow.errors import FileError
from lessonflow.files.reading import read_path, resolve_workflow_path, validate_file
from lessonflow.languages import Phrase
from lessonflow.workflow.checks import Fix, Problem


class _ListedFile(NamedTuple):
    key: str
    name: str
    path: Path
    mtime_ns: int


class FileChecker:
    def __init__(self, refresh: Callable[[], None]) -> None:
        self._refresh = refresh
        self._problems_by_file: dict[_ListedFile, Problem | None] = {}

    def get_problems(self, flow: Workflow) -> list[Problem]:
        """Return the problems found so far, and start reading each new or modified file in the background."""
        files = _list_files(flow)
        for file in files:
            if file not in self._problems_by_file:
                self._problems_by_file[file] = None
                background.submit_coroutine(self._check_file(file))
        return [problem for file in files if (problem := self._problems_by_file[file])]

    async def _check_file(self, file: _ListedFile) -> None:
        try:
            await asyncio.to_thread(read_path, file.path, file.name)
        except FileError as error:
            fix = Fix.from_call(Phrase("fix.remove"), "set_listed", [file.key], file.name, False)
            self._problems_by_file[file] = Problem(None, error.args[0], path=(file.key,), fix=fix)
            self._refresh()


def _list_files(flow: Workflow) -> list[_ListedFile]:
    definition, files = flow.version.definition, []
    for key, names in (("documents", definition.documents), ("images", definition.images)):
        for name in names:
            with suppress(FileError, OSError):  # `flow.check()` already reports these errors.
                file_stat = (path := resolve_workflow_path(flow.directory, name)).stat()
                validate_file(name, file_stat.st_size)
                files.append(_ListedFile(key, name, path, file_stat.st_mtime_ns))
    return files
