"""Parse CEL, and report syntax errors in terms that a workflow's author understands."""

import json
import re
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import lark

from lessonflow.errors import LessonflowError
from lessonflow.languages import Phrase
from lessonflow.workflow.schema import normalize_nfc

MAX_LENGTH = 4_000
MAX_DEPTH = 64
IDENTIFIER_PATTERN = r"[^\W\d][\w\u0300-\u036f\u0900-\u0963\u0981-\u0dff\u0e31-\u0e4e]*"
"""Letters of any script, plus the combining vowel signs of Indic scripts and Thai."""
STRING_PATTERN = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
DOCUMENT_PREFIX = "\0"
"""Distinguishes a recorded document's title from a memory field's name in a set of read keys."""
Ast = Any
RANDOM_FUNCTION_NAMES = frozenset({"random_int", "shuffle", "sample"})

_PRECEDENCE_RULES = {
    "expr",
    "conditionalor",
    "conditionaland",
    "relation",
    "addition",
    "multiplication",
    "unary",
    "member",
}
_NAMESPACES = ("math", "strings")
_CURLY_QUOTES = "\u201c\u201d\u201e\u2018\u2019\u00ab\u00bb"
_COMMON_MISTAKES = [
    (re.compile(pattern), hint, replacement)
    for pattern, hint, replacement in (
        (f'[{_CURLY_QUOTES}]([^{_CURLY_QUOTES}"]*)[{_CURLY_QUOTES}"]?', "syntax.quotes", r'"\1"'),
        (r"\{\{ ?(.*?) ?(\}\}|$)", "syntax.braces", r"\1"),
        (r"=>|≥", "syntax.atLeast", ">="),
        (r"=<|≤", "syntax.atMost", "<="),
        (r"<>|!==|≠", "syntax.isNot", "!="),
        (r"===|(?<![=!<>])=(?!=)", "syntax.is", "=="),
        (r"(?i)(?<![.\w])and\b|(?<!&)&(?!&)", "syntax.and", "&&"),
        (r"(?i)(?<![.\w])or\b|(?<!\|)\|(?!\|)", "syntax.or", "||"),
        (r"(?i)(?<![.\w])not\b ?", "syntax.not", "!"),
        (r"(?<=[<>=] )(\d+),(\d+)", "syntax.decimal", r"\1.\2"),
    )
]
"""The pattern, phrase key and replacement of each mistake. If two match at the same offset, the first one wins."""


class ExpressionError(LessonflowError):
    def __init__(self, message: str, offset: int | None = None, end: int = 0, replacement: str | None = None) -> None:
        super().__init__(message)
        self.offset = offset
        """The offset in the text at which the error starts."""
        self.end = end
        self.replacement = replacement
        """Suggested replacement for the text from `offset` to `end`."""


@dataclass(frozen=True)
class ParsedExpression:
    text: str
    ast: Ast
    names: frozenset[str]
    """The variables that the expression references."""
    fields: frozenset[str] | None
    """The memory fields that it reads, or None if it reads `state` as a whole."""
    is_random: bool
    """Whether it calls a function that draws random values."""


class Call(NamedTuple):
    name: str
    """The name of the function or macro, with its namespace if it has one: `math.floor`."""
    arguments: list[Ast]
    """The arguments. The receiver of a method is the first one."""


@cache
def _build_parser() -> lark.Lark:
    # cel-python's parser accepts only ASCII identifiers, and is shared by the whole process.
    package = find_spec("celpy")
    assert package
    grammar = Path(str(package.origin)).with_name("cel.lark").read_text(encoding="utf-8")

    def retype_boolean(token: lark.Token) -> lark.Token:
        return token.update(type="BOOL_LIT") if token in ("true", "false") else token

    return lark.Lark(
        grammar.replace("/[_a-zA-Z][_a-zA-Z0-9]*/", f"/{IDENTIFIER_PATTERN}/"),
        parser="lalr",
        start="expr",
        g_regex_flags=re.MULTILINE,
        lexer_callbacks={"IDENT": retype_boolean},
        propagate_positions=True,
        maybe_placeholders=False,
        priority="invert",
    )


@lru_cache(maxsize=8192)
def parse_expression(text: str) -> ParsedExpression:
    text = normalize_nfc(text)
    if not text.strip():
        raise ExpressionError(Phrase("syntax.empty"), 0)
    if len(text) > MAX_LENGTH:
        raise ExpressionError(Phrase("syntax.tooLong", limit=MAX_LENGTH), 0)
    for quote in re.finditer(rf"""(?s:\"\"\".*?\"\"\"|'''.*?''')|//.*|{STRING_PATTERN}|(["'])""", text):
        # Reject an unterminated string here, because the grammar's pattern takes exponential time on one.
        if quote[1]:
            raise _build_syntax_error(text, quote.start(), Phrase("syntax.openQuote"))
    try:
        ast = _collapse_chains(_build_parser().parse(text), 0)
    except lark.UnexpectedInput as error:
        token = getattr(error, "token", None)
        if token is not None and token.type == "$END":
            raise _build_syntax_error(text, len(text.rstrip()), Phrase("syntax.unfinished")) from None
        offset = error.pos_in_stream or 0
        raise _build_syntax_error(text, offset, Phrase("syntax.stray", text=str(token or text[offset]))) from None
    field_names = [name for subtree in ast.iter_subtrees() if (name := get_field_name(subtree))]
    names = [name for subtree in ast.iter_subtrees() if (name := get_identifier(subtree))]
    fields = frozenset(field_names) if names.count("state") == len(field_names) else None
    is_random = any(call.name in RANDOM_FUNCTION_NAMES for call in map(match_call, ast.iter_subtrees()) if call)
    return ParsedExpression(text, ast, frozenset(names), fields, is_random)


