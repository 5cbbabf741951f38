import json

from playwright.sync_api import expect

from support import samples
from support.lab import ROOT

WORKFLOW = """\
name: Hand in
nodes:
  start: {type: start, wait: false, next: hand_in}
  hand_in: {type: form, prompt: Hand in the work., fields: {work: {type: submissions, label: The work}}, next: end}
  end: {type: end, message: Thank you.}
"""
MOODLE_ZIP = samples.build_zip(
    **{
        "Ada Lovelace_101_assignsubmission_file_/essay.txt": "Ada Lovelace\nIt turns on the <b>fulcrum</b>.",
        "Cy Young_102_assignsubmission_file_/essay.docx": "broken",
    }
)
FORM_CSV = """\
Timestamp,Email,Name,Support,Code,Why does a lever turn?
2026/05/03 9:01,bo@school.example,Bo Ek,extra time,B7,A force
2026/05/03 9:02,t@school.example,Test,,T1,x
2026/05/03 9:03,di@school.example,di,,D2,Torque
"""


def upload_files(page, button, files):
    with page.expect_file_chooser() as chooser:
        button.click()
    chooser.value.set_files(files)


def build_file_payload(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def test_teacher_corrects_the_roster_and_submits_it(start_notebook, chat, page, tmp_path):
    notebook = start_notebook('chat = lf.Chat("hand_in.yaml")\nchat', files={"hand_in.yaml": WORKFLOW})
    upload_files(
        page,
        chat.get_button("Upload"),
        [build_file_payload("7b.zip", MOODLE_ZIP), build_file_payload("7c.csv", FORM_CSV.encode())],
    )
    for name, text in {"Eve Moss/essay.txt": "It lifts.", "Fay Lund/essay.txt": ""}.items():
        (tmp_path / "late" / name).parent.mkdir(parents=True)
        (tmp_path / "late" / name).write_text(text)
    upload_files(page, chat.get_button("Choose a directory"), tmp_path / "late")
    counts = chat.root.locator(".lf-roster-counts").first
    expect(counts).to_have_text("Learners: 7Need a look: 2")
    page.screenshot(path=ROOT / "test-results/roster-form.png")

    chat.root.get_by_label("Give this answer to all 2 of this kind").check()
    chat.get_button("No, keep it from the model").click()
    question = chat.root.locator(".lf-roster-question")
    expect(question).to_contain_text("Are the columns of 7c.csv matched correctly?")
    question.get_by_label("Question number for Why does a lever turn?").fill("2b")
    page.keyboard.press("Enter")
    question.get_by_label("Email", exact=True).select_option("unused")
    expect(question.get_by_label("Question number for Why does a lever turn?")).to_have_value("2b")
    page.screenshot(path=ROOT / "test-results/roster-confirmation.png")
    chat.get_button("Yes, use these columns").click()
    expect(question).to_have_count(0)
    chat.get_button("Who handed in what").click()
    dialog = chat.root.get_by_role("dialog")

    def expand_learner(name):
        dialog.locator(".lf-roster-learners .lf-item").filter(has=page.get_by_text(name, exact=True)).click()

    dialog.get_by_text("Columns of 7c.csv").click()
    dialog.get_by_label("Code", exact=True).select_option("id")
    expect(dialog.locator(".lf-roster-learners")).to_contain_text("B7")
    page.screenshot(path=ROOT / "test-results/roster-columns.png")
    dialog.get_by_text("Columns of 7c.csv").click()

    expand_learner("Test")
    chat.get_button("Leave out").click()
    expect(counts).to_contain_text("Left out: 1")
    expand_learner("di")
    dialog.get_by_label("Name", exact=True).last.fill("Di Prince")
    page.keyboard.press("Enter")
    expect(dialog.locator("[aria-expanded=true] strong")).to_have_text("Di Prince")
    expand_learner("Cy Young")
    upload_files(page, chat.get_button("Replace with another file"), [build_file_payload("essay.txt", b"At last.")])
    expect(dialog.locator("pre")).to_have_text("At last.")
    expand_learner("Ada Lovelace")
    expect(dialog.locator("pre")).to_have_text("[name]\nIt turns on the <b>fulcrum</b>.")
    with page.expect_download() as download:
        dialog.get_by_role("button", name="Download").click()
    assert download.value.path().read_text().startswith("Ada Lovelace")
    page.screenshot(path=ROOT / "test-results/roster-learners.png")

    expand_learner("Fay Lund")
    dialog.get_by_label("Belongs to").select_option("Eve Moss")
    expect(counts).to_contain_text("Learners: 5")

    page.keyboard.press("Escape")
    chat.get_button("Submit").click()
    chat.expect_reply("Thank you.")
    records = json.loads(notebook.run_python("import json; print(json.dumps(list(chat.run.state['work'])))"))
    assert {learner["name"]: (learner["id"], learner["text"]) for learner in records} == {
        "Ada Lovelace": ("101", "[name]\nIt turns on the <b>fulcrum</b>."),
        "Cy Young": ("102", "At last."),
        "Bo Ek": ("B7", "Why does a lever turn?\nA force"),
        "Di Prince": ("D2", "Why does a lever turn?\nTorque"),
        "Eve Moss": ("", "It lifts."),
    }
    assert {answer["question"] for learner in records for answer in learner.get("answers", ())} == {"2b"}
