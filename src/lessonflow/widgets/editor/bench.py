"""The editor's Test tab: `lessonflow.evaluate` and `lessonflow.optimize` without code."""

import asyncio
import base64
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, Literal

import msgspec

from lessonflow._util.disk import PRIVATE_DIRECTORY
from lessonflow.chat.protocol import View, action
from lessonflow.engine import Workflow
from lessonflow.errors import ModelError, RunError
from lessonflow.files.export import export_table
from lessonflow.files.formats import get_suffixes
from lessonflow.files.reading import resolve_workflow_path
from lessonflow.languages import Phrase
from lessonflow.models.config import consent
from lessonflow.research.cases.case import compute_digest
from lessonflow.research.cases.case_files import JSON_SUFFIXES
from lessonflow.research.cases.loading import CaseSource
from lessonflow.research.cases.saved_cases import KEPT_CASE_SUFFIXES, load_kept_cases, load_node_rows
from lessonflow.research.ci.checks import reaches_threshold
from lessonflow.research.evaluation.metrics import ScoreKey
from lessonflow.research.evaluation.results import Results
from lessonflow.research.evaluation.study import Study, prepare_study
from lessonflow.research.evaluation.targets import get_signature, resolve_target
from lessonflow.research.naming import index_by_name
from lessonflow.research.optimization.optimizer import DEFAULT_BUDGET, Optimizer
from lessonflow.research.optimization.results import AFTER, BEFORE, Optimization
from lessonflow.research.statistics.estimates import is_significant
from lessonflow.research.statistics.report import get_estimate
from lessonflow.research.studies import node_studies
from lessonflow.research.studies.study_file import FUNCTION_SUFFIX, StudyFile, require_model_names
from lessonflow.widgets.editor.case_editing import CaseEditing
from lessonflow.widgets.editor.tracing import TraceController

_MAX_DISPLAYED_CASES = 100
_FILE_ONLY_KEYS = ("models", "judge", "assertions", "thresholds", "max_cost")
TableRows = list[dict[str, Any]]
Gain = Literal["real", "worse", "chance", "none"]


class BenchChoices(View):
    """The part of a node's study file that the Test tab edits."""

    file: str = ""
    """The name of a table file, or empty for the kept cases."""
    group: str = ""
    prompts: list[str] = []
    rubrics: list[str] = []
    repeats: int = 1
    budget: int = DEFAULT_BUDGET


class BenchSetup(View):
    prompt: str
    prompt_path: list[str] | None
    has_reply: bool
    kept: int
    files: list[str]
    choices: BenchChoices
    study_file: str
    has_inline_cases: bool
    """Whether the study file lists its cases. Choosing another source would delete them."""
    file_keys: list[str]
    """The study file's keys that have no control in the tab."""


class ResultsView(View):
    warning: str
    prompts: dict[str, str]
    summary: TableRows
    comparisons: TableRows
    confusion: TableRows
    grid: TableRows
    gain: Gain | None
    """The verdict of a prompt optimization, or None for a plain study."""
    cases: int


class BenchView(View):
    node: str
    done: int = 0
    total: int = 0
    results: ResultsView | None = None


