"""Render each learner's feedback and the class report as self-contained HTML, and summaries of the sheet as text."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from statistics import fmean, median

from lessonflow._util.html_table import render_html_table
from lessonflow.files.export import export_zip
from lessonflow.grading.results import build_learner_result
from lessonflow.grading.review.queue import ReviewQueue
from lessonflow.grading.rubric import sum_points
from lessonflow.grading.sheet import (
    FLAGGED,
    Learner,
    Sheet,
    get_names_by_watch_status,
    update_overview,
)
from lessonflow.languages import format_phrase

MAX_LISTED_NAMES = 20
_MARKDOWN_SYNTAX = re.compile(r"[\\`*\[<$]")
_PAGE_TEMPLATE = """<!doctype html>
<html lang="{language}"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
body {{ max-width: 50em; margin: 2em auto; padding: 0 1em; font: 15px/1.5 system-ui, sans-serif }}
h2 {{ margin: 1.6em 0 .4em; font-size: 1.2em }} h3 {{ margin: 1.2em 0 0; font-size: 1em }}
table {{ width: 100%; border-collapse: collapse; table-layout: fixed; break-inside: avoid }}
th, td {{ padding: .3em .6em .3em 0; border-bottom: 1px solid #ccc; overflow-wrap: anywhere }}
p {{ margin: .5em 0; white-space: pre-wrap }}
</style>
<h1>{title}</h1>
{body}
</html>
"""


def _render_page(title: str, parts: Iterable[str], language: str) -> str:
    return _PAGE_TEMPLATE.format(language=language, title=escape(title), body="\n".join(parts))


def _render_element(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>" if text else ""


def _render_list(texts: Sequence[str]) -> str:
    return f"<ul>{''.join(_render_element('li', text) for text in texts)}</ul>"


def _format_score(points: float | None, max_points: float, language: str) -> str:
    return (
        format_phrase(language, "marks.unmarked")
        if points is None
        else format_phrase(language, "marks.score", points=points, most=max_points)
    )


def render_feedback_page(sheet: Sheet, learner: Learner, language: str) -> str:
    """Uses only the rubric and the marks of `learner`."""
    parts = [
        _render_element(
            "p",
            f"{format_phrase(language, 'marks.total')}: {_format_score(learner['total'], sheet['out_of'], language)}",
        )
    ]
    parts += (
        [_render_element("p", f"{format_phrase(language, 'marks.grade')}: {learner['grade']}")]
        if learner["grade"]
        else []
    )
    header = [
        format_phrase(language, key) for key in ("marks.criterion", "marks.evidence", "marks.level", "marks.points")
    ]
    for result in build_learner_result(sheet, learner)["questions"]:
        rows = [
            (row["criterion"], row["evidence"], row["level"], _format_score(row["points"], row["max_points"], language))
            for row in result["criteria"]
        ]
        title = format_phrase(language, "marks.question", question=result["question"])
        parts += [
            _render_element("h2", f"{title}: {_format_score(result['points'], result['max_points'], language)}"),
            _render_element("p", result["feedback"]),
            render_html_table(header, rows),
        ]
    return _render_page(learner["name"], parts, language)


def export_feedback_zip(sheet: Sheet, language: str) -> bytes:
    return export_zip(
        (f"{learner['name']}.html", render_feedback_page(sheet, learner, language)) for learner in sheet["pupils"]
    )


def render_class_report(sheet: Sheet, language: str, documents: Mapping[str, str]) -> str:
    """`documents` are in Markdown, by title."""
    from markdown_it import MarkdownIt

    markdown = MarkdownIt("js-default").disable(["image", "link", "autolink"])
    document_sections = (_render_element("h2", title) + markdown.render(text) for title, text in documents.items())
    return _render_page(
        format_phrase(language, "marks.report"),
        [*_render_statistics(sheet, language), *document_sections, *_render_criteria(sheet, language)],
        language,
    )


def format_watch_notices(flagged: Sequence[str], unread: Sequence[str], language: str) -> list[str]:
    """Return a sentence for each non-empty list of names. For the teacher only: never part of an export."""
    notices = [format_phrase(language, "marks.flagged", names=", ".join(flagged))] if flagged else []
    if unread:
        names = ", ".join(unread[:MAX_LISTED_NAMES])
        if omitted_count := len(unread[MAX_LISTED_NAMES:]):
            names += f" {format_phrase(language, 'marks.more', count=omitted_count)}"
        notices.append(format_phrase(language, "marks.unread", names=names))
    return notices


def get_watch_notices(sheet: Sheet, language: str) -> list[str]:
    flagged, unread = get_names_by_watch_status(sheet, *FLAGGED), get_names_by_watch_status(sheet, "unread")
    notices = format_watch_notices(flagged, unread, language)
    if pending := get_names_by_watch_status(sheet, "pending"):
        notices.append(format_phrase(language, "marks.watchPending", count=len(pending)))
    return notices


def escape_markdown(text: str) -> str:
    """Return `text` as one line of literal Markdown. A name may have been typed by its learner."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(text.split()))


def format_list(title: str, entries: Sequence[str], language: str) -> str:
    """Return `title` and a Markdown list of the first `MAX_LISTED_NAMES` entries."""
    lines = list(map(escape_markdown, entries[:MAX_LISTED_NAMES]))
    if omitted_count := len(entries[MAX_LISTED_NAMES:]):
        lines.append(format_phrase(language, "marks.more", count=omitted_count))
    return "\n- ".join([title, *lines])


def format_grading_summary(sheet: Sheet, discarded_count: int, language: str) -> str:
    """Return paragraphs without names on a new `sheet`, which lacks `discarded_count` of the teacher's decisions."""
    learners, out_of = sheet["pupils"], sheet["out_of"]
    graded_count = sum(learner["total"] is not None for learner in learners)
    paragraphs = [format_phrase(language, "marks.done", done=graded_count, count=len(learners), points=out_of)]
    if discarded_count:
        paragraphs.append(format_phrase(language, "marks.setAside", count=discarded_count))
    if outdated_count := sum(mark["doubt"] == "changed" for learner in learners for mark in learner["marks"]):
        paragraphs.append(format_phrase(language, "marks.outdated", count=outdated_count))
    for grade in (grade for grade in sheet["grades"] if grade["minimum"] > out_of):
        paragraphs.append(format_phrase(language, "rubric.gradeTooHigh", points=out_of, **grade))
    return "\n\n".join(paragraphs)


def format_estimate(queue: ReviewQueue, language: str) -> str:
    """The percentage is rounded down, so that a rate under a threshold never displays as that threshold."""
    return format_phrase(
        language,
        "marks.estimate",
        checked=queue.checked_count,
        count=queue.mark_count,
        wrong=round(queue.expected_error_count),
        percent=math.floor(100 * queue.error_rate),
    )


def format_sheet_summary(sheet: Sheet, language: str) -> str:
    """Return the watch's notices, a line with each learner's total, and the estimate of wrong marks."""
    lines = []
    for learner in sheet["pupils"]:
        total = "not marked" if learner["total"] is None else learner["total"]
        lines.append(f"{learner['name']}: {total} {learner['problem']}".strip())
    estimate = format_estimate(ReviewQueue(sheet), language)
    return "\n".join([*get_watch_notices(sheet, language), f"Out of {sheet['out_of']}", *lines, estimate])


def _render_statistics(sheet: Sheet, language: str) -> Iterator[str]:
    learners = sheet["pupils"]
    totals = [learner["total"] for learner in learners if learner["total"] is not None]
    yield _render_element(
        "p", format_phrase(language, "marks.done", done=len(totals), count=len(learners), points=sheet["out_of"])
    )
    if totals:
        averages = {"average": round(fmean(totals), 1), "median": sum_points([median(totals)])}
        yield _render_element(
            "p", format_phrase(language, "marks.figures", lowest=min(totals), highest=max(totals), **averages)
        )
    if sheet["grades"]:
        counts, header = Counter(learner["grade"] for learner in learners), ("marks.grade", "marks.pupils")
        rows = [(grade["grade"], counts[grade["grade"]]) for grade in sheet["grades"]]
        yield render_html_table([format_phrase(language, key) for key in header], rows)
    if problems := [f"{learner['name']}: {learner['problem']}" for learner in learners if learner["problem"]]:
        yield _render_element("p", format_phrase(language, "marks.problems")) + _render_list(problems)


def _render_criteria(sheet: Sheet, language: str) -> Iterator[str]:
    yield _render_element("h2", format_phrase(language, "marks.hardestFirst"))
    for index, summary in sorted(
        enumerate(update_overview(sheet)["overview"]), key=lambda pair: pair[1]["percent"] or 0
    ):
        if summary["percent"] is None:
            continue
        counts = Counter(learner["marks"][index]["level"] for learner in sheet["pupils"])
        levels = (f"{level['level']}: {counts[level['level']]}" for level in sheet["rubric"][index]["levels"])
        yield _render_element(
            "h3", f"{format_phrase(language, 'marks.question', question=summary['question'])}: {summary['criterion']}"
        )
        yield _render_element(
            "p", f"{format_phrase(language, 'marks.earned', percent=summary['percent'])}\n{' · '.join(levels)}"
        )
        if summary["mistakes"]:
            yield _render_element("p", format_phrase(language, "marks.mistakes")) + _render_list(summary["mistakes"])
