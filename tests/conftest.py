import os
import signal
import socket
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings

from lessonflow.engine.nodes import BEHAVIOURS
from lessonflow.files import formats
from lessonflow.models import known_models
from lessonflow.models.config import consent
from lessonflow.workflow.nodes import NODE_CLASSES
from support.offline import sitecustomize as offline
from support.provider import Provider
from support.site import Site

ROOT = Path(__file__).parents[1]
SETTING_VARIABLES = ("LESSONFLOW_MODEL", "LESSONFLOW_SEARCH", "LESSONFLOW_CURRICULUM")
MARKED_PATHS = {
    "browser": ["tests/browser"],
    "model": ["notebooks", "tests/models/embedded/test_local.py", "tests/models/embedded/test_local_files.py"],
    "slow": [
        "tests/test_cli.py",
        "tests/files/test_size_limits.py",
        "tests/serving/test_disclosure_property.py",
        "tests/engine/test_faults.py",
        "tests/engine/test_properties.py",
        "tests/tools/test_servers.py",
    ],
}
"""The files and directories whose tests all get a marker. A single test takes a decorator."""

# Some tests send SIGINT, which is ignored by default when pytest runs as a background job.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Apply `MARKED_PATHS`, before `-m` deselects tests."""
    for marker, names in MARKED_PATHS.items():
        paths = [ROOT / name for name in names]
        if missing_paths := [str(path) for path in paths if not path.exists()]:
            raise pytest.UsageError(f"MARKED_PATHS[{marker!r}] has paths that do not exist: {missing_paths}")
        for item in items:
            if any(map(item.path.is_relative_to, paths)):
                item.add_marker(marker)


@pytest.fixture(scope="session", autouse=True)
def isolate_environment(tmp_path_factory):
    """Hide the developer's API keys, settings and model servers from the tests and their subprocesses."""
    for name in list(os.environ):
        is_provider_variable = name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL", "_AUTH_TOKEN"))
        if is_provider_variable or name.startswith(("AWS_", "AZURE_", "OLLAMA_")) or name in SETTING_VARIABLES:
            del os.environ[name]
    with socket.socket() as unlistening_socket:
        unlistening_socket.bind(("127.0.0.1", 0))
        unreachable_url = f"http://127.0.0.1:{unlistening_socket.getsockname()[1]}"
        os.environ.update(
            PYTHONPATH=os.pathsep.join(filter(None, [str(Path(offline.__file__).parent), os.getenv("PYTHONPATH")])),
            PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring",
            LESSONFLOW_CONFIG=str(tmp_path_factory.mktemp("config")),
            OLLAMA_API_BASE=unreachable_url,
            LM_STUDIO_API_BASE=f"{unreachable_url}/v1",
            AWS_CONFIG_FILE=os.devnull,
            AWS_SHARED_CREDENTIALS_FILE=os.devnull,
            AWS_EC2_METADATA_DISABLED="true",
        )
        yield


@pytest.fixture(autouse=True)
def isolate_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LESSONFLOW_CONFIG", str(tmp_path / ".config"))
    consent.pending_prefixes.clear()


@pytest.fixture(autouse=True)
def refused_connections():
    """Fail a test that attempted a non-loopback connection, even if the code under test caught the error."""
    offline.refused_targets.clear()
    yield offline.refused_targets
    assert offline.refused_targets == []


@pytest.fixture(autouse=True)
def restore_registries():
    """Remove the node types and file formats that a test, or an example in the docs, has registered."""
    with patch.dict(NODE_CLASSES._classes), patch.dict(BEHAVIOURS), patch.dict(formats._formats_by_suffix):
        yield


@pytest.fixture(scope="session")
def provider_server():
    with Provider() as server:
        yield server
        server.shutdown()


@pytest.fixture
def provider(provider_server, monkeypatch):
    provider_server.reset()
    known_models.clear()
    for name, value in provider_server.environment.items():
        monkeypatch.setenv(name, value)
    return provider_server


@pytest.fixture
def site(monkeypatch):
    with Site() as site:
        for name, value in site.environment.items():
            monkeypatch.setenv(name, value)
        yield site
        site.shutdown()
