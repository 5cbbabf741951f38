import pytest

import lessonflow as lf
from lessonflow.workflow.file import list_presets
from support.scripted import build_workflow
from support.workflows import TUTOR

VALID_NODES = """
    start: {type: start, next: triage}
    triage:
      type: evaluate
      prompt: Triage.
      fields:
        topic: string
        score: number
        flag: boolean
        level: {type: enum, values: "basic, advanced"}
        learners: {type: list, fields: {name: string}}
      next: route
    route: {type: condition, branches: [{if: state.flag, next: goals}], else: ask}
    ask: {type: llm, prompt: Ask., wait: true, next: triage}
    goals: {type: llm, prompt: List., save_as: goals, next: end}
    end: {type: end}
    note: {type: note, text: "{{ not an expression"}
"""


def list_problems(lesson):
    return [(problem.node, problem.severity, problem.message) for problem in lesson.check()]


def get_only_message(lesson, node, severity="error"):
    (problem,) = [problem for problem in lesson.check() if problem.severity == severity]
    assert problem.node == node
    return problem.message


def get_errors_after_update(node, **keys):
    tutor = lf.Workflow(TUTOR)
    assert tutor.check() == []
    tutor.update_node(node, **keys)
    return " ".join(problem.message for problem in tutor.check() if problem.severity == "error")


@pytest.mark.parametrize("preset", list_presets())
def test_presets_have_no_problems(preset):
    assert list_problems(lf.load(preset)) == []


def test_missing_or_duplicate_start_is_an_error():
    lesson = build_workflow(VALID_NODES)
    assert list_problems(lesson) == []
    lesson.add_node("start", "again", next="end")
    assert "several start" in get_only_message(lesson, "again")
    lesson.remove_nodes("start", "again")
    assert "no start" in get_only_message(lesson, None)


@pytest.mark.parametrize(
    ("target", "message"), [(None, "not connected"), ("aks", 'Did you mean "ask"'), ("note", "leads to a note")]
)
def test_invalid_output_target_is_an_error(target, message):
    lesson = build_workflow(VALID_NODES)
    lesson.update_node("route", else_=target)
    assert message in get_only_message(lesson, "route")
    with pytest.raises(lf.WorkflowError, match="cannot start"):
        lesson.start()


def test_unreachable_node_is_only_a_warning():
    lesson = build_workflow(VALID_NODES)
    lesson.add_node("llm", "spare")
    assert {(node, severity) for node, severity, _ in list_problems(lesson)} == {("spare", "warning")}
    assert any("unreachable" in message for *_, message in list_problems(lesson))


def test_node_without_route_to_end_is_a_warning():
    lesson = build_workflow(VALID_NODES)
    lesson.connect("ask", "ask")
    assert "no way to an end" in get_only_message(lesson, "ask", "warning")


def test_cycle_without_wait_requires_a_limit_that_exits_it():
    lesson = build_workflow(VALID_NODES)
    lesson.update_node("ask", wait=False)
    assert "sets no limit" in get_only_message(lesson, "triage", "warning")
    lesson.update_node("triage", max_iterations=3, on_limit="end")
    assert list_problems(lesson) == []
    lesson.update_node("triage", on_limit="ask")
    assert "triage → ask → triage never waits" in get_only_message(lesson, "triage")
    lesson.update_node("triage", on_limit="end")
    lesson.connect("ask", "route")
    assert "never waits and has no limit" in get_only_message(lesson, "route")


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("state.score = 7", "column 13: Use == to compare"),
        ("state.flag and state.flag", 'column 12: Write && for "and"'),
        ("not state.flag", "column 1: Write !"),
        ("state.flag == True", "column 15: Write true in small letters"),
        ("state.topic == “levers”", "column 16: Use straight quotes"),
        ("state.topic == 'a = b' &&", "stops too early"),
        ("state.score > 7,5", "decimals with a point"),
        ("", "empty"),
        ("state.scoer > 7", 'No step writes "scoer". Did you mean "score"'),
        ("has(state.scoer)", 'Did you mean "score"'),
        ("score > 7", "Write state.score"),
        ("state.level == basic", "text needs quotes"),
        ('state.learners.all(p, p.nmae != "")', 'Did you mean "name"'),
        ('state.flag == "true"', "never equal. Leave out the quotes"),
        ('state.score > "7"', "cannot be ordered"),
        ("state.topic && state.flag", '"topic" is text, but true or false is needed'),
        ("state.score", "must be true or false"),
        ("size(state.score) > 1", "text or a list is needed"),
        ("len(state.topic) > 1", 'Did you mean "size"'),
        ('state.topic + state.score == ""', "cannot join text and a number"),
        ('state.level == "Advanced"', 'is never "Advanced". Did you mean "advanced"'),
        ('state.level in ["basic", "expert"]', 'is never "expert"'),
        ('state.goals != ""', "before anything has written it, on the route Start → triage → route"),
    ],
)
def test_invalid_expression_is_reported(expression, message):
    lesson = build_workflow(VALID_NODES)
    lesson.set(["nodes", "route", "branches", 0, "if"], expression)
    assert message in get_only_message(lesson, "route")


