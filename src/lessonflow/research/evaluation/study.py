"""`lessonflow.evaluate`: run one node over cases, prompts, models and repeats."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import wraps
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from lessonflow.engine import Store, StoreChoice, Workflow, load
from lessonflow.errors import CaseError
from lessonflow.models import Model, ModelChoice, resolve_model
from lessonflow.research.cases.case import Case
from lessonflow.research.cases.label_items import LabelItem, load_label_items
from lessonflow.research.cases.loading import CaseSource, describe_source, get_case_groups
from lessonflow.research.cases.ratings import apply_labels
from lessonflow.research.cases.saved_cases import load_kept_cases, parse_expected
from lessonflow.research.evaluation.judge import JudgeTarget
from lessonflow.research.evaluation.results import Results
from lessonflow.research.evaluation.scoring import Scoring
from lessonflow.research.evaluation.targets import Target, get_signature, resolve_target
from lessonflow.research.evaluation.trials import (
    ModelSpec,
    StudyBudget,
    StudyVariant,
    TrialJob,
    TrialOutcome,
    TrialRunner,
)
from lessonflow.research.naming import index_by_name
from lessonflow.research.progress_bar import run_with_progress
from lessonflow.research.rubrics import resolve_rubrics
from lessonflow.research.studies.design import StudyDesign, WorkflowRecord
from lessonflow.research.studies.study_file import FUNCTION_SUFFIX, StudyFile, require_model_names

MAX_TRIALS = 1_000_000
_SERIAL_BATCH_SIZE = 16
NO_MODEL = "no model"
JUDGE_NODE = "judge"


@dataclass
class Study:
    cases: list[Case]
    variants: list[StudyVariant]
    runner: TrialRunner
    design: StudyDesign
    _outcomes: dict[int, TrialOutcome] = field(default_factory=dict)
    needs_model: bool = True
    """If false, code decides every trial, and not even the model's capabilities are loaded."""

    def __post_init__(self) -> None:
        if self.design.repeats < 1:
            raise CaseError(f"repeats must be at least 1, not {self.design.repeats}.")
        if self.total_count > MAX_TRIALS:
            raise CaseError(f"A study can have at most {MAX_TRIALS:,} trials, but this one has {self.total_count:,}.")

    @property
    def total_count(self) -> int:
        return len(self.cases) * len(self.variants) * self.design.repeats

    @property
    def completed_count(self) -> int:
        return len(self._outcomes)

    def _iter_jobs(self, batch_size: int) -> Iterator[tuple[int, TrialJob]]:
        """Yield indexed jobs in batches of cases, so that a study that stops early has paired results."""
        passes = list(product(range(1, self.design.repeats + 1), self.variants))
        for batch_start in range(0, len(self.cases), batch_size):
            for pass_index, (repeat, variant) in enumerate(passes):
                for index, case in enumerate(self.cases[batch_start : batch_start + batch_size], batch_start):
                    yield index * len(passes) + pass_index, TrialJob(case, repeat, variant)

    async def run(self) -> Results:
        variants = self.variants if self.needs_model or self.runner.judges else ()
        parallel = all([(await variant.model.get_capabilities()).supports_parallel_calls for variant in variants])
        # A local model caches only the last prompt, so batch the cases of each prompt.
        await self.runner.run(self._iter_jobs(1 if parallel else _SERIAL_BATCH_SIZE), self._outcomes, parallel=parallel)
        return self.get_results()

    def get_results(self) -> Results:
        """Return the results of the trials that have completed so far."""
        runner, stop_message = self.runner, None
        if self.completed_count < self.total_count:
            reason = runner.budget.refusal_reason
            counts = f"{self.completed_count:,} of {self.total_count:,}"
            stop_message = f"Stopped after {counts} trials{reason and f', because {reason}'}."
        return Results(
            [self._outcomes[index] for index in sorted(self._outcomes)],
            {variant.prompt_name: variant.target.prompt for variant in self.variants},
            {variant.model_name: variant.model.settings for variant in self.variants},
            runner.budget.spent,
            stop_message,
            self.design._replace(
                judge_versions=[
                    {"model": name, "name": self.design.judges[name]}
                    | source._asdict()
                    | {"fixed": runner.judges[name].settings, "calls": count}
                    for (name, source), count in runner.judge_call_counts.items()
                ]
            ),
        )


