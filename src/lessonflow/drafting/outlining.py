"""A lesson plan as a typed outline, which a teacher can correct."""

import asyncio
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from lessonflow import models
from lessonflow._util import background
from lessonflow._util.surrogates import replace_surrogates
from lessonflow.engine import File, Stream, call_model, read_file_content
from lessonflow.errors import ModelError, WorkflowError
from lessonflow.files.formats import get_suffixes
from lessonflow.languages import LANGUAGES, Phrase, format_phrase
from lessonflow.workflow.definition import Language
from lessonflow.workflow.fields import FieldSpec
from lessonflow.workflow.schema import SchemaModel

MAX_PLAN = 30_000
MAX_STAGES = 40
Plan = File
StageKind = Literal["explain", "practise", "discuss", "quiz", "hand_in", "report"]
_Text = Annotated[str, AfterValidator(lambda text: replace_surrogates(text).strip())]


def _clean_options(options: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(" ".join(option.split()) for option in options if option))


class Item(SchemaModel):
    """A question, a task or a point. A string is converted to an item with that `text`."""

    text: _Text = ""
    options: Annotated[tuple[_Text, ...], AfterValidator(_clean_options)] = ()
    answer: _Text = ""
    """It is never shown before the learner has tried. Without one, a model writes it during the lesson."""


def _remove_empty_items(items: tuple[Item, ...]) -> tuple[Item, ...]:
    return tuple(item for item in items if item.text or item.options or item.answer)


_ItemOrText = Annotated[Item, BeforeValidator(lambda item: {"text": item} if isinstance(item, str) else item)]


class Stage(SchemaModel):
    kind: StageKind
    title: _Text = ""
    about: _Text = ""
    """What happens in it."""
    items: Annotated[tuple[_ItemOrText, ...], AfterValidator(_remove_empty_items)] = ()
    """The questions of a quiz, the tasks to practise on, or the points to cover."""


class Outline(SchemaModel):
    name: _Text = ""
    audience: _Text = ""
    language: Language = "en"
    stages: Annotated[tuple[Stage, ...], Field(max_length=MAX_STAGES)] = ()
    plan: _Text = ""
    """The teacher's own words, which the tutor gets as background."""


_PROMPT = """A teacher has written the plan below. An AI tutor will take one learner through it in a chat.
Turn the plan into an outline for that tutor. Keep the plan's order, its language and its own questions and tasks.
Make one stage for each part of the plan, and add none that the teacher has not asked for: a short plan has one or two.
The kinds of stage are:
- explain: the tutor teaches something.
- practise: the learner solves tasks, and gets hints.
- discuss: an open conversation, a debate, a role-play or a reflection.
- quiz: the learner answers questions for a score, without hints.
- hand_in: the learner writes a longer piece of work, and gets feedback.
- report: the tutor tells the teacher how it went."""
_ITEM: dict[str, dict[str, Any]] = {
    "text": {"description": "As the learner will read it, without its options and its answer."},
    "options": {"type": "list", "required": False, "description": "Its options to choose from, if the plan has any."},
    "answer": {"description": "Its answer, if the plan gives one. Otherwise empty."},
}
_STAGE = {
    # A model that must first point to the part of the plan makes up fewer parts.
    "source": {"description": "The first few words of this part of the plan, copied exactly."},
    "kind": {"type": "enum", "values": get_args(StageKind)},
    "title": {"description": "A few words."},
    "about": {"description": "One sentence on what happens. For hand_in, the task as the learner is told it."},
    "items": {
        "type": "list",
        "description": "The questions, tasks or points that the plan lists for this part. Empty if it lists none.",
        "fields": _ITEM,
    },
}
_LANGUAGES = {format_phrase(code, "language.inEnglish"): code for code in LANGUAGES}
_FIELDS: dict[str, dict[str, Any]] = {
    "language": {
        "type": "enum",
        "values": list(_LANGUAGES),
        "description": "The language that the plan is written in, or English for any other.",
    },
    "name": {"description": "A short name for the activity."},
    "audience": {"description": "The learners' age or level. Empty if the plan does not say."},
    "stages": {"type": "list", "fields": _STAGE},
}
_SMALL_MODEL_TOKENS = 3000


class _BoundedList(FieldSpec):
    """A small model can repeat a stage until it is cut off, so `max_items` bounds the list."""

    max_items: int

    def to_json_schema(self) -> dict[str, Any]:
        return super().to_json_schema() | {"maxItems": self.max_items}


async def outline(
    plan: Plan, model: models.ModelChoice = None, language: str | None = None, *, stream: Stream | None = None
) -> Outline:
    """`stream` receives notices of a delay, such as a download."""
    if language is not None and language not in LANGUAGES:
        raise WorkflowError(f'"{language}" is not among the languages: {", ".join(LANGUAGES)}.')
    text = await asyncio.to_thread(_read_plan, plan)
    fields = {name: FieldSpec.model_validate(spec) for name, spec in _FIELDS.items()}
    chosen_model = models.resolve_model(model, None, Path.cwd())
    settings = {"temperature": 0}
    if (await background.await_on_loop(chosen_model.get_capabilities())).is_small:
        fields["stages"] = _BoundedList.model_validate(_FIELDS["stages"] | {"max_items": 6 + len(text) // 200})
        settings["max_tokens"] = _SMALL_MODEL_TOKENS
    pending_reply = call_model(chosen_model, _PROMPT, text, fields, name="draft", settings=settings, stream=stream)
    values = (await background.await_on_loop(pending_reply)).value
    if not 0 < len(values["stages"]) <= MAX_STAGES:
        raise ModelError(Phrase("draft.noStages", count=len(values["stages"]), limit=MAX_STAGES))
    # Remove duplicate stages.
    parsed_stages = ((item["source"], _parse_stage(item)) for item in values["stages"])
    stages = {(source, stage.model_dump_json()): stage for source, stage in parsed_stages}.values()
    language = language or _LANGUAGES[values["language"]]
    return Outline.model_validate(values | {"stages": list(stages), "plan": text, "language": language})


def _parse_stage(values: dict[str, Any]) -> Stage:
    items = tuple({item.model_dump_json(): item for item in map(Item.model_validate, values["items"])}.values())
    return Stage(kind=values["kind"], title=values["title"], about=values["about"], items=items)


def _read_plan(plan: Plan) -> str:
    text = plan if isinstance(plan, str) and not _is_file_name(plan) else read_file_content(plan).text
    if not text.strip():
        raise WorkflowError(Phrase("draft.empty"))
    if len(text) > MAX_PLAN:
        raise WorkflowError(Phrase("draft.tooLong", limit=MAX_PLAN, length=len(text)))
    return text


def _is_file_name(text: str) -> bool:
    """Whether or not it exists, as a name that is mistyped must not be taken for the plan."""
    return "\n" not in text and Path(text).suffix.lower() in get_suffixes()
