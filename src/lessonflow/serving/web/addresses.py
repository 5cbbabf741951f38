"""The addresses at which other computers may reach this one."""

import ipaddress
import socket
from contextlib import suppress

import psutil

_DOCUMENTATION_ADDRESS = ("192.0.2.1", 9)
"""RFC 5737 reserves it, so only the default route matches it."""


def find_default_route_address() -> str | None:
    """Connecting a UDP socket selects a route and a source address. It sends nothing."""
    with suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect(_DOCUMENTATION_ADDRESS)
        return str(probe.getsockname()[0])
    return None


def list_network_addresses() -> list[str]:
    """Return this computer's IPv4 addresses, that of the default route first. With none, the loopback address."""
    active_interfaces = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    ip_addresses = [
        ipaddress.ip_address(address.address)
        for name, addresses in psutil.net_if_addrs().items()
        for address in addresses
        if name in active_interfaces and address.family == socket.AF_INET
    ]
    others = [str(address) for address in ip_addresses if not (address.is_loopback or address.is_link_local)]
    return list(dict.fromkeys(filter(None, [find_default_route_address(), *others]))) or ["127.0.0.1"]
