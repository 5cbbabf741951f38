"""Test docs/gateway on a LiteLLM proxy: PYTHONPATH=tests python tests/benchmarks/gateway.py PATH/TO/litellm"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import lessonflow as lf
from support.lab import ROOT, find_free_port
from support.provider import Provider
from support.scripted import CHAT_LOOP_NODES, build_workflow, respond_as_tutor

WORKSHOP_KEY = "a-workshop-key-for-this-trial"


@contextmanager
def start_proxy(provider, expires_at):
    port = find_free_port()
    with tempfile.TemporaryDirectory() as directory:
        shutil.copytree(ROOT / "docs/gateway", directory, dirs_exist_ok=True)
        config_path = Path(directory, "config.yaml")
        config_path.write_text(config_path.read_text().replace("max_budget: 10", "max_budget: 0.0003"))
        variables = {
            "WORKSHOP_KEY": WORKSHOP_KEY,
            "WORKSHOP_ENDS": expires_at.isoformat(),
            "LITELLM_MASTER_KEY": "sk-master-of-trial",
        }
        process = subprocess.Popen(
            [sys.argv[1], "--config", config_path.name, "--host", "127.0.0.1", "--port", str(port)],
            cwd=directory,
            env=os.environ | provider.environment | variables | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            for _ in range(120):
                with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health/liveliness"):
                    break
                time.sleep(0.5)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def print_outcome(name, operation):
    try:
        print(f"{name}: {operation()}")
    except (lf.LessonflowError, urllib.error.HTTPError) as error:
        print(f"{name}: refused. {error}")


def post_json(base_url, route, body):
    headers = {"Authorization": f"Bearer {WORKSHOP_KEY}", "Content-Type": "application/json"}
    return urllib.request.urlopen(urllib.request.Request(base_url + route, json.dumps(body).encode(), headers)).status


def exhaust_budget(model):
    run = build_workflow(CHAT_LOOP_NODES).start(model, ":memory:")
    for _ in range(40):
        run.send("Again")
        time.sleep(0.1)
    return "the budget was not enforced"


if __name__ == "__main__":
    provider, expires_at = Provider(), datetime.now(UTC) + timedelta(seconds=60)
    provider.respond = respond_as_tutor
    with start_proxy(provider, expires_at) as base_url:
        print_outcome("Invalid key", lambda: lf.gateway(base_url, "another-key"))
        model = lf.gateway(base_url, WORKSHOP_KEY)
        print_outcome(
            f"A lesson on {model}", lambda: lf.load("lesson-assistant").start(model, ":memory:").send("levers")[-1]
        )
        print_outcome("Generating a key", lambda: post_json(base_url, "/key/generate", {}))
        api_base_override = {"model": "workshop", "messages": [], "api_base": provider.environment["OPENAI_API_BASE"]}
        print_outcome("Overriding api_base", lambda: post_json(base_url, "/chat/completions", api_base_override))
        print_outcome("Exceeding the budget", lambda: exhaust_budget(model))
        print(f"The provider received {len(provider.requests)} requests")
        time.sleep(max(0, (expires_at - datetime.now(UTC)).total_seconds() + 1))
        print_outcome("After expiry", lambda: build_workflow(CHAT_LOOP_NODES).start(model, ":memory:").send("hi"))
