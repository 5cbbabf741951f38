"""Ask a roster's questions in the terminal."""

from collections.abc import Callable
from typing import Any

from lessonflow.errors import FileError
from lessonflow.languages import format_phrase, translate
from lessonflow.submissions import Roster, Submissions
from lessonflow.submissions.decisions import RosterQuestion
from lessonflow.submissions.tables import ClassTable

_CHANGE_COLUMNS = "change"
_NAME, _ID, _WHOLE_WORK, _UNUSED = "name", "id", "*", "-"


def prompt_roster_decisions(
    submissions: Submissions, language: str, read_line: Callable[[str], str], print_notice: Callable[[str], None]
) -> Submissions:
    """Return `submissions` with an answer to each question. Columns that were confirmed before are shown again."""
    try:
        roster = submissions.roster()
    except FileError:
        return submissions  # The form reports the error, and keeps its other answers.

    def merge_decisions(**changes: dict[str, Any]) -> Roster:
        merged = {name: roster.decisions.get(name, {}) | entries for name, entries in changes.items()}
        return Roster(roster.files, roster.decisions | merged)

    pending = [question for question in roster.answered_questions if question.kind == "columns"]
    while question := pending.pop() if pending else next(iter(roster.questions), None):
        answer = _prompt_option(question, language, read_line, print_notice)
        if answer == _CHANGE_COLUMNS:
            table = next(table for table in roster.tables if table.key == question.subject)
            print_notice(format_phrase(language, "terminal.columnRoles"))
            previous = roster.decisions.get("tables", {}).get(table.key, {})
            decisions = previous | _prompt_columns(table, read_line) | {"is_draft": True}
            roster = merge_decisions(tables={table.key: decisions}, answers={question.key: ""})
        else:
            roster = merge_decisions(answers={question.key: answer})
    print_notice(format_phrase(language, "roster.learners", count=len(roster.pupils)))
    for entry in roster.left_out:
        print_notice(
            format_phrase(language, "form.leftOut", reason=f"{entry.key}. {translate(entry.reason, language)}")
        )
    return Submissions(roster.files, roster.decisions)


def _prompt_option(
    question: RosterQuestion, language: str, read_line: Callable[[str], str], print_notice: Callable[[str], None]
) -> str:
    labels = {value: translate(label, language) for value, label in question.options.items()}
    if question.kind == "columns":
        labels[_CHANGE_COLUMNS] = format_phrase(language, "terminal.changeColumns")
    values = {str(number): value for number, value in enumerate(labels, 1)}
    print_notice("\n".join([translate(question.text, language), *(f"{key}. {labels[values[key]]}" for key in values)]))
    while (number := read_line(f"({' / '.join(values)}) ").rstrip(".")) not in values:
        pass
    return values[number]


def _prompt_columns(table: ClassTable, read_line: Callable[[str], str]) -> dict[str, Any]:
    roles = dict.fromkeys(table.examples, _UNUSED) | dict.fromkeys(table.name, _NAME)
    roles |= {column: number or _WHOLE_WORK for column, number in table.questions.items()}
    roles |= {table.id: _ID} if table.id else {}
    roles = {column: read_line(f"{column[:80]} [{role}] ").casefold() or role for column, role in roles.items()}
    questions = {
        column: role.removeprefix(_WHOLE_WORK) for column, role in roles.items() if role not in (_NAME, _ID, _UNUSED)
    }
    return {
        "name": [column for column, role in roles.items() if role == _NAME],
        "id": next((column for column, role in roles.items() if role == _ID), ""),
        "answers": list(questions),
        "questions": questions,
    }
