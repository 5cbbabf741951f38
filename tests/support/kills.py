"""Kill lesson and grading runs at random times, and check that resuming loses no message and repeats no request."""

import asyncio
import hashlib
import json
import multiprocessing
import os
import random
import time
from collections import Counter
from pathlib import Path

import lessonflow as lf
from lessonflow.files.reading import read_content
from lessonflow.workflow.expressions.template import evaluate_expression

LEARNER_COUNT = 40
LESSON_INPUTS = [
    "hello",
    "levers",
    False,
    True,
    "no idea",
    "the fulcrum",
    "the fulcrum",
    "the fulcrum",
    "1. a 2. b",
    "Finish",
]
GRADING_FORM = {"test": "test.txt", "scheme": "scheme.txt", "work": "work.csv"}
INPUTS_BY_PRESET = {"lesson-assistant": LESSON_INPUTS, "grading": ["hello", GRADING_FORM, False, True, True, "Finish"]}


def hash_request(request):
    return hashlib.sha256(json.dumps(request.messages).encode()).hexdigest()[:12]


def generate_response(request):
    """Return a response that is a function of `request`, so that every run has the same result."""
    key, last_message = hash_request(request), request.messages[-1]["content"]
    if request.schema and "marks" in request.schema["properties"]:
        return {"action": "hand in", "marks": [{"mark": "correct", "mistake": ""}] * 2}
    plan = {"topic": "levers", "level": "basic", "language": "English", "wish": "plan"}
    return {
        "watch": {"wellbeing": "fine"},
        "triage": plan | {"enough_info": not last_message.startswith("hello")},
        "goals": {"goals": ["You can lift.", f"You can {key}."]},
        "mastery": {"verdict": "correct" if last_message.endswith("the fulcrum") else "stuck"},
        **{node: {"reply": key, "question": key, "key": "fulcrum"} for node in ("teach", "check")},
        "exercises": {"reply": key, "sheet": [{"exercise": key, "key": "a"}] * 2},
        "rubric": {"rubric": [{"question": "1", "criterion": key, "points": 2, "levels": []}], "grades": []},
        "mark": {
            "evidence_1": "",
            "level_1": ["correct", "incorrect"][int(key, 16) % 2],
            "unsure": False,
            "feedback": key,
        },
    }.get(request.node, key)


def count_completed_requests(run):
    items = [*run._log.projection.items.values(), *(item for step in run.steps for item in step.items)]
    return Counter(
        hash_request(execution.request)
        for execution in (*run.steps, *items, *run._log.projection.side_calls)
        if execution.request
    )


def run_to_completion(preset, store, report_path):
    """Start or resume the run in `store` and complete it, appending one JSON line per event to `report_path`."""

    def write_event(*event):
        os.write(descriptor, json.dumps(event).encode() + b"\n")

    async def model(request):
        write_event("call", hash_request(request))
        await asyncio.sleep(0.001)
        return generate_response(request)

    descriptor = os.open(report_path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    workflow = lf.load(preset)
    # Trigger the lazy imports before "ready", because a kill during an import tests nothing.
    workflow.check()
    evaluate_expression("1 + 1", {"state": {}})
    read_content("a.csv", b"a\n1")
    write_event("ready")
    stored_runs = lf.runs(store) if Path(store).exists() else []
    run = lf.resume(stored_runs[0].id, store, model) if stored_runs else workflow.start(model, store)
    write_event("loaded", [message.id for message in run.messages], count_completed_requests(run))

    class MessageObserver:
        def report_messages(self):  # A message that a chat could have displayed counts as acknowledged.
            write_event("acknowledged", [message.id for message in run.messages])

    observer = MessageObserver()
    run.changed.connect(observer.report_messages)
    if run.status == "failed":
        run.retry()
    for user_input in INPUTS_BY_PRESET[preset][sum(message.role == "user" for message in run.messages) :]:
        {str: run.send, bool: run.approve, dict: run.submit}[type(user_input)](user_input)
    result = [[(m.role, m.text) for m in run.messages], [(s.node, s.output) for s in run.steps], dict(run.state)]
    write_event("end", run.status, result, count_completed_requests(run))


def _run_and_kill(context, preset, store, timeout_seconds):
    """Kill a `run_to_completion` process `timeout_seconds` after it is ready. Return its events and elapsed seconds."""
    report_path = Path("report")
    report_path.write_bytes(b"")
    process = context.Process(
        target=run_to_completion, args=(preset, str(Path(store).absolute()), str(report_path.absolute()))
    )
    process.start()
    while not report_path.stat().st_size and process.is_alive():
        time.sleep(0.0005)
    start_time = time.perf_counter()
    process.join(timeout_seconds)
    process.kill()
    process.join()
    assert process.exitcode in (0, -9)
    return [json.loads(event) for event in report_path.read_bytes().split(b"\n")[:-1]], time.perf_counter() - start_time


def run_kill_trials(kill_count, seed):
    """Kill and resume runs in the working directory `kill_count` times. Return the counts of kills and runs."""
    for name, text in (("test.txt", "Why?"), ("scheme.txt", "Because. [2]")):
        Path(name).write_text(text)
    Path("work.csv").write_text("name,answer\n" + "".join(f"Learner {n},Answer {n}\n" for n in range(LEARNER_COUNT)))
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "lessonflow.workflow.expressions.evaluation", "filelock"])
    reference_runs = {preset: _run_and_kill(context, preset, f"{preset}.db", 60) for preset in INPUTS_BY_PRESET}
    rng, counts = random.Random(seed), Counter()
    while counts["kills"] < kill_count:
        preset = list(INPUTS_BY_PRESET)[counts["runs"] % 2]
        (*_, (_, _, expected, expected_requests)), seconds = reference_runs[preset]
        acknowledged_ids, final_result, max_timeout_seconds = [], None, seconds / 2
        while final_result is None:
            events, _ = _run_and_kill(context, preset, f"{counts['runs']}.db", rng.uniform(0, max_timeout_seconds))
            request_counts, max_timeout_seconds = Counter(), max_timeout_seconds * 1.1
            for event_type, *values in events:
                if event_type in ("loaded", "acknowledged"):
                    assert values[0][: len(acknowledged_ids)] == acknowledged_ids, "An acknowledged message was lost"
                    acknowledged_ids = values[0]
                if event_type == "loaded":
                    request_counts = Counter(values[1])
                elif event_type == "call":
                    request_counts[values[0]] += 1
                    assert request_counts[values[0]] <= expected_requests[values[0]], "A completed request was repeated"
                elif event_type == "end":
                    final_result = values
            counts["kills"] += final_result is None
            counts["kills after a call"] += final_result is None and any(event[0] == "call" for event in events)
        assert final_result == ["finished", expected, expected_requests], (
            "The result differs from that of the uninterrupted run"
        )
        counts["runs"] += 1
    return counts
