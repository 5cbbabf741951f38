"""Sample workflows and helpers that several modules under tests/workflow share."""

from pathlib import Path

import pytest

import lessonflow as lf
from lessonflow.workflow.definition import Definition
from lessonflow.workflow.editing.errors import EditError
from lessonflow.workflow.expressions.template import evaluate_expression
from lessonflow.workflow.nodes import NODE_CLASSES
from support.lab import ROOT

VALID_WORKFLOW = """
tools: [web_search]
variables: {hints: [a, b], sheet: {task: a, answer: b}}
nodes:
  id1: {type: start, label: Begin, next: id2}
  id2:
    type: evaluate
    label: Mark
    prompt: Mark.
    fields: {score: number, topic: string, level: {type: enum, values: [basic, advanced]}, rows: {type: list, fields: {who: string}}}
    next: id3
  id3: {type: condition, label: Good?, branches: [{if: state.score > 7, next: id4}], else: id5}
  id4: {type: llm, label: Praise, prompt: Praise., save_as: praise, next: id6}
  id5: {type: llm, label: Ask, prompt: Ask., wait: true, next: id2}
  id6: {type: choice, label: More?, question: More?, options: [{label: A hint, next: id7}, {label: Stop, next: id8}]}
  id7: {type: loop, label: Hints, items: state.hints, save_as: hint, next: id6, on_done: id8}
  id8: {type: review, label: Check, question: Right?, value: rows, on_yes: id9, on_no: id2}
  id9: {type: subagent, label: Each, items: state.rows, prompt: Go., next: id10}
  id10: {type: end, label: Bye}
  id11: {type: note, text: Mine}
  note: {type: note, text: Yours}
"""

SCHEMA_KEYS = {
    field.alias or name for part in (Definition, *NODE_CLASSES.values()) for name, field in part.model_fields.items()
}


def build_edited_workflow(path, value):
    lesson = lf.Workflow(VALID_WORKFLOW)
    lesson.set([int(part) if part.isdecimal() else part for part in path.split(".")], value)
    return lesson


TUTOR = """
instructions: You are a tutor for {{ state.age }}-year-olds.
variables:
  age: 13
  hints: [Look at the title., Read it again.]
  results: []
nodes:
  start: {type: start, wait: false, next: plan}
  plan:
    type: evaluate
    prompt: Plan.
    fields:
      questions: {type: list, length: 3, fields: {text: string, points: {type: number, minimum: 0, maximum: 5}}}
    next: agree
  agree: {type: review, question: Right?, value: questions, on_yes: each, on_no: plan}
  ask:
    type: llm
    prompt: "Ask: {{ state.question.text }}"
    fields: {key: string}
    compute:
      results: 'state.results + [{"asked": state.question.text, "key": state.key}]'
    suggestions: state.hints
    wait: true
    next: now
  each: {type: loop, items: state.questions, save_as: question, next: ask, on_done: end}
  now: {type: choice, question: Now?, save_as: wish, options: [{label: A hint, next: hint}, {label: Next, next: each}], on_other: ask}
  hint: {type: loop, items: state.hints, save_as: tip, restart_after: each, next: tell, on_done: each}
  tell: {type: message, text: "{{ state.tip }} {{ state.wish }}", wait: true, next: now}
  end: {type: end, message: "{{ state.results.map(r, r.asked) }}"}
"""

FORMAT_1_LESSON = (ROOT / "tests/formats/lesson-1.yaml").read_text(encoding="utf-8")

QUIZ = """
tools: [web_search]
mcp_servers: {atlas: {url: x}}
instructions: "{{ state.questions.map(q, q.text) }}"
variables:
  questions: [{text: Why?}]
nodes:
  start: {type: start, next: each}
  each: {type: loop, items: state.questions, save_as: question, restart_after: agree, next: ask, on_done: agree}
  ask: {type: llm, prompt: "{{ state.question.text }}", wait: true, without: [web_search, atlas], next: mark}
  mark:
    type: evaluate
    label: Mark
    prompt: Mark.
    fields: {score: number}
    record: {Marks: "{{ state.score }}"}
    next: tell
  tell: {type: message, label: Tell, text: "{{ state.score }} {{ documents.Marks }}", next: each}
  agree: {type: review, question: Again?, value: questions, on_yes: each, on_no: end}
  end: {type: end, message: '{{ "Marks" in documents ? documents["Marks"] : "" }}'}
"""


def list_errors(lesson):
    return [problem.message for problem in lesson.check() if problem.severity == "error"]


def capture_edit_error(edit, *arguments):
    with pytest.raises(EditError) as error_info:
        edit(*arguments)
    return str(error_info.value), {choice.label: choice for choice in error_info.value.choices}


def rename_everything(quiz):
    quiz.rename_key(["nodes", "mark", "record", "Marks"], "My marks")
    quiz.rename_field("questions.text", "words")
    quiz.rename_field_at(["variables", "questions"], "tasks")
    quiz.rename_field_at(["nodes", "each", "save_as"], "task")
    quiz.rename_field("score", "points")
    quiz.rename_node("agree", "again")
    quiz.rename_node("ask", "put")


COMMENTED_LESSON = """\
# A lesson of my own
format: 3
name:   Vægtstænger     # spaced as I like it
nodes:
    start: { type: start, next: triage }

    # Find the topic
    triage:
        type: evaluate
        prompt: |
            Find the topic.
            Be brief.

        fields:
            niveau: {type: enum, values: "basis, mellem"}
            tilstrækkelig_info: boolean
        next: enough
    enough:
        type: condition
        branches:
        - if: state.tilstrækkelig_info   # the usual case
          next: end
        else: ask
    ask: {type: llm, prompt: Which level?, wait: true, next: triage}
    end: {type: end, message: 'Bye'}
"""


def write_and_load(text=COMMENTED_LESSON, encoding="utf-8", name="lesson.yaml"):
    Path(name).write_bytes(text.encode(encoding))
    return lf.load(name)


def evaluate_with_state(expression, **state):
    return evaluate_expression(expression, {"state": state})
