"""Definite assignment analysis: find a route to a node on which a field has not been written.

Sets of fields and of nodes are integer bitmasks, which keeps the analysis of a large workflow fast.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from lessonflow.workflow.definition import Definition
from lessonflow.workflow.expressions.inference import find_guarded_keys
from lessonflow.workflow.expressions.syntax import ExpressionError, parse_expression
from lessonflow.workflow.nodes import Node

_ALL_FIELDS = -1
_MAX_ROUTE_LENGTH = 8


class _Edge(NamedTuple):
    source: str
    target: str
    assigned_bits: int
    """The fields that exist after this edge is taken."""
    cleared_bits: int
    is_limit_edge: bool

    def transfer_bits(self, entry_bits: int) -> int:
        return entry_bits & ~self.cleared_bits | self.assigned_bits


class DefiniteAssignment:
    def __init__(self, definition: Definition) -> None:
        self._definition = definition
        self._field_bits: dict[str, int] = {}
        self._initial_bits = self._encode_fields(set(definition.variables))
        self._incoming_edges: dict[str, list[_Edge]] = defaultdict(list)
        for name, node in definition.nodes.items():
            for edge in self._iter_edges(name, node):
                self._incoming_edges[edge.target].append(edge)
        self._node_bits = {name: 1 << index for index, name in enumerate(definition.nodes)}
        self._ancestor_bits: dict[str, int] = {}
        """For each reachable node: the node itself and every node that can precede it."""
        self._solve_fixed_point(self._ancestor_bits, self._compute_ancestors, propagation_depth=1)
        self._assigned_bits: dict[str, int] = {}
        """For each node: the fields that exist on every route to it."""
        self._solve_fixed_point(self._assigned_bits, self._compute_entry_bits, propagation_depth=2)

    def _iter_edges(self, name: str, node: Node) -> Iterator[_Edge]:
        node_fields = node.get_assigned_names()
        for output in node.get_outputs():
            # `on_limit` is taken only after the node has already run, so its fields exist.
            edge_fields = node_fields if output.completes_step or output.name == "on_limit" else set()
            if output.condition:
                with suppress(ExpressionError):
                    ast = parse_expression(output.condition).ast
                    edge_fields, node_fields = (
                        node_fields | find_guarded_keys(ast, True),
                        node_fields | find_guarded_keys(ast, False),
                    )
            if output.target:
                yield _Edge(
                    name,
                    output.target,
                    self._encode_fields(edge_fields),
                    self._encode_fields(node.get_cleared_fields()),
                    output.name == "on_limit",
                )

    def _encode_fields(self, fields: set[str]) -> int:
        return sum(self._field_bits.setdefault(field, 1 << len(self._field_bits)) for field in fields)

    def _solve_fixed_point(
        self, values: dict[str, int], compute_value: Callable[[str], int], propagation_depth: int
    ) -> None:
        """Recompute `values` until none changes. A change affects nodes up to `propagation_depth` edges away."""
        successors, sweep = self._definition.successors, list(self._definition.start_nodes)
        # Changes along back edges are deferred, so that any number of back edges costs one extra sweep.
        while sweep:
            queued, next_sweep = set(sweep), dict[str, None]()
            visited: set[str] = set()
            for name in sweep:
                visited.add(name)
                if (value := compute_value(name)) == values.get(name):
                    continue
                values[name], affected = value, successors[name]
                if propagation_depth > 1:
                    affected = [
                        *affected,
                        *(second_successor for successor in affected for second_successor in successors[successor]),
                    ]
                for other in affected:
                    if other in visited:
                        next_sweep[other] = None
                    elif other not in queued:
                        queued.add(other)
                        sweep.append(other)
            sweep = list(next_sweep)

    def _compute_ancestors(self, name: str) -> int:
        bits = self._node_bits[name]
        for edge in self._incoming_edges[name]:
            bits |= self._ancestor_bits.get(edge.source, 0)
        return bits

    def _compute_entry_bits(self, name: str) -> int:
        bits = self._initial_bits if name in self._definition.start_nodes else _ALL_FIELDS
        for edge in self._incoming_edges[name]:
            bits &= self._compute_edge_bits(edge)
        return bits

    def _compute_edge_bits(self, edge: _Edge) -> int:
        entry_bits = self._assigned_bits.get(edge.source, _ALL_FIELDS)
        if edge.is_limit_edge:
            # `on_limit` is taken only on re-entry, so only the back edges into the node matter.
            entry_bits = _ALL_FIELDS
            for back_edge in self._incoming_edges[edge.source]:
                if self._ancestor_bits.get(back_edge.source, 0) & self._node_bits[edge.source]:
                    entry_bits &= back_edge.transfer_bits(self._assigned_bits.get(back_edge.source, _ALL_FIELDS))
        return edge.transfer_bits(entry_bits)

    def find_unassigned_route(self, field: str, node: str) -> list[str] | None:
        """Return the last nodes of a route to `node` on which `field` is not written, or None if there is none."""
        bit = self._field_bits.get(field, 1 << len(self._field_bits))
        if self._assigned_bits.get(node, _ALL_FIELDS) & bit:
            return None
        routes, queued = deque([[node]]), {node}
        while (route := routes.popleft())[0] not in self._definition.start_nodes and len(route) < _MAX_ROUTE_LENGTH:
            for edge in self._incoming_edges[route[0]]:
                if edge.source not in queued and not self._compute_edge_bits(edge) & bit:
                    queued.add(edge.source)
                    routes.append([edge.source, *route])
            if not routes:
                break
        return route
