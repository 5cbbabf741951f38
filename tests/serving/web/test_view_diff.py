"""View diffs, and their use on a page's WebSocket."""

from hypothesis import given
from hypothesis import strategies as st

from lessonflow.serving.web.view_diff import compute_diff
from support.served import CHAT_WORKFLOW, apply_diff, reply_with_constant


def test_a_page_receives_diffs_instead_of_the_whole_transcript(harness, monkeypatch):
    monkeypatch.setattr("lessonflow.chat.session.MESSAGE_PAGE_SIZE", 4)
    harness.serve(CHAT_WORKFLOW, reply_with_constant)
    learner = harness.open_tab()
    for number in range(4):
        learner.send_message(f"Message {number}")
    assert learner.texts == ["Message 2", "Go on", "Message 3", "Go on"]
    assert ["".join(learner.frames).count(f"Message {number}") for number in range(4)] == [1, 1, 1, 1]


_VALUES = st.recursive(
    st.none() | st.text("ab", max_size=3),
    lambda values: st.lists(values, max_size=4) | st.dictionaries(st.sampled_from("ab"), values),
)


@given(_VALUES, _VALUES)
def test_applying_a_diff_yields_the_new_view(old, new):
    assert apply_diff(old, compute_diff(old, new)) == new
