"""Read a table with one question per row."""

import re
from collections import defaultdict
from functools import partial
from typing import get_args

from lessonflow.answers.banks.bank import BankBuilder, QuestionError, Record, parse_points
from lessonflow.answers.checking import validate_key
from lessonflow.answers.key import AnswerKey, AnswerKeyError, RequiredForm
from lessonflow.answers.texts import find_options
from lessonflow.files.content import UnreadableError, Worksheet
from lessonflow.files.table import Table
from lessonflow.languages import Phrase


def _invert_aliases(aliases_by_name: dict[str, str]) -> dict[str, str]:
    return {alias: name for name, aliases in aliases_by_name.items() for alias in aliases.split(", ")}


_KEYS_BY_HEADING = _invert_aliases(
    {
        "text": "text, question, question text, spørgsmål, opgave, vraag, opgaven",
        "answer": "answer, answers, correct, correct answer, right answer, correct option, key, answer key, solution, "
        "svar, facit, rigtigt svar, korrekt svar, antwoord, juiste antwoord, goede antwoord",
        "answer_type": "answer type, type, question type, svartype, antwoordtype",
        "options": "option, options, choice, choices, mulighed, muligheder, svarmulighed, svarmuligheder, "
        "optie, opties",
        "hints": "hint, hints, tip, tips, ledetråd",
        "explanation": "explanation, feedback, forklaring, uitleg",
        "points": "points, point, marks, score, punten",
        "tolerance": "tolerance, tolerantie",
        "required_form": "required form",
        "case_sensitive": "case sensitive",
        "max_attempts": "max attempts, attempts, forsøg, pogingen",
    }
)
_ANSWER_TYPES = _invert_aliases(
    {
        "text": "text, short answer, tekst",
        "number": "number, numeric, numerical, tal, getal",
        "expression": "expression, udtryk, uitdrukking",
        "choice": "choice, multiple choice, valg, keuze, meerkeuze",
        "open": "open, essay, åben",
    }
)
_BOOLEANS = _invert_aliases({"true": "true, yes, ja, 1, sand, waar", "false": "false, no, nej, nee, 0, falsk, onwaar"})
_NUMBERED_HEADING = re.compile(r"(.+?) ?\d+|(.+) [a-h]|([a-h])")
# One numeral with an optional unit. "1914-1918" is text, although it is also a valid calculation.
_QUANTITY = re.compile(r"[-\N{MINUS SIGN}$€£]?(?:0|(?!0\d)[\d.,½¼¾ ]+)(?:/\d+)?(?:[eE][-+]?\d+)? ?(?:%|°|(?<= )\D\S*)?")
_MAX_TEXT_ANSWER_WORDS = 3
_MAX_HEADER_ROW = 20


def _normalize_label(text: str) -> str:
    return " ".join(re.sub(r"[\W_]+", " ", text.lower()).split())


def _find_key(heading: str) -> str | None:
    """Return the record key for a column, such as "hints" for "Hint 2" and "options" for "B"."""
    if key := _KEYS_BY_HEADING.get(label := _normalize_label(heading)):
        return key
    if not (match := _NUMBERED_HEADING.fullmatch(label)):
        return None
    key = "options" if match[3] else _KEYS_BY_HEADING.get(match[1] or match[2])
    return "numbered_answer" if key == "answer" else key if key in ("options", "hints") else None


def read_sheets(sheets: list[Worksheet], builder: BankBuilder) -> None:
    header_rows = [_find_header_row(sheet) for sheet in sheets]
    if not any(header_rows):
        raise UnreadableError(Phrase("bank.noColumns"))
    for sheet, header_row in zip(sheets, header_rows, strict=True):
        if header_row:
            _read_table(Table(sheet, header_row, keep_summaries=True), builder, names_sheet=len(sheets) > 1)
        elif any(map(any, sheet.cells)):
            builder.add_problem(Phrase("bank.sheet"), sheet.title, Phrase("bank.noColumnsInSheet"), is_skipped=True)


def _find_header_row(sheet: Worksheet) -> int | None:
    for row_number, row in enumerate(sheet.cells[:_MAX_HEADER_ROW], 1):
        keys = {_find_key(cell) for cell in row}
        if "text" in keys and keys & {"answer", "numbered_answer"}:
            return row_number
    return None


