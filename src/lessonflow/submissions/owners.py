"""Infer a file's owner from the path that the school's system or the learner gave it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from lessonflow.files.content import Content
from lessonflow.files.formats import find_format
from lessonflow.files.reading import is_image
from lessonflow.languages import Phrase
from lessonflow.submissions.decisions import DecisionContext
from lessonflow.submissions.labels import find_path_label, remove_path_labels
from lessonflow.submissions.layouts import parse_version
from lessonflow.submissions.learners import LmsIdentity, Submission
from lessonflow.submissions.names import (
    EMAIL,
    find_labelled_name,
    find_name_for_slug,
    is_probable_name,
    normalize_word,
    tokenize_name,
)

MOODLE_PATH = re.compile(r"(.+?)(?:_(\d+))?_assignsubmission_")
"""Learners who are in no group share a directory without a number."""
_MOODLE_ATTEMPT = re.compile(
    r"(.+)_(\d+)_20\d{6}_\d{6}(?:$|_(?:allquestions_)?(?:response|questiontext|attachments)\b)"
)
"""The name, attempt number and time with which a Moodle quiz's essay download names a directory or a file."""
_CANVAS_FILE_NAMES = (
    re.compile(r"(?:LATE_)?(anon)_([A-Za-z0-9]{5})_(?:\d+_.|(?:text|link)\.html$)"),
    re.compile(r"([a-z_-]*)(\d+)_question_\d+_\d+_."),
    re.compile(
        r"([^\W\dA-Z_][^\sA-Z_]*)_(?:(?:LATE|late)_)?(?!20\d\d_\d{4}_)"  # The lookahead excludes a date.
        r"(\d+)_(?:[1-9]\d{2,}_.|(?:text|link)\.html$)"
    ),
)
"""The patterns for an assignment with anonymous grading, a quiz upload, and any other assignment."""
_TEAMS_ROOT = re.compile(r"(?i)(^|/)(submitted files|working files|afleverede filer|ingeleverde bestanden)/$")
_COPY_AFFIX = re.compile(r"(?i)^(copy of|kopi af|kopie van) | ?\(\d+\)$| - (copy|kopi|kopie)$")
_GENERIC_WORD = re.compile(
    r"(img|dscn?|pxl|image|photo|picture|scan|screenshot|whatsapp|camscanner|page|part|document|doc|file|untitled|new"
    r"|essay|test|exam|quiz|answer|response|work|homework|assignment|submission|submitted|report|drawing|final|draft"
    r"|scheme|rubric|version|late|my|at|hand|in|class|download|archive|export|upload|attachment|onlinetext|text|book|sheet"
    r"|billede|billeder|foto|side|dokument|stil|prove|svar|besvarelser?|opgaver?|afleveringer|aflevering|klasse|sen"
    r"|afbeelding|pagina|opstel|toets|antwoord|antwoorden|opdracht|werk|huiswerk|verslag|klas|laat)s?\d*|[pv]\d{1,2}"
)
_GENERIC_WORDS_IN_NAMES = {"Page", "Side", "Sen", "My", "Hand", "Klas", "In", "Book", "New"}
_NUMBERED_LEARNER_PREFIX = re.compile(r"(?i)(pupil|student|candidate|participant|group|elev|gruppe|leerling|groep)s?\b")
_DAY, _MONTH = "(?:0[1-9]|[12]\\d|3[01])", "(?:0[1-9]|1[0-2])"
_DATE = re.compile(
    rf"(?<!\d)(?:(?:20)?[23]\d(-?){_MONTH}\1{_DAY}|(?:{_DAY}{_MONTH}|{_MONTH}{_DAY})(?:20)?[23]\d)"
    r"(?:[ _T-]?(?:[01]\d|2[0-3])[0-5]\d(?:[0-5]\d\d{0,3})?)?(?!\d)"
)
"""A date, and the time after it."""
_PAGE_SUFFIX = re.compile(r"(?<=[^\W\d_]{2})[ _-]*\d{1,2}$")


def _get_stem(name: str) -> str:
    path = PurePosixPath(name)
    # An unregistered suffix is removed only if it resembles an extension, unlike the end of "Ada.L" or "Test 1.2".
    stem = path.stem if find_format(name) else re.sub(r"\.[A-Za-z]\w{1,7}$", "", path.name)
    return _COPY_AFFIX.sub("", stem).strip()


