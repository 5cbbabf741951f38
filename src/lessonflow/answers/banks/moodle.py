"""Convert a question of Moodle's types, read from GIFT or Moodle XML, to records."""

import re
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation

from lessonflow.answers.banks.bank import QuestionError, Record
from lessonflow.files.readers.text import read_html
from lessonflow.languages import Phrase, format_phrase

_HTML_MARKUP = re.compile(
    r"</?(?:p|br|div|span|b|i|u|em|strong|su[bp]|[ou]l|li|table|a|font|h\d)\b[^<>]*>|&#?\w+;", re.I
)
_MEDIA = re.compile(r"<(?:img|audio|video|object|iframe|svg)\b|@@PLUGINFILE@@|!\[[^\]]*\]\(", re.IGNORECASE)
_LINK = re.compile(r"""<a\b[^<>]*\bhref=["'](https?://[^"'<>]+)["'][^<>]*>([^<>]*)</a>""", re.IGNORECASE)
_WILDCARD = re.compile(r"(?<!\\)\*")


@dataclass(frozen=True)
class RichText:
    source: str = ""
    format: str = "moodle"
    """One of "html", "markdown", "plain", or "moodle" for text that may contain HTML."""

    def to_markdown(self) -> str:
        if _MEDIA.search(self.source):
            raise QuestionError(Phrase("bank.media"))
        source = self.source.strip()
        if self.format == "moodle" and _HTML_MARKUP.search(source):
            source = source.replace("\n", "<br>")
        elif self.format != "html" or not re.search("[<&]", source):
            return source
        source = _LINK.sub(lambda match: f"[{match[2].strip() or match[1]}]({match[1]})", source)
        # The byte order mark declares the encoding.
        text = read_html(f"<body>{source}".encode("utf-8-sig")).parts[0][1]
        return text if "|" in text else text.replace("\n", "\n\n")


@dataclass(frozen=True)
class MoodleAnswer:
    text: RichText
    fraction: float
    """The percentage of the points that it earns."""
    feedback: RichText = RichText()
    tolerance: str = ""


@dataclass
class MoodleQuestion:
    question_type: str
    text: RichText
    answers: list[MoodleAnswer] = field(default_factory=list)
    pairs: list[tuple[RichText, str]] = field(default_factory=list)
    """The prompts and answers of a matching question. A prompt is empty for an extra wrong answer."""
    general_feedback: RichText = RichText()
    hints: list[RichText] = field(default_factory=list)
    points: float = 1
    allows_multiple: bool = False
    case_sensitive: bool = False
    unit: str = ""


def convert_question(question: MoodleQuestion, language: str, notes: list[Phrase]) -> list[Record]:
    if question.question_type not in ("multichoice", "truefalse", "shortanswer", "numerical", "matching", "essay"):
        raise QuestionError(Phrase("bank.unsupportedType", type=question.question_type))
    record: Record = {"text": question.text.to_markdown()}
    correct_answers = [answer for answer in question.answers if answer.fraction >= 100]
    if question.allows_multiple:
        correct_answers = [answer for answer in question.answers if answer.fraction > 0]
    if not correct_answers and question.question_type != "matching":
        raise QuestionError(Phrase("bank.noAnswer"))
    other_answers = [answer for answer in question.answers if answer not in correct_answers]
    if any(answer.fraction > 0 for answer in other_answers) or (question.allows_multiple and correct_answers[1:]):
        notes.append(Phrase("bank.partialCredit"))
    # Feedback such as "Correct!" cannot become the explanation, which is also shown after a wrong answer.
    if any(_convert_optional_text(answer.feedback, notes) for answer in question.answers):
        notes.append(Phrase("bank.answerFeedback"))
    common: Record = {
        "hints": [hint for text in question.hints if (hint := _convert_optional_text(text, notes))],
        "explanation": _convert_optional_text(question.general_feedback, notes),
        "points": question.points,
    }
    match question.question_type:
        case "matching":
            return _convert_matching(question, record["text"], common, notes)
        case "truefalse":
            options = [format_phrase(language, "bank.true"), format_phrase(language, "bank.false")]
            is_true = correct_answers[0].text.source == "true"
            record |= {"answer_type": "choice", "options": options, "answer": [options[not is_true]]}
        case "multichoice":
            if correct_answers[1:] and not question.allows_multiple:
                raise QuestionError(Phrase("bank.alternativeOptions"))
            options = [answer.text.to_markdown() for answer in question.answers]
            answers = [answer.text.to_markdown() for answer in correct_answers]
            record |= {"answer_type": "choice", "options": options, "answer": answers}
        case "essay":
            record |= {"answer_type": "open", "answer": [correct_answers[0].text.to_markdown()]}
        case "shortanswer":
            texts = [answer.text.source.strip() for answer in correct_answers]
            answers = [text.replace(r"\*", "*") for text in texts if not _WILDCARD.search(text)]
            if not answers:
                raise QuestionError(Phrase("bank.wildcard"))
            if len(answers) < len(texts):
                notes.append(Phrase("bank.wildcard"))
            record |= {"answer_type": "text", "answer": answers, "case_sensitive": question.case_sensitive}
        case _:
            record |= _convert_numerical(correct_answers, question.unit, notes)
    return [record | common]


def _convert_optional_text(text: RichText, notes: list[Phrase]) -> str:
    try:
        return text.to_markdown()
    except QuestionError:
        notes.append(Phrase("bank.mediaInFeedback"))
        return ""


def parse_decimal(text: str) -> Decimal:
    try:
        if (value := Decimal(text.strip().replace(",", "."))).is_finite() and abs(value.adjusted()) < 100:
            return value.normalize()
    except InvalidOperation:
        pass
    raise QuestionError(Phrase("answerKey.notNumber", answer=text.strip()))


def _convert_numerical(answers: list[MoodleAnswer], unit: str, notes: list[Phrase]) -> Record:
    tolerances = [abs(parse_decimal(answer.tolerance or "0")) for answer in answers]
    values = [
        f"{parse_decimal(answer.text.source):f} {unit}".strip()
        for answer, tolerance in zip(answers, tolerances, strict=True)
        if tolerance == tolerances[0]
    ]
    if len(values) < len(answers):
        notes.append(Phrase("bank.tolerances"))
    return {"answer_type": "number", "answer": values, "tolerance": f"{tolerances[0]:f}" if tolerances[0] else ""}


def _convert_matching(question: MoodleQuestion, text: str, common: Record, notes: list[Phrase]) -> list[Record]:
    """Return one choice per pair. The options are sorted, because their order in the file gives the answers away."""
    options = sorted({answer for _, answer in question.pairs}, key=lambda option: (option.lower(), option))
    pairs = [(prompt, answer) for source, answer in question.pairs if (prompt := source.to_markdown())]
    if not pairs:
        raise QuestionError(Phrase("bank.noAnswer"))
    notes.append(Phrase("bank.matching", count=len(pairs)))
    shared = common | {"points": round(question.points / len(pairs), 4), "explanation": ""}
    records = [
        {"text": f"{text}\n\n{prompt}", "answer_type": "choice", "options": list(options), "answer": [answer]} | shared
        for prompt, answer in pairs
    ]
    records[-1]["explanation"] = common["explanation"]
    return records
