import stat
from pathlib import Path

import pytest
from PIL import Image

import lessonflow as lf
from lessonflow._util import background
from lessonflow.widgets.editor.case_editing import CaseEditing
from lessonflow.widgets.editor.tracing import TraceController
from support.examiner import Examiner, approve_rubric, start_grading_run, write_answer_table, write_question_table
from support.scripted import ScriptedModel, build_workflow, get_request_text, respond_as_tutor

ANSWERS = {"Ada Lovelace": "A fulcrum, a load and a long arm", "Bo Berg": "The fulcrum and maybe arm"}
NODES = """
    start: {type: start, next: setup}
    setup: {type: form, fields: {pupil: string, topic: string, work: files}, next: ready}
    ready: {type: approval, question: Ready?, on_yes: each, on_no: end}
    each: {type: subagent, items: state.work, prompt: "Mark {{ state.topic }}.", fields: {points: number}, save_as: marks, compute: {count: size(state.marks)}, next: ask}
    ask: {type: llm, prompt: Ask., wait: true, next: mark}
    mark: {type: evaluate, prompt: "Right about {{ state.topic }}?", history: 1, without: [work], fields: {right: boolean}, next: end}
    end: {type: end}
"""


@pytest.fixture
def run():
    Path("Ada.txt").write_text("The work of Ada")
    Image.new("RGB", (8, 8), "red").save("Bo.png")
    lesson = build_workflow(NODES)
    lesson.save("lesson.yaml")
    run = lesson.start(ScriptedModel(each={"points": 1}, mark={"right": True}))
    run.send("I am Cleo")
    run.submit({"pupil": "Cleo", "topic": "levers", "work": ["Ada.txt", "Bo.png"]})
    run.approve()
    run.send("the handle")
    return run


def test_kept_cases_follow_node_and_field_renames_and_their_reversal(run):
    def get_accuracy_by_field(node, field):
        results = lf.evaluate(run.flow, node, models=[lambda request: {field: "levers" in request.prompt}])
        return results.summary()[["field", "accuracy"]].to_numpy().tolist()

    lf.keep_case(run, run.steps.mark, True)
    with run.flow.edit():
        run.flow.rename_node("mark", "judge")
        run.flow.rename_field("right", "correct")
        run.flow.rename_field("topic", "subject")
    run.flow.update_node("judge", prompt="Is it about {{ state.subject }}?")
    assert get_accuracy_by_field("judge", "correct") == [["correct", 1]]
    run.flow.revert()
    assert get_accuracy_by_field("mark", "right") == [["right", 1]]


def test_a_fixed_prompt_scores_higher_and_keeping_a_case_again_updates_it(run):
    def get_accuracies():
        prompts = {"faulty": "Right?", "mended": "Be strict."}
        results = lf.evaluate(
            run.flow, "mark", prompts=prompts, models=[lambda request: {"right": "strict" not in request.prompt}]
        )
        return list(results.summary().get("accuracy", []))

    lf.keep_case(run, run.steps.mark)
    assert get_accuracies() == []
    lf.keep_case(run, run.steps.mark, True)
    assert get_accuracies() == [1, 0]
    path = lf.keep_case(run, run.steps.mark, {"right": "no"})
    assert (get_accuracies(), len(path.read_text().splitlines())) == ([0, 1], 1)
    with pytest.raises(lf.CaseError, match="true or false"):
        lf.keep_case(run, run.steps.mark, "maybe")


def test_a_kept_case_contains_only_the_steps_inputs_in_a_private_file(run):
    path = lf.keep_case(run, run.steps.mark, False)
    assert [word for word in ("levers", "the handle", "Cleo", "Ada", "Bo") if word in path.read_text()] == [
        "levers",
        "the handle",
    ]
    lf.keep_case(run, run.steps.each, {"points": 2}, item="Bo.png")
    assert [word for word in ("Cleo", "Ada", "Bo.png") if word in path.read_text()] == ["Bo.png"]
    assert (stat.S_IMODE(path.stat().st_mode), "*.cases.jsonl" in Path(".gitignore").read_text()) == (0o600, True)


