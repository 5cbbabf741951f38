"""Group submissions by learner. An ambiguous match becomes a question, and is never merged automatically."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import PurePosixPath

from lessonflow.files.reading import is_image
from lessonflow.files.unique_names import UniqueNames
from lessonflow.languages import Phrase
from lessonflow.submissions.decisions import DecisionContext
from lessonflow.submissions.learners import LmsIdentity, RosterLearner, Submission
from lessonflow.submissions.names import build_canvas_slugs, tokenize_name
from lessonflow.submissions.owners import get_submission_stem


def match_learners(submissions: Sequence[Submission], context: DecisionContext) -> list[RosterLearner]:
    decisions = context.decisions
    replacement_owners = {key: name for name, keys in decisions.replace.items() for key in keys}
    owners = decisions.owners | replacement_owners
    learners = _group_unambiguous([submission for submission in submissions if submission.key not in owners])
    for duplicates in _find_duplicates(learners):
        _resolve_duplicates(duplicates, context)
    _resolve_shared_ids([learner for learner in learners if learner.submissions], context)
    _resolve_similar_names([learner for learner in learners if learner.submissions], context)
    _resolve_unnamed([learner for learner in learners if learner.submissions], context)
    unique_names, learners_by_name = UniqueNames(), dict[str, RosterLearner]()
    for learner in learners:
        if learner.submissions:
            context.detected_names.add(detected_name := unique_names.reserve_name(learner.name))
            learner.name = decisions.names.get(detected_name, detected_name)
            if (namesake := learners_by_name.setdefault(learner.name.casefold(), learner)) is not learner:
                _merge_learners(namesake, learner)
    for submission in submissions:
        if name := owners.get(submission.key):
            learners_by_name.setdefault(name.casefold(), RosterLearner(name)).submissions.append(submission)
    for learner in learners_by_name.values():
        learner.id = decisions.ids.get(learner.name, _select_id(learner.submissions) or learner.id)
        learner.lms = _select_lms_identity(learner)
        if any(submission.key in replacement_owners for submission in learner.submissions):
            _exclude_replaced(
                learner,
                [submission for submission in learner.submissions if submission.key not in replacement_owners],
                context,
            )
    return list(learners_by_name.values())


def _select_id(submissions: Sequence[Submission]) -> str:
    """Prefer an email address, which a gradebook can match, to the number in a file name."""
    return max(
        (submission.id for submission in submissions), key=lambda identifier: ("@" in identifier, bool(identifier))
    )


def _select_lms_identity(learner: RosterLearner) -> LmsIdentity | None:
    """The identity outlasts its submission, which a late file may replace."""
    identities = filter(None, (learner.lms, *(submission.lms for submission in learner.submissions)))
    return max(identities, key=lambda identity: bool(identity.worksheet), default=None)


def _group_unambiguous(submissions: Sequence[Submission]) -> list[RosterLearner]:
    groups: dict[object, list[Submission]] = defaultdict(list)
    pages: dict[object, set[str]] = defaultdict(set)
    for submission in submissions:
        group: object = submission.group or submission.key
        if submission.name and not submission.group and submission.answers is None:
            # "Ada 1.jpg" and "Ada 2.jpg" join "Ada.docx" in the same directory. Two documents may be from namesakes.
            sibling_key = (PurePosixPath(submission.key).parent, submission.name.casefold())
            page = get_submission_stem(submission) if is_image(submission.key) else ""
            page += submission.questions.get("", "")
            if page not in pages[sibling_key] and not submission.is_blank:
                pages[sibling_key].add(page)
                group = sibling_key
        groups[group].append(submission)
    return [
        RosterLearner(
            max((item.name for item in group), key=lambda name: " " in name) or get_submission_stem(group[0]),
            group,
            _select_id(group),
        )
        for group in groups.values()
    ]


def _find_duplicates(learners: list[RosterLearner]) -> list[list[RosterLearner]]:
    """Return groups of learners with the same name and no IDs that distinguish them. An ID links a name's variants."""
    full_names = {
        slug: learner.name for learner in learners if " " in learner.name for slug in build_canvas_slugs(learner.name)
    }
    names_by_id, learners_by_name = dict[str, str](), defaultdict(list)
    for learner in learners:
        if learner.submissions[0].name and not learner.submissions[0].is_owner_known:
            name = " ".join(sorted(tokenize_name(full_names.get(learner.name, learner.name)))) or learner.name
            # A short ID may be an index in one class's list, so it is not unique.
            first_name = names_by_id.setdefault(learner.id.casefold(), name) if len(learner.id) > 4 else name
            is_same_name = _is_variant_name(name, first_name) or learner.name == learner.id
            learners_by_name[first_name if is_same_name else name].append(learner)
    duplicate_groups = []
    for duplicates in learners_by_name.values():
        id_types = {
            (bool(learner.id), "@" in learner.id, learner.submissions[0].answers is None) for learner in duplicates
        }
        learners_by_id = defaultdict(list)
        for learner in duplicates:
            learners_by_id[learner.id.casefold() if len(id_types) == 1 else ""].append(learner)
        duplicate_groups += [group for group in learners_by_id.values() if group[1:]]
    return duplicate_groups


