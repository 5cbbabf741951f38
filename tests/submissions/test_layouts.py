"""Directory layouts with several assignments, versions or questions."""

from itertools import product

import pytest

from lessonflow.submissions import split_work
from support.rosters import build_roster, get_learner_texts, get_questions, zip_files

NAMES = ("Kim Aas", "Liv Berg")


def build_archive(layout, *values):
    """Each file's text is the values in its path."""
    return {"a.zip": zip_files({layout.format(name, *rest): " ".join(rest) for name, *rest in product(NAMES, *values)})}


@pytest.mark.parametrize(
    "layout",
    [
        "Submitted files/{0}/{1}/Version {2}/work.txt",
        "{0}/{1}/Version {2}/work.txt",
        "7B/{1}/{0}/work v{2}.txt",
    ],
)
def test_assignment_is_asked_and_the_last_version_is_taken(layout):
    files = build_archive(layout, ["Levers", "Plants"], ["2", "10"])
    assert [learner.name for learner in build_roster(files).pupils] == list(NAMES)
    assert get_questions(files) == {"assignment: Levers, Plants": ["only Levers", "only Plants", "all"]}
    assert get_learner_texts(files, answers={"assignment": "only Plants"}) == dict.fromkeys(NAMES, ("", "Plants 10"))
    assert len(build_roster(files, answers={"assignment": "only Plants"}).left_out) == 6


def test_documents_that_every_learner_has_may_be_assignments_or_parts():
    files = build_archive("{0}/{1}.txt", ["Levers", "Plants"])
    assert get_learner_texts(files, answers={"assignment": "only Levers"}) == dict.fromkeys(NAMES, ("", "Levers"))
    assert (
        get_learner_texts(files, answers={"assignment": "all"})["Kim Aas"][1] == "[part 1]\nLevers\n\n[part 2]\nPlants"
    )


def test_learner_without_the_chosen_assignment_stays_in_the_list():
    paths = ["Kim Aas/Levers", "Kim Aas/Plants", "Liv Berg/Levers", "Liv Berg/Plants", "Tom Dahl/Plants"]
    files = {f"Submitted files/{path}/Version 1/work.txt": "Yes" for path in paths}
    assert get_learner_texts(files, answers={"assignment": "only Levers"})["Tom Dahl"] == ("", "")


@pytest.mark.parametrize("layout", ["{0}/essay {1}.txt", "{0}/{1}/essay.txt", "{1}/{0}.txt"])
def test_draft_is_left_out_and_can_be_taken_back(layout):
    files = build_archive(layout, ["draft", "final"])
    assert get_learner_texts(files) == dict.fromkeys(NAMES, ("", "final"))
    key = build_roster(files).left_out[0].key
    assert [entry.text for entry in build_roster(files, leave_out={key: False}).left_out] == ["Liv Berg"]


def test_variants_of_a_test_are_not_versions_of_one_learner():
    files = {"Version 1/Kim Aas.txt": "One", "Version 2/Liv Berg.txt": "Two"}
    assert get_learner_texts(files) == {"Kim Aas": ("", "One"), "Liv Berg": ("", "Two")}


@pytest.mark.parametrize(
    "layout",
    [
        "{0}/Question {1}/answer.txt",
        "Question {1}/{0}/answer.txt",
        "Question {1}/{0}.txt",
        "{0}/Q{1}.txt",
        "{0} Q{1}.txt",
    ],
)
def test_each_file_with_a_question_number_answers_that_question(layout):
    roster = build_roster(build_archive(layout, ["1", "2"]))
    roster.check()
    assert {
        record["name"]: [part.text for part in split_work(record, ["2", "1"]).values()]
        for record in roster.to_records()
    } == {name: ["2", "1"] for name in NAMES}


@pytest.mark.parametrize("layout", ["{0}/{1}/{2}", "{1}/{0}/{2}", "{0}/{1}_{2}", "{1}/{0}_{2}"])
def test_moodle_essay_download_has_a_learner_per_attempt(layout):
    attempts = ["Aas_Kim_201_20260503_091200", "Berg_Liv_202_20260503_091300"]
    questions = ["Question_1_-_Levers", "Question_2_-_Pulleys"]
    paths = product(attempts, questions, ["response.txt", "questiontext.txt"])
    roster = build_roster({"a.zip": zip_files({layout.format(*parts): parts[1][13:] for parts in paths})})
    roster.check()
    assert [
        (record["name"], record["id"], [part.text for part in split_work(record, ["1", "2"]).values()])
        for record in roster.to_records()
    ] == [("Aas Kim", "", ["Levers", "Pulleys"]), ("Berg Liv", "", ["Levers", "Pulleys"])]
