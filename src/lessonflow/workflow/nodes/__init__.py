"""The schemas of the built-in node types. `engine/nodes` registers each with its behaviour."""

from lessonflow.workflow.expressions.source import ExpressionSource, KeyPath
from lessonflow.workflow.nodes.approval import Approval
from lessonflow.workflow.nodes.base import ExecutableNode, Node, Output, WaitsFor
from lessonflow.workflow.nodes.choice import Choice
from lessonflow.workflow.nodes.condition import Condition
from lessonflow.workflow.nodes.custom import CustomNode, UnknownNode
from lessonflow.workflow.nodes.end import End
from lessonflow.workflow.nodes.evaluate import Evaluate
from lessonflow.workflow.nodes.form import Form
from lessonflow.workflow.nodes.llm import Llm
from lessonflow.workflow.nodes.loop import Loop
from lessonflow.workflow.nodes.message import Message
from lessonflow.workflow.nodes.note import Note
from lessonflow.workflow.nodes.pass_ import Pass
from lessonflow.workflow.nodes.question import Question
from lessonflow.workflow.nodes.registry import NODE_CLASSES
from lessonflow.workflow.nodes.review import Review
from lessonflow.workflow.nodes.start import Start
from lessonflow.workflow.nodes.subagent import Subagent
from lessonflow.workflow.nodes.subworkflow import Subworkflow

__all__ = [
    "NODE_CLASSES",
    "Approval",
    "Choice",
    "Condition",
    "CustomNode",
    "End",
    "Evaluate",
    "ExecutableNode",
    "ExpressionSource",
    "Form",
    "KeyPath",
    "Llm",
    "Loop",
    "Message",
    "Node",
    "Note",
    "Output",
    "Pass",
    "Question",
    "Review",
    "Start",
    "Subagent",
    "Subworkflow",
    "UnknownNode",
    "WaitsFor",
]
