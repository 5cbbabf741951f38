"""Remember the files that were saved from each preset, as a notebook's cell goes on opening the preset itself."""

from contextlib import suppress
from pathlib import Path

import msgspec

from lessonflow._util.disk import PRIVATE_DIRECTORY, ensure_private_directory, write_atomically

_FILE_NAME = "preset-copies.json"


def _load_copies() -> dict[str, list[str]]:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((PRIVATE_DIRECTORY / _FILE_NAME).read_bytes(), type=dict[str, list[str]])
    return {}


def record_preset_copy(preset: str, path: Path) -> None:
    copies = _load_copies()
    source = (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()
    copies[preset] = list(dict.fromkeys([source, *copies.get(preset, [])]))
    write_atomically(ensure_private_directory() / _FILE_NAME, msgspec.json.encode(copies))


def find_preset_copy(preset: str | None) -> str | None:
    """Return the path of the newest copy of `preset` that still exists."""
    return (
        next((source for source in _load_copies().get(preset, []) if Path(source).is_file()), None) if preset else None
    )