class ResolvedModel(NamedTuple):
    model: Model
    spec: ModelSpec

    @property
    def argument(self) -> str:
        """The `model=` argument that selects it again, or a name that marks it as Python code."""
        name = self.model.name
        return (
            name if isinstance(self.spec.choice, str | None) else name.removesuffix(FUNCTION_SUFFIX) + FUNCTION_SUFFIX
        )


def build_model_spec(choice: ModelChoice, flow: Workflow | None) -> ModelSpec:
    return ModelSpec(choice, flow.version.definition.model, flow.directory) if flow else ModelSpec(choice)


def resolve_models(models: Any, flow: Workflow | None) -> dict[str, ResolvedModel]:
    """Resolve one model, a list or a dict, by name. No model stands for the default one."""
    choices = index_by_name(models or [None], lambda choice: resolve_model(*build_model_spec(choice, flow)).name)
    specs = {name: build_model_spec(choice, flow) for name, choice in choices.items()}
    resolved_models = {name: ResolvedModel(resolve_model(*spec), spec) for name, spec in specs.items()}
    require_distinct_models((spec.choice, model) for model, spec in resolved_models.values())
    return resolved_models


def _get_arguments(models: Mapping[str, ResolvedModel]) -> dict[str, str]:
    return {name: model.argument for name, model in models.items()}


def build_variants(targets: Mapping[str, Target], models: Mapping[str, ResolvedModel]) -> list[StudyVariant]:
    return [
        StudyVariant(prompt_name, target, model_name, *model)
        for model_name, model in models.items()
        for prompt_name, target in targets.items()
    ]


def require_distinct_models(models: Iterable[tuple[ModelChoice, Model]]) -> None:
    """Reject different functions with the same name and version, as they would share cache keys."""
    choices_by_key: dict[tuple[str, str], ModelChoice] = {}
    for choice, model in models:
        if (
            callable(choice)
            and model.settings
            and choices_by_key.setdefault((model.name, model.settings), choice) != choice
        ):
            raise CaseError(f"Two models are both {model.name}, {model.settings}. Give each a version of its own.")


