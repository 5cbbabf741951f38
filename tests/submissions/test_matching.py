"""Grouping submissions by learner."""

import pytest

from support import samples
from support.rosters import MOODLE_ZIP, build_roster, get_learner_texts, get_questions, zip_files


@pytest.mark.parametrize(
    ("answer", "texts"),
    [("apart", ["One", "Two"]), ("join", ["[part 1]\nOne\n\n[part 2]\nTwo"]), ("first", ["One"]), ("last", ["Two"])],
)
@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": "name,answer\nEmma Ek,One\nek emma,Two"},
        {"a.csv": "name,answer\nEmma Ek,One", "b.csv": "name,answer\nEmma Ek,Two"},
        {"7a/Emma Ek.txt": "One", "7b/Emma Ek.txt": "Two"},
        {"a.csv": "name,answer\nEmma Ek,One", "ekemma_5_9001_a.txt": "Two"},
    ],
    ids=["rows", "tables", "folders", "canvas"],
)
def test_duplicate_name_produces_a_question(files, answer, texts):
    assert list(get_questions(files)) == ["same: Emma Ek"]
    assert [text for _, text in get_learner_texts(files, answers={"same: Emma Ek": answer}).values()] == texts


def test_ids_distinguish_namesakes_and_detect_a_second_attempt():
    table = "name,email,answer\nEmma,e1@s.example,One\nEmma,e2@s.example,Two\n"
    assert list(get_learner_texts({"a.csv": table})) == ["Emma", "Emma (2)"]
    assert list(get_questions({"a.csv": table + "Emma Ek,E2@s.example,Three"})) == ["same: Emma, e2@s.example"]


def test_late_file_replaces_only_the_unreadable_submission():
    before = build_roster({"a.zip": MOODLE_ZIP}).to_records()
    roster = build_roster({"a.zip": MOODLE_ZIP, "Cy Young.txt": "At last."})
    after = roster.to_records()
    assert (after[1]["id"], after[1]["text"], after[1]["problem"], roster.questions) == ("103", "At last.", "", [])
    assert (after[0], after[2:], len(roster.left_out)) == (before[0], before[2:], 1)
    files = {"a.zip": MOODLE_ZIP, "ada late.txt": "Better."}
    assert get_questions(files) == {"whose: ada late.txt": ["apart", "join Ada Lovelace", "replace Ada Lovelace"]}
    for decisions in ({"answers": {"whose": "replace Ada Lovelace"}}, {"replace": {"Ada Lovelace": ["ada late.txt"]}}):
        assert get_learner_texts(files, **decisions)["Ada Lovelace"] == ("101", "Better.")


def test_renamed_learner_keeps_submissions_and_is_redacted():
    files = {"a.zip": zip_files({"ekbo_12_9003_a.txt": "bo ek says yes", "youngcy_13_9004_a.txt": "No"})}
    assert get_learner_texts(files, names={"ekbo": "Bo Ek"}) == {
        "Bo Ek": ("12", "[name] says yes"),
        "youngcy": ("13", "No"),
    }
    assert list(get_learner_texts(files, names={"ekbo": "youngcy"})) == ["youngcy"]


def test_class_list_provides_ids_and_missing_learners():
    files = {"list.csv": "Name,Email\nAda Lovelace,a@s.example\nBo Ek,b@s.example", "7b/Ada Lovelace.txt": "Yes."}
    assert get_learner_texts(files) == {"Ada Lovelace": ("a@s.example", "Yes."), "Bo Ek": ("b@s.example", "")}


def test_images_are_grouped_by_name_and_unnamed_ones_produce_questions():
    photo = samples.build_image()
    assert list(get_learner_texts(dict.fromkeys(["Ada 1.png", "Ada 2.png", "Bo_p1.png", "Bo_p2.png"], photo))) == [
        "Ada",
        "Bo",
    ]
    files = dict.fromkeys(["IMG_1.png", "IMG_2.png", "IMG_3.png"], photo)
    assert list(get_questions(files)) == [f"unnamed: {name}" for name in files]
    learners = get_learner_texts(
        files, owners={"IMG_1.png": "Ada", "IMG_2.png": "Ada", "IMG_3.png": "Bo"}, ids={"Bo": 7}
    )
    assert learners == {"Ada": ("", "[part 1]\n[picture 1]\n\n[part 2]\n[picture 2]"), "Bo": ("7", "[picture 1]")}


@pytest.mark.parametrize("suffix", ["03052026", "20260503", "260503", "20260503_091200", "2026-05-03 091200", "774411"])
def test_date_or_number_that_a_class_shares_is_not_an_id(suffix):
    files = {f"Ada Lovelace {suffix}.txt": "One", f"Bo Ek {suffix}.txt": "Two"}
    assert get_learner_texts(files) == {"Ada Lovelace": ("", "One"), "Bo Ek": ("", "Two")}


def test_date_in_a_single_file_name_is_not_an_id():
    assert get_learner_texts({"Ada Lovelace 03052026.txt": "One"}) == {"Ada Lovelace": ("", "One")}


def test_equal_id_does_not_join_different_names_without_a_question():
    files = {"list.csv": "Name,Student number\nAda Lovelace,774411", "Bo Ek 774411.txt": "Two"}
    assert get_questions(files, answers={"same": "join"}) == {"id: 774411": ["apart", "join"]}
    assert [text for _, text in get_learner_texts(files, answers={"id": "apart"}).values()] == ["", "Two"]
    assert get_learner_texts(files, answers={"id": "join"}) == {"Ada Lovelace": ("774411", "Two")}
