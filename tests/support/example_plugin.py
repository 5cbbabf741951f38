"""Install the example plugin into a temporary directory, without network access."""

import subprocess
import sys

from support.lab import ROOT

EXAMPLE_DIRECTORY = ROOT / "examples/lessonflow-flashcards"


def install_example_plugin(target_directory):
    options = ["--offline", "--no-index", "--no-deps", "--no-cache", "--no-config", "--python", sys.executable]
    command = [sys.executable, "-m", "uv", "pip", "install", *options, "--target", target_directory, EXAMPLE_DIRECTORY]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return target_directory
