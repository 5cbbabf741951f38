"""A workflow's source as an assignment stores it: a path relative to the store, so that the two can be moved."""

import os
from pathlib import Path


def encode_source(source: str, store_path: Path | None) -> str:
    """`source` is `flow.source`. A preset's name and an empty string are unchanged. A relative path starts with "."."""
    if not (store_path and Path(source).is_absolute()):
        return source
    path = Path(source).parent.resolve() / Path(source).name
    if path.drive != store_path.drive:
        return str(path)
    return f"./{path.relative_to(store_path.parent, walk_up=True).as_posix()}"


def decode_source(source: str, store_path: Path | None) -> str:
    return os.path.normpath(store_path.parent / source) if store_path and source.startswith("./") else source
