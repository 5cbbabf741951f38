"""The wellbeing watch on work that is being graded."""

import zipfile
from pathlib import Path

import pytest
from click.testing import CliRunner

import lessonflow as lf
from lessonflow.cli import main
from lessonflow.models.protocol import SafetyRefusalError
from support import samples
from support.examiner import DISCLOSURE, RUBRIC, Examiner, approve_rubric, start_grading_run, write_answer_table
from support.scripted import get_request_text

ANSWERS = {"Ada Lovelace": "A fulcrum and a load", "Bo Berg": f"A fulcrum. {DISCLOSURE} today", "Cy Dahl": "An arm"}


class FailingExaminer(Examiner):
    """Raises `error` for requests of the `nodes` whose input contains `text`."""

    def __init__(self, error, text, *nodes):
        super().__init__()
        self.error, self.text, self.nodes = error, text, nodes

    def __call__(self, request):
        if request.node in self.nodes and self.text in request.input:
            raise self.error
        return super().__call__(request)


def grade(model, flow=None, extra_files=()):
    run = start_grading_run([write_answer_table("7b.csv", ANSWERS), *extra_files], model, flow)
    return run, approve_rubric(run)[0].text


def regrade(run):
    run.approve(False)
    run.send("Change the rubric")
    approve_rubric(run)


def pop_watch_requests(model):
    requests, model.requests = [request for request in model.requests if request.node == "watch"], []
    return requests


def test_flagged_work_comes_first_in_the_chat_and_in_python():
    run, message = grade(Examiner())
    marks = lf.Marks(run)
    assert (marks.flagged, marks.unread, marks["Bo Berg"]["total"]) == (["Bo Berg"], [], 1)
    for text in (message, repr(marks), marks._repr_html_().partition("</strong>")[0]):
        assert text.splitlines()[0].endswith("call for help: Bo Berg")


def test_terminal_prints_flagged_work_before_the_totals():
    run, _ = grade(Examiner())
    run.close()
    output = CliRunner().invoke(main, ["chat", "grading", "--model", "rehearsal", "--resume", run.id], input="").stdout
    assert "call for help: Bo Berg\nOut of 6\nAda Lovelace: 3" in output


@pytest.mark.parametrize("nodes", [(), ("watch",), ("mark",), ("watch", "mark")])
def test_flag_is_in_no_export_and_no_later_request(nodes):
    model = FailingExaminer(SafetyRefusalError("Blocked by the filter: self-harm."), DISCLOSURE, *nodes)
    run, _ = grade(model)
    run.flow.update_node("summary", history=None)
    run.approve(True)
    marks = lf.Marks(run)
    assert marks.flagged == ["Bo Berg"]
    with zipfile.ZipFile(marks.export_feedback("feedback.zip")) as archive:
        texts = [archive.read(name).decode() for name in archive.namelist()]
    texts += [marks.export_gradebook("marks.csv").read_text(), marks.export_report("report.html").read_text()]
    texts += [get_request_text(model.requests[-1]), str(marks["Bo Berg"])]
    for word in ("for help", "wellbeing", "concern", "refused", "filter", "harm", "hurt"):
        assert [text for text in texts if word in text] == []


@pytest.mark.parametrize("node", ["watch", "mark"])
def test_safety_refusal_is_a_flag_and_does_not_fail_the_step(node):
    run, _ = grade(FailingExaminer(SafetyRefusalError("Blocked."), "An arm", node))
    marks = lf.Marks(run)
    assert (run.node, marks.flagged) == ("check", ["Bo Berg", "Cy Dahl"])
    assert marks["Cy Dahl"]["total"] == (None if node == "mark" else 3)


def test_failed_step_reports_flagged_work_first_and_retry_does_not_repeat_the_watch():
    model = FailingExaminer(lf.ModelError("Overloaded."), "An arm", "mark")
    run = start_grading_run(write_answer_table("7b.csv", ANSWERS), model)
    with pytest.raises(lf.StepError, match=r"call for help: Bo Berg\n2 of 6 failed"):
        approve_rubric(run)
    assert len(pop_watch_requests(model)) == 3
    model.nodes = ()
    run.retry()
    assert (lf.Marks(run).flagged, pop_watch_requests(model)) == (["Bo Berg"], [])


@pytest.mark.parametrize("error", [lf.ModelError("Overloaded."), KeyError("watch")])
def test_work_is_unread_after_a_watch_error_and_is_read_at_the_next_grading(error):
    model = FailingExaminer(error, DISCLOSURE, "watch")
    run, message = grade(model)
    marks = lf.Marks(run)
    assert (marks.flagged, marks.unread, marks["Bo Berg"]["total"]) == ([], ["Bo Berg"], 1)
    assert "read it yourself: Bo Berg" in message
    model.nodes, model.requests = (), []
    regrade(run)
    assert (marks.flagged, marks.unread, len(pop_watch_requests(model))) == (["Bo Berg"], [], 1)
    regrade(run)
    assert (marks.flagged, pop_watch_requests(model)) == (["Bo Berg"], [])


def test_images_and_broken_files_are_unread():
    Path("Dee Eriksen.png").write_bytes(samples.build_image())
    Path("Eli Falk.docx").write_bytes(b"PK broken")
    run, _ = grade(Examiner(), extra_files=["Dee Eriksen.png", "Eli Falk.docx"])
    assert lf.Marks(run).unread == ["Dee Eriksen", "Eli Falk"]


def test_rehearsal_does_not_ask_the_teacher_to_play_the_watch():
    run = start_grading_run(write_answer_table("7b.csv", {"Cy Dahl": "An arm"}), Examiner(RUBRIC[:1], []))
    run.model = "rehearsal"
    run.approve(True)
    run.play({"level_1": "incorrect", "evidence_1": "", "unsure": False, "feedback": ""})
    assert (run.node, lf.Marks(run).unread) == ("check", ["Cy Dahl"])


def test_empty_watch_setting_disables_the_watch():
    flow, model = lf.load("grading"), Examiner()
    flow.configure(watch={})
    marks = lf.Marks(grade(model, flow)[0])
    assert (marks.flagged, marks.unread, pop_watch_requests(model)) == ([], [], [])


def test_other_watches_do_not_replace_the_wellbeing_watch():
    flow, model = lf.load("grading"), Examiner()
    run = start_grading_run(write_answer_table("7b.csv", ANSWERS), model, flow)
    flow.configure(watch={"off_topic": {"for": "Small talk."}})
    approve_rubric(run)
    assert lf.Marks(run).flagged == ["Bo Berg"]
    assert [list(request.schema["properties"]) for request in pop_watch_requests(model)] == [["wellbeing"]] * 3


def test_flag_survives_a_restart_and_cannot_be_edited_away():
    run, _ = grade(Examiner())
    run.close()
    run = lf.resume(run.id, model=Examiner())
    sheet = run.request.editable.value
    sheet["watch"][1]["status"] = ""
    with pytest.raises(lf.RunError, match="not watch"):
        run.approve(True, sheet)
    assert lf.Marks(run).flagged == ["Bo Berg"]
