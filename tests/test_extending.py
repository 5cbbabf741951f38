"""The example plugin, installed as a package and found through its entry point by a new process."""

import json
import os
import shutil
import subprocess
import sys

import jsonschema
import pytest
import yaml

from support.example_plugin import EXAMPLE_DIRECTORY, install_example_plugin

INSPECTION_SCRIPT = """
import json, sys
import lessonflow as lf
lf.load("blank").check()
result = {"imported_early": "lessonflow_flashcards" in sys.modules, "version": lf.__version__}

from lessonflow.chat.protocol import to_plain
from lessonflow.widgets.editor.forms import get_forms
from lessonflow.workflow.json_schema import build_json_schema

flow = lf.load("flashcards.yaml")
result |= {"schema": build_json_schema(), "form": to_plain(get_forms("en").node_types["flashcard"])}
result["document"] = json.loads(lf.Editor(flow)._document)
run = flow.start(lambda request: "")
run.submit({"deck": "danish.deck"})
result["buttons"] = [button.label for button in run.request.buttons]
run.send("DOG")
run.send("Show me")
result["messages"] = [message.text for message in run.messages[2:] if message.role == "assistant"]
flow.update_node("ask", front="{{ state.crad }}", back=None, on_correct=None)
result["problems"] = {problem.path[0]: problem.message for problem in flow.check() if problem.node == "ask"}
print(json.dumps(result))
"""


@pytest.fixture(scope="module")
def run_python(tmp_path_factory):
    site_directory, working_directory = (
        install_example_plugin(tmp_path_factory.mktemp("site")),
        tmp_path_factory.mktemp("work"),
    )
    for name in ("flashcards.yaml", "danish.deck"):
        shutil.copy(EXAMPLE_DIRECTORY / name, working_directory)
    (working_directory / "broken.deck").write_text("hund :: dog\nkat")

    def run_python(*arguments, stdin=""):
        environment = os.environ | {"PYTHONPATH": f"{site_directory}{os.pathsep}{os.environ['PYTHONPATH']}"}
        result = subprocess.run(
            [sys.executable, *arguments],
            input=stdin,
            env=environment,
            cwd=working_directory,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return result

    return run_python


@pytest.fixture(scope="module")
def inspection(run_python):
    return json.loads(run_python("-c", INSPECTION_SCRIPT).stdout)


def test_plugin_is_not_imported_for_a_workflow_of_built_in_nodes(inspection):
    assert inspection["imported_early"] is False


def test_version_is_that_of_the_distribution(inspection):
    assert f'version = "{inspection["version"]}"' in (EXAMPLE_DIRECTORY.parents[1] / "pyproject.toml").read_text()


def test_editor_gets_the_form_and_the_outputs(inspection):
    form = inspection["form"]
    assert (form["title"], form["colour"], form["icon"][:4]) == ("Flashcard", "#a21caf", "M3 9")
    controls = {control["key"]: (control["control"], control["help"]) for control in form["controls"]}
    assert controls["back"] == ("template", "The expected reply.")
    assert [controls[key][0] for key in ("case_sensitive", "save_as", "on_correct")] == [
        "switch",
        "new_field",
        "target",
    ]
    (node,) = (node for node in inspection["document"]["nodes"] if node["id"] == "ask")
    assert [(output["label"], output["target"]) for output in node["outputs"]] == [
        ("correct", "cards"),
        ("incorrect", "reveal"),
    ]
    assert (node["data"]["front"], inspection["document"]["problems"]) == ("{{ state.card.front }}", [])


def test_checks_cover_templates_outputs_and_the_nodes_own_errors(inspection):
    problems = inspection["problems"]
    assert (problems["back"], 'mean "card"' in problems["front"], "on_correct" in problems) == (
        "The card has no back.",
        True,
        True,
    )


def test_json_schema_includes_the_node(inspection):
    validator, text = (
        jsonschema.Draft202012Validator(inspection["schema"]),
        (EXAMPLE_DIRECTORY / "flashcards.yaml").read_text(),
    )
    assert validator.is_valid(yaml.safe_load(text))
    assert not validator.is_valid(yaml.safe_load(text.replace("front:", "frnt:")))


def test_run_uses_the_reader_and_the_node(inspection):
    assert (inspection["buttons"], inspection["messages"]) == (
        ["Show me"],
        ["hund", "kat", "It is cat.", "You knew 1."],
    )


def test_terminal_uses_the_reader_and_the_node(run_python):
    result = run_python(
        "-m",
        "lessonflow",
        "chat",
        "flashcards.yaml",
        "--model",
        "rehearsal",
        stdin="broken.deck\ndanish.deck\ndog\ncat\n",
    )
    assert 'broken.deck has no "::" in line 2' in result.stderr
    assert ("(Show me)" in result.stderr, "You knew 2." in result.stdout) == (True, True)
