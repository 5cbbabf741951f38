"""Convert Inspect AI's samples and promptfoo's tests to case rows. No code in such a file is executed."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from string import ascii_uppercase
from typing import Any, NamedTuple

from lessonflow.errors import CaseError
from lessonflow.files.reading import read_path, resolve_workflow_path
from lessonflow.research.cases.case import CASE_RUBRIC_COLUMN
from lessonflow.workflow.coercion import convert_to_type
from lessonflow.workflow.expressions.formatting import format_for_model
from lessonflow.workflow.types import TEXT, Type

Row = dict[str, Any]
FILE_PREFIX = "file://"
_MAX_COMBINATIONS = 10_000
_SUBSTRING_TYPE = re.compile(r"(i?)contains(?:-(any|all))?")
_ASSERTION_CELL = re.compile(r"(?s)((?:not-)?[a-z][a-z0-9]*(?:-[a-z0-9]+)*)(?:\([\d.]+\))?(?::(.*))?")
_KNOWN_TYPE = re.compile(
    r"(?:not-)?(?:equals|i?contains(?:-.+)?|regex|starts-with|llm-rubric|grade|javascript|fn|eval|python|ruby|webhook"
    r"|similar|levenshtein|cost|latency|factuality|moderation|classifier|bleu|gleu|meteor|rouge-n|g-eval|word-count"
    r"|perplexity.*|answer-relevance|(?:is|context|model-graded)-.+)"
)
_VARIABLE_REFERENCE = re.compile(r"\{\{\s*(\w+)\s*\}\}")


class NodeSignature(NamedTuple):
    """What the node under test reads and returns."""

    memory_types: Mapping[str, Type] = {}
    result_types: Mapping[str, Type] = {}
    required_columns: Sequence[str] = ()


def convert_foreign_rows(
    rows: Sequence[Mapping[str, Any]], signature: NodeSignature, directory: Path | None
) -> tuple[Sequence[Mapping[str, Any]], list[str]]:
    """Return `rows` with lessonflow's column names, and warnings. Rows in neither format are returned unchanged."""
    columns = {str(column) for row in rows for column in row}
    is_native = any(column.partition(".")[0].strip().lower() in ("message", "messages", "item") for column in columns)
    converter = _Converter(signature, directory)
    if any(column.startswith("__expected") for column in columns):
        rows = [case for row in rows for case in converter.convert_test(parse_csv_test(row))]
    elif not is_native and any(isinstance(row.get("vars"), Mapping) for row in rows):
        rows = [case for row in rows for case in converter.convert_test(row)]
    elif not is_native and "input" in columns:
        rows = converter.convert_samples(rows)
    return rows, [f"{note}: {count:,}." for note, count in converter.note_counts.items()]


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _build_substring_test(text: str, *, ignores_case: bool) -> str:
    return f"reply.matches({_quote('(?i)' + re.escape(text))})" if ignores_case else f"reply.contains({_quote(text)})"


def _parse_json_cell(cell: Any, opening: str) -> Any:
    """Parse a list or an object that a table holds as JSON text."""
    if isinstance(cell, str) and re.match(opening, cell.lstrip()):
        with suppress(ValueError):
            return json.loads(cell)
    return cell.tolist() if hasattr(cell, "tolist") else cell


def parse_csv_test(row: Mapping[str, Any]) -> Row:
    test: Row = {"vars": {}, "assert": [], "metadata": {}}
    for column, cell in row.items():
        text = "" if cell is None else format_for_model(cell)
        if not column.startswith("__"):
            test["vars"][column] = cell
        elif not column.startswith("__expected"):
            test["metadata"][column.removeprefix("__metadata:").removeprefix("__")] = cell
        elif (match := _ASSERTION_CELL.fullmatch(text)) and _KNOWN_TYPE.fullmatch(match[1]):
            value = (match[2] or "").strip()
            is_list = match[1].endswith(("-any", "-all"))
            test["assert"].append(
                {"type": match[1], "value": [part.strip() for part in value.split(",")] if is_list else value}
            )
        elif text.strip():
            test["assert"].append({"type": "equals", "value": text})
    return test


