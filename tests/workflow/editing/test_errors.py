import pytest

from lessonflow.workflow.editing.errors import EditError
from support.workflows import build_edited_workflow


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("nodes.id2.max_iterations", "many", "Most times it may run: expected a whole number."),
        ("nodes.id2.max_iterations", 0, "Most times it may run: expected at least 1."),
        ("nodes.id2.fields.score.maximum", "x", 'Fields "score", Highest: expected a number.'),
        ("model_settings.temperature", 3, "Model settings, Temperature: expected at most 2."),
        ("nodes.id2.fields.", "string", "Fields: a name cannot be empty."),
    ],
)
def test_rejected_edit_is_reported_at_its_path(path, value, message):
    with pytest.raises(EditError) as error_info:
        build_edited_workflow(path, value)
    view = error_info.value.to_view("en")
    assert view["message"] == message != error_info.value.to_view("da")["message"]
    assert ".".join([*(["nodes", view["node"]] if view["node"] else []), *view["path"]]) == path
