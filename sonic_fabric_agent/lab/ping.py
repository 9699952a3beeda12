"""Pings across a lab. The targets come from the kernels, so this works with the agents stopped."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from ipaddress import ip_network

from ..topology.model import Cable, Node
from .echo import echo
from .factory import SAMPLE_LOOPBACK
from .kernel import Address, Kernel
from .lab import Lab


@dataclass(frozen=True)
class Ping:
    kind: str
    source: str
    target: str
    address: Address
    port: str | None = None  # the only way out that it may take

    def __str__(self) -> str:
        return f"{self.source} to {self.target} ({self.address.ip})" + (f" by {self.port}" if self.port else "")


@dataclass(frozen=True)
class Report:
    sent: tuple[Ping, ...]
    lost: tuple[Ping, ...]
    unaddressed: tuple[str, ...]  # running nodes and cables that there is no address to ping on

    @property
    def clean(self) -> bool:
        return not self.lost and not self.unaddressed

    def summary(self) -> list[str]:
        lines = []
        for kind in dict.fromkeys(ping.kind for ping in self.sent):
            counts = []
            for version in (4, 6):
                sent, lost = (
                    sum((p.kind, p.address.version) == (kind, version) for p in of) for of in (self.sent, self.lost)
                )
                if sent:
                    counts.append(f"IPv{version} {sent - lost}/{sent}".ljust(16))
            lines.append(f"{kind:<20}{''.join(counts)}".rstrip())
        return lines


def ping_all(lab: Lab) -> Report:
    nodes, running = lab.nodes, lab.running()
    cables = [cable for cable in lab.cables() if cable.a.node in running and cable.b.node in running]
    # A server that is cabled to no switch is no part of the fabric.
    cables = [cable for cable in cables if not all(nodes[end.node].server for end in cable.ends)]
    cabled = {end.node for cable in cables for end in cable.ends}
    kernels = {name: lab.kernel(name) for name in running if name in cabled or not nodes[name].server}
    targets = {name: _own_addresses(nodes[name], kernel) for name, kernel in kernels.items()}
    asns = _asns(lab, [name for name in kernels if not nodes[name].server])
    pings = (*_over_links(cables, kernels), *_between_nodes(targets, kernels, asns))

    def lost(source: str, version: int) -> list[Ping]:
        own = [ping for ping in pings if ping.source == source and ping.address.version == version]
        answers = echo(running[source], version, [(str(ping.address.ip), ping.port) for ping in own])
        return [ping for ping, answered in zip(own, answers, strict=True) if not answered]

    with ThreadPoolExecutor(16) as pool:
        jobs = [pool.submit(lost, source, version) for source in kernels for version in (4, 6)]
    losses = tuple(ping for job in jobs for ping in job.result())
    bare = [str(cable) for cable in cables if not all(kernels[e.node].link_addresses(e.port) for e in cable.ends)]
    return Report(pings, losses, (*(name for name in targets if not targets[name]), *bare))


def _own_addresses(node: Node, kernel: Kernel) -> list[Address]:
    if node.server:
        return [address for port in kernel.addresses for address in kernel.link_addresses(port)]
    return [address for address in kernel.addresses.get("Loopback0", ()) if str(address) != SAMPLE_LOOPBACK]


def _asns(lab: Lab, switches: Sequence[str]) -> dict[str, str]:
    """Top spines that share an ASN have no routes to each other."""
    asns = {}
    for switch in switches:
        answer = lab.run(switch, "redis-cli", "-n", "4", "hget", "DEVICE_METADATA|localhost", "bgp_asn")
        asns[switch] = answer.stdout.strip()
    return asns


def _over_links(cables: Sequence[Cable], kernels: Mapping[str, Kernel]) -> Iterator[Ping]:
    for cable in cables:
        for near, far in (cable.ends, cable.ends[::-1]):
            for address in kernels[far.node].link_addresses(far.port):
                yield Ping("over each link", near.node, str(far), address, near.port)


def _between_nodes(
    targets: Mapping[str, list[Address]], kernels: Mapping[str, Kernel], asns: Mapping[str, str]
) -> Iterator[Ping]:
    for source in (name for name in targets if targets[name]):
        routes = [
            (ip_network(prefix), ports) for prefix, ports in kernels[source].routes.items() if prefix != "default"
        ]
        for target, addresses in targets.items():
            if target == source or (asns.get(source) and asns.get(source) == asns.get(target)):
                continue
            for address in addresses:
                yield Ping("node to node", source, target, address)
                # Multipath would pick one way. Trying each, on every switch, covers every path.
                for port in sorted({port for prefix, ports in routes if address.ip in prefix for port in ports}):
                    yield Ping("by each next hop", source, target, address, port)
