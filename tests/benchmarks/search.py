"""Measure how often a step gets the page that answers a question: python tests/benchmarks/search.py BOOK [SET]

BOOK is a checkout of github.com/openstax/osbooks-introduction-sociology (Introduction to Sociology 3e, OpenStax,
CC BY-NC-SA 4.0). Its first nine chapters are laid out as pages of 32 lines, and given to an llm step as its document.
SET is `held_out` (the default) or `tuning`, from search_questions.yaml. A right page is one with the labelled paragraph.
The figure in brackets also requires a line of that paragraph. A third argument, `keywords`, turns off search by meaning.
"""

import json
import re
import sys
import tempfile
import textwrap
import time
from collections import defaultdict
from pathlib import Path

import yaml
from lxml import etree

import lessonflow as lf
from lessonflow.files import search
from lessonflow.models.function import FunctionModel

FIRST_MODULE, END_MODULE = "m90141", "m90187"
LINE_LENGTH, LINES_PER_PAGE = 95, 32
OMITTED_SECTIONS = {"references", "section-summary", "further-research", "section-quiz", "short-answer"}
PROMPT = (
    "You are a friendly tutor for first-year students. Answer the student's question from the course reader, in plain "
    "words and in at most five sentences. Give an example from everyday life, name the page that you used, and end with "
    "one short question that checks their understanding. If the reader does not say, tell them so."
)
FOLLOW_UPS = ["Can you give me an example?", "why?", "I still don't understand, can you say it more simply"]


def build_pages(book):
    """Return the text by page name, and the page number and text of each paragraph's lines by its module and id."""
    collection = etree.parse(next((book / "collections").glob("*.xml")))
    modules = [module.get("document") for module in collection.iter("{*}module")]
    lines, paragraph_pages = [], defaultdict(set)
    for module in modules[modules.index(FIRST_MODULE) : modules.index(END_MODULE)]:
        for element in etree.parse(book / "modules" / module / "index.cnxml").iter("{*}title", "{*}para"):
            if any(parent.get("class") in OMITTED_SECTIONS for parent in element.iterancestors()):
                continue
            for line in textwrap.wrap(" ".join("".join(element.itertext()).split()), LINE_LENGTH):
                paragraph_pages[module, element.get("id")].add((len(lines) // LINES_PER_PAGE + 1, line))
                lines.append(line)
    starts = range(0, len(lines), LINES_PER_PAGE)
    pages = {
        f"page {number}": "\n".join(lines[start : start + LINES_PER_PAGE]) for number, start in enumerate(starts, 1)
    }
    return pages, paragraph_pages


class PageRecorder(FunctionModel):
    """Stands in for a model with `window` tokens, and records the pages in its last request."""

    def __init__(self, window):
        super().__init__(self.record_pages)
        self.window, self.pages, self.text = window, set(), ""

    def record_pages(self, request):
        self.text = "".join(request.context)
        self.pages = set(map(int, re.findall(r"\[reader\.book, page (\d+)\]", self.text)))
        return "Noted."

    async def get_capabilities(self):
        return (await super().get_capabilities())._replace(context_window=self.window)


def measure_recall(flow, window, conversations):
    """Return how often a conversation, a list of messages and a paragraph's lines, ends with its page and a line."""
    model, page_count, line_count = PageRecorder(window), 0, 0
    for messages, lines in conversations:
        run = flow.start(model, ":memory:")
        for message in messages:
            run.send(message)
        page_count += any(page in model.pages for page, _ in lines)
        line_count += any(line in model.text for _, line in lines if len(line) > LINE_LENGTH / 2)
    return f"{page_count / len(conversations):.0%} ({line_count / len(conversations):.0%})"


def create_workflow(directory, prompt):
    nodes = {
        "start": {"type": "start", "next": "answer"},
        "answer": {"type": "llm", "prompt": prompt, "wait": True, "next": "answer"},
    }
    path = directory / "tutor.yaml"
    path.write_text(yaml.safe_dump({"documents": ["reader.book"], "watch": {}, "nodes": nodes}))
    return lf.load(path)


def main(book, set_name="held_out", method=""):
    if method == "keywords":
        search.load_encoder = lambda **_: None
    pages, paragraph_pages = build_pages(Path(book))
    rows = yaml.safe_load(Path(__file__).with_name("search_questions.yaml").read_text())[set_name]
    lf.register_reader(".book", json.loads)
    print(f"{len(pages)} pages, {len(rows)} paragraphs, {set_name}\n")
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "reader.book").write_text(json.dumps(pages))
        flow, start_time = create_workflow(Path(name), PROMPT), time.perf_counter()
        measure_recall(flow, 32_000, [(["Hello"], set())])
        print(f"The first message, which builds the index: {time.perf_counter() - start_time:.1f} s\n")
        print("| Window | The question | In the book's terms | In a learner's words |\n|---|---|---|---|")
        situations = {
            "Alone": lambda index, column: [rows[index][column]],
            "After one on another topic": lambda index, column: [rows[index - 1][column], rows[index][column]],
            "With a follow-up": lambda index, column: [rows[index][column], FOLLOW_UPS[index % len(FOLLOW_UPS)]],
        }
        for window in (32_000, 8_192):
            for situation, get_messages in situations.items():
                recalls = [
                    measure_recall(
                        flow,
                        window,
                        [
                            (get_messages(index, column), paragraph_pages[row[0], row[1]])
                            for index, row in enumerate(rows)
                        ],
                    )
                    for column in (2, 3)
                ]
                print(f"| {window:,} | {situation} | {recalls[0]} | {recalls[1]} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
