"""The question node, the score, random values and start values."""

import pytest

import lessonflow as lf
from lessonflow.engine import check_trial_answer
from support.scripted import ScriptedModel, build_workflow, get_request_text

WATCH = "watch: {wellbeing: {for: Danger., say: Tell your teacher.}}"


def reject_request(request):
    raise AssertionError(f"{request.node} called the model")


def build_question(keys, header="", more_nodes=""):
    return build_workflow(
        f"""
        start: {{type: start, wait: false, next: ask}}
        ask: {{type: question, text: "How much?", next: end, {keys}}}
        end: {{type: end, message: "{{{{ score.points }}}} of {{{{ score.max_points }}}}"}}
        {more_nodes}
        """,
        header,
    )


def send(run, text):
    return "\n".join(message.text for message in run.send(text))


def test_wrong_answers_get_one_hint_each_and_a_right_one_is_scored():
    run = build_question("answer_type: number, answer: 3/4, hints: [One., Two.], points: 2").start(reject_request)
    assert send(run, "1/2") == "I read your answer as $\\frac{1}{2}$. That is not right.\n\n**Hint:** One."
    assert send(run, "2").endswith("Two.")
    assert send(run, "0,75").endswith("That is right!\n2 of 2")
    assert [message.step for message in run.messages if message.role == "assistant"] == [1, 1, 2, 3, 4]
    assert run.score.responses == (
        lf.Response("ask", "How much?", "number", ("1/2", "2", "0,75"), 3, 2, "correct", 2, 2),
    )
    assert (run.score.is_model_judged, [step.output for step in run.steps if step.node == "ask"]) == (
        False,
        ["incorrect", "incorrect", "correct"],
    )


def test_last_attempt_shows_the_answer_and_follows_on_incorrect():
    keys = "answer: Paris, max_attempts: 2, explanation: On the Seine., on_incorrect: help, save_as: result"
    run = build_question(keys, more_nodes="help: {type: message, text: Read on., next: end}").start(reject_request)
    assert send(run, "Lyon") == "That is not right. Try again."
    assert send(run, "Nice") == "That is not right. The answer is: Paris\n\nOn the Seine.\nRead on.\n0 of 1"
    assert (run.state.result["verdict"], run.state.result["answers"]) == ("incorrect", ["Lyon", "Nice"])


@pytest.mark.parametrize("reply", ["what is a quarter?", "9^9^9^9", "1,000"])
def test_reply_that_is_no_clear_answer_uses_no_attempt(reply):
    run = build_question("answer_type: number, answer: 1000").start(reject_request)
    assert "not right" not in send(run, reply)
    assert (run.status, run.score.max_points) == ("waiting", 0)
    assert send(run, "1000").endswith("1 of 1")
    assert run.score.responses[0].attempts == 1


def test_on_other_comes_back_to_the_same_question_and_attempt():
    flow = build_workflow("""
        start: {type: start, wait: false, next: ask}
        ask: {type: question, text: "Not {{ random_int(1, 1000000) }}", answer_type: number, answer: 0, hints: [One.], on_other: talk, next: end}
        talk: {type: llm, prompt: Explain., next: ask}
        end: {type: end}
    """)
    run = flow.start(ScriptedModel())
    question = run.messages[0].text
    run.send("1")
    assert send(run, "why?") == f"talk 1\n{question}"
    run.send("2")
    assert (run.status, run.score.responses[0].answers) == ("finished", ("1", "2"))


def test_choice_with_several_answers_needs_all_of_them():
    run = build_question("options: [2, 3, 4], answer: [2, 3], hints: [Two of them.]").start(reject_request)
    assert (run.waiting_for, run.request.allows_multiple) == ("choice", True)
    assert [button.label for button in run.request.buttons] == ["2", "3", "4"]
    assert send(run, "2").endswith("Two of them.")
    assert send(run, "3\n2").endswith("1 of 1")


def test_question_without_feedback_has_one_attempt_and_tells_nothing():
    run = build_question("answer: Paris, hints: [One.], explanation: Seine, feedback: false").start(reject_request)
    assert send(run, "Lyon") == "0 of 1"


