"""Classifying columns. Each export is synthetic, in the layout of its system."""

import pytest

from support.rosters import CONFIRMED, build_roster, get_learner_texts, get_questions, zip_files


def test_moodle_grading_worksheet_is_a_class_list():
    table = (
        "Identifier,Full name,Email address,Status,Grade,Maximum Grade,Last modified (submission),Feedback comments\n"
        'Participant 101,Ada Lovelace,ada@school.example,Submitted for grading,,10.00,"Monday, 4 May 2026, 9:00 AM",\n'
        "Participant 102,Bo Ek,bo@school.example,No submission,,10.00,-,"
    )
    files = {"Grades.csv": table, "7b.zip": zip_files({"Ada Lovelace_101_assignsubmission_file/a.txt": "One"})}
    assert get_learner_texts(files) == {
        "Ada Lovelace": ("ada@school.example", "One"),
        "Bo Ek": ("bo@school.example", ""),
    }


@pytest.mark.parametrize(
    "headings",
    [
        "Your name,What is your student number?,Which class are you in?",
        "Geef je volledige voor- en familienaam,Wat is je studentnummer,Wat is je telefoonnummer",
        "Hvad hedder du?,Hvad er dit elevnummer?,Hvilken klasse går du i?",
    ],
)
def test_identity_columns_are_not_answers(headings):
    table = f"{headings},What is your number?\nAda Lovelace,1815,7B,12"
    assert get_learner_texts({"a.csv": table}, **CONFIRMED) == {"Ada Lovelace": ("1815", "What is your number?\n12")}


def test_canvas_points_columns_are_not_answers():
    table = "name,id,section,submitted,101: Why?,1.0,102: How?,1.0,n correct,score\nAda,5,7B,2026-05-03 09:00,So,1.0,Thus,0.0,1,1.0"
    assert get_learner_texts({"a.csv": table}, **CONFIRMED) == {"Ada": ("5", "101: Why?\nSo\n\n102: How?\nThus")}


def test_grading_columns_are_detected_in_one_and_two_row_headers():
    table = "Pupil,,Q1,,Q2,\nName,Email,Answer,Score,Answer,Score\nAda,a@s.example,Yes,1,No,0\nBo,b@s.example,,,,"
    assert get_learner_texts({"a.csv": table})["Ada"] == ("a@s.example", "Q1 Answer\nYes\n\nQ2 Answer\nNo")
    assert (
        get_learner_texts({"a.csv": "Name,Levers,Points Levers,Q2,Q2 mark\nAda,Yes,1,No,0"}, **CONFIRMED)["Ada"][1]
        == "Levers\nYes\n\nQ2\nNo"
    )


def test_worksheet_is_recognized_in_any_language_and_its_online_text_counts_once():
    table = (
        "ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,Bewertung kann geändert werden,"
        "Zuletzt geändert (Abgabe),Online text,Zuletzt geändert (Bewertung),Feedback als Kommentar\n"
        "Teilnehmer/in101,Ada Lovelace,ada@school.example,Abgegeben,,10,Ja,-,<p>One</p>,-,Gut\n"
        "Teilnehmer/in102,Bo Ek,bo@school.example,Abgegeben,,10,Ja,-,<p>10<sup>2</sup></p>,-,\n"
        "Teilnehmer/in103,Cy Dahl,cy@school.example,Keine Abgabe,,10,Ja,-,,-,"
    )
    archive = zip_files({"Ada Lovelace_101_assignsubmission_onlinetext/onlinetext.html": "<p>One</p>"})
    roster = build_roster({"a.csv": table, "a.zip": archive}, names={"Bo Ek": "Bo"})
    roster.check()
    records = roster.to_records()
    assert [(record["name"], record["text"]) for record in records] == [
        ("Ada Lovelace", "One"),
        ("Bo", "10²"),
        ("Cy Dahl", ""),
    ]
    worksheet = roster.files[0].original
    assert records[1]["lms"] == {"platform": "moodle", "id": "102", "name": "Bo Ek", "worksheet": worksheet.digest}
    assert worksheet.data == table.encode()


@pytest.mark.parametrize("heading", ["Name and surname", "First name / surname", "Fornavn og efternavn"])
def test_compound_name_heading_holds_names(heading):
    table = f"Timestamp,{heading},Why?\n2027/01/08 9:00,liv berg,So"
    assert get_learner_texts({"a.csv": table}, **CONFIRMED) == {"liv berg": ("", "Why?\nSo")}


def test_unknown_heading_that_mentions_a_name_produces_a_question():
    table = "Timestamp,Type the name that I know you by,Why?\n2027/01/08 9:00,liv berg,So"
    roster = build_roster({"a.csv": table})
    assert ([question.key for question in roster.questions], roster.pupils) == (["names: a.csv"], [])


@pytest.mark.parametrize("heading", ["Name (a) the pivot and (b) the force (2 marks)", "Name (2 marks)", "Class (a)"])
def test_question_that_begins_like_an_identity_heading_is_not_dropped(heading):
    roster = build_roster(
        {"a.csv": f"Timestamp,Name,{heading},Why?\n2027/01/08 9:00,Ada,This,So"}, answers={"column": "answer"}
    )
    assert roster.tables[0].questions == {heading: "1", "Why?": "2"}


@pytest.mark.parametrize(
    ("header", "is_asked"),
    [
        ("Name,Q1,Q2", False),
        ("Name,Response 1,Response 2", False),
        ("Name,1a,1b", False),
        ("Name,Why?,How?", True),
        ("Name,Q1,Who do you sit next to?", True),
    ],
)
def test_mapping_needs_confirmation_unless_every_heading_is_known(header, is_asked):
    files = {"a.csv": f"{header}\nAda,So,Thus"}
    assert get_questions(files) == ({"columns: a.csv": ["confirm"]} if is_asked else {})
    assert get_questions(files, **CONFIRMED) == {}


def test_confirmation_lists_each_column_and_question_numbers_can_be_decided():
    files = {"a.csv": "Name,Class,Why?,3b) How?,When?\nAda,7B,So,Thus,Now"}
    (question,) = build_roster(files).questions
    assert question.text.split("\n")[1:] == [
        "- Name → Name",
        "- Class → Not used",
        "- Why? → Question 1",
        "- 3b) How? → Question 3b",
        "- When? → Question 4",
    ]
    roster = build_roster(files, tables={"a.csv": {"questions": {"When?": 2}}})
    assert (roster.questions, roster.tables[0].questions, roster.pupils[0].text) == ([], {"When?": "2"}, "When?\nNow")


def test_worksheet_rows_of_a_team_are_not_learners_of_their_own():
    table = (
        "Identifier,Full name,Status,Group,Grade,Last modified (submission),Last modified (grade)\n"
        "Participant 1,Ada Lovelace,Submitted,Team Red,,-,-\nParticipant 2,Bo Ek,Submitted,Team Red,,-,-"
    )
    roster = build_roster({"a.csv": table, "Team Red_1_assignsubmission_file_a.txt": "One"})
    (record,) = roster.to_records()
    assert (record["name"], record["lms"]["worksheet"]) == ("Team Red", roster.files[0].original.digest)
    assert [entry.text for entry in roster.left_out] == ["Ada Lovelace", "Bo Ek"]


def test_moodle_formula_escape_is_removed():
    table = "First name,Last name,Started,Response 1\nAda,Lovelace,9 May,'-3"
    assert get_learner_texts({"a.csv": table}) == {"Ada Lovelace": ("", "Response 1\n-3")}
