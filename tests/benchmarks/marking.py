"""The latency of reviewing marks: python tests/benchmarks/marking.py [--browser] [LEARNER_COUNT ...]

Each learner has 60 words for each of 5 questions, which have 20 criteria. A decision is timed until the next answer
and the estimate are ready. The model is a function. With
--browser, the screen is timed in JupyterLab too: from the click or the key to the frame that shows Python's answer.
"""

import os
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import lessonflow as lf
from lessonflow._util import background
from lessonflow.chat.author_session import AuthorSession
from lessonflow.chat.protocol import find_action, to_json
from support.examiner import approve_rubric, create_names, create_reply, start_grading_run, write_question_table

WORDS = [f"word{letter}" for letter in "abcdefghijklmnopqrst"]
RUBRIC = [
    {"question": str(1 + index // 4), "criterion": f"Explains in their own words what is meant by {word}", "points": 2}
    | {"levels": []}
    for index, word in enumerate(WORDS)
]
MEASURE_UNTIL_SCRIPT = """([act, done]) => new Promise(resolve => {
    const startTime = performance.now(), before = document.querySelector(".lf-review-card");
    eval(act);
    const poll = () => eval(done) ? setTimeout(() => resolve(performance.now() - startTime)) : requestAnimationFrame(poll);
    requestAnimationFrame(poll);
})"""


def fake_model(request):
    return create_reply(request.prompt, request.input, request.schema, RUBRIC, [])


def generate_answers(learner_count):
    rng = random.Random(0)

    vocabulary = (Path(__file__).parents[2] / "docs/grading.md").read_text().split()
    vocabulary = [word for word in vocabulary if word.isalpha()]

    def generate_answer(question_index):
        return " ".join(rng.choices(vocabulary, k=58) + rng.sample(WORDS[4 * question_index :][:4], 2))

    names = [
        f"{name}{'a' * (index // 300)}" for index, name in enumerate(create_names(300) * (learner_count // 300 + 1))
    ]
    return {name: list(map(generate_answer, range(5))) for name in names[:learner_count]}


def time_call(function):
    start_time = time.perf_counter()
    return function(), (time.perf_counter() - start_time) * 1000


def measure_python(learner_count):
    run = start_grading_run(
        write_question_table("class.csv", generate_answers(learner_count)), fake_model, store=".lessonflow/runs.db"
    )
    timings = {"marking": time_call(lambda: approve_rubric(run))[1]}
    run.close()
    run, timings["resuming"] = time_call(lambda: lf.resume(run.id, model=fake_model))
    session = AuthorSession(run, is_borrowed=False)

    async def build_views():
        return session.build_views()

    def call_action(name, *arguments):
        """Call the action, serialize its result and rebuild the views, as a widget does."""
        to_json(result := background.run_blocking(find_action(session.get_actors(), name)(1, *arguments)))
        background.run_blocking(build_views())
        return result

    def decide(item, level):
        return call_action("_set_level_and_advance", item.index, item.criterion, level)[1]

    item, timings["opening"] = time_call(lambda: call_action("_get_next_review", 0))
    durations = []
    for level in ["correct", "incorrect", "partly correct, 1 of 2"] * 8:
        item, duration = time_call(lambda item=item, level=level: decide(item, level))
        durations.append(duration)
    timings["a decision"], timings["the slowest decision"] = statistics.median(durations), max(durations)
    timings["gradebook"] = time_call(lambda: lf.Marks(run).export_gradebook("marks.xlsx"))[1]
    run.close()
    return run.id, timings


def measure_browser(lab, browser, run_id):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    code = f'import lessonflow as lf\nlf.Chat(lf.resume("{run_id}", model="rehearsal"))'
    lab.open_notebook(page, f"{Path.cwd().name}/marks.ipynb", code).run_cell(0)
    page.get_by_role("button", name="Check the marks").wait_for(timeout=90_000)
    click = 'document.querySelector(".lf-marks-card .lf-primary").click()'
    opening = page.evaluate(MEASURE_UNTIL_SCRIPT, [click, 'document.querySelector(".lf-criterion")'])
    changed = 'document.querySelector(".lf-review-card") !== before'
    edits = []
    for key in "13" * 20:
        press = f'document.querySelector(".lf-criterion").dispatchEvent(new KeyboardEvent("keydown", {{key: "{key}"}}))'
        edits.append(page.evaluate(MEASURE_UNTIL_SCRIPT, [press, changed]))
        page.wait_for_timeout(150)
    page.close()
    lab.stop_kernels()
    return {"opening on screen": opening, "a decision on screen": statistics.median(edits)}


def measure_sizes(sizes, root, measure_in_browser=None):
    for learner_count in sizes:
        (root / str(learner_count)).mkdir()
        os.chdir(root / str(learner_count))
        run_id, timings = measure_python(learner_count)
        timings |= measure_in_browser(run_id) if measure_in_browser else {}
        print(
            f"{learner_count} learners:", ", ".join(f"{name} {ms:,.1f} ms" for name, ms in timings.items()), flush=True
        )


if __name__ == "__main__":
    sizes = [int(word) for word in sys.argv[1:] if word.isdecimal()] or [30, 300]
    with tempfile.TemporaryDirectory() as directory:
        if "--browser" not in sys.argv:
            measure_sizes(sizes, Path(directory))
            sys.exit()
        from support.lab import Lab, launch_chromium

        lab = Lab(Path(directory), {})
        try:
            with launch_chromium() as browser:
                measure_sizes(sizes, lab.root, lambda run_id: measure_browser(lab, browser, run_id))
        finally:
            lab.close()
