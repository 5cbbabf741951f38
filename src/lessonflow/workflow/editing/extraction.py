"""Move some of a workflow's nodes into a sub-workflow."""

import json
from collections.abc import Collection, Sequence
from pathlib import PurePath

from lessonflow.languages import Phrase
from lessonflow.workflow import file
from lessonflow.workflow.definition import FORMAT, Definition, find_reachable
from lessonflow.workflow.display_names import get_node_display_name
from lessonflow.workflow.editing.buffer import WorkflowBuffer
from lessonflow.workflow.editing.data_edits import ensure_section, get_node_data, resolve_key, retarget_connections
from lessonflow.workflow.editing.errors import EditError
from lessonflow.workflow.editing.part_interface import infer_interface
from lessonflow.workflow.nodes import Loop
from lessonflow.workflow.rendering import layout
from lessonflow.workflow.schema import normalize_nfc
from lessonflow.workflow.version import Version
from lessonflow.workflow.yaml.plain_data import PlainData, copy_plain_data, make_unique_name

_MODEL_KEYS = ("instructions", "tools", "curriculum", "mcp_servers", "documents", "images")
"""The top-level keys that a model's request depends on, and that a sub-workflow does not inherit."""


class SubworkflowEdits(WorkflowBuffer):
    def make_subworkflow(
        self, names: Sequence[str], file_name: str, node_id: str | None = None, *, label: str = ""
    ) -> str:
        """Move nodes to a new workflow file, and replace them with a node that runs it. A run behaves as before.

        Args:
            names: The ids of the nodes. All connections from other nodes must lead to the same one of them.
            file_name: The new file, in this workflow's directory. It is written at once, and `undo` leaves it.
            node_id: The id of the new node. By default the file's name without its suffix.
            label: The label of the new node, and the name of the new workflow.

        Returns:
            The id of the new node.

        Raises:
            WorkflowError: The file exists, or the nodes cannot run apart from the others. Nothing is changed.
        """
        file_name = normalize_nfc(file_name.strip())
        file_name += "" if PurePath(file_name).suffix.lower() in file.WORKFLOW_SUFFIXES else ".yaml"
        if (path := file.get_part_path(self.directory, file_name)).exists():
            raise EditError(Phrase("part.exists", name=file_name))
        with self.edit() as data:
            for name in names:
                get_node_data(data, name)
            extraction = _Extraction(self.version, {normalize_nfc(name) for name in names})
            part = extraction.build_part(label or path.stem)
            node_id = make_unique_name(node_id or path.stem, extraction.list_remaining_names())
            call = {"type": "subworkflow", **({"label": label} if label else {}), "workflow": file_name}
            extraction.replace_nodes(data, node_id, call)
            self._verify_extraction(data, file_name, part.text)
            file.write_workflow_file(path, file.FileContent(part.text.encode(), part.text), None)
        return node_id

    def _verify_extraction(self, data: PlainData, file_name: str, part_text: str) -> None:
        edited = self.version.apply_data(copy_plain_data(data))
        errors = edited.with_parts(lambda name: part_text if name == file_name else self._read_part(name)).errors
        if errors and not self.version.errors:
            raise EditError(Phrase("part.inseparable", reason=errors[0].editor_message or errors[0].message))


