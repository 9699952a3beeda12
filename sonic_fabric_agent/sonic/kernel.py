"""The kernel of the switch: its addresses, routes and neighbours, and its firewall."""

import json
import socket
from ipaddress import ip_address, ip_network
from typing import Any, NamedTuple, Protocol

from .host import run_on_host

TIMEOUT = 20
_ROUTER_SOLICITATION = bytes([133]) + bytes(7)  # the kernel fills in the checksum

Addresses = frozenset[tuple[str, str]]  # each an interface, and an address with its length


class KernelRoute(NamedTuple):
    prefix: str
    ports: tuple[str, ...]  # none for one that drops
    metric: int = 0
    is_local: bool = False


class Kernel(Protocol):
    """Each call blocks, and raises OSError with the cause."""

    def addresses(self) -> Addresses:
        """The global ones, on interfaces that are not shut."""

    def routes_to(self, address: str) -> list[KernelRoute]:
        """All that hold it."""

    def flush_neighbours(self, port: str) -> None: ...

    def add_neighbour(self, port: str, address: str, mac: str) -> None: ...

    def solicit_routers(self, port: str) -> None:
        """Asks whoever is on that link for a router advertisement."""

    def ip6tables(self, *arguments: str) -> str: ...

    def iptables(self, *arguments: str) -> str: ...


class HostKernel:
    def addresses(self) -> Addresses:
        return frozenset(
            (interface["ifname"], f"{address['local']}/{address['prefixlen']}")
            for interface in json.loads(run_on_host("ip", "-json", "address", "show", timeout=TIMEOUT))
            for address in interface["addr_info"]
            if address["scope"] == "global" and "UP" in interface["flags"]
        )

    def routes_to(self, address: str) -> list[KernelRoute]:
        wanted = ip_address(address)
        words = "ip", "-json", f"-{wanted.version}", "route", "show", "table", "all", "match", str(wanted)
        found = json.loads(run_on_host(*words, timeout=TIMEOUT))
        default = "::/0" if wanted.version == 6 else "0.0.0.0/0"
        return [_route(each, default) for each in found if each.get("table", "main") == "main" or _is_local(each)]

    def flush_neighbours(self, port: str) -> None:
        run_on_host("ip", "neighbour", "flush", "dev", port, timeout=TIMEOUT)

    def add_neighbour(self, port: str, address: str, mac: str) -> None:
        run_on_host("ip", "neighbour", "replace", address, "lladdr", mac, "dev", port, timeout=TIMEOUT)

    def solicit_routers(self, port: str) -> None:
        with socket.socket(socket.AF_INET6, socket.SOCK_RAW, socket.IPPROTO_ICMPV6) as raw:
            raw.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_HOPS, 255)  # as neighbour discovery requires
            raw.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_MULTICAST_LOOP, 0)
            raw.sendto(_ROUTER_SOLICITATION, ("ff02::2", 0, 0, socket.if_nametoindex(port)))

    def ip6tables(self, *arguments: str) -> str:
        return run_on_host("ip6tables", "--wait", *arguments, timeout=TIMEOUT)

    def iptables(self, *arguments: str) -> str:
        return run_on_host("iptables", "--wait", *arguments, timeout=TIMEOUT)


def _is_local(route: dict[str, Any]) -> bool:
    return (route.get("table"), route.get("type")) == ("local", "local")


def _route(route: dict[str, Any], default: str) -> KernelRoute:
    hops = route.get("nexthops", [route]) if route.get("type", "unicast") == "unicast" else []
    ports = tuple(hop["dev"] for hop in hops if "dev" in hop and "dead" not in hop.get("flags", ()))
    prefix = default if route["dst"] == "default" else str(ip_network(route["dst"]))
    return KernelRoute(prefix, ports, route.get("metric", 0), _is_local(route))
