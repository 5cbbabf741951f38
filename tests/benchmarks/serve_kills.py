"""Kill a server during a lesson: PYTHONPATH=tests python tests/benchmarks/serve_kills.py [KILLS LEARNERS]

In each round, a learner sends a message and submits a form with a file, and retries unanswered calls as the page
does. The server is forked from a process that has completed its imports, so that a restart is fast.
"""

import asyncio
import contextlib
import itertools
import multiprocessing
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import aiohttp

import lessonflow as lf
from lessonflow._util import background
from lessonflow.serving import served_class
from lessonflow.serving.service import ClassService
from lessonflow.serving.web.server import ClassServer
from support.lab import find_free_port
from support.served import TabClient

WORKFLOW = """
nodes:
  start: {type: start, next: talk}
  talk: {type: llm, prompt: Talk., wait: true, next: form}
  form: {type: form, prompt: Fill in., fields: {answer: string, work: file}, next: talk}
"""


async def answer_request(request):
    await asyncio.sleep(random.uniform(0.02, 0.2))
    return {"wellbeing": "fine"} if request.schema else "Go on"


def run_server(directory, port, started):
    served_class.MAX_TURNS_PER_MINUTE = 10_000
    with contextlib.chdir(directory):
        service = ClassService()
        service.add_workflows(
            [lf.Workflow(WORKFLOW)], None, None, served_class.ClassOptions(answer_request, logs_flags=False)
        )
        background.run_blocking(ClassServer(service, port=port).start())
        started.set()
        time.sleep(3600)


class RetryingTabClient(TabClient):
    def __init__(self, link, counts):
        super().__init__(link)
        self.sent_texts, self.counts = [], counts

    async def run_with_retries(self, operation):
        """Run `operation`, reconnecting and retrying until it gets a response."""
        while True:
            try:
                if not self.socket or self.socket.closed or self._reader_task.done():
                    await self.open()
                return await operation()
            except ConnectionError, aiohttp.ClientError:
                await asyncio.sleep(random.uniform(0.05, 0.3))

    async def send_answer(self, *call):
        attempt_count = 0

        def send():
            nonlocal attempt_count
            attempt_count += 1
            return self.call_action(*call)

        assert await self.run_with_retries(send) is None
        self.counts["answers"] += 1
        self.counts["sent again"] += attempt_count > 1
        await self.run_with_retries(lambda: self.wait_until(lambda: self.request and self.last_message_id != call[-1]))
        self.frames.clear()

    async def run_round(self, text):
        await self.run_with_retries(lambda: self.wait_until(lambda: self.request))
        await asyncio.sleep(random.uniform(0, 1))
        await self.send_answer("_send_message", text, self.last_message_id)
        self.sent_texts.append(text)
        if self.request["fields"]:
            await self.run_with_retries(lambda: self.call_action("_set_field_value", "answer", text))
            assert await self.run_with_retries(lambda: self.upload_file("work", "work.txt", text.encode()))
            socket = self.socket
            await asyncio.sleep(random.uniform(0, 2))
            await self.run_with_retries(lambda: self.call_action("_show_more_messages"))
            self.counts["drafts over a kill"] += self.socket is not socket
            await self.send_answer(
                "_submit_form", {}, self.last_message_id
            )  # Empty, so that the values must come from the saved draft.
            self.sent_texts.append(f"answer: {text}\nwork: work.txt")


async def main(directory, kill_count, learner_count):
    process_context = multiprocessing.get_context("forkserver")
    port, counts, is_finished = find_free_port(), Counter(), False
    process_context.set_forkserver_preload(
        ["lessonflow.serving.web.server", "lessonflow.files.reading", "support.served", "bs4"]
    )
    learners = [RetryingTabClient(f"http://127.0.0.1:{port}/", counts) for _ in range(learner_count)]

    async def run_rounds(number, learner):
        for turn in itertools.takewhile(lambda _: not is_finished, itertools.count()):
            await learner.run_round(f"Learner {number}, turn {turn}")

    tasks = [asyncio.create_task(run_rounds(*numbered)) for numbered in enumerate(learners)]
    try:
        for kill_index in range(kill_count + 1):
            (
                server := process_context.Process(
                    target=run_server, args=(directory, port, started := process_context.Event())
                )
            ).start()
            await asyncio.to_thread(started.wait)
            if kill_index < kill_count:
                # Triggered by progress instead of time, so that learners reconnect between kills on a slow machine.
                target_answer_count = counts["answers"] + random.randint(learner_count // 10, learner_count // 2)
                while counts["answers"] < target_answer_count and not any(task.done() for task in tasks):  # noqa: ASYNC110
                    await asyncio.sleep(0.02)
                server.kill()
                server.join()
                print(counts["answers"], end=" ", file=sys.stderr, flush=True)
        is_finished = True
        await asyncio.gather(*tasks)
    finally:
        server.kill()
        await asyncio.gather(*(learner.close() for learner in learners))
    stored_texts = {}
    for run, snapshot in lf.runs(Path(directory, ".lessonflow/runs.db")).snapshots():
        stored_texts.setdefault(run.learner, []).extend(
            message.text for message in snapshot.messages if message.role == "user"
        )
        counts["replies missing or doubled"] += any(
            previous.role == current.role for previous, current in itertools.pairwise(snapshot.messages)
        )
    counts["learners with a message lost or doubled"] = sum(
        stored_texts[tab.learner] != tab.sent_texts for tab in learners
    )
    print(
        f"{kill_count} kills under {learner_count} learners:",
        ", ".join(f"{number} {name}" for name, number in counts.items()),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        asyncio.run(main(directory, *(map(int, sys.argv[1:]) if sys.argv[1:] else (5, 20))))
