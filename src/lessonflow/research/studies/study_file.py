"""The study file: the arguments of `lessonflow.evaluate` as YAML."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, FiniteFloat, ValidationError

from lessonflow._util.disk import decode_text, write_atomically
from lessonflow.errors import CaseError, FileError, WorkflowError
from lessonflow.files.reading import resolve_workflow_path, wrap_file_errors
from lessonflow.research.cases.loading import CaseRow
from lessonflow.research.studies.design import StudyDesign
from lessonflow.workflow.file import list_presets
from lessonflow.workflow.schema import SchemaModel, UnknownKeyError
from lessonflow.workflow.yaml.patch import patch_yaml
from lessonflow.workflow.yaml.scalars import resolve_scalars
from lessonflow.workflow.yaml.serializer import dump_document
from lessonflow.workflow.yaml.tree import YamlTree, get_line_number, parse_yaml

FORMAT = 1
STUDY_FILE_NAME = "study.yaml"
FUNCTION_SUFFIX = "()"
"""Ends the name of a model that is Python code, which a file cannot contain."""

_AsList = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_Texts = Annotated[list[str] | dict[str, str], _AsList]
_Data = Annotated[Any, BeforeValidator(resolve_scalars)]


class StudySpec(SchemaModel):
    format: int = FORMAT
    workflow: str = ""
    """A preset's name, or a path relative to the study file."""
    node: str
    cases: _Data = None
    """A file, or a list of cases. By default the workflow's kept cases."""
    prompts: Annotated[list[str] | dict[str, str | None], _AsList] = []
    """A name without a text stands for the node's current prompt."""
    models: _Texts = []
    judge: _Texts = []
    assertions: _Texts = []
    rubrics: _Data = []
    scorers: Annotated[list[str], _AsList] = []
    """The names of the Python scorers that a saved study had."""
    repeats: Annotated[int, Field(ge=1)] = 1
    group: str = ""
    thresholds: dict[str, FiniteFloat] = {}
    """For a field, the lowest accuracy, rate or mean that passes `lessonflow test`."""
    max_cost: Annotated[FiniteFloat, Field(ge=0)] | None = None
    concurrency: int = 8
    budget: int | None = None
    """The number of model calls that the Test tab may spend on improving the prompt."""


@dataclass(frozen=True)
class StudyFile:
    path: Path
    text: str
    tree: YamlTree
    spec: StudySpec

    @classmethod
    def load(cls, source: str | PathLike[str]) -> StudyFile:
        """Read a study file, or the one in the directory `source`."""
        path = Path(source).expanduser().absolute()
        path = path / STUDY_FILE_NAME if path.is_dir() else path
        with wrap_file_errors(path.name):
            return cls.parse(path, decode_text(path.read_bytes()).replace("\r\n", "\n"))

    @classmethod
    def parse(cls, path: Path, text: str) -> StudyFile:
        try:
            tree = parse_yaml(text)
            if not isinstance(tree.data, dict) or "nodes" in tree.data:
                raise CaseError(f'{path.name} is not a study file: it needs the keys "workflow" and "node".')
            if (file_format := str(tree.data.get("format"))).isdecimal() and int(file_format[:9]) > FORMAT:
                raise CaseError(f"{path.name} has format {file_format}, which needs a newer lessonflow.")
            return cls(path, text, tree, StudySpec.model_validate(tree.data))
        except WorkflowError as error:
            raise CaseError(f"{path.name}: {error}") from None
        except ValidationError as error:
            detail = error.errors()[0]
            cause = detail.get("ctx", {}).get("error")
            key = cause.key if isinstance(cause, UnknownKeyError) else str(detail["loc"][0])
            line_number = get_line_number(text, tree.find_offset([key]))
            raise CaseError(f"{path.name}, line {line_number} ({key}): {cause or detail['msg']}") from None

    @property
    def workflow_source(self) -> str:
        """The preset's name, or the absolute path of the workflow. Empty if the file names none."""
        name = self.spec.workflow
        return name if not name or name in list_presets() else str((self.path.parent / name).resolve())

    def resolve_cases(self, workflow_directory: Path) -> Any:
        """Return the `cases` argument. A study may be someone else's, so its file must be beside it or its workflow."""
        cases, directory = self.spec.cases, self.path.parent
        if isinstance(cases, list) and all(isinstance(row, dict) for row in cases):
            return [CaseRow(row, directory, is_public=True, origin="the study file") for row in cases] or None
        if not isinstance(cases, str | None):
            raise CaseError(f"{self.path.name}: cases must be a file's name, or a list of cases.")
        if not cases:
            return None
        with suppress(FileError):
            return resolve_workflow_path(workflow_directory, str(directory / cases))
        return resolve_workflow_path(directory, cases)

    def save_changes(self, changes: Mapping[str, Any]) -> None:
        """Set the keys in `changes`, and remove those that are None. Comments and other keys are preserved."""
        data = {key: value for key, value in (self.tree.data | dict(changes)).items() if value is not None}
        with wrap_file_errors(self.path.name):
            write_atomically(self.path, patch_yaml(self.text, self.tree, data)[0].encode())