def _is_variant_name(first: str, second: str) -> bool:
    first_words, second_words = set(first.split()), set(second.split())
    return first_words <= second_words or second_words <= first_words


def _resolve_shared_ids(learners: list[RosterLearner], context: DecisionContext) -> None:
    """Ask about different names with one ID. A number in the file names of a whole class is not an ID."""
    learners_by_id = defaultdict(list)
    for learner in learners:
        learners_by_id[learner.id.casefold()].append(learner)
    for identifier, owners in learners_by_id.items():
        names = [" ".join(tokenize_name(owner.name)) for owner in owners]
        if len(identifier) <= 4 or all(_is_variant_name(name, names[0]) for name in names):
            continue
        if "@" not in identifier and all(
            submission.answers is None and not submission.lms for owner in owners for submission in owner.submissions
        ):
            for owner in owners:
                owner.id, owner.submissions = "", [replace(submission, id="") for submission in owner.submissions]
            continue
        text = Phrase("work.askSharedId", names=", ".join(owner.name for owner in owners[:6]), id=owners[0].id)
        options = {"apart": Phrase("work.different"), "join": Phrase("work.joinAll")}
        if context.ask_question("id", owners[0].id, text, options) == "join":
            for other in owners[1:]:
                _merge_learners(owners[0], other)


def _exclude_replaced(learner: RosterLearner, submissions: Sequence[Submission], context: DecisionContext) -> None:
    excluded = [
        item for item in submissions if context.apply_exclusion(item.key, learner.name, Phrase("work.replaced"))
    ]
    learner.submissions = [submission for submission in learner.submissions if submission not in excluded]


def _merge_learners(learner: RosterLearner, other: RosterLearner) -> None:
    learner.submissions, other.submissions = learner.submissions + other.submissions, []
    learner.lms = _select_lms_identity(learner)
    learner.id = _select_id(learner.submissions)
    if " " in other.name and " " not in learner.name:
        learner.name = other.name


