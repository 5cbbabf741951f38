"""File system utilities that all layers share."""

import os
import secrets
import shutil
from importlib.resources import files
from pathlib import Path

PRIVATE_DIRECTORY = Path(".lessonflow")
"""Holds runs and drafts, relative to the working directory. Only its owner can read it."""

_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{number}" for number in (850, 874, 932, 949, *range(1250, 1259))),
    *("mac-roman", "gb18030", "big5"),
)
"""What Excel, Notepad and macOS write. With rarer encodings as candidates, a short Western text is misdetected."""


def get_bundled_directory(name: str) -> Path:
    """Return the data directory `name`: inside the package if it is installed, or else at the root of the checkout."""
    package_directory = Path(str(files("lessonflow")))
    return package_directory / name if (package_directory / name).is_dir() else package_directory.parents[1] / name


def decode_text(data: bytes) -> str:
    """Decode Unicode, or a legacy encoding. Binary data is decoded as UTF-8, so that its NUL characters remain."""
    import chardet

    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    return data.decode(encoding or "utf-8", "replace")


def write_atomically(path: Path, data: bytes, *, private: bool = False) -> None:
    """Write `data` so that, after a crash or a full disk, `path` holds either its old or its new content in full.

    If `private` is true, as it must be for users' text, only the owner can read the file.
    """
    path = path.resolve()
    temporary_path = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        temporary_path.touch(0o600 if private else 0o666, exist_ok=False)
        with temporary_path.open("wb") as file:
            if path.exists() and not private:
                shutil.copymode(path, temporary_path)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def add_to_gitignore(directory: Path, pattern: str) -> None:
    gitignore_path = directory / ".gitignore"
    rules = gitignore_path.read_bytes() if gitignore_path.exists() else b""
    if not {b"*", pattern.encode()} & set(rules.splitlines()):
        with gitignore_path.open("ab") as file:
            file.write(b"\n" * (rules[-1:] not in (b"", b"\n")) + pattern.encode() + b"\n")


def ensure_cache_directory(*parts: str) -> Path:
    """Create and return a download directory that all of this user's projects share."""
    from platformdirs import user_cache_path

    directory = Path(os.environ.get("LESSONFLOW_CACHE") or user_cache_path("lessonflow")).joinpath(*parts)
    directory.mkdir(parents=True, exist_ok=True)
    return directory


def ensure_private_directory(*parts: str) -> Path:
    """Create and return a directory under `.lessonflow` in the working directory."""
    PRIVATE_DIRECTORY.mkdir(mode=0o700, exist_ok=True)
    add_to_gitignore(PRIVATE_DIRECTORY, "*")
    directory = PRIVATE_DIRECTORY.joinpath(*parts).absolute()
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    return directory
