"""`run_ahead`. The model's calls wait for each other, so that no test depends on the clock."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import lessonflow as lf
from support.provider import Stream
from support.scripted import build_tool_call_reply, build_workflow

LOOP = """
    start: {type: start, next: judge}
    judge: {type: evaluate, fields: {done: boolean, level: number}, next: route}
    route: {type: condition, branches: [{if: state.done, next: bye}], else: teach}
    teach: {type: llm, prompt: "Teach at level {{ state.level }}.", wait: true, next: judge}
    bye: {type: llm, prompt: Say goodbye., next: end}
    end: {type: end}
"""


class Model:
    """The evaluate step answers only once a reply has been started, if one is expected."""

    def __init__(self, ahead):
        self.ahead, self.started, self.asked = ahead, asyncio.Event(), []

    async def __call__(self, request):
        if request.schema:
            if self.ahead:
                await asyncio.wait_for(self.started.wait(), 10)
                self.started.clear()
            replies = request.messages[-1]["content"]
            return {"done": replies == "bye", "level": int(replies == "harder")}
        self.asked.append(request.prompt)
        if not request.follow_up and self.asked.count(request.prompt) and self.expecting:
            self.expecting = False
            self.started.set()
        if not request.follow_up and request.tools:
            return build_tool_call_reply("note", text=request.prompt)
        return lf.Reply(f"{request.prompt} {len(request.messages)}", 30, 12)


def run_conversation(ahead, lesson=None):
    lesson, model = lesson or build_workflow(LOOP), Model(ahead)
    lesson.configure(run_ahead=ahead)
    run = lesson.start(model)
    for text in ("hi", "more", "harder", "harder", "bye"):
        model.expecting = True
        run.send(text)
    return run, model


def record(run):
    return [(step.node, step.output, dict(step.state), step.request and step.request.messages) for step in run.steps]


def test_speculation_reuses_hits_counts_misses_and_does_not_change_the_run():
    (plain, _), (ahead, model) = run_conversation(False), run_conversation(True)
    assert record(ahead) == record(plain)
    assert [prompt[-2] for prompt in model.asked] == ["0", "0", "0", "1", "1", "1", "e"]
    assert [(step.node, step.wasted_tokens) for step in ahead.steps if step.wasted_tokens] == [
        ("teach", 42),
        ("route", 42),
    ]
    assert (ahead.steps.to_pandas()["wasted_tokens"].sum(), plain.steps.to_pandas()["wasted_tokens"].sum()) == (84, 0)


def test_discarded_speculation_executes_no_tool():
    lesson, noted = build_workflow(LOOP), []

    @lesson.add_tool
    def note(text: str) -> str:
        """Keep a note."""
        noted.append(text[-2])
        return "Noted"

    run_conversation(True, lesson)
    assert noted == ["0", "0", "1", "1", "e"]


@pytest.mark.parametrize("stop", [False, True])
def test_speculative_stream_is_buffered_until_the_route_is_known(provider, stop):
    judged, written, asked = threading.Event(), threading.Event(), threading.Event()

    def respond(body):
        if "response_format" in body:
            return Stream('{"done": false, "level": 0}', release_event=judged)
        asked.set()
        return Stream("Early words and more", release_event=written)

    provider.respond = respond
    run = build_workflow(LOOP, "run_ahead: true").start("openai/gpt-4o-mini")
    sending = ThreadPoolExecutor(1).submit(run.send, "hi")
    assert asked.wait(60)
    threading.Event().wait(0.3)
    assert (run.node, run.stream.pieces) == ("judge", [])
    if stop:
        run.stop()
        assert (sending.result(), run.steps.judge.wasted_tokens > 0) == ([], True)
    judged.set()
    written.set()
    (reply,) = run.retry() if stop else sending.result()
    assert reply.text == "Early words and more"
    assert stop or (len(provider.requests), run.steps.teach.tokens) == (2, 120)
