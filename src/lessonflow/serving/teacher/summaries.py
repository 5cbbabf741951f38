"""What the teacher's tables need of each run, cached until the run changes."""

from typing import NamedTuple

from lessonflow.engine import ATTACHED, LoopProgress, RunSnapshot, Score, Store, StoredRun, read_run
from lessonflow.errors import NoSuchRunError


class RunSummary(NamedTuple):
    node: str
    loops: list[LoopProgress]
    answer_count: int
    """The number of answers to the outermost loop's current item."""
    score: Score
    bank_nodes: frozenset[str]
    """The question nodes that have a `source`, and so ask different questions."""
    hand_in_fields: frozenset[str]
    """The form fields that hold a file, and `ATTACHED` if a message has one."""

    @classmethod
    def from_snapshot(cls, snapshot: RunSnapshot) -> RunSummary:
        loop, nodes = next(iter(snapshot.loops), None), snapshot.version.linked.nodes
        item_messages = snapshot.messages[snapshot.latest_steps[loop].messages_before :] if loop else []
        question_nodes = {response.node for response in snapshot.score.responses}
        fields = {ATTACHED, *(name for node in nodes.values() for name in node.get_declared_fields())}
        return cls(
            snapshot.node or "",
            list(snapshot.loops.values()),
            sum(message.role == "user" for message in item_messages),
            snapshot.score,
            frozenset(name for name in question_nodes if getattr(nodes.get(name), "source", None)),
            frozenset(name for name, files in snapshot.files.items() if files and name.rpartition("/")[2] in fields),
        )


class SummaryCache:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._summaries: dict[str, tuple[StoredRun, RunSummary]] = {}
        self._costs: dict[tuple[str | None, str | None], tuple[list[StoredRun], float | None]] = {}

    def get_summary(self, run: StoredRun) -> RunSummary | None:
        """None if the run was deleted concurrently."""
        if self._summaries.get(run.id, (None,))[0] != run:
            try:
                self._summaries[run.id] = run, RunSummary.from_snapshot(read_run(self._store, run.id))
            except NoSuchRunError:
                return None
        return self._summaries[run.id][1]

    def get_cost(self, runs: list[StoredRun]) -> float | None:
        """`runs` are one learner's, of one assignment."""
        if not runs:
            return 0
        if self._costs.get(key := (runs[0].assignment_id, runs[0].learner), (None,))[0] != runs:
            self._costs[key] = runs, self._store.sum_costs([run.id for run in runs])
        return self._costs[key][1]
