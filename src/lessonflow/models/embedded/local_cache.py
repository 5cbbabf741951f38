"""The embedded model's prompt cache: llama.cpp's slots in memory, and fixed prefixes on disk."""

import hashlib
import secrets
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from lessonflow._util.disk import ensure_cache_directory
from lessonflow._util.logging import get_logger
from lessonflow.errors import ModelError
from lessonflow.models.embedded.local_process import Worker
from lessonflow.models.request import Turn

SLOT_COUNT = 8
MAX_DISK_BYTES = 500_000_000
logger = get_logger(__name__)


def get_prefix_directory() -> Path:
    directory = ensure_cache_directory().absolute() / "prompts"
    directory.mkdir(mode=0o700, exist_ok=True)
    return directory


@dataclass
class Slot:
    index: int
    prefix: str = ""
    """The fixed prefix with which its tokens begin."""
    is_prefix_complete: bool = False
    chat: list[Turn] = field(default_factory=list)
    """The chat of its previous request."""


class PromptCache:
    def __init__(self, worker: Worker, directory: Path, model_key: str) -> None:
        """`model_key` identifies the weights and the build of llama.cpp that a saved prefix is valid for."""
        self._worker, self._directory, self._model_key = worker, directory, model_key
        self._slots: dict[str, Slot] = {}

    def get_slot(self, owner: str) -> Slot:
        """The slot of `owner`, a node or a shared system message. A new owner takes the least recently used one."""
        if owner not in self._slots and len(self._slots) == SLOT_COUNT:
            self._slots[owner] = replace(self._slots.pop(next(iter(self._slots))), chat=[])
        self._slots[owner] = slot = self._slots.pop(owner, None) or Slot(len(self._slots))
        return slot

    async def load_prefix(self, slot: Slot, prefix: str, evaluate: Callable[[str], Awaitable[None]]) -> None:
        """Make `slot` begin with `prefix`: restore it from disk, or else call `evaluate` and save the slot.

        A slot is saved only when it holds `prefix` and nothing else, so no user's words reach the disk.
        """
        if not prefix or (slot.is_prefix_complete and slot.prefix.startswith(prefix)):
            slot.prefix, slot.is_prefix_complete = prefix, True
            return
        file = self._directory / f"{hashlib.sha256(f'{self._model_key} {prefix}'.encode()).hexdigest()}.bin"
        is_resumed = slot.prefix == prefix
        slot.prefix, slot.is_prefix_complete, slot.chat = "", False, []
        if file.exists() and await self._run_action(slot, "restore", file):
            with suppress(OSError):
                file.touch()
        elif is_resumed or await self._run_action(slot, "erase", file):
            slot.prefix = prefix
            await evaluate(prefix)
            await self._save_slot(slot, file)
        slot.prefix, slot.is_prefix_complete = prefix, True

    async def _save_slot(self, slot: Slot, file: Path) -> None:
        temporary_file = file.with_suffix(f".{secrets.token_hex(4)}")
        with suppress(OSError):
            try:
                if await self._run_action(slot, "save", temporary_file):
                    temporary_file.replace(file)
            finally:
                temporary_file.unlink(missing_ok=True)
                self._evict_files()

    async def _run_action(self, slot: Slot, action: str, file: Path) -> bool:
        """Return False if it failed, as for a full disk or a corrupt file. The request works without the cache."""
        try:
            await self._worker.post_json(f"/slots/{slot.index}?action={action}", {"filename": file.name})
        except ModelError as error:
            logger.warning("The prompt cache's action %r failed: %s", action, error)
            return False
        return True

    def _evict_files(self) -> None:
        """Delete the least recently used files beyond `MAX_DISK_BYTES`."""
        total_bytes = 0
        for file in sorted(self._directory.iterdir(), key=lambda file: file.stat().st_mtime_ns, reverse=True):
            total_bytes += file.stat().st_size
            if total_bytes > MAX_DISK_BYTES:
                file.unlink(missing_ok=True)
