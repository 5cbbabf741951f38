import csv
import io
import zipfile

import pytest

from lessonflow.errors import FileError
from lessonflow.grading.lms import LearnerGrade, export_grades
from lessonflow.submissions.learners import LmsIdentity

HEADER = "Identifier|Full name|Email address|Status|Grade|Maximum grade|Grade can be changed|Last modified (submission)|Online text|Last modified (grade)|Feedback comments"
DATE = "Monday, 4 May 2026, 9:05 AM"
ROWS = [
    f"Participant 1|Ada Lovelace|ada@school.example|Submitted||100.00|Yes|{DATE}||-|",
    f"Participant 2|Ada Lovelace|ada2@school.example|Submitted||100.00|Yes|{DATE}|42|-|",
    f"Participant 5|Søren O'Neil|soren@school.example|Submitted|55.00|100.00|Yes|{DATE}||{DATE}|Seen in class",
]


def create_worksheet(*lines, separator=",", encoding="utf-8-sig"):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows(line.split("|") for line in lines or (HEADER, *ROWS))
    return buffer.getvalue().encode(encoding)


def create_grade(name, points, moodle_id=None, **fields):
    identity = None if moodle_id is None else LmsIdentity("moodle", moodle_id, name)
    return LearnerGrade(name, points, 6, identity=identity, feedback_page=f"<p>{points}", **fields)


def fill_worksheet(grades, worksheet=None):
    export = export_grades(grades, "moodle", "Levers", worksheet or create_worksheet())
    rows = list(csv.DictReader(io.StringIO(export.table.decode("utf-8-sig"))))
    archive = export.feedback_zip and zipfile.ZipFile(io.BytesIO(export.feedback_zip))
    return rows, {name: archive.read(name).decode() for name in archive.namelist()} if archive else {}, export.notices


def test_namesakes_are_matched_by_id_and_points_are_rescaled():
    rows, files, notices = fill_worksheet([create_grade("Ada Lovelace", 2, "2"), create_grade("Ada Lovelace", 6, "1")])
    assert [(row["Identifier"], row["Grade"], row["Feedback comments"]) for row in rows] == [
        ("Participant 1", "100", ""),
        ("Participant 2", "33.33", ""),
        ("Participant 5", "55.00", "Seen in class"),
    ]
    assert files == {
        "Ada Lovelace_2_assignfeedback_file_feedback.html": "<p>2",
        "Ada Lovelace_1_assignfeedback_file_feedback.html": "<p>6",
    }
    assert notices == []


def test_feedback_is_escaped_as_html_and_has_no_backslash():
    rows, files, _ = fill_worksheet([create_grade(".a_2_b", 0, "1", feedback={"Question 1": '=x < 2\n\\"y\\'})])
    assert rows[0]["Feedback comments"] == "<p><strong>Question 1</strong><br>=x &lt; 2<br>&#92;&quot;y&#92;</p>"
    assert (rows[0]["Grade"], list(files)) == ("0", ["a 2 b_1_assignfeedback_file_feedback.html"])


def test_learners_without_a_moodle_id_are_matched_by_email_or_unique_name_and_the_rest_are_reported():
    grades = [
        create_grade("A. L.", 3, id="ADA2@school.example"),
        create_grade("soren oneil", 6),
        create_grade("Cy Dahl", 1),
        create_grade("Bo Berg", None),
    ]
    rows, _, notices = fill_worksheet(grades)
    assert [row["Grade"] for row in rows] == ["", "50", "100"]
    assert {notice.key: notice.values["names"] for notice in notices} == {
        "lms.notInWorksheet": "Cy Dahl",
        "lms.noResult": "Bo Berg",
    }


@pytest.mark.parametrize("names", [["Ada Lovelace"], ["Søren O'Neil", "søren o'neil"]])
def test_an_ambiguous_name_gets_no_grade(names):
    rows, files, notices = fill_worksheet([create_grade(name, 6) for name in names])
    assert ([row["Grade"] for row in rows], files) == (["", "", "55.00"], {})
    assert [notice.key for notice in notices] == ["lms.ambiguous"]


def test_a_group_grades_all_its_members_and_not_the_participant_with_its_id():
    worksheet = create_worksheet(
        "Identifier|Full name|Status|Group|Grade|Maximum grade|Grade can be changed|Last modified (grade)|Feedback comments",
        "Participant 1|Ada Lovelace|Submitted|Default group||10.00|Yes|-|",
        "Participant 7|Bo Berg|Submitted|Team Red||10.00|Yes|-|",
        "Participant 8|Cy Dahl|Submitted|Team Red||10.00|Yes|-|",
    )
    rows, files, notices = fill_worksheet(
        [create_grade("Team Red", 3, "1"), create_grade("Default group", 6, "")], worksheet
    )
    assert [row["Grade"] for row in rows] == ["10", "5", "5"]
    assert [notice.key for notice in notices] == ["lms.noFeedbackFile"]
    assert list(files) == ["Team Red_1_assignfeedback_file_feedback.html"]


def test_an_anonymous_worksheet_in_another_language_is_filled_after_a_spreadsheet_saved_it():
    worksheet = create_worksheet(
        "Id|Status|Karakter|Højeste karakter|Kan ændres|Ændret (aflevering)|Ændret (karakter)",
        "Deltager9|Afleveret|12,00|12,00|Ja|-|mandag den 4. maj 2026, 09.05",
        separator=";",
        encoding="cp1252",
    )
    rows, _, notices = fill_worksheet([create_grade("Deltager", 3, "9", feedback={"1": "Godt"})], worksheet)
    assert (rows[0]["Karakter"], rows[0]["Højeste karakter"]) == ("6", "12,00")
    assert [notice.key for notice in notices] == ["lms.noFeedbackColumn"]


def test_a_scale_takes_the_name_of_the_grade():
    worksheet = create_worksheet(HEADER, *(row.replace("100.00", "Fail\n Pass") for row in ROWS[:2]))
    grades = [create_grade("Ada", 6, "1", grade="pass"), create_grade("Other Ada", 3, "2", grade="B")]
    rows, _, notices = fill_worksheet(grades, worksheet)
    assert ([row["Grade"] for row in rows], [notice.key for notice in notices]) == (["Pass", ""], ["lms.notOnScale"])


@pytest.mark.parametrize(
    ("worksheet", "message"),
    [
        (None, "needs its grading worksheet"),
        (b"", "not the grading worksheet"),
        (b"Name,Answer\nAda,3\n", "not the grading worksheet"),
        (create_worksheet(HEADER), "not the grading worksheet"),
        (create_worksheet(), "from another assignment"),
    ],
    ids=["none", "empty", "other table", "no rows", "other assignment"],
)
def test_a_missing_or_wrong_worksheet_is_an_error(worksheet, message):
    with pytest.raises(FileError, match=message):
        export_grades([create_grade("Søren O'Neil", 6, "77")], "moodle", "Levers", worksheet)
