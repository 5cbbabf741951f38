import os
import shutil
from pathlib import Path

import pytest
from xdist import is_xdist_worker


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """Run the notebooks on the smallest embedded model."""
    os.environ["LESSONFLOW_MODEL"] = "local/HuggingFaceTB/SmolLM2-135M-Instruct"


def pytest_sessionfinish(session):
    """Delete what notebook 4 writes to this directory, so that it is not packaged with the course."""
    if is_xdist_worker(session):  # Another worker may still be running it.
        return
    Path(__file__).with_name("report.ipynb").unlink(missing_ok=True)
    shutil.rmtree(Path(__file__).with_name("short-answers"), ignore_errors=True)
