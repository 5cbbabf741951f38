"""The storage interface that lets a draft survive a restart of its process."""

from typing import Any, NamedTuple


class DraftValues(NamedTuple):
    question_id: str | None
    """The ID of the message that the values answer."""
    values: dict[str, Any]
    edited_value: Any


class DraftFile(NamedTuple):
    key: str
    group: str
    name: str
    data: bytes


class DraftStore:
    """The default store saves nothing: in a notebook, a draft lasts as long as the kernel."""

    def load_values(self) -> DraftValues | None:
        return None

    def save_values(self, values: DraftValues) -> None:
        pass

    def load_files(self) -> list[DraftFile]:
        return []

    def save_file(self, file: DraftFile) -> None:
        """Called on a worker thread."""

    def remove_files(self, keys: list[str]) -> None:
        pass
