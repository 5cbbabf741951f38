"""Compare the served page with Gradio's ChatInterface, using one streaming provider on loopback.

PYTHONPATH=tests python tests/benchmarks/serve.py pages|load [--learners 1000] [--seconds 60] [--gradio PYTHON]

PYTHON is the interpreter of an environment with gradio and openai. The provider and the learners share this process.
The default watch is on, so lessonflow makes two model calls per message where Gradio makes one.
"""

import argparse
import asyncio
import contextlib
import json
import os
import random
import resource
import secrets
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import aiohttp
import psutil
from aiohttp import web

from support import offline
from support.lab import find_free_port, launch_chromium
from support.served import TabClient, run_serve_command

FIRST_WORD_SECONDS, WORD_COUNT, WORD_INTERVAL_SECONDS = 0.3, 40, 0.02
MESSAGE_INTERVAL_SECONDS = 30
CHAT_WORKFLOW = "nodes: {start: {type: start, next: talk}, talk: {type: llm, prompt: Talk., wait: true, next: talk}}"


@contextlib.asynccontextmanager
async def serve_provider(call_counts):
    """Yield the environment variables that direct a server to this provider."""

    def encode_event(choices, **fields):
        chunk = {"id": "1", "object": "chat.completion.chunk", "created": 1, "model": "gpt-6-luna", "choices": choices}
        return f"data: {json.dumps(chunk | fields)}\n\n".encode()

    async def stream_completion(request):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        with contextlib.suppress(ConnectionError):
            is_watch_call = "response_format" in await request.json()
            call_counts["watch" if is_watch_call else "reply"] += 1
            words = ['{"wellbeing": "fine"}'] if is_watch_call else ["word "] * WORD_COUNT
            await asyncio.sleep(FIRST_WORD_SECONDS)
            await response.prepare(request)
            for word in words:
                await response.write(encode_event([{"index": 0, "delta": {"content": word}}]))
                await asyncio.sleep(WORD_INTERVAL_SECONDS)
            await response.write(encode_event([{"index": 0, "delta": {}, "finish_reason": "stop"}]))
            await response.write(
                encode_event([], usage={"prompt_tokens": 20, "completion_tokens": WORD_COUNT, "total_tokens": 60})
            )
            await response.write(b"data: [DONE]\n\n")
        return response

    application = web.Application()
    application.router.add_post("/v1/chat/completions", stream_completion)
    await (runner := web.AppRunner(application, access_log=None, shutdown_timeout=0.1)).setup()
    await web.TCPSite(runner, "127.0.0.1", port := find_free_port(), backlog=2048).start()
    yield {"OPENAI_API_BASE": f"http://127.0.0.1:{port}/v1", "OPENAI_API_KEY": "benchmark"}
    await runner.cleanup()


def start_lessonflow(environment, has_watch):
    Path("talk.yaml").write_text(CHAT_WORKFLOW if has_watch else f"watch: {{}}\n{CHAT_WORKFLOW}")
    return run_serve_command(
        "talk.yaml", "--model", "openai/gpt-6-luna", environment=environment, stderr=subprocess.DEVNULL
    )


