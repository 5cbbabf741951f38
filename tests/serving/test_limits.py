"""The turn limit, the fair queue and the budget of a served class."""

import asyncio
import time
from types import SimpleNamespace

import lessonflow as lf
from lessonflow.models import Listener
from lessonflow.serving.limits import FairQueue
from support.served import CHAT_WORKFLOW, reply_with_constant


def test_the_turn_limit_is_30_per_minute_across_a_learners_tabs(harness, monkeypatch):
    monkeypatch.setattr("lessonflow.serving.web.page_connection.BATCH_SECONDS", 0)
    harness.serve(CHAT_WORKFLOW, reply_with_constant)
    first, other = harness.open_tab(), harness.open_tab()
    second = harness.open_tab(same_browser_as=first)
    assert first.send_message("Hello") is None
    assert {tab.call_action("_rewind_run", first.messages[0]["id"]) for tab in [first, second] * 14} == {None}
    first.call_action("_list_runs")
    assert first.send_message("Again") is None
    previous_texts = first.texts
    assert ("Wait a minute" in first.send_message("More"), first.texts) == (True, previous_texts)
    for action in (["_start_new_run"], ["_rewind_run", first.messages[0]["id"]]):
        assert "Wait a minute" in second.call_action(*action)
    assert other.send_message("Hello") is None
    monkeypatch.setattr("lessonflow.serving.limits.time", SimpleNamespace(monotonic=lambda: time.monotonic() + 60))
    assert first.send_message("More") is None


def test_retries_count_towards_the_rate_limit(harness, monkeypatch):
    monkeypatch.setattr("lessonflow.serving.served_class.MAX_TURNS_PER_MINUTE", 2)
    harness.serve(CHAT_WORKFLOW, lambda request: 1 / 0)
    tab = harness.open_tab()
    assert (
        tab.send_message("Hello"),
        tab.call_action("_retry_step"),
        "Wait a minute" in tab.call_action("_retry_step"),
    ) == (
        None,
        None,
        True,
    )


def test_watch_calls_have_priority_in_the_queue():
    async def list_grants():
        queue, grants = FairQueue(1), []

        async def acquire(name):
            async with queue.acquire_slot(name, Listener(), priority=name == "watch"):
                await asyncio.sleep(0)
                grants.append(name)

        await asyncio.gather(*map(acquire, ["a", "b", "watch"]))
        return grants

    assert asyncio.run(list_grants()) == ["a", "watch", "b"]


def test_the_budget_persists_across_a_restart(harness):
    def reply_with_cost(request):
        return lf.Reply("Go on", 1, 1, cost=0.4)

    harness.serve(CHAT_WORKFLOW, reply_with_cost, max_cost=1)
    learner = harness.open_tab()
    assert [learner.send_message(text) for text in "ab"] == [None] * 2
    assert "budget" in learner.send_message("d")
    harness.serve(CHAT_WORKFLOW, reply_with_cost, max_cost=1)
    assert "budget" in harness.open_tab().views["_learner"]["blockingError"]
    harness.serve(CHAT_WORKFLOW, reply_with_cost, max_cost=2)
    assert harness.open_tab(same_browser_as=learner).send_message("d") is None


def test_a_cost_limit_blocks_a_model_with_no_price(harness):
    harness.serve(CHAT_WORKFLOW, reply_with_constant, max_cost=1)
    learner = harness.open_tab()
    assert (learner.send_message("a"), "budget" in learner.send_message("b")) == (None, True)


def test_learners_waiting_for_the_model_are_served_round_robin():
    async def get_grant_order():
        queue, grants = FairQueue(1), []

        async def acquire_slot(learner):
            async with queue.acquire_slot(learner, Listener()):
                await asyncio.sleep(0)
                grants.append(learner)

        tasks = [asyncio.create_task(acquire_slot(learner)) for learner in "aaaabcb"]
        await asyncio.sleep(0)
        tasks[5].cancel()
        await asyncio.wait(tasks)
        await acquire_slot("d")
        return "".join(grants)

    assert asyncio.run(get_grant_order()) == "aababad"
