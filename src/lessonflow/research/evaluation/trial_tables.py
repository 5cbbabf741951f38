"""The tables of a study that have a row for each trial or each case."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from lessonflow.files.export import flatten_value
from lessonflow.models import Reply
from lessonflow.research.evaluation.metrics import FieldScores, format_label
from lessonflow.research.evaluation.trials import TrialOutcome


def build_trial_rows(
    outcomes: Sequence[TrialOutcome], prompts: Mapping[str, str], settings: Mapping[str, str], workflow_digest: str
) -> list[dict[str, Any]]:
    rows = []
    for outcome in outcomes:
        row = {
            "case": outcome.case.number,
            "prompt": outcome.prompt,
            "model": outcome.model,
            "repeat": outcome.repeat,
        }
        row |= {"input": outcome.case.caption} | {f"output.{name}": value for name, value in outcome.fields.items()}
        for score in outcome.scores:
            if score.scored_by == "expected":
                row |= {f"expected.{score.field}": score.expected, f"correct.{score.field}": score.value}
            else:
                row[f"{score.scored_by}.{score.field}"] = score.actual
                row |= {f"{judge}.{score.field}": vote for judge, vote in (score.votes or {}).items()}
                row |= {f"reason.{score.field}": reason} if (reason := score.error or score.note) else {}
        reply = outcome.last_reply or Reply()
        row |= {
            "error": outcome.error,
            "tokens": outcome.tokens,
            "cost": outcome.cost,
            "seconds": outcome.seconds,
            "saved": outcome.is_cached,
        }
        row |= {
            "prompt_text": prompts[outcome.prompt],
            "settings": settings[outcome.model],
            "model_version": reply.version or None,
            "model_settings": dict(reply.settings),
            "ignored_settings": list(reply.ignored),
            "workflow": workflow_digest,
        }
        rows.append(
            row | {f"case.{name}" if name in row else name: value for name, value in outcome.case.other.items()}
        )
    return rows


def build_grid_rows(scores_by_title: Mapping[str, FieldScores]) -> list[dict[str, Any]]:
    """Return a row for each case with a column for each variant. Cases on which the variants disagree come first."""
    rows_by_case = defaultdict[int, dict[str, Any]](dict)
    for title, scores in scores_by_title.items():
        title += " " * (title in ("case", "input", "expected"))
        for outcome, score in scores.trials:
            row = rows_by_case[outcome.case.number]
            expected = {"expected": str(flatten_value(score.expected))} if score.scored_by == "expected" else {}
            row |= {"case": outcome.case.number, "input": outcome.case.caption} | expected
            actual = score.actual if expected else outcome.fields.get("text", outcome.fields)
            score_text = (
                "?"
                if score.value is None
                else format_label(score.value)
                if scores.is_numeric or score.value not in (0, 1)
                else "✗✓"[int(score.value)]
            )
            details = outcome.error or score.error or flatten_value(actual)
            row[title] = f"{row.get(title, '')}\n{score_text} {details}".strip()

    def get_sort_key(number: int) -> tuple[float, float]:
        values = [
            scores.mean_by_case[number] for scores in scores_by_title.values() if number in scores.mean_by_case
        ] or [0]
        return min(values) - max(values), sum(values)

    return [rows_by_case[number] for number in sorted(rows_by_case, key=get_sort_key)]
