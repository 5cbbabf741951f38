from math import log

import pytest

from lessonflow.models.embedded.confidence import Confidence


def test_distribution_comes_from_the_first_token_and_values_that_begin_alike_share_it():
    values = ["correct", "partly, 2", "partly, 1", "incorrect"]
    confidence = Confidence({"properties": {"level": {"enum": values}}})
    candidates = {"correct": 0.3, "Correct": 0.1, "part": 0.3, "in": 0.1, "maybe": 0.2}
    top_logprobs = [{"token": token, "logprob": log(probability)} for token, probability in candidates.items()]
    logprobs = {"content": [{"logprob": log(0.3), "top_logprobs": top_logprobs}]}
    for text, chunk_logprobs in (('{"level": "', None), ("correct", logprobs), ('"}', None)):
        confidence.add({"choices": [{"delta": {"content": text}, "logprobs": chunk_logprobs}]})
    assert confidence.get_field_probabilities() == {"level": pytest.approx(0.3)}
    expected = dict(zip(values, (0.5, 0.1875, 0.1875, 0.125), strict=True))
    assert confidence.get_value_probabilities()["level"] == pytest.approx(expected, abs=1e-4)
