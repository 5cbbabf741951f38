"""The subworkflow node. It has one step for the call, and one for the return."""

from collections.abc import Mapping
from typing import Any

from lessonflow.engine.context.step_context import Outcome, StepContext
from lessonflow.engine.events import CALL
from lessonflow.workflow.expressions.template import evaluate_expression
from lessonflow.workflow.nodes import Subworkflow


async def run_step(node: Subworkflow, context: StepContext) -> Outcome:
    """An input or an output that is null leaves its field without a value."""
    frames, prefix = context.snapshot.frames, f"{context.node}/"
    if not (frames and frames[-1].node == context.node and (end_node := frames[-1].end_node)):
        initial_memory = context.environment.root.scopes[prefix].definition.variables | _evaluate_all(
            node.inputs, context
        )
        return Outcome(CALL, enters={name: value for name, value in initial_memory.items() if value is not None})
    values, end_node = _evaluate_all(node.outputs, context), end_node.removeprefix(prefix)
    context.snapshot = context.snapshot.leave_frame()
    return Outcome(
        node.get_exit_output(end_node),
        end_node,
        wrote={name: value for name, value in values.items() if value is not None},
        cleared=[name for name, value in values.items() if value is None],
        returns=True,
    )


def _evaluate_all(expressions: Mapping[str, str], context: StepContext) -> dict[str, Any]:
    variables = context.variables
    return {name: evaluate_expression(expression, variables, name) for name, expression in expressions.items()}
