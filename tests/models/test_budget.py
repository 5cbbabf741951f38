"""The cost limit of a study."""

import asyncio
import functools

import pytest

from lessonflow.errors import ModelError
from lessonflow.models.budget import Budget


def run_async(test):
    @functools.wraps(test)
    def run_test(*args, **kwargs):
        asyncio.run(asyncio.wait_for(test(*args, **kwargs), timeout=30))

    return run_test


async def run_ready_tasks():
    for _ in range(10):
        await asyncio.sleep(0)


async def run_call(budget, get_cost):
    """Return whether the call was admitted."""
    async with budget.reserve() as reservation:
        if reservation.is_granted:
            reservation.is_complete = False
            reservation.cost, reservation.is_complete = await get_cost(), True
        return reservation.is_granted


async def try_call(budget, cost):
    return await run_call(budget, lambda: asyncio.sleep(0, cost))


class PendingCall:
    """A call that stays active until the test resolves `reply` to its cost."""

    def __init__(self, budget):
        self.has_started, self.reply = False, asyncio.get_running_loop().create_future()
        self.task = asyncio.create_task(run_call(budget, self._complete))

    async def _complete(self):
        self.has_started = True
        return await self.reply

    async def finish(self, cost):
        self.reply.set_result(cost)
        await run_ready_tasks()


async def start_call(budget):
    call = PendingCall(budget)
    await run_ready_tasks()
    return call


@pytest.mark.parametrize(("max_cost", "expected_count"), [(None, 50), (0, 0), (10, 3), (12, 4)])
@run_async
async def test_concurrent_calls_stay_within_the_limit(max_cost, expected_count):
    budget = Budget(max_cost)
    admitted = await asyncio.gather(*(try_call(budget, 3) for _ in range(50)))
    assert (sum(admitted), budget.spent) == (expected_count, 3 * expected_count)


@run_async
async def test_the_estimate_is_the_highest_cost():
    budget = Budget(10)
    assert [await try_call(budget, cost) for cost in (4, 1, 1, 1, 1)] == [True] * 4 + [False]
    assert (budget.spent, budget.is_exhausted()) == (7, True)


@run_async
async def test_a_waiting_call_starts_if_the_active_call_costs_less_than_estimated():
    budget = Budget(10)
    await try_call(budget, 4)
    active, waiting = await start_call(budget), await start_call(budget)
    assert (active.has_started, waiting.has_started, budget.is_exhausted()) == (True, False, False)
    await active.finish(1)
    assert waiting.has_started


@run_async
async def test_calls_to_a_free_model_are_concurrent_after_the_first():
    budget = Budget(1)
    calls = [await start_call(budget) for _ in range(3)]
    assert [call.has_started for call in calls] == [True, False, False]
    await calls[0].finish(0)
    assert all(call.has_started for call in calls)


@run_async
async def test_a_failed_call_costs_nothing_and_gives_no_estimate():
    budget = Budget(1)
    failed, *calls = [await start_call(budget) for _ in range(3)]
    failed.reply.set_exception(ModelError("Unavailable."))
    with pytest.raises(ModelError, match="Unavailable"):
        await failed.task
    await run_ready_tasks()
    assert (budget.spent, [call.has_started for call in calls]) == (0, [True, False])


@pytest.mark.parametrize(("max_cost", "expected"), [(5, False), (None, True)])
@run_async
async def test_an_unknown_price_exhausts_only_a_budget_with_a_limit(max_cost, expected):
    budget = Budget(max_cost)
    assert await try_call(budget, None)
    assert (budget.unpriced, await try_call(budget, 1)) == (True, expected)


@run_async
async def test_a_cancelled_call_is_charged_the_estimate_only_if_it_had_started():
    budget = Budget(10)
    await try_call(budget, 4)
    active, waiting = await start_call(budget), await start_call(budget)
    for call in (waiting, active):
        call.task.cancel()
        await run_ready_tasks()
    assert budget.spent == 8
