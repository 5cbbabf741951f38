"""A quote that stays false is emptied and reported, and the rest of the reply is kept."""

import pytest

import lessonflow as lf
from support.scripted import ScriptedModel, build_workflow

FIELDS = "fields: {topic: string, points: {type: list, fields: {evidence: quote, valid: boolean}}}"
REPLY = {
    "reply": "Noted.",
    "topic": "levers",
    "points": [{"evidence": "it turns", "valid": True}, {"evidence": "FABRICATED", "valid": True}],
}
EXPECTED_POINTS = [{"evidence": "it turns", "valid": True}, {"evidence": "", "valid": True}]


def start_run(node_keys, replies):
    nodes = f"""
        start: {{type: start, next: extract}}
        extract: {{{node_keys}, prompt: Extract., {FIELDS}, next: end}}
        end: {{type: end}}
    """
    return build_workflow(nodes).start(ScriptedModel(extract=replies), "runs.db")


@pytest.mark.parametrize("node_type", ["evaluate", "llm"])
def test_a_step_keeps_its_other_fields_and_stores_which_quote_it_dropped(node_type):
    with start_run(f"type: {node_type}", REPLY) as run:
        run.send("It turns on a pivot")
    stored_run = lf.resume(run.id, "runs.db", ScriptedModel())
    assert (stored_run.status, dict(stored_run.state)) == ("finished", {"topic": "levers", "points": EXPECTED_POINTS})
    assert stored_run.steps.extract.dropped_quotes == ["points[1].evidence"]


def test_a_subagent_reports_dropped_quotes_for_each_item():
    run = start_run("""type: subagent, items: "['It turns', 'It turns, FABRICATED']", save_as: results""", REPLY)
    run.send("hello")
    first, second = run.steps.extract.items
    assert (first.error, first.output["points"], first.dropped_quotes) == (
        None,
        EXPECTED_POINTS,
        ["points[1].evidence"],
    )
    assert (second.output["points"], second.dropped_quotes) == (REPLY["points"], [])


def test_a_malformed_repair_does_not_discard_a_reply_that_had_only_false_quotes():
    run = start_run("type: evaluate", [REPLY, "Sorry!", {"topic": "levers"}])
    run.send("It turns on a pivot")
    assert (run.state.points, run.steps.extract.dropped_quotes) == (EXPECTED_POINTS, ["points[1].evidence"])


def test_the_oral_exam_reports_the_criterion_that_lost_its_quote():
    marks = [{"evidence": text, "level": "met"} for text in ("cars are dangerous", "FABRICATED")]
    marks += [{"evidence": "", "level": "not shown"}] * 2
    run = lf.load("oral-exam").start(
        ScriptedModel(listen=[{"kind": "full"}, {"kind": "stop"}], assess={"marks": marks})
    )
    for text in ("Begin", "Close it, as cars are dangerous.", "Stop the exam"):
        run.send(text)
    report = run.documents["Report for the teacher"].text
    assert (run.status, "2 of 8 points" in report, "FABRICATED" in report) == ("finished", True, False)
    (warning,) = [line for line in report.splitlines() if "Please check" in line]
    assert [line["criterion"] in warning for line in run.state.rubric] == [False, True, False, False]
