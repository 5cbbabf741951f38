"""lessonflow, LangGraph and Burr on the same work: pip install ".[peers]" && python tests/benchmarks/peers.py"""

import gc
import statistics
import tempfile
import time
from functools import partial
from importlib.metadata import version
from pathlib import Path

from contenders import with_burr, with_langgraph, with_lessonflow
from contenders.work import ITEM_SECONDS, MAX_CONCURRENCY, generate_words

CONTENDERS = {
    "lessonflow": (with_lessonflow, {}),
    "lessonflow, plain function": (with_lessonflow, {"plain": True}),
    "LangGraph": (with_langgraph, {}),
    "LangGraph, delta channel": (with_langgraph, {"delta": True}),
    "Burr": (with_burr, {}),
    "Burr, WAL": (with_burr, {"wal": True}),
}
LEARNERS = [{"name": f"Learner {number}"} for number in range(5_000)]


def run_conversation(turns, module, options, store):
    with module.open_conversation(store, **options) as send:
        return [send(generate_words(20, turn)) for turn in range(turns)]


def grade_all(module, options, store):
    return len(module.process_items(store, LEARNERS, **options))


def measure_contenders(job, rounds):
    """The median seconds and the store's bytes for each library. They run round-robin, and must give the same result."""
    seconds, sizes, results = {name: [] for name in CONTENDERS}, {}, []
    for _ in range(rounds):
        for name, (module, options) in CONTENDERS.items():
            with tempfile.TemporaryDirectory() as directory:
                gc.collect()
                start_time = time.perf_counter()
                results.append(job(module, options, Path(directory, "runs.db")))
                seconds[name].append(time.perf_counter() - start_time)
                sizes[name] = sum(file.stat().st_size for file in Path(directory).glob("runs.db*") if file.is_file())
    assert all(result == results[0] for result in results)
    return [statistics.median(times) for times in seconds.values()], list(sizes.values())


def print_row(title, figures, unit):
    cells = [f"{figure:.3g} {unit}" for figure in figures]
    print("|", " | ".join([title, *cells, f"{min(figures[2:]) / figures[0]:.1f}×"]), "|", flush=True)


if __name__ == "__main__":
    print(*(f"{name} {version(name)}" for name in ("langgraph", "langgraph-checkpoint-sqlite", "burr")), sep=", ")
    measure_contenders(partial(run_conversation, 3), rounds=1)  # Late imports are not part of the work.
    print("|", " | ".join(["Work", *CONTENDERS, "Best peer ÷ lessonflow"]), "|")
    print_row("50 turns", measure_contenders(partial(run_conversation, 50), rounds=15)[0], "s")
    seconds, sizes = measure_contenders(partial(run_conversation, 500), rounds=3)
    print_row("500 turns", seconds, "s")
    print_row("Store after 500 turns", [size / 1e6 for size in sizes], "MB")
    print_row(
        f"5,000 items, ideally {len(LEARNERS) / MAX_CONCURRENCY * ITEM_SECONDS:.0f} s",
        measure_contenders(grade_all, rounds=1)[0],
        "s",
    )
