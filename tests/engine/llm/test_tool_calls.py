from typing import Literal

import pytest

import lessonflow as lf
from lessonflow.engine.llm.tool_calls import MAX_RESULT_LENGTH
from support.provider import API_KEY, Stream
from support.scripted import (
    CHAT_LOOP_NODES,
    ScriptedModel,
    build_tool_call_reply,
    build_workflow,
    get_request_text,
    run_tool_calls,
)


def convert(amount: float, unit: Literal["cm", "m"] = "m") -> dict:
    """Convert a length to millimetres."""
    return {"mm": amount * {"cm": 10, "m": 1000}[unit] / (amount and 1)}


@pytest.fixture
def workflow():
    workflow = build_workflow(CHAT_LOOP_NODES, "tools: [recording]")
    workflow.add_tool(convert)
    return workflow


@pytest.mark.parametrize(
    ("model", "same_index"),
    [("openai/gpt-4o-mini", False), ("openai/gpt-4o-mini", True), ("anthropic/claude-sonnet-4-5", False)],
)
def test_parallel_calls_through_a_provider(workflow, provider, model, same_index):
    tool_calls = (("convert", {"amount": 2}), ("convert", {"amount": 3, "unit": "cm"}))
    provider.queue = [Stream("Let me see.", tool_calls=tool_calls, same_index=same_index), "Done."]
    run = workflow.start(model)
    assert run.send("hi")[0].text == "Let me see.\n\nDone."
    step = run.steps.talk
    assert [(call.name, call.arguments) for call in step.tool_calls] == list(tool_calls)
    assert ("Convert a length" in str(provider.requests[0]["tools"]), step.tokens) == (True, 240)
    assert '"mm": 30.0' in str(provider.requests[1]["messages"][-1])


def test_a_tool_error_is_returned_to_the_model_as_text(workflow, provider):
    @workflow.add_tool
    async def leak() -> str:
        return API_KEY

    malformed_call = {"tool_calls": [{"name": "convert", "arguments": '{"amount": '}]}
    results = run_tool_calls(
        build_tool_call_reply("convert", amount=0),
        build_tool_call_reply("convert", amount=1, unit="km"),
        malformed_call,
        build_tool_call_reply("leak"),
        workflow=workflow,
    )
    assert [result[:36] for result in results] == [
        "Error: ZeroDivisionError: division b",
        "Error: The arguments are invalid. un",
        "Error: The arguments are not a JSON ",
        "[hidden]",
    ]


def test_a_key_that_spans_the_truncation_point_is_redacted(workflow, provider):
    @workflow.add_tool
    async def read_log() -> str:
        return "." * (MAX_RESULT_LENGTH - 12) + API_KEY + "." * 100

    (result,) = run_tool_calls(build_tool_call_reply("read_log"), workflow=workflow)
    assert result.lstrip(".").startswith("[hidden]....\n[Cut off here.")


def test_a_step_cannot_call_a_tool_that_it_was_not_offered(workflow):
    workflow.update_node("talk", without=["convert"])
    assert run_tool_calls(build_tool_call_reply("convert", amount=1), workflow=workflow) == [
        'Error: There is no tool "convert" in this step.'
    ]


def test_rounds_are_bounded(workflow):
    run = workflow.start(ScriptedModel(talk=build_tool_call_reply("recording", title="T", text="x")))
    with pytest.raises(lf.StepError, match="still calling tools after 8 rounds"):
        run.send("hi")
    assert (len(run.steps.talk.tool_calls), len(run.documents)) == (8, 0)


def test_a_function_must_be_added_again_after_loading(workflow):
    assert "flow.add_tool(convert)" in lf.load(workflow.save("flow.yaml")).check()[0].message


def test_tools_and_a_schema_never_share_a_request(workflow):
    workflow.insert_node("subagent", "start", items="[2]", prompt="Convert.", fields={"mm": "number"})
    model = ScriptedModel(subagent=[build_tool_call_reply("convert", amount=2), "It is 2000.", {"mm": 2000}])
    workflow.start(model).send("hi")
    assert [(bool(request.tools), bool(request.schema)) for request in model.requests[:3]] == [
        (True, False),
        (True, False),
        (False, True),
    ]
    assert '"mm": 2000.0' in get_request_text(model.requests[2])


def test_recorded_documents_are_updated_edited_sent_to_the_model_and_rewound(workflow):
    model = ScriptedModel(
        talk=[
            build_tool_call_reply("recording", title="Goals", text="One"),
            "A",
            build_tool_call_reply("recording", title="Goals", text="Two"),
            "B",
            "C",
        ]
    )
    run = workflow.start(model, "runs.db")
    (first_message,) = run.send("hi")
    run.send("more")
    assert [(document.title, document.text) for document in run.documents] == [("Goals", "Two")]
    run.documents[0].text = "Edited"
    run.close()
    run = lf.resume(run.id, "runs.db", model, workflow)
    run.send("more")
    assert '<document name="Goals">\nEdited\n' in get_request_text(model.requests[-1])
    assert [step.request.messages for step in run.steps[1:]] == [model.requests[index].messages for index in (1, 3, 4)]
    run.rewind(first_message.id)
    assert run.documents["Goals"].text == "One"
