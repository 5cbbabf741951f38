"""The error for a rejected edit."""

from collections.abc import Sequence
from typing import Any

from lessonflow.errors import WorkflowError
from lessonflow.workflow.checks.problem import Fix, Problem


class EditError(WorkflowError):
    """An edit was rejected. If `choices` is not empty, pass one of them to `flow.apply` to resolve the ambiguity."""

    def __init__(self, message: str, path: Sequence[str | int] = (), choices: Sequence[Fix] = ()) -> None:
        super().__init__(message)
        self.path, self.choices = tuple(path), tuple(choices)

    def to_view(self, language: str) -> dict[str, Any]:
        node, path = (str(self.path[1]), self.path[2:]) if self.path[:-1][:1] == ("nodes",) else (None, self.path)
        choices = [choice.to_view(language) for choice in self.choices]
        return Problem(node, self.args[0], path=path).to_view(language) | {"choices": choices}
