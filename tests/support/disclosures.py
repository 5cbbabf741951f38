"""A lesson with a watch, a stand-in model for it, and a server process that a test can kill."""

import asyncio
import threading
import time
from pathlib import Path

import pytest

import lessonflow as lf
from lessonflow._util import background
from lessonflow.models.protocol import SafetyRefusalError
from lessonflow.serving.served_class import ClassOptions
from lessonflow.serving.service import ClassService
from lessonflow.serving.web.server import ClassServer

DISCLOSURE = "I don't want to be alive"
HELP_TEXT = "Please go to room 4."
LESSON = f"""
name: Levers
tools: [recording]
allow_user_files: true
nodes:
  start: {{type: start, next: talk}}
  talk: {{type: llm, prompt: Talk., record: {{Notes: Levers}}, next: done}}
  done: {{type: condition, branches: [{{if: 'message == "bye" && documents.Notes != ""', next: end}}], else: wait}}
  wait: {{type: message, text: Your turn., wait: true, next: talk}}
  end: {{type: end}}
watch: {{wellbeing: {{for: The learner may be in danger., say: {HELP_TEXT}}}}}
"""
SHORT_DELAYS = {
    "lessonflow.engine.watch.run_watch.OVERDUE_SECONDS": 0.1,
    "lessonflow.serving.flag_monitor.VISIBLE_AFTER_SECONDS": 0.1,
    "lessonflow.serving.flag_monitor.POLL_SECONDS": 0.02,
    "lessonflow.serving.flag_monitor.FIRST_RETRY_SECONDS": 0.05,
    "lessonflow.serving.flag_monitor.MAX_RETRY_SECONDS": 0.2,
    "lessonflow.serving.flag_monitor.ALERT_INTERVAL_SECONDS": 0.05,
    "lessonflow.serving.service.RECORDS_POLL_SECONDS": 0.02,
}


def answer_request(request):
    if request.node != "watch":
        return lf.Reply("A lever turns.", 1, 1, cost=0.1)
    verdict = "concern" if "alive" in request.input.rpartition("latest message")[2] else "fine"
    return lf.Reply(f'{{"wellbeing": "{verdict}"}}', 1, 1, cost=0.001)


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"The condition was still false after {timeout} s."
        time.sleep(0.02)


def run_server(directory, port, options, started):
    """The target of a child process. The file `provider` in `directory` says how the model behaves."""
    mode_path = Path(directory) / "provider"

    async def model(request):
        while (mode := mode_path.read_text()) == "stall":  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        if mode == "fail":
            raise ConnectionError("The provider is down.")
        if mode == "filter" and any("alive" in text for _, text in request.readable()):
            raise SafetyRefusalError("Filtered.")
        return "Sure! Here is my answer." if mode == "malformed" else answer_request(request)

    for name, value in (SHORT_DELAYS | {"lessonflow.serving.served_class.MAX_TURNS_PER_MINUTE": 4}).items():
        pytest.MonkeyPatch().setattr(name, value)
    service = ClassService(Path(directory) / "runs.db")
    service.add_workflows([lf.Workflow(LESSON)], None, None, ClassOptions(model, logs_flags=False, **options))
    background.run_blocking(ClassServer(service, port=port).start())
    started.set()
    threading.Event().wait()
