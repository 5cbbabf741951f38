"""Actions for selecting a form's files from the working directory's library."""

from lessonflow.chat.protocol import action
from lessonflow.chat.uploads import Uploads
from lessonflow.chat.views import LibraryFileView
from lessonflow.files.library import Library


class LibraryPicker:
    def __init__(self, uploads: Uploads) -> None:
        self._uploads = uploads

    @action
    def _list_library_files(self) -> list[LibraryFileView]:
        return [LibraryFileView(file.id, file.name, file.size) for file in Library().list()]

    @action
    async def _add_library_files(self, group: str, file_ids: list[str]) -> None:
        await self._uploads.add_library_files(group, [file for file in Library().list() if file.id in file_ids])

    @action
    def _delete_file(self, file_id: str) -> None:
        library = Library()
        for file in library.list():
            if file.id == file_id:
                library.delete(file)
