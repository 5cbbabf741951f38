"""Moving nodes into a sub-workflow changes nothing that a user or a model sees."""

import random
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

import lessonflow as lf
from lessonflow._util import background
from support.generated import generate_response, generate_workflow
from support.scripted import build_workflow


def respond(request):
    """The response depends on the whole request, except for the prefix of the node's name."""
    return generate_response(replace(request, node=request.node.rpartition("/")[2]))


def extract_random_parts(flow, rng):
    """Return the number of parts. A later one may contain an earlier one."""
    part_count = 0
    for _ in range(12):
        successors = flow.version.definition.successors
        names = [rng.choice([name for name in flow.nodes if name != "start"])]
        for _ in range(rng.randint(0, 4)):
            names += rng.sample(targets := successors[rng.choice(names)], min(len(targets), 1))
        with suppress(lf.WorkflowError):
            if part_count < 3:
                flow.make_subworkflow(names, f"part{part_count}")
                part_count += 1
    return part_count


def play(flow, seed):
    """Return what is visible after each action of a seeded user."""
    rng, observations = random.Random(seed), []
    run = flow.new_run(respond, ":memory:" if seed % 4 else None, seed=seed)
    for _ in range(10):
        action = rng.random()
        with suppress(lf.StepError):
            if run.speaks_first:
                background.run_blocking(run.abegin())
            elif run.messages and (action < 0.15 or run.status != "waiting"):
                run.rewind(rng.choice(run.messages).id)
            elif action < 0.3 and run.messages and not seed % 4:
                run.close()
                run = lf.resume(run.id, model=respond)
            elif run.waiting_for == "form":
                run.submit({"hours": 1} if run.request.fields["hours"].required or action < 0.7 else {})
            elif run.request:
                run.send(rng.choice([*(button.label for button in run.request.buttons), "a", "2"]))
        snapshot = run.snapshot()
        if "steps without waiting" in (run.error or ""):
            break
        # A running part's writes reach the caller when it returns.
        memory = {}
        for caller, frame in snapshot.memories.items():
            inputs = snapshot.version.linked.nodes[caller].inputs if caller else ()
            memory = {name: value for name, value in memory.items() if name not in inputs} | dict(frame)
        responses = [(r.question, r.answers, r.hints, r.verdict) for r in run.score.responses]
        texts = [message.text for message in run.messages]
        observations.append((run.status, texts, memory, dict(snapshot.documents), run.score.points, responses))
    return observations


@pytest.mark.parametrize("seed", range(40))
def test_random_parts_keep_transcript_memory_and_score(seed):
    original, flow = generate_workflow(seed), generate_workflow(seed)
    assert extract_random_parts(flow, random.Random(seed)) > 0
    expected, actual = play(original, seed), play(flow, seed)
    shared_length = min(len(expected), len(actual))
    assert actual[:shared_length] == expected[:shared_length]


NODES = """
    start: {type: start, wait: false, next: each}
    each: {type: loop, items: "[1, 2]", save_as: n, next: ask, on_done: end}
    # The only question
    ask: {type: question, text: "{{ state.n }}?", answer: "{{ state.n }}", on_correct: count, on_incorrect: end}
    count: {type: pass, compute: {right: state.right + 1}, next: each}
    end: {type: end}
"""


def test_inputs_outputs_and_exits_are_worked_out():
    flow = build_workflow(NODES, "variables: {right: 0, unused: 1}")
    assert flow.make_subworkflow(["ask", "count"], "check", label="Check it") == "check"
    node, part = flow.nodes["check"], lf.load("check.yaml")
    assert (node.inputs, node.outputs) == ({"right": "state.right", "n": "state.n"}, {"right": "state.right"})
    assert node.exits == {"end": "end", "each": "each"}
    assert (part.name, part.check(), flow.check(), "# The only question" in part.text) == ("Check it", [], [], True)
    assert flow.undo()
    assert "ask" in flow.nodes


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["start", "each"], "start stays"),
        (["each"], "would be split"),
        (["count", "end"], "begins at one step"),
        ([], "Select"),
    ],
)
def test_selection_that_cannot_move_changes_nothing(names, message):
    flow = build_workflow(NODES, "variables: {right: 0}")
    with pytest.raises(lf.WorkflowError, match=message):
        flow.make_subworkflow(names, "part")
    assert (flow.can_undo, Path("part.yaml").exists()) == (False, False)


def test_existing_file_is_not_overwritten():
    Path("part.yaml").write_text("name: Mine")
    with pytest.raises(lf.WorkflowError, match="already a file"):
        build_workflow(NODES, "variables: {right: 0}").make_subworkflow(["ask"], "part")
    assert Path("part.yaml").read_text() == "name: Mine"
