"""Read Moodle's GIFT format."""

import re
from collections.abc import Iterator
from functools import partial

from lessonflow.answers.banks.bank import BankBuilder, QuestionError, Record
from lessonflow.answers.banks.moodle import MoodleAnswer, MoodleQuestion, RichText, convert_question, parse_decimal
from lessonflow.languages import Phrase

# An escaped character is replaced by a noncharacter while the syntax is parsed.
_PLACEHOLDERS = {character: chr(0xFDD0 + index) for index, character in enumerate(":#={}~\\n")}
_UNESCAPE = str.maketrans({placeholder: character for character, placeholder in _PLACEHOLDERS.items()}) | {
    ord(_PLACEHOLDERS["n"]): "\n"
}
_ESCAPE_SEQUENCE = re.compile(r"\\([:#={}~\\n])")
_FORMAT_PREFIX = re.compile(r"\[(html|moodle|plain|markdown)\]")
_WEIGHT_PREFIX = re.compile(r"%(-?\d{1,3}(?:\.\d*)?)%")


def read_gift(text: str, builder: BankBuilder) -> None:
    for line_number, block in _iter_blocks(text):
        if not block.startswith("$CATEGORY:"):
            excerpt = _FORMAT_PREFIX.sub("", re.sub(r"^::(.*?)::", r"\1: ", block, flags=re.DOTALL)).partition("{")[0]
            location = Phrase("bank.line", number=str(line_number))
            builder.add_question(
                location, excerpt.translate(_UNESCAPE), partial(_convert_block, block, builder.language)
            )


def _iter_blocks(text: str) -> Iterator[tuple[int, str]]:
    """Yield the first line number and the text of each question. Empty lines separate questions."""
    lines: list[str] = []
    first_line_number = 0
    for line_number, line in enumerate([*re.split(r"\r\n|[\r\n]", text), ""], 1):
        if line.strip().startswith("//"):
            continue
        if line.strip():
            first_line_number = first_line_number if lines else line_number
            lines.append(line.strip())
        if lines and (not line.strip() or lines[0].startswith("$CATEGORY:")):
            yield first_line_number, _ESCAPE_SEQUENCE.sub(lambda match: _PLACEHOLDERS[match[1]], "\n".join(lines))
            lines = []


def _parse_text(source: str, default_format: str) -> RichText:
    match = _FORMAT_PREFIX.match(source := source.strip())
    text = source[match.end() :] if match else source
    return RichText(text.translate(_UNESCAPE).strip(), match[1] if match else default_format)


def _convert_block(block: str, language: str, notes: list[Phrase]) -> list[Record]:
    block = re.sub(r"^::.*?::\s*", "", block, flags=re.DOTALL)
    if not re.search("[{}]", block):
        raise QuestionError(Phrase("bank.noAnswer"))
    if not (match := re.fullmatch(r"([^{}]*)\{([^{}]*)\}([^{}]*)", block)):
        raise QuestionError(Phrase("bank.braces"))
    before, answer_source, after = match.groups()
    text = _parse_text(f"{before}\\_\\_\\_\\_\\_{after}" if after else before, "moodle")
    answer_source, _, general_feedback = answer_source.strip().partition("####")
    question = MoodleQuestion("essay", text, general_feedback=_parse_text(general_feedback, text.format))
    _parse_answers(answer_source.strip(), question)
    return convert_question(question, language, notes)


def _parse_answers(source: str, question: MoodleQuestion) -> None:
    text_format = question.text.format
    first_part, _, feedback = source.partition("#")
    if source.startswith("#"):
        question.question_type = "numerical"
        answers_source, _, wrong_feedback = feedback.partition("~")
        question.answers = [_parse_numerical(part, text_format) for part in answers_source.split("=") if part.strip()]
        question.answers.append(MoodleAnswer(RichText("*"), 0, _parse_text(wrong_feedback.strip("# \n"), text_format)))
    elif "~" in source:
        question.question_type, question.allows_multiple = "multichoice", "=" not in source
        parts = [part.strip() for part in source.replace("=", "~=").split("~") if part.strip()]
        question.answers = [
            _parse_answer(part.removeprefix("="), 100 * (part[0] == "="), text_format) for part in parts
        ]
    elif "=" in source and "->" in source:
        question.question_type = "matching"
        for part in filter(str.strip, source.split("=")):
            prompt, arrow, answer = part.partition("->")
            if not arrow:
                raise QuestionError(Phrase("bank.noAnswer"))
            question.pairs.append((_parse_text(prompt, text_format), answer.translate(_UNESCAPE).strip()))
    elif first_part.strip() in ("T", "TRUE", "F", "FALSE"):
        question.question_type = "truefalse"
        answer_text = RichText("true" if source.startswith("T") else "false")
        question.answers = [MoodleAnswer(answer_text, 100, _parse_text(feedback.strip("# \n"), text_format))]
    elif source:
        question.question_type = "shortanswer"
        question.answers = [_parse_answer(part, 100, text_format) for part in source.split("=") if part.strip()]


def _parse_answer(source: str, default_fraction: float, text_format: str) -> MoodleAnswer:
    weight = _WEIGHT_PREFIX.match(source := source.strip())
    text, _, feedback = source[weight.end() if weight else 0 :].partition("#")
    fraction = float(weight[1]) if weight else default_fraction
    return MoodleAnswer(_parse_text(text, text_format), fraction, _parse_text(feedback, text_format))


def _parse_numerical(source: str, text_format: str) -> MoodleAnswer:
    """Parse "value", "value:tolerance" or "minimum..maximum"."""
    answer = _parse_answer(source, 100, text_format)
    value, _, tolerance = answer.text.source.partition(":")
    if ".." in value:
        minimum, maximum = map(parse_decimal, value.split("..", 1))
        value, tolerance = str((minimum + maximum) / 2), str((maximum - minimum) / 2)
    return MoodleAnswer(RichText(value), answer.fraction, answer.feedback, tolerance)
