"""Simulate a teacher's guided review: python tests/benchmarks/grading.py TABLE REPLIES [--model M] [--classes N]

TABLE is a CSV file of SciEntsBank's 2-way training set (question_id, question, reference, answer, label), or of Mohler
and Mihalcea's set (id, question, desired_answer, student_answer, score_avg), whose scores are cut into three levels at
3 and 4.5. Half of the questions form the tuning split. A class is 30 random answers to one question. The preset grades
it with the reference answer as the only criterion, and the teacher gives each queued answer its human label.

Each reply of the model is appended to REPLIES, and is replayed from there when the same request is made again.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import pandas as pd

import lessonflow as lf
from lessonflow import models
from lessonflow._util import background
from lessonflow.engine import compute_digest
from lessonflow.models.protocol import ModelWrapper
from lessonflow.research.statistics.estimates import estimate_cohen_kappa
from support.examiner import Examiner, create_names, start_grading_run, write_answer_table

CLASS_SIZE = 30
CHECK_COUNT = 10
EXTRA_TUNING_QUESTIONS = ["EM_21a", "EM_45b"]
MOHLER_COLUMNS = {"id": "question_id", "desired_answer": "reference", "student_answer": "answer"}


def load_classes(path, *, is_tuning):
    """Return a table for each class of the split, in a fixed random order, and the points of a full answer."""
    table = pd.read_csv(path, dtype={"id": str})
    if "score_avg" in table:
        table = table.rename(columns=MOHLER_COLUMNS)
        table["points"] = (table.score_avg >= 3).astype(int) + (table.score_avg >= 4.5)
    else:
        table["points"] = (table.label == "correct").astype(int)
    questions = {name: rows for name, rows in table.groupby("question_id") if len(rows) >= CLASS_SIZE}
    tuning_names = {*sorted(questions)[::2], *EXTRA_TUNING_QUESTIONS}
    names = pd.Series([name for name in sorted(questions) if (name in tuning_names) == is_tuning])
    classes = [questions[name].sample(CLASS_SIZE, random_state=0) for name in names.sample(frac=1, random_state=0)]
    return classes, int(table.points.max())


class ReplayModel(ModelWrapper):
    def __init__(self, model, path):
        super().__init__(model)
        self.path, self.call_count = path, 0
        rows = map(json.loads, path.read_text().splitlines() if path.exists() else ())
        self.replies = {row["request"]: lf.Reply(row["text"], probabilities=row["probabilities"]) for row in rows}

    async def complete(self, request, listener):
        if (key := compute_digest(request.messages)) not in self.replies:
            self.replies[key] = reply = await self.model.complete(request, listener)
            self.call_count += 1
            with self.path.open("a") as file:
                file.write(
                    json.dumps({"request": key, "text": reply.text, "probabilities": reply.probabilities}) + "\n"
                )
        return self.replies[key]


class UninformedModel:
    """Finds every level equally probable, which leaves the review with the answers' text alone."""

    capabilities = lf.ModelCapabilities(supports_parallel_calls=False)

    async def complete(self, request, listener):
        ((name, field),) = request.schema["properties"].items()
        probabilities = dict.fromkeys(field["enum"], 1 / len(field["enum"]))
        return lf.Reply(json.dumps({name: field["enum"][-1]}), probabilities={name: probabilities})


def review_class(rows, max_points, model):
    """Return the points of each answer at three stages, and the figures of the class."""
    names = create_names(CLASS_SIZE)
    rubric = [{"question": "1", "criterion": rows.reference.iloc[0], "points": max_points, "levels": []}]
    Path("question.txt").write_text(rows.question.iloc[0])
    work = write_answer_table("class.csv", dict(zip(names, rows.answer, strict=True)))
    with start_grading_run(work, Examiner(rubric, []), store=":memory:", test="question.txt") as run:
        run.model, start_time = model, time.perf_counter()
        run.approve(True)
        seconds = time.perf_counter() - start_time
        run.model = "rehearsal"  # No feedback is written behind the simulated review.
        marks, labels, history = lf.Marks(run), dict(zip(names, rows.points.tolist(), strict=True)), []
        while True:
            totals = {learner["name"]: learner["total"] for learner in marks.sheet["pupils"]}
            history.append([totals[name] for name in names])
            if not (item := marks.get_next_review()):
                break
            marks.change(*item, labels[item[0]])
        figures = {"checked": len(history) - 1, "estimate": marks.estimate_error_rate(), "seconds": seconds}
    stages = {"unchecked": history[0], f"{CHECK_COUNT} checks": history[: CHECK_COUNT + 1][-1], "stop": history[-1]}
    return pd.DataFrame({"question": rows.question_id.iloc[0], "label": labels.values(), **stages}), figures


def print_report(answers, classes):
    for stage in answers.columns[2:]:
        kappa = estimate_cohen_kappa(list(answers.label), list(answers[stage]), list(answers.question))
        print(f"{stage}: {(answers.label != answers[stage]).mean():.1%} wrong, kappa {kappa}")
    print(
        f"{len(classes)} classes. At the stop, {classes.checked.mean():.1f} checked "
        f"({classes.checked.min()} to {classes.checked.max()}), and an estimated {classes.estimate.mean():.1%} wrong."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path)
    parser.add_argument("replies", type=Path)
    parser.add_argument("--model", default="local", help='"none" for no information from a model')
    parser.add_argument("--classes", type=int, help="the number of classes (default: all in the split)")
    parser.add_argument("--tuning", action="store_true", help="use the tuning split")
    options = parser.parse_args()
    classes, max_points = load_classes(options.table, is_tuning=options.tuning)
    model = UninformedModel()
    if options.model != "none":
        model = ReplayModel(models.resolve_model(options.model, None, Path.cwd()), options.replies.absolute())
        background.run_blocking(model.warm())  # In real use, the rubric step has loaded it.
    results = []
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        for rows in classes[: options.classes]:
            call_count = getattr(model, "call_count", 0)
            results.append(review_class(rows, max_points, model))
            if new_call_count := getattr(model, "call_count", 0) - call_count:
                print(f"The review began after {results[-1][1]['seconds']:.0f} s and {new_call_count} requests.")
    answers, figures = zip(*results, strict=True)
    print_report(pd.concat(answers), pd.DataFrame(figures))


if __name__ == "__main__":
    main()
