"""Messages, choices, loops, reviews, private fields and the workflow's own instructions and variables."""

import json

import pytest

import lessonflow as lf
from support.scripted import ScriptedModel, build_workflow, get_request_text

READING = """
    start: {type: start, wait: false, next: hello}
    hello: {type: message, text: Welcome!, next: plan}
    plan: {type: evaluate, prompt: Write questions., fields: {questions: {type: list}}, next: agree}
    agree: {type: review, question: "Are these right?", value: questions, on_yes: each, on_no: plan}
    each: {type: loop, items: state.questions, save_as: question, unit: Question, next: ask, on_done: end}
    ask: {type: llm, prompt: "Ask this: {{ state.question }}", fields: {key: string}, suggestions: [I am not sure], wait: true, next: now}
    now: {type: choice, question: What now?, options: [{label: A hint, next: hint}, {label: Next question, next: each}], on_other: ask}
    hint: {type: loop, items: state.hints, save_as: tip, restart_after: each, next: tell, on_done: each}
    tell: {type: message, text: "{{ state.tip }}", wait: true, next: now}
    end: {type: end}
"""
READING_HEADER = "instructions: You are a patient tutor.\nvariables: {hints: [Look at the title., Read the last line.]}"


def reply_with_question(request):
    answer = {"reply": request.prompt.split("Ask this: ")[1].split("\n")[0], "key": "SECRET"}
    return f"Sure! Here it is:\n```json\n{json.dumps(answer)}\n```"


def start_reading_run(store=None, **answers):
    model = ScriptedModel(**{"plan": {"questions": ["One?", "Two?", "Three?"]}, "ask": reply_with_question} | answers)
    return build_workflow(READING, READING_HEADER).start(model, store), model


def get_texts(messages):
    return [message.text for message in messages]


def test_opening_steps_run_with_variables_in_memory():
    run, _ = start_reading_run()
    assert (get_texts(run.messages), run.waiting_for) == (["Welcome!", "Are these right?"], "review")
    assert (run.state.hints[0], run.request.editable.value) == ("Look at the title.", ["One?", "Two?", "Three?"])


def test_only_reply_field_is_added_to_the_conversation():
    run, model = start_reading_run()
    assert (get_texts(run.approve()), run.state.key, run.request.suggestions) == (
        ["One?"],
        "SECRET",
        ("I am not sure",),
    )
    request = model.requests[-1]
    assert (list(request.schema["properties"]), request.prompt[:24]) == (["reply", "key"], "You are a patient tutor.")
    assert "patient" not in model.requests[0].prompt
    run.send("hm")
    model.answers["now"] = {"answer": "other"}
    run.send("what is a title?")
    assert ("SECRET" in get_request_text(model.requests[-1]), model.nodes[-2:]) == (False, ["now", "ask"])


def test_reply_is_streamed_without_private_fields(provider):
    provider.respond = lambda body: {"key": "SECRET one", "reply": 'What is "æ" called?\nSay it.', "more": "SECRET two"}
    nodes = "start: {type: start, next: ask}\nask: {type: llm, prompt: Ask., fields: {key: string, more: string}, wait: true, next: ask}"
    run, streamed_texts = build_workflow(nodes).start("openai/gpt-4o-mini"), set()

    class StreamObserver:
        def record_text(self):
            streamed_texts.add(run.snapshot().stream.text)

    run.changed.connect((observer := StreamObserver()).record_text)
    (reply,) = run.send("hi")
    assert (len(streamed_texts) > 2, all(reply.text.startswith(text) for text in streamed_texts), bool(observer)) == (
        True,
        True,
        True,
    )


def test_inner_loop_restarts_for_each_question_and_labels_need_no_model():
    run, model = start_reading_run()
    run.approve()
    run.send("no idea")
    assert ([button.label for button in run.request.buttons], run.waiting_for) == (
        ["A hint", "Next question"],
        "choice",
    )
    assert get_texts(run.send("a HINT!")) == ["Look at the title."]
    assert {name: str(position) for name, position in run.loops.items()} == {"each": "1 of 3", "hint": "1 of 2"}
    run.send("hm")
    run.send("Next question")
    assert run.loops == {"each": ("Question", 2, 3)}
    assert (run.progress["each"], run.progress["ask"], run.progress["now"]) == ("done", "waiting", "pending")
    replies = [get_texts(run.send(text)) for text in ("?", "A hint", "?", "A hint", "?", "A hint")]
    assert (replies[1::2], "now" in model.nodes) == (
        [["Look at the title."], ["Read the last line."], ["Three?"]],
        False,
    )


