"""Convert a table with one row per learner to submissions."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

from lessonflow.errors import FileError, format_suggestion
from lessonflow.files.content import Content, UnreadableError, Worksheet
from lessonflow.files.readers.text import read_html
from lessonflow.files.reading import wrap_file_errors
from lessonflow.files.table import SUMMARY_LABEL, Table
from lessonflow.languages import Phrase
from lessonflow.submissions.columns import (
    GENERIC_ANSWER_HEADING,
    MOODLE_PARTICIPANT,
    RESPONSE_HEADING,
    ColumnRoles,
    classify_columns,
)
from lessonflow.submissions.decisions import DecisionContext, TableDecisions
from lessonflow.submissions.labels import find_heading_label, parse_label
from lessonflow.submissions.learners import LmsIdentity, Submission


@dataclass(frozen=True)
class ClassTable:
    """The resolved interpretation of a table."""

    key: str
    header_row: int
    examples: dict[str, str]
    """The first non-empty value of each column."""
    name: list[str]
    id: str
    answers: list[str]
    use: str = "rows"
    questions: dict[str, str] = field(default_factory=dict)
    """By answer column, the number of its question in the test. A column without one holds the whole work."""


class _TableLayout:
    def __init__(
        self, file: Content, sheet_index: int, header_row: int | None, hidden_columns: tuple[int, ...]
    ) -> None:
        self.sheet = sheet = replace(file.sheets[sheet_index], hidden_columns=list(hidden_columns))
        with wrap_file_errors(file.name):
            if header_row is not None and not 0 <= header_row <= len(sheet.cells):
                raise UnreadableError(Phrase("work.noSuchRow", row=header_row))
            self.table = Table(sheet, header_row)
        self.rows = {row_number: self.table.get_row(row_number) for row_number in self.table.body}
        self.columns = classify_columns(self.table.labels, list(self.rows.values()))
        self.examples = {
            column: next((row[column][:80] for row in self.rows.values() if row[column]), "")
            for column in self.table.header
        }


# Cached, because every decision rebuilds the roster from the same tables.
_get_layout = lru_cache(maxsize=64)(_TableLayout)


def read_tables(file: Content, context: DecisionContext) -> tuple[list[ClassTable], list[Submission] | None]:
    """Return the tables of `file` and a submission per row, or None instead of those if it is one learner's file."""
    sheets = {index: sheet for index, sheet in enumerate(file.sheets) if any(map(any, sheet.cells))}
    is_single_sheet = sum(not sheet.is_hidden for sheet in sheets.values()) == 1
    keys = {
        index: file.name if is_single_sheet and not sheet.is_hidden else f"{file.name}, {sheet.title}"
        for index, sheet in sheets.items()
    }
    keys = {
        index: key
        for index, key in keys.items()
        if not (sheets[index].is_hidden and context.apply_exclusion(key, reason=Phrase("table.hidden")))
    }
    decisions = {index: context.decisions.tables.get(key, TableDecisions()) for index, key in keys.items()}
    hidden_columns = {index: _exclude_hidden_columns(sheets[index], key, context) for index, key in keys.items()}
    get_layouts = {index: partial(_get_layout, file, index, hidden_columns=hidden_columns[index]) for index in keys}
    column_roles = {index: get_layouts[index](decisions[index].header_row).columns for index in keys}
    named_indexes = [
        index for index, columns in column_roles.items() if columns.name or columns.id or decisions[index].name
    ]
    tables, rows = [], []
    for index, key in keys.items():
        reason = Phrase("work.noNames") if named_indexes and index not in named_indexes else None
        if key != file.name and context.apply_exclusion(key, reason=reason):
            continue
        table, layout = _resolve_table(get_layouts[index], key, decisions[index], context)
        if table.use == "file":
            return [table], None
        tables.append(table)
        rows += _create_row_submissions(file, table, layout, context)
    return tables, rows


def _exclude_hidden_columns(sheet: Worksheet, key: str, context: DecisionContext) -> tuple[int, ...]:
    """Return the indexes of the hidden columns that the teacher has not taken back in."""
    if not sheet.hidden_columns:
        return ()
    from openpyxl.utils import get_column_letter

    return tuple(
        column
        for column in sheet.hidden_columns
        if context.apply_exclusion(
            f"{key}, column {get_column_letter(column + 1)}",
            next(cell for row in sheet.cells for cell in row[column : column + 1] if cell)[:80],
            Phrase("table.hidden"),
        )
    )


