"""Measure studio startup and streaming latency in JupyterLab: PYTHONPATH=tests python tests/benchmarks/chat.py"""

import statistics
import tempfile
import time
from pathlib import Path

from editor import CLICK_BUTTON_SCRIPT, MEASURE_LATENCY_SCRIPT
from support.lab import Lab, launch_chromium
from support.provider import Provider, Stream
from support.studio import Chat, Editor

TOKEN_COUNT = 400
LONG_CHAT_CELL = """
import lessonflow as lf
flow = lf.Workflow("nodes: {start: {type: start, next: talk}, talk: {type: llm, prompt: Talk., wait: true, next: talk}}")
studio = lf.Studio(flow, model=lambda request: "A **lever** obeys $F_1 r_1 = F_2 r_2$. " + "word " * 90)
for turn in range(500):
    studio.run.send("word " * 20)
studio.run.model = "openai/gpt-4o-mini"
studio
"""
# Each token is the timestamp at which the provider sent it. Its delay ends when the frame that contains it is painted.
OBSERVE_TOKENS_SCRIPT = r"""log => {
    window.delays = new Map();
    new MutationObserver(() => {
        const last = [...log.querySelectorAll(".lf-streaming, .lf-assistant")].at(-1);
        const tokens = last.textContent.match(/\d{13}/g) ?? [];
        requestAnimationFrame(() => setTimeout(() => {
            for (const token of tokens) delays.has(token) || delays.set(token, Date.now() - token);
        }));
    }).observe(log, { subtree: true, childList: true, characterData: true });
}"""


def generate_tokens():
    for _ in range(TOKEN_COUNT):
        time.sleep(0.02)
        yield f"{time.time() * 1000:.0f} "


def measure_streaming(lab, page, provider):
    lab.open_notebook(page, "long.ipynb", LONG_CHAT_CELL).run_cell(0)
    chat = Chat(page)
    chat.send_message("Warm up", "Hello there.")
    for scenario in ("the latest 60 messages", "all 1,000 messages"):
        while scenario.startswith("all") and chat.get_button("Show earlier messages").count():
            chat.get_button("Show earlier messages").click()
            page.wait_for_timeout(2000)
        chat.log.evaluate(OBSERVE_TOKENS_SCRIPT)
        provider.queue.append(Stream(generate_tokens()))
        chat.send_message("Go on")
        page.wait_for_timeout(TOKEN_COUNT * 20 + 4000)
        delays_ms = sorted(
            page.evaluate("[...delays].filter(([token]) => token > Date.now() - 13000).map(([, d]) => d)")
        )
        summary = f"median {statistics.median(delays_ms):.0f} ms, 99% within {delays_ms[len(delays_ms) * 99 // 100]} ms"
        print(f"Showing {scenario}: {len(delays_ms)} of {TOKEN_COUNT} tokens, {summary}, slowest {delays_ms[-1]} ms")


def measure_startup(lab, browser, model):
    """Time the first render and the first edit, each run in a new kernel. The edit overlaps the model's warm-up."""
    timings_ms = []
    for index in range(5):
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        code = f"import lessonflow as lf\nlf.Studio(lf.load('lesson-assistant'), model={model!r})"
        lab.open_notebook(page, f"{model[:5]}{index}/open.ipynb", code)
        page.wait_for_timeout(2000)
        is_rendered_script = "cy.$('.card').length > 0 && document.querySelector('.lf-composer')"
        startup_ms = page.evaluate(
            MEASURE_LATENCY_SCRIPT, ["jupyterapp.commands.execute('notebook:run-cell')", is_rendered_script]
        )
        is_added_script = f"cy.$('.card').length > {Editor(page).evaluate_on_canvas("cy.$('.card').length")}"
        edit_ms = page.evaluate(MEASURE_LATENCY_SCRIPT, [CLICK_BUTTON_SCRIPT.format("Add Pass"), is_added_script])
        timings_ms.append((startup_ms, edit_ms))
        page.close()
        lab.stop_kernels()
    print(
        "{}: studio after {:.0f} ms, first edit {:.0f} ms".format(
            model, *map(statistics.median, zip(*timings_ms, strict=True))
        )
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, launch_chromium() as browser:
        provider = Provider()
        lab = Lab(Path(home), provider.environment)
        try:
            for model in ("openai/gpt-4o-mini", "local"):
                measure_startup(lab, browser, model)
            measure_streaming(lab, browser.new_page(viewport={"width": 1366, "height": 768}), provider)
        finally:
            lab.close()