class _Extraction:
    def __init__(self, version: Version, names: set[str]) -> None:
        self._version, self._definition = version, version.definition
        self._names = [name for name in self._definition.nodes if name in names]
        self._entry = _find_entry(self._definition, self._names)
        _require_whole_loops(self._definition, names, self._entry)
        targets = (target for name in self._names for target in self._definition.successors[name])
        outer_targets = [target for target in dict.fromkeys(targets) if target not in names]
        self._moved_ends = [name for name in self._names if self._definition.nodes[name].is_end]
        is_single_exit = len(outer_targets) == 1 and not self._moved_ends
        self._end_ids = {
            target: make_unique_name("end", names) if is_single_exit else target for target in outer_targets
        }
        """For each node that can follow the part, the id of the part's end node that leads to it."""
        self._call_keys: PlainData = {}

    def list_remaining_names(self) -> set[str]:
        """The caller keeps an end node without a message for each one that moves."""
        return (self._definition.nodes.keys() - self._names) | set(self._moved_ends)

    def build_part(self, title: str) -> Version:
        source, definition = copy_plain_data(self._version.tree.data), self._definition
        nodes = {name: get_node_data(source, name) for name in self._names}
        retarget_connections(nodes, self._end_ids)
        start = {"type": "start", "wait": False, "next": self._entry}
        nodes = {make_unique_name("start", {*nodes, *self._end_ids.values()}): start} | nodes
        for target, end_id in self._end_ids.items():
            label = definition.nodes[target].label if end_id == target else ""
            nodes[end_id] = {"type": "end", **({"label": label} if label else {})}
        moved_nodes = [definition.nodes[name] for name in self._names]
        keys = _MODEL_KEYS if any(node.needs_model(definition.variables) for node in moved_nodes) else ()
        settings = {"format": FORMAT, "name": title} | {
            key: source[key] for key in ("language", *keys) if key in source
        }
        nodes_text = json.dumps(nodes, ensure_ascii=False)
        if not keys and (images := [name for name in definition.images if name in nodes_text]):
            settings["images"] = images
        draft = self._version.apply_data(settings | {"nodes": nodes})
        interface = infer_interface(self._version, self._entry, draft.definition)
        self._call_keys = {key: value for key, value in interface._asdict().items() if value and key != "variables"}
        variables = {"variables": interface.variables} if interface.variables else {}
        return draft.apply_data(settings | variables | {"nodes": nodes})

    def replace_nodes(self, data: PlainData, node_id: str, call: PlainData) -> None:
        exits = {end_id: target for target, end_id in self._end_ids.items()} | {end: end for end in self._moved_ends}
        call |= self._call_keys | ({"exits": exits} if len(exits) > 1 else {"next": next(iter(exits.values()), None)})
        nodes, entry_key = data["nodes"], resolve_key(data["nodes"], self._entry)
        remaining_nodes = {key: node for key, node in nodes.items() if normalize_nfc(key) not in self._names}
        retarget_connections(remaining_nodes, {self._entry: node_id})
        data["nodes"] = {}
        for key in nodes:
            if key == entry_key:
                data["nodes"][node_id] = {name: value for name, value in call.items() if value is not None}
            if key in remaining_nodes or normalize_nfc(key) in self._moved_ends:
                data["nodes"][key] = remaining_nodes.get(key, {"type": "end"})
        if data.get("layout"):
            positions = layout.compute_positions(self._definition)
            positions = {**positions, node_id: positions[self._entry]}
            data["layout"] = {
                name: list(map(round, point)) for name, point in positions.items() if name in data["nodes"]
            }
        for group_name, group in self._definition.groups.items():
            members = (node_id if name == self._entry else name for name in group.nodes)
            groups = ensure_section(data, "groups")
            groups[key := resolve_key(groups, group_name)]["nodes"] = [
                name for name in members if name in data["nodes"]
            ]
            if not groups[key]["nodes"]:
                del groups[key]


def _find_entry(definition: Definition, names: Sequence[str]) -> str:
    for name in names:
        if definition.nodes[name].is_start:
            raise EditError(Phrase("part.hasStart"))
    roles = {field for node in definition.nodes.values() for field in node.get_field_roles()}
    if any(roles.intersection(definition.nodes[name].get_edited_fields().values()) for name in names):
        raise EditError(Phrase("part.inseparable", reason=Phrase("part.reviewsMarks")))
    entries = [name for name in names if set(definition.predecessors.get(name, ())).difference(names)]
    entries = entries or [name for name in names if definition.nodes[name].is_executable][:1]
    if not entries:
        raise EditError(Phrase("part.empty"))
    if len(entries) > 1:
        first, second = (get_node_display_name(definition, name) for name in entries[:2])
        raise EditError(Phrase("part.twoEntries", first=first, second=second))
    return entries[0]


def _require_whole_loops(definition: Definition, names: Collection[str], entry: str) -> None:
    """A loop starts over at each call, so it cannot move if the run leaves it midway and comes back."""
    for name, node in definition.nodes.items():
        is_split = any((other in names) != (name in names) for other in node.get_node_references().values())
        if isinstance(node, Loop) and name in names and node.next:
            inner_edges = {other: definition.successors[other] for other in names if other != name}
            outer_targets = find_reachable(inner_edges, [node.next]).difference(names)
            is_split |= entry in find_reachable(definition.successors, outer_targets)
        if is_split:
            raise EditError(Phrase("part.splitLoop", step=get_node_display_name(definition, name)))
