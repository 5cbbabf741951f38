import pytest

from lessonflow.engine.nodes import review_jobs


@pytest.fixture(autouse=True)
def suspend_background_jobs(monkeypatch):
    """Keep the requests behind a review from racing with a test's own."""
    monkeypatch.setattr(review_jobs, "DELAY_SECONDS", 600)