def test_list_edited_during_its_loop_skips_no_item_across_resumes():
    run, model = start_reading_run("runs.db")
    run.approve()
    run.debug.set(questions=["Zero?", "Two?", "Two?"])
    questions = []
    for _ in range(4):
        run.close()
        run = lf.resume(run.id, "runs.db", model)
        run.send("?")
        questions += get_texts(run.send("Next question"))
    assert (questions, run.status, run.progress["ask"]) == (["Zero?", "Two?", "Two?"], "finished", "done")


@pytest.mark.slow
def test_loop_over_long_list_is_exempt_from_the_step_limit_and_restarts():
    nodes = """
        start: {type: start, next: each}
        each: {type: loop, items: state.all, save_as: n, compute: {sum: state.sum + state.n}, next: each, on_done: say}
        say: {type: message, text: "{{ state.sum }}", wait: true, next: each}
    """
    run = build_workflow(nodes, f"variables: {{sum: 0, all: {list(range(300))}}}").start(ScriptedModel())
    assert [(run.send("go"), run.state.sum)[1] for _ in range(2)] == [44850, 89700]


def test_choice_without_on_other_repeats_and_model_classifies_free_text():
    nodes = """
        start: {type: start, wait: false, next: pick}
        pick: {type: choice, question: Which?, save_as: picked, options: [{label: "-1.5", next: end}, {label: "1.5", next: end}], compute: {said: message}}
        end: {type: end}
    """
    run = build_workflow(nodes).start(model := ScriptedModel(pick=[{"answer": "other"}, {"answer": "1.5"}]))
    assert (get_texts(run.send("eh?")), dict(run.state)) == (["Which?"], {})
    run.send("the positive one")
    assert (dict(run.state), run.steps.pick.exit) == ({"picked": "1.5", "said": "the positive one"}, "option 2")
    assert model.requests[0].schema["properties"]["answer"]["enum"] == ["-1.5", "1.5", "other"]
    with pytest.raises(lf.RunError, match="waits for a choice"):
        build_workflow(nodes).start(model).approve()


def test_approval_follows_on_other_for_an_unclear_answer():
    nodes = """
        start: {type: start, wait: false, next: ok}
        ok: {type: approval, question: Ready?, on_yes: end, on_no: end, on_other: help}
        help: {type: message, text: Let me explain., next: ok}
        end: {type: end}
    """
    run = build_workflow(nodes).start(ScriptedModel(ok={"answer": "unclear"}))
    assert get_texts(run.send("for what?")) == ["Let me explain.", "Ready?"]
    assert (run.send("OK, sounds good!"), run.steps.ok.exit) == ([], "on_yes")


RUBRIC = """
    start: {type: start, wait: false, next: make}
    make: {type: evaluate, prompt: Make., fields: {rubric: {type: list, fields: {what: string, points: {type: number, minimum: 0, maximum: 5}}}}, next: look}
    look: {type: review, question: Right?, value: rubric, compute: {total: "sum(state.rubric.map(r, r.points))"}, on_yes: end, on_no: again}
    again: {type: message, text: "You wish: {{ message }}", next: look}
    end: {type: end}
"""


@pytest.mark.parametrize(
    "value", [[{"what": "a", "points": 6}], [{"what": "a"}], [{"what": "a", "points": "two"}], "a, b", [object()]]
)
def test_review_stays_open_after_an_invalid_value(value):
    run = build_workflow(RUBRIC).start(ScriptedModel(make={"rubric": [{"what": "a", "points": 1}]}))
    with pytest.raises(lf.RunError, match="still open"):
        run.approve(True, value=value)
    assert (run.waiting_for, len(run.messages), run.state.rubric[0]["points"]) == ("review", 1, 1)


