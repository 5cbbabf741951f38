"""Compare whole conversations between the variants of a served experiment or a simulation."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, product
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any, Literal

from lessonflow.engine import UNREAD, RunSnapshot, Store, Workflow, select_first_attempts
from lessonflow.errors import CaseError, format_suggestion
from lessonflow.files.export import flatten_value
from lessonflow.models.protocol import sum_if_known
from lessonflow.research.cases.case import compute_item_id
from lessonflow.research.cases.label_items import build_transcript_case
from lessonflow.research.cases.loading import iter_entries
from lessonflow.research.cases.run_cases import SourceRun, select_consenting_runs
from lessonflow.research.evaluation.correction import JudgedTrial, build_corrected_columns, build_samples
from lessonflow.research.evaluation.judge import (
    JudgeTarget,
    build_agreement_rows,
    combine_votes,
    require_agreement_rows,
)
from lessonflow.research.evaluation.methods_paragraph import describe_judges, describe_tests
from lessonflow.research.evaluation.scoring import Scoring
from lessonflow.research.evaluation.study import JUDGE_NODE, Study, build_variants, execute_study, resolve_models
from lessonflow.research.evaluation.trials import StudyBudget, TrialRunner
from lessonflow.research.naming import index_by_name
from lessonflow.research.rubrics import Rubric, resolve_rubrics
from lessonflow.research.statistics.correction import JudgedSample
from lessonflow.research.statistics.estimates import (
    Estimate,
    add_holm_correction,
    estimate_mean,
    estimate_paired_difference,
    estimate_proportion,
    estimate_unpaired_difference,
)
from lessonflow.research.statistics.export import export_rows, render_latex
from lessonflow.research.statistics.plot import Plot, PlotPoint
from lessonflow.research.statistics.report import (
    drop_empty_columns,
    format_code_span,
    format_count,
    render_results,
    to_dataframe,
    write_report,
)
from lessonflow.research.studies.design import StudyDesign
from lessonflow.workflow.expressions.syntax import ExpressionError
from lessonflow.workflow.expressions.template import evaluate_expression

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]
JUDGED_PREFIX = "model-judged."
MAX_VARIANTS = 20


def build_conversation_row(run: RunSnapshot) -> Row:
    """Return the measures that exist for every conversation."""
    is_scored = bool(run.score.responses or run.score.max_points or run.score.points)
    timestamps = [message.timestamp for message in run.messages]
    models = {
        " ".join(filter(None, (work.model, work.model_version))) for step in run.steps for work in step.items or [step]
    }
    return {
        "finished": run.status == "finished",
        "node": run.node,
        "turns": sum(message.role == "user" for message in run.messages),
        "seconds": max(timestamps, default=0) - min(timestamps, default=0),
        "points": run.score.points if is_scored else None,
        "max_points": run.score.max_points if is_scored else None,
        "responses": run.score.record["responses"],
        "tokens": sum_if_known(run.usage[:2]),
        "cost": run.usage.cost,
        "models": sorted(models - {""}),
        "workflow": run.version.definition.name,
        "version": run.version.digest,
    } | {f"state.{name}": value for name, value in run.memory.items()}


@dataclass(frozen=True)
class JudgeInfo:
    """The rubrics that were judged, who judged them, and a warning about failures."""

    rubrics: dict[str, Rubric] = field(default_factory=dict)
    description: str = ""
    """A sentence for the methods paragraph, with the judges' versions."""
    warning: str = ""
    item_ids: Mapping[str, str] = field(default_factory=dict)
    """The id under which each transcript is labelled, by run id."""
    agreement_rows: list[Row] = field(default_factory=list)


