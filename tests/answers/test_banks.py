from pathlib import Path

import openpyxl
import pytest

from lessonflow.answers import import_questions, parse_questions
from lessonflow.errors import FileError

TABLE_ROWS = [
    ["Question", "Option A", "Option B", "Correct answer", "Hint 1", "Points"],
    ["Hvilken ø er størst?", "Sjælland", "Møn", "a", "Tænk på København.", "2"],
    ["Half of 5?", "", "", "2,5", "", "0,5"],
    ["When was the war?", "", "", "1914-1918", "", ""],
    ["Why does ice float?", "", "", "It is less dense than water.", "", ""],
]
TABLE_RECORDS = [
    {"text": "Hvilken ø er størst?", "answer_type": "choice", "options": ["Sjælland", "Møn"], "answer": "Sjælland", "hints": ["Tænk på København."], "points": 2},
    {"text": "Half of 5?", "answer_type": "number", "answer": "2,5", "points": 0.5},
    {"text": "When was the war?", "answer_type": "text", "answer": "1914-1918", "points": 1},
    {"text": "Why does ice float?", "answer_type": "open", "answer": "It is less dense than water.", "points": 1},
]  # fmt: skip
GIFT = r"""
// A comment
$CATEGORY: Science

::Gas::[html]<p>Which gas is CO<sub>2</sub>?</p> {~Oxygen =Carbon dioxide ####Plants use it.}

Is 1 \= 2? {F}

The capital of Denmark is {=Copenhagen =København} today.

Give pi. {#3.14..3.15}

Which are even? {~%50%2 ~%-100%3 ~%50%4}

Match them. {=Hund -> Dog =Kat -> Cat}

Write an essay. {}

One? {=1}
Two? {=2}
"""
MOODLE_XML = """<?xml version="1.0" encoding="UTF-8"?>
<quiz>
<question type="category"><category><text>top</text></category></question>
<question type="numerical">
  <questiontext format="html"><text><![CDATA[<p>How far is 3 &lt; x?</p><p>Guess.</p>]]></text></questiontext>
  <defaultgrade>2.0000000</defaultgrade>
  <answer fraction="100"><text>1.500</text><tolerance>0.1</tolerance></answer>
  <units><unit><multiplier>1</multiplier><unit_name>km</unit_name></unit></units>
  <unitgradingtype>1</unitgradingtype>
  <hint format="html"><text>Look at the map.</text></hint>
</question>
<question type="shortanswer">
  <questiontext><text>Cobalt?</text></questiontext><usecase>1</usecase>
  <answer fraction="100"><text>Co</text></answer><answer fraction="0"><text>*</text></answer>
</question>
<question type="truefalse">
  <name><text>Map</text></name>
  <questiontext format="html"><text>&lt;img src="@@PLUGINFILE@@/map.png"&gt; Is this Fyn?</text></questiontext>
  <answer fraction="100"><text>true</text></answer>
</question>
<question type="cloze"><name><text>Gaps</text></name></question>
</quiz>"""


def join_rows(rows, separator=";"):
    return "\r\n".join(separator.join(row) for row in rows)


@pytest.mark.parametrize(
    "data",
    [
        join_rows(TABLE_ROWS).encode(),
        join_rows(TABLE_ROWS, "\t").encode("utf-16"),
        join_rows([["Test for 7b"], [], *TABLE_ROWS[:3], [""] * 6, *TABLE_ROWS[3:]]).encode("windows-1252"),
        join_rows([[heading.upper() for heading in TABLE_ROWS[0]], *TABLE_ROWS[1:]]).encode("utf-8-sig"),
    ],
    ids=["semicolons", "utf-16", "title and empty rows", "upper case"],
)
def test_table_gives_the_same_records_however_it_was_saved(data):
    bank = parse_questions("bank.csv", data)
    assert (bank, bank.problems) == (TABLE_RECORDS, [])


