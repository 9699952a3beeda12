"""What an operator has set on this switch, in its agent.toml."""

from dataclasses import dataclass, field

from . import parsers
from .settings import Settings, required, setting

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
