"""The engine in a long run, running ahead, and the time to import it: python tests/benchmarks/engine.py"""

import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import lessonflow as lf
from contenders.with_lessonflow import CHAT_WORKFLOW, answer_request
from contenders.work import generate_words
from first_word import Stopwatch

RESUME_SCRIPT = """
import psutil, time, lessonflow as lf
lf.load("lesson-assistant").check()
before, start_time = psutil.Process().memory_info().rss, time.perf_counter()
run = lf.resume(lf.runs({store!r})[-1].id, {store!r}, lambda request: "")
figures = [time.perf_counter() - start_time]
memory = (psutil.Process().memory_info().rss - before) / 1e6
for call in (run.fork, run.rewind):
    start_time = time.perf_counter()
    call(run.messages[-3].id)
    figures.append(time.perf_counter() - start_time)
print(*figures, memory)
"""


def measure_in_subprocesses(code, count=5):
    rows = [map(float, subprocess.check_output([sys.executable, "-c", code]).split()) for _ in range(count)]
    return [statistics.median(column) for column in zip(*rows, strict=True)]


def answer_without_history(request):
    return {"done": False, "score": 1} if request.schema else generate_words(100, 1)


def measure_long_run(turns, function):
    with tempfile.TemporaryDirectory() as directory:
        store, seconds = str(Path(directory, "runs.db")), []
        with lf.Workflow(CHAT_WORKFLOW).start(function, store) as run:
            for turn in range(turns):
                text, start_time = generate_words(20, turn), time.perf_counter()
                run.send(text)
                seconds.append(time.perf_counter() - start_time)
        first, last = (statistics.median(part) * 1000 for part in (seconds[5:55], seconds[-50:]))
        print(f"{turns} turns on {function.__name__}: {first:.2f} ms a turn at first, {last:.2f} ms at the end")
        figures = measure_in_subprocesses(RESUME_SCRIPT.format(store=store))
        print("  resume {:.3f} s, fork {:.3f} s, rewind {:.3f} s, memory {:.0f} MB".format(*figures))


async def answer_slowly(request):
    await asyncio.sleep(1)
    return answer_without_history(request)


def measure_first_word(run_ahead):
    stopwatch = Stopwatch(lf.Workflow(f"run_ahead: {run_ahead}{CHAT_WORKFLOW}").start(answer_slowly, ":memory:"))
    print(
        f"run_ahead {run_ahead}: first word after",
        *(f"{stopwatch.measure_first_word('Hello'):.3f}" for _ in range(4)),
        "s",
    )


if __name__ == "__main__":
    for turns, function in ((500, answer_without_history), (5_000, answer_without_history), (500, answer_request)):
        measure_long_run(turns, function)
    measure_first_word("false")
    measure_first_word("true")
    for code in ("import lessonflow", "import lessonflow; lessonflow.load('lesson-assistant').check()"):
        timed = f"import time; start_time = time.perf_counter(); {code}; print(time.perf_counter() - start_time)"
        print(f"{code}: {measure_in_subprocesses(timed, 9)[0]:.2f} s")