class Bench(CaseEditing):
    def __init__(self, flow: Workflow, tracing: TraceController, refresh: Callable[[], None]) -> None:
        super().__init__(flow, tracing)
        self._refresh = refresh
        self._is_running = False
        self._task: asyncio.Task[Results | Optimization] | None = None
        self._results: Results | None = None
        self._displayed_choices: dict[str, BenchChoices] = {}
        """What the tab last showed for each node. The file may have been edited by hand since."""
        self.view: BenchView | None = None

    def _read_choices(self, study_file: StudyFile) -> BenchChoices:
        spec = study_file.spec
        return BenchChoices(
            study_file.path.name if isinstance(spec.cases, list) and spec.cases else str(spec.cases or ""),
            spec.group,
            list(node_studies.get_other_prompts(study_file).values()),
            node_studies.get_built_in_rubrics(study_file),
            spec.repeats,
            spec.budget or DEFAULT_BUDGET,
        )

    def _read_private_choices(self, node: str) -> BenchChoices:
        """Read the settings that version 0.5 stored under `.lessonflow`. The next save moves them to a study file."""
        path = PRIVATE_DIRECTORY / "bench" / f"{compute_digest([self._flow.source or self._flow.name, node])}.json"
        with suppress(FileNotFoundError, msgspec.DecodeError):
            return msgspec.json.decode(path.read_bytes(), type=BenchChoices)
        return BenchChoices()

    @action
    async def _get_bench_setup(self, node: str) -> BenchSetup:
        return await asyncio.to_thread(self._build_setup, node)

    def _build_setup(self, node: str) -> BenchSetup:
        target, study_file = resolve_target(self._flow, node), node_studies.find_study_file(self._flow, node)
        choices = self._read_choices(study_file) if study_file.path.exists() else self._read_private_choices(node)
        self._displayed_choices[node] = choices
        has_inline_cases = choices.file == study_file.path.name
        suffixes = (*get_suffixes("table"), *JSON_SUFFIXES[:2])
        names = (path.name for path in self._flow.directory.iterdir() if path.suffix.lower() in suffixes)
        files = {name for name in names if not name.endswith(KEPT_CASE_SUFFIXES) and not has_inline_cases}
        file_keys = [key for key in _FILE_ONLY_KEYS if study_file.spec.get_value(key)]
        has_prompt = target.needs_model() and not target.part_file
        return BenchSetup(
            target.prompt,
            list(target.prompt_path) if target.prompt_path and has_prompt else None,
            "text" in target.result_types,
            len(load_node_rows(self._flow, target.name)),
            sorted((files | {choices.file}) - {""}),
            choices,
            study_file.path.name,
            has_inline_cases,
            file_keys + ["rubrics"] * bool(node_studies.count_own_rubrics(study_file)),
        )

    @action
    def _save_choices(self, node: str, raw_choices: dict[str, Any]) -> None:
        """Write only the keys that have changed, so that the rest of a hand-written file stays as it is."""
        study_file, choices = node_studies.find_study_file(self._flow, node), msgspec.convert(raw_choices, BenchChoices)
        displayed_choices = self._displayed_choices.get(node) if study_file.path.exists() else None
        old_choices = displayed_choices or self._read_choices(study_file)
        entries = {
            "file": ("cases", choices.file or None),
            "group": ("group", choices.group or None),
            "prompts": ("prompts", node_studies.replace_other_prompts(study_file, choices.prompts)),
            "rubrics": ("rubrics", node_studies.replace_built_in_rubrics(study_file, choices.rubrics)),
            "repeats": ("repeats", choices.repeats),
            "budget": ("budget", choices.budget),
        }
        changes = dict(entry for name, entry in entries.items() if getattr(choices, name) != getattr(old_choices, name))
        if changes or not study_file.path.exists():
            study_file.save_changes(changes)
        self._displayed_choices[node] = choices

    def _resolve_case_source(self, node: str, file: str) -> object:
        if file == (study_file := node_studies.find_study_file(self._flow, node)).path.name:
            return study_file.resolve_cases(self._flow.directory)
        return resolve_workflow_path(self._flow.directory, file) if file else load_kept_cases(self._flow)

    @action
    async def _list_group_columns(self, node: str, file: str) -> list[str]:
        """Return the columns that can group the cases: never empty, not constant, and not unique per case."""

        def find_columns() -> list[str]:
            target, source = resolve_target(self._flow, node), self._resolve_case_source(node, file)
            cases = CaseSource.read(source, target.name, signature=get_signature(target)).parse_cases()
            column_names = (name for name in cases[0].columns if not name.startswith("expected"))
            values_by_column = {name: [case.get_column(name) for case in cases] for name in column_names}
            return [
                name
                for name, values in values_by_column.items()
                if None not in values and 1 < len(set(map(str, values))) < len(cases)
            ]

        return await asyncio.to_thread(find_columns)

    def _prepare_arguments(self, node: str, raw_choices: dict[str, Any]) -> tuple[StudyFile, dict[str, Any]]:
        """Save the choices, and return the study file with the arguments that a study and an optimization share."""
        self._save_choices(node, raw_choices)
        study_file, run = node_studies.find_study_file(self._flow, node), self._tracing.run
        spec = study_file.spec
        chat_model: Any = run.model if run else None
        if not spec.models and (spec.rubrics or resolve_target(self._flow, node).needs_model()):
            consent.require_consent(chat_model, self._flow.version.definition.model)
        for choices in (spec.models, spec.judge):  # Like a workflow, a study file can name any provider.
            for name in choices.values() if isinstance(choices, dict) else choices:
                if not name.endswith(FUNCTION_SUFFIX) and not consent.has_consent(name):
                    raise ModelError(Phrase("bench.notConnected", model=name, name=study_file.path.name))
        return study_file, {
            "cases": self._resolve_case_source(node, self._read_choices(study_file).file),
            "models": require_model_names(spec.models, "models") or [chat_model],
            "judge": require_model_names(spec.judge, "judge"),
            "group": spec.group or None,
            "store": run.store if run else None,
        } | {key: spec.get_value(key) for key in ("assertions", "rubrics", "max_cost", "concurrency")}

    @action
    async def _run_study(self, node: str, raw_choices: dict[str, Any], prompt_names: list[str]) -> bool:
        """Run a study. `prompt_names` names the current prompt, then each additional one."""

        def prepare_job() -> Study:
            study_file, arguments = self._prepare_arguments(node, raw_choices)
            prompts = dict(zip(prompt_names, [None, *self._displayed_choices[node].prompts], strict=True))
            study = prepare_study(self._flow, node, prompts=prompts, repeats=study_file.spec.repeats, **arguments)
            study.design = study.design._replace(thresholds=study_file.spec.thresholds)
            return study

        return await self._run_job(node, prepare_job)

    @action
    async def _optimize_prompt(self, node: str, raw_choices: dict[str, Any], prompt_names: list[str]) -> bool:
        """Run a prompt optimization. `prompt_names` names the current prompt, then the proposed one."""

        def prepare_job() -> Optimizer:
            study_file, arguments = self._prepare_arguments(node, raw_choices)
            model = next(iter(index_by_name(arguments.pop("models"), str).values()))
            return Optimizer(
                self._flow, node, model=model, budget=study_file.spec.budget or DEFAULT_BUDGET, **arguments
            )

        return await self._run_job(node, prepare_job, dict(zip((BEFORE, AFTER), prompt_names, strict=True)))

    async def _run_job(
        self, node: str, prepare_job: Callable[[], Study | Optimizer], prompt_titles: dict[str, str] | None = None
    ) -> bool:
        """Run a job while publishing its progress in `view`. Return whether there are results to display."""
        if self._is_running:
            raise RunError(Phrase("bench.busy"))
        self._is_running, self.view = True, None
        try:
            job = await asyncio.to_thread(prepare_job)
            coroutine: Coroutine[Any, Any, Results | Optimization] = job.run()
            self._task = task = asyncio.create_task(coroutine)
            while not task.done():
                self.view = BenchView(node, job.completed_count, job.total_count)
                self._refresh()
                await asyncio.wait([task], timeout=0.2)
            if task.cancelled() and isinstance(job, Optimizer):
                self.view = None
                return False
            job_result = job.get_results() if task.cancelled() and isinstance(job, Study) else task.result()
            self._results = (
                job_result
                if isinstance(job_result, Results)
                else job_result.displayed_results.rename_prompts(prompt_titles or {})
            )
            self.view = BenchView(node, results=await asyncio.to_thread(_build_results_view, self._results, job_result))
            return True
        except BaseException:
            self.view = None
            raise
        finally:
            self._is_running = False

    @action
    async def _stop_study(self) -> None:
        if self._task:
            self._task.cancel()

    @action
    async def _export_study(self, suffix: str) -> str:
        rows = self._results.get_rows() if self._results else []
        return base64.b64encode(await asyncio.to_thread(export_table, rows, suffix)).decode()


