import re

from playwright.sync_api import expect

import lessonflow as lf
from support.lab import ROOT
from support.scripted import build_outline_stage
from support.studio import Editor

SMALL_WORKFLOW = """\
# Mine
name: Small
tools: [web_search]
nodes:
  start: {type: start, next: mark}
  mark: {type: evaluate, prompt: Mark., fields: {score: number}, next: route}
  route: {type: condition, branches: [{if: state.score > 7, next: end}], else: help}
  help: {type: llm, prompt: "Help with {{ state.score }}", wait: true, next: mark}
  end: {type: end}
"""
NODES = ["start", "mark", "route", "help", "end"]
OPEN_STUDIO_CELL = 'studio = lf.Studio("small.yaml")\nflow = studio.flow\nstudio'
FILES = {"small.yaml": SMALL_WORKFLOW}


def test_tutor_is_built_with_the_mouse_then_run_saved_and_reopened(start_notebook, editor, chat, provider, page):
    notebook = start_notebook("lf.Studio()")
    expect(editor.root.get_by_role("button", name="Lesson assistant")).to_contain_text("A whole lesson")
    editor.root.get_by_role("button", name="Blank canvas").click()
    editor.expect_nodes("start", "end")
    editor.get_button("Full screen").click()
    page.wait_for_function("document.fullscreenElement?.matches('.lf-studio')")
    editor.wait_until("cy.height() > 600")
    editor.drag(editor.locate_canvas_point(0.8, 0.7), editor.locate_canvas_point(0.55, 0.4))

    editor.use_context_menu(editor.locate_edge("start"), "Evaluate")
    expect(editor.get_field("Label")).to_be_focused()
    page.keyboard.type("Mark the answer")
    editor.get_field("Prompt").fill("Mark the answer out of ten.")
    editor.get_button("Add a field").click()
    editor.get_field("Type").select_option("number")
    editor.fill_and_blur(editor.get_field("Field name"), "score")
    editor.get_field("Description").fill("From 0 to 10")

    editor.use_context_menu(editor.locate_edge("evaluate"), "Condition")
    editor.get_field("Field").select_option(label="score")
    editor.get_field("Comparison").select_option(label="is at least")
    editor.fill_and_blur(editor.get_field("Value"), "7,5")

    x, y = editor.locate_card("condition")
    editor.drag(editor.locate_port("condition", "else"), (x + 220, y))
    editor.click_menu_item("LLM")
    editor.get_field("Prompt").press_sequentially("Give a hint for state.sc")
    expect(editor.panel.get_by_role("option", name="score")).to_be_visible()
    page.keyboard.press("Enter")
    expect(editor.get_chips("Prompt")).to_contain_text(["score"])
    expect(editor.get_button("Problems: 2")).to_be_visible()
    editor.drag(editor.locate_port("llm"), editor.locate_card("evaluate"))

    editor.use_context_menu(editor.locate_edge("condition", "branch 1"), "Approval")
    editor.get_field("Question").fill("Stop here?")
    editor.drag(editor.locate_port("approval", "on_no"), editor.locate_card("llm"))
    expect(editor.get_button("Problems: 0")).to_be_visible()

    provider.queue = [{"score": 3}, "A hint", {"score": 8}, "Another hint", {"score": 9}]
    chat.send_message("seven", "A hint")
    assert provider.requests[-1]["messages"][0]["content"] == "Give a hint for 3"
    chat.send_message("eight", "Stop here?")
    chat.get_button("No").click()
    chat.expect_reply("Another hint")
    chat.send_message("nine", "Stop here?")
    chat.get_button("Yes").click()
    chat.expect_reply("Goodbye")

    editor.get_button("Save").click()
    page.keyboard.type("tutor\n")
    expect(editor.root.get_by_text('lf.Studio("tutor.yaml")')).to_be_visible()
    saved_flow = lf.load(notebook.directory / "tutor.yaml")
    assert (saved_flow.name, saved_flow.check(), saved_flow.nodes["condition"].branches[0].if_) == (
        "tutor",
        [],
        "state.score >= 7.5",
    )
    editor.get_button("Full screen").click()
    notebook.restart()
    notebook.run_cell(0)
    editor.root.get_by_role("button", name="tutor.yaml").click()
    editor.expect_nodes("start", "evaluate", "condition", "llm", "approval", "end")
    editor.expect_edge("approval", "on_no", "llm")
    assert editor.evaluate_on_canvas("cy.$id('card evaluate').data('label')") == "Mark the answer"


