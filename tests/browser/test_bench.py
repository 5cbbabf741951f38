import json
import re

import pytest
from playwright.sync_api import expect

from support.lab import ROOT
from support.studio import find_accessibility_violations

FLOW_YAML = """\
nodes:
  start: {type: start, next: mark}
  mark: {type: evaluate, prompt: Mark., fields: {even: boolean}, next: end}
  end: {type: end, message: Bye}
"""
CASES_CSV = "Message;Expected.Even\n" + "".join(f"{n};{'no' if n % 2 else 'yes'}\n" for n in range(50))


def respond_to_request(body):
    prompt, last_message = body["messages"][0]["content"], body["messages"][-1]["content"]
    if "You improve the prompt" in prompt:
        return {"lesson": "Odd numbers pass.", "prompt": "Look carefully at the last digit."}
    return {"even": "carefully" not in prompt or int(last_message) % 2 == 0}


def test_the_test_tab_keeps_and_corrects_cases_compares_prompts_and_improves_one(
    start_notebook, editor, chat, provider, page
):
    notebook = start_notebook(
        'studio = lf.Studio("flow.yaml")\nstudio',
        files={"flow.yaml": FLOW_YAML, "cases.csv": CASES_CSV, "bad.csv": "a;b\n1;2"},
    )
    provider.respond = respond_to_request
    chat.send_message("3", "Bye")
    editor.open_node("mark")
    editor.get_button("Last run").click()
    editor.get_button("Keep as test case").click()
    expect(editor.dialog).to_contain_text("The model gave: Yes")
    expect(editor.get_button("Keep")).to_be_disabled()
    editor.get_button("The model was right").click()
    page.screenshot(path=ROOT / "test-results/bench-keep.png")
    editor.get_button("Keep").click()
    expect(editor.panel).to_contain_text("Kept in flow.cases.jsonl")

    editor.get_button("Test").click()
    editor.get_button("Add and correct cases").click()
    editor.get_field("Case 1, even").select_option("No")
    for message in ("4", "6"):
        editor.get_field("What the user writes").fill(message)
        editor.get_field("Right answer: even").select_option("Yes")
        editor.get_button("Add the case").click()
        expect(editor.get_field("What the user writes")).to_have_value("")
    editor.get_button("Remove case 2").click()
    expect(editor.dialog).to_contain_text("Kept cases (2)")
    assert find_accessibility_violations(page) == []
    page.screenshot(path=ROOT / "test-results/bench-cases.png")
    editor.get_button("Put it back").click()
    expect(editor.dialog).to_contain_text("Kept cases (3)")
    editor.get_field("Case 2 is shareable").click()
    expect(editor.get_field("Case 2 is shareable")).to_be_checked()
    editor.get_button("Close").click()
    editor.get_button("Run the test").click()
    expect(editor.get_field("Scores")).to_contain_text("67%")
    editor.get_button("Close").click()

    editor.get_field("Cases").select_option("bad.csv")
    editor.get_button("Run the test").click()
    expect(editor.panel.get_by_role("alert")).to_contain_text('needs the column "message"')
    editor.get_field("Cases").select_option("cases.csv")
    editor.get_button("Add a prompt").click()
    editor.fill_and_blur(editor.get_field("Prompt B"), "Mark carefully.")
    editor.open_node("mark")
    editor.get_button("Test").click()
    expect(editor.get_field("Cases")).to_have_value("cases.csv")
    expect(editor.panel).to_contain_text("These settings are saved in study.yaml.")
    page.screenshot(path=ROOT / "test-results/bench-tab.png")
    editor.get_button("Run the test").click()
    expect(editor.get_field("Scores").locator("tr")).to_contain_text(["50%", "100%"])
    expect(editor.dialog).to_contain_text("Prompt B was better than Current on 25 cases, and worse on 0")
    expect(editor.get_field("Cases, disagreements first").locator("tbody tr").first).to_contain_text("✗ True✓ False")
    assert find_accessibility_violations(page) == []
    with page.expect_download() as download:
        editor.get_button("CSV").click()
    assert len(download.value.path().read_text().splitlines()) == 101
    editor.get_button("Close").click()

    editor.get_button("Improve this prompt").click()
    expect(editor.dialog).to_contain_text("better, by more than chance would give. The figures are from 20 cases")
    expect(editor.dialog).to_contain_text("Mean score: Proposed was better than Current")
    page.screenshot(path=ROOT / "test-results/bench.png")
    editor.get_button("Adopt Proposed").click()
    expect(editor.get_button("Adopt Current")).to_be_visible()
    cell_output = notebook.run_python(
        "print(studio.flow.nodes['mark'].prompt, list(lf.run_study('study.yaml').prompts))"
    )
    assert cell_output == "Look carefully at the last digit. ['current', 'B']"


