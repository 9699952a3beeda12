"""What SONiC's databases say of the switch."""

from dataclasses import dataclass
from enum import Enum, auto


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
    default_routes: tuple[str, ...] = ()  # those that the ASIC has
    hash_seed: int | None = None  # None until swss has set one
    in_use: tuple[tuple[str, str], ...] = ()  # interfaces that the agent never addresses, each with an address
    unsupported: str | None = None
    busy: str | None = None
    sonic_version: str | None = None
