"""Connecting a provider or Ollama in the dialog, without environment variables."""

import sys

from playwright.sync_api import expect

from support.lab import ROOT
from support.provider import API_KEY, ErrorResponse
from support.studio import find_accessibility_violations

PASTED_KEY = "pasted-0123456789"
EMPTY_CONFIG_SCRIPT = """
import os, tempfile
os.environ.update(LESSONFLOW_MODEL="", LESSONFLOW_CONFIG=tempfile.mkdtemp(), MEM_LIMIT="1000")
"""
TALK = "nodes: {start: {type: start, next: talk}, talk: {type: llm, prompt: Talk., wait: true, next: talk}}"


def test_connecting_a_provider_then_ollama_and_removing_the_key(start_notebook, chat, page, provider):
    provider.installed_models = {"small:1b": (2048, [])}
    provider.respond = lambda body: (
        ErrorResponse(401) if provider.keys[-1] == "Bearer mistyped" else f"I am {body['model']}."
    )
    environment_script = f"del os.environ['OPENAI_API_KEY']; os.environ['OLLAMA_API_BASE'] = {provider.base_url!r}"
    notebook = start_notebook(f"{EMPTY_CONFIG_SCRIPT}{environment_script}\nlf.Studio(lf.Workflow({TALK!r}))")
    dialog = page.get_by_role("dialog", name="Connect a model")
    chat.get_button("Connect a model").click()
    dialog.get_by_label("Key").fill("meant-for-openai")
    dialog.get_by_label("Provider").select_option("mistral")
    expect(dialog.get_by_label("Key")).to_have_value("")
    expect(dialog).to_contain_text("Learners' messages and files go to Mistral (France)")
    page.screenshot(path=ROOT / "test-results/connect.png")
    assert find_accessibility_violations(page) == []
    dialog.get_by_label("Provider").select_option("gemini")
    expect(dialog.get_by_role("alert")).to_contain_text("do not allow Gemini in a service that people under 18")
    expect(dialog.get_by_label("Model")).to_have_attribute("placeholder", "")
    page.screenshot(path=ROOT / "test-results/connect-gemini.png")
    dialog.get_by_label("Provider").select_option("openai")
    expect(dialog).to_contain_text("require a parent's or guardian's consent")
    dialog.get_by_label("Key").fill("mistyped")
    dialog.get_by_label("Key").press("Enter")
    expect(dialog.get_by_role("alert")).to_contain_text("did not accept the key")
    dialog.get_by_label("Key").fill(f" {PASTED_KEY} ")
    dialog.get_by_role("button", name="Test and connect").click()
    expect(dialog).to_have_count(0)
    chat.send_message("hi", "I am gpt-6-luna.")
    assert provider.keys[-1] == f"Bearer {PASTED_KEY}"
    assert PASTED_KEY not in notebook.run_python("import ipywidgets; print(ipywidgets.Widget.get_manager_state())")

    chat.root.locator(".lf-model").click()
    chat.get_button("Connect a model").click()
    dialog.get_by_role("button", name="Remove OpenAI").click()
    expect(dialog).to_contain_text("OpenAI is removed")
    dialog.get_by_label("Provider").select_option("lm_studio")
    expect(dialog).to_contain_text("LM Studio is not running")
    dialog.get_by_label("Provider").select_option(label="Ollama (running)")
    expect(dialog).to_contain_text("stay on this computer")
    page.screenshot(path=ROOT / "test-results/connect-ollama.png")
    dialog.get_by_role("button", name="Test and connect").click()
    expect(dialog).to_have_count(0)
    chat.send_message("and now?", "I am small:1b.")
    config_text = notebook.run_python("print(open(os.environ['LESSONFLOW_CONFIG'] + '/config.json').read())")
    assert ("ollama_chat/small:1b" in config_text, PASTED_KEY in config_text) == (True, False)


def test_a_shared_workflow_prompts_for_provider_consent_and_its_servers_secret(
    start_notebook, chat, editor, page, provider
):
    server = f"{{command: {sys.executable}, args: [{ROOT}/tests/support/atlas.py], secrets: [ATLAS_KEY]}}"
    workflow_text = f"model: anthropic/claude-haiku-5-5\nmcp_servers: {{atlas: {server}}}\n{TALK}"
    notebook = start_notebook(f"{EMPTY_CONFIG_SCRIPT}lf.Studio(lf.Workflow({workflow_text!r}))")
    expect(chat.root).to_contain_text("Learners' messages and files go to Anthropic")
    page.screenshot(path=ROOT / "test-results/consent.png")
    chat.send_message("hi")
    expect(chat.root).to_contain_text("and gives it your ATLAS_KEY")
    chat.root.get_by_label("ATLAS_KEY").fill(PASTED_KEY)
    page.screenshot(path=ROOT / "test-results/secret.png")
    chat.get_button("Approve atlas").click()
    expect(chat.root.get_by_role("alert")).to_contain_text("which you have not chosen", timeout=60_000)
    assert provider.requests == []
    chat.get_button("Allow").click()
    chat.expect_reply("Hello there.")
    assert provider.keys == [API_KEY]
    assert notebook.run_python("print(lf.Chat(run.flow).run.send('hi')[0].text)") == "Hello there."

    editor.get_button("Workflow settings").click()
    editor.get_button("Test").click()
    expect(editor.root).to_contain_text("anthropic/claude-haiku-5-5 answered in")
    editor.get_field("Provider").select_option("openai")
    editor.get_button("Allow").click()
    expect(chat.root.locator(".lf-model")).to_have_text("openai/gpt-6-luna")
    editor.get_button("Connect a model").click()
    expect(page.get_by_role("dialog")).to_contain_text("OPENAI_API_KEY")
    page.keyboard.press("Escape")
    page.screenshot(path=ROOT / "test-results/picker.png")
    editor.get_button("Remove ATLAS_KEY").last.click()
    expect(editor.root.locator("input[type=password]")).to_have_count(1)
