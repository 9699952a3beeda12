"""What a fabric is made of. These are stored and gossiped, so `proto/model.proto` mirrors them field by field."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from zlib import crc32

from .levels import Extensible, since
from .probes import FAULTS, Probing
from .site import PortEdit, PortRule
from .site_rules import Subject
from .storage import Packed
from .types import (
    AddressV4,
    AddressV6,
    Asn,
    ChassisId,
    Counter,
    Layer,
    Manager,
    PortName,
    Prefix,
    PrefixV4,
    PrefixV6,
    slot_of,
)


class SwitchState(StrEnum):
    WAITING = "waiting"
    READY = "ready"
    DEGRADED = "degraded"
    HELD = "held"
    UNREACHABLE = "unreachable"


class PortState(StrEnum):
    IDLE = "idle"
    WAITING = "waiting"
    UP = "up"
    DOWN = "down"
    HELD = "held"
    EXCLUDED = "excluded"


class PeerType(StrEnum):
    SWITCH = "switch"
    SERVER = "server"
    EDGE = "edge"
    FOREIGN = "foreign"


class RowsState(StrEnum):
    PENDING = "pending"
    APPLIED = "applied"
    CONFLICT = "conflict"


@dataclass(frozen=True, slots=True)
class Reason:
    code: str
    message: str


@dataclass(frozen=True, slots=True, weakref_slot=True)
class Lease(Extensible):
    chassis_id: ChassisId
    name: str  # the hostname when granted, to name a switch that cannot be asked
    loopback_v4: AddressV4
    subnet_v4: PrefixV4
    subnet_v6: PrefixV6 | None
    asn: Asn
    bgp_keepalive: int
    bgp_holdtime: int
    late_ipv6: bool = False  # added while BGP ran, so it is announced in a way that needs no restart
    bgp_manager: Manager | None = since(2, None)  # None leaves it the one that it runs

    @property
    def numbers(self) -> tuple[str, str, str | None, int]:
        """What no other switch may have."""
        return self.loopback_v4, self.subnet_v4, self.subnet_v6, self.asn


@dataclass(frozen=True, slots=True)
class Retired(Extensible):
    """A switch's earlier leases. They stay reserved until it has let go of them, or is purged."""

    chassis_id: ChassisId
    leases: tuple[Lease, ...]


@dataclass(frozen=True, slots=True)
class LongOperation(Extensible):
    """A command that has begun on many switches, and has not ended. Only the holder of `token` may go on with it."""

    command: str
    switch: str  # where it runs, or ran
    token: int


@dataclass(frozen=True, slots=True)
class Tombstone(Extensible):
    """A removed switch. Its lease stays reserved until it is purged."""

    chassis_id: ChassisId
    name: str
    lease: Lease | None


@dataclass(frozen=True, slots=True)
class Peer:
    """What is on the far end of a cable. A silent server has no name."""

    type: PeerType
    name: str | None = None
    chassis_id: str | None = None
    port: str | None = None


def describe(peer: Peer) -> str:
    name = peer.name or peer.chassis_id or ("an outside router" if peer.type is PeerType.EDGE else f"a {peer.type}")
    return f"{name}:{peer.port}" if peer.port else name


@dataclass(frozen=True, slots=True, weakref_slot=True)
class Link:
    """One end of a cable to a switch or a server, with all that is needed to restore it."""

    port: PortName
    peer: Peer
    # Whose subnet numbers the link. Of the two ends' claims, the greater (generation, upper) stands.
    upper: ChassisId | None = None
    generation: Counter = 0
    address_v4: PrefixV4 | None = None
    address_v6: PrefixV6 | None = None
    peer_asn: Asn | None = None
    uplink_layer: Layer | None = None  # the peer's layer, if it was one above ours when last seen
    bgp_keepalive: int = 3
    bgp_holdtime: int = 10
    # An edge router's addresses. On every other link they follow from ours.
    edge_peer_v4: AddressV4 | None = None
    edge_peer_v6: AddressV6 | None = None
    # What it has served, so that a loss is told from something that never was.
    had_session: bool = False  # a server's
    had_defaults: tuple[str, ...] = ()  # an edge's default routes
    group: str | None = None  # a server's
    unnumbered: bool = False  # it has no addresses, and one session over its link-local ones
    bfd: bool = False
    was_probed: bool = False  # a probe has come back from this neighbour

    @property
    def to_switch(self) -> bool:
        return self.peer.type is PeerType.SWITCH

    @property
    def far_end(self) -> tuple[str | None, str | None]:
        return self.peer.chassis_id, self.peer.port

    @property
    def addresses(self) -> tuple[str, ...]:
        return tuple(address for address in (self.address_v4, self.address_v6) if address)

    @property
    def is_routed(self) -> bool:
        return self.unnumbered or bool(self.addresses)


