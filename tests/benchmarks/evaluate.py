"""Benchmark `evaluate` on an instant model function: python tests/benchmarks/evaluate.py [CASE_COUNT...]

Each case count is evaluated with the reply cache on, and summarised in groups of ten. Pass 10000 100000 to check that
the time is linear. If inspect-ai is installed, it runs the same cases, with its log as the saved results.
"""

import json
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

PROMPT = "Is the number in the message even?"
FLOW = f"nodes: {{mark: {{type: evaluate, prompt: '{PROMPT}', fields: {{even: boolean}}}}}}"


def make_cases(case_count):
    """One label in ten is incorrect, so that the intervals have a non-zero width."""
    return [
        {
            "message": f"My number is {number}",
            "expected.even": (number % 2 == 0) != (number % 100 < 10),
            "question": number // 10,
        }
        for number in range(case_count)
    ]


def classify_message(text):
    return {"even": int(text.split()[-1]) % 2 == 0}


def run_lessonflow(cases, directory):
    import lessonflow as lf

    def model(request):
        return classify_message(request.messages[-1]["content"])

    model.version = 1
    results = lf.evaluate(
        lf.Workflow(FLOW), "mark", cases, models=[model], group="question", store=directory / "study.db"
    )
    return results.summary().accuracy[0]


def run_inspect_ai(cases, directory):
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import match
    from inspect_ai.solver import generate, system_message

    def generate_output(messages, *_):
        output = ModelOutput.from_content("mock", json.dumps(classify_message(messages[-1].text)))
        output.usage = ModelUsage()  # Otherwise the mock model counts tokens.
        return output

    dataset = [Sample(case["message"], target=json.dumps({"even": case["expected.even"]})) for case in cases]
    task = Task(dataset, solver=[system_message(PROMPT), generate()], scorer=match("exact"))
    (log,) = eval(
        task, get_model("mockllm/model", custom_outputs=generate_output), log_dir=str(directory), display="none"
    )
    return log.results.scores[0].metrics["accuracy"].value


def measure_time(run_evaluation, case_count):
    cases = make_cases(case_count)
    with tempfile.TemporaryDirectory() as directory:
        start_time, start_cpu_time = time.perf_counter(), time.process_time()
        accuracy = run_evaluation(cases, Path(directory))
        seconds, cpu_seconds = time.perf_counter() - start_time, time.process_time() - start_cpu_time
    assert round(accuracy * case_count) == sum(number % 100 >= 10 for number in range(case_count))
    return f"{seconds / case_count * 1000:.2f} ms a case, {cpu_seconds / case_count * 1000:.2f} ms of processor time"


if __name__ == "__main__":
    for package, run_evaluation in {"lessonflow": run_lessonflow, "inspect_ai": run_inspect_ai}.items():
        if not find_spec(package):
            continue
        measure_time(run_evaluation, 30)  # Warm up, so that import time is excluded.
        for case_count in map(int, sys.argv[1:] or [2000]):
            print(f"{package}, {case_count:,} cases: {measure_time(run_evaluation, case_count)}", flush=True)
