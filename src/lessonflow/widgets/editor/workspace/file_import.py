"""Copy the images and parts that a workflow's nodes need into another directory. No file is overwritten."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from lessonflow._util.disk import write_atomically
from lessonflow.engine import Workflow
from lessonflow.errors import FileError, WorkflowError
from lessonflow.files.reading import resolve_workflow_path, wrap_file_errors
from lessonflow.workflow import file
from lessonflow.workflow.editing.data_edits import rename_in_without
from lessonflow.workflow.images import iter_images
from lessonflow.workflow.yaml.plain_data import make_unique_name


def find_unused_name(directory: Path, stem: str, suffix: str) -> str:
    used_stems = {path.stem.casefold() for path in directory.iterdir() if path.suffix.lower() == suffix.lower()}
    return (stem if stem.casefold() not in used_stems else make_unique_name(stem.casefold(), used_stems, "-")) + suffix


def _store_file(directory: Path, name: str, data: bytes) -> str:
    """Write `data` as `name`, or under a numbered name if that is in use. An equal file is reused. Return its name."""
    path = Path(name)
    with wrap_file_errors(name):
        for other in sorted(directory.iterdir(), key=lambda other: len(other.name)):
            is_candidate = other.suffix == path.suffix and other.stem.casefold().startswith(path.stem.casefold())
            if is_candidate and other.is_file() and other.read_bytes() == data:
                return other.name
        name = find_unused_name(directory, path.stem, path.suffix)
        write_atomically(directory / name, data)
    return name


def import_part(file_name: str, source: Path, destination: Path, callers: tuple[str, ...] = ()) -> str:
    """Copy a workflow file and the files that it needs from `source` to `destination`, and return its name there."""
    text = import_dependencies(file.read_part_file(source, file_name), source, destination, (*callers, file_name))
    return _store_file(destination, file_name, text.encode())


def import_dependencies(text: str, source: Path, destination: Path, callers: tuple[str, ...] = ()) -> str:
    """Copy the files that the workflow `text` names, and return `text` with the names that they have in `destination`.

    A file that cannot be copied keeps its name, and `check` then reports it as missing.
    """
    if source.resolve() == destination.resolve():
        return text
    flow = Workflow(text)
    definition = flow.version.definition
    new_names: dict[str, str] = {}
    for name in (*definition.images, *definition.documents):
        with suppress(FileError, OSError):
            new_names[name] = _store_file(destination, name, resolve_workflow_path(source, name).read_bytes())
    for name in definition.called_files.keys() - set(callers):
        with suppress(FileError, WorkflowError):
            new_names[name] = import_part(name, source, destination, callers)
    if new_names := {name: new_name for name, new_name in new_names.items() if name != new_name}:
        with flow.edit() as data:
            data.update(
                _rename_images(data, {name: new_names[name] for name in definition.images if name in new_names})
            )
            for key, names in (("images", definition.images), ("documents", definition.documents)):
                flow.configure(**{key: [new_names.get(name, name) for name in names] or None})
            for name, node in definition.nodes.items():
                if node.get_called_file() in new_names:
                    flow.update_node(name, workflow=new_names[node.get_called_file()])
            for node_data in data["nodes"].values():
                for name, new_name in new_names.items():
                    rename_in_without(node_data, name, new_name)
    return flow.text


def _rename_images(value: Any, new_names: Mapping[str, str]) -> Any:
    """Return `value` with the targets of its Markdown images replaced."""
    if isinstance(value, dict):
        return {key: _rename_images(item, new_names) for key, item in value.items()}
    if isinstance(value, list):
        return [_rename_images(item, new_names) for item in value]
    for match, name in reversed(list(iter_images(value, new_names))) if isinstance(value, str) else ():
        if name:
            value = value[: match.start(1)] + quote(new_names[name]) + value[match.end(1) :]
    return value
