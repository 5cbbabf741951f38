"""The steps of many runs as one table, and their scored responses as xAPI statements."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import quote, urlsplit
from uuid import NAMESPACE_URL, uuid5

from lessonflow.engine.events import Response, compute_digest
from lessonflow.engine.state.steps import Step
from lessonflow.engine.views.run_snapshot import RunSnapshot
from lessonflow.errors import RunError

if TYPE_CHECKING:
    import pandas as pd

CONSENT_FIELD = "consent"
_RUN_COLUMNS = ("learner", "class_name", "assignment", "attempt", "workflow", "variant", "version")
_STEP_COLUMNS = (
    *("status", "exit", "time", "seconds", "text", "output", "error"),
    *("model", "model_version", "input_tokens", "output_tokens", "cost"),
)
_COLUMNS = (
    *("run", *_RUN_COLUMNS, "lacks_consent", "step", "node", "node_type", *_STEP_COLUMNS),
    *("tools", "answer", "question", "points", "max_points"),
)
_VERB_PREFIX, _ACTIVITY_PREFIX = "http://adlnet.gov/expapi/verbs/", "http://adlnet.gov/expapi/activities/"
_INTERACTION_TYPES = {"choice": "choice", "open": "long-fill-in"}
"""Any other answer is a "fill-in". xAPI's "numeric" allows neither a fraction nor a unit."""


class RunIdentity(Protocol):
    """A `StoredRun`, whose module imports this one. It also has the other `_RUN_COLUMNS`."""

    @property
    def learner(self) -> str | None: ...


def lacks_consent(snapshot: RunSnapshot) -> bool:
    """Return whether the workflow asks for consent to research, in the memory field `consent`, and has not got it."""
    consent_type = snapshot.version.memory.types.get(CONSENT_FIELD)
    return bool(consent_type and consent_type.kind == "boolean" and snapshot.memory.get(CONSENT_FIELD) is not True)


def build_step_table(runs: Iterable[tuple[RunIdentity, RunSnapshot]]) -> "pd.DataFrame":
    import pandas as pd

    rows = [row for run, snapshot in runs for row in _iter_step_rows(run, snapshot)]
    return pd.DataFrame(rows, columns=None if rows else _COLUMNS)


def _iter_step_rows(run: RunIdentity, snapshot: RunSnapshot) -> Iterator[dict[str, Any]]:
    steps, messages, nodes = list(snapshot.steps), list(snapshot.messages), snapshot.version.linked.nodes
    run_cells = [snapshot.id, *(getattr(run, name) for name in _RUN_COLUMNS), lacks_consent(snapshot)]
    message_ends = [*(step.messages_before for step in steps[1:]), len(messages)]
    for step, message_end in zip(steps, message_ends, strict=False):
        # The message that opens a chat precedes the first step.
        own_messages = messages[step.messages_before if step.index else 0 : message_end]
        answers = [message.text for message in own_messages if message.role == "user"]
        cells = [
            *run_cells,
            *(step.index, step.node, nodes[step.node].type if step.node in nodes else None),
            *(getattr(step, name) for name in _STEP_COLUMNS),
            [call.name for call in step.event.tool_calls],
            "\n".join(answers) if answers else None,
            step.event.response and step.event.response.question,
            *(step.event.points or (None, None))[:2],
        ]
        changes = {f"changes.{name}": value for name, value in step.changes.items()}
        yield dict(zip(_COLUMNS, cells, strict=True)) | changes


def build_xapi_statements(
    runs: Iterable[tuple[RunIdentity, RunSnapshot]], base_url: str, *, includes_answers: bool
) -> list[dict[str, Any]]:
    if (url := urlsplit(base_url := base_url.strip().rstrip("/"))).scheme not in ("http", "https") or not url.hostname:
        raise RunError(f'base_url must be an HTTP URL of your own, such as "https://school.example", not {base_url!r}.')
    statements = [
        statement
        for run, snapshot in runs
        if not lacks_consent(snapshot)
        for statement in _iter_statements(run, snapshot, base_url, includes_answers)
    ]
    return sorted(statements, key=lambda statement: statement["timestamp"])