@pytest.mark.parametrize(
    "expression",
    [
        'has(state.goals) && state.goals != ""',
        '!has(state.goals) || state.goals == ""',
        "(has(state.goals) ? size(state.goals) : 0) > state.score / 2",
        'state.learners.exists(p, p.name.startsWith("A")) || message.contains("help")',
    ],
)
def test_valid_expression_has_no_problems(expression):
    lesson = build_workflow(VALID_NODES)
    lesson.set(["nodes", "route", "branches", 0, "if"], expression)
    assert list_problems(lesson) == []


def test_template_error_has_line_and_column():
    lesson = build_workflow(VALID_NODES)
    lesson.update_node("ask", prompt="Ask.\nOn {{ state.topik }}")
    assert 'Prompt, line 2, column 7: No step writes "topik"' in get_only_message(lesson, "ask")
    lesson.update_node("ask", prompt="On {{ state.topic }")
    assert "has no }}" in get_only_message(lesson, "ask")


def test_field_must_be_assigned_on_every_route():
    lesson = build_workflow(VALID_NODES)
    lesson.update_node("end", message="{{ state.goals }}")
    assert list_problems(lesson) == []
    lesson.update_node("triage", on_limit="end")
    assert "Start → triage → End" in get_only_message(lesson, "end")


def test_on_limit_target_can_read_fields_assigned_in_the_loop():
    assert not list_problems(
        build_workflow("""
            start: {type: start, next: count}
            count: {type: evaluate, prompt: Count., fields: {x: string}, max_iterations: 2, on_limit: end, next: draft}
            draft: {type: llm, prompt: Write., save_as: draft, next: count}
            end: {type: end, message: "{{ state.draft }}"}
        """)
    )


def test_conflicting_field_types_are_an_error():
    lesson = build_workflow(VALID_NODES)
    lesson.update_node("goals", save_as="score")
    assert "is text here, and a number in another step" in get_only_message(lesson, "goals")


def test_without_must_name_an_enabled_resource():
    lesson = build_workflow(VALID_NODES, "tools: [web_search]")
    lesson.update_node("ask", without=["websearch"])
    assert 'has not enabled. Did you mean "web_search"' in get_only_message(lesson, "ask")


def test_enum_requires_values():
    lesson = build_workflow(VALID_NODES)
    lesson.set(["nodes", "triage", "fields", "level", "values"], None)
    assert "no allowed values" in get_only_message(lesson, "triage")


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("message.matches('(')", "not a pattern"),
        ("state.score / 0.0 > 1", "divided by zero"),
        ("state.score.contains('a')", "text or a list is needed"),
        ("state.topic.contains(1)", "text contains only text"),
        ("sum(words(message)) > 1", "Each item of words(message) is text"),
        ("documents.Plan == ''", 'The document "Plan" is read before'),
    ],
)
def test_expression_that_always_fails_is_an_error(condition, message):
    lesson = build_workflow(VALID_NODES)
    lesson.set(["nodes", "route", "branches", 0, "if"], condition)
    assert message in get_only_message(lesson, "route")


def test_unrecorded_document_is_a_warning_if_model_can_record_and_valid_if_guarded():
    lesson = build_workflow(VALID_NODES, "tools: [recording]")
    lesson.update_node("goals", prompt="{{ documents.Plan }}")
    assert "Plan" in get_only_message(lesson, "goals", "warning")
    lesson.set(["nodes", "route", "branches", 0, "if"], "'Plan' in documents")
    assert list_problems(lesson) == []


def test_optional_form_field_clears_an_earlier_assignment():
    lesson = build_workflow(VALID_NODES)
    lesson.insert_node("form", "triage", fields={"score": {"type": "number", "required": False}})
    lesson.update_node("goals", prompt="{{ state.score }}")
    assert '"score" is read before' in get_only_message(lesson, "goals")


def test_guarded_optional_column_may_be_absent_from_all_rows():
    tutor = lf.Workflow(TUTOR)
    tutor.set(["variables", "tasks"], [{"text": "Why?"}])
    tutor.update_node("end", message="{{ state.tasks.map(task, has(task.hint) ? task.hint : task.text) }}")
    assert tutor.check() == []


@pytest.mark.parametrize(
    ("node", "keys", "message"),
    [
        ("ask", {"prompt": "{{ state.question.txet }}"}, 'Did you mean "text"'),
        ("end", {"message": "{{ state.results[0].askd }}"}, 'Did you mean "asked"'),
        ("end", {"message": "{{ state.question.text }}"}, '"question" is read before'),
        ("now", {"on_other": "hint"}, '"wish" is read before'),
        ("tell", {"text": "{{ state.wish == 'Nxt' }}"}, 'is never "Nxt"'),
        ("ask", {"suggestions": "state.key"}, "A list is needed"),
        ("ask", {"compute": {"age": "'old'"}}, '"age" is text here, and a number'),
        ("start", {"next": "agree"}, '"questions" is read before'),
        ("tell", {"wait": False, "next": "each"}, ""),
        ("hint", {"on_done": "hint"}, "hint → hint never waits"),
    ],
)
def test_reads_and_writes_of_each_node_type_are_checked(node, keys, message):
    error_text = get_errors_after_update(node, **keys)
    assert message in error_text if message else not error_text


def test_loop_node_bounds_a_cycle_unless_restarted_inside_it():
    tutor = lf.Workflow(TUTOR)
    tutor.update_node("tell", wait=False, next="hint")
    assert tutor.check() == []
    tutor.update_node("hint", restart_after="tell")
    assert "never waits and has no limit" in tutor.check()[0].message
