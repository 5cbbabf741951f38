"""Log records are redacted, and contain no learner's text above the DEBUG level."""

import logging
import os
import subprocess
import sys

import pytest

import lessonflow as lf
from lessonflow._util.logging import get_logger
from support.scripted import CHAT_LOOP_NODES, ScriptedModel, build_workflow

SECRET = "a-secret-value-0123456789"
LEARNER_TEXT = "my private sentence"


def test_keys_are_redacted_from_arguments_and_tracebacks(caplog, monkeypatch):
    monkeypatch.setenv("SOME_API_KEY", SECRET)
    get_logger("lessonflow.example").error("Sent %s", SECRET, exc_info=ValueError(f"rejected {SECRET}"))
    assert "Sent " in caplog.text
    assert "ValueError: rejected " in caplog.text
    assert SECRET not in caplog.text


@pytest.mark.parametrize(
    ("level", "expected_records", "has_warning"),
    [("debug", ["DEBUG", "INFO"], False), ("INFO", ["INFO"], False), ("", [], False), ("loud", [], True)],
)
def test_environment_variable_sets_the_level(level, expected_records, has_warning):
    code = "from lessonflow._util.logging import get_logger; log = get_logger('lessonflow.x'); log.debug('a'); log.info('b')"
    environment = os.environ | {"LESSONFLOW_LOG_LEVEL": level}
    result = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True)
    assert [name for name in ("DEBUG", "INFO") if f"{name} lessonflow.x: " in result.stderr] == expected_records
    assert ("LESSONFLOW_LOG_LEVEL must be" in result.stderr) == has_warning


@pytest.mark.parametrize("level", [logging.INFO, logging.DEBUG])
def test_error_that_quotes_a_learner_is_logged_in_full_only_at_debug_level(caplog, level):
    caplog.set_level(level, "lessonflow")
    run = build_workflow(CHAT_LOOP_NODES).start(
        ScriptedModel(talk=lambda request: int(request.messages[-1]["content"]))
    )
    with pytest.raises(lf.StepError, match=LEARNER_TEXT):
        run.send(LEARNER_TEXT)
    assert f"Run {run.id}: node 'talk' failed" in caplog.text
    assert (LEARNER_TEXT in caplog.text) == (level == logging.DEBUG)


def test_resume_rewind_fork_and_delete_are_logged_without_learner_text(caplog):
    caplog.set_level(logging.DEBUG, "lessonflow")
    with build_workflow(CHAT_LOOP_NODES).start(ScriptedModel(), "runs.db") as run:
        (reply,) = run.send(LEARNER_TEXT)
        run.rewind(reply.id)
        run.fork(reply.id).close()
    lf.resume(run.id, "runs.db").close()
    lf.delete_run(run.id, "runs.db")
    for action in ("rewound", "forked", "resumed", "deleted"):
        assert f"Run {run.id}: {action}" in caplog.text
    assert LEARNER_TEXT not in caplog.text


def test_migration_of_an_existing_database_is_logged(caplog, tmp_path):
    class OldDatabase(lf.engine.Database):
        application_id, migrations = 1, ("CREATE TABLE first (value)",)

    class NewDatabase(OldDatabase):
        migrations = (*OldDatabase.migrations, "CREATE TABLE second (value)")

    caplog.set_level(logging.INFO, "lessonflow")
    for database_class in (OldDatabase, NewDatabase, NewDatabase):
        database_class(tmp_path / "example.db")
    assert caplog.messages == [f"Migrated {tmp_path / 'example.db'} from format 1 to 2"]
