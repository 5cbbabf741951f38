"""`lessonflow.optimize`: search for a better prompt with GEPA, and measure it on cases that the search never saw.

No GEPA checkpoint is stored. The search is seeded and each reply is cached, so a second call replays the first from
the cache and then continues.
"""

import asyncio
import importlib.util
import math
from collections.abc import Coroutine, Mapping, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from statistics import fmean
from types import SimpleNamespace
from typing import Any

from lessonflow._util import background
from lessonflow.engine import StoreChoice, Workflow, load
from lessonflow.errors import CaseError, LessonflowError, ModelError, WorkflowError
from lessonflow.languages import Phrase
from lessonflow.models import ModelChoice, resolve_model
from lessonflow.research.cases.case import Case
from lessonflow.research.evaluation.cache import CacheMissError, sum_costs
from lessonflow.research.evaluation.study import Study, build_model_spec, prepare_study
from lessonflow.research.evaluation.targets import resolve_target
from lessonflow.research.evaluation.trials import TrialJob, TrialOutcome
from lessonflow.research.optimization.proposals import MAX_PROPOSAL_ATTEMPTS, RejectedProposalError, propose_prompt
from lessonflow.research.optimization.results import AFTER, BEFORE, Optimization, compute_mean_score
from lessonflow.research.optimization.splitting import Split, split_cases
from lessonflow.research.progress_bar import run_with_progress

DEFAULT_BUDGET = 400
MIN_BUDGET = 40
MINIBATCH_SIZE = 6
_TEST_FRACTION, _VALIDATION_FRACTION = 0.2, 0.08
"""The maximum fraction of the budget for one pass over the test cases and over the validation cases."""
_RESERVE_FACTOR = 1.25
"""The new prompt may need more repairs and tokens on the test cases than the old one did."""
_MAX_CONSECUTIVE_ERRORS = 5
_NULL_LOGGER = SimpleNamespace(log=lambda message: None)


class _StopSearch(BaseException):
    """Ends the search. It is a `BaseException`, because GEPA continues after an `Exception` from its adapter."""


