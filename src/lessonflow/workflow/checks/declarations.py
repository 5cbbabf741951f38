"""Check the top-level keys that name nodes or variables."""

from collections.abc import Iterator

from lessonflow.languages import Phrase
from lessonflow.workflow.checks.problem import Problem, build_set_fix
from lessonflow.workflow.close_matches import append_suggestion
from lessonflow.workflow.definition import Definition


def check_declarations(definition: Definition) -> Iterator[Problem]:
    for name in definition.persist:
        if name not in definition.variables:
            message = append_suggestion(Phrase("problem.persist", name=name), name, definition.variables)
            yield Problem(None, message, path=("persist",))
    grouped_nodes: set[str] = set()
    for group_name, group in definition.groups.items():
        for name in group.nodes:
            if name not in definition.nodes or name in grouped_nodes:
                key = "problem.twoGroups" if name in grouped_nodes else "problem.groupMember"
                path, remaining = ("groups", group_name, "nodes"), [other for other in group.nodes if other != name]
                fix = build_set_fix(Phrase("fix.remove"), None, path, remaining)
                yield Problem(None, Phrase(key, name=name, group=group.label or group_name), "warning", path, fix=fix)
        grouped_nodes.update(group.nodes)
