import csv
import zipfile
from pathlib import Path

import pytest

import lessonflow as lf
from support.examiner import Examiner, approve_rubric, start_grading_run

WORKSHEET = """Identifier,"Full name","Email address",Status,Grade,"Maximum grade","Grade can be changed","Last modified (submission)","Last modified (grade)","Feedback comments"
"Participant 31","Bo Berg",bo@school.example,Submitted,,100.00,Yes,"Monday, 4 May 2026, 9:05 AM",-,
"Participant 32","Cy Dahl",cy@school.example,"No submission",,100.00,Yes,-,-,
"Participant 33","Ada Lovelace",ada@school.example,Submitted,,100.00,Yes,"Monday, 4 May 2026, 9:05 AM",-,
"""


def grade_archive(file_names, *other_files):
    with zipfile.ZipFile("work.zip", "w") as archive:
        for name, text in zip(file_names, ["A fulcrum, a load and an arm", "The fulcrum only"], strict=True):
            archive.writestr(name, text)
    run = start_grading_run(["work.zip", *other_files], Examiner())
    approve_rubric(run)
    return lf.Marks(run)


def read_rows(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize("is_handed_in", [True, False])
def test_moodle_export_fills_the_worksheet_and_writes_the_feedback_files(is_handed_in):
    Path("worksheet.csv").write_text(WORKSHEET)
    names = ["Ada Lovelace_33_assignsubmission_file/a.txt", "Bo Berg_31_assignsubmission_file/a.txt"]
    marks = grade_archive(names, *["worksheet.csv"] * is_handed_in)
    marks.set_feedback("Bo Berg", "1", "Name the load too.")
    marks.export_gradebook("grades.csv", format="moodle", worksheet=None if is_handed_in else "worksheet.csv")
    rows = read_rows("grades.csv")
    assert [row["Grade"] for row in rows] == ["16.67", "", "100"]
    assert "Name the load too." in rows[0]["Feedback comments"]
    with zipfile.ZipFile("grades-feedback.zip") as archive:
        assert len(archive.namelist()) == 2
        assert b"Name the load too." in archive.read("Bo Berg_31_assignfeedback_file_feedback.html")


def test_canvas_export_has_the_ids_of_the_file_names():
    marks = grade_archive(["lovelaceada_1201_5501_a.txt", "bergbo_LATE_1202_5502_a.txt"])
    marks.export_gradebook("grades.csv", format="canvas", title="Levers")
    assert {row["ID"]: row["Levers"] for row in read_rows("grades.csv")} == {"": "6", "1201": "6", "1202": "1"}
    with pytest.raises(lf.FileError, match=r"ends in \.csv"):
        marks.export_gradebook("grades.xlsx", format="canvas")
    with pytest.raises(lf.FileError, match='Did you mean "canvas"'):
        marks.export_gradebook("grades.csv", format="Canvass")
