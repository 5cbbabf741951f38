"""Block non-loopback connections, except model downloads, in the tests and in their Python subprocesses."""

import ipaddress
import sys
import traceback

BLOCKED_PORTS = (11434, 1234)
"""The default ports of Ollama and LM Studio, which the developer may be running."""
refused_targets = []


def is_allowed(host, port):
    host = host.decode() if isinstance(host, bytes) else host or "localhost"
    try:
        address = ipaddress.ip_address(host)
        is_local = address.is_loopback or address.is_unspecified
    except ValueError:
        is_local = host == "localhost"
    return is_local and port not in BLOCKED_PORTS


def audit_connection(event, arguments):
    if event == "socket.getaddrinfo":
        target = arguments[0], None
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        target = arguments[1][:2]
    else:
        return
    caller_modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe()))
    if not is_allowed(*target) and not any(name.startswith("huggingface_hub") for name in caller_modules):
        refused_targets.append(target)
        raise ConnectionRefusedError(f"The tests connect only to their own servers, not to {target}.")


sys.addaudithook(audit_connection)
