"""Registering a reader adds its format everywhere that files are accepted."""

import io
import itertools
import os
import subprocess
import sys
from datetime import date
from pathlib import Path

import pytest
from PIL import Image

import lessonflow as lf
from lessonflow.files.formats import get_suffixes, register_reader
from lessonflow.files.reading import read_cells, read_content, read_path
from support import samples


def read_uppercase(data):
    return data.decode().upper()


def test_a_registered_format_is_accepted_by_forms_and_the_library():
    register_reader(".NOTE", read_uppercase)
    Path("a.note").write_text("levers")
    flow = lf.Workflow(
        "nodes:\n"
        "  start: {type: start, wait: false, next: form}\n"
        "  form: {type: form, prompt: Upload., fields: {essay: {type: file}}, next: end}\n"
        "  end: {type: end}\n"
    )
    run = flow.start()
    run.submit({"essay": "a.note"})
    assert run.state["essay"]["text"] == "LEVERS"
    assert lf.Library().add("a.note").read().text == "LEVERS"


def test_a_registered_suffix_is_listed_under_its_content_type_and_in_the_error_for_an_unknown_one():
    register_reader([".one", ".two"], read_uppercase, content_type="table")
    assert get_suffixes()[-2:] == get_suffixes("table")[-2:] == (".one", ".two")
    assert ".one" not in get_suffixes("image")
    with pytest.raises(lf.FileError, match=r"\.one, \.two"):
        read_content("a.three", b"x")


def test_a_dict_becomes_the_parts_of_a_document():
    register_reader(".note", lambda data: {"cue 1": "One", "cue 2": "Two"})
    assert read_content("a.note", b"x").text == "[cue 1]\nOne\n\n[cue 2]\nTwo"


def test_a_one_letter_suffix_is_not_part_of_the_learner_name():
    register_reader(".q", read_uppercase)
    Path("7b.zip").write_bytes(samples.build_zip(**{"Ada Lovelace.q": "one", "Bo Ek.q": "two"}))
    learners = lf.Submissions("7b.zip").roster().pupils
    assert [(learner.name, learner.text) for learner in learners] == [("Ada Lovelace", "ONE"), ("Bo Ek", "TWO")]


def test_a_table_reader_provides_rows_cases_and_submissions():
    rows = [["Name", "Q1", "Date"], ("Ada", 2.5, date(2026, 5, 3)), ["Bo", float("nan"), None]]
    register_reader(".grid", lambda data: iter(rows), content_type="table")
    expected = [{"Name": "Ada", "Q1": 2.5, "Date": "2026-05-03"}, {"Name": "Bo", "Q1": "", "Date": ""}]
    assert read_content("a.grid", b"x").rows == read_cells("a.grid", b"x") == expected
    Path("a.grid").write_text("x")
    learners = lf.Submissions("a.grid").roster().pupils
    assert [(learner.name, learner.text) for learner in learners] == [("Ada", "Q1\n2.5"), ("Bo", "")]


def test_the_result_of_an_image_reader_is_downscaled():
    register_reader(".ppm", lambda data: Image.open(io.BytesIO(data)), content_type="image")
    Path("Ada.ppm").write_bytes(samples.build_image("PPM", (4000, 40)))
    (learner,) = lf.Submissions("Ada.ppm").roster().pupils
    with Image.open(io.BytesIO(learner.images[0].data)) as image:
        assert (image.format, image.size) == ("JPEG", (2000, 20))


@pytest.mark.parametrize(
    ("content_type", "reader", "message"),
    [
        ("document", lambda data: "x" * 20_000_001, "has more than 20,000,000 characters"),
        ("document", lambda data: dict.fromkeys(range(2001), "x"), "has more than 2,000 pages"),
        ("document", lambda data: " ", "holds no text"),
        ("table", lambda data: itertools.repeat([None] * 1000), "has more than 2,000,000 cells"),
        ("image", lambda data: Image.new("1", (9000, 9000)), "has more than 80,000,000 pixels"),
    ],
    ids=["characters", "pages", "blank", "cells", "pixels"],
)
def test_the_limits_apply_to_the_result_of_a_registered_reader(content_type, reader, message):
    register_reader(".note", reader, content_type=content_type)
    with pytest.raises(lf.FileError, match=f"^a.note {message}"):
        read_content("a.note", b"x")