def test_nodes_are_added_connected_and_deleted(start_notebook, editor, page):
    notebook = start_notebook(OPEN_STUDIO_CELL, files=FILES)
    editor.use_context_menu(editor.locate_canvas_point(0.85, 0.15), "Note")
    expect(editor.get_field("Text")).to_be_focused()
    page.keyboard.type("Remember this")
    editor.wait_until("cy.$id('card note').data('label') === 'Remember this'")
    editor.close_panel()
    editor.get_button("Add Pass").drag_to(editor.canvas, target_position={"x": 470, "y": 380})
    expect(editor.get_field("Id")).to_have_value("pass")
    editor.close_panel()

    editor.drag(editor.locate_edge("start"), editor.locate_card("pass"))
    editor.expect_edge("start", "next", "pass")
    editor.drag(editor.locate_port("mark", "on_limit"), editor.locate_card("end"))
    editor.expect_edge("mark", "on_limit", "end")
    labels = editor.evaluate_on_canvas("cy.$('.port').map(port => port.data('label')).filter(Boolean).sort()")
    assert labels == ["else", "limit", "score > 7"]
    editor.click(editor.locate_edge("mark"))
    page.keyboard.press("Delete")
    editor.expect_edge("mark", "next", None)
    editor.use_context_menu(editor.locate_edge("route", "branch 1"), "Delete connection")
    editor.expect_edge("route", "branch 1", None)
    editor.use_context_menu(editor.locate_card("help"), "Delete")
    editor.get_button("Add Approval").click()
    editor.expect_nodes("start", "mark", "route", "end", "note", "pass", "approval")
    expect(editor.get_field("Id")).to_have_value("approval")

    for _ in range(9):
        editor.get_button("Undo").click()
    expect(editor.get_button("Undo")).to_be_disabled()
    assert notebook.run_python("print(flow.text)") == SMALL_WORKFLOW.strip()
    editor.expect_nodes(*NODES)
    editor.get_button("Redo").click()
    editor.expect_nodes(*NODES, "note")


def test_nodes_are_selected_moved_and_copied_and_the_view_zooms(start_notebook, editor, page):
    notebook = start_notebook(OPEN_STUDIO_CELL, files=FILES)
    x_positions_script = "['start', 'mark', 'route'].map(id => cy.$id('card ' + id).position('x')).join()"
    (x, top), (_, bottom) = editor.locate_card("start"), editor.locate_card("mark")
    page.keyboard.down("Shift")
    editor.drag((x - 110, top - 35), (x + 100, bottom + 32))
    page.keyboard.up("Shift")
    editor.wait_until("cy.$('.card:selected').length === 2")
    editor.drag((x, top), (x + 200, top))
    expect(editor.get_button("Undo")).to_be_enabled()
    assert editor.evaluate_on_canvas(x_positions_script) == "200,200,0"
    assert "mark: [200, 100]" in notebook.run_python("print(flow.text)")

    page.keyboard.press("Control+c")
    page.keyboard.press("Control+v")
    editor.expect_edge("start_2", "next", "mark_2")
    editor.wait_until("cy.$id('card mark_2').selected()")
    page.keyboard.press("Control+d")
    editor.wait_until("cy.$id('card mark_3').selected()")
    page.keyboard.press("Delete")
    editor.expect_nodes(*NODES, "start_2", "mark_2")
    for _ in range(3):
        page.keyboard.press("Control+z")
    editor.expect_nodes(*NODES)
    editor.get_button("Tidy the layout").click()
    editor.wait_until(f"{x_positions_script} === '0,0,0'")

    editor.click(editor.locate_canvas_point(0.9, 0.9))
    page.keyboard.down("Shift")
    for node in ("mark", "end"):
        editor.click(editor.locate_card(node))
    page.keyboard.up("Shift")
    editor.wait_until("cy.$('.card:selected').map(card => card.data('node')).join() === 'mark,end'")
    page.keyboard.press("Control+x")
    editor.expect_nodes("start", "route", "help")
    editor.use_context_menu(editor.locate_canvas_point(0.8, 0.8), "Paste")
    editor.wait_until("cy.$id('card end').selected()")
    page.keyboard.press("Control+a")
    editor.wait_until("cy.$('.card:selected').length === 5")

    editor.get_button("Fit to view").click()
    zoom = editor.evaluate_on_canvas("cy.zoom()")
    for button, comparison in (("Zoom in", ">"), ("Fit to view", "==="), ("Zoom out", "<")):
        editor.get_button(button).click()
        editor.wait_until(f"cy.zoom() {comparison} arg", zoom)
    editor.get_button("Find a step").click()
    page.keyboard.type("help with\n")
    expect(editor.get_field("Id")).to_have_value("help")
    editor.get_button("More").click()
    with page.expect_download() as download:
        editor.click_menu_item("Export as an image")
    assert download.value.path().read_bytes().startswith(b"\x89PNG")