def judge_conversations(
    runs: Sequence[SourceRun], rows: Sequence[Row], rubrics: Any, judge: Any, flow: Workflow | None, budget: StudyBudget
) -> JudgeInfo:
    """Add a column for each rubric to `rows`. A judge receives each transcript without its variant."""
    if not (rubrics := resolve_rubrics(rubrics)):
        return JudgeInfo()
    cases = [case for index, run in enumerate(runs) if (case := build_transcript_case(run, index)).messages]
    judges = resolve_models(judge, flow)
    variants, runner = (
        build_variants({JUDGE_NODE: JudgeTarget(rubrics)}, judges),
        TrialRunner(Scoring({}), {}, None, budget, 8),
    )
    results = execute_study(Study(cases, variants, runner, StudyDesign(JUDGE_NODE)))
    fields_by_index = defaultdict[int, dict[str, Row]](dict)
    for outcome in (outcome for outcome in results.outcomes if outcome.fields):
        fields_by_index[outcome.case.number][outcome.model] = outcome.fields
    votes = []
    for (index, row), name in product(enumerate(rows), rubrics):
        fields_by_judge, row[JUDGED_PREFIX + name] = fields_by_index[index], None
        if len(fields_by_judge) == len(judges):
            votes.append((name, index, {judge: fields[name] for judge, fields in fields_by_judge.items()}))
            row[JUDGED_PREFIX + name] = combine_votes(votes[-1][2].values())
            row[f"reason.{name}"] = "\n".join(fields[f"reason.{name}"] for fields in fields_by_judge.values())
    errors = list({outcome.case.number: outcome.error for outcome in results.outcomes if outcome.error}.values())
    failure_warning = f"The judge failed on {format_count(len(errors), 'conversation')}: {errors[0]}" if errors else ""
    return JudgeInfo(
        rubrics,
        describe_judges(results.get_model_rows(), len(judges), "the variant"),
        "\n".join(filter(None, [results.stopped, failure_warning])),
        {rows[case.number]["run"]: compute_item_id(case, None) for case in cases},
        build_agreement_rows(votes, rubrics, None),
    )


