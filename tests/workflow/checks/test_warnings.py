"""Workflows that can run, but would fail a learner, reveal answers or skip something."""

import pytest

import lessonflow as lf
from lessonflow.workflow.close_matches import find_close_match

PRACTICE = """
variables:
  questions: [{text: What is 2 + 2?, answer: '4'}]
  words: [{danish: hund, english: dog}]
  values: {a: 1}
nodes:
  start: {type: start, wait: false, next: intake}
  intake: {type: form, fields: {guess: string, count: number, age: {type: number, minimum: 1}}, next: each}
  each: {type: loop, items: state.questions, save_as: question, next: ask, on_done: end}
  ask: {type: message, text: "{{ state.question.text }}", wait: true, compute: {copy: state.guess.trim()}, next: route}
  route: {type: condition, branches: [{if: "true", next: judge}], else: each}
  judge: {type: evaluate, prompt: Judge., fields: {is right: boolean}, next: each}
  end: {type: end, message: "{{ state.questions }}"}
"""


@pytest.fixture
def practice():
    flow = lf.Workflow(PRACTICE)
    assert flow.check() == []
    return flow


def set_condition(flow, condition):
    flow.set(["nodes", "route", "branches", 0, "if"], condition)


@pytest.mark.parametrize(
    ("condition", "operation"),
    [
        ("double(message) == 3/4", "double(message)"),
        ("size(message) > 0 && int(message.trim()) > 1", "int(message.trim())"),
        ("double(state.copy) > 1", "double(state.copy)"),
        ("words(message).exists(word, int(word) > 1)", "int(word)"),
        ("words(message)[0] == 'yes'", "words(message)[0]"),
        ("message.substring(0, 3) == 'yes'", "message.substring(0, 3)"),
        ("state.values[message] > 0", "state.values[message]"),
        ("10 / state.count > 1", "10 / state.count"),
        ("'a'.matches(message)", "'a'.matches(message)"),
    ],
)
def test_partial_operation_on_typed_input_is_reported(practice, condition, operation):
    set_condition(practice, condition)
    (problem,) = practice.check()
    assert (condition[slice(*problem.span)], "use a Question step" in problem.message) == (operation, True)


@pytest.mark.parametrize(
    "condition",
    [
        "message.matches('^[0-9]+$') && int(message) > 1",
        "size(words(message)) > 0 && words(message)[0] == 'yes'",
        "message in state.values && state.values[message] > 0",
        "int(state.count) / state.age > double(size(message))",
        "double(state.question.answer) > 1",
        "int(message == 'a' ? '1' : '2') > 1",
    ],
)
def test_guarded_or_total_operation_is_not_reported(practice, condition):
    set_condition(practice, condition)
    assert practice.check() == []


def test_condition_guards_an_operation_in_a_later_node(practice):
    practice.update_node("judge", compute={"number": "double(message)"})
    assert [problem.node for problem in practice.check()] == ["judge"]
    set_condition(practice, "message.matches('^[0-9]+$')")
    assert practice.check() == []


@pytest.mark.parametrize(
    ("code", "fixed_code"),
    [
        ("state.question", "state.question.text"),
        ("state.questions", "state.questions.map(row, row.text)"),
        ("numbered(first(state.questions, 1))", "numbered(first(state.questions, 1).map(row, row.text))"),
    ],
)
def test_whole_record_in_a_learners_text_is_reported(practice, code, fixed_code):
    practice.update_node("ask", text=f"{{{{ {code} }}}}")
    (problem,) = practice.check()
    assert "sees every column" in problem.message
    practice.apply(problem.fix)
    assert (practice.nodes["ask"].text, practice.check()) == (f"{{{{ {fixed_code} }}}}", [])


def test_column_of_a_loops_table_is_private_under_any_name(practice):
    practice.rename_field("questions.answer", "what I hope for")
    practice.update_node("ask", text="{{ state.question }}")
    assert len(practice.check()) == 1


def test_table_for_display_and_record_in_a_prompt_are_not_reported(practice):
    practice.update_node("ask", text="{{ state.words }}")
    practice.update_node("judge", prompt="{{ state.question }}")
    assert practice.check() == []


@pytest.mark.parametrize("text", ["{{ state.question.text }}", "**Why?**", "Why? Type your answer."])
def test_question_that_does_not_wait_is_reported(practice, text):
    practice.update_node("ask", text=text, wait=False)
    (problem,) = [problem for problem in practice.check() if problem.path == ("wait",)]
    practice.apply(problem.fix)
    assert (practice.nodes["ask"].wait, practice.check()) == (True, [])