def test_node_panel_edits_keys_and_displays_problems(start_notebook, editor, chat, page, provider):
    notebook = start_notebook(OPEN_STUDIO_CELL, files=FILES)
    editor.open_node("help")
    editor.get_field("Prompt").press("End")
    page.keyboard.type(" x")
    for key in ("Control+z", "Delete", "Control+Home", "Delete"):
        page.keyboard.press(key)
    expect(editor.get_field("Prompt")).to_have_value(re.compile(r"^elp with \W+score\W+$"))
    editor.expand_details()
    editor.get_field("Search the web").uncheck()
    editor.get_field("Show").select_option("folded")
    editor.fill_and_blur(editor.get_field("Id"), "hint")
    editor.expect_edge("route", "else", "hint")
    expect(editor.get_field("Id")).to_have_value("hint")
    expect(page.locator(".jp-Cell")).to_have_count(1)

    editor.open_node("mark")
    editor.fill_and_blur(editor.get_field("Field name"), "karakter")
    editor.expand_details()
    editor.fill_and_blur(editor.get_field("Most times it may run"), "many")
    expect(editor.panel.locator("[data-key=max_iterations]").get_by_role("alert")).to_contain_text("whole number")
    expect(editor.get_field("Most times it may run")).to_have_value("many")
    editor.fill_and_blur(editor.get_field("Most times it may run"), "3")
    expect(editor.root.get_by_role("alert")).to_have_count(0)
    editor.get_button("Add a field").click()
    editor.get_field("Type").nth(1).select_option("enum")
    editor.get_field("Allowed values").press_sequentially("low\nhigh", delay=60)

    editor.get_field("Allowed values").blur()
    provider.queue = [{"karakter": 5, "field": "low"}]
    chat.send_message("hi", "Hello there")
    editor.open_node("route")
    editor.get_button("Add a branch").click()
    second_branch = editor.get_field("Branch 2")
    second_branch.get_by_label("Write as an expression").click()
    second_branch.get_by_label("Expression", exact=True).fill("state.karakter = 5")
    second_branch.get_by_label("Then").select_option("end")
    editor.wait_until("cy.$id('card route').data('problem') === 'error'")
    editor.root.locator(".lf-verdict").click()
    editor.panel.get_by_role("button", name="Use == to compare").click()
    expect(second_branch.get_by_label("Expression", exact=True)).to_be_focused()
    second_branch.get_by_role("alert").get_by_role("button").click()
    expect(second_branch.get_by_role("alert")).to_have_count(0)
    expect(editor.panel.locator(".lf-result")).to_have_text(
        ["On the current memory: false", "On the current memory: true"]
    )
    second_branch.get_by_label("Move up").click()
    expect(editor.panel.locator(".lf-result").first).to_contain_text("true")
    second_branch.get_by_label("Remove Branch 2").click()
    expect(second_branch).to_have_count(0)

    first_branch = editor.get_field("Branch 1")
    first_branch.get_by_label("Add a comparison").click()
    first_branch.get_by_label("Field", exact=True).last.select_option(label="field")
    first_branch.get_by_label("How they are joined").select_option(label="or")
    first_branch.get_by_label("Value", exact=True).last.select_option("high")

    nodes = lf.Workflow(notebook.run_python("print(flow.text)")).nodes
    assert [branch.if_ for branch in nodes["route"].branches] == ['state.karakter == 5 || state.field == "high"']
    assert (nodes["mark"].max_iterations, nodes["mark"].fields["field"].values) == (3, ("low", "high"))
    hint = nodes["hint"]
    assert (hint.prompt, hint.without, hint.show) == ("elp with {{ state.karakter }}", ("web_search",), "folded")


