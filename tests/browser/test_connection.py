"""The widgets' connection to the kernel: a slow start, reloads, two tabs, a lost kernel, and loading of assets."""

import re

import pytest
from playwright.sync_api import expect

from support.lab import ROOT
from support.served import PHONE_OPTIONS
from support.studio import Chat, Editor, find_accessibility_violations

TALK = """\
name: Talk
nodes:
  start: {type: start, next: talk}
  talk: {type: llm, prompt: Talk., wait: true, next: talk}
  spare: {type: end}
"""
FILES = {"talk.yaml": TALK}
STUDIO = 'studio = lf.Studio("talk.yaml")\nstudio'
LABELLER = 'lf.Labeller([{"message": n, "reply": f"Reply {n}"} for n in range(5)], ["good", "bad"], rater="a")'
BLOCKING_CODE = "import pathlib, time\nwhile not pathlib.Path('go').exists(): time.sleep(0.05)"

# anywidget rejects a model that is not initialized within 2 s. At 1 ms, every model misses that deadline.
EXPIRE_DEADLINE = """
const createTimeout = AbortSignal.timeout.bind(AbortSignal);
AbortSignal.timeout = (ms) => createTimeout(ms === 2000 ? 1 : ms);
window.expiredModelCount = 0;
addEventListener("unhandledrejection", ({ reason }) => {
    if (reason?.message?.includes("Failed to initialize model")) expiredModelCount++;
});
// A small module can be imported within 1 ms, so each one is delayed.
window.Blob = class extends Blob {
    constructor(parts, options) {
        const isScript = options?.type === "text/javascript";
        super(isScript ? [...parts, "\\n;await new Promise((resolve) => setTimeout(resolve, 10));"] : parts, options);
    }
};
"""

# The widget manager polls for a model for 2 s. This delivers the kernel's state during a poll's interval, and then ends
# that interval with the clock 2 s ahead.
RESTORE_DURING_LAST_POLL = """
const [setTimer, getTime] = [setTimeout, Date.now];
const { promise: firstPoll, resolve: deferPoll } = Promise.withResolvers();
window.setTimeout = (callback, ...rest) => {
    if (!new Error().stack.includes("get_model")) return setTimer(callback, ...rest);
    window.setTimeout = setTimer;
    deferPoll(callback);
};
const { set: setHandler } = Object.getOwnPropertyDescriptor(WebSocket.prototype, "onmessage");
Object.defineProperty(WebSocket.prototype, "onmessage", {
    set(handler) {
        setHandler.call(this, async (event) => {
            if (event.data.byteLength && new TextDecoder().decode(event.data).includes('"update_states"')) {
                setTimer(await firstPoll);
                Date.now = () => getTime() + 2000;
            }
            handler(event);
        });
    },
});
"""

# `network` is "up", "down" (sockets close at once), or "lossy" (the kernel's messages are dropped).
CONTROL_NETWORK = """
const sockets = [];
let network = "up";
window.droppedResponseCount = 0;
window.setNetwork = (state) => {
    network = state;
    if (state === "down") for (const socket of sockets) socket.close();
};
window.WebSocket = class extends WebSocket {
    constructor(url, protocols) {
        super(url, protocols);
        if (!String(url).includes("/api/kernels/")) return;
        sockets.push(this);
        this.addEventListener("message", (event) => {
            if (network !== "lossy") return;
            event.stopImmediatePropagation();
            if (new TextDecoder().decode(event.data).includes('"result"')) droppedResponseCount++;
        });
        if (network === "down") this.close();
    }
};
"""


def delete_node(editor, node):
    editor.use_context_menu(editor.locate_card(node), "Delete")


def get_banner(widget):
    return widget.root.locator(".lf-kernel-status")


def record_asset_names(page):
    """Return a list that receives the name of each asset that the kernel sends."""
    names = []

    def record_frame(frame):
        text = frame if isinstance(frame, str) else frame.decode(errors="ignore")
        names.extend(re.findall(r'"asset": ?\{"name": ?"([\w.-]+)"', text))

    page.on("websocket", lambda socket: socket.on("framereceived", record_frame))
    return names


