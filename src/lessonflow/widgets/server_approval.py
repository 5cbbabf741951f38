"""Approve MCP servers from a widget, and store the secrets that they require."""

import asyncio
from typing import Any

from lessonflow.chat.protocol import action
from lessonflow.engine import Workflow
from lessonflow.errors import WorkflowError
from lessonflow.models.config import user_config
from lessonflow.tools.trust import describe_server


class ServerApproval:
    def __init__(self, flow: Workflow) -> None:
        self._flow = flow

    def list_pending_servers(self) -> list[dict[str, Any]]:
        """Return the servers that are unapproved or lack a secret."""
        return [
            {"name": name, "runs": describe_server(server)}
            for name, server in self._flow.version.definition.mcp_servers.items()
            if name in self._flow.untrusted or not all(map(user_config.get_secret_source, server.secrets))
        ]

    @action
    def _get_secret_sources(self, server: str) -> dict[str, str]:
        """Return the storage location of each of the server's secrets, or "" for one that is not set."""
        entry = self._flow.version.definition.mcp_servers.get(server)
        return {name: user_config.get_secret_source(name) for name in entry.secrets} if entry else {}

    @action
    async def _save_secret(self, name: str, value: str) -> None:
        await asyncio.to_thread(user_config.save_secret, name, user_config.parse_secret(value))

    @action
    async def _delete_secret(self, name: str) -> None:
        await asyncio.to_thread(user_config.delete_secret, name)

    @action
    def _approve_server(self, name: str, displayed_entry: str) -> None:
        """Approve a server, unless its entry has changed from the `displayed_entry` that the user reviewed."""
        server = self._flow.version.definition.mcp_servers.get(name)
        if server is None or describe_server(server) != displayed_entry:
            raise WorkflowError(f'The server "{name}" has changed. Look at it again.')
        self._flow.trust(name)
