"""`run.progress` and `run.loops` agree with the executed steps."""

import random
from collections import Counter

import pytest

import lessonflow as lf
from support.scripted import ScriptedModel, build_workflow

# The oracle's knowledge of the Lesson assistant, written by hand. The engine derives it from the graph.
GOAL_NODES = {"teach", "mastery", "understood", "more_help", "hint", "answer", "check", "reveal"}
EXIT_VALUES = {"stop", "new topic"}


def generate_value(schema, rng):
    """A random value that is valid for the JSON Schema `schema`."""
    if options := schema.get("enum"):
        weights = [1 if option in EXIT_VALUES else 4 for option in options]
        return rng.choices(options, weights)[0]
    match schema["type"]:
        case "object":
            return {name: generate_value(field, rng) for name, field in schema["properties"].items()}
        case "array":
            return [generate_value(schema["items"], rng) for _ in range(schema.get("minItems") or rng.randint(1, 3))]
        case "boolean":
            return rng.random() < 0.7
    return f"text {rng.randrange(10_000)}"


def create_random_model(rng):
    def model(request):
        if rng.random() < 0.03:
            raise ValueError("The model is unavailable.")
        if request.node == "watch":
            return dict.fromkeys(request.schema["properties"], "concern" if rng.random() < 0.03 else "fine")
        return generate_value(request.schema, rng) if request.schema else "A reply."

    return model


def take_random_action(run, rng):
    user_messages = [message for message in run.messages if message.role == "user"]
    try:
        if run.status == "failed":
            run.retry()
        elif user_messages and rng.random() < 0.04:
            run.rewind(rng.choice(user_messages[-3:]).id)
        elif run.waiting_for == "review" and rng.random() < 0.6:
            run.approve(True)
        else:
            run.send(rng.choice([*(button.label for button in run.request.buttons), "Some words"]))
    except lf.StepError:
        pass


def compute_expected(run):
    """The nodes that must be "done", and each loop's item number, from one pass over `run.steps`."""
    executed_nodes, nodes_for_goal, goal_number, hint_number = set(), set(), 0, 0
    for step in run.steps:
        if step.status != "done":
            continue
        if step.node == "triage":
            goal_number = 0
        elif step.node == "each_goal":
            goal_number, hint_number, nodes_for_goal = goal_number + 1, 0, set()
        elif step.node == "more_help":
            hint_number += 1
        executed_nodes.add(step.node)
        nodes_for_goal.add(step.node)
    if run.node not in GOAL_NODES:
        return executed_nodes, {}
    item_numbers = {"each_goal": goal_number} | ({"more_help": hint_number} if run.node == "hint" else {})
    return executed_nodes - (GOAL_NODES - nodes_for_goal), item_numbers


@pytest.mark.slow
def test_progress_matches_the_executed_steps_on_random_routes_through_the_lesson():
    lesson, node_counts = lf.load("lesson-assistant"), Counter()
    for seed in range(25):
        rng = random.Random(seed)
        run = lesson.start(create_random_model(rng), ":memory:")
        for _ in range(30):
            take_random_action(run, rng)
            done_nodes, item_numbers = compute_expected(run)
            current_progress = {"waiting": "waiting", "failed": "error", "finished": "done"}[run.status]
            expected = {
                name: current_progress if name == run.node else "done" if name in done_nodes else "not done"
                for name in run.progress
            }
            actual = {
                name: "not done" if progress in ("pending", "skipped") else progress
                for name, progress in run.progress.items()
            }
            route = f"seed {seed}: {[step.node for step in run.steps]}"
            assert actual == expected, route
            assert {name: loop.number for name, loop in run.loops.items()} == item_numbers, route
            if run.node in GOAL_NODES:
                assert "skipped" not in run.progress.values(), route
            if run.status == "finished":
                assert "pending" not in run.progress.values(), route
                break
        node_counts.update(step.node for step in run.steps)
        run.close()
    assert {"ask", "explain", "exercises", "feedback", "end", *GOAL_NODES} <= node_counts.keys()


def test_a_cycle_without_a_loop_node_resets_nothing():
    nodes = """
        start: {type: start, next: first}
        first: {type: message, text: One, wait: true, next: second}
        second: {type: message, text: Two, wait: true, next: first}
    """
    run = build_workflow(nodes).start(ScriptedModel())
    for _ in range(3):
        run.send("next")
    assert run.progress == {"start": "done", "first": "waiting", "second": "done"}


def test_a_loop_that_delivers_its_item_through_a_shared_node_is_active_until_the_next_message():
    nodes = """
        start: {type: start, next: ask}
        ask: {type: message, text: Question, wait: true, next: route}
        route: {type: condition, branches: [{if: 'message == "hint"', next: hints}], else: ask}
        hints: {type: loop, items: "['a', 'b']", save_as: hint, next: ask, on_done: end}
        end: {type: end}
    """
    run, labels = build_workflow(nodes).start(ScriptedModel()), []
    for text in ("hello", "hint", "other", "hint"):
        run.send(text)
        labels.append([str(loop) for loop in run.loops.values()])
    assert labels == [[], ["1 of 2"], [], ["2 of 2"]]


@pytest.mark.parametrize(("message_count", "expected"), [(2, {"first": "1 of 1"}), (4, {"second": "1 of 2"})])
def test_consecutive_loops_can_share_a_body(message_count, expected):
    nodes = """
        start: {type: start, next: first}
        first: {type: loop, items: "['a']", save_as: word, next: ask, on_done: second}
        second: {type: loop, items: "['b', 'c']", save_as: word, next: ask, on_done: end}
        ask: {type: message, text: Question, wait: true, next: confirm}
        confirm: {type: message, text: Confirm, wait: true, next: route}
        route: {type: condition, branches: [{if: 'state.word == "a"', next: first}], else: second}
        end: {type: end}
    """
    run = build_workflow(nodes).start(ScriptedModel())
    for _ in range(message_count):
        run.send("next")
    assert (run.node, {name: str(loop) for name, loop in run.loops.items()}) == ("confirm", expected)
