"""Encode a request for storage, without its conversation and with repeated texts as references."""

import json
from collections.abc import Callable, Iterable

from lessonflow.engine.events import StoredRequest
from lessonflow.files.blobs import Blob, compute_digest
from lessonflow.files.content import Content
from lessonflow.models import Request
from lessonflow.models.request import Turn

_encode_json = json.JSONEncoder(ensure_ascii=False).encode  # json.dumps with options creates an encoder on each call.
_IMAGE_PREFIX = "stored:"
"""Followed by a digest, it stands for the data URL of an uploaded image."""


class TextTable:
    """The long texts of one run. Each is stored in full at its first use, and afterwards as its index."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._indexes_by_text: dict[str, int] = {}
        self._images: dict[str, Blob] = {}

    def add_files(self, files: Iterable[Content]) -> None:
        """Let requests refer to the images of `files` by digest, as the store has them already."""
        self._images |= {blob.digest: blob for file in files for blob in file.image_blobs}

    def _reference_image(self, url: str) -> str | int:
        digest = compute_digest(url) if self._images else ""
        return self.reference(_IMAGE_PREFIX + digest if digest in self._images else url)

    def _load_image(self, url: str) -> str:
        return self._images[url.removeprefix(_IMAGE_PREFIX)].text if url.startswith(_IMAGE_PREFIX) else url

    def reference(self, text: str) -> str | int:
        return self._indexes_by_text.get(text, text)

    def resolve(self, reference: str | int) -> str:
        if isinstance(reference, int):
            return self._texts[reference]
        self._indexes_by_text[reference] = len(self._texts)
        self._texts.append(reference)
        return reference

    def pack(self, request: Request, history: int | None) -> StoredRequest:
        schema, tools = (
            self.reference(_encode_json(value)) if value else None for value in (request.schema, request.tools)
        )
        return StoredRequest(
            self.reference(request.prompt),
            schema,
            tools,
            self.reference(request.left_out) if request.left_out else None,
            list(map(self.reference, request.context)),
            [(name, self._reference_image(url)) for name, url in request.images],
            history,
            list(request.follow_up),
            request.input,
            list(request.front) if request.front else None,
            settings=dict(request.settings),
        )

    def unpack(self, node: str, stored: StoredRequest, conversation: Callable[[], list[Turn]]) -> Callable[[], Request]:
        """Texts are assigned their indexes here, so the order of the `resolve` calls is part of the format."""
        prompt = self.resolve(stored.prompt)
        schema = "" if stored.schema is None else self.resolve(stored.schema)
        tools = "" if stored.tools is None else self.resolve(stored.tools)
        left_out = "" if stored.left_out is None else self.resolve(stored.left_out)
        context = list(map(self.resolve, stored.context)) if stored.context else ()
        images = [(name, self.resolve(url)) for name, url in stored.images] if stored.images else ()
        return lambda: Request(
            node,
            prompt,
            conversation,
            schema=json.loads(schema) if schema else None,
            tools=json.loads(tools) if tools else (),
            left_out=left_out,
            context=context,
            images=[(name, self._load_image(url)) for name, url in images] if images else (),
            follow_up=stored.follow_up,
            input=stored.input,
            front=stored.front,
            prompt_last=stored.prompt_last,
            settings=stored.settings,
        )