def _read_table(table: Table, builder: BankBuilder, *, names_sheet: bool) -> None:
    headings_by_key: dict[str, list[str]] = defaultdict(list)
    for heading in table.header:
        if key := _find_key(heading):
            headings_by_key[key].append(heading)
        else:
            builder.add_problem(Phrase("bank.column"), heading, Phrase("bank.unknownColumn"), is_skipped=True)
    # "Answer 1" to "Answer 4" are options if another column names the correct one.
    numbered_answers = headings_by_key.pop("numbered_answer", [])
    headings_by_key["options" if "answer" in headings_by_key else "answer"] += numbered_answers
    for key, headings in headings_by_key.items():
        if headings[1:] and key not in ("options", "hints") and headings != numbered_answers:
            raise UnreadableError(Phrase("bank.duplicateColumns", first=headings[0], second=headings[1]))
    for row_number in table.body:
        row = table.get_row(row_number)
        cells = {key: [row[heading] for heading in headings] for key, headings in headings_by_key.items()}
        location = Phrase("bank.row", number=str(row_number))
        if names_sheet:
            location = Phrase("bank.sheetRow", sheet=table.title, number=str(row_number))
        builder.add_question(location, cells["text"][0], partial(_convert_row, cells, builder.language))


def _split_cells(cells: list[str], separators: tuple[str, ...]) -> list[str]:
    """Return one item per cell, or split a single cell at the first of `separators` that it contains."""
    if len(cells) == 1 and (separator := next((text for text in separators if text in cells[0]), None)):
        cells = cells[0].split(separator)
    return [cell.strip() for cell in cells if cell.strip()]


def _convert_row(cells: dict[str, list[str]], language: str, notes: list[Phrase]) -> list[Record]:
    def get_cell(key: str) -> str:
        return next(iter(cells.get(key, ())), "")

    def get_enum_value(key: str, values: dict[str, str]) -> str:
        if get_cell(key) and _normalize_label(get_cell(key)) not in values:
            raise QuestionError(Phrase("bank.badValue", key=key, value=get_cell(key)))
        return values.get(_normalize_label(get_cell(key)), "")

    options = _split_cells(cells.get("options", []), ("\n", " | ", "|", ";"))
    answer_type = get_enum_value("answer_type", _ANSWER_TYPES)
    separators = {"open": (), "expression": ("\n",)}.get(answer_type, ("\n", "|"))
    if not (answers := _split_cells(cells["answer"], separators)):
        raise QuestionError(Phrase("bank.noAnswer"))
    answer_type = answer_type or ("choice" if options else _infer_answer_type(answers, language))
    if answer_type == "choice" and options:
        answers = (
            find_options("\n".join(cells["answer"]), options) or find_options("\n".join(answers), options) or answers
        )
    elif options:
        raise QuestionError(Phrase("bank.badValue", key="answer_type", value=get_cell("answer_type")))
    if (attempts := get_cell("max_attempts")) and not re.fullmatch(r"[1-9]\d{0,3}", attempts):
        raise QuestionError(Phrase("bank.badValue", key="max_attempts", value=attempts))
    record = {
        "text": get_cell("text"),
        "answer_type": answer_type,
        "options": options,
        "answer": answers,
        "tolerance": get_cell("tolerance"),
        "required_form": get_enum_value("required_form", {form: form for form in get_args(RequiredForm)}),
        "case_sensitive": get_enum_value("case_sensitive", _BOOLEANS) == "true",
        "hints": _split_cells(cells.get("hints", []), ("\n", " | ")),
        "explanation": get_cell("explanation"),
        "max_attempts": int(attempts or 0),
        "points": parse_points(get_cell("points")),
    }
    return [record]


def is_quantity(answer: str, language: str) -> bool:
    """Return whether `answer` is one number, with or without a known unit."""
    if not _QUANTITY.fullmatch(answer):
        return False
    try:
        validate_key(AnswerKey("number", (answer,), language=language))
    except AnswerKeyError:
        return False
    return True


def _infer_answer_type(answers: list[str], language: str) -> str:
    if all(is_quantity(answer, language) for answer in answers):
        return "number"
    return "text" if all(len(answer.split()) <= _MAX_TEXT_ANSWER_WORDS for answer in answers) else "open"
