"""The steps of a run, and the items of a subagent's step."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

from lessonflow._util.clock import to_local_datetime
from lessonflow._util.html_table import render_html_table
from lessonflow.engine.events import ItemEvent, StepEvent, ToolCallRecord, Usage, WorkEvent
from lessonflow.engine.state.messages import State
from lessonflow.engine.state.snapshot import MemorySnapshot
from lessonflow.errors import RunError, format_suggestion
from lessonflow.files.export import flatten_value, write_table
from lessonflow.models import Reply, Request
from lessonflow.models.protocol import sum_if_known

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, slots=True)
class ToolCall:
    """One call of a tool by the model."""

    name: str
    arguments: Any
    result: str
    """The result that was sent to the model. Empty while the call is running."""
    failed: bool

    @classmethod
    def from_record(cls, record: ToolCallRecord) -> ToolCall:
        return cls(record.name, deepcopy(record.arguments), record.result, record.failed)


@dataclass(frozen=True, repr=False, eq=False, slots=True)
class Work:
    """The base class of a step, a subagent's item and a watch's model call."""

    event: WorkEvent
    _request: Callable[[], Request] | None
    timestamp: float

    @property
    def time(self) -> datetime:
        """The time at which it was saved."""
        return to_local_datetime(self.timestamp)

    @property
    def request(self) -> Request | None:
        """The model request. After a repair or a tool call, the last request."""
        return self._request() if self._request else None

    @property
    def output(self) -> Any:
        return deepcopy(self.event.output)

    @property
    def error(self) -> str | None:
        """The error message, or None if there was no error."""
        return self.event.error

    @property
    def model(self) -> str | None:
        """The name of the model, or None if no model was called."""
        return self.event.model

    @property
    def model_version(self) -> str | None:
        """The model that answered, as its provider names it."""
        return self.event.model_version

    @property
    def model_settings(self) -> dict[str, Any]:
        """The settings that were sent."""
        return dict(self.event.settings)

    @property
    def ignored_settings(self) -> list[str]:
        """The settings that were omitted, because the model does not support them."""
        return list(self.event.ignored)

    @property
    def unseen_pictures(self) -> list[str]:
        """The files whose images were omitted, because the model does not support images."""
        return list(self.event.unseen)

    @property
    def dropped_quotes(self) -> list[str]:
        """The key paths of the quote fields that were emptied, because the model's text is not in the source."""
        return list(self.event.dropped_quotes)

    @property
    def tool_calls(self) -> list[ToolCall]:
        """The tool calls, in order."""
        return list(map(ToolCall.from_record, self.event.tool_calls))

    @property
    def seconds(self) -> float:
        """The duration in seconds."""
        return self.event.seconds

    @property
    def usage(self) -> Usage:
        return self._compute_usage()

    def _compute_usage(self) -> Usage:
        return self.event.usage or (Usage(None, None, None) if self._request else Usage(0, 0, 0))

    @property
    def input_tokens(self) -> int | None:
        return self.usage.input_tokens

    @property
    def output_tokens(self) -> int | None:
        return self.usage.output_tokens

    @property
    def tokens(self) -> int | None:
        """The sum of input and output tokens. None if the model did not report them."""
        return sum_if_known(self.usage[:2])

    @property
    def cost(self) -> float | None:
        """The cost in US dollars. None if the price is unknown."""
        return self.usage.cost


def sum_usage(parts: Sequence[Usage | Reply]) -> Usage:
    return Usage(
        sum_if_known(part.input_tokens for part in parts),
        sum_if_known(part.output_tokens for part in parts),
        sum_if_known(part.cost for part in parts),
    )


@dataclass(frozen=True, repr=False, eq=False, slots=True)
class Item(Work):
    """One item of a subagent's step."""

    event: ItemEvent
    step: int
    """The index in `run.steps` of the attempt that finished it."""

    @property
    def index(self) -> int:
        return self.event.index

    @property
    def label(self) -> str:
        return self.event.label

    @property
    def result(self) -> dict[str, Any]:
        """Its entry in the node's `save_as`."""
        sources = [{"title": title, "url": url} for url, title in self.event.sources.items()]
        entry = {"label": self.label, "output": self.event.output, "error": self.error}
        return entry | ({"sources": sources} if sources else {})

    def to_row(self) -> dict[str, Any]:
        output = self.event.output
        fields = output if isinstance(output, dict) else {} if output is None else {"output": output}
        return {"label": self.label} | {
            f"output.{key}" if key in ("label", "error") else key: value for key, value in fields.items()
        }

    def __repr__(self) -> str:
        return f"<Item {self.label}: {_abbreviate(self.error or self.output)!r}>"