def test_workflow_panel_edits_settings(start_notebook, editor, chat):
    notebook = start_notebook(OPEN_STUDIO_CELL, files=FILES | {"rubric.txt": "Marks", "lever.png": ""})
    editor.get_button("Workflow settings").click()
    editor.get_field("Name").fill("Renamed")
    editor.get_field("Language").select_option(label="Dansk")
    expect(chat.get_button("Ny samtale")).to_be_visible()
    expect(editor.get_field("Provider")).to_contain_text("Mistral (not connected)")
    editor.get_field("Provider").select_option(label="Anthropic")
    expect(editor.get_field("Model")).to_have_value(re.compile("anthropic/."))
    editor.get_field("Model").fill("anthropic/claude-sonnet-4-5")
    editor.get_button("Allow").click()
    editor.get_button("Test").click()
    expect(editor.panel.get_by_text("anthropic/claude-sonnet-4-5 answered")).to_contain_text("Hello there.")
    editor.get_field("Record documents").check()
    editor.expand_details()
    editor.get_button("Add a server").click()
    editor.fill_and_blur(editor.get_field("Command"), "python")
    editor.fill_and_blur(editor.get_field("Arguments"), "atlas.py")
    editor.fill_and_blur(editor.get_field("Server name"), "atlas")
    editor.get_field("Documents").select_option("rubric.txt")
    editor.get_field("Images").select_option("lever.png")
    editor.get_field("Users may add files").check()
    editor.get_button("Save").click()
    expect(editor.root.get_by_text("Saved.")).to_be_visible()
    saved_flow = lf.load(notebook.directory / "small.yaml").version.definition
    assert (saved_flow.name, saved_flow.allow_user_files, saved_flow.mcp_servers["atlas"].args) == (
        "Renamed",
        True,
        ("atlas.py",),
    )
    assert saved_flow.resources == ["web_search", "recording", "atlas", "rubric.txt", "lever.png"]


def test_debugger_pauses_edits_memory_and_tries_a_prompt(start_notebook, editor, chat, provider):
    notebook = start_notebook(
        OPEN_STUDIO_CELL, files={"small.yaml": SMALL_WORKFLOW + "model_settings: {temperature: 0.2, reasoning: low}\n"}
    )
    provider.queue = [{"score": 9}, "Some help", "Other help"]
    editor.use_context_menu(editor.locate_card("route"), "Add breakpoint")
    editor.wait_until("cy.$id('card route').data('breakpoint')")
    chat.send_message("hi")
    expect(chat.log).to_contain_text("Paused before “route”")
    editor.get_button("Memory").click()
    expect(editor.get_field("score")).to_have_value("9")
    editor.fill_and_blur(editor.get_field("score"), "2")
    editor.get_button("Run one step").click()
    expect(chat.log).to_contain_text("Paused before “help”")
    editor.get_button("Continue").click()
    chat.expect_reply("Some help")
    assert editor.evaluate_on_canvas("cy.$('edge[?taken]').map(edge => edge.data('output'))") == [
        "next",
        "next",
        "else",
    ]

    timeline = editor.root.get_by_role("toolbar").get_by_role("button")
    expect(timeline).to_have_text(["Start", "mark", "route", "help"])
    timeline.last.click()
    expect(editor.get_group("Model").get_by_role("definition")).to_have_text(
        ["openai/gpt-4o-mini", "gpt-4o-mini-0001", "0.2"]
    )
    expect(editor.get_group("Model")).to_contain_text("does not take them: Reasoning")
    editor.get_button("Try this prompt").click()
    editor.get_field("Prompt to try").fill("Be brief about {{ state.score }}" + "\n" * 4)
    editor.get_button("Run").click(delay=500)
    expect(editor.get_field("Prompt to try")).to_have_value(re.compile("^Be brief"))
    expect(editor.get_field("With this prompt")).to_contain_text("Other help")
    expect(editor.get_field("In the run")).to_contain_text("Some help")
    assert provider.requests[-1]["messages"][0]["content"].strip() == "Be brief about 2"
    assert notebook.run_python("print(len(steps), run.messages[-1].text, flow.modified)") == "4 Some help False"
    editor.get_button("Use this prompt").click()
    expect(editor.root.get_by_text("not saved")).to_be_visible()


