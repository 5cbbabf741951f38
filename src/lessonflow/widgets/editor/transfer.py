"""File transfer between the browser and the editor: workflow archives, and a workflow's documents."""

import asyncio
import base64
import re
from collections.abc import Callable
from pathlib import Path, PureWindowsPath

from lessonflow._util.disk import write_atomically
from lessonflow.chat.protocol import action
from lessonflow.engine import Workflow, get_archive_name, read_archive, write_archive
from lessonflow.errors import FileError
from lessonflow.files.formats import get_suffixes
from lessonflow.files.limits import MAX_UNPACKED_BYTES, check_limit
from lessonflow.files.reading import is_image, read_content, validate_file, wrap_file_errors
from lessonflow.files.unique_names import UniqueNames
from lessonflow.languages import Phrase
from lessonflow.widgets.editor.editing import set_listed
from lessonflow.workflow.schema import normalize_nfc


class ChunkedUpload:
    """Reassembles a file that is uploaded in consecutive chunks."""

    def __init__(self) -> None:
        self._received = bytearray()

    def add_chunk(self, size: int, offset: int, chunk: memoryview) -> bytes | None:
        """Store `chunk` at `offset`. Return the whole file once `size` bytes have arrived, and None until then."""
        self._received[offset:] = chunk
        if len(self._received) < size:
            return None
        data, self._received = bytes(self._received), bytearray()
        return data


class WorkflowTransfer:
    def __init__(self, get_flow: Callable[[], Workflow], load_workflow: Callable[[Path], None]) -> None:
        self._get_flow, self._load_workflow = get_flow, load_workflow
        self._workflow_upload, self._document_upload = ChunkedUpload(), ChunkedUpload()

    @action
    async def _download_workflow(self) -> tuple[str, str]:
        """Return the archive's file name and its base64-encoded content."""
        flow = self._get_flow()
        return get_archive_name(flow), base64.b64encode(await asyncio.to_thread(write_archive, flow)).decode()

    @action
    async def _upload_workflow(self, name: str, size: int, offset: int, chunk: memoryview) -> str | None:
        """Receive one chunk. After the last, open the workflow and return its path."""
        with wrap_file_errors(name):
            check_limit(size, MAX_UNPACKED_BYTES, "bytes")
        if (data := self._workflow_upload.add_chunk(size, offset, chunk)) is None:
            return None
        path = await asyncio.to_thread(read_archive, name, data, Path())
        self._load_workflow(path)
        return path.as_posix()

    @action
    async def _upload_document(self, name: str, size: int, offset: int, chunk: memoryview) -> str | None:
        """Receive one chunk. After the last, store a readable file beside the workflow, list it and return its name."""
        flow, name = self._get_flow(), normalize_nfc(PureWindowsPath(name).name.lstrip("."))
        validate_file(name, size)
        if (data := self._document_upload.add_chunk(size, offset, chunk)) is not None:
            name = await asyncio.to_thread(_store_document, flow, name, data)
            with flow.edit():
                _inherit_exclusions(flow, name)
                set_listed(flow, ["images" if is_image(name) else "documents"], name, True)
            return name
        return None

    @action
    async def _upload_image(self, name: str, size: int, offset: int, chunk: memoryview) -> str | None:
        """Like `_upload_document`, but reject a file that is not an image."""
        if not is_image(name):
            raise FileError(Phrase("editor.notImage", name=name))
        return await self._upload_document(name, size, offset, chunk)

    @action
    def _list_directory_files(self, images: bool) -> list[str]:
        """Return the names of the images, or else the documents, in the workflow's directory."""
        paths = self._get_flow().directory.glob("[!.]*")
        suffixes = get_suffixes()
        return sorted(path.name for path in paths if path.suffix.lower() in suffixes and is_image(path.name) == images)


def _get_original_name(name: str) -> str:
    """Return `name` without its suffix and letter case, and without the number that a copy gets."""
    return re.sub(r"( ?\(\d+\))+$", "", Path(name).stem).casefold()


def _inherit_exclusions(flow: Workflow, name: str) -> None:
    """Withhold a newly listed file from each node from which another version of it is withheld."""
    if name in flow.version.definition.resources:
        return
    for node_name, node in flow.nodes.items():
        excluded_names = node.get_excluded_resources()
        if name not in excluded_names and _get_original_name(name) in map(_get_original_name, excluded_names):
            set_listed(flow, ["nodes", node_name, "without"], name, True)


def _store_document(flow: Workflow, name: str, data: bytes) -> str:
    read_content(name, data)
    with wrap_file_errors(name):
        if not ((path := flow.directory / name).is_file() and path.read_bytes() == data):
            name = UniqueNames(other.name for other in flow.directory.iterdir()).reserve_name(path.stem, path.suffix)
            write_atomically(flow.directory / name, data)
    return name
