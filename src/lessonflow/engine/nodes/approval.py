"""The approval node."""

from lessonflow.engine.context.step_context import AGAIN, Outcome, StepContext
from lessonflow.engine.inputs.input_request import InputRequest, create_yes_no_buttons
from lessonflow.engine.llm.generate import generate_fields
from lessonflow.engine.llm.prompt import Prompt
from lessonflow.workflow.fields import FieldSpec
from lessonflow.workflow.nodes import Approval

_PROMPT = """The user was asked this yes or no question: "{question}"
Decide what their latest message answers.
It is "yes" if they agree or choose what the question proposes.
It is "no" if they decline, choose the alternative or ask for a change.
It is "unclear" if it answers neither way.
They may answer in another language than the question's."""
_FIELDS = {"answer": FieldSpec.model_construct(type="enum", values=("yes", "no", "unclear"))}


def get_input_request(node: Approval, context: StepContext) -> InputRequest:
    return InputRequest(buttons=create_yes_no_buttons(context.language))


async def run_step(node: Approval, context: StepContext) -> Outcome:
    question = context.render_localized(node.question)
    if context.answer is None:
        return Outcome(text=question)
    if button := get_input_request(node, context).find_button(context.answer.text):
        answer = "unclear" if context.may_answer_watch(button.label) else "yes" if button.agrees else "no"
    else:
        prompt = Prompt(
            _PROMPT.format(question=question),
            history=2,
            settings=context.environment.definition.get_model_settings(node),
        )
        answer = (await generate_fields(context, prompt, _FIELDS))["answer"]
    return Outcome({"yes": "on_yes", "no": "on_no"}.get(answer, "on_other" if node.on_other else AGAIN), answer)
