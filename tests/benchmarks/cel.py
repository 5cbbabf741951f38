"""Run the CEL conformance cases: python tests/benchmarks/cel.py DIRECTORY

DIRECTORY contains the .textproto files of google/cel-spec.
"""

import ast
import re
import sys
from collections import defaultdict
from pathlib import Path

from lessonflow.workflow.expressions.evaluation import evaluate_cel
from lessonflow.workflow.expressions.syntax import ExpressionError

TOKEN_PATTERN = re.compile(r"""#.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[{}]|\[[\w./]+\]|[\w.+-]+""")
EVALUATION_ERROR = "an error"


def parse_message(tokens):
    """Parse reversed protobuf text format `tokens` into lists of values by field name. Strings become bytes."""
    fields = defaultdict(list)
    while tokens and (key := tokens.pop()) != "}":
        value = tokens.pop()
        if value[0] in "\"'":
            literals = [value]
            while tokens and tokens[-1][0] in "\"'":
                literals.append(tokens.pop())
            value = b"".join(map(parse_string_literal, literals))
        fields[key].append(parse_message(tokens) if value == "{" else value)
    return fields


def parse_string_literal(text):
    text = re.sub(r"\\\\|\\u(\w{4})|\\U(\w{8})", lambda m: chr(int(m[1] or m[2], 16)) if m.lastindex else m[0], text)
    return ast.literal_eval("b" + "".join(chr(b) if b < 128 else f"\\x{b:02x}" for b in text.encode()))


def convert_value(value):
    ((value_type, (payload,)),) = value.items()
    if value_type == "list_value":
        return list(map(convert_value, payload["values"]))
    if value_type == "map_value":
        return {str(convert_value(entry["key"][0])): convert_value(entry["value"][0]) for entry in payload["entries"]}
    converters = {"bool": "true".__eq__, "string": bytes.decode, "double": float, "int64": int, "uint64": int}
    return (
        None
        if value_type == "null_value"
        else converters.get(value_type.removesuffix("_value"), lambda unconverted: unconverted)(payload)
    )


def run_case(case):
    """Return the expected and the actual value."""
    bindings = {entry["key"][0].decode(): convert_value(entry["value"][0]["value"][0]) for entry in case["bindings"]}
    expected = (
        EVALUATION_ERROR if "eval_error" in case else convert_value(case["value"][0]) if "value" in case else True
    )
    try:
        actual = evaluate_cel(case["expr"][0].decode(), {"state": {}, **bindings})
    except ExpressionError:
        actual = EVALUATION_ERROR
    return expected, actual


if __name__ == "__main__":
    pass_count, total_count, skip_count = 0, 0, 0
    for path in sorted(Path(sys.argv[1]).glob("*.textproto")):
        tokens = [token for token in TOKEN_PATTERN.findall(path.read_text(encoding="utf-8")) if token[0] != "#"]
        for case in (case for section in parse_message(tokens[::-1])["section"] for case in section["test"]):
            total_count, text = total_count + 1, case["expr"][0].decode()
            if re.search(r"TestAllTypes|google\.protobuf", text) or "container" in case:
                skip_count += 1
                continue
            expected, actual = run_case(case)
            if expected == actual and isinstance(expected, bool) == isinstance(actual, bool):
                pass_count += 1
            else:
                print(f"{path.stem}/{case['name'][0].decode()}: {text} gives {actual!r}, not {expected!r}")
    print(
        f"{pass_count} of {total_count} pass. {skip_count} need protocol buffers, and {total_count - pass_count - skip_count} differ."
    )