def test_unsaved_edits_survive_a_restart_and_overwriting_requires_confirmation(start_notebook, editor):
    notebook = start_notebook(OPEN_STUDIO_CELL, files=FILES)
    file = notebook.directory / "small.yaml"
    editor.get_button("Add LLM").click()
    editor.expect_nodes(*NODES, "llm")
    notebook.restart()
    notebook.run_cell(0)
    editor.get_button("Keep them").click()
    editor.expect_nodes(*NODES, "llm")

    file.write_text(SMALL_WORKFLOW + "# Theirs\n")
    editor.get_button("Save").click()
    expect(editor.dialog).to_contain_text("changed outside this editor")
    assert file.read_text().endswith("# Theirs\n")
    editor.get_button("Overwrite").click()
    expect(editor.root.get_by_text("Saved.")).to_be_visible()
    assert "llm" in lf.load(file).nodes


def test_python_edits_update_two_views_and_the_notebook_stores_an_svg(start_notebook, editor, page):
    notebook = start_notebook('editor = lf.Editor("small.yaml")\neditor', "editor", "editor.flow.graph()", files=FILES)
    notebook.run_cell(1)
    other_editor = Editor(page, 1)
    other_editor.use_context_menu(other_editor.locate_card("help"), "Duplicate")
    other_editor.expect_nodes(*NODES, "help_2")
    notebook.run_python("editor.flow.remove_nodes('mark')")
    for view in (other_editor, editor):
        view.canvas.scroll_into_view_if_needed()
        view.expect_nodes("start", "route", "help", "help_2", "end")

    graph = notebook.run_cell(2).locator(".__________cytoscape_container")
    graph.scroll_into_view_if_needed()
    page.wait_for_function("host => host._cyreg.cy.elements().length === 7", arg=graph.element_handle())
    assert graph.evaluate("host => host._cyreg.cy.$id('end').position('y')") > 0
    notebook.execute_command("docmanager:save")
    assert "image/svg+xml" in (notebook.directory / "test.ipynb").read_text()


def test_tutor_with_questions_hints_score_and_report_is_built_without_code(
    start_notebook, editor, chat, provider, page
):
    notebook = start_notebook('studio = lf.Studio("blank")\nstudio')
    editor.get_button("Full screen").click()
    editor.wait_until("cy.height() > 600")
    editor.drag(editor.locate_canvas_point(0.8, 0.7), editor.locate_canvas_point(0.55, 0.4))

    def insert_node(node_type, label, after, output="next"):
        editor.close_panel()
        editor.get_button("Fit to view").click()
        editor.use_context_menu(editor.locate_edge(after, output), node_type)
        expect(editor.get_field("Label")).to_be_focused()
        page.keyboard.insert_text(label)

    def configure_loop(name, items, done_target):
        editor.get_button("Write a new list").click()
        editor.get_field("The list's items").fill("\n".join(items))
        editor.fill_and_blur(editor.get_field("Save as"), name)
        editor.get_field("When none is left").select_option(label=done_target)

    insert_node("Loop", "Questions", "start")
    configure_loop("question", ["What is 2 + 2?", "What is 3 + 3?"], "End")
    insert_node("Message", "Ask", "loop")
    editor.insert_text("Text", ["question"])
    editor.get_field("Wait for an answer").check()
    editor.get_field("Quick replies").fill("No idea")
    insert_node("Evaluate", "Mark", "message")
    editor.insert_text("Prompt", "Is ", ["latest message"], " the answer to ", ["question"])
    editor.get_button("Preview").click()
    expect(editor.get_group("Preview")).to_contain_text("the answer to What is 2 + 2?")
    editor.get_button("Add a field").click()
    expect(editor.get_field("Field name")).to_be_focused()
    page.keyboard.type("right\n")
    editor.get_field("Type").select_option(label="Yes or no")
    insert_node("Condition", "Right?", "evaluate")
    editor.get_field("Field").select_option(label="right")
    editor.get_field("Otherwise").select_option(label="Mark")

    insert_node("Pass", "Count", "condition", "branch 1")
    editor.get_button("Add a computed value").click()
    editor.get_button("Rename").click()
    editor.fill_and_blur(editor.get_field("Field name"), "score")
    expect(editor.get_field("Field")).to_have_value("score")
    editor.get_field("What to do").select_option(label="Add to")
    editor.panel.get_by_role("button", name='Let "score" start as 0').click()
    editor.get_field("Next").select_option(label="Questions")

    insert_node("Loop", "Hints", "condition", "else")
    configure_loop("hint", ["Use your fingers.", "It is even."], "Questions")
    editor.expand_details()
    editor.get_field("Start over after").select_option(label="Questions")
    insert_node("Message", "Hint", "loop_2")
    editor.insert_text("Text", ["hint"])
    editor.get_field("Wait for an answer").check()

    editor.close_panel()
    editor.get_button("Fit to view").click()
    editor.open_node("end")
    editor.expand_details()
    editor.get_button("Add a document").click()
    expect(editor.get_field("Title")).to_be_focused()
    page.keyboard.type("Report\n")
    editor.insert_text("Content", ["score"], " of ", ["number of list"], " right")
    expect(editor.get_button("Problems: 0")).to_be_visible()
    assert not re.search(r"\{\{|state\.", editor.root.inner_text())
    editor.open_node("start")
    editor.get_field("Wait for an answer").uncheck()
    editor.close_panel()

    provider.queue = [{"right": is_correct} for is_correct in (False, True, False, False, False)]
    chat.expect_reply("What is 2 + 2?")
    chat.send_message("5", "Use your fingers.")
    chat.send_message("4", "What is 3 + 3?")
    editor.wait_until("cy.$id('card loop').data('count') === '2 of 2'")
    for reply in ("Use your fingers.", "It is even.", "Goodbye"):
        chat.send_message("7", reply)
    assert notebook.run_python("print(studio.run.documents['Report'])") == "# Report\n\n1 of 2 right"


