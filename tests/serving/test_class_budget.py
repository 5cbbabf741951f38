"""The cost limit of a class. benchmarks/serve_budget.py tests it with 200 learners, two processes and kills."""

import asyncio
import gc
import threading

import pytest

import lessonflow as lf
from lessonflow._util import background
from lessonflow.errors import ModelError
from lessonflow.models import Listener, Request, resolve_model
from lessonflow.models.pricing import get_token_prices
from lessonflow.serving.class_budget import MAX_TOKENS, ClassBudget, charge_orphaned_reservations
from lessonflow.serving.service import ClassService
from support.disclosures import wait_until
from support.provider import ErrorResponse, Stream

MODEL = "openai/gpt-4o-mini"
REQUEST = Request("talk", "Talk.", lambda: [{"role": "user", "content": "Hello"}])


def create_budget(max_cost=None):
    """Each has its own connections and lock, as the budget of another server has."""
    records = (service := ClassService()).records
    class_id = (records.find_class("7b") or records.create_class("7b")).id
    if max_cost is not None:
        records.set_max_cost(class_id, max_cost)
    return ClassBudget(service.store, class_id)


async def try_call(budget, model=MODEL, is_watch=False):
    """Return the reply's cost, or the error's message."""
    try:
        return (await budget.run_call(resolve_model(model, None, None), REQUEST, Listener(), is_watch=is_watch)).cost
    except ModelError as error:
        return str(error)
    finally:
        await budget.wait_until_settled()


def run_calls(*calls):
    async def gather():
        return await asyncio.gather(*calls)

    return background.run_blocking(gather())


@pytest.fixture
def worst_case(provider):
    """The cost of a reply of the greatest length, without its request's."""
    return background.run_blocking(get_token_prices(resolve_model(MODEL, None, None))).output * MAX_TOKENS


def test_simultaneous_first_calls_on_two_servers_stay_within_the_limit(provider, worst_case, monkeypatch):
    def compute_cost(self, litellm, usage):
        return worst_case

    monkeypatch.setattr("lessonflow.models.providers.litellm_model.ProviderModel._compute_cost", compute_cost)
    monkeypatch.setattr("lessonflow.serving.class_budget.MIN_TOKENS", MAX_TOKENS)
    budgets = [create_budget(worst_case * 10.5), create_budget()]
    results = run_calls(*(try_call(budgets[index % 2], is_watch=index % 3 == 0) for index in range(30)))
    assert (results.count(worst_case), len(provider.requests)) == (10, 10)
    assert {body["max_tokens"] for body in provider.requests} == {MAX_TOKENS}
    assert "budget" in run_calls(try_call(create_budget(), is_watch=True))[0]


def test_near_the_limit_a_reply_is_shortened_and_the_last_tenth_is_the_watchs(provider, worst_case):
    run_calls(try_call(create_budget(worst_case / 2)))
    assert 0.4 * MAX_TOKENS < provider.requests[0]["max_tokens"] < 0.45 * MAX_TOKENS
    budget = create_budget(worst_case)
    budget._store.execute_sql("UPDATE classes SET spent = ?", worst_case * 0.9)
    assert "budget" in run_calls(try_call(budget))[0]
    assert run_calls(try_call(budget, is_watch=True))[0] > 0
    assert (budget.is_exhausted(), budget.is_exhausted(is_watch=True)) == (True, False)


@pytest.mark.parametrize("max_cost", [None, 1])
def test_a_reply_that_is_cut_off_is_charged_and_a_refused_request_is_not(provider, max_cost):
    budget = create_budget(max_cost)
    provider.queue += [ErrorResponse(400), Stream("Levers turn", "length"), "Levers turn"]
    run_calls(try_call(budget))
    assert budget.record.spent == 0
    assert "cut off" in run_calls(try_call(budget))[0]
    cut_off_cost = budget.record.spent
    assert cut_off_cost == pytest.approx(run_calls(try_call(budget))[0])


def test_each_attempt_at_a_broken_stream_needs_its_own_reservation(provider, worst_case):
    provider.respond = lambda body: Stream("Levers turn", None, usage=False)
    budget = create_budget(worst_case * 1.15)
    assert "budget" in run_calls(try_call(budget))[0]
    assert (len(provider.requests), budget.record.spent) == (1, pytest.approx(worst_case, rel=0.01))


def test_a_cancelled_call_is_charged_its_real_cost(provider):
    provider.queue += [Stream("Levers turn", release_event=(release := threading.Event())), "Levers turn"]
    budget = create_budget(1)
    call = background.submit_coroutine(try_call(budget))
    wait_until(lambda: provider.requests)
    call.cancel()
    release.set()
    wait_until(lambda: budget.record.spent)
    assert budget.record.spent == pytest.approx(run_calls(try_call(create_budget()))[0])


def test_a_reservation_counts_as_spent_once_its_server_is_gone():
    observer, budget = create_budget(1), create_budget()
    store = observer._store
    store.execute_sql("INSERT INTO reservations VALUES ('call', ?, ?, 0.25, 0.25)", budget.record.id, budget._holder)
    charge_orphaned_reservations(store)
    assert observer.refresh_record().spent == 0
    del budget
    gc.collect()
    charge_orphaned_reservations(store)
    assert (observer.refresh_record().spent, store.execute_sql("SELECT * FROM reservations")) == (0.25, [])


@pytest.mark.parametrize("is_watch", [False, True])
def test_without_token_prices_the_first_call_runs_alone_and_sets_the_estimate(is_watch):
    async def reply_with_cost(request):
        await asyncio.sleep(0.01)
        return lf.Reply("Go on", cost=0.02)

    budget = create_budget(0.05)
    results = run_calls(*(try_call(budget, reply_with_cost, is_watch) for _ in range(30)))
    assert (results.count(0.02), budget.record.spent) == (2, 0.04)
