"""Building questions and calls in the side panel, with no code."""

import re

from playwright.sync_api import expect

import lessonflow as lf
from support.lab import ROOT
from support.samples import build_image
from support.studio import find_accessibility_violations

LESSON = """\
nodes:
  start: {type: start, wait: false, next: ask}
  ask: {type: question, next: judge}
  judge: {type: evaluate, prompt: Judge., fields: {is right: boolean, verdict: {type: enum, values: [correct, incorrect]}}, next: route}
  route: {type: condition, branches: [{if: 'state["is right"] == true && state.verdict == "correct"', next: end}], else: call}
  call: {type: subworkflow, next: end}
  end: {type: end}
"""
PART = """\
variables: {topic: levers}
nodes:
  start: {type: start, wait: false, next: check}
  check: {type: approval, question: "Understood {{ state.topic }}?", on_yes: done, on_no: stuck}
  done: {type: end, label: Understood}
  stuck: {type: end, label: Stuck}
"""
GIFT_BANK = b"What is 2 + 2? {#4}\n\nWrite an essay. {}\n\nWhich is a lever? {=A seesaw ~A wheel}\n"


def upload_file(page, button, name, data):
    with page.expect_file_chooser() as chooser:
        button.click()
    chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": data})


def take_screenshot(editor, name):
    editor.page.screenshot(path=ROOT / "test-results" / f"{name}.png")


def test_randomised_question_is_built_with_menus_and_answered(start_notebook, editor, chat, provider, page):
    notebook = start_notebook('studio = lf.Studio("blank")\nstudio')
    editor.get_button("Full screen").click()
    editor.wait_until("cy.height() > 600")
    editor.get_button("Fit to view").click()
    editor.use_context_menu(editor.locate_edge("start"), "Pass")
    editor.get_button("Add a computed value").click()
    editor.get_button("Rename").click()
    editor.fill_and_blur(editor.get_field("Field name"), "halves")
    expect(editor.get_field("Field")).to_have_value("halves")
    editor.get_field("Which value").select_option(label="a random whole number")
    editor.fill_and_blur(editor.get_field("Lowest"), "3")
    editor.fill_and_blur(editor.get_field("Highest"), "99")
    take_screenshot(editor, "panel-random")

    editor.close_panel()
    editor.get_button("Fit to view").click()
    editor.use_context_menu(editor.locate_edge("pass"), "Question")
    expect(editor.get_field("Capital letters matter")).to_have_count(0)
    editor.insert_text("Text", "What is ", ["halves"], "/2 + 1/4?")
    editor.panel.locator("[data-key=text]").get_by_role("button", name="Insert an image").click()
    upload_file(page, editor.get_button("Upload an image"), "number line.png", build_image(size=(240, 40)))
    expect(editor.get_field("Text")).to_have_value(re.compile(r"!\[number line\]"))
    page.keyboard.insert_text("Quarters on a line")
    editor.insert_text("Right answer", ["halves"], "/2 + 1/4")
    editor.get_button("Add a hint").click()
    editor.insert_text("Hint 1", "Use quarters.")
    editor.get_button("Add a hint").click()
    editor.insert_text("Hint 2", "Double ", ["halves"], " first.")
    editor.fill_and_blur(editor.get_field("Points"), "2")

    trial = editor.get_group("Try an answer")
    expect(trial).to_contain_text(re.compile(r"What is \d+/2"))
    halves = int(re.search(r"What is (\d+)/2", trial.inner_text())[1])
    for reply, verdict in (("1", "Wrong"), ("no idea", "Not an answer"), (f"{2 * halves + 1}/4", "That is right")):
        editor.get_field("What a learner might type").fill(reply)
        expect(trial.get_by_role("status")).to_contain_text(verdict)
    expect(trial.locator(".katex").first).to_be_visible()
    expect(trial.get_by_role("img", name="Quarters on a line")).to_be_visible()
    trial.scroll_into_view_if_needed()
    take_screenshot(editor, "panel-question")
    assert find_accessibility_violations(page) == []

    editor.open_node("end")
    editor.get_field("Message").fill("")
    editor.insert_text("Message", ["points earned"], " of ", ["points possible"], " points")
    editor.get_field("Message").blur()
    expect(editor.get_button("Problems: 0")).to_be_visible()
    assert not re.search(r"\{\{|state\.", editor.root.inner_text())
    editor.open_node("start")
    editor.get_field("Wait for an answer").uncheck()
    editor.close_panel()

    chat.expect_reply("/2 + 1/4?")
    image = chat.log.get_by_role("img", name="Quarters on a line")
    expect(image).to_have_js_property("naturalWidth", 240)
    halves = int(re.search(r"What is (\d+)/2", chat.log.inner_text())[1])
    chat.send_message("1", "Use quarters.")
    chat.send_message("0,5", f"Double {halves} first.")
    chat.send_message(str(halves / 2 + 0.25), "2 of 2 points")
    assert provider.requests == []
    assert notebook.run_python("print(studio.flow.nodes['pass'].compute)") == "{'halves': 'random_int(3, 99)'}"


