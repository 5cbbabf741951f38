"""Make external text safe to encode as UTF-8."""

from typing import Any


def replace_surrogates(text: str) -> str:
    """Replace unpaired surrogates, which a browser or a truncated token can produce, with U+FFFD."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def replace_surrogates_in_data(value: Any) -> Any:
    """Replace unpaired surrogates in each string in nested lists and dicts."""
    if isinstance(value, dict):
        return {key: replace_surrogates_in_data(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(replace_surrogates_in_data, value))
    return replace_surrogates(value) if isinstance(value, str) else value
