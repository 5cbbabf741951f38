"""These tests raise the audit events that precede a connection, so they open no socket."""

import subprocess
import sys

import pytest

CONNECT_SCRIPT = "import sys; sys.audit('socket.connect', None, ('192.0.2.1', 443))"


@pytest.mark.parametrize(
    "event",
    [
        ("socket.connect", None, ("192.0.2.1", 443)),
        ("socket.connect", None, ("2001:db8::1", 443, 0, 0)),
        ("socket.connect", None, ("127.0.0.1", 11434)),
        ("socket.getaddrinfo", "provider.invalid", 443, 0, 0, 0),
    ],
)
def test_a_connection_to_anything_but_a_tests_own_server_is_refused(refused_connections, event):
    with pytest.raises(ConnectionRefusedError, match="only to their own servers"):
        sys.audit(*event)
    assert refused_connections.pop()


def test_a_subprocess_is_guarded_too():
    assert (
        b"only to their own servers"
        in subprocess.run([sys.executable, "-c", CONNECT_SCRIPT], capture_output=True).stderr
    )


def test_loopback_and_model_downloads_are_allowed(refused_connections):
    sys.audit("socket.connect", None, ("127.0.0.1", 50_000))
    exec(CONNECT_SCRIPT, {"__name__": "huggingface_hub.file_download"})
    assert refused_connections == []