class Optimizer:
    """Runs one search. It is also GEPA's adapter, whose methods GEPA calls from a worker thread."""

    def __init__(
        self,
        flow: str | PathLike[str] | Workflow,
        node: str,
        cases: Any = None,
        *,
        model: ModelChoice = None,
        proposer: ModelChoice = None,
        budget: int = DEFAULT_BUDGET,
        seed: int = 0,
        **options: Any,
    ) -> None:
        if importlib.util.find_spec("gepa") is None:
            raise LessonflowError(Phrase("bench.needsGepa", command="pip install --ignore-requires-python gepa"))
        self._flow, self._saves = load(flow), not isinstance(flow, Workflow)
        self._flow.reload_parts()
        self._target = resolve_target(self._flow, node)
        if not self._target.prompt_path:
            raise CaseError(f'"{node}" has no one prompt to improve.')
        self._study = study = prepare_study(self._flow, node, cases, models=[model], **options)
        if not study.needs_model:
            raise CaseError(f'Code checks the answers to "{node}", so it has no prompt to improve.')
        self._runner, self._budget, self._seed, self.total_count = study.runner, study.runner.budget, seed, budget
        self._proposer = resolve_model(*build_model_spec(proposer or model, self._flow))
        per_trial = 1 + max(map(study.runner.scoring.count_rubrics, study.cases)) * len(study.runner.judges)
        if budget < MIN_BUDGET * per_trial:
            raise CaseError(f"The budget is a number of calls, here at least {MIN_BUDGET * per_trial}.")
        scored = [case for case in study.cases if study.runner.scoring.applies_to(case)]
        training, validation, test = split_cases(scored, study.design.groups, seed)
        trials = budget / per_trial
        self._split = Split(
            training, validation[: int(_VALIDATION_FRACTION * trials)], test[: int(_TEST_FRACTION * trials)]
        )
        self._notes = list(study.design.notes)
        if unscored_count := len(study.cases) - len(scored):
            self._notes.append(f"Cases left out, as they have no right answer: {unscored_count:,}.")
        if excess_count := len(scored) - sum(map(len, self._split)):
            self._notes.append(f"Cases left out, as the budget has no room for them: {excess_count:,}.")
        self._outcomes: dict[tuple[str, int], TrialOutcome] = {}
        self._validation_scores: dict[str, float] = {}
        self._proposal_errors: list[str] = []
        """The error message of each proposal since the last valid one."""
        self._proposal_count = self._reserved_calls = 0
        self._reserved_cost = self._max_proposal_cost = 0.0
        self._pending_future: Future[Any] | None = None
        self._cancelled = False

    @property
    def completed_count(self) -> int:
        return min(self._budget.total_call_count, self.total_count)

    async def run(self) -> Optimization:
        budget, original, max_cost = self._budget, self._target.prompt, self._budget.max_cost
        budget.max_calls = self.total_count // 2
        before = await self._run_trials(original, self._split.test)
        if len(before) < len(self._split.test) or (max_cost is not None and budget.unpriced):
            raise CaseError(
                f"The present prompt could not be measured, because {budget.refusal_reason or 'of the budget'}."
            )
        if all(outcome.error for outcome in before):
            raise ModelError(f"Every call failed. {before[0].error}")
        self._reserved_calls, self._reserved_cost = (
            math.ceil(_RESERVE_FACTOR * budget.total_call_count),
            _RESERVE_FACTOR * budget.total_cost,
        )
        budget.max_calls = self.total_count - self._reserved_calls
        budget.max_cost = None if max_cost is None else max(max_cost - self._reserved_cost, 0)
        try:
            await asyncio.to_thread(self._run_search)
        finally:
            self._cancelled = True
            if self._pending_future:
                self._pending_future.cancel()
        budget.max_calls, budget.max_cost = self.total_count, max_cost
        best = max(self._validation_scores, key=self._validation_scores.__getitem__, default=original)
        return self._build_result(best, before, await self._run_trials(best, self._split.test))

    def _build_result(self, best: str, before: list[TrialOutcome], after: list[TrialOutcome]) -> Optimization:
        if self._proposal_errors:
            self._notes.append(f"The last {len(self._proposal_errors)} proposals failed.")
        if (
            not self._proposal_count
            and not self._proposal_errors
            and max(self._validation_scores.values(), default=0) < 1
        ):
            self._notes.append("No prompt was proposed, for lack of budget or of mistakes to learn from.")
        if len(after) < len(before):
            self._notes.append(f"The budget ran out after {len(after)} of the {len(before)} test cases.")
        finished, (variant,) = {outcome.case.number for outcome in after}, self._study.variants
        sides = {BEFORE: (self._target.prompt, before), AFTER: (best, after)}
        variants = [
            variant._replace(prompt_name=name, target=self._target.with_prompt(prompt))
            for name, (prompt, _) in sides.items()
        ]
        cases = [case for case in self._split.test if case.number in finished]
        outcomes = [
            replace(o, prompt=name) for name, (_, trials) in sides.items() for o in trials if o.case.number in finished
        ]
        design = self._study.design._replace(notes=self._notes, errors=self._proposal_errors[-1:])
        results = Study(cases, variants, self._runner, design, dict(enumerate(outcomes))).get_results()
        search = self._split, self._proposer.name, self._proposal_count, self._budget.total_call_count, self._seed
        return Optimization(results, *search, self._flow, self._saves)

    async def _run_trials(self, prompt: str, cases: Sequence[Case]) -> list[TrialOutcome]:
        """The outcomes of `prompt` on `cases`, omitting those over budget. No trial runs twice."""
        variant = self._study.variants[0]._replace(target=self._target.with_prompt(prompt))
        jobs = {
            case.number: TrialJob(case, 1, variant) for case in cases if (prompt, case.number) not in self._outcomes
        }
        new_outcomes: dict[int, TrialOutcome] = {}
        await self._runner.run(
            jobs.items(), new_outcomes, parallel=(await variant.model.get_capabilities()).supports_parallel_calls
        )
        for outcome in new_outcomes.values():
            if any(not 0 <= (score.fraction or 0) <= 1 for score in outcome.scores):
                raise CaseError("To improve a prompt by it, a scorer has to give from 0 to 1, where 1 is best.")
        self._outcomes |= {(prompt, number): outcome for number, outcome in new_outcomes.items()}
        return [self._outcomes[key] for case in cases if (key := (prompt, case.number)) in self._outcomes]

    def _run_search(self) -> None:
        import gepa

        adapter: Any = self
        with suppress(_StopSearch):
            gepa.optimize(  # type: ignore[attr-defined]
                {"prompt": self._target.prompt},
                self._split.training,
                self._split.validation,
                adapter=adapter,
                reflection_minibatch_size=min(MINIBATCH_SIZE, len(self._split.training)),
                stop_callbacks=lambda gepa_state: self._should_stop(),
                max_metric_calls=10 * self.total_count,  # A search in which no trial needs a call has to end too.
                logger=_NULL_LOGGER,
                seed=self._seed,
            )

    def _should_stop(self) -> bool:
        """Cached calls count too, so that a resumed search stops where an uninterrupted one would."""
        budget, trials = self._budget, (2 * MINIBATCH_SIZE + len(self._split.validation)) / len(self._outcomes)
        if budget.total_call_count * (1 + trials) + MAX_PROPOSAL_ATTEMPTS + self._reserved_calls > self.total_count:
            return True
        cost = budget.total_cost * (1 + trials) + self._max_proposal_cost
        if budget.max_cost is not None and (budget.unpriced or cost > budget.max_cost):
            return True
        return (
            len(self._proposal_errors) >= _MAX_CONSECUTIVE_ERRORS
            or max(self._validation_scores.values(), default=0) >= 1
        )

    def _run_blocking[T](self, work: Coroutine[Any, Any, T]) -> T:
        self._pending_future = future = background.submit_coroutine(work)
        if self._cancelled:
            future.cancel()
        try:
            return future.result()
        except CancelledError:
            raise _StopSearch from None

    def evaluate(self, batch: list[Case], candidate: Mapping[str, str], capture_traces: bool = False) -> Any:
        from gepa.core.adapter import EvaluationBatch

        outcomes = self._run_blocking(self._run_trials(candidate["prompt"], batch))
        if len(outcomes) < len(batch):
            self._notes.append(f"The search was cut short, because {self._budget.refusal_reason or 'of the budget'}.")
            raise _StopSearch
        scores = [compute_mean_score(outcome) or 0.0 for outcome in outcomes]
        if {case.number for case in batch} == {case.number for case in self._split.validation}:
            self._validation_scores[candidate["prompt"]] = fmean(scores)
        return EvaluationBatch([None] * len(batch), scores, outcomes if capture_traces else None)

    def make_reflective_dataset(self, candidate: Any, eval_batch: Any, components_to_update: Any) -> dict[str, Any]:
        failures = {o.case.number: o for o in eval_batch.trajectories if compute_mean_score(o) not in (None, 1)}
        return {"prompt": [{"outcome": outcome} for outcome in failures.values()]}

    def propose_new_texts(self, candidate: Any, reflective_dataset: Any, components_to_update: Any) -> dict[str, str]:
        failures = [record["outcome"] for record in reflective_dataset["prompt"]]
        proposal = self._run_blocking(self._propose_prompt(candidate["prompt"], failures)) if failures else None
        return {"prompt": proposal} if proposal else {}

    async def _propose_prompt(self, prompt: str, failures: list[TrialOutcome]) -> str | None:
        cases, self._proposal_count = [outcome.case for outcome in failures], self._proposal_count + 1
        proposer = self._runner.wrap_with_cache(
            self._proposer, self._proposal_count, cases, self._budget.try_acquire_call
        )
        seed, variables = self._seed + self._proposal_count, self._target.version.definition.variables
        well_formed = True
        try:
            proposal = await propose_prompt(proposer, prompt, failures, self._runner.scoring, seed, variables)
            self._target.with_prompt(proposal).validate_cases(cases, "proposed")
        except (ModelError, WorkflowError, CaseError) as error:
            self._proposal_errors.append(str(error))
            well_formed = isinstance(error, RejectedProposalError) or not isinstance(error, ModelError)
            return None
        except CacheMissError:
            return None
        else:
            self._proposal_errors.clear()
            return proposal
        finally:
            # A refused proposal is saved too, or a resumed search would diverge from the first one.
            proposer.commit(is_usable=well_formed)
            self._budget.charge_calls(proposer)
            self._max_proposal_cost = max(self._max_proposal_cost, sum_costs(proposer.calls) or 0)


