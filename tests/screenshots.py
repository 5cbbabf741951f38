"""Regenerate docs/images/studio.png and condition.png: PYTHONPATH=tests python tests/screenshots.py

The replies come from the recording of the Lesson assistant, as the label below the message input states.
"""

import tempfile
from pathlib import Path

from playwright.sync_api import expect

from support.lab import ROOT, Lab, launch_chromium
from support.studio import Chat, Editor

IMAGE_DIRECTORY = ROOT / "docs/images"


def take_screenshots(lab, page):
    editor, chat = Editor(page), Chat(page)
    notebook = lab.open_notebook(page, "lesson.ipynb", 'import lessonflow as lf\n\nlf.Studio("lesson-assistant")')
    notebook.execute_command("application:toggle-left-area")
    notebook.run_cell(0)
    chat.root.locator(".lf-model").click()
    chat.get_button("Watch a recording").click()
    user_messages = chat.root.locator(".lf-user")
    while "Hint" not in "".join(chat.root.locator(".lf-loops").all_inner_texts()):
        message_count = user_messages.count()
        chat.get_button("Next message").click()
        expect(user_messages).to_have_count(message_count + 1)
    editor.get_button("Fit to view").click()
    page.mouse.move(0, 0)
    page.screenshot(path=IMAGE_DIRECTORY / "studio.png")

    editor.open_node("understood")
    expect(editor.panel.locator(".lf-result").first).to_be_visible()
    editor.evaluate_on_canvas("void (cy.zoom(0.9), cy.center(cy.$id('card understood')), cy.panBy({ x: -200, y: 0 }))")
    editor.root.screenshot(path=IMAGE_DIRECTORY / "condition.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home, launch_chromium() as browser:
        lab = Lab(Path(home), {"LESSONFLOW_CACHE": home, "LESSONFLOW_CONFIG": home, "LESSONFLOW_MODEL": "rehearsal"})
        try:
            take_screenshots(lab, browser.new_page(viewport={"width": 1440, "height": 900}))
        finally:
            lab.close()
