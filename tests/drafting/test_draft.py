import asyncio
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lessonflow as lf
from lessonflow._util import background
from lessonflow.drafting import Item, Outline, Stage, build, draft, outline
from lessonflow.languages import LANGUAGES
from lessonflow.models.function import FunctionModel
from lessonflow.models.protocol import ModelWrapper
from support.scripted import ScriptedModel, build_outline_stage, get_request_text

STAGE_TYPES = ["explain", "practise", "discuss", "quiz", "hand_in", "report"]
SPECIAL_FRAGMENTS = [
    "{{",
    "}}",
    "{",
    '"',
    "'",
    "\\",
    "\n",
    " ",
    ": ",
    "#",
    "3",
    "true",
    "Start",
    "state.x",
    "å",
    "\ud800",
]
TEXTS = st.text(max_size=8) | st.lists(st.sampled_from(SPECIAL_FRAGMENTS), max_size=5).map("".join)
ITEMS = TEXTS | st.fixed_dictionaries({"text": TEXTS, "options": st.lists(TEXTS, max_size=3), "answer": TEXTS})
STAGES = st.fixed_dictionaries(
    {"kind": st.sampled_from(STAGE_TYPES), "title": TEXTS, "about": TEXTS, "items": st.lists(ITEMS, max_size=2)}
)
OUTLINES = st.fixed_dictionaries(
    {"name": TEXTS, "audience": TEXTS, "plan": TEXTS, "language": st.sampled_from(LANGUAGES)}
    | {"stages": st.lists(STAGES, max_size=4)}
).map(Outline.model_validate)
PLAN = "Year 5, fractions. Explain halves. Practise 1/2 of 8. Quiz: 1/2 of 10, 1/2 of 6. Tell me how it went."
OUTLINE_RESPONSE = {
    "language": "English",
    "name": "Halves",
    "audience": "Year 5",
    "stages": [
        build_outline_stage("explain", "Halves", "What a half is."),
        build_outline_stage("practise", "Try it", items={"What is 1/2 of 8?": ""}),
        build_outline_stage("quiz", "Test", items={"What is 1/2 of 10?": "5", "What is {{ 1/2 }} of 6?": "3"}),
        build_outline_stage("report", "How it went"),
    ],
}


def fake_tutor(request):
    """Grade a message that ends in "right" as correct, and never detect a request to continue."""
    if not request.schema:
        return f"({request.node})"
    last_message = request.messages[-1]["content"]
    values = {
        "wellbeing": "fine",
        "wish": "talk more",
        "verdict": "correct" if re.search(r"right(\s*</document>)?$", last_message) else "incorrect",
    }
    # A weak model leaves an answer empty.
    tasks = [{"text": "Why?", "answer": ""}, {"text": " ", "answer": "So."}]
    return {
        name: values.get(name) or ([""] * spec["minItems"] if "minItems" in spec else tasks)
        for name, spec in request.schema["properties"].items()
    }


@settings(max_examples=60)
@given(OUTLINES)
def test_every_outline_builds_a_valid_workflow(outline):
    workflow = lf.Workflow(build(outline))
    assert [problem for problem in workflow.check() if "stays as it is written" not in problem.message] == []
    assert len({node.label for node in workflow.nodes.values()}) == len(workflow.nodes)
    assert list(workflow.version.definition.watch) == ["wellbeing"]


@settings(max_examples=12)
@given(OUTLINES, st.sampled_from(["right", "wrong"]))
def test_drafted_workflow_terminates_on_a_repeated_message(outline, message_text):
    with draft(outline).start(fake_tutor, store=":memory:") as run:
        for _ in range(8 * len(outline.stages)):
            if run.waiting_for == "form":
                run.submit({next(iter(run.request.fields)): message_text})
            elif run.waiting_for:
                run.send(message_text)
        assert run.status == "finished"


def test_outline_calls_the_model_on_the_background_loop():
    async def model(request):
        return OUTLINE_RESPONSE | {"name": str(background.is_loop_thread())}

    assert asyncio.run(outline(PLAN, model)).name == "True"


def test_small_model_has_a_stage_limit_and_duplicates_are_removed():
    quiz = build_outline_stage("quiz", "Test", items={"What is 1/2 of 10?": "5"})
    script = ScriptedModel(draft=OUTLINE_RESPONSE | {"stages": [quiz | {"items": quiz["items"] * 3}] * 6})
    small_model = ModelWrapper(FunctionModel(script))
    small_model.is_small = True
    (only_stage,) = asyncio.run(outline(PLAN, small_model)).stages
    assert (only_stage.items, script.requests[0].schema["properties"]["stages"]["maxItems"]) == (
        (Item(text="What is 1/2 of 10?", answer="5"),),
        6,
    )


def test_stages_with_equal_titles_and_different_items_are_not_deduplicated():
    stages = [build_outline_stage("quiz", "Test", items={question: ""}) for question in ("Half of 10?", "Half of 8?")]
    plan_outline = asyncio.run(outline(PLAN, ScriptedModel(draft=OUTLINE_RESPONSE | {"stages": stages})))
    assert [stage.items[0].text for stage in plan_outline.stages] == ["Half of 10?", "Half of 8?"]