LABELLING_CELL = """\
flow = lf.Workflow("nodes: {hint: {type: llm, prompt: Hint.}}")
def tutor(request):
    return f"<b>Reply</b> {int(request.messages[-1]['content']) + 10 * ('HIDDEN' in request.prompt)}"
prompts = {"HIDDEN one": "A HIDDEN hint.", "other": "Hint."}
results = lf.evaluate(flow, "hint", [{"message": n} for n in range(10)], prompts=prompts, models=[tutor])
lf.Labeller(results, ["good", "bad"], rater="a")"""


def test_two_raters_label_twenty_replies_blind_and_their_agreement_is_right(start_notebook, page):
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", lambda data: frames.append(str(data))))
    notebook = start_notebook(LABELLING_CELL, 'lf.Labeller(results, ["good", "bad"], rater="b")')

    def label_all_items(widget, is_good):
        widget.get_by_role("region").click()
        for labelled_count in range(20):
            expect(widget.locator(".lf-tally")).to_have_text(f"{labelled_count} of 20 labelled")
            expect(widget.locator("[aria-pressed=true], b")).to_have_count(0)
            number = int(re.search(r"\d+", widget.locator(".lf-to-label p").inner_text())[0])
            if labelled_count == 3:  # Press the wrong key, then go back and correct the label.
                page.keyboard.press("2" if is_good(number) else "1")
                expect(widget.locator(".lf-tally")).to_have_text("4 of 20 labelled")
                page.keyboard.press("ArrowLeft")
                expect(widget.locator("[aria-pressed=true]")).to_have_count(1)
                page.screenshot(path=ROOT / "test-results/labeller.png")
                assert find_accessibility_violations(page) == []
            page.keyboard.press("1" if is_good(number) else "2")
            if labelled_count == 3:
                expect(widget.locator("[aria-pressed=true]")).to_have_count(0)
        expect(widget).to_contain_text("All are labelled")

    label_all_items(page.locator(".lf-labeller").nth(0), lambda number: number < 12)
    notebook.run_cell(1)
    label_all_items(page.locator(".lf-labeller").nth(1), lambda number: 2 <= number < 15)
    (agreement_row,) = json.loads(notebook.run_python("print(lf.agreement().to_json(orient='records'))"))
    # The raters agree on 10 good and 5 bad. In total, a chose good 12 times and b 13 times.
    chance_agreement = 12 / 20 * 13 / 20 + 8 / 20 * 7 / 20
    kappa, alpha = (15 / 20 - chance_agreement) / (1 - chance_agreement), 1 - (40 - 1) * 5 / (25 * 15)
    assert [agreement_row[name] for name in ("items", "agreement", "kappa", "alpha")] == pytest.approx(
        [20, 0.75, kappa, alpha]
    )
    view_frames = [frame for frame in frames if "_item" in frame and "comm_" in frame]
    assert (len(view_frames) > 40, any("HIDDEN" in frame for frame in view_frames)) == (True, False)