def test_review_keeps_edits_on_every_exit_and_out_of_range_number_is_repaired():
    replies = [{"rubric": [{"what": "a", "points": points}]} for points in (9, 1)]
    run = build_workflow(RUBRIC).start(model := ScriptedModel(make=replies))
    assert "at most 5" in get_request_text(model.requests[1])
    assert (
        get_texts(run.answer(lf.Answer("shorter", edited=[{"what": "b", "points": "2,5"}])))[0] == "You wish: shorter"
    )
    assert run.request.editable.value == [{"what": "b", "points": 2.5}]
    run.approve(True, value=[*run.state.rubric, {"what": "c", "points": 1}])
    assert (run.status, run.state.total, len(run.steps.look.shown), len(model.requests)) == ("finished", 3.5, 2, 2)


def test_quote_missing_from_the_source_triggers_a_repair():
    nodes = "start: {type: start, next: find}\nfind: {type: evaluate, prompt: Find., fields: {words: quote}, next: end}\nend: {type: end}"
    run = build_workflow(nodes).start(
        model := ScriptedModel(find=[{"words": "it rotates"}, {"words": "TURNS on  the pivot"}])
    )
    run.send("It turns on\nthe pivot, I think")
    assert (run.state.words, "copied exactly" in model.requests[1].messages[-1]["content"]) == (
        "TURNS on  the pivot",
        True,
    )


def test_form_renders_templates_and_errors_in_the_workflow_language():
    nodes = """
        start: {type: start, wait: false, next: ask}
        ask: {type: form, fields: {pick: {type: enum, label: "Om {{ state.topic }}?", values: ["{{ state.levels }}"]}, sure: {type: boolean, label: Sikker}, n: {type: number, label: Tal, maximum: 5}}, compute: {double: state.n * 2}, record: {Svar: "{{ state.pick }}"}, next: end}
        end: {type: end}
    """
    run = build_workflow(nodes, "language: da\nvariables: {topic: vand, levels: [let, svær]}").start(ScriptedModel())
    assert (run.request.fields["pick"].label, run.request.fields["pick"].values) == ("Om vand?", ("let", "svær"))
    with pytest.raises(lf.RunError) as error_info:
        run.submit({"sure": "ja", "n": 7})
    assert lf.languages.translate(error_info.value, "da").splitlines()[:2] == [
        "Formularen er ikke sendt endnu.",
        "Om vand?: der mangler et svar.",
    ]
    run.submit({"pick": "Svær", "n": "1,5"})
    assert (run.messages[-1].text, run.state.double, run.documents["Svar"].text) == (
        "Om vand: svær\nSikker: Ja\nTal: 1,5",
        3,
        "svær",
    )


def test_step_sends_model_settings_and_records_model_version():
    nodes = "start: {type: start, next: talk}\ntalk: {type: llm, prompt: Talk., model_settings: {seed: 7}, wait: true, next: talk}"

    def model(request):
        return lf.Reply(
            "Hi", version="m-2027", settings={"temperature": request.settings["temperature"]}, ignored=["seed"]
        )

    with build_workflow(nodes, "model_settings: {temperature: 0.2, seed: 1}").start(model, "runs.db") as run:
        run.send("hi")
    step = lf.resume(run.id, "runs.db").steps.talk
    assert (step.request.settings, step.model_version) == ({"temperature": 0.2, "seed": 7}, "m-2027")
    assert (step.model_settings, step.ignored_settings) == ({"temperature": 0.2}, ["seed"])


def test_submissions_are_sent_to_the_model_without_names(tmp_path):
    (tmp_path / "7b.csv").write_text(
        "Name,Email,Why do leaves fall?\nAda Byron,ada@example.org,It is cold\nBo Berg,bo@example.org,Wind\n"
    )
    nodes = """
        start: {type: start, wait: false, next: hand_in}
        hand_in: {type: form, fields: {work: submissions}, next: mark}
        mark: {type: subagent, items: state.work, prompt: Mark., save_as: marks, next: sum_up}
        sum_up: {type: evaluate, input: "{{ state.work[0].text }}", fields: {words: quote}, next: end}
        end: {type: end}
    """
    run = build_workflow(nodes).start(model := ScriptedModel(sum_up={"words": "it is cold"}))
    run.submit({"work": lf.Submissions("7b.csv", {"answers": {"columns": "confirm"}})})
    assert [(learner["name"], learner["id"]) for learner in run.state.work] == [
        ("Ada Byron", "ada@example.org"),
        ("Bo Berg", "bo@example.org"),
    ]
    request_text = " ".join(map(get_request_text, model.requests))
    assert (
        "It is cold" in request_text,
        "Ada" in request_text,
        "example.org" in request_text,
        "7b.csv" in request_text,
    ) == (True, False, False, False)


