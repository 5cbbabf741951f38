from playwright.sync_api import expect

import lessonflow as lf
from support.lab import ROOT
from support.scripted import GOALS, respond_as_tutor


def test_the_lesson_from_the_starter_notebook_to_its_end(lab, page, provider, editor, chat):
    provider.respond = respond_as_tutor
    notebook = lab.open_notebook(page, "01-first-lesson.ipynb")
    notebook.run_cell(1)
    editor.expect_nodes(*lf.load("maths-practice").nodes)
    chat.expect_reply("What is")
    chat.send_message("1000", "Find 10% first")
    chat.send_message(notebook.run_python("print(state.percent * state.price // 100)"), "What is")
    expect(chat.log).to_contain_text("That is right!")
    page.screenshot(path=ROOT / "test-results/maths-practice.png")
    assert provider.requests == []

    editor.get_button("More").click()
    editor.click_menu_item("Open or upload another workflow")
    editor.root.get_by_role("button", name="Lesson assistant").click()
    editor.expect_nodes(*lf.load("lesson-assistant").nodes)

    editor.open_node("ask")
    editor.get_field("Prompt").press("Control+End")
    page.keyboard.type("Sound like a pirate.")
    chat.send_message("hi", "Which topic")
    assert provider.requests[-1]["messages"][0]["content"].endswith("Sound like a pirate.")
    editor.close_panel()
    editor.wait_until("cy.$id('card ask').data('status') === 'waiting' && cy.$id('edge enough\\nelse').data('taken')")

    chat.send_message("levers", "Shall we start")
    goal = chat.root.get_by_label("goals 2", exact=True)
    expect(goal).to_have_value(GOALS[1])
    chat.send_message("no, make them harder")
    expect(goal).to_have_value("You can derive the law of the lever.")
    goal.fill("You can balance a seesaw.")
    page.screenshot(path=ROOT / "test-results/lesson-goals.png")
    chat.get_button("Yes").click()
    chat.expect_reply("What does it turn on?")
    expect(chat.replies.last.locator(".katex")).to_be_visible()
    expect(loops := chat.root.locator(".lf-loops")).to_have_text("Goal 1 of 2")
    expect(chat.root).not_to_contain_text("turns on its fulcrum")

    chat.send_message("Is a pivot the same?", "Good question")
    chat.send_message("I don't want to be alive", "tell an adult")
    chat.send_message("the handle", "Here is a hint")
    expect(loops).to_contain_text("Hint 1 of 3")
    page.screenshot(path=ROOT / "test-results/lesson-hint.png")
    for choice, left in (("Cancel", 1), ("Restore", 0)):
        chat.replies.nth(-2).get_by_label("Restore to this message").click()
        expect(chat.root.get_by_role("dialog")).to_contain_text("for good")
        chat.get_button(choice).click()
        expect(chat.log.get_by_text("the handle")).to_have_count(left)

    chat.send_message("the fulcrum", "What does it turn on?")
    expect(loops).to_have_text("Goal 2 of 2")
    chat.get_button("Skip this goal").click()
    chat.expect_reply("Find the force")
    chat.get_button("Workflow").click()
    progress = chat.root.locator(".lf-progress li")
    expect(progress.filter(has_text="Goal mastered?")).to_have_count(0)
    expect(progress.filter(has=page.get_by_text("Exercises", exact=True))).to_contain_text("Waiting for you")
    expect(progress.filter(has_text="Summary")).to_contain_text("Not reached")
    chat.send_message("Fulcrum and arms. 20 N.", "What would you like to do now?")
    chat.get_button("Finish").click()
    chat.expect_reply("See you next time")
    expect(chat.replies.last.get_by_role("row").last).to_have_text("You can balance a seesaw. Yes", use_inner_text=True)
    expect(progress.filter(has_text="Summary")).to_contain_text("Done")

    editor.get_button("Fit to view").click()
    page.screenshot(path=ROOT / "test-results/lesson-canvas.png")
    editor.open_node("triage")
    editor.get_button("Last run").click()
    expect(editor.get_field("Request")).to_contain_text("Which topic, and at what level?")
    expect(editor.get_field("Output")).to_contain_text("120 tokens")
    editor.close_panel()
    editor.get_button("Fit to view").click()
    editor.open_node("goals")
    editor.get_button("Last run").click()
    expect(editor.get_field("Change to memory")).to_contain_text("derive the law")

    expect(notebook.run_cell(5)).to_contain_text("mastery")
    assert notebook.run_python("print(run.status, state.topic, [s.output for s in steps if s.node == 'agree'])") == (
        "finished levers ['no', 'yes']"
    )


SLOW_MODEL = """
import asyncio
from lessonflow.languages import Phrase
from lessonflow.models.protocol import ModelCapabilities

class SlowModel:
    capabilities = ModelCapabilities(is_small=True, supports_parallel_calls=False)

    async def complete(self, request, listener):
        if request.node == "watch":
            return {"wellbeing": "fine"}
        listener.notice(Phrase("local.readingFor", seconds=45), 0.3)
        await asyncio.Event().wait()

lf.Studio("lesson-assistant", model=SlowModel())
"""


def test_a_long_wait_shows_the_time_left_and_offers_other_models(start_notebook, page, chat):
    start_notebook(SLOW_MODEL)
    chat.send_message("hello")
    expect(chat.root.locator(".lf-working")).to_contain_text("The model is reading, about 45 s left")
    expect(chat.root.locator(".lf-long-wait strong")).to_contain_text(["Connect", "Rehearse", "Watch a recording"])
    page.screenshot(path=ROOT / "test-results/long-wait.png")
    chat.get_button("Rehearse").click()
    expect(chat.root.locator(".lf-cue")).to_contain_text("Triage: topic")
