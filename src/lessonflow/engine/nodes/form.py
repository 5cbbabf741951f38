"""The form node."""

from lessonflow.engine.context.step_context import AGAIN, Outcome, StepContext
from lessonflow.engine.inputs.input_request import InputRequest
from lessonflow.engine.state.form_values import extract_form_values
from lessonflow.workflow.nodes import Form


def get_input_request(node: Form, context: StepContext) -> InputRequest:
    return InputRequest(
        takes_text=False,
        fields={name: spec.render_templates(context.variables, context.language) for name, spec in node.fields.items()},
    )


async def run_step(node: Form, context: StepContext) -> Outcome:
    if (answer := context.answer) is None:
        carried = [name for name, spec in node.fields.items() if spec.adds and name in context.snapshot.decisions]
        return Outcome(text=context.render_localized(node.prompt) or node.label or context.local_node, carried=carried)
    if answer.values is None:  # The node had a different type when it was answered.
        return Outcome(AGAIN)
    return Outcome("next", derived=lambda: extract_form_values(answer, context.snapshot.files))
