"""Replay the transcripts in tests/presets/rehearsals/, in which a model wrote both the inputs and the responses.

A turn has the `learner` input, followed by the response for each node that calls a model. The watch returns "fine"
unless the turn has a `watch` key.

python tests/support/rehearsals.py NAME prints a transcript, with --requests also each step's request.
With --record it writes the preset's recording.
"""

import sys
from pathlib import Path

import yaml

import lessonflow as lf

REHEARSAL_DIRECTORY = Path(__file__).parents[1] / "presets/rehearsals"
RECORDING_MODEL_LABEL = "a rehearsal that a large language model played"


def send_input(run, user_input):
    if isinstance(user_input, list):
        return run.approve(True, value=user_input)
    return run.submit(user_input) if isinstance(user_input, dict) else run.send(user_input)


def run_rehearsal(name, after_turn=lambda run: None):
    """Replay the transcript `name` and return the run. Each turn must consume exactly its responses."""
    script = yaml.safe_load((REHEARSAL_DIRECTORY / f"{name}.yaml").read_text(encoding="utf-8"))
    workflow, answers = lf.load(script["preset"]), {}

    def replay_response(request):
        if request.node == "watch":
            return dict.fromkeys(request.schema["properties"], turn.get("watch", "fine"))
        # The step that runs concurrently with a flagging watch starts, but its result is discarded.
        return "Never shown." if "watch" in turn else answers.pop(request.node)

    run = workflow.start(replay_response, ":memory:")
    for turn in script["turns"]:
        answers = {node: answer for node, answer in turn.items() if node not in ("learner", "watch")}
        send_input(run, turn["learner"])
        assert not answers, f"After {turn['learner']!r}, there was no request from {list(answers)}"
        after_turn(run)
    return run


if __name__ == "__main__":
    run = run_rehearsal(sys.argv[1])
    if "--record" in sys.argv:
        path = run.save_recording(REHEARSAL_DIRECTORY.parents[2] / "presets" / f"{sys.argv[1]}.recording")
        path.write_bytes(path.read_bytes().replace(run.get_model().name.encode(), RECORDING_MODEL_LABEL.encode()))
    elif "--requests" in sys.argv:
        for step in (step for step in run.steps if step.request):
            print(f"=== {step.node}", step.request.prompt, step.request.input, f"--> {step.output}", sep="\n")
    else:
        print(*(f"[{message.role}] {message.text}" for message in run.messages), sep="\n\n")
        print(*(f"=== {document.title}\n{document.text}" for document in run.documents), sep="\n\n")
