"""A workflow with its documents as one zip file."""

import io
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath

from lessonflow._util.disk import decode_text
from lessonflow._util.redaction import redact_secrets
from lessonflow.errors import FileError, WorkflowError
from lessonflow.files.formats import get_suffixes
from lessonflow.files.limits import MAX_BYTES, MAX_UNPACKED_BYTES, check_limit
from lessonflow.files.reading import resolve_workflow_path, wrap_file_errors
from lessonflow.tools import trust
from lessonflow.workflow import file
from lessonflow.workflow.definition import Definition
from lessonflow.workflow.editing.editable_workflow import EditableWorkflow
from lessonflow.workflow.schema import normalize_nfc
from lessonflow.workflow.version import MAX_BYTES as MAX_WORKFLOW
from lessonflow.workflow.version import ReadPart, Version

MAX_ENTRIES = 5_000
MAX_CANDIDATES = 100
_SERVER_SECRET_PATTERN = re.compile(r"(?i)(key|token|secret|password)[= ]+[\w.~+/-]{16,}")


def _list_definitions(version: Version) -> list[Definition]:
    return [scope.definition for scope in version.scopes.values()]


def _list_referenced_files(version: Version) -> list[str]:
    groups = ((*part.documents, *part.images, part.curriculum) for part in _list_definitions(version))
    return list({name: None for names in groups for name in names if name})


def get_archive_name(flow: EditableWorkflow) -> str:
    return f"{_get_file_stem(flow)}.zip"


def _get_file_stem(flow: EditableWorkflow) -> str:
    return flow.path.stem if flow.path else "-".join(re.findall(r"\w+", flow.name.lower())) or "workflow"


def write_archive(flow: EditableWorkflow) -> bytes:
    flow.reload_parts()
    version, buffer = flow.version, io.BytesIO()
    for file_name, reason in (entry for scope in version.scopes.values() for entry in scope.part_errors.items()):
        raise WorkflowError(f"{file_name}: {reason}")
    for name, server in (entry for part in _list_definitions(version) for entry in part.mcp_servers.items()):
        if redact_secrets(entry := trust.describe_server(server)) != entry or _SERVER_SECRET_PATTERN.search(entry):
            raise WorkflowError(
                f'The MCP server "{name}" seems to contain a key. Remove it before you share the workflow.'
            )
    workflow_name = f"{_get_file_stem(flow)}{flow.path.suffix if flow.path else '.yaml'}"
    while workflow_name in version.part_texts:
        workflow_name = f"main-{workflow_name}"
    paths = dict(iter_referenced_files(version, flow.directory))
    with wrap_file_errors(flow.name), zipfile.ZipFile(buffer, "w") as archive:
        check_limit(sum(path.stat().st_size for path in paths.values()), MAX_UNPACKED_BYTES, "bytes of documents")
        for name, data in [
            (workflow_name, flow.text.encode()),
            *((name, text.encode()) for name, text in version.part_texts.items()),
            *((name, path.read_bytes()) for name, path in paths.items()),
        ]:
            if redact_secrets(text := data.decode("latin-1"), match_formats=False) != text:
                raise WorkflowError(f"{name} contains one of your keys. Remove it before you share the workflow.")
            archive.writestr(name, data)
    return buffer.getvalue()


def iter_referenced_files(version: Version, directory: Path) -> Iterator[tuple[str, Path]]:
    """Yield the relative name and the path of each document, image and curriculum file, also of its parts."""
    for name in _list_referenced_files(version):
        path = resolve_workflow_path(directory, name)
        if not _is_safe_relative_path(name):
            raise FileError(f"{name} must be a path inside the workflow's directory, such as notes/levers.pdf.")
        # A curriculum can be a directory, of which only the JSON files are read.
        for entry in [f"{name}/{child.name}" for child in sorted(path.glob("[!.]*.json"))] if path.is_dir() else [name]:
            if _is_archivable(Path(entry)):
                yield PurePosixPath(entry).as_posix(), resolve_workflow_path(directory, entry)


def _is_safe_relative_path(name: str) -> bool:
    """Whether `name` stays inside its directory on every operating system, and is not hidden."""
    path = PureWindowsPath(name)
    return not path.anchor and ":" not in name and not any(part.startswith(".") for part in path.parts)


