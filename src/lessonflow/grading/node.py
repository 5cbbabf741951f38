"""The schema of the mark node."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from lessonflow.languages import Phrase
from lessonflow.workflow.expressions.source import ExpressionSource, iter_template_sources
from lessonflow.workflow.expressions.syntax import ExpressionError, get_field_name, parse_expression
from lessonflow.workflow.nodes.base import Expression, ModelNode, Output, SequentialNode, Without
from lessonflow.workflow.schema import ADVANCED, Name, Target, Template
from lessonflow.workflow.types import ANY, BOOLEAN, NUMBER, TEXT, Type


def _create_table_type(optional: Mapping[str, Type] = {}, /, **columns: Type) -> Type:
    """`optional` has the columns that a row may lack."""
    return Type("list", item=Type("record", fields={**columns, **optional}, optional=tuple(optional)))


def _get_field_name(expression: str) -> str | None:
    """Return the memory field's name if `expression` is just a reference to one."""
    with suppress(ExpressionError):
        return get_field_name(parse_expression(expression.strip()).ast)
    return None


_TEXTS = Type("list", item=TEXT)
# `points` is null until the criterion has a level.
_MARKS = _create_table_type(
    {"origin": TEXT, "log_odds": ANY, "is_shared": BOOLEAN, "audit": ANY},
    level=TEXT,
    points=ANY,
    evidence=TEXT,
    proposed=TEXT,
    second=TEXT,
    decided=BOOLEAN,
    doubt=TEXT,
)
_QUESTIONS = _create_table_type(
    {"answer": TEXT, "levels": _TEXTS},
    question=TEXT,
    feedback=TEXT,
    proposed=TEXT,
    unsure=BOOLEAN,
    request=TEXT,
    second_request=TEXT,
)
_LEVELS = _create_table_type(level=TEXT, points=NUMBER, description=TEXT)
_KEYS = _create_table_type(answer=TEXT, answer_type=TEXT, tolerance=TEXT, required_form=TEXT)
_OPTIONAL_FIELDS = {
    "watch": _create_table_type({"is_deferred": BOOLEAN}, status=TEXT, request=TEXT),
    "short_answers": _create_table_type(question_text=TEXT, answers=_TEXTS),
    "image_questions": Type("record"),
    "model": TEXT,
    "revision": NUMBER,
}
MARK_SHEET = Type(
    "record",
    fields={
        "rubric": _create_table_type({"keys": _KEYS}, question=TEXT, criterion=TEXT, points=NUMBER, levels=_LEVELS),
        "grades": _create_table_type(grade=TEXT, minimum=NUMBER),
        "out_of": NUMBER,
        "pupils": _create_table_type(
            name=TEXT, id=TEXT, total=ANY, grade=TEXT, problem=TEXT, marks=_MARKS, questions=_QUESTIONS, work=TEXT
        ),
        "overview": _create_table_type(question=TEXT, criterion=TEXT, percent=ANY, mistakes=_TEXTS),
        **_OPTIONAL_FIELDS,
    },
    optional=tuple(_OPTIONAL_FIELDS),
)


class Mark(SequentialNode, ModelNode):
    """Grades a class's anonymized work with a rubric, and sums the points."""

    type: Literal["mark"]
    title = Phrase("kind.mark")
    colour = "#b45309"
    icon = "graduation-cap"
    required_keys = ("work", "rubric", "prompt", "save_as")
    work: Expression = ""
    """The learners' work, from a form's submissions field, such as state.work."""
    rubric: Expression = ""
    """A table with a question, a criterion and points in each row, and levels and keys if it has any."""
    test: Expression = ""
    """The text of the test, such as state.test.text. Each request gets only its own question."""
    prompt: Template = ""
    """The grading instructions. The model gets these, one question's criteria and one learner's answer."""
    save_as: Name | None = None
    """The memory field that gets the marks. Marks already in it are kept where they still apply."""
    on_unmatched: Target = None
    """The step that follows if a table's columns do not match the rubric's questions. Nothing is graded then."""
    grades: Annotated[Expression, ADVANCED] = ""
    """A table with a grade, its minimum, and points or percent as the unit in each row."""
    twice: Annotated[Expression, ADVANCED] = ""
    """When this is true, everything is graded a second time to find disagreements."""
    max_parallel: Annotated[int, Field(ge=1, le=256), ADVANCED] = 5
    """How many answers are graded concurrently."""
    without: Without = ()
    """The workflow's documents that the model gets."""

    @field_validator("twice", mode="before")
    @classmethod
    def _coerce_boolean(cls, value: Any) -> Any:
        return str(value).lower() if isinstance(value, bool) else value

    def get_outputs(self) -> list[Output]:
        unmatched = Output(
            "on_unmatched",
            Phrase("arrow.unmatched"),
            self.on_unmatched,
            ("on_unmatched",),
            required=False,
            completes_step=False,
        )
        return [*super().get_outputs(), unmatched]

    def get_field_roles(self) -> dict[str, str]:
        roles: dict[str | None, str] = {_get_field_name(self.rubric): "rubric", _get_field_name(self.grades): "grades"}
        roles[self.save_as] = "marks"
        return {name: role for name, role in roles.items() if name}

    def get_custom_view_fields(self) -> set[str]:
        return {self.save_as} if self.save_as else set()

    def get_written_types(self) -> dict[str, Type]:
        return {self.save_as: MARK_SHEET} if self.save_as else {}

    def _iter_own_sources(self) -> Iterator[ExpressionSource]:
        sources = (
            ExpressionSource(("work",), self.work, "items"),
            ExpressionSource(
                ("rubric",), self.rubric, "list", columns=("question", "criterion", "points"), optional_column="levels"
            ),
            ExpressionSource(("grades",), self.grades, "items", columns=("grade", "minimum"), optional_column="unit"),
            ExpressionSource(("test",), self.test, "value"),
            ExpressionSource(("twice",), self.twice, "condition"),
        )
        yield from (source for source in sources if source.text.strip())
        yield from iter_template_sources(prompt=self.prompt)

    def get_items_expression(self) -> str:
        return self.work

    def get_excluded_resources(self) -> tuple[str, ...]:
        return self.without

    def get_result_types(self) -> dict[str, Type]:
        return {"points": NUMBER, "levels": Type("list", item=TEXT), "feedback": TEXT}

    def get_required_case_input(self) -> Literal["item"]:
        return "item"
