"""Parse the JSON object in a model's reply."""

import json
from typing import Any


def parse_json_object(text: str) -> dict[str, Any] | None:
    """Parse from the first "{" to the last "}", which skips a code fence. Return None if that is not valid JSON."""
    try:
        parsed: dict[str, Any] = json.loads(text[text.index("{") : text.rindex("}") + 1], strict=False)
    except ValueError, RecursionError:
        return None
    return parsed
