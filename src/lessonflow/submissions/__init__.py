"""Convert a class's submissions, as exported by a school's system, to one record per learner."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os.path import splitext
from typing import Any, Self

from lessonflow.files.content import Content
from lessonflow.files.unique_names import UniqueNames
from lessonflow.submissions.learners import RosterLearner, is_submission_record
from lessonflow.submissions.roster import Roster
from lessonflow.submissions.splitting import WorkPart, check_columns, find_unassigned_images, split_test, split_work
from lessonflow.submissions.unpacking import (
    SubmissionSource,
    read_sources,
    read_submission_files,
    validate_submission_size,
)

__all__ = [
    "Roster",
    "RosterLearner",
    "Submissions",
    "WorkPart",
    "check_columns",
    "find_unassigned_images",
    "is_submission_record",
    "read_submission_files",
    "resolve_roster",
    "split_test",
    "split_work",
    "validate_submission_size",
]


@dataclass(frozen=True)
class Submissions:
    """The value of a `submissions` field: a class's files, and the teacher's decisions about them.

    Args:
        files: One or more paths of files, directories, zip archives or tables, or files from the `Library`.
        decisions: Answers to the roster's questions and corrections to it, under the keys `answers`, `tables`,
            `names`, `ids`, `owners`, `replace` and `leave_out`.
    """

    files: SubmissionSource | Sequence[SubmissionSource]
    decisions: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_learners(cls, learners: Iterable[tuple[str, str, Iterable[tuple[str, bytes]]]]) -> Self:
        """Create submissions whose owners are known, so that nothing is inferred and no question is asked.

        Args:
            learners: Each learner's name, unique ID, and the name and bytes of each of their files.

        Returns:
            The submissions. A learner without files is listed as blank.
        """
        files, owners = [], {}
        for number, (name, identifier, uploads) in enumerate(learners, 1):
            contents = [content for upload in uploads for content in read_submission_files(*upload)]
            unique_names = UniqueNames()
            for content in contents or [Content("-", [("", "")])]:
                key = f"{number}/{unique_names.reserve_name(*splitext(content.name))}"  # noqa: PTH122
                files.append(replace(content, name=key))
                owners[key] = (name, identifier)
        return cls(files, {"learners": owners})

    def roster(self) -> Roster:
        """Read the files and assign them to learners.

        Returns:
            The roster, with its `pupils`, `tables`, `left_out` and `questions`. An unreadable file does not raise an
            error: it is reported in its learner's `problem`.

        Raises:
            FileError: A path does not exist, the files exceed a limit, or `decisions` is invalid.
        """
        return Roster(read_sources(self.files), self.decisions)


def resolve_roster(value: Submissions | Roster | SubmissionSource | Sequence[SubmissionSource]) -> Roster:
    if isinstance(value, Roster):
        return value
    return (value if isinstance(value, Submissions) else Submissions(value)).roster()
