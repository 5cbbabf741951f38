"""The review node."""

from lessonflow.engine.context.step_context import AGAIN, Outcome, StepContext
from lessonflow.engine.inputs.input_request import InputRequest, create_yes_no_buttons
from lessonflow.engine.inputs.review_validator import DEFAULT_VALIDATOR, EditableValue, ReviewValidator
from lessonflow.engine.nodes.registry import BEHAVIOURS
from lessonflow.engine.nodes.review_jobs import finish_review_jobs
from lessonflow.workflow.definition import Definition
from lessonflow.workflow.expressions.syntax import ExpressionError
from lessonflow.workflow.nodes import Review


def _find_role(definition: Definition, field_name: str) -> tuple[str, ReviewValidator]:
    """Return the first role that a node gives the memory field `field_name`, and that role's validator."""
    for node in definition.nodes.values():
        if role := node.get_field_roles().get(field_name):
            return role, BEHAVIOURS[node.type].validators.get(role, DEFAULT_VALIDATOR)
    return "", DEFAULT_VALIDATOR


def get_input_request(node: Review, context: StepContext) -> InputRequest:
    if node.value not in context.snapshot.memory:
        raise ExpressionError(f"state.{node.value} has no value yet, so there is nothing to review.")
    version = context.environment.version
    editable = EditableValue(
        node.value,
        context.snapshot.memory[node.value],
        version.memory.types[node.value],
        *_find_role(version.definition, node.value),
        has_custom_view=node.value in version.definition.custom_view_fields,
    )
    return InputRequest(buttons=create_yes_no_buttons(context.language), editable=editable)


async def run_step(node: Review, context: StepContext) -> Outcome:
    if (answer := context.answer) is None:
        return Outcome(text=context.render_localized(node.question), shows=node.value)
    input_request = get_input_request(node, context)
    editable, button = input_request.editable, input_request.find_button(answer.text)
    assert editable
    is_for_watch = bool(button and context.may_answer_watch(button.label))
    is_approved = bool(button and button.agrees) and not is_for_watch
    edited, notice = await finish_review_jobs(context, editable, answer.edited, is_approved=is_approved)
    value = editable.validator.finalize_value(editable, edited)
    writes = {} if value is None else {node.value: value}
    if is_for_watch:
        return Outcome(AGAIN, wrote=writes)
    verdict = "yes" if is_approved else "no"
    return Outcome(f"on_{verdict}", verdict, wrote=writes, text=notice.text, model_text=notice.model_text)
