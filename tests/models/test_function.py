import pytest

import lessonflow as lf
from lessonflow.models.protocol import ModelCapabilities
from support.scripted import CHAT_LOOP_NODES, build_workflow


class Echo:
    async def complete(self, request, listener):
        return request.messages[-1]["content"].upper()


def test_an_object_with_only_complete_is_a_model():
    run = build_workflow(CHAT_LOOP_NODES).start(Echo())
    assert (run.send("hi")[0].text, run.steps.talk.model) == ("HI", "Echo")


def test_a_synchronous_model_streams_and_declares_its_optional_members():
    class Streaming:
        name, version, capabilities = "mine", 3, ModelCapabilities(context_window=500, is_small=True)

        def complete(self, request, listener):
            listener.text("Hel")
            listener.text("lo")
            return lf.Reply("Hello", input_tokens=7)

    class StreamRecorder(set):
        def record_text(self):
            self.add("".join(run.stream.pieces))

    run, streamed = build_workflow(CHAT_LOOP_NODES).start(Streaming()), StreamRecorder()
    run.changed.connect(streamed.record_text)
    run.send("hi")
    model = run.get_model()
    assert (model.name, model.settings, model.is_small, run.steps.talk.input_tokens) == ("mine", "version 3", True, 7)
    assert {"Hel", "Hello"} <= streamed


class Broken:
    async def complete(self, request, listener):
        raise KeyError("weights")


class Undeclared(Echo):
    capabilities = ("images",)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Broken(), "The model Broken raised KeyError"),
        (Echo, "Pass an instance"),
        (Undeclared(), "capabilities is tuple"),
        (3, "an lf.Model, not int"),
    ],
)
def test_an_invalid_model_gives_an_error_that_names_it(model, message):
    with pytest.raises(lf.LessonflowError, match=message):
        build_workflow(CHAT_LOOP_NODES).start(model).send("hi")
