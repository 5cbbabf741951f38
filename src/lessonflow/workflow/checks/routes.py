"""Checks of the connections between nodes."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from lessonflow.languages import Phrase
from lessonflow.workflow.checks.problem import Fix, Problem, build_set_fix
from lessonflow.workflow.close_matches import find_close_match
from lessonflow.workflow.definition import Definition, find_reachable
from lessonflow.workflow.display_names import format_key_path, format_route, get_key_title, get_node_display_name
from lessonflow.workflow.nodes import Output


def check_routes(definition: Definition, reachable_nodes: set[str]) -> Iterator[Problem]:
    if not definition.start_nodes:
        first_node = next((name for name, node in definition.nodes.items() if node.is_executable), None)
        fix = Fix.from_call(Phrase("fix.addStart"), "add_node", "start", next=first_node)
        yield Problem(None, Phrase("problem.noStart"), fix=fix)
    for extra_start in definition.start_nodes[1:]:
        message = Phrase("problem.severalStarts", step=get_node_display_name(definition, definition.start_nodes[0]))
        yield Problem(extra_start, message, fix=Fix.from_call(Phrase("fix.delete"), "remove_nodes", extra_start))
    yield from _check_outputs(definition)
    for name, node in definition.nodes.items():
        if reachable_nodes and name not in reachable_nodes and node.is_executable:
            yield Problem(name, Phrase("problem.unreachable"), "warning")
    yield from _check_dead_ends(definition, reachable_nodes)
    yield from _check_busy_loops(definition, reachable_nodes)


def _check_outputs(definition: Definition) -> Iterator[Problem]:
    end_node = next((name for name, node in definition.nodes.items() if node.is_end), None)
    for name, node in definition.nodes.items():
        for output in node.get_outputs():
            if problem := _check_output(definition, name, output, end_node):
                yield problem
        for path, other in node.get_node_references().items():
            if other not in definition.nodes:
                fix = build_set_fix(Phrase("fix.remove"), name, path, None)
                yield Problem(name, Phrase("problem.stepGone", title=format_key_path(path)), path=path, fix=fix)


def _check_output(definition: Definition, name: str, output: Output, end_node: str | None) -> Problem | None:
    target, suggested_target = output.target, None
    if target is None:
        if not output.required:
            return None
        message, suggested_target = Phrase("problem.notConnected", output=format_key_path(output.path)), end_node
    elif target not in definition.nodes:
        message = Phrase("problem.noTarget", output=format_key_path(output.path), target=target)
        if suggested_target := find_close_match(
            target, (other for other, node in definition.nodes.items() if node.is_executable)
        ):
            message = Phrase(
                "problem.nearest", message=message, name=get_node_display_name(definition, suggested_target)
            )
    elif not definition.nodes[target].is_executable:
        message = Phrase("problem.toNote", output=format_key_path(output.path))
    elif definition.nodes[target].is_start:
        message = Phrase("problem.toStart", output=format_key_path(output.path))
        suggested_target = next(iter(definition.successors[target]), None)
    else:
        return None
    if suggested_target is None or definition.nodes[suggested_target].is_start:
        return Problem(name, message, path=output.path)
    fix = Fix.from_call(
        Phrase("fix.connect", step=get_node_display_name(definition, suggested_target)),
        "connect",
        name,
        suggested_target,
        output.name,
    )
    return Problem(name, message, path=output.path, fix=fix)


def _check_dead_ends(definition: Definition, reachable_nodes: set[str]) -> Iterator[Problem]:
    """Warn about nodes with no route to an end. It is no error, because an open-ended tutor is a valid workflow."""
    predecessors = definition.predecessors
    terminating_nodes = find_reachable(predecessors, (name for name, node in definition.nodes.items() if node.is_end))
    nonterminating_nodes = reachable_nodes - terminating_nodes
    for name, node in definition.nodes.items():
        if name in nonterminating_nodes and (
            node.is_start or terminating_nodes.intersection(predecessors.get(name, ()))
        ):
            yield Problem(name, Phrase("problem.noEnd"), "warning")


def _check_busy_loops(definition: Definition, reachable_nodes: set[str]) -> Iterator[Problem]:
    unlimited_edges, default_limit_edges = {}, {}
    non_waiting_edges = {
        name: definition.successors[name] for name in reachable_nodes if not definition.nodes[name].is_waiting_node()
    }
    for name, node in definition.nodes.items():
        if name in non_waiting_edges:
            outputs = [(output.target, output.limit) for output in node.get_outputs() if output.target]
            # A loop node that is restarted inside the cycle does not bound it.
            limited_targets = [target for target, limit in outputs if limit]
            restarts = [
                other
                for other in node.get_node_references().values()
                if other in find_reachable(non_waiting_edges, limited_targets)
            ]
            unlimited_edges[name] = [target for target, limit in outputs if not limit] + restarts
            default_limit_edges[name] = [target for target, limit in outputs if limit != "set"]
    reported: set[str] = set()
    for cycle in _find_cycles(unlimited_edges):
        reported.update(cycle)
        yield Problem(
            cycle[0],
            Phrase("problem.endless", route=format_route(definition, cycle)),
            fix=_build_wait_fix(definition, cycle),
        )
    titles = {"times": get_key_title("max_iterations"), "limit": get_key_title("on_limit")}
    for cycle in _find_cycles({name: targets for name, targets in default_limit_edges.items() if name not in reported}):
        message = Phrase("problem.defaultLimit", route=format_route(definition, cycle), **titles)
        yield Problem(cycle[0], message, "warning", fix=_build_wait_fix(definition, cycle))


def _build_wait_fix(definition: Definition, cycle: list[str]) -> Fix | None:
    for name in reversed(cycle[:-1]):
        node = definition.nodes[name]
        if "wait" in type(node).model_fields and node.is_visible() and not node.is_start:
            return build_set_fix(
                Phrase("fix.wait", step=get_node_display_name(definition, name)), name, ("wait",), True
            )
    return None


def _find_cycles(edges: dict[str, list[str]]) -> Iterator[list[str]]:
    """Yield up to 20 node-disjoint cycles."""
    edges = dict(edges)
    for _ in range(20):
        try:
            TopologicalSorter(edges).prepare()
            return
        except CycleError as error:
            cycle = error.args[1][::-1]
        yield cycle
        for name in cycle:
            edges.pop(name, None)
