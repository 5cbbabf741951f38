"""The files of a saved study.

`results.json` has the design and each case's scores under a digest, and no case's text, so it can serve as a committed
baseline. `cases.jsonl` and `trials.jsonl` have the rest. `study.yaml` and `workflow/` run the study again.
"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from lessonflow._util.disk import write_atomically
from lessonflow.engine import iter_referenced_files
from lessonflow.errors import CaseError
from lessonflow.files.content import Content
from lessonflow.files.reading import wrap_file_errors
from lessonflow.models import Reply
from lessonflow.research.cases.case import CASE_RUBRIC_COLUMN, Case, compute_digest
from lessonflow.research.cases.case_files import encode_json_lines
from lessonflow.research.cases.loading import get_case_groups
from lessonflow.research.evaluation.metrics import FieldScores, ScoreKey
from lessonflow.research.evaluation.scoring import Score
from lessonflow.research.evaluation.trials import TrialOutcome
from lessonflow.research.rubrics import resolve_rubrics
from lessonflow.research.studies.design import StudyDesign, WorkflowRecord
from lessonflow.research.studies.study_file import STUDY_FILE_NAME, format_study_file
from lessonflow.workflow.version import Version

FORMAT = 1
RESULTS_FILE, CASES_FILE, TRIALS_FILE = "results.json", "cases.jsonl", "trials.jsonl"
WORKFLOW_FILE = "workflow/workflow.yaml"
_OUTCOME_FIELDS = [field.name for field in fields(TrialOutcome)]


class StudyRecord(NamedTuple):
    """The fields of `Results`."""

    outcomes: list[TrialOutcome]
    prompts: dict[str, str]
    settings: dict[str, str]
    spent: float
    stopped: str | None
    design: StudyDesign


class Baseline(NamedTuple):
    design: StudyDesign
    scores: dict[ScoreKey, dict[str, float]]
    """Each case's mean score, by its key from `compute_case_keys`."""


def compute_case_keys(outcomes: Iterable[TrialOutcome]) -> dict[int, str]:
    """Identify each case by its inputs and what is expected of it, so that adding or reordering cases keeps pairs."""
    keys, occurrence_counts = {}, Counter[str]()
    for number, case in {outcome.case.number: outcome.case for outcome in outcomes}.items():
        expectations = [
            case.expected,
            *(case.other.get(name) or None for name in ("assert", CASE_RUBRIC_COLUMN, "reply")),
        ]
        occurrence_counts[digest := compute_digest([case.compute_fingerprint(), *expectations])] += 1
        keys[number] = f"{digest}-{occurrence_counts[digest]}"
    return keys


def _encode_case(case: Case) -> dict[str, Any]:
    """Return a row of a case file. `state` and `documents` are flat, as a pass-through column can have those names."""
    row: dict[str, Any] = {"messages": case.messages, "expected": case.expected}
    row |= {f"state.{key}": value for key, value in case.state.items()}
    row |= {f"documents.{title}": text for title, text in case.documents.items()}
    row |= {} if case.item is None else {"item": case.item}
    return row | ({"files": list(map(Content.to_json, case.files))} if case.files else {}) | case.other


def _decode_case(number: int, row: dict[str, Any]) -> Case:
    def pop_prefixed(prefix: str) -> dict[str, Any]:
        return {column.removeprefix(prefix): row.pop(column) for column in list(row) if column.startswith(prefix)}

    files = tuple(map(Content.from_json, row.pop("files", ())))
    inputs = row.pop("messages"), pop_prefixed("state."), row.pop("item", None), pop_prefixed("documents."), files
    return Case(number, *inputs, row.pop("expected"), row)


def _encode_outcome(outcome: TrialOutcome) -> dict[str, Any]:
    reply, defaults = outcome.last_reply, Score._field_defaults
    return {name: getattr(outcome, name) for name in _OUTCOME_FIELDS} | {
        "case": outcome.case.number,
        "scores": [
            {key: value for key, value in score._asdict().items() if key not in defaults or value != defaults[key]}
            for score in outcome.scores
        ],
        "last_reply": reply and {"version": reply.version, "settings": {**reply.settings}, "ignored": reply.ignored},
    }


def _decode_outcome(row: dict[str, Any], cases: Mapping[int, Case]) -> TrialOutcome:
    decoded: dict[str, Any] = {
        "case": cases[row["case"]],
        "scores": [Score(**score) for score in row["scores"]],
        "last_reply": row["last_reply"] and Reply(**row["last_reply"]),
    }
    return TrialOutcome(**row | decoded)


def _encode_design(design: StudyDesign) -> dict[str, Any]:
    """Omit `groups` and `errors`, which can name or quote a learner."""
    workflow = {key: value for key, value in design.workflow._asdict().items() if key not in ("bundle", "directory")}
    data = {key: value for key, value in design._asdict().items() if key not in ("groups", "errors")}
    return data | {"workflow": workflow, "rubrics": {name: rubric.to_data() for name, rubric in design.rubrics.items()}}


def _decode_design(data: dict[str, Any]) -> StudyDesign:
    decoded: dict[str, Any] = {
        "workflow": WorkflowRecord(**data["workflow"]),
        "rubrics": resolve_rubrics(data["rubrics"]),
    }
    return StudyDesign(**data | decoded)


