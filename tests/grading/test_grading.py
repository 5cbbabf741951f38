import zipfile
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import openpyxl
import pytest

import lessonflow as lf
from lessonflow.engine import NodeInput, compute_digest
from lessonflow.models.function import FunctionModel
from lessonflow.models.protocol import ModelCapabilities, ModelWrapper
from support import samples
from support.examiner import LEVELS, RUBRIC, Examiner, approve_rubric, start_grading_run, write_answer_table
from support.scripted import get_request_text

ANSWERS = {
    "Ada Lovelace": "A fulcrum, a load and a long arm one",
    "Bo Berg": "The fulcrum and maybe arm two",
    "Cy Dahl": "I like the load three",
}


@pytest.fixture
def model():
    return Examiner()


@pytest.fixture
def run(model):
    run = start_grading_run(write_answer_table("7b.csv", ANSWERS), model)
    approve_rubric(run)
    model.pop_grading_requests()
    return run


def get_totals(run):
    return [(learner["total"], learner["grade"]) for learner in run.state.marks["pupils"]]


def choose_next_action(run, option):
    run.approve(False)
    run.send(option)


def regrade(run, edit_rubric):
    choose_next_action(run, "Change the rubric")
    rubric = run.request.editable.value
    edit_rubric(rubric)
    return approve_rubric(run, rubric)


def test_totals_and_grades_are_computed_from_the_edited_rubric(model):
    run = start_grading_run(write_answer_table("7b.csv", ANSWERS), model)
    rubric = run.request.editable.value
    rubric[0]["points"] = "0,5"
    rubric.append({"question": "3a", "criterion": "Says it is long", "points": 2})
    approve_rubric(run, rubric)
    assert (run.waiting_for, run.state.marks["out_of"]) == ("review", 7.5)
    assert get_totals(run) == [(7.5, "A"), (2, "B"), (2, "B")]


@pytest.mark.parametrize(
    ("row", "expected_error"),
    [
        ({"points": 0}, "Row 3: It needs"),
        ({"criterion": " "}, "Row 3: It needs"),
        ({"points": "½ or so"}, "row 3"),
        ({"points": 4}, "worth 4 points, but its best level gives 3"),
        ({"levels": [LEVELS[0], LEVELS[1] | {"level": "Clear"}]}, "a name of its own"),
    ],
)
def test_invalid_rubric_keeps_the_review_open(model, row, expected_error):
    run = start_grading_run(write_answer_table("7b.csv", ANSWERS), model)
    with pytest.raises(lf.RunError, match=expected_error):
        run.approve(True, [*RUBRIC[:2], RUBRIC[2] | row])
    assert (run.node, run.state.rubric) == ("agree", RUBRIC)


def test_generated_rubric_is_validated_and_a_change_request_includes_the_edits():
    model = Examiner([RUBRIC[2] | {"points": 5}])
    run = start_grading_run(write_answer_table("7b.csv", ANSWERS), model)
    with pytest.raises(lf.RunError, match="best level"):
        run.approve(True)
    run.edit([0, "criterion"], "Explains the effort")
    run.send("Split it in two")
    assert all(
        text in get_request_text(model.requests[-1])
        for text in ("Explains the effort", "Split it in two", "the load [2]")
    )


def test_no_request_contains_a_name_an_email_or_another_learners_answer(model):
    Path("Dee Eriksen.docx").write_bytes(b"PK broken")
    run = start_grading_run([write_answer_table("7b.csv", ANSWERS), "Dee Eriksen.docx"], model)
    assert "Dee Eriksen" in approve_rubric(run)[0].text
    lf.Marks(run).set_feedback("Bo Berg", "1", "Well done, Bo Berg.")
    run.approve(True)
    run.flow.update_node("summary", history=None)
    run.send("Back to the marks")
    run.approve(True)
    assert "Marked: 3 of 4" in get_request_text(model.requests[-1])
    for request in model.requests:
        assert not any(word in get_request_text(request) for word in ("Lovelace", "Berg", "Dahl", "Eriksen", "@school"))
        assert sum(text in get_request_text(request) for text in ANSWERS.values()) == (
            request.node in ("mark", "watch")
        )


