"""Seconds to the Lesson assistant's first word on the embedded model, optionally beside another checkout.

python tests/benchmarks/embedded_latency.py --first-start     # fills the disk cache, so that the next start is a second
python tests/benchmarks/embedded_latency.py [--baseline OTHER_CHECKOUT/src]

hello       The first message, sent as soon as the model is loaded, so that nothing has been prefetched.
later turn  A stand-in plays the lesson up to its first question. The model answers a learner's question, and the learner
            at once sends a wrong answer. That turn is timed: the watch, the verdict and the hint.
busy        "hello" again in a new process, with a busy process that starts after the model has been loaded.
"""

import argparse
import json
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

QUESTION = "You use a spoon to lever the lid off a tin. What is the fulcrum?"
ANSWERS = {
    "watch": {"wellbeing": "fine"},
    "triage": {"topic": "levers", "level": "basic", "language": "English", "enough_info": True, "wish": "plan"},
    "goals": {"goals": ["You can name the parts of a lever."]},
    "teach": {
        "reply": f"A lever is a bar that turns on its fulcrum. {QUESTION}",
        "question": QUESTION,
        "key": "The rim.",
    },
}


class FirstWordEvent(threading.Event):
    def __init__(self, run):
        super().__init__()
        self.run = run
        run.changed.connect(self.check_stream)

    def check_stream(self):
        if "".join(self.run.stream.pieces).strip():
            self.set()


def time_turn(run, text, *, stops_at_first_word=False):
    first_word, step_count = FirstWordEvent(run), len(run.steps)
    start_time = time.perf_counter()
    with ThreadPoolExecutor(1) as executor:
        turn = executor.submit(run.send, text)
        turn.add_done_callback(lambda _: first_word.set())
        first_word.wait()
        result = {"first_word": round(time.perf_counter() - start_time, 1)}
        if stops_at_first_word:
            run.stop()
        turn.result()
    if not stops_at_first_word:
        result |= {"whole_turn": round(time.perf_counter() - start_time, 1), "reply": run.messages[-1].text}
    return result | {"steps": {step.node: round(step.seconds, 1) for step in run.steps[step_count:] if step.model}}


def measure_scenario(scenario, model):
    """Runs in a child process, which imports the checkout that is measured."""
    import lessonflow as lf
    from lessonflow._util import background

    def print_result(name, result):
        print(json.dumps({"name": name, **result}), flush=True)

    flow = lf.load("lesson-assistant")
    flow.configure(model_settings={"seed": 1})
    run, start_time = flow.new_run(model, ":memory:"), time.perf_counter()
    background.run_blocking(run.get_model().warm())
    print_result("load", {"seconds": round(time.perf_counter() - start_time, 1)})
    if scenario == "busy":
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy_process:
            try:
                print_result("hello", time_turn(run, "hello"))
            finally:
                busy_process.kill()
        return
    print_result("hello", time_turn(run, "hello"))
    run.close()
    run = flow.start(lambda request: ANSWERS[request.node], ":memory:")
    run.send("I am new to levers.")
    run.approve()
    run.model = model
    print_result("turn before", time_turn(run, "Wait, is a seesaw a lever too?"))
    print_result("later turn", time_turn(run, "the handle of the spoon", stops_at_first_word=True))


def run_child(label, scenario, model, source_directory):
    environment = os.environ | ({"PYTHONPATH": str(source_directory.resolve())} if source_directory else {})
    command, results = [sys.executable, __file__, "--model", model, "--scenario", scenario], {}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as child:
        for result in map(json.loads, child.stdout):
            print(f"{label}: {result}", flush=True)
            results[result["name"]] = result.get("first_word")
    if child.returncode:
        raise subprocess.CalledProcessError(child.returncode, command)
    return results


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="local")
    parser.add_argument("--baseline", type=Path)
    parser.add_argument("--first-start", action="store_true")
    parser.add_argument("--scenario", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.scenario:
        measure_scenario(options.scenario, options.model)
    elif options.first_start:
        run_child("first start", "idle", options.model, None)
    else:
        idle, busy = (run_child(scenario, scenario, options.model, None) for scenario in ("idle", "busy"))
        print(f"One busy process: {busy['hello'] / idle['hello']:.2f} times as long")
        if options.baseline:
            baseline = run_child("baseline", "idle", options.model, options.baseline)
            for name in ("hello", "later turn"):
                print(f"{name}: {idle[name] / baseline[name]:.2f} of the baseline's time")
