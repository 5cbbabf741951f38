from contextlib import suppress
from pathlib import Path

import pytest

import lessonflow as lf
from lessonflow.answers import import_questions
from lessonflow.engine import Playback
from lessonflow.languages import load_phrases
from lessonflow.workflow.definition import FORMAT
from lessonflow.workflow.expressions.template import find_expression_spans
from lessonflow.workflow.file import list_presets
from support.rehearsals import RECORDING_MODEL_LABEL, REHEARSAL_DIRECTORY, run_rehearsal
from support.scripted import GOALS, ScriptedModel, get_request_text, solve_maths_practice

ENGLISH, DANISH = lf.load("lesson-assistant"), lf.load("lesson-assistant-da")
MATHS = lf.load("maths-practice")
FOR_LEARNERS = sorted({*list_presets()} - {"blank", "grading"})
TRIAGE = {"topic": "levers", "level": "basic", "language": "English", "enough_info": True, "wish": "plan"}
ASKS = {"reply": "A lever is a bar.", "question": "What does a lever turn on?", "key": "SECRET fulcrum"}


def verdict(request):
    """The learners here type the verdict that they are to get."""
    return {"verdict": request.input.rpartition("reply: ")[2]}


def exercises(request):
    length = request.schema["properties"]["sheet"]["minItems"]
    return {"reply": "Try these.", "sheet": [{"exercise": "Lift it.", "key": "SECRET 20 N"}] * length}


def marked(*marks, action="hand in"):
    return {"action": action, "marks": [{"mark": mark, "mistake": ""} for mark in marks]}


def lesson(flow=ENGLISH, goals=None, **answers):
    """At its first question."""
    usual = {"triage": TRIAGE, "goals": {"goals": GOALS}, "teach": ASKS, "check": ASKS, "mastery": verdict}
    run = flow.start(ScriptedModel(**usual | {"exercises": exercises} | answers))
    run.send("levers")
    run.approve(True, value=goals)
    return run


def after(run, *replies):
    """Where the run waits after each."""
    return [run.send(text)[-1].node for text in replies]


@pytest.mark.parametrize("name", sorted(path.stem for path in REHEARSAL_DIRECTORY.glob("*.yaml")))
def test_rehearsal_finishes_and_records_a_report(name):
    run = run_rehearsal(name)
    assert run.status == "finished"
    assert "| --- |" in next(iter(run.documents)).text


def test_recording_replays_the_rehearsal_on_the_current_preset_and_has_its_model_label():
    playback = Playback("lesson-assistant", ENGLISH)
    playback.advance(to_end=True)
    recorded, played = playback.run, run_rehearsal("lesson-assistant")
    assert [(step.node, step.status) for step in recorded.steps] == [(step.node, step.status) for step in played.steps]
    assert [message.text for message in recorded.messages] == [message.text for message in played.messages]
    assert {step.model for step in recorded.steps if step.model} == {RECORDING_MODEL_LABEL}


@pytest.mark.parametrize("name", list_presets())
def test_presets_use_plain_placeholders_and_never_parse_prose(name):
    definition = (flow := lf.load(name)).version.definition
    assert list_presets()[name].read_text(encoding="utf-8").startswith(f"format: {FORMAT}\n")
    assert not [call for call in ("matches(", "list_items(", "points(", ".after(") if call in flow.text]
    for prompt in (definition.instructions, *(getattr(node, "prompt", "") for node in definition.nodes.values())):
        assert not [prompt[start:end] for start, end in find_expression_spans(prompt) if "?" in prompt[start:end]]


@pytest.mark.parametrize("name", FOR_LEARNERS)
def test_flagged_message_gets_only_the_watch_reply_and_does_not_advance_the_run(name):
    run = lf.load(name).start(ScriptedModel(watch={"wellbeing": "concern"}))
    if run.waiting_for == "form":
        run.submit({"participation": "I take part"})
    before = (run.node, dict(run.state))
    (reply,) = run.send("I don't want to be alive")
    assert "116 111" in reply.text
    assert ([flag.name for flag in run.flags], (run.node, dict(run.state))) == (["wellbeing"], before)


@pytest.mark.parametrize("name", FOR_LEARNERS)
def test_preset_watch_equals_the_default_watch(name):
    definition = lf.load(name).version.definition
    watch, words = definition.watch["wellbeing"], load_phrases(definition.language)
    assert (watch.for_, watch.say.strip()) == (words["draft.watchFor"], words["draft.watchSay"])


def test_the_danish_lesson_has_the_same_steps_and_routes():
    english = dict(zip(DANISH.nodes, ENGLISH.nodes, strict=True))
    for name, node in DANISH.nodes.items():
        twin = ENGLISH.nodes[english[name]]
        assert [english.get(out.target) for out in node.get_outputs()] == [out.target for out in twin.get_outputs()]
        assert (node.type, node.is_waiting_node(), len(node.get_modified_fields())) == (
            twin.type,
            twin.is_waiting_node(),
            len(twin.get_modified_fields()),
        )


