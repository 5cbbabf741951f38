"""The roster's actions, called as the browser calls them."""

import asyncio
import base64

import pytest

import lessonflow as lf
from lessonflow.chat.protocol import find_action, to_plain
from lessonflow.chat.roster import RosterActions
from lessonflow.submissions import read_submission_files


class RosterClient:
    def __init__(self):
        self.files, self.decisions = [], {}
        self.rosters = RosterActions(
            lambda _: lf.Submissions(self.files, self.decisions),
            self.save_decisions,
            lambda: "da",
            self.wait_until_restored,
        )
        self.pending_files = []

    async def wait_until_restored(self):
        self.files += self.pending_files
        self.pending_files = []

    def save_decisions(self, field, decisions):
        self.decisions = decisions

    def upload_file(self, name, text):
        self.files += read_submission_files(name, text.encode())

    def call_action(self, action, *arguments):
        return to_plain(asyncio.run(find_action([self.rosters], action)("work", *arguments)))

    def get_learners(self, action="_get_roster", *arguments):
        return {
            learner["name"]: (learner["id"], learner["submissions"])
            for learner in self.call_action(action, *arguments)["learners"]
        }


@pytest.fixture
def client():
    client = RosterClient()
    client.upload_file("7b.csv", "name,id,answer\nAda,1,Yes\nBo,2,")
    return client


def test_problems_are_translated_to_the_workflow_language(client):
    assert [learner["problem"] for learner in client.call_action("_get_roster")["learners"]] == [
        "",
        "Der er ikke afleveret nogen svar.",
    ]


def test_repeated_rename_keeps_the_learner_decisions(client):
    client.upload_file("Cy.txt", "More")
    client.call_action("_apply_roster_decisions", {"ids": {"Ada": "9"}, "owners": {"Cy.txt": "Ada"}})
    client.call_action("_rename_roster_learner", "Ada", "Ada L")
    learners = client.get_learners("_rename_roster_learner", "Ada L", "Ada Lovelace")
    assert learners == {"Ada Lovelace": ("9", ["7b.csv, row 2", "Cy.txt"]), "Bo": ("2", ["7b.csv, row 3"])}
    assert list(client.get_learners("_rename_roster_learner", "Bo", "Ada Lovelace")) == ["Ada Lovelace"]


def test_replacement_keeps_the_learner_name_and_id(client):
    with pytest.raises(lf.RunError, match="nothing was replaced"):
        client.call_action("_replace_submissions", "Bo", 1)
    client.upload_file("essay.txt", "Bo says no")
    assert client.get_learners("_replace_submissions", "Bo", 1)["Bo"] == ("2", ["essay.txt"])
    name, encoded = client.call_action("_get_submission_original", "Bo", "essay.txt")
    assert (name, base64.b64decode(encoded)) == ("essay.txt", b"Bo says no")
    assert client.call_action("_get_submission_text", "Ada") == "Yes"


def test_decisions_are_removed_with_their_file(client):
    client.call_action(
        "_apply_roster_decisions", {"leave_out": {"7b.csv, row 2": True}, "tables": {"7b.csv": {"id": ""}}}
    )
    client.files = []
    assert (client.rosters.get_decisions("work"), client.get_learners(), client.decisions) == ({}, {}, {})


def test_decisions_survive_while_files_are_restored_after_a_restart(client):
    client.call_action("_apply_roster_decisions", {"leave_out": {"7b.csv, row 2": True}})
    client.files, client.pending_files = [], client.files
    assert list(client.get_learners()) == ["Bo"]


def test_invalid_decision_is_not_saved(client):
    with pytest.raises(lf.FileError, match="has no row 99"):
        client.call_action("_apply_roster_decisions", {"tables": {"7b.csv": {"header_row": 99}}})
    assert list(client.get_learners()) == ["Ada", "Bo"]
