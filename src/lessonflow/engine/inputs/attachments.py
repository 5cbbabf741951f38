"""Validate and read the files that a user uploads."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from lessonflow.engine.events import FileReferences
from lessonflow.errors import FileError, RunError
from lessonflow.files.content import Content
from lessonflow.files.library import LibraryFile
from lessonflow.files.reading import is_image, read_path
from lessonflow.languages import Phrase
from lessonflow.models.protocol import Model, create_no_vision_error
from lessonflow.workflow.definition import Definition

MAX_FILES = 2_000


@dataclass(frozen=True)
class UnreadFile:
    """An upload that has failed, or has not been processed yet."""

    name: str
    reason: str


File = str | PathLike[str] | LibraryFile | Content | UnreadFile


def normalize_file_list(files: File | Sequence[File]) -> list[File]:
    file_list = [files] if isinstance(files, str | PathLike | LibraryFile | Content | UnreadFile) else list(files)
    if len(file_list) > MAX_FILES:
        raise RunError(Phrase("run.tooManyFiles", most=MAX_FILES))
    return file_list


def read_file_content(file: File) -> Content:
    if isinstance(file, UnreadFile):
        raise FileError(file.reason)
    if isinstance(file, Content):
        return file
    return file.read() if isinstance(file, LibraryFile) else read_path(Path(file).expanduser())


def require_allowed(name: str, definition: Definition) -> None:
    is_image_file = is_image(name)
    if not (definition.allow_user_images if is_image_file else definition.allow_user_files):
        raise RunError(Phrase("run.noImages" if is_image_file else "run.noFiles", name=name))


async def read_attachments(files: Sequence[File], definition: Definition, model: Model) -> list[Content]:
    for file in files:
        require_allowed(Path(file).name if isinstance(file, str | PathLike) else file.name, definition)
    contents = await asyncio.to_thread(lambda: list(map(read_file_content, files)))
    # Reject it now, because an image in the conversation would fail every later step.
    if (image := next((file for file in contents if file.is_image_only), None)) and not (
        await model.get_capabilities()
    ).supports_images:
        raise create_no_vision_error(image.name, model.name)
    return contents


def build_file_references(files: Mapping[str, Sequence[Content]]) -> FileReferences:
    return {group: [file.reference for file in contents] for group, contents in files.items()}
