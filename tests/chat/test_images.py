import pytest
from PIL import Image

import lessonflow as lf
from lessonflow.chat.images import iter_image_targets, load_image
from support.scripted import ScriptedModel, build_workflow


def test_only_a_listed_image_that_the_step_was_given_is_displayed(tmp_path):
    for name in ("a (1).png", "key.png", "unlisted.png"):
        Image.new("RGB", (20, 20)).save(name)
    flow = build_workflow(
        "start: {type: start, next: talk}\ntalk: {type: llm, prompt: Talk., without: [key.png], wait: true, next: talk}",
        "images: [a (1).png, key.png]",
    )
    text = '![](a%20(1).png "Title") ![](key.png) ![](unlisted.png) ![](../a.png)'
    run = flow.start(ScriptedModel(talk=text))
    run.send(text)
    snapshot, (question, reply) = run.snapshot(), run.messages
    assert list(iter_image_targets(snapshot, question)) == []
    assert list(iter_image_targets(snapshot, reply)) == [('a%20(1).png "Title"', "a (1).png")]
    assert load_image(snapshot, tmp_path, reply.id, 'a%20(1).png "Title"').startswith("data:image/")
    for message, target in ((reply, "key.png"), (reply, "unlisted.png"), (question, 'a%20(1).png "Title"')):
        with pytest.raises(lf.FileError):
            load_image(snapshot, tmp_path, message.id, target)
