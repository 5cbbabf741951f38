import pytest

import lessonflow as lf
from lessonflow.workflow.editing.rename_detection import detect_renames
from lessonflow.workflow.file import list_presets
from support.scripted import build_workflow
from support.workflows import capture_edit_error, list_errors, rename_everything


def test_rename_field_updates_expressions_but_not_literal_text():
    lesson = build_workflow("""
        start: {type: start, next: a}
        a: {type: evaluate, prompt: Go., fields: {n: number, nn: number}, compute: {m: state.n + state.nn}, next: b}
        b: {type: condition, branches: [{if: 'state["n"] > 1 && "state.n" != ""', next: end}], else: end}
        end: {type: end, message: "state.n is {{ state.n }}"}
    """)
    lesson.rename_field("n", "antal_æbler")
    assert list(lesson.nodes["a"].fields) == ["antal_æbler", "nn"]
    assert lesson.nodes["a"].compute == {"m": "state.antal_æbler + state.nn"}
    assert lesson.nodes["b"].branches[0].if_ == 'state.antal_æbler > 1 && "state.n" != ""'
    assert lesson.nodes["end"].message == "state.n is {{ state.antal_æbler }}"
    lesson.rename_field("antal_æbler", "two words")
    assert lesson.check() == []


def test_rename_nested_field_updates_macro_bodies():
    lesson = build_workflow("""
        start: {type: start, next: a}
        a: {type: evaluate, prompt: Go., fields: {name: string, learners: {type: list, fields: {name: string}}}, next: end}
        end: {type: end, message: "{{ state.name }} {{ state.learners.map(p, p.name) }} {{ state.learners[0].name }}"}
    """)
    lesson.rename_field("learners.name", "navn")
    assert (
        lesson.nodes["end"].message
        == "{{ state.name }} {{ state.learners.map(p, p.navn) }} {{ state.learners[0].navn }}"
    )
    assert lesson.check() == []


@pytest.mark.parametrize(("key", "name"), [("fields", "score"), ("record", "Marks")])
def test_rename_in_a_duplicated_node_requires_a_scope(quiz, key, name):
    mark, tell = quiz.duplicate("mark", "tell")
    quiz.connect("tell", mark)
    quiz.connect(tell, "each")
    before = dict(quiz.nodes)
    message, choices = capture_edit_error(quiz.rename_field_at, ["nodes", mark, key, name], "second")
    assert f'"{name}" is also written by "Mark"' in message
    quiz.apply(choices["Only in this step"])
    assert [quiz.nodes[step] == before[step] for step in ("mark", "tell", mark, tell)] == [True, True, False, False]
    assert ".second" in quiz.nodes[tell].text
    assert list_errors(quiz) == []
    quiz.undo()
    quiz.apply(choices["Everywhere"])
    assert name not in quiz.text
    assert list_errors(quiz) == []


@pytest.mark.parametrize("step", ["each", "each_2"])
def test_rename_in_a_duplicated_subagent_requires_a_scope(step):
    lesson = lf.Workflow("""
        variables: {all: [a]}
        nodes:
          start: {type: start, next: each}
          each:
            type: subagent
            items: state.all
            prompt: Go.
            fields: {score: number}
            compute_each: {twice: output.score * 2}
            save_as: results
            next: end
          end: {type: end, message: "{{ state.results.map(r, r.output.score) }}"}
    """)
    lesson.connect("each", *lesson.duplicate("each"))
    lesson.connect("each_2", "end")
    assert "is taken" in capture_edit_error(lesson.rename_key, ["nodes", step, "compute_each", "twice"], "score")[0]
    _, choices = capture_edit_error(lesson.rename_key, ["nodes", step, "fields", "score"], "points")
    lesson.apply(choices["Only in this step"])
    changed = [
        name for name, node in lesson.nodes.items() if any(".points" in source.text for source in node.iter_sources())
    ]
    assert (changed, list_errors(lesson)) == (["each"] if step == "each" else ["end", "each_2"], [])
    lesson.undo()
    lesson.apply(choices["Everywhere"])
    assert ("score" in lesson.text, list_errors(lesson)) == (False, [])


def test_rename_to_a_used_name_requires_merge(quiz):
    quiz.update_node("tell", compute={"total": "1", "more": "2"})
    message, choices = capture_edit_error(quiz.rename_field, "total", "score")
    assert 'is taken by "Mark"' in message
    assert capture_edit_error(quiz.rename_key, ["nodes", "tell", "compute", "total"], "more") == (
        'The name "more" is taken.',
        {},
    )
    assert capture_edit_error(quiz.rename_field, "total", " ")[0] == "A name cannot be empty."
    quiz.apply(*choices.values())
    assert list(quiz.nodes["tell"].compute) == ["score", "more"]


def test_renames_update_every_reference(quiz):
    rename_everything(quiz)
    assert list_errors(quiz) == []
    assert quiz.nodes["end"].message == '{{ "My marks" in documents ? documents["My marks"] : "" }}'
    assert quiz.version.definition.instructions == "{{ state.tasks.map(q, q.words) }}"
    assert (quiz.nodes["again"].value, quiz.nodes["each"].restart_after) == ("tasks", "again")


def test_nested_field_is_renamed_like_a_top_level_field(quiz):
    quiz.configure(variables={"questions": []})
    quiz.set(["nodes", "mark", "fields", "questions"], {"type": "list", "fields": {"text": "string"}})
    path = ["nodes", "mark", "fields", "questions", "fields"]
    quiz.rename_key([*path, "text"], "words")
    assert quiz.nodes["ask"].prompt == "{{ state.question.words }}"
    quiz.duplicate("mark")
    assert 'also written by "Mark 2"' in capture_edit_error(quiz.rename_key, [*path, "words"], "text")[0]


def test_field_cannot_be_renamed_through_a_loop_item(quiz):
    assert "gets that name from elsewhere" in capture_edit_error(quiz.rename_field, "question.text", "words")[0]
    assert not quiz.modified


@pytest.mark.parametrize("preset", list_presets())
def test_renaming_every_field_of_a_preset_causes_no_errors(preset):
    lesson = lf.load(preset)
    old_definition, names = lesson.version.definition, list(lesson.version.memory.types)
    with lesson.edit():
        for name in names:
            lesson.rename_field(name, f"{name}_2x")
    assert list_errors(lesson) == []
    assert list(lesson.version.memory.types) == [f"{name}_2x" for name in names]
    assert detect_renames(old_definition, lesson.version.definition).fields == {(name,): f"{name}_2x" for name in names}


def test_rubric_keeps_its_role_under_a_name_with_a_space():
    lesson = lf.load("grading")
    lesson.rename_field("rubric", "my rubric")
    (roles,) = (node.get_field_roles() for node in lesson.nodes.values() if node.type == "mark")
    assert roles == {"my rubric": "rubric", "grades": "grades", "marks": "marks"}


def test_renaming_a_required_rubric_column_is_reported():
    lesson = lf.load("grading")
    assert lesson.check() == []
    lesson.rename_field("rubric.points", "score")
    assert ['reads the column "points"' in problem.message for problem in lesson.check()] == [True]


def test_renaming_the_unit_column_of_grades_is_reported():
    # Without that column, percentages would be read as points.
    grading = lf.load("grading")
    grading.rename_field("grades.unit", "measure")
    assert ["unit" in problem.message for problem in grading.check()] == [True]
