"""Strip tagged reasoning, such as <think>...</think>, from a complete or streaming reply."""

import re

from lessonflow.models.protocol import Listener

_CLOSING_TAGS = {f"<{name}>": f"</{name}>" for name in ("think", "thinking", "thought", "reasoning")} | {
    "[THINK]": "[/THINK]"
}
"""By opening tag."""
_TAGS = [*_CLOSING_TAGS, *_CLOSING_TAGS.values()]
_TAG_PATTERN = re.compile("|".join(map(re.escape, _TAGS)))
_MAX_TAG_LENGTH = max(map(len, _TAGS))


class ReasoningFilter:
    """Forwards reply text to a listener. A tag in a code span or a JSON reply stays text, as it may quote a learner."""

    def __init__(self, listener: Listener, *, starts_in_reasoning: bool = False) -> None:
        """`starts_in_reasoning` buffers text up to the closing tag, for chat templates that emit the opening tag."""
        self._listener = listener
        self._is_buffering = starts_in_reasoning
        self.has_unmatched_closing_tag = False
        self._reply_parts: list[str] = []
        self._partial_tag = ""
        self._reasoning_parts: list[str] = []
        self._expected_closing_tag = ""
        self._backtick_count = 0

    def add_text(self, delta: str) -> None:
        text, position = self._partial_tag + delta, 0
        if "<" not in text and "[" not in text:
            self._append_text(text)
            return
        for match in _TAG_PATTERN.finditer(text):
            self._append_text(text[position : match.start()])
            self._handle_tag(match[0])
            position = match.end()
        starts = range(max(position, len(text) - _MAX_TAG_LENGTH), len(text))
        tag_start = next((start for start in starts if any(tag.startswith(text[start:]) for tag in _TAGS)), len(text))
        self._append_text(text[position:tag_start])
        self._partial_tag = text[tag_start:]

    def flush_text(self) -> str:
        """Forward any buffered text, and return the whole reply."""
        self._append_text(self._partial_tag)
        if self._expected_closing_tag and self._reply_parts:  # An unclosed tag in mid-reply is literal text.
            self._expected_closing_tag = ""
            self._append_text("".join(self._reasoning_parts))
        text = "".join(self._reply_parts)
        if self._is_buffering and text:
            self._listener.text(text)
        return text

    def _handle_tag(self, tag: str) -> None:
        is_json_reply = bool(self._reply_parts) and self._reply_parts[0].startswith("{")
        if tag == self._expected_closing_tag:
            self._expected_closing_tag, self._reasoning_parts = "", []
        elif self._expected_closing_tag or self._backtick_count % 2 or is_json_reply:
            self._append_text(tag)
        elif tag in _CLOSING_TAGS:
            self._expected_closing_tag, self._reasoning_parts = _CLOSING_TAGS[tag], [tag]
            self._is_buffering = self._is_buffering and bool(self._reply_parts)
        else:
            self._reply_parts, self._backtick_count = [], 0
            self._is_buffering, self.has_unmatched_closing_tag = False, True
            self._listener.restart()

    def _append_text(self, text: str) -> None:
        if self._expected_closing_tag:
            self._reasoning_parts.append(text)
        elif text := text if self._reply_parts else text.lstrip():
            self._reply_parts.append(text)
            self._backtick_count += text.count("`")
            if not self._is_buffering:
                self._listener.text(text)


def strip_reasoning(text: str) -> str:
    if not _TAG_PATTERN.search(text):
        return text.lstrip()
    reasoning_filter = ReasoningFilter(Listener())
    reasoning_filter.add_text(text)
    return reasoning_filter.flush_text()
