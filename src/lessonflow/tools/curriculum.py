"""The curriculum_search tool."""

import asyncio
import os
import re
from functools import lru_cache
from pathlib import Path

from lessonflow.files.reading import resolve_workflow_path
from lessonflow.files.search import SearchIndex
from lessonflow.tools.curricula import Goal, download_slo, read_curriculum
from lessonflow.tools.tool import Toolbox, ToolError

MAX_RESULTS = 8


@lru_cache(maxsize=4)
def _load_index(source: Path, modified_ns: int) -> tuple[list[Goal], SearchIndex]:
    """`modified_ns` is part of the cache key, so that an edited file is read again."""
    goals = read_curriculum(source)
    return goals, SearchIndex(f"{goal.code} {goal.text} {goal.topic}" for goal in goals)


def _match_filter_values(goals: list[Goal], attribute: str, term: str) -> set[str]:
    """Return the values of `attribute` that contain `term` as a whole word or, if none does, as a substring."""
    values: set[str] = {name for goal in goals for name in getattr(goal, attribute)}
    term = term.strip().lower()
    word_matches = {name for name in values if re.search(rf"\b0*{re.escape(term)}\b", name.lower())}
    if matches := word_matches or {name for name in values if term in name.lower()}:
        return matches
    raise ToolError(f'None of the {attribute} is "{term}". Choose from: {"; ".join(sorted(values)[:60])}.')


def search_goals(source: Path, query: str, subject: str, level: str) -> str:
    goals, index = _load_index(source, source.stat().st_mtime_ns)
    matches = [goals[position] for position in index.find_matches(query)] if query.strip() else goals
    for attribute, term in (("subjects", subject), ("levels", level)):
        if term.strip():
            names = _match_filter_values(goals, attribute, term)
            matches = [goal for goal in matches if names.intersection(getattr(goal, attribute))]
    # Goals with a subject are the core curriculum, so they get up to half of the results.
    core_goals = [goal for goal in matches if goal.subjects][: MAX_RESULTS // 2]
    lines = [str(goal) for goal in list(dict.fromkeys(core_goals + matches[: 2 * MAX_RESULTS]))[:MAX_RESULTS]]
    if len(matches) > MAX_RESULTS:
        lines.append(f"({len(matches) - MAX_RESULTS} more match. Narrow the search to see them.)")
    return "\n".join(lines) or "No goal matches. Try other words, in the curriculum's own language."


def resolve_curriculum_path(directory: Path, name: str) -> Path | None:
    """Return the workflow's curriculum `name` in `directory`, else LESSONFLOW_CURRICULUM, else None."""
    if name:
        return resolve_workflow_path(directory, name)
    return Path(os.environ["LESSONFLOW_CURRICULUM"]) if os.environ.get("LESSONFLOW_CURRICULUM") else None


class CurriculumSearch(Toolbox):
    def __init__(self, source: Path | None) -> None:
        """If `source` is None, SLO's curriculum is downloaded."""
        self._source = source

    async def curriculum_search(self, query: str, subject: str = "", level: str = "") -> str:
        """Find official curriculum goals and their codes by keywords. The default curriculum is in Dutch."""
        source = self._source or await asyncio.to_thread(download_slo)
        return await asyncio.to_thread(search_goals, source, query, subject, level)
