"""What is asked of a model, apart from the chat."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lessonflow.tools.tool import Tool


@dataclass(slots=True)
class Prompt:
    text: str
    """The instructions, filled in."""
    input_text: str = ""
    """What the model reads after the chat."""
    history: int | None = None
    """How many of the latest messages it sees, if not all."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    documents: Sequence[str] = ()
    images: Sequence[tuple[str, str]] = ()
    tools: Mapping[str, Tool] = field(default_factory=dict)
    searches: Mapping[str, str] = field(default_factory=dict)
    """The query for each tool that is called before the model is asked."""
    tools_first: bool = False
    """Whether the model may call the tools before it fills in fields."""
    stable_length: Callable[[], int | None] | None = None
    """How much of `text` reads the same at each turn. None for all of it."""
    quotable: Callable[[], Iterable[str]] | None = None
    """The texts that a quote has to stand in. By default `input_text`."""
    shared_length: int | None = None
    """How much of `text` begins the prompts of other steps too, if any does."""
    lead: str = ""
    """The last of the instructions, for a request without a chat. A small model gets them right before `input_text`."""
    get_fixed_text: Callable[[], str] = str
    """The beginning of `text` that comes from the workflow's text alone, and so holds no user's words."""
    has_fixed_fields: bool = False
    """Whether the descriptions of the fields come from the workflow's text alone."""
