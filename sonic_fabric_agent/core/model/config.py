"""What an operator has set on this switch, in its agent.toml."""

from dataclasses import dataclass, field
from functools import cached_property

from . import parsers
from .levels import since
from .settings import Settings, required, setting
from .site import EdgePeer, PortRule, Role
from .text import natural

FORMAT = 1


def _read_format(value: object) -> int:
    if str(value).strip() != str(FORMAT):
        raise ValueError(f"This agent reads version {FORMAT}; upgrade it.")
    return FORMAT


@dataclass(frozen=True)
class Edge:
    """One BGP session with a router outside the fabric."""

    port: str = required(parsers.read_port, "The port that faces the router.", example="Ethernet124")
    address: str = required(parsers.read_interface_address, "This switch's address there.", example="192.0.2.1/30")
    peer: str = required(parsers.read_address, "The router's address.", example="192.0.2.2")
    asn: int = required(parsers.read_asn, "The router's ASN.", example=64496)


@dataclass(frozen=True)
class LocalConfig:
    version: int = setting(_read_format, FORMAT, "The format of this file.")
    top_spine: bool = setting(
        parsers.read_flag, False, "True on each spine of the top layer. `fabricctl spine on` sets it."
    )
    top_spine_count: int = setting(
        parsers.whole_number(1, 1024),
        2,
        "How many top spines there are. A majority of this number founds the fabric, so 2 is safe for two or three.",
    )
    server_wait: float = setting(
        parsers.whole_number(1, 86400),
        60,
        "Seconds after which a port that is up, with nothing heard on it, counts as a server's.",
    )
    exclude_ports: frozenset[str] = setting(
        parsers.read_ports, frozenset(), 'Ports that the agent leaves alone, such as ["Ethernet120", "Ethernet124"].'
    )
    drained: bool = setting(
        parsers.read_flag,
        False,
        "Announce only the loopback, so that traffic takes other paths. `fabricctl drain` sets it.",
    )
    drained_ports: frozenset[str] = setting(
        parsers.read_ports,
        frozenset(),
        "Ports whose BGP sessions are shut down. `fabricctl drain SWITCH:PORT` sets it. It needs level 2.",
        level=2,
    )
    shut_ports: frozenset[str] = setting(
        parsers.read_ports,
        frozenset(),
        "Ports that are kept down. `fabricctl port shut` sets it. It needs level 2.",
        level=2,
    )
    paused: bool = setting(parsers.read_flag, False, "Observe and report, but write nothing to CONFIG_DB.")
    unconfigured: bool = setting(
        parsers.read_flag, False, "Remove all of the agent's rows. `fabricctl unconfigure` sets it."
    )
    take_over: bool = setting(
        parsers.read_flag,
        False,
        "Replace an ASN and Loopback0 addresses that somebody else configured, clear SONiC's l2 preset, "
        "and remove rows inside the fabric's pools that are not this switch's.",
    )
    metrics_listen: tuple[str, int] | None = setting(
        parsers.read_listen_address,
        None,
        "Serve Prometheus metrics on this address and port. Unless it is set, none are served.",
        example="127.0.0.1:9179",
    )
    edges: tuple[Edge, ...] = ()
    fabric: Settings = field(default_factory=Settings)  # seeds the fabric's settings at founding
    fabric_keys: tuple[str, ...] = ()  # which of those the file sets
    ports: tuple[PortRule, ...] = since(2, ())  # with settings only
    says_top_spine: bool = field(default=False, compare=False)  # if it does not, the site may

    @cached_property
    def rules(self) -> tuple[PortRule, ...]:
        """All that it says of ports, in the terms of the site. Each beats those before it."""
        peers: dict[str, list[EdgePeer]] = {}
        for edge in sorted(self.edges, key=lambda edge: (natural(edge.port), ":" in edge.address)):
            peers.setdefault(edge.port, []).append(EdgePeer(edge.address, edge.peer, edge.asn))
        edges = (PortRule(port, Role.EDGE, peers=tuple(own)) for port, own in peers.items())
        excluded = (
            PortRule(port, Role.EXCLUDED, peers=tuple(peers.get(port, ())))
            for port in sorted(self.exclude_ports, key=natural)
        )
        return *sorted(self.ports, key=lambda rule: -rule.width), *edges, *excluded

    @property
    def own_top_spine(self) -> bool | None:
        return self.top_spine if self.says_top_spine or self.top_spine else None

    def is_top_spine(self, declared: bool | None) -> bool:
        return bool(declared if self.own_top_spine is None else self.own_top_spine)
