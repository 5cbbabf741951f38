"""Registration of node types in this process, and workflows whose node type is not installed."""

from typing import Literal

import pytest

import lessonflow as lf
from lessonflow.engine.nodes import BEHAVIOURS
from lessonflow.widgets.editor.forms import get_forms
from lessonflow.workflow.nodes import NODE_CLASSES

TEXT = """\
variables: {topic: levers}
nodes:
  start: {type: start, wait: false, next: ask}
  ask:
    type: hint  # from a plugin
    prompt: "A hint on {{ state.topic }}"
    weights: [1, 2]
    save_as: hint
    next: end
  end: {type: end, message: "{{ state.hint }}"}
"""


class Hint(lf.CustomNode):
    """Generates a hint."""

    type: Literal["hint"]
    title = "Hint"
    prompt: lf.Template = ""
    weights: tuple[int, ...] = ()
    save_as: lf.FieldName | None = None
    next: lf.Target = None


async def run_hint(node, context):
    hint = await lf.generate_text(context, context.render(node.prompt))
    return lf.Outcome("next", wrote={node.save_as: hint})


def unregister_hint():
    NODE_CLASSES._classes.pop("hint", None)
    BEHAVIOURS.pop("hint", None)


def test_registered_node_calls_the_model_and_records_its_request():
    assert "hint" not in get_forms("en").node_types
    lf.register_node_type(Hint, run_hint)
    run = lf.Workflow(TEXT).start(lambda request: request.prompt.upper())
    assert (run.messages[-1].text, run.steps.ask.request.prompt) == ("A HINT ON LEVERS", "A hint on levers")
    assert get_forms("da").node_types["hint"].help == "Generates a hint."


def test_invalid_key_of_a_registered_node_is_reported_with_its_line():
    lf.register_node_type(Hint, run_hint)
    with pytest.raises(lf.WorkflowError, match=r'Line 7 .*Did you mean "weights"'):
        lf.Workflow(TEXT.replace("weights", "wieghts"))


def test_unknown_exit_fails_the_step():
    async def run_step(node, context):
        return lf.Outcome("nxet")

    lf.register_node_type(Hint, run_step)
    with pytest.raises(lf.StepError, match='"nxet", which is not an output'):
        lf.Workflow(TEXT).start(lambda request: "")


def test_registered_validator_rejects_an_approval():
    class ValidatedHint(Hint):
        def get_field_roles(self):
            return {"topic": "topic"}

    class TopicValidator(lf.ReviewValidator):
        def validate_approved(self, value):
            if len(value) > 6:
                raise ValueError("A topic has at most 6 characters.")

    lf.register_node_type(ValidatedHint, run_hint, validators={"topic": TopicValidator()})
    flow = lf.Workflow(TEXT)
    flow.add_node("review", "review", question="OK?", value="topic", on_yes="ask", on_no="ask")
    flow.update_node("start", next="review")
    run = flow.start(lambda request: request.prompt)
    with pytest.raises(lf.RunError, match="at most 6 characters"):
        run.approve(True, "pulleys")
    assert run.approve(True, "gears")[-1].text == "A hint on gears"


def test_type_name_is_replaced_only_on_request_and_never_a_built_in():
    class OtherHint(Hint):
        pass

    class OtherEnd(Hint):
        type: Literal["end"]

    lf.register_node_type(Hint, run_hint)
    with pytest.raises(ValueError, match="replace=True"):
        lf.register_node_type(OtherHint, run_hint)
    lf.register_node_type(OtherHint, run_hint, replace=True)
    assert isinstance(lf.Workflow(TEXT).nodes["ask"], OtherHint)
    with pytest.raises(ValueError, match="built in"):
        lf.register_node_type(OtherEnd, run_hint, replace=True)


@pytest.mark.parametrize(("attribute", "value"), [("title", " "), ("colour", "red"), ("icon", 'M0 0"/><script>')])
def test_invalid_appearance_is_rejected(monkeypatch, attribute, value):
    monkeypatch.setattr(Hint, attribute, value)
    with pytest.raises(ValueError, match=f"Hint.{attribute} must be"):
        lf.register_node_type(Hint, run_hint)
    assert "hint" not in NODE_CLASSES


def test_synchronous_run_step_is_rejected():
    with pytest.raises(TypeError, match="async function"):
        lf.register_node_type(Hint, lambda node, context: lf.Outcome("next"))


def test_unknown_type_is_one_problem_and_prevents_a_start():
    flow = lf.Workflow(TEXT)
    (problem,) = flow.check()
    assert (problem.node, problem.severity, flow.version.find_problem_line(problem)) == ("ask", "error", 5)
    with pytest.raises(lf.WorkflowError, match='"hint" is not installed'):
        flow.start(lambda request: "")


def test_misspelled_type_gets_a_suggestion():
    assert 'mean "message"' in lf.Workflow(TEXT.replace("type: hint", "type: mesage")).check()[0].message


def test_unknown_node_keeps_its_keys_and_follows_renames():
    flow = lf.Workflow(TEXT)
    flow.rename_node("end", "finish")
    flow.rename_field("topic", "subject")
    expected = TEXT.replace("topic", "subject").replace("next: end", "next: finish").replace("  end:", "  finish:")
    assert flow.save("lesson.yaml").read_text() == expected
    lf.register_node_type(Hint, run_hint)
    assert lf.load("lesson.yaml").check() == []


def test_stored_run_opens_after_its_node_type_is_uninstalled():
    lf.register_node_type(Hint, run_hint)
    lf.Workflow(TEXT).start(lambda request: "Push down.").close()
    unregister_hint()
    snapshot = lf.runs()[0].snapshot()
    assert (snapshot.messages[-1].text, snapshot.steps[1].request.prompt) == ("Push down.", "A hint on levers")
