"""Read submitted files, directories and zip archives. An unreadable file is kept, with its error message."""

import io
import os
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path, PurePosixPath

from lessonflow._util.surrogates import replace_surrogates
from lessonflow.errors import FileError
from lessonflow.files.blobs import Blob
from lessonflow.files.content import Content, UnreadableError, join_notes
from lessonflow.files.formats import get_suffix
from lessonflow.files.library import LibraryFile
from lessonflow.files.limits import MAX_BYTES, MAX_CHARACTERS, check_limit
from lessonflow.files.reading import (
    check_container,
    read_content,
    validate_content,
    validate_file,
    wrap_file_errors,
    wrap_parser_errors,
)
from lessonflow.languages import Phrase
from lessonflow.submissions.owners import MOODLE_PATH

SubmissionSource = str | PathLike[str] | LibraryFile | Content

MAX_FILES = 10_000
MAX_ZIP_BYTES = 1_000_000_000
MAX_TOTAL_BYTES = 2_000_000_000
MAX_ZIP_DEPTH = 3
_SYSTEM_FILE = re.compile(r"(?i)(^|/)(__MACOSX(/|$)|\.(?!\.?/)|~\$|(thumbs\.db|desktop\.ini)$)")


def validate_submission_size(name: str, size: int) -> None:
    """Validate an upload's size before it is read. Any suffix is accepted."""
    with wrap_file_errors(name):
        check_limit(size, MAX_ZIP_BYTES if get_suffix(name) == ".zip" else MAX_BYTES, "bytes")


def read_sources(sources: SubmissionSource | Sequence[SubmissionSource]) -> list[Content]:
    source_list = [sources] if isinstance(sources, str | PathLike | LibraryFile | Content) else list(sources)
    paths = {
        source: Path(source).expanduser().absolute() for source in source_list if isinstance(source, str | PathLike)
    }
    name_counts, unpacker, files = Counter(path.name for path in set(paths.values())), _Unpacker(), []
    for source in source_list:
        if isinstance(source, str | PathLike):
            path = paths[source]
            # If file names collide, the parent directory identifies the learner.
            includes_parent = name_counts[path.name] > 1 or MOODLE_PATH.match(path.parent.name)
            files += unpacker.read_path(path, f"{path.parent.name}/{path.name}" if includes_parent else path.name)
        else:
            files += read_submission_files(source)
    return files


def read_submission_files(source: SubmissionSource, data: bytes | None = None) -> list[Content]:
    """Read the file, directory or zip at `source`, or `data` under that name. Files are named by relative path."""
    if isinstance(source, Content):
        return [source]
    if isinstance(source, LibraryFile):
        return _Unpacker().read_path(source.path, source.name)
    if data is None:
        return read_sources(source)
    return _Unpacker().read_bytes(_normalize_path(os.fspath(source)), data)


