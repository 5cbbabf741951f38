"""The start screen's gallery: presets, workflows in the working directory, and orphaned drafts."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from lessonflow.engine import Workflow, load
from lessonflow.errors import WorkflowError
from lessonflow.languages import translate
from lessonflow.widgets.editor.autosave import load_drafts
from lessonflow.widgets.editor.views import CardView, GalleryView
from lessonflow.workflow import file


def build_gallery(language: str) -> GalleryView:
    # An uploaded workflow is unpacked into a directory named after it.
    uploaded_paths = (path for path in Path().glob("[!.]*/*") if path.parent.name.startswith(path.stem))
    files = sorted(
        path.as_posix()
        for path in (*Path().iterdir(), *uploaded_paths)
        if path.suffix.lower() in file.WORKFLOW_SUFFIXES
    )
    presets = [_build_card(name, partial(load, name), language) for name in file.list_presets() if name != "blank"]
    return GalleryView(
        presets=sorted(
            presets, key=lambda card: (card.language != language, card.language != "en", -len(card.node_types))
        ),
        files=[_build_card(name, partial(load, name), language) for name in files if _is_workflow(Path(name))],
        orphaned_drafts=[
            _build_card(path.name, partial(Workflow, draft.text), language)
            for path, draft in load_drafts().items()
            if draft.is_orphaned
        ],
    )


def list_workflow_files(directory: Path) -> list[Path]:
    paths = sorted(directory.glob("[!.]*"))
    return [path for path in paths if path.suffix.lower() in file.WORKFLOW_SUFFIXES and _is_workflow(path)]


def build_file_cards(paths: Iterable[Path], language: str) -> list[CardView]:
    return [_build_card(path.name, partial(load, path), language) for path in paths]


def _is_workflow(path: Path) -> bool:
    with suppress(WorkflowError):
        text = file.read_workflow_file(path).text
        return "nodes" in text and ("format" in text or "start" in text)
    return False


def _build_card(source: str, load_workflow: Callable[[], Workflow], language: str) -> CardView:
    try:
        definition = load_workflow().version.definition
    except WorkflowError as error:
        return CardView(source=source, name=source, description=translate(error, language), language="", node_types=[])
    return CardView(
        source=source,
        name=definition.name,
        description=definition.description,
        language=definition.language,
        node_types=[node.type for node in definition.nodes.values() if node.is_executable],
    )