def read_archive(name: str, data: bytes, parent: Path) -> Path:
    """Extract a zip file or copy a workflow file into a new directory under `parent`. Return the workflow's path."""
    with wrap_file_errors(name), tempfile.TemporaryDirectory(prefix=".", dir=parent) as temporary_directory:
        check_limit(len(data), MAX_UNPACKED_BYTES, "bytes")
        (staging_directory := Path(temporary_directory, "new")).mkdir()
        if Path(name).suffix.lower() in file.WORKFLOW_SUFFIXES:
            workflow_name = PureWindowsPath(name).name.lstrip(".")
            (staging_directory / workflow_name).write_bytes(data)
        else:
            try:
                workflow_name = _extract_workflow(zipfile.ZipFile(io.BytesIO(data)), staging_directory)
            except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
                raise FileError(f"{name} is not a packed workflow, or is broken or locked ({error}).") from None
        version = _read_version(staging_directory / workflow_name)
        stem = Path(workflow_name).stem
        candidate_paths = (parent / (stem if number == 1 else f"{stem}-{number}") for number in count(1))
        directory = staging_directory.rename(next(path for path in candidate_paths if not path.exists()))
    for server in (server for part in _list_definitions(version) for server in part.mcp_servers.values()):
        if server.command:
            # An approval may remain from a deleted workflow that had the same directory.
            trust.revoke_approval(server, directory)
    return directory / workflow_name


def _read_version(path: Path, read_part: ReadPart | None = None) -> Version:
    try:
        version = Version(file.read_workflow_file(path).text)
        return version.with_parts(read_part or partial(file.read_part_file, path.parent), path.name)
    except WorkflowError as error:
        raise WorkflowError(f"{path.name}: {error}") from None


def _extract_workflow(archive: zipfile.ZipFile, directory: Path) -> str:
    """Extract only the workflow and the files that it references, which may be inside a top-level directory."""
    check_limit(len(archive.infolist()), MAX_ENTRIES, "files")
    check_limit(sum(entry.file_size for entry in archive.infolist()), MAX_UNPACKED_BYTES, "bytes when unpacked")
    entries = {
        PurePosixPath(normalize_nfc(_decode_entry_name(entry))): entry
        for entry in archive.infolist()
        if not entry.is_dir() and _is_safe_relative_path(entry.filename)
    }
    candidates = [
        path for path in entries if path.suffix.lower() in file.WORKFLOW_SUFFIXES and ".cases." not in path.name
    ]
    if not candidates:
        raise WorkflowError("The archive contains no workflow file.")
    # `write_archive` puts the workflow first, but another program may have packed its directory.
    called_names = {name for path in candidates[:MAX_CANDIDATES] for name in _list_called_files(archive, entries[path])}
    workflow_path = min(
        candidates, key=lambda path: (len(path.parts), path.name in called_names, path.suffix.lower() == ".json")
    )

    def extract_file(path: PurePosixPath, max_bytes: int) -> None:
        check_limit(entries[path].file_size, max_bytes, f"bytes in {path.name}")
        (target := directory / path.relative_to(workflow_path.parent)).parent.mkdir(parents=True, exist_ok=True)
        with archive.open(entries[path]) as source, target.open("wb") as destination:
            shutil.copyfileobj(source, destination)

    def extract_part(file_name: str) -> str:
        file.get_part_path(directory, file_name)
        if (path := workflow_path.parent / normalize_nfc(file_name)) in entries:
            extract_file(path, MAX_WORKFLOW)
        return file.read_part_file(directory, normalize_nfc(file_name))

    extract_file(workflow_path, MAX_WORKFLOW)
    referenced_paths = {
        workflow_path.parent / normalize_nfc(name)
        for name in _list_referenced_files(_read_version(directory / workflow_path.name, extract_part))
    }
    for path in entries:
        if path != workflow_path and referenced_paths & {path, path.parent} and _is_archivable(path):
            extract_file(path, MAX_BYTES)
    return workflow_path.name


def _list_called_files(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> list[str]:
    with suppress(WorkflowError):
        if entry.file_size <= MAX_WORKFLOW and b"subworkflow" in (data := archive.read(entry)):
            return list(Version(decode_text(data)).definition.called_files)
    return []


def _decode_entry_name(entry: zipfile.ZipInfo) -> str:
    """macOS encodes names as UTF-8 without setting the UTF-8 flag."""
    return entry.filename if entry.flag_bits & 0x800 else decode_text(entry.filename.encode("cp437"))


def _is_archivable(path: PurePath) -> bool:
    """Excludes programs, run stores and recordings."""
    return path.suffix.lower() in (*get_suffixes(), ".json")
