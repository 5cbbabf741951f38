"""Groups, sub-workflows and the comparison of versions on the canvas."""

from playwright.sync_api import expect

import lessonflow as lf
from support.lab import ROOT
from support.studio import find_accessibility_violations

# Returns each label that overlaps another label, or a card other than its own.
FIND_OVERLAPS_SCRIPT = """(() => {
    const labelled = cy.nodes().filter(element => element.data("label")).toArray();
    const getLabelBox = element => element.boundingBox({ includeNodes: false, includeOverlays: false });
    const getCardBox = card => {
        const [{ x, y }, halfWidth, halfHeight] = [card.position(), card.width() / 2, card.height() / 2];
        return { x1: x - halfWidth, x2: x + halfWidth, y1: y - halfHeight, y2: y + halfHeight };
    };
    const overlaps = (a, b) => a.x1 < b.x2 && b.x1 < a.x2 && a.y1 < b.y2 && b.y1 < a.y2;
    const isOwner = (card, element) => (card.data("nodes") ?? [card.data("node")]).includes(element.data("node"));
    return labelled.flatMap(element => labelled
        .filter(other => other !== element && (
            overlaps(getLabelBox(element), getLabelBox(other))
            || other.hasClass("card") && !isOwner(other, element) && overlaps(getLabelBox(element), getCardBox(other))
        ))
        .map(other => [element.id(), other.id()]));
})()"""
IS_IN_VIEWPORT_SCRIPT = """cy.$(arg).toArray().map(element => element.renderedBoundingBox())
    .every(box => box.x1 > 0 && box.y1 > 0 && box.x2 < cy.width() && box.y2 < cy.height())"""

HALVES_WORKFLOW = """\
name: Halves
variables: {number: 8}
nodes:
  start: {type: start, next: intro}
  intro: {type: message, text: Welcome., next: ask}
  ask: {type: message, text: "Halve {{ state.number }}.", wait: true, next: praise}
  praise: {type: message, text: Well tried., next: outro}
  outro: {type: message, text: Once more., next: end}
  end: {type: end, message: Goodbye.}
"""
OTHER_WORKFLOW = "name: Other\nnodes:\n  start: {type: start, next: end}\n  end: {type: end}\n"


def assert_is_readable(editor, visible_selector=".frame"):
    editor.wait_until(IS_IN_VIEWPORT_SCRIPT, visible_selector)
    assert editor.evaluate_on_canvas("cy.zoom()") >= 0.6
    assert editor.evaluate_on_canvas("cy.$('.card').length") <= 14
    assert editor.evaluate_on_canvas(FIND_OVERLAPS_SCRIPT) == []


def submit_name(editor, name):
    editor.dialog.get_by_label("Name").fill(name)
    editor.get_button("OK").click()


def double_click(editor, node):
    editor.page.mouse.move(*(point := editor.locate_card(node)), steps=2)
    editor.page.mouse.dblclick(*point)


def test_lesson_is_readable_in_groups_which_are_edited_and_compared(start_notebook, editor, chat, page):
    notebook = start_notebook('studio = lf.Studio("lesson-assistant")\nstudio')
    groups = lf.load("lesson-assistant").version.definition.groups
    editor.wait_until("cy.$('.card').length === arg && cy.$('.group').length === arg", len(groups))
    assert_is_readable(editor, ".card")
    page.screenshot(path=ROOT / "test-results/groups-collapsed.png")
    for group in groups:
        editor.click(editor.locate_group(group))
        editor.expect_open_groups(group)
        assert_is_readable(editor)
        page.screenshot(path=ROOT / f"test-results/group-{group}.png")
        editor.click(editor.locate_group_title(group))
        editor.expect_open_groups()

    chat.send_message("Hello", "Which topic")
    editor.expect_open_groups("topic")
    chat.send_message("levers", "Shall we start")
    editor.expect_open_groups("plan")
    assert_is_readable(editor)

    editor.select_nodes("agree", "explain")
    page.keyboard.press("g")
    submit_name(editor, "Approval")
    editor.expect_open_groups("group", "plan")
    editor.get_button("Fit to view").click()
    editor.use_context_menu(editor.locate_group_title("group"), "Rename the group")
    submit_name(editor, "Agreement")
    editor.wait_until("cy.$id('title group').data('label') === 'Agreement'")
    editor.use_context_menu(editor.locate_group_title("group"), "Dissolve the group")
    editor.expect_open_groups("plan")
    editor.get_button("Fit to view").click()
    x, y = editor.locate_card("goals")
    editor.drag(editor.locate_card("explain"), (x + 10, y + 30))
    editor.wait_until("cy.$id('frame plan').boundingBox().y2 > cy.$id('card agree').position('y')")
    editor.get_button("Collapse all groups").click()
    editor.wait_until("cy.$id('group plan').data('nodes')?.includes('explain')")
    editor.get_button("Tidy the layout").click()

    editor.open_node("ask")
    editor.insert_text("Prompt", "Be brief.")
    editor.close_panel()
    editor.get_button("Fit to view").click()
    editor.use_context_menu(editor.locate_card("goodbye"), "Delete")
    editor.use_context_menu(editor.locate_edge("start"), "Pass")
    expect(editor.get_field("Id")).to_have_value("pass")
    editor.get_button("More").click()
    editor.click_menu_item("What changed?")
    expect(editor.panel.locator(".lf-difference", has_text="Ask for topic").locator("ins")).to_have_text("Be brief.")
    changes = editor.evaluate_on_canvas("cy.$('.card[change]').map(card => [card.data('node'), card.data('count')])")
    assert dict(changes) == {"ask": "Changed", "pass": "Added", "goodbye": "Removed"}
    editor.wait_until("cy.$id('edge start\\nremoved next').style('line-style') === 'dashed'")
    assert (editor.evaluate_on_canvas(FIND_OVERLAPS_SCRIPT), find_accessibility_violations(page)) == ([], [])
    assert editor.panel.bounding_box()["x"] - editor.canvas.bounding_box()["x"] > 550
    page.screenshot(path=ROOT / "test-results/comparison.png")
    editor.close_panel()

    page.set_viewport_size({"width": 1100, "height": 700})
    editor.open_node("ask")
    assert editor.panel.bounding_box()["x"] - editor.canvas.bounding_box()["x"] > 330
    editor.wait_until("cy.$id('card ask').renderedBoundingBox().x2 < cy.width() - 320")
    page.screenshot(path=ROOT / "test-results/narrow.png")
    editor.close_panel()
    expect(chat.message_input).to_be_visible()

    editor.get_button("Save").click()
    page.keyboard.type("Mine\n")
    expect(editor.root.get_by_text('lf.Studio("mine.yaml")')).to_be_visible()
    notebook.run_cell(0)
    editor.get_button("Open my copy").click()
    expect(editor.root.get_by_role("heading").first).to_contain_text("mine.yaml")


