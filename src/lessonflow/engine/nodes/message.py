"""The message node."""

from lessonflow.engine.context.step_context import Outcome, StepContext
from lessonflow.engine.inputs.input_request import InputRequest
from lessonflow.workflow.expressions.template import render_string_list
from lessonflow.workflow.nodes import Llm, Message

MAX_SUGGESTIONS = 12


def get_input_request(node: Message | Llm, context: StepContext) -> InputRequest:
    templates = node.get_suggestions()
    suggestions = render_string_list(templates, context.variables) if templates else ()
    return InputRequest(suggestions=tuple(dict.fromkeys(suggestions))[:MAX_SUGGESTIONS])


async def run_step(node: Message, context: StepContext) -> Outcome:
    if context.answer is not None:
        return Outcome("next")
    return Outcome(None if node.wait else "next", text=context.render_localized(node.text) or None)
