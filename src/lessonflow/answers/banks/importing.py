"""Read a question bank in the format that its file name indicates."""

import os
import warnings
from pathlib import Path

from lessonflow._util.disk import decode_text
from lessonflow.answers.banks.bank import BankBuilder, QuestionBank
from lessonflow.answers.banks.gift import read_gift
from lessonflow.answers.banks.moodle_xml import read_moodle_xml
from lessonflow.answers.banks.tables import read_sheets
from lessonflow.errors import format_suggestion
from lessonflow.files.content import UnreadableError
from lessonflow.files.formats import find_format, get_suffix, get_suffixes
from lessonflow.files.limits import MAX_BYTES, check_limit
from lessonflow.files.reading import check_container, wrap_file_errors, wrap_parser_errors
from lessonflow.languages import LANGUAGES, Phrase

_GIFT_SUFFIXES = (".gift", ".txt")
_MAX_LISTED_PROBLEMS = 5


def get_bank_suffixes() -> tuple[str, ...]:
    return (*get_suffixes("table"), *_GIFT_SUFFIXES, ".xml")


def import_questions(path: str | os.PathLike[str], *, language: str = "en") -> QuestionBank:
    """Read a question bank, as records for a question node's `source`.

    Each question that is skipped, or imported without one of its parts, is listed in a warning and in the result's
    `problems`.

    Args:
        path: A table (CSV, Excel or ODS), a GIFT file (.gift or .txt) or a Moodle XML file.
        language: The workflow's language, for the options of a true/false question and for numbers such as 1,250.

    Raises:
        FileError: The file cannot be read, or none of its questions can be imported.
    """
    if language not in LANGUAGES:
        raise ValueError(f"language must be a language code, not {language!r}.{format_suggestion(language, LANGUAGES)}")
    path = Path(path).expanduser()
    with wrap_file_errors(path.name):
        check_limit(path.stat().st_size, MAX_BYTES, "bytes")
        data = path.read_bytes()
    bank = parse_questions(path.name, data, language)
    if bank.problems:
        warnings.warn("\n".join([f"{path.name}:", *map(str, bank.problems)]), stacklevel=2)
    return bank


def parse_questions(name: str, data: bytes, language: str = "en") -> QuestionBank:
    """Read the contents of the file `name`, as `import_questions` does but with no warning."""
    builder = BankBuilder(language)
    with wrap_parser_errors(name):
        check_limit(len(data), MAX_BYTES, "bytes")
        if get_suffix(name) not in get_bank_suffixes():
            raise UnreadableError(Phrase("file.unknownFormat", suffixes=", ".join(get_bank_suffixes())))
        if not data.strip():
            raise UnreadableError(Phrase("file.empty"))
        if (file_format := find_format(name)) and file_format.content_type == "table":
            check_container(data)
            read_sheets([sheet for sheet, _ in file_format.read_workbook(data).sheets], builder)
        elif get_suffix(name) == ".xml":
            read_moodle_xml(data, builder)
        else:
            read_gift(decode_text(data), builder)
        if not builder.bank:
            reasons = [problem.message for problem in builder.bank.problems[:_MAX_LISTED_PROBLEMS]]
            raise UnreadableError(Phrase("file.lines", lines=[Phrase("bank.noQuestions"), *reasons]))
    return builder.bank