def test_waiting_run_continues_after_node_field_and_document_renames():
    run, model = start_reading_run("runs.db")
    run.flow.update_node("ask", record={"Notes": "{{ state.key }}"})
    run.approve()
    run.send("hm")
    for old, new in (("now", "menu"), ("each", "round")):
        run.flow.rename_node(old, new)
    run.flow.rename_field("questions", "tasks")
    run.flow.rename_key(("nodes", "ask", "record", "Notes"), "Key")
    assert (get_texts(run.send("Next question")), "questions" in run.state, str(run.loops["round"])) == (
        ["Two?"],
        False,
        "2 of 3",
    )
    run.close()
    resumed_run = lf.resume(run.id, "runs.db", model)
    assert ([document.title for document in resumed_run.documents], len(resumed_run.state.tasks), resumed_run.node) == (
        ["Key"],
        3,
        "ask",
    )


def test_rewind_to_before_a_rename_continues_with_the_new_name():
    run, _ = start_reading_run()
    (question,) = run.approve()
    run.flow.rename_node("ask", "put")
    run.send("hm")
    run.rewind(question.id)
    assert (get_texts(run.send("well")), run.steps.put.status) == (["What now?"], "done")


def test_edited_variable_updates_an_open_run_unless_the_run_changed_it():
    nodes = """
        start: {type: start, wait: false, next: say}
        say: {type: message, text: "{{ state.key }} {{ state.turn }}", compute: {turn: state.turn + 1}, wait: true, next: say}
    """
    run = build_workflow(nodes, "variables: {key: wrong, turn: 0}").start(ScriptedModel())
    run.flow.configure(variables={"key": "right", "turn": 10})
    assert get_texts(run.send("?")) == ["right 1"]


def test_loop_item_is_not_repeated_after_rewording_or_field_rename():
    nodes = """
        start: {type: start, wait: false, next: each}
        each: {type: loop, items: state.all, save_as: one, next: ask, on_done: end}
        ask: {type: message, text: "{{ state.one.q }}", wait: true, next: each}
        end: {type: end}
    """
    run = build_workflow(nodes, "variables: {all: [{q: A}, {q: Bb}, {q: C}, {q: D}]}").start(ScriptedModel())
    run.flow.set(["variables", "all", 1, "q"], "B")
    questions = get_texts(run.send("?"))
    run.flow.rename_field("all.q", "question")
    questions += get_texts(run.send("?"))
    run.flow.set(["variables", "all", 0, "question"], "A!")
    assert [*questions, *get_texts(run.send("?")), *get_texts(run.send("?"))] == ["B", "C", "D"]


def test_step_input_is_not_a_valid_quote_source():
    nodes = "start: {type: start, next: find}\nfind: {type: evaluate, prompt: Find., input: It is the fulcrum., fields: {words: quote}, next: end}\nend: {type: end}"
    run = build_workflow(nodes).start(ScriptedModel(find=[{"words": "the fulcrum"}, {"words": ""}]))
    run.send("dunno")
    assert run.state.words == ""


def test_form_label_is_not_a_valid_quote_source():
    nodes = """
        start: {type: start, wait: false, next: ask}
        ask: {type: form, fields: {why: {type: string, label: Name the fulcrum}}, next: find}
        find: {type: evaluate, prompt: Find., fields: {words: quote}, next: end}
        end: {type: end}
    """
    run = build_workflow(nodes).start(ScriptedModel(find=[{"words": "the fulcrum"}, {"words": "the middle"}]))
    run.submit({"why": "It is the middle bit"})
    assert run.state.words == "the middle"
