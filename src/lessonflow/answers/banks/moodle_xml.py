"""Read Moodle's XML format for questions."""

from functools import partial
from typing import Any

from lessonflow.answers.banks.bank import BankBuilder, Record, parse_points
from lessonflow.answers.banks.moodle import MoodleAnswer, MoodleQuestion, RichText, convert_question, parse_decimal
from lessonflow.files.content import UnreadableError
from lessonflow.languages import Phrase

_TEXT_FORMATS = {"html": "html", "markdown": "markdown", "plain_text": "plain"}


def read_moodle_xml(data: bytes, builder: BankBuilder) -> None:
    from lxml import etree

    try:
        # An embedded image can exceed the default limit on the size of a text node.
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, huge_tree=True)
        root = etree.fromstring(data.lstrip() if data.lstrip().startswith(b"<?xml") else data, parser)
    except etree.XMLSyntaxError as error:
        raise UnreadableError(Phrase("bank.brokenXml", line=str(error.lineno))) from None
    for element in root.iter("question"):
        if element.get("type") != "category":
            location = Phrase("bank.line", number=str(element.sourceline))
            name = _get_text(element, "name/text") or _get_text(element, "questiontext/text")
            builder.add_question(location, name, partial(_convert_element, element, builder.language))


def _get_text(element: Any, path: str) -> str:
    child = element.find(path)
    return "" if child is None else "".join(child.itertext()).strip()


def _get_rich_text(element: Any, default_format: str = "moodle") -> RichText:
    if element is None:
        return RichText()
    # Moodle 1.9 has no <text> in a numerical answer.
    source = _get_text(element, "text") or (element.text or "").strip()
    return RichText(source, _TEXT_FORMATS.get(element.get("format"), default_format))


def _convert_element(element: Any, language: str, notes: list[Phrase]) -> list[Record]:
    text = _get_rich_text(element.find("questiontext"))
    if image_name := _get_text(element, "image"):
        text = RichText(f"![]({image_name})")
    question = MoodleQuestion(
        element.get("type", ""),
        text,
        general_feedback=_get_rich_text(element.find("generalfeedback"), text.format),
        hints=[_get_rich_text(hint, text.format) for hint in element.iterfind("hint")],
        points=parse_points(_get_text(element, "defaultgrade")),
        allows_multiple=_get_text(element, "single") in ("false", "0"),
        case_sensitive=_get_text(element, "usecase") in ("true", "1"),
    )
    for index, answer in enumerate(element.iterfind("answer")):
        answer_text = _get_rich_text(answer, text.format)
        if question.question_type == "truefalse":
            # Old exports have translated texts, with the true answer first.
            is_true = {"true": True, "false": False}.get(answer_text.source.lower(), index == 0)
            answer_text = RichText("true" if is_true else "false")
        feedback = _get_rich_text(answer.find("feedback"), text.format)
        fraction = float(parse_decimal(answer.get("fraction") or "0"))
        question.answers.append(MoodleAnswer(answer_text, fraction, feedback, _get_text(answer, "tolerance")))
    if question.question_type == "essay":
        grader_info = _get_rich_text(element.find("graderinfo"), text.format)
        question.answers = [MoodleAnswer(grader_info, 100)] if grader_info.source else []
    for pair in element.iterfind("subquestion"):
        question.pairs.append((_get_rich_text(pair, text.format), _get_text(pair, "answer/text")))
    # With a grading type of 0, the unit is optional.
    if _get_text(element, "unitgradingtype") not in ("", "0"):
        question.unit = _get_text(element, "units/unit/unit_name")
    return convert_question(question, language, notes)
