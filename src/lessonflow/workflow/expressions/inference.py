"""Infer an expression's type and the fields that it reads, without evaluating it."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, NamedTuple

from lessonflow.languages import Phrase
from lessonflow.workflow.close_matches import append_suggestion, find_close_match
from lessonflow.workflow.expressions.signatures import INTEGER, LIST, SIGNATURES, SIZED, get_signature
from lessonflow.workflow.expressions.syntax import (
    DOCUMENT_PREFIX,
    Ast,
    Call,
    ParsedExpression,
    format_field_access,
    get_arguments,
    get_field_name,
    get_identifier,
    get_number_literal,
    get_read_key,
    get_string_literal,
    match_call,
    match_primary,
)
from lessonflow.workflow.types import ANY, BOOLEAN, NUMBER, SCORE, TEXT, Type, build_list_type

MACROS = {"map", "filter", "all", "exists", "exists_one"}
_FUNCTION_ALIASES = {
    **dict.fromkeys(("len", "length", "count"), "size"),
    **dict.fromkeys(("lower", "toLowerCase"), "lowerAscii"),
    **dict.fromkeys(("upper", "toUpperCase"), "upperAscii"),
    **dict.fromkeys(("max", "math.max"), "math.greatest"),
    **dict.fromkeys(("min", "math.min"), "math.least"),
    **{name: f"math.{name}" for name in ("ceil", "floor", "sign", "sqrt", "trunc")},
    "strip": "trim",
}
"""Names from other languages, with the equivalent function."""
_TYPE_NAMES = {"int", "uint", "double", "bool", "string", "bytes", "list", "map", "null_type", "type"}
_LITERAL_TYPES = {"BOOL_LIT": BOOLEAN, "INT_LIT": NUMBER, "UINT_LIT": NUMBER, "FLOAT_LIT": NUMBER}


def _get_guard_key(tree: Ast) -> str | None:
    """Return the key that `tree` reads or, for a nested field, the NUL-separated names that lead to it."""
    if (key := get_read_key(tree)) or tree.data != "member_dot":
        return key
    parent_key = get_identifier(tree.children[0]) or _get_guard_key(tree.children[0])
    return parent_key and f"{parent_key}\0{tree.children[1]}"


def _get_field_names(tree: Ast) -> list[str]:
    """Return ["a", "b"] for `state.a.b`, and [] unless `tree` reads memory."""
    if (field := get_field_name(tree)) is not None:
        return [field]
    if tree.data not in ("member_dot", "member_index") or not (names := _get_field_names(tree.children[0])):
        return []
    name = str(tree.children[1]) if tree.data == "member_dot" else get_string_literal(tree.children[1])
    return [] if name is None else [*names, name]


def find_guarded_keys(tree: Ast, outcome: bool) -> frozenset[str]:
    """Return the fields and documents that `has(...)` or `in` proves to exist if `tree` evaluates to `outcome`."""
    if inner := match_primary(tree, "paren_expr"):
        return find_guarded_keys(inner.children[0], outcome)
    if tree.data == "unary" and tree.children[0].data == "unary_not":
        return find_guarded_keys(tree.children[1], not outcome)
    if tree.data in ("conditionaland", "conditionalor"):
        left, right = (find_guarded_keys(operand, outcome) for operand in tree.children)
        return left | right if outcome == (tree.data == "conditionaland") else left & right
    call = match_primary(tree, "ident_arg")
    if outcome and call and call.children[0] == "has" and len(call.children) == 2:
        return frozenset(filter(None, [_get_guard_key(call.children[1].children[0])]))
    if outcome and tree.data == "relation" and tree.children[0].data == "relation_in":
        name, root_name = get_string_literal(tree.children[0].children[0]), get_identifier(tree.children[1])
        if name is not None and root_name in ("state", "documents"):
            return frozenset([DOCUMENT_PREFIX * (root_name == "documents") + name])
    return frozenset()


class Diagnostic(NamedTuple):
    start: int
    message: str
    end: int
    replacement: str | None = None
    """Suggested replacement for the text from `start` to `end`."""
    editor_message: str = ""
    """Replaces `message` in the editor, if `message` has advice about code for a mistake that a menu can make."""
    fix_label: str = ""
    """Describes `replacement` without quoting code."""


class FieldAccess(NamedTuple):
    """A span that names a record's field: `.name`, `["name"]`, or the string literal in `"name" in record`."""

    record_type: Type
    name: str
    start: int
    end: int
    quoted: bool = False


