import runpy
from pathlib import Path

import pytest
from click.testing import CliRunner
from junitparser import JUnitXml

from lessonflow.cli import main
from support.lab import ROOT
from support.provider import ErrorResponse

WORKFLOW = "model: openai/gpt-4o-mini\nnodes: {mark: {type: evaluate, prompt: Mark., fields: {even: boolean}}}"
STUDY = "workflow: flow.yaml\nnode: mark\ncases: cases.csv\nprompts: {'<a|b>': }\n"


@pytest.fixture
def run_test(provider):
    """Run `lessonflow test` with a model that is wrong on the cases in `wrong_numbers`."""

    def invoke(*arguments, wrong_numbers=(), numbers=range(12)):
        def respond(body):
            number = int(body["messages"][-1]["content"].removeprefix("SECRET"))
            return {"even": (number % 2 == 0) != (number in wrong_numbers)}

        provider.respond = respond
        Path("cases.csv").write_text("message,expected.even\n" + "".join(f"SECRET{n},{n % 2 == 0}\n" for n in numbers))
        return CliRunner().invoke(main, ["test", *arguments], catch_exceptions=False)

    Path("flow.yaml").write_text(WORKFLOW)
    Path("study.yaml").write_text(STUDY)
    return invoke


def test_a_regression_fails_and_noise_does_not(run_test):
    assert run_test("study.yaml", "--save", "base", wrong_numbers={0}).exit_code == 0
    for name in ("cases.jsonl", "trials.jsonl"):  # git ignores them.
        Path("base", name).unlink()
    arguments = "study.yaml", "--baseline", "base", "--junit", "out/results.xml", "--markdown", "summary.md"
    noise = run_test(*arguments, wrong_numbers={1, 2}, numbers=reversed(range(13)))
    assert (noise.exit_code, "worse on 2 and better on 1 of 12 cases. Not in the baseline: 1" in noise.output) == (
        0,
        True,
    )

    baseline_text = Path("base/results.json").read_text()
    regression = run_test(*arguments, "--save", "base", wrong_numbers=range(9))
    assert (regression.exit_code, Path("base/results.json").read_text()) == (1, baseline_text)
    report = JUnitXml.fromfile("out/results.xml")
    assert (report.tests, report.failures) == (1, 1)
    summary = Path("summary.md").read_text()
    assert ("0 of 1 checks passed" in summary, r"\<a\|b\>" in summary, "SECRET" in summary + baseline_text) == (
        True,
        True,
        False,
    )

    unrelated = run_test(*arguments, numbers=range(20, 22))
    assert (unrelated.exit_code, "shares no scored case" in unrelated.output) == (1, True)


@pytest.mark.parametrize(
    ("thresholds", "exit_code", "text"),
    [
        ("{}", 1, "FAILED mark, case 1: even is False, not True"),
        ("{even: 0.75}", 0, "1 of 1 checks passed"),
        ("{even: 0.8}", 1, "reaches 0.8: 0.75"),
        ("{evne: 0.5}", 1, 'Did you mean "even"'),
    ],
)
def test_without_a_baseline_thresholds_or_else_all_cases_must_pass(run_test, thresholds, exit_code, text):
    Path("study.yaml").write_text(f"{STUDY}thresholds: {thresholds}")
    result = run_test("study.yaml", wrong_numbers={0}, numbers=range(4))
    assert (result.exit_code, text in result.output) == (exit_code, True), result.output


def test_a_run_that_checks_nothing_fails(run_test, provider):
    Path("flow.cases.jsonl").write_text('{"node": "mark", "message": "SECRET1"}')
    result = run_test("flow.yaml")
    assert (result.exit_code, result.output.startswith("Nothing was checked")) == (1, True)
    run_test("study.yaml", "--save", "base", numbers=range(3))
    assert run_test("study.yaml", "--baseline", "base", numbers=range(3), wrong_numbers=range(3)).exit_code == 1
    provider.queue = [ErrorResponse(401)] * 3
    result = run_test("study.yaml", "--save", "other", numbers=range(3))
    assert (result.exit_code, "failed in 3 of 3 trials" in result.output) == (1, True)


@pytest.mark.slow
def test_an_unchanged_prompt_rarely_fails_the_baseline_check():
    measure_failure_rate = runpy.run_path(ROOT / "tests/benchmarks/regression_check.py")["measure_failure_rate"]
    assert measure_failure_rate(150, repeats=2) <= 0.05
    assert measure_failure_rate(20, repeats=3, decline=1.5) >= 0.9
