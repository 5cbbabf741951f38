import asyncio
import subprocess
import sys
from pathlib import Path

import openpyxl
import pytest

import lessonflow as lf
from support import samples
from support.scripted import ScriptedModel, build_tool_call_reply, build_workflow, get_request_text

EACH = """
    start: {type: start, next: each}
    each:
      type: subagent
      items: message
      prompt: "Mark {{ item }}."
      fields: {mark: number}
      compute_each: {double: output.mark * 2}
      max_parallel: 3
      save_as: results
      next: wait
    wait: {type: llm, prompt: "Total {{ sum(state.results.filter(r, r.error == null).map(r, r.output.mark)) }}", wait: true, next: each}
"""
CLASS = """
    start: {type: start, next: form}
    form: {type: form, fields: {work: files}, next: notes}
    notes: {type: pass, record: {All: "{{ state.work }}"}, next: each}
    each: {type: subagent, items: state.work, prompt: Mark., save_as: results, next: end}
    end: {type: end}
"""


def get_item_text(request):
    return request.messages[-1]["content"]


def reply_with_mark(request):
    return {"mark": int(get_item_text(request))}


def test_results_keep_item_order_and_the_parallel_limit_holds():
    active, max_active_count = set(), 0

    async def model(request):
        nonlocal max_active_count
        if not request.schema:
            return request.prompt
        active.add(request)
        max_active_count = max(max_active_count, len(active))
        await asyncio.sleep(0.01 / int(get_item_text(request)))
        active.remove(request)
        return lf.Reply(f'{{"mark": {get_item_text(request)}}}', 10, 1, 0.5)

    run = build_workflow(EACH).start(model)
    assert run.send("```json\n[1, 2, 3, 4, 5, 6, 7, 8]\n```")[-1].text == "Total 36"
    step = run.steps.each
    assert run.state.results == [
        {"label": str(n), "output": {"double": 2 * n, "mark": n}, "error": None} for n in range(1, 9)
    ]
    assert (max_active_count, step.tokens, step.cost, step.items[4].request.prompt.split("\n")[0]) == (
        3,
        88,
        4,
        "Mark 5.",
    )
    assert list(step.to_pandas().columns) == ["label", "double", "mark", "error"]
    assert [cell.value for cell in openpyxl.load_workbook(step.export("marks.xlsx")).active[3]] == ["2", 4, 2, None]


def test_failed_item_does_not_stop_others_and_retry_runs_only_that_item():
    model = ScriptedModel(each=reply_with_mark)
    run = build_workflow(EACH).start(model)
    with pytest.raises(lf.StepError, match=r"(?s)1 of 3 failed.*\ntwo: "):
        run.send('[1, "two", 3]')
    assert (len(model.requests), "results" in run.state) == (3, False)
    model.answers["each"] = {"mark": 2}
    run.retry()
    assert (model.nodes.count("each"), [result["output"]["mark"] for result in run.state.results]) == (4, [1, 2, 3])


@pytest.mark.parametrize("method", ["on_error", "skip_failed"])
def test_skipped_failed_item_keeps_its_row(method):
    workflow = build_workflow(EACH)
    run = workflow.start(ScriptedModel(each=reply_with_mark))
    if method == "on_error":
        workflow.update_node("each", on_error="continue")
        run.send('[1, "two"]')
    else:
        with pytest.raises(lf.StepError):
            run.send('[1, "two"]')
        run.retry(skip_failed=True)
    failed = run.state.results[1]
    assert (failed["label"], failed["output"], "ValueError" in failed["error"]) == ("two", None, True)
    assert run.steps.wait.request.prompt == "Total 1"


@pytest.mark.parametrize(
    ("change", "expected_call_count"),
    [
        ({"prompt": "Mark {{ item }} kindly."}, 3),
        ({"fields": {"mark": {"type": "number", "maximum": 9}}}, 3),
        ({"model_settings": {"temperature": 1}}, 3),
        ({"compute_each": {"double": "output.mark + output.mark + 0.5"}}, 1),
    ],
)
def test_a_retry_keeps_an_item_only_if_its_request_is_unchanged(change, expected_call_count):
    workflow = build_workflow(EACH)
    run = workflow.start(ScriptedModel(each=reply_with_mark))
    with pytest.raises(lf.StepError):
        run.send('[1, "two", 3]')
    workflow.update_node("each", **change)
    run.model = model = ScriptedModel(each={"mark": 2})
    run.retry()
    doubles = [result["output"]["double"] for result in run.state.results]
    assert (model.nodes.count("each"), doubles) == (
        expected_call_count,
        [4, 4, 4] if expected_call_count == 3 else [2.5, 4.5, 6.5],
    )


def test_submission_is_sent_to_the_model_without_the_learner_name():
    Path("7b.csv").write_text("Name,Email,Answer\nAda Berg,ada@school.example,It turns\nBo Dahl,bo@school.example,No\n")
    model = ScriptedModel()
    run = build_workflow(CLASS.replace("work: files", "work: submissions")).start(model)
    run.send("hi")
    run.submit({"work": "7b.csv"})
    assert sorted(get_request_text(request) for request in model.requests) == ["Mark.\nIt turns", "Mark.\nNo"]
    assert [result["label"] for result in run.state.results] == ["Ada Berg", "Bo Dahl"]


