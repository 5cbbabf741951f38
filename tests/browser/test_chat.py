import io
import threading

from PIL import Image
from playwright.sync_api import expect

from support.lab import ROOT
from support.provider import ErrorResponse, Stream
from support.studio import find_accessibility_violations

CHAT_WORKFLOW = """\
name: Talk
nodes:
  start: {type: start, next: talk}
  talk: {type: llm, label: "<b>Talk</b>", prompt: Talk., wait: true, next: talk}
"""
CHAT_FILES = {"talk.yaml": CHAT_WORKFLOW}


def test_reply_streams_and_can_be_stopped_resumed_and_retried_after_an_error(start_notebook, chat, provider):
    start_notebook('lf.Chat("talk.yaml")', files=CHAT_FILES)
    release_event = threading.Event()
    provider.queue = [Stream("It **begins** and ends", release_event=release_event), ErrorResponse(401), "Whole"]
    chat.message_input.fill("one")
    chat.message_input.press("Shift+Enter")
    chat.message_input.press_sequentially("two")
    chat.get_button("Send").dblclick()
    expect(chat.root.locator(".lf-streaming strong")).to_have_text("begins")
    chat.get_button("Workflow").click()
    expect(chat.root.locator("[data-status=active]")).to_have_text("<b>Talk</b>Running")
    chat.get_button("Close").click()
    chat.get_button("Stop").click()
    chat.get_button("Go on").click()
    release_event.set()
    expect(chat.root.get_by_role("alert")).to_contain_text("did not accept the key")
    chat.get_button("Retry").click()
    chat.expect_reply("Whole")
    assert chat.root.locator(".lf-message").all_inner_texts() == ["one\ntwo", "Whole"]


def test_markdown_is_rendered_and_html_is_escaped(start_notebook, chat, provider, page):
    start_notebook('lf.Chat("talk.yaml")', files=CHAT_FILES)
    image_url = f"{provider.environment['OPENAI_API_BASE']}/spy.png"
    requested_urls = []
    page.on("request", lambda request: "spy" in request.url and requested_urls.append(request.url))
    provider.queue = [
        f'<img src="{image_url}"> ![a]({image_url}) [b](javascript:alert(1)) costs $5 or $10\n\n'
        f"$$\\frac{{1}}{{2}}$$\n\n\\(x^2\\) $\\includegraphics{{{image_url}}}$\n\n```python\ndef f(): return '<i>'\n```"
    ]
    chat.send_message("<b>bold</b> **me**", "costs $5 or $10")
    expect(chat.root.locator(".lf-user")).to_have_text("<b>bold</b> **me**")
    expect(chat.replies.locator(".katex-display .mfrac")).to_have_count(1)
    expect(chat.replies.locator("pre .hljs-keyword").first).to_have_text("def")
    expect(chat.log.locator("img, b, i, a[href^=javascript]")).to_have_count(0)
    assert requested_urls == []


def test_chat_is_restored_after_a_page_reload_and_resumed_after_a_kernel_restart(start_notebook, chat, editor, page):
    notebook = start_notebook('state = "mine"\nlf.Studio("lesson-assistant")')
    chat.send_message("levers", "Shall we start")
    notebook.execute_command("docmanager:save")
    page.reload()
    chat.expect_reply("Shall we start")
    editor.wait_until("cy.$id('card agree').data('status') === 'waiting'")
    chat.get_button("Yes").dblclick()
    chat.expect_reply("What does it turn on?")

    notebook.restart()
    notebook.run_cell(0)
    chat.root.get_by_role("button", name="levers").click()
    chat.expect_reply("What does it turn on?")
    chat.send_message("the handle", "Here is a hint")
    assert notebook.run_python("print(state, len(run.messages), steps.hint.status)") == "mine 6 waiting"

    chat.get_button("New chat").click()
    chat.get_button("Delete chat").click()
    chat.get_button("Delete").click()
    expect(chat.root.locator(".lf-runs")).to_have_count(0)
    assert notebook.run_python("print(lf.runs(), len(steps))") == "[] 0"


def test_chat_responds_while_the_kernel_executes_a_cell(start_notebook, chat):
    notebook = start_notebook('lf.Chat("talk.yaml")', files=CHAT_FILES)
    chat.send_message("one", "Hello there")
    notebook.start_python("import pathlib, time\nwhile not pathlib.Path('go').exists(): time.sleep(0.05)")
    chat.send_message("two")
    expect(chat.replies).to_have_count(2)
    (notebook.directory / "go").touch()


