"""The results of a study: summaries, paired tests, plots and reports."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from os import PathLike
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any

from lessonflow.errors import CaseError, format_suggestion
from lessonflow.files.export import flatten_value
from lessonflow.models.protocol import sum_if_known
from lessonflow.research.cases.case import CASE_RUBRIC_COLUMN, compute_item_id
from lessonflow.research.cases.label_items import LabelItem
from lessonflow.research.cases.loading import resolve_column_name
from lessonflow.research.evaluation.correction import JudgedTrial, build_corrected_columns, build_samples
from lessonflow.research.evaluation.judge import build_agreement_rows, require_agreement_rows
from lessonflow.research.evaluation.methods_paragraph import describe_study
from lessonflow.research.evaluation.metrics import METRIC_COLUMNS, FieldScores, ScoreKey
from lessonflow.research.evaluation.saved_results import StudyRecord, load_study, save_study
from lessonflow.research.evaluation.scoring import format_reply
from lessonflow.research.evaluation.trial_tables import build_grid_rows, build_trial_rows
from lessonflow.research.evaluation.trials import ReplySource, TrialOutcome
from lessonflow.research.rubrics import Rubric
from lessonflow.research.statistics.correction import JudgedSample
from lessonflow.research.statistics.estimates import add_holm_correction
from lessonflow.research.statistics.export import export_rows, render_latex
from lessonflow.research.statistics.plot import Plot, PlotPoint
from lessonflow.research.statistics.report import (
    ESTIMATE_COLUMNS,
    drop_empty_columns,
    format_code_span,
    get_estimate,
    render_results,
    to_dataframe,
    write_report,
)
from lessonflow.research.studies.design import StudyDesign
from lessonflow.research.studies.study_file import format_call

if TYPE_CHECKING:
    import pandas as pd

MAX_CONFUSION_LABELS = 12
Columns = str | Sequence[str] | None


def _sum_or_nan(values: Iterable[Any]) -> float:
    return float("nan") if (value_sum := sum_if_known(values)) is None else value_sum


@dataclass(frozen=True, repr=False, eq=False)
class Results:
    """The trials of a study. `lessonflow.evaluate` and `lessonflow.evaluate_judge` return one."""

    outcomes: list[TrialOutcome]
    """The outcome of each completed trial."""
    prompts: dict[str, str]
    """Each prompt's text, by name."""
    settings: dict[str, str]
    """Each model's fixed settings, by name."""
    spent: float
    """The known cost of this call in US dollars, including the judge and excluding cache hits."""
    stopped: str | None
    """Why the study stopped early, or None if it is complete."""
    design: StudyDesign

    @property
    def workflow(self) -> str:
        """The digest of the workflow's version."""
        return self.design.workflow.digest

    def rename_prompts(self, names: Mapping[str, str]) -> Results:
        """Return a copy in which the prompts are renamed according to `names`."""
        outcomes = [replace(outcome, prompt=names.get(outcome.prompt, outcome.prompt)) for outcome in self.outcomes]
        prompts = {names.get(name, name): text for name, text in self.prompts.items()}
        test = self.design.primary_test
        primary_test = test and dict(test) | {side: names.get(test[side], test[side]) for side in "ab"}
        return replace(self, outcomes=outcomes, prompts=prompts, design=self.design._replace(primary_test=primary_test))

    @cached_property
    def _numeric_fields(self) -> set[str]:
        """The rubrics with a scale, and the function scorers that returned numbers or never returned a boolean."""
        scores = [score for outcome in self.outcomes for score in outcome.scores if score.scored_by == "function"]
        float_fields = {score.field for score in scores if isinstance(score.value, float)}
        scale_fields = {name for name, rubric in self.design.rubrics.items() if rubric.scale}
        return (
            scale_fields
            | float_fields
            | ({score.field for score in scores} - {score.field for score in scores if isinstance(score.value, bool)})
        )

    def _group_scores(self, outcomes: Iterable[TrialOutcome]) -> dict[ScoreKey, FieldScores]:
        trials_by_key = defaultdict(list)
        for outcome in outcomes:
            for score in outcome.scores:
                trials_by_key[outcome.prompt, outcome.model, score.field].append((outcome, score))
        return {
            ScoreKey(*key): FieldScores(trials, self.design.groups, key[2] in self._numeric_fields)
            for key, trials in trials_by_key.items()
        }

    @cached_property
    def scores(self) -> dict[ScoreKey, FieldScores]:
        return self._group_scores(self.outcomes)

    def _build_summary_row(
        self, key: ScoreKey, outcomes: Sequence[TrialOutcome], scores: FieldScores | None
    ) -> dict[str, Any]:
        case_numbers, groups = (
            scores.mean_by_case if scores else {outcome.case.number for outcome in outcomes},
            self.design.groups,
        )
        errors = (
            [outcome.error or score.error for outcome, score in scores.trials]
            if scores
            else [outcome.error for outcome in outcomes]
        )
        return (
            key._asdict()
            | {"n": len(outcomes), "errors": sum(map(bool, errors))}
            | (scores.compute_metrics() if scores else dict.fromkeys(METRIC_COLUMNS, float("nan")))
            | {
                "tokens": _sum_or_nan(outcome.tokens for outcome in outcomes),
                "cost": _sum_or_nan(outcome.cost for outcome in outcomes),
            }
            | {"seconds": median(outcome.seconds for outcome in outcomes), "cases": len(case_numbers)}
            | ({"groups": len({groups[number] for number in case_numbers})} if groups else {})
            | {"scored_by": scores.scored_by if scores else "nothing"}
        )

    def _build_summary_rows(
        self, outcomes: Sequence[TrialOutcome], scores_by_key: dict[ScoreKey, FieldScores]
    ) -> list[dict[str, Any]]:
        if scores_by_key:
            return [
                self._build_summary_row(key, [outcome for outcome, _ in scores.trials], scores)
                for key, scores in scores_by_key.items()
            ]
        outcomes_by_key = defaultdict(list)
        for outcome in outcomes:
            outcomes_by_key[ScoreKey(outcome.prompt, outcome.model, "")].append(outcome)
        return [
            self._build_summary_row(key, variant_outcomes, None) for key, variant_outcomes in outcomes_by_key.items()
        ]

    @cached_property
    def summary_rows(self) -> list[dict[str, Any]]:
        return self._build_summary_rows(self.outcomes, self.scores)

    def iter_label_items(self) -> Iterator[LabelItem]:
        """Yield each reply. Without repeats, a sample has all replies to a case, which sharpens their difference."""
        for outcome in (outcome for outcome in self.outcomes if outcome.fields):
            origin = {"case": outcome.case.number, "prompt": outcome.prompt, "model": outcome.model}
            pair_key = outcome.case.compute_fingerprint() if self.design.repeats == 1 else None
            yield LabelItem(outcome.case, format_reply(outcome.fields), origin, pair_key)

    def _build_samples(
        self, labels: Any, scores_by_variant: Mapping[Any, FieldScores]
    ) -> dict[tuple[str, Any], JudgedSample]:
        """Join the judged fields with `labels`. The result is keyed by field and the key in `scores_by_variant`."""
        trials_by_key, groups = {}, self.design.groups or {}
        for variant, scores in scores_by_variant.items():
            if scores.scored_by == "model-judged":
                trials_by_key[scores.trials[0][1].field, variant] = [
                    JudgedTrial(
                        score.value,
                        compute_item_id(outcome.case, format_reply(outcome.fields)) if outcome.fields else None,
                        outcome.case.number,
                        groups.get(outcome.case.number),
                    )
                    for outcome, score in scores.trials
                    if outcome.fields or not scores.is_numeric
                ]
        rubrics = {name: self.design.rubrics.get(name, Rubric(CASE_RUBRIC_COLUMN)) for name, _ in trials_by_key}
        return build_samples(labels, rubrics, {key: trials for key, trials in trials_by_key.items() if trials})

    def _summarize(
        self, by: Columns = None, labels: Any = None, precision: float | None = None
    ) -> list[dict[str, Any]]:
        if not by and labels is None:
            return self.summary_rows
        cases = [outcome.case for outcome in self.outcomes]
        columns = [resolve_column_name(name, cases) for name in ([by] if isinstance(by, str) else by or ())]
        outcomes_by_subgroup = defaultdict(list)
        for outcome in self.outcomes:
            subgroup = tuple(flatten_value(outcome.case.get_column(name)) for name in columns)
            outcomes_by_subgroup[subgroup].append(outcome)
        rows, scores_by_variant = {}, dict[tuple[Any, ScoreKey], FieldScores]()
        for subgroup, outcomes in outcomes_by_subgroup.items():
            scores_by_key = self._group_scores(outcomes)
            scores_by_variant |= {(subgroup, key): scores for key, scores in scores_by_key.items()}
            for row in self._build_summary_rows(outcomes, scores_by_key):
                names = (f"case.{name}" if name in row else name for name in columns)
                key = ScoreKey(row["prompt"], row["model"], row["field"])
                rows[subgroup, key] = dict(zip(names, subgroup, strict=True)) | row
        samples = {} if labels is None else self._build_samples(labels, scores_by_variant)
        for (name, variant), sample in samples.items():
            peers = (other for (field, key), other in samples.items() if (field, key[0]) == (name, variant[0]))
            estimate_name = scores_by_variant[variant].estimate_name
            rows[variant] |= {"scored_by": "corrected", "uncorrected": rows[variant][estimate_name]}
            rows[variant] |= build_corrected_columns(sample, next(peers), estimate_name, precision)
        return list(rows.values())

    def summary(
        self, by: Columns = None, *, correct_with: Any = None, precision: float | None = None
    ) -> "pd.DataFrame":
        """Summarize the scores, with 95% intervals.

        Args:
            by: One or more case columns. Each combination of their values is summarized separately.
            correct_with: People's labels for a random sample of the replies, such as `lessonflow.labels()`. The
                judged figures then estimate what those people would have given, however biased the judge is.
            precision: The half-width of an interval for which `more_labels` is estimated. Defaults to a twentieth
                of the scale, which is 0.05 for a rate.

        Returns:
            A row for each prompt, model, field and subgroup, without the columns that no row has a value for.

        Raises:
            CaseError: If the cases have no column `by`, or `correct_with` has too few labels for these replies.
        """
        return to_dataframe(drop_empty_columns(self._summarize(by, correct_with, precision)))

    def to_latex(self, by: Columns = None, *, correct_with: Any = None) -> str:
        """Format the summary as a LaTeX table, which needs the booktabs package.

        Args:
            by: As in `summary`.
            correct_with: As in `summary`.

        Returns:
            A `tabular` environment, with each interval beside its estimate.
        """
        return render_latex(self._summarize(by, correct_with))

    def _compare(self, labels: Any = None) -> list[dict[str, Any]]:
        rows, samples = [], {} if labels is None else self._build_samples(labels, self.scores)
        for a, b in combinations(self.scores, 2):
            if a.field == b.field and (a.model == b.model or a.prompt == b.prompt):
                pair = (a.model, None, a.prompt, b.prompt) if a.model == b.model else (None, a.prompt, a.model, b.model)
                row = {"field": a.field} | dict(zip(("model", "prompt", "a", "b"), pair, strict=True))
                row |= self.scores[a].compare_with(self.scores[b])
                if (a.field, a) in samples and (b.field, b) in samples:
                    difference = samples[a.field, a].compare_with(samples[b.field, b])
                    row |= difference._asdict() | {"a_better": None, "b_better": None}
                rows.append(row)
        return add_holm_correction(rows)

    @cached_property
    def comparison_rows(self) -> list[dict[str, Any]]:
        """The tests to display. A primary test replaces the others, which could contradict its verdict."""
        return [dict(self.design.primary_test)] if self.design.primary_test else self._compare()

    def compare(self, *, correct_with: Any = None) -> "pd.DataFrame":
        """Run a paired test for each pair of prompts on a model, and each pair of models on a prompt.

        Args:
            correct_with: As in `summary`.

        Returns:
            A row for each test. `difference` is `b` minus `a`, and `p_holm` is corrected over all rows.
        """
        return to_dataframe(self._compare(correct_with))

    @cached_property
    def _agreement_rows(self) -> list[dict[str, Any]]:
        votes = defaultdict[tuple[str, Any], dict[str, Any]](dict)
        for outcome in (outcome for outcome in self.outcomes if outcome.repeat == 1 and outcome.fields):
            if self.design.workflow.digest:
                for score in outcome.scores:
                    votes[score.field, (outcome.case.number, outcome.prompt, outcome.model)] |= score.votes or {}
            else:  # The models under test are the judges.
                for name in self.design.rubrics:
                    votes[name, (outcome.case.number,)][outcome.model] = outcome.fields[name]
        # The replies to one case are not independent.
        groups = {item: (self.design.groups or {}).get(item[0], item[0]) for _, item in votes}
        return build_agreement_rows(((*key, verdicts) for key, verdicts in votes.items()), self.design.rubrics, groups)

    def agreement(self) -> "pd.DataFrame":
        """Measure how well several judges agree with each other, on the first repeat.

        Returns:
            A row for each rubric, with the columns of `lessonflow.agreement`. For a scale, `alpha` is ordinal.

        Raises:
            CaseError: If there was only one judge.
        """
        return to_dataframe(require_agreement_rows(self._agreement_rows))

    def save(self, directory: str | PathLike[str], *, public: bool = False) -> Path:
        """Write all that `lessonflow.load_results`, `lessonflow.run_study` and `lessonflow test --baseline` need.

        Args:
            directory: A new or empty directory, or that of a saved study, which is replaced.
            public: Whether the cases contain no learner's words. Otherwise only you can read the cases and the
                trials, and git ignores them, unless all the cases are public already.

        Returns:
            The directory.

        Raises:
            CaseError: If `directory` has other files, or `public` is true for cases from runs.
            FileError: If a file cannot be written, or a document of the workflow is missing.
        """
        record = StudyRecord(self.outcomes, self.prompts, self.settings, self.spent, self.stopped, self.design)
        save_study(path := Path(directory).expanduser(), record, self.scores, is_public=public or self.design.is_public)
        return path

    def get_rows(self) -> list[dict[str, Any]]:
        return build_trial_rows(self.outcomes, self.prompts, self.settings, self.workflow)

    def to_pandas(self) -> "pd.DataFrame":
        """Convert the trials to a table.

        Returns:
            A row for each case, prompt, model and repeat.
        """
        return to_dataframe(self.get_rows())

    def export(self, path: str | PathLike[str], *, summary: bool = False) -> Path:
        """Write the trials or the summary to a file.

        Args:
            path: An `.xlsx` or `.csv` file, or a `.tex` file for the summary as in `to_latex`.
            summary: Whether to write the summary instead of a row for each trial.

        Returns:
            The path of the file.

        Raises:
            FileError: If the file cannot be written.
        """
        return export_rows(path, self.summary_rows, None if summary else self.get_rows)

    def _get_field_scores(self, field: str | None) -> dict[ScoreKey, FieldScores]:
        fields = list(dict.fromkeys(key.field for key in self.scores))
        if not fields or (field is not None and field not in fields):
            raise CaseError(
                f'No field "{field}" was scored.{format_suggestion(field, fields)}' if field else self._unscored_warning
            )
        return {key: scores for key, scores in self.scores.items() if key.field == (field or fields[0])}

    def _format_variant_name(self, prompt: str, model: str) -> str:
        return f"{prompt}, {model}" if len(self.settings) > 1 else prompt

    def confusion(self, field: str | None = None) -> "pd.DataFrame":
        """Build a confusion matrix for each prompt.

        Args:
            field: The result field. Defaults to the first that was scored.

        Returns:
            Trial counts, with the expected values as rows and the actual values as columns.

        Raises:
            CaseError: If `field` was not scored against expected values.
        """
        rows = []
        for key, scores in self._get_field_scores(field).items():
            if scores.scored_by != "expected":
                raise CaseError(f'"{key.field}" has no expected values, which a confusion matrix requires.')
            pairs = zip(*scores.get_labels(), strict=True)
            rows += [
                {"prompt": self._format_variant_name(*key[:2]), "expected": expected, "actual": actual}
                for expected, actual in pairs
            ]
        return to_dataframe(rows).groupby(["prompt", "expected", "actual"]).size().unstack(fill_value=0)

    def get_confusion_rows(self) -> list[dict[str, Any]]:
        """Return the first field's confusion matrix, or nothing above `MAX_CONFUSION_LABELS` labels."""
        first_scores = next(iter(self.scores.values()), None)
        if not first_scores or first_scores.scored_by != "expected":
            return []
        if (
            len(
                {
                    name
                    for scores in self._get_field_scores(None).values()
                    for labels in scores.get_labels()
                    for name in labels
                }
            )
            > MAX_CONFUSION_LABELS
        ):
            return []
        return [
            {"prompt": prompt, "expected": expected} | {f"gave {name}": int(count) for name, count in counts.items()}
            for (prompt, expected), counts in dict[Any, Any](self.confusion().to_dict("index")).items()
        ]

    def get_grid_rows(self, field: str | None = None) -> list[dict[str, Any]]:
        scores_by_key = self._get_field_scores(field)
        return build_grid_rows({self._format_variant_name(*key[:2]): scores for key, scores in scores_by_key.items()})

    def grid(self, field: str | None = None) -> "pd.DataFrame":
        """Tabulate each case's result under each prompt.

        Args:
            field: The result field. Defaults to the first that was scored.

        Returns:
            A row for each case. Cases on which the prompts disagree come first, then those that all got wrong.

        Raises:
            CaseError: If `field` was not scored.
        """
        return to_dataframe(self.get_grid_rows(field)).set_index("case")

    def plot(self, by: str | None = None) -> Plot:
        """Plot each accuracy or mean with its 95% interval.

        Args:
            by: A case column. Each of its values is plotted separately.

        Returns:
            A plot with a panel for each field.

        Raises:
            CaseError: If nothing was scored, or the cases have no column `by`.
        """
        return self._build_plot(self._summarize(by), has_subgroups=bool(by))

    def _build_plot(self, rows: Iterable[dict[str, Any]], *, has_subgroups: bool = False) -> Plot:
        estimate_names = {key.field: scores.estimate_name for key, scores in self.scores.items()}
        panels = defaultdict(list)
        for row in rows:
            qualifier = f"{row['scored_by']} " * (row["scored_by"] in ("model-judged", "corrected"))
            name = self._format_variant_name(row["prompt"], row["model"])
            name = f"{next(iter(row.values()))}: {name}" if has_subgroups else name
            panels[f"{row['field']}: {qualifier}{estimate_names.get(row['field'])}"].append(
                PlotPoint(name, get_estimate(row), row["low"], row["high"], row["baseline"])
            )
        return Plot(panels)

    def get_model_rows(self) -> list[dict[str, Any]]:
        """Return a row for each model version that replied, with the settings that were sent to it."""
        trial_counts = Counter(
            (outcome.model, ReplySource.from_reply(outcome.last_reply))
            for outcome in self.outcomes
            if outcome.last_reply
        )
        return [
            {"model": model, "name": self.design.models.get(model)}
            | source._asdict()
            | {"fixed": self.settings[model], "trials": count}
            for (model, source), count in trial_counts.items()
        ]

    def report(self, path: str | PathLike[str], *, by: Columns = None, correct_with: Any = None) -> Path:
        """Write a notebook with a methods paragraph, the plot, the tables, the prompts, the versions and the call.

        Args:
            path: An `.ipynb` file.
            by: One or more case columns, for an additional table of subgroups.
            correct_with: As in `summary`.

        Returns:
            The path of the notebook, which contains no case and no reply.

        Raises:
            CaseError: If `path` has another suffix, nothing was scored, or the cases have no column `by`.
        """
        design, summary_rows = self.design, self._summarize(None, correct_with)
        comparison_rows = self.comparison_rows if correct_with is None else self._compare(correct_with)
        tables = {
            "Summary": summary_rows,
            "By subgroup": self._summarize(by, correct_with) if by else [],
            "Paired comparisons": comparison_rows,
            "Agreement between judges": self._agreement_rows,
            "Models": self.get_model_rows(),
            "Judges": design.judge_versions,
        }
        texts = {
            "Instructions": {"Before each prompt": design.workflow.instructions}
            if design.workflow.instructions
            else {},
            "Prompts": self.prompts,
            "Assertions": design.assertions,
            "Rubrics": {name: str(rubric) for name, rubric in design.rubrics.items()},
            "Call": {"Python": format_call(design, self.prompts)},
        }
        methods = describe_study(
            design,
            self.outcomes,
            prompt_count=len(self.prompts),
            model_names=self.settings,
            stop_message=self.stopped,
            field_scores=self.scores.values(),
            summary_rows=summary_rows,
            comparison_rows=comparison_rows,
            is_corrected=correct_with is not None,
        )
        title = " of ".join(map(format_code_span, filter(None, [design.node, design.workflow.name])))
        return write_report(path, f"A study of {title}", methods, self._build_plot(summary_rows), tables, texts)

    @property
    def _unscored_warning(self) -> str:
        other_columns = list(dict.fromkeys(name for outcome in self.outcomes[:100] for name in outcome.case.other))
        hint = f" These columns were only passed through: {', '.join(other_columns[:12])}." if other_columns else ""
        return f"Nothing was scored. Give a column expected.FIELD, labels, assertions, scorers or rubrics.{hint}"

    @property
    def warning(self) -> str:
        """What was skipped and why calls failed. Empty if there is nothing to report."""
        error_counts = Counter(
            filter(
                None,
                (
                    error
                    for outcome in self.outcomes
                    for error in (outcome.error, *(score.error for score in outcome.scores))
                ),
            )
        )
        notes = [f"{count:,} failed with: {error}" for error, count in error_counts.most_common(2)]
        if other_error_count := error_counts.total() - sum(count for _, count in error_counts.most_common(2)):
            notes.append(f"{other_error_count:,} more failed for other reasons.")
        if unscored_numbers := {outcome.case.number for outcome in self.outcomes if not outcome.scores}:
            notes.append(
                f"Cases with no right answer to score: {len(unscored_numbers):,}."
                if self.scores
                else self._unscored_warning
            )
        version_counts = Counter(
            model for model, _ in {(row["model"], row["version"]) for row in self.get_model_rows()}
        )
        notes += [f"{count} versions of {model} answered." for model, count in version_counts.items() if count > 1]
        return "\n".join(filter(None, [self.stopped, *notes, *self.design.notes, *self.design.errors]))

    def __repr__(self) -> str:
        columns = ["prompt", "model", "field", "scored_by", "n", "errors", *ESTIMATE_COLUMNS, "low", "high"]
        table = self.summary().filter(columns).round(3).to_string(index=False) if self.outcomes else ""
        return "\n".join(filter(None, [self.warning, table]))

    def _repr_html_(self) -> str:
        tables = {"Summary": self.summary_rows, "Paired tests": self.comparison_rows}
        tables["Agreement between judges"] = self._agreement_rows
        if self.scores:
            first_field = next(iter(self.scores)).field
            tables[f"Confusion matrix of {first_field}"] = self.get_confusion_rows()
            tables[f"Cases by {first_field}, disagreements first"] = self.get_grid_rows()[:15]
        plot = self.plot() if any(scores.mean_by_case for scores in self.scores.values()) else None
        return render_results(self.warning, plot, tables)


def load_results(directory: str | PathLike[str]) -> Results:
    """Load a study that `Results.save` wrote. It needs no model and no key.

    Args:
        directory: The saved study.

    Returns:
        Results with the same figures.

    Raises:
        CaseError: If `directory` is not a complete saved study.
    """
    return Results(*load_study(directory))
