"""Write docs/api.md from the docstrings of the names in `lessonflow.__all__`."""

import ast
import inspect
import re
import textwrap
from annotationlib import Format
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import lessonflow as lf

OUTPUT_PATH = Path(__file__).resolve().parent.parent / "docs" / "api.md"
HEADER = """# API reference

The public names of `import lessonflow as lf`. Anything that the manual does not show is internal.
`python scripts/generate_api_reference.py` writes this page from the docstrings."""

_WORK_MEMBERS = """request output error time seconds model model_version model_settings ignored_settings tool_calls
    tokens input_tokens output_tokens cost unseen_pictures dropped_quotes"""
PUBLIC_MEMBERS = {
    "Chat": "run flow new",
    "Classroom": """pause resume set_closed set_max_cost rename_class publish to_pandas get_gradebook get_questions
        export set_consent get_submissions return_marks delete delete_class export_gradebook""",
    "Comparison": "summary compare plot to_pandas export report warning agreement to_latex",
    "CustomNode": "title colour icon iter_errors waits_for",
    "Editor": "load watch",
    "Flag": "name message time message_id run seen",
    "InputRequest": "takes_text buttons allows_multiple suggestions fields editable",
    "Item": f"label {_WORK_MEMBERS}",
    "Labeller": "",
    "Learner": "name profile script form",
    "Listener": "text restart notice",
    "Marks": """flagged unread doubtful problems change set_feedback corrections rows to_pandas export_gradebook
        export_feedback export_report get_next_review estimate_error_rate get_results""",
    "Message": "id role text node time",
    "Optimization": "prompt original before after gain improved verdict results split adopt report",
    "Outcome": "exit text wrote",
    "Problem": "node path severity message fix",
    "Request": "node messages prompt input schema tools settings left_out",
    "Results": """summary compare to_pandas export plot confusion grid report warning spent stopped save agreement
        to_latex""",
    "Run": """id flow model status node waiting_for request error messages flags state score steps progress loops
        documents debug cue send approve edit submit answer play stop retry rewind fork snapshot to_notebook
        save_recording close""",
    "RunSnapshot": """id status node error stopped waiting_for request messages memory score steps documents progress
        loops""",
    "Score": "points max_points responses is_model_judged",
    "Simulation": "to_pandas summary never_taken graph run chat variant comparison compare report",
    "Step": f"""node status {_WORK_MEMBERS} wasted_tokens traceback text state changes exit items to_pandas export""",
    "StepContext": "variables answer render",
    "Studio": "flow run state steps editor chat",
    "ToolCall": "name arguments result failed",
    "Workflow": """name nodes text start check apply add_node insert_node update_node configure set connect
        remove_nodes duplicate copy_nodes paste move_onto rename_node rename_field rename_field_at rename_key
        rename_server move nudge tidy move_branch edit undo redo revert save pack add_tool trust graph make_subworkflow
        reload_parts add_group rename_group move_to_group remove_group""",
}
"""The members to document, for each class that also has members for the package's other layers."""
CLASSES_WITHOUT_CONSTRUCTOR = """Comparison CustomNode Flag Item LibraryFile Listener Message Model Optimization Problem
    Request Response Results ReviewValidator Run RunSnapshot Score Simulation State Step StepContext Steps StoredRun
    StoredRuns ToolCall"""
"""Classes that a program receives or subclasses, and does not construct."""


class Attribute(NamedTuple):
    annotation: str = ""
    docstring: str = ""


def format_docstring(docstring: str | None) -> str:
    """Convert a Google-style docstring to Markdown. The entries of a section such as `Args:` become a list."""
    text = inspect.cleandoc(docstring or "")

    def format_section(match: re.Match[str]) -> str:
        title, body = match[1], re.sub(r"\n +", " ", textwrap.dedent(match[2]).strip())
        if title in ("Returns", "Yields"):
            return f"{title}: {' '.join(body.split())}\n"
        return f"{title}:\n\n" + re.sub(r"(?m)^([^:\n]+):", r"- `\1`:", body) + "\n"

    return re.sub(r"(?m)^(Args|Attributes|Raises|Returns|Yields):\n((?: +.*\n?)+)", format_section, text).strip()


def format_signature(name: str, function: Any, *, is_constructor: bool = False) -> str:
    """Return a code block with the signature. Annotations are shown as written, without their modules."""
    signature = inspect.signature(function, annotation_format=Format.STRING)
    parameters = [parameter for parameter in signature.parameters.values() if parameter.name not in ("self", "cls")]
    # A wrapper takes the parameters of the function that it wraps, but can return another type.
    wrapper_signature = inspect.signature(function, follow_wrapped=False, annotation_format=Format.STRING)
    return_annotation = signature.empty if is_constructor else wrapper_signature.return_annotation
    signature = signature.replace(parameters=parameters, return_annotation=return_annotation)
    prefix = f"async {name}" if inspect.iscoroutinefunction(function) else name
    text = signature.format(max_width=110 - len(prefix), quote_annotation_strings=False)
    return f"```py\n{prefix}{re.sub(r'\blessonflow(\.\w+)*\.', '', text).replace("'", '"')}\n```"


