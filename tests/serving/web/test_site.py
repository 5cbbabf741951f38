"""Signing in with a code, and signing out."""

from types import SimpleNamespace

import pytest

from support.served import CHAT_WORKFLOW, reply_with_constant


def test_a_code_signs_in_another_device_and_signing_out_closes_every_tab(harness, monkeypatch):
    monkeypatch.setattr("lessonflow.serving.served_class.MAX_FAILED_CODES_PER_MINUTE", 2)
    harness.serve(CHAT_WORKFLOW, reply_with_constant)
    first, phone = harness.open_tab(), harness.open_tab()
    second, revoked_browser = harness.open_tab(same_browser_as=first), SimpleNamespace(cookies=dict(first.cookies))
    first.call_action("_set_name", " Ash \x1b\n")
    first.send_message("Mine")
    code = first.views["_learner"]["code"]
    assert (code in "".join(phone.frames), phone.fetch_status("code", "AAAA-AAAA")) == (False, 404)
    assert phone.fetch_status("code", f" {code.lower().replace('-', ' ')}") == 200
    phone = harness.open_tab(same_browser_as=phone)
    assert (phone.texts, phone.views["_learner"]["name"]) == (["Mine", "Go on"], "Ash")

    assert first.fetch_status("leave", "") == 200
    for tab in (first, second):
        with pytest.raises(ConnectionError, match="4001"):
            tab.wait_until(lambda: False)
    assert (
        harness.open_tab(same_browser_as=first).texts,
        harness.open_tab(same_browser_as=revoked_browser).texts,
        phone.send_message("Still here"),
    ) == ([], [], None)
    assert [phone.fetch_status("code", entered_code) for entered_code in ("", code)] == [404, 429]
