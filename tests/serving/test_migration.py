"""A class file of format 2 and its store of format 4, as a server left them, are served on from another directory."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from yarl import URL

import lessonflow as lf
from support.lab import ROOT

FIXTURE_DIRECTORY = ROOT / "tests/formats"
EXPECTED = json.loads((FIXTURE_DIRECTORY / "class-2.json").read_text())


def answer_request(request):
    return {"wellbeing": "fine"} if request.node == "watch" else lf.Reply("A lever turns.", cost=0.25)


@pytest.fixture(autouse=True)
def restore_directory():
    Path(".lessonflow").mkdir()
    for name, fixture_name in {"runs.db": "class-2-store.sql", "runs.db-class": "class-2.sql"}.items():
        with closing(sqlite3.connect(f".lessonflow/{name}")) as database:
            database.executescript((FIXTURE_DIRECTORY / fixture_name).read_text())
            for source, text in database.execute("SELECT source, text FROM variants") if "class" in name else ():
                Path(Path(source).name).write_text(text)


def open_old_browser(harness, name, link=None):
    return harness.connect(SimpleNamespace(cookies=dict(EXPECTED["cookies"][name])), link)


def test_each_class_keeps_its_own_learners_flags_and_spending():
    columns = ["name", "variant", "attempt_count", "flags"]
    rows = {
        name: lf.Classroom(f"{name}.yaml").to_pandas()[columns].to_numpy().tolist() for name in ("7a", "7b", "hints")
    }
    assert rows == {
        "7a": [["Birch", "", 1, 2], ["Ash", "", 1, 0], ["Cedar", "", 1, 0]],
        "7b": [["Ash", "", 1, 0]],
        "hints": [["Ash", EXPECTED["variants"]["first"], 1, 0], ["Elm", EXPECTED["variants"]["second"], 1, 0]],
    }
    record = lf.Classroom(class_name="7a")._manager.require_class()
    assert (record.is_paused, record.spent, record.max_cost) == (True, 0.75, 5)
    assert [path.name for path in Path(".lessonflow").glob("runs.db-class*")] == []
    assert [learner.text for learner in lf.Classroom("7b.yaml").get_submissions().roster().pupils] == ["Levers lift."]


def test_the_old_link_cookies_codes_and_drafts_work(harness):
    harness.serve(lf.load("7a.yaml"), answer_request, {"token": "the-class-token"})
    old_link = str(URL(harness.link).with_path("/", keep_query=True))
    ash = open_old_browser(harness, "ash", old_link)
    with pytest.raises(ConnectionError, match="4002 name"):
        ash.open()
    assert ash.fetch_status("confirm", "ash") == 200
    ash.open()
    title, essay = ash.request["fields"]
    assert (ash.texts[0], ash.views["_learner"]["code"]) == ("hello", EXPECTED["codes"]["ash"])
    assert (title["value"], essay["files"][0]["name"]) == ("Mine", "essay.txt")

    phone = open_old_browser(harness, "birch phone")
    assert phone.fetch_status("confirm", EXPECTED["codes"]["birch"]) == 200
    assert phone.open().texts[0] == "I don't want to be alive"
    assert open_old_browser(harness, "signed out").open().texts == []
    new_device = harness.open_tab()
    assert new_device.fetch_status("code", EXPECTED["codes"]["signed out"]) == 200
    assert harness.open_tab(new_device).texts[0] == "hi"


def test_deleting_a_migrated_learner_erases_their_upload_and_spares_their_namesake():
    lf.Classroom("7b.yaml").delete("Ash")
    content = b"".join(path.read_bytes() for path in Path(".lessonflow").glob("runs.db*") if path.is_file())
    assert (b"Levers lift" in content, b"another Ash" in content, b"My essay" in content) == (False, False, True)
    assert "Ash" in list(lf.Classroom("7a.yaml").to_pandas()["name"])


def test_served_runs_without_a_class_file_get_classes():
    Path(".lessonflow/runs.db-class").unlink()
    assert lf.Classroom("7a.yaml").to_pandas()["flags"].tolist() == [2, 0, 0]
