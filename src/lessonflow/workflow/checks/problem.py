"""The problems that `flow.check()` reports, and their fixes."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

from lessonflow.languages import translate


class Fix(NamedTuple):
    """A sequence of edits that fixes a problem. Pass it to `flow.apply`."""

    label: str
    calls: list[tuple[str, list[Any], dict[str, Any]]]
    """The method name, arguments and keyword arguments of each call on the workflow."""

    @classmethod
    def from_call(cls, label: str, method: str, /, *arguments: Any, **keywords: Any) -> Self:
        return cls(label, [(method, list(arguments), keywords)])

    def to_view(self, language: str) -> dict[str, Any]:
        return {"label": translate(self.label, language), "calls": self.calls}


@dataclass(frozen=True)
class Problem:
    """An error or a warning found by `flow.check()`."""

    node: str | None
    """The node's id, or None for the workflow as a whole."""
    message: str
    """The description, which names keys and nodes by their labels in the editor."""
    severity: Literal["error", "warning"] = "error"
    """A workflow with an error does not start."""
    path: tuple[str | int, ...] = ()
    """The path of the affected key, such as `("branches", 0, "if")`."""
    span: tuple[int, int] | None = None
    """The start and end offset in that key's text."""
    fix: Fix | None = field(default=None, compare=False)
    """The edit that fixes the problem, if one is known. Pass it to `flow.apply`."""
    editor_message: str = ""
    """Replaces `message` in the editor, if `message` has advice that applies only to editing the file by hand."""

    def to_view(self, language: str) -> dict[str, Any]:
        location = {"node": self.node, "path": self.path, "span": self.span, "severity": self.severity}
        return location | {
            "message": translate(self.editor_message or self.message, language),
            "fix": self.fix and self.fix.to_view(language),
        }

    def __str__(self) -> str:
        return f"{self.severity}: {f'{self.node}: ' if self.node else ''}{self.message}"


def build_set_fix(label: str, node: str | None, path: tuple[str | int, ...], value: Any) -> Fix:
    """Return a fix that sets one key of `node`, or of the workflow if `node` is None."""
    return Fix.from_call(label, "set", [*(("nodes", node) if node else ()), *path], value)
