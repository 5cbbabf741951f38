"""Estimate the time that the embedded model still needs, from its measured token rates."""

from dataclasses import dataclass, field
from math import ceil
from typing import Any

from lessonflow.languages import Phrase
from lessonflow.models.protocol import Listener

MIN_NOTICE_SECONDS = 3
_MIN_NOTICE_TOKENS = 256
_MIN_SAMPLE_TOKENS = 8


@dataclass
class TokenRates:
    """The latest measurements, in tokens per second. 0 if there is none yet."""

    read: float = 0
    write: float = 0
    output_tokens: dict[str, int] = field(default_factory=dict)
    """The length of each node's previous reply."""


def _round_seconds(seconds: float) -> int:
    """Round up to a step that claims no more precision than the estimate has."""
    step = 5 if seconds > 10 else 1
    return ceil(seconds / step) * step


class ProgressReporter:
    """Turns the chunks of one reply into notices for `listener`, and updates `rates`."""

    def __init__(self, rates: TokenRates, listener: Listener, node: str, *, is_streamed: bool) -> None:
        """For a reply that `is_streamed`, the estimate ends at its first word."""
        self._rates, self._listener = rates, listener
        self._expected_tokens = 0 if is_streamed else rates.output_tokens.get(node, 0)
        self._is_streamed = is_streamed
        self._written_tokens = 0
        self._notice: tuple[str, float | None] = ("", None)
        self.pending_tokens = 0
        """The tokens that remain to be read after the current request to llama.cpp."""

    def add_chunk(self, chunk: dict[str, Any]) -> None:
        if (timings := chunk.get("timings")) and timings["predicted_n"] >= _MIN_SAMPLE_TOKENS // 2:
            self._rates.write = timings["predicted_per_second"]
        if not (progress := chunk.get("prompt_progress")):
            self._written_tokens += 1
            self._report_writing()
        elif not self._written_tokens:
            self._report_reading(progress)

    def finish_prefix(self) -> None:
        self.pending_tokens = self._written_tokens = 0

    def clear_notice(self) -> None:
        self._set_notice("", None)

    def _report_reading(self, progress: dict[str, Any]) -> None:
        read_tokens = progress["processed"] - progress["cache"]
        total_tokens = progress["total"] - progress["cache"] + self.pending_tokens
        if read_tokens >= _MIN_SAMPLE_TOKENS and progress["time_ms"]:
            self._rates.read = 1000 * read_tokens / progress["time_ms"]
        if read_tokens >= total_tokens:
            return
        fraction = read_tokens / total_tokens
        if self._rates.read:
            seconds = (total_tokens - read_tokens) / self._rates.read + self._get_writing_seconds()
            if seconds >= MIN_NOTICE_SECONDS or self._notice[0]:
                self._set_notice(Phrase("local.readingFor", seconds=_round_seconds(seconds)), fraction)
                return
        if total_tokens >= _MIN_NOTICE_TOKENS:
            self._set_notice(Phrase("local.reading"), fraction)

    def _report_writing(self) -> None:
        if self.pending_tokens:
            return
        if self._is_streamed:
            self.clear_notice()
        elif (seconds := self._get_writing_seconds()) >= MIN_NOTICE_SECONDS:
            self._set_notice(Phrase("local.writingFor", seconds=_round_seconds(seconds)), None)
        elif self._notice[0]:
            self._set_notice(Phrase("local.writing"), None)

    def _get_writing_seconds(self) -> float:
        remaining_tokens = max(self._expected_tokens - self._written_tokens, 0)
        return remaining_tokens / self._rates.write if self._rates.write else 0

    def _set_notice(self, message: str, fraction: float | None) -> None:
        if (message, fraction) != self._notice:
            self._notice = (message, fraction)
            self._listener.notice(message, fraction)
