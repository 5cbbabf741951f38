"""The user's approvals of MCP servers. They are stored outside the workflow, so they are never shared with it."""

import hashlib
import json
import shlex
from pathlib import Path

from lessonflow.models.config.user_config import get_config_directory
from lessonflow.workflow.definition import Server


def compute_fingerprint(server: Server, directory: Path) -> str:
    """For a command it includes `directory`, since `python server.py` is a different program in each directory."""
    entry = [server.command, server.args, server.url, str(directory.resolve()) if server.command else ""]
    return hashlib.sha256(json.dumps([*entry, *server.secrets]).encode()).hexdigest()


def _get_approval_path(server: Server, directory: Path) -> Path:
    return get_config_directory() / "trusted" / compute_fingerprint(server, directory)


def describe_server(server: Server) -> str:
    """Return the command or URL and the secrets that approval covers, with non-printable characters escaped."""
    text = shlex.join([server.command, *server.args]) if server.command else server.url
    if server.secrets:
        text += f" (and gives it your {', '.join(server.secrets)})"
    return text if text.isprintable() else ascii(text)


def is_trusted(server: Server, directory: Path) -> bool:
    return _get_approval_path(server, directory).exists()


def approve_server(server: Server, directory: Path) -> None:
    approval_path = _get_approval_path(server, directory)
    approval_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    approval_path.touch()


def revoke_approval(server: Server, directory: Path) -> None:
    _get_approval_path(server, directory).unlink(missing_ok=True)
