"""Grading: the mark node, rubrics, mark sheets and their exports. Importing the package registers the node."""

from lessonflow.engine import register_node_type
from lessonflow.grading import step
from lessonflow.grading.marks import Marks
from lessonflow.grading.node import Mark
from lessonflow.grading.validators import GradesValidator, RubricValidator, SheetValidator

__all__ = ["Marks"]

register_node_type(
    Mark,
    step.run_step,
    run_item=step.run_item,
    get_item_inputs=step.get_item_inputs,
    validators={"rubric": RubricValidator(), "grades": GradesValidator(), "marks": SheetValidator()},
)
