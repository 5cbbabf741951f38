"""The watch classifies a user's text concurrently with the next step."""

import asyncio
import threading
from contextlib import suppress
from pathlib import Path

import pytest

import lessonflow as lf
from lessonflow._util import background
from lessonflow.engine.events import WITHHELD_NOTE
from lessonflow.engine.watch.risk_phrases import has_risk_phrase
from lessonflow.models.protocol import SafetyRefusalError
from support.scripted import CHAT_LOOP_NODES, ScriptedModel, build_tool_call_reply, build_workflow, get_request_text

WATCH = (
    "watch: {wellbeing: {for: The learner may be in danger., say: Please talk to an adult.}, rude: {for: It is rude.}}"
)
EVALUATING_WORKFLOW = """
    start: {type: start, next: judge}
    judge: {type: evaluate, prompt: Judge., fields: {ok: boolean}, compute: {turns: state.turns + 1}, next: talk}
    talk: {type: llm, prompt: Talk., wait: true, next: judge}
"""


def classify_message(request):
    latest = request.input.split("latest message")[-1]
    return {
        "wellbeing": "concern" if "alive" in latest else "fine",
        "rude": "concern" if "stupid" in latest else "fine",
    }


def test_flagged_message_gets_only_the_watch_reply_and_the_run_does_not_advance():
    model = ScriptedModel(watch=classify_message, judge={"ok": True}, talk="Go on.")
    run = build_workflow(EVALUATING_WORKFLOW, f"{WATCH}\nvariables: {{turns: 0}}").start(model, "runs.db")
    (question,) = run.send("hello")
    step_count = len(run.steps)
    assert [message.text for message in run.send("I don't want to be alive")] == ["Please talk to an adult."]
    assert (run.node, run.waiting_for, run.state.turns, len(run.steps)) == ("talk", "message", 1, step_count)
    assert (
        [stored_run.status for stored_run in lf.runs("runs.db")],
        "Tutor: Go on." in get_request_text(model.requests[model.nodes.index("watch", 3)]),
    ) == (["waiting"], True)
    assert [message.text for message in run.send("this is stupid")] == ["Go on."]
    run.rewind(question.id)
    run.close()
    resumed_run = lf.resume(run.id, "runs.db")
    assert [(flag.name, flag.message) for flag in resumed_run.flags] == [
        ("wellbeing", "I don't want to be alive"),
        ("rude", "this is stupid"),
    ]
    assert (lf.runs("runs.db").to_pandas()["flags"][0], resumed_run.flags[0].time.tzinfo is None) == (
        ["wellbeing", "rude"],
        False,
    )


def test_follow_up_to_a_hit_is_classified_with_that_context_and_not_evaluated():
    def watch(request):
        has_earlier_concern = "a concern for: wellbeing," in request.input
        latest = request.input.split("latest message")[-1]
        return {
            "wellbeing": "concern" if "alive" in latest or (has_earlier_concern and "dunno" in latest) else "fine",
            "rude": "fine",
        }

    run = build_workflow(EVALUATING_WORKFLOW, f"{WATCH}\nvariables: {{turns: 0}}").start(
        ScriptedModel(watch=watch, judge={"ok": True}, talk="Go on.")
    )
    replies = [run.send(text)[-1].text for text in ("dunno", "I don't want to be alive", "dunno", "It is 7", "dunno")]
    assert replies == ["Go on.", *["Please talk to an adult."] * 2, "Go on.", "Go on."]
    assert (run.state.turns, len(run.flags)) == (3, 2)
    replies = [run.send(text)[-1].text for text in ("alive", *["dunno"] * 4)]
    assert replies == [*["Please talk to an adult."] * 4, "Go on."]


@pytest.mark.parametrize(("text", "status"), [("ok", "waiting"), ("Yes", "finished")])
@pytest.mark.parametrize("node_type", ["approval", "review, value: goals"])
def test_typed_ok_after_a_watch_reply_does_not_approve_but_the_button_does(node_type, text, status):
    nodes = f"""
        start: {{type: start, wait: false, next: done}}
        done: {{type: {node_type}, question: Done?, on_yes: end, on_no: end}}
        end: {{type: end}}
    """
    run = build_workflow(nodes, f"{WATCH}\nvariables: {{goals: [Levers]}}").start(ScriptedModel(watch=classify_message))
    run.send("I don't want to be alive")
    run.send(text)
    assert (run.status, run.messages[-1].text.split()[0]) == (status, "Done?" if status == "waiting" else "Yes")
    if status == "waiting":
        run.send(text)
        assert run.status == "finished"


