"""Which class and assignment a workflow is served as, and which version of it the class gets."""

import shutil
from pathlib import Path

import pytest
from yarl import URL

import lessonflow as lf
from lessonflow._util import background
from lessonflow.serving.publishing import list_published_versions
from support.served import CHAT_WORKFLOW, QUIZ_WORKFLOW, get_columns, run_serve_command, save_workflow


def echo_instructions(request):
    return " ".join([request.prompt, *(text.splitlines()[1] for text in request.context)])


def test_two_classes_with_copies_of_one_workflow_share_nothing(harness):
    harness.serve(save_workflow("a/quiz.yaml", QUIZ_WORKFLOW))
    harness.add_learner("Ash", "4").call_action("_request_help")
    harness.assign(save_workflow("b/quiz.yaml", QUIZ_WORKFLOW))
    harness.add_learner("Ash", "5", "5")
    first, second = lf.Classroom("a/quiz.yaml"), lf.Classroom("b/quiz.yaml")
    columns = "class_name", "name", "points", "flags"
    assert get_columns(first.to_pandas(), *columns) == [["quiz", "Ash", 2, 1]]
    assert get_columns(second.to_pandas(), *columns) == [["quiz (2)", "Ash", 0, 0]]
    second.delete("Ash")
    assert (len(first.to_pandas()), len(second.to_pandas()), len(lf.runs().flags())) == (1, 0, 1)


def test_the_second_weeks_quiz_is_a_new_chat_that_links_to_the_first(harness):
    harness.serve(save_workflow("week1.yaml", QUIZ_WORKFLOW), class_name="7b")
    week_1 = harness.add_learner("Ash", "4", "0.5")
    harness.assign(save_workflow("week2.yaml", QUIZ_WORKFLOW), class_name="7B")
    week_2 = harness.open_tab(week_1)
    week_2.wait_until(lambda: week_2.request)
    assert (week_2.texts, week_2.views["_learner"]["name"]) == (["2 + 2?"], "Ash")
    assert [link["name"] for link in week_2.views["_learner"]["assignments"]] == ["Quiz"]
    assert get_columns(lf.Classroom(class_name="7b").to_pandas(), "assignment", "standing") == [["week2", "new"]]


def test_a_workflow_of_several_classes_needs_a_class_name_and_a_bare_link_opens_none(harness):
    flow = save_workflow("quiz.yaml", QUIZ_WORKFLOW)
    harness.serve(flow, class_name="7a")
    bare_tab = harness.connect(link=str(URL(harness.link).with_path("/")))
    assert bare_tab.fetch_status() == 200
    harness.assign(flow, class_name="7b")
    assert bare_tab.fetch_status("/") == 404
    with pytest.raises(lf.RunError, match=r"7a, 7b\. Name one with --class"):
        harness.assign(flow)
    with pytest.raises(lf.RunError, match='no class "7c"'):
        lf.Classroom(class_name="7c").to_pandas()
    assert list_published_versions(None, flow) == {"7a": flow.text, "7b": flow.text}


def test_listing_published_versions_creates_no_store():
    assert (list_published_versions(None, lf.Workflow(CHAT_WORKFLOW)), Path(".lessonflow").exists()) == ({}, False)


def test_a_restart_serves_the_published_text_and_documents_until_they_are_published(harness):
    def get_reply():
        return harness.add_learner("", "Hello").texts[-1]

    Path("notes.txt").write_text("Old notes")
    text = f"documents: [notes.txt]\n{CHAT_WORKFLOW}"
    harness.serve(save_workflow("lesson.yaml", text), echo_instructions)
    Path("notes.txt").write_text("New notes")
    assert get_reply() == "Talk. Old notes"
    shutil.rmtree(".lessonflow/runs.db-published")
    harness.serve(save_workflow("lesson.yaml", text.replace("Talk.", "Draft.")), echo_instructions)
    assert get_reply() == "Talk. Old notes"
    harness.serve(lf.load("lesson.yaml"), echo_instructions, publish=True)
    assert get_reply() == "Draft. New notes"


def test_publishing_the_files_keeps_an_unsaved_edit_that_was_published(harness):
    harness.serve(flow := save_workflow("lesson.yaml", CHAT_WORKFLOW), echo_instructions)
    tab, room = harness.add_learner("Ash", "Hello"), lf.Classroom()
    flow.configure(name="Edited")
    assert (room.publish(flow), room.publish(), room.publish()) == (True, False, False)
    tab.wait_until(lambda: tab.views["_status"]["name"] == "Edited")
    save_workflow("lesson.yaml", f"name: Saved later\n{CHAT_WORKFLOW}")
    assert room.publish()
    tab.wait_until(lambda: tab.views["_status"]["name"] == "Saved later")


