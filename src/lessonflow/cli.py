"""The `lessonflow` command."""

import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

import click

from lessonflow._util import background
from lessonflow._util.disk import get_bundled_directory
from lessonflow.engine import load, resume
from lessonflow.errors import LessonflowError
from lessonflow.grading import Marks
from lessonflow.serving.backup import backup
from lessonflow.serving.command import serve
from lessonflow.serving.lti.command import lti
from lessonflow.terminal import run_chat_loop
from lessonflow.workflow.file import list_presets
from lessonflow.workflow.json_schema import build_json_schema


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except LessonflowError as error:
            raise click.ClickException(str(error)) from None


_model_option = click.option(
    "--model", help="A model's name. By default the workflow's, LESSONFLOW_MODEL, the connected one, or local."
)


@click.group(cls=_Commands)
@click.version_option(package_name="lessonflow")
def main() -> None:
    """Conversational AI workflows in Jupyter."""


@main.command(context_settings={"ignore_unknown_options": True})
@click.argument("jupyter_options", nargs=-1, type=click.UNPROCESSED)
def lab(jupyter_options: tuple[str, ...]) -> None:
    """Put the starter notebooks in this directory, and open JupyterLab. No file is overwritten."""
    from jupyterlab.labapp import LabApp

    notebooks = sorted(get_bundled_directory("notebooks").glob("*.ipynb"))
    for notebook in notebooks:
        if not os.path.lexists(notebook.name):
            shutil.copyfile(notebook, notebook.name)
    # The kernel is started as `python`, which has to be the one that has lessonflow.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', '')}"
    options = [
        f"--LabApp.default_url=/lab/tree/{notebooks[0].name}",
        f"--LabApp.app_settings_dir={Path(__file__).with_name('lab_settings')}",
        *(["--allow-root"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]
    LabApp.launch_instance([*options, *jupyter_options])  # type: ignore[no-untyped-call]


@main.command()
@click.argument("file")
def check(file: str) -> None:
    """List the problems of a workflow file or preset. The exit code is 1 if there is an error."""
    flow = load(file)
    problems = flow.check()
    for problem in problems:
        click.echo(f"{file}:{flow.version.find_problem_line(problem)}: {problem}")
    if any(problem.severity == "error" for problem in problems):
        sys.exit(1)
    if not problems:
        click.echo(f"{file}: no problems")


@main.command()
@click.argument("file")
@_model_option
@click.option("--store", help="Where to keep the run. By default .lessonflow/runs.db.")
@click.option("--export", metavar="FILE", help="Write the gradebook or a subagent's results, as .xlsx or .csv.")
@click.option("--resume", "run_id", metavar="ID", help="Resume a stored run.")
def chat(file: str, model: str | None, store: str | None, export: str | None, run_id: str | None) -> None:
    """Run a workflow file or preset in the terminal. Ctrl+C stops a reply, and Ctrl+D leaves."""
    flow = load(file)
    if export and Path(export).exists():
        click.confirm(f"{export} exists. Overwrite it?", abort=True, err=True)
    if not run_id:
        flow.raise_if_invalid()
    with resume(run_id, store, model, flow) if run_id else flow.new_run(model, store) as run:
        selected_model = run.get_model() if flow.version.needs_model else None
        model_clause = f", on {selected_model.name}" if selected_model else ""
        click.echo(f"{flow.name}{model_clause}. Go on later with --resume {run.id}", err=True)
        if selected_model:
            if selected_model.is_small:
                click.echo("This is a small model for trying things. Choose a stronger one with --model.", err=True)
            background.submit_coroutine(selected_model.warm())
        run_chat_loop(run)
        if export and (marks := Marks(run)):
            click.echo(f"Wrote {marks.export_gradebook(export)}", err=True)
        elif export and (tables := [step for step in run.steps if step.items]):
            click.echo(f"Wrote {tables[-1].export(export)}", err=True)
        elif export:
            click.echo(f"{export} was not written, as no subagent has any results yet.", err=True)
        sys.exit(run.status == "failed")


_path_type = click.Path(path_type=Path)


@main.command()
@click.argument("file")
@_model_option
@click.option("--judge", help="The model that judges a study's rubrics, instead of the study file's.")
@click.option("--baseline", type=_path_type, metavar="DIRECTORY", help="A saved study to compare with.")
@click.option("--save", type=_path_type, metavar="DIRECTORY", help="Save the study's results, for use as a baseline.")
@click.option("--junit", type=_path_type, metavar="FILE", help="Write the checks as JUnit XML.")
@click.option("--markdown", type=_path_type, metavar="FILE", help="Write a summary in Markdown.")
def test(
    file: str,
    model: str | None,
    judge: str | None,
    baseline: Path | None,
    save: Path | None,
    junit: Path | None,
    markdown: Path | None,
) -> None:
    """Run a study file, or a workflow's kept cases. The exit code is 1 if a check fails, or nothing was checked."""
    from lessonflow.research.ci.command import check_kept_cases, check_study_file, draw_conclusion
    from lessonflow.research.ci.reports import write_junit, write_markdown
    from lessonflow.research.studies.study_file import is_study_file

    if file not in list_presets() and is_study_file(Path(file)):
        studies = [check_study_file(Path(file), model, judge, baseline, save)]
        click.echo("\n".join([repr(studies[0].results), *studies[0].notes]))
    elif baseline or save or judge:
        raise click.UsageError(f"--baseline, --save and --judge need a study file, and {file} is not one.")
    else:
        studies = check_kept_cases(file, model)
    for check in (check for study in studies for check in study.checks):
        if check.status == "failed" or not check.is_case:
            click.echo(f"{check.status.upper()} {check.name}: {check.message}")
    conclusion = draw_conclusion(studies, is_saving=bool(save))
    if junit:
        write_junit(junit, Path(file).name, studies)
    if markdown:
        write_markdown(markdown, Path(file).name, studies, conclusion.lines[0])
    click.echo("\n".join(conclusion.lines))
    sys.exit(not conclusion.has_passed)


main.add_command(serve)
main.add_command(backup)
main.add_command(lti)


@main.command()
def schema() -> None:
    """Print the JSON Schema of the workflow file, for completion in an editor."""
    click.echo(json.dumps(build_json_schema(), indent=1))
