"""Bytes received and time to first paint for a first and a second studio in JupyterLab.

Usage: PYTHONPATH=tests python tests/benchmarks/widget_loading.py [--rounds N] [SOURCE_DIRECTORY ...]
Each SOURCE_DIRECTORY is the built `src` of a checkout. The rounds alternate between them.
"""

import argparse
import statistics
import tempfile
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path

from support.lab import ROOT, Lab, launch_chromium

STUDIO = 'lf.Studio("blank", model="rehearsal")'
COUNT_BYTES = """
window.receivedBytes = 0;
window.WebSocket = class extends WebSocket {
    constructor(...args) {
        super(...args);
        this.addEventListener("message", ({ data }) => (receivedBytes += data.byteLength ?? data.length));
    }
};
"""
MEASURE_CELL = """async (index) => {
    const notebook = jupyterapp.shell.currentWidget.content;
    notebook.activeCellIndex = index;
    const [startBytes, startTime] = [receivedBytes, performance.now()];
    jupyterapp.commands.execute("notebook:run-cell");
    const isRendered = (selector) => notebook.widgets[index].node.querySelector(selector);
    while (![".lf-canvas canvas", ".lf-composer"].every(isRendered)) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return [(receivedBytes - startBytes) / 1000, performance.now() - startTime];
}"""


def measure_studios(lab, context, name):
    """Return (kilobytes, milliseconds) for each of two studios, in a new page and a new kernel."""
    with context.new_page() as page:
        page.add_init_script(COUNT_BYTES)
        notebook = lab.open_notebook(page, name, STUDIO, STUDIO)
        notebook.run_python("import lessonflow as lf; lf.Studio")  # Excludes the imports from the measurement.
        measurements = [page.evaluate(MEASURE_CELL, index) for index in range(2)]
    lab.stop_kernels()
    return measurements


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("source_directories", nargs="*", default=[str(ROOT / "src")])
    arguments = parser.parse_args()
    samples = defaultdict(list)
    with ExitStack() as stack:
        context = stack.enter_context(launch_chromium()).new_context(viewport={"width": 1366, "height": 1600})
        labs = {}
        for directory in arguments.source_directories:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            labs[directory] = stack.enter_context(closing(Lab(home, {"PYTHONPATH": str(Path(directory).absolute())})))
        for round_index in range(arguments.rounds):
            for directory, lab in labs.items():
                for index, measurement in enumerate(measure_studios(lab, context, f"{round_index}.ipynb")):
                    samples[directory, index + 1].append(measurement)
    for (directory, number), measurements in samples.items():
        kilobytes, milliseconds = zip(*measurements, strict=True)
        times = ", ".join(f"{value:.0f}" for value in milliseconds)
        print(f"{directory}, studio {number}: {statistics.median(kilobytes):.0f} KB, first paint after {times} ms")


if __name__ == "__main__":
    main()