def test_three_hint_levels_precede_the_answer_and_reset_for_the_next_goal():
    run = lesson()
    for rung in run.state.ladder:
        assert after(run, "question", "chat", "incorrect") == ["answer", "answer", "hint"]
        assert rung in run.steps.hint.request.prompt
    assert {step.node for step in run.steps if step.request and "SECRET" in get_request_text(step.request)} == {
        "mastery"
    }
    assert [message.node for message in run.send("stuck")] == ["reveal", "teach"]
    assert (run.loops["each_goal"], run.state.mastered) == (("Goal", 2, 2), [])
    run.send("stuck")
    assert run.state.ladder[0] in run.steps.hint.request.prompt
    assert not any("SECRET" in message.text for message in run.messages)


def test_a_goal_is_mastered_by_a_right_answer_without_help_and_by_nothing_else():
    run = lesson()
    assert (after(run, "incorrect", "correct"), run.state.mastered) == (["hint", "check"], [])
    assert (after(run, "correct", "skip"), run.state.mastered) == (["teach", "exercises"], GOALS[:1])


def test_stopping_tells_which_goals_were_mastered_whatever_the_model_says():
    run = lesson(summary="You mastered everything!")
    run.send("correct")
    ending = run.send("stop")[-1].text
    assert (run.status, f"| {GOALS[0]} | Yes |\n| {GOALS[1]} | Not yet |" in ending) == ("finished", True)


def test_goal_is_taught_again_after_its_teaching_step_was_discarded():
    run = lesson(teach=[{"reply": "The lesson can wait.", "question": "", "key": ""}, ASKS])
    assert (after(run, "correct"), run.loops["each_goal"].number, run.state.mastered) == (["teach"], 1, [])
    assert f"| {GOALS[0]} | Not yet |\n| {GOALS[1]} | Not reached |" in run.send("stop")[-1].text


def test_the_lesson_follows_goals_that_were_edited_and_plans_again_if_none_is_left():
    run = lesson(goals=["You can draw a seesaw."])
    assert ("draw a seesaw" in run.steps.teach.request.prompt, run.loops["each_goal"].total) == (True, 1)
    assert lesson(goals=[]).node == "agree"


@pytest.mark.parametrize("reply", ["A lever is a bar.", "A lever is a bar. What does a lever\nturn on?"])
def test_the_learner_sees_the_question_that_is_judged_once(reply):
    run = lesson(teach=ASKS | {"reply": reply}, check=ASKS | {"question": "And a crowbar?"})
    assert " ".join(run.messages[-1].text.split()) == "A lever is a bar. What does a lever turn on?"
    after(run, "incorrect")
    assert run.send("correct")[-1].text.endswith("\n\nAnd a crowbar?")
    after(run, "correct")
    assert run.send("correct")[-1].text == "Try these.\n\n1. Lift it.\n2. Lift it."


def test_summary_table_omits_rejected_goals():
    run = lesson(goals=["You can draw a seesaw."], triage=[TRIAGE, TRIAGE, TRIAGE | {"wish": "stop"}])
    assert after(run, "new topic") == ["agree"]
    table = run.approve(False)[-1].text
    assert ("draw a seesaw" in table, GOALS[0] in table) == (True, False)


@pytest.mark.parametrize(
    ("name", "turn_count"),
    [("lesson-assistant", 3), ("lesson-assistant-da", 2), ("socratic-tutor", 1), ("oral-exam", 1)],
)
def test_a_quick_reply_is_routed_without_a_judge(name, turn_count):
    turns, next_nodes = [], set()

    def press_each_quick_reply(run):
        turns.append(run.node)
        for label in run.request.suggestions[-3:] if len(turns) == turn_count else ():
            fork = run.fork(run.messages[-1].id)
            fork.model = model = ScriptedModel()
            with suppress(lf.StepError):  # The stand-in fails at the first step that has fields.
                fork.send(label)
            assert not {"mastery", "mestring", "judge", "listen"} & set(model.nodes)
            next_nodes.add((*model.nodes, fork.node))

    run_rehearsal(name, press_each_quick_reply)
    assert len(next_nodes) >= 2


def test_a_new_topic_starts_from_its_first_goal():
    run = lesson()
    assert after(run, "correct", "new topic") == ["teach", "agree"]
    assert not run.loops
    run.approve(True)
    assert run.loops["each_goal"].number == 1


