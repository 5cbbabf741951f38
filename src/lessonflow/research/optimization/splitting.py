"""Split cases into training, validation and test sets."""

import random
from collections import defaultdict
from collections.abc import Mapping
from itertools import chain, zip_longest
from typing import NamedTuple

from lessonflow.errors import CaseError
from lessonflow.research.cases.case import Case

MIN_CASES, MIN_GROUPS = 10, 5
TEST_SHARE, VALIDATION_SHARE = 0.4, 0.25


class Split(NamedTuple):
    training: list[Case]
    """The proposer reads the failures among these cases."""
    validation: list[Case]
    """These cases select the best proposal."""
    test: list[Case]
    """Held out from the search, for the reported scores."""


def split_cases(cases: list[Case], groups: Mapping[int, str] | None, seed: int) -> Split:
    """Split `cases` at random, keeping each group, or each set of duplicates, within one set.

    Each set interleaves its groups, so that a truncated set still covers as many groups as possible.
    """
    cases_by_group = defaultdict(list)
    for case in cases:
        cases_by_group[groups[case.number] if groups else case.compute_fingerprint()].append(case)
    if len(cases) < MIN_CASES or len(cases_by_group) < (MIN_GROUPS if groups else MIN_CASES):
        requirement = f"{MIN_CASES} different cases with a right answer" + f", in {MIN_GROUPS} groups" * bool(groups)
        available = f"{len(cases_by_group)}{' groups' * bool(groups)}"
        raise CaseError(f"Improving a prompt needs at least {requirement}. There are {available}.")
    rng, clusters = random.Random(seed), list(cases_by_group.values())
    for sequence in (*clusters, clusters):
        rng.shuffle(sequence)  # type: ignore[arg-type]
    test_end = round(TEST_SHARE * len(clusters))
    validation_end = test_end + round(VALIDATION_SHARE * len(clusters))
    partitions = clusters[validation_end:], clusters[test_end:validation_end], clusters[:test_end]
    return Split(*([case for case in chain(*zip_longest(*partition)) if case] for partition in partitions))