def test_unreadable_work_is_reported_and_never_counted_as_zero():
    class TextOnlyModel(ModelWrapper):
        async def get_capabilities(self):
            return ModelCapabilities(None, supports_images=False)

    Path("Dee Eriksen.png").write_bytes(samples.build_image())
    Path("Eli Falk.txt").write_text("")
    run = start_grading_run([write_answer_table("7b.csv", ANSWERS), "Dee Eriksen.png", "Eli Falk.txt"], Examiner())
    run.model = TextOnlyModel(FunctionModel(Examiner()))
    message_text = approve_rubric(run)[0].text
    marks = lf.Marks(run)
    assert list(marks.problems) == marks.doubtful == ["Dee Eriksen", "Eli Falk"]
    assert all(name in message_text for name in marks.problems)
    assert [(row["Question 1"], row["Total"], row["Grade"]) for row in marks.rows()[3:]] == [(None, None, "")] * 2
    for criterion in range(3):
        marks.change("Eli Falk", criterion, 0)
    assert (marks["Eli Falk"]["total"], marks.doubtful) == (0, ["Dee Eriksen"])

    run.model = vision_model = Examiner()
    regrade(run, lambda rubric: None)
    assert [len(request.images) for request in vision_model.pop_grading_requests()] == [1, 1]
    assert list(marks.problems) == ["Eli Falk"]
    run.model = TextOnlyModel(FunctionModel(vision_model))
    regrade(run, lambda rubric: None)
    assert (list(marks.problems), vision_model.pop_grading_requests()) == (["Eli Falk"], [])


def test_markdown_in_a_name_is_escaped_in_the_chat(model):
    run = start_grading_run(write_answer_table("7b.csv", ANSWERS | {"[Eve](http://x.example) *Foss*": ""}), model)
    assert r"- \[Eve](http://x.example) \*Foss\*: " in approve_rubric(run)[0].text


def test_invalid_reply_fails_only_its_answer_and_can_be_skipped(model):
    run, model.refused_text = start_grading_run(write_answer_table("7b.csv", ANSWERS), model), "three"
    with pytest.raises(lf.StepError, match=r"(?s)2 of 6 failed.*Cy Dahl, question 1"):
        approve_rubric(run)
    model.pop_grading_requests()
    run.retry(skip_failed=True)
    assert (model.pop_grading_requests(), get_totals(run)[2]) == ([], (None, ""))
    assert "Question 2 was not marked" in lf.Marks(run).problems["Cy Dahl"]


def test_retry_with_a_changed_prompt_regrades_every_answer(model):
    run, model.refused_text = start_grading_run(write_answer_table("7b.csv", ANSWERS), model), "three"
    with pytest.raises(lf.StepError):
        approve_rubric(run)
    model.pop_grading_requests()
    model.refused_text = None
    run.flow.update_node("mark", prompt="Be kind.")
    run.retry()
    assert len(model.pop_grading_requests()) == 6
    run.flow.update_node("mark", prompt="Be strict.")
    regrade(run, lambda rubric: None)
    assert [request.prompt[:10] for request in model.pop_grading_requests()] == ["Be strict."] * 6


@pytest.mark.parametrize("small", [False, True])
def test_criteria_are_in_the_user_message_only_for_a_small_model(model, small):
    class SizedModel:
        capabilities = lf.ModelCapabilities(is_small=small)

        async def complete(self, request, listener):
            return model(request)

    run = start_grading_run(write_answer_table("7b.csv", {"Cy Dahl": "I like the load three"}), SizedModel())
    approve_rubric(run)
    (sent_request,) = (request for request in model.pop_grading_requests() if "Mark question 1" in request.prompt)
    system, user = (turn["content"] for turn in sent_request.messages)
    assert ("Criterion 1:" in system, "Criterion 1:" in user) == (not small, small)
    assert (sent_request.input, user.endswith(sent_request.input)) == ("I like the load three", True)
    assert run.steps.mark.items[0].request.messages == sent_request.messages


