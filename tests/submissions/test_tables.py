"""Tables with a row per learner. Each export is synthetic, in the layout of its system."""

import pytest

import lessonflow as lf
from support import samples
from support.rosters import CONFIRMED, build_roster, get_learner_texts, get_questions, zip_files

Q1, Q2 = "Why does it turn?", "Give the share"
GOOGLE_FORMS_CSV = f"""Timestamp,Email Address,Score,What is your name?,Class,{Q1},{Q1} [Score],{Q1} [Feedback],{Q2}
2026/05/03 9:01:02 AM GMT+2,ada@school.example,1 / 2,Ada Lovelace,7B,A force,1.00 / 1,Good,2.50
2026/05/03 9:03:02 AM GMT+2,bo@school.example,0 / 2,Bo Ek,7B,,0.00 / 1,,75%
"""
MICROSOFT_FORMS_ROWS = [
    ["ID", "Start time", "Completion time", "Email", "Name", "Total points", "Quiz feedback", Q1, f"Points - {Q1}", f"Feedback - {Q1}", Q2],
    [1, "5/3/26 9:00:00", "5/3/26 9:01:00", "ada@school.example", "Ada Lovelace", 1, None, "A force", 1, "Good", "2.50"],
    [2, "5/3/26 9:00:00", "5/3/26 9:03:00", "bo@school.example", "Bo Ek", 0, None, None, 0, None, "75%"],
]  # fmt: skip
MOODLE_QUIZ_CSV = """Last name,First name,Email address,State,Started on,Completed,Time taken,Grade/10.00,Question 1,Response 1,Right answer 1,Response 2
Lovelace,Ada,ada@school.example,Finished,3 May 2026 9:00 AM,3 May 2026 9:01 AM,1 min,5.00,Why?,A force,Torque,2.50
Ek,Bo,bo@school.example,Finished,3 May 2026 9:00 AM,3 May 2026 9:03 AM,3 mins,0.00,Why?,-,Torque,75%
Overall average,,,,,,,2.50,,,,
"""
DANISH_FORMS_CSV = f"Tidsstempel;Mailadresse;Fornavn;Efternavn;{Q1};{Q2}\n03/05/2026 09.01.02;ada@school.example;Ada;Lovelace;A force;2.50\n03/05/2026 09.03.02;bo@school.example;Bo;Ek;;75%"


@pytest.mark.parametrize(
    ("name", "data", "first_heading", "second_heading"),
    [
        ("Quiz.csv", GOOGLE_FORMS_CSV, Q1, Q2),
        ("Quiz.csv.zip", zip_files({"Quiz.csv": GOOGLE_FORMS_CSV}), Q1, Q2),
        ("Quiz(1-2).xlsx", samples.build_xlsx(Sheet1=MICROSOFT_FORMS_ROWS), Q1, Q2),
        ("responses.csv", MOODLE_QUIZ_CSV, "Response 1", "Response 2"),
        ("Prøve.csv", DANISH_FORMS_CSV, Q1, Q2),
    ],
    ids=["google", "google zip", "microsoft", "moodle", "danish"],
)
def test_form_export_provides_only_the_verbatim_answers(name, data, first_heading, second_heading):
    assert get_learner_texts({name: data}, **CONFIRMED) == {
        "Ada Lovelace": ("ada@school.example", f"{first_heading}\nA force\n\n{second_heading}\n2.50"),
        "Bo Ek": ("bo@school.example", f"{first_heading}\n[no answer]\n\n{second_heading}\n75%"),
    }


