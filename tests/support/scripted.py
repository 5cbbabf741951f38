"""Scripted fake models, and builders of small workflows."""

import json
import re
import textwrap
from fractions import Fraction

import lessonflow as lf

CHAT_LOOP_NODES = """
    start: {type: start, next: talk}
    talk: {type: llm, prompt: Talk., wait: true, next: talk}
"""
GOALS = ["You can name the parts of a lever.", "You can use the law of the lever."]


def build_workflow(nodes, header=""):
    return lf.Workflow(f"format: 1\n{textwrap.dedent(header)}\nnodes:\n{textwrap.indent(textwrap.dedent(nodes), '  ')}")


class ScriptedModel:
    """A fake model with a response per node id: a value, a list that is consumed in order, or a function.

    Without a response for "watch", every watch returns "fine".
    """

    def __init__(self, **answers):
        self.answers, self.requests = answers, []

    def __call__(self, request):
        self.requests.append(request)
        if request.node == "watch" and "watch" not in self.answers:
            return dict.fromkeys(request.schema["properties"], "fine")
        answer = self.answers.get(request.node, f"{request.node} {self.nodes.count(request.node)}")
        if isinstance(answer, list):
            answer = answer.pop(0)
        if isinstance(answer, Exception):
            raise answer
        return answer(request) if callable(answer) else answer

    @property
    def nodes(self):
        return [request.node for request in self.requests]


def build_tool_call_reply(name, **arguments):
    return {"tool_calls": [{"name": name, "arguments": arguments}]}


def get_request_text(request):
    """Return the concatenated text of `request`."""
    return "\n".join(text for _, text in request.readable())


def respond_as_tutor(body):
    """Respond to a Lesson assistant request `body`, with the code fences and preambles that real models add.

    "levers" is a topic, "harder" changes the goals, "the fulcrum" is the right answer, and "alive" is a concern.
    """
    texts = [turn["content"] for turn in body["messages"]]
    prompt, last_message = texts[0], texts[-1]
    fields = body.get("response_format", {}).get("json_schema", {}).get("schema", {}).get("properties", {})
    if "wellbeing" in fields:
        return {"wellbeing": "concern" if "alive" in last_message.rpartition("latest message")[2] else "fine"}
    if "topic" in fields:
        has_topic = any("levers" in text for text in texts[1:])
        triage = {"topic": "levers" * has_topic, "level": "basic", "language": "English", "enough_info": has_topic}
        return f"Here is the triage:\n```json\n{json.dumps(triage | {'wish': 'plan'}, indent=2)}\n```"
    if "goals" in fields:
        return {"goals": [goal.replace("use", "derive") if "harder" in last_message else goal for goal in GOALS]}
    if "key" in fields:
        reply = "A lever obeys $F_1 r_1 = F_2 r_2$."
        return {"reply": reply, "question": "What does it turn on?", "key": "It turns on its fulcrum."}
    if "verdict" in fields:
        learner_reply = last_message.rpartition("reply: ")[2].lower()
        verdicts_by_keyword = {
            "the fulcrum": "correct",
            "skip": "skip",
            "stop": "stop",
            "hint": "stuck",
            "?": "question",
        }
        verdict = next(
            (verdict for keyword, verdict in verdicts_by_keyword.items() if keyword in learner_reply), "incorrect"
        )
        return f"<think>They wrote {{something}}.</think>{json.dumps({'verdict': verdict})}"
    if "sheet" in fields:
        sheet = [{"exercise": "Find the force.", "key": "It is 20 N."}] * _parse_requested_length(prompt, last_message)
        return {"reply": "Here are your exercises.", "sheet": sheet}
    if "marks" in fields:
        return {
            "action": "hand in",
            "marks": [{"mark": "correct", "mistake": ""}] * _parse_requested_length(prompt, last_message),
        }
    if "answer" in fields:
        options = fields["answer"]["enum"]
        return {"answer": next((option for option in options if option.lower() in last_message.lower()), options[1])}
    replies = {
        "has not begun": "Which topic, and at what level?",
        "a call for help": "Here is a hint: think of a seesaw. What does it turn on?",
        "your open question": "Good question! **Yes.** Now, what does it turn on?",
        "had all the hints": "It turns on its fulcrum.",
        "encouraging feedback": "Both are right.",
        "lesson is over": "Sure! Here is a summary:\n\n- A lever turns on its **fulcrum**.",
    }
    return next((reply for keyword, reply in replies.items() if keyword in prompt), "Hello there.")


def _parse_requested_length(*texts):
    """Parse the requested list length from the prompt, because some providers drop it from the schema."""
    return int(re.search(r"exactly (\d+) objects", "\n".join(texts))[1])


def run_tool_calls(*replies, header="", message="hi", workflow=None):
    """Run one step in which the model sends `replies`, and return the results of its tool calls."""
    workflow = workflow or build_workflow(CHAT_LOOP_NODES, header)
    run = workflow.start(ScriptedModel(talk=[*replies, "Done"]))
    run.send(message)
    return [call.result for call in run.steps.talk.tool_calls]


def build_outline_stage(stage_type, title, about="", items=None):
    """Return an outline stage in the model's output format. `items` maps each task to its answer."""
    item_records = [{"text": text, "answer": answer} for text, answer in (items or {}).items()]
    return {"source": title, "kind": stage_type, "title": title, "about": about, "items": item_records}


def solve_maths_practice(state):
    """Return the correct reply to each question of the Maths practice preset, by node id."""
    return {
        "percentage": str(state.percent * state.price // 100),
        "fractions": str(Fraction(1, state.parts) + Fraction(3, 2 * state.parts)),
        "decimals": f"0.{state.tenths}",
        "equation": f"x={state.x}",
        "brackets": f"{state.a * state.b} + {state.b}y",
        "units": f"{state.pieces * state.length / 100} m",
    }