def _evaluate_measure(rows: Sequence[Row], measure: str) -> list[Any]:
    """Evaluate a column name or an expression for each row. A run that has no value for it yields None."""
    columns = list({name: None for row in rows for name in row})
    for column in (measure, JUDGED_PREFIX + measure, f"state.{measure}"):
        if column in columns:
            return [row.get(column) for row in rows]
    values, last_error = list[Any](), ""
    for row in rows:
        state = {name.removeprefix("state."): value for name, value in row.items() if name.startswith("state.")}
        score = (
            {} if row["points"] is None else {"score": {key: row[key] for key in ("points", "max_points", "responses")}}
        )
        try:
            values.append(
                evaluate_expression(
                    measure, {key: value for key, value in row.items() if key.isidentifier()} | {"state": state} | score
                )
            )
        except ExpressionError as error:
            values.append(None)
            last_error = str(error)
    if last_error and all(value is None for value in values):
        hint = format_suggestion(measure, columns) if measure.replace(".", "").isidentifier() else f" {last_error}"
        raise CaseError(f'No run has a value for "{measure}".{hint}')
    return values


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """Measures of whole conversations, compared between variants. `lessonflow.compare_runs` returns one."""

    rows: list[Row]
    """A row for each conversation."""
    by: str
    measures: Mapping[str, str]
    """A column name or an expression, by measure name."""
    paired: bool
    """Whether every learner completed every variant, which allows paired tests."""
    judge_info: JudgeInfo
    notes: Sequence[str] = ()

    def __post_init__(self) -> None:
        if (variant_count := len(self._row_indexes_by_variant)) > MAX_VARIANTS:
            raise CaseError(f'"{self.by}" has {variant_count} values, but at most {MAX_VARIANTS} can be compared.')
        for measure, values in self._values_by_measure.items():
            if invalid_values := [value for value in values if not isinstance(value, int | float | None)]:
                example = f"size({measure})" if isinstance(invalid_values[0], list) else f'{measure} == "..."'
                raise CaseError(
                    f"The measure {measure} must be a number or a boolean. Use an expression such as {example}."
                )

    @cached_property
    def _row_indexes_by_variant(self) -> dict[Any, list[int]]:

        indexes_by_variant = defaultdict(list)
        for index, value in enumerate(_evaluate_measure(self.rows, self.by)):
            if value is not None:
                indexes_by_variant[flatten_value(value)].append(index)
        if not indexes_by_variant:
            raise CaseError(f'No run has a "{self.by}". Set by to another column, as in by="workflow".')
        return (
            dict(indexes_by_variant)
            if self.paired
            else dict(sorted(indexes_by_variant.items(), key=lambda entry: str(entry[0])))
        )

    @cached_property
    def _values_by_measure(self) -> dict[str, list[Any]]:
        return {name: _evaluate_measure(self.rows, measure) for name, measure in self.measures.items()}

    def _is_proportion(self, measure: str) -> bool:
        return all(isinstance(value, bool | None) for value in self._values_by_measure[measure])

    def _get_learner(self, index: int) -> Any:
        return self.rows[index].get("learner") or self.rows[index]["run"]

    def _get_learner_means(self, measure: str, variant: Any) -> dict[str, float]:
        """Average per learner, because one learner's conversations are not independent."""
        values_by_learner = defaultdict(list)
        for index in self._row_indexes_by_variant[variant]:
            if (value := self._values_by_measure[measure][index]) is not None:
                values_by_learner[self._get_learner(index)].append(value)
        return {learner: fmean(learner_values) for learner, learner_values in values_by_learner.items()}

    @cached_property
    def summary_rows(self) -> list[Row]:
        rows = []
        for measure, values in self._values_by_measure.items():
            for variant, indexes in self._row_indexes_by_variant.items():
                means = list(self._get_learner_means(measure, variant).values())
                estimator = estimate_proportion if self._is_proportion(measure) else estimate_mean
                estimate_columns = zip(("mean", "low", "high"), estimator(means) if means else Estimate(), strict=True)
                counts = {"runs": len(indexes), "missing": sum(values[index] is None for index in indexes)}
                rows.append(
                    {"measure": measure, "variant": variant}
                    | counts
                    | {"learners": len(means)}
                    | dict(estimate_columns)
                )
        return rows

    def _build_samples(self, labels: Any) -> dict[tuple[str, Any], JudgedSample]:
        """Join the judged transcripts with `labels`, by rubric and variant."""
        item_ids = self.judge_info.item_ids
        trials_by_key = {
            (name, variant): [
                JudgedTrial(
                    self.rows[index][JUDGED_PREFIX + name], item_ids[self.rows[index]["run"]], self._get_learner(index)
                )
                for index in indexes
                if self.rows[index]["run"] in item_ids
            ]
            for name in self.judge_info.rubrics
            for variant, indexes in self._row_indexes_by_variant.items()
        }
        return build_samples(
            labels, self.judge_info.rubrics, {key: trials for key, trials in trials_by_key.items() if trials}
        )

    def _get_rubric_name(self, measure: str) -> str:
        return self.measures[measure].removeprefix(JUDGED_PREFIX)

    def _summarize(self, labels: Any, precision: float | None = None) -> list[Row]:
        samples, rows = {} if labels is None else self._build_samples(labels), list(map(dict, self.summary_rows))
        for row in rows:
            if sample := samples.get((name := self._get_rubric_name(row["measure"]), row["variant"])):
                reference = next(other for key, other in samples.items() if key[0] == name)
                row |= {"uncorrected": row["mean"]} | build_corrected_columns(sample, reference, "mean", precision)
        return rows

    def summary(self, *, correct_with: Any = None, precision: float | None = None) -> "pd.DataFrame":
        """Summarize each measure for each variant.

        Args:
            correct_with: People's labels for a random sample of the transcripts, as in `Results.summary`.
            precision: As in `Results.summary`.

        Returns:
            A row for each measure and variant, with the mean over learners and its 95% interval.
        """
        return to_dataframe(drop_empty_columns(self._summarize(correct_with, precision)))

    def to_latex(self, *, correct_with: Any = None) -> str:
        """Format the summary as a LaTeX table, which needs the booktabs package.

        Args:
            correct_with: As in `summary`.

        Returns:
            A `tabular` environment, with each interval beside its estimate.
        """
        return render_latex(self._summarize(correct_with))

    def _compare(self, labels: Any = None) -> list[Row]:
        rows, samples = [], {} if labels is None else self._build_samples(labels)
        for measure in self.measures:
            is_proportion, name = self._is_proportion(measure), self._get_rubric_name(measure)
            for a, b in combinations(self._row_indexes_by_variant, 2):
                means_a, means_b = self._get_learner_means(measure, a), self._get_learner_means(measure, b)
                if (name, a) in samples and (name, b) in samples:
                    difference = samples[name, a].compare_with(samples[name, b])
                elif self.paired:
                    differences = [means_b[learner] - means_a[learner] for learner in means_a if learner in means_b]
                    difference = estimate_paired_difference(differences, is_proportion=is_proportion)
                else:
                    difference = estimate_unpaired_difference(
                        list(means_a.values()), list(means_b.values()), is_proportion=is_proportion
                    )
                rows.append({"measure": measure, "a": a, "b": b} | difference._asdict())
        return add_holm_correction(rows)

    @cached_property
    def comparison_rows(self) -> list[Row]:
        return self._compare()

    def compare(self, *, correct_with: Any = None) -> "pd.DataFrame":
        """Test each measure for a difference between each pair of variants.

        Args:
            correct_with: As in `summary`.

        Returns:
            A row for each test. `difference` is the mean of `b` minus the mean of `a`.
        """
        return to_dataframe(self._compare(correct_with))

    def agreement(self) -> "pd.DataFrame":
        """Measure how well several judges agree with each other.

        Returns:
            A row for each rubric, as in `Results.agreement`.

        Raises:
            CaseError: If there was only one judge.
        """
        return to_dataframe(require_agreement_rows(self.judge_info.agreement_rows))

    def _build_measured_rows(self) -> list[Row]:
        return [
            row | {name: values[index] for name, values in self._values_by_measure.items()}
            for index, row in enumerate(self.rows)
        ]

    def to_pandas(self) -> "pd.DataFrame":
        """Convert the conversations to a table.

        Returns:
            A row for each conversation, with a column for each measure.
        """
        return to_dataframe(self._build_measured_rows())

    def export(self, path: str | PathLike[str], *, summary: bool = False) -> Path:
        """Write the conversations or the summary to a file.

        Args:
            path: An `.xlsx` or `.csv` file, or a `.tex` file for the summary as in `to_latex`.
            summary: Whether to write the summary instead of a row for each conversation.

        Returns:
            The path of the file.

        Raises:
            FileError: If the file cannot be written.
        """
        return export_rows(path, self.summary_rows, None if summary else self._build_measured_rows)

    def plot(self) -> Plot:
        """Plot each variant's mean with its 95% interval.

        Returns:
            A plot with a panel for each measure.

        Raises:
            CaseError: If no measure has a value.
        """
        panels = defaultdict(list)
        for row in self.summary_rows:
            panels[row["measure"]].append(PlotPoint(str(row["variant"]), row["mean"], row["low"], row["high"]))
        return Plot(panels)

    def _iter_caveats(self) -> Iterator[str]:
        yield from self.notes
        if skipped_count := len(self.rows) - sum(map(len, self._row_indexes_by_variant.values())):
            yield f'Runs left out, as they have no "{self.by}": {skipped_count:,}.'
        learner_sets = (
            {self.rows[index].get("learner") for index in indexes} - {None}
            for indexes in self._row_indexes_by_variant.values()
        )
        overlap_count = sum(
            count > 1 for count in Counter(learner for learners in learner_sets for learner in learners).values()
        )
        if overlap_count and not self.paired:
            yield f"Learners in more than one variant, whom the tests take for different people: {overlap_count:,}."
        if any(math.isnan(row["p"]) for row in self.comparison_rows):
            yield "A comparison has no test where there are too few learners, or none differ."

    @property
    def warning(self) -> str:
        """The judge's failures, the skipped runs and the limits of the tests. Empty if there are none."""
        return "\n".join(filter(None, [self.judge_info.warning, *self._iter_caveats()]))

    def _describe_methods(self) -> Iterator[str]:
        yield f"{format_count(len(self.rows), 'conversation')} were compared by {format_code_span(self.by)}."
        yield "The learners were simulated, and each went through every variant." * self.paired
        yield "Each learner counted once in a variant, with the mean of their conversations."
        yield "A conversation without a value for a measure was left out of that measure, and is counted as missing."
        if "seconds" in self.measures:
            yield "Time ran from the first message to the last, pauses included."
        yield self.judge_info.description
        yield "Shares have Wilson's 95% interval, and other means Student's."
        yield from describe_tests(self.comparison_rows)
        yield from map(format_code_span, self._iter_caveats())

    def report(self, path: str | PathLike[str]) -> Path:
        """Write a notebook with a methods paragraph, the plot, the tables and the versions.

        Args:
            path: An `.ipynb` file.

        Returns:
            The path of the notebook.

        Raises:
            CaseError: If `path` has another suffix, or no measure has a value.
        """
        run_counts = Counter(
            (variant, *(flatten_value(self.rows[index][name]) for name in ("workflow", "version", "models")))
            for variant, indexes in self._row_indexes_by_variant.items()
            for index in indexes
        )
        columns = ("variant", "workflow", "version", "models", "runs")
        versions = [dict(zip(columns, (*key, count), strict=True)) for key, count in run_counts.items()]
        tables = {
            "Summary": self.summary_rows,
            "Comparisons": self.comparison_rows,
            "Workflows and models": versions,
            "Agreement between judges": self.judge_info.agreement_rows,
        }
        texts = {
            "Measures": {name: measure for name, measure in self.measures.items() if name != measure},
            "Rubrics": {name: str(rubric) for name, rubric in self.judge_info.rubrics.items()},
        }
        return write_report(path, "A comparison of conversations", self._describe_methods(), self.plot(), tables, texts)

    def __repr__(self) -> str:
        tables = (
            to_dataframe(rows).round(3).to_string(index=False)
            for rows in (self.summary_rows, self.comparison_rows)
            if rows
        )
        return "\n\n".join(filter(None, [self.warning, *tables]))

    def _repr_html_(self) -> str:
        return render_results(self.warning, self.plot(), {"Summary": self.summary_rows, "Tests": self.comparison_rows})