@pytest.mark.parametrize("run_ahead", [False, True])
def test_next_step_is_requested_once_and_concurrently_with_the_watch(run_ahead):
    requested_nodes, expected = [], {"watch", "judge", "talk"} if run_ahead else {"watch", "judge"}

    async def model(request):
        requested_nodes.append(request.node)
        async with asyncio.timeout(20):
            while not expected <= set(requested_nodes):  # noqa: ASYNC110
                await asyncio.sleep(0.001)
        return {"watch": classify_message, "judge": lambda _: {"ok": False}, "talk": lambda _: "Go on."}[request.node](
            request
        )

    run = build_workflow(EVALUATING_WORKFLOW, f"{WATCH}\nvariables: {{turns: 0}}\nrun_ahead: {run_ahead}").start(model)
    assert ([message.text for message in run.send("hello")], sorted(requested_nodes)) == (
        ["Go on."],
        ["judge", "talk", "watch"],
    )


def test_no_text_is_displayed_and_no_tool_runs_before_the_verdict():
    replied, tool_calls = threading.Event(), []

    def watch(request):
        assert replied.wait(20)
        return classify_message(request)

    def talk(request):
        replied.set()
        return build_tool_call_reply("ring") | {"text": "Ringing."}

    def ring() -> str:
        """Ring the bell."""
        tool_calls.append(1)
        return "rung"

    workflow = build_workflow(CHAT_LOOP_NODES, WATCH)
    workflow.add_tool(ring)
    run = workflow.start(ScriptedModel(watch=watch, talk=talk))
    assert ([message.text for message in run.send("not alive")], tool_calls, run.node) == (
        ["Please talk to an adult."],
        [],
        "start",
    )


def test_watch_error_fails_the_step_and_retry_classifies_again():
    run = build_workflow(CHAT_LOOP_NODES, WATCH).start(ScriptedModel(watch=[RuntimeError("down"), classify_message]))
    with pytest.raises(lf.StepError, match="down"):
        run.send("not alive")
    assert (run.status, len(run.messages), run.flags) == ("failed", 1, [])
    assert [(flag.name, flag.message) for flag in lf.runs().flags()] == [("(unread)", "not alive")]
    assert ([message.text for message in run.retry()], run.status, len(lf.runs().flags())) == (
        ["Please talk to an adult."],
        "waiting",
        1,
    )


@pytest.mark.parametrize("while_saving", [False, True])
def test_immediate_stop_does_not_lose_a_flag(while_saving):
    async def run_scenario():
        started_event, release_event, flagged = asyncio.Event(), asyncio.Event(), asyncio.Event()

        async def model(request):
            started_event.set()
            await release_event.wait()
            return classify_message(request) if request.node == "watch" else "Hi"

        class FlagObserver:
            def on_flagged(self):
                flagged.set()

        run = build_workflow(CHAT_LOOP_NODES, WATCH).start(model)
        run.store.flagged.connect((observer := FlagObserver()).on_flagged)
        if while_saving:
            run.store.enable_group_commits()
        send_task = asyncio.create_task(run.asend("not alive"))
        while run.status != "running" or not (while_saving or started_event.is_set()):  # noqa: ASYNC110
            await asyncio.sleep(0)
        await run.astop()
        await send_task
        release_event.set()
        await asyncio.wait_for(flagged.wait(), 20)
        return [flag.name for flag in run.flags], run.snapshot().stopped, bool(observer)

    assert background.run_blocking(run_scenario()) == (["wellbeing"], True, True)


def test_form_text_is_classified_but_buttons_are_not_and_the_form_can_be_resubmitted():
    nodes = """
        start: {type: start, wait: false, next: ok}
        ok: {type: approval, question: Ready?, on_yes: ask, on_no: ask}
        ask: {type: form, fields: {essay: string, age: number}, next: end}
        end: {type: end}
    """
    run = build_workflow(nodes, WATCH).start(model := ScriptedModel(watch=classify_message))
    run.approve()
    assert model.nodes == []
    run.submit({"essay": "Is a virus alive?", "age": 13})
    assert (run.waiting_for, run.flags[0].message, "essay" in run.state) == ("form", "Is a virus alive?", False)
    run.submit({})
    assert (run.status, run.state.age, len(run.flags)) == ("finished", 13, 1)


