"""Inferring owners from paths. Each export is synthetic, in the layout of its system."""

import pytest

from support.rosters import build_roster, get_learner_texts, get_questions, zip_files


def test_canvas_file_names_identify_learners():
    files = {
        "lovelaceada_11_9001_essay.txt": "Ada Lovelace\nIt turns.",
        "lovelaceada_11_9002_more.txt": "More.",
        "ekbo_LATE_12_9003_my_work-1.txt": "It lifts.",
        "youngcy_13_text.html": "<h1>Levers: Cy Young</h1><p>It bends.</p>",
    }
    assert get_learner_texts({"submissions.zip": zip_files(files)}) == {
        "ekbo": ("12", "It lifts."),
        "Ada Lovelace": ("11", "[part 1]\n[name]\nIt turns.\n\n[part 2]\nMore."),
        "Cy Young": ("13", "Levers: [name]\nIt bends."),
    }


@pytest.mark.parametrize(
    "layout",
    [
        "{}.txt",
        "Levers/{} - Simple Machines.txt",
        "Levers/Simple Machines - {}.txt",
        "levers_{}_final.txt",
        "7B/{}/essay.txt",
        "{}/levers.txt",
        "Submitted files/{}/Levers/Version 1/work.txt",
        "Copy of {} (1).txt",
    ],
)
def test_name_is_extracted_from_any_path_layout(layout):
    texts = {"Ada Lovelace": "One.", "Bo van Dijk": "Two.", "Åse Ek-Holm": "Three."}
    files = {layout.format(name): text for name, text in texts.items()}
    assert get_learner_texts({"Levers-20260503T101500Z-001.zip": zip_files(files)}) == {
        name: ("", text) for name, text in texts.items()
    }


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("anna_2026_1203_essay.txt; bo_2026_1203_essay.txt", "anna; bo"),
        ("My Nguyen.txt; Anna Hand essay.txt", "My Nguyen; Anna Hand"),
        ("Ada - Simple Machines.txt; Bo - Simple Machines.txt; Cy - Simple Machines.txt", "Ada; Bo; Cy"),
        ("Class A/Ada.txt; Class A/Bo.txt; Class B/Cy.txt", "Ada; Bo; Cy"),
        ("p01/a.txt; p02/a.txt; p03/b.txt", "p01; p02; p03"),
    ],
)
def test_names_are_distinguished_from_dates_titles_and_generic_words(paths, names):
    assert list(get_learner_texts(dict.fromkeys(paths.split("; "), "Yes."))) == names.split("; ")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"anon_aB3x9_91_a.txt": "One", "anon_aB3x9_92_b.txt": "Two", "LATE_anon_12345_93_a.txt": "Three"},
            {"anon aB3x9": ("aB3x9", "[part 1]\nOne\n\n[part 2]\nTwo"), "anon 12345": ("12345", "Three")},
        ),
        (
            {"van_berg_bo12_question_55_91_a.txt": "One", "van_berg_bo12_question_56_92_b.txt": "Two"},
            {"vanbergbo": ("12", "[part 1]\nOne\n\n[part 2]\nTwo")},
        ),
        ({"ek_sren13_question_55_93_a.txt": "Søren Ek\nOne"}, {"Søren Ek": ("13", "[name]\nOne")}),
        ({"müllerjørgen_18_9005_a.txt": "Jørgen Müller\nOne"}, {"Jørgen Müller": ("18", "[name]\nOne")}),
        ({"ekrobert_14_text.html": "<h1>1: Levers: Bob Ek</h1>One"}, {"Bob Ek": ("14", "1: Levers: [name]\nOne")}),
        ({"anon_qqqqq_text.html": "<h1>Levers: Cy Young</h1>One"}, {"Cy Young": ("qqqqq", "Levers: [name]\nOne")}),
        (
            {"Default group_assignsubmission_file_a.txt": "One", "Group A_7_assignsubmission_file_a.txt": "Two"},
            {"Default group": ("", "One"), "Group A": ("7", "Two")},
        ),
    ],
)
def test_anonymous_quiz_and_group_submissions_have_one_redacted_owner(files, expected):
    assert get_learner_texts({"submissions.zip": zip_files(files)}) == expected


def test_canvas_link_page_is_reported_as_a_problem():
    page = '<h1>Levers: Cy Young</h1>It is elsewhere. <a href="https://docs.example/1">Go there</a>'
    (record,) = build_roster({"submissions.zip": zip_files({"youngcy_13_link.html": page})}).to_records()
    assert (record["name"], "only a link" in record["problem"]) == ("Cy Young", True)


@pytest.mark.parametrize("pattern", ["pupil{:02}.txt", "Pupil {}.txt", "{}.txt", "answer {}.txt", "s{}.txt", "p{}.txt"])
@pytest.mark.parametrize("directory", ["", "biology/"])
def test_each_numbered_document_is_a_separate_learner(pattern, directory):
    names = [pattern.format(number) for number in range(1, 5)]
    assert list(get_learner_texts({directory + name: "Yes." for name in names})) == [
        name.removesuffix(".txt") for name in names
    ]


def test_ambiguous_directory_produces_a_question():
    assert list(get_questions({"Simple Machines/1.txt": "One", "Simple Machines/2.txt": "Two"})) == [
        "folder: Simple Machines"
    ]
    files = {"Robin/Alex.txt": "One", "Robin/Sam.txt": "Two", "7b/Kim.txt": "Three"}
    assert get_questions(files) == {"folder: Robin": ["pupil", "class"]}
    assert list(get_learner_texts(files, answers={"folder": "pupil"})) == ["Robin", "Kim"]
    assert list(get_learner_texts(files, answers={"folder": "class"})) == ["Alex", "Sam", "Kim"]
