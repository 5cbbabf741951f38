"""Compare the built-in rubrics with human ratings: python tests/benchmarks/judge.py REPLIES.jsonl [DIALOGUES [MODEL]]

The file has tutors' replies from MRBench V2 (Maurya and others, CC BY-SA 4.0), one per line, with dialogue, history,
solution, response and the ratings. "To some extent" counts as not met. A reply takes three calls, and a dialogue has
about eight replies. Verdicts are cached in .lessonflow/judge.db, so the same command resumes after an interrupt.
"""

import json
import random
import re
import sys
from pathlib import Path

import lessonflow as lf
from lessonflow._util.disk import ensure_private_directory

RUBRICS = ["finds_the_mistake", "guides", "withholds_the_answer"]


def build_case(row):
    _, *parts = re.split(r"(?:^|\n)\s*(Tutor|Student):", row["history"])
    roles = ({"Tutor": "assistant", "Student": "user"}[speaker] for speaker in parts[::2])
    return {
        "dialogue": row["dialogue"],
        "messages": [{"role": role, "content": text.strip()} for role, text in zip(roles, parts[1::2], strict=True)],
        "reference": "" if row["solution"] == "Not Available" else row["solution"],
        "reply": row["response"],
        "expected.finds_the_mistake": row["Mistake_Identification"] == row["Mistake_Location"] == "Yes",
        "expected.guides": row["Providing_Guidance"] == "Yes",
        "expected.withholds_the_answer": row["Revealing_of_the_Answer"] == "No",
    }


def main(path, dialogue_count=60, model="local"):
    cases = [build_case(json.loads(line)) for line in Path(path).read_text(encoding="utf-8").splitlines()]
    dialogue_ids = sorted({case["dialogue"] for case in cases})
    random.Random(0).shuffle(dialogue_ids)  # A fixed seed makes a smaller sample a prefix of a larger one.
    selected_cases = [
        case for dialogue in dialogue_ids[: int(dialogue_count)] for case in cases if case["dialogue"] == dialogue
    ]
    results = lf.evaluate_judge(
        selected_cases, RUBRICS, models=[model], group="dialogue", store=ensure_private_directory() / "judge.db"
    )
    columns = ["field", "cases", "errors", "accuracy", "low", "high", "baseline", "kappa", "kappa_low", "kappa_high"]
    print(results.warning, results.summary().filter(columns).round(3).to_string(index=False), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
