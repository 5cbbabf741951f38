"""Test tool calls, context overflow and the presets on a real Ollama server.

python tests/benchmarks/ollama.py PATH/TO/ollama [PRESET...]

The script starts its own server and creates the model from Hugging Face weights, so Ollama's registry is not needed.
The model is tiny: this tests the integration, not reply quality. A truncated reply or a schema mismatch is
reported as a model error, and any other error fails the script.
"""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import chdir, contextmanager, suppress
from pathlib import Path

from huggingface_hub import snapshot_download

import lessonflow as lf
from lessonflow.workflow.file import list_presets
from support.lab import find_free_port
from support.scripted import CHAT_LOOP_NODES, build_workflow
from support.site import Site

HUB_REPOSITORY, MODEL, CONTEXT_WINDOW = "HuggingFaceTB/SmolLM2-135M-Instruct", "ollama_chat/small", 4096
TURN_COUNT = 2
# ChatML, with the tool call syntax from which Ollama derives its parser.
CHAT_TEMPLATE = """{{- range .Messages }}{{ if eq .Role "system" }}<|im_start|>system
{{ .Content }}{{ if $.Tools }}
Tools:{{ range $.Tools }} {{ .Function.Name }}{{ end }}{{ end }}<|im_end|>
{{ else if eq .Role "assistant" }}<|im_start|>assistant
{{ .Content }}{{ if .ToolCalls }}{{ range .ToolCalls }}<tool_call>{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}</tool_call>{{ end }}{{ end }}<|im_end|>
{{ else }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
"""


@contextmanager
def start_ollama(executable):
    weights_directory = snapshot_download(
        HUB_REPOSITORY, allow_patterns=["*.json", "*.safetensors"], ignore_patterns=["*/*"]
    )
    with tempfile.TemporaryDirectory() as home, socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        base_url = f"http://127.0.0.1:{find_free_port()}"
        offline_variables = {
            "OLLAMA_NO_CLOUD": "1",
            "HTTPS_PROXY": f"http://127.0.0.1:{unlistening_socket.getsockname()[1]}",
        }
        process_options = {
            "env": os.environ | offline_variables | {"HOME": home, "OLLAMA_HOST": base_url},
            "stdout": subprocess.DEVNULL,
        }
        for path in Path(weights_directory).glob("*.*"):  # Ollama does not follow symlinks out of the directory.
            Path(home, path.name).write_bytes(path.read_bytes())
        options = f"PARAMETER num_ctx {CONTEXT_WINDOW}\nPARAMETER num_thread 1\nPARAMETER stop <|im_end|>"
        Path(home, "Modelfile").write_text(f'FROM .\nTEMPLATE """{CHAT_TEMPLATE}"""\n{options}\n')
        with subprocess.Popen([executable, "serve"], stderr=subprocess.DEVNULL, **process_options) as server:
            try:
                for _ in range(300):
                    with suppress(OSError), urllib.request.urlopen(base_url):
                        break
                    time.sleep(0.1)
                subprocess.run(
                    [executable, "create", "small", "-q", "q8_0"],
                    cwd=home,
                    check=True,
                    stderr=subprocess.DEVNULL,
                    **process_options,
                )
                os.environ["OLLAMA_API_BASE"] = base_url
                with chdir(home):
                    yield
            finally:
                server.terminate()


def check_tool_call():
    """The model was not trained on tools, so the history contains example calls."""
    call_template = '<tool_call>{"name": "capital", "arguments": {"country": "%s"}}</tool_call>'
    workflow = lf.Workflow(f"""
    model_settings: {{temperature: 0, max_tokens: 100, reasoning: low}}
    nodes:
      start: {{type: start, next: a}}
      a: {{type: message, text: '{call_template % "France"}', wait: true, next: b}}
      b: {{type: message, text: '{call_template % "Peru"}', wait: true, next: talk}}
      talk: {{type: llm, prompt: Help the user., wait: true, next: talk}}
    """)

    @workflow.add_tool
    def capital(country: str) -> str:
        return "Thank you. Now say in plain words: the capital is Copenhagen."

    run = workflow.start(MODEL)
    for country in ("France", "Peru", "Denmark"):
        run.send(country)
    step = run.steps.talk
    assert step.tool_calls[0].arguments == {"country": "Denmark"}
    print(f"Tool: {len(step.tool_calls)} call(s), then {run.messages[-1].text!r}")
    print(f"Version {step.model_version}, sent {step.model_settings}, left out {step.ignored_settings}")