def test_drafted_workflow_has_hints_a_score_and_a_report():
    model = ScriptedModel(draft=['Here is the outline:\n```json\n{"name": "Halves"}\n```', OUTLINE_RESPONSE])
    Path("my plan.txt").write_text(PLAN)
    workflow = draft("my plan.txt", model)
    assert PLAN in get_request_text(model.requests[0])
    run = workflow.start(fake_tutor)
    for message_text in ["Why?"] * 4 + ["3", "5", "6", "10/2", "2"]:
        run.send(message_text)
    replies = [message.text for message in run.messages if message.role == "assistant"]
    assert replies[5:10] == [
        "What is 1/2 of 8?",
        *["(practise_2_hint)"] * 2,
        "(practise_2_feedback)",
        "What is 1/2 of 10?",
    ]
    assert "What is {{ 1/2 }} of 6?" in replies
    assert (replies[-2], run.status) == ("You got 1 of 2 right.", "finished")
    assert "| What is 1/2 of 8? | 6 | No |\n| What is 1/2 of 10? | 10/2 | Yes |" in run.documents["How it went"].text
    assert (run.score.points, run.score.max_points) == (1, 2)


@pytest.mark.parametrize("stage_type", STAGE_TYPES)
@pytest.mark.parametrize("has_items", [True, False])
def test_every_field_of_an_outline_reaches_the_model_or_the_learner(stage_type, has_items):
    items = [
        {"text": "TEXT_1", "options": ["OPTION_1", "OPTION_2"], "answer": "OPTION_2"},
        {"text": "TEXT_2\nLINE_2", "options": ["OPTION_3", "OPTION_4"], "answer": "ANSWER_2"},
    ][: 2 * has_items]
    stage = {"kind": stage_type, "title": "TITLE_1", "about": "ABOUT_1", "items": items}
    values = {"name": "NAME_1", "audience": "AUDIENCE_1", "language": "nl", "plan": "PLAN_1", "stages": [stage]}
    assert [set(values), set(stage)] == [set(Outline.model_fields), set(Stage.model_fields)]
    assert all(set(item) == set(Item.model_fields) for item in items)
    workflow = draft(Outline.model_validate(values))
    run, seen_texts = workflow.start(fake_tutor), []
    while run.waiting_for:
        seen_texts += [*run.request.suggestions, *(button.label for button in run.request.buttons)]
        if run.waiting_for == "form":
            run.submit({next(iter(run.request.fields)): "wrong"})
        else:
            run.send("wrong")
    seen_texts += [message.text for message in run.messages]
    seen_texts += [get_request_text(step.request) for step in run.steps if step.request]
    markers = set(re.findall(r"[A-Z]+_\d", str(values)))
    assert (workflow.version.definition.language, [marker for marker in markers if marker not in workflow.text]) == (
        "nl",
        [],
    )
    # The title is the label of a node, and the plan is background for a model's reply.
    unused_markers = {marker for marker in markers - {"TITLE_1"} if marker not in "\n".join(seen_texts)}
    assert unused_markers == set()


def test_drafted_quiz_checks_options_and_numbers_with_no_model():
    items = [Item(text="Capital?", options=("Oslo", "Bergen"), answer="a"), Item(text="How far?", answer="2 km")]
    run = draft(Outline(stages=(Stage(kind="quiz", items=items),))).start(model := ScriptedModel())
    assert [button.label for button in run.request.buttons] == ["Oslo", "Bergen"]
    run.send("Oslo")
    run.send("2000 m")
    assert (run.status, run.score.points, model.nodes) == ("finished", 2, [])


def test_work_is_recorded_whether_it_is_typed_or_a_file_and_an_empty_form_is_asked_again():
    Path("haiku.txt").write_text("Snow on the branches")
    run = draft(Outline(stages=(Stage(kind="hand_in", title="Haiku"),))).start(fake_tutor)
    run.submit({})
    assert (run.waiting_for, len(run.documents)) == ("form", 0)
    run.submit({"hand_in_1_work": "Here it is.", "hand_in_1_files": ["haiku.txt"]})
    assert run.documents["Haiku"].text == "Here it is.\n\n**haiku.txt**\n\nSnow on the branches"
    assert "Snow on the branches" in get_request_text(run.steps.hand_in_1_feedback.request)


@pytest.mark.parametrize(
    ("plan", "error", "message"),
    [
        (" \n", lf.WorkflowError, "no text"),
        ("a" * 30_001, lf.WorkflowError, "at most 30,000"),
        ("my plna.docx", lf.FileError, "my plna.docx"),
        ("Hello", lf.ModelError, "found 0 stages"),
    ],
    ids=["empty", "long", "no such file", "no plan"],
)
def test_invalid_plan_raises_an_error(plan, error, message):
    with pytest.raises(error, match=message):
        draft(plan, ScriptedModel(draft=OUTLINE_RESPONSE | {"stages": []}))