@pytest.mark.parametrize(("text", "source"), [("Ready?", "start"), ("Did you know? Levers lift.", "intake")])
def test_question_before_a_form_or_a_rhetorical_one_is_not_reported(practice, text, source):
    practice.insert_node("message", source, text=text)
    assert practice.check() == []


@pytest.mark.parametrize("items", [[], [{"text": " ", "answer": ""}]])
def test_loop_over_a_list_that_stays_empty_is_reported(practice, items):
    practice.update_node("ask", text="Go on.")
    practice.set(["variables", "questions"], items)
    assert [(problem.node, problem.path) for problem in practice.check()] == [("each", ("items",))]
    practice.update_node("intake", compute={"questions": "state.questions + [{'text': state.guess, 'answer': ''}]"})
    assert practice.check() == []


def test_empty_evaluate_prompt_is_reported(practice):
    practice.update_node("judge", prompt=" ")
    assert [(problem.severity, problem.path) for problem in practice.check()] == [("warning", ("prompt",))]


@pytest.mark.parametrize(
    ("name", "known_names", "expected"),
    [
        ("Web search", ["web_search"], "web_search"),
        ("scoer", ["score"], "score"),
        ("topik", ["topic"], "topic"),
        ("correct", ["incorrect", "right"], None),
        ("korrekt", ["ukorrekt"], None),
        ("is right", ["is wrong"], None),
        ("hint_1", ["hint_2"], None),
        ("answer_a", ["answer_b"], None),
        ("mark", ["marks", "park", "mask"], None),
    ],
)
def test_close_match_is_only_a_misspelling(name, known_names, expected):
    assert find_close_match(name, known_names) == expected


def test_removed_enum_value_has_no_fix(practice):
    practice.update_node("intake", fields={"guess": {"type": "enum", "values": ["right", "incorrect", "corrects"]}})
    set_condition(practice, 'state.guess == "correct"')
    (problem,) = practice.check()
    assert (problem.fix, problem.message.endswith("Choose from: right, incorrect, corrects.")) == (None, True)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("", "Branch 1: Choose a value to compare."),
        ("state.guess == true", 'Branch 1: "guess" is text, so it cannot be compared with Yes in this way.'),
        ('state.count == "many"', 'Branch 1: "count" is a number, so it cannot be compared with "many"'),
        ("state.question.text > 1", 'Branch 1: "question · text" is text, so it cannot be compared with 1'),
        ("state.guess + 1 == ''", 'Branch 1: "guess" is text and 1 is a number, so they cannot be added.'),
        ('state["is right"] == true', 'Branch 1: "is right" is read before anything has written it'),
        ('state["was right"] == true', 'Branch 1: No step writes "was right".'),
    ],
)
def test_mistake_that_a_menu_can_make_is_explained_without_code(practice, condition, expected):
    set_condition(practice, condition)
    (problem,) = practice.check()
    message = problem.to_view("en")["message"]
    assert message.startswith(expected)
    assert not any(code in message for code in ("column", "has(", "string(", "state", "quotes"))


@pytest.mark.parametrize(
    ("source", "expected"),
    [("state.question", ""), ("state.questions", "must be one question"), ("state.words[0]", 'the column "text"')],
)
def test_source_of_a_question_must_be_a_record_with_its_keys(practice, source, expected):
    practice.update_node(practice.insert_node("question", "each"), source=source)
    messages = " ".join(problem.message for problem in practice.check())
    assert expected in messages if expected else not messages


def test_renaming_a_column_that_a_question_reads_is_reported(practice):
    practice.update_node("ask", text="Go on.")
    practice.update_node(practice.insert_node("question", "each"), source="state.question", answer_type=None)
    practice.rename_field("questions.text", "Question")
    assert practice.check() == []
    practice.rename_field("questions.answer", "solution")
    assert 'the column "answer"' in practice.check()[0].message


def test_image_in_a_text_must_be_listed(practice):
    practice.update_node("ask", text="![A line](<line (2).png>) ![A lever](my%20lever.png) ![Any]({{ state.guess }})")
    assert [problem.severity for problem in practice.check()] == ["warning"] * 2
    practice.configure(images=["line (2).png", "my lever.png"])
    assert practice.version.problems == []