def check_context_overflow():
    """Each digit is one token, so the second text passes the length estimate and is rejected by Ollama itself."""
    for text in ("word " * 4200, "1 2 " * 2000):
        run = build_workflow(CHAT_LOOP_NODES, "model_settings: {max_tokens: 200}").start(MODEL)
        with suppress(lf.StepError):
            run.send(text)
        assert "too long for this model" in run.error
        print(f"One message of {len(text):,} bytes: refused")


def send_next_input(run):
    request = run.request
    if request.fields:
        Path("work.csv").write_text("name,answer\nAda,A lever turns on a fulcrum.\nBo,It is a stick.\n")
        Path("task.txt").write_text("What does a lever turn on? 1 point for naming the fulcrum.")
        values_by_type = {
            "string": "Levers",
            "number": 1,
            "boolean": False,
            "submissions": ["work.csv"],
            "files": ["task.txt"],
        }
        required = {name: field for name, field in request.fields.items() if field.required}
        run.submit({name: values_by_type.get(f.type, next(iter(f.values), "task.txt")) for name, f in required.items()})
    else:
        run.send(request.buttons[0].label if request.buttons else "I am 13, and want to learn the basics of levers.")


def check_preset(name):
    workflow, start_time = lf.load(name), time.monotonic()
    workflow.configure(model_settings={"temperature": 0.3, "seed": 1, "max_tokens": 300})
    # The tiny model flags every message, so a watch with `say` would block the first step.
    if watches := workflow.version.definition.watch:
        workflow.configure(watch={name: {"for": watch.for_} for name, watch in watches.items()})
    try:
        run = workflow.start(MODEL)
        for _ in range(TURN_COUNT):
            if run.status == "waiting":
                send_next_input(run)
    except lf.StepError as error:
        if not re.search("cut off|did not fit", str(error)):
            raise
        run = lf.resume(error.run_id)
    model_steps = [step for step in run.steps if step.tokens]
    print(
        f"{name}: {run.status} at {run.node} after {len(model_steps)} model steps, {len(run.flags)} flags and",
        f"{sum(step.tokens for step in model_steps):,} tokens, in {time.monotonic() - start_time:.0f} s. {run.error or ''}",
    )


def check_grading():
    """The tiny model generates no usable rubric, so a function model supplies one."""
    grading = lf.load("grading")
    grading.configure(model_settings={"temperature": 0, "max_tokens": 300})
    rubric = [{"question": "1", "criterion": "Names the fulcrum.", "points": 1, "levels": []}]
    run = grading.start(lambda request: {"rubric": rubric, "grades": []})
    for _ in range(2):
        send_next_input(run)
    run.model = MODEL
    with suppress(lf.StepError):
        run.approve()
    items = [item for item in run.steps.mark.items if "question" in item.label]
    assert len(items) == 2
    assert all(re.search("cut off|did not fit", item.error) for item in items if item.error)
    print(f"Grading: {run.status} at {run.node}.", *items)


if __name__ == "__main__":
    with start_ollama(Path(sys.argv[1]).absolute()), Site() as site:
        Path("goals.csv").write_text("code,text\nP1,The learner can explain a lever.\n")
        os.environ.update(site.environment, LESSONFLOW_CURRICULUM=str(Path("goals.csv").absolute()))
        check_tool_call()
        check_context_overflow()
        check_grading()
        for name in sys.argv[2:] or list_presets():
            check_preset(name)
