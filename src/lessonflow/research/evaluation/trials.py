"""Run trials concurrently, through the reply cache and within a budget."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from lessonflow import models
from lessonflow._util import background
from lessonflow._util.redaction import format_exception
from lessonflow.engine import Store, StoreChoice
from lessonflow.errors import CaseError, NoSuchRunError
from lessonflow.files.export import flatten_value
from lessonflow.models import Model, ModelChoice, Reply
from lessonflow.models.budget import Budget
from lessonflow.research.cases.case import Case
from lessonflow.research.cases.run_cases import IN_MEMORY
from lessonflow.research.evaluation.cache import CachedModel, CacheMissError, ModelCall, sum_costs, sum_tokens
from lessonflow.research.evaluation.scoring import Score, Scoring
from lessonflow.research.evaluation.targets import Target, TargetResult


class ModelSpec(NamedTuple):
    """The picklable arguments of `models.resolve_model`, for sending to a worker process."""

    choice: ModelChoice
    in_workflow: str | None = None
    directory: Path = Path()


class StudyVariant(NamedTuple):
    """A combination of one prompt and one model."""

    prompt_name: str
    target: Target
    model_name: str
    model: Model
    spec: ModelSpec


class TrialJob(NamedTuple):
    case: Case
    repeat: int
    variant: StudyVariant


@dataclass(frozen=True, slots=True)
class TrialOutcome:
    """The result, scores and usage of one trial."""

    case: Case
    repeat: int
    model: str
    prompt: str
    fields: dict[str, Any]
    error: str | None
    scores: list[Score]
    tokens: int | None
    cost: float | None
    seconds: float
    is_cached: bool
    """Whether all of its replies came from the cache."""
    last_reply: Reply | None
    """The source of the model version and settings that are reported."""


class ReplySource(NamedTuple):
    """The model version that gave a reply and the settings that it got, as a report's table shows them."""

    version: str
    settings: str
    ignored: str

    @classmethod
    def from_reply(cls, reply: Reply) -> ReplySource:
        return cls(reply.version or "not given", flatten_value(dict(reply.settings)), ", ".join(reply.ignored))


class StudyBudget(Budget):
    """A budget with one reservation per trial, and a limit on the number of calls. Cache hits cost nothing."""

    def __init__(self, max_cost: float | None = None) -> None:
        super().__init__(max_cost)
        self.max_calls: int | None = None
        self._paid_call_count = 0
        self.total_call_count = 0
        """The number of calls, including cache hits."""
        self.total_cost = 0.0
        """The cost of all calls, including the original cost of cache hits."""

    def try_acquire_call(self) -> bool:
        """Count one paid call, or return False if `max_calls` has been reached."""
        if self.max_calls is not None and self._paid_call_count >= self.max_calls:
            return False
        self._paid_call_count += 1
        return True

    def record_usage(self, *cached_models: CachedModel) -> float | None:
        """Add the models' calls to `total_call_count` and `total_cost`, and return the cost of the cache misses."""
        self.total_call_count += sum(len(model.calls) + model.failure_count for model in cached_models)
        self.total_cost += sum_costs([call for model in cached_models for call in model.calls]) or 0
        return sum_costs([call for model in cached_models for call in model.paid_calls])

    def charge_calls(self, model: CachedModel) -> None:
        """Record calls that were made outside a trial, and so without a reservation."""
        self.record_cost(self.record_usage(model))

    @property
    def refusal_reason(self) -> str:
        """The clause that follows "because" in the message about a refused trial."""
        if self.max_cost is None:
            return ""
        return (
            "a model's price is unknown, so the spending cap cannot be kept" if self.unpriced else "of the spending cap"
        )


