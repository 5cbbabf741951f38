"""Read a file in any registered format, or raise a `FileError` with its name and the cause."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from lessonflow._util.logging import get_logger
from lessonflow.errors import FileError
from lessonflow.files.blobs import Blob
from lessonflow.files.content import Content, Row, UnreadableError
from lessonflow.files.formats import FileFormat, find_format, get_suffix, get_suffixes
from lessonflow.files.limits import MAX_BYTES, MAX_CHARACTERS, MAX_UNPACKED_BYTES, check_limit
from lessonflow.languages import Phrase

logger = get_logger(__name__)

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"


def is_image(name: str) -> bool:
    return bool((file_format := find_format(name)) and file_format.content_type == "image")


@contextmanager
def wrap_file_errors(name: str) -> Iterator[None]:
    """Convert an `UnreadableError` or `OSError` to a `FileError` whose message starts with `name`."""
    try:
        yield
    except UnreadableError as error:
        raise FileError(Phrase("file.named", name=name, complaint=error.args[0])) from error.__cause__
    except OSError as error:
        message = Phrase("file.cannotOpen", cause=error.strerror or str(error))
        raise FileError(Phrase("file.named", name=name, complaint=message)) from None


def validate_file(name: str, size: int) -> FileFormat:
    """Validate a file's suffix and size before it is read, and return its format."""
    with wrap_file_errors(name):
        if (file_format := find_format(name)) is None:
            raise UnreadableError(Phrase("file.unknownFormat", suffixes=", ".join(get_suffixes())))
        check_limit(size, MAX_BYTES, "bytes")
        if not size:
            raise UnreadableError(Phrase("file.empty"))
    return file_format


@contextmanager
def wrap_parser_errors(name: str) -> Iterator[None]:
    """Convert any parser exception to a `FileError`, because parsers' own messages do not help a teacher."""
    with wrap_file_errors(name):
        try:
            yield
        except UnreadableError, FileError:
            raise
        except Exception as error:
            logger.debug("Parsing a %s file failed.", get_suffix(name), exc_info=True)
            cause = f"{type(error).__name__} {error}".lower()
            if "password" in cause or "encrypted" in cause:
                raise UnreadableError(Phrase("file.locked")) from None
            raise UnreadableError(Phrase("file.broken", suffix=get_suffix(name))) from error


def check_container(data: bytes) -> None:
    """Reject an encrypted Office file, and a zip container that exceeds the limit on unpacked bytes."""
    if data.startswith(_OLE_SIGNATURE) and "EncryptedPackage".encode("utf-16-le") in data:
        raise UnreadableError(Phrase("file.locked"))
    if data.startswith(b"PK\3\4"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_limit(sum(entry.file_size for entry in archive.infolist()), MAX_UNPACKED_BYTES, "bytes when unpacked")


def read_content(name: str, data: bytes) -> Content:
    file_format = validate_file(name, len(data))
    with wrap_parser_errors(name):
        check_container(data)
        return replace(validate_content(file_format.read_content(name, data)), original=Blob.from_bytes(data))


def validate_content(content: Content) -> Content:
    check_limit(len(content.text), MAX_CHARACTERS, "characters")
    if "\0" in content.text:
        raise UnreadableError(Phrase("file.notText", suffix=get_suffix(content.name)))
    if not (content.has_text or content.is_image_only):
        has_placeholders = any(text.strip() for _, text in content.parts)
        raise UnreadableError(Phrase("file.onlyDrawings" if has_placeholders else "file.noText"))
    return content


def read_cells(name: str, data: bytes) -> list[Row]:
    """Return a table's rows without type inference, for a caller that knows the column types."""
    if not (file_format := find_format(name)) or file_format.content_type != "table":
        raise FileError(f"{name} is not a table. Save it as CSV, Excel or JSON Lines.")
    validate_file(name, len(data))
    with wrap_parser_errors(name):
        check_container(data)
        workbook = file_format.read_workbook(data)
        validate_content(workbook.to_content(name))
        return workbook.get_all_rows()


def read_path(path: Path, name: str | None = None) -> Content:
    """Read the file at `path`. The result is cached until the file or its reader changes."""
    name = name or path.name
    with wrap_file_errors(name):
        file_stat = path.stat()
        file_format = validate_file(name, file_stat.st_size)
        return _read_cached(path.absolute(), name, file_stat.st_size, file_stat.st_mtime_ns, file_format)


@lru_cache(maxsize=64)
def _read_cached(path: Path, name: str, size: int, mtime_ns: int, file_format: FileFormat) -> Content:
    """`size`, `mtime_ns` and `file_format` are only part of the cache key."""
    return read_content(name, path.read_bytes())


def resolve_workflow_path(directory: Path, name: str) -> Path:
    """Resolve `name`, following symbolic links, and require an existing, non-hidden path inside `directory`."""
    path = (directory / name).resolve()
    if not path.is_relative_to(directory.resolve()):
        raise FileError(Phrase("file.outside", name=name))
    if any(part.startswith(".") for part in path.relative_to(directory.resolve()).parts):
        raise FileError(Phrase("file.hidden", name=name))
    if not path.exists():
        raise FileError(Phrase("file.missing", name=name))
    return path