class TypeInference:
    """The analysis of one expression: its type, its errors, and the fields that it `reads` without a guard."""

    def __init__(self, expression: ParsedExpression, variables: Mapping[str, Type]) -> None:
        self.diagnostics: list[Diagnostic] = []
        self.reads: dict[str, tuple[int, int]] = {}
        self.field_accesses: list[FieldAccess] = []
        self.expression, self._text = expression, expression.text
        self._subtree_types: dict[int, Type] = {}
        self._variables = dict(variables)
        self._guarded_keys: frozenset[str] = frozenset()
        self.type = self._visit(expression.ast)

    def _visit(self, tree: Ast, guarded_keys: frozenset[str] = frozenset()) -> Type:
        outer_keys, self._guarded_keys = self._guarded_keys, self._guarded_keys | guarded_keys
        try:
            result: Type = getattr(self, f"_visit_{tree.data}", self._visit_unsupported)(tree)
            self._subtree_types[id(tree)] = result
            return result
        finally:
            self._guarded_keys = outer_keys

    def _get_source_text(self, tree: Ast) -> str:
        return self._text[tree.meta.start_pos : tree.meta.end_pos]

    def get_type(self, tree: Ast) -> Type:
        """Return the type of a subexpression."""
        return self._subtree_types.get(id(tree), ANY)

    def get_display_name(self, tree: Ast) -> str:
        """Return the quoted name of a memory field, as the editor displays it, or else the source text."""
        return f'"{" · ".join(names)}"' if (names := _get_field_names(tree)) else self._get_source_text(tree)

    def _report_error(
        self, tree: Ast, key: str, replacement: str | None = None, editor_message: str = "", **values: Any
    ) -> Type:
        """Add a diagnostic with the phrase `key`. Its `text` value defaults to the display name of `tree`."""
        phrase_values = {
            name: value.display_name if isinstance(value, Type) else value for name, value in values.items()
        }
        message = Phrase(key, **{"text": self.get_display_name(tree)} | phrase_values)
        self.diagnostics.append(
            Diagnostic(tree.meta.start_pos, message, tree.meta.end_pos, replacement, editor_message)
        )
        return ANY

    def _report_unknown_name(
        self, tree: Ast, message: Phrase, name: str, known_names: Collection[str], format_code: Callable[[str], str]
    ) -> Type:
        """`format_code` returns the text of `tree` with a known name in place of `name`."""
        # Two allowed values that differ in one letter can be opposites.
        allow_typo = get_string_literal(tree) is None
        close_match = find_close_match(name, known_names, allow_typo=allow_typo)
        self.diagnostics.append(
            Diagnostic(
                tree.meta.start_pos,
                append_suggestion(message, name, known_names, allow_typo=allow_typo),
                tree.meta.end_pos,
                close_match and format_code(close_match),
                fix_label=Phrase("fix.replace", text=f'"{close_match}"'),
            )
        )
        return ANY

    def _describe_comparison(self, left: Ast, left_type: Type, right: Ast) -> str:
        """Return the editor's message for a comparison that menus can build: that of a field with a literal."""
        if not (literal := match_primary(right, "literal")):
            return ""
        value = {"true": True, "false": False}.get(str(literal.children[0]), str(literal.children[0]))
        return Phrase(
            "typing.notComparable", text=self.get_display_name(left), kind=left_type.display_name, value=value
        )

    def _visit_unsupported(self, tree: Ast) -> Type:
        return self._report_error(tree, "typing.unsupported")

    def _check_type(self, tree: Ast, expected_type: Type, guarded_keys: frozenset[str] = frozenset()) -> Type:
        return self._require_type(tree, self._visit(tree, guarded_keys), expected_type)

    def _require_type(self, tree: Ast, actual_type: Type, expected_type: Type) -> Type:
        if not actual_type.is_compatible_with(expected_type) or (
            expected_type is SIZED and actual_type.kind in ("number", "boolean")
        ):
            expectation = Phrase("typing.sized") if expected_type is SIZED else expected_type
            return self._report_error(tree, "typing.needed", kind=actual_type, needed=expectation)
        if expected_type.item and actual_type.item and not actual_type.item.is_compatible_with(expected_type.item):
            return self._report_error(tree, "typing.itemsNeeded", kind=actual_type.item, needed=expected_type.item)
        if expected_type is INTEGER and (get_number_literal(tree) or 0) % 1:
            return self._report_error(tree, "typing.notInteger")
        return actual_type

    def _visit_primary(self, tree: Ast) -> Type:
        return self._visit(tree.children[0])

    _visit_paren_expr = _visit_primary

    def _visit_literal(self, tree: Ast) -> Type:
        token_type = tree.children[0].type
        return TEXT if token_type.endswith("STRING_LIT") else _LITERAL_TYPES.get(token_type, ANY)

    def _visit_list_lit(self, tree: Ast) -> Type:
        return build_list_type([self._visit(item) for item in get_arguments(tree, 0)])

    def _visit_map_lit(self, tree: Ast) -> Type:
        parts = get_arguments(tree, 0)
        part_types = [self._visit(part) for part in parts]
        keys = [key for part in parts[::2] if (key := get_string_literal(part)) is not None]
        if not parts or 2 * len(keys) != len(parts):
            return Type("record")
        return Type("record", fields=dict(zip(keys, part_types[1::2], strict=True)))

    def _visit_ident(self, tree: Ast) -> Type:
        name = str(tree.children[0])
        is_field = name in (self._variables["state"].fields or ())
        is_record_access = self._text[tree.meta.end_pos :].lstrip().startswith((".", "["))
        if is_field and self._variables.get(name) is SCORE and not is_record_access:
            return self._report_error(tree, "typing.fromMemory", f"state.{name}", name=name)
        if name in self._variables or name in _TYPE_NAMES:
            return self._variables.get(name, ANY)
        if name.lower() in ("true", "false"):
            return self._report_error(tree, "typing.smallLetters", name.lower(), text=name.lower())
        if is_field:
            return self._report_error(tree, "typing.fromMemory", f"state.{name}", name=name)
        return self._report_error(tree, "typing.unknown", name=name)

    def _visit_member_dot(self, tree: Ast) -> Type:
        return self._check_field_access(tree, self._visit(tree.children[0]), str(tree.children[1]))

    def _check_field_access(self, tree: Ast, record_type: Type, name: str) -> Type:
        if record_type.kind not in ("record", "any"):
            return self._report_error(
                tree, "typing.notRecord", text=self.get_display_name(tree.children[0]), kind=record_type, name=name
            )
        if record_type.fields is not None and name not in record_type.fields:
            if not get_field_name(tree) and _get_guard_key(tree) in self._guarded_keys:
                return ANY  # Guarded access to an optional column that no row currently has.
            message = Phrase("problem.unwritten" if get_field_name(tree) else "typing.noField", name=name)
            format_code = partial(format_field_access, self._get_source_text(tree.children[0]))
            return self._report_unknown_name(tree, message, name, record_type.fields, format_code)
        if (key := get_read_key(tree)) and key not in self._guarded_keys:
            self.reads.setdefault(key, (tree.meta.start_pos, tree.meta.end_pos))
        self.field_accesses.append(FieldAccess(record_type, name, tree.children[0].meta.end_pos, tree.meta.end_pos))
        return ANY if record_type.fields is None else record_type.fields[name]

    def _visit_member_index(self, tree: Ast) -> Type:
        container_type, key = self._visit(tree.children[0]), tree.children[1]
        if container_type.kind == "list":
            self._check_type(key, NUMBER)
            return container_type.item or ANY
        if (name := get_string_literal(key)) is not None:
            return self._check_field_access(tree, container_type, name)
        self._visit(key)
        if container_type.kind in ("record", "any"):
            return ANY
        return self._report_error(
            tree, "typing.notList", text=self.get_display_name(tree.children[0]), kind=container_type
        )

    def _visit_call(self, tree: Ast) -> Type:
        call = match_call(tree)
        assert call
        if tree.data == "ident_arg" and call.name == "has":
            return self._check_has(tree, call.arguments)
        if tree.data == "member_dot_arg" and call.name in MACROS:
            return self._check_macro(tree, call.name, call.arguments[0], call.arguments[1:])
        return self._check_call(tree, call)

    _visit_ident_arg = _visit_member_dot_arg = _visit_call

    def _check_has(self, tree: Ast, arguments: list[Ast]) -> Type:
        if len(arguments) != 1 or arguments[0].data not in ("member_dot", "member_index"):
            return self._report_error(tree, "typing.has")
        self._visit(arguments[0], frozenset([_get_guard_key(arguments[0]) or ""]))
        return BOOLEAN

    def _check_macro(self, tree: Ast, name: str, receiver: Ast, arguments: list[Ast]) -> Type:
        variable = get_identifier(arguments[0]) if len(arguments) == 2 else None
        if variable is None:
            return self._report_error(tree, "typing.macro", name=name)
        container_type = self._visit(receiver)
        if container_type.kind not in ("list", "record", "any"):
            self._report_error(receiver, "typing.notList", kind=container_type)
        outer_variables, self._variables = self._variables, self._variables | {variable: container_type.item or ANY}
        body_type = self._check_type(arguments[1], ANY if name == "map" else BOOLEAN)
        self._variables = outer_variables
        return {"map": Type("list", item=body_type), "filter": Type("list", item=container_type.item)}.get(
            name, BOOLEAN
        )

    def _report_unknown_function(self, tree: Ast, call: Call) -> Type:
        arguments = list(map(self._get_source_text, call.arguments))

        def format_call(name: str) -> str:
            if tree.data == "member_dot_arg" and "." not in call.name + name:
                return f"{arguments[0]}.{name}({', '.join(arguments[1:])})"
            return f"{name}({', '.join(arguments)})"

        message = Phrase("typing.noFunction", name=call.name)
        return self._report_unknown_name(
            tree, message, _FUNCTION_ALIASES.get(call.name, call.name), SIGNATURES, format_call
        )

    def _check_call(self, tree: Ast, call: Call) -> Type:
        name, arguments = call
        if name not in SIGNATURES:
            return self._report_unknown_function(tree, call)
        argument_types = [self._visit(argument) for argument in arguments]
        parameters, result_type, optional_count = get_signature(
            name, len(arguments), bool(arguments) and argument_types[0].kind in ("list", "any")
        )
        if not len(parameters) - optional_count <= len(arguments) <= len(parameters):
            return self._report_error(
                tree, "typing.tooFew" if len(arguments) < len(parameters) else "typing.tooMany", name=name
            )
        argument_types = list(map(self._require_type, arguments, argument_types, parameters, strict=False))
        if name == "random_int":
            low, high = map(get_number_literal, arguments)
            if low is not None and high is not None and low > high:
                self._report_error(tree, "typing.emptyRange", low=f"{low:g}", high=f"{high:g}")
        if name == "contains" and argument_types[0].kind == "string" and not argument_types[1].is_compatible_with(TEXT):
            self._report_error(arguments[1], "typing.contains", kind=argument_types[1])
        if name == "matches" and (pattern_error := _find_pattern_error(get_string_literal(arguments[1]) or "")):
            self._report_error(arguments[1], "typing.pattern", fault=pattern_error)
        if result_type is LIST:
            return Type(
                "list", item=(argument_types[0].item or ANY).item if name == "flatten" else argument_types[0].item
            )
        return result_type

    def _visit_unary(self, tree: Ast) -> Type:
        operand_type = BOOLEAN if tree.children[0].data == "unary_not" else NUMBER
        self._check_type(tree.children[1], operand_type)
        return operand_type

    def _visit_conditionaland(self, tree: Ast) -> Type:
        # CEL's && and || are commutative, so a guard in either operand protects the other.
        for operand, other in (tree.children, tree.children[::-1]):
            self._check_type(operand, BOOLEAN, find_guarded_keys(other, tree.data == "conditionaland"))
        return BOOLEAN

    _visit_conditionalor = _visit_conditionaland

    def _visit_expr(self, tree: Ast) -> Type:
        condition, true_branch, false_branch = tree.children
        self._check_type(condition, BOOLEAN)
        return self._visit(true_branch, find_guarded_keys(condition, True)).merge_with(
            self._visit(false_branch, find_guarded_keys(condition, False))
        )

    def _visit_addition(self, tree: Ast) -> Type:
        operator, right = tree.children
        if operator.data in ("multiplication_div", "multiplication_mod") and not self._get_source_text(right).strip(
            "0."
        ):
            self._report_error(right, "typing.zero")
        if operator.data != "addition_add":
            operand_types = [self._check_type(operand, NUMBER) for operand in (operator.children[0], right)]
            return ANY if operator.data == "addition_sub" and operand_types == [ANY, ANY] else NUMBER
        left_type, right_type = self._visit(operator.children[0]), self._visit(right)
        if not left_type.is_compatible_with(right_type) or {left_type.kind, right_type.kind} & {"boolean", "record"}:
            names = {"left": self.get_display_name(operator.children[0]), "right": self.get_display_name(right)}
            editor_message = Phrase(
                "typing.notAddable", kind=left_type.display_name, other=right_type.display_name, **names
            )
            return self._report_error(tree, "typing.plus", None, editor_message, kind=left_type, other=right_type)
        result_type = (
            left_type if right_type == ANY else right_type if left_type == ANY else left_type.merge_with(right_type)
        )
        return (
            Type("list", item=result_type.item, is_empty_list=result_type.is_empty_list)
            if result_type.kind == "list"
            else Type(result_type.kind)
        )

    _visit_multiplication = _visit_addition

    def _visit_relation(self, tree: Ast) -> Type:
        operator, right = tree.children
        left = operator.children[0]
        left_type, right_type = self._visit(left), self._visit(right)
        if operator.data == "relation_in":
            if right_type.kind not in ("list", "record", "any"):
                self._report_error(right, "typing.in", kind=right_type)
            if right_type.kind == "record" and (name := get_string_literal(left)) is not None:
                self.field_accesses.append(
                    FieldAccess(right_type, name, left.meta.start_pos, left.meta.end_pos, quoted=True)
                )
            list_literal = match_primary(right, "list_lit")
            for option in get_arguments(list_literal, 0) if list_literal else [right]:
                self._check_comparable(left, left_type, option, right_type.item or ANY)
        elif operator.data in ("relation_eq", "relation_ne"):
            self._check_comparable(left, left_type, right, right_type)
        elif not left_type.is_compatible_with(right_type) or {left_type.kind, right_type.kind} & {"list", "record"}:
            editor_message, text = self._describe_comparison(left, left_type, right), self.get_display_name(left)
            self._report_error(tree, "typing.order", None, editor_message, text=text, kind=left_type, other=right_type)
        return BOOLEAN

    def _check_comparable(self, left: Ast, left_type: Type, right: Ast, right_type: Type) -> None:
        if not left_type.is_compatible_with(right_type):
            operand_names = {"left": self.get_display_name(left), "right": self.get_display_name(right)}
            message = Phrase(
                "typing.neverEqual", kind=left_type.display_name, other=right_type.display_name, **operand_names
            )
            editor_message = self._describe_comparison(left, left_type, right)
            quoted = right if get_string_literal(right) else left
            if "string" in (left_type.kind, right_type.kind) and (unquoted_text := get_string_literal(quoted)):
                literal = re.fullmatch(r"true|false|-?\d+(\.\d+)?", unquoted_text)
                replacement = unquoted_text if literal else None
                self._report_error(quoted, "typing.unquote", replacement, editor_message, message=message)
            else:
                self.diagnostics.append(
                    Diagnostic(left.meta.start_pos, message, right.meta.end_pos, None, editor_message)
                )
        for field, field_type, other in ((left, left_type, right), (right, right_type, left)):
            value = get_string_literal(other)
            if field_type.values and value is not None and value not in field_type.values:
                self._report_unknown_name(
                    other,
                    Phrase("typing.never", text=self.get_display_name(field), value=value),
                    value,
                    field_type.values,
                    partial(json.dumps, ensure_ascii=False),
                )


def _find_pattern_error(pattern: str) -> str | None:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        re2.compile(pattern, options)
    except re2.error as error:
        return str(error.args[0].decode())
    return None