def _resolve_duplicates(duplicates: list[RosterLearner], context: DecisionContext) -> None:
    first, last = duplicates[0], duplicates[-1]
    blank, nonblank = sorted((first, last), key=lambda learner: not learner.is_blank)
    blank_submission, new_submission = blank.submissions[0], nonblank.submissions[0]
    # A late file replaces a blank submission, and any file fills an entry of a class list, without a question.
    is_late_file = new_submission.answers is None and (
        "/" not in new_submission.key or blank_submission.answers is not None
    )
    if (
        len(duplicates) == 2
        and blank.is_blank
        and ((is_late_file and not nonblank.is_blank) or blank_submission.answers == {} != new_submission.answers)
    ):
        answer: str | None = "first" if nonblank is first else "last"
    else:
        keys = [learner.submissions[0].key for learner in duplicates]
        subject = (
            first.name + (f" ({len(duplicates)})" if duplicates[2:] else "") + (f", {first.id}" if first.id else "")
        )
        options = {
            "apart": Phrase("work.different"),
            "join": Phrase("work.joinAll"),
            "last": Phrase("work.keepOnly", key=keys[-1]),
            "first": Phrase("work.keepOnly", key=keys[0]),
        }
        text = Phrase("work.askSame", name=first.name, places="; ".join(keys[:6]))
        answer = context.ask_question("same", subject, text, options)
    if answer in ("join", "first", "last"):
        retained = first.submissions if answer == "first" else last.submissions
        for other in duplicates[1:]:
            _merge_learners(first, other)
        if answer != "join":
            _exclude_replaced(
                first, [item for item in first.submissions if item not in retained and item.answers != {}], context
            )


def _resolve_similar_names(learners: list[RosterLearner], context: DecisionContext) -> None:
    """Ask about a file named "Ada" or "Ada Lovelace levers" if there is a learner named Ada Lovelace."""
    words = {learner: tuple(sorted(set(tokenize_name(learner.name))))[:5] for learner in learners}
    learners_by_words = defaultdict[tuple[str, ...], list[RosterLearner]](list)
    learners_by_subset = defaultdict[tuple[str, ...], list[RosterLearner]](list)
    # Each learner is compared with the preceding ones, so sort those with reliable names first.
    for learner in sorted(learners, key=_is_named_by_file):
        name_words = words[learner]
        subsets = [subset for size in range(1, len(name_words)) for subset in combinations(name_words, size)]
        if _is_named_by_file(learner):
            similar = [
                *learners_by_subset[name_words][:4],
                *(other for subset in subsets for other in learners_by_words[subset][:2]),
            ]
            _ask_for_owner(learner, [other for other in similar if other.submissions][:4], context)
        if learner.submissions and learner.submissions[0].name and not re.search(r"\d", learner.name):
            learners_by_words[name_words].append(learner)
            for subset in subsets:
                learners_by_subset[subset].append(learner)


def _is_named_by_file(learner: RosterLearner) -> bool:
    return all(
        submission.name and submission.answers is None and not submission.group for submission in learner.submissions
    )


def _ask_for_owner(learner: RosterLearner, candidates: list[RosterLearner], context: DecisionContext) -> None:
    if not candidates:
        return
    key, options = learner.submissions[0].key, {"apart": Phrase("work.ownLearner")}
    for other in candidates:
        options[f"join {other.name}"] = Phrase("work.addTo", name=other.name)
        options[f"replace {other.name}"] = Phrase("work.replaceOf", name=other.name)
    action, _, name = (context.ask_question("whose", key, Phrase("work.askWhose", key=key), options) or "").partition(
        " "
    )
    if owner := next((other for other in candidates if other.name == name), None):
        previous_submissions = owner.submissions
        _merge_learners(owner, learner)
        _exclude_replaced(owner, previous_submissions if action == "replace" else [], context)


def _resolve_unnamed(learners: list[RosterLearner], context: DecisionContext) -> None:
    """Ask about files without a name. Numbered documents are one learner each, but numbered images may be pages."""
    previous_learner = None
    for learner in learners:
        submission, answer = learner.submissions[0], None
        if not submission.name and learners[1:] and (is_image(submission.key) or not re.search(r"\d", learner.name)):
            options = {"apart": Phrase("work.ownLearner"), "leave out": Phrase("work.leaveOut")}
            if previous_learner:
                options["previous"] = Phrase("work.addTo", name=previous_learner.name)
            answer = context.ask_question(
                "unnamed", submission.key, Phrase("work.askUnnamed", key=submission.key), options
            )
        if answer == "previous" and previous_learner:
            _merge_learners(previous_learner, learner)
        elif answer == "leave out" and context.apply_exclusion(submission.key, reason=Phrase("work.byYou")):
            learner.submissions = []
        else:
            previous_learner = learner