def test_each_item_becomes_a_case_with_its_own_caption_and_image(run):
    with pytest.raises(lf.CaseError, match="item="):
        lf.keep_case(run, run.steps.each, {"points": 2})
    for item_index in (0, 1):
        lf.keep_case(run, run.steps.each, item_index, item=item_index)
    results = lf.evaluate(run.flow, "each", models=[model := ScriptedModel(each={"points": 1})], concurrency=1)
    assert [(row["input"].split(" | ")[0], row["correct.points"]) for row in results.get_rows()] == [
        ("Ada.txt", False),
        ("Bo.png", True),
    ]
    assert [request.messages for request in model.requests] == [item.request.messages for item in run.steps.each.items]
    assert [len(request.images) for request in model.requests] == [0, 1]


def test_kept_cases_reproduce_every_request_of_a_lesson():
    def model(request):
        return respond_as_tutor(
            {"messages": request.messages, "response_format": {"json_schema": {"schema": request.schema or {}}}}
        )

    lesson = lf.Workflow(lf.load("lesson-assistant").text)
    run = lesson.start(model)
    for message in (
        "hello",
        "levers",
        "Yes",
        "the handle",
        "why?",
        "the fulcrum",
        "the fulcrum",
        "the fulcrum",
        "1 2",
        "I will finish now",
    ):
        run.send(message)
    requests_by_node = {}
    for step in run.steps:
        if step.request:
            lf.keep_case(run, step)
            requests_by_node.setdefault(step.node, set()).add(get_request_text(step.request))
    assert (run.status, len(requests_by_node) > 8) == ("finished", True)
    for node, requests in requests_by_node.items():
        replay_model = ScriptedModel(**{node: model})
        lf.evaluate(lesson, node, models=[replay_model])
        assert set(map(get_request_text, replay_model.requests)) == requests, node


def test_a_teachers_changes_to_marks_are_kept_as_cases_without_names():
    run = start_grading_run(write_answer_table("7b.csv", ANSWERS), Examiner())
    approve_rubric(run)
    assert lf.keep_corrections(run) == 0
    lf.Marks(run).change("Bo Berg", 2, "clear")
    assert lf.keep_corrections(run) == 1
    cases_text = Path("grading.cases.jsonl").read_text()
    assert (cases_text.count("\n"), [name for name in ANSWERS if name.split()[1] in cases_text]) == (1, [])
    (row,) = lf.evaluate(run.flow, "mark", models=[Examiner()]).get_rows()
    assert (ANSWERS["Bo Berg"] in row["input"], row["expected.levels"], row["output.levels"]) == (
        True,
        ["clear"],
        ["vague"],
    )
    all_rows = lf.evaluate(run.flow, "mark", run, models=[Examiner()]).get_rows()
    assert [row["output.points"] for row in all_rows] == [
        item.output["points"] for item in run.steps.mark.items if "watch" not in item.output
    ]


CLASS_NODES = """
    start: {type: start, next: setup}
    setup: {type: form, fields: {work: submissions}, next: each}
    each: {type: subagent, items: state.work, prompt: Mark., fields: {points: number}, next: count}
    count: {type: llm, prompt: "There are {{ size(state.work) }}.", next: end}
    end: {type: end}
"""


def start_class_run(nodes=CLASS_NODES):
    run = build_workflow(nodes).start(ScriptedModel(each={"points": 1}))
    run.send("hi")
    run.submit({"work": write_answer_table("7b.csv", ANSWERS)})
    return run


def test_a_step_that_reads_one_key_or_the_size_of_a_class_keeps_no_learner_data():
    grading_run, counting_run = start_grading_run(write_answer_table("7b.csv", ANSWERS), Examiner()), start_class_run()
    approve_rubric(grading_run)
    grading_run.approve(True)
    grading_run.send(grading_run.flow.nodes["what_next"].options[0].label)
    for run, node in ((grading_run, "summary"), (counting_run, "count")):
        step = getattr(run.steps, node)
        cases_text = lf.keep_case(run, step).read_text()
        assert [word for word in ("Lovelace", "school.example") if word in cases_text] == []
        lf.evaluate(run.flow, node, models=[replay_model := ScriptedModel()])
        assert list(map(get_request_text, replay_model.requests)) == [get_request_text(step.request)]


