"""Images and original files, which stay on disk until they are accessed."""

import base64
import hashlib
import os
import sqlite3
import threading
from collections.abc import Callable
from functools import cache
from typing import Any, Self
from weakref import WeakValueDictionary, finalize

BlobLoader = Callable[[str], str]
"""Returns the text that is stored under a digest."""
IMAGE_DERIVERS: dict[str, Callable[[bytes, str], str]] = {}
"""For an image's source "TYPE:KEY", by type, a function from the original's bytes and the key to the image's data URL.

The sources are part of the store's format. `formats.py` registers the functions.
"""


def compute_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:24]


class Blob:
    def __init__(self, digest: str, loader: BlobLoader, source: str = "") -> None:
        """`source` locates an image in its file's original, from which one of `IMAGE_DERIVERS` recreates it."""
        self.digest, self._loader, self.source = digest, loader, source

    @classmethod
    def from_data_url(cls, text: str, source: str = "") -> Self:
        """Spool the data URL `text` to disk until the returned blob is garbage-collected."""
        spool = _get_spool(os.getpid())
        row_id = spool.put(text)
        blob = cls(compute_digest(text), lambda _: spool.get(row_id), source)
        finalize(blob, spool.unused_row_ids.append, row_id)
        spool.blobs_by_digest[blob.digest] = blob
        return blob

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls.from_data_url(encode_data_url(data))

    @classmethod
    def from_original(cls, digest: str, source: str, original: Blob) -> Self:
        """Return an image that is derived from `original` on first access, unless this process still has it."""
        spooled = _get_spool(os.getpid()).blobs_by_digest.get(digest)

        def load_image(_: str) -> str:
            nonlocal spooled
            source_type, _, key = source.partition(":")
            spooled = spooled or Blob.from_data_url(IMAGE_DERIVERS[source_type](original.data, key))
            return spooled.text

        return cls(digest, load_image, source)

    def with_digest(self, digest: str) -> Blob:
        """Return the same content under another `digest`."""
        return Blob(digest, lambda _: self.text)

    @property
    def text(self) -> str:
        """The content as a data URL."""
        return self._loader(self.digest)

    @property
    def data(self) -> bytes:
        return base64.b64decode(self.text.partition(",")[2])

    def __reduce__(self) -> tuple[Any, ...]:
        return Blob, (self.digest, {self.digest: self.text}.__getitem__, self.source)


def encode_data_url(data: bytes, media_type: str = "application/octet-stream") -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"


class _Spool:
    """Holds blobs that no run has stored yet, in a temporary database that is deleted even if the process is killed."""

    def __init__(self) -> None:
        self.unused_row_ids: list[int] = []
        """Deletion is deferred, because a finalizer may run in the middle of another SQL statement."""
        self.blobs_by_digest = WeakValueDictionary[str, Blob]()
        self._lock = threading.Lock()
        self._db = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        finalize(self, self._db.close)
        self._db.executescript("PRAGMA journal_mode=OFF; PRAGMA secure_delete=ON; CREATE TABLE blobs (text)")

    def put(self, text: str) -> int:
        with self._lock:
            while self.unused_row_ids:
                self._db.execute("DELETE FROM blobs WHERE rowid = ?", (self.unused_row_ids.pop(),))
            return self._db.execute("INSERT INTO blobs VALUES (?)", (text,)).lastrowid or 0

    def get(self, row_id: int) -> str:
        with self._lock:
            return str(self._db.execute("SELECT text FROM blobs WHERE rowid = ?", (row_id,)).fetchone()[0])


@cache
def _get_spool(process_id: int) -> _Spool:
    """Cached per `process_id`, because an SQLite connection must not be shared across a fork."""
    return _Spool()