class _Converter:
    def __init__(self, signature: NodeSignature, directory: Path | None) -> None:
        self._signature, self._directory = signature, directory
        self.note_counts = Counter[str]()

    def _get_column(self, name: str) -> str:
        """Return the column for a variable: an input of the node if one has that name, or else the name itself."""
        if f"item.{name}" in self._signature.required_columns:
            return f"item.{name}"
        return f"state.{name}" if name in self._signature.memory_types else name

    def _convert_input(self, value: Any) -> Row:
        if not isinstance(turns := _parse_json_cell(value, r"\[\s*\{"), list):
            return {"item" if "item" in self._signature.required_columns else "message": value}
        messages = []
        for turn in turns:
            if isinstance(turn, Mapping) and turn.get("role") == "system":
                self.note_counts["System messages left out, as the step has its own prompt"] += 1
            else:
                messages.append(turn)
        return {"messages": messages}

    def _find_expected_field(self, values: Sequence[Any], column: str) -> str | None:
        """Return the one result field that `values` fit, or None if they apply to a free-text reply."""
        result_types = self._signature.result_types

        def accepts_values(value_type: Type) -> bool:
            with suppress(ValueError):
                for value in values:
                    convert_to_type(value_type, value)
                return True
            return False

        names = [name for name, value_type in result_types.items() if value_type != TEXT and accepts_values(value_type)]
        if len(names) == 1 or (len(result_types) == 1 and "text" not in result_types):
            return next(iter(names or result_types))
        if "text" in result_types or not result_types:
            return None
        raise CaseError(
            f"It is not clear which field {column} is for. "
            f"Rename it to expected.FIELD, with one of: {', '.join(result_types)}."
        )

    def convert_samples(self, samples: Sequence[Mapping[str, Any]]) -> list[Row]:
        rows, target_lists = zip(*map(self._convert_sample, samples), strict=True)
        all_targets = list({str(target): target for targets in target_lists for target in targets}.values())
        field = self._find_expected_field(all_targets, '"target"') if all_targets else None
        for row, targets in ((row, targets) for row, targets in zip(rows, target_lists, strict=True) if targets):
            texts = list(map(format_for_model, targets))
            row.setdefault("reference", " or ".join(texts))
            if field is None:
                row["assert"] = " || ".join(_build_substring_test(text, ignores_case=True) for text in texts)
                self.note_counts['Cases that pass "assert" if the reply contains their "target"'] += 1
            elif targets[1:]:
                values = [convert_to_type(self._signature.result_types[field], target) for target in targets]
                row["assert"] = f"state[{_quote(field)}] in {json.dumps(values, ensure_ascii=False)}"
            else:
                row[f"expected.{field}"] = targets[0]
        return list(rows)

    def _convert_sample(self, sample: Mapping[str, Any]) -> tuple[Row, list[Any]]:
        row = dict(sample)
        metadata = _parse_json_cell(row.pop("metadata", None), r"\{")
        row |= {self._get_column(key): value for key, value in metadata.items()} if isinstance(metadata, dict) else {}
        target, choices = (_parse_json_cell(row.pop(name, None), r'\["') for name in ("target", "choices"))
        targets = [entry for entry in (target if isinstance(target, list) else [target]) if entry not in (None, "")]
        user_input = row.pop("input", None)
        if choices:
            texts = choices if isinstance(choices, list) else str(choices).split("," if "," in str(choices) else None)
            options = dict(zip(ascii_uppercase, (str(text).strip() for text in texts), strict=False))
            option_lines = "\n".join(f"{letter}) {text}" for letter, text in options.items())
            if isinstance(user_input, list):
                user_input = [*user_input, {"role": "user", "content": option_lines}]
            else:
                user_input = f"{user_input}\n\n{option_lines}"
            # The target is a letter. It stands for its option's text, unless a field is an enum of letters.
            if not any("A" in value_type.values for value_type in self._signature.result_types.values()):
                targets = [options.get(str(entry), entry) for entry in targets]
        return row | self._convert_input(user_input), targets

    def convert_test(self, test: Mapping[str, Any]) -> Iterator[Row]:
        """Yield a row for each combination of the test's variables, as promptfoo expands a list of texts."""
        variables = {name: self._resolve_file(value) for name, value in (test.get("vars") or {}).items()}
        alternatives = [value if self._is_expanded(name, value) else [value] for name, value in variables.items()]
        for index, values in enumerate(product(*alternatives)):
            if index == _MAX_COMBINATIONS:
                raise CaseError(f"The vars of a test have more than {_MAX_COMBINATIONS:,} combinations.")
            yield self._convert_combination(test, dict(zip(variables, values, strict=True)))

    def _is_expanded(self, name: str, value: Any) -> bool:
        is_list_field = self._signature.memory_types.get(name, TEXT).kind == "list" or name == "messages"
        return isinstance(value, list) and bool(value) and isinstance(value[0], str) and not is_list_field

    def _resolve_file(self, value: Any) -> Any:
        if not (isinstance(value, str) and value.startswith(FILE_PREFIX)):
            return value
        if value.endswith((".js", ".py", ".ts")):
            raise CaseError(f"A variable is computed by {value}, which lessonflow does not run.")
        return read_path(resolve_workflow_path(self._directory or Path(), value.removeprefix(FILE_PREFIX))).text

    def _convert_combination(self, test: Mapping[str, Any], variables: Row) -> Row:
        row = dict(test.get("metadata") or {}) | {key: test[key] for key in ("description",) if key in test}
        row |= {self._get_column(name): value for name, value in variables.items()}
        unassigned_names = [name for name in variables if self._get_column(name) == name]
        input_names = [name for name in ("message", "messages", "input") if name in unassigned_names]
        if input_names or len(unassigned_names) == 1:
            user_input = row.pop((input_names or unassigned_names)[0])
            row |= self._convert_input(user_input)
        if test.get("threshold"):
            self.note_counts['Tests whose "threshold" is ignored, so that all their assertions must pass'] += 1
        expressions, criteria = [], []
        for assertion in test.get("assert") or ():
            assertion_type = str(assertion.get("type") if isinstance(assertion, Mapping) else assertion)
            texts = _render_values(assertion.get("value"), variables) if isinstance(assertion, Mapping) else []
            if texts and assertion_type in ("llm-rubric", "grade"):
                criteria += texts
            elif texts and assertion_type == "equals" and (expected := self._convert_equality(texts[0])):
                row |= expected
            elif texts and (expression := _convert_assertion(assertion_type.removeprefix("not-"), texts)):
                expressions.append(f"{'!' * assertion_type.startswith('not-')}({expression})")
            else:
                self.note_counts[f"Assertions of the type {assertion_type[:40]} left out, as they cannot be run"] += 1
        checks = {"assert": " && ".join(expressions), CASE_RUBRIC_COLUMN: "\n".join(criteria)}
        return row | {column: text for column, text in checks.items() if text}

    def _convert_equality(self, text: str) -> Row:
        if isinstance(fields := _parse_json_cell(text, r"\{"), dict):
            return {"expected": fields} if fields.keys() <= self._signature.result_types.keys() else {}
        field = self._find_expected_field([text], "an equals assertion")
        return {f"expected.{field}": text} if field else {}


def _render_values(value: Any, variables: Row) -> list[str]:
    """Substitute `{{ variable }}`. The result is empty for a value that is a file or another template."""
    texts = [
        _VARIABLE_REFERENCE.sub(
            lambda match: format_for_model(variables.get(match[1], match[0])), format_for_model(entry)
        )
        for entry in (value if isinstance(value, list) else [value])
        if entry not in (None, "")
    ]
    return [] if any(text.startswith(FILE_PREFIX) or re.search(r"\{[{%]", text) for text in texts) else texts


def _convert_assertion(assertion_type: str, texts: Sequence[str]) -> str | None:
    if match := _SUBSTRING_TYPE.fullmatch(assertion_type):
        operator = " || " if match[2] == "any" else " && "
        return operator.join(_build_substring_test(text, ignores_case=bool(match[1])) for text in texts)
    template = {"equals": "reply == {}", "starts-with": "reply.startsWith({})", "regex": "reply.matches({})"}
    return template[assertion_type].format(_quote(texts[0])) if assertion_type in template else None