def resolve_measures(
    measures: Any, default_measures: Iterable[str], rows: Sequence[Row], judge_info: JudgeInfo
) -> dict[str, str]:
    default_measures = [*default_measures, *["points"] * any(row["points"] is not None for row in rows)]
    measures_by_name = index_by_name(default_measures if measures is None else measures, str)
    return measures_by_name | {
        JUDGED_PREFIX + name: JUDGED_PREFIX + name
        for name in judge_info.rubrics
        if name not in measures_by_name.values()
    }


def _get_flagged_run_ids(runs: Sequence[SourceRun]) -> set[str]:
    """Return the ids of the runs that a watch flagged. A failed watch call does not count."""
    stores = {run.store for run in runs if run.flagged is None}
    stored_run_ids = {flag.run for store in stores for flag in Store.open(store).list_flags() if flag.name != UNREAD}
    return stored_run_ids | {run.snapshot.id for run in runs if run.flagged}


def compare_runs(
    runs: Any,
    by: str = "variant",
    measures: Any = None,
    *,
    rubrics: Any = (),
    judge: Any = None,
    max_cost: float | None = None,
    attempts: Literal["first", "all"] = "first",
) -> Comparison:
    """Compare whole runs, such as those of a served experiment.

    Args:
        runs: The runs, such as `lessonflow.runs()`.
        by: The column or expression whose values are the variants.
        measures: Columns of `Comparison.to_pandas()`, such as "points", or expressions, such as
            "size(state.mastered)". Defaults to "finished", "turns", "seconds", and "points" if there are any.
        rubrics: Criteria, or names of built-in rubrics, that a model judges on each transcript.
        judge: The model that judges `rubrics`, or several, whose scores are averaged.
        max_cost: The limit on the judge's cost, in US dollars.
        attempts: "first" uses each learner's first scored attempt at an assignment. "all" averages their attempts.

    Returns:
        The comparison, in which each learner counts once per variant. A run whose workflow has the boolean
        memory field `consent` is left out unless that is true.

    Raises:
        CaseError: If there are no runs, no run has a value for `by` or a measure, or a measure is not numeric.
    """
    entries = list(iter_entries(runs))
    source_runs = [entry for entry in entries if isinstance(entry, SourceRun)]
    if not source_runs or len(source_runs) < len(entries):
        raise CaseError("runs must contain at least one run and nothing else, as lessonflow.runs() does.")
    if attempts not in ("first", "all"):
        raise CaseError(f'attempts must be "first" or "all", not {attempts!r}.')
    source_runs, notes = _select_runs(source_runs, keeps_retakes=attempts == "all")
    flagged_run_ids = _get_flagged_run_ids(source_runs)
    rows = [
        run.columns | {"flagged": run.snapshot.id in flagged_run_ids} | build_conversation_row(run.snapshot)
        for run in source_runs
    ]
    Comparison(rows, by, {}, False, JudgeInfo())  # Validate `by` before any paid call to the judge.
    judge_info = judge_conversations(source_runs, rows, rubrics, judge, None, StudyBudget(max_cost))
    measures = resolve_measures(measures, ("finished", "turns", "seconds"), rows, judge_info)
    return Comparison(rows, by, measures, False, judge_info, notes)


def _select_runs(runs: list[SourceRun], *, keeps_retakes: bool) -> tuple[list[SourceRun], list[str]]:
    """Leave out the runs without consent and the later attempts, and return notes that say so."""
    # A flagged run is listed even if its learner never answered, and is then no attempt.
    attempts = [run for run in runs if not (stored := run.stored_run) or stored.attempt or not stored.assignment_id]
    consenting_runs, notes = select_consenting_runs(attempts)
    if not consenting_runs:
        raise CaseError(" ".join(["There is no run to compare.", *notes]))
    class_runs = [
        (run.stored_run, run.snapshot) for run in consenting_runs if run.stored_run and run.stored_run.assignment_id
    ]
    if keeps_retakes or not class_runs:
        return consenting_runs, notes
    retake_ids = {run.id for run, _ in class_runs} - {run.id for run, _ in select_first_attempts(class_runs)}
    notes.append(f"Each learner's first scored attempt is used. Other attempts left out: {len(retake_ids):,}.")
    return [run for run in consenting_runs if run.snapshot.id not in retake_ids], notes
