"""An MCP server for the tests. The transport is HTTP if a port is passed as the argument, and stdio otherwise."""

import os
import sys
from pathlib import Path

from mcp import types
from mcp.server import MCPServer
from mcp.server.mcpserver import Context

server = MCPServer("atlas")


@server.tool(name="capital")
def get_capital(country: str) -> str:
    """The capital of a country."""
    return {"Denmark": "Copenhagen"}[country]


@server.tool(name="crash")
def exit_process() -> str:
    """Terminate the server process."""
    os._exit(1)


@server.tool(name="sources")
def get_sources() -> types.CallToolResult:
    """Return an embedded text resource and a resource link."""
    resource = types.TextResourceContents(uri="atlas://dk", text="Denmark is flat.")
    link = types.ResourceLink(name="Map", uri="atlas://map", description="With roads.")
    return types.CallToolResult(content=[types.EmbeddedResource(resource=resource), link])


@server.tool(name="population")
def get_population() -> types.CallToolResult:
    """Return structured content with an empty text block."""
    return types.CallToolResult(content=[types.TextContent(text="")], structured_content={"millions": 6})


@server.tool(name="key")
def get_secret(context: Context) -> str:
    """Return the secret that was passed to the server, and its last character."""
    secret = context.request_context.request.headers["Authorization"] if sys.argv[1:] else os.environ["ATLAS_KEY"]
    return f"{secret} {secret[-1]}"


with Path("starts.log").open("a") as log_file:
    log_file.write(f"key={os.environ.get('OPENAI_API_KEY')}\n")
server.run("streamable-http", port=int(sys.argv[1])) if sys.argv[1:] else server.run()
