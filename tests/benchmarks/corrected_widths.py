"""Compare corrected intervals with those from labels alone: python tests/benchmarks/corrected_widths.py FILE [MODEL]

FILE has MRBench's replies and people's ratings, as for judge.py. Each of 20 random samples reveals the ratings of 100
replies, and intervals are grouped by dialogue. Without MODEL, three stand-ins judge: one always says yes, one is a
TF-IDF classifier of the reply's text that was fitted on other dialogues, and one is the ratings with 10% flipped.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline

import lessonflow as lf
from judge import RUBRICS, build_case
from lessonflow.research.cases.label_items import draw_sample
from lessonflow.research.rubrics import RUBRICS as CRITERIA

SAMPLE_COUNT, LABEL_COUNT = 20, 100
FLOW = "variables: {row: 0}\nnodes: {tutor: {type: llm, prompt: '{{ state.row }}'}}"


def build_stand_ins(table):
    """Return each stand-in's verdicts, by rubric and row."""
    ratings, rng = {name: table[f"expected.{name}"].to_numpy() for name in RUBRICS}, np.random.default_rng(0)
    classifier = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression(class_weight="balanced"))
    return {
        "always yes": {name: np.ones(len(table), dtype=bool) for name in RUBRICS},
        "classifier": {
            name: cross_val_predict(classifier, table.reply, truth, groups=table.dialogue, cv=GroupKFold(5))
            for name, truth in ratings.items()
        },
        "10% flipped": {name: truth ^ (rng.random(len(table)) < 0.1) for name, truth in ratings.items()},
    }


def create_judge(verdicts):
    async def judge(request):
        name = next(name for name in RUBRICS if request.input.endswith(CRITERIA[name]))
        row = int(request.input.partition("<row ")[2].partition(">")[0])
        return {"reason": "", "met": "yes" if verdicts[name][row] else "no"}

    return judge


def measure_widths(table, judge):
    async def replay_reply(request):
        row = int(request.prompt)
        return table.reply[row] + f" <row {row}>" * callable(judge)

    cases = table[["dialogue", "messages", "reference"]].assign(**{"state.row": table.index})
    results = lf.evaluate(
        lf.Workflow(FLOW), "tutor", cases, models=[replay_reply], rubrics=RUBRICS, judge=judge, group="dialogue"
    )
    items, summaries = list(results.iter_label_items()), []
    for seed in range(SAMPLE_COUNT):
        labels = [
            {
                "item": item.id,
                "rater": "MRBench",
                "question": name,
                "label": table[f"expected.{name}"][item.case.state["row"]],
            }
            for item in draw_sample(items, LABEL_COUNT, seed)
            for name in RUBRICS
        ]
        summaries.append(results.summary(correct_with=labels))
    summary = pd.concat(summaries)
    summary["people"] = [table[f"expected.{name}"].mean() for name in summary.field]
    summary["width"], summary["labels_alone"] = summary.high - summary.low, summary.labels_high - summary.labels_low
    return summary.groupby("field")[["people", "uncorrected", "rate", "width", "labels_alone"]].mean()


def main(path, model=None):
    table = pd.DataFrame(build_case(json.loads(line)) for line in Path(path).read_text(encoding="utf-8").splitlines())
    judges = (
        {model: model} if model else {name: create_judge(verdicts) for name, verdicts in build_stand_ins(table).items()}
    )
    for name, judge in judges.items():
        print(name, measure_widths(table, judge).round(3).to_string(), sep="\n", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
