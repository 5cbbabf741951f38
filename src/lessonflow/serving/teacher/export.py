"""Export a class's results, chats, flags, documents and uploads as one zip file."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec import structs

from lessonflow.engine import RunSnapshot, Store, StoredRun, has_score, read_run
from lessonflow.errors import NoSuchRunError
from lessonflow.files.export import export_workbook, export_zip
from lessonflow.serving.records.classes import Assignment
from lessonflow.serving.teacher.class_manager import LearnerRow
from lessonflow.serving.teacher.hand_ins import iter_original_files, list_uploaded_files
from lessonflow.serving.teacher.tables import Row, build_gradebook, build_learner_columns, summarize_questions

ClassRows = Mapping[Assignment, Sequence[LearnerRow]]


def iter_chats(store: Store, rows: ClassRows) -> Iterator[tuple[LearnerRow, int, StoredRun, RunSnapshot]]:
    """Yield each run with its number among its learner's runs of the assignment."""
    for row in (row for assignment_rows in rows.values() for row in assignment_rows):
        for number, run in enumerate(sorted((run for run, _ in row.runs), key=lambda run: run.started), 1):
            with suppress(NoSuchRunError):
                yield row, number, run, read_run(store, run.id)


def build_chat_columns(run: StoredRun, snapshot: RunSnapshot) -> Row:
    points, max_points = (snapshot.score.points, snapshot.score.max_points) if has_score(snapshot) else (None, None)
    columns: Row = {"variant": run.variant, "version": run.version, "status": run.status, "hidden": run.hidden}
    columns |= {"cost": snapshot.usage.cost, "points": points, "max_points": max_points}
    return columns | {f"state.{name}": value for name, value in snapshot.memory.items()}


def list_response_columns(snapshot: RunSnapshot) -> list[Row]:
    return [structs.asdict(response) | {"answers": list(response.answers)} for response in snapshot.score.responses]


def list_mark_columns(row: LearnerRow) -> list[Row]:
    return [
        {"assignment": row.assignment.name, "field": marks.field}
        | {"question": question["question"], "points": question["points"], "max_points": question["max_points"]}
        | {"feedback": question["feedback"]}
        for marks in row.marks
        for question in marks.result["questions"]
    ]


def _identify(row: LearnerRow) -> Row:
    return {"name": row.member.display_name, "learner": row.member.learner}


def export_class(store: Store, class_name: str, rows: ClassRows) -> bytes:
    all_rows = [row for assignment_rows in rows.values() for row in assignment_rows]

    def iter_archive_entries() -> Iterator[tuple[str, str | bytes]]:
        chats, messages, responses = [], [], []
        for row, number, run, snapshot in iter_chats(store, rows):
            identity = _identify(row) | {"run": run.id, "assignment": run.assignment, "attempt": run.attempt}
            prefix = f"{row.member.display_name or row.member.learner} {number}"
            prefix = f"{run.assignment} - {prefix}" if len(rows) > 1 else prefix
            chats.append(identity | build_chat_columns(run, snapshot))
            responses += [identity | columns for columns in list_response_columns(snapshot)]
            messages += [
                identity | {"time": one.time.isoformat(), "role": one.role, "node": one.node, "text": one.text}
                for one in snapshot.messages
            ]
            yield (
                f"{prefix}.txt",
                "\n\n".join(f"[{message.time:%F %R}] {message.role}\n{message.text}" for message in snapshot.messages),
            )
            yield from ((f"{prefix} - {title}.md", text) for title, text in snapshot.documents.items())
            for file in list_uploaded_files(snapshot):
                yield from ((f"{prefix} - {name}", data) for name, data in iter_original_files(file))
        sheets = {
            "Pupils": [build_learner_columns(row, class_name) for row in all_rows],
            "Chats": chats,
            "Messages": messages,
            "Flags": [
                _identify(row)
                | {"run": flag.run, "time": flag.time.isoformat()}
                | {"watch": flag.name, "message": flag.message, "seen": flag.seen}
                for row in all_rows
                for flag in row.flags
            ],
        }
        result_sheets = {
            "Gradebook": build_gradebook(rows) if any(row.grade for row in all_rows) else [],
            "Questions": [
                {"assignment": assignment.name}
                | summary._asdict()
                | {"wrong_answers": [f"{answer} ({count})" for answer, count in summary.wrong_answers]}
                for assignment, assignment_rows in rows.items()
                for summary in summarize_questions(assignment_rows)
            ],
            "Responses": responses,
            "Marks": [_identify(row) | columns for row in all_rows for columns in list_mark_columns(row)],
        }
        yield "class.xlsx", export_workbook(sheets | {title: sheet for title, sheet in result_sheets.items() if sheet})

    return export_zip(iter_archive_entries())
