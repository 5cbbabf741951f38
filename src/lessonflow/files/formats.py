"""The registry of file formats, in which the built-in readers and those of plugins are registered alike."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Literal, get_args

from lessonflow._util.surrogates import replace_surrogates
from lessonflow.errors import FileError
from lessonflow.files.blobs import IMAGE_DERIVERS
from lessonflow.files.content import Content, Document, UnreadableError
from lessonflow.files.limits import MAX_PAGES, check_limit
from lessonflow.files.readers import documents, images, pdf, sheets, text
from lessonflow.plugins import load_plugins

ContentType = Literal["document", "table", "image"]


@dataclass(frozen=True, eq=False)
class FileFormat:
    """A registered reader. Its methods convert the reader's result and apply the limits to it."""

    reader: Callable[[bytes], Any]
    content_type: ContentType

    def read_content(self, name: str, data: bytes) -> Content:
        if self.content_type == "table":
            return self.read_workbook(data).to_content(name)
        with _translate_file_error():
            result = self.reader(data)
        if self.content_type == "image":
            return images.build_image_content(name, result, "file" if self.reader is images.open_image else "")
        document = _convert_to_document(result)
        check_limit(len(document.parts), MAX_PAGES, "pages")
        return Content(name, document.parts, note=document.note, pictures=document.images)

    def read_workbook(self, data: bytes) -> sheets.Workbook:
        with _translate_file_error():  # A generator raises only when it is consumed.
            result = self.reader(data)
            return result if isinstance(result, sheets.Workbook) else sheets.build_workbook(result)


@contextmanager
def _translate_file_error() -> Iterator[None]:
    """A reader does not know the file name, which is prepended to the message of an `UnreadableError`."""
    try:
        yield
    except FileError as error:
        raise UnreadableError(*error.args) from error


def _convert_to_document(result: Any) -> Document:
    if isinstance(result, Document):
        return result
    parts: list[tuple[Any, Any]] = list(result.items()) if isinstance(result, Mapping) else [("", result)]
    for _, part_text in parts:
        if not isinstance(part_text, str):
            raise TypeError(f"A document reader must return str or a dict of str, not {type(part_text).__name__}.")
    return Document(
        [(replace_surrogates(str(location)), replace_surrogates(part_text)) for location, part_text in parts]
    )


_formats_by_suffix: dict[str, FileFormat] = {}


def register_reader(
    suffixes: str | Iterable[str],
    reader: Callable[[bytes], Any],
    *,
    content_type: ContentType = "document",
    replace: bool = False,
) -> None:
    """Add a file format, which is then accepted wherever files are, within the same limits.

    Args:
        suffixes: One or more file name suffixes, such as `".vtt"`. Letter case is ignored.
        reader: A function of the file's bytes, which may be called from several threads. To reject a file it raises
            `lf.FileError` with a message that follows the file name, such as `"has no cues."`. Any other exception
            reports the file as broken.
        content_type: What `reader` returns. For `"document"` it is the text, or a dict from a location such as
            `"page 1"` to the text there. For `"table"` it is rows of cells, including the header row. For `"image"`
            it is a Pillow image.
        replace: Whether to replace the reader of a suffix that already has a different one.

    Raises:
        TypeError: `reader` is not callable.
        ValueError: `suffixes` or `content_type` is invalid, or a suffix has a different reader and `replace` is false.
    """
    if not callable(reader):
        raise TypeError(f"reader must be callable, not {type(reader).__name__}.")
    if content_type not in get_args(ContentType):
        raise ValueError(f'content_type must be "document", "table" or "image", not {content_type!r}.')
    suffixes = [suffix.lower() for suffix in ([suffixes] if isinstance(suffixes, str) else suffixes)]
    if not suffixes:
        raise ValueError("suffixes must not be empty.")
    for suffix in suffixes:
        if not re.fullmatch(r"\.[\w+-]+", suffix):
            raise ValueError(f'A suffix must be a dot and one extension, such as ".vtt", not {suffix!r}.')
        if suffix == ".zip":
            raise ValueError('The suffix ".zip" is reserved for archives of submissions and workflows.')
        existing = _formats_by_suffix.get(suffix)
        if existing and not replace and not _is_redefinition(reader, existing.reader):
            raise ValueError(f'The suffix "{suffix}" already has a reader. Pass replace=True to replace it.')
    _formats_by_suffix.update(dict.fromkeys(suffixes, FileFormat(reader, content_type)))


def _is_redefinition(reader: Callable[..., Any], existing: Callable[..., Any]) -> bool:
    """Running a notebook cell again creates a new function object with the same qualified name."""
    return reader is existing or all(
        hasattr(reader, attribute) and getattr(reader, attribute) == getattr(existing, attribute, None)
        for attribute in ("__module__", "__qualname__")
    )


def get_suffixes(content_type: ContentType | None = None) -> tuple[str, ...]:
    """Return the registered suffixes, optionally of one content type. Do not cache them: a reader may be added."""
    load_plugins()
    entries = list(_formats_by_suffix.items())
    return tuple(suffix for suffix, file_format in entries if content_type in (None, file_format.content_type))


def get_suffix(name: str) -> str:
    return PurePath(name).suffix.lower()


def find_format(name: str) -> FileFormat | None:
    load_plugins()
    return _formats_by_suffix.get(get_suffix(name))


register_reader(".pdf", pdf.read_pdf)
register_reader((".docx", ".doc", ".odt", ".rtf"), documents.read_document)
register_reader(".pptx", documents.read_slides)
register_reader((".xlsx", ".xlsm", ".xls", ".ods"), sheets.read_workbook, content_type="table")
register_reader((".csv", ".tsv"), sheets.read_csv, content_type="table")
register_reader((".txt", ".md", ".markdown"), text.read_plain_text)
register_reader((".html", ".htm"), text.read_html)
register_reader((".png", ".jpg", ".jpeg", ".gif", ".webp", ".heic", ".heif"), images.open_image, content_type="image")
IMAGE_DERIVERS.update(
    file=lambda data, _: images.encode_image(images.open_image(data)),
    page=lambda data, index: pdf.render_page(data, int(index)),
    document=lambda data, key: images.encode_asset(documents.find_assets(data), key),
    html=lambda data, key: images.encode_asset(text.find_html_assets(data), key),
)
