"""The tools of MCP servers."""

import asyncio
import json
import tempfile
from contextlib import AsyncExitStack
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from lessonflow._util.redaction import redact_secrets
from lessonflow.models.config import user_config
from lessonflow.models.config.catalogue import PROVIDERS
from lessonflow.tools import trust
from lessonflow.tools.tool import Tool, ToolError, sanitize_tool_name
from lessonflow.workflow.definition import Server

CONNECT_TIMEOUT_SECONDS = 60
_LOG_TAIL_LENGTH = 300
_connections: dict[str, _Connection] = {}


async def list_server_tools(name: str, server: Server, directory: Path) -> list[Tool]:
    if not trust.is_trusted(server, directory):
        raise ToolError(
            f'The MCP server "{name}" has not been approved. It is: {trust.describe_server(server)}\n'
            f'If you trust that, approve it in the chat or with flow.trust("{name}"), then retry.'
        )
    secrets = await asyncio.to_thread(_resolve_secrets, name, server) if server.secrets else {}
    connection = _connections.setdefault(trust.compute_fingerprint(server, directory), _Connection(server, directory))
    try:
        await connection.set_secrets(secrets)
        _, server_tools = await connection.get_client()
    except ToolError as error:
        raise ToolError(f'The MCP server "{name}" could not be reached: {error}') from None
    return [
        Tool(
            sanitize_tool_name(tool.name),
            tool.description or tool.name,
            tool.input_schema,
            partial(connection.call_tool, tool.name),
        )
        for tool in server_tools
    ]


def _resolve_secrets(name: str, server: Server) -> dict[str, str]:
    for provider in PROVIDERS.values():
        if server.url and provider.key_variable in map(str.upper, server.secrets):
            raise ToolError(f'The MCP server "{name}" asks for your key to {provider.title}, which goes nowhere else.')
    secrets = {secret: user_config.get_secret(secret) for secret in server.secrets}
    if missing_secrets := [secret for secret, value in secrets.items() if not value]:
        raise ToolError(
            f'The MCP server "{name}" needs {" and ".join(missing_secrets)}. '
            "Paste it in the studio, or set it as an environment variable, then retry."
        )
    return secrets


class _Connection:
    """Opened lazily and reused, since connecting takes seconds. A single task enters and exits the client."""

    def __init__(self, server: Server, directory: Path) -> None:
        self._server = server
        self._directory = directory
        self._client_task: asyncio.Task[None] | None = None
        self._ready: asyncio.Future[tuple[Any, list[Any]]]
        self._secrets: dict[str, str] = {}

    async def set_secrets(self, secrets: dict[str, str]) -> None:
        has_changed, self._secrets = secrets != self._secrets, secrets
        if has_changed and self._client_task:
            self._client_task.cancel()
            await asyncio.wait([self._client_task])

    async def get_client(self) -> tuple[Any, list[Any]]:
        """Return the connected client and the server's tools."""
        if self._client_task is None or self._client_task.done():
            self._ready = asyncio.get_running_loop().create_future()
            self._client_task = asyncio.create_task(self._run_client(self._ready))
        return await asyncio.shield(self._ready)

    async def _run_client(self, ready: asyncio.Future[tuple[Any, list[Any]]]) -> None:
        mcp = await asyncio.to_thread(import_module, "mcp")
        # A real file, as a kernel's stderr may have no file descriptor to pass to the server.
        with tempfile.TemporaryFile("w+", errors="replace") as log_file:
            try:
                async with asyncio.timeout(CONNECT_TIMEOUT_SECONDS) as connect_timeout, AsyncExitStack() as stack:
                    client = await stack.enter_async_context(mcp.Client(await self._create_transport(stack, log_file)))
                    page = await client.list_tools()
                    tools = list(page.tools)
                    while page.next_cursor:
                        page = await client.list_tools(cursor=page.next_cursor)
                        tools += page.tools
                    connect_timeout.reschedule(None)
                    ready.set_result((client, tools))
                    await asyncio.Future()
            except Exception as error:
                log_file.seek(0)
                if not ready.done():
                    log_tail = redact_secrets(log_file.read())[-_LOG_TAIL_LENGTH:]
                    ready.set_exception(ToolError(f"{redact_secrets(_get_root_message(error))} {log_tail}".strip()))

    async def _create_transport(self, stack: AsyncExitStack, log_file: Any) -> Any:
        from httpx2 import AsyncClient, Timeout
        from mcp import StdioServerParameters, stdio_client
        from mcp.client.streamable_http import streamable_http_client

        server = self._server
        if server.command:
            parameters = StdioServerParameters(
                command=server.command, args=list(server.args), cwd=self._directory, env=self._secrets
            )
            return stdio_client(parameters, errlog=log_file)
        headers = {"Authorization": f"Bearer {self._secrets[server.secrets[0]]}"} if server.secrets else {}
        http_client = await stack.enter_async_context(AsyncClient(headers=headers, timeout=Timeout(30, read=300)))
        return streamable_http_client(server.url, http_client=http_client)

    async def call_tool(self, name: str, arguments: dict[str, Any]) -> str:
        from mcp import ConnectionClosedError, MCPError

        client, _ = await self.get_client()
        client_task = self._client_task
        try:
            result = await client.call_tool(name, arguments)
        except Exception as error:
            if client_task and (isinstance(error, ConnectionClosedError) or not isinstance(error, MCPError)):
                client_task.cancel()  # The next call reconnects.
                await asyncio.wait([client_task])
            raise ToolError(f"The server failed: {_get_root_message(error)}") from None
        parts = [part for block in result.content if (part := _format_block(block)).strip()]
        # A server should repeat its structured content in a text block, but need not.
        if result.structured_content and not any(getattr(block, "text", "").strip() for block in result.content):
            parts.append(json.dumps(result.structured_content, ensure_ascii=False))
        if result.is_error:
            raise ToolError("\n".join(parts))
        return "\n".join(parts)


def _format_block(block: Any) -> str:
    if block.type == "text":
        return str(block.text)
    if block.type == "resource_link":
        return " ".join(filter(None, [f"{block.title or block.name}: {block.uri}", block.description]))
    if block.type == "resource":
        return f"{block.resource.uri}\n{getattr(block.resource, 'text', '[file, not shown]')}"
    return f"[{block.type}, not shown]"


def _get_root_message(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or type(error).__name__
