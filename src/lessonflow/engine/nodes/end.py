"""The end node."""

from lessonflow.engine.context.step_context import Outcome, StepContext
from lessonflow.engine.events import RETURN
from lessonflow.workflow.nodes import End


async def run_step(node: End, context: StepContext) -> Outcome:
    return Outcome(RETURN if context.snapshot.frames else None, text=context.render_localized(node.message) or None)
