"""Predict the teacher's level for each short answer, from the model's verdicts and the teacher's decisions so far.

An ordinal probit Gaussian process: each answer has a latent quality, and thresholds divide it into levels. Answers
with similar wording or meaning have correlated quality. The weights were fitted on the tuning split of
tests/benchmarks/grading.py, and are in standard deviations of the probit's noise.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from lessonflow.grading.review.corpus import CACHE_SIZE, AnswerCorpus, Array

_INTERCEPT = -2.25
_CLASS_COVERAGE_WEIGHT = 3.9
_COVERAGE_WEIGHT = 11.4
"""For how much more of the criterion an answer covers than the class does on average."""
_TYPICALITY_WEIGHT = 0.9
_LOG_ODDS_WEIGHT = 0.25
_MAX_LOG_ODDS = 8
_CLASS_VARIANCE = 4.2
_LOG_ODDS_VARIANCE = 0.01
_WORDING_VARIANCE = 3
_MEANING_VARIANCE = 4.9
_CRITERION_WORD_VARIANCE = 17.5
_THRESHOLD_SPACING = 3.5
_INFINITY = 1e3


class Observation(NamedTuple):
    answer_index: int
    rank: int
    """The teacher's level, counted from 0 for the lowest."""


def _compute_density(value: float) -> float:
    return math.exp(-value * value / 2) / math.sqrt(2 * math.pi)


@lru_cache(CACHE_SIZE)
def _compute_prior(corpus: AnswerCorpus, reference: str) -> tuple[Array, Array]:
    """Return each answer's expected quality, and its terms for the criterion's words in a linear kernel."""
    cosines, word_weights = corpus.align_words(reference)
    word_terms = (cosines - cosines.mean(axis=0)) * word_weights
    typicality = corpus.mean_similarities - corpus.mean_similarities.mean()
    mean = (
        _INTERCEPT
        + _CLASS_COVERAGE_WEIGHT * np.average(cosines.mean(axis=0), weights=word_weights)
        + _COVERAGE_WEIGHT * word_terms.sum(axis=1) / word_weights.sum()
        + _TYPICALITY_WEIGHT * typicality / (typicality.std() + 1e-6)
    )
    return mean, word_terms * _CRITERION_WORD_VARIANCE**0.5 / np.linalg.norm(word_weights)


@lru_cache(CACHE_SIZE)
def predict_levels(
    corpus: AnswerCorpus,
    reference: str,
    log_odds: tuple[float, ...],
    level_count: int,
    observations: tuple[Observation, ...],
) -> list[list[float]]:
    """Return the probability of each rank for each answer of `corpus`, by assumed density filtering.

    `reference` describes a full answer, and `log_odds` has the model's verdict on each answer.
    """
    prior_mean, word_terms = _compute_prior(corpus, reference)
    verdicts = np.clip(log_odds, -_MAX_LOG_ODDS, _MAX_LOG_ODDS)
    mean = prior_mean + _LOG_ODDS_WEIGHT * verdicts
    inner_thresholds = (np.arange(level_count - 1) - (level_count - 2) / 2) * _THRESHOLD_SPACING
    thresholds = np.array([-_INFINITY, *inner_thresholds, _INFINITY])
    linear_terms = np.column_stack(
        [
            np.full(len(mean), _CLASS_VARIANCE**0.5),
            word_terms,
            (corpus.embeddings - corpus.embeddings.mean(axis=0)) * _MEANING_VARIANCE**0.5,
            verdicts * _LOG_ODDS_VARIANCE**0.5,
        ]
    )
    indices = [observation.answer_index for observation in observations]
    wording_variances, wording_rows = corpus.get_covariances(indices)
    variances = 1 + (linear_terms**2).sum(axis=1) + _WORDING_VARIANCE * wording_variances
    updates = np.zeros((len(observations), len(mean)))
    for step, (index, rank) in enumerate(observations):
        covariances = linear_terms @ linear_terms[index] + _WORDING_VARIANCE * wording_rows[step]
        covariances -= updates[:step, index] @ updates[:step]
        deviation = math.sqrt(variances[index])
        low, high = (thresholds[rank : rank + 2] - mean[index]) / deviation
        # The moments of a standard normal that is truncated to the interval from `low` to `high`.
        mass = max(ndtr(-low) - ndtr(-high) if low > 0 else ndtr(high) - ndtr(low), 1e-300)
        shift = (_compute_density(low) - _compute_density(high)) / mass
        shrinkage = shift**2 + (high * _compute_density(high) - low * _compute_density(low)) / mass
        mean = mean + covariances * shift / deviation
        updates[step] = covariances * math.sqrt(min(max(shrinkage, 0), 1)) / deviation
        variances = variances - updates[step] ** 2
    probabilities: list[list[float]] = np.diff(
        ndtr((thresholds - mean[:, None]) / np.sqrt(variances)[:, None])
    ).tolist()
    return probabilities
