"""The documents that a run has recorded."""

from collections.abc import Iterator

from lessonflow._util import background
from lessonflow._util.html_table import render_html_table
from lessonflow._util.surrogates import replace_surrogates
from lessonflow.engine.events import EditEvent
from lessonflow.engine.execution.runner import Runner
from lessonflow.errors import RunError
from lessonflow.languages import Phrase
from lessonflow.tools.recording import MAX_DOCUMENT_LENGTH


class RecordedDocument:
    """A recorded document. Assign to `text` to edit it. Later steps see the edit, and `rewind` reverts it."""

    def __init__(self, runner: Runner, title: str) -> None:
        self._runner = runner
        self._title = title

    @property
    def title(self) -> str:
        return self._title

    @property
    def text(self) -> str:
        return self._runner.log.projection.snapshot.documents[self._title]

    @text.setter
    def text(self, text: str) -> None:
        background.run_blocking(self.awrite(text))

    async def awrite(self, text: str) -> None:
        await background.await_on_loop(self._save_text(text))

    async def _save_text(self, text: str) -> None:
        if not isinstance(text, str) or len(text) > MAX_DOCUMENT_LENGTH:
            raise RunError(Phrase("run.documentTooLong", most=MAX_DOCUMENT_LENGTH))
        await self._runner.save_events(EditEvent(documents={self._title: replace_surrogates(text)}))

    def __repr__(self) -> str:
        return f"# {self.title}\n\n{self.text}"


class Documents:
    """The recorded documents of a run, as `run.documents`, by index or by title."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner

    def _ipython_key_completions_(self) -> list[str]:
        return list(self._runner.log.projection.snapshot.documents)

    def __iter__(self) -> Iterator[RecordedDocument]:
        return (RecordedDocument(self._runner, title) for title in self._ipython_key_completions_())

    def __len__(self) -> int:
        return len(self._runner.log.projection.snapshot.documents)

    def __getitem__(self, key: int | str) -> RecordedDocument:
        return list(self)[key] if isinstance(key, int) else {document.title: document for document in self}[key]

    def __repr__(self) -> str:
        return "\n\n".join(map(repr, self)) or "Nothing has been recorded yet."

    def _repr_html_(self) -> str:
        return (
            render_html_table(("title", "text"), [(document.title, document.text) for document in self])
            if self
            else repr(self)
        )