def test_empty_submission_fails_with_the_learner_name_and_no_model_call():
    Path("7b.csv").write_text("Name,Answer\nAda Berg,It turns\nBo Dahl,\n")
    run = build_workflow(CLASS.replace("work: files", "work: submissions")).start(model := ScriptedModel())
    run.send("hi")
    with pytest.raises(lf.StepError, match=r"(?s)1 of 2 failed.*Bo Dahl: \w"):
        run.submit({"work": "7b.csv"})
    assert [request.input for request in model.requests] == ["It turns"]


def test_a_second_pass_does_not_reuse_the_first_ones_results():
    run = build_workflow(EACH).start(ScriptedModel(each=[{"mark": mark} for mark in (1, 2)]))
    for mark in (1, 2):
        run.send("[0]")
        assert run.state.results[0]["output"]["mark"] == mark
    run.send("[]")
    assert run.state.results == []


def test_after_a_kill_only_unfinished_items_run():
    workflow = build_workflow(EACH)
    workflow.update_node("each", max_parallel=1)
    workflow.save("flow.yaml")
    code = """
import os, signal, lessonflow as lf
def model(request):
    mark = int(request.messages[-1]["content"])
    return os.kill(os.getpid(), signal.SIGKILL) if mark == 4 else {"mark": mark}
lf.load("flow.yaml").start(model).send("[1, 2, 3, 4, 5]")"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -9
    model = ScriptedModel(each=reply_with_mark)
    run = lf.resume(lf.runs()[0].id, model=model)
    run.retry()
    assert ([get_item_text(request) for request in model.requests[:-1]], model.requests[-1].prompt) == (
        ["4", "5"],
        "Total 15",
    )


def test_no_item_sees_the_chat_or_another_items_text_files_or_documents():
    Path("guide.txt").write_text("General guidance on the answer.\n" * 4000)
    for name in ("ada", "bo"):
        Path(f"{name}.txt").write_text(f"The {name}-secret answer.\n" * 3000)
    Path("cy.png").write_bytes(samples.build_image())

    def call_search_tools(request):
        steps = [
            build_tool_call_reply("search_documents", query="secret answer"),
            build_tool_call_reply("recording", title="Notes", text=get_item_text(request)[:30]),
        ]
        call_count = len(request.follow_up) // 2
        return steps[call_count] if call_count < 2 else "Marked"

    def get_item_text(request):
        return request.input

    model = ScriptedModel(each=call_search_tools)
    run = build_workflow(CLASS, "tools: [recording]\ndocuments: [guide.txt]").start(model)
    run.send("chat-secret")
    run.submit({"work": ["ada.txt", "bo.txt", "cy.png"]})
    for request in model.requests:
        own_name = request.input.split()[1].partition(".")[0]
        assert {word for word in ("ada", "bo", "chat") if f"{word}-secret" in get_request_text(request)} <= {own_name}
        assert (bool(request.images), "General guidance" in get_request_text(request)) == (own_name == "cy", True)
    assert len(model.requests) == 9
    assert [document.title for document in run.documents] == [
        "All",
        "Notes (ada.txt, 1)",
        "Notes (bo.txt, 2)",
        "Notes (cy.png, 3)",
    ]


def test_items_from_an_evaluate_nodes_list_and_a_tables_rows():
    workflow = build_workflow(CLASS, "tools: [recording]")
    workflow.update_node("each", items="state.work[0].rows", label_field="Elev", without=["recording"])
    Path("class.csv").write_text("nr;ELEV;svar\n01;Ada;ja\n02;Bo;nej\n")
    run = workflow.start(ScriptedModel(each=get_item_text))
    run.send("hi")
    run.submit({"work": "class.csv"})
    assert [(r["label"], r["output"]) for r in run.state.results] == [
        ("Ada", "nr: 01\nELEV: Ada\nsvar: ja"),
        ("Bo", "nr: 02\nELEV: Bo\nsvar: nej"),
    ]

    workflow = build_workflow(EACH)
    workflow.insert_node(
        "evaluate", "start", fields={"learners": {"type": "list", "length": "1 + 1", "fields": {"name": "string"}}}
    )
    workflow.update_node("each", items="state.learners", prompt="Mark {{ item.nmae }}")
    assert 'Did you mean "name"' in workflow.check()[0].message
    workflow.update_node("each", prompt="Mark {{ item.name }}")
    workflow.rename_field_at(["nodes", "each", "fields", "mark"], "score")
    learners = [{"name": "Ada"}, {"name": "Bo"}]
    run = workflow.start(
        ScriptedModel(evaluate=[{"learners": learners[:1]}, {"learners": learners}], each={"score": 2})
    )
    run.send("hi")
    assert ([step_item.label for step_item in run.steps.each.items], run.steps.wait.request.prompt) == (
        ["Ada", "Bo"],
        "Total 4",
    )


def test_try_prompt_processes_the_first_items_and_saves_nothing():
    run = build_workflow(EACH).start(ScriptedModel(each=reply_with_mark))
    run.send("[1, 2, 3, 4]")
    count = len(run._log.projection.events)
    trial = run.debug.try_prompt(run.steps.each, "Again")
    assert ([step_item.output["mark"] for step_item in trial.items], len(run._log.projection.events)) == (
        [1, 2, 3],
        count,
    )
