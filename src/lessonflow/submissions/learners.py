"""A submission, and a learner with their submissions."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, Literal, NamedTuple

from lessonflow.files.blobs import Blob, compute_digest
from lessonflow.files.content import Content, join_notes
from lessonflow.files.limits import MAX_IMAGES
from lessonflow.languages import Phrase, translate
from lessonflow.submissions.blinding import IdentityRedactor
from lessonflow.submissions.names import find_labelled_name, is_probable_name, normalize_word, tokenize_name

_LINKS_ONLY = re.compile(r"(https?://\S+[\s,;]*)+")


class LmsIdentity(NamedTuple):
    """How a learning management system identifies a learner in its own export."""

    platform: Literal["moodle", "canvas"]
    id: str
    name: str
    worksheet: str | None = None
    """The digest of the original of Moodle's grading worksheet, if one was handed in."""


@dataclass(frozen=True, eq=False)
class Submission:
    """One file, or one row of a table."""

    key: str
    file: Content
    name: str
    id: str = ""
    group: str = ""
    """Shared by the files that are known to belong to one learner."""
    is_name_inferred: bool = False
    """Whether `name` was inferred from the path alone."""
    answers: dict[str, str] | None = None
    """A row's answers by heading. None for a file."""
    questions: dict[str, str] = field(default_factory=dict)
    """The question number of each of `answers`, or under "" that of the file, where it is known."""
    lms: LmsIdentity | None = None
    cells: Sequence[str] = ()
    """All cells of a row."""
    note: str = ""
    """What could not be read in a row."""
    is_owner_known: bool = False
    """Whether the caller has given the owner, so that nothing is inferred from the path."""

    @property
    def texts(self) -> list[str]:
        return [self.file.text] if self.answers is None else list(self.answers.values())

    @property
    def images(self) -> list[Blob]:
        return list(self.file.pictures) if self.answers is None else []

    @property
    def is_blank(self) -> bool:
        return not any(self.texts)

    @property
    def problem(self) -> str:
        link_note = Phrase("work.onlyLink") if any(map(_LINKS_ONLY.fullmatch, self.texts)) else ""
        if self.answers is not None:
            return join_notes([self.note, link_note])
        note, file_name = join_notes([self.file.note, link_note]), PurePosixPath(self.key).name
        return self.file.problem or (note and Phrase("file.named", name=f"{file_name}:", complaint=note))


@dataclass(eq=False)
class RosterLearner:
    """A learner in a `Roster`.

    Attributes:
        name: The name, unique within the roster.
        id: The email address, or else the learner's number, or an empty string.
    """

    name: str
    submissions: list[Submission] = field(default_factory=list)
    id: str = ""
    lms: LmsIdentity | None = None

    @property
    def is_blank(self) -> bool:
        return all(submission.is_blank for submission in self.submissions)

    @property
    def images(self) -> list[Blob]:
        return [image for submission in self.submissions for image in submission.images]

    @property
    def problem(self) -> str:
        """Why the work is blank, unreadable or not fully read, or an empty string."""
        problems = [submission.problem for submission in self.submissions]
        if len(self.images) > MAX_IMAGES:
            problems.append(Phrase("file.picturesUnread", count=len(self.images) - MAX_IMAGES))
        return join_notes(problems) or (Phrase("work.blank") if self.is_blank else "")

    @property
    def text(self) -> str:
        """The text that is sent to the model, with the learner's identity redacted."""
        return _join_answers(list(self._iter_redacted_answers()))

    def _iter_redacted_answers(self) -> Iterator[list[dict[str, str]]]:
        """Yield the answers in each submission that is not blank."""
        # A row without a name is named by its key, whose words must not be redacted.
        names = [self.name, *(submission.name for submission in self.submissions)]
        names = [name for name in names if not re.search(r", row \d+", name)]
        normalized_names = normalize_word("".join(names))
        labelled_names = [
            find_labelled_name(submission.file.text) for submission in self.submissions if submission.answers is None
        ]
        # If the learner's name is known, an unrelated "Name: Sodium Chloride" is an answer.
        if any(map(is_probable_name, names)):
            labelled_names = [
                name for name in labelled_names if any(word in normalized_names for word in tokenize_name(name))
            ]
        labelled_names = list(filter(None, labelled_names))
        is_name_certain = any(
            not submission.is_name_inferred or submission.name != self.name for submission in self.submissions
        ) or bool(labelled_names)
        redact = IdentityRedactor(
            [*names, *labelled_names], [self.id, *(submission.id for submission in self.submissions)], is_name_certain
        )
        image_offset = 0
        for submission in self.submissions:
            if submission.is_blank:
                continue
            if submission.answers is None:
                table, texts = "", {"": _offset_image_placeholders(redact(submission.file.text), image_offset)}
                image_offset += len(submission.images)
            else:
                table = submission.key.rpartition(", row ")[0]
                texts = {heading: redact(text, True) for heading, text in submission.answers.items()}
            yield [
                {"question": submission.questions.get(heading, ""), "table": table, "heading": heading, "text": text}
                for heading, text in texts.items()
            ]

    def _compute_source_digest(self) -> str:
        """Unlike the redacted text, the result does not change with the learner's name or ID."""
        texts = [submission.answers or submission.texts for submission in self.submissions if not submission.is_blank]
        return compute_digest(json.dumps([texts, [image.digest for image in self.images]]))

    def to_record(self, language: str = "en") -> dict[str, Any]:
        """Return the record that represents this learner in a run's state."""
        files = dict.fromkeys(submission.file for submission in self.submissions)
        answers_by_submission = list(self._iter_redacted_answers())
        answers = [answer for answers in answers_by_submission for answer in answers]
        record: dict[str, Any] = {
            "name": self.name,
            "id": self.id,
            "text": _join_answers(answers_by_submission),
            "source_digest": self._compute_source_digest(),
            "problem": translate(self.problem, language),
            "pictures": [image.digest for image in self.images[:MAX_IMAGES]],
            "originals": [
                {"name": PurePosixPath(file.name).name, "digest": file.original.digest}
                for file in files
                if file.original
            ],
        }
        if any(answer["question"] for answer in answers):
            record["answers"] = answers
        if self.lms:
            record["lms"] = {key: value for key, value in self.lms._asdict().items() if value is not None}
        return record


def _join_answers(answers_by_submission: Sequence[Sequence[dict[str, str]]]) -> str:
    texts = [
        "\n\n".join(f"{answer['heading']}\n{answer['text'] or '[no answer]'}".removeprefix("\n") for answer in answers)
        for answers in answers_by_submission
    ]
    return (
        "\n\n".join(f"[part {number}]\n{text}" for number, text in enumerate(texts, 1)) if texts[1:] else "".join(texts)
    )


def _offset_image_placeholders(text: str, offset: int) -> str:
    return re.sub(r"\[picture (\d{1,3})\]", lambda match: f"[picture {int(match[1]) + offset}]", text)


def is_submission_record(item: Any) -> bool:
    return isinstance(item, dict) and {"name", "id", "text", "problem"} <= item.keys()
