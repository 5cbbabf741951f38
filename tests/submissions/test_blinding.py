"""Redacting a learner's identity."""

import pytest

from support.rosters import get_learner_texts


@pytest.mark.parametrize(
    ("name", "original", "expected"),
    [
        (
            "Ada Lovelace",
            "LOVELACE, Ada\nI, Ada, think so.\nada.l@s.example",
            "[name]\nI, [name], think so.\n[address]",
        ),
        ("essay", "Name: Ada Lovelace Class: 7B\nAda's lever", "Name: [name] Class: 7B\nAda's lever"),
        ("soren", "Navn: Søren Ek\nJa.\nSøren", "Navn: [name]\nJa.\n[name]"),
        ("Will Newton", "Will it move? Newton says it will.\nWill", "Will it move? Newton says it will.\n[name]"),
        ("pupil07", "Name: Bo Ek\nBo Ek says yes", "Name: [name]\n[name] says yes"),
        ("Levers", "Levers lift. Write to info@s.example", "Levers lift. Write to info@s.example"),
        ("Henry Smith", "Henry VIII broke with Rome", "Henry VIII broke with Rome"),
        ("Juliet Fox", "He thinks that he has lost Juliet.", "He thinks that he has lost Juliet."),
        ("Ada Lovelace", "It turns. - Ada", "It turns. - [name]"),
        ("Ada Lovelace", "Name: Sodium Chloride", "Name: Sodium Chloride"),
    ],
)
def test_learner_name_is_redacted_without_changing_the_answer(name, original, expected):
    assert [text for _, text in get_learner_texts({f"{name}.txt": original}).values()] == [expected]


def test_name_in_a_cell_is_redacted_unless_it_is_the_answer():
    files = {"a.csv": "name,id,Q1,Q2\nAda Ek,s12345,Ada,Ada Ek (s12345) says no"}
    assert get_learner_texts(files)["Ada Ek"][1] == "Q1\nAda\n\nQ2\n[name] ([id]) says no"
