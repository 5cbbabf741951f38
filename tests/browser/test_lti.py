import html
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.lab import ROOT, find_free_port
from support.lti_platform import Platform
from support.served import run_serve_command
from support.studio import Chat, find_accessibility_violations

QUIZ = """
format: 3
name: Halves <b>
watch: {}
nodes:
  start: {type: start, wait: false, next: ask}
  ask: {type: question, text: "What is 1/2 + 1/4?", answer_type: number, answer: 3/4, points: 2, on_correct: end, on_incorrect: judge}
  judge: {type: evaluate, prompt: Judge the effort., fields: {effort: number}, score: {points: state.effort, max_points: "2"}, next: end}
  end: {type: end, message: That is all.}
"""
GRADING_CELL = f"""
import sys, zipfile
sys.path.append({str(ROOT / "tests")!r})
from support.examiner import Examiner, approve_rubric, start_grading_run
with zipfile.ZipFile("work.zip", "w") as archive:
    archive.writestr("Ada Lovelace_7_assignsubmission_file/a.txt", "A fulcrum and a load")
    archive.writestr("Bo Berg_8_assignsubmission_file/a.txt", "An arm")
approve_rubric(run := start_grading_run("work.zip", Examiner()))
lf.Chat(run)
"""
WORKSHEET = """Identifier,Full name,Status,Grade,Maximum grade,Last modified (grade),Feedback comments
Participant 7,Ada Lovelace,Submitted,,10.00,-,
"""


@pytest.fixture
def platform():
    yield (platform := Platform())
    platform.stop()


@contextmanager
def open_page_without_third_party_cookies(context, *, has_frame_storage):
    """Chromium gives a cross-site frame partitioned storage, which Playwright's default arguments turn off."""
    profile_directory = Path(f"profile-{has_frame_storage}").absolute()
    (profile_directory / "Default").mkdir(parents=True)
    (profile_directory / "Default/Preferences").write_text(json.dumps({"profile": {"cookie_controls_mode": 1}}))
    arguments = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"]
    arguments += ["--disable-features=Translate"] if has_frame_storage else []
    options = {"executable_path": shutil.which(os.environ.get("CHROMIUM", "chromium")), "args": arguments}
    with context.browser.browser_type.launch_persistent_context(profile_directory, **options) as browser:
        yield browser.new_page()


def open_frame(page, platform, url):
    page.goto(platform.get_frame_url(url))
    return page.frame_locator("iframe")


def launch_quiz(page, platform, user, role="student"):
    chat = Chat(open_frame(page, platform, platform.get_login_url(user, role, link=0)))
    chat.expect_reply("What is 1/2 + 1/4?")
    assert page.frames[1].evaluate("document.cookie = 'a=b; SameSite=None; Secure', document.cookie") == ""
    return chat


