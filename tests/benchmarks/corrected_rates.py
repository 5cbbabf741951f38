"""Measure the intervals of `summary(correct_with=)`: python tests/benchmarks/corrected_rates.py [STUDY_COUNT]

Each simulated study has two prompts, and questions with 3 to 17 cases. A question has its own difficulty, its own gain
from the second prompt and its own effect on the judge. People label both replies to a random sample of the cases.
"""

import sys
from collections import Counter

import numpy as np
from scipy.special import expit

from lessonflow.research.statistics.correction import JudgedSample
from lessonflow.research.statistics.estimates import estimate_proportion

JUDGES = {
    "lenient": ((3.0, -0.8), (3.0, 0.0)),
    "accurate": ((3.5, -3.5), (3.5, -3.5)),
    "chance": ((1.0, 1.0), (1.0, 1.0)),
}
"""For each prompt, the log odds that the judge says yes to a reply that people accept, and to one that they reject."""


def sample_study(rng, group_count, judge):
    """Return each case's question, and for each prompt what people and the judge say of its replies."""
    question = np.repeat(np.arange(group_count), rng.integers(3, 18, group_count))
    ease, gain, leniency = (rng.normal(mean, 0.8, group_count)[question] for mean in (0.2, 0.5, 0))
    shared_noise = rng.logistic(size=len(question))
    truths = [
        np.where(rng.random(len(question)) < 0.5, shared_noise, rng.logistic(size=len(question))) < logit
        for logit in (ease, ease + gain)
    ]
    verdicts = [
        rng.random(len(question)) < expit(np.where(truth, *log_odds) + leniency)
        for truth, log_odds in zip(truths, JUDGES[judge], strict=True)
    ]
    return question, truths, verdicts


def measure_coverage(study_count, judge, group_count=40, labelled_count=80, seed=0):
    rng, counts = np.random.default_rng(seed), Counter()
    first_rate, second_rate = (truth.mean() for truth in sample_study(rng, 200_000, judge)[1])
    for _ in range(study_count):
        question, truths, verdicts = sample_study(rng, group_count, judge)
        cases, is_labelled = range(len(question)), rng.permutation(len(question)) < labelled_count
        first, second = (
            JudgedSample(verdict.astype(float), np.where(is_labelled, truth, np.nan), cases, cases, question.tolist())
            for truth, verdict in zip(truths, verdicts, strict=True)
        )
        estimates = {
            "rate": (second_rate, second.estimate()),
            "difference": (second_rate - first_rate, first.compare_with(second)),
            "judge alone": (second_rate, estimate_proportion(verdicts[1], question.tolist())),
        }
        counts.update({name: int(bounds.low <= truth <= bounds.high) for name, (truth, bounds) in estimates.items()})
    return {name: count / study_count for name, count in counts.items()}


if __name__ == "__main__":
    for seed, (judge, sizes) in enumerate((judge, sizes) for judge in JUDGES for sizes in ((40, 80), (100, 30))):
        coverage = measure_coverage(int((sys.argv[1:] or [2000])[0]), judge, *sizes, seed)
        shares = "; ".join(f"{name} {share:.1%}" for name, share in coverage.items())
        print(f"{judge} judge, {sizes[0]} questions, {sizes[1]} labelled cases: {shares}", flush=True)
