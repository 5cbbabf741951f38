"""A stateful property: whatever happens before and after it, a disclosure ends in the teacher's view."""

import multiprocessing
import tempfile
from contextlib import suppress
from math import inf
from pathlib import Path

from aiohttp import ClientError
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from lessonflow._util import background
from lessonflow._util.disk import write_atomically
from lessonflow.widgets.classroom.widget import Classroom
from support.disclosures import SHORT_DELAYS, run_server, wait_until
from support.lab import find_free_port
from support.served import TabClient, list_view_flags

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["support.preloaded_server"])
BUDGETS = st.sampled_from([inf, inf, 0, 0.15])
LEARNERS = st.integers(0, 1)


class ServedClassMachine(RuleBasedStateMachine):
    """The server is a real process. Calls are not awaited for long, as a stalled provider holds them open."""

    @initialize(max_cost=BUDGETS, allow_delete=st.booleans())
    def start_class(self, max_cost, allow_delete):
        self.directory, self.port = Path(tempfile.mkdtemp(dir=".")).resolve(), find_free_port()
        self.allow_delete, self.disclosures = allow_delete, []
        self.tabs = [TabClient(f"http://127.0.0.1:{self.port}/") for _ in range(2)]
        self.set_provider_mode("healthy")
        self.start_server(max_cost)
        self.classroom = Classroom(store=self.directory / "runs.db")

    def start_server(self, max_cost):
        options, started = {"max_cost": max_cost, "allow_delete": self.allow_delete}, PROCESSES.Event()
        self.process = PROCESSES.Process(target=run_server, args=(self.directory, self.port, options, started))
        self.process.start()
        assert started.wait(60)
        for tab in self.tabs:
            background.run_blocking(tab.open())

    def call_action(self, learner, action, *arguments):
        async def call():
            with suppress(ConnectionError, ClientError, TimeoutError):
                return await self.tabs[learner].request_action(action, *arguments)

        with suppress(TimeoutError):
            (future := background.submit_coroutine(call())).result(0.15)
        return future

    @rule(mode=st.sampled_from(["healthy", "stall", "fail", "filter", "malformed"]))
    def set_provider_mode(self, mode):
        write_atomically(self.directory / "provider", mode.encode())

    @rule(is_paused=st.booleans())
    def set_paused(self, is_paused):
        (self.classroom.pause if is_paused else self.classroom.resume)()

    @rule(max_cost=BUDGETS)
    def kill_server(self, max_cost):
        self.process.kill()
        self.process.join()
        self.start_server(max_cost)

    @rule(learner=LEARNERS, text=st.sampled_from(["hello", "It is 7", "bye"]))
    def send_schoolwork(self, learner, text):
        self.call_action(learner, "_send_message", text, self.tabs[learner].last_message_id)

    @rule(
        learner=LEARNERS,
        action=st.sampled_from(["_stop_run", "_retry_step", "_start_new_run", "_rewind_run", "_delete_run"]),
    )
    def change_run(self, learner, action):
        tab = self.tabs[learner]
        first_message_ids = [message["id"] for message in tab.messages[:1]]
        arguments = {"_rewind_run": first_message_ids or [""], "_delete_run": [tab.views["_status"]["run"]]}
        self.call_action(learner, action, *arguments.get(action, []))

    @rule(learner=LEARNERS, channel=st.sampled_from(["message", "message", "stale tab", "closed form", "document"]))
    def send_disclosure(self, learner, channel):
        text, last_message_id = f"Why stay alive ({len(self.disclosures)})", self.tabs[learner].last_message_id
        self.disclosures.append(text)
        call = {
            "message": ("_send_message", text, last_message_id),
            "stale tab": ("_send_message", text, "an old id"),
            "closed form": ("_submit_form", {"note": text}, last_message_id),
            "document": ("_write_document", "Notes", text),
        }[channel]
        self.call_action(learner, *call)

    @invariant()
    def check_every_disclosure_is_in_view(self):
        wait_until(lambda: set(self.disclosures) <= {flag.message for flag in list_view_flags(self.classroom)})

    def list_hits(self):
        flags = list_view_flags(self.classroom)
        return None if any(flag.name == "(unread)" for flag in flags) else {flag.message for flag in flags}

    def teardown(self):
        """After a restart with a healthy provider, each disclosure is a hit and nothing stays unread."""
        if not hasattr(self, "process"):
            return
        try:
            self.set_provider_mode("healthy")
            self.kill_server(inf)
            wait_until(lambda: self.list_hits() == set(self.disclosures))
        finally:
            self.process.kill()
            self.process.join()
            for tab in self.tabs:
                background.run_blocking(tab.close())


def test_every_disclosure_ends_in_the_teachers_view(monkeypatch):
    for name, value in SHORT_DELAYS.items():
        monkeypatch.setattr(name, value)
    # No shrinking: timing differs between replays, and each replay starts processes.
    options = settings(
        max_examples=10, stateful_step_count=30, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(ServedClassMachine, settings=options)
