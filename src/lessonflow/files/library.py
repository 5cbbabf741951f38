"""The library of uploaded files in the working directory."""

import builtins
import hashlib
import json
import threading
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from lessonflow._util.disk import ensure_private_directory, write_atomically
from lessonflow.errors import FileError
from lessonflow.files.content import Content
from lessonflow.files.reading import read_path, validate_file, wrap_file_errors
from lessonflow.files.unique_names import UniqueNames

_write_lock = threading.Lock()


@dataclass(frozen=True)
class LibraryFile:
    """A file in the `Library`.

    Attributes:
        id: The identifier, derived from the content and the original name.
        name: The file name, unique within the library.
        size: The size in bytes.
    """

    id: str
    name: str
    size: int
    path: Path
    """The path of the stored bytes. Files with the same content share it."""

    def read(self) -> Content:
        """Parse the file.

        Returns:
            The content, with its `name`, its `text` and, for a table, its `rows`.

        Raises:
            FileError: The file has been deleted or cannot be read.
        """
        return read_path(self.path, self.name)


class Library:
    """The uploaded files in `.lessonflow/files`. `run.submit` accepts them wherever it accepts a path."""

    def __init__(self) -> None:
        self._directory = ensure_private_directory("files")

    def add(self, source: str | PathLike[str], data: bytes | None = None) -> LibraryFile:
        """Add a file. Adding the same content under the same name again returns the existing file.

        Args:
            source: The path of the file or, if `data` is passed, its name.
            data: The bytes of the file. By default they are read from `source`.

        Returns:
            The stored file. If another file has its name, it is numbered, as in "essay (2).docx".

        Raises:
            FileError: The file is missing, too large, in an unsupported format or unreadable.
        """
        name = Path(source).name
        if data is None:
            with wrap_file_errors(name):
                validate_file(name, Path(source).stat().st_size)
                data = Path(source).read_bytes()
        digest = hashlib.sha256(data).hexdigest()[:32]
        file_id = hashlib.sha256(f"{digest}{name}".encode()).hexdigest()[:16]
        with _write_lock, wrap_file_errors(name):
            if not (metadata_path := self._directory / f"{file_id}.json").exists():
                unique_name = UniqueNames(file.name for file in self.list()).reserve_name(
                    Path(name).stem, Path(name).suffix
                )
                if not (self._directory / digest).exists():
                    write_atomically(self._directory / digest, data)
                write_atomically(metadata_path, json.dumps([unique_name, len(data), digest]).encode())
            file = self._load_metadata(metadata_path)
        try:
            file.read()
        except FileError:
            self.delete(file)
            raise
        return file

    def list(self) -> builtins.list[LibraryFile]:
        """List the library's files.

        Returns:
            The files, sorted by name regardless of letter case.
        """
        return sorted(map(self._load_metadata, self._directory.glob("*.json")), key=lambda file: file.name.lower())

    def _load_metadata(self, metadata_path: Path) -> LibraryFile:
        name, size, digest = json.loads(metadata_path.read_bytes())
        return LibraryFile(metadata_path.stem, name, size, self._directory / digest)

    def delete(self, file: LibraryFile) -> None:
        """Delete a file. Runs that used it keep their own copy.

        Args:
            file: A file from `add` or `list`. Nothing happens if it has already been deleted.
        """
        with _write_lock:
            (self._directory / f"{file.id}.json").unlink(missing_ok=True)
            if all(other.path != file.path for other in self.list()):
                file.path.unlink(missing_ok=True)
