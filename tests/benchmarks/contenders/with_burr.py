"""With `wal`, its database is put in the journal mode that the others use, which is quicker than its own."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from burr.core import ApplicationBuilder, Condition, action, default
from burr.core.parallelism import MapStates
from burr.core.persistence import SQLitePersister

from contenders.work import (
    MAX_CONCURRENCY,
    build_grading_request,
    build_request,
    evaluate_chat,
    generate_reply,
    grade_item,
)


class Persister(SQLitePersister):
    """Threads share its one connection, so a lock serialises them."""

    lock = threading.Lock()

    def save(self, *args, **keywords):
        with self.lock:
            return super().save(*args, **keywords)

    def copy(self):
        return self


@contextmanager
def open_builder(store, wal):
    persister = Persister(str(store), connect_kwargs={"check_same_thread": False})
    with closing(persister.connection) as database:
        database.executescript(f"PRAGMA journal_mode={'WAL' if wal else 'DELETE'}; PRAGMA synchronous=FULL")
        persister.initialize()
        yield ApplicationBuilder().with_state_persister(persister).with_identifiers(app_id="1")


@action(reads=[], writes=["messages"])
def add_message(state, text):
    return state.append(messages={"role": "user", "content": text})


@action(reads=["messages"], writes=["done", "score"])
def triage(state):
    return state.update(**evaluate_chat(build_request("Is the learner done?", state["messages"])))


@action(reads=["messages", "score"], writes=["messages"])
def teach(state):
    text = generate_reply(build_request(f"Teach. The score is {state['score']}.", state["messages"]))
    return state.append(messages={"role": "assistant", "content": text})


@action(reads=[], writes=[])
def end(state):
    return state


@contextmanager
def open_conversation(store, wal=False):
    finished = Condition.lmda(lambda state: state["done"] and state["score"] > 7, ["done", "score"])
    routes = [
        ("add_message", "triage"),
        ("triage", "end", finished),
        ("triage", "teach", default),
        ("teach", "add_message"),
    ]
    with open_builder(store, wal) as app_builder:
        app = (
            app_builder.with_actions(add_message, triage, teach, end)
            .with_transitions(*routes)
            .with_entrypoint("add_message")
            .build()
        )
        yield lambda text: app.run(halt_after=["teach"], inputs={"text": text})[2]["messages"][-1]["content"]


@action(reads=["learner"], writes=["result"])
def mark_one(state):
    return state.update(result=grade_item(build_grading_request(state["learner"])))


class MarkAll(MapStates):
    reads, writes = ["learners"], ["results"]

    def action(self, state, inputs):
        return mark_one

    def states(self, state, context, inputs):
        bare = state.wipe(delete=["learners"])
        return (bare.update(learner=learner) for learner in state["learners"])

    def reduce(self, state, states):
        return state.update(results=[each["result"] for each in states])


def process_items(store, learners, wal=False):
    with open_builder(store, wal) as app_builder:
        app_builder = (
            app_builder.with_actions(each=MarkAll())
            .with_transitions()
            .with_entrypoint("each")
            .with_state(learners=learners)
        )
        app = app_builder.with_parallel_executor(lambda: ThreadPoolExecutor(MAX_CONCURRENCY)).build()
        return app.run(halt_after=["each"])[2]["results"]
