"""Model access for node types from other packages."""

from lessonflow.engine.context.step_context import StepContext
from lessonflow.engine.llm import generate
from lessonflow.engine.llm.prompt import Prompt


async def generate_text(context: StepContext, prompt: str, *, history: int | None = None) -> str:
    """Return the reply of the run's model to `prompt`. The step records the request and its usage.

    Args:
        context: The context that `run_step` was called with.
        prompt: The instructions, already rendered.
        history: How many of the latest chat messages to send. None sends all.
    """
    settings = context.environment.definition.model_settings.to_dict()
    return await generate.generate_text(context, Prompt(prompt, history=history, settings=settings))