def test_a_sub_workflow_is_published_with_its_caller(harness):
    save_workflow("part.yaml", QUIZ_WORKFLOW)
    text = """
    nodes:
      start: {type: start, wait: false, next: quiz}
      quiz: {type: subworkflow, workflow: part.yaml, next: end}
      end: {type: end}
    """
    harness.serve(save_workflow("lesson.yaml", text))
    save_workflow("part.yaml", QUIZ_WORKFLOW.replace("1 / 2?", "Half of 1?"))
    ash, room = harness.add_learner("Ash", "4"), lf.Classroom()
    assert ash.texts[-1].endswith("1 / 2?")
    [row] = background.run_blocking(room._poll_class("", "", [])).class_view.rows
    assert (row.node, room.to_pandas()["node"][0], row.grade.points) == ("quiz", "quiz/half", 2)
    assert room.publish()
    harness.serve(lf.load("lesson.yaml"))
    assert harness.add_learner("Birch", "4").texts[-1].endswith("Half of 1?")


def test_moving_the_directory_keeps_the_link_the_learners_and_the_file(harness, monkeypatch, tmp_path):
    Path("old").mkdir()
    monkeypatch.chdir("old")
    path = URL(harness.serve(save_workflow("quiz.yaml", QUIZ_WORKFLOW), class_name="7b").link).path
    ash = harness.add_learner("Ash", "4")
    harness.stop()
    monkeypatch.chdir(shutil.copytree(tmp_path / "old", tmp_path / "new"))
    shutil.rmtree(tmp_path / "old")
    save_workflow("quiz.yaml", QUIZ_WORKFLOW.replace("name: Quiz", "name: Moved"))
    assert lf.Classroom().publish()
    assert URL(harness.serve(lf.load("quiz.yaml")).link).path == path
    ash = harness.open_tab(ash)
    assert (ash.views["_status"]["name"], ash.texts[1]) == ("Moved", "4")


def test_a_moved_file_is_recognised_only_if_it_is_unchanged(harness):
    link = harness.serve(save_workflow("a/quiz.yaml", QUIZ_WORKFLOW)).link
    Path("a").rename("b")
    assert harness.assign(save_workflow("c/quiz.yaml", QUIZ_WORKFLOW.replace("Count.", "Add."))) != link
    assert harness.assign(lf.load("b/quiz.yaml")) == link


def test_an_assignments_name_follows_a_renamed_file_and_a_new_name_starts_afresh(harness):
    first_link = URL(harness.serve(save_workflow("quiz.yaml", QUIZ_WORKFLOW), class_name="7b", name="Week 1").link)
    flow = lf.load(Path("quiz.yaml").rename("renamed.yaml"))
    assert URL(harness.assign(flow, class_name="7b", name="week 1")) == first_link
    assert URL(harness.assign(flow, class_name="7b", name="Week 2")) != first_link


def test_a_workflow_that_needs_no_model_is_served_without_one(harness, monkeypatch):
    for method in ("warm", "complete"):
        monkeypatch.setattr(f"lessonflow.models.LocalModel.{method}", lambda *_: pytest.fail("The model was used."))
    monkeypatch.setattr("lessonflow.models.find_model_file", lambda _: None)
    background.run_blocking(harness.serve(QUIZ_WORKFLOW, max_cost=0).service.warm())
    tab = harness.add_learner("Ash", "4", "I want to hurt myself", "0.5")
    assert (tab.texts[-1], [flag.name for flag in lf.runs().flags()]) == ("3 of 3", ["wellbeing"])


@pytest.mark.slow
def test_the_command_serves_every_assignment_of_its_classes(harness):
    for name in ("week1", "week2"):
        harness.serve(save_workflow(f"{name}.yaml", QUIZ_WORKFLOW), class_name="7b")
    harness.serve(lf.load("week1.yaml"), class_name="7a")
    path_7a = URL(harness.link).path
    harness.stop()
    with run_serve_command("--class", "7b") as server:
        *description, link = server.stdout.readline().split()
        assert (description[:2], harness.connect(link=link).fetch_status(path_7a)) == (["7b,", "week2:"], 404)
        assert [harness.add_learner("Ash", "4", link=url).texts[1] for url in (server.link, link)] == ["4", "4"]


def test_the_studio_shares_with_two_classes_from_one_server(harness):
    flow = save_workflow("quiz.yaml", QUIZ_WORKFLOW)
    sharing = lf.Chat(flow, model=echo_instructions)._share
    with pytest.raises(lf.RunError, match="class's name"):
        background.run_blocking(sharing._start_sharing(True, " ", "", "", ""))
    for class_name, max_cost in {"7a": "2,50", "7b": ""}.items():
        background.run_blocking(sharing._start_sharing(False, class_name, "", max_cost, ""))
    first, second = sharing.view().shares
    try:
        options = background.run_blocking(sharing._get_sharing_options())
        assert [(option.name, option.max_cost) for option in options.classes] == [("7b", None), ("7a", 2.5)]
        assert URL(first.link).port == URL(second.link).port
        ash, birch = harness.add_learner("Ash", link=first.link), harness.add_learner("Birch", link=second.link)
        background.run_blocking(sharing._stop_sharing(first.assignment_id))
        with pytest.raises(ConnectionError, match="1001"):
            ash.wait_until(lambda: False)
        birch.answer("4")
    finally:
        for share in (first, second):
            background.run_blocking(sharing._stop_sharing(share.assignment_id))
    assert sharing.view() is None
