"""The result of a prompt optimisation."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Any

from lessonflow._util.html_table import render_html_table
from lessonflow.engine import Workflow
from lessonflow.errors import WorkflowError
from lessonflow.research.evaluation.metrics import FieldScores
from lessonflow.research.evaluation.results import Results
from lessonflow.research.evaluation.scoring import Score
from lessonflow.research.evaluation.targets import resolve_target
from lessonflow.research.evaluation.trials import TrialOutcome
from lessonflow.research.optimization.splitting import Split
from lessonflow.research.statistics.estimates import is_significant
from lessonflow.research.statistics.report import format_code_span, format_count

BEFORE, AFTER = "before", "after"


def compute_mean_score(outcome: TrialOutcome) -> float | None:
    """The mean of a trial's scores, which the search maximises."""
    values = [score.fraction for score in outcome.scores if score.fraction is not None]
    return 0.0 if outcome.error else fmean(values) if values else None


@dataclass(frozen=True, repr=False, eq=False)
class Optimization:
    """The best prompt of a search, with its scores on held-out cases. `lessonflow.optimize` returns one."""

    results: Results
    """The results of both prompts on the test cases."""
    split: Split
    """The training, validation and test cases."""
    proposer: str
    proposals: int
    calls: int
    """The number of model calls, including cached ones."""
    seed: int
    _flow: Workflow
    _saves: bool
    """True if the caller passed a path, in which case `adopt` saves the file."""

    @property
    def prompt(self) -> str:
        """The best that was found. The original, if none did better on the validation cases."""
        return self.results.prompts[AFTER]

    @property
    def original(self) -> str:
        """The prompt that the search started from."""
        return self.results.prompts[BEFORE]

    @cached_property
    def _scores(self) -> list[FieldScores]:
        def collect_scores(name: str) -> FieldScores:
            trials = [
                (o, Score("", "function", compute_mean_score(o))) for o in self.results.outcomes if o.prompt == name
            ]
            return FieldScores(trials, self.results.design.groups, is_numeric=False)

        return [collect_scores(BEFORE), collect_scores(AFTER)]

    @property
    def before(self) -> float:
        """The original's mean score on the test cases, from 0 to 1."""
        return fmean(self._scores[0].mean_by_case.values() or [math.nan])

    @property
    def after(self) -> float:
        """The mean score of `prompt` on the test cases."""
        return fmean(self._scores[1].mean_by_case.values() or [math.nan])

    @cached_property
    def gain(self) -> dict[str, Any]:
        """`difference`, its 95% interval `low` and `high`, and `p`, as in a row of `Results.compare()`."""
        return self._scores[0].compare_with(self._scores[1])

    @property
    def improved(self) -> bool:
        """True if the gain is statistically significant."""
        return is_significant(self.gain) and bool(self.gain["difference"] > 0)

    @cached_property
    def displayed_results(self) -> Results:
        """`results` with `gain` as its only test. A test for each field could contradict the verdict."""
        key_columns = {"field": "mean score", "a": BEFORE, "b": AFTER}
        return replace(self.results, design=self.results.design._replace(primary_test=key_columns | self.gain))

    @property
    def verdict(self) -> str:
        """The result as a sentence."""
        gain = self.gain
        test_clause = f"On {format_count(gain['cases'], 'case')} that the search never saw"
        if self.prompt == self.original:
            return f"No better prompt was found. {test_clause}, the present one scores {self.before:.0%}."
        points = (f"{100 * gain[name]:+.0f}" for name in ("difference", "low", "high"))
        change = "{} points, 95% interval {} to {}".format(*points)
        is_real = is_significant(gain)
        opening = "A real gain." if self.improved else "The new prompt is worse." if is_real else "No real gain."
        caveat = " That could be chance." * (not is_real)
        return f"{opening} {test_clause}, the score went from {self.before:.0%} to {self.after:.0%} ({change}).{caveat}"

    def adopt(self) -> Workflow:
        """Put the prompt in the workflow, as one step of undo. One that was given as a file is saved, as is a part."""
        flow = Workflow.load(self._flow.source) if self._saves else self._flow
        flow.reload_parts()
        target = resolve_target(flow, self.results.design.node)
        if target.prompt not in (self.original, self.prompt):
            raise WorkflowError("The prompt has been changed since. Copy what you want from .prompt.")
        edited_flow = Workflow.load(flow.directory / target.part_file) if target.part_file else flow
        edited_flow.set(target.prompt_path or (), self.prompt)
        if target.part_file or (self._saves and Path(flow.source).is_file()):
            edited_flow.save()
        return flow

    def report(self, path: str | PathLike[str]) -> Path:
        """As `Results.report`, with how the prompt was found."""
        training, validation, test = map(len, self.split)
        group_clause = f" by {format_code_span(group)}" if (group := self.results.design.group) else ""
        preface = (
            f"The prompt was optimised with GEPA in {format_count(self.calls, 'model call')}. The cases were split at "
            f"random{group_clause} (seed {self.seed}): {format_code_span(self.proposer)} made "
            f"{format_count(self.proposals, 'proposal')} from failures among {training:,}, the best was chosen on "
            f"{validation:,}, and {test:,} were held out for the figures below. {self.verdict}"
        )
        results = self.displayed_results
        return replace(results, design=results.design._replace(preface=preface)).report(path)

    def __repr__(self) -> str:
        return "\n".join(filter(None, [self.verdict, self.results.warning, f"\n{self.prompt}"]))

    def _repr_html_(self) -> str:
        prompts = render_html_table((BEFORE, AFTER), [(self.original, self.prompt)])
        return f"<p><b>{escape(self.verdict)}</b></p>{prompts}{self.displayed_results._repr_html_()}"
