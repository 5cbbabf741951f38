"""Make duplicate names unique by numbering them."""

from collections import Counter
from collections.abc import Iterable


class UniqueNames:
    def __init__(self, reserved_names: Iterable[str] = ()) -> None:
        self._counts = Counter(name.casefold() for name in reserved_names)

    def reserve_name(self, stem: str, suffix: str = "") -> str:
        """Reserve and return `stem + suffix`, with (2), (3) and so on after `stem` if that name is in use."""
        name = base_name = stem + suffix
        while self._counts[name.casefold()]:
            self._counts[base_name.casefold()] += 1
            name = f"{stem} ({self._counts[base_name.casefold()]}){suffix}"
        self._counts[name.casefold()] = 1
        return name