def optimize(
    flow: str | PathLike[str] | Workflow,
    node: str,
    cases: Any = None,
    *,
    model: ModelChoice = None,
    proposer: ModelChoice = None,
    budget: int = DEFAULT_BUDGET,
    max_cost: float | None = None,
    group: str | None = None,
    labels: Any = None,
    assertions: Any = (),
    scorers: Any = (),
    rubrics: Any = (),
    judge: Any = None,
    store: StoreChoice = None,
    concurrency: int = 8,
    seed: int = 0,
) -> Optimization:
    """Have `proposer` reword a node's prompt from the cases that `model` gets wrong. Nothing changes until `adopt()`.

    `budget` is the maximum number of model calls, and `max_cost` the maximum cost in US dollars. The other parameters
    are those of `evaluate`. It needs the package gepa, which is installed with lessonflow on Python 3.14 only.
    """
    scoring = {"labels": labels, "assertions": assertions, "scorers": scorers, "rubrics": rubrics, "judge": judge}
    options = {"max_cost": max_cost, "group": group, "store": store, "concurrency": concurrency, **scoring}
    optimizer = Optimizer(flow, node, cases, model=model, proposer=proposer, budget=budget, seed=seed, **options)
    return run_with_progress(optimizer.run(), lambda: optimizer.completed_count, optimizer.total_count, "calls")