@contextlib.contextmanager
def start_gradio(python, environment):
    script = Path(__file__).parent / "contenders/with_gradio.py"
    offline_environment = {"GRADIO_ANALYTICS_ENABLED": "False", "PYTHONPATH": next(iter(offline.__path__))}
    command = [python, script, str(find_free_port()), environment["OPENAI_API_BASE"]]
    with subprocess.Popen(
        command, env=os.environ | environment | offline_environment, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            process.link = process.stdout.readline().strip()
            yield process
        finally:
            process.kill()


class TimedTabClient(TabClient):
    async def measure_first_word(self):
        """Send a message, wait for the complete reply, and return the time at which its first word arrived."""
        message_count = len(self.messages)
        send_task = asyncio.create_task(self.send_message("What is a lever?"))
        await self.wait_until(lambda: self.views["_live"]["text"] or len(self.messages) > message_count + 1, 600)
        first_word_time = time.perf_counter()
        assert (await send_task, self.texts[-1].split()) == (None, ["word"] * WORD_COUNT)
        self.frames.clear()
        return first_word_time


class GradioClient:
    """Calls only the chat endpoint, which is fewer requests per message than Gradio's own page makes."""

    function_index = None

    def __init__(self, link):
        self.link, self.session_hash, self.http_session = link, secrets.token_hex(8), aiohttp.ClientSession()

    async def open(self):
        if GradioClient.function_index is None:
            config = await (await self.http_session.get(f"{self.link}config")).json()
            GradioClient.function_index = next(
                entry["id"] for entry in config["dependencies"] if entry["api_name"] == "chat"
            )
        self.heartbeat = await self.http_session.get(f"{self.link}gradio_api/heartbeat/{self.session_hash}")
        return self

    async def measure_first_word(self):
        call = {"data": ["What is a lever?", None], "fn_index": self.function_index, "session_hash": self.session_hash}
        first_word_time = None
        await (await self.http_session.post(f"{self.link}gradio_api/queue/join", json=call)).read()
        async with self.http_session.get(
            f"{self.link}gradio_api/queue/data", params={"session_hash": self.session_hash}
        ) as events:
            async for line in events.content:
                first_word_time = first_word_time or (b"word" in line and time.perf_counter())
                if b"process_completed" in line:
                    assert b"word " * WORD_COUNT in line, line
                    return first_word_time
        raise ConnectionError

    async def close(self):
        await self.http_session.close()


async def measure_load(name, server, client_class, learner_count, seconds):
    process = psutil.Process(server.pid)
    warmup_client = await client_class(server.link).open()
    await warmup_client.measure_first_word()
    baseline_rss = process.memory_info().rss
    clients, delays = [client_class(server.link) for _ in range(learner_count)], []
    for start in range(0, learner_count, 50):
        await asyncio.gather(*(learner.open() for learner in clients[start : start + 50]))
    start_time, start_cpu_seconds, rng = time.perf_counter(), sum(process.cpu_times()[:2]), random.Random(1)

    async def send_messages(learner, times):
        for send_time in times:
            await asyncio.sleep(start_time + send_time - time.perf_counter())
            delays.append(await learner.measure_first_word() - start_time - send_time - FIRST_WORD_SECONDS)

    offsets = [rng.uniform(0, MESSAGE_INTERVAL_SECONDS) for _ in clients]
    schedules = [
        [
            offset + send_time
            for send_time in range(0, seconds, MESSAGE_INTERVAL_SECONDS)
            if offset + send_time < seconds
        ]
        for offset in offsets
    ]
    tasks = [
        asyncio.create_task(send_messages(learner, schedule))
        for learner, schedule in zip(clients, schedules, strict=True)
    ]
    await asyncio.wait(tasks, timeout=seconds + 5)
    cpu_share = (sum(process.cpu_times()[:2]) - start_cpu_seconds) / (time.perf_counter() - start_time)
    megabytes_per_learner = (process.memory_info().rss - baseline_rss) / learner_count / 1e6
    expected_count = sum(map(len, schedules))
    sorted_delays = sorted(delays) + [float("inf")] * (expected_count - len(delays))
    median, percentile_95 = sorted_delays[expected_count // 2], sorted_delays[expected_count * 95 // 100]
    print(
        f"{name}: {len(delays)} of {expected_count} messages answered. First word after the provider's: median "
        f"{median * 1000:.0f} ms, 95% within {percentile_95 * 1000:.0f} ms. "
        f"{megabytes_per_learner:.2f} MB per learner on {baseline_rss / 1e6:.0f} MB, {cpu_share:.0%} of a core.",
        flush=True,
    )
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, *(learner.close() for learner in (warmup_client, *clients)), return_exceptions=True)


def measure_page_load(name, server):
    """Measure from navigation until the message box is enabled, in a browser with an empty cache."""
    seconds = []
    with launch_chromium() as browser:
        for _ in range(8):
            page = browser.new_page(bypass_csp=True)  # The page's CSP would block the timing script.
            page.goto(server.link, wait_until="commit")
            ready_script = "document.querySelector('textarea:enabled')?.offsetWidth && performance.now()"
            seconds.append(page.wait_for_function(ready_script, polling=5).json_value() / 1000)
            page.close()
    print(f"{name}: the page opens in {statistics.median(seconds[1:]):.2f} s (median of 7)", flush=True)


async def main(options):
    if options.no_watch:
        print("The watch is off: lessonflow and Gradio each make one model call per message.")
    else:
        print("The watch is on (the default): lessonflow makes two model calls per message, and Gradio makes one.")
    async with serve_provider(call_counts := Counter()) as environment:
        contenders = {"lessonflow": (lambda: start_lessonflow(environment, not options.no_watch), TimedTabClient)}
        if options.gradio:
            contenders["Gradio"] = (lambda: start_gradio(options.gradio, environment), GradioClient)
        for name, (start_server, client_class) in contenders.items():
            call_counts.clear()
            with start_server() as server:
                if options.mode == "pages":
                    await asyncio.to_thread(measure_page_load, name, server)
                else:
                    await measure_load(name, server, client_class, options.learners, options.seconds)
                    print(f"{name}: {call_counts['reply']} reply and {call_counts['watch']} watch calls, with warm-up.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("mode", nargs="?", choices=["pages", "load"], default="load")
    parser.add_argument("--learners", type=int, default=200)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument(
        "--no-watch", action="store_true", help="disable the watch: one model call per message, as in Gradio"
    )
    parser.add_argument("--gradio")
    resource.setrlimit(resource.RLIMIT_NOFILE, (10_240, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        asyncio.run(main(parser.parse_args()))