def test_ambiguous_edits_require_confirmation_and_no_edit_is_lost(start_notebook, editor, page):
    notebook = start_notebook(OPEN_STUDIO_CELL, files=FILES)
    editor.use_context_menu(editor.locate_card("mark"), "Duplicate")
    editor.wait_until("cy.$id('card mark_2').selected()")
    editor.open_node("mark_2")
    editor.fill_and_blur(editor.get_field("Field name"), "points")
    expect(editor.dialog).to_contain_text("Where should it be renamed?")
    editor.get_button("Only in this step").click()
    expect(editor.get_group("Field points")).to_be_visible()

    editor.get_button("Remove points").click()
    expect(editor.get_group("Field points")).to_have_count(0)
    page.keyboard.press("Control+z")
    editor.fill_and_blur(editor.get_field("Field name"), "score")
    expect(editor.dialog).to_contain_text("is taken")
    editor.get_button("Cancel").click()
    expect(editor.get_field("Field name")).to_have_value("points")
    editor.get_field("Next").select_option(label="Not connected")
    editor.close_panel()
    editor.drag(editor.locate_card("mark_2"), editor.locate_edge("start"))
    editor.expect_edge("mark_2", "next", "mark")

    box, (x, y) = editor.canvas.bounding_box(), editor.locate_edge("mark")
    editor.get_button("Add Pass").drag_to(editor.canvas, target_position={"x": x - box["x"], "y": y - box["y"]})
    editor.expect_edge("pass", "next", "route")
    editor.close_panel()
    editor.use_context_menu(editor.locate_card("pass"), "Cut")
    editor.expect_nodes(*NODES, "mark_2")

    editor.get_button("Workflow settings").click()
    editor.panel.locator("[data-key=tools] input").evaluate_all("switches => switches.forEach(one => one.click())")
    editor.panel.locator("[data-key=documents] input[type=file]").set_input_files(
        [
            {"name": "broken.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.4 and no more"},
            {"name": "levers.txt", "mimeType": "text/plain", "buffer": b"A lever turns."},
        ]
    )
    expect(editor.panel.locator("[data-key=documents]").get_by_role("alert")).to_contain_text("broken.pdf")
    expect(editor.get_button("Remove levers.txt")).to_be_visible()
    editor.get_button("Close the panel").click()
    (notebook.directory / "small.yaml").rename(notebook.directory / "renamed.yaml")
    page.keyboard.press("Control+s")
    expect(editor.dialog).to_contain_text("small.yaml has been renamed")
    editor.get_button("Save under another name").click()
    page.keyboard.type("Levers, year 7\n")
    expect(editor.root.get_by_text('lf.Studio("levers-year-7.yaml")')).to_be_visible()
    saved_flow = lf.load(notebook.directory / "levers-year-7.yaml").version.definition
    assert (saved_flow.name, saved_flow.resources) == (
        "Levers, year 7",
        ["recording", "curriculum_search", "levers.txt"],
    )
    assert (list(saved_flow.nodes["mark"].fields), list(saved_flow.nodes["mark_2"].fields)) == (["score"], ["points"])
    assert not (notebook.directory / "small.yaml").exists()