def is_study_file(path: Path) -> bool:
    """Distinguish a study from a workflow, which has `nodes`."""
    with suppress(OSError, WorkflowError):
        data = parse_yaml(decode_text(path.read_bytes())).data
        return isinstance(data, dict) and "nodes" not in data and bool(data.keys() & {"node", "workflow"})
    return path.is_dir() or path.name.endswith(STUDY_FILE_NAME)


def require_model_names(choices: list[str] | dict[str, str], key: str) -> list[str] | dict[str, str] | None:
    for choice in choices.values() if isinstance(choices, dict) else choices:
        if choice.endswith(FUNCTION_SUFFIX):
            raise CaseError(
                f"{choice} is Python code, which the study file does not contain. Pass it to lessonflow.run_study "
                f"as {key}=, or name another model."
            )
    return choices or None


def _compact(entries: Mapping[str, Any], texts: Any = None) -> Any:
    """Return a list if each entry is named after its own text."""
    return (
        list(entries.values()) if list(entries) == list(entries.values() if texts is None else texts) else dict(entries)
    )


def build_arguments(design: StudyDesign, prompts: Mapping[str, str]) -> dict[str, Any]:
    """Return the keyword arguments that reproduce a study, as plain data and without the defaults."""
    rubrics = {name: rubric.to_data() for name, rubric in design.rubrics.items()}
    arguments = {
        "prompts": dict(prompts) if design.workflow.digest and any(prompts.values()) else None,
        "models": _compact(design.models),
        "repeats": design.repeats if design.repeats > 1 else None,
        "group": design.group,
        "assertions": _compact(design.assertions),
        "scorers": list(design.scorers),
        "rubrics": _compact(rubrics, (rubric.criterion for rubric in design.rubrics.values())),
        "judge": _compact(design.judges),
    }
    return {key: value for key, value in arguments.items() if value}


def format_call(design: StudyDesign, prompts: Mapping[str, str]) -> str:
    """Return the study as a Python call, for its report."""
    arguments = build_arguments(design, prompts)
    if design.workflow.digest:
        opening = f"lf.evaluate(\n    {design.workflow.file_name or design.workflow.name!r},\n    {design.node!r},"
    else:
        opening = "lf.evaluate_judge("
    lines = (f"    {key}={value!r}," for key, value in arguments.items())
    return "\n".join([opening, f"    cases,  # {design.case_source}", *lines, ")"])


def format_study_file(design: StudyDesign, prompts: Mapping[str, str], workflow_path: str, cases_path: str) -> str:
    header = {"format": FORMAT, "workflow": workflow_path, "node": design.node, "cases": cases_path}
    data = header | build_arguments(design, prompts) | {"thresholds": dict(design.thresholds)}
    return dump_document({key: value for key, value in data.items() if value})
