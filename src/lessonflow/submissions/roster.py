"""The assignment of a class's submissions to learners."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os.path import splitext
from typing import Any

from lessonflow.errors import FileError, format_suggestion
from lessonflow.files.content import Content, join_notes
from lessonflow.files.unique_names import UniqueNames
from lessonflow.languages import Phrase
from lessonflow.submissions.decisions import DecisionContext, parse_decisions
from lessonflow.submissions.layouts import resolve_layout
from lessonflow.submissions.learners import Submission
from lessonflow.submissions.matching import match_learners
from lessonflow.submissions.owners import (
    create_directory_submission,
    create_file_submissions,
    find_learner_directories,
    parse_lms_path,
)
from lessonflow.submissions.tables import ClassTable, read_tables


class Roster:
    """The learners and their submissions. It depends only on `files` and `decisions`, and reads nothing from disk.

    Attributes:
        pupils: The learners, each with a `name`, `id`, `text` and `problem`.
        tables: The columns that are used in each table, with the number of each one's question in `questions`.
        left_out: The excluded files, sheets and rows, each with a `key` and a `reason`.
    """

    def __init__(self, files: Sequence[Content], decisions: Mapping[str, Any] | None = None) -> None:
        self._context = context = DecisionContext(parse_decisions(decisions or {}))
        self.files = _deduplicate_files(files)
        self.decisions = context.decisions.model_dump(exclude_defaults=True)
        self.tables: list[ClassTable] = []
        self.pupils = match_learners(resolve_layout(self._collect_submissions(), context), context)
        self.left_out = context.exclusions
        self.answered_questions = [question for question in context.questions.values() if question.answer]
        self.questions = [question for question in context.questions.values() if not question.answer]
        """The questions that must be answered before grading, each with a `key`, `text` and `options`."""

    def _collect_submissions(self) -> list[Submission]:
        context = self._context
        known_owners = context.decisions.learners
        directories = find_learner_directories([file for file in self.files if file.name not in known_owners], context)
        files = [file for file in self.files if not context.apply_exclusion(file.name)]
        submissions_by_file: dict[Content, list[Submission]] = {}
        for file in files:
            if file.name in known_owners:
                name, identifier = known_owners[file.name]
                group = f"known {identifier or name}"
                submissions_by_file[file] = [Submission(file.name, file, name, identifier, group, is_owner_known=True)]
                continue
            path_submission = parse_lms_path(file) or (
                create_directory_submission(file, directories[file.name]) if file.name in directories else None
            )
            if file.sheets and (not path_submission or file.name in context.decisions.tables):
                tables, rows = read_tables(file, context)
                self.tables += tables
                if rows is not None:
                    submissions_by_file[file] = rows
                    continue
            if path_submission:
                submissions_by_file[file] = [path_submission]
        submissions_by_file |= {
            submission.file: [submission]
            for submission in create_file_submissions([file for file in files if file not in submissions_by_file])
        }
        return [submission for file in files for submission in submissions_by_file[file]]

    def find_unknown_keys(self) -> dict[str, list[str]]:
        """Return, by decision type, the keys that refer to no submission, table or learner."""
        decisions, known_keys = self._context.decisions, self._collect_keys()
        names, tables = {learner.name for learner in self.pupils}, {table.key for table in self.tables}
        unknown_keys = {
            "tables": [key for key in decisions.tables if key not in tables and key not in known_keys],
            "learners": [key for key in decisions.learners if key not in known_keys],
            "owners": [key for key in decisions.owners if key not in known_keys],
            "leave_out": [key for key in decisions.leave_out if key not in known_keys],
            "replace": [name for name, keys in decisions.replace.items() if not known_keys.issuperset(keys)],
            "names": [name for name in decisions.names if name not in self._context.detected_names],
            # A confirmation must not carry over to another table with the same name.
            "answers": [
                key
                for key in decisions.answers
                if key.startswith("columns: ") and key.partition(": ")[2] not in known_keys
            ],
            "ids": [name for name in decisions.ids if name not in names],
        }
        return {decision_type: keys for decision_type, keys in unknown_keys.items() if keys}

    def _collect_keys(self) -> set[str]:
        submission_keys = (submission.key for learner in self.pupils for submission in learner.submissions)
        return {
            *submission_keys,
            *self._context.excludable_keys,
            *(entry.key for entry in self.left_out),
            *(table.key for table in self.tables),
        } | {file.name for file in self.files}

    def check(self) -> None:
        """Check that the submissions are ready for grading.

        Raises:
            FileError: A decision has an unknown key, a question is unanswered, or all submissions are blank.
        """
        for decision_type, (key, *_) in self.find_unknown_keys().items():
            hint = format_suggestion(
                key,
                [learner.name for learner in self.pupils]
                if decision_type in ("ids", "names")
                else self._collect_keys(),
            )
            raise FileError(f'The decision "{decision_type}" about "{key}" refers to nothing that was submitted.{hint}')
        if self.questions:
            question_lines = [
                Phrase(
                    "work.question",
                    text=question.text,
                    key=_quote_string(question.key),
                    options=", ".join(map(_quote_string, question.options)),
                )
                for question in self.questions[:20]
            ]
            raise FileError(Phrase("work.unanswered", count=len(self.questions), questions=question_lines))
        if all(learner.is_blank for learner in self.pupils):
            problems = join_notes(
                submission.problem for learner in self.pupils[:20] for submission in learner.submissions
            )
            raise FileError(join_notes([Phrase("work.nothing"), problems]))

    def to_records(self, language: str = "en") -> list[dict[str, Any]]:
        return [learner.to_record(language) for learner in self.pupils]

    def __repr__(self) -> str:
        learner_lines = (
            " | ".join(
                filter(None, (learner.name, learner.id, *(item.key for item in learner.submissions), learner.problem))
            )
            for learner in self.pupils
        )
        exclusion_lines = (f"Left out: {entry.key}. {entry.reason}" for entry in self.left_out)
        question_lines = (f"{question.key!r}: {question.text} {list(question.options)}" for question in self.questions)
        table_lines = (
            f"{table.key}: name {table.name}, id {table.id!r}, questions {table.questions}" for table in self.tables
        )
        return (
            "\n".join([*table_lines, *learner_lines, *exclusion_lines, *question_lines]) or "No files were submitted."
        )


def _quote_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _deduplicate_files(files: Sequence[Content]) -> list[Content]:
    """Drop files with the same name and content, and number other files with the same name."""
    remaining = {(file.name, file.digest): file for file in reversed(files)}
    unique_names, unique_files = UniqueNames(), []
    for file in files:
        if remaining.pop((file.name, file.digest), None):
            name = unique_names.reserve_name(*splitext(file.name))  # noqa: PTH122
            unique_files.append(file if name == file.name else replace(file, name=name))
    return unique_files