class _Unpacker:
    """Accumulates totals, so that the limits apply to nested zip archives together."""

    def __init__(self) -> None:
        self._file_count = self._byte_count = self._character_count = 0

    def read_path(self, path: Path, name: str) -> list[Content]:
        with wrap_file_errors(name := _normalize_path(name)):
            if path.is_dir():
                return list(self._read_directory(path, name))
            if get_suffix(name) == ".zip":
                return list(self._read_zip(name, _open_zip(name, path), 1))
            self._add_to_totals([size := path.stat().st_size])
            return list(self._read_file(name, size, path.read_bytes, 0))

    def read_bytes(self, name: str, data: bytes) -> list[Content]:
        with wrap_file_errors(name):
            if get_suffix(name) == ".zip":
                return list(self._read_zip(name, _open_zip(name, io.BytesIO(data)), 1))
            return [] if _SYSTEM_FILE.search(name) else list(self._read_file(name, len(data), lambda: data, 0))

    def _add_to_totals(self, sizes: list[int]) -> None:
        self._file_count += len(sizes)
        self._byte_count += sum(sizes)
        check_limit(self._file_count, MAX_FILES, "files")
        check_limit(self._byte_count, MAX_TOTAL_BYTES, "bytes when unpacked")

    def _read_directory(self, root: Path, name: str) -> Iterator[Content]:
        paths: dict[str, Path] = {}
        for path in root.rglob("*"):
            if not _SYSTEM_FILE.search(entry_path := path.relative_to(root).as_posix()):
                self._add_to_totals([path.stat().st_size] if path.is_file() else [])
                paths[_normalize_path(f"{name}/{entry_path}") + "/" * (not path.is_file())] = path
        for entry_path in _sort_leaf_paths(list(paths)):
            size = 0 if entry_path.endswith("/") else paths[entry_path].stat().st_size
            yield from self._read_file(entry_path, size, paths[entry_path].read_bytes, 0)

    def _read_zip(self, name: str, archive: zipfile.ZipFile, depth: int) -> Iterator[Content]:
        with archive:
            entries: dict[str, list[zipfile.ZipInfo]] = {}  # A zip archive can contain duplicate names.
            for entry in archive.infolist():
                if not _SYSTEM_FILE.search(entry_path := _decode_entry_name(entry)):
                    entries.setdefault(
                        _normalize_path(f"{name}/{entry_path}") + "/" * entry_path.endswith("/"), []
                    ).append(entry)
            leaf_entries = [
                (entry_path, entry) for entry_path in _sort_leaf_paths(list(entries)) for entry in entries[entry_path]
            ]
            self._add_to_totals([entry.file_size for _, entry in leaf_entries])
            if not leaf_entries:
                yield from self._read_file(f"{name}/", 0, bytes, depth)
            for entry_path, entry in leaf_entries:
                yield from self._read_file(entry_path, entry.file_size, partial(archive.read, entry), depth)

    def _read_file(self, name: str, size: int, load_bytes: Callable[[], bytes], depth: int) -> Iterator[Content]:
        file_name, data = PurePosixPath(name).name, b""
        try:
            validate_submission_size(file_name, size)
            with wrap_parser_errors(file_name):
                if not size:
                    raise UnreadableError(Phrase("file.empty"))
                data = load_bytes()
                if get_suffix(name) == ".zip" and depth >= MAX_ZIP_DEPTH:
                    raise UnreadableError(Phrase("work.tooDeep"))
            result = (
                _open_zip(file_name, io.BytesIO(data))
                if get_suffix(name) == ".zip"
                else _read_submitted_content(file_name, data)
            )
        except FileError as error:
            result = Content(file_name, [("", "")], problem=error.args[0])
        if isinstance(result, zipfile.ZipFile):
            yield from self._read_zip(name, result, depth + 1)
        else:
            self._character_count += len(result.text)
            check_limit(self._character_count, MAX_CHARACTERS * 10, "characters")
            yield replace(
                result,
                name=name,
                original=result.original or (Blob.from_bytes(data) if 0 < len(data) <= MAX_BYTES else None),
            )


def _read_submitted_content(name: str, data: bytes) -> Content:
    file_format = validate_file(name, len(data))
    if file_format.content_type == "table":
        with wrap_parser_errors(name):
            check_container(data)
            workbook = file_format.read_workbook(data)
            parts = validate_content(workbook.to_content(name)).parts
            return Content(
                name, parts, note=join_notes([workbook.note]), sheets=[sheet for sheet, _ in workbook.sheets]
            )
    content = read_content(name, data)
    if content.image_blob:
        return replace(content, parts=[("", "[picture 1]")], image_blob=None, pictures=[content.image_blob])
    return content


def _open_zip(name: str, file: Path | io.BytesIO) -> zipfile.ZipFile:
    if isinstance(file, Path):
        file.stat()  # Report a missing zip archive as missing, not as broken.
    with wrap_parser_errors(name):
        return zipfile.ZipFile(file)


def _decode_entry_name(entry: zipfile.ZipInfo) -> str:
    """Without the UTF-8 flag, names are UTF-8 if written on macOS, and code page 850 if written on Windows."""
    name = entry.filename.replace("\\", "/")
    if entry.flag_bits & 0x800:
        return name
    with suppress(UnicodeError):
        return name.encode("cp437").decode()
    return name.encode("cp437", "replace").decode("cp850")


def _normalize_path(name: str) -> str:
    parts = unicodedata.normalize("NFC", replace_surrogates(name)).split("/")
    return "/".join(part for part in parts if part not in ("", ".", ".."))


def _sort_leaf_paths(names: list[str]) -> list[str]:
    """Return the files and the empty directories in natural order, with page 2 before page 10."""
    nonempty_directories = {name[: slash.end()] for name in names for slash in re.finditer("/(?=.)", name)}
    return sorted(
        (name for name in names if name not in nonempty_directories),
        key=lambda name: re.sub(r"\d+", lambda number: number[0].zfill(12), name.casefold()),
    )
