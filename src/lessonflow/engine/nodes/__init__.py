"""The behaviour of the built-in node types, and their registration. `lessonflow.grading` registers the mark node."""

from lessonflow.engine.nodes import (
    approval,
    choice,
    condition,
    end,
    evaluate,
    form,
    llm,
    loop,
    message,
    onward,
    review,
    subagent,
    subworkflow,
)
from lessonflow.engine.nodes.question import step as question
from lessonflow.engine.nodes.registry import BEHAVIOURS, register_node_type
from lessonflow.workflow import nodes

__all__ = ["BEHAVIOURS", "register_node_type"]

register_node_type(nodes.Start, onward.run_step, can_speculate=True)
register_node_type(nodes.Llm, llm.run_step, get_input_request=message.get_input_request, can_speculate=True)
register_node_type(nodes.Message, message.run_step, get_input_request=message.get_input_request, can_speculate=True)
register_node_type(nodes.Evaluate, evaluate.run_step, can_speculate=True, is_predictable=True)
register_node_type(nodes.Condition, condition.run_step, can_speculate=True)
for _node_class, _module in (
    (nodes.Question, question),
    (nodes.Choice, choice),
    (nodes.Approval, approval),
    (nodes.Form, form),
    (nodes.Review, review),
):
    register_node_type(
        _node_class,
        _module.run_step,
        get_input_request=_module.get_input_request,
        result_is_answer=True,
        can_speculate=True,
    )
register_node_type(nodes.Loop, loop.run_step, can_speculate=True)
register_node_type(
    nodes.Subagent, subagent.run_step, run_item=subagent.run_item, get_item_inputs=subagent.get_item_inputs
)
register_node_type(nodes.Subworkflow, subworkflow.run_step, can_speculate=True)
register_node_type(nodes.Pass, onward.run_step, can_speculate=True)
register_node_type(nodes.End, end.run_step, can_speculate=True)
register_node_type(nodes.Note)
