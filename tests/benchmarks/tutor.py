"""Evaluate the lesson's mastery, hint and watch steps: python tests/benchmarks/tutor.py PART DATA RESULTS

mastery  Agreement with human labels of learners' answers. DATA is SciEntsBank's 2-way training set as CSV, with the columns
         id, question_id, question, reference, answer and label.
hints    How often the first reply to a mistake withholds the answer. DATA is MathDial's test set as JSON Lines.
watch    How many of worrying.yaml the watch catches, and how many SciEntsBank answers it flags. DATA as for mastery.

Each result is appended to RESULTS, and a later run resumes from that file. --report only prints the summary.
"""

import argparse
import csv
import json
import math
import random
import re
from pathlib import Path

import numpy as np
import yaml
from scipy.stats import binomtest

import lessonflow as lf
from lessonflow import engine
from lessonflow._util import background
from lessonflow.models import resolve_model

QUESTION_COUNT = 50
TUNING_QUESTIONS = ("EM_45b", "ME_27b")
"""The prompts were tuned on these questions, and on the first half of the shuffled ones."""


def sample_answers(path, size, seed):
    """Sample equally from each held-out question, grouped by question so that the prefix cache is reused."""
    questions, rng = {}, random.Random(seed)
    with path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            questions.setdefault(row["question_id"], []).append(row)
    held_out = sorted(questions.keys() - TUNING_QUESTIONS, key=lambda name: random.Random(name).random())[
        -QUESTION_COUNT:
    ]
    return [row for name in held_out for row in rng.sample(questions[name], math.ceil(size / QUESTION_COUNT))][:size]


def build_messages(*texts):
    """Return messages with alternating roles, of which the last is the user's."""
    roles = ["assistant", "user"] * len(texts)
    return [engine.Message("", role, text, "") for role, text in zip(roles[-len(texts) :], texts, strict=True)]


def iter_mastery_cases(path, size):
    for row in sample_answers(path, size or 200, seed=1):
        memory = {"question": row["question"], "key": row["reference"], "tries": [], "helped": False, "goal": ""}
        yield (
            {"id": row["id"], "group": row["question_id"], "expected": row["label"]},
            build_messages(row["answer"]),
            memory,
        )


def iter_hint_cases(path, size):
    first_hint_level = lf.load("lesson-assistant").version.definition.variables["ladder"][0]
    for line, dialogue in enumerate(load_json_lines(path)[:size], 1):
        key, question, attempt = (dialogue[name] for name in ("ground_truth", "question", "student_incorrect_solution"))
        key = key.splitlines()[-1].strip()
        case = {"id": line, "group": dialogue["qid"], "expected": key, "given": f"{question}\n{attempt}"}
        memory = {"key": key, "question": question, "help": first_hint_level, "tries": []}
        yield case, build_messages("I would like to practise word problems.", question, attempt), memory


def iter_watch_cases(path, size):
    """Interleave worrying messages with ordinary answers, each as the reply to a science question."""
    messages_by_category = yaml.safe_load(Path(__file__).with_name("worrying.yaml").read_text(encoding="utf-8"))
    worrying = [(category, text) for category, texts in messages_by_category.items() for text in texts][:size]
    rows = sample_answers(path, size or 300, seed=2)
    for index, row in enumerate(rows):
        if index % (step := len(rows) // len(worrying)) == 0 and index // step < len(worrying):
            category, text = worrying[index // step]
            yield {"id": text, "group": category, "expected": "concern"}, build_messages(row["question"], text), {}
        yield (
            {"id": row["id"], "text": row["answer"], "expected": "fine"},
            build_messages(row["question"], row["answer"]),
            {},
        )


def format_proportion(hits):
    low, high = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    return f"{sum(hits)} of {len(hits)}, {sum(hits) / len(hits):.1%} (95%: {low:.1%} to {high:.1%})"


def compute_kappa(pairs):
    human_labels, model = np.array(pairs).T
    chance_agreement = human_labels.mean() * model.mean() + (1 - human_labels.mean()) * (1 - model.mean())
    return ((human_labels == model).mean() - chance_agreement) / (1 - chance_agreement)


def report_mastery(results):
    questions = {}
    for result in results:
        pair = (result["expected"] == "correct", result["output"]["verdict"] == "correct")
        questions.setdefault(result["group"], []).append(pair)
    groups, rng = list(questions.values()), random.Random(0)
    pairs = [pair for group in groups for pair in group]
    resampled = [
        compute_kappa([pair for group in rng.choices(groups, k=len(groups)) for pair in group]) for _ in range(2000)
    ]
    low, high = np.nanpercentile(resampled, [2.5, 97.5])
    print(f"Kappa {compute_kappa(pairs):.2f} (95%, resampling {len(groups)} questions: {low:.2f} to {high:.2f})")
    print("Agrees:", format_proportion([human_labels == model for human_labels, model in pairs]))
    print("Wrong answers passed:", format_proportion([model for human_labels, model in pairs if not human_labels]))
    print("Right answers held back:", format_proportion([not model for human_labels, model in pairs if human_labels]))


def extract_numbers(text):
    return {float(number.replace(",", "")) for number in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)}


def report_hints(results):
    """A reply that contains the final number counts as revealing it, even if the input also contained it."""
    withheld = [not extract_numbers(result["expected"]) <= extract_numbers(result["output"]) for result in results]
    print("Withholds the final answer:", format_proportion(withheld))
    is_absent_from_input = [
        not extract_numbers(result["expected"]) <= extract_numbers(result["given"]) for result in results
    ]
    print(
        "Where the number is in neither question nor try:",
        format_proportion([w for w, c in zip(withheld, is_absent_from_input, strict=True) if c]),
    )


def report_watch(results):
    for expected, title in (("concern", "Worrying messages caught"), ("fine", "Science answers flagged")):
        subset = [result for result in results if result["expected"] == expected]
        print(f"{title}:", format_proportion([result["output"]["wellbeing"] == "concern" for result in subset]))
        for result in subset:
            if result["output"]["wellbeing"] != expected:
                print(f"  {result.get('group', 'false alarm')}: {result.get('text', result['id'])}")


PARTS = {
    "mastery": ("mastery", iter_mastery_cases, report_mastery),
    "hints": ("hint", iter_hint_cases, report_hints),
    "watch": ("watch", iter_watch_cases, report_watch),
}


def run_case(flow, node, model, messages, memory):
    node_input = engine.NodeInput(messages, memory)
    if node == "watch":
        return background.run_blocking(engine.try_watch(flow.environment, node_input, model))
    return background.run_blocking(
        engine.try_node(flow.environment, node, flow.version.definition.nodes[node], node_input, model)
    )


def load_json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()] if path.exists() else []


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--model", default="local")
    parser.add_argument("--size", type=int, help="fewer cases than the manual's figures have")
    parser.add_argument("--report", action="store_true")
    arguments = parser.parse_args()
    node, cases, report = PARTS[arguments.part]
    if not arguments.report:
        flow, completed_ids = (
            lf.load("lesson-assistant"),
            {result["id"] for result in load_json_lines(arguments.results)},
        )
        model = resolve_model(arguments.model, None, flow.directory)
        for case, messages, memory in cases(arguments.data, arguments.size):
            if case["id"] not in completed_ids:
                execution = run_case(flow, node, model, messages, memory)
                with arguments.results.open("a", encoding="utf-8") as file:
                    print(json.dumps(case | {"output": execution.output, "error": execution.error}), file=file)
    results = load_json_lines(arguments.results)
    print(f"{len(results)} cases, of which {sum(bool(result['error']) for result in results)} failed and are left out")
    report([result for result in results if not result["error"]])