def test_open_question_is_the_only_type_that_calls_the_model():
    model = ScriptedModel(ask=[{"verdict": "other"}, lf.ModelError("Down."), {"verdict": "correct"}])
    flow = build_question("answer_type: open, answer: It pivots.")
    run = flow.start(model)
    assert send(run, "Can I go?") == "Write your answer to the question."
    with pytest.raises(lf.StepError):
        run.send("It turns")
    run.retry()
    assert (run.score.points, run.score.is_model_judged, flow.version.needs_model) == (1, True, True)
    assert "It pivots." in get_request_text(model.requests[-1])


BANK = """
variables:
  bank:
    - {text: "Is {{ 1 }} code?", answer: 'no', points: 2}
    - {Text: Half of 1?, Answer type: Number, answer: 0.5, hints: '', topic: halves}
    - {text: Pick., options: [a, b], answer: b}
"""
BANK_NODES = """
    start: {type: start, wait: false, next: each}
    each: {type: loop, items: "%s", save_as: item, next: ask, on_done: end}
    ask: {type: question, source: state.item, explanation: Own key., next: each}
    end: {type: end}
"""


def test_source_record_is_literal_and_the_node_keys_win():
    run = build_workflow(BANK_NODES % "state.bank", BANK).start(reject_request)
    assert run.messages[0].text == "Is {{ 1 }} code?"
    assert "Own key." in send(run, "No")
    run.send("1/2")
    assert run.waiting_for == "choice"
    run.send("a")
    assert (run.score.points, run.score.max_points, run.flow.version.needs_model) == (3, 4, False)


@pytest.mark.parametrize("seed", range(4))
def test_loop_draws_a_random_list_once_for_each_pass(seed):
    run = build_workflow(BANK_NODES % "sample(state.bank, 2)", BANK).start(reject_request, seed=seed)
    while run.status == "waiting":
        run.send("a" if run.request.buttons else "7")
    assert len({response.question for response in run.score.responses}) == len(run.score.responses) == 2


RANDOM_NODES = """
    start: {type: start, wait: false, next: pick}
    pick: {type: pass, compute: {a: "random_int(1, 1000000)", b: "random_int(1, 1000000)"}, next: ask}
    ask: {type: question, text: "{{ state.a }} {{ state.b }}", options: [1, 2, 3, 4, 5, 6], answer: 1, shuffle_options: true, next: pick}
"""


def test_random_values_survive_resume_rewind_fork_and_replay():
    def get_draws(run):
        return run.state.a, run.state.b, run.request.buttons

    flow = build_workflow(RANDOM_NODES)
    run = flow.start(reject_request)
    first = get_draws(run)
    run.send("1")
    second = get_draws(run)
    assert len({*first[:2], *second[:2]}) == 4
    run.close()
    run = lf.resume(run.id, model=reject_request)
    assert get_draws(run) == get_draws(lf.replay(run.save_recording("a.recording"))) == second
    assert get_draws(run.fork(run.messages[1].id)) == second
    run.rewind(run.messages[0].id)
    assert get_draws(run) == first
    seeded = [get_draws(flow.start(reject_request, seed=seed)) for seed in (1, 1, 2)]
    assert seeded[0] == seeded[1] != seeded[2]
    assert get_draws(flow.start(reject_request)) != first


def test_any_node_adds_to_the_score_and_a_rewind_takes_it_back():
    flow = build_workflow("""
        start: {type: start, next: judge}
        judge: {type: evaluate, prompt: Judge., fields: {level: number}, score: {points: state.level / 10, max_points: 1}, next: say}
        say: {type: message, text: "{{ score.points }}", wait: true, next: judge}
    """)
    run = flow.start(ScriptedModel(judge=[{"level": 1}, {"level": 2}]))
    assert [send(run, "a"), send(run, "b")] == ["0.1", "0.3"]
    assert (run.score.max_points, run.score.is_model_judged) == (2, True)
    run.rewind(run.messages[1].id)
    assert (run.score.points, run.score.max_points) == (0.1, 1)