def _resolve_table(
    get_layout: Callable[[int | None], _TableLayout], key: str, decisions: TableDecisions, context: DecisionContext
) -> tuple[ClassTable, _TableLayout]:
    """`get_layout` takes the header's row number."""
    layout = get_layout(decisions.header_row)
    name_columns, use = decisions.name, decisions.use or "rows"
    if name_columns is None and use == "rows" and _is_name_ambiguous(layout):
        answer = _ask_for_name_column(key, layout, context)
        if answer == "no header":
            layout = get_layout(0)
            name_columns = layout.table.header[:1]
        elif answer == "file":
            use = "file"
        elif answer:
            name_columns = [answer.removeprefix("column ")] if answer != "anonymous" else []
        else:  # Defer other questions about this table until its name columns are known.
            return ClassTable(key, layout.table.header_row, layout.examples, [], "", [], "unknown"), layout
    columns = layout.columns
    name_columns = columns.name if name_columns is None else name_columns
    id_column = columns.id if decisions.id is None else decisions.id
    answer_columns = decisions.answers if decisions.answers is not None else list(decisions.questions) or None
    is_decided, question_count = answer_columns is not None and not decisions.is_draft, len(context.questions)
    if answer_columns is None:
        answer_columns = (
            _resolve_answer_columns(key, layout, [*name_columns, id_column], context) if use == "rows" else []
        )
    for column in filter(None, (*name_columns, id_column, *answer_columns, *decisions.questions)):
        if column not in layout.examples:
            raise FileError(f'{key} has no column "{column}".{format_suggestion(column, layout.examples)}')
    answer_columns = [
        column for column in layout.examples if column in answer_columns and column not in (*name_columns, id_column)
    ]
    questions = _number_questions(answer_columns, decisions.questions)
    table = ClassTable(
        key, layout.table.header_row, layout.examples, name_columns, id_column, answer_columns, use, questions
    )
    is_guessed = not (columns.is_known_header and set(answer_columns) <= set(columns.answers)) or decisions.is_draft
    has_open_question = any(not question.answer for question in list(context.questions.values())[question_count:])
    if answer_columns and is_guessed and not is_decided and not has_open_question:
        _ask_for_confirmation(table, context)
    return table, layout


def _number_questions(columns: list[str], decided: dict[str, str]) -> dict[str, str]:
    """Number the columns as their headings do, or else by position."""
    numbers = {column: find_heading_label(column) for column in columns}
    if columns[1:] or not all(map(GENERIC_ANSWER_HEADING.fullmatch, columns)):
        used_numbers, last_number = {parse_label(number)[0] for number in numbers.values() if number}, 0
        for column, number in numbers.items():
            last_number = int(parse_label(number)[0]) if number else last_number + 1
            while not number and str(last_number) in used_numbers:
                last_number += 1
            numbers[column] = number or str(last_number)
    return {column: decided.get(column, number).strip() for column, number in numbers.items()}


def _ask_for_confirmation(table: ClassTable, context: DecisionContext) -> None:
    def describe_role(column: str) -> Phrase:
        if table.questions.get(column):
            return Phrase("roster.question", question=table.questions[column])
        if column in table.answers:
            return Phrase("roster.answer")
        return Phrase("roster.name" if column in table.name else "roster.id" if column == table.id else "roster.unused")

    lines = [Phrase("work.columnRole", column=column[:80], role=describe_role(column)) for column in table.examples]
    text = Phrase("work.askColumns", table=table.key, columns=lines)
    context.ask_question("columns", table.key, text, {"confirm": Phrase("work.confirmColumns")})


def _is_name_ambiguous(layout: _TableLayout) -> bool:
    columns: ColumnRoles = layout.columns
    if columns.name:
        return False
    return bool(columns.name_candidates) or not (columns.is_form or "@" in layout.examples.get(columns.id, ""))


