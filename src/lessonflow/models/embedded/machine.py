"""How much memory and how many cores there are for the embedded model."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")
_FILES = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}
"""For cgroups v2 and v1: the file with the limit, and the key of unreclaimable memory in memory.stat."""


def get_free_memory() -> float:
    """In bytes. The limit of a container or of JupyterHub counts, since the machine's figure does not show it."""
    import psutil

    headrooms = list(_iter_cgroup_headroom())
    free = min([float(psutil.virtual_memory().available), *headrooms])
    with suppress(KeyError, ValueError):
        free = min(free, float(os.environ["MEM_LIMIT"]) - psutil.Process().memory_info().rss)
    return max(free, 0)


def get_core_count() -> int:
    """The physical cores that this process may use, within its affinity and its container's quota."""
    from joblib import cpu_count

    return int(cpu_count(only_physical_cores=True))


def _iter_cgroup_headroom() -> Iterator[int]:
    """The bytes left under each memory limit, from this process's control group up."""
    membership = Path("/proc/self/cgroup")
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controller, group = line.split(":", 2)
        own_group = Path(group.lstrip("/"))
        for directory in (own_group, *own_group.parents) if controller in _FILES else ():
            limit, stat_key = _FILES[controller]
            with suppress(OSError, ValueError, KeyError):
                stat = (_CGROUPS / controller / directory / "memory.stat").read_text()
                used = dict(map(str.split, stat.splitlines()))[stat_key]
                yield int((_CGROUPS / controller / directory / limit).read_text()) - int(used)