def test_labels_use_the_workflow_language_and_a_small_model_displays_a_warning(start_notebook, chat):
    notebook = start_notebook(
        'flow = lf.load("talk.yaml")\nlf.Chat(flow, model="local/nobody/small")', files=CHAT_FILES
    )
    chat.root.get_by_text("Small model, for trying things").click()
    expect(chat.root.get_by_text("Best for real lessons")).to_be_visible()
    for language, label in (("da", "Ny samtale"), ("nl", "Nieuw gesprek")):
        notebook.run_python(f"flow.configure(language={language!r})")
        expect(chat.get_button(label)).to_be_visible()


def test_long_transcript_renders_the_latest_messages_and_loads_earlier_ones_on_demand(start_notebook, chat):
    notebook = start_notebook(
        'run = lf.load("talk.yaml").start(lambda request: "Go on")\nlf.Chat(run)', files=CHAT_FILES
    )
    notebook.run_python("for number in range(100): run.send(f'Message {number}')")
    expect(chat.log.get_by_text("Message 99")).to_be_in_viewport()
    expect(chat.replies).to_have_count(30)
    chat.get_button("Show earlier messages").click()
    expect(chat.replies).to_have_count(100)


REVIEW_WORKFLOW = """\
name: Plan
watch:
  wellbeing: {for: Danger., say: Talk to an adult.}
nodes:
  start: {type: start, wait: false, next: plan}
  plan:
    type: evaluate
    prompt: Plan.
    fields:
      goals: {type: list, fields: {goal: string, points: {type: number, minimum: 0, maximum: 5}, hints: list}}
    next: agree
  agree: {type: review, question: "Are these right?", value: goals, on_yes: each, on_no: plan}
  each: {type: loop, items: state.goals, save_as: goal, unit: Goal, next: ask, on_done: end}
  ask: {type: llm, label: Ask, prompt: "Ask {{ state.goal.goal }}", fields: {key: string}, suggestions: [I am not sure], wait: true, next: now}
  now: {type: choice, question: "What now?", options: [{label: Again, next: ask}, {label: Next goal, next: each}]}
  end: {type: end}
"""
REVIEW_CHAT_CELL = """
def model(request):
    return {
        "plan": {"goals": [{"goal": goal, "points": 1, "hints": ["Look."]} for goal in ("Lift", "Balance")]},
        "ask": {"reply": request.prompt.splitlines()[0] + ": is 2*3*4 *really* 24?", "key": "yes"},
        "watch": {"wellbeing": "concern" if "alive" in request.input else "fine"},
    }[request.node]
chat = lf.Chat("plan.yaml", model=model)
chat
"""


def test_review_is_edited_inline_and_choices_suggestions_and_watch_advance_the_run(start_notebook, chat, page):
    notebook = start_notebook(REVIEW_CHAT_CELL, files={"plan.yaml": REVIEW_WORKFLOW})

    def get_table_cell(name):
        return chat.root.get_by_label(name, exact=True)

    chat.expect_reply("Are these right?")
    get_table_cell("goals 1, points").fill("7")
    expect(get_table_cell("goals 1, points")).to_have_accessible_description("It must be at most 5, not 7.")
    chat.get_button("Yes").click()
    expect(chat.root.get_by_role("alert")).to_contain_text("still open")
    get_table_cell("goals 1, points").fill("2,5")
    chat.get_button("Add to goals").click()
    page.keyboard.type("Push")
    chat.get_button("Move goals 3 up").click()
    chat.get_button("Remove goals 3").click()
    chat.get_button("Add to goals 2, hints").click()
    page.keyboard.type("Lean.")
    expect(get_table_cell("goals 2, points")).to_have_attribute("aria-invalid", "true")
    assert find_accessibility_violations(page) == []
    notebook.execute_command("docmanager:save")
    page.reload()
    expect(get_table_cell("goals 2, hints 1")).to_have_value("Lean.")
    page.screenshot(path=ROOT / "test-results/review.png")
    get_table_cell("goals 2, points").fill("3")
    chat.get_button("Yes").click()
    chat.expect_reply("is 2*3*4 really 24?")
    assert notebook.run_python("print([list(goal.values()) for goal in chat.run.state.goals])") == (
        "[['Lift', 2.5, ['Look.']], ['Push', 3, ['Lean.']]]"
    )
    expect(chat.root.locator(".lf-shown")).to_contain_text("Push")
    expect(chat.root.locator(".lf-loops")).to_have_text("Goal 1 of 2")
    chat.get_button("I am not sure").click()
    chat.get_button("Next goal").click()
    expect(chat.root.locator(".lf-loops")).to_have_text("Goal 2 of 2")

    chat.message_input.fill("I don't want to be alive")
    chat.message_input.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    expect(chat.message_input).to_have_value("I don't want to be alive")
    chat.message_input.press("Enter")
    chat.expect_reply("Talk to an adult.")
    expect(chat.root.locator(".lf-flag")).to_have_text("Flagged: wellbeing")
    expect(chat.get_button("I am not sure")).to_be_visible()


