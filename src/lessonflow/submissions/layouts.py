"""Interpret what a path says besides its owner: the question, the version and the assignment."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePosixPath

from lessonflow.files.content import Content
from lessonflow.files.reading import is_image
from lessonflow.languages import Phrase
from lessonflow.submissions.decisions import DecisionContext
from lessonflow.submissions.labels import find_path_label, remove_path_labels
from lessonflow.submissions.learners import Submission
from lessonflow.submissions.names import tokenize_name

_VERSION = re.compile(
    r"(?i)(?<![^\W_])(?:(?:version|versie|v|attempt|forsøg|poging|revision)[ ._-]*(?P<number>\d{1,3})"
    r"|(?P<draft>draft|kladde|udkast)(?:[ _-]*(?P<draft_number>\d))?|final|endelig|definitief)(?![^\W_])"
)
_WORKING_FILES = re.compile(r"(?i)(^|/)working files/")
_QUESTION_TEXT_FILE = re.compile(r"[/_]questiontext\.(txt|pdf)$")
_MAX_ASSIGNMENT_OPTIONS = 30


def parse_version(stem: str) -> tuple[str, float]:
    """Return `stem` without its version, and a rank by which versions sort. The rank is 0 if there is no version."""
    if not (match := _VERSION.search(stem)):
        return stem, 0
    remainder = " ".join(re.findall(r"[^\W_]+", _VERSION.sub("", stem)))
    if match["draft"]:
        return remainder, int(match["draft_number"] or 0) - 10
    return remainder, int(match["number"]) if match["number"] else math.inf


def resolve_layout(submissions: Sequence[Submission], context: DecisionContext) -> list[Submission]:
    """Return the submissions to grade, in order, with the files that belong together in one group."""
    remaining = _exclude_by_reason(submissions, _find_non_answers(submissions), context)
    remaining = _exclude_by_reason(remaining, _find_earlier_versions(remaining), context)
    return _link_worksheet_rows(_assign_questions(_select_assignment(remaining, context)), context)


def _exclude_by_reason(
    submissions: Sequence[Submission], reasons: dict[Submission, Phrase], context: DecisionContext
) -> list[Submission]:
    return [
        submission
        for submission in submissions
        if submission not in reasons
        or not context.apply_exclusion(submission.key, submission.name, reasons[submission])
    ]


def _get_owner(submission: Submission) -> str:
    return " ".join(tokenize_name(submission.name))


def _select_named_files(submissions: Sequence[Submission]) -> list[Submission]:
    return [
        submission
        for submission in submissions
        if submission.answers is None and submission.name and not submission.is_owner_known
    ]


def _find_non_answers(submissions: Sequence[Submission]) -> dict[Submission, Phrase]:
    files = _select_named_files(submissions)
    has_other_files = any(not _WORKING_FILES.search(file.key) for file in files)
    return {
        file: Phrase("work.workingFile") for file in files if has_other_files and _WORKING_FILES.search(file.key)
    } | {
        file: Phrase("work.questionText")
        for file in files
        if file.group.startswith("moodle attempt") and _QUESTION_TEXT_FILE.search(file.key)
    }


def _split_path(submission: Submission) -> list[str]:
    path = PurePosixPath(submission.key)
    return [*path.parent.parts, path.stem]


def _count_shared_parts(paths: Iterable[Sequence[str]]) -> int:
    return sum(1 for _ in takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False)))


def _find_earlier_versions(submissions: Sequence[Submission]) -> dict[Submission, Phrase]:
    """Compare each learner's directories and documents whose names differ only in their version."""
    ranks = defaultdict[tuple[str, ...], dict[Submission, float]](dict)
    for file in _select_named_files(submissions):
        parts = _split_path(file)
        for depth, part in enumerate(parts[:-1] if is_image(file.key) else parts):
            remainder, rank = parse_version(part)
            ranks[_get_owner(file), file.id, *parts[:depth], " ".join(tokenize_name(remainder))][file] = rank
    earlier: dict[Submission, Phrase] = {}
    for sibling_ranks in ranks.values():
        # An unreadable last version does not displace one that can be read.
        last_rank = max((rank for file, rank in sibling_ranks.items() if not file.is_blank), default=-math.inf)
        earlier |= {file: Phrase("work.earlierVersion") for file, rank in sibling_ranks.items() if rank < last_rank}
    return earlier


def _get_assignment_path(file: Submission, shared_stems: set[str]) -> tuple[str, ...]:
    """Return the parts of the file's path that name no learner, version or question."""
    *directories, stem = _split_path(file)
    name_words = set(tokenize_name(file.name))
    parts = directories + [stem] * (stem in shared_stems)
    return tuple(
        part
        for part in parts
        if not name_words <= set(tokenize_name(part)) and parse_version(part)[0] and not find_path_label(part)
    )