def test_evidence_that_is_not_in_the_work_triggers_a_repair():
    def misquote(request):
        if request.node == "mark" and not request.follow_up:
            return model(request).replace("FULCRUM", "a pivot")
        return model(request)

    model = Examiner()
    run = start_grading_run(write_answer_table("7b.csv", ANSWERS), misquote)
    approve_rubric(run)
    assert (len(model.pop_grading_requests()), lf.Marks(run)["Bo Berg"]["marks"][0]["evidence"]) == (8, "FULCRUM")


def test_persistent_misquote_is_dropped_and_its_marks_are_doubtful(model):
    def misquote(request):
        reply = model(request)
        return reply.replace('"evidence_1": ""', '"evidence_1": "Names the fulcrum"') if request.input else reply

    run = start_grading_run(write_answer_table("7b.csv", ANSWERS), misquote)
    approve_rubric(run)
    marks = lf.Marks(run)
    assert (get_totals(run), marks.doubtful) == ([(6, "A"), (2.5, "B"), (2, "B")], ["Cy Dahl"])
    actual = [(mark["evidence"], mark["doubt"]) for mark in marks["Cy Dahl"]["marks"]]
    assert actual == [("", "unsure"), ("LOAD", "unsure"), ("", "unsure")]


def test_low_confidence_level_is_doubtful_even_after_a_repair(model):
    class LowConfidenceModel(ModelWrapper):
        async def complete(self, request, listener):
            reply = await super().complete(request, listener)
            if "maybe" in request.input and "FULCRUM" in reply.text and not request.follow_up:
                return replace(reply, text=reply.text.replace("FULCRUM", "pivot"), confidence={"level_2": 0.6})
            return replace(reply, confidence={"level_1": 0.95})

    run = start_grading_run(write_answer_table("7b.csv", ANSWERS), LowConfidenceModel(FunctionModel(model)))
    approve_rubric(run)
    marks = lf.Marks(run)
    assert marks.doubtful == ["Bo Berg"]
    assert [mark["doubt"] for mark in marks["Bo Berg"]["marks"]] == ["unsure", "unsure", ""]


def test_grading_twice_finds_disagreements(model):
    run = start_grading_run(write_answer_table("7b.csv", ANSWERS), model, twice=True)
    approve_rubric(run)
    marks = lf.Marks(run)
    mark = marks["Bo Berg"]["marks"][2]
    assert (len(model.pop_grading_requests()), marks.doubtful) == (12, ["Bo Berg"])
    assert (mark["level"], mark["second"], mark["doubt"]) == ("vague", "clear", "disagree")
    regrade(run, lambda rubric: None)
    assert (model.pop_grading_requests(), marks["Bo Berg"]["marks"][2]) == ([], mark)
    marks.change("Bo Berg", "2", "vague")
    assert marks.doubtful == []


def test_single_edit_is_saved_immediately_as_a_small_event(run):
    marks, before = lf.Marks(run), run.save_recording("before").stat().st_size
    marks.change("Bo Berg", "Names the load", "Correct")
    marks.change("Bo Berg", "2", 3)
    marks.set_feedback("Cy Dahl", "2", "See me.")
    assert run.save_recording("after").stat().st_size - before < 1000
    run.close()
    run = lf.resume(run.id)
    assert (run.waiting_for, get_totals(run)) == ("review", [(6, "A"), (6, "A"), (2, "B")])
    assert lf.Marks(run)["Cy Dahl"]["questions"][1]["feedback"] == "See me."
    lf.Marks(run).change("Bo Berg", 2, None)
    assert (get_totals(run)[1], run.steps.mark.state.marks["pupils"][1]["total"]) == ((4.5, "A"), 2.5)


def test_the_whole_sheet_can_be_edited_and_approved(run):
    sheet = run.request.editable.value
    sheet["pupils"][0]["marks"][2]["level"] = "no points"
    sheet["pupils"][2]["marks"][1]["points"] = 1
    run.approve(True, value=sheet)
    assert get_totals(run) == [(3, "B"), (2.5, "B"), (1, "B")]
    assert [summary["percent"] for summary in run.state.marks["overview"]] == [67, 50, 17]
    with pytest.raises(lf.RunError, match="while the chat waits"):
        lf.Marks(run).change("Bo Berg", 0, 0)


