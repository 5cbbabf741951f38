"""How sure a model was of each choice in a JSON reply, from the log probabilities of its tokens."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from math import exp
from typing import Any, NamedTuple

_MIN_PROBABILITY = 1e-6
"""For a value that begins with none of the most probable tokens."""


class _Piece(NamedTuple):
    start: int
    text: str
    tokens: Sequence[Mapping[str, Any]]
    """Each with its `logprob` and `top_logprobs`. Empty for text that the schema forced."""


class Confidence:
    """Follows a stream in OpenAI's form."""

    def __init__(self, schema: Mapping[str, Any] | None) -> None:
        fields = (schema or {}).get("properties", {})
        self.choices = {name: field["enum"] for name, field in fields.items() if "enum" in field}
        self._pieces: list[_Piece] = []
        self._text = ""

    def add(self, chunk: Mapping[str, Any]) -> None:
        for choice in chunk["choices"] if self.choices else ():
            text = choice["delta"].get("content") or ""
            self._pieces.append(_Piece(len(self._text), text, (choice.get("logprobs") or {}).get("content", ())))
            self._text += text

    def _iter_values(self) -> Iterator[tuple[str, int, list[_Piece]]]:
        """Yield the name of each enum field, the offset of its value, and the pieces that overlap that value."""
        for name in self.choices:
            pattern = re.escape(json.dumps(name, ensure_ascii=False)) + r'\s*:\s*"((?:[^"\\]|\\.)*)'
            if match := re.search(pattern, self._text):
                start, end = match.span(1)
                yield name, start, [piece for piece in self._pieces if start - len(piece.text) < piece.start < end]

    def get_field_probabilities(self) -> dict[str, float]:
        return {
            name: exp(sum(token["logprob"] for piece in pieces for token in piece.tokens))
            for name, _, pieces in self._iter_values()
        }

    def get_value_probabilities(self) -> dict[str, dict[str, float]]:
        """Derive each field's distribution from its first token. Values that begin alike share that token equally."""
        distributions = {}
        for name, start, pieces in self._iter_values():
            if not (pieces and pieces[0].start == start and pieces[0].tokens):
                continue
            weights = dict.fromkeys(self.choices[name], _MIN_PROBABILITY)
            for candidate in pieces[0].tokens[0].get("top_logprobs", ()):
                prefix = candidate["token"].strip().casefold()
                values = [value for value in weights if prefix and str(value).casefold().startswith(prefix)]
                for value in values:
                    weights[value] += exp(candidate["logprob"]) / len(values)
            distributions[name] = {value: weight / sum(weights.values()) for value, weight in weights.items()}
        return distributions