def _select_assignment(submissions: Sequence[Submission], context: DecisionContext) -> list[Submission]:
    """If most learners have work in several places, ask which is to be graded."""
    files = _select_named_files(submissions)
    owners = {_get_owner(file) for file in files}
    stem_counts = Counter(
        stem for _, stem in {(_get_owner(file), _split_path(file)[-1]) for file in files if not is_image(file.key)}
    )
    shared_stems = {stem for stem, count in stem_counts.items() if count > max(1, len(owners) / 2)}
    for stems in (set[str](), shared_stems):
        paths = {file: _get_assignment_path(file, stems) for file in files}
        if assignments := _find_assignments(paths):
            break
    else:
        return list(submissions)
    names = sorted(set(assignments.values()))
    options = {f"only {name}": name for name in names[:_MAX_ASSIGNMENT_OPTIONS]} | {
        "all": Phrase("work.allAssignments")
    }
    answer = context.ask_question("assignment", ", ".join(names)[:80], Phrase("work.askAssignment"), options) or "all"
    reasons = {
        file: Phrase("work.otherAssignment")
        for file, name in assignments.items()
        if answer not in ("all", f"only {name}")
    }
    remaining = _exclude_by_reason(submissions, reasons, context)
    # A learner with no work in the chosen assignment stays in the list.
    present_owners = {_get_owner(submission) for submission in remaining}
    absent = {_get_owner(file): file for file in reasons if _get_owner(file) not in present_owners}
    return [
        replace(submission, group=f"owner {_get_owner(submission)}")
        if submission in assignments and answer == "all"
        else submission
        for submission in remaining
    ] + [
        Submission(file.name, Content(file.name, [("", "")]), file.name, file.id, answers={})
        for file in absent.values()
    ]


def _find_assignments(paths: dict[Submission, tuple[str, ...]]) -> dict[Submission, str]:
    """Return each file's assignment: the first part of its path in which most learners' own files differ."""
    paths_by_owner = defaultdict[str, set[tuple[str, ...]]](set)
    groups_by_owner = defaultdict[str, set[str]](set)
    for file, path in paths.items():
        paths_by_owner[_get_owner(file)].add(path)
        groups_by_owner[_get_owner(file)].add(file.group or file.key)
    depths = [
        depth
        for owner, own_paths in paths_by_owner.items()
        # A file beside a directory is one piece of work with its attachments.
        if all(path[(depth := _count_shared_parts(own_paths)) :] for path in own_paths)
        # One name in two places may be two learners.
        and (len(paths_by_owner) > 1 or len(groups_by_owner[owner]) == 1)
    ]
    if len(depths) < max(min(2, len(paths_by_owner)), len(paths_by_owner) / 3) or not depths:
        return {}
    depth = Counter(depths).most_common(1)[0][0]
    return {file: path[depth] for file, path in paths.items() if path[depth:]}


def _assign_questions(submissions: Sequence[Submission]) -> list[Submission]:
    """Use the numbers in a learner's paths only if they differ, as "Task 2" alone may name the whole assignment."""
    siblings = defaultdict[str, list[Submission]](list)
    for file in _select_named_files(submissions):
        directories = (part for part in PurePosixPath(file.key).parent.parts if not find_path_label(part))
        owner_directory = file.group if remove_path_labels(file.group) == file.group else ""
        siblings[owner_directory or "/".join([*directories, _get_owner(file)])].append(file)
    labelled: dict[Submission, Submission] = {}
    for group, files in siblings.items():
        depth = _count_shared_parts(file.key.split("/")[:-1] for file in files)
        numbers = {file: find_path_label("/".join(file.key.split("/")[depth:])) for file in files}
        if len(set(numbers.values()) - {""}) > 1:
            labelled |= {file: replace(file, group=group, questions={"": number}) for file, number in numbers.items()}
    return [labelled.get(submission, submission) for submission in submissions]


def _link_worksheet_rows(submissions: Sequence[Submission], context: DecisionContext) -> list[Submission]:
    """Join each row of Moodle's grading worksheet to its learner's files, which include the row's online text."""
    rows = [submission for submission in submissions if submission.lms and submission.lms.worksheet]
    if not (rows and rows[0].lms):
        return list(submissions)
    worksheet = rows[0].lms.worksheet
    files = {
        file: lms for file in submissions if file.answers is None and (lms := file.lms) and lms.platform == "moodle"
    }
    # A team's number may equal a learner's, so the names must agree too.
    groups = {(lms.id, _compact_name(file.name)): file.group for file, lms in files.items()}
    groups_with_text = {file.group for file in files if "_onlinetext" in file.key}
    file_names = {_compact_name(lms.name) for lms in files.values()} - {""}
    linked = {file: replace(file, lms=lms._replace(worksheet=worksheet)) for file, lms in files.items()}
    team_members = {}
    for row in rows:
        assert row.lms
        if group := groups.get((row.lms.id, _compact_name(row.name))):
            linked[row] = replace(row, group=group, answers={} if group in groups_with_text else row.answers)
        elif file_names.intersection(map(_compact_name, set(row.cells) - {row.name})):
            team_members[row] = Phrase("work.teamMember")
    return [linked.get(submission, submission) for submission in _exclude_by_reason(submissions, team_members, context)]


def _compact_name(name: str) -> str:
    """Moodle removes punctuation from the name in a path."""
    return "".join(tokenize_name(name))