def _ask_for_name_column(key: str, layout: _TableLayout, context: DecisionContext) -> str | None:
    candidates = layout.columns.name_candidates or [column for column, example in layout.examples.items() if example]
    options = {
        f"column {column}": Phrase("work.inColumn", column=column[:60], example=layout.examples[column][:30])
        for column in candidates[:4]
    }
    options["anonymous"] = Phrase("work.anonymous")
    if not layout.columns.is_form:
        options |= {"no header": Phrase("work.noHeader"), "file": Phrase("work.ownFile")}
    return context.ask_question("names", key, Phrase("work.askNames", table=key), options)


def _resolve_answer_columns(
    key: str, layout: _TableLayout, identity_columns: list[str], context: DecisionContext
) -> list[str]:
    answers = [column for column in layout.columns.answers if column not in identity_columns]
    ambiguous = [column for column in layout.columns.ambiguous if column not in identity_columns]
    if not answers and len(ambiguous) == 1:
        return ambiguous
    for column in ambiguous:
        text = Phrase("work.askColumn", table=key, column=column, example=layout.examples[column][:40])
        options = {"answer": Phrase("work.isAnswer"), "other": Phrase("work.isNoAnswer")}
        answers += [column] if context.ask_question("column", f"{key}, {column}", text, options) == "answer" else []
    return answers


def _create_row_submissions(
    file: Content, table: ClassTable, layout: _TableLayout, context: DecisionContext
) -> list[Submission]:
    if table.use != "rows":
        return []
    skipped = {row.number: row for row in layout.table.skipped}
    has_generic_heading = len(table.answers) == 1 and GENERIC_ANSWER_HEADING.fullmatch(table.answers[0])
    moodle_columns = {
        column for column in table.answers if layout.columns.is_form and RESPONSE_HEADING.fullmatch(column)
    }
    questions = {"" if has_generic_heading else column: number for column, number in table.questions.items()}
    submissions, formulas = [], set(map(tuple, layout.sheet.uncalculated_cells))
    for row_number in sorted([*layout.rows, *skipped]):
        key, row = f"{table.key}, row {row_number}", layout.rows.get(row_number) or layout.table.get_row(row_number)
        name = " ".join(" ".join(row[column] for column in table.name).split())
        identifier = "" if row.get(table.id) in ("anonymous", "-") else row.get(table.id, "")
        cells = {
            column: _decode_moodle_response(row[column]) if column in moodle_columns else row[column]
            for column in table.answers
        }
        answers = {"" if has_generic_heading else column: text for column, text in cells.items()}
        if layout.columns.is_moodle_worksheet:
            answers = {heading: _decode_online_text(text) for heading, text in answers.items() if text}
        reason = skipped[row_number].reason if row_number in skipped else None
        if SUMMARY_LABEL.fullmatch(name) or name.casefold() == "points possible":
            reason = Phrase("table.summary")
        if not context.apply_exclusion(key, skipped[row_number].text if row_number in skipped else name, reason):
            uncalculated = [
                row[column]
                for column in table.answers
                if (row_number - 1, layout.table.get_column_index(column)) in formulas
            ]
            note = Phrase("table.uncalculated", names=", ".join(uncalculated)[:200]) if uncalculated else ""
            lms = _get_lms_identity(file, layout, row, name)
            submissions.append(
                Submission(
                    key,
                    file,
                    name or identifier or key,
                    identifier,
                    answers=answers,
                    questions=questions,
                    lms=lms,
                    note=note,
                    cells=list(row.values()),
                )
            )
    return submissions


def _decode_moodle_response(text: str) -> str:
    """Moodle exports a missing answer as a dash, and escapes one that a spreadsheet would take for a formula."""
    return "" if text == "-" else re.sub(r"^'(?=[-=+@])", "", text)


def _decode_online_text(text: str) -> str:
    return read_html(text.encode("utf-8-sig")).parts[0][1] if re.match(r"<(p|div)[ >]", text) else text


def _get_lms_identity(file: Content, layout: _TableLayout, row: dict[str, str], name: str) -> LmsIdentity | None:
    header = layout.table.header
    if layout.columns.is_moodle_worksheet and (match := MOODLE_PARTICIPANT.fullmatch(row[header[0]])):
        return LmsIdentity("moodle", match[1], name, file.original.digest if file.original else None)
    is_canvas_quiz = header[:2] == ["name", "id"] and "n correct" in header
    return LmsIdentity("canvas", row["id"], name) if is_canvas_quiz else None
