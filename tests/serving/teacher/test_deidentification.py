import io
import zipfile

import openpyxl
import pytest

import lessonflow as lf
from support.served import CHAT_WORKFLOW, QUIZ_WORKFLOW, reply_with_constant

STUDY_WORKFLOW = """
allow_user_files: true
variables: {consent: false}
nodes:
  start: {type: start, wait: false, next: ask}
  ask: {type: approval, question: May we use your answers?, on_yes: agree, on_no: talk}
  agree: {type: pass, compute: {consent: "true"}, next: talk}
  talk: {type: message, text: Go on, wait: true, next: note}
  note: {type: pass, compute: {last: message}, next: talk}
"""


def answer_watch(request):
    return {"wellbeing": "concern" if "alive" in request.input.rpartition("latest message")[2] else "fine"}


def read_export(room, **options):
    """Return the archive's file names, and each sheet's rows."""
    with zipfile.ZipFile(room.export("export.zip", **options)) as archive:
        workbook = openpyxl.load_workbook(io.BytesIO(archive.read("class.xlsx")))
    grids = {sheet.title: list(sheet.values) for sheet in workbook if sheet["A1"].value}
    return archive.namelist(), {
        title: [dict(zip(header, row, strict=True)) for row in rows] for title, (header, *rows) in grids.items()
    }


def test_the_export_has_only_those_who_consented_and_nothing_that_names_them(harness):
    harness.serve(STUDY_WORKFLOW, answer_watch, class_name="Class of Ms Holm")
    ash = harness.add_learner("Åse Berg", "Yes", "Why stay alive")
    ash.upload_file("", "aase-diary.txt", b"Diaryword")
    ash.answer("I am åse, mail a.b@school.example or +45 12 34 56 78. Birch's sum is 12 + 34. Bergen is a city")
    harness.add_learner("Birch", "No", "Refusedword")
    harness.add_learner("Cedar", "Yes", "Withdrawnword")
    harness.add_learner("Elm", "No", "On paper")
    room = lf.Classroom()
    room.set_consent("Cedar", False)
    room.set_consent("Elm", True)
    names, sheets = read_export(room, deidentify=True)
    assert (names, list(sheets)) == (["class.xlsx", "README.txt"], ["Attempts", "Messages"])
    assert sorted(row["state.last"] for row in sheets["Attempts"]) == [
        "I am [name], mail [contact] or [contact]. [name]'s sum is 12 + 34. Bergen is a city",
        "On paper",
    ]
    secrets = ["Åse", "Holm", "alive", "adult", "diary", "Diaryword", "Refusedword", "Withdrawnword", ash.learner]
    assert [text for text in (*secrets, ash.views["_status"]["run"]) if text in str(sheets)] == []


def test_an_export_in_which_nobody_has_consented_is_refused(harness):
    harness.serve(STUDY_WORKFLOW, answer_watch)
    harness.add_learner("Ash", "No")
    with pytest.raises(lf.RunError, match="has consented"):
        lf.Classroom().export("export.zip", deidentify=True)


def test_consent_in_one_assignment_covers_the_others(harness):
    harness.serve(STUDY_WORKFLOW, answer_watch, class_name="7b")
    ash = harness.add_learner("Ash", "Yes")
    harness.assign(QUIZ_WORKFLOW, class_name="7b")
    harness.open_tab(ash).answer("4")
    harness.add_learner("Birch", "5", "5")
    _, sheets = read_export(lf.Classroom(), deidentify=True)
    assert [(row["assignment"], row["answers"], row["points"]) for row in sheets["Responses"]] == [("Quiz", "4", 2)]


def test_a_message_longer_than_a_cell_is_exported_whole(harness):
    harness.serve(CHAT_WORKFLOW, reply_with_constant)
    harness.add_learner("Ash", text := "word " * 7_000 + "end")
    for deidentify in (False, True):
        row = read_export(lf.Classroom(), deidentify=deidentify)[1]["Messages"][0]
        assert row["text"] + row["text (2)"] == text
