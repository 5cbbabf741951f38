"""The metadata of a study, for its summary, its report and its saved files."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lessonflow.research.rubrics import Rubric


class WorkflowRecord(NamedTuple):
    """The workflow as it was when the study ran."""

    name: str = ""
    digest: str = ""
    file_name: str = ""
    instructions: str = ""
    """The workflow's instructions, if the node's prompt begins with them."""
    bundle: str = ""
    directory: Path = Path()


class StudyDesign(NamedTuple):
    """How a study was configured."""

    node: str
    workflow: WorkflowRecord = WorkflowRecord()
    repeats: int = 1
    group: str | None = None
    groups: Mapping[int, str] | None = None
    """Each case's group, by case number."""
    notes: Sequence[str] = ()
    """Warnings about skipped cases."""
    case_source: str = ""
    is_public: bool = False
    """Whether the user has declared that no case contains a learner's words."""
    assertions: Mapping[str, str] = {}
    scorers: Sequence[str] = ()
    rubrics: Mapping[str, Rubric] = {}
    thresholds: Mapping[str, float] = {}
    models: Mapping[str, str] = {}
    """By name in the results, each model's `model=` argument. That of a function or an object ends in "()"."""
    judges: Mapping[str, str] = {}
    """Like `models`. Empty if nothing is judged."""
    judge_versions: Sequence[Mapping[str, Any]] = ()
    """A table row for each version of a judge that replied."""
    preface: str = ""
    """Markdown that precedes the report's methods paragraph."""
    primary_test: Mapping[str, Any] | None = None
    """The one comparison that the study was run for. It is displayed instead of a test for each field."""
    errors: Sequence[str] = ()
    """Errors that occurred outside the trials. They may quote a reply, so reports omit them."""
