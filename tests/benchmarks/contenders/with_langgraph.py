"""A turn ends the graph, and the next message starts it again. That takes fewer checkpoints than an interrupt.

Messages have keys of their own, or the delta channel would spend time turning them into LangChain's objects.
"""

import operator
import sqlite3
from contextlib import closing, contextmanager
from typing import Annotated, TypedDict

from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import Send

from contenders.work import (
    MAX_CONCURRENCY,
    build_grading_request,
    build_request,
    evaluate_chat,
    generate_reply,
    grade_item,
)

CONFIG = {"configurable": {"thread_id": "1"}, "max_concurrency": MAX_CONCURRENCY}


def create_channel(delta):
    joined = DeltaChannel(lambda old, writes: [*old, *(part for write in writes for part in write)])
    return Annotated[list, joined if delta else operator.add]


@contextmanager
def compile_graph(graph, store):
    with closing(sqlite3.connect(store, check_same_thread=False)) as database:
        database.execute("PRAGMA synchronous=FULL")
        app = graph.compile(checkpointer=SqliteSaver(database))
        yield lambda state: app.invoke(state, CONFIG, durability="sync")


@contextmanager
def open_conversation(store, delta=False):
    def teach(state):
        text = generate_reply(build_request(f"Teach. The score is {state['score']}.", state["messages"]))
        return {"messages": [{"from": "assistant", "text": text}]}

    graph = StateGraph(TypedDict("State", {"messages": create_channel(delta), "done": bool, "score": int}))
    graph.add_node("triage", lambda state: evaluate_chat(build_request("Is the learner done?", state["messages"])))
    graph.add_node("teach", teach)
    graph.add_edge(START, "triage")
    graph.add_conditional_edges("triage", lambda state: END if state["done"] and state["score"] > 7 else "teach")
    with compile_graph(graph, store) as invoke:
        yield lambda text: invoke({"messages": [{"from": "user", "text": text}]})["messages"][-1]["text"]


def process_items(store, learners, delta=False):
    graph = StateGraph(TypedDict("State", {"learners": list, "results": create_channel(delta)}))
    graph.add_node("mark", lambda learner: {"results": [grade_item(build_grading_request(learner))]})
    graph.add_conditional_edges(START, lambda state: [Send("mark", learner) for learner in state["learners"]])
    with compile_graph(graph, store) as invoke:
        return invoke({"learners": learners})["results"]
