"""The recording tool."""

from lessonflow.tools.tool import Toolbox, ToolError

MAX_DOCUMENT_LENGTH = 1_000_000


class DocumentRecorder(Toolbox):
    def __init__(self, documents: dict[str, str], item_label: str = "") -> None:
        """`item_label` is appended to each title, so that subagent items cannot overwrite each other's documents."""
        self._documents = documents
        self._item_label = item_label

    async def recording(self, title: str, text: str) -> str:
        """Save a Markdown document that the user can read and edit. A document with the same title is replaced."""
        title = " ".join(title.split())[:200]
        if not title or len(text) > MAX_DOCUMENT_LENGTH:
            raise ToolError(f"A document needs a title, and has at most {MAX_DOCUMENT_LENGTH:,} characters.")
        self._documents[f"{title} ({self._item_label})" if self._item_label else title] = text
        return f'Saved "{title}".'
