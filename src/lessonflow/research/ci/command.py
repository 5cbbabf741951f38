"""The work of `lessonflow test`."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from lessonflow.engine import Workflow, load
from lessonflow.errors import CaseError
from lessonflow.research.cases.run_cases import IN_MEMORY
from lessonflow.research.cases.saved_cases import get_cases_path, load_saved_rows, to_case_row
from lessonflow.research.ci.checks import check_cases, check_study, describe_scoring_changes
from lessonflow.research.ci.reports import CheckedStudy
from lessonflow.research.evaluation.saved_results import check_save_directory, load_baseline
from lessonflow.research.evaluation.study import evaluate, run_study


class Conclusion(NamedTuple):
    lines: list[str]
    """The first is the count of what passed."""
    has_passed: bool


def _list_case_owners(flow: Workflow) -> dict[str, Workflow]:
    """Return the workflow and each of its parts' files, by the prefix of one call. A part keeps cases of its own."""
    nodes = flow.version.linked.nodes
    prefixes = {nodes[prefix.removesuffix("/")].get_called_file(): prefix for prefix in flow.version.scopes if prefix}
    paths = {prefix: flow.directory / name for name, prefix in prefixes.items()}
    return {"": flow} | {prefix: load(path) for prefix, path in paths.items() if path.exists()}


def check_kept_cases(source: str, model: str | None) -> list[CheckedStudy]:
    flow = load(source)
    cases_by_node = defaultdict(list)
    for prefix, owner in _list_case_owners(flow).items():
        for row in load_saved_rows(owner):
            node = f"{prefix}{row.get('node')}"
            cases_by_node[node].append(to_case_row(row | {"node": node}, owner))
    if not cases_by_node:
        raise CaseError(f"There are no cases in {get_cases_path(flow).name}. Keep a step as a test case first.")
    all_results = (evaluate(flow, *entry, models=[model], store=IN_MEMORY) for entry in cases_by_node.items())
    return [CheckedStudy(results, list(check_cases(results))) for results in all_results]


def check_study_file(
    path: Path, model: str | None, judge: str | None, baseline_directory: Path | None, save_directory: Path | None
) -> CheckedStudy:
    """Run the study without the reply cache, which would hide a change in the model."""
    baseline = load_baseline(baseline_directory) if baseline_directory else None
    if save_directory:
        check_save_directory(save_directory)
    results = run_study(path, models=[model] if model else None, judge=judge, store=IN_MEMORY)
    checks = check_study(results, baseline, requires_every_case=save_directory is None)
    # Results that fail must not replace the baseline that they were compared with.
    is_replacing = baseline_directory and save_directory and baseline_directory.resolve() == save_directory.resolve()
    notes = describe_scoring_changes(results, baseline) if baseline else []
    if is_replacing and any(check.status == "failed" for check in checks):
        notes.append("The baseline was not replaced, because a check failed.")
    elif save_directory:
        notes.append(f"Saved in {results.save(save_directory)}.")
    return CheckedStudy(results, checks, notes)


def draw_conclusion(studies: list[CheckedStudy], *, is_saving: bool) -> Conclusion:
    """A run in which nothing could have failed does not pass, unless its purpose is to save a baseline."""
    checks = [check for study in studies for check in study.checks]
    counts = Counter(check.status for check in checks)
    if not counts["passed"] and not counts["failed"]:
        if is_saving:
            return Conclusion(["The study is saved. It has no threshold to check"], True)
        hint = "Give the cases a right answer, or the study a threshold or a baseline with enough shared cases."
        return Conclusion(["Nothing was checked", hint], False)
    noun = "cases" if all(check.is_case for check in checks) else "checks"
    lines = [f"{counts['passed']:,} of {counts['passed'] + counts['failed']:,} {noun} passed"]
    if unscored_count := sum(check.is_case and check.status == "skipped" for check in checks):
        lines.append(f"{unscored_count:,} more have no right answer yet, and were only run.")
    return Conclusion(lines, not counts["failed"])