def prepare_study(
    flow: str | PathLike[str] | Workflow,
    node: str,
    cases: Any = None,
    *,
    prompts: Mapping[str, str | None] | Iterable[str] | None = None,
    models: Any = None,
    repeats: int = 1,
    group: str | None = None,
    labels: Any = None,
    assertions: Any = (),
    scorers: Any = (),
    rubrics: Any = (),
    judge: Any = None,
    store: StoreChoice = None,
    max_cost: float | None = None,
    concurrency: int = 8,
    executor: Any = None,
) -> Study:
    """Run one node, or the watch, on each case with each prompt and model, and score the results.

    Replies are cached as they arrive, so repeating the call after an interrupt or a change pays only for new requests.

    Args:
        flow: A workflow, its path, or a preset's name.
        node: A node id such as "teach" or "help/show", "watch" for all watches, or "watch.NAME" for one.
        cases: A list of dicts, a DataFrame, a file or runs. Defaults to the workflow's kept cases.
        prompts: A list of prompts, or a dict by name. None stands for the node's current prompt, the default.
        models: A list of models, or a dict by name. Defaults to the workflow's model.
        repeats: The number of trials for each case, prompt and model.
        group: A column that related cases share, such as their question. Intervals and tests account for it.
        labels: A table such as `lessonflow.labels()`. The majority labels become the expected values.
        assertions: CEL expressions that must be true, over `output`, `state`, `expected`, `item`, `message` and
            `reply`.
        scorers: Functions `fn(output, case)` that return a boolean or a number.
        rubrics: What a model judges: criteria, names of built-in rubrics, or dicts with a `criterion` and a `scale`.
        judge: The model that judges `rubrics`, or several, whose scores are averaged. Defaults to the first model.
        store: The store for cached replies. ":memory:" saves none.
        max_cost: The limit in US dollars. The study stops before a trial that is estimated to exceed it.
        concurrency: The maximum number of simultaneous trials.
        executor: A Dask `Client` on which to run the trials.

    Returns:
        The results. A failed model call is recorded in them, and raises nothing.

    Raises:
        CaseError: If an argument is invalid, or the cases lack a column that the node reads.
        WorkflowError: If `node` does not exist, or a prompt has an invalid expression.
    """
    flow = load(flow)
    flow.reload_parts()
    target, source = resolve_target(flow, node), load_kept_cases(flow) if cases is None else cases
    case_source = CaseSource.read(source, target.name, flow, get_signature(target))
    parsed_cases = case_source.parse_cases(target.version.memory.types, target.result_types)
    if labels is not None:
        item_ids = [LabelItem.from_case(case).id for case in case_source.parse_cases()]
        case_source.notes += apply_labels(labels, zip(item_ids, parsed_cases, strict=True), target.result_types)
    prompt_texts = index_by_name(prompts, lambda _: "prompt") if prompts else {"current": None}
    targets = {name: target if text is None else target.with_prompt(text) for name, text in prompt_texts.items()}
    for prompt_name, prompt_target in targets.items():
        case_source.notes += prompt_target.validate_cases(parsed_cases, prompt_name)
    scoring = Scoring.from_arguments(assertions, scorers, rubrics, target.result_types)
    resolved_models, needs_model = resolve_models(models, flow), target.needs_model(parsed_cases)
    first_name, first_model = next(iter(resolved_models.items()))
    judges: dict[str, ResolvedModel] = {}
    if any(map(scoring.count_rubrics, parsed_cases)):  # All variants share them, so that their scores are comparable.
        judges = resolve_models(judge, flow) if judge else {first_name: first_model}
    design = StudyDesign(
        node,
        WorkflowRecord(
            flow.name,
            flow.version.digest,
            Path(flow.source).name,
            target.instructions,
            flow.version.bundle,
            flow.directory,
        ),
        repeats,
        group,
        get_case_groups(parsed_cases, group) if group else None,
        list(dict.fromkeys(case_source.notes)),
        describe_source(source),
        all(row.is_public for row in case_source.rows),
        assertions=scoring.get_rules("assertion"),
        scorers=list(scoring.get_rules("function")),
        rubrics=scoring.get_rules("model-judged"),
        models=_get_arguments(resolved_models) if needs_model else {},
        judges=_get_arguments(judges),
    )
    judge_models = {name: resolved.model for name, resolved in judges.items()}
    runner = TrialRunner(scoring, judge_models, store, StudyBudget(max_cost), concurrency, executor)
    variants = build_variants(targets, resolved_models if needs_model else {NO_MODEL: first_model})
    return Study(parsed_cases, variants, runner, design, needs_model=needs_model)


def prepare_judge_study(
    replies: Any,
    rubrics: Any,
    *,
    models: Any = None,
    labels: Any = None,
    repeats: int = 1,
    group: str | None = None,
    store: StoreChoice = None,
    max_cost: float | None = None,
    concurrency: int = 8,
) -> Study:
    """Measure how well a model judge agrees with people's labels.

    Args:
        replies: Anything that a `Labeller` accepts as items.
        rubrics: Criteria, or names of built-in rubrics.
        models: The judges to measure: a list, or a dict by name.
        labels: A table such as `lessonflow.labels()`. Without it, the columns `expected.RUBRIC` are used.
        repeats: The number of trials for each reply and model.
        group: A column that related replies share. Intervals and tests account for it.
        store: The store for cached replies.
        max_cost: The limit in US dollars.
        concurrency: The maximum number of simultaneous trials.

    Returns:
        The results, with a field for each rubric.

    Raises:
        CaseError: If no reply has a label, or an argument is invalid.
    """
    target = JudgeTarget(resolve_rubrics(rubrics))
    result_types = target.result_types
    items = (
        list({item.id: item for item in load_label_items(replies)}.values())
        if labels is not None
        else load_label_items(replies)
    )
    cases = [item.to_case(number) for number, item in enumerate(items, 1)]
    for case in cases:
        try:
            case.expected = parse_expected(
                {name: case.expected[name] for name in result_types if name in case.expected}, result_types
            )
        except CaseError as error:
            raise CaseError(f"Case {case.number}: {error}") from None
    notes = (
        []
        if labels is None
        else apply_labels(labels, zip((item.id for item in items), cases, strict=True), result_types)
    )
    if not (labelled_cases := [case for case in cases if case.expected]):
        raise CaseError("Nobody has labelled these replies. Pass labels=, or give a column expected.RUBRIC.")
    if labels is None and len(labelled_cases) < len(cases):
        notes.append(f"Cases that nobody has labelled: {len(cases) - len(labelled_cases):,}.")
    if unlabelled_rubrics := [
        name for name in result_types if not any(name in case.expected for case in labelled_cases)
    ]:
        notes.append(f"Rubrics with no label to check them against: {', '.join(unlabelled_rubrics)}.")
    groups, judges = get_case_groups(labelled_cases, group) if group else None, resolve_models(models, None)
    design = StudyDesign(JUDGE_NODE, WorkflowRecord(), repeats, group, groups, notes, describe_source(replies))
    design = design._replace(rubrics=target.rubrics, models=_get_arguments(judges))
    runner = TrialRunner(Scoring({}), {}, store, StudyBudget(max_cost), concurrency)
    return Study(labelled_cases, build_variants({JUDGE_NODE: target}, judges), runner, design)