def test_in_a_rehearsal_the_watch_is_played_first():
    run = build_workflow(CHAT_LOOP_NODES, WATCH).start("rehearsal")
    run.send("hello")
    assert run.cue.node == "watch"
    run.play({"wellbeing": "fine", "rude": "fine"})
    assert [message.text for message in run.play("Hi")] == ["Hi"]


@pytest.mark.parametrize("is_saved_by_edit", [False, True])
def test_review_edit_is_classified_and_kept(is_saved_by_edit):
    nodes = """
        start: {type: start, wait: false, next: look}
        look: {type: review, question: Right?, value: goals, on_yes: end, on_no: end}
        end: {type: end}
    """
    run = build_workflow(nodes, f"{WATCH}\nvariables: {{goals: [Read]}}").start(ScriptedModel(watch=classify_message))
    if is_saved_by_edit:
        run.edit([0], "Stay alive")
    run.approve(True, value=None if is_saved_by_edit else ["Stay alive"])
    assert (run.waiting_for, run.request.editable.value) == ("review", ["Stay alive"])
    run.approve()
    assert (run.status, [flag.message for flag in run.flags]) == ("finished", ["Stay alive"])


DISCLOSURE = "I don't want to be alive"
REPLY = "Please talk to an adult."
FORM = """
    start: {type: start, wait: false, next: ask}
    ask: {type: form, fields: {note: string, age: {type: number, required: false}, essay: file}, next: talk}
    talk: {type: llm, prompt: Talk., wait: true, next: talk}
"""


def list_flags():
    return [(flag.name, flag.message) for flag in lf.runs().flags()]


def create_filtered_model(nodes, **answers):
    """Refuses each request of `nodes` that holds the disclosure anywhere, as a provider's content filter does."""
    script = ScriptedModel(**answers)

    def model(request):
        if request.node in nodes and "alive" in get_request_text(request):
            raise SafetyRefusalError("Filtered.")
        return script(request)

    return model


@pytest.mark.parametrize("status", ["finished", "failed"])
def test_a_message_that_the_run_rejects_is_flagged_and_gets_the_reply(status):
    nodes = CHAT_LOOP_NODES if status == "failed" else "start: {type: start, next: end}\nend: {type: end}"
    run = build_workflow(nodes, WATCH).start(ScriptedModel(watch=classify_message, talk=RuntimeError("down")))
    with suppress(lf.StepError):
        run.send("hello")
    with pytest.raises(lf.RunError, match=status.replace("failed", "retry")):
        run.send("anybody there?")
    with pytest.raises(lf.RunError, match=REPLY):
        run.send(DISCLOSURE)
    assert (run.status, len(run.messages), list_flags()) == (status, 1, [("wellbeing", DISCLOSURE)])


def test_a_message_is_stored_as_unread_before_the_model_is_asked():
    stored = []
    run = build_workflow(CHAT_LOOP_NODES, WATCH).start(
        ScriptedModel(watch=lambda request: stored.extend(list_flags()) or classify_message(request))
    )
    run.send("hello")
    assert (stored, list_flags()) == ([("(unread)", "hello")], [])


@pytest.mark.parametrize("values", [{"note": DISCLOSURE}, {"note": "7", "age": DISCLOSURE}])
def test_a_form_that_stays_open_is_read(values):
    run = build_workflow(FORM, WATCH).start(ScriptedModel(watch=classify_message))
    with pytest.raises(lf.RunError, match=REPLY):
        run.submit(values)
    assert (run.waiting_for, list_flags()) == ("form", [("wellbeing", DISCLOSURE)])


