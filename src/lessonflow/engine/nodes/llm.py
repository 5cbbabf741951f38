"""The llm node."""

from dataclasses import replace
from typing import Any

from lessonflow.engine.context.step_context import Outcome, StepContext
from lessonflow.engine.llm.generate import generate_fields, generate_text
from lessonflow.engine.llm.step_prompt import build_prompt, gather_step_resources, mark_unread_citations, render_fields
from lessonflow.workflow.fields import FieldSpec
from lessonflow.workflow.nodes import Llm
from lessonflow.workflow.nodes.llm import REPLY

_REPLY = FieldSpec.model_construct(
    type="string", description="Your message to the user. They see this field and none of the others."
)
_REPLY_BEFORE_APPEND = FieldSpec.model_construct(type="string", description="Your message to the user.")


async def run_step(node: Llm, context: StepContext) -> Outcome:
    if context.answer is not None:
        return Outcome("next")
    prompt, streams = (
        build_prompt(node, context, await gather_step_resources(node, context), history=node.history),
        node.show == "chat",
    )
    if node.fields:
        fields = {REPLY: _REPLY_BEFORE_APPEND if node.append else _REPLY} | render_fields(node.fields, context)
        private = await generate_fields(context, prompt, fields, reply=REPLY, shown=streams)
        text = private.pop(REPLY).strip()
    else:
        text, private = await generate_text(context, prompt, context.stream if streams else None), {}
    displayed_text = mark_unread_citations(text, context)
    if node.append:
        full_text = _append_text(node, context, text, private)
        text, displayed_text = full_text, displayed_text + full_text.removeprefix(text)
    return Outcome(
        None if node.wait else "next",
        text,
        [node.save_as] if node.save_as else [],
        private,
        text=None if node.show == "hidden" else displayed_text,
        model_text=None if displayed_text == text else text,
        cleared=[name for name in node.fields if name not in private],
        folded=node.show == "folded",
    )


def _append_text(node: Llm, context: StepContext, reply: str, values: dict[str, Any]) -> str:
    """`reply` followed by `node.append`, unless the model has already ended the reply with that text."""
    snapshot = context.snapshot.apply_writes(values | ({node.save_as: reply} if node.save_as else {}), {})
    appended = replace(context, snapshot=snapshot).render_localized(node.append)
    is_repeated = f" {' '.join(reply.split())}".endswith(f" {' '.join(appended.split())}")
    return f"{reply}\n\n{appended}".strip() if appended and not is_repeated else reply