def prepare_file_study(
    path: str | PathLike[str],
    *,
    models: Any = None,
    judge: Any = None,
    scorers: Any = (),
    flow: str | PathLike[str] | Workflow | None = None,
    store: StoreChoice = None,
    max_cost: float | None = None,
) -> Study:
    """Run a study file, written by hand, by the Test tab or by `Results.save`.

    Args:
        path: The study file, or a saved study's directory.
        models: The models to use instead of the file's.
        judge: The judge to use instead of the file's.
        scorers: Functions, as in `evaluate`. A file cannot contain them.
        flow: The workflow to use instead of the file's, such as one with tools from `add_tool`.
        store: The store for cached replies. ":memory:" saves none.
        max_cost: The limit in US dollars, instead of the file's.

    Returns:
        The results.

    Raises:
        CaseError: If the file is invalid, or names a Python function as a model that is not replaced.
    """
    spec = (study_file := StudyFile.load(path)).spec
    options: dict[str, Any] = {
        "models": models or require_model_names(spec.models, "models"),
        "repeats": spec.repeats,
        "group": spec.group or None,
        "store": store,
        "max_cost": spec.max_cost if max_cost is None else max_cost,
        "concurrency": spec.concurrency,
    }
    if flow := flow or study_file.workflow_source:
        options |= {"prompts": spec.prompts, "assertions": spec.assertions, "rubrics": spec.rubrics, "scorers": scorers}
        options["judge"] = judge or require_model_names(spec.judge, "judge")
        study = prepare_study(flow := load(flow), spec.node, study_file.resolve_cases(flow.directory), **options)
    elif spec.node == JUDGE_NODE:
        study = prepare_judge_study(study_file.resolve_cases(study_file.path.parent), spec.rubrics, **options)
    else:
        raise CaseError(f'{study_file.path.name} needs the key "workflow", with a preset or a path.')
    missing_scorers = [name for name in spec.scorers if name not in study.design.scorers]
    notes = [f"Scorers left out, as they are Python code: {', '.join(missing_scorers)}."] * bool(missing_scorers)
    study.design = study.design._replace(thresholds=spec.thresholds, notes=[*study.design.notes, *notes])
    return study


def execute_study(study: Study) -> Results:
    return run_with_progress(study.run(), lambda: study.completed_count, study.total_count, "trials")


def _make_blocking[**P](prepare: Callable[P, Study], name: str) -> Callable[P, Results]:
    """Return a function with the signature and docstring of `prepare` that also runs the study."""

    @wraps(prepare, assigned=("__doc__",), updated=())
    def prepare_and_run(*args: P.args, **kwargs: P.kwargs) -> Results:
        return execute_study(prepare(*args, **kwargs))

    prepare_and_run.__name__ = prepare_and_run.__qualname__ = name
    return prepare_and_run


evaluate = _make_blocking(prepare_study, "evaluate")
evaluate_judge = _make_blocking(prepare_judge_study, "evaluate_judge")
run_study = _make_blocking(prepare_file_study, "run_study")


def delete_results(store: StoreChoice = None) -> None:
    """Delete every reply that studies have cached in a store. Its runs are not affected.

    Args:
        store: The store. Defaults to the one that `evaluate` uses by default.
    """
    Store.open(store, create=False).delete_replies()
