from playwright.sync_api import expect

from browser.test_editor import OPEN_STUDIO_CELL, SMALL_WORKFLOW


def test_small_viewport_displays_all_controls_validation_errors_and_confirmations(start_notebook, editor, chat, page):
    page.set_viewport_size({"width": 1280, "height": 680})
    notebook = start_notebook(OPEN_STUDIO_CELL, files={"small.yaml": SMALL_WORKFLOW + "variables: {tries: 0}\n"})
    editor.get_button("Workflow settings").click()
    for element in (editor.get_button("Save"), editor.get_button("Memory"), editor.panel, chat.message_input):
        expect(element).to_be_in_viewport(ratio=1)
    for button in editor.root.locator(".lf-palette button").all():
        expect(button).to_be_in_viewport(ratio=1)
    editor.fill_and_blur(editor.get_field("Value"), "two")
    expect(editor.get_group("Value tries").get_by_role("alert")).to_contain_text("expected a number")
    editor.fill_and_blur(editor.get_field("Value"), "2")

    editor.open_node("mark")
    editor.get_field("Field name").fill("tries")
    editor.get_button("Add a field").click()
    expect(editor.get_group("Field field")).to_have_count(1)
    editor.get_button("Use one name for both").click()
    expect(editor.get_group("Field tries")).to_have_count(1)
    expect(editor.dialog).to_have_count(0)
    assert notebook.run_python("print(flow.version.definition.variables)") == "{'tries': 2}"