def _build_score_row(results: Results, row: dict[str, Any]) -> dict[str, Any]:
    """Add what the tab displays: the estimate, its scale, and a threshold that it misses."""
    value, threshold = get_estimate(row), results.design.thresholds.get(row["field"])
    scores = results.scores[ScoreKey(row["prompt"], row["model"], row["field"])]
    return row | {
        "value": value,
        "bounds": scores.trials[0][1].bounds,
        "model": row["model"] if len(results.settings) > 1 else None,
        "missed_threshold": threshold if threshold is not None and not reaches_threshold(row, threshold) else None,
    }


def _classify_gain(optimization: Optimization) -> Gain:
    if optimization.prompt == optimization.original:
        return "none"
    return "real" if optimization.improved else "worse" if is_significant(optimization.gain) else "chance"


def _build_results_view(results: Results, job_result: Results | Optimization) -> ResultsView:
    gain = _classify_gain(job_result) if isinstance(job_result, Optimization) else None
    # Without scores, display the raw outputs for comparison.
    column_prefixes = ("case", "input", "prompt", "output.", "error")
    trial_rows = () if results.scores else results.get_rows()[:_MAX_DISPLAYED_CASES]
    grid = [
        {
            name: str(cell)
            for name, cell in row.items()
            if name.startswith(column_prefixes) and cell and name != "prompt_text"
        }
        for row in trial_rows
    ]
    return ResultsView(
        results.warning,
        results.prompts,
        [_build_score_row(results, row) for row in results.summary_rows if row["field"]],
        [
            row | {"p": row.get("p_holm", row["p"]), "is_significant": is_significant(row)}
            for row in results.comparison_rows
        ],
        results.get_confusion_rows(),
        results.get_grid_rows()[:_MAX_DISPLAYED_CASES] if results.scores else grid,
        gain,
        len({outcome.case.number for outcome in results.outcomes}),
    )
