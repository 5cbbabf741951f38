"""An example lessonflow plugin: a flashcard node, and a reader for .deck files."""

from collections.abc import Iterator
from typing import Literal

import lessonflow as lf

SKIP_LABEL = "Show me"


class Flashcard(lf.CustomNode):
    """Shows the front of a card, and checks the reply against its back. No model is asked."""

    type: Literal["flashcard"]
    title = "Flashcard"
    colour = "#a21caf"
    icon = "M3 9h14v11H3z M7 9V5h14v11h-4"

    front: lf.Template = ""
    """The text that the learner sees."""
    back: lf.Template = ""
    """The expected reply."""
    case_sensitive: bool = False
    """Reject a reply that differs only in letter case."""
    save_as: lf.FieldName | None = None
    """The memory field that gets true or false."""
    on_correct: lf.Target = None
    """Where to go after the expected reply."""
    on_incorrect: lf.Target = None
    """Where to go after any other reply."""

    def waits_for(self) -> Literal["choice"]:
        return "choice"

    def iter_errors(self) -> Iterator[tuple[tuple[str], str]]:
        for key, text in (("front", self.front), ("back", self.back)):
            if not text.strip():
                yield (key,), f"The card has no {key}."


def get_input_request(node: Flashcard, context: lf.StepContext) -> lf.InputRequest:
    return lf.InputRequest(buttons=(lf.Button(SKIP_LABEL),))


async def run_step(node: Flashcard, context: lf.StepContext) -> lf.Outcome:
    if context.answer is None:
        return lf.Outcome(text=context.render(node.front))
    expected, reply = context.render(node.back), context.answer.text.strip()
    is_correct = reply == expected if node.case_sensitive else reply.casefold() == expected.casefold()
    return lf.Outcome(
        "on_correct" if is_correct else "on_incorrect",
        wrote={node.save_as: is_correct} if node.save_as else {},
    )


def read_deck(data: bytes) -> list[list[str]]:
    """Parse lines of the form `front :: back` into a table."""
    rows = [["front", "back"]]
    for line_number, line in enumerate(data.decode("utf-8-sig").splitlines(), 1):
        front, separator, back = line.partition("::")
        if separator:
            rows.append([front.strip(), back.strip()])
        elif line.strip():
            raise lf.FileError(f'has no "::" in line {line_number}.')
    return rows


def register() -> None:
    """The entry point, which lessonflow calls once in each process."""
    lf.register_node_type(Flashcard, run_step, get_input_request=get_input_request, result_is_answer=True)
    lf.register_reader(".deck", read_deck, content_type="table")
