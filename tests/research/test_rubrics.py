import pytest

import lessonflow as lf
from lessonflow.research.rubrics import resolve_rubrics


@pytest.mark.parametrize(
    ("spec", "levels"),
    [
        ("Rate from 1 to 5", [1, 2, 3, 4, 5]),
        ("How clear is the reply, from 1 (unclear) to 3 (clear)?", [1, 2, 3]),
        ("Clarity of the reply (0-2)", [0, 1, 2]),
        ("Judge the tone on a scale of 1–3.", [1, 2, 3]),
        ("Vurder svaret fra 1 til 3.", [1, 2, 3]),
        ({"criterion": "Clarity", "scale": [0, 2]}, [0, 1, 2]),
        ({"criterion": "Clarity", "scale": ["poor", "fair", "good"]}, [1, 2, 3]),
        ({"criterion": "Clarity", "scale": {1: "poor", 4: "good"}}, [1, 2, 3, 4]),
        ({"criterion": "Clarity", "scale": [0, 5, 10]}, [0, 5, 10]),
        ({"criterion": "How it ends is kind.", "scale": ["yes", "no"]}, []),
        ("The reply counts from 1 to 5, and has 2-3 sentences.", []),
        ("The reply says that x = 4, and 2 + 2 = four.", []),
        ("guides", []),
    ],
)
def test_a_rubric_has_its_scale_and_keeps_it_as_plain_data(spec, levels):
    rubrics = resolve_rubrics({"name": spec})
    assert list(rubrics["name"].scale) == levels
    assert resolve_rubrics({"name": rubrics["name"].to_data()}) == rubrics


@pytest.mark.parametrize(
    "spec",
    [
        "Rate the clarity of the reply.",
        "Clarity, where 1 = poor and 5 = excellent",
        "Give it marks out of 10.",
        {"criterion": "Clarity", "scale": [3, 3]},
        {"criterion": "Clarity", "scale": 5},
        {"criterion": "Clarity", "levels": [1, 5]},
    ],
)
def test_an_unclear_scale_is_rejected(spec):
    with pytest.raises(lf.CaseError, match="scale"):
        resolve_rubrics({"name": spec})
