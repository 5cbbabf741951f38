"""Display and edit a value under review, one line at a time."""

from collections.abc import Callable
from typing import Any

from lessonflow.languages import format_phrase, translate
from lessonflow.workflow.coercion import convert_to_type
from lessonflow.workflow.expressions.template import render_template
from lessonflow.workflow.types import ANY, Type

REMOVE_COMMAND = "-"


def format_value(value: Any, language: str) -> str:
    return render_template("{{ state.value }}", {"state": {"value": value}}, language)


def edit_value(
    value_type: Type, value: Any, language: str, read_line: Callable[[str], str], print_notice: Callable[[str], None]
) -> Any:
    """Prompt for each part of `value`.

    An empty line keeps a part, `REMOVE_COMMAND` removes a list item, and each list ends with a prompt for new items.
    """

    def edit_part(value_type: Type, value: Any, title: str, *, is_removable: bool) -> Any:
        """Return None for a list item that is removed or not added."""
        if value_type.kind == "list":
            item_type = value_type.item or ANY
            items = [
                edit_part(item_type, old_item, f"{title} {number}", is_removable=True)
                for number, old_item in enumerate(value or (), 1)
            ]
            while (new_item := edit_part(item_type, None, f"{title} +", is_removable=True)) is not None:
                items.append(new_item)
            return [item for item in items if item is not None]
        if fields := value_type.fields or (isinstance(value, dict) and dict.fromkeys(value, ANY)):
            record = dict(value or {})
            for index, (name, field_type) in enumerate(fields.items()):
                record[name] = edit_part(
                    field_type, record.get(name), f"{title} {name}", is_removable=is_removable and not index
                )
                if record[name] is None:
                    return None
            return record
        while True:
            text = read_line(
                f"{title.strip()} {'' if value is None else f'[{format_value(value, language)}] '}".lstrip()
            )
            if is_removable and text == REMOVE_COMMAND:
                return None
            if not text and (value is not None or is_removable):
                return value
            try:
                return convert_to_type(value_type, text)
            except ValueError as error:
                print_notice(translate(error, language))

    print_notice(format_phrase(language, "terminal.editing", remove=REMOVE_COMMAND))
    return edit_part(value_type, value, "", is_removable=False)
