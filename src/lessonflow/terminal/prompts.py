"""Prompt in the terminal for the input that a run requests."""

import glob
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from lessonflow._util import background
from lessonflow.engine import Answer, InputRequest, Run
from lessonflow.errors import FileError, ModelError, RunError, StepError
from lessonflow.files.content import Content
from lessonflow.languages import format_phrase, translate
from lessonflow.submissions import Submissions
from lessonflow.terminal.printer import RunPrinter, strip_control_characters
from lessonflow.terminal.roster import prompt_roster_decisions
from lessonflow.terminal.value_editor import edit_value, format_value

EDIT_COMMAND = "/edit"


def run_chat_loop(run: Run) -> None:
    """Prompt until the run finishes or standard input ends."""
    printer, flag_count = RunPrinter(run), len(run.flags)
    with suppress(EOFError):
        _call_reporting_errors(run, lambda: background.run_blocking(run.abegin()))
        while True:
            printer.print_updates()
            for flag in run.flags[flag_count:]:
                flag_count += 1
                _print_notice(format_phrase(_get_language(run), "terminal.flagged", name=flag.name))
            if run.status == "finished":
                return
            if run.status == "failed":
                _print_notice(f"{run.error}\n{format_phrase(_get_language(run), 'terminal.retry')}")
                _read_line("")
                _call_reporting_errors(run, run.retry)
            elif request := run.request:
                _call_reporting_errors(run, lambda: run.answer(_prompt_answer(run, request)))
            else:
                _call_reporting_errors(run, lambda: run.play(_prompt_model_reply(run)))


def _get_language(run: Run) -> str:
    return run.flow.version.definition.language


def _print_notice(text: str) -> None:
    click.echo(strip_control_characters(text), err=True)


def _read_line(question: str) -> str:
    click.echo(f"{strip_control_characters(question)}> ", nl=False, err=True)
    if not (line := sys.stdin.readline()):
        raise EOFError
    return line.strip()


def _prompt_answer(run: Run, request: InputRequest) -> Answer:
    language = _get_language(run)
    if request.fields:
        return Answer(values=_prompt_form_values(run, request))
    for loop in run.loops.values():
        _print_notice(f"[{format_phrase(language, 'terminal.loop', **loop._asdict())}]")
    if request.allows_multiple:
        _print_notice(format_phrase(language, "terminal.chooseAll"))
    options = [*(button.label for button in request.buttons), *request.suggestions]
    question, edited = f"({' / '.join(options)}) " if options else "", None
    if request.editable and request.editable.has_custom_view:
        click.echo(strip_control_characters(request.editable.validator.format_summary(request.editable, language)))
        return Answer(_read_line(question))
    while editable := request.editable:
        value = editable.value if edited is None else edited
        click.echo(strip_control_characters(format_value(value, language)))
        _print_notice(format_phrase(language, "terminal.edit", command=EDIT_COMMAND))
        if (text := _read_line(question)) != EDIT_COMMAND:
            return Answer(text, edited=edited)
        edited = edit_value(editable.type, value, language, _read_line, _print_notice)
    return Answer(_read_line(question))


def _prompt_model_reply(run: Run) -> str:
    """Print a rehearsal's request, and prompt for the model's reply."""
    assert run.cue
    _print_notice(f"The model is asked, in {run.cue.node}:\n{run.cue!r}")
    return _read_line("as the model, in JSON " if run.cue.schema else "as the model ")


def _prompt_form_values(run: Run, request: InputRequest) -> dict[str, Any]:
    """Prompt for each form field that has no accepted value."""
    answers: dict[str, Any] = {}
    snapshot, language = run.snapshot(), _get_language(run)
    hint_phrases = {
        "file": "terminal.path",
        "string": "value.string",
        "number": "value.number",
        "boolean": "terminal.yesOrNo",
    }
    for name, field in request.fields.items():
        if field.type == "submissions":
            files, decisions = snapshot.form_files.get(name, ()), snapshot.form_draft.get(name) or {}
            question = f"{field.label or name} ({format_phrase(language, 'terminal.paths')}) "
            text = _read_line(question) if field.adds or not files else ""
            sources: list[str | Content] = [*files, *_expand_pattern(text)]
            submissions = Submissions(sources, decisions)
            answers[name] = (
                prompt_roster_decisions(submissions, language, _read_line, _print_notice) if sources else None
            )
        elif name not in snapshot.form_draft and name not in snapshot.form_files:
            hint = ", ".join(field.values) or format_phrase(language, hint_phrases.get(field.type, "terminal.paths"))
            text = _read_line(f"{field.label or name} ({hint}) ")
            answers[name] = _expand_pattern(text) if field.type == "files" else text
    return answers


def _expand_pattern(pattern: str) -> list[str]:
    """A pattern that matches nothing stays, so that the form reports the missing file."""
    return (sorted(glob.glob(pattern)) or [pattern]) if pattern else []  # noqa: PTH207


def _call_reporting_errors(run: Run, call: Callable[[], object]) -> None:
    try:
        call()
    except KeyboardInterrupt:
        run.stop()
    except StepError:
        pass  # `run_chat_loop` prints the run's error.
    except (RunError, ModelError, FileError) as error:
        _print_notice(translate(error, _get_language(run)))
