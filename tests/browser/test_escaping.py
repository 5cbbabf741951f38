"""HTML, template syntax and spreadsheet formulas are escaped, whether from an author, user, file or model."""

import csv
import io
import json

import openpyxl
from playwright.sync_api import expect

MARKUP_TEXT = '=1+1 {{ 6 * 7 }} <img src=spy onerror="window.spied=1"> <u>u</u> ![a](http://127.0.0.1:9/spy)'
ESCAPED_TEMPLATE = MARKUP_TEXT.replace("{{", '{{ "{{" }}')
WORKFLOW = {
    "name": MARKUP_TEXT,
    "description": MARKUP_TEXT,
    "tools": ["recording"],
    "nodes": {
        "start": {"type": "start", "label": MARKUP_TEXT, "next": "ask"},
        "ask": {
            "type": "form",
            "prompt": ESCAPED_TEMPLATE,
            "fields": {
                "typed": {"type": "string", "label": ESCAPED_TEMPLATE, "description": ESCAPED_TEMPLATE},
                "choice": {"type": "enum", "values": [ESCAPED_TEMPLATE]},
                "list": {"type": "file", "label": "List"},
            },
            "next": "judge",
        },
        "judge": {"type": "evaluate", "prompt": "{{ state.typed }}", "fields": {"found": "string"}, "next": "each"},
        "each": {
            "type": "subagent",
            "label": MARKUP_TEXT,
            "items": "state.list.rows",
            "prompt": "{{ item }}",
            "fields": {MARKUP_TEXT: "string"},
            "without": ["recording"],
            "next": "talk",
        },
        "talk": {"type": "llm", "label": MARKUP_TEXT, "prompt": "{{ state.found }}", "show": "folded", "next": "agree"},
        "agree": {"type": "approval", "question": "{{ state.found }}", "on_yes": "fail", "on_no": "end"},
        "fail": {"type": "llm", "prompt": "Fail.", "next": "end"},
        "note": {"type": "note", "text": MARKUP_TEXT},
        "end": {"type": "end"},
    },
}
STUDIO_CELL = f"""
TEXT = {MARKUP_TEXT!r}
def model(request):
    if request.node == "fail":
        raise ValueError(TEXT)
    if request.schema:
        return dict.fromkeys(request.schema["properties"], TEXT)
    return TEXT if request.follow_up else {{"tool_calls": [{{"name": "recording", "arguments": {{"title": TEXT, "text": TEXT}}}}]}}
studio = lf.Studio("flow.json", model=model)
studio
"""
DISPLAY_CELL = """
results = lf.evaluate(run.flow, "judge", [{"message": TEXT, "state.typed": TEXT, "expected.found": TEXT}], prompts={TEXT: "a"}, models={TEXT: model})
display(run, run.flow, state, steps, steps.each, steps.talk, steps.talk.request, run.documents, results, results.plot(), lf.runs().to_pandas())
"""


def test_untrusted_text_is_never_interpreted_in_widgets_displays_or_exports(start_notebook, chat, editor, page):
    requested_urls = []
    page.on(
        "request",
        lambda request: (
            "spy" in request.url and not request.url.startswith("data:") and requested_urls.append(request.url)
        ),
    )

    def expect_literal_text(locator):
        expect(locator).to_contain_text("{{ 6 * 7 }} <img src=spy")
        expect(page.locator(".jp-OutputArea :is(img[src$=spy], u)")).to_have_count(0)

    notebook = start_notebook(STUDIO_CELL, DISPLAY_CELL, files={"flow.json": json.dumps(WORKFLOW)})
    expect_literal_text(chat.root.locator(".lf-welcome"))
    chat.send_message(MARKUP_TEXT)
    form, csv_buffer = chat.root.locator(".lf-form"), io.StringIO()
    expect_literal_text(form)
    form.locator("textarea").fill(MARKUP_TEXT)
    form.locator("select").select_option(index=1)
    csv.writer(csv_buffer).writerows([["name", MARKUP_TEXT], [MARKUP_TEXT, MARKUP_TEXT]])
    upload = {"name": "=<u>{{ 6 * 7 }}.csv", "mimeType": "text/csv", "buffer": csv_buffer.getvalue().encode()}
    form.locator("input[type=file]").set_input_files(upload)
    expect(form.locator(".lf-files")).to_contain_text("=<u>{{ 6 * 7 }}.csvReady")
    chat.get_button("Submit").click()
    chat.get_button("Yes").click()
    for selector in (".lf-results td >> nth=0", ".lf-results th >> nth=1", ".lf-call", ".lf-fold", "role=alert"):
        expect_literal_text(chat.root.locator(selector))

    with page.expect_download() as download:
        chat.get_button("Excel").click()
    cells = [
        cell for row in openpyxl.load_workbook(io.BytesIO(download.value.path().read_bytes())).active for cell in row
    ]
    assert [cell.data_type for cell in cells if cell.value == MARKUP_TEXT] == ["s"] * 3
    with page.expect_download() as download:
        chat.get_button("CSV").click()
    rows = list(csv.reader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    assert [cell[:2] for row in rows for cell in row if "1+1" in cell] == ["'="] * 3

    for panel_name in ("Documents", "Earlier chats", "Workflow"):
        chat.get_button(panel_name).click()
        expect_literal_text(chat.root.locator(".lf-sheet"))
    editor.root.locator(".lf-timeline").get_by_role("button", name="judge").click()
    expect_literal_text(editor.panel)
    editor.get_button("Memory").click()
    expect(editor.get_field("found")).to_have_value(MARKUP_TEXT)
    assert (
        notebook.run_python("print(steps.judge.request.prompt.startswith(TEXT), steps.talk.request.prompt == TEXT)")
        == "True True"
    )
    editor.get_button("More").click()
    editor.click_menu_item("Open or upload another workflow")
    expect_literal_text(editor.root.locator(".lf-card", has_text="flow.json"))
    output = notebook.run_cell(1)
    expect_literal_text(output)
    expect(output.locator(".jp-OutputArea-child")).to_have_count(11)
    assert (requested_urls, page.evaluate("window.spied")) == ([], None)