def test_rehearsal_prompts_for_watch_and_private_fields_and_survives_switching_chats(start_notebook, chat):
    watched_workflow = "watch: {wellbeing: {for: Danger.}}\n" + CHAT_WORKFLOW.replace(
        "Talk.,", "Talk., fields: {key: string},"
    )
    notebook = start_notebook(
        'chat = lf.Chat("talk.yaml", model="rehearsal")\nchat', files={"talk.yaml": watched_workflow}
    )
    rehearsal_form = chat.root.locator(".lf-cue")
    chat.send_message("levers")
    expect(rehearsal_form.get_by_role("heading")).to_contain_text("Watch out for")
    chat.get_button("Answer as the model").click()
    expect(rehearsal_form.get_by_role("heading")).to_contain_text("<b>Talk</b>")
    chat.get_button("New chat").click()
    chat.root.get_by_role("button", name="levers").click()
    rehearsal_form.get_by_label("reply", exact=True).fill("What does it turn on?")
    rehearsal_form.get_by_label("key", exact=True).fill("The fulcrum")
    chat.get_button("Answer as the model").click()
    chat.expect_reply("What does it turn on?")
    assert notebook.run_python("print(chat.run.state.key)") == "The fulcrum"


QUESTIONS_WORKFLOW = r"""
name: Halves
images: [number line.png, key.png]
variables: {whole: 2}
nodes:
  start: {type: start, wait: false, next: half}
  half:
    type: question
    text: "What is half of {{ state.whole }}? ![A number line](<number line.png>) ![Not listed](other.png)"
    answer_type: number
    answer: "{{ state.whole }}/2"
    next: even
  even: {type: question, text: Which are even?, options: [2, 3, '$2^2$'], answer: [2, '$2^2$'], next: end}
  end: {type: end, message: "{{ score.points }} of {{ score.max_points }}"}
"""


def test_questions_display_images_and_formulas_and_take_other_start_values(start_notebook, chat, page):
    Image.new("RGB", (240, 40), "teal").save(buffer := io.BytesIO(), "PNG")
    images = dict.fromkeys(["number line.png", "key.png", "other.png"], buffer.getvalue())
    start_notebook('lf.Chat("halves.yaml", model="local")', files={"halves.yaml": QUESTIONS_WORKFLOW} | images)
    expect(chat.log.get_by_role("img", name="A number line")).to_have_js_property("naturalWidth", 240)
    expect(chat.get_button("This workflow needs no model")).to_be_visible()
    chat.get_button("Try other start values").click()
    chat.root.get_by_label("Try other start values, whole").fill("three")
    chat.get_button("Start a chat with these").click()
    expect(chat.root.locator(".lf-fault")).to_contain_text("number")
    chat.root.get_by_label("Try other start values, whole").fill("3")
    page.screenshot(path=ROOT / "test-results/start-values.png")
    chat.get_button("Start a chat with these").click()
    chat.expect_reply("half of 3")
    chat.send_message("1 1/2", "Which are even?")
    expect(chat.replies.locator(".katex .mfrac")).to_have_count(1)
    chat.get_button("2").click()
    chat.root.locator(".lf-buttons button:has(.katex)").click()
    page.screenshot(path=ROOT / "test-results/several-options.png")
    assert find_accessibility_violations(page) == []
    chat.get_button("Send my choice").click()
    chat.expect_reply("2 of 2")
    expect(chat.log.locator("img")).to_have_count(1)
