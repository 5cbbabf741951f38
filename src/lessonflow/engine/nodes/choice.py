"""The choice node."""

from lessonflow.engine.context.step_context import AGAIN, Outcome, StepContext
from lessonflow.engine.inputs.input_request import Button, InputRequest
from lessonflow.engine.llm.generate import generate_fields
from lessonflow.engine.llm.prompt import Prompt
from lessonflow.workflow.fields import FieldSpec
from lessonflow.workflow.nodes import Choice
from lessonflow.workflow.nodes.choice import OTHER

_PROMPT = """The user was asked: "{question}"
They could choose one of these options:
{options}
Decide which of them their latest message chooses, in whatever words or language.
It is "{other}" if it chooses none, as when it asks or says something else."""


def get_input_request(node: Choice, context: StepContext) -> InputRequest:
    return InputRequest(buttons=tuple(Button(context.render_localized(option.label)) for option in node.options))


async def run_step(node: Choice, context: StepContext) -> Outcome:
    question = context.render_localized(node.question)
    if context.answer is None:
        return Outcome(text=question)
    input_request = get_input_request(node, context)
    labels = [button.label for button in input_request.buttons]
    if button := input_request.find_button(context.answer.text):
        answer = button.label
    else:
        other_label = f"({OTHER})" if OTHER in map(str.lower, labels) else OTHER
        text = _PROMPT.format(question=question, options="\n".join(f"- {label}" for label in labels), other=other_label)
        fields = {"answer": FieldSpec.model_construct(type="enum", values=(*dict.fromkeys(labels), other_label))}
        answer = (
            await generate_fields(
                context,
                Prompt(text, history=2, settings=context.environment.definition.get_model_settings(node)),
                fields,
            )
        )["answer"]
    if answer not in labels:
        return Outcome("on_other" if node.on_other else AGAIN, OTHER)
    return Outcome(node.get_outputs()[labels.index(answer)].name, answer, [node.save_as] if node.save_as else [])