def _extract_name(stem: str) -> str:
    """Return `stem` without generic words such as "essay", or an empty string if only numbers remain."""
    words = [word for word in re.split(r"[\s_]+", remove_path_labels(stem)) if word.strip("-")]
    name_words = [word for word in words if not all(map(_is_generic_word, tokenize_name(word)))]
    if name_words and not re.search(r"\d", stem):
        name_words = [word for word in words if word in name_words or word in _GENERIC_WORDS_IN_NAMES]
    if name_words and _NUMBERED_LEARNER_PREFIX.fullmatch(" ".join(name_words)):
        name_words += [word for word in words if word.isdigit()][:1]
    elif name_words:
        name_words += [word for word in words[-1:] if word.isdigit() and len(word) < 5 and words[-2] == name_words[-1]]
    if len(name_words) == 1 and "-" in name_words[0]:
        name_words = [
            "-".join(part for part in name_words[0].split("-") if not _GENERIC_WORD.fullmatch(normalize_word(part)))
        ]
    return " ".join(name_words)


def _is_generic_word(word: str) -> bool:
    return bool(_GENERIC_WORD.fullmatch(word) or re.fullmatch(r"\d+[a-z]?", word))


def parse_lms_path(file: Content) -> Submission | None:
    """Parse the learner from a Moodle or Canvas path. Return None for any other path."""
    for part in PurePosixPath(file.name).parts:
        if match := MOODLE_PATH.match(part):
            name, number = match[1].replace("_", " "), match[2] or ""
            name = f"{name} {number}".strip() if _NUMBERED_LEARNER_PREFIX.fullmatch(name) else name
            lms = LmsIdentity("moodle", number, match[1].replace("_", " "))
            return Submission(file.name, file, name, number, f"moodle {normalize_word(name)} {number}", lms=lms)
        if (match := _MOODLE_ATTEMPT.match(part)) and (find_path_label(file.name) or "allquestions" in part):
            return Submission(file.name, file, match[1].replace("_", " "), group=f"moodle attempt {match[2]}")
        if (
            match := next(filter(None, (pattern.match(part) for pattern in _CANVAS_FILE_NAMES)), None)
        ) and not _is_generic_word(match[1]):
            return _create_canvas_submission(file, match)
    return None


def _create_canvas_submission(file: Content, match: re.Match[str]) -> Submission:
    slug, number = "".join(tokenize_name(match[1])), match[2]
    name = find_name_for_slug(slug, file.text) or (slug if slug not in ("", "anon") else f"anon {number}")
    if match[0].endswith(".html"):  # Canvas generated this page, with the heading "Assignment: Learner".
        _, colon, heading_name = file.text.partition("\n")[0].rpartition(": ")
        name = heading_name.strip() if colon else name
    if match[0].endswith("link.html"):
        file = replace(file, note=Phrase("work.onlyLink"))
    lms = LmsIdentity("canvas", "" if slug == "anon" else number, name)
    return Submission(file.name, file, name, number, f"canvas {slug} {number}", lms=lms)


def find_learner_directories(files: Sequence[Content], context: DecisionContext) -> dict[str, str]:
    """Map the name of each file in a single learner's directory or zip archive to that directory."""
    directories: dict[str, str] = {}

    def visit_directory(parent: str, descendants: Sequence[Content]) -> None:
        files_by_directory = _group_by_directory(parent, descendants)
        stem_counts = Counter(
            name
            for directory_files in files_by_directory.values()
            for name in {_get_stem(file.name).casefold() for file in directory_files}
        )
        common_stems = {name for name, count in stem_counts.items() if count > max(1, len(files_by_directory) / 2)}
        # Microsoft Teams has a directory for each learner there.
        is_teams_root = bool(_TEAMS_ROOT.search(parent))
        for directory, directory_files in files_by_directory.items():
            is_learner_directory = is_teams_root or _is_learner_directory(
                directory, directory_files, common_stems, has_siblings=len(files_by_directory) > 1
            )
            if is_learner_directory is None:
                text = Phrase(
                    "work.askDirectory",
                    directory=directory,
                    files=", ".join(_get_stem(file.name) for file in directory_files[:3]),
                )
                options = {"pupil": Phrase("work.oneLearner"), "class": Phrase("work.filePerLearner")}
                is_learner_directory = context.ask_question("folder", directory, text, options) == "pupil"
            if is_learner_directory:
                directories.update({file.name: directory for file in directory_files})
            else:
                visit_directory(f"{directory}/", directory_files)

    visit_directory("", files)
    return directories


def _group_by_directory(parent: str, files: Sequence[Content]) -> dict[str, list[Content]]:
    files_by_directory = defaultdict(list)
    for file in files:
        child_name, slash, _ = file.name.removeprefix(parent).partition("/")
        if slash:
            files_by_directory[parent + child_name].append(file)
    return files_by_directory