def _read_workflow_files(workflow: WorkflowRecord) -> Iterator[tuple[str, bytes]]:
    if workflow.bundle:
        yield WORKFLOW_FILE, workflow.bundle.encode()
        for name, path in iter_referenced_files(Version(workflow.bundle), workflow.directory):
            yield f"{Path(WORKFLOW_FILE).parent}/{name}", path.read_bytes()


def check_save_directory(directory: Path) -> None:
    """Refuse a directory in which saving could overwrite the user's own files."""
    is_saved_study = all((directory / name).exists() for name in (RESULTS_FILE, STUDY_FILE_NAME))
    if not is_saved_study and (directory.is_file() or any(directory.glob("*"))):
        raise CaseError(f"{directory} is neither empty nor a saved study. Choose a new directory.")


def save_study(
    directory: Path, record: StudyRecord, scores: Mapping[ScoreKey, FieldScores], *, is_public: bool
) -> None:
    design, cases = record.design, {outcome.case.number: outcome.case for outcome in record.outcomes}
    if not cases:
        raise CaseError("The study has no completed trial to save.")
    if is_public and any(case.store for case in cases.values()):
        raise CaseError("These cases come from runs, so they contain learners' words and cannot be saved as public.")
    case_keys = compute_case_keys(record.outcomes)
    manifest = {"format": FORMAT, "lessonflow": version("lessonflow")} | record._asdict()
    del manifest["outcomes"]
    manifest |= {
        "design": _encode_design(design._replace(is_public=is_public)),
        "case_numbers": list(cases),
        "trial_count": len(record.outcomes),
        "scores": [
            key._asdict() | {"cases": {case_keys[number]: mean for number, mean in field_scores.mean_by_case.items()}}
            for key, field_scores in scores.items()
        ],
    }
    study_text = format_study_file(design, record.prompts, WORKFLOW_FILE * bool(design.workflow.bundle), CASES_FILE)
    with wrap_file_errors(directory.name):
        check_save_directory(directory)
        contents = {
            ".gitignore": b"" if is_public else f"/{CASES_FILE}\n/{TRIALS_FILE}\n".encode(),
            RESULTS_FILE: json.dumps(manifest, indent=1, default=str).encode(),
            STUDY_FILE_NAME: study_text.encode(),
            **dict(_read_workflow_files(design.workflow)),
            CASES_FILE: encode_json_lines(map(_encode_case, cases.values())),
            TRIALS_FILE: encode_json_lines(map(_encode_outcome, record.outcomes)),
        }
        for name, data in contents.items():
            (directory / name).parent.mkdir(parents=True, exist_ok=True)
            write_atomically(directory / name, data, private=name in (CASES_FILE, TRIALS_FILE) and not is_public)


@contextmanager
def _open_manifest(source: str | PathLike[str]) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Yield the directory and its `results.json`, and report any decoding error in the block as a damaged study."""
    directory = Path(source).expanduser().absolute()
    if not (directory / RESULTS_FILE).is_file():
        raise CaseError(f"{source} is not a saved study: it has no {RESULTS_FILE}. Write one with results.save().")
    try:
        with wrap_file_errors(directory.name):
            manifest = json.loads((directory / RESULTS_FILE).read_bytes())
            if manifest["format"] > FORMAT:
                raise CaseError(f"{source} has format {manifest['format']}, which needs a newer lessonflow.")
            yield directory, manifest
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise CaseError(f"The saved study {source} is damaged or was edited ({type(error).__name__}).") from None


def _read_json_lines(path: Path) -> Sequence[dict[str, Any]]:
    if not path.exists():
        raise CaseError(
            f"{path} is missing. git ignores it, as it can contain learners' words, unless the study was saved with "
            "public=True."
        )
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def load_study(source: str | PathLike[str]) -> StudyRecord:
    with _open_manifest(source) as (directory, manifest):
        numbered_rows = zip(manifest["case_numbers"], _read_json_lines(directory / CASES_FILE), strict=True)
        cases = {number: _decode_case(number, row) for number, row in numbered_rows}
        outcomes = [_decode_outcome(row, cases) for row in _read_json_lines(directory / TRIALS_FILE)]
        if len(outcomes) != manifest["trial_count"]:
            raise ValueError
        design, workflow_path = _decode_design(manifest["design"]), directory / WORKFLOW_FILE
        if design.workflow.digest:
            bundle = workflow_path.read_text(encoding="utf-8")
            design = design._replace(workflow=design.workflow._replace(bundle=bundle, directory=workflow_path.parent))
        if design.group:
            design = design._replace(groups=get_case_groups(list(cases.values()), design.group, min_count=1))
        details = {key: manifest[key] for key in ("prompts", "settings", "spent", "stopped")}
        return StudyRecord(outcomes, design=design, **details)


def load_baseline(source: str | PathLike[str]) -> Baseline:
    with _open_manifest(source) as (_, manifest):
        scores = {ScoreKey(row["prompt"], row["model"], row["field"]): row["cases"] for row in manifest["scores"]}
        return Baseline(_decode_design(manifest["design"]), scores)
