"""Fetch the embedded model from Hugging Face: a GGUF file where there is one, or else weights to convert."""

import io
import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from lessonflow._util.redaction import format_exception
from lessonflow.errors import ModelError
from lessonflow.languages import Phrase
from lessonflow.models.embedded.local_files import DEFAULT, GB, WEIGHTS, choose_file, get_memory_error

Progress = Callable[[str, float], None]


class HubFile(NamedTuple):
    repository: str
    name: str
    revision: str | None = None


READY = {
    DEFAULT: HubFile("ggml-org/SmolLM3-3B-GGUF", "SmolLM3-Q4_K_M.gguf", "4965cb60b150737b68a0408c36aeefb65078f894")
}
_METADATA_PATTERNS = ["*.json", "*.jinja"]
_MAX_TIMEOUT_SECONDS = 24 * 60 * 60


def download(source: str, directory: Path, progress: Progress) -> Path | None:
    """Put a GGUF file in `directory`, or return the directory with the weights that are to be converted."""
    if not (match := re.fullmatch(r"(\w[\w.-]*/[\w.-]+)(?<!\.gguf)(?:/(.+\.gguf))?", source)):
        raise ModelError(Phrase("local.not_found", name=source))
    _configure_client()
    repository, name = match.groups()
    try:
        if name:
            _fetch_file(HubFile(repository, name), directory, progress)
            return None
        if source in READY:
            try:
                _fetch_file(READY[source], directory, progress)
                return None
            except Exception as error:
                # A mirror may hold the original weights only. A bad connection is no reason to fetch those.
                if not _is_not_served(error):
                    raise
        return _fetch_repository(repository, directory, progress)
    except ModelError:
        raise
    except Exception as error:
        raise ModelError(
            Phrase("local.not_downloaded", name=source, reason=format_exception(error).splitlines()[0])
        ) from None


def _configure_client() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import constants

    # People set a huge number for "never", on which httpcore2 overflows when it connects.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _MAX_TIMEOUT_SECONDS)
    constants.HF_HUB_DOWNLOAD_TIMEOUT = min(constants.HF_HUB_DOWNLOAD_TIMEOUT, _MAX_TIMEOUT_SECONDS)


def _is_not_served(error: BaseException | None) -> bool:
    status = getattr(getattr(error, "response", None), "status_code", None)
    return error is not None and (status in (401, 403, 404) or _is_not_served(error.__cause__))


def _fetch_file(file: HubFile, directory: Path, progress: Progress) -> None:
    from huggingface_hub import hf_hub_download

    options: dict[str, Any] = {"revision": file.revision, "local_dir": directory}
    size = hf_hub_download(file.repository, file.name, dry_run=True, **options).file_size
    _require_memory(size)
    hf_hub_download(file.repository, file.name, tqdm_class=_create_progress_bar(size, progress), **options)


def _fetch_repository(repository: str, directory: Path, progress: Progress) -> Path | None:
    from huggingface_hub import snapshot_download

    from lessonflow.models.embedded import local_convert

    def fetch(patterns: list[str], size: int = 0, **options: Any) -> Any:
        bar = _create_progress_bar(size, progress)
        return snapshot_download(repository, allow_patterns=patterns, ignore_patterns="*/*", tqdm_class=bar, **options)

    files = fetch(["*.gguf", WEIGHTS], dry_run=True)
    if name := choose_file(repository, (file.filename for file in files)):
        _fetch_file(HubFile(repository, name), directory, progress)
        return None
    weights = [file for file in files if file.filename.endswith(".safetensors")]
    config = Path(fetch(_METADATA_PATTERNS)) / "config.json" if weights else None
    if not (config and config.exists() and config.with_name("tokenizer.json").exists()):
        raise ModelError(Phrase("local.no_weights", name=repository))
    local_convert.check(json.loads(config.read_bytes()))
    _require_memory(local_convert.converted_size(sum(file.file_size for file in weights) // 2))
    return Path(fetch([*_METADATA_PATTERNS, WEIGHTS], sum(file.file_size for file in weights if file.will_download)))


def _require_memory(size: float) -> None:
    """Nothing is fetched that there is no memory to hold."""
    if message := get_memory_error(size):
        raise ModelError(message)


def _create_progress_bar(total: int, progress: Progress) -> Any:
    """The hub's client tells of its progress through a tqdm class only."""
    from tqdm.asyncio import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        max_bytes = 0.0

        def __init__(self, *args: Any, **keywords: Any) -> None:
            keywords.update(file=io.StringIO(), disable=False)
            super().__init__(*args, **keywords)

        def update(self, n: float | None = 1) -> None:
            super().update(n or 0)
            if total and self.unit == "B":
                Bar.max_bytes = done = min(max(Bar.max_bytes, self.n), total)
                sizes = {"done": round(done / GB, 1), "total": round(total / GB, 1)}
                progress(Phrase("local.downloading", **sizes), done / total)

    return Bar