def test_an_oversized_file_does_not_reach_the_reader():
    calls = []
    register_reader(".note", calls.append)
    with pytest.raises(lf.FileError, match="has more than 50,000,000 bytes"):
        read_content("a.note", bytes(50_000_001))
    assert calls == []


@pytest.mark.parametrize("content_type", ["document", "table"])
def test_a_file_error_from_a_reader_follows_the_file_name(content_type):
    def reject_file(data):
        raise lf.FileError("has no cues.")

    def generate_rows(data):
        yield reject_file(data)

    register_reader(".note", generate_rows if content_type == "table" else reject_file, content_type=content_type)
    with pytest.raises(lf.FileError, match=r"^a\.note has no cues\.$"):
        read_content("a.note", b"x")


@pytest.mark.parametrize(
    ("content_type", "reader", "cause"),
    [
        ("document", lambda data: {}["title"], "title"),
        ("document", lambda data: data, "must return str or a dict of str, not bytes"),
        ("table", lambda data: [{"name": "Ada"}], "lists of cells, not dict"),
    ],
    ids=["exception", "bytes", "records"],
)
def test_a_defect_in_a_reader_is_the_cause_of_the_file_error(content_type, reader, cause):
    register_reader(".note", reader, content_type=content_type)
    with pytest.raises(lf.FileError, match=r"^a\.note is broken") as raised:
        read_content("a.note", b"x")
    assert cause in str(raised.value.__cause__)


def test_a_reader_is_replaced_only_on_request_and_cached_files_are_then_read_again():
    (path := Path("a.txt")).write_text("levers")
    with pytest.raises(ValueError, match="replace=True"):
        register_reader([".note", ".txt"], read_uppercase)
    assert (read_path(path).text, ".note" in get_suffixes()) == ("levers", False)
    register_reader(".txt", read_uppercase, replace=True)
    assert read_path(path).text == "LEVERS"


def test_a_notebook_cell_that_registers_a_reader_can_run_again():
    for text in ("first", "second"):
        register_reader(".note", lambda data, text=text: text)
    assert read_content("a.note", b"x").text == "second"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"suffixes": "note"}, "must be a dot and one extension"),
        ({"suffixes": ".tar.gz"}, "must be a dot and one extension"),
        ({"suffixes": []}, "must not be empty"),
        ({"suffixes": ".zip"}, "reserved"),
        ({"content_type": "video"}, "content_type must be"),
        ({"reader": "text"}, "reader must be callable"),
    ],
)
def test_invalid_arguments_are_rejected(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        register_reader(**{"suffixes": ".note", "reader": read_uppercase} | arguments)


PLUGIN = """
from lessonflow.files.formats import get_suffixes, register_reader

def register():
    print("registered", ".note" in get_suffixes())
    register_reader(".note", bytes.decode)
"""
PROGRAM = """
import lessonflow as lf

print("imported")
for name in ("a.note", "b.note"):
    print(lf.Library().add(name, b"Levers").read().text)
"""


def test_plugins_load_once_at_the_first_lookup_and_a_broken_one_is_reported(tmp_path):
    (metadata := tmp_path / "notes-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Name: notes\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[lessonflow]\nbroken = missing_module\nnotes = notes:register\n")
    (tmp_path / "notes.py").write_text(PLUGIN)
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    process = subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True)
    assert process.stdout.splitlines() == ["imported", "registered False", "Levers", "Levers"], process.stderr
    assert 'plugin "broken" (missing_module) failed to load' in process.stderr
    assert "ModuleNotFoundError" in process.stderr
