"""A run's progress through each node and loop, derived from the graph and each node's latest step."""

from collections.abc import Container, Mapping, Sequence
from typing import Literal, NamedTuple

from lessonflow.engine.state.messages import Message
from lessonflow.engine.state.snapshot import LoopState
from lessonflow.engine.state.steps import Step
from lessonflow.workflow.definition import Definition, find_reachable
from lessonflow.workflow.nodes import Loop

Status = Literal["waiting", "running", "finished", "failed"]
Progress = Literal["pending", "active", "done", "waiting", "skipped", "error"]
PROGRESS_BY_STATUS: dict[Status, Progress] = {
    "waiting": "waiting",
    "running": "active",
    "finished": "done",
    "failed": "error",
}


class LoopProgress(NamedTuple):
    """The position of a loop's current item, as in "Goal 2 of 4"."""

    unit: str
    number: int
    total: int

    def __str__(self) -> str:
        return f"{self.number} of {self.total}"


def find_open_loops(
    definition: Definition, loop_states: Mapping[str, LoopState], run_counts: Mapping[str, int]
) -> dict[str, LoopProgress]:
    """The loops that have a current item and have not been restarted since, outermost first."""
    return {
        name: LoopProgress(loop.unit or definition.get_label(name), position.number, position.total)
        for name, (position, _) in loop_states.items()
        if isinstance(loop := definition.nodes.get(name), Loop)
        and position.epoch == run_counts.get(loop.restart_after or "", 0)
    }


def find_active_loops(
    definition: Definition,
    open_loops: Mapping[str, LoopProgress],
    latest_steps: Mapping[str, Step],
    messages: Sequence[Message],
    current_node: str | None,
) -> dict[str, frozenset[str]]:
    """The body of each open loop whose current item the run is still working on, by loop name.

    An item lasts while `current_node` is in the body, and otherwise until the user's next message: a loop may
    deliver its item through a node that it shares with the rest of the workflow.
    """
    reachable_nodes = find_reachable(definition.successors, [current_node or ""]) if open_loops else set()
    bodies = {}
    for name in open_loops:
        if name not in reachable_nodes:
            continue
        body = _find_loop_body(definition, name, open_loops)
        later_indexes = range(latest_steps[name].messages_before, len(messages))
        if current_node in body | {name} or not any(messages[index].role == "user" for index in later_indexes):
            bodies[name] = body
    return bodies


def _find_loop_body(definition: Definition, loop_name: str, open_loops: Mapping[str, LoopProgress]) -> frozenset[str]:
    """The nodes that the run can reach only through the `next` output of `loop_name`.

    Loops without a current item are bypassed too, so that consecutive loops can share one body.
    """
    bypass_edges, entry_nodes = dict(definition.successors), []
    for name, node in definition.nodes.items():
        if isinstance(node, Loop) and (name == loop_name or name not in open_loops):
            bypass_edges[name] = [node.on_done] if node.on_done else []
            if name == loop_name and node.next:
                entry_nodes.append(node.next)
    outer_nodes = find_reachable(bypass_edges, [*definition.start_nodes, loop_name])
    inner_edges = {name: targets for name, targets in definition.successors.items() if name not in outer_nodes}
    return frozenset(find_reachable(inner_edges, entry_nodes) - outer_nodes)


def compute_node_progress(
    definition: Definition,
    latest_steps: Mapping[str, Step],
    loop_bodies: Mapping[str, frozenset[str]],
    current_node: str | None,
    current_progress: Progress,
    open_calls: Container[str],
) -> dict[str, Progress]:
    """The progress of every node. One that has run is "done", unless it has yet to run for an active loop's item."""
    is_finished = current_progress == "done"
    reachable_nodes = find_reachable(definition.successors, [current_node] if current_node and not is_finished else [])

    def get_progress(name: str) -> Progress:
        if name == current_node or name in open_calls:
            return current_progress
        if (step := latest_steps.get(name)) is None:
            return "pending" if name in reachable_nodes or current_node is None else "skipped"
        is_outdated = any(name in body and step.index < latest_steps[loop].index for loop, body in loop_bodies.items())
        return "pending" if is_outdated and name in reachable_nodes else "done"

    return {name: get_progress(name) for name in definition.nodes}
