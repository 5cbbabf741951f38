"""The input that a waiting step requests, and the user's answer. Clients render these without knowing node types."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from lessonflow.engine.inputs.attachments import File
from lessonflow.engine.inputs.review_validator import EditableValue
from lessonflow.languages import LANGUAGES, format_phrase, load_phrases
from lessonflow.workflow.fields import FormField
from lessonflow.workflow.schema import normalize_nfc


class Button(NamedTuple):
    """A button that the user can press to answer."""

    label: str
    """Pressing the button is equivalent to sending this text."""
    agrees: bool | None = None
    """True for yes and False for no. A typed yes or no word selects such a button too."""


@dataclass(frozen=True)
class InputRequest:
    """The input that a waiting step requests: text, buttons, form fields or a value to edit."""

    takes_text: bool = True
    buttons: tuple[Button, ...] = ()
    suggestions: tuple[str, ...] = ()
    """Quick replies, which are sent as text."""
    fields: Mapping[str, FormField] = field(default_factory=dict)
    """A form's questions, with their templates rendered."""
    editable: EditableValue | None = None
    allows_multiple: bool = False
    """Several buttons may be chosen. Send their labels, one on each line."""
    is_plain_answer: Callable[[str], bool] | None = field(default=None, compare=False, repr=False)
    """Tells whether a text is only an answer's notation, with no words of the user's own."""

    def find_button(self, text: str) -> Button | None:
        """Return the button that `text` matches by its label or by a yes or no word."""
        if not self.buttons:
            return None
        for normalize in (str.strip, _normalize_text):
            matches = (button for button in self.buttons if normalize(button.label) == normalize(text))
            if normalize(text) and (match := next(matches, None)):
                return match
        for agrees, pattern in _compile_yes_no_patterns().items():
            if len(text) < 80 and pattern.fullmatch(_normalize_text(text) + " "):
                return self.find_yes_no_button(agrees)
        return None

    def find_yes_no_button(self, agrees: bool) -> Button | None:
        return next((button for button in self.buttons if button.agrees is agrees), None)


@dataclass(frozen=True)
class Answer:
    """The user's answer to an `InputRequest`, for `Run.answer`."""

    text: str = ""
    """The typed text, or the label of a button."""
    files: Sequence[File] = ()
    """Attached to the text."""
    values: Mapping[str, Any] | None = None
    """For the request's `fields`."""
    edited: Any = None
    """The request's `editable` value, if it has been changed."""


def create_yes_no_buttons(language: str) -> tuple[Button, ...]:
    return Button(format_phrase(language, "chat.yes"), True), Button(format_phrase(language, "chat.no"), False)


def _normalize_text(text: str) -> str:
    """Casefold `text` and strip sentence punctuation, but not that of a number such as -1.5."""
    return " ".join(re.sub(r"[.,!]+(?!\S)", " ", normalize_nfc(text).casefold().replace("’", "'")).split())


@cache
def _compile_yes_no_patterns() -> dict[bool, re.Pattern[str]]:
    """Cover every language, as a learner may not answer in the workflow's."""

    def join_alternatives(key: str) -> str:
        return "|".join(re.escape(word) for language in LANGUAGES for word in load_phrases(language)[key].split(", "))

    polite_words = join_alternatives("answer.politeWords")
    return {
        agrees: re.compile(f"(?:{join_alternatives(key)}) (?:(?:{join_alternatives(key)}|{polite_words}) )*")
        for agrees, key in ((True, "answer.yesWords"), (False, "answer.noWords"))
    }
