"""What an operator has set on this switch."""

from dataclasses import dataclass, field

from .records import Settings


@dataclass(frozen=True)
class Edge:
    """One BGP session with a router outside the fabric."""

    port: str
    address: str
    peer: str
    asn: int


@dataclass(frozen=True)
class LocalConfig:
    """This switch's agent.toml."""

    top_spine: bool = False
    top_spine_count: int = 2
    server_wait: float = 60.0
    exclude_ports: frozenset[str] = frozenset()
    edges: tuple[Edge, ...] = ()
    drained: bool = False
    paused: bool = False
    unconfigured: bool = False
    take_over: bool = False
    metrics_listen: tuple[str, int] | None = None
    fabric: Settings = field(default_factory=Settings)  # seeds the fabric's settings at founding
    fabric_keys: tuple[str, ...] = ()  # which of those the file sets
