"""From a lesson plan to a workflow. A model fills in an outline, and code builds the graph from it."""

from lessonflow import models
from lessonflow._util import background
from lessonflow.drafting.graph import build
from lessonflow.drafting.outlining import Item, Outline, Plan, Stage, outline
from lessonflow.engine import Workflow

__all__ = ["Item", "Outline", "Stage", "build", "draft", "outline"]


def draft(text_or_file: Plan | Outline, model: models.ModelChoice = None, *, language: str | None = None) -> Workflow:
    """A workflow from the description of an activity, a file with a lesson plan, or an outline. It has no file yet.

    `language` is by default that of the plan.
    """
    if not isinstance(text_or_file, Outline):
        text_or_file = background.run_blocking(outline(text_or_file, model, language))
    return Workflow(build(text_or_file))