def test_choice_bank_call_and_changed_fields_are_edited_with_menus(start_notebook, editor, page):
    notebook = start_notebook(
        'editor = lf.Editor("lesson.yaml")\neditor', files={"lesson.yaml": LESSON, "part.yaml": PART}
    )
    editor.get_button("Full screen").click()
    editor.wait_until("cy.height() > 600")
    editor.get_button("Fit to view").click()

    editor.open_node("ask")
    editor.get_field("Type of answer").select_option(label="Multiple choice")
    for number, option in enumerate(("A wheel", "A seesaw"), 1):
        editor.get_button("Add an option").click()
        editor.get_field(f"Option {number}").fill(option)
    editor.get_field("Option 2 is right").check()
    editor.fill_and_blur(editor.get_field("Option 2"), "A crowbar")
    take_screenshot(editor, "panel-choice")
    assert notebook.run_python("print(editor.flow.nodes['ask'].answer)") == "('A crowbar',)"
    upload_file(page, editor.get_button("Upload a question bank"), "levers.gift", GIFT_BANK)
    expect(editor.panel.get_by_role("alert")).to_contain_text("Write an essay")
    expect(editor.get_group("Try an answer")).to_contain_text("What is 2 + 2?")
    editor.get_button("Another example").click()
    expect(editor.get_group("Try an answer")).to_contain_text("Which is a lever?")
    take_screenshot(editor, "panel-bank")

    editor.close_panel()
    editor.get_button("Fit to view").click()
    editor.open_node("judge")
    editor.fill_and_blur(editor.get_field("Allowed values"), "right\nincorrect")
    editor.get_field("Type").first.select_option(label="Number")
    editor.open_node("route")
    expect(editor.panel.get_by_role("alert")).to_contain_text('Branch 1: "is right" is a number')
    take_screenshot(editor, "panel-condition")
    editor.fill_and_blur(editor.get_field("Value").first, "1")
    editor.fill_and_blur(editor.get_field("Text on the arrow"), "mastered")

    editor.open_node("call")
    editor.get_field("Workflow file").select_option("part.yaml")
    editor.get_field("Which value").select_option(label="verdict")
    editor.get_button("Add a value").click()
    editor.get_field("Value in that workflow").select_option(label="topic")
    editor.fill_and_blur(editor.get_field("Field name"), "last topic")
    editor.get_field("Stuck").select_option(label="Each question")
    editor.expand_details()
    editor.get_button("Add points").click()
    editor.fill_and_blur(editor.get_group("Out of").get_by_label("Value", exact=True), "3")
    expect(editor.get_button("Problems: 0")).to_be_visible()
    take_screenshot(editor, "panel-call")

    nodes = lf.Workflow(notebook.run_python("print(editor.flow.text)")).nodes
    (branch,), call = nodes["route"].branches, nodes["call"]
    assert (branch.if_, branch.label) == ('state["is right"] == 1 && state.verdict == "right"', "mastered")
    assert (call.inputs, call.outputs) == ({"topic": "state.verdict"}, {"last topic": "state.topic"})
    assert (call.exits, call.score.max_points) == ({"stuck": "loop"}, "3")
