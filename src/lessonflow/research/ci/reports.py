"""The JUnit file and the Markdown summary of `lessonflow test`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lessonflow._util.disk import write_atomically
from lessonflow.files.reading import wrap_file_errors
from lessonflow.research.ci.checks import CheckOutcome
from lessonflow.research.evaluation.results import Results
from lessonflow.research.statistics.plot import format_estimate
from lessonflow.research.statistics.report import get_estimate

_MAX_LISTED_CHECKS = 100
_FIGURE_COLUMNS = ("field", "prompt", "model", "scored_by", "cases", "errors")
_XML_FORBIDDEN = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class CheckedStudy(NamedTuple):
    results: Results
    checks: list[CheckOutcome]
    notes: Sequence[str] = ()


def _write_report(path: Path, data: bytes) -> None:
    with wrap_file_errors(path.name):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, data)


def write_junit(path: Path, title: str, studies: Iterable[CheckedStudy]) -> None:
    import junitparser

    junit: Any = junitparser
    document = junit.JUnitXml(title)
    for results, checks, _ in studies:
        suite, cases = junit.TestSuite(results.design.node), []
        for check in checks:
            name, message = (_XML_FORBIDDEN.sub("", text) for text in (check.name, check.message))
            cases.append(case := junit.TestCase(name, results.design.node))
            if check.status != "passed":
                case.result = [(junit.Failure if check.status == "failed" else junit.Skipped)(message)]
            elif message:
                case.system_out = message
        suite.add_testcases(cases)
        document.add_testsuite(suite)
    document.update_statistics()
    _write_report(path, b'<?xml version="1.0" encoding="utf-8"?>\n' + document.tostring())


def _escape(value: Any) -> str:
    """Keep a name or an error message from becoming markup, a link or a mention."""
    return re.sub(r"[][\\`*_<>|#!&$~@]", r"\\\g<0>", " ".join(str(value).split()))


def _format_table(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> Iterator[str]:
    if rows:
        lines = [header, ["---"] * len(header), *([_escape(cell) for cell in row] for row in rows)]
        yield "\n".join(f"| {' | '.join(line)} |" for line in lines)


def write_markdown(path: Path, title: str, studies: Sequence[CheckedStudy], conclusion: str) -> None:
    blocks = [f"## {_escape(title)}: {_escape(conclusion)}"]
    for results, checks, notes in studies:
        figures = [
            [*(row[name] for name in _FIGURE_COLUMNS), format_estimate(get_estimate(row), row["low"], row["high"])]
            for row in results.summary_rows
            if row["field"]
        ]
        listed_checks = sorted(
            (check for check in checks if check.status == "failed" or not check.is_case),
            key=lambda check: check.status != "failed",
        )
        blocks += [
            f"### {_escape(results.design.node)}",
            *_format_table(
                ["Field", "Prompt", "Model", "Scored by", "Cases", "Errors", "Score (95% interval)"], figures
            ),
            *_format_table(
                ["Result", "Check", "Details"],
                [[check.status, check.name, check.message] for check in listed_checks[:_MAX_LISTED_CHECKS]],
            ),
            *[f"{len(listed_checks) - _MAX_LISTED_CHECKS:,} more are not listed."]
            * (len(listed_checks) > _MAX_LISTED_CHECKS),
            *map(_escape, [*results.design.notes, *notes]),
        ]
    _write_report(path, ("\n\n".join(blocks) + "\n").encode(errors="replace"))
