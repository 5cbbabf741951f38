"""The content of a file, in the form that is sent to a model."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from lessonflow.files.blobs import Blob, BlobLoader, compute_digest
from lessonflow.languages import Phrase

Row = dict[str, Any]
_IMAGE_PLACEHOLDER = re.compile(r"\[picture( \d+)?\]")


class UnreadableError(Exception):
    """A file cannot be read. The message is worded to follow the file name, which the caller prepends."""


@dataclass(frozen=True)
class Worksheet:
    """A grid of cells, before header detection."""

    title: str
    cells: list[list[str]]
    """The displayed text of each cell."""
    spans: list[list[int]] = field(default_factory=list)
    """The row, first column and last column of each horizontally merged range."""
    is_hidden: bool = False
    hidden_rows: list[int] = field(default_factory=list)
    """Indexes from 0, as are `hidden_columns` and `uncalculated_cells`."""
    hidden_columns: list[int] = field(default_factory=list)
    uncalculated_cells: list[list[int]] = field(default_factory=list)
    """The row and column of each formula whose result the file does not hold. The cell's text is the formula."""


@dataclass(frozen=True)
class Document:
    """The result of a document reader. The fields correspond to those of `Content`."""

    parts: list[tuple[str, str]]
    note: str = ""
    images: Sequence[Blob] = ()


