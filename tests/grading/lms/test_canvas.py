from lessonflow.grading.lms import LearnerGrade, export_grades
from lessonflow.submissions.learners import LmsIdentity


def test_only_a_canvas_id_is_written_to_the_id_column():
    grades = [
        LearnerGrade("Lovelace, Ada", 4.5, 6, id="1201", identity=LmsIdentity("canvas", "1201", "lovelaceada")),
        LearnerGrade("Bo Berg", 0, 6, id="20417"),
        LearnerGrade("Cy Dahl", 1, 3, id="cy@school.example"),
        LearnerGrade("=Søren", 6, 6, id="3", identity=LmsIdentity("moodle", "3", "Søren")),
    ]
    assert export_grades(grades, "canvas", "Levers", None).table.decode().splitlines() == [
        "Student,ID,SIS User ID,SIS Login ID,Section,Levers",
        "Points Possible,,,,,6",
        '"Lovelace, Ada",1201,,,,4.5',
        "Bo Berg,,20417,,,0",
        "Cy Dahl,,,cy@school.example,,2",
        "'=Søren,,,,,6",
    ]


def test_a_learner_without_a_result_or_with_an_ambiguous_name_has_no_row():
    grades = [LearnerGrade("Ada", 1, 6), LearnerGrade("ada", 2, 6), LearnerGrade("Bo", None, 6)]
    export = export_grades(grades, "canvas", "Levers", None)
    assert len(export.table.splitlines()) == 2
    assert {notice.key: notice.values["names"] for notice in export.notices} == {
        "lms.ambiguous": "Ada, ada",
        "lms.noResult": "Bo",
    }
