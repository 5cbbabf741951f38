"""Answering a roster's questions in the terminal."""

from pathlib import Path

import lessonflow as lf
from lessonflow.terminal.roster import prompt_roster_decisions


def test_columns_are_changed_and_confirmed():
    Path("7b.csv").write_text("Name,Who sits next to you?,Why?\nAda,Bo,So")
    lines, notices = iter(["yes", "2", "", "-", "3A", "1"]), []
    submissions = prompt_roster_decisions(lf.Submissions("7b.csv"), "en", lambda _: next(lines), notices.append)
    roster = submissions.roster()
    assert (roster.questions, roster.tables[0].questions, roster.pupils[0].text) == ([], {"Why?": "3a"}, "Why?\nSo")
    assert "- Who sits next to you? → Not used\n- Why? → Question 3a" in notices[-2]
