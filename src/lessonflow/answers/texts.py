"""Check answers of type "text" and "choice"."""

import re
import unicodedata
from collections.abc import Sequence
from string import ascii_lowercase

from lessonflow.answers.key import AnswerKey, AnswerKeyError, CheckResult
from lessonflow.answers.maths import is_numeric_text
from lessonflow.languages import Phrase

_TYPOGRAPHIC_CHARACTERS = str.maketrans(
    dict.fromkeys("\N{LEFT SINGLE QUOTATION MARK}’\N{ACUTE ACCENT}", "'")
    | dict.fromkeys("“”„", '"')
    | dict.fromkeys("–\N{MINUS SIGN}\N{NON-BREAKING HYPHEN}", "-")
    | dict.fromkeys("\N{ZERO WIDTH SPACE}\N{SOFT HYPHEN}\N{ZERO WIDTH NO-BREAK SPACE}", "")
)
# A space is significant between two words, and after a separator between two digits: "1, 5" is not "1,5".
_INSIGNIFICANT_SPACE = re.compile(r"(?<!\w)(?<!\d[.,]) | (?!\w)|(?<=[.,]) (?!\d)")
_LIST_SEPARATOR = re.compile(r"\s*(?:[,;&+\n]|\b(?:and|og|en)\b)\s*")
_MAX_REPLY_LENGTH = 20_000


def _normalize_text(text: str, case_sensitive: bool) -> str:
    text = " ".join(unicodedata.normalize("NFC", text).translate(_TYPOGRAPHIC_CHARACTERS).split())
    text = _INSIGNIFICANT_SPACE.sub("", text)
    return text if case_sensitive else text.lower()


def check_text(key: AnswerKey, reply: str) -> CheckResult:
    text = _normalize_text(reply, key.case_sensitive)
    answers = {_normalize_text(answer, key.case_sensitive) for answer in key.answers}
    if text in answers or (text.endswith(".") and text[:-1] in answers) or f"{text}." in answers:
        return CheckResult("correct", is_plain=is_numeric_text(reply))
    if not text or (text.endswith("?") and not any(answer.endswith("?") for answer in answers)):
        return CheckResult("other", message=Phrase("answer.enterText"))
    return CheckResult("incorrect", is_plain=is_numeric_text(reply))


class _OptionIndex:
    """Looks up an option's index by its text, its letter or its number."""

    def __init__(self, options: Sequence[str]) -> None:
        self._exact_texts = [" ".join(option.split()) for option in options]
        self._normalized_texts = [_normalize_text(option, False).removesuffix(".") for option in options]
        self._labels: dict[str, int] = {}
        # A position must not be mistaken for a value, as "3" would be among the options 2, 4 and 6.
        if not any(re.match(r"\W*\d", text) for text in self._normalized_texts):
            self._labels |= {str(index + 1): index for index in range(len(options))}
        if not any(re.fullmatch(r"\W*[a-z]\W*", text) for text in self._normalized_texts):
            self._labels |= {letter: index for index, letter in enumerate(ascii_lowercase[: len(options)])}

    def find_by_text(self, text: str) -> int | None:
        if (exact_text := " ".join(text.split())) in self._exact_texts:
            return self._exact_texts.index(exact_text)
        normalized_text = _normalize_text(text, False).removesuffix(".")
        is_unique = self._normalized_texts.count(normalized_text) == 1
        return self._normalized_texts.index(normalized_text) if is_unique else None

    def parse_selection(self, reply: str) -> set[int] | None:
        if (index := self.find_by_text(reply)) is not None:
            return {index}
        return self._parse_lines(reply) or self._parse_list(reply)

    def _parse_lines(self, reply: str) -> set[int] | None:
        """An option may itself have several lines."""
        selection, pending_text = set(), ""
        for line in reply.strip().splitlines()[: 20 * len(self._exact_texts)]:
            pending_text += f" {line}"
            if (index := self.find_by_text(pending_text)) is not None:
                selection.add(index)
                pending_text = ""
        is_complete = not pending_text and len(reply.strip().splitlines()) <= 20 * len(self._exact_texts)
        return selection if is_complete else None

    def _parse_list(self, reply: str) -> set[int] | None:
        selection = set()
        for item in filter(None, _LIST_SEPARATOR.split(" ".join(reply.replace("\n", ",").split()))):
            if (index := self.find_by_text(item)) is not None:
                selection.add(index)
                continue
            for label in item.lower().split():
                if (index := self._labels.get(label.strip("()."))) is None:
                    return None
                selection.add(index)
        return selection


def find_options(text: str, options: Sequence[str]) -> list[str]:
    """Return the options that `text` names by their text, letter or number. It is empty if `text` has anything else."""
    return [options[index] for index in sorted(_OptionIndex(options).parse_selection(text) or ())]


def get_correct_indexes(key: AnswerKey) -> set[int]:
    """Return the indexes of the options in `key.answers`, or raise `AnswerKeyError`."""
    texts = [" ".join(option.split()) for option in key.options]
    if len(texts) < 2 or not all(texts):
        raise AnswerKeyError(Phrase("answerKey.tooFewOptions"))
    if duplicate := next((text for text in texts if texts.count(text) > 1), None):
        raise AnswerKeyError(Phrase("answerKey.duplicateOption", option=duplicate))
    options, indexes = _OptionIndex(key.options), set()
    for answer in key.answers:
        if (index := options.find_by_text(answer)) is None:
            raise AnswerKeyError(Phrase("answerKey.notOption", answer=answer))
        indexes.add(index)
    return indexes


def check_choice(key: AnswerKey, reply: str) -> CheckResult:
    correct_indexes = get_correct_indexes(key)
    selection = _OptionIndex(key.options).parse_selection(reply) if len(reply) <= _MAX_REPLY_LENGTH else None
    if not selection:
        message = Phrase("answer.chooseSeveral" if len(correct_indexes) > 1 else "answer.chooseOne")
        return CheckResult("other", message=message, is_plain=is_numeric_text(reply))
    # Typed letters can spell a word, as in "d i e".
    is_plain = not re.fullmatch(r"(?i)\W*(?:[a-z]\W+){2,}[a-z]\W*", reply) or max(selection) < 6
    if len(selection) > 1 and len(correct_indexes) == 1:
        return CheckResult("unclear", message=Phrase("answer.chooseOne"), is_plain=is_plain)
    return CheckResult("correct" if selection == correct_indexes else "incorrect", is_plain=is_plain)
