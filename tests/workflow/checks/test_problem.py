import json
import re
from pathlib import Path

import pytest

import lessonflow as lf
from lessonflow.languages import LANGUAGES, Phrase, load_phrases
from support.workflows import SCHEMA_KEYS, VALID_WORKFLOW, build_edited_workflow

CONDITIONS_BY_FIXABILITY = {
    True: [
        *("state.score => 7", "state.score =< 7", "state.score <> 7", "state.score = 7", "state.score > 7,5"),
        *("state.topic == “a b”", "{{ state.topic == 'a' }}", "true and true", "true or true", "not true", "True"),
        *("score > 1", "state.scoer > 1", "state.rows[0].whoo == ''", "len(state.topic) > 1", 'state.score == "7"'),
        *("state.level == 'Basic'", "state.praise == ''"),
    ],
    False: [
        *("", "1" * 4001, "!" * 99 + "true", "'a", "1 >", "1 2", "A{a: 1}", "size(1) > 1", "sum(['a']) > 1", "what"),
        *("state.score.a", "state.score[0]", "has(1)", "[1].all(1)", "size() > 1", "size('a', 'b') > 1", "1 / 0 > 1"),
        *("'a'.contains(1)", "'a'.matches('(')", "'a' + 1 == ''", "1 in 'a'", "'a' > 1", "1 == true", "state.score"),
        *("documents.Plan == ''", "state.level == 'zzz'", "random_int(9, 1) > 1", "random_int(0.5, 1) > 1"),
        "double(message) > 1",
    ],
}

INVALID_EDITS = [
    *(
        (is_fixable, "nodes.id3.branches.0.if", text)
        for is_fixable, texts in CONDITIONS_BY_FIXABILITY.items()
        for text in texts
    ),
    (True, "nodes.id1", None),
    (True, "nodes.start", {"type": "start", "next": "id2"}),
    (False, "nodes.llm_2", {"type": "llm", "prompt": "Alone.", "next": "id10"}),
    (True, "nodes.id4.next", None),
    (True, "nodes.id4.next", "di6"),
    (False, "nodes.id4.next", "id11"),
    (False, "nodes.id4.type", "poll"),
    (True, "nodes.id5.next", "id1"),
    (True, "nodes.id7.restart_after", "id99"),
    (False, "nodes.id5.next", "id5"),
    (True, "nodes.id5.wait", False),
    (True, "nodes.id4.next", "id3"),
    (False, "mcp_servers", {"atlas": {}}),
    (False, "watch", {"wellbeing": {"say": "Talk to an adult."}}),
    (True, "tools", ["websearch"]),
    (False, "mcp_servers", {"atlas": {"url": "http://localhost:1"}}),
    (False, "images", ["notes.txt"]),
    (True, "nodes.form", {"type": "form", "fields": {"work": {"adds": True}}, "next": "id10"}),
    (False, "variables.hints", ["Read it", {"Look at this": "the title"}]),
    (True, "nodes.id5.suggestions", "I am not sure"),
    (True, "model", "openai/"),
    (False, "nodes.id7.save_as", None),
    (True, "nodes.id4.without", ["websearch"]),
    (True, "nodes.id4.look_up", {"curriculum_search": "levers"}),
    (False, "nodes.id9.compute_each", {"n": "1"}),
    (False, "nodes.id4.fields", {"reply": "string"}),
    (False, "nodes.id6.options.1.label", "a hint"),
    (True, "nodes.id4.suggestions", ["Thanks"]),
    (False, "nodes.id2.fields.level.values", None),
    (True, "nodes.id2.fields.topic.values", ["a"]),
    (True, "nodes.id2.fields.topic.length", 2),
    (True, "nodes.id2.fields.topic.minimum", 0),
    (True, "nodes.id2.fields.score", {"type": "number", "minimum": 9, "maximum": 1}),
    (False, "nodes.id4.save_as", "score"),
    (False, "nodes.id2.fields.rows.length", "'a'"),
    (False, "nodes.id9", {"type": "mark", "label": "Marks", "rubric": "state.rows", "next": "id10"}),
    (False, "nodes.id7.items", "state.topic"),
    (True, "nodes.id8.value", "row"),
    (True, "nodes.id4.prompt", "Well done.\nYou got {score} points."),
    (True, "nodes.id4.prompt", "You got state.score points, {{ state.topic }}."),
    (True, "nodes.id4.fields", {"key": {"description": "An answer about {topic}."}}),
    (False, "nodes.id4.prompt", "You got {{ state.score"),
    (False, "variables.hints", []),
    (True, "nodes.id5.suggestions", ["{{ state.sheet }}"]),
    (True, "nodes.id4", {"type": "message", "label": "Ask", "text": "Why?", "next": "id5"}),
    (False, "nodes.id10.message", "![A lever](lever.png)"),
    (False, "persist", ["score"]),
    (True, "groups", {"intro": {"nodes": ["gone"]}}),
    (True, "groups", {"intro": {"nodes": ["note"]}, "body": {"nodes": ["note"]}}),
    (True, "instructions", "The topic is {{ state.topik }}."),
]

