"""Actions and views for the roster of a `submissions` field, and the teacher's corrections to it."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from pathlib import PurePosixPath
from typing import Any

from lessonflow.chat.protocol import View, action
from lessonflow.errors import RunError
from lessonflow.languages import Phrase, translate
from lessonflow.submissions import Roster, RosterLearner, Submissions
from lessonflow.submissions.decisions import RosterQuestion

DecisionChanges = Mapping[str, Mapping[str, Any]]
"""Decisions to set, by decision type and key. A value of None removes the decision."""


class RosterLearnerView(View):
    name: str
    id: str
    problem: str
    submissions: list[str]


class RosterQuestionView(View):
    key: str
    kind: str
    text: str
    options: list[tuple[str, str]]
    answer: str | None


class RosterTableView(View):
    key: str
    header_row: int
    is_header_explicit: bool
    columns: list[tuple[str, str]]
    """Each column's name and first non-empty value."""
    name: list[str]
    id: str
    questions: list[tuple[str, str]]
    """Each answer column's name and question number."""
    typed_questions: list[tuple[str, str]]
    """Those of `questions` that the teacher has entered. The others are renumbered when a column's role changes."""
    is_own_file: bool


class ExclusionView(View):
    key: str
    text: str
    reason: str


class RosterView(View):
    file_count: int
    learners: list[RosterLearnerView]
    questions: list[RosterQuestionView]
    tables: list[RosterTableView]
    left_out: list[ExclusionView]


class RosterActions:
    """Each action that changes a roster returns the updated view."""

    def __init__(
        self,
        get_submissions: Callable[[str], Submissions],
        save_decisions: Callable[[str, dict[str, Any]], None],
        get_language: Callable[[], str],
        wait_until_restored: Callable[[], Awaitable[None]],
    ) -> None:
        """`get_submissions` and `save_decisions` access a field of the open form, by its name."""
        self._get_submissions, self._save_decisions, self._get_language = get_submissions, save_decisions, get_language
        self._wait_until_restored = wait_until_restored
        self._update_lock = asyncio.Lock()

    def get_decisions(self, field: str) -> dict[str, Any]:
        """Return the decisions of `field`, without those that refer to removed files."""
        return _remove_stale_decisions(self._get_submissions(field).roster()).decisions

    async def _update_roster(
        self, field: str, build_changes: Callable[[Roster], DecisionChanges] | None = None
    ) -> Roster:
        def build_roster(submissions: Submissions) -> Roster:
            roster = submissions.roster()
            return _remove_stale_decisions(_apply_changes(roster, build_changes(roster)) if build_changes else roster)

        # After a restart, a file that is still being read must not be treated as removed.
        await self._wait_until_restored()
        async with self._update_lock:
            roster = await asyncio.to_thread(build_roster, self._get_submissions(field))
            self._save_decisions(field, roster.decisions)
            return roster

    async def _update_and_render(
        self, field: str, build_changes: Callable[[Roster], DecisionChanges] | None = None
    ) -> RosterView:
        return await asyncio.to_thread(
            _build_view, await self._update_roster(field, build_changes), self._get_language()
        )

    @action
    async def _get_roster(self, field: str) -> RosterView:
        return await self._update_and_render(field)

    @action
    async def _apply_roster_decisions(self, field: str, changes: DecisionChanges) -> RosterView:
        return await self._update_and_render(field, lambda _: changes)

    @action
    async def _rename_roster_learner(self, field: str, name: str, new_name: str) -> RosterView:
        def build_changes(roster: Roster) -> DecisionChanges:
            names, owners, ids, replacements = (
                roster.decisions.get(decision_type, {}) for decision_type in ("names", "owners", "ids", "replace")
            )
            return {
                "names": {
                    detected_name: new_name
                    for detected_name, current_name in ({name: name} | names).items()
                    if current_name == name
                },
                "owners": {key: new_name for key, owner in owners.items() if owner == name},
                "ids": {name: None, new_name: ids.get(name, ids.get(new_name))},
                "replace": {name: None, new_name: replacements.get(name, replacements.get(new_name))},
            }

        return await self._update_and_render(field, build_changes)

    @action
    async def _replace_submissions(self, field: str, name: str, file_count: int) -> RosterView:
        """Replace a learner's submissions with the files that were added after the first `file_count`."""

        def build_changes(roster: Roster) -> DecisionChanges:
            if not (new_files := roster.files[file_count:]):
                raise RunError(Phrase("roster.nothingNew"))
            previous_learner = _get_learner(Roster(roster.files[:file_count], roster.decisions), name)
            return {
                "owners": {file.name: name for file in new_files},
                "tables": {file.name: {"use": "file"} for file in new_files if file.sheets},
                "leave_out": {submission.key: True for submission in previous_learner.submissions},
                "ids": {name: previous_learner.id or None},
            }

        return await self._update_and_render(field, build_changes)

    @action
    async def _get_submission_text(self, field: str, name: str) -> str:
        """Return the redacted text that is sent to the model."""
        return _get_learner(await self._update_roster(field), name).text

    @action
    async def _get_submission_original(self, field: str, name: str, key: str) -> tuple[str, str]:
        """Return the file's name, and its bytes in base64."""
        for submission in _get_learner(await self._update_roster(field), name).submissions:
            if submission.key == key and (original := submission.file.original):
                return PurePosixPath(submission.file.name).name, original.text.partition(",")[2]
        raise RunError(Phrase("roster.gone", name=key))


def _get_learner(roster: Roster, name: str) -> RosterLearner:
    if matching_learner := next((learner for learner in roster.pupils if learner.name == name), None):
        return matching_learner
    raise RunError(Phrase("roster.gone", name=name))


def _apply_changes(roster: Roster, changes: DecisionChanges) -> Roster:
    merged = {
        decision_type: {**roster.decisions.get(decision_type, {}), **changes.get(decision_type, {})}
        for decision_type in {*roster.decisions, *changes}
    }
    decisions = {
        decision_type: {key: value for key, value in entries.items() if value is not None}
        for decision_type, entries in merged.items()
    }
    return Roster(roster.files, decisions)


def _remove_stale_decisions(roster: Roster) -> Roster:
    while stale := roster.find_unknown_keys():
        roster = _apply_changes(roster, {decision_type: dict.fromkeys(keys) for decision_type, keys in stale.items()})
    return roster


def _build_view(roster: Roster, language: str) -> RosterView:
    def build_question_view(question: RosterQuestion) -> RosterQuestionView:
        options = [(value, translate(label, language)) for value, label in question.options.items()]
        return RosterQuestionView(
            question.key, question.kind, translate(question.text, language), options, question.answer
        )

    table_decisions = roster.decisions.get("tables", {})
    return RosterView(
        len(roster.files),
        [
            RosterLearnerView(
                learner.name,
                learner.id,
                translate(learner.problem, language),
                [submission.key for submission in learner.submissions],
            )
            for learner in roster.pupils
        ],
        list(map(build_question_view, (*roster.questions, *roster.answered_questions))),
        [
            RosterTableView(
                table.key,
                table.header_row,
                table.header_row == 0 or "header_row" in table_decisions.get(table.key, {}),
                list(table.examples.items()),
                table.name,
                table.id,
                list(table.questions.items()),
                list(table_decisions.get(table.key, {}).get("questions", {}).items()),
                table.use == "file",
            )
            for table in roster.tables
        ],
        [ExclusionView(entry.key, entry.text, translate(entry.reason, language)) for entry in roster.left_out],
    )