def iter_attributes(statements: list[ast.stmt]) -> Iterator[tuple[str, Attribute]]:
    """Yield each name or `self.` attribute that `statements` assign, with the docstring that follows it."""
    for statement, following in pairwise([*statements, ast.Pass()]):
        match following:
            case ast.Expr(value=ast.Constant(value=str(docstring))):
                pass
            case _:
                docstring = ""
        match statement:
            case ast.FunctionDef(name="__init__"):
                yield from ((name[5:], value) for name, value in iter_attributes(statement.body) if name[:5] == "self.")
            case ast.AnnAssign():
                yield ast.unparse(statement.target), Attribute(ast.unparse(statement.annotation), docstring)
            case ast.Assign(targets=[ast.Tuple(elts=targets)] | targets):
                yield from ((ast.unparse(target), Attribute("", docstring)) for target in targets)


@cache
def parse_class(cls: type) -> ast.ClassDef:
    return ast.parse(inspect.getsource(cls)).body[0]


def collect_members(cls: type) -> dict[str, Any]:
    """Return the attributes and methods that `cls` has from this package. An override inherits a missing docstring."""
    members: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        if base.__module__.partition(".")[0] != "lessonflow":
            continue
        definition = parse_class(base)
        for name, attribute in iter_attributes(definition.body):
            if attribute.docstring or not isinstance(members.get(name), Attribute):
                members[name] = attribute
        for name in (node.name for node in definition.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)):
            member = getattr(cls, name)
            if inspect.isfunction(member) or inspect.ismethod(member):
                members[name] = member
            else:
                getter = getattr(member, "fget", None) or member.func
                annotations = inspect.get_annotations(getter, format=Format.STRING)
                members[name] = Attribute(annotations.get("return", "").strip("'"), inspect.getdoc(member) or "")
    return {name: member for name, member in members.items() if not name.startswith("_")}


def format_attribute_table(attributes: dict[str, Attribute]) -> str:
    rows = [["Attribute", "Type", "Description"], ["---"] * 3]
    for name, (annotation, docstring) in attributes.items():
        rows.append([f"`{name}`", annotation and f"`{annotation}`", " ".join(docstring.split())])
    return "\n".join(f"| {' | '.join(cell.replace('|', r'\|') for cell in row)} |" for row in rows)


def iter_class_blocks(name: str, cls: type) -> Iterator[str]:
    has_public_constructor = name not in CLASSES_WITHOUT_CONSTRUCTOR.split() and not issubclass(cls, Exception)
    if issubclass(cls, Exception):
        yield f"A subclass of `{cls.__base__.__name__}`."
    if has_public_constructor:
        yield format_signature(name, cls if issubclass(cls, tuple) else cls.__init__, is_constructor=True)
    # Not `cls.__doc__`: a dataclass without a docstring generates one that contains module paths.
    yield (docstring := format_docstring(ast.get_docstring(parse_class(cls))))
    if has_public_constructor and inspect.isfunction(constructor := vars(cls).get("__init__")):
        yield format_docstring(constructor.__doc__)
    members = collect_members(cls)
    if name in PUBLIC_MEMBERS:
        members = {member_name: members[member_name] for member_name in PUBLIC_MEMBERS[name].split()}
    attributes = {key: member for key, member in members.items() if isinstance(member, Attribute)}
    if unlisted_attributes := {key: member for key, member in attributes.items() if f"- `{key}`:" not in docstring}:
        yield format_attribute_table(unlisted_attributes)
    for method_name, method in members.items():
        if method_name not in attributes:
            yield f"### {name}.{method_name}"
            yield format_signature(method_name, method)
            yield format_docstring(inspect.getdoc(method))


def iter_blocks() -> Iterator[str]:
    yield HEADER
    yield ", ".join(f"[`{name}`](#lf{name.lower()})" for name in lf.__all__)
    for name in lf.__all__:
        value = getattr(lf, name)
        yield f"## lf.{name}"
        if inspect.isclass(value):
            yield from iter_class_blocks(name, value)
        elif inspect.isfunction(value):
            yield format_signature(name, value)
            yield format_docstring(value.__doc__)
        else:
            yield "An annotation for a key of a `CustomNode`. See [the schema](extending.md#the-schema)."


def generate_reference() -> str:
    return "\n\n".join(filter(None, iter_blocks())) + "\n"


if __name__ == "__main__":
    OUTPUT_PATH.write_text(generate_reference(), encoding="utf-8")