@dataclass(frozen=True, eq=False)
class Content:
    name: str
    parts: list[tuple[str, str]]
    """The location and text of each page, slide or sheet. The location is empty in a file without pages."""
    rows: list[Row] | None = None
    image_blob: Blob | None = None
    """The image of an image file."""
    note: str = ""
    """Describes what could not be read, or is excluded from `rows`."""
    pictures: Sequence[Blob] = ()
    """Embedded images and scanned pages. The text has the placeholder "[picture 1]" for the first."""
    sheets: Sequence[Worksheet] = ()
    """Set only for submissions, as is `problem`."""
    original: Blob | None = None
    """The file's bytes. Images that have a `source` are not stored, as they can be derived from it."""
    problem: str = ""
    """The error message, if the file could not be read at all."""

    @cached_property
    def text(self) -> str:
        if len(self.parts) == 1:
            return self.parts[0][1]
        return "\n\n".join(f"[{location}]\n{text}" for location, text in self.parts)

    @cached_property
    def quoted_text(self) -> str:
        return quote_document(self.name, self.text)

    @property
    def image(self) -> str | None:
        """The data URL of an image file."""
        return self.image_blob.text if self.image_blob else None

    @property
    def images(self) -> list[str]:
        """The data URLs for a model that supports images."""
        return [image.text for image in self.image_blobs]

    @cached_property
    def has_text(self) -> bool:
        return not self.image_blob and any(_IMAGE_PLACEHOLDER.sub("", text).strip() for _, text in self.parts)

    @property
    def is_image_only(self) -> bool:
        return bool(self.image_blobs) and not self.has_text

    @property
    def blobs(self) -> list[Blob]:
        return [*self.pictures, *([self.original] if self.original else [])]

    def _is_derived(self, image: Blob | None) -> bool:
        return bool(image and image.source and self.original)

    @property
    def _stored_blobs(self) -> list[Blob]:
        return [blob for blob in self.blobs if not self._is_derived(blob)]

    @cached_property
    def stored(self) -> str:
        """Serialized without the name, so that one file under two names is stored once."""
        image = self.image_blob.digest if self.image_blob and self._is_derived(self.image_blob) else self.image
        required_fields = {"parts": self.parts, "rows": self.rows, "image": image, "note": self.note}
        # Omitted when empty, so that the digests of earlier releases stay valid.
        optional_fields = {
            "pictures": [image.digest for image in self.pictures],
            "sources": {image.digest: image.source for image in self.image_blobs if self._is_derived(image)},
            "sheets": [vars(sheet) for sheet in self.sheets],
            "original": self.original and self.original.digest,
            "problem": self.problem,
            "phrases": {
                key: _serialize_phrase(text)
                for key in ("note", "problem")
                if isinstance(text := getattr(self, key), Phrase)
            },
        }
        return json.dumps(
            required_fields | {key: value for key, value in optional_fields.items() if value}, ensure_ascii=False
        )

    @cached_property
    def digest(self) -> str:
        return compute_digest(self.stored)

    @property
    def reference(self) -> list[str]:
        """The name, followed by the digest of each stored entry."""
        return [self.name, self.digest, *(blob.digest for blob in self._stored_blobs)]

    def iter_entries(self) -> Iterator[tuple[str, str | bytes]]:
        """Yield the digest and value of each entry to store. Only one blob is in memory at a time."""
        yield self.digest, self.stored
        for blob in self._stored_blobs:
            yield blob.digest, blob.data if blob is self.original else blob.text

    @classmethod
    def restore(cls, reference: Sequence[str], loader: BlobLoader) -> Self:
        name, digest = reference[:2]
        values = json.loads(stored := loader(digest))
        values["original"] = original = Blob(values["original"], loader) if "original" in values else None
        sources, image = values.pop("sources", {}), values.pop("image")

        def restore_image(key: str) -> Blob:
            return Blob.from_original(key, sources[key], original) if original and key in sources else Blob(key, loader)

        values["pictures"] = list(map(restore_image, values.get("pictures", ())))
        values["image_blob"] = image and (restore_image(image) if image in sources else _create_inline_blob(image))
        values["sheets"] = [Worksheet(**sheet) for sheet in values.get("sheets", ())]
        for key, serialized in values.pop("phrases", {}).items():
            try:
                values[key] = _deserialize_phrase(serialized)
            except KeyError:  # The phrase key no longer exists, so keep the stored English text.
                continue
        content = cls(name, **values)
        # Keep the stored digest: a reworded phrase must not change the value that a run's events refer to.
        vars(content).update(stored=stored, digest=digest)
        return content

    @property
    def image_blobs(self) -> list[Blob]:
        """The images for a model that supports them."""
        return [self.image_blob] if self.image_blob else list(self.pictures)

    def to_json(self) -> dict[str, Any]:
        """Serialize only what a model receives, excluding the original bytes and table cells."""
        images = {image.digest: image.text for image in self.pictures}
        optional_fields = {"pictures": images, "digest": self.image_blob and self.digest}
        return {"name": self.name, "parts": self.parts, "image": self.image} | {
            key: value for key, value in optional_fields.items() if value
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        images = data.get("pictures") or {}
        blobs = [Blob(digest, images.__getitem__) for digest in images]
        image = _create_inline_blob(data["image"]) if data.get("image") else None
        content = cls(data["name"], data["parts"], image_blob=image, pictures=blobs)
        if "digest" in data:  # The record of an image file refers to it by this digest.
            vars(content)["digest"] = data["digest"]
        return content

    def to_record(self) -> dict[str, Any]:
        """Return the record that represents this file in a run's state."""
        optional_fields = {
            "rows": self.rows,
            "image": self.image_blob and self.digest,
            "pictures": [image.digest for image in self.pictures] or None,
        }
        return {"name": self.name, "text": self.text} | {
            key: value for key, value in optional_fields.items() if value is not None
        }


def _create_inline_blob(data_url: str) -> Blob:
    return Blob(compute_digest(data_url), lambda _: data_url)


def _serialize_phrase(value: Any) -> Any:
    if isinstance(value, Phrase):
        return {"key": value.key, "values": {name: _serialize_phrase(item) for name, item in value.values.items()}}
    return list(map(_serialize_phrase, value)) if isinstance(value, list) else value


def _deserialize_phrase(value: Any) -> Any:
    if isinstance(value, dict):
        return Phrase(value["key"], **{name: _deserialize_phrase(item) for name, item in value["values"].items()})
    return list(map(_deserialize_phrase, value)) if isinstance(value, list) else value


def join_notes(notes: Iterable[str]) -> str:
    """Join the distinct, non-empty `notes` with newlines, keeping them translatable."""
    unique_notes = list(dict.fromkeys(note for note in notes if note))
    return Phrase("file.lines", lines=unique_notes) if unique_notes[1:] else "".join(unique_notes) and unique_notes[0]


def collect_blobs(files: Iterable[Content]) -> dict[str, Blob]:
    """Return every blob that the records of `files` refer to: image files, embedded images and originals."""
    blobs: dict[str, Blob] = {}
    for file in files:
        blobs |= {blob.digest: blob for blob in file.blobs}
        if file.image_blob:
            blobs[file.digest] = file.image_blob.with_digest(file.digest)
    return blobs


def get_image_digests(item: Any) -> list[str]:
    """Return the image digests in a file's or a learner's record, or an empty list for any other value."""
    if not isinstance(item, dict):
        return []
    digests = item.get("pictures")
    candidates = [item.get("image"), *(digests if isinstance(digests, list) else ())]
    return [digest for digest in candidates if isinstance(digest, str) and re.fullmatch("[0-9a-f]{24}", digest)]


def quote_document(name: str, text: str) -> str:
    """Delimit a document from the surrounding prompt. A closing tag inside `text` is escaped."""
    escaped_text = text.replace("</document", "<\u200b/document")
    return f"<document name={json.dumps(name, ensure_ascii=False)}>\n{escaped_text}\n</document>"