FILE_ONLY_TERMS = re.compile(
    "|".join([r"\bid\d+\b", r"\bnodes?\b", r"\bllm", *(key for key in SCHEMA_KEYS if "_" in key)])
)


def collect_phrase_keys(message):
    nested_values = message.values.values() if isinstance(message, Phrase) else ()
    return {getattr(message, "key", None)}.union(*map(collect_phrase_keys, nested_values))


def test_every_problem_is_translated_and_uses_editor_labels():
    assert lf.Workflow(VALID_WORKFLOW).check() == []
    Path("notes.txt").write_text("Notes")
    reported_keys = set()
    for _, path, value in INVALID_EDITS:
        problems = build_edited_workflow(path, value).check()
        assert problems, value
        for problem in problems:
            reported_keys |= collect_phrase_keys(problem.message) | collect_phrase_keys(problem.editor_message)
            reported_keys |= collect_phrase_keys(problem.fix and problem.fix.label)
            views = [json.loads(json.dumps(problem.to_view(language))) for language in LANGUAGES]
            assert len({view["message"] for view in views}) == len(LANGUAGES)
            for view in views:
                assert not FILE_ONLY_TERMS.search(view["message"] + (view["fix"] or {}).get("label", "")), view
    problem_keys = {key for key in load_phrases("en") if key.startswith(("problem.", "syntax.", "typing."))}
    assert problem_keys - reported_keys == set()


@pytest.mark.parametrize(("path", "value"), [mistake[1:] for mistake in INVALID_EDITS if mistake[0]], ids=str)
def test_fix_resolves_its_problem_in_one_undo_step(path, value):
    lesson = build_edited_workflow(path, value)
    before, problem = lesson.text, next(problem for problem in lesson.check() if problem.fix)
    lesson.apply(problem.fix)
    assert [other for other in lesson.check() if other.severity == "error" or other == problem] == []
    lesson.undo()
    assert lesson.text == before


@pytest.mark.parametrize(
    ("path", "value", "expected_text"),
    [
        ("nodes.id3.branches.0.if", "state.score => 7", "state.score >= 7"),
        ("nodes.id3.branches.0.if", "state.topic == “a b”", 'state.topic == "a b"'),
        ("nodes.id4.prompt", "You got {score}.", "You got {{ state.score }}."),
    ],
)
def test_fix_writes_the_corrected_text(path, value, expected_text):
    lesson = build_edited_workflow(path, value)
    (problem,) = lesson.check()
    assert value[slice(*problem.span)] in ("=>", "“a b”", "{score}")
    assert problem.fix.calls[0][1][1] == expected_text


def test_look_up_with_a_disabled_tool_is_reported_by_its_label():
    lesson = build_edited_workflow("nodes.id4.look_up", {"web_search": "levers"})
    lesson.configure(tools=None)
    assert ['"Search the web"' in problem.to_view("en")["message"] for problem in lesson.check()] == [True]


def test_braces_in_latex_or_json_are_not_reported():
    prompt = r'\frac{score}{topic}, x^{score}, {x}, {"score": 1}, a state.'
    assert build_edited_workflow("nodes.id4.prompt", prompt).check() == []
