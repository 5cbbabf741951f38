"""Splitting a learner's work by question."""

import pytest

from lessonflow.submissions import check_columns, find_unassigned_images, split_test, split_work
from support.rosters import CONFIRMED, build_roster

DIGESTS = ["a" * 24, "b" * 24, "c" * 24]


def split_texts(text, *questions):
    """Return each question's answer, or None where it gets the whole work."""
    record = text if isinstance(text, dict) else {"text": text}
    return [None if part.is_whole else part.text for part in split_work(record, questions).values()]


def build_records(table):
    return build_roster({"a.csv": table}, **CONFIRMED).to_records()


@pytest.mark.parametrize(
    "layout",
    ["{}. {}", "{}) {}", "({}) {}", "Q{}: {}", "Question {}\n{}", "**Opgave {}.** {}", "{} | {}", "Vraag {} - {}"],
)
def test_numbered_answers_are_separated(layout):
    answers = ["The pivot", "2.5 m\n3 times", "42"]
    text = "\n".join(layout.format(number, answer) for number, answer in enumerate(answers, 1))
    assert split_texts(f"[name]\n{text}", "1", "Q2", "3.") == answers


@pytest.mark.parametrize(
    ("text", "questions", "expected"),
    [
        ("2. Two\n1. One", "1 2", ["One", "Two"]),
        ("1. One\n2.\n3. Three", "1 2 3", ["One", "", "Three"]),
        ("1. One\n3. Three", "1 2 3", ["One", None, "Three"]),
        ("1. Steps\n1) mix\n2) heat\n2. Two", "1 2", ["Steps\n1) mix\n2) heat", "Two"]),
        ("Q1\n1. mix\n2. heat\nQ2\nTwo", "1 2", ["1. mix\n2. heat", "Two"]),
        ("1. a) A\nb) B\n2. Two", "1a 1b 2", ["A", "B", "Two"]),
        ("1a) A\nb) B\n2. Two", "1a 1b 2", ["A", "B", "Two"]),
        ("1. Given x\n(a) A\n(b) B\n2. Two", "1(a) 1(b) 2", ["Given x\nA", "Given x\nB", "Two"]),
        ("1. Both\n2. Two", "1a 1b 2", ["Both", "Both", "Two"]),
        ("1a) A\n1b) B\n2. Two", "1 2", ["1a)\nA\n\n1b)\nB", "Two"]),
        ("Q1 b\nQ2 (c)", "1 2", ["b", "Q2 (c)"]),
        ("1.\u00a0One\n2.\u00a0Two", "1 2", ["One", "Two"]),
        ("1.1 A\n1.2 B", "1.1 1.2", ["A", "B"]),
        ("1. It is\n2a + 3\n2. Two", "1 2", ["It is\n2a + 3", "Two"]),
        ("1. One[note 1]\n2. Two\n[note 1] Or none", "1 2", ["One[note 1]\n[note 1] Or none", "Two"]),
        ("1. All of it\n2. counts", "1", ["1. All of it\n2. counts"]),
    ],
)
def test_parts_lists_and_gaps(text, questions, expected):
    assert split_texts(text, *questions.split()) == expected


@pytest.mark.parametrize(
    "text",
    [
        "The pivot. A longer arm.",
        "1. Steps\n1. mix\n2. heat\n2. Two",
        "There are two reasons for that:\n1. mass\n2. speed\nA longer arm.",
        "Den startede i 1939.\n2. verdenskrig varede seks år.",
        "The pivot.\nA longer arm.\nQuestion 2 was hard.",
        "1. What turns?\n2. Why?\nThe pivot. A longer arm.",
    ],
)
def test_uncertain_numbering_falls_back_to_the_whole_work(text):
    assert [(part.text, part.is_whole) for part in split_work({"text": text}, ["1", "2"]).values()] == [
        (text, True)
    ] * 2


def test_image_follows_its_answer_and_a_page_image_goes_to_each_question_on_the_page():
    text = "[page 1]\n1. One\n2. Two\n[picture 1]\n\n[page 2]\n3. See [picture 2] here\n4. Four"
    parts = split_work({"text": text, "pictures": DIGESTS[:2]}, ["1", "2", "3", "4"]).values()
    assert [(part.text, list(part.pictures)) for part in parts] == [
        ("One\n[picture 1]", DIGESTS[:1]),
        ("Two\n[picture 1]", DIGESTS[:1]),
        ("See [picture 1] here", DIGESTS[1:2]),
        ("Four", []),
    ]


def test_loose_photos_go_to_every_question_until_they_are_located():
    text = "\n\n".join(f"[part {number}]\n[picture {number}]" for number in (1, 2, 3))
    record, questions = {"text": text, "pictures": DIGESTS}, ["1", "2", "3"]
    assert find_unassigned_images(record, questions) == DIGESTS
    assert {part.pictures for part in split_work(record, questions).values()} == {tuple(DIGESTS)}
    parts = split_work(record, questions, {DIGESTS[0]: ["1"], DIGESTS[1]: ["2"]}).values()
    assert [(list(part.pictures), part.is_whole) for part in parts] == [
        (DIGESTS[::2], False),
        (DIGESTS[1:], False),
        (DIGESTS, True),
    ]


def test_each_column_goes_to_its_question_alone():
    (record,) = build_records('Name,Q1,Q2,Q3,Q4\nAda,"a) A\nb) B",,"1. mix\n2. heat",Unused')
    assert split_texts(record, "1a", "1b", "2", "3") == ["A", "B", "", "1. mix\n2. heat"]
    assert "Unused" not in split_work(record, ["1", "5"])["5"].text


@pytest.mark.parametrize(
    ("header", "questions", "errors", "notes"),
    [
        ("Q1,Q2", "1a 1b 2", [], 0),
        ("Q1,Q2", "1", [], 1),
        ("Why?,How?", "1 2 3", ["Question 3 has no column in a.csv."], 0),
        ("Why?,How?", "1a 1b", ['The column "How?" in a.csv is matched to question 2, which is not in the rubric.'], 0),
        ("Why?,Class", "4b", [], 0),
        ("Answer,Class", "1 2", [], 0),
    ],
)
def test_columns_are_checked_against_the_rubric(header, questions, errors, notes):
    result = check_columns(build_records(f"Name,{header}\nAda,So,Thus\nBo,This,That"), questions.split())
    assert (result.errors, len(result.notes)) == (errors, notes)


def test_each_question_of_a_test_keeps_the_text_that_it_needs():
    lines = [
        "Levers\n" + "A long passage. " * 30,
        "1. What turns?",
        "2. A bar is 2 m long.",
        "a) Find its middle.",
        "b) Find a third.",
        "3. Why?\nUse this table for the rest: 4 | 5",
        "4. Add them.",
        "5. Check question 1.",
    ]
    expected = {"1": [0, 1], "2a": [0, 2, 3], "2b": [0, 2, 3, 4], "3": [0, 5], "4": [0, 5, 6], "5": [0, 1, 5, 7]}
    assert split_test("\n".join(lines), list(expected)) == {
        question: "\n".join(lines[index] for index in indexes) for question, indexes in expected.items()
    }


@pytest.mark.parametrize("text", ["What turns? Why?", "1. What turns?\nAnd why?", "1. A\n2. B\n1. C\n2. D"])
def test_test_without_clear_numbers_is_given_whole(text):
    assert split_test(text, ["1", "2"]) == {"1": text, "2": text}
