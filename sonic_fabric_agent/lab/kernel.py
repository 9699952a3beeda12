"""A node's addresses and routes, as its kernel holds them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import IPv4Interface, IPv6Interface, ip_interface, ip_network
from typing import Any

from ..cabling.model import Cable, End

Address = IPv4Interface | IPv6Interface

QUERY = ("ip", "-json", "-batch", "-")
QUESTIONS = ("address show", "route show table all proto bgp")
LINK_PREFIX = {4: 30, 6: 126}


@dataclass(frozen=True)
class Kernel:
    addresses: Mapping[str, tuple[Address, ...]]  # the global ones, by interface
    routes: Mapping[str, frozenset[str]]  # the ports that each BGP prefix leaves by

    @classmethod
    def parse(cls, answers: str) -> "Kernel":
        interfaces, routes = (json.loads(line) for line in answers.splitlines())
        return cls(
            {
                interface["ifname"]: tuple(
                    ip_interface((address["local"], address["prefixlen"]))
                    for address in interface["addr_info"]
                    if address["scope"] == "global"
                )
                for interface in interfaces
            },
            {_prefix(route): frozenset(_way_out(hop) for hop in route.get("nexthops", [route])) for route in routes},
        )

    def link_addresses(self, port: str) -> list[Address]:
        """The port's /30 and /126, which leaves out the factory's sample /31."""
        return [ours for ours in self.addresses.get(port, ()) if ours.network.prefixlen == LINK_PREFIX[ours.version]]


def lower_end(address: Address) -> Address:
    return ip_interface((address.network[2], address.network.prefixlen))


def far_addresses(kernels: Mapping[str, Kernel], near: End, far: End) -> list[Address]:
    """Those at the far end of a cable that share a subnet with one at the near end."""
    ours, theirs = (kernels[end.node].addresses.get(end.port, ()) for end in (near, far))
    return [one for one in theirs if any(one.network == other.network and one != other for other in ours)]


def addressed(kernels: Mapping[str, Kernel], cable: Cable, version: int) -> bool:
    return any(address.version == version for address in far_addresses(kernels, *cable.ends))


def _prefix(route: Mapping[str, Any]) -> str:
    if route["dst"] == "default":
        return "::/0" if "pref" in route else "0.0.0.0/0"  # only IPv6 routes have a router preference
    return str(ip_network(route["dst"]))


def _way_out(hop: Mapping[str, Any]) -> str:
    down = {"dead", "linkdown"} & set(hop.get("flags", ()))
    return f"{hop.get('dev', 'nowhere')}{' (down)' if down else ''}"