def _is_learner_directory(
    directory: str, files: Sequence[Content], common_stems: set[str], has_siblings: bool
) -> bool | None:
    """Return whether `directory` belongs to a single learner, or None if that is ambiguous."""
    name = _extract_name(stem := _get_stem(directory))
    subdirectories = _group_by_directory(f"{directory}/", files)
    is_structural = not parse_version(stem)[0] or find_path_label(stem)
    if any(map(parse_lms_path, files)) or (is_structural and not is_probable_name(name)):
        return False
    if any(_TEAMS_ROOT.search(f"{path}/") for path in (directory, *subdirectories)):
        return False
    inner_stems = (stem for path in subdirectories if not find_path_label(stem := _get_stem(path)))
    inner_names = [inner for stem in inner_stems if (inner := _extract_name(parse_version(stem)[0]))]
    if inner_names[1:]:
        # The subdirectories are a class's learners, or one learner's assignments.
        if not has_siblings or not name[1:] or re.search(r"\d", name):
            return False
        has_inner_names = all(map(is_probable_name, inner_names))
        return None if is_probable_name(name) == has_inner_names else not has_inner_names
    directory_words = set(tokenize_name(name))
    other_names = {_extract_name(_get_stem(file.name)) or find_labelled_name(file.text) for file in files} - {""}
    other_names = {other for other in other_names if other[1:] and directory_words.isdisjoint(tokenize_name(other))}
    distinct_names = {other for other in other_names if other.casefold() not in common_stems}
    has_numbered_files = (
        len(files) > 1
        and not other_names
        and not any(
            file.pictures or find_path_label(path) or any(parse_version(_get_stem(part))[1] for part in path.split("/"))
            for file in files
            if (path := file.name.removeprefix(directory))
        )
    )
    if not name[1:] or re.search(r"\d", name) or _NUMBERED_LEARNER_PREFIX.fullmatch(name):
        is_number = bool(re.fullmatch(r"\D*\d+", stem))
        return is_number and has_siblings and not other_names and (None if has_numbered_files else True)
    if len(subdirectories) > 1 and not has_siblings:
        return False
    if not distinct_names and not any(file.sheets for file in files if not has_siblings):
        is_probable_learner = is_probable_name(name) or (has_siblings and not other_names)
        if has_numbered_files and not has_siblings:
            return None if is_probable_learner else False
        return True if is_probable_learner and len(files) <= 12 else None
    if len(distinct_names) > 4 or not has_siblings:
        return False
    return (
        True if is_probable_name(name) and not any(map(is_probable_name, distinct_names)) and len(files) == 1 else None
    )


def create_directory_submission(file: Content, directory: str) -> Submission:
    stem = _get_stem(directory)
    name = _extract_name(stem) or stem
    return Submission(file.name, file, name, _extract_id(stem), directory, is_name_inferred=not is_probable_name(name))


def _extract_id(stem: str) -> str:
    match = EMAIL.search(stem) or re.search(r"(?<![^\s_-])\d{5,12}(?![^\s_-])", _DATE.sub("", stem))
    return match[0] if match else ""


def create_file_submissions(files: Sequence[Content]) -> list[Submission]:
    """Create a submission per file. Its name is empty if neither the file name nor the first lines contain one."""
    stems = [_get_stem(file.name) for file in files]
    # Google Classroom uses "Ada Lovelace - Levers", and a form upload uses "Levers - Ada Lovelace".
    candidates_by_file = [
        [name for candidate in stem.split(" - ") if (name := _extract_name(candidate))] for stem in stems
    ]
    candidate_counts = Counter(candidate for candidates in candidates_by_file for candidate in set(candidates))

    def rank_candidate(candidate: str) -> tuple[bool, bool, int]:
        return (
            candidate_counts[candidate] > max(2, len(files) / 2),
            not is_probable_name(candidate),
            candidate_counts[candidate],
        )

    names = [min(candidates, key=rank_candidate, default="") for candidates in candidates_by_file]
    shared_words = (
        set.intersection(*(set(name.split()) for name in names if name)) if len(set(names) - {""}) > 2 else set()
    )
    page_counts = Counter(_PAGE_SUFFIX.sub("", name) for name in names)
    submissions = []
    for file, stem, name in zip(files, stems, names, strict=True):
        remaining_words = [word for word in name.split() if word not in shared_words]
        if is_probable_name(
            " ".join(remaining_words), min_words=1 if all(word.islower() for word in shared_words) else 2
        ):
            name = " ".join(remaining_words)
        if (
            is_image(file.name)
            and page_counts[base := _PAGE_SUFFIX.sub("", name)] <= 12
            and not _NUMBERED_LEARNER_PREFIX.fullmatch(base)
        ):
            name = base
        labelled_name = find_labelled_name(file.text)
        if labelled_name and (
            set(tokenize_name(name)) <= set(tokenize_name(labelled_name)) or not _prefers_file_name(name, labelled_name)
        ):
            name = labelled_name
        identifier = _extract_id(stem) if name or stem.isdigit() else ""
        submissions.append(Submission(file.name, file, name, identifier, is_name_inferred=name != labelled_name))
    return submissions


def _prefers_file_name(name: str, labelled_name: str) -> bool:
    return is_probable_name(name) or not is_probable_name(labelled_name) or bool(re.search(r"\d", name))


def get_submission_stem(submission: Submission) -> str:
    return _get_stem(submission.key)
