"""Oversized and deeply nested inputs are rejected in a subprocess with limited memory and CPU time."""

import subprocess
import sys

import pytest

from support.oversized import CASES

RESOURCE_LIMITED_SCRIPT = """
import resource, sys
from support.oversized import measure_rejection
resource.setrlimit(resource.RLIMIT_DATA, (600_000_000, -1))
resource.setrlimit(resource.RLIMIT_CPU, (60, -1))
print(*(measure_rejection(name)[1] for name in sys.argv[1:]), sep="\\n")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_DATA is enforced only on Linux")
def test_oversized_input_is_rejected_with_an_error_that_states_the_limit(request):
    environment = {"PYTHONPATH": str(request.path.parents[1]), "OPENBLAS_NUM_THREADS": "1"}
    result = subprocess.run(
        [sys.executable, "-c", RESOURCE_LIMITED_SCRIPT, *CASES], env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    messages = dict(zip(CASES, result.stdout.splitlines(), strict=True))
    assert {name: message for name, message in messages.items() if CASES[name][1] not in message} == {}
