"""Find, read and write workflow files."""

import codecs
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from lessonflow._util.disk import decode_text, get_bundled_directory, write_atomically
from lessonflow.errors import WorkflowError, format_suggestion
from lessonflow.languages import Phrase
from lessonflow.workflow.version import MAX_BYTES, TOO_LARGE_MESSAGE
from lessonflow.workflow.yaml.tree import join_surrogates

WORKFLOW_SUFFIXES = (".yaml", ".yml", ".json")


class ChangedOnDiskError(WorkflowError):
    """The file has changed since it was read, and saving would overwrite that change."""


class MissingOnDiskError(ChangedOnDiskError):
    """The file has been renamed, moved or deleted, and saving would recreate it."""


@dataclass(frozen=True)
class FileContent:
    """A file's content when it was last read or written."""

    data: bytes
    text: str

    def encode(self, text: str) -> bytes:
        """Encode `text` as UTF-8 with this file's line endings. Unchanged text keeps its original bytes."""
        if text == self.text:
            return self.data
        if b"\r\n" in self.data:
            text = text.replace("\n", "\r\n")
        return text.encode("utf-8-sig" if self.data.startswith(codecs.BOM_UTF8) else "utf-8")


def list_presets() -> dict[str, Path]:
    return {
        path.stem: path for path in sorted(get_bundled_directory("presets").glob("*.yaml"), key=lambda path: path.stem)
    }


def read_workflow_file(path: Path) -> FileContent:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        sibling_names = [other.name for other in path.parent.glob("*") if other.suffix.lower() in WORKFLOW_SUFFIXES]
        raise WorkflowError(
            f"There is no such file or preset.{format_suggestion(path.name, [*list_presets(), *sibling_names])}"
        ) from None
    except OSError as error:
        raise WorkflowError(f"The file cannot be read: {error.strerror}.") from None
    if data.startswith(b"PK\x03\x04"):
        raise WorkflowError("This is a zip file, not a workflow. Open a packed one with lessonflow.unpack().")
    if len(data) > MAX_BYTES:
        raise WorkflowError(TOO_LARGE_MESSAGE)
    return FileContent(data, join_surrogates(decode_text(data).replace("\r\n", "\n").replace("\r", "\n")))


def get_part_path(directory: Path, file_name: str) -> Path:
    """Return the path of a sub-workflow's file, which must be directly in `directory`."""
    path = directory / file_name
    is_plain_name = PureWindowsPath(file_name).name == file_name and file_name.isprintable()
    if (
        not is_plain_name
        or path.suffix.lower() not in WORKFLOW_SUFFIXES
        or path.resolve().parent != directory.resolve()
    ):
        raise WorkflowError(Phrase("part.outside"))
    return path


def read_part_file(directory: Path, file_name: str) -> str:
    if not (path := get_part_path(directory, file_name)).is_file():
        raise WorkflowError(Phrase("part.missing"))
    return read_workflow_file(path).text


def write_workflow_file(path: Path, content: FileContent, expected_data: bytes | None) -> None:
    """Write `content`, unless the file no longer contains `expected_data`. None skips that check."""
    try:
        if expected_data is not None and not path.exists():
            raise MissingOnDiskError(Phrase("edit.missing", name=path.name))
        if expected_data is not None and path.read_bytes() not in (expected_data, content.data):
            raise ChangedOnDiskError(Phrase("edit.changed", name=path.name))
        write_atomically(path, content.data)
    except OSError as error:
        raise WorkflowError(f"{path} could not be saved: {error.strerror}.") from None
