"""Take an assignment's hand-ins to grading, and return the marks to their learners."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from lessonflow.engine import ATTACHED, Run, RunSnapshot, Store, StoredRuns, load, read_run, resume
from lessonflow.errors import NoSuchRunError, RunError, format_suggestion
from lessonflow.files.content import Content, collect_blobs
from lessonflow.grading import Marks
from lessonflow.languages import Phrase
from lessonflow.models import ModelChoice
from lessonflow.serving.attempts import record_grade
from lessonflow.serving.records.classes import ClassRecords
from lessonflow.serving.records.marks import ReturnedMarks, save_returned_marks
from lessonflow.serving.teacher.class_manager import ClassManager, LearnerRow
from lessonflow.submissions import Submissions

GRADING_PRESET = "grading"


def iter_original_files(content: Content) -> Iterator[tuple[str, bytes]]:
    """Yield the name and bytes of an upload. One in a store of format 4 has only its extracted text and images."""
    if content.original:
        yield content.name, content.original.data
        return
    if not content.image_blob:
        yield f"{content.name.removesuffix('.txt')}.txt", content.text.encode()
    for number, image in enumerate(collect_blobs([content]).values(), 1):
        suffix = image.text.partition(";")[0].rpartition("/")[2]
        yield f"{content.name} {number}.{suffix}", image.data


def list_uploaded_files(snapshot: RunSnapshot) -> list[Content]:
    return [file for files in snapshot.files.values() for file in files]


def list_hand_in_fields(rows: Sequence[LearnerRow]) -> list[str]:
    return sorted({field for row in rows for _, summary in row.runs for field in summary.hand_in_fields})


def find_hand_in_run(row: LearnerRow, field: str) -> str | None:
    """Return the id of the learner's latest attempt that has a file in `field`."""
    runs = [run for run, summary in row.runs if field in summary.hand_in_fields]
    return max(runs, key=lambda run: run.attempt or 0).id if runs else None


def select_ungraded_rows(rows: Sequence[LearnerRow], field: str) -> list[LearnerRow]:
    return [
        row
        for row in rows
        if (run_id := find_hand_in_run(row, field))
        and not any((marks.field, marks.run_id) == (field, run_id) for marks in row.marks)
    ]


def select_field(rows: Sequence[LearnerRow], field: str | None) -> str:
    fields = list_hand_in_fields(rows)
    if not fields:
        raise RunError(Phrase("class.noHandIns"))
    if field is None and len(fields) == 1:
        return fields[0]
    if field is None or field not in fields:
        choices = ", ".join(f'"{name}"' + " for attachments" * (name == ATTACHED) for name in fields)
        raise RunError(f"field must be one of {choices}, not {field!r}.{format_suggestion(field or '', fields)}")
    return field


def collect_submissions(store: Store, rows: Sequence[LearnerRow], field: str) -> Submissions:
    """Each submission's id is its run's id and `field`, by which `return_marks` finds its learner."""
    learners = []
    for row in sorted(rows, key=lambda row: row.member.display_name.casefold()):
        if run_id := find_hand_in_run(row, field):
            with suppress(NoSuchRunError):
                contents = read_run(store, run_id).files.get(field, ())
                files = [file for content in contents for file in iter_original_files(content)]
                learners.append((row.member.display_name or row.member.learner, f"{run_id}.{field}", files))
    return Submissions.from_learners(learners)


def open_grading_run(manager: ClassManager, field: str, model: ModelChoice) -> Run:
    """Resume the assignment's grading run. Once its marks are returned, later hand-ins get a new one."""
    assignment, store = manager.require_assignment(), manager.store
    rows = manager.list_rows(assignment)
    ungraded_rows = select_ungraded_rows(rows, field)
    run_id, _, graded_field = (assignment.grading_run or "").partition(".")
    for stored_run in StoredRuns(store, run_id=run_id) if run_id and graded_field == field else ():
        query = "SELECT 1 FROM marks WHERE assignment = ? AND field = ? AND returned > ?"
        if not (ungraded_rows and store.execute_sql(query, assignment.id, field, stored_run.started.timestamp())):
            return resume(run_id, store, model)
    title = f"{manager.require_class().name}: {assignment.name}"
    run = _start_grading(store, collect_submissions(store, ungraded_rows or rows, field), title, model)
    manager.records.set_grading_run(assignment.id, f"{run.id}.{field}")
    return run


def _start_grading(store: Store, submissions: Submissions, title: str, model: ModelChoice) -> Run:
    """Start the grading preset at its first form, with `submissions` filled in."""
    run = load(GRADING_PRESET).start(model, store)
    if run.waiting_for == "message":
        run.send(title)
    fields = run.request.fields if run.request else {}
    field = next(name for name, spec in fields.items() if spec.type == "submissions")
    try:
        run.submit({field: submissions})
    except RunError:  # The form stays open for the marking scheme, and keeps what it has accepted.
        if field not in run.snapshot().form_files:
            raise
    return run


def format_reasons(problems: Mapping[str, str]) -> list[str]:
    return [Phrase("class.reason", name=name, reason=reason) for name, reason in problems.items()]


def return_marks(store: Store, class_id: str, marks: Marks) -> dict[str, str]:
    """Give each learner of the class their result. Returns, by name, why a result was not returned."""
    results, records, problems = marks.get_results(), ClassRecords(store), {}
    is_external = records.get_class(class_id).is_external
    query = "SELECT assignment, learner FROM runs JOIN assignments ON assignments.id = assignment WHERE runs.id = ?"
    with store.transaction():
        for result in results:
            run_id, _, field = result["id"].partition(".")
            if not (owners := store.execute_sql(f"{query} AND class = ?", run_id, class_id)):
                problems[result["name"]] = Phrase("class.notHandedIn")
            elif result["total"] is None:
                problems[result["name"]] = Phrase("class.notGraded")
            else:
                [(assignment_id, learner)] = owners
                save_returned_marks(store, ReturnedMarks(assignment_id, learner, field, run_id, result))
                if is_external:
                    record_grade(store, assignment_id, learner)
        if len(problems) == len(results):
            raise RunError(Phrase("class.notReturned", reasons=format_reasons(problems)))
        records.notify_servers(class_id)
    return dict(problems)
