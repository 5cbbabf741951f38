"""The files that a user has uploaded but not yet submitted. All methods run on the background event loop."""

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf

from lessonflow._util.ids import generate_id
from lessonflow._util.signals import Signal
from lessonflow.chat.draft_store import DraftFile, DraftStore
from lessonflow.chat.protocol import action
from lessonflow.chat.views import UploadView
from lessonflow.engine import ATTACHED, MAX_FILES, File, Run, UnreadFile, require_allowed
from lessonflow.errors import FileError, LessonflowError, RunError
from lessonflow.files.content import Content
from lessonflow.files.library import Library, LibraryFile
from lessonflow.files.reading import read_content, validate_file
from lessonflow.languages import Phrase, get_phrase, translate
from lessonflow.submissions import read_submission_files, validate_submission_size


@dataclass
class _Upload:
    group: str
    """The form's field, or `ATTACHED`."""
    name: str
    size: int = 0
    received: bytearray | None = None
    """The bytes received so far. None unless the transfer is in progress."""
    contents: list[Content] | None = None
    """A zip archive of submissions has several."""
    error: str = ""

    def build_view(self, key: str, language: str) -> UploadView:
        if self.error:
            return UploadView(key, self.name, "failed", translate(self.error, language))
        if self.contents is None:
            return UploadView(key, self.name, "processing" if self.received is None else "sending", "")
        note = self.contents[0].problem or self.contents[0].note if len(self.contents) == 1 else ""
        return UploadView(key, self.name, "ready", translate(note, language))

    def get_files(self) -> Sequence[File]:
        if self.contents is not None:
            return self.contents
        return [UnreadFile(self.name, self.error or Phrase("upload.unfinished", name=self.name))]

    def get_digests(self) -> list[str]:
        return [content.digest for content in self.contents or ()]


