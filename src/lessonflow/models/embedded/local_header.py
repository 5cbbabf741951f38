"""What a GGUF file says about its model. The gguf package's reader takes many seconds over a vocabulary."""

import struct
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from lessonflow.errors import ModelError
from lessonflow.languages import Phrase

_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_UINT32, _STRING, _UINT64 = 4, 8, 10
_MAX_LENGTH = 1 << 24
_CONTROL, _USER_DEFINED = 3, 4


class Dimensions(NamedTuple):
    window: int
    """The tokens that it was trained to read."""
    cache_per_token: int
    """In bytes: a 16-bit key and value for each layer and head."""


def read_dimensions(file: Path) -> Dimensions:
    return _read_dimensions(file, file.stat().st_mtime_ns)


@cache
def _read_dimensions(file: Path, _version: int) -> Dimensions:
    pairs = takewhile(lambda pair: pair[0] != "tokenizer.ggml.tokens", _iter_metadata(file))
    metadata = {
        key.partition(".")[2]: max(value, default=0) if isinstance(value, list) else value for key, value in pairs
    }
    heads = metadata.get("attention.head_count") or 1
    head_size = metadata.get("attention.key_length") or metadata.get("embedding_length", 0) // heads
    per_token = 4 * metadata.get("block_count", 0) * metadata.get("attention.head_count_kv", heads) * head_size
    return Dimensions(metadata.get("context_length", 0), per_token)


class Vocabulary(NamedTuple):
    special: tuple[str, ...]
    """The markers, such as <|im_end|> and <think>, that the tokenizer would pick out of any text."""
    sentencepiece: bool
    chat_template: str


def read_vocabulary(file: Path) -> Vocabulary:
    keys, metadata = (
        ("tokenizer.ggml.tokens", "tokenizer.ggml.token_type", "tokenizer.ggml.model", "tokenizer.chat_template"),
        {},
    )
    for key, value in _iter_metadata(file):
        if key in keys:
            metadata[key] = value
        if len(metadata) == len(keys):
            break
    texts, token_types, model, chat_template = (metadata.get(key, ()) for key in keys)
    tokens = zip(texts, token_types, strict=False)
    special = [
        text for text, type_id in tokens if type_id == _CONTROL or (type_id == _USER_DEFINED and text[:1] in ("<", "["))
    ]
    return Vocabulary(tuple(special), model == "llama", chat_template or "")


def _iter_metadata(file: Path) -> Iterator[tuple[str, Any]]:
    with file.open("rb") as stream:
        try:
            magic, _, _, count = struct.unpack("<4sIQQ", stream.read(24))
            if magic != b"GGUF":
                raise ValueError
            for _ in range(count):
                yield _read_value(stream, _STRING), _read_value(stream, _read_value(stream, _UINT32))
        except ValueError, struct.error, RecursionError:
            raise ModelError(Phrase("local.not_gguf", name=file.name)) from None


def _read_value(stream: BinaryIO, type_id: int) -> Any:
    if code := _NUMBERS.get(type_id):
        return struct.unpack(f"<{code}", stream.read(struct.calcsize(code)))[0]
    inner = None if type_id == _STRING else _read_value(stream, _UINT32)
    if (length := _read_value(stream, _UINT64)) > _MAX_LENGTH:
        raise ValueError
    if inner is None:
        return stream.read(length).decode(errors="replace")
    return [_read_value(stream, inner) for _ in range(length)]
