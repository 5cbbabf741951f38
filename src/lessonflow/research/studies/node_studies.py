"""Find, or create, the study file of a node beside its workflow."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lessonflow.errors import CaseError
from lessonflow.files.unique_names import UniqueNames
from lessonflow.research.rubrics import RUBRICS
from lessonflow.research.studies.study_file import FORMAT, STUDY_FILE_NAME, StudyFile
from lessonflow.workflow.editing.editable_workflow import EditableWorkflow
from lessonflow.workflow.yaml.serializer import dump_document


def find_study_file(flow: EditableWorkflow, node: str) -> StudyFile:
    """Return the study of `node` in `study.yaml` or a `*.study.yaml`, or else a new one that is not written yet."""
    source = str(flow.path.resolve()) if flow.path else flow.source
    paths = [*flow.directory.glob(STUDY_FILE_NAME), *sorted(flow.directory.glob(f"[!.]*.{STUDY_FILE_NAME}"))]
    errors = []
    for path in paths:
        try:
            study_file = StudyFile.load(path)
        except CaseError as error:
            errors.append(error)
            continue
        if (study_file.workflow_source, study_file.spec.node) == (source, node):
            return study_file
    if errors:  # The invalid file may be this node's, so a new one would hide its settings.
        raise errors[0]
    name = STUDY_FILE_NAME
    if (flow.directory / name).exists():
        stem = "-".join(re.findall(r"\w+", f"{Path(flow.source).stem} {node}"))
        name = UniqueNames(path.name for path in paths).reserve_name(stem, f".{STUDY_FILE_NAME}")
    header = {"format": FORMAT, "workflow": Path(flow.source).name, "node": node}
    return StudyFile.parse(flow.directory / name, dump_document({key: value for key, value in header.items() if value}))


def get_other_prompts(study_file: StudyFile) -> dict[str, str]:
    """Return the prompts by name, without the entry that stands for the node's current prompt."""
    prompts = study_file.spec.prompts
    entries = (
        prompts.items() if isinstance(prompts, dict) else ((f"prompt {i}", text) for i, text in enumerate(prompts, 1))
    )
    return {name: text for name, text in entries if text is not None}


def replace_other_prompts(study_file: StudyFile, texts: list[str]) -> dict[str, str | None] | None:
    """Return a new value for `prompts`. An unchanged or edited prompt keeps its name."""
    if not texts:
        return None
    old_prompts, spec_prompts = get_other_prompts(study_file), study_file.spec.prompts
    current_names = [name for name in spec_prompts if name not in old_prompts] if isinstance(spec_prompts, dict) else []
    prompts: dict[str, str | None] = dict.fromkeys(current_names or {"current"} - old_prompts.keys())
    free_names = [name for name, text in old_prompts.items() if text not in texts]
    free_names += [
        name for name in map(chr, range(ord("B"), ord("B") + len(texts) + len(old_prompts))) if name not in old_prompts
    ]
    for text in texts:
        own_names = (name for name, old_text in old_prompts.items() if old_text == text and name not in prompts)
        prompts[next(own_names, None) or free_names.pop(0)] = text
    return prompts


def _list_rubrics(study_file: StudyFile) -> list[tuple[str | None, Any]]:
    rubrics = study_file.tree.data.get("rubrics") or []
    if isinstance(rubrics, Mapping) and rubrics.keys() != {"criterion", "scale"}:
        return list(rubrics.items())
    return [(None, spec) for spec in (rubrics if isinstance(rubrics, list) else [rubrics])]


def get_built_in_rubrics(study_file: StudyFile) -> list[str]:
    return [str(spec) for _, spec in _list_rubrics(study_file) if isinstance(spec, str) and spec in RUBRICS]


def count_own_rubrics(study_file: StudyFile) -> int:
    return len(_list_rubrics(study_file)) - len(get_built_in_rubrics(study_file))


def replace_built_in_rubrics(study_file: StudyFile, names: list[str]) -> Any:
    """Return a new value for `rubrics`, which keeps the user's own."""
    old_names = get_built_in_rubrics(study_file)
    entries = [(key, spec) for key, spec in _list_rubrics(study_file) if spec in names or spec not in old_names]
    added_names = [name for name in names if name not in old_names]
    if any(key for key, _ in entries):
        return dict(entries) | {name: name for name in added_names}
    return [*(spec for _, spec in entries), *added_names] or None
