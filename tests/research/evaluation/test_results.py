from pathlib import Path

import lessonflow as lf
from support.scripted import CHAT_LOOP_NODES, build_workflow
from support.studies import run_study


def test_unscored_cases_have_no_accuracy_and_cause_a_warning():
    results = run_study([{"message": "a", "gold": 1}])
    assert ("accuracy" in results.summary(), results.summary().n[0]) == (False, 1)
    assert "Nothing was scored" in results._repr_html_()
    assert "only passed through: gold" in repr(results)
    mixed = run_study([{"message": "a", "expected.score": 2}, {"message": "b"}])
    assert (list(mixed.summary().accuracy), mixed.warning) == ([0], "Cases with no right answer to score: 1.")


def test_the_summary_exports_as_escaped_latex_with_intervals():
    results = run_study(prompts={"[50% & <more>_$]": "Mark."})
    latex = results.export("summary.tex").read_text()
    assert latex == results.to_latex()
    assert r"{[50\% \& \textless{}more\textgreater{}\_\$]}" in latex
    assert ("{1.00 [0.34, 1.00]}" in latex, r"\toprule" in latex, "nan" in latex, "seconds" in latex) == (
        True,
        True,
        False,
        False,
    )


def test_the_report_has_the_instructions_the_judge_the_source_and_the_call():
    def judge(request):
        return lf.Reply('{"reason": ".", "met": "yes"}', version="judge-2027", settings=request.settings)

    Path("answers.csv").write_text("message\nSECRET\n")
    flow = build_workflow(CHAT_LOOP_NODES, "instructions: Be brief.")
    results = lf.evaluate(
        flow, "talk", "answers.csv", models=[lambda _: "Hm"], rubrics=["guides"], judge=judge, repeats=2
    )
    report = results.report("report.ipynb").read_text()
    expected_texts = ("Be brief.", "judge-2027", "temperature: 0", "the file answers.csv", "lf.evaluate(", "repeats=2")
    assert [text for text in (*expected_texts, "SECRET") if text in report] == list(expected_texts)
