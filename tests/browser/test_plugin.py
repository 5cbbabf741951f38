"""The example plugin in the studio, with and without its package."""

from playwright.sync_api import expect

from support.example_plugin import EXAMPLE_DIRECTORY, install_example_plugin
from support.lab import ROOT

FILES = {"flashcards.yaml": (EXAMPLE_DIRECTORY / "flashcards.yaml").read_text()}


def test_plugin_node_is_in_the_palette_the_form_and_the_chat(start_notebook, editor, chat, page, tmp_path):
    site_directory = install_example_plugin(tmp_path / "site")
    start_notebook(f'import sys; sys.path.append("{site_directory}")\nlf.Studio("flashcards.yaml")', files=FILES)
    expect(editor.root.locator(".lf-palette [title^=Flashcard] path")).to_have_attribute(
        "d", "M3 9h14v11H3z M7 9V5h14v11h-4"
    )
    file_input = chat.root.get_by_role("group", name="Your deck").locator("input[type=file]")
    assert ".deck" in file_input.get_attribute("accept")
    file_input.set_input_files(EXAMPLE_DIRECTORY / "danish.deck")
    expect(chat.root.locator("[data-status=ready]")).to_have_count(1)
    chat.get_button("Submit").click()
    chat.expect_reply("hund")
    editor.open_node("ask")
    expect(editor.panel).to_contain_text("The expected reply.")
    page.screenshot(path=ROOT / "test-results/plugin-node.png")
    chat.get_button("Show me").click()
    expect(chat.log).to_contain_text("It is dog.")


def test_node_without_its_plugin_is_displayed_with_a_problem(start_notebook, editor):
    start_notebook('lf.Studio("flashcards.yaml")', files=FILES)
    editor.expect_edge("ask", "on_incorrect", "reveal")
    editor.open_node("ask")
    expect(editor.panel).to_contain_text('"flashcard" is not installed')
