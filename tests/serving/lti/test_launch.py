import time
from pathlib import Path

import jwt
import pytest
import requests

import lessonflow as lf
from lessonflow.serving.lti import launch, site
from lessonflow.serving.lti.launch import Claims
from lessonflow.serving.publishing import ensure_assignment
from support.lti_platform import Platform, get_private_key
from support.scripted import get_request_text
from support.served import CHAT_WORKFLOW

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
VOCABULARY = "http://purl.imsglobal.org/vocab/lis/v2/"


def change_claims(values, changes, key_name="key-1"):
    claims = jwt.decode(values["id_token"], options={"verify_signature": False}) | changes
    claims = {name: value for name, value in claims.items() if value is not None}
    return values | {
        "id_token": jwt.encode(claims, jwt.Key.load(get_private_key(key_name), "RS256"), headers={"kid": "key-1"})
    }


def list_class_names(tool):
    return sorted(record.name for record in tool.server.service.records.list_classes() if record.is_external)


def test_an_invalid_launch_is_refused_with_its_cause_and_creates_nothing(linked_tool, monkeypatch):
    tool = linked_tool
    values, other_values = (tool.create_launch("Ada", link=0) for _ in range(2))
    unsigned_token = jwt.encode(jwt.decode(values["id_token"], options={"verify_signature": False}), None, "none")
    with monkeypatch.context() as context:
        context.setattr(launch, "LOGIN_LIFETIME_SECONDS", -1)
        stale_values = tool.create_launch("Ada", link=0)
    for invalid_values, cause in [
        (change_claims(values, {}, "key-2"), "signature"),
        (values | {"id_token": unsigned_token}, "signature"),
        (change_claims(values, {"aud": "client-2"}), "audience"),
        (change_claims(values, {"aud": ["client-1", "client-2"], "azp": "client-2"}), "audience"),
        (change_claims(values, {f"{CLAIM}deployment_id": "<b>"}), "deployment &quot;&lt;b&gt;&quot; is not registered"),
        (change_claims(values, {"exp": int(time.time()) - 60}), "launch has expired"),
        (change_claims(values, {"exp": None}), "missing the &quot;exp&quot;"),
        (change_claims(values, {"iss": "https://other.example"}), "Invalid issuer"),
        (change_claims(values, {"sub": None}), "Must have a user"),
        (values | {"id_token": "a.b.c"}, "invalid message"),
        (values | {"state": other_values["state"]}, "already been used"),
        (values | {"state": "guessed"}, "did not start here"),
        (stale_values, "login has expired"),
        ({"error": "login_required"}, "refused the login: login_required"),
    ]:
        response = tool.post_launch(invalid_values)
        assert (response.status_code, cause in response.text) == (403, True), (cause, response.text)
    assert list_class_names(tool) == []
    assert tool.post_launch(values).ok
    tool.stop()
    assert "already been used" in tool.start().post_launch(values).text


def test_a_rotated_key_is_fetched_and_a_known_one_is_not(linked_tool, platform):
    linked_tool.launch("Ada")
    platform.key_id = "key-2"
    linked_tool.launch("Ada")
    assert platform.requested_paths.count("/keys") == 2


def test_courses_are_separate_classes_and_a_session_opens_only_its_own_assignment(linked_tool, monkeypatch):
    tool, other_platform = linked_tool, Platform()
    tool.register(platform=other_platform)
    tool.add_link(other_platform)
    url, session = tool.launch("Ada Lovelace")
    (tab := tool.connect(url, session)).answer_questions("0.75")
    assert tab.views["_learner"]["name"] == "Ada Lovelace"
    assert "0.75" in tool.open_tab("Ada Lovelace").texts
    assert "0.75" not in tool.open_tab("Bo Berg").texts
    for options in ({"course": "7a"}, {"platform": other_platform}):
        other_url, other_session = tool.launch("Ada Lovelace", **options)
        assert "0.75" not in tool.connect(other_url, other_session).texts
        with pytest.raises(ConnectionError, match="4001"):
            tool.connect(other_url, session)
    other_platform.stop()
    assert list_class_names(tool) == ["Science 7a", "Science 7b", "Science 7b (2)"]
    assert requests.get(tool.server.list_links(url.split("/")[-2])[0]).status_code == 404
    monkeypatch.setattr(site, "SESSION_SECONDS", -1)
    with pytest.raises(ConnectionError, match="4001"):
        tool.open_tab("Ada Lovelace")