def _build_syntax_error(text: str, offset: int, default_message: str) -> ExpressionError:
    outside_quotes = re.sub(STRING_PATTERN, lambda match: "_" * len(match[0]), text)
    mistakes = [
        (match, key, replacement)
        for pattern, key, replacement in _COMMON_MISTAKES
        if (match := pattern.search(outside_quotes))
    ]
    if not mistakes:
        return ExpressionError(default_message, offset)
    first_match, key, replacement = min(mistakes, key=lambda mistake: mistake[0].start())
    source_match = first_match.re.match(text, first_match.start())
    return ExpressionError(
        Phrase(key),
        first_match.start(),
        (source_match or first_match).end(),
        source_match and source_match.expand(replacement),
    )


def _collapse_chains(tree: Ast, depth: int) -> Ast:
    """Collapse chains of single-child rules, which would make up most of the nodes that evaluation visits."""
    while tree.data in _PRECEDENCE_RULES and len(tree.children) == 1:
        tree = tree.children[0]
    if depth > MAX_DEPTH:
        raise ExpressionError(Phrase("syntax.tooDeep", limit=MAX_DEPTH), 0)
    # Operator rules such as `relation_eq` are not visible as nesting, so they do not count towards MAX_DEPTH.
    child_depth = depth + (not tree.data.startswith(("relation_", "addition_", "multiplication_", "primary")))
    tree.children = [
        _collapse_chains(child, child_depth) if isinstance(child, lark.Tree) else child for child in tree.children
    ]
    return tree


def match_primary(tree: Ast, rule_name: str) -> Ast | None:
    return tree.children[0] if tree.data == "primary" and tree.children[0].data == rule_name else None


def get_arguments(tree: Ast, child_index: int) -> list[Ast]:
    """Return the items of the optional expression list that is the child `child_index` of `tree`."""
    return list(tree.children[child_index].children) if len(tree.children) > child_index else []


def match_call(tree: Ast) -> Call | None:
    if tree.data == "ident_arg":
        return Call(str(tree.children[0]), get_arguments(tree, 1))
    if tree.data != "member_dot_arg":
        return None
    receiver, name, arguments = tree.children[0], str(tree.children[1]), get_arguments(tree, 2)
    if (namespace := get_identifier(receiver)) in _NAMESPACES:
        return Call(f"{namespace}.{name}", arguments)
    return Call(name, [receiver, *arguments])


def get_identifier(tree: Ast) -> str | None:
    ident = match_primary(tree, "ident")
    return str(ident.children[0]) if ident else None


def get_string_literal(tree: Ast) -> str | None:
    literal = match_primary(tree, "literal")
    if not literal or literal.children[0].type not in ("STRING_LIT", "MLSTRING_LIT"):
        return None
    token = literal.children[0]
    if "\\" not in token and token.type == "STRING_LIT" and token[0] in "\"'":
        return str(token[1:-1])
    from celpy.evaluation import celstr

    return str(celstr(token))


def get_number_literal(tree: Ast) -> float | None:
    literal = match_primary(tree, "literal")
    if not literal or literal.children[0].type not in ("INT_LIT", "FLOAT_LIT"):
        return None
    token = str(literal.children[0])
    return int(token, 16) if "x" in token else float(token)


def get_field_name(tree: Ast, root_name: str = "state") -> str | None:
    """Return `x` if `tree` is `state.x` or `state["x"]`, with `root_name` as the root."""
    if tree.data in ("member_dot", "member_index") and get_identifier(tree.children[0]) == root_name:
        return str(tree.children[1]) if tree.data == "member_dot" else get_string_literal(tree.children[1])
    return None


def format_field_access(record_code: str, name: str) -> str:
    """Return the expression that reads the field `name` of `record_code`."""
    if re.fullmatch(IDENTIFIER_PATTERN, name) and name not in ("true", "false", "null", "in"):
        return f"{record_code}.{name}"
    return f"{record_code}[{json.dumps(name, ensure_ascii=False)}]"


def format_column_access(table_code: str, name: str) -> str:
    """Return the expression for the list of the values in the column `name` of `table_code`."""
    return f"{table_code}.map(row, {format_field_access('row', name)})"


def get_read_key(tree: Ast) -> str | None:
    """Return the name of the memory field that `tree` reads, or the prefixed title of the document."""
    title = get_field_name(tree, "documents")
    return get_field_name(tree) if title is None else DOCUMENT_PREFIX + title


def format_read_key(key: str) -> str:
    """Format a read key as `state.name` or `documents.title`."""
    return f"documents.{key.removeprefix(DOCUMENT_PREFIX)}" if key.startswith(DOCUMENT_PREFIX) else f"state.{key}"
