"""The routes that BGP would leave in a simulated switch's kernel, going by rows, cables and announcements."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...cabling.model import End
from ...core.model.prefixes import contains, host, is_prefix, network_of
from ...sonic.kernel import KernelRoute

if TYPE_CHECKING:
    from .switch import SimSwitch

BY_BGP = 20  # a metric


def routes_to(switch: "SimSwitch", address: str) -> list[KernelRoute]:
    origins: dict[str, set[str]] = {}
    for each in (each for each in switch.world.switches.values() if each.powered):
        for prefix in _announced(each, address):
            origins.setdefault(prefix, set()).add(each.name)
    learnt = (KernelRoute(prefix, _ports_towards(switch, names), BY_BGP + 1) for prefix, names in origins.items())
    return [*_own(switch, address), *(route for route in learnt if route.ports)]


def _own(switch: "SimSwitch", address: str) -> Iterator[KernelRoute]:
    config, world = switch.database.config, switch.world
    for interface, own in switch.swss.addresses():
        if host(own) == address:
            yield KernelRoute(str(network_of(address)), (), is_local=True)
        elif contains(own, address) and world.has_carrier(End(switch.name, interface)):
            yield KernelRoute(str(network_of(own).cidr), (interface,))
    for key, row in config["STATIC_ROUTE"].items():
        if is_prefix(prefix := key.rpartition("|")[2]) and contains(prefix, address):
            yield KernelRoute(prefix, () if row.get("blackhole") == "true" else (row.get("ifname", ""),))
    yield from _from_hosts(switch, address)


def _from_hosts(switch: "SimSwitch", address: str) -> list[KernelRoute]:
    world, ports = switch.world, dict[str, list[str]]()
    for end in (End(switch.name, port) for port in world.cabled_ports(switch.name)):
        name = world.far_ends(end)[0].node
        for peer in world.sessions(end) if name in world.speakers else ():
            for prefix in world.routes_of(name) if peer == end.port or (":" in peer) == (":" in address) else ():
                if contains(prefix, address) and switch.bgp.takes(peer, prefix, str(world.speakers[name])):
                    ports.setdefault(prefix, []).append(end.port)
    return [KernelRoute(prefix, tuple(names), BY_BGP) for prefix, names in ports.items()]


def _announced(switch: "SimSwitch", address: str) -> Iterator[str]:
    """A drained switch has its loopbacks left, and IPv6 announces that with its /64."""
    for key in switch.database.config["LOOPBACK_INTERFACE"]:
        if own := key.partition("|")[2]:
            prefix = str(network_of(f"{host(own)}/64").cidr) if ":" in own else own
            yield from [prefix] if contains(prefix, address) else ()
    if not switch.is_shifted:
        subnets = (key.rpartition("|")[2] for key in switch.database.config["STATIC_ROUTE"] if "|100." in f"|{key}")
        yield from (subnet for subnet in subnets if contains(subnet, address))
        yield from (route.prefix for route in _from_hosts(switch, address))


def _ports_towards(switch: "SimSwitch", origins: set[str]) -> tuple[str, ...]:
    world = switch.world

    def peers(name: str) -> dict[str, str]:
        ends = ((End(name, port), world.far_ends(End(name, port))[0].node) for port in world.cabled_ports(name))
        return {end.port: far for end, far in ends if far in world.switches and world.sessions(end)}

    edge, seen = origins, set(origins)
    while edge and switch.name not in origins:
        if ports := tuple(port for port, far in peers(switch.name).items() if far in edge):
            return ports
        edge = {far for name in edge for far in peers(name).values() if not world.switches[far].is_shifted} - seen
        seen |= edge
    return ()
