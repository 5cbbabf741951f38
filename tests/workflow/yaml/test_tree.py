import pytest

import lessonflow as lf


def test_enum_values_are_not_converted_to_booleans_or_numbers():
    flow = lf.Workflow("nodes: {e: {type: evaluate, fields: {x: {type: enum, values: [no, on, 007, 1.10, true]}}}}")
    assert flow.nodes["e"].fields["x"].values == ("no", "on", "007", "1.10", "true")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("```yaml\nname: A\n```", "begin with ```"),
        ("format:\u00a01\nname: A", "non-breaking"),
        ("format: one", "whole"),
    ],
)
def test_paste_artifacts_are_identified_in_the_error(text, cause):
    with pytest.raises(lf.WorkflowError, match=cause):
        lf.Workflow(text)