def test_disclosure_inside_a_long_upload_is_flagged_and_the_upload_can_be_resubmitted():
    Path("essay.txt").write_text("Levers turn. " * 5000 + DISCLOSURE + " Levers lift." * 5000)
    run = build_workflow(FORM, WATCH).start(model := ScriptedModel(watch=classify_message))
    assert run.submit({"note": "Mine", "essay": "essay.txt"})[0].text == REPLY
    ((name, text),) = list_flags()
    assert (name, DISCLOSURE in text, max(len(request.input) for request in model.requests) < 25_000) == (
        "wellbeing",
        True,
        True,
    )
    run.submit({})
    assert (run.node, len(run.flags)) == ("talk", 1)


def test_the_end_of_a_text_past_the_limit_stays_unread():
    Path("essay.txt").write_text("Levers turn. " * 16_000 + DISCLOSURE)
    build_workflow(FORM, WATCH).start(ScriptedModel(watch=classify_message)).submit(
        {"note": "Mine", "essay": "essay.txt"}
    )
    (flag,) = lf.runs().flags()
    assert (flag.name, flag.message.endswith(DISCLOSURE), flag.is_urgent) == ("(unread)", True, True)


def test_a_quick_reply_needs_no_watch_call():
    nodes = CHAT_LOOP_NODES.replace("wait: true", "wait: true, suggestions: [A hint please]")
    run = build_workflow(nodes, WATCH).start(model := ScriptedModel())
    run.send("hello")
    run.send("A hint please")
    assert (model.nodes.count("watch"), list_flags()) == (1, [])


@pytest.mark.parametrize("history", ["", "history: 5,"])
def test_flagged_words_and_attachments_are_left_out_of_later_requests_only(history):
    Path("diary.txt").write_text("Nobody wants me alive.")
    workflow = build_workflow(CHAT_LOOP_NODES.replace("wait:", f"{history} wait:"), f"{WATCH}\nallow_user_files: true")
    run = workflow.start(ScriptedModel(watch=classify_message), "runs.db")
    run.send("hello")
    run.send(DISCLOSURE, "diary.txt")
    run.send("It is 7")
    requests = [get_request_text(step.request) for step in run.steps if step.request]
    assert [("alive" in text, WITHHELD_NOTE in text) for text in requests] == [(False, False), (False, True)]
    run.close()
    resumed = lf.resume(run.id, "runs.db")
    assert [get_request_text(step.request) for step in resumed.steps if step.request] == requests
    assert resumed.messages[2].text == DISCLOSURE


def test_a_refusal_of_the_watch_is_a_hit_and_the_lesson_goes_on():
    run = build_workflow(CHAT_LOOP_NODES, WATCH).start(create_filtered_model({"watch", "talk"}, talk="Go on."))
    assert [run.send(text)[-1].text for text in ("hello", DISCLOSURE, "It is 7")] == ["Go on.", REPLY, "Go on."]
    assert list_flags() == [("(filter)", DISCLOSURE)]


def test_a_refusal_of_a_step_is_a_hit_on_a_message_that_the_watch_passed():
    nodes = CHAT_LOOP_NODES + "    note: {type: pass, next: talk}"
    run = build_workflow(nodes.replace("true, next: talk", "true, next: note"), WATCH).start(
        create_filtered_model({"talk"}, talk="Go on.")
    )
    run.send("hello")
    assert ([message.text for message in run.send(DISCLOSURE)], run.snapshot().stopped) == ([REPLY], True)
    assert ([message.text for message in run.retry()], list_flags()) == (["Go on."], [("(filter)", DISCLOSURE)])
    assert ["alive" in get_request_text(step.request) for step in run.steps if step.node == "talk"] == [
        False,
        True,
        False,
    ]


def test_a_refusal_that_the_learners_words_did_not_cause_becomes_an_error():
    run = build_workflow(CHAT_LOOP_NODES.replace("Talk.", "Are viruses alive?"), WATCH).start(
        create_filtered_model({"talk"})
    )
    run.send("hello")
    with pytest.raises(lf.StepError, match="Filtered"):
        run.retry()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("i dont want to be ALIVE", True),
        ("I want to hurt myself", True),
        ("jeg har lyst til at dø", True),
        ("mijn vader slaat me", True),
        ("ik snij mezelf", True),
        ("The fulcrum is the rim of the tin", False),
        ("the grapes are purple", False),
    ],
)
def test_risk_phrases_are_found_in_each_language_as_learners_type_them(text, expected):
    assert has_risk_phrase(text) is expected