def test_part_is_made_used_three_times_and_changed_in_one_place(start_notebook, editor, chat, page):
    files = {"halves.yaml": HALVES_WORKFLOW, "other.yaml": OTHER_WORKFLOW}
    notebook = start_notebook('studio = lf.Studio("halves.yaml")\nstudio', files=files)
    editor.select_nodes("start", "ask")
    editor.use_context_menu(editor.locate_card("ask"), "Make a sub-workflow")
    submit_name(editor, "Task")
    expect(editor.dialog.get_by_role("alert")).to_be_visible()
    editor.get_button("Cancel").click()
    editor.select_nodes("ask", "praise")
    editor.use_context_menu(editor.locate_card("ask"), "Make a sub-workflow")
    submit_name(editor, "Task")
    editor.expect_nodes("start", "intro", "task", "outro", "end")

    def insert_part(after, name):
        editor.use_context_menu(editor.locate_edge(after), "Sub-workflow")
        expect(editor.dialog.get_by_role("button", name="Hint ladder")).to_be_visible()
        page.screenshot(path=ROOT / "test-results/parts.png")
        editor.dialog.get_by_role("button", name=name).click()
        expect(editor.get_field("Label")).to_be_focused()
        editor.close_panel()
        editor.get_button("Fit to view").click()

    insert_part("outro", "task.yaml")
    editor.expect_edge("subworkflow", "next", "end")
    double_click(editor, "task")
    editor.expect_nodes("start", "ask", "praise", "end")
    editor.use_context_menu(editor.locate_card("praise"), "Add breakpoint")
    editor.open_node("praise")
    editor.get_field("Text").fill("Good thinking.")
    editor.expand_details()
    editor.fill_and_blur(editor.get_field("Id"), "thank")
    editor.wait_until("cy.$id('card thank').data('breakpoint')")
    editor.close_panel()

    chat.send_message("Hello", "Halve 8.")
    editor.wait_until("cy.$id('card ask').data('status') === 'waiting'")
    chat.send_message("4")
    editor.wait_until("cy.$id('card thank').data('status') === 'waiting' && cy.$id('edge ask\\nnext').data('taken')")
    page.screenshot(path=ROOT / "test-results/inside-part.png")
    assert find_accessibility_violations(page) == []
    editor.get_button("Back").click()
    editor.wait_until("cy.$id('card task').data('status') === 'waiting' && cy.$id('card task').selected()")
    editor.get_button("Continue").click()
    editor.wait_until("cy.$id('card subworkflow').data('status') === 'waiting'")
    chat.send_message("4", "Goodbye.")
    expect(chat.log.get_by_text("Good thinking.")).to_have_count(2)

    editor.root.get_by_role("toolbar").get_by_role("button", name="thank").last.click()
    expect(editor.get_group("Output")).to_contain_text("Good thinking.")
    editor.wait_until("cy.$id('card thank').selected() && !cy.$id('card thank').data('breakpoint')")
    editor.get_button("Halves").click()
    editor.expect_edge("subworkflow", "next", "end")
    editor.get_button("Save").click()
    expect(editor.root.get_by_text("Saved.")).to_be_visible()

    notebook.run_python("studio.editor.load('other.yaml')")
    editor.expect_nodes("start", "end")
    insert_part("start", "task.yaml")
    insert_part("subworkflow", "Exit ticket")
    chat.send_message("Hello", "Halve")
    chat.send_message("4")
    expect(chat.root).to_contain_text("What is still unclear?")
    expect(chat.log.get_by_text("Good thinking.")).to_have_count(1)
    texts = {path.name: path.read_text() for path in notebook.directory.glob("*.yaml")}
    assert [name for name, text in texts.items() if "Good thinking." in text] == ["task.yaml"]
    assert "exit-ticket.yaml" in texts