def _build_score(points: float, max_points: float) -> dict[str, float]:
    """xAPI requires `raw` to lie from `min` to `max`, and a node's `score` can give a bonus or a penalty."""
    if not 0 <= points <= max_points or not max_points:
        return {"raw": points}
    return {"raw": points, "min": 0, "max": max_points, "scaled": points / max_points}


def _iter_statements(
    run: RunIdentity, snapshot: RunSnapshot, base_url: str, includes_answers: bool
) -> Iterator[dict[str, Any]]:
    definition = snapshot.version.definition
    workflow_id = f"{base_url}/workflows/{quote(definition.name, safe='')}"
    workflow = {
        "id": workflow_id,
        "definition": {"type": f"{_ACTIVITY_PREFIX}assessment", "name": {definition.language: definition.name}},
    }

    def build_statement(step: Step, verb: str, activity: dict[str, Any], result: dict[str, Any]) -> dict[str, Any]:
        context: dict[str, Any] = {"registration": str(uuid5(NAMESPACE_URL, f"{base_url}/runs/{snapshot.id}"))}
        context |= {} if activity is workflow else {"contextActivities": {"parent": [{"id": workflow_id}]}}
        # A store accepts an id again only for an equal statement, and a rewind reuses the index of a step.
        key = f"{base_url}/runs/{snapshot.id}/{step.index}/{step.timestamp}/{verb}"
        return {
            "id": str(uuid5(NAMESPACE_URL, key)),
            "timestamp": datetime.fromtimestamp(step.timestamp, UTC).isoformat(timespec="milliseconds"),
            "actor": {"objectType": "Agent", "account": {"homePage": base_url, "name": run.learner or snapshot.id}},
            "verb": {"id": _VERB_PREFIX + verb, "display": {"en": verb}},
            "object": {"objectType": "Activity"} | deepcopy(activity),
            "result": result,
            "context": context | {"revision": snapshot.version.digest},
        }

    def build_question(response: Response) -> dict[str, Any]:
        """One node can ask many questions, so the text is part of the id."""
        return {
            "id": f"{workflow_id}/{quote(response.node, safe='')}/{compute_digest(response.question)}",
            "definition": {
                "type": f"{_ACTIVITY_PREFIX}cmi.interaction",
                "interactionType": _INTERACTION_TYPES.get(response.answer_type, "fill-in"),
                "description": {definition.language: response.question},
            },
        }

    for step, response in _list_scored_responses(snapshot):
        result: dict[str, Any] = {
            "success": response.verdict == "correct",
            "score": _build_score(response.points, response.max_points),
            "extensions": {f"{base_url}/extensions/{name}": getattr(response, name) for name in ("attempts", "hints")},
        }
        if includes_answers and response.answers:
            is_choice = response.answer_type == "choice"
            result["response"] = "[,]".join(response.answers[-1].splitlines()) if is_choice else response.answers[-1]
        yield build_statement(step, "answered", build_question(response), result)
    if snapshot.status == "finished" and (score := snapshot.score).max_points:
        result = {"completion": True, "score": _build_score(score.points, score.max_points)}
        yield build_statement(snapshot.steps[-1], "completed", workflow, result)


def _list_scored_responses(snapshot: RunSnapshot) -> list[tuple[Step, Response]]:
    """Pair each response in the score with its step. The step of an answer that was reopened has no response left."""
    pairs, responses = [], list(snapshot.score.responses)
    for step in reversed(snapshot.steps):
        response = step.event.response if step.event.points else None
        if (
            response
            and responses
            and (response.question, response.answers) == (responses[-1].question, responses[-1].answers)
        ):
            pairs.append((step, responses.pop()))
    return pairs[::-1]