def test_widgets_work_after_anywidgets_deadline_and_after_a_reload(start_notebook, page, chat, editor, context):
    page.add_init_script(EXPIRE_DEADLINE)
    notebook = start_notebook(STUDIO, "lf.Classroom()", LABELLER, "studio.flow.graph()", files=FILES)
    page.wait_for_function("expiredModelCount >= 2")
    delete_node(editor, "spare")
    editor.expect_nodes("start", "talk")
    chat.send_message("one", "Hello there")

    chat.get_button("Share with a class").click()
    chat.get_button("Try it on this computer only").click()
    phone = context.browser.new_page(**PHONE_OPTIONS)
    phone.goto(chat.root.get_by_label("The class's link").input_value(timeout=60_000))
    chat.get_button("Close").click()
    classroom = notebook.run_cell(1).locator(".lf-classroom")
    classroom.scroll_into_view_if_needed()
    Chat(phone).send_message("from a learner", "Hello there")
    expect(classroom.locator("tbody tr")).to_have_count(1)

    labeller = notebook.run_cell(2).locator(".lf-labeller")
    labeller.get_by_role("button", name="good").click()
    expect(labeller.locator(".lf-tally")).to_have_text("1 of 5 labelled")
    graph = notebook.run_cell(3).locator(":has(> div > canvas)").first
    page.wait_for_function("graph => graph._cyreg?.cy.nodes().length === 2", arg=graph.element_handle())

    notebook.execute_command("docmanager:save")
    page.reload()
    page.wait_for_function("expiredModelCount >= 4")
    chat.send_message("two")
    expect(chat.replies).to_have_count(2)
    editor.get_button("Undo").click()
    editor.expect_nodes("start", "talk", "spare")
    classroom.get_by_role("button", name="Pause the class").click()
    expect(classroom.get_by_role("button", name="Pause the class")).to_have_count(0)
    labeller.get_by_role("button", name="bad").click()
    expect(labeller.locator(".lf-tally")).to_have_text("2 of 5 labelled")
    page.wait_for_function("graph => graph._cyreg?.cy.nodes().length === 2", arg=graph.element_handle())
    phone.close()


def test_widget_renders_after_a_reload_although_the_manager_misses_its_model(start_notebook, page, chat):
    notebook = start_notebook('lf.Chat("talk.yaml")', files=FILES)
    chat.send_message("one", "Hello there")
    notebook.execute_command("docmanager:save")
    page.add_init_script(RESTORE_DURING_LAST_POLL)
    with page.expect_console_message(lambda message: "widget model not found" in message.text, timeout=60_000):
        page.reload()
    chat.send_message("two")
    expect(chat.replies).to_have_count(2)
    expect(page.locator(".lf-chat")).to_have_count(1)


def test_two_tabs_display_each_others_actions_and_a_restart(start_notebook, page, chat, editor, context, lab):
    notebook = start_notebook(STUDIO, files=FILES)
    notebook.execute_command("docmanager:save")
    with context.new_page() as other_page:
        other_page.add_init_script(EXPIRE_DEADLINE)
        lab.open_notebook(other_page, f"{notebook.directory.name}/test.ipynb")
        other_chat, other_editor = Chat(other_page), Editor(other_page)
        other_chat.send_message("one", "Hello there")
        delete_node(other_editor, "spare")
        other_editor.expect_nodes("start", "talk")
        page.bring_to_front()
        editor.expect_nodes("start", "talk")
        chat.send_message("two")
        for each_chat in (chat, other_chat):
            expect(each_chat.root.locator(".lf-message")).to_have_text(
                ["one", re.compile("Hello"), "two", re.compile("Hello")]
            )

        notebook.restart()
        for widget in (chat, editor, other_chat, other_editor):
            expect(get_banner(widget)).to_contain_text("Run this cell again")
    page.screenshot(path=ROOT / "test-results/kernel-stopped.png")
    assert find_accessibility_violations(page) == []


