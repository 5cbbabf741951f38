"""The registered node classes, by type name. `lf.register_node_type` adds to them."""

from collections.abc import Iterator, Mapping

from lessonflow.plugins import load_plugins
from lessonflow.workflow.nodes.base import Node


class NodeClassRegistry(Mapping[str, type[Node]]):
    """Loads plugins on iteration or a lookup miss, so a workflow of built-in nodes never scans entry points."""

    def __init__(self) -> None:
        self._classes: dict[str, type[Node]] = {}

    def add(self, type_name: str, node_class: type[Node], *, replace: bool) -> None:
        """Raise `ValueError` if `type_name` is built in, or has another class and `replace` is false."""
        registered = self._classes.get(type_name, node_class)
        if registered is not node_class and is_built_in(registered):
            raise ValueError(f'The node type "{type_name}" is built in, and cannot be replaced.')
        if registered is not node_class and not replace:
            raise ValueError(
                f'The node type "{type_name}" is already registered by {registered.__module__}. '
                "Pass replace=True to replace it."
            )
        self._classes[type_name] = node_class

    def __getitem__(self, type_name: str) -> type[Node]:
        if type_name not in self._classes:
            load_plugins()
        return self._classes[type_name]

    def __iter__(self) -> Iterator[str]:
        load_plugins()
        return iter(tuple(self._classes))

    def __len__(self) -> int:
        load_plugins()
        return len(self._classes)


def is_built_in(schema_class: type) -> bool:
    return schema_class.__module__.startswith("lessonflow.")


NODE_CLASSES = NodeClassRegistry()