def test_preset_questions_are_edited_in_a_table(start_notebook, editor, page):
    notebook = start_notebook('flow = lf.load("quiz")\nlf.Studio(flow)')
    editor.get_button("Workflow settings").click()
    editor.root.get_by_role("button", name="Open the table").click()
    rows = editor.dialog.locator("tbody tr")
    row_count = rows.count()
    editor.get_button("Remove Row 1").click()
    expect(rows).to_have_count(row_count - 1)
    editor.get_button("Add a row").click()
    expect(rows.nth(row_count - 1).get_by_label("text", exact=True)).to_be_focused()
    page.keyboard.type("What is 6 x 7?")
    editor.fill_and_blur(rows.last.get_by_label("answer", exact=True), "42")
    editor.fill_and_blur(rows.last.get_by_label("points"), "1,5")
    column_names = editor.dialog.get_by_label("Column name")
    column_index = column_names.evaluate_all("inputs => inputs.findIndex(input => input.value === 'points')")
    for name in ("weight", "points"):
        editor.fill_and_blur(column_names.nth(column_index), name)
        expect(rows.last.get_by_label(name)).to_have_value("1.5")
    page.screenshot(path=ROOT / "test-results/table.png")
    page.keyboard.press("Escape")
    expect(editor.get_button("Problems: 0")).to_be_visible()
    added_row = lf.Workflow(notebook.run_python("print(flow.text)")).version.definition.variables["questions"][-1]
    assert {key: cell for key, cell in added_row.items() if cell} == {
        "text": "What is 6 x 7?",
        "answer": "42",
        "points": 1.5,
    }


def test_plan_becomes_a_workflow_in_the_browser_language(start_notebook, editor, page, provider):
    page.add_init_script("Object.defineProperty(navigator, 'languages', { value: ['fr', 'da-DK'] })")
    notebook = start_notebook("lf.Studio()")
    editor.root.get_by_role("button", name="Begynd med en plan").click()
    plan = {"name": "plan.txt", "mimeType": "text/plain", "buffer": "Brøker: forklar, og quiz.".encode("cp1252")}
    editor.root.locator("input[type=file]").set_input_files(plan)
    expect(editor.root.get_by_label("Din plan")).to_have_value("Brøker: forklar, og quiz.")
    stages = [build_outline_stage(node_type, node_type, "Brøker") for node_type in ("explain", "discuss", "quiz")]
    provider.queue = [{"language": "Danish", "name": "Brøker", "audience": "7. klasse", "stages": stages}]
    editor.get_button("Lav en oversigt").click()
    editor.get_button("Fjern Del 2").click()
    editor.get_group("Del 2").get_by_role("button", name="Tilføj et punkt").click()
    editor.get_group("Del 2").get_by_label("Spørgsmål").fill("Hvad er 1/2 + 1/4?")
    editor.get_button("Byg workflowet").click()
    expect(editor.get_button("Problemer: 0")).to_be_visible()
    built_flow = lf.load(notebook.directory / "brøker.yaml")
    assert ("Hvad er 1/2 + 1/4?" in built_flow.text, "discuss" in built_flow.text) == (True, False)

    editor.get_button("Tilføj Besked").click()
    expect(editor.panel.locator("[data-key=text] .lf-notice")).to_contain_text("er stadig tom")
    try:
        editor.get_button("Mere").click()
        editor.click_menu_item("Editorens sprog")
        editor.click_menu_item("Nederlands")
        expect(editor.get_field("Wacht op een antwoord")).to_be_visible()
        expect(editor.panel.locator("[data-key=text] .lf-notice")).to_contain_text("leeg")
    finally:
        page.evaluate("localStorage.removeItem('lessonflow.language')")
