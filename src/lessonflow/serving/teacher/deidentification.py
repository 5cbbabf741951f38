"""The export for research: only learners who have consented, under new ids, with no names, times, flags or files."""

import re
import secrets
from collections.abc import Iterable, Sequence
from typing import Any

from lessonflow.engine import UNREAD, RunSnapshot, Store, StoredRun, lacks_consent, select_first_attempts
from lessonflow.errors import RunError
from lessonflow.files.export import export_workbook, export_zip
from lessonflow.languages import Phrase
from lessonflow.serving.records.learners import Member
from lessonflow.serving.teacher.class_manager import LearnerRow
from lessonflow.serving.teacher.export import (
    ClassRows,
    build_chat_columns,
    iter_chats,
    list_mark_columns,
    list_response_columns,
)
from lessonflow.serving.teacher.hand_ins import list_uploaded_files
from lessonflow.serving.teacher.tables import Row

_CONTACT = r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|\+\d\d(?:[ -]?\d){7,12}"
_NOTES = """Learners included: {included_count}. Left out, as they have not consented: {excluded_count}.
{consent_note}
Learner ids are random, and differ in each export. Times are seconds since the attempt's first message.
The class's names, participant ids, personal codes, file names, e-mail addresses and phone numbers with a country
code are replaced in every text. Flags, flagged messages and original files are left out. The text of
a form's file is in its state column.
Free text can still identify a person, for example by a nickname or a place. Read it before you share it.
"""
type _Chat = tuple[LearnerRow, StoredRun, RunSnapshot]


class _Redactor:
    """Replaces every occurrence of an identifier, also where a name is an ordinary word."""

    def __init__(self, members: Iterable[Member], file_names: Iterable[str]) -> None:
        members = list(members)
        words = {word for member in members for word in re.findall(r"[^\W\d_]{2,}", member.name)}
        ids = {text for member in members for text in (member.code, member.learner) if text}
        # A participant id such as "7" cannot be told from an answer.
        ids |= {member.participant for member in members if not re.fullmatch(r"\d{0,4}", member.participant)}
        patterns = {"contact": _CONTACT, "file": _join(file_names), "id": _join(ids), "name": f"(?:{_join(words)})s?"}
        groups = "|".join(f"(?P<{label}>{pattern})" for label, pattern in patterns.items())
        self._pattern = re.compile(rf"(?<![^\W_])(?:{groups})(?![^\W\d_])", re.IGNORECASE)

    def redact(self, value: Any) -> Any:
        if isinstance(value, str):
            return self._pattern.sub(lambda match: f"[{match.lastgroup}]", value)
        if isinstance(value, dict):
            return {key: self.redact(item) for key, item in value.items()}
        return list(map(self.redact, value)) if isinstance(value, list) else value

    def redact_columns(self, columns: Row) -> Row:
        """Only these columns can hold a learner's words."""
        is_text = re.compile(r"state\.|text|question|answers|feedback").match
        return {key: self.redact(value) if is_text(key) else value for key, value in columns.items()}


def _join(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(texts, key=len, reverse=True))) or "(?!)"


def _select_consenting(members: Sequence[Member], chats: Sequence[_Chat]) -> tuple[set[str], bool]:
    """Return the learners to include, and whether the class was asked. The teacher's record overrides an answer."""
    answers: dict[str, bool] = {}
    is_asked = any(member.consent for member in members)
    for row, _, snapshot in sorted(chats, key=lambda chat: (not chat[1].hidden, chat[1].updated)):
        if lacks_consent(snapshot) or snapshot.memory.get("consent") is True:
            is_asked, answers[row.member.learner] = True, not lacks_consent(snapshot)
    return {
        member.learner
        for member in members
        if (answers.get(member.learner, not is_asked) if member.consent is None else member.consent)
    }, is_asked


def export_deidentified(store: Store, members: Sequence[Member], rows: ClassRows) -> bytes:
    """`members` are all of the class's learners, as one may have named another who is left out."""
    chats = [(row, run, snapshot) for row, _, run, snapshot in iter_chats(store, rows) if run.attempt]
    consenting_ids, is_asked = _select_consenting(members, chats)
    active_ids = {row.member.learner for row, _, _ in chats}
    if not (pseudonyms := {learner: secrets.token_hex(5) for learner in active_ids & consenting_ids}):
        raise RunError(Phrase("class.noConsent"))
    redactor = _Redactor(members, {file.name for *_, snapshot in chats for file in list_uploaded_files(snapshot)})
    first_ids = {run.id for run, _ in select_first_attempts((run, snapshot) for _, run, snapshot in chats)}
    sheets: dict[str, list[Row]] = {"Attempts": [], "Responses": [], "Messages": [], "Marks": []}

    def add_rows(title: str, row: LearnerRow, entries: Iterable[Row]) -> None:
        if pseudonym := pseudonyms.get(row.member.learner):
            sheets[title] += [{"learner": pseudonym} | redactor.redact_columns(columns) for columns in entries]

    for row, run, snapshot in chats:
        key = {"assignment": run.assignment, "attempt": run.attempt}
        flagged_ids = {flag.message_id for flag in row.class_flags if flag.name != UNREAD or flag.is_urgent}
        add_rows("Attempts", row, [key | {"first_scored": run.id in first_ids} | build_chat_columns(run, snapshot)])
        add_rows("Responses", row, (key | columns for columns in list_response_columns(snapshot)))
        add_rows("Messages", row, (key | columns for columns in _list_message_columns(snapshot, flagged_ids)))
    for row in (row for assignment_rows in rows.values() for row in assignment_rows):
        add_rows("Marks", row, list_mark_columns(row))
    # Sorted by the random id, because the teacher's order is by name.
    workbook = {title: sorted(sheet, key=lambda row: row["learner"]) for title, sheet in sheets.items() if sheet}
    notes = _NOTES.format(
        included_count=len(pseudonyms),
        excluded_count=len(active_ids) - len(pseudonyms),
        consent_note="Consent is as recorded in lessonflow." if is_asked else "This class was not asked for consent.",
    )
    return export_zip([("class.xlsx", export_workbook(workbook)), ("README.txt", notes)])


def _list_message_columns(snapshot: RunSnapshot, flagged_ids: set[str]) -> list[Row]:
    """Omits each flagged message and the watch's reply to it, which is the message that no step wrote."""
    messages = snapshot.messages
    return [
        {"seconds": round(message.timestamp - messages[0].timestamp), "role": message.role}
        | {"node": message.node, "text": message.text}
        for message in messages
        if message.id not in flagged_ids and (message.role == "user" or message.step is not None)
    ]
