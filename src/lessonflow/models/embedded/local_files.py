"""The embedded model's file: where it is, and the memory that it needs."""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from lessonflow._util.disk import ensure_cache_directory
from lessonflow.errors import ModelError
from lessonflow.languages import Phrase
from lessonflow.models.embedded.local_header import read_dimensions
from lessonflow.models.embedded.machine import get_free_memory

DEFAULT = "HuggingFaceTB/SmolLM3-3B"
SMALLER = "HuggingFaceTB/SmolLM2-360M-Instruct"
GB = 1e9
CACHED_TOKENS = 12288
"""The size of the KV cache, which all slots share."""
WEIGHTS = "model*.safetensors"
_OVERHEAD = 0.25 * GB
_KNOWN_MEMORY_BYTES = {DEFAULT: 3.1 * GB, SMALLER: 1.1 * GB}
_PREFERRED = ("q4_k_m", "q4_0", "q8_0")

Source = str | Path
"""A name on the hub, or a file or directory."""


def get_model_directory(source: Source) -> Path:
    """The directory for the downloaded or converted model. It changes with the files of a user's own model."""
    files = (sorted(source.iterdir()) if source.is_dir() else [source]) if isinstance(source, Path) else []
    stamps = [file.stat().st_mtime_ns for file in files if file.suffix in (".gguf", ".safetensors", ".json", ".jinja")]
    key = hashlib.sha256(f"{source} {stamps}".encode()).hexdigest()[:12]
    return ensure_cache_directory("models") / f"{Path(source).name}-{key}"


def find_model_file(source: Source) -> Path | None:
    """The GGUF file, unless it has yet to be downloaded or converted."""
    if isinstance(source, Path):
        if not source.exists():
            raise ModelError(Phrase("local.not_found", name=str(source)))
        if source.is_file():
            return source
        if name := choose_file(str(source), (file.name for file in source.iterdir())):
            return source / name
    return next(get_model_directory(source).rglob("*.gguf"), None)


def choose_file(source: str, names: Iterable[str]) -> str | None:
    """The only GGUF file in `names`, or the preferred quantisation. Vision parts and split files are ignored."""
    models = sorted(name for name in names if name.endswith(".gguf") and not re.search(r"mmproj|\d-of-\d", name))
    preferred = [name for suffix in _PREFERRED for name in models if name.lower().endswith(f"{suffix}.gguf")]
    if len(models) > 1 and not preferred:
        raise ModelError(Phrase("local.which_file", name=source, example=models[0]))
    return next(iter(preferred or models), None)


def get_required_memory(source: Source) -> float:
    """The bytes that the loaded model takes, without a network request. 0 if that is unknown."""
    if file := find_model_file(source):
        return file.stat().st_size + CACHED_TOKENS * read_dimensions(file).cache_per_token + _OVERHEAD
    return _KNOWN_MEMORY_BYTES.get(str(source), 0)


def get_memory_error(needed: float) -> Phrase | None:
    if (free := get_free_memory()) >= needed:
        return None
    return Phrase("local.needs_memory", needed=round(needed / GB, 1), free=round(free / GB, 1))