@dataclass(frozen=True, slots=True)
class Scope:
    """All that routing policies need of the ledger. A switch stores it, so that it filters after a reboot unaided."""

    prefixes: tuple[Prefix, ...]  # the pools, and the leases that lie outside them
    has_server_asn: bool


@dataclass(frozen=True, slots=True)
class Ballot:
    """One spine's candidacy to found a fabric. It is withdrawn when that spine's round moves on."""

    voter_id: str
    round: Counter


@dataclass(frozen=True)
class RaftStatus:
    """One node's view of its Raft group."""

    term: int
    leader: bool
    voters: tuple[str, ...]  # sorted; may lack this node


@dataclass(frozen=True, slots=True)
class Configuration:
    managed: bool
    state: RowsState
    last_check: str | None = field(default=None, compare=False)  # so that it alone never causes gossip


@dataclass(frozen=True, slots=True, weakref_slot=True)
class PortRecord:
    name: PortName
    lanes: int
    state: PortState
    reason: Reason | None = None
    link: Link | None = None
    live: bool = False  # the link's far agent is connected
    unlinked_peer: Peer | None = None  # a neighbour with which there is no link
    alias: str = ""
    mtu: int | None = None
    sessions: int | None = None  # how many are established. Release 0.1 does not say
    drained: bool = False  # at this end
    speed: int | None = None
    fec: str | None = None
    mac: ChassisId | None = None  # a server's
    wants_turn: bool = False  # to take its link down for a declared setting
    refused: int = 0  # how many routes of its server or edge router
    follows_bfd: bool = False  # both ends of its link can run BFD, and do as the fabric's setting says
    probing: Probing | None = None
    loss: int = 0  # of its probes, in thousandths
    edge_name: str | None = None  # by LLDP. It is not the link's, whose rows must not depend on that

    def says(self, *codes: str) -> bool:
        """Whether its reason is one of these."""
        return self.reason is not None and self.reason.code in codes

    @property
    def is_quiet(self) -> bool:
        """Whether it is unused, or has a server that is well. Neither `status` nor the graph needs such a port."""
        if self.reason or self.unlinked_peer or self.wants_turn or self.drained:
            return False
        if (link := self.link) is None:
            return self.state is PortState.IDLE
        is_up = self.state is PortState.UP and bool(self.sessions or not link.had_session)
        return is_up and link.peer.type is PeerType.SERVER and link.is_routed


DIGEST_BYTES = 4


def server_digests(ports: Iterable[PortRecord]) -> set[bytes]:
    """Short forms of their servers' chassis ids. Two servers may share one."""
    peers = (port.link.peer for port in ports if port.link and port.link.peer.type is PeerType.SERVER)
    return {crc32(peer.chassis_id.encode()).to_bytes(DIGEST_BYTES) for peer in peers if peer.chassis_id}


@dataclass(frozen=True, slots=True)
class PortList:
    ports: tuple[PortRecord, ...] = ()


@dataclass(frozen=True, slots=True)
class QuietPorts:
    """A switch's quiet ports, with what others must know of them without unpacking."""

    packed: Packed[PortList]
    has_servers: bool
    has_sessions: bool
    server_digests: bytes


