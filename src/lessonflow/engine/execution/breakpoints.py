"""The debugger's state for one run."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(slots=True)
class Breakpoints:
    nodes: set[str] = field(default_factory=set)
    is_stepping: bool = False
    """The run pauses before every step."""
    is_paused: bool = False

    @property
    def is_active(self) -> bool:
        return self.is_stepping or bool(self.nodes)

    def should_pause_at(self, node: str | None) -> bool:
        return self.is_stepping or node in self.nodes

    def apply_renames(self, new_names: Mapping[str, str]) -> None:
        """The set is changed in place, because an editor may share it."""
        old_names = self.nodes & new_names.keys()
        self.nodes.difference_update(old_names)
        self.nodes.update(new_names[name] for name in old_names)
