import asyncio
import os
import subprocess
import sys

import psutil
import pytest

from lessonflow.models.embedded import local_affinity
from lessonflow.models.embedded.local_affinity import follow_free_cores, select_cores


@pytest.mark.parametrize(
    ("loads", "thread_count", "expected"),
    [
        ([0.1, 0.2], 2, {0, 1}),
        ([0.9, 0.1], 2, {1}),
        ([1, 0.9], 2, {1}),
        ([0, 1, 0, 1], 4, {0, 2}),
        ([0, 1, 0, 1], 2, {0, 1, 2, 3}),
    ],
)
def test_cores_are_selected_by_their_load(loads, thread_count, expected):
    assert select_cores(dict(enumerate(loads)), thread_count) == expected


@pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="It needs two cores on Linux.")
def test_all_threads_leave_a_core_that_becomes_busy_and_return_when_it_is_free(monkeypatch):
    first, second = sorted(os.sched_getaffinity(0))[:2]
    samples, affinities = [{first: 1, second: 0}, {first: 0, second: 0}], []

    async def measure_loads(process, current_cores):
        affinities.append({frozenset(os.sched_getaffinity(thread.id)) for thread in process.threads()})
        return samples.pop(0) if samples else asyncio.current_task().cancel() and await asyncio.sleep(0)

    monkeypatch.setattr(local_affinity, "_measure_loads", measure_loads)
    program = "import threading; threading.Thread(target=input).start(); print(flush=True)"
    with psutil.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        with pytest.raises(asyncio.CancelledError):
            asyncio.run(follow_free_cores(process.pid, 2))
        process.kill()
    assert affinities[1:] == [{frozenset({second})}, {frozenset({first, second})}]
