import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import lessonflow as lf
from lessonflow.models.config import user_config
from support.lab import ROOT, find_free_port
from support.scripted import CHAT_LOOP_NODES, ScriptedModel, build_tool_call_reply, build_workflow, run_tool_calls

ATLAS_SCRIPT = str(ROOT / "tests/support/atlas.py")


def create_workflow_with_server(**entry):
    workflow = build_workflow(CHAT_LOOP_NODES)
    workflow.configure(mcp_servers={"atlas": entry})
    return workflow


def test_a_command_starts_only_once_approved_and_approval_lapses_when_it_changes(provider):
    workflow = create_workflow_with_server(command=sys.executable, args=[ATLAS_SCRIPT])
    assert [
        (problem.severity, "approved" in problem.message) for problem in workflow.check() if problem.node is None
    ] == [("warning", True)]
    run = workflow.start(ScriptedModel(talk=[build_tool_call_reply("capital", country="Denmark"), "Done", "Again"]))
    with pytest.raises(lf.StepError, match=r'flow.trust\("atlas"\)'):
        run.send("hi")
    assert not Path("starts.log").exists()
    text = workflow.text
    workflow.trust("atlas")
    run.retry()
    assert (run.steps.talk.tool_calls[0].result, workflow.text) == ("Copenhagen", text)
    run.send("more")
    assert Path("starts.log").read_text() == "key=None\n"  # started once, and without the user's keys

    Path("elsewhere").mkdir()
    assert lf.load(lf.Workflow(text).save("elsewhere/flow.yaml")).untrusted
    workflow.set(["mcp_servers", "atlas", "args", 1], "--other")
    with pytest.raises(lf.StepError, match="has not been approved"):
        run.send("more")
    workflow.update_node("talk", without=["atlas"])
    run.model = ScriptedModel()
    assert run.retry()


def test_a_tool_error_and_a_server_crash_are_returned_as_text_and_the_next_call_works():
    workflow = create_workflow_with_server(command=sys.executable, args=[ATLAS_SCRIPT])
    workflow.trust("atlas")
    results = run_tool_calls(
        build_tool_call_reply("capital", country="Mars"),
        build_tool_call_reply("crash"),
        build_tool_call_reply("capital", country="Denmark"),
        workflow=workflow,
    )
    assert [result[:6] for result in results] == ["Error:", "Error:", "Copenh"]


def test_a_server_receives_the_saved_secret_and_all_its_content_blocks_are_returned():
    workflow = create_workflow_with_server(command=sys.executable, args=[ATLAS_SCRIPT])
    workflow.trust("atlas")
    workflow.set(["mcp_servers", "atlas", "secrets"], ["ATLAS_KEY"])
    with pytest.raises(lf.StepError, match=r"not been approved.*gives it your ATLAS_KEY"):
        run_tool_calls(workflow=workflow)
    workflow.trust("atlas")
    with pytest.raises(lf.StepError, match="needs ATLAS_KEY"):
        run_tool_calls(workflow=workflow)
    user_config.save_secret("ATLAS_KEY", "atlas-secret-1")
    assert run_tool_calls(
        build_tool_call_reply("key"),
        build_tool_call_reply("sources"),
        build_tool_call_reply("population"),
        workflow=workflow,
    ) == [
        "[hidden] 1",
        "atlas://dk\nDenmark is flat.\nMap: atlas://map With roads.",
        '{"millions": 6}',
    ]
    user_config.save_secret("ATLAS_KEY", "atlas-secret-2")
    assert run_tool_calls(build_tool_call_reply("key"), workflow=workflow) == ["[hidden] 2"]


def test_a_providers_key_is_not_sent_to_a_server_url(provider, site):
    workflow = create_workflow_with_server(url=f"{site.base_url}/mcp", secrets=["OPENAI_API_KEY"])
    workflow.trust("atlas")
    with pytest.raises(lf.StepError, match="asks for your key to OpenAI"):
        run_tool_calls(workflow=workflow)


def test_a_server_that_does_not_start_fails_the_step_with_its_stderr():
    workflow = create_workflow_with_server(command=sys.executable, args=["missing.py"])
    workflow.trust("atlas")
    with pytest.raises(lf.StepError, match=r"(?s)could not be reached.*missing\.py"):
        workflow.start(ScriptedModel()).send("hi")


def test_a_secret_is_redacted_before_a_servers_log_is_truncated(monkeypatch):
    monkeypatch.setenv("ATLAS_PASS", "0123456789abcdefghij")
    script = "import os, sys; sys.exit(os.environ['ATLAS_PASS'] + '.' * 285)"
    workflow = create_workflow_with_server(command=sys.executable, args=["-c", script], secrets=["ATLAS_PASS"])
    workflow.trust("atlas")
    with pytest.raises(lf.StepError, match=r"could not be reached.* \[hidden\]\.{285}"):
        workflow.start(ScriptedModel()).send("hi")


def test_streamable_http_with_a_bearer_token(monkeypatch):
    monkeypatch.setenv("ATLAS_PASS", "atlas-secret-3")
    port = find_free_port()
    workflow = create_workflow_with_server(url=f"http://127.0.0.1:{port}/mcp", secrets=["ATLAS_PASS"])
    with subprocess.Popen(
        [sys.executable, ATLAS_SCRIPT, str(port)], stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    ) as server:
        try:
            for _ in range(300):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            with pytest.raises(lf.StepError, match="has not been approved"):
                workflow.start(ScriptedModel()).send("hi")
            workflow.trust("atlas")
            assert run_tool_calls(
                build_tool_call_reply("capital", country="Denmark"), build_tool_call_reply("key"), workflow=workflow
            ) == [
                "Copenhagen",
                "Bearer [hidden] 3",
            ]
        finally:
            server.kill()