@dataclass(frozen=True)
class SwitchRecord(Extensible):
    """All that one switch tells the others. Only that switch changes it."""

    chassis_id: ChassisId
    boot: int  # random for each run of an agent; tells two claimants of a chassis id apart
    version: Counter = field(compare=False)
    name: str
    top_spine: bool = False
    once_top_spine: bool = False
    top_spine_count: int = 2
    neighbours: tuple[int, ...] = ()  # the boots it has streams to
    listed: tuple[PortRecord, ...] = ()  # its ports, but for those in `quiet`
    layer: Layer | None = None
    state: SwitchState = SwitchState.WAITING
    reason: Reason | None = None
    warnings: tuple[Reason, ...] = ()
    configuration: Configuration = Configuration(True, RowsState.PENDING)
    fabric_id: str | None = None
    group: str | None = None
    adjacent_fabrics: tuple[str, ...] = ()  # the other fabrics that it is cabled to
    subnet_length: int | None = None  # the prefix length that its ports need
    lease: Lease | None = None
    voter_id: str = ""
    journal_size: int = 0
    raft_status: RaftStatus | None = None
    unserved: tuple[ChassisId, ...] = ()  # on the leader: switches that the pools have no room for
    round: Counter = 0
    endorses: Ballot | None = None
    drained: bool = False
    level: int = 1  # the highest feature level that its agent supports
    agent_version: str | None = None
    sonic_version: str | None = None
    default_routes: tuple[str, ...] = ()  # on a switch with an edge
    in_use: tuple[str, ...] = ()  # its other addresses that overlap the pools, such as its management port's
    hash_seed: int | None = None
    site_read: Counter | None = None  # the revision of the site that it works from
    site_revision: Counter | None = None  # the last one that it has applied in full
    known_as: str | None = None  # its name in the site, if that is not its hostname
    edits: tuple[PortEdit, ...] = ()  # those that the site lacks so far
    own_rules: tuple[PortRule, ...] = ()  # what its agent.toml says of ports
    own_top_spine: bool | None = None  # and of the flag
    bgp_manager: Manager | None = None  # the one that it runs. Release 0.1 does not say
    can_bfd: bool = False
    scope: Scope | None = None  # that of its filters, if it has any
    quiet: QuietPorts | None = None

    @property
    def subject(self) -> Subject:
        return Subject(self.chassis_id, self.name, self.known_as)

    def says(self, *codes: str) -> bool:
        """Whether its reason is one of these."""
        return self.reason is not None and self.reason.code in codes

    @cached_property
    def ports(self) -> tuple[PortRecord, ...]:
        """All of them. This unpacks, so whatever looks at every switch all the time takes `listed`."""
        if self.quiet is None:
            return self.listed
        return tuple(
            sorted((*self.listed, *self.quiet.packed.unpack().ports), key=lambda port: slot_of(port.name) or 0)
        )

    @cached_property
    def port(self) -> dict[str, PortRecord]:
        return {port.name: port for port in self.ports}

    def port_named(self, name: str | None) -> PortRecord | None:
        """Unpacks only for one that is not listed."""
        return self._listed_port.get(name) or self.port.get(str(name))

    @cached_property
    def _listed_port(self) -> dict[str | None, PortRecord]:
        return {port.name: port for port in self.listed}

    def repack(self) -> None:
        for unpacked in ("ports", "port", "_listed_port") if self.quiet else ():
            vars(self).pop(unpacked, None)

    def with_ports(self, ports: Iterable[PortRecord]) -> "SwitchRecord":
        return self if (listed := tuple(ports)) == self.ports else replace(self, listed=listed, quiet=None)

    @property
    def servers(self) -> set[bytes]:
        """By their digests."""
        digests = self.quiet.server_digests if self.quiet else b""
        packed = {digests[at : at + DIGEST_BYTES] for at in range(0, len(digests), DIGEST_BYTES)}
        return packed | server_digests(self.listed)

    @cached_property
    def digest(self) -> int:
        """Its part of the hash of a table."""
        return self.boot * (2 * self.version + 1)

    @cached_property
    def hears(self) -> frozenset[int]:
        return frozenset(self.neighbours)

    @cached_property
    def uplinks(self) -> dict[str, int]:
        """The switches one layer up that it has addressed links to, live or not, with their last known layers."""
        links = (port.link for port in self.listed if port.link)
        return {str(link.peer.chassis_id): link.uplink_layer for link in links if link.uplink_layer is not None}

    @cached_property
    def drained_ports(self) -> tuple[str, ...]:
        return tuple(port.name for port in self.listed if port.drained)

    @cached_property
    def fabric_sessions(self) -> int:
        """Those with switches and edges. In a large fabric, some server's session is always coming up."""
        return sum(p.sessions or 0 for p in self.listed if p.link and p.link.peer.type is not PeerType.SERVER)

    @cached_property
    def bad_neighbours(self) -> frozenset[str | None]:
        """The switches that it has a bad link to."""
        return frozenset(port.link.peer.chassis_id for port in self.listed if port.link and port.probing in FAULTS)

    @cached_property
    def shape(self) -> tuple[object, ...]:
        """The part that routes and layers depend on, beside its uplinks."""
        return self.boot, self.top_spine, self.once_top_spine, self.hears, self.bad_neighbours


Records = Mapping[str, SwitchRecord]  # by chassis id
