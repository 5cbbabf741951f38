import re
import subprocess
import sys
from pathlib import Path

import lessonflow as lf
from support.provider import ErrorResponse

APPROVAL_WORKFLOW = """\
model: openai/gpt-4o-mini
nodes:
  start: {type: start, next: talk}
  talk: {type: llm, prompt: Talk., next: again}
  again: {type: approval, question: Again?, on_yes: talk, on_no: end}
  end: {type: end, message: Bye}
"""


def run_cli(*arguments, stdin=""):
    return subprocess.run([sys.executable, "-m", "lessonflow", *arguments], input=stdin, capture_output=True, text=True)


def test_check_reports_file_line_and_node_and_sets_the_exit_code():
    Path("flow.yaml").write_text(APPROVAL_WORKFLOW.replace("on_no: end", "on_no: ned"))
    result = run_cli("check", "flow.yaml")
    assert result.returncode == 1
    assert result.stdout.startswith('flow.yaml:5: error: again: "After no" leads to "ned"')
    assert run_cli("check", "lesson-assistant").returncode == 0
    missing_file_result = run_cli("check", "flwo.yaml")
    assert (missing_file_result.returncode, 'Did you mean "flow.yaml"' in missing_file_result.stderr) == (1, True)


def test_chat_retries_after_an_error_and_resumes_in_another_process(provider):
    Path("flow.yaml").write_text(APPROVAL_WORKFLOW)
    provider.queue = [ErrorResponse(401), "One \x1b[2Jtwo", "Three"]
    first_result = run_cli("chat", "flow.yaml", stdin="hi\n\n")
    assert (first_result.returncode, first_result.stdout) == (0, "One [2Jtwo\n\nAgain?\n\n")
    assert "did not accept the key" in first_result.stderr
    resumed_result = run_cli(
        "chat", "flow.yaml", "--resume", re.search(r"--resume (\w+)", first_result.stderr)[1], stdin="yes\nno\n"
    )
    assert resumed_result.stdout.split()[-3:] == ["Three", "Again?", "Bye"]


def test_test_command_runs_saved_cases_and_sets_the_exit_code(provider):
    Path("flow.yaml").write_text(APPROVAL_WORKFLOW)
    assert "no cases" in run_cli("test", "flow.yaml").stderr
    provider.queue = ["Hello", {"answer": "no"}]
    run = lf.load("flow.yaml").start()
    run.send("hi")
    run.send("enough")
    for _ in range(2):
        lf.keep_case(run, run.steps.again, "no")
    provider.queue = [{"answer": "no"}, {"answer": "yes"}]
    passing_result, failing_result = run_cli("test", "flow.yaml"), run_cli("test", "flow.yaml")
    assert (passing_result.returncode, passing_result.stdout) == (0, "1 of 1 cases passed\n")
    assert (failing_result.returncode, failing_result.stdout.split("\n")[0]) == (
        1,
        "FAILED again, case 1: answer is 'yes', not 'no'",
    )


def test_chat_in_rehearsal_prints_the_prompt_and_reads_the_model_reply_from_stdin():
    Path("flow.yaml").write_text(APPROVAL_WORKFLOW)
    result = run_cli("chat", "flow.yaml", "--model", "rehearsal", stdin="hi\nI am the model\nno\n")
    assert (result.returncode, result.stdout) == (0, "I am the model\n\nAgain?\n\nBye\n\n")
    assert "[system]\nTalk." in result.stderr


def test_serve_rejects_an_unapproved_mcp_server_and_the_rehearsal_model():
    Path("flow.yaml").write_text(APPROVAL_WORKFLOW + "mcp_servers: {atlas: {command: atlas}}")
    assert "has not been approved" in run_cli("serve", "flow.yaml").stderr
    assert "would show learners the prompts" in run_cli("serve", "blank", "--model", "rehearsal").stderr


def test_chat_handles_review_choice_and_loop_nodes_in_the_workflow_language():
    Path("flow.yaml").write_text("""
language: da
variables: {mål: [Læs, Skriv]}
nodes:
  start: {type: start, wait: false, next: look}
  look: {type: review, question: Passer de?, value: mål, on_yes: each, on_no: end}
  each: {type: loop, items: state.mål, save_as: nu, unit: Mål, next: pick, on_done: end}
  pick: {type: choice, question: "{{ state.nu }}", options: [{label: Videre, next: each}]}
  end: {type: end, message: Farvel}
""")
    result = run_cli("chat", "flow.yaml", "--model", "rehearsal", stdin="/edit\n-\n\nRegn\n\nja\nvidere\nvidere\n")
    assert result.stdout.split() == [
        "Passer",
        "de?",
        "-",
        "Læs",
        "-",
        "Skriv",
        "-",
        "Skriv",
        "-",
        "Regn",
        "Skriv",
        "Regn",
        "Farvel",
    ]
    assert ("[Mål 2 af 2]" in result.stderr, "(Ja / Nej)" in result.stderr) == (True, True)


def test_chat_exports_results_at_eof_and_overwrites_only_after_confirmation():
    Path("flow.yaml").write_text("""
nodes:
  start: {type: start, wait: false, next: mark}
  mark: {type: subagent, items: '["Ada"]', prompt: Mark., next: more}
  more: {type: message, text: More?, wait: true, next: mark}
""")
    arguments = "chat", "flow.yaml", "--model", "rehearsal", "--export", "marks.csv"
    assert run_cli(*arguments, stdin="Good\n").returncode == 0
    assert run_cli(*arguments, stdin="n\nBad\n").returncode == 1
    assert '"Ada","Good"' in Path("marks.csv").read_text()
