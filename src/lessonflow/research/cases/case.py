"""The test case data structure."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

from lessonflow.files.content import Content
from lessonflow.research.cases.run_history import HISTORY_COLUMNS
from lessonflow.workflow.expressions.formatting import format_for_model

CASE_RUBRIC_COLUMN = "llm-rubric"
"""A criterion for one case alone. The name is promptfoo's, as "rubric" is a common pass-through column."""


@dataclass(slots=True)
class Case:
    """The inputs of a node, and its expected results."""

    number: int
    """The 1-based position in the case source."""
    messages: list[dict[str, str]] = field(default_factory=list)
    state: dict[str, Any] = field(default_factory=dict)
    item: Any = None
    documents: dict[str, str] = field(default_factory=dict)
    files: tuple[Content, ...] = ()
    expected: dict[str, Any] = field(default_factory=dict)
    other: dict[str, Any] = field(default_factory=dict)
    """Pass-through columns. Only the `HISTORY_COLUMNS` reach the node, and only `reference` and `reply` the judge."""
    store: str | None = None
    """The store of the run that the case came from. Cached replies that quote the run must be saved there."""

    @property
    def has_own_checks(self) -> bool:
        return bool(self.other.get("assert") or self.other.get(CASE_RUBRIC_COLUMN))

    @property
    def message(self) -> str:
        return next((turn["content"] for turn in reversed(self.messages) if turn["role"] == "user"), "")

    @property
    def caption(self) -> str:
        if isinstance(self.item, dict):
            return " | ".join(str(part) for key, part in self.item.items() if part and key not in ("image", "pictures"))
        if self.item is not None:
            return str(self.item)
        return self.message or " | ".join(self.context.values()) or ", ".join(file.name for file in self.files)

    @property
    def context(self) -> dict[str, str]:
        """The texts that a rater or a judge reads in addition to the messages and the reply, by title."""
        parts = self.state | self.documents | {"The item": self.item, "The right answer": self.other.get("reference")}
        return {title: format_for_model(value) for title, value in parts.items() if value not in (None, "")}

    def get_column(self, name: str) -> Any:
        """Return the value of a column of the source table, or None if the cell is empty."""
        group, _, key = name.partition(".")
        container = getattr(self, group) if key and group in ("state", "item", "expected") else None
        value = container.get(key) if isinstance(container, dict) else self.other.get(name)
        return None if value == "" else value

    @property
    def columns(self) -> list[str]:
        containers = {"state": self.state, "item": self.item, "expected": self.expected}.items()
        return [
            *self.other,
            *(f"{name}.{key}" for name, container in containers if isinstance(container, dict) for key in container),
        ]

    def compute_fingerprint(self) -> str:
        """Return a digest that is equal for cases with equal inputs."""
        files = [[file.parts, file.images] for file in self.files]
        history = [[name, self.other[name]] for name in HISTORY_COLUMNS if name in self.other]
        return compute_digest([self.messages, self.state, self.item, self.documents, files, *history])


def compute_item_id(case: Case, reply: str | None) -> str:
    """Return the id under which a reply is labelled. Equal replies to equal inputs share labels across studies."""
    return compute_digest([case.compute_fingerprint(), reply])


def compute_digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]
