"""The notebooks' text agrees with the manual and the editor. nbval runs their code."""

import re

import nbformat

import lessonflow as lf
from support.lab import ROOT

NOTEBOOK_PATHS = sorted(ROOT.glob("notebooks/*.ipynb"))


def read_markdown(path):
    return "\n".join(cell.source for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "markdown")


def test_each_notebook_states_the_position_and_minutes_that_the_manual_lists():
    rows = re.findall(r"\(\.\./notebooks/(\S+)\) \| (\d+) \|", (ROOT / "docs/workshops.md").read_text())
    expected = {
        name: [f"Part {number} of {len(rows)}, {minutes} minutes"] for number, (name, minutes) in enumerate(rows, 1)
    }
    actual = {path.name: re.findall(r"Part \d+ of \d+, \d+ minutes", read_markdown(path)) for path in NOTEBOOK_PATHS}
    assert (actual, len(actual)) == (expected, 5)


def test_the_instructions_for_wait_match_the_default_of_a_new_llm_step():
    flow = lf.load("blank")
    flow.add_node("llm", "reply")
    default, opposite = ("on", "off") if flow.nodes["reply"].wait else ("off", "on")
    pattern = r"(?i)switch (?:on|off) \*\*Wait for an answer\*\*|leave \*\*Wait for an answer\*\* (?:on|off)"
    instructions = {match for path in NOTEBOOK_PATHS for match in re.findall(pattern, read_markdown(path))}
    assert instructions == {f"switch {opposite} **Wait for an answer**", f"Leave **Wait for an answer** {default}"}
