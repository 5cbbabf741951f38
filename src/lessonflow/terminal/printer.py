"""Print a run's replies and notices to a terminal as they stream."""

import re
import sys
import threading

import click

from lessonflow.engine import Run
from lessonflow.languages import translate

_CONTROL_CHARACTERS = re.compile(r"[\0-\x08\x0b-\x1f\x7f-\x9f]")


def strip_control_characters(text: str) -> str:
    """Strip control characters, so that text from a model or a file cannot inject terminal escape sequences."""
    return _CONTROL_CHARACTERS.sub("", text)


class RunPrinter:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._printed_count = (
            max(len(run.messages) - 2, 0) if any(message.role == "user" for message in run.messages) else 0
        )
        self._streamed_text = ""
        self._notice = ""
        self._lock = threading.Lock()
        run.changed.connect(self.print_updates)

    def print_updates(self) -> None:
        with self._lock:
            snapshot = self._run.snapshot()
            self._print_notice(
                strip_control_characters(translate(snapshot.stream.notice, snapshot.version.definition.language))
            )
            for message in snapshot.messages[self._printed_count :]:
                self._printed_count += 1
                if message.role == "assistant":
                    self._extend_reply(
                        message.text if message.text != self._streamed_text.strip() else self._streamed_text
                    )
                    self._extend_reply("")
            self._extend_reply(snapshot.stream.text)

    def _extend_reply(self, text: str) -> None:
        """Print the suffix that `text` adds to the current reply. If it is no continuation, start a new reply."""
        if not text.startswith(self._streamed_text):
            click.echo("\n")
            self._streamed_text = ""
        click.echo(strip_control_characters(text[len(self._streamed_text) :]), nl=False)
        self._streamed_text = text

    def _print_notice(self, notice: str) -> None:
        if sys.stderr.isatty() and notice != self._notice:
            click.echo(f"\r\x1b[K{notice}", nl=False, err=True)
        elif notice and notice[:12] != self._notice[:12]:
            click.echo(notice, err=True)
        self._notice = notice
