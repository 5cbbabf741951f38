import asyncio
import json
from contextlib import contextmanager

import lessonflow as lf
from contenders.work import ITEM_SECONDS, MAX_CONCURRENCY, build_grade, evaluate_chat, generate_reply, grade_item

CHAT_WORKFLOW = """
nodes:
  start: {type: start, next: triage}
  triage:
    type: evaluate
    prompt: Is the learner done?
    fields: {done: boolean, score: number}
    max_iterations: 100000
    next: route
  route: {type: condition, branches: [{if: state.done && state.score > 7, next: end}], else: teach}
  teach: {type: llm, prompt: "Teach. The score is {{ state.score }}.", wait: true, next: triage}
  end: {type: end}
"""
ITEMS_WORKFLOW = """
nodes:
  start: {type: start, next: each}
  each:
    type: subagent
    items: message
    prompt: "Mark the work of {{ item.name }}."
    fields: {mark: number, feedback: string}
    max_parallel: MAX_CONCURRENCY
    save_as: results
    next: end
  end: {type: end}
""".replace("MAX_CONCURRENCY", str(MAX_CONCURRENCY))


def answer_request(request):
    return (evaluate_chat if request.schema else generate_reply)(request.messages)


async def answer_inline(request):
    """Called in line, as the other libraries call their functions. A plain function gets a thread."""
    return answer_request(request)


async def grade_inline(request):
    await asyncio.sleep(ITEM_SECONDS)
    return build_grade(request.messages)


@contextmanager
def open_conversation(store, plain=False):
    with lf.Workflow(CHAT_WORKFLOW).start(answer_request if plain else answer_inline, store) as run:
        yield lambda text: run.send(text)[0].text


def process_items(store, learners, plain=False):
    with lf.Workflow(ITEMS_WORKFLOW).start(
        (lambda request: grade_item(request.messages)) if plain else grade_inline, store
    ) as run:
        run.send(json.dumps(learners))
        return run.state.results