def test_workbook_keeps_displayed_numbers_and_warns_of_each_skipped_part():
    workbook = openpyxl.Workbook()
    for row in [["question", "answer", "type", "topic"], ["Half?", 0.5], ["Root?", "many", "number"], ["Empty?"]]:
        workbook.active.append(row)
    workbook.active["B2"].number_format = "0%"
    workbook.save("bank.xlsx")
    with pytest.warns(
        UserWarning, match='(?s)"topic", was skipped.*Row 3, "Root.*not a number.*Row 4.*no right answer'
    ):
        bank = import_questions("bank.xlsx")
    assert bank == [{"text": "Half?", "answer_type": "number", "answer": "50%", "points": 1}]


def test_numbered_answer_columns_are_options_if_another_column_names_the_correct_one():
    data = b"Question,Answer 1,Answer 2,Answer 3,Correct\nBirds?,Owl,Cat,Hen,1|3\nEven?,2,3,5,1"
    bank = parse_questions("bank.csv", data)
    assert [record["answer"] for record in bank] == [["Owl", "Hen"]]
    assert 'The answer "1" is not one of the options' in str(*bank.problems)


def test_gift_imports_each_supported_type_and_reports_the_rest():
    bank = parse_questions("bank.gift", GIFT.replace("\n", "\r\n").encode(), "da")
    assert [(record["answer_type"], record["answer"], record["points"]) for record in bank] == [
        ("choice", "Carbon dioxide", 1),
        ("choice", "Falsk", 1),
        ("text", ["Copenhagen", "København"], 1),
        ("number", "3.145", 1),
        ("choice", ["2", "4"], 1),
        ("choice", "Dog", 0.5),
        ("choice", "Cat", 0.5),
    ]
    assert (bank[0]["text"], bank[0]["explanation"]) == ("Which gas is CO₂?", "Plants use it.")
    assert (bank[1]["text"], bank[3]["tolerance"]) == ("Is 1 = 2?", "0.005")
    assert bank[2]["text"] == r"The capital of Denmark is \_\_\_\_\_ today."
    assert [(str(problem).partition(",")[0], problem.is_skipped) for problem in bank.problems] == [
        ("Line 13", False),
        ("Line 15", False),
        ("Line 17", True),
        ("Line 19", True),
    ]


def test_moodle_xml_imports_units_hints_and_points_and_reports_the_rest():
    bank = parse_questions("bank.xml", MOODLE_XML.encode())
    assert bank == [
        {"text": "How far is 3 < x?\n\nGuess.", "answer_type": "number", "answer": "1.5 km", "tolerance": "0.1", "hints": ["Look at the map."], "points": 2},
        {"text": "Cobalt?", "answer_type": "text", "answer": "Co", "case_sensitive": True, "points": 1},
    ]  # fmt: skip
    assert list(map(str, bank.problems)) == [
        'Line 16, "Map", was skipped. It has an image or another file, which cannot be imported.',
        'Line 21, "Gaps", was skipped. The question type "cloze" is not supported.',
    ]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("bank.csv", b"name,class\nAda,7b", "needs a header row"),
        ("bank.csv", b"question,answer,solution\nWhy?,a,b", "mean the same"),
        ("bank.xml", b"<quiz>\n<question>", "not valid XML at line 2"),
        ("bank.txt", b"Notes for Monday", "no question that can be imported"),
        ("bank.gift", b"Why? {=a}\n\n" * 5001, "more than 5,000"),
        ("bank.pdf", b"%PDF", r"\.gift"),
        ("missing.gift", None, "missing.gift"),
    ],
    ids=["no columns", "duplicate columns", "broken XML", "no questions", "too many", "wrong format", "missing"],
)
def test_unusable_file_raises_an_error_with_the_cause(name, data, message):
    if data is not None:
        Path(name).write_bytes(data)
    with pytest.raises(FileError, match=message):
        import_questions(name)
