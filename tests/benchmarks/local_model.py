"""Measure the embedded model's startup, throughput and memory.

python tests/benchmarks/local_model.py [--first] [--calls 500]

Memory is the resident size of the program and its worker together, sampled ten times a second.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time

import psutil

WORDS = ["lever", "force", "load", "pivot", "distance", "effort", "weight", "beam", "length", "water", "light"]


def time_completion(model, node, prompt, message, schema=None):
    """Return the seconds to the first token, the seconds of generation after it, and the reply."""
    from lessonflow._util import background
    from lessonflow.models import Listener, Request

    class FirstTokenListener(Listener):
        first_token_time = None

        def text(self, piece):
            self.first_token_time = self.first_token_time or time.perf_counter()

    listener, start_time = FirstTokenListener(), time.perf_counter()
    request = Request(node, prompt, lambda: [{"role": "user", "content": message}], schema)
    reply = background.run_blocking(model.complete(request, listener))
    return listener.first_token_time - start_time, time.perf_counter() - listener.first_token_time, reply


def start_model(name):
    from pathlib import Path

    from lessonflow import models
    from lessonflow._util import background

    model = models.resolve_model(name, None, Path.cwd())
    background.run_blocking(model.warm())
    print(f"{time.time() - psutil.Process().create_time():.1f} s from Python's start", end=", ")
    time_completion(model, "hello", "Reply briefly.", "Say hello.")
    print(f"{time.time() - psutil.Process().create_time():.1f} s to the first reply", flush=True)
    return model


def measure_throughput(model):
    rng = random.Random(0)
    prompts = {
        node: f"Reply 1. These words are there to be read: {' '.join(rng.choices(WORDS, k=150))}" for node in "abcd"
    }
    for visit in ("first", "second"):
        calls = [
            time_completion(model, node, prompt, f"My {visit} message.", {"const": 1})
            for node, prompt in prompts.items()
        ]
        seconds, tokens = sum(call[0] for call in calls), sum(call[2].input_tokens for call in calls)
        print(f"  four steps, {visit} visit: {tokens} tokens in {seconds:.1f} s, {tokens / seconds:.0f} a second")
    _, seconds, reply = time_completion(model, "hello", "Reply briefly.", "Explain in 100 words how a lever works.")
    print(f"  writes {(reply.output_tokens - 1) / seconds:.1f} tokens a second", flush=True)


def measure_memory_growth(model, count):
    """Alternate between three nodes, periodically replacing one, until there are more nodes than cache slots."""
    rng = random.Random(0)
    for number in range(1, count + 1):
        step = number * 8 // (count + 1) + number % 3
        time_completion(
            model, f"step{step}", f"Rate each word for {WORDS[step]}.", rng.choice(WORDS), {"enum": [1, 2, 3]}
        )
        if number == 1 or number % max(1, count // 10) == 0:
            print(f"  after {number} calls: {get_resident_bytes(psutil.Process()) / 1e9:.3f} GB", flush=True)


def get_resident_bytes(process):
    try:
        return sum(part.memory_info().rss for part in (process, *process.children(recursive=True)))
    except psutil.NoSuchProcess:
        return 0


def run_and_sample_memory(title, arguments, environment):
    print(title, end=": ", flush=True)
    process, peak_bytes = (
        psutil.Popen([sys.executable, __file__, "--child", *arguments], env=os.environ | environment),
        0,
    )
    while process.poll() is None:
        peak_bytes = max(peak_bytes, get_resident_bytes(process))
        time.sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments)
    print(f"  at most {peak_bytes / 1e9:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="local")
    parser.add_argument("--first", action="store_true", help="only a first start, from an empty cache")
    parser.add_argument("--calls", type=int, default=0, help="measure only memory, over this number of calls")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        model = start_model(options.model)
        if options.calls:
            measure_memory_growth(model, options.calls)
        elif not options.first:
            measure_throughput(model)
    elif options.first:
        with tempfile.TemporaryDirectory() as cache:
            run_and_sample_memory(
                "first start", sys.argv[1:], {"LESSONFLOW_CACHE": cache, "HF_HUB_CACHE": f"{cache}/hub"}
            )
    else:
        run_and_sample_memory("later start", sys.argv[1:], {})
