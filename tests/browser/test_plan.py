from playwright.sync_api import expect

import lessonflow as lf
from support.lab import ROOT
from support.scripted import build_outline_stage
from support.studio import find_accessibility_violations


def test_plan_and_corrected_outline_are_kept_until_the_workflow_is_built(start_notebook, editor, page, provider):
    notebook = start_notebook("lf.Studio()")
    editor.root.get_by_role("button", name="Start from a plan").click()
    editor.root.get_by_label("Your plan").fill("A quiz on capitals.")
    quiz = build_outline_stage("quiz", "Capitals", "No atlas.", {"Of Norway?\nThink first.": "Oslo", "Of Peru?": ""})
    quiz["items"][0]["options"] = ["Oslo", "Bergen"]
    stages = [build_outline_stage("explain", "Maps", "What a capital is.", {"Seat of government": ""}), quiz]
    provider.queue = [{"language": "English", "name": "Capitals", "audience": "", "stages": stages}]
    editor.get_button("Make an outline").click()
    answer = editor.get_group("Part 2").get_by_role("group", name="Item 2", exact=True).get_by_label("Right answer")
    answer.fill("Lima")
    page.screenshot(path=ROOT / "test-results/outline.png")
    assert find_accessibility_violations(page) == []

    editor.get_button("Back").click()
    editor.root.get_by_label("Your plan").fill("A quiz on capitals. Be brief.")
    editor.get_button("Make an outline").click()
    expect(editor.dialog).to_contain_text("corrections are lost")
    editor.get_button("Cancel").click()
    editor.get_button("Back").click()
    editor.root.get_by_role("button", name="Maths practice").click()
    editor.get_button("More").click()
    editor.click_menu_item("Open or upload another workflow")
    editor.root.get_by_role("button", name="Start from a plan").click()
    expect(editor.root.get_by_label("Your plan")).to_have_value("A quiz on capitals. Be brief.")
    editor.get_button("Back to the outline").click()
    expect(answer).to_have_value("Lima")

    editor.get_button("Build the workflow").click()
    expect(editor.get_button("Problems: 0")).to_be_visible()
    variables = lf.load(notebook.directory / "capitals.yaml").version.definition.variables
    assert [(task["text"], task["options"], task["answer"]) for task in variables["quiz_2_tasks"]] == [
        ("Of Norway?\nThink first.", ["Oslo", "Bergen"], "Oslo"),
        ("Of Peru?", [], "Lima"),
    ]
    assert variables["plan"] == "A quiz on capitals. Be brief."
    assert not (notebook.directory / ".lessonflow/plan.json").exists()
