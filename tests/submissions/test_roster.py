"""Building a roster from files and decisions."""

import json

import pytest

import lessonflow as lf
from lessonflow.files.content import Content, collect_blobs
from lessonflow.submissions import Roster
from support import samples
from support.rosters import MOODLE_ZIP, build_roster, get_learner_texts


def test_moodle_zip_produces_records_also_for_blank_and_unreadable_submissions():
    roster = build_roster({"Levers-7B.zip": MOODLE_ZIP})
    ada, cy, di, soren = roster.to_records()
    assert [(record["name"], record["id"], record["text"]) for record in (ada, cy, di, soren)] == [
        ("Ada Lovelace", "101", "[part 1]\nIt turns.\n\n[part 2]\n[picture 1]"),
        ("Cy Young", "103", ""),
        ("Di Prince", "104", ""),
        ("Søren Ek", "102", "It lifts."),
    ]
    assert (ada["problem"], "is broken" in cy["problem"], "is empty" in di["problem"]) == ("", True, True)
    assert "er beskadiget" in roster.to_records("da")[1]["problem"]
    blobs = collect_blobs(roster.files)
    assert blobs[cy["originals"][0]["digest"]].data == b"broken"
    assert blobs[ada["pictures"][0]].text.startswith("data:image/jpeg")


def test_restored_files_and_decisions_produce_the_same_records():
    roster = build_roster({"a.zip": MOODLE_ZIP, "b.csv": "name,answer\nBo,Yes"}, owners={"b.csv, row 2": "Bo Ek"})
    store = {digest: value for file in roster.files for digest, value in file.iter_entries()}
    files = [Content.restore(file.reference, store.__getitem__) for file in roster.files]
    assert Roster(files, json.loads(json.dumps(roster.decisions))).to_records("nl") == roster.to_records("nl")


@pytest.mark.parametrize(
    ("decisions", "message"),
    [
        ({"owner": {}}, 'Did you mean "owners"'),
        ({"leave_out": {"a.csv row 2": True}}, 'Did you mean "a.csv, row 2"'),
        ({"tables": {"a.csv": {"answers": ["anser"]}}}, 'Did you mean "answer"'),
        ({"tables": {"a.csv": {"header_row": 9}}}, "has no row 9"),
        ({"leave_out": {"a.csv": True}}, "no answers to mark"),
    ],
)
def test_invalid_decision_is_rejected(decisions, message):
    with pytest.raises(lf.FileError, match=message):
        get_learner_texts({"a.csv": "name,answer\nAda,Yes"}, **decisions)


def test_known_owners_are_neither_merged_nor_asked_about():
    table = ("Name.csv", b"Answer,Name\nIron,2")
    learners = [
        ("Emma", "1", [table]),
        ("Emma", "2", [("essay v1.txt", b"One"), ("essay v2.txt", b"Two")]),
        ("Emma Ek", "3", []),
    ]
    roster = lf.Submissions.from_learners(learners).roster()
    roster.check()
    assert [(record["name"], record["id"], record["text"]) for record in roster.to_records()] == [
        ("Emma", "1", "Answer | Name\nIron | 2"),
        ("Emma (2)", "2", "[part 1]\nOne\n\n[part 2]\nTwo"),
        ("Emma Ek", "3", ""),
    ]
    assert Roster(roster.files, json.loads(json.dumps(roster.decisions))).to_records() == roster.to_records()


def test_source_digest_does_not_depend_on_the_name():
    files = {"a.zip": samples.build_zip(**{"ekbo_12_9003_a.txt": "bo ek says yes", "youngcy_13_9004_a.txt": "No"})}
    before, other = build_roster(files).to_records()
    after, _ = build_roster(files, names={"ekbo": "Bo Ek"}).to_records()
    assert before["text"] != after["text"]
    assert before["source_digest"] == after["source_digest"] != other["source_digest"]