class Uploads:
    def __init__(
        self, run: Run, changed: Signal, store: DraftStore, *, has_library: bool = True, max_bytes: float = inf
    ) -> None:
        """Unless the library is enabled, a form's files are stored only in the run."""
        self._run, self._changed, self._store = run, changed, store
        self.has_library, self._max_bytes = has_library, max_bytes
        self._uploads: dict[str, _Upload] = {}
        self._restore_task: asyncio.Task[None] | None = None

    def _get_uploads(self, group: str) -> dict[str, _Upload]:
        return {key: upload for key, upload in self._uploads.items() if upload.group == group}

    def _get_field_type(self, group: str) -> str | None:
        request = self._run.request
        return request.fields[group].type if request and group in request.fields else None

    def build_views(self, group: str, language: str) -> list[UploadView]:
        return [upload.build_view(key, language) for key, upload in self._get_uploads(group).items()]

    def get_files(self, group: str) -> list[File]:
        return [file for upload in self._get_uploads(group).values() for file in upload.get_files()]

    def get_contents(self, group: str) -> list[Content]:
        return [content for upload in self._get_uploads(group).values() for content in upload.contents or ()]

    def get_keys(self, group: str) -> list[str]:
        return list(self._get_uploads(group))

    def remove_uploads(self, keys: Iterable[str]) -> None:
        if removed_keys := [key for key in keys if self._uploads.pop(key, None)]:
            self._store.remove_files(removed_keys)

    def begin_form(self, accepted: Mapping[str, Sequence[Content]]) -> None:
        """Remove the previous form's uploads, and add the `accepted` files that the run has for this form."""
        self.remove_uploads([key for key, upload in self._uploads.items() if upload.group != ATTACHED])
        self.add_accepted_files(accepted)

    def add_accepted_files(self, accepted: Mapping[str, Sequence[Content]]) -> None:
        for group, files in accepted.items():
            files_by_upload: dict[object, list[Content]] = {}
            # Files from the same zip archive or directory are regrouped into one upload.
            for file in files:
                files_by_upload.setdefault(file.name.partition("/")[0] if "/" in file.name else file, []).append(file)
            for upload_files in files_by_upload.values():
                self._uploads[generate_id()] = _Upload(
                    group, upload_files[0].name.partition("/")[0], contents=upload_files
                )

    def restore_uploads(self) -> None:
        """Read the saved files again in the background, and remove attachments that were already sent."""

        async def read_saved_files() -> None:
            sent_digests = {file.digest for file in self._run.snapshot().files.get(ATTACHED, ())}
            for file, upload, reader in saved_uploads:
                await self._read_upload(file.key, upload, reader)
                if file.group == ATTACHED and sent_digests.intersection(upload.get_digests()):
                    self.remove_uploads([file.key])

        saved_uploads = [
            (file, _Upload(file.group, file.name, len(file.data)), self._create_reader(file))
            for file in self._store.load_files()
        ]
        self._uploads |= {file.key: upload for file, upload, _ in saved_uploads}
        self._restore_task = asyncio.create_task(read_saved_files()) if saved_uploads else None

    async def wait_until_restored(self) -> None:
        if self._restore_task:
            await asyncio.shield(self._restore_task)

    def _reserve_capacity(self, group: str, count: int) -> None:
        if group != ATTACHED and self._get_field_type(group) not in ("file", "files", "submissions"):
            raise RunError(Phrase("upload.formClosed"))
        if self._get_field_type(group) == "file":
            self.remove_uploads(self.get_keys(group))
        if len(self._uploads) + count > MAX_FILES:
            raise RunError(Phrase("run.tooManyFiles", most=MAX_FILES))

    @action
    async def _announce_uploads(self, group: str, files: list[tuple[str, int]]) -> list[str | None]:
        """Return, for each file, the key for its chunks, or None if it is rejected."""
        self._reserve_capacity(group, len(files))
        total_bytes = sum(other.size for other in self._uploads.values() if not other.error)
        keys: list[str | None] = []
        for name, size in files:
            self._uploads[key := generate_id()] = upload = _Upload(group, name[:1000], max(size, 0))
            try:
                if group == ATTACHED:
                    require_allowed(name, self._run.flow.version.definition)
                (validate_submission_size if self._get_field_type(group) == "submissions" else validate_file)(
                    name, size
                )
                if total_bytes + upload.size > self._max_bytes:
                    raise FileError(Phrase("upload.tooMuch", name=name, most=round(self._max_bytes / 1e6)))
                total_bytes, upload.received = total_bytes + upload.size, bytearray()
            except LessonflowError as error:
                upload.error = get_phrase(error) or str(error)
            keys.append(None if upload.error else key)
        return keys

    @action
    async def _upload_chunk(self, key: str, start: int, data: bytes) -> bool:
        """Store a chunk, which may be a duplicate. Return False if the file must be announced and sent again."""
        if (upload := self._uploads.get(key)) is None or upload.received is None:
            return bool(upload and upload.size)
        if start > len(upload.received):
            return False
        upload.received[start:] = data
        if len(upload.received) >= upload.size:
            file = DraftFile(key, upload.group, upload.name, bytes(upload.received[: upload.size]))
            upload.received = None
            await self._read_upload(key, upload, self._create_reader(file))
            if upload.contents is not None and key in self._uploads:
                await asyncio.to_thread(self._store.save_file, file)
                if key not in self._uploads:  # The upload was removed while it was being saved.
                    self._store.remove_files([key])
        return True

    def _create_reader(self, file: DraftFile) -> Callable[[], list[Content]]:
        if self._get_field_type(file.group) == "submissions":
            return lambda: read_submission_files(file.name, file.data)
        # Attachments bypass the library, so that deleting the run deletes them.
        if self.has_library and file.group != ATTACHED:
            return lambda: [Library().add(file.name, file.data).read()]
        return lambda: [read_content(file.name, file.data)]

    async def _read_upload(self, key: str, upload: _Upload, reader: Callable[[], list[Content]]) -> None:
        self._changed.fire()
        try:
            upload.contents = await asyncio.to_thread(reader)
        except FileError as error:
            upload.error = get_phrase(error) or str(error)
        others = (other for other in self._get_uploads(upload.group).values() if other is not upload)
        if upload.contents and any(
            other_upload.name == upload.name and other_upload.get_digests() == upload.get_digests()
            for other_upload in others
        ):
            self.remove_uploads([key])  # A duplicate file would make a learner be graded twice.
        self._changed.fire()

    @action
    async def _abort_uploads(self, keys: list[str]) -> None:
        """Mark transfers as failed, because their page has closed or could not read the file."""
        for upload in filter(None, map(self._uploads.get, keys)):
            if upload.received is not None:
                upload.received, upload.size, upload.error = None, 0, Phrase("upload.cut", name=upload.name)

    @action
    async def _remove_upload(self, key: str) -> None:
        self.remove_uploads([key])

    async def add_library_files(self, group: str, files: list[LibraryFile]) -> None:
        self._reserve_capacity(group, len(files))
        is_submissions_field = self._get_field_type(group) == "submissions"
        uploads = {generate_id(): _Upload(group, file.name) for file in files}
        self._uploads |= uploads
        for (key, upload), file in zip(uploads.items(), files, strict=True):
            await self._read_upload(
                key, upload, partial(read_submission_files if is_submissions_field else _read_library_file, file)
            )


def _read_library_file(file: LibraryFile) -> list[Content]:
    return [file.read()]