def test_only_the_platform_may_frame_a_page_and_no_cookie_is_set(linked_tool, platform):
    tool = linked_tool
    for response in (
        requests.get(platform.get_login_url("Ada", link=0)),
        tool.post_launch(tool.create_launch("Ada", link=0)),
        tool.post_launch({}),
        requests.get(tool.launch("Ada")[0]),
    ):
        assert response.headers["Content-Security-Policy"].endswith(f"frame-ancestors {platform.url}")
        assert not response.cookies


def test_only_staff_choose_and_only_among_the_open_assignments_of_the_served_class(linked_tool, platform):
    tool, records = linked_tool, linked_tool.server.service.records
    assert "Only a teacher" in tool.post_launch(tool.create_launch("Ada")).text
    tool.launch("Ada")
    private = ensure_assignment(tool.store, [lf.Workflow("name: Exam\n" + CHAT_WORKFLOW)], "Private")
    ensure_assignment(tool.store, [lf.Workflow("name: Talk\n" + CHAT_WORKFLOW)], "Catalogue")
    assert {title: form.p.text for title, form in tool.list_choices().items()} == {
        "Halves": "Sends a grade to the gradebook",
        "Talk": "Not graded",
    }
    platform.links.append(platform.links[0] | {"custom": {"lessonflow_assignment": private.id}})
    assert "no published workflow" in tool.post_launch(tool.create_launch("Ada", link=1)).text
    records.set_closed(tool.server.service.named_assignments[0].record, True)
    assert list(tool.list_choices()) == ["Talk"]
    assert tool.post_launch(tool.create_launch("Bo", link=0)).ok


def test_a_course_keeps_its_version_until_its_teacher_publishes(linked_tool):
    tool = linked_tool
    for course in ("7a", "7b"):
        tool.launch("Ada", course=course)
    Path("quiz.yaml").write_text(Path("quiz.yaml").read_text().replace("1/2 + 1/4?", "1/4 + 1/2?"))
    assert lf.Classroom(class_name="Science 7a").publish()
    for course, expected in (("7a", "1/4 + 1/2?"), ("7b", "1/2 + 1/4?")):
        (tab := tool.open_tab("Bo", course=course)).answer_questions("3/4")
        assert tab.texts[0] == expected


def test_the_model_is_told_no_name(tool):
    texts = []
    tool.start(CHAT_WORKFLOW, lambda request: texts.append(get_request_text(request)) or "Go on").register()
    tool.add_link().open_tab("Ada Lovelace").answer_questions("Hello")
    assert texts
    assert not any(word in text for text in texts for word in ("Ada", "Lovelace", "Science"))


@pytest.mark.parametrize(
    ("roles", "expected"),
    [
        (["institution/person#Instructor", "system/person#Administrator", "membership#Learner"], "learner"),
        (["membership/Instructor#TeachingAssistant"], "staff"),
        (["membership#Learner", "membership#Instructor"], "staff"),
        (["institution/person#Administrator", "system/person#User"], "staff"),
        (["membership#Mentor", "institution/person#Student"], "other"),
        ([], "other"),
    ],
)
def test_the_role_in_the_course_decides(roles, expected):
    claims = Claims("user", "nonce", "LtiResourceLinkRequest", "1", [VOCABULARY + role for role in roles])
    assert claims.get_role() == expected