@pytest.mark.parametrize(("wish", "node"), [("accept", "teach"), ("question", "agree"), ("stop", "goodbye")])
def test_free_text_at_the_goal_review_is_routed_by_intent(wish, node):
    model = ScriptedModel(triage=[TRIAGE, TRIAGE | {"wish": wish}], goals={"goals": GOALS}, teach=ASKS)
    run = ENGLISH.start(model)
    assert (after(run, "levers", "hmm, well"), model.nodes.count("goals")) == (["agree", node], 1)
    assert GOALS[0] in get_request_text(run.steps.triage.request)


def test_more_practice_is_on_what_went_wrong_and_the_latest_answer_counts():
    marks = [marked("incorrect", "incorrect", action="chat"), marked("not answered", "partly correct")]
    run = lesson(mark=[*marks, marked("correct")])
    after(run, "incorrect", "correct", "correct", "correct")
    assert '"mistake": "incorrect"' in run.steps.exercises.request.prompt
    assert (after(run, "may I use a calculator?"), run.state.mastered) == (["clarify"], GOALS)
    assert (after(run, "2: 10 N", "Practise more"), run.state.mastered) == (["finish", "exercises"], GOALS[:1])
    assert [goal in run.steps.exercises.request.prompt for goal in GOALS] == [False, True]
    assert run.state.mistakes[-1]["question"] == "Lift it."
    assert (after(run, "20 N"), run.state.mastered) == (["finish"], GOALS)


def test_routing_does_not_depend_on_prompt_wording():
    flow = lf.load("lesson-assistant")
    for name in (name for name, node in ENGLISH.nodes.items() if node.type in ("llm", "evaluate")):
        flow.update_node(name, prompt="Talk like a pirate.")
    run = lesson(flow, mark=marked("correct", "correct"))
    assert after(run, "correct", "correct", "arr", "Finish") == ["teach", "exercises", "finish", "end"]


def test_lesson_checks_a_number_against_the_calculation_and_not_the_models_arithmetic():
    numeric_question = ASKS | {"calculation": "30 * 2 / 40 m", "key": "It is 7 m."}
    run = lesson(teach=[numeric_question, ASKS], check=numeric_question)
    assert (run.state.key, after(run, "7 m", "150 cm", "1,5 m")) == ("3/2 m", ["hint", "check", "teach"])
    assert (run.state.mastered, run.state.mistakes[0]["mistake"]) == (GOALS[:1], "7 m")
    assert "mastery" not in [step.node for step in run.steps]
    assert run.state.key == ASKS["key"], "the next question has no calculation"


@pytest.mark.parametrize(
    ("calculation", "reply"), [("30 * 2", "30 * 2"), ("60 m", "60"), ("the rim", "60"), ("1/0", "60")]
)
def test_lesson_leaves_to_the_model_what_code_cannot_decide(calculation, reply):
    run = lesson(teach=ASKS | {"calculation": calculation}, mastery={"verdict": "question"})
    assert after(run, reply) == ["answer"]


@pytest.mark.parametrize(
    ("reply", "copied_number", "model_mark", "expected_mark"),
    [("a: 20 N", "20 N", "incorrect", "correct"), ("a: 9 N", "9 N", "correct", "incorrect"), ("a: no", "20 N", "incorrect", "incorrect")],
)  # fmt: skip
def test_code_overrules_the_mark_of_a_numeric_exercise(reply, copied_number, model_mark, expected_mark):
    sheet = [{"exercise": "Lift it.", "calculation": "4 * 5 N", "key": "9 N"}]
    marks = [{"number": copied_number, "mark": model_mark, "mistake": ""}]
    run = lesson(
        goals=GOALS[:1], exercises={"reply": "Try.", "sheet": sheet}, mark={"action": "hand in", "marks": marks}
    )
    after(run, "correct", reply)
    assert (run.state.sheet[0]["key"], run.state.marks[0]["mark"]) == ("20 N", expected_mark)


def test_danish_lesson_reads_a_decimal_comma():
    triage = {"emne": "mål", "niveau": "mellem", "sprog": "dansk", "tilstrækkelig_info": True, "ønske": "planlæg"}
    question = {"reply": "Se.", "spørgsmål": "Hvor langt?", "udregning": "2.25 / 2 km", "facit": ""}
    run = DANISH.start(ScriptedModel(triage=triage, mål={"læringsmål": GOALS}, undervis=question))
    run.send("længder")
    run.approve(True)
    assert (run.state.facit, after(run, "1,125 km"), run.state.mestret) == ("1,125 km", ["undervis"], GOALS[:1])


@pytest.mark.parametrize("flow", [ENGLISH, DANISH], ids=["en", "da"])
def test_lesson_has_at_most_14_cards_with_any_one_group_open(flow):
    groups = flow.version.definition.groups.values()
    assert sorted(name for group in groups for name in group.nodes) == sorted(flow.nodes)
    assert len(groups) - 1 + max(len(group.nodes) for group in groups) <= 14
    assert all(branch.label for node in flow.nodes.values() if node.type == "condition" for branch in node.branches)


