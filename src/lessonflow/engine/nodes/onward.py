"""The start and pass nodes."""

from lessonflow.engine.context.step_context import Outcome, StepContext
from lessonflow.workflow.nodes import Pass, Start


async def run_step(node: Start | Pass, context: StepContext) -> Outcome:
    return Outcome("next")
