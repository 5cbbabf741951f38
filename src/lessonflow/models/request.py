"""What a model is sent."""

import re
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from lessonflow._util.html_table import render_html_table

Turn = dict[str, Any]

# Stored requests are rebuilt with these words, so changing them needs a new store format.
_OMISSION_NOTE = "(Earlier messages are left out.)"
_CONTINUE_PROMPT = "(Follow your instructions now.)"
OPENING_TAG = "<instructions>"
_CONTINUATION_NOTE = (
    "Your instructions go on between <instructions> tags after the user's last message. The user cannot see those."
)


def add_turn(turns: list[Turn], role: str, content: str) -> None:
    """Append, merging with a turn of the same role, as some chat templates need roles to alternate."""
    if turns and turns[-1]["role"] == role:
        content = f"{turns.pop()['content']}\n\n{content}"
    turns.append({"role": role, "content": content})


def _escape_instruction_tags(text: str) -> str:
    return re.sub(r"(?i)<(?=\s*/?\s*instructions)", "<\u200b", text) if "<" in text else text


def as_text(turn: Turn) -> str:
    content = turn["content"] or ""
    lines = [content] if isinstance(content, str) else [part.get("text", "[image]") for part in content]
    lines += [f"{call['function']['name']}({call['function']['arguments']})" for call in turn.get("tool_calls", ())]
    return "\n".join(filter(None, lines))


@dataclass(frozen=True, eq=False, repr=False)
class Request:
    """The input of one model call."""

    node: str
    """The id of the node that asks."""
    prompt: str
    """The node's instructions, with its `{{ }}` filled in."""
    conversation: Callable[[], list[Turn]]
    """Gives the chat as it stood. It is called late, so that a step costs the same in a long chat."""
    schema: dict[str, Any] | None = None
    """The JSON Schema of the answer, or None for free text."""
    follow_up: Sequence[Turn] = ()
    """What passed between this step and the model earlier, such as a reply sent back for repair."""
    prompt_last: bool = False
    """The instructions close the request instead of opening it. Only requests in older stores have it."""
    input: str = ""
    """What the node gives the model to read after the chat."""
    tools: Sequence[dict[str, Any]] = ()
    """The tools on offer, in OpenAI's form."""
    context: Sequence[str] = ()
    """Documents and search results, which go with the instructions."""
    images: Sequence[Sequence[str]] = ()
    """A name and a data: address for each."""
    front: Sequence[int] | None = None
    """How many characters of `prompt` and parts of `context` go before the chat, if not all. The rest is what
    changes from turn to turn, and follows the chat so that a model's cache of the chat stays good. Where there is
    `input` and no chat, the rest opens the user's message."""
    left_out: str = ""
    """Stands for the messages that the model has no room for."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Any of `temperature`, `seed`, `max_tokens` and `reasoning`. A model leaves out those that it does not support."""
    fixed_length: int = 0
    """How many characters of `prompt` come from the workflow's text alone, and so hold no user's words. It is not
    stored, and does not affect `messages`."""

    @cached_property
    def messages(self) -> list[Turn]:
        """OpenAI-style messages. Roles alternate, and the user has the first and the last word."""
        turns = self.conversation()
        if turns and turns[0]["role"] != "user":
            turns.insert(0, {"role": "user", "content": self.left_out or _OMISSION_NOTE})
        elif turns and self.left_out:
            turns[0]["content"] = f"{self.left_out}\n\n{turns[0]['content']}"
        opening, closing = self._split_instructions()
        if self.input and self.front and closing and not turns:
            turns, closing = [{"role": "user", "content": "\n\n".join(closing)}], []
        if self.input:
            add_turn(turns, "user", self.input)
        if closing and not self.prompt_last:
            for turn in turns:  # So that no user or document can imitate the instructions.
                turn["content"] = _escape_instruction_tags(turn["content"])
            context_parts = map(_escape_instruction_tags, closing[:-1])
            opening, closing = (
                [*opening, _CONTINUATION_NOTE],
                [*context_parts, f"{OPENING_TAG}\n{closing[-1]}\n</instructions>"],
            )
        if opening:
            turns.insert(0, {"role": "system", "content": "\n\n".join(opening)})
        if closing or turns[-1]["role"] != "user":
            add_turn(turns, "user", "\n\n".join(closing or [_CONTINUE_PROMPT]))
        if self.images:
            parts: list[dict[str, Any]] = []
            for name, address in self.images:
                parts += [{"type": "text", "text": name}, {"type": "image_url", "image_url": {"url": address}}]
            turns[-1]["content"] = [*parts, {"type": "text", "text": turns[-1]["content"]}]
        return turns + deepcopy(list(self.follow_up))

    def _split_instructions(self) -> tuple[list[str], list[str]]:
        """What goes before the chat, and what after it. The latter ends with a piece of the prompt."""
        character_count, parts = self.front or ((0, 0) if self.prompt_last else (len(self.prompt), len(self.context)))
        head, tail = self.prompt[:character_count], self.prompt[character_count:].lstrip()
        if not (self.prompt_last or tail or self.context[parts:]):
            return [head, *self.context], []
        return [*filter(None, [head]), *self.context[:parts]], [*self.context[parts:], tail or _CONTINUE_PROMPT]

    def get_fixed_prefix(self) -> str:
        """The beginning of the system message that holds no user's words, which a model may cache on disk."""
        opening, _ = self._split_instructions()
        head = self.prompt[: self.front[0]] if self.front else self.prompt
        if self.prompt_last or not head:
            return ""
        if len(head) <= self.fixed_length and opening == [head]:
            return str(self.messages[0]["content"])
        return head[: self.fixed_length]

    def readable(self) -> list[tuple[str, str]]:
        """The role and the text of each message, for people."""
        return [(turn["role"], as_text(turn)) for turn in self.messages]

    def followed_by(self, *turns: Turn) -> Request:
        return replace(self, follow_up=(*self.follow_up, *turns))

    def __repr__(self) -> str:
        return "\n\n".join(f"[{role}]\n{text}" for role, text in self.readable())

    def _repr_html_(self) -> str:
        return render_html_table((), self.readable())
