"""A small workflow, its cases and a model, for tests of `lessonflow.evaluate`."""

import re

import lessonflow as lf
from support.scripted import CHAT_LOOP_NODES, build_workflow

NODES = """
    start: {type: start, next: mark}
    mark: {type: evaluate, prompt: Mark., fields: {score: number}, next: again}
    again: {type: approval, question: Again?, on_yes: mark, on_no: end}
    end: {type: end}
"""
CASES = [{"message": text, "expected.score": 1} for text in "ab"]


def run_study(cases=CASES, model=lambda _: {"score": 1}, node="mark", **options):
    return lf.evaluate(build_workflow(NODES), node, cases, **{"models": [model]} | options)


class ConstantModel:
    def __init__(self, score, version=None):
        self.score, self.call_count = score, 0
        if version:
            self.version = version

    def __call__(self, request):
        self.call_count += 1
        return {"score": self.score}


def parse_reply_number(text):
    return int(re.search(r"Reply (\d+)", text)[1])


def create_judge(get_verdict):
    """A judge whose boolean or rating is a function of the number in the reply."""

    async def judge(request):
        verdict = get_verdict(parse_reply_number(request.input))
        return {"reason": "So.", "met": "yes" if verdict else "no", "rating": str(verdict)}

    return judge


def evaluate_tutor(case_count, failing_numbers=(), **options):
    """Judge a tutor whose reply is "Reply N", where N is the case's number plus the prompt."""

    async def tutor(request):
        if (number := int(request.messages[-1]["content"])) in failing_numbers:
            raise ValueError("down")
        return f"Reply {number + int(request.prompt)}"

    cases = [{"message": number, "question": number // 10} for number in range(case_count)]
    flow = build_workflow(CHAT_LOOP_NODES.replace("Talk.", "'0'"))
    return lf.evaluate(flow, "talk", cases, **{"models": [tutor], "rubrics": ["guides"]} | options)