@pytest.mark.parametrize(
    "later_edit", [("change", "Bo Berg", 2, "clear"), ("set_feedback", "Bo Berg", "1", "Well put.")]
)
def test_stale_sheet_does_not_overwrite_a_later_edit(run, later_edit):
    stale_sheet = run.request.editable.value
    getattr(lf.Marks(run), later_edit[0])(*later_edit[1:])
    changed = run.state.marks
    with pytest.raises(lf.RunError, match="older than your latest change"):
        run.approve(True, stale_sheet)
    assert (run.node, run.state.marks) == ("check", changed)


@pytest.mark.parametrize(
    ("key_path", "value", "expected_error"),
    [
        (["pupils", 0, "marks", 2, "level"], "superb", r'no level "superb".*"clear" \(3\)'),
        (["pupils", 0, "marks", 2, "points"], 2, "no level"),
        (["pupils", 0, "total"], 5, "follow from the levels"),
        (["pupils", 0, "marks", 0, "evidence"], "", "not evidence"),
        (["pupils", 0, "questions", 0, "feedback"], 7, "Feedback is text"),
        (["pupils", 0, "marks"], [], "not marks"),
        (["rubric", 0, "points"], 9, "not rubric"),
    ],
)
def test_invalid_edit_is_rejected_by_edit_and_by_approve(run, key_path, value, expected_error):
    sheet = parent = run.request.editable.value
    before = deepcopy(sheet)
    for key in key_path[:-1]:
        parent = parent[key]
    parent[key_path[-1]] = value
    for change in (lambda: run.edit(key_path, value), lambda: run.approve(True, sheet)):
        with pytest.raises(lf.RunError, match=expected_error):
            change()
    assert (run.node, run.state.marks) == ("check", before)


def test_changed_criterion_is_regraded_and_decisions_are_kept(run, model):
    marks = lf.Marks(run)
    marks.change("Cy Dahl", 0, "correct")
    marks.change("Bo Berg", 2, "clear")
    marks.set_feedback("Bo Berg", "2", "Mine.")

    def edit_rubric(rubric):
        rubric[2]["criterion"] = "Explains why it has to be long"
        rubric.reverse()
        rubric[1:] = rubric[:0:-1]

    regrade(run, edit_rubric)
    assert [("long" in request.prompt) for request in model.pop_grading_requests()] == [True] * 3
    assert get_totals(run) == [(6, "A"), (4, "B"), (3, "B")]
    bo = marks["Bo Berg"]
    assert (bo["marks"][0]["doubt"], bo["questions"][0]["feedback"], marks.doubtful) == (
        "changed",
        "Mine.",
        ["Bo Berg"],
    )


def test_decision_is_mapped_to_its_new_level_or_reported_as_discarded(run):
    marks = lf.Marks(run)
    marks.change("Bo Berg", 1, "correct")
    marks.change("Ada Lovelace", 2, "vague")

    def edit_rubric(rubric):
        rubric[1]["points"], rubric[2]["levels"] = 4, []
        rubric.insert(0, {"question": "1", "criterion": "Draws a picture", "points": 1})

    assert "no longer apply, as their criterion or work has gone: 1" in regrade(run, edit_rubric)[0].text
    assert [mark["points"] for mark in marks["Bo Berg"]["marks"]] == [0, 1, 4, 2]
    assert marks["Ada Lovelace"]["marks"][3]["doubt"] == "set_aside"


def create_rubric(*rows):
    return [
        {"question": question, "criterion": text, "points": points, "levels": []} for question, text, points in rows
    ]


