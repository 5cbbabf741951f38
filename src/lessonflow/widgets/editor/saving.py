"""Save a workflow from the editor, which asks for confirmation before a file is overwritten."""

import re
from pathlib import Path

from lessonflow.engine import Workflow
from lessonflow.errors import WorkflowError
from lessonflow.files.unique_names import UniqueNames
from lessonflow.languages import Phrase
from lessonflow.research.cases.saved_cases import get_cases_path, load_saved_rows, save_rows
from lessonflow.widgets.editor.views import SaveOutcome
from lessonflow.workflow import file


def save_workflow(
    flow: Workflow, file_name: str | None, name: str | None = None, *, overwrite: bool = False
) -> SaveOutcome:
    """Save to `file_name` in the workflow's directory, or to its own file if None. `name` renames the workflow."""
    target = flow.path if file_name is None else _resolve_target_path(flow, file_name.strip())
    if target and target.exists() and target != flow.path and not overwrite:
        return SaveOutcome(outcome="exists", file=target.name)
    if name is not None and name.strip() not in ("", flow.name):
        flow.configure(name=name.strip())
    cases = load_saved_rows(flow) if target != flow.path else []
    try:
        saved_path = flow.save(target, overwrite=overwrite)
    except file.ChangedOnDiskError as error:
        is_missing = isinstance(error, file.MissingOnDiskError)
        return SaveOutcome(outcome="missing" if is_missing else "changed", file=Path(flow.source).name)
    if cases and not get_cases_path(flow).exists():
        save_rows(flow, cases)
    return SaveOutcome(outcome="saved", file=saved_path.name)


def _resolve_target_path(flow: Workflow, name: str) -> Path:
    if not name or Path(name).name != name:
        raise WorkflowError(Phrase("editor.badFileName"))
    return flow.directory / (name if Path(name).suffix.lower() in file.WORKFLOW_SUFFIXES else f"{name}.yaml")


def save_to_new_file(text: str) -> Path:
    """Save `text` in the working directory, under an unused file name derived from the workflow's name."""
    flow = Workflow(text)
    return flow.save(
        UniqueNames(path.name for path in Path().iterdir()).reserve_name(derive_file_stem(flow.name), ".yaml")
    )


def derive_file_stem(name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", name.lower()))[:60] or "workflow"