def test_an_lms_registers_links_and_launches_a_quiz_and_gets_its_grades_after_an_outage(
    start_notebook, page, context, platform, provider
):
    Path("quiz.yaml").write_text(QUIZ)
    port, store = find_free_port(), Path("runs.db").absolute()
    url = f"http://localhost:{port}"  # Another site than the platform's 127.0.0.1.
    arguments = "quiz.yaml", "--class", "Catalogue", "--lti-url", url, "--store", store, "--model", "openai/gpt-4o-mini"
    with (
        run_serve_command(*arguments, port=port),
        open_page_without_third_party_cookies(context, has_frame_storage=True) as lms_page,
    ):
        provider.respond = lambda body: {"effort": 1}
        command = [sys.executable, "-P", "-m", "lessonflow", "lti", "invite", url, "--store", store]
        invitation_url = subprocess.check_output(command, text=True).strip()
        open_frame(lms_page, platform, platform.get_registration_url(invitation_url))
        expect(lms_page).to_have_title("org.imsglobal.lti.close")

        picker = open_frame(lms_page, platform, platform.get_login_url("Tess Teacher", "staff"))
        expect(picker.get_by_role("heading")).to_have_text(["Choose a workflow", "Halves <b>"])
        lms_page.screenshot(path=ROOT / "test-results/lti-picker.png")
        picker.get_by_role("button", name="Add").click()
        expect(picker.locator("body")).to_have_text("The link was added.")
        launch_quiz(lms_page, platform, "Tess Teacher", "staff").send_message("3/4", "That is all.")

        with open_page_without_third_party_cookies(context, has_frame_storage=False) as strict_page:
            bo = launch_quiz(strict_page, platform, "Bo Berg")
            assert "#" in strict_page.frames[1].url
            bo.send_message("2/6", "That is all.")

        notebook = start_notebook(f'lf.Classroom(class_name="Science 7b", store={str(store)!r})', GRADING_CELL)
        classroom = page.locator(".lf-classroom")
        deliveries = classroom.get_by_role("region", name="Grades in the LMS")
        expect(deliveries).to_contain_text("A model judged these scores.")
        assert platform.get_grade("Bo Berg") == ("PendingManual", None, 4)

        ada = launch_quiz(lms_page, platform, "Ada Lovelace")
        expect(ada.root.get_by_label("Your name, for your teacher")).to_have_count(0)
        page_url = lms_page.frames[1].url
        lms_page.frames[1].goto(page_url)
        ada.expect_reply("What is 1/2 + 1/4?")
        platform.stop()
        ada.send_message("0,75", "That is all.")
        expect(deliveries.get_by_role("alert")).to_contain_text("retried automatically: Ada Lovelace")
        expect(classroom.locator("tbody th")).to_contain_text(["Ada Lovelace", "Bo Berg"])
        expect(classroom).not_to_contain_text("Tess")
        classroom.screenshot(path=ROOT / "test-results/lti-deliveries.png")
        assert find_accessibility_violations(page) == []
        assert platform.get_grade("Ada Lovelace") is None
        platform.start()
        expect(deliveries).to_contain_text("Delivered: 1. Queued: 0.", timeout=90_000)
        assert platform.get_grade("Ada Lovelace") == ("FullyGraded", 2, 2)
        expect(deliveries.get_by_role("alert")).to_have_count(0)
        deliveries.get_by_role("button", name="Release: Bo Berg").click()
        expect(deliveries).to_contain_text("Delivered: 2. Queued: 0.")
        assert (platform.get_grade("Bo Berg"), len(platform.grades)) == (("FullyGraded", 1, 4), 2)
        assert not any(name in json.dumps(provider.requests) for name in ("Berg", "Science"))

        classroom.get_by_role("button", name="Gradebook").click()
        with page.expect_download() as download:
            classroom.get_by_role("button", name="Export for Canvas").click()
        assert download.value.path().read_text().splitlines()[2:] == ["Ada Lovelace,,,,,4", "Bo Berg,,,,,1"]
        classroom.get_by_role("button", name="Export for Moodle").click()
        classroom.get_by_label("grading worksheet").set_input_files("quiz.yaml")
        expect(classroom.get_by_role("alert")).to_contain_text("not the grading worksheet")
        classroom.screenshot(path=ROOT / "test-results/lti-export.png")

        # Another origin cannot frame the page, and a tab without a launch has no session.
        lms_page.goto(platform.get_frame_url(page_url).replace("127.0.0.1", "localhost", 1))
        assert lms_page.frames[1].url.startswith("chrome-error:")
        lms_page.goto(page_url)
        expect(lms_page.locator("main")).to_contain_text("Open the activity again from your course.")

        # A valid launch is useless in a browser tab that did not start its login.
        login_page = page.request.get(platform.get_login_url("Bo Berg", link=0)).text()
        lms_page.goto(html.unescape(re.search('data-url="(.*?)"', login_page)[1]))
        expect(lms_page.get_by_text("started in another browser tab")).to_be_visible()

    # The marks screen offers the export of the LMS from which the work came.
    marks = notebook.run_cell(1).locator(".lf-marks-card")
    marks.get_by_role("button", name="Export for Moodle").click(timeout=90_000)
    expect(marks.get_by_role("button", name="Export for Canvas")).to_have_count(0)
    Path("worksheet.csv").write_text(WORKSHEET)
    with (
        page.expect_download(lambda file: file.suggested_filename == "grades-moodle.csv") as download,
        page.expect_download(lambda file: file.suggested_filename == "grades-moodle-feedback.zip"),
    ):
        marks.get_by_label("grading worksheet").set_input_files("worksheet.csv")
    assert "Participant 7,Ada Lovelace,Submitted,5,10.00" in download.value.path().read_text()
    expect(marks.get_by_role("dialog")).to_contain_text("enter their grades by hand: Bo Berg.")
