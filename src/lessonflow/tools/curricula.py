"""Read a curriculum: SLO's open data, a 1EdTech CASE package, or a table."""

import json
import urllib.request
from pathlib import Path
from typing import Any, NamedTuple

from lessonflow._util.disk import decode_text, ensure_cache_directory, write_atomically
from lessonflow.files.limits import MAX_BYTES, check_limit
from lessonflow.files.reading import read_path, resolve_workflow_path, wrap_file_errors
from lessonflow.tools.tool import ToolError

SLO_BASE_URL = "https://raw.githubusercontent.com/slonl"
_KERNDOELEN_REVISION = "curriculum-kerndoelen/a192b3245c68e0754c6e0d3f7f7fbc8e40968338"
_BASIS_REVISION = "curriculum-basis/498320f228101e4e8d6985c0548b7c23eda59442"
_SLO_REVISIONS = dict.fromkeys(("kerndoelen", "domeinen", "vakleergebieden"), _KERNDOELEN_REVISION) | dict.fromkeys(
    ("doelen", "niveaus"), _BASIS_REVISION
)
_COLUMN_NAMES = {
    "code": ("code", "kode", "id", "prefix"),
    "text": ("text", "goal", "statement", "description", "doel", "tekst", "mål", "læringsmål"),
    "subject": ("subject", "vak", "fag"),
    "level": ("level", "grade", "niveau", "trin", "klassetrin"),
}


class Goal(NamedTuple):
    code: str
    text: str
    subjects: tuple[str, ...] = ()
    levels: tuple[str, ...] = ()
    topic: str = ""

    def __str__(self) -> str:
        metadata = "; ".join([*self.subjects, *(level.split(": ")[0] for level in self.levels)])
        return f"- [{self.code}] {self.text}" + (f" ({metadata})" if metadata else "")


def download_slo() -> Path:
    directory = ensure_cache_directory("slo", _KERNDOELEN_REVISION[-8:] + _BASIS_REVISION[-8:])
    for name, revision in _SLO_REVISIONS.items():
        if not (file := directory / f"{name}.json").exists():
            try:
                with urllib.request.urlopen(f"{SLO_BASE_URL}/{revision}/data/{name}.json", timeout=20) as response:
                    data = response.read()
                json.loads(data)  # Validate, so that a proxy's login page is not cached as the curriculum.
            except (OSError, ValueError) as error:
                raise ToolError(f"SLO's curriculum could not be downloaded: {error}") from None
            write_atomically(file, data)
    return directory


def read_curriculum(path: Path) -> list[Goal]:
    try:
        if path.is_dir():
            return _read_slo(path)
        return _parse_case_package(_read_json(path)) if path.suffix.lower() == ".json" else _read_table(path)
    except ValueError, KeyError, TypeError:
        raise ToolError(f"{path.name} is neither SLO's data nor a CASE package with CFItems.") from None


def _read_json(path: Path) -> Any:
    with wrap_file_errors(path.name):
        check_limit(path.stat().st_size, MAX_BYTES, "bytes")
        return json.loads(decode_text(path.read_bytes()))


def _read_slo(directory: Path) -> list[Goal]:
    data = {name: _read_json(resolve_workflow_path(directory, f"{name}.json")) for name in _SLO_REVISIONS}
    levels = {level["id"]: f"{level['title']}: {level['description']}" for level in data["niveaus"]}
    domains = {domain["id"]: domain for domain in data["domeinen"]}
    topics = {goal: domain["title"] for domain in domains.values() for goal in domain["kerndoel_id"]}
    subjects: dict[str, dict[str, None]] = {}
    for subject in data["vakleergebieden"]:
        domain_goals = (
            goal for domain in subject.get("kerndoel_domein_id", ()) for goal in domains[domain]["kerndoel_id"]
        )
        for goal in (*subject.get("kerndoel_id", ()), *domain_goals):
            subjects.setdefault(goal, {})[subject["title"]] = None
    core_goals = [
        Goal(
            goal["prefix"],
            goal["title"],
            tuple(subjects.get(goal["id"], ())),
            tuple(levels[level] for level in goal["niveau_id"] if level in levels),
            f"{goal['kerndoelLabel']} {topics.get(goal['id'], '')}",
        )
        for goal in data["kerndoelen"]
    ]
    core_texts = {goal.text for goal in core_goals}
    other_goals = {goal["title"]: Goal(goal.get("aanbodid") or goal["id"], goal["title"]) for goal in data["doelen"]}
    return core_goals + [goal for text, goal in other_goals.items() if text not in core_texts]


def _parse_case_package(package: dict[str, Any]) -> list[Goal]:
    def to_tuple(value: Any) -> tuple[str, ...]:
        return (value,) if isinstance(value, str) else tuple(value or ())

    subjects = to_tuple(package["CFDocument"].get("subject"))
    return [
        Goal(
            item.get("humanCodingScheme") or item["identifier"],
            item["fullStatement"],
            to_tuple(item.get("subject")) or subjects,
            to_tuple(item.get("educationLevel")),
            " ".join(to_tuple(item.get("conceptKeywords"))),
        )
        for item in package["CFItems"]
    ]


def _read_table(path: Path) -> list[Goal]:
    rows = [{name.lower(): str(cell) for name, cell in row.items()} for row in read_path(path).rows or ()]
    columns = {
        field: next((name for name in names if rows and name in rows[0]), "") for field, names in _COLUMN_NAMES.items()
    }
    if not columns["code"] or not columns["text"]:
        raise ToolError(f'{path.name} needs the columns "code" and "text". It may also have "subject" and "level".')

    def get_values(row: dict[str, str], field: str) -> tuple[str, ...]:
        return tuple(filter(None, [row.get(columns[field])]))

    return [
        Goal(row[columns["code"]], row[columns["text"]], get_values(row, "subject"), get_values(row, "level"))
        for row in rows
    ]
