"""The condition node."""

from lessonflow.engine.context.step_context import Outcome, StepContext
from lessonflow.workflow.expressions.syntax import ExpressionError
from lessonflow.workflow.expressions.template import evaluate_expression
from lessonflow.workflow.nodes import Condition


async def run_step(node: Condition, context: StepContext) -> Outcome:
    for branch, output in zip(node.branches, node.get_outputs(), strict=False):
        result = evaluate_expression(branch.if_, context.variables)
        if not isinstance(result, bool):
            raise ExpressionError(f"{branch.if_} gave {result!r}, which is neither true nor false.")
        if result:
            return Outcome(output.name, output.name)
    return Outcome("else", "else")