class TrialRunner:
    def __init__(
        self,
        scoring: Scoring,
        judges: Mapping[str, Model],
        store: StoreChoice,
        budget: StudyBudget,
        concurrency: int,
        executor: Any = None,
    ) -> None:
        if not 1 <= concurrency <= background.MAX_THREADS:
            raise CaseError(f"concurrency must be from 1 to {background.MAX_THREADS}, not {concurrency}.")
        self.scoring, self.judges, self.budget = scoring, judges, budget
        self._concurrency, self._executor, self._store_choice = concurrency, executor, store
        self._stores: dict[str | None, Store] = {}
        self.judge_call_counts = Counter[tuple[str, ReplySource]]()

    def _get_store(self, cases: Sequence[Case]) -> Store:
        """Return the store of the cases' runs, so that deleting a run also deletes the replies that quote it."""
        source_stores = {case.store for case in cases}
        store_path = source_stores.pop() if len(source_stores) == 1 and self._store_choice != IN_MEMORY else IN_MEMORY
        if store_path not in self._stores:
            self._stores[store_path] = Store.open(store_path or self._store_choice)
        return self._stores[store_path]

    def wrap_with_cache(
        self, model: Model, repeat: int, cases: Sequence[Case], may_call: Callable[[], bool]
    ) -> CachedModel:
        """Wrap `model` in the reply cache, for requests about `cases`."""
        store = self._get_store(cases)
        run_ids = sorted({str(case.other["run"]) for case in cases if case.other.get("run")})

        def save_reply(key: str, reply: dict[str, Any]) -> None:
            with suppress(NoSuchRunError):  # The run was deleted during the model call.
                for run_id in run_ids if cases[0].store and store.path else ():
                    store.require_run(run_id)
                store.save_reply(key, reply | ({"run": run_ids if run_ids[1:] else run_ids[0]} if run_ids else {}))

        return CachedModel(model, repeat, store.read_reply, save_reply, may_call)

    async def run(
        self, jobs: Iterable[tuple[int, TrialJob]], outcomes: dict[int, TrialOutcome], *, parallel: bool
    ) -> None:
        """Run `jobs`, and store each outcome in `outcomes` under its index. Jobs that exceed the budget get none."""
        queue, budget = iter(jobs), self.budget

        async def run_worker(until: Callable[[], bool] = lambda: False) -> None:
            trial_count = 0
            while not until() and (entry := next(queue, None)):
                with suppress(CacheMissError):
                    outcomes[entry[0]] = await self._run_trial(entry[1])
                if not (trial_count := trial_count + 1) % 32:
                    await asyncio.sleep(0)  # Cache hits never suspend, and would block the shared event loop.

        # Run serially until a trial has a non-zero cost, as cache hits give the budget no estimate.
        await run_worker(until=lambda: budget.max_cost is None or bool(budget.estimated_cost) or budget.unpriced)
        # Requests that queue at a model without parallel calls would time out there.
        await background.run_concurrently(
            run_worker() for _ in range(self._concurrency if parallel or self._executor else 1)
        )

    async def _run_trial(self, job: TrialJob) -> TrialOutcome:
        (case, repeat, variant), budget = job, self.budget
        async with budget.reserve() as reservation:
            may_call = budget.try_acquire_call if reservation.is_granted else lambda: False
            model = self.wrap_with_cache(variant.model, repeat, [case], may_call)
            judges = {
                name: self.wrap_with_cache(judge, repeat, [case], may_call) for name, judge in self.judges.items()
            }
            try:
                use_worker = reservation.is_granted and self._executor is not None
                fields, error = await (
                    self._run_on_worker(job, model) if use_worker else variant.target.run(case, model)
                )
                model.commit(is_usable=error is None)
                scores = await self.scoring.score_trial(case, fields, variant.target.get_output(fields), judges)
            finally:
                reservation.cost = budget.record_usage(model, *judges.values())
        for name, judge in judges.items():
            self.judge_call_counts.update((name, ReplySource.from_reply(call.reply)) for call in judge.calls)
        calls = model.calls
        return TrialOutcome(
            case,
            repeat,
            variant.model_name,
            variant.prompt_name,
            fields,
            error,
            scores,
            sum_tokens(calls),
            sum_costs(calls),
            sum(call.seconds for call in calls),
            is_cached=bool(calls) and not model.paid_calls,
            last_reply=calls[-1].reply if calls else None,
        )

    async def _run_on_worker(self, job: TrialJob, model: CachedModel) -> TargetResult:
        model.may_call = lambda: False
        with suppress(CacheMissError):
            return await job.variant.target.run(job.case, model)
        future = self._executor.submit(_run_remote_trial, job.variant.target, job.case, job.variant.spec, job.repeat)
        try:
            trial, calls = await asyncio.to_thread(future.result)
        except Exception as error:
            return TargetResult({}, f"The worker failed. {format_exception(error)}")
        finally:
            future.cancel()
        model.calls.clear()
        for call in calls:
            model.add_paid_call(ModelCall(*call))
        return TargetResult(*trial)


def _run_remote_trial(target: Target, case: Case, spec: ModelSpec, repeat: int) -> tuple[TargetResult, list[ModelCall]]:
    model = CachedModel(models.resolve_model(*spec), repeat, lambda _: None, lambda *_: None, lambda: True)
    return background.run_blocking(target.run(case, model)), model.calls
