import pytest

import lessonflow as lf
from support.workflows import QUIZ


@pytest.fixture
def quiz():
    return lf.Workflow(QUIZ)
