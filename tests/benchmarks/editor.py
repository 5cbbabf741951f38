"""Measure canvas latency in JupyterLab and Chromium: PYTHONPATH=tests python tests/benchmarks/editor.py"""

import statistics
import tempfile
from pathlib import Path

from support.lab import Lab, launch_chromium
from support.studio import Editor

# Returns the milliseconds from evaluating `action` until the first frame after `condition` becomes true.
MEASURE_LATENCY_SCRIPT = """async ([action, condition]) => {
    const waitForFrame = () => new Promise(requestAnimationFrame);
    const getCytoscape = () => document.querySelector(".lf-canvas")?._cyreg?.cy;
    const previousCy = getCytoscape(), startTime = performance.now();
    eval(action);
    for (let cy; !((cy = getCytoscape()) && eval(condition)); ) {
        if (performance.now() - startTime > 60_000) throw new Error(`Timed out waiting for: ${condition}`);
        await new Promise(resolve => setTimeout(resolve));
    }
    await waitForFrame();
    await new Promise(resolve => setTimeout(resolve));
    return performance.now() - startTime;
}"""
CLICK_BUTTON_SCRIPT = "document.querySelector('.lf-editor [aria-label=\"{}\"]').click()"


def generate_workflow(node_count):
    """Return the YAML of a chain of five-node loops, padded with notes to `node_count` nodes."""
    lines = ["nodes:", "  start: {type: start, next: mark0}"]
    loop_count = (node_count - 2) // 5
    for i in range(loop_count):
        lines += [
            f"  mark{i}:\n    type: evaluate\n    prompt: Mark answer {i}.\n    fields:\n      score{i}: number\n    next: route{i}",
            f"  route{i}: {{type: condition, branches: [{{if: state.score{i} > 7, next: sum{i}}}], else: help{i}}}",
            f"  help{i}: {{type: llm, prompt: 'Help at {{{{ state.score{i} }}}}.', wait: true, next: mark{i}}}",
            f"  sum{i}: {{type: llm, prompt: Sum up part {i}., next: go{i}}}",
            f"  go{i}: {{type: approval, question: Go on?, on_no: sum{i}, on_yes: {f'mark{i + 1}' if i + 1 < loop_count else 'end'}}}",
        ]
    lines += [f"  note{i}: {{type: note, text: A note}}" for i in range(node_count - 2 - 5 * loop_count)]
    return "\n".join([*lines, "  end: {type: end}", ""])


def measure_editor(lab, page, node_count):
    (lab.root / f"{node_count}.yaml").write_text(generate_workflow(node_count))
    notebook = lab.open_notebook(
        page, f"{node_count}.ipynb", f'import lessonflow as lf\nlf.Studio("{node_count}.yaml")'
    )
    run_cell_script = "jupyterapp.commands.execute('notebook:run-cell')"
    paint_times_ms = []
    for _ in range(6):
        paint_times_ms.append(
            page.evaluate(
                MEASURE_LATENCY_SCRIPT, [run_cell_script, f"cy !== previousCy && cy.$('.card').length === {node_count}"]
            )
        )
        page.wait_for_timeout(1000)
    edit_times_ms = {"add a node": [], "undo": []}
    for _ in range(9):
        for name, button, expected_count in (("add a node", "Add Pass", node_count + 1), ("undo", "Undo", node_count)):
            edit_times_ms[name].append(
                page.evaluate(
                    MEASURE_LATENCY_SCRIPT,
                    [CLICK_BUTTON_SCRIPT.format(button), f"cy.$('.card').length === {expected_count}"],
                )
            )
            page.wait_for_timeout(400)
    assert Editor(page).evaluate_on_canvas("cy.$('.card').length") == node_count
    assert notebook.run_python("print(run.flow.modified)") == "False"
    edit_summary = ", ".join(f"{name} {statistics.median(values):.0f} ms" for name, values in edit_times_ms.items())
    print(
        f"{node_count} nodes: first cell {paint_times_ms[0]:.0f} ms, first paint {statistics.median(paint_times_ms[1:]):.0f} ms, {edit_summary}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, launch_chromium() as browser:
        lab = Lab(Path(home), {"LESSONFLOW_CACHE": home})
        try:
            for node_count in (15, 200):
                measure_editor(lab, browser.new_page(viewport={"width": 1366, "height": 768}), node_count)
        finally:
            lab.close()
