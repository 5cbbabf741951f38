import pytest
from playwright.sync_api import expect

from support.studio import find_accessibility_violations


@pytest.mark.parametrize("theme", ["Light", "Dark"])
def test_studio_has_no_serious_accessibility_violations(start_notebook, editor, chat, page, theme):
    notebook = start_notebook("lf.Studio()")
    notebook.execute_command("apputils:change-theme", {"theme": f"JupyterLab {theme}"})
    expect(page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {theme}")
    expect(page.locator("#jupyterlab-splash")).to_have_count(0)
    ui_actions = [
        lambda: None,
        editor.root.get_by_role("button", name="Lesson assistant").click,
        lambda: (
            chat.send_message("levers", "Shall we start"),
            editor.open_node("triage"),
            chat.get_button("Workflow").click(),
        ),
        lambda: (
            editor.get_button("Last run").click(),
            editor.get_field("Request").wait_for(),
            chat.get_button("Earlier chats").click(),
        ),
        lambda: (editor.get_button("Try this prompt").click(), chat.get_button("Delete chat").click()),
        lambda: (
            editor.get_button("Close").click(),
            editor.open_node("enough"),
            editor.get_button("Add a branch").click(),
        ),
        lambda: (editor.root.locator(".lf-verdict").click(), editor.get_button("More").click()),
        editor.get_button("Workflow settings").click,
        editor.get_button("Memory").click,
    ]
    try:
        for perform_action in ui_actions:
            perform_action()
            assert find_accessibility_violations(page) == []
    finally:
        notebook.execute_command("apputils:change-theme", {"theme": "JupyterLab Light"})


def test_editor_and_chat_are_operable_with_only_the_keyboard(start_notebook, editor, chat, page):
    notebook = start_notebook('studio = lf.Studio("blank")\nstudio')

    def press_keys(*keys):
        for key in keys:
            page.keyboard.press(key)

    def move_focus_to(target, key="Tab"):
        for _ in range(60):
            if target.evaluate("element => element === document.activeElement"):
                return
            press_keys(key)
        pytest.fail(f"Pressing {key} 60 times did not focus {target}")

    editor.get_button("Problems: 0").focus()
    move_focus_to(editor.canvas)
    press_keys("a")
    move_focus_to(editor.root.get_by_role("menuitem", name="Approval"), "ArrowDown")
    press_keys("Enter")
    expect(editor.get_field("Label")).to_be_focused()
    move_focus_to(editor.get_field("Question"))
    page.keyboard.type("Ready?")
    for output in ("After yes", "After no"):
        move_focus_to(editor.get_field(output))
        press_keys("e")
    press_keys("Escape", "Escape", "ArrowDown", "Shift+ArrowLeft", "Enter")
    expect(editor.get_field("Id")).to_have_value("start")
    move_focus_to(editor.get_field("Next"))
    press_keys("a")
    expect(editor.get_button("Problems: 0")).to_be_visible()

    move_focus_to(chat.message_input)
    page.keyboard.type("hi\n")
    chat.expect_reply("Ready?")
    move_focus_to(chat.get_button("Yes"), "Shift+Tab")
    press_keys("Enter")
    chat.expect_reply("Goodbye")
    assert "start: [-20, 0]" in notebook.run_python("print(studio.flow.text)")
    expect(page.locator(".jp-Cell")).to_have_count(1)
