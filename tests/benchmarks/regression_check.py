"""Measure how often the baseline check of `lessonflow test` fails: python tests/benchmarks/regression_check.py [COUNT]

Each simulated study has 60 cases in 12 groups, and three fields. A case has its own difficulty, and every trial is a
new draw, as from a model at a high temperature. A regression lowers one field's accuracy from about 75% to about 50%.
"""

import sys

import numpy as np
from scipy.special import expit

from lessonflow.research.cases.case import Case
from lessonflow.research.ci.checks import check_baseline
from lessonflow.research.evaluation.results import Results
from lessonflow.research.evaluation.saved_results import Baseline, compute_case_keys
from lessonflow.research.evaluation.scoring import Score
from lessonflow.research.evaluation.trials import TrialOutcome
from lessonflow.research.studies.design import StudyDesign

CASES = [Case(number, [{"role": "user", "content": str(number)}]) for number in range(60)]
FIELDS = ("a", "b", "c")


def sample_results(rng, logits, design):
    outcomes = [
        TrialOutcome(case, 1, "model", "prompt", {}, None, scores, 0, 0, 0, False, None)
        for draw in rng.random((design.repeats, *logits.shape)) < expit(logits)
        for case, values in zip(CASES, draw.tolist(), strict=True)
        for scores in [[Score(field, "assertion", value) for field, value in zip(FIELDS, values, strict=True)]]
    ]
    return Results(outcomes, {"prompt": ""}, {"model": ""}, 0, None, design)


def measure_failure_rate(study_count, *, repeats=1, is_grouped=False, decline=0.0, seed=0):
    rng, failure_count = np.random.default_rng(seed), 0
    design = StudyDesign(
        "node", repeats=repeats, groups={case.number: str(case.number // 5) for case in CASES} if is_grouped else None
    )
    for _ in range(study_count):
        logits = rng.normal(1.5, 1, (60, 3)) + np.repeat(rng.normal(0, 1, (12, 3)), 5, axis=0)
        old, new = (sample_results(rng, logits - [shift, 0, 0], design) for shift in (0, decline))
        keys = compute_case_keys(old.outcomes)
        means = {
            key: {keys[number]: mean for number, mean in scores.mean_by_case.items()}
            for key, scores in old.scores.items()
        }
        failure_count += any(check.status == "failed" for check in check_baseline(new, Baseline(design, means)))
    return failure_count / study_count


if __name__ == "__main__":
    count = int((sys.argv[1:] or [500])[0])
    for repeats, is_grouped in ((1, False), (3, False), (3, True)):
        unchanged, regressed = (
            measure_failure_rate(study_count, repeats=repeats, is_grouped=is_grouped, decline=decline, seed=repeats)
            for study_count, decline in ((count, 0), (count // 5, 1.5))
        )
        print(f"{repeats=}, {is_grouped=}: unchanged {unchanged:.1%}, regressed {regressed:.0%}", flush=True)
