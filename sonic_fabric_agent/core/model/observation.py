"""What SONiC's databases say of the switch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from .probes import LinkQuality
from .types import Manager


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
    port: str | None  # may be an alias or a MAC, so it never identifies a link's far end
    mac: str | None = None  # of that port, if that is its id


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
    settings: Mapping[str, str] = field(default_factory=dict)  # those fields of its PORT row that can be declared
    supported: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # the values that the chip reports, by field
    neighbour_mac: str | None = None  # if there is just one

    @property
    def speed(self) -> int | None:
        text = self.settings.get("speed", "")
        return int(text) if text.isascii() and text.isdigit() and len(text) < 10 else None


@dataclass(frozen=True)
class Swss:
    run: str  # tells one start of it from the next. Empty if it is not running
    programmed: frozenset[tuple[str, str, str]]  # what ASIC_DB has of ports: each a port, a field and its value


class Route(NamedTuple):
    prefix: str
    as_path: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class SessionReport:
    """What FRR says of one BGP session."""

    is_up: bool
    why: str | None = None  # it is down, in FRR's words
    was_rejected: bool = False  # one end found fault with the other's OPEN message
    is_over_limit: bool = False
    is_shut: bool = False
    refused: int = 0
    refused_routes: tuple[Route, ...] = ()  # none if they are very many
    received: int = field(default=0, compare=False)  # prefixes. No decision depends on these
    sent: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Observation:
    """The switch as SONiC's databases show it."""

    mac: str | None = None
    hostname: str = "sonic"
    lldp_chassis_id: str | None = None
    ports: tuple[Port, ...] = ()
    established: frozenset[str] = frozenset()  # addresses of BGP peers
    sessions: Mapping[str, SessionReport] = field(default_factory=dict)  # by peer. Empty while FRR is not asked
    bgp_manager: Manager = Manager.BGPCFGD  # the one that CONFIG_DB names
    bgp_in_step: Manager | None = None  # the one under which FRR was last seen to run as the lease says
    blocks_bfd: bool = False  # the firewall's rule could not be made
    drained: bool = False
    default_routes: tuple[str, ...] = ()  # those that the ASIC has
    hash_seed: int | None = None  # None until swss has set one
    in_use: tuple[tuple[str, str], ...] = ()  # interfaces that the agent never addresses, each with an address
    unsupported: str | None = None
    busy: str | None = None
    sonic_version: str | None = None
    swss: Swss | None = None  # only while a cycle asks for it
    is_synchronous: bool = True  # syncd then enters in ASIC_DB only what the chip has taken
    runs_dhcp: str | None = None  # a feature of SONiC's own that has DHCP's ports
    links: Mapping[str, LinkQuality] = field(default_factory=dict)  # by port, for those that are probed
    auto_drained: Mapping[str, str] = field(default_factory=dict)  # each such port, with what its link does
