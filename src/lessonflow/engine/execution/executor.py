"""Execute one node, and record the result as an event."""

import asyncio
import math
import time
from dataclasses import replace

from msgspec import structs

from lessonflow._util.ids import generate_id
from lessonflow._util.redaction import get_error_message
from lessonflow._util.surrogates import replace_surrogates
from lessonflow.engine.context.step_context import AGAIN, LimitError, Outcome, StepContext
from lessonflow.engine.events import CALL, RETURN, Points, StepEvent
from lessonflow.engine.inputs.input_request import InputRequest
from lessonflow.engine.nodes import BEHAVIOURS
from lessonflow.engine.state.request_codec import TextTable
from lessonflow.errors import WorkflowError
from lessonflow.languages import Phrase
from lessonflow.workflow.expressions.arithmetic import from_fraction, sum_exactly
from lessonflow.workflow.expressions.syntax import ExpressionError
from lessonflow.workflow.expressions.template import evaluate_expression
from lessonflow.workflow.nodes import Node
from lessonflow.workflow.nodes.base import ScoreRule

_STOPPED_MESSAGE = "Stopped before this step finished. Retry to go on."


def create_failure_event(node: str, cause: BaseException | str) -> StepEvent:
    if isinstance(cause, asyncio.CancelledError):
        return StepEvent(node=node, status="stopped", error=_STOPPED_MESSAGE)
    at_limit = isinstance(cause, LimitError)
    message = str(cause) if at_limit or isinstance(cause, str) else get_error_message(cause)
    return StepEvent(node=node, status="failed", error=replace_surrogates(message), at_limit=at_limit)


def get_input_request(node: Node, context: StepContext) -> InputRequest:
    """Return the input that `node` requests while it waits."""
    behaviour = BEHAVIOURS[node.type]
    return behaviour.get_input_request(node, context) if behaviour.get_input_request else InputRequest()


async def execute_node(node: Node, context: StepContext, texts: TextTable) -> tuple[StepEvent, BaseException | None]:
    """Return the step's event, and the exception if the step failed or was cancelled."""
    start_time, trace = time.perf_counter(), context.trace
    cause: BaseException | None = None
    try:
        event = _create_event(node, context, await BEHAVIOURS[node.type].run_step(node, context))
    except (Exception, asyncio.CancelledError) as error:
        event, cause = create_failure_event(context.node, error), error
        event.output = trace.replies[-1].text if trace.replies else None
    trace.write_to(event, texts)
    event.items, event.seconds = trace.items, round(time.perf_counter() - start_time, 4)
    return event, cause


def _create_event(node: Node, context: StepContext, outcome: Outcome) -> StepEvent:
    waits = outcome.exit is None and node.is_waiting_node()
    event = StepEvent(
        node=context.node,
        status="waiting" if waits else "done",
        message_id=None if outcome.text is None else generate_id(),
        text=outcome.text,
        model_text=outcome.model_text,
        carried=list(outcome.carried),
        folded=outcome.folded,
        shows=outcome.shows,
        output=None if outcome.output == outcome.text else outcome.output,
        output_fields=list(outcome.output_fields),
        wrote=outcome.wrote,
        exit=outcome.exit,
        loop=outcome.loop,
        is_private=node.is_private(),
        cleared=list(outcome.cleared),
        response=outcome.response,
        points=outcome.points,
        enters=outcome.enters,
        returns=outcome.returns,
    )
    event.next, is_complete = _follow_exit(node, context, outcome.exit)
    # A question's result is its answer. Any other node has its result before it waits.
    has_result = node.is_start or (context.answer is not None) == BEHAVIOURS[node.type].result_is_answer
    if is_complete and has_result and (node.get_computed_fields() or node.get_recorded_documents() or node.get_score()):
        _compute_and_record(node, context, outcome, event)
    if waits and (node.get_suggestions() or node.waits_for() != "message"):
        # Render the request now, so that a template error fails the step and not the client that displays it.
        get_input_request(
            node,
            replace(context, snapshot=context.snapshot.apply_step(event).apply_writes({}, context.trace.documents)),
        )
    if context.random.is_used:
        # A node that asks again, or is left and resumed, must draw the same values.
        is_unfinished = waits or (context.answer is not None and not is_complete)
        event.has_drawn, event.ends_draws = is_unfinished, not is_unfinished
    return event


def _follow_exit(node: Node, context: StepContext, exit: str | None) -> tuple[str | None, bool]:
    """Return the qualified name of the next node, and whether `node` has completed its work."""
    environment = context.environment
    if not exit or exit == AGAIN:
        return exit and context.node, not exit
    if exit == CALL and node.get_called_file():
        prefix = f"{context.node}/"
        return prefix + environment.root.scopes[prefix].definition.start_nodes[0], False
    if exit == RETURN and node.is_end:
        return context.snapshot.frames[-1].node, True
    if (output := next((output for output in node.get_outputs() if output.name == exit), None)) is None:
        raise WorkflowError(f'Outcome.exit is "{exit}", which is not an output of this {node.type} node.')
    return output.target and environment.prefix + output.target, output.completes_step


def _compute_and_record(node: Node, context: StepContext, outcome: Outcome, event: StepEvent) -> None:
    writes = dict(outcome.derived()) | event.wrote if outcome.derived else event.writes
    cleared = [*event.cleared, *(name for name in node.get_cleared_fields() if writes.get(name) is None)]
    snapshot = context.snapshot.apply_writes(writes, {}, cleared)
    if event.points:
        snapshot = structs.replace(snapshot, score=snapshot.score.add_points(event.points, event.response))
    context = replace(context, snapshot=snapshot)
    for name, expression in node.get_computed_fields().items():
        event.wrote[name] = value = evaluate_expression(expression, context.variables, name)
        context.snapshot = context.snapshot.apply_writes({name: value}, {})
    event.cleared = [name for name in event.cleared if name not in event.wrote]
    for title, template in node.get_recorded_documents().items():
        context.trace.documents[title] = context.render_localized(template)
    if rule := node.get_score():
        event.points = _add_rule_points(rule, context, event.points or Points(0, 0, is_model_judged=False))


def _add_rule_points(rule: ScoreRule, context: StepContext, earned: Points) -> Points:
    totals = []
    for expression, earlier_value in ((rule.points, earned.points), (rule.max_points, earned.max_points)):
        value = evaluate_expression(expression, context.variables) if expression.strip() else 0
        if type(value) not in (int, float) or not math.isfinite(value):
            raise ExpressionError(Phrase("run.scoreNotNumber", text=expression))
        totals.append(from_fraction(sum_exactly([earlier_value, value])))
    # A model's verdict can decide the points through a condition, without the rule reading it.
    follows_model = context.snapshot.has_model_output or bool(context.trace.replies or context.trace.items)
    return Points(totals[0], totals[1], earned.is_model_judged or follows_model)
