import pytest

import lessonflow as lf
from lessonflow.workflow.coercion import convert_to_type
from lessonflow.workflow.expressions.syntax import ExpressionError


def test_form_field_label_and_values_are_rendered():
    form = lf.Workflow("""nodes: {f: {type: form, fields: {pick: {
        type: enum, label: "Which {{ state.what }}?", values: "{{ first(state.all, 2) }}"}}}}""").nodes["f"]
    field = form.fields["pick"].render_templates({"state": {"what": "goal", "all": ["a, b", "{{ c }}", "d"]}})
    assert (field.label, field.get_value_type().values) == ("Which goal?", ("a, b", "{{ c }}"))
    assert convert_to_type(field.get_value_type(), "A, B") == "a, b"
    with pytest.raises(ExpressionError, match="nothing to choose from"):
        form.fields["pick"].render_templates({"state": {"what": "goal", "all": []}})