@pytest.mark.parametrize(
    ("before", "after", "decided"),
    [
        ([("1", "Right", 1), ("2", "Right", 1)], [("2", "Right", 1), ("3", "Right", 1)], [False, False]),
        ([("1", "Names the pivot", 2)], [("1", "Draws a diagram", 5)], [False]),
        ([("1", "Names the pivot", 2)], [("1", "Says what it turns on", 2)], [True]),
        ([("1", "Names the pivot", 2)], [("1", "Draws it", 2), ("1", "Names a pivot", 3)], [False, True]),
        ([("1", "Names the pivot", 2)], [("1a", "Names the pivot", 2)], [True]),
    ],
)
def test_decision_is_carried_over_only_to_the_matching_criterion(before, after, decided):
    run = start_grading_run(write_answer_table("7b.csv", ANSWERS), Examiner(create_rubric(*before), []))
    approve_rubric(run)
    lf.Marks(run).change("Bo Berg", 0, "correct")
    choose_next_action(run, "Change the rubric")
    message_text = approve_rubric(run, create_rubric(*after))[0].text
    assert [mark["decided"] for mark in lf.Marks(run)["Bo Berg"]["marks"]] == decided
    assert ("They stay" in message_text, "no longer apply" in message_text) == (any(decided), not any(decided))


def test_edited_feedback_is_carried_over_or_reported_as_discarded(run):
    marks = lf.Marks(run)
    marks.set_feedback("Bo Berg", "1", "First.")
    marks.set_feedback("Bo Berg", "2", "Second.")
    assert "no longer" not in regrade(run, lambda rubric: rubric[2].update(question="1"))[0].text
    assert [entry["feedback"] for entry in marks["Bo Berg"]["questions"]] == ["First.\nSecond."]
    choose_next_action(run, "Change the rubric")
    assert "has gone: 1" in approve_rubric(run, create_rubric(("5", "Draws it", 1)))[0].text


def test_learners_with_the_same_name_keep_their_decisions_when_one_is_excluded(model):
    Path("7b.csv").write_text("Name,Email,Answer\nEmma,a@school.example,A load\nEmma,b@school.example,A load\n")
    run = start_grading_run("7b.csv", model)
    approve_rubric(run)
    lf.Marks(run).change("Emma", 1, 0)
    lf.Marks(run).change("Emma (2)", 0, 1)
    choose_next_action(run, "Add or replace work")
    run.submit({"work": lf.Submissions([], {"leave_out": {"7b.csv, row 2": True}})})
    assert [(row["Name"], row["Id"], row["Total"]) for row in lf.Marks(run).rows()] == [("Emma", "b@school.example", 3)]


def test_only_late_and_replaced_work_is_regraded(run, model):
    marks = lf.Marks(run)
    marks.change("Bo Berg", 0, 0)
    marks.change("Cy Dahl", 0, 1)
    Path("Dee Eriksen.txt").write_text("A fulcrum four")
    Path("new.txt").write_text("An arm five")
    choose_next_action(run, "Add or replace work")
    run.submit({"work": "Dee Eriksen.txt"})
    assert [request.input for request in model.pop_grading_requests()] == ["A fulcrum four"] * 2
    choose_next_action(run, "Add or replace work")
    run.close()
    run = lf.resume(run.id, model=model)
    run.submit({"work": lf.Submissions("new.txt", {"replace": {"Cy Dahl": ["new.txt"]}})})
    assert [request.input for request in model.pop_grading_requests()] == ["An arm five"] * 2
    actual = {row["Name"]: row["Total"] for row in lf.Marks(run).rows()}
    assert actual == {"Ada Lovelace": 6, "Bo Berg": 1.5, "Cy Dahl": 3, "Dee Eriksen": 1}
    assert lf.Marks(run).doubtful == ["Cy Dahl"]


def test_renaming_a_learner_or_changing_grades_makes_no_model_request(run, model):
    lf.Marks(run).change("Bo Berg", 0, 0)
    choose_next_action(run, "Add or replace work")
    run.submit({"work": lf.Submissions([], {"owners": {"7b.csv, row 3": "Bob Borg"}})})
    choose_next_action(run, "Change the grades")
    message_text = run.approve(
        True, [{"grade": "12", "minimum": 7, "unit": "points"}, {"grade": "02", "minimum": 2, "unit": "points"}]
    )
    assert "The grade 12 needs 7 points" in message_text[0].text
    assert (model.pop_grading_requests(), get_totals(run)) == ([], [(6, "02"), (2, "02"), (1.5, "")])
    assert lf.Marks(run)["Bob Borg"]["marks"][0]["decided"]


