"""Kill and resume lesson and grading runs 500 times: PYTHONPATH=tests python tests/benchmarks/kills.py [SEED]"""

import contextlib
import sys
import tempfile

from support.kills import run_kill_trials

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        print(dict(run_kill_trials(500, seed=sys.argv[1] if sys.argv[1:] else 1)))
