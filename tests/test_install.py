"""Install the package from a wheel and from git, and run it outside the checkout."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from support.lab import ROOT, Lab

USAGE_SCRIPT = """
import lessonflow as lf
assert "site-packages" in lf.__file__
studio = lf.Studio("lesson-assistant-da", model=lambda request: "")
from lessonflow.widgets.assets import get_asset
assert all(len(get_asset(widget._bundle["script"])["source"]) > 10_000 for widget in (studio.editor, studio.chat))
print(lf.load("blank").start().send("hi")[0].text)
"""


def run_command(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture
def clone():
    """A git repository with the files of the working tree, without build artifacts."""
    for name in run_command("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            Path("clone", name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, Path("clone", name))
    for command in (["init"], ["add", "."], ["-c", "user.name=t", "-c", "user.email=t@t", "commit", "-m", "all"]):
        run_command("git", *command, cwd="clone")
    return Path("clone").absolute()


@pytest.mark.parametrize("python_version", ["3.14", "3.15"])
def test_every_dependency_allows_the_python_versions_that_it_is_required_on(python_version):
    """pip refuses the whole installation if one dependency's Requires-Python excludes the interpreter."""
    environment = {"python_version": python_version, "python_full_version": f"{python_version}.0"}
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    specifiers = {
        requirement.name: SpecifierSet(importlib.metadata.metadata(requirement.name).get("Requires-Python", ""))
        for requirement in map(Requirement, dependencies)
        if not requirement.marker or requirement.marker.evaluate(environment)
    }
    assert [name for name, specifier in specifiers.items() if python_version not in specifier] == []
    assert ("gepa" in specifiers) == (python_version == "3.14")


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_package_installs_and_runs_in_a_new_virtual_environment(clone, tmp_path, source):
    uv, python = [sys.executable, "-m", "uv"], tmp_path / "venv/bin/python"
    run_command(*uv, "venv", "venv", "--python", sys.executable)
    requirement, environment = f"lessonflow @ git+{clone.as_uri()}", os.environ
    if source == "wheel":
        run_command(*uv, "build", clone, "--out-dir", "dist")
        requirement = next(Path("dist").glob("*.whl"))
        environment = os.environ | {"PATH": str(python.parent)}  # Installing a wheel must not require Node.js.
    run_command(
        *uv,
        "pip",
        "install",
        "--python",
        python,
        "--constraint",
        ROOT / "constraints.txt",
        requirement,
        env=environment,
    )
    assert run_command(python, "-c", USAGE_SCRIPT, env=environment) == "That was all. Goodbye!\n"
    if source == "wheel":
        lab = Lab(tmp_path, {}, python)
        lab.close()
        notebook = lab.root / "01-first-lesson.ipynb"
        assert notebook.read_bytes() == (ROOT / "notebooks" / notebook.name).read_bytes()
        notebook.write_text("mine")
        run_command(python, "-m", "lessonflow", "lab", "--version", cwd=lab.root)
        assert notebook.read_text() == "mine"
