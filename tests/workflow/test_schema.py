import unicodedata

import lessonflow as lf
from support.workflows import COMMENTED_LESSON


def test_names_are_compared_after_unicode_normalization():
    flow = lf.Workflow(COMMENTED_LESSON.replace("state.tilstrækkelig_info", unicodedata.normalize("NFD", "state.mål")))
    flow.rename_field("tilstrækkelig_info", "mål")
    assert flow.check() == []


def test_enumerated_keys_are_case_insensitive():
    text = "format: 1.0\nlanguage: DA\nnodes: {a: {type: LLM, show: Folded}, b: {type: Form, fields: {n: Number}}}"
    flow = lf.Workflow(text)
    flow.update_node("a", prompt="Go.")
    definition = flow.version.definition
    assert (definition.language, flow.nodes["a"].show, flow.nodes["b"].fields["n"].type) == ("da", "folded", "number")
