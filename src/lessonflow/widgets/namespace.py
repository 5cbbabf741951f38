"""Publish a run's variables in the notebook's namespace, without overwriting a user's variable."""

from typing import Any

from IPython.core.getipython import get_ipython

from lessonflow.engine import Run

_published_values: dict[str, Any] = {}


def publish_run_variables(run: Run) -> None:
    if (shell := get_ipython()) is None:
        return
    for name, value in {"run": run, "state": run.state, "steps": run.steps}.items():
        if name not in shell.user_ns or (name in _published_values and shell.user_ns[name] is _published_values[name]):
            shell.user_ns[name] = _published_values[name] = value