def test_anonymous_form_names_learners_by_row():
    rows = [MICROSOFT_FORMS_ROWS[0], *([*row[:3], "anonymous", None, *row[5:]] for row in MICROSOFT_FORMS_ROWS[1:])]
    learners = get_learner_texts({"Quiz.xlsx": samples.build_xlsx(A=rows)}, **CONFIRMED)
    assert {name: identifier for name, (identifier, _) in learners.items()} == {
        "Quiz.xlsx, row 2": "",
        "Quiz.xlsx, row 3": "",
    }
    named_rows = [[*row, name] for row, name in zip(rows, ["Who is this?", "Ada", "Bo"], strict=True)]
    files = {"Quiz.xlsx": samples.build_xlsx(A=named_rows)}
    assert get_questions(files) == {"names: Quiz.xlsx": ["column Who is this?", "anonymous"]}
    assert list(
        get_learner_texts(files, answers={"names": "column Who is this?", "columns": "confirm"}).values()
    ) == list(learners.values())


def test_excluded_row_is_listed_and_can_be_included():
    files = {"a.csv": "Test 7B,\nname,answer\nAda,Yes\nAverage,3\nBo,No\nCy,\nMean,Maybe"}
    roster = build_roster(files, leave_out={"a.csv, row 5": True})
    assert [(learner.name, learner.problem) for learner in roster.pupils] == [
        ("Ada", ""),
        ("Cy", "No answers were handed in."),
    ]
    assert [entry.key[-1] for entry in roster.left_out] == ["1", "4", "5", "7"]
    assert list(get_learner_texts(files, leave_out={"a.csv, row 7": False})) == ["Ada", "Bo", "Cy", "Mean"]


def test_tables_and_sheets_are_combined_into_one_roster():
    book = samples.build_xlsx(A=[["Name", "Q1"], ["Ada", "x"]], B=[["Naam", "Q1"], ["Bo", "y"]], Key=[["Q1"], ["z"]])
    files = {"a.xlsx": book, "b.csv": "nr;navn;svar\n007;Cy;z"}
    assert get_learner_texts(files) == {"Ada": ("", "Q1\nx"), "Bo": ("", "Q1\ny"), "Cy": ("007", "z")}
    assert [entry.key for entry in build_roster(files).left_out] == ["a.xlsx, Key"]


def test_ambiguous_column_produces_a_question_and_columns_can_be_overridden():
    files = {"a.csv": "Name,Code,Support,Q1\nAda,A1,dyslexia,Yes"}
    assert list(get_questions(files)) == ["column: a.csv, Code", "column: a.csv, Support"]
    with pytest.raises(lf.FileError, match=r'"column: a\.csv, Code": "answer", "other"'):
        get_learner_texts(files)
    assert get_learner_texts(files, answers={"column": "other"}) == {"Ada": ("", "Q1\nYes")}
    assert get_learner_texts(files, tables={"a.csv": {"id": "Code", "answers": ["Q1"]}}) == {"Ada": ("A1", "Q1\nYes")}


def test_extra_column_in_a_form_export_produces_a_question():
    rows = [[*row, added] for row, added in zip(MICROSOFT_FORMS_ROWS, ["Support", "dyslexia", None], strict=True)]
    assert list(get_questions({"a.xlsx": samples.build_xlsx(A=rows)})) == ["column: a.xlsx, Support"]


def test_table_without_a_name_column_produces_a_question():
    assert list(get_questions({"Ada.csv": "Name:,Ada\nQ1,yes\nQ2,no"})) == ["names: Ada.csv"]
    files = {"Ada.csv": "Cy,It turns\nDi,It lifts"}
    assert list(get_questions(files)) == ["names: Ada.csv"]
    assert list(get_learner_texts(files, answers={"names": "no header", "columns": "confirm"})) == ["Cy", "Di"]
    assert get_learner_texts(files, answers={"names": "file"}) == {"Ada": ("", "Cy | It turns\nDi | It lifts")}


def test_learner_workbook_is_not_parsed_as_a_class_table():
    files = {"Ada Lovelace_1_assignsubmission_file_/metals.csv": "Name,Mass\nIron,2.50\nTin,3"}
    assert get_learner_texts({"a.zip": zip_files(files)}) == {
        "Ada Lovelace": ("1", "Name | Mass\nIron | 2.50\nTin | 3")
    }