def test_gradebook_feedback_and_report_exports(model):
    answers = ANSWERS | {"=Eve <b>Foss": "<script>x</script> maybe arm"}
    run = start_grading_run(write_answer_table("7b.csv", answers), model)
    approve_rubric(run)
    marks = lf.Marks(run)
    marks.change("Bo Berg", 1, 1)
    marks.set_feedback("Bo Berg", "1", "<img src=x> Good.")
    run.approve(True)
    run.send("Finish")

    gradebook, criteria_sheet = openpyxl.load_workbook(marks.export_gradebook("marks.xlsx"))
    header, _, bo, _, eve = gradebook.values
    assert header[:7] == ("Name", "Id", "Question 1", "Question 2", "Total", "Out of", "Grade")
    assert bo[:7] == ("Bo Berg", "p1@school.example", 2, 1.5, 3.5, 6, "B")
    assert bo[7] == "1, Names the load: incorrect → partly correct, 1 of 2\n1: feedback"
    assert (eve[0], gradebook["A5"].data_type, list(criteria_sheet.values)[2][2:]) == ("=Eve <b>Foss", "s", (1, 1, 1.5))

    with zipfile.ZipFile(marks.export_feedback("feedback.zip")) as archive:
        pages = [archive.read(name).decode() for name in archive.namelist()]
    own_words = [("Lovelace", "On one"), ("Berg", "On two"), ("Dahl", "On three"), ("Foss", "On arm")]
    for page, words in zip(pages, own_words, strict=True):
        assert [word for pair in own_words for word in pair if word in page] == list(words)
        assert not any(tag in page for tag in ("<img", "<b>", "<script"))
    assert "Total: 3.5 of 6" in pages[1]

    report = marks.export_report("report.html").read_text()
    assert all(text in report for text in ("Average: 3.2.", "forget the <strong>arm", "<li>MAYBE ARM</li>"))
    with pytest.raises(lf.FileError, match=r"ends in \.zip"):
        marks.export_feedback("feedback.docx")


def test_corrections_can_be_evaluated_as_cases(run):
    lf.Marks(run).change("Bo Berg", 2, "clear")
    (case,) = lf.Marks(run).corrections()
    case["state"] = {"rubric": RUBRIC, "test": run.state.test}
    results = lf.evaluate(run.flow, "mark", [case], models=[Examiner()]).to_pandas()
    assert (case["expected"]["points"], list(results["output.points"])) == (3, [1.5])


def test_node_input_pairs_each_item_with_its_answer(run):
    step = run.steps.mark
    actual = NodeInput.from_step(run.snapshot(), step).get_item_inputs(run.flow.nodes["mark"], step, "en")
    assert [item for item, _ in actual] == [
        {"question": question, "text": text, "is_whole": True} for question in "12" for text in ANSWERS.values()
    ]
    assert all(item["text"] == step_item.request.input for item, step_item in actual)


def select_keys(record, keys):
    return {key: record[key] for key in keys.split()}


def test_sheet_of_an_earlier_release_is_reviewed_and_regraded_with_its_decisions(run, model):
    lf.Marks(run).change("Cy Dahl", 0, "correct")
    sheet = select_keys(run.state.marks, "rubric grades out_of pupils overview")
    sheet["pupils"] = [
        {
            **learner,
            "marks": [
                select_keys(mark, "level points evidence proposed second decided doubt") for mark in learner["marks"]
            ],
            "questions": [
                select_keys(entry, "question feedback proposed unsure request second_request")
                for entry in learner["questions"]
            ],
            "work": compute_digest([work["text"], []]),
        }
        for learner, work in zip(sheet["pupils"], run.state.work, strict=True)
    ]
    run.debug.set(marks=sheet)
    marks = lf.Marks(run)
    assert (marks.unread, marks.get_next_review()) == (list(ANSWERS), ("Ada Lovelace", 0))
    assert [entry["feedback"] for entry in marks["Cy Dahl"]["questions"]] == ["", "=On three"]
    marks.change("Ada Lovelace", 0, 0)
    regrade(run, lambda rubric: None)
    assert (marks.unread, [row["Total"] for row in marks.rows()], model.pop_grading_requests()) == ([], [5, 2.5, 3], [])
