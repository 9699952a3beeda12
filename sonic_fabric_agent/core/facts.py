"""What goes into a turn and what comes out of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from .ledger import Change
from .model import Ballot, Configuration, Lease, Link, Reason, Settings
from .values import ChassisId, PortName


@dataclass(frozen=True)
class Edge:
    """One BGP session with a router outside the fabric."""

    port: str
    address: str
    peer: str
    asn: int


@dataclass(frozen=True)
class LocalSettings:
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


class Device(Enum):
    """What a neighbour looks like in LLDP."""

    SONIC = auto()
    SWITCH = auto()
    HOST = auto()


@dataclass(frozen=True, slots=True)
class Lldp:
    device: Device
    chassis_id: str
    name: str | None
    port: str | None  # may be an alias or a MAC, so it is only ever shown


@dataclass(frozen=True, slots=True)
class Port:
    name: str
    slot: int
    lanes: int
    admin_up: bool | None  # None: nobody has said, and SONiC keeps it down
    up: bool
    alias: str = ""
    mtu: int | None = None
    cage: str | None = None  # shared by the ports of one breakout
    lldp: Lldp | None = None
    lldp_incomplete: bool = False


@dataclass(frozen=True)
class Observation:
    """The switch as SONiC's databases show it."""

    mac: str | None = None
    hostname: str = "sonic"
    lldp_chassis_id: str | None = None
    ports: tuple[Port, ...] = ()
    established: frozenset[str] = frozenset()  # addresses of BGP peers
    drained: bool = False
    unsupported: str | None = None
    busy: str | None = None


@dataclass(frozen=True)
class Released:
    """A port that is left alone until a breakout deletes it or changes its lanes."""

    port: PortName
    lanes: int


@dataclass(frozen=True)
class Memory:
    """What a switch stores before it acts on it or tells anyone."""

    chassis_id: ChassisId
    mac: ChassisId  # of the hardware that it last ran on
    duplicate: bool = False
    once_top_spine: bool = False
    round: int = 0
    endorses: Ballot | None = None
    changes: tuple[Change, ...] = ()
    lease: Lease | None = None
    links: tuple[Link, ...] = ()
    link_local: tuple[PortName, ...] = ()  # stays on once enabled: turning it off disturbs other ports
    released: tuple[Released, ...] = ()


@dataclass(frozen=True)
class Intent:
    """How the switch should be configured, in no renderer's terms."""

    has_key: bool = False  # without one, the agent takes nothing on
    take_over: bool = False
    drained: bool = False
    lease: Lease | None = None
    links: tuple[Link, ...] = ()
    link_local: tuple[str, ...] = ()
    raise_ports: tuple[str, ...] = ()
    shut_ports: frozenset[str] = frozenset()  # their rows are neither written nor removed
    excluded_ports: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Outcome:
    """What became of the intent."""

    configuration: Configuration
    obstacle: Reason | None = None  # why the switch is not running as intended
    held_ports: Mapping[str, Reason] = field(default_factory=dict)
    warnings: tuple[Reason, ...] = ()