@dataclass(frozen=True, repr=False, eq=False, slots=True)
class Step(Work):
    """One execution of a node."""

    event: StepEvent
    index: int
    node: str
    status: Literal["done", "waiting", "failed", "stopped"]
    items: tuple[Item, ...]
    """A subagent's finished items, in order."""
    before: MemorySnapshot
    """The memory, documents and files before the step."""
    messages_before: int
    _memory: Mapping[str, Any]

    @property
    def output(self) -> Any:
        """The reply, the fields, the user's choice, the branch that was taken or a subagent's results."""
        return deepcopy(self.event.result)

    @property
    def text(self) -> str | None:
        """Its message in the chat."""
        return self.event.text

    @property
    def shown(self) -> Any:
        """The value that is displayed with its message, such as the list under review, after the step."""
        return deepcopy(self._memory.get(self.event.shows)) if self.event.shows else None

    @property
    def state(self) -> State:
        """The memory after this step."""
        return State(lambda: self._memory)

    @property
    def changes(self) -> dict[str, Any]:
        """The values that this step wrote to memory."""
        return {name: deepcopy(self._memory[name]) for name in (*self.event.output_fields, *self.event.wrote)}

    @property
    def exit(self) -> str | None:
        """The output by which the run left this step."""
        return self.event.exit

    @property
    def traceback(self) -> str | None:
        """The redacted traceback of an unexpected exception."""
        return self.event.traceback

    @property
    def at_limit(self) -> bool:
        """True if the node had reached `max_iterations`."""
        return self.event.at_limit or self.exit == "on_limit"

    @property
    def wasted_tokens(self) -> int:
        """The tokens that `run_ahead` spent on a speculative reply that was not used. Not part of `tokens`."""
        return self.event.wasted

    def _compute_usage(self) -> Usage:
        if not self.items:
            return Work._compute_usage(self)
        # Items that an earlier, failed attempt finished are counted there.
        return sum_usage([item.usage for item in self.items if item.step == self.index])

    def rows(self) -> list[dict[str, Any]]:
        """List a subagent's results.

        Returns:
            The label, the fields and the error of each item.

        Raises:
            RunError: The step's node is not a subagent.
        """
        if self.event.items is None:
            raise RunError(f'"{self.node}" is not a subagent, so it has no table of results.')
        rows = [item.to_row() for item in self.items]
        empty_row = {key: None for row in rows for key in row}
        return [empty_row | row | {"error": item.error} for row, item in zip(rows, self.items, strict=True)]

    def to_pandas(self) -> "pd.DataFrame":
        """Tabulate a subagent's results.

        Returns:
            One row per item, as in `rows`.

        Raises:
            RunError: The step's node is not a subagent.
        """
        import pandas as pd

        return pd.DataFrame(deepcopy(self.rows()))

    def export(self, path: str | PathLike[str]) -> Path:
        """Write a subagent's results to a file.

        Args:
            path: An .xlsx or .csv file.

        Returns:
            The path of the file.

        Raises:
            RunError: The step's node is not a subagent.
        """
        return write_table(path, self.rows())

    def _to_row(self) -> dict[str, Any]:
        names = ("node", "status", "output", "changes", "error", "tool_calls", "seconds", "tokens", "cost", "model")
        details = ("model_version", "model_settings", "ignored_settings", "dropped_quotes", "wasted_tokens", "time")
        return {name: getattr(self, name) for name in (*names, *details)}

    def __repr__(self) -> str:
        return f"<Step {self.index} {self.node}: {self.status}, {_abbreviate(self.error or self.output)!r}>"

    def _repr_html_(self) -> str:
        if results := self.items and self.rows():
            return render_html_table(
                list(results[0]),
                [["" if cell is None else flatten_value(cell) for cell in row.values()] for row in results[:200]],
            )
        rows = (
            self._to_row()
            | {"wasted_tokens": self.wasted_tokens or None}
            | ({"cost": "unknown"} if self.cost is None else {})
        )
        table = render_html_table((), ((name, value) for name, value in rows.items() if value not in (None, {}, [])))
        request = self.request
        return table + (f"<details><summary>request</summary>{request._repr_html_()}</details>" if request else "")


class Steps:
    """Every executed step in order. `steps.NODE` and `steps["NODE"]` give that node's latest."""

    def __init__(self, get_steps: Callable[[], tuple[Sequence[Step], Mapping[str, Step]]]) -> None:
        self._get_steps = get_steps

    @overload
    def __getitem__(self, key: int | str) -> Step: ...
    @overload
    def __getitem__(self, key: slice) -> Sequence[Step]: ...
    def __getitem__(self, key: int | str | slice) -> Step | Sequence[Step]:
        steps, latest = self._get_steps()
        return latest[key] if isinstance(key, str) else steps[key]

    def __getattr__(self, node: str) -> Step:
        latest = {} if node.startswith("_") else self._get_steps()[1]
        if node not in latest:
            raise AttributeError(f'The step "{node}" has not run yet.{format_suggestion(node, latest)}')
        return latest[node]

    def __iter__(self) -> Iterator[Step]:
        return iter(list(self._get_steps()[0]))

    def __len__(self) -> int:
        return len(self._get_steps()[0])

    def _ipython_key_completions_(self) -> list[str]:
        return list(self._get_steps()[1])

    def __dir__(self) -> list[str]:
        return [*self._get_steps()[1], "to_pandas"]

    def to_pandas(self) -> "pd.DataFrame":
        """Tabulate the steps.

        Returns:
            One row per step, with the memory after it in the `state.` columns.
        """
        import pandas as pd

        rows = [step._to_row() | {f"state.{name}": step.state[name] for name in step.state} for step in self]
        return pd.DataFrame(rows, columns=None if rows else ["node", "status", "output"]).rename_axis("step")

    def __repr__(self) -> str:
        omission_note = f"… {len(self) - 50} earlier steps\n" if len(self) > 50 else ""
        return omission_note + ("\n".join(map(repr, self[-50:])) or "No step has run yet.")

    def _repr_html_(self) -> str:
        rows = [
            (step.index, step.node, step.status, _abbreviate(step.error or step.output), f"{step.seconds:.2f}")
            for step in self[-50:]
        ]
        return render_html_table(("step", "node", "status", "output", "seconds"), rows) if rows else repr(self)


def _abbreviate(value: Any) -> str:
    text = " ".join(str("" if value is None else value).split())
    return text if len(text) <= 100 else text[:99] + "…"
