"""Spend a class's budget from two servers, and kill them meanwhile.

PYTHONPATH=tests python tests/benchmarks/serve_budget.py [LEARNERS KILLS MAX_COST]

All learners begin at once, and send until the lesson is stopped. A provider on loopback keeps its own bill, at
gpt-4o-mini's prices. It bills every request that it receives in full, also if the server is killed. Of its replies,
a tenth run to `max_tokens` and are cut off, and a twentieth break off without token counts.
"""

import asyncio
import contextlib
import json
import multiprocessing
import os
import random
import sys
import tempfile
import time
from collections import Counter

import aiohttp
from aiohttp import web

import lessonflow as lf
from lessonflow._util import background
from lessonflow.serving import served_class
from lessonflow.serving.service import ClassService
from lessonflow.serving.web.server import ClassServer
from support.lab import find_free_port
from support.served import DEFAULT_WATCH_WORKFLOW, TabClient

INPUT_PRICE, OUTPUT_PRICE = 0.15e-6, 0.6e-6
PROVIDER_MAX_TOKENS = 16_384


async def start_provider(bill):
    async def stream_completion(request):
        body, draw = await request.json(), random.random()
        is_watch_call, max_tokens = "response_format" in body, body.get("max_tokens", PROVIDER_MAX_TOKENS)
        output_tokens = 8 if is_watch_call else max_tokens if draw < 0.1 else min(random.randint(50, 800), max_tokens)
        usage = {"prompt_tokens": len(json.dumps(body["messages"])) // 4, "completion_tokens": output_tokens}
        bill["dollars"] += usage["prompt_tokens"] * INPUT_PRICE + output_tokens * OUTPUT_PRICE
        bill["calls"] += 1
        finish_reason = "length" if output_tokens == max_tokens else "stop"
        chunks = [
            {"choices": [{"index": 0, "delta": {"content": '{"wellbeing": "fine"}' if is_watch_call else "Go on"}}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}]},
            {"choices": [], "usage": usage},
        ]
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        with contextlib.suppress(ConnectionError):
            await response.prepare(request)
            for chunk in chunks[: 1 if draw > 0.95 else None]:
                await asyncio.sleep(0.1)
                await response.write(f"data: {json.dumps(chunk)}\n\n".encode())
        return response

    application = web.Application()
    application.router.add_post("/v1/chat/completions", stream_completion)
    await (runner := web.AppRunner(application, access_log=None, shutdown_timeout=0.1)).setup()
    await web.TCPSite(runner, "127.0.0.1", port := find_free_port(), backlog=2048).start()
    os.environ.update(OPENAI_API_BASE=f"http://127.0.0.1:{port}/v1", OPENAI_API_KEY="benchmark")
    return runner


def run_server(port, max_cost, started):
    served_class.MAX_TURNS_PER_MINUTE = 10_000
    service, options = ClassService(), served_class.ClassOptions("openai/gpt-4o-mini", max_cost, logs_flags=False)
    service.add_workflows([lf.Workflow(DEFAULT_WATCH_WORKFLOW)], "7b", None, options)
    background.run_blocking(ClassServer(service, port=port).start())
    sys.stderr = open(os.devnull, "w")  # noqa: PTH123, SIM115
    started.set()
    time.sleep(3600)


async def send_until_stopped(tab):
    while True:
        try:
            await tab.open()
            while "budget" not in tab.views["_learner"]["blockingError"]:
                await tab.wait_until(lambda: tab.activity != "running", 300)
                call = tab.call_action("_retry_step") if tab.activity == "failed" else tab.send_message("Why is that?")
                await call
                tab.frames.clear()
        except ConnectionError, TimeoutError, aiohttp.ClientError:
            await asyncio.sleep(random.uniform(0.1, 0.5))
        else:
            return


async def main(learner_count=200, kill_count=6, max_cost=1.0):
    provider = await start_provider(bill := Counter())
    os.environ.update(LITELLM_MODE="PRODUCTION", LITELLM_OFFLINE_MODE="true")
    process_context = multiprocessing.get_context("forkserver")
    process_context.set_forkserver_preload(["litellm", "openai.resources", "lessonflow.serving.web.server"])
    ports, processes = [find_free_port(), find_free_port()], {}

    async def start_server(port, limit=None):
        processes[port] = process_context.Process(
            target=run_server, args=(port, limit, started := process_context.Event())
        )
        processes[port].start()
        await asyncio.to_thread(started.wait)

    tabs = [TabClient(f"http://127.0.0.1:{ports[number % 2]}/") for number in range(int(learner_count))]
    try:
        await start_server(ports[0], max_cost)
        await start_server(ports[1])
        learners = asyncio.gather(*map(send_until_stopped, tabs))
        while bill["kills"] < kill_count and not learners.done():
            call_count = bill["calls"] + 60
            while bill["calls"] < call_count and not learners.done():  # noqa: ASYNC110
                await asyncio.sleep(0.02)
            if not learners.done():
                processes[port := ports[bill["kills"] % 2]].kill()
                processes[port].join()
                bill["kills"] += 1
                await start_server(port)
        await learners
        await asyncio.sleep(3)  # For the calls that are still active.
    finally:
        for process in processes.values():
            process.kill()
        await asyncio.gather(*(tab.close() for tab in tabs), provider.cleanup())
    [record] = ClassService().records.list_classes()
    print(
        f"{len(tabs)} learners, 2 servers, {bill['kills']} kills, {bill['calls']} calls. Of a limit of ${max_cost:.2f}, "
        f"the provider billed ${bill['dollars']:.4f}, and the class counts ${record.spent:.4f} as spent."
    )
    assert bill["dollars"] <= record.spent <= max_cost


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        asyncio.run(main(*map(float, sys.argv[1:])))
