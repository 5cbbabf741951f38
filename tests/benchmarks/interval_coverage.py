"""Measure the coverage of grouped 95% intervals: python tests/benchmarks/interval_coverage.py [STUDY_COUNT]

Each simulated study has questions with 3 to 17 answers. Each question has its own proportion of correct answers,
difficulty, and gain from the second prompt. The true values are computed from 300,000 questions.
"""

import sys
from collections import Counter

import numpy as np
from scipy.special import expit

from lessonflow.research.statistics.estimates import (
    estimate_cohen_kappa,
    estimate_paired_difference,
    estimate_proportion,
)


def sample_study(rng, group_count):
    """Return, for each answer, its question, its label, and whether each of two prompts graded it correctly."""
    question = np.repeat(np.arange(group_count), rng.integers(3, 18, group_count))
    label_logit, accuracy_logit, gain = (
        rng.normal(mean, deviation, group_count)[question] for mean, deviation in ((0, 1), (1, 1), (0.4, 0.8))
    )
    noise = rng.logistic(size=len(question))
    second_noise = np.where(rng.random(len(question)) < 0.5, noise, rng.logistic(size=len(question)))
    return (
        question,
        rng.random(len(question)) < expit(label_logit),
        noise < accuracy_logit,
        second_noise < accuracy_logit + gain,
    )


def measure_coverage(study_count, group_count, seed):
    rng, covered_counts = np.random.default_rng(seed), Counter()
    _, label, first_correct, second_correct = sample_study(rng, 300_000)
    positive_rate = (label == first_correct).mean()
    chance_agreement = label.mean() * positive_rate + (1 - label.mean()) * (1 - positive_rate)
    accuracy, kappa, gain = (
        first_correct.mean(),
        (first_correct.mean() - chance_agreement) / (1 - chance_agreement),
        second_correct.mean() - first_correct.mean(),
    )
    for _ in range(study_count):
        question, label, first_correct, second_correct = sample_study(rng, group_count)
        question, gains = question.tolist(), (second_correct.astype(float) - first_correct).tolist()
        estimates = {
            "accuracy": (accuracy, estimate_proportion(first_correct, question)),
            "kappa": (kappa, estimate_cohen_kappa(label.tolist(), (label == first_correct).tolist(), question)),
            "difference": (gain, estimate_paired_difference(gains, question, is_proportion=True)),
            "accuracy, ignoring the groups": (accuracy, estimate_proportion(first_correct)),
        }
        covered_counts.update(
            {
                name: int(estimate.low <= true_value <= estimate.high)
                for name, (true_value, estimate) in estimates.items()
            }
        )
    return {name: count / study_count for name, count in covered_counts.items()}


if __name__ == "__main__":
    for group_count in (10, 30, 100):
        coverage = measure_coverage(int((sys.argv[1:] or [2000])[0]), group_count, seed=group_count)
        print(
            f"{group_count} questions: "
            + "; ".join(f"{name} {proportion:.1%}" for name, proportion in coverage.items()),
            flush=True,
        )
