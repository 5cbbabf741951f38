"""Restrict the embedded model to the cores that other processes leave free.

llama.cpp's threads wait for each other hundreds of times per token, so one thread that competes with a busy process
stalls all of them. Their number is fixed once the model is loaded. Moving them to the free cores has the effect of
fewer threads, and keeps the prompt cache.
"""

import asyncio
import os
import sys
import time
from collections.abc import Mapping
from contextlib import suppress

import psutil

SAMPLE_SECONDS = 0.4


def select_cores(loads: Mapping[int, float], thread_count: int) -> set[int]:
    """The cores to run `thread_count` threads on. `loads` has each core's use by other processes, from 0 to 1."""
    free_count = len(loads) - round(sum(loads.values()))
    if free_count >= thread_count:
        return set(loads)
    return set(sorted(loads, key=loads.__getitem__)[: max(free_count, 1)])


async def follow_free_cores(process_id: int, thread_count: int) -> None:
    """Update the process's affinity until this task is cancelled. macOS has no affinity, and uses its GPU."""
    if sys.platform == "darwin" or thread_count == 1:
        return
    with suppress(psutil.Error, OSError, IndexError):
        process = psutil.Process(process_id)
        while True:
            current_cores = set(process.cpu_affinity())
            cores = select_cores(await _measure_loads(process, current_cores), thread_count)
            if cores != current_cores:
                _set_affinity(process, cores)


async def _measure_loads(process: psutil.Process, current_cores: set[int]) -> dict[int, float]:
    def read_counters() -> tuple[float, float, list[float]]:
        # Time at a lowered priority (`nice`) is left out, because such a process yields its core.
        busy_seconds = [times.user + times.system for times in psutil.cpu_times(percpu=True)]
        return time.monotonic(), sum(process.cpu_times()[:2]), busy_seconds

    start_time, own_start, busy_start = read_counters()
    await asyncio.sleep(SAMPLE_SECONDS)
    end_time, own_end, busy_end = read_counters()
    elapsed, own_seconds = end_time - start_time, (own_end - own_start) / len(current_cores)
    return {
        core: (busy_end[core] - busy_start[core] - own_seconds * (core in current_cores)) / elapsed
        for core in psutil.Process().cpu_affinity()
    }


def _set_affinity(process: psutil.Process, cores: set[int]) -> None:
    if sys.platform == "linux":  # Affinity is per thread there.
        for thread in process.threads():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(thread.id, cores)
    else:
        process.cpu_affinity(sorted(cores))
