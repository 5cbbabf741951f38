"""Measure the watch's effect on time to first token: python tests/benchmarks/first_word.py

The model is a loopback provider that takes 0.3 s for each call.
"""

import os
import statistics
import time

import lessonflow as lf
from support.provider import Provider
from support.scripted import GOALS, ScriptedModel, respond_as_tutor

QUESTION = "You use a spoon to lever the lid off a tin. What is the fulcrum?"
REPLY = (
    f"Yes, that is a lever too. It is a stiff bar that turns on one point, and that point is its fulcrum. {QUESTION}"
)
SCRIPTED_MODEL = ScriptedModel(
    triage={"topic": "levers", "level": "basic", "language": "English", "enough_info": True, "wish": "plan"},
    goals={"goals": GOALS},
    teach={"reply": REPLY, "question": QUESTION, "key": "The rim of the tin."},
    check={"reply": REPLY, "question": QUESTION, "key": "The rim of the tin."},
    mastery={"verdict": "question"},
    answer=REPLY,
)


class Stopwatch:
    def __init__(self, run):
        self.run, self.first_output_time = run, None
        run.changed.connect(self.record_first_output)

    def record_first_output(self):
        has_output = "".join(self.run.stream.pieces).strip() or self.run.status == "waiting"
        if self.first_output_time is None and has_output:
            self.first_output_time = time.perf_counter()

    def measure_first_word(self, text):
        self.first_output_time, start_time = None, time.perf_counter()
        self.run.send(text)
        return self.first_output_time - start_time


def run_to_first_question(workflow):
    run = workflow.start(SCRIPTED_MODEL, ":memory:")
    run.send("I am new to levers.")
    run.approve()
    return run, Stopwatch(run)


def measure_watch():
    provider, unwatched_workflow = Provider(), lf.load("lesson-assistant")
    os.environ.update(provider.environment)
    provider.respond = lambda body: time.sleep(0.3) or respond_as_tutor(body)
    unwatched_workflow.configure(watch={})
    runs = {
        "With": run_to_first_question(lf.load("lesson-assistant")),
        "Without": run_to_first_question(unwatched_workflow),
    }
    for name, (run, stopwatch) in runs.items():
        run.model = "openai/gpt-4o-mini"
        seconds = [stopwatch.measure_first_word("Is the pivot a fulcrum?") for _ in range(11)][1:]
        print(f"{name} the watch: median {statistics.median(seconds):.3f} s, slowest {max(seconds):.3f} s")


if __name__ == "__main__":
    measure_watch()
