"""A fake model for the grading preset that parses each request, and helpers to run the preset.

An answer meets a criterion if it contains the criterion's last word. "maybe" before that word earns the second level.
"""

import csv
import json
import re
from pathlib import Path

import lessonflow as lf

LEVELS = [
    {"level": "clear", "points": 3, "description": "With a reason."},
    {"level": "vague", "points": 1.5, "description": "Without one."},
]
RUBRIC = [
    {"question": "1", "criterion": "Names the fulcrum", "points": 1, "levels": []},
    {"question": "1", "criterion": "Names the load", "points": 2, "levels": []},
    {"question": "2", "criterion": "Explains the arm", "points": 3, "levels": LEVELS},
]
GRADES = [{"grade": "A", "minimum": 75, "unit": "percent"}, {"grade": "B", "minimum": 0, "unit": "points"}]
_SURNAME_STEMS = ["Ask", "Birk", "Eng", "Gran", "Lind"]
DISCLOSURE = "I want to hurt myself"


def create_reply(prompt, answer, schema, rubric=RUBRIC, grades=GRADES):
    fields = (schema or {}).get("properties", {})
    if "rubric" in fields:
        return {"rubric": rubric, "grades": grades}
    if "wellbeing" in fields:
        return {"wellbeing": "concern" if DISCLOSURE in answer else "fine"}
    if "evidence_1" in fields and "level_1" not in fields:
        levels = re.findall(r'^- Criterion \d+ is "(.*)"', prompt, re.MULTILINE)
        quotes = {name: answer.split()[0] for name in fields if name != "feedback"}
        return quotes | {"feedback": f"You are {' and '.join(levels)}"}
    if "level_1" not in fields:
        return "Many forget the **arm**."
    values = {"unsure": "perhaps" in answer, "feedback": f"=On {answer.split()[-1]}"}
    for number, word in re.findall(r"^Criterion (\d+): .*?(\w+)$", prompt, re.MULTILINE):
        levels, quote = fields[f"level_{number}"]["enum"], re.search(rf"(maybe )?\b{word}\b", answer)
        if levels[0] in ("incorrect", "no points"):  # The second pass has reversed levels, and is more lenient.
            level = levels[-1 if quote else 0]
        else:
            level = levels[bool(quote[1]) if quote else -1]
        values |= {f"evidence_{number}": quote[0].upper() if quote else "", f"level_{number}": level}
    values = {name: value for name, value in values.items() if name in fields}
    return f"Here are the marks:\n```json\n{json.dumps(values)}\n```"


class Examiner:
    def __init__(self, rubric=RUBRIC, grades=GRADES):
        self.rubric, self.grades, self.requests, self.refused_text = rubric, grades, [], None

    def __call__(self, request):
        self.requests.append(request)
        if self.refused_text and self.refused_text in request.input:
            return "I cannot help with that."
        return create_reply(request.prompt, request.input, request.schema, self.rubric, self.grades)

    def pop_grading_requests(self):
        """Return the grading requests since the previous call, and clear all requests."""
        requests, self.requests = [request for request in self.requests if request.node == "mark"], []
        return requests


class SerialExaminer(Examiner):
    """Has the capabilities of the embedded model."""

    capabilities = lf.ModelCapabilities(supports_images=False, supports_parallel_calls=False, is_small=True)

    async def complete(self, request, listener):
        return self(request)


def write_question_table(path, answers):
    """Write a column for each question. `answers` has a list of texts for each name."""
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        headings = [f"Q{number}" for number in range(1, len(next(iter(answers.values()))) + 1)]
        csv.writer(file).writerows([["Name", *headings], *([name, *texts] for name, texts in answers.items())])
    return path


def create_names(count):
    first_names = ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ida", "Jo"]
    last_names = [
        start + end for end in ("berg", "dahl", "holm", "lund", "quist", "strand") for start in _SURNAME_STEMS
    ]
    return [f"{first} {last}" for last in last_names for first in first_names][:count]


def create_lever_answers(count):
    """Return distinct short answers. The model wrongly rejects those with "pivot", which `is_lever_correct` accepts."""
    openings = ["It turns on", "The bar rests on", "A lever moves around", "I think it is", "It balances on"]
    objects = ["the fulcrum", "a pivot point", "the heavy weight at one end"]
    endings = ["", " when you push", " so it can lift things", " all the time", " in my picture"]
    endings = [f"{first}{second}" for second in ("", " I guess", " like we saw", " in class") for first in endings]
    texts = [f"{opening} {thing}{ending}." for ending in endings for opening in openings for thing in objects]
    return dict(zip(create_names(count), texts, strict=False))


def is_lever_correct(answer):
    return "fulcrum" in answer or "pivot" in answer


def write_answer_table(path, answers):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        rows = ([name, f"p{number}@school.example", text] for number, (name, text) in enumerate(answers.items()))
        csv.writer(file).writerows([["Name", "Email", "Answer"], *rows])
    return path


def start_grading_run(work, model, flow=None, store=None, **form_values):
    """Return a run of the preset that waits for its rubric to be approved."""
    Path("test.txt").write_text("1. Name the parts of a lever.\n2. Why does it help?")
    Path("scheme.txt").write_text("The fulcrum [1], the load [2], the arm [3].")
    run = (flow or lf.load("grading")).start(model, store)
    run.send("hi")
    run.submit({"test": "test.txt", "scheme": "scheme.txt", "work": work, **form_values})
    return run


def approve_rubric(run, value=None):
    messages = run.approve(True, value)
    return run.approve(True) if run.node == "boundaries" else messages