def test_a_case_from_blind_grading_does_not_identify_the_learner():
    run = start_class_run()
    cases_text = lf.keep_case(run, run.steps.each, 2, item="Bo Berg").read_text()
    assert [word for word in ("Berg", "school.example", "7b", "maybe arm") if word in cases_text] == ["maybe arm"]
    named_run = start_class_run(CLASS_NODES.replace("Mark.", "'Mark {{ item.name }}.'"))
    for graded_run in (run, named_run):
        lf.evaluate(
            graded_run.flow,
            "each",
            graded_run,
            models=[replay_model := ScriptedModel(each={"points": 1})],
            concurrency=1,
        )
        assert list(map(get_request_text, replay_model.requests)) == [
            get_request_text(item.request) for item in graded_run.steps.each.items
        ]
    computed_run = start_class_run(
        CLASS_NODES.replace("prompt: Mark.,", "prompt: Mark., compute_each: {mail: item.id},")
    )
    rows = lf.evaluate(computed_run.flow, "each", computed_run, models=[replay_model]).get_rows()
    assert [row["output.mail"] for row in rows] == [row["recorded.mail"] for row in rows]


def test_a_changed_mark_on_a_photo_is_kept_with_the_photo():
    Image.new("RGB", (8, 8), "red").save("Cleo Cox.png")
    run = start_grading_run(["Cleo Cox.png"], Examiner())
    approve_rubric(run)
    lf.Marks(run).change("Cleo Cox", 2, "clear")
    lf.keep_corrections(run)
    lf.evaluate(run.flow, "mark", models=[replay_model := Examiner()])
    assert [request.messages for request in replay_model.requests] == [run.steps.mark.items[1].request.messages]


def test_only_a_public_case_is_in_a_file_that_git_does_not_ignore(run):
    private_path = lf.keep_case(run, run.steps.each, 2, item=0)
    public_path = lf.keep_case(run, run.steps.mark, False, public=True)
    assert lf.keep_case(run, run.steps.mark, True) == public_path
    patterns = Path(".gitignore").read_text().split()
    assert [any(map(path.match, patterns)) for path in (private_path, public_path)] == [True, False]
    assert ("Ada" in public_path.read_text(), "the handle" in private_path.read_text()) == (False, False)
    private_path.unlink()
    results = lf.evaluate(run.flow, "mark", models=[ScriptedModel(mark={"right": True})])
    assert (list(results.summary().accuracy), (results.save("saved") / ".gitignore").read_text()) == ([1], "")


def test_the_editor_adds_and_corrects_a_mark_case_and_drops_a_withdrawn_correction():
    tracing = TraceController(lambda: "en")
    tracing.run = run = start_grading_run(
        write_question_table("7b.csv", {"Ada Ek": ["A pivot", "Its length"]}), Examiner()
    )
    approve_rubric(run)
    editor = CaseEditing(run.flow, tracing)
    for level, case_count in (("clear", 1), (None, 0)):
        lf.Marks(run).change("Ada Ek", 2, level)
        background.run_blocking(editor._save_corrected_cases())
        assert editor._build_cases_view("mark").total == case_count
    inputs = dict(zip(editor._build_cases_view("mark").inputs, ["2", "The arm"], strict=True))
    background.run_blocking(editor._add_case("mark", inputs, {"levels": "clear"}))
    background.run_blocking(editor._correct_case("mark", editor._build_cases_view("mark").cases[0].id, "points", "1,5"))
    (outcome,) = lf.evaluate(run.flow, "mark", models=[Examiner()]).outcomes
    assert (outcome.error, outcome.case.expected) == (None, {"points": 1.5})
