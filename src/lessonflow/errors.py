"""The exceptions that lessonflow raises, and a helper for their messages."""

from collections.abc import Iterable
from difflib import get_close_matches


class LessonflowError(Exception):
    """The base class of every exception whose message is intended for the user."""


class WorkflowError(LessonflowError):
    """A workflow cannot be read, edited, saved or started."""


class RunError(LessonflowError):
    """An operation on a run was rejected. The run is unchanged."""


class StoreError(RunError):
    """The store cannot be used, or another process holds the run's lock."""


class NoSuchRunError(RunError):
    """The store has no run with that id."""


class FileError(LessonflowError):
    """A file cannot be read or written. The message names it and the cause."""


class CaseError(LessonflowError):
    """A study's cases, scorers or learners cannot be used. No model has been called."""


class ModelError(LessonflowError):
    """A model returned no usable reply."""


class StepError(LessonflowError):
    """A step failed. The failure is saved, and `run.retry()` runs that step again.

    Attributes:
        node: The id of the node that failed.
        run_id: The id of the run.
    """

    def __init__(self, message: str, node: str = "", run_id: str = "") -> None:
        super().__init__(message)
        self.node = node
        self.run_id = run_id


def format_suggestion(name: str, known_names: Iterable[str]) -> str:
    """Return a sentence to append to an error about `name`: its closest match, or up to 12 `known_names`."""
    names_by_lowercase = {option.lower(): option for option in known_names}
    if close_matches := get_close_matches(name.lower()[:100], names_by_lowercase, n=1):
        return f' Did you mean "{names_by_lowercase[close_matches[0]]}"?'
    if 0 < len(names_by_lowercase) <= 12:
        return f" Choose from: {', '.join(names_by_lowercase.values())}."
    return ""
