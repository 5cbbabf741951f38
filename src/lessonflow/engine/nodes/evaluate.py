"""The evaluate node."""

from lessonflow.engine.context.step_context import LimitError, Outcome, StepContext
from lessonflow.engine.llm.generate import generate_fields
from lessonflow.engine.llm.step_prompt import build_prompt, gather_step_resources, render_fields
from lessonflow.workflow.nodes import Evaluate


async def run_step(node: Evaluate, context: StepContext) -> Outcome:
    if context.run_counts.get(context.node, 0) - context.exempt_run_count >= node.max_iterations:
        if node.on_limit:
            return Outcome("on_limit")
        raise LimitError(
            f"This step has run {node.max_iterations} times, which is its limit (max_iterations). "
            "Retry to allow as many again."
        )
    resources = await gather_step_resources(node, context)
    prompt = build_prompt(node, context, resources, history=node.history, input_text=context.render(node.input))
    values = await generate_fields(context, prompt, render_fields(node.fields, context))
    return Outcome("next", values, list(values), cleared=[name for name in node.fields if name not in values])