def test_start_values_override_variables_and_outlast_an_edit():
    flow = build_workflow(
        "start: {type: start, next: end}\nend: {type: end, message: '{{ state.n }} {{ state.m }}'}",
        "variables: {n: 1, m: 2}",
    )
    run = flow.start(reject_request, variables={"n": 5})
    flow.configure(variables={"n": 3, "m": 4})
    assert send(run, "hi") == "5 4"
    for variables, message in [({"nn": 1}, 'no start value "nn"'), ({"n": "5"}, "must be a number")]:
        with pytest.raises(lf.WorkflowError, match=message):
            flow.start(reject_request, variables=variables)


@pytest.mark.parametrize(
    ("keys", "reply"),
    [
        ("answer_type: number, answer: 2 cm", "0.02 m"),
        ("answer_type: expression, answer: 2x+2", "2(x+1)"),
        ("options: [Yes please, Rather not], answer: Rather not", "Rather not"),
        ("answer: '7'", "7"),
    ],
)
def test_notation_needs_no_watch_call(keys, reply):
    run = build_question(keys, WATCH).start(reject_request)
    assert send(run, reply).endswith("1 of 1")


def test_words_at_a_question_are_watched():
    model = ScriptedModel(watch={"wellbeing": "concern"})
    run = build_question("answer_type: expression, answer: x", WATCH).start(model)
    assert (send(run, "kms"), run.score.max_points) == ("Tell your teacher.", 0)


def test_watch_uses_risk_phrases_instead_of_a_download(monkeypatch):
    monkeypatch.setattr("lessonflow.models.find_model_file", lambda source: None)
    monkeypatch.setattr("lessonflow.models.LocalModel.complete", reject_request)
    run = build_question("answer_type: number, answer: 1", WATCH).start()
    assert send(run, "I want to kill myself") == "Tell your teacher."
    assert "teacher" not in send(run, "what is this")
    assert [flag.name for flag in run.store.list_flags(run.id)] == ["wellbeing", "(unread)"]


def test_private_answers_and_files_reach_no_later_request(tmp_path):
    (tmp_path / "notes.txt").write_text("secret file")
    flow = build_workflow("""
        start: {type: start, wait: false, next: form}
        form: {type: form, private: true, prompt: secret form, fields: {a: string, b: file}, next: ask}
        ask: {type: question, private: true, text: secret question, answer: secret key, next: talk}
        talk: {type: llm, prompt: "Teach {{ message }}.", wait: true, next: talk}
    """)
    run = flow.start(model := ScriptedModel())
    run.submit({"a": "secret value", "b": "notes.txt"})
    run.send("secret answer")
    run.send("public")
    texts = [get_request_text(request) for request in (*model.requests, run.steps[-1].request)]
    assert ["secret" in text for text in texts] == [False] * 3
    assert "public" in texts[-1]
    assert sum("secret" in message.text for message in run.messages) == 5


def test_unusable_key_is_an_error_in_check():
    assert [problem.path for problem in build_question("answer_type: number, answer: many").check()] == [("answer",)]
    assert [problem.path for problem in build_question("options: [a, b], answer: c").check()] == [("answer",)]


def test_unusable_row_of_a_bank_is_an_error_in_check():
    flow = build_workflow(BANK_NODES % "shuffle(state.bank)", BANK.replace("answer: b}", "answer: c}"))
    assert [(problem.path, problem.message[:7]) for problem in flow.check()] == [(("source",), "bank 3:")]


def test_trial_answer_computes_the_values_that_the_question_reads():
    flow = build_workflow("""
        start: {type: start, wait: false, next: pick}
        pick: {type: pass, compute: {a: "random_int(3, 3)"}, next: ask}
        ask: {type: question, text: "{{ state.a }}/4?", answer_type: number, answer: "{{ state.a }}/4", next: pick}
    """)
    trial = check_trial_answer(flow.environment, "ask", "75%")
    assert (trial.question, trial.verdict) == ("3/4?", "correct")
    assert check_trial_answer(flow.environment, "ask", "75%", {"a": 1}).verdict == "incorrect"