def test_a_disconnected_widget_rejects_actions_and_catches_up_when_it_reconnects(start_notebook, page, chat, editor):
    page.add_init_script(CONTROL_NETWORK)
    notebook = start_notebook(STUDIO, files=FILES)
    chat.send_message("one", "Hello there")
    page.evaluate("setNetwork('down')")
    expect(get_banner(editor)).to_contain_text("Reconnecting")
    delete_node(editor, "spare")
    expect(editor.root).to_contain_text("Nothing was changed")
    position = editor.locate_card("talk")
    editor.drag(position, (position[0] + 60, position[1] + 40))
    chat.send_message("two")
    expect(chat.root).to_contain_text("Nothing was changed")
    expect(chat.message_input).to_have_value("two")
    assert editor.locate_card("talk") == pytest.approx(position, abs=1)
    page.screenshot(path=ROOT / "test-results/kernel-disconnected.png")
    page.evaluate("setNetwork('up')")
    expect(page.locator(".lf-kernel-status")).to_have_count(0)
    assert notebook.run_python("print(len(studio.flow.nodes), len(studio.run.messages))") == "3 2"

    # The kernel applies the edit, but neither its response nor the view update arrives.
    page.evaluate("setNetwork('lossy')")
    delete_node(editor, "spare")
    page.wait_for_function("droppedResponseCount > 0")
    editor.expect_nodes("start", "talk", "spare")
    page.evaluate("setNetwork('up')")
    editor.expect_nodes("start", "talk")
    expect(editor.root).to_contain_text("Check whether it took effect")
    expect(page.locator(".lf-kernel-status")).to_have_count(0)


@pytest.mark.parametrize("cause", ["crash", "shutdown"])
def test_a_widget_reports_a_dead_kernel(start_notebook, page, chat, lab, cause):
    notebook = start_notebook('lf.Chat("talk.yaml")', files=FILES)
    if cause == "crash":
        notebook.start_python("import os; os._exit(1)")
    else:
        lab.stop_kernels()
    expect(get_banner(chat)).to_contain_text("Run this cell again")


def test_a_widget_renders_while_the_kernel_is_busy_and_reports_it(start_notebook, lab, page, chat):
    code = f'import lessonflow as lf\ndisplay(lf.Chat("talk.yaml"))\n{BLOCKING_CODE}'
    notebook = lab.open_notebook(page, "busy/test.ipynb", code)
    (notebook.directory / "talk.yaml").write_text(TALK)
    # JupyterLab's default, with which a message waits for the running cell.
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.session.kernel.commsOverSubshells = 'disabled'")
    page.evaluate("void jupyterapp.commands.execute('notebook:run-cell')")
    chat.send_message("one")
    expect(chat.root.get_by_role("status")).to_contain_text("busy with a cell")
    expect(get_banner(chat)).to_have_count(0)
    page.screenshot(path=ROOT / "test-results/kernel-busy.png")
    (notebook.directory / "go").touch()
    chat.expect_reply("Hello there")
    expect(chat.root).not_to_contain_text("busy with a cell")


def test_each_asset_is_sent_once_and_optional_ones_on_demand(start_notebook, page, chat, provider):
    asset_names = record_asset_names(page)
    notebook = start_notebook(STUDIO, 'lf.Studio("blank")', files=FILES)
    chat.send_message("one", "Hello there")
    initial_count = len(asset_names)
    assert {name.split("-")[0] for name in asset_names} == {"editor", "chat", "chunk"}
    expect(notebook.run_cell(1).locator(".lf-canvas")).to_be_visible()
    assert len(asset_names) == initial_count

    provider.queue = ["$x^2$"]
    chat.send_message("two")
    expect(chat.replies.locator(".katex")).to_have_count(1)
    page.wait_for_function("[...document.fonts].some(f => f.family.includes('KaTeX_Math') && f.status === 'loaded')")
    assert [name.split("-")[0] for name in asset_names[initial_count:]] == ["math"]
    assert len(set(asset_names)) == len(asset_names)
