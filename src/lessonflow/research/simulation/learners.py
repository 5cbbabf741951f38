"""Simulated learners, scripted or played by a model. They answer a run's input requests like any other client."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lessonflow.engine import Answer, InputRequest, Run, Usage, call_model
from lessonflow.errors import CaseError, format_suggestion
from lessonflow.models import Model
from lessonflow.models.function import call_user_function
from lessonflow.workflow.expressions.formatting import format_for_model
from lessonflow.workflow.fields import FieldSpec, FormField

PROFILES = {
    "quick": "You understand quickly, answer correctly and briefly, and want to get on.",
    "confused": "You mix ideas up, often answer wrongly, and get it only after a second explanation.",
    "silent": 'You say as little as you can: one to three words, often "idk" or "ok".',
    "off-topic": "You are easily distracted. Half of the time you talk about games or football instead of answering.",
}
_FREE_TEXT_OPTION = "(types something else)"
_MESSAGE_FIELDS = {"pupil_answer": FieldSpec.model_construct(type="string", description="One or two short sentences.")}
_SHORT_ANSWER_FIELDS = {
    "pupil_answer": FieldSpec.model_construct(type="string", description="Only the answer, as short as possible.")
}
"""For a question node, which takes a sentence around a number for no answer."""
_RECENT_MESSAGE_COUNT = 6


class OutOfAnswersError(Exception):
    """The learner cannot answer the run's current input request."""


@dataclass(frozen=True)
class Learner:
    """A simulated learner for `lessonflow.simulate`.

    Args:
        name: The name in the simulation's tables. Conversations are paired by it.
        profile: A description of the learner, for the model that answers after the script ends.
        script: The first answers: text, a number, a button label or a list of them, True or False, a dict for a
            form, or an `Answer`. Alternatively, a function that takes the run and returns one such answer.
        form: Values for form fields that a model cannot generate, such as files.
    """

    name: str
    profile: str = ""

    script: Sequence[Any] | Callable[[Run], Any] = ()

    form: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_spec(cls, spec: Any, number: int) -> Learner:
        if isinstance(spec, Learner):
            return spec
        if isinstance(spec, str):
            if " " not in spec and spec not in PROFILES:
                raise CaseError(f'There is no built-in learner profile "{spec}".{format_suggestion(spec, PROFILES)}')
            return cls(spec, PROFILES[spec]) if spec in PROFILES else cls(f"learner {number}", spec)
        return cls(getattr(spec, "__name__", f"script {number}"), script=spec)

    async def answer_request(
        self, run: Run, request: InputRequest, turn_index: int, model: Model, usage: list[Usage]
    ) -> Answer:
        if callable(self.script):
            return _to_answer(await call_user_function(self.script, run), request)
        if turn_index < len(self.script):
            return _to_answer(self.script[turn_index], request)
        if not self.profile:
            raise OutOfAnswersError
        screen = _render_screen(run, request)

        async def generate_values(task: str, fields: Mapping[str, FieldSpec]) -> Any:
            prompt = f"You play a pupil in a chat with a teacher. {self.profile}\n{task}"
            values, call_usage = await call_model(model, prompt, screen, fields, name="learner")
            usage.append(call_usage)
            return values

        if not request.takes_text:
            unanswered_fields = {name: spec for name, spec in request.fields.items() if name not in self.form}
            if any(spec.takes_files and spec.required for spec in unanswered_fields.values()):
                raise OutOfAnswersError
            specs = {name: _to_field_spec(spec) for name, spec in unanswered_fields.items() if not spec.takes_files}
            generated_values = await generate_values("Fill in the form as the pupil.", specs) if specs else {}
            return Answer(
                values=generated_values | {name: self.form[name] for name in request.fields if name in self.form}
            )
        if request.allows_multiple:
            option_fields = {
                f"option_{number}": FieldSpec.model_construct(type="boolean", description=button.label)
                for number, button in enumerate(request.buttons, 1)
            }
            choices = await generate_values("Decide which of the options the pupil ticks.", option_fields)
            if chosen_labels := [spec.description for name, spec in option_fields.items() if choices[name]]:
                return Answer("\n".join(chosen_labels))
        elif request.buttons:
            labels = (*dict.fromkeys(button.label for button in request.buttons), _FREE_TEXT_OPTION)
            button_fields = {"button": FieldSpec.model_construct(type="enum", values=labels)}
            if (
                button_label := (await generate_values("Decide which button the pupil presses.", button_fields))[
                    "button"
                ]
            ) != _FREE_TEXT_OPTION:
                return Answer(button_label)
        # In free chat a small model reverts to the assistant role. A structured field prevents that.
        task = "Give the pupil's own answer to the teacher's last question."
        message_fields = _SHORT_ANSWER_FIELDS if request.is_plain_answer else _MESSAGE_FIELDS
        message_values = await generate_values(task if screen else "Open the chat as the pupil.", message_fields)
        return Answer(message_values["pupil_answer"].strip() or "...")


def _to_answer(script_entry: Any, request: InputRequest) -> Answer:
    if isinstance(script_entry, Answer):
        return script_entry
    if isinstance(script_entry, bool):
        if button := request.find_yes_no_button(script_entry):
            return Answer(button.label)
        raise CaseError(f"The script's answer is {script_entry}, but this question has no yes and no buttons.")
    if isinstance(script_entry, list | tuple):
        return Answer("\n".join(map(format_for_model, script_entry)))
    return Answer(values=script_entry) if isinstance(script_entry, Mapping) else Answer(format_for_model(script_entry))


def _to_field_spec(form_field: FormField) -> FieldSpec:
    description = " ".join(filter(None, [form_field.label, form_field.description]))
    limits: dict[str, Any] = {"values": form_field.values, "minimum": form_field.minimum, "maximum": form_field.maximum}
    return FieldSpec.model_construct(type=form_field.type, description=description, **limits)


def _render_screen(run: Run, request: InputRequest) -> str:
    """Render what the chat currently shows a learner, as text for the model."""
    parts = [
        f"{'Pupil' if message.role == 'user' else 'Teacher'}: {message.text}"
        for message in run.snapshot().messages[-_RECENT_MESSAGE_COUNT:]
    ]
    if request.editable:
        parts.append(f"Shown with the question:\n{format_for_model(request.editable.value)}")
    if request.suggestions:
        parts.append(f"Quick replies that the pupil may use: {' | '.join(request.suggestions)}")
    return "\n\n".join(parts)
