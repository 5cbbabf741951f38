"""`lessonflow.simulate`: run whole conversations with simulated learners."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import product
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from lessonflow import models
from lessonflow._util import background
from lessonflow._util.disk import ensure_private_directory
from lessonflow._util.html_table import render_html_table
from lessonflow._util.redaction import get_error_message
from lessonflow.engine import Run, Store, StoreChoice, Usage, Workflow, load, resume
from lessonflow.errors import CaseError, StepError, format_suggestion
from lessonflow.models import ModelChoice
from lessonflow.models.protocol import sum_if_known
from lessonflow.research.cases.run_cases import SourceRun
from lessonflow.research.evaluation.comparison import (
    JUDGED_PREFIX,
    Comparison,
    JudgeInfo,
    build_conversation_row,
    judge_conversations,
    resolve_measures,
)
from lessonflow.research.evaluation.trials import StudyBudget
from lessonflow.research.naming import index_by_name, make_unique_name
from lessonflow.research.progress_bar import run_with_progress
from lessonflow.research.rubrics import resolve_rubrics
from lessonflow.research.simulation.learners import PROFILES, Learner, OutOfAnswersError
from lessonflow.research.statistics.report import render_results, to_dataframe
from lessonflow.workflow.version import Version

if TYPE_CHECKING:
    import pandas as pd

WorkflowArgument = str | PathLike[str] | Workflow
LEARNER_FAILED = "learner failed"


class _WorkflowVariant(NamedTuple):
    flow: Workflow
    version: Version
    """The version at the time of the simulation, as `flow` may be edited afterwards."""
    traffic: Counter[tuple[str, str]]


@dataclass(frozen=True, repr=False, eq=False)
class Simulation:
    """The conversations of simulated learners. `lessonflow.simulate` returns one."""

    rows: list[dict[str, Any]]
    conversations: list[SourceRun]
    """The final snapshot of each run, in the order of `rows`."""
    _variants: dict[str, _WorkflowVariant]
    _judge_info: JudgeInfo
    _store: Store
    _model: ModelChoice

    def variant(self, name: str) -> Simulation:
        """Select the conversations of one workflow.

        Args:
            name: The variant's name.

        Returns:
            A simulation with only that variant.

        Raises:
            CaseError: If there is no such variant.
        """
        if name not in self._variants:
            raise CaseError(f'There is no variant "{name}".{format_suggestion(name, self._variants)}')
        indexes = [index for index, row in enumerate(self.rows) if row["variant"] == name]
        rows, conversations = [self.rows[index] for index in indexes], [self.conversations[index] for index in indexes]
        return replace(self, rows=rows, conversations=conversations, _variants={name: self._variants[name]})

    @property
    def _single_variant(self) -> _WorkflowVariant:
        first_name, *other_names = self._variants
        if other_names:
            raise CaseError(f'This simulation has several variants. Select one first, as in .variant("{first_name}").')
        return self._variants[first_name]

    @property
    def traffic(self) -> Counter[tuple[str, str]]:
        """The number of times that each connection was followed, by node and output."""
        return self._single_variant.traffic

    @property
    def never_taken(self) -> list[tuple[str, str]]:
        """The connections that no conversation followed, as node and output."""
        nodes = self._single_variant.version.linked.nodes.items()
        outputs = ((name, output.name) for name, node in nodes for output in node.get_outputs() if output.target)
        return [output for output in outputs if output not in self.traffic]

    def to_pandas(self) -> "pd.DataFrame":
        """Convert the conversations to a table.

        Returns:
            A row for each conversation, with its outcome, turns, points, limits, loops, flags, cost, memory and
            rubrics.
        """
        return to_dataframe(self.rows)

    def summary(self) -> "pd.DataFrame":
        """Summarize the conversations by learner.

        Returns:
            A row for each learner, per variant if there are several. A rubric's column is its rate or mean.
        """
        rubric_columns = [JUDGED_PREFIX + name for name in self._judge_info.rubrics]
        table = self.to_pandas().astype(dict.fromkeys(["cost", "points", *rubric_columns], float))
        summary = table.groupby(["variant", "learner"] if len(self._variants) > 1 else "learner", sort=False).agg(
            runs=("turns", "size"),
            finished=("finished", "sum"),
            turns=("turns", "mean"),
            points=("points", "mean"),
            hit_a_limit=("limits", lambda limits: limits.map(bool).sum()),
            flagged=("flagged", "sum"),
            cost=("cost", lambda costs: costs.sum(skipna=False)),
            **{name: (name, "mean") for name in rubric_columns},
        )
        return summary.dropna(axis="columns", how="all")

    def comparison(self, measures: Any = None) -> Comparison:
        """Compare the variants, pairing the conversations by learner.

        Args:
            measures: As in `lessonflow.compare_runs`. Defaults to "finished", "turns", and "points" if there are any.

        Returns:
            The comparison, without the conversations in which the simulated learner failed.

        Raises:
            CaseError: If every learner failed, or a measure is invalid.
        """
        rows = [row for row in self.rows if row["outcome"] != LEARNER_FAILED]
        if not rows:
            raise CaseError(f"Every learner failed. {self.rows[0]['error']}")
        failed_count = len(self.rows) - len(rows)
        notes = [f"Conversations left out, as their learner failed: {failed_count:,}."] * bool(failed_count)
        measures = resolve_measures(measures, ("finished", "turns"), rows, self._judge_info)
        return Comparison(rows, "variant", measures, True, self._judge_info, notes)

    def compare(self, measures: Any = None) -> "pd.DataFrame":
        """Run a paired test for each measure and each pair of variants.

        Args:
            measures: As in `comparison`.

        Returns:
            A row for each test.

        Raises:
            CaseError: If every learner failed, or a measure is invalid.
        """
        return self.comparison(measures).compare()

    def report(self, path: str | PathLike[str], measures: Any = None) -> Path:
        """Write the comparison of the variants as a notebook.

        Args:
            path: An `.ipynb` file.
            measures: As in `comparison`.

        Returns:
            The path of the notebook.

        Raises:
            CaseError: If `path` has another suffix, every learner failed, or a measure is invalid.
        """
        return self.comparison(measures).report(path)

    def run(self, index: int) -> Run:
        """Resume one conversation.

        Args:
            index: Its row in `to_pandas()`.

        Returns:
            The run.

        Raises:
            IndexError: If `index` is out of range.
        """
        row = self.rows[index]
        return resume(row["run"], self._store, self._model, self._variants[row["variant"]].flow)

    def chat(self, index: int) -> Any:
        """Open one conversation in the chat widget.

        Args:
            index: Its row in `to_pandas()`.

        Returns:
            A `Chat` widget.

        Raises:
            IndexError: If `index` is out of range.
        """
        from lessonflow.widgets.chat.widget import Chat

        return Chat(self.run(index))

    def graph(self) -> Any:
        """Draw the workflow with the number of times that each connection was followed.

        Returns:
            An ipycytoscape widget. Connections that were never followed are dashed.

        Raises:
            CaseError: If there are several variants. Select one with `variant` first.
        """
        from lessonflow.widgets.graph import build_graph_widget

        return build_graph_widget(self._single_variant.version.definition, self.traffic)

    def _get_notes(self) -> list[str]:
        notes = [self._judge_info.warning] * bool(self._judge_info.warning)
        for name in self._variants:
            unused_connections = ", ".join(f"{node} ({output})" for node, output in self.variant(name).never_taken)
            notes.append(f"Never taken{f' in {name}' * (len(self._variants) > 1)}: {unused_connections or 'none'}")
        return notes

    def __repr__(self) -> str:
        return "\n".join([self.summary().to_string(), *self._get_notes()])

    def _repr_html_(self) -> str:
        has_variants = len(self._variants) > 1
        columns = [
            *["variant"] * has_variants,
            "learner",
            "outcome",
            "node",
            "turns",
            "limits",
            "loops",
            "flags",
            "error",
        ]
        columns += [JUDGED_PREFIX + name for name in self._judge_info.rubrics]
        rows = [
            {"": index} | {name: row[name] if row[name] not in ([], {}) else None for name in columns}
            for index, row in enumerate(self.rows[:100])
        ]
        has_comparison = has_variants and any(row["outcome"] != LEARNER_FAILED for row in self.rows)
        return (
            (self.comparison()._repr_html_() if has_comparison else "")
            + render_results("", None, {"Conversations": rows})
            + render_html_table((), ([note] for note in self._get_notes()))
        )


async def _run_conversation(run: Run, learner: Learner, learner_model: models.Model, max_turns: int) -> dict[str, Any]:
    usage, turn_count, outcome, error = list[Usage](), 0, "turn limit", None
    try:
        await run.abegin()
        while (request := run.request) and turn_count < max_turns:
            answer = await learner.answer_request(run, request, turn_count, learner_model, usage)
            turn_count += 1
            await run.aanswer(answer)
    except OutOfAnswersError:
        outcome = "out of answers"
    except StepError:
        outcome, error = "failed", run.error
    except Exception as exception:
        outcome, error = LEARNER_FAILED, get_error_message(exception)
    visit_counts = Counter(step.node for step in run.steps)
    return {
        "outcome": "finished" if run.status == "finished" else outcome,
        "limits": list({step.node: None for step in run.steps if step.at_limit}),
        "loops": {node: count for node, count in visit_counts.most_common() if count > 1},
        "flags": [flag.name for flag in run.flags],
        "flagged": bool(run.flags),
        "learner_cost": sum_if_known(call.cost for call in usage),
        "error": error,
    } | build_conversation_row(run.snapshot())


def _resolve_learners(learners: Any) -> list[Learner]:
    """Build the learners, with distinct names for distinct learners because conversations are paired by name."""
    specs = [learners] if isinstance(learners, str | Learner) or callable(learners) else learners
    resolved_learners: list[Learner] = []
    for number, learner in enumerate(specs, 1):
        learner = Learner.from_spec(learner, number)
        used_names = {other.name for other in resolved_learners if replace(other, name=learner.name) != learner}
        resolved_learners.append(replace(learner, name=make_unique_name(learner.name, used_names)))
    return resolved_learners


def simulate(
    flow: WorkflowArgument | Iterable[WorkflowArgument] | Mapping[str, WorkflowArgument],
    learners: Iterable[Any] = tuple(PROFILES),
    *,
    runs: int | None = None,
    max_turns: int = 40,
    model: ModelChoice = None,
    learner_model: ModelChoice = None,
    rubrics: Any = (),
    judge: Any = None,
    store: StoreChoice = None,
    concurrency: int = 4,
    seed: int = 0,
) -> Simulation:
    """Run whole conversations between a workflow and simulated learners.

    Args:
        flow: A workflow, or a list or dict of workflows to compare as variants.
        learners: Each is a built-in profile's name, a profile text, a list of answers, a function of the run, or a
            `Learner`. Defaults to the built-in profiles.
        runs: The number of conversations per workflow, assigned to the learners round-robin. Defaults to one each.
        max_turns: The maximum number of learner answers in a conversation.
        model: The model for the workflow.
        learner_model: The model that plays the learners. Defaults to `model`.
        rubrics: Criteria, or names of built-in rubrics, that a model judges on each transcript.
        judge: The model that judges `rubrics`, or several, whose scores are averaged. Defaults to `model`.
        store: The store for the runs. Defaults to `.lessonflow/simulated.db`, separate from real runs.
        concurrency: The maximum number of simultaneous conversations.
        seed: The first run's seed for random values. Each later run has the next, the same in every variant.

    Returns:
        The conversations. One that fails is recorded with its error, and raises nothing.

    Raises:
        CaseError: If a learner or rubric name is unknown, or there is nothing to run.
        WorkflowError: If a workflow is invalid.
    """
    flows = {
        name: load(workflow_argument)
        for name, workflow_argument in index_by_name(
            flow, lambda workflow_argument: load(workflow_argument).name
        ).items()
    }
    resolved_learners, rubrics = _resolve_learners(learners), resolve_rubrics(rubrics)
    run_count = len(resolved_learners) if runs is None else runs
    if not flows or not resolved_learners or run_count < 1 or concurrency < 1:
        raise CaseError("flow and learners must not be empty, and runs and concurrency must be at least 1.")
    for workflow in flows.values():
        workflow.raise_if_invalid()
    variants = {name: _WorkflowVariant(workflow, workflow.version, Counter()) for name, workflow in flows.items()}
    first_variant, run_store = (
        next(iter(variants.values())),
        Store.open(store or ensure_private_directory() / "simulated.db"),
    )
    # All variants share one learner model and one judge, so that only the workflow differs.
    resolved_learner_model = models.resolve_model(
        learner_model or model, first_variant.version.definition.model, first_variant.flow.directory
    )
    completed: dict[int, tuple[dict[str, Any], SourceRun]] = {}
    jobs = enumerate(product(range(run_count), variants))

    async def run_worker() -> None:
        for index, (run_index, name) in jobs:
            learner, variant = resolved_learners[run_index % len(resolved_learners)], variants[name]
            run = variant.flow.new_run(model, run_store, seed=seed + run_index, variant=name)
            try:
                id_columns = {"variant": name, "learner": learner.name, "run": run.id}
                row = id_columns | await _run_conversation(run, learner, resolved_learner_model, max_turns)
                completed[index] = row, SourceRun.from_open_run(run)._replace(columns=id_columns)
                variant.traffic.update((step.node, step.exit) for step in run.steps if step.exit)
            finally:
                await run.aclose()

    workers = background.run_concurrently(run_worker() for _ in range(concurrency))
    run_with_progress(workers, completed.__len__, run_count * len(variants), "conversations")
    rows, conversations = (
        [completed[index][0] for index in sorted(completed)],
        [completed[index][1] for index in sorted(completed)],
    )
    judge_info = judge_conversations(conversations, rows, rubrics, judge or model, first_variant.flow, StudyBudget())
    return Simulation(rows, conversations, variants, judge_info, run_store, model)