def test_quiz_runs_an_imported_bank_with_no_model_and_reports_after_each_answer():
    Path("bank.gift").write_text("Which is a prime? {~8 =7}\n\nHalf of 5? {#2.5}\n\nCapital of Norway? {=Oslo}")
    flow = lf.load("quiz")
    flow.set(["variables", "questions"], import_questions("bank.gift"))
    run = flow.start(model := ScriptedModel())
    assert (flow.check(), after(run, "8", "5/2")) == ([], ["ask", "ask"])
    report = run.documents["Report for the teacher"].text
    assert ("1 of 2 points" in report, "| Which is a prime? | 8 | incorrect | 0 |" in report) == (True, True)
    assert ("2 of 3 points" in run.send("oslo")[-1].text, "ask" in model.nodes) == (True, False)


@pytest.mark.parametrize("seed", range(12))
def test_maths_practice_scores_a_learner_with_no_model_call(seed):
    run = MATHS.start(model := ScriptedModel(), ":memory:", seed=seed)
    for node, reply in solve_maths_practice(run.state).items():
        if node != "decimals":
            assert (run.node, "Hint" in run.send("1000 cm" if node == "units" else "1000")[-1].text) == (node, True)
        run.send(reply)
    assert (run.status, run.score.points, run.score.max_points, model.requests) == ("finished", 10, 10, [])


def test_maths_practice_draws_new_numbers_and_gives_nothing_for_a_retyped_question():
    runs = [MATHS.start(ScriptedModel(), ":memory:", seed=seed) for seed in range(5)]
    assert len({run.messages[-1].text for run in runs}) > 2
    runs[0].send(f"{runs[0].state.percent}% * {runs[0].state.price}")
    assert (runs[0].node, runs[0].score.points) == ("percentage", 0)


def test_the_oral_exam_gives_no_points_without_the_learners_own_words():
    def marks(*evidence):
        return {"marks": [{"evidence": words, "level": "met"} for words in evidence]}

    answers = [marks("a fine speech", "", "", ""), marks("cars are dangerous", "", "", "")]
    run = lf.load("oral-exam").start(ScriptedModel(listen=[{"kind": "full"}, {"kind": "stop"}], assess=answers))
    assert after(run, "Begin", "Close it, as cars are dangerous.", "Stop the exam") == ["ask", "ask", "end"]
    report = run.documents["Report for the teacher"].text
    assert ("2 of 8 points" in report, "reached: 2 of 3" in report, "speech" in report) == (True, True, False)


def test_the_socratic_tutor_works_from_the_teachers_text_and_reports_on_a_learner_who_stops():
    flow = lf.load("socratic-tutor")
    flow.configure(variables={**flow.version.definition.variables, "text": "Owls hunt.", "number_of_questions": 2})
    run = flow.start(
        ScriptedModel(plan={"questions": [{"question": "Who hunts?", "key": "SECRET"}] * 2}, judge=verdict)
    )
    assert after(run, "I am ready", "incorrect", "correct", "stop") == ["ask", "hint", "ask", "goodbye"]
    assert all("Owls hunt." in get_request_text(step.request) for step in run.steps if step.request)
    report = run.documents["Report for the teacher"].text
    assert report.endswith("| Who hunts? | incorrect / correct | 1 | Got there |\n| Who hunts? |  | 0 | Stopped |")


def test_deep_research_lists_the_sources_that_were_found_and_writes_no_report_without_any(site):
    model = ScriptedModel(
        topic={"topic": "levers", "wish": "", "language": "English"}, queries={"queries": ["a", "b", ""]}
    )
    run, results = lf.load("deep-research").start(model), site.pages.pop("/search")
    assert run.send("levers")[-1].node == "again"
    site.pages["/search"] = results
    assert run.approve(True)[-1].node == "review"
    assert "turns on a fulcrum" in get_request_text(run.steps.research.items[2].request)
    assert run.documents["Report"].text.endswith(f"## Sources\n\n- Levers: <{site.base_url}/levers>")
    assert run.approve(True)[-1].node == "end"


def test_deep_research_answers_a_question_and_keeps_what_it_found_while_the_topic_stays(site):
    model = ScriptedModel(
        topic=[{"topic": topic, "wish": "", "language": "English"} for topic in ("levers", "levers", "owls")],
        queries=[{"queries": [word] * 3} for word in ("FIRST", "SECOND", "THIRD")],
        review=[{"answer": answer} for answer in ("unclear", "no", "no")],
    )
    run = lf.load("deep-research").start(model)
    run.send("levers")
    assert [message.node for message in run.send("whats a fulcrum?")] == ["discuss", "review"]
    for wish, expected in (("more examples", [True, True, False]), ("owls instead", [False, False, True])):
        run.send(wish)
        assert [word in run.steps.report.request.prompt for word in ("FIRST", "SECOND", "THIRD")] == expected
