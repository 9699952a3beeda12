"""The fabric as operators see it. These classes are the JSON of fabricctl, and `proto/admin.proto` mirrors them.

Its fields are numbered in order, so add a new one last.
"""

from dataclasses import dataclass

from ..model.probes import Probing
from ..model.records import Configuration, Lease, Peer, PortState, Reason, SwitchState, Tombstone
from ..model.settings import Settings
from ..model.types import Counter, Manager, Signed


@dataclass(frozen=True, slots=True)
class PortView:
    name: str
    lanes: int
    direction: str | None
    state: PortState
    reason: Reason | None
    address_v4: str | None
    address_v6: str | None
    peer: Peer | None
    alias: str
    mtu: int | None
    drained: bool = False  # at either end
    speed: int | None = None  # in Mb/s
    fec: str | None = None
    peer_mac: str | None = None  # a server's
    refused_routes: int = 0
    group: str | None = None  # a server's
    bfd: bool = False  # at this end
    probing: Probing | None = None  # by this end's probes
    loss_permille: int = 0
    edge_name: str | None = None  # by LLDP
    edge_peer_v4: str | None = None  # as declared
    edge_peer_v6: str | None = None


@dataclass(frozen=True, slots=True)
class SwitchView:
    name: str
    chassis_id: str
    layer: int | None
    role: str | None
    state: SwitchState
    reason: Reason | None
    asn: int | None
    loopback_v4: str | None
    loopback_v6: str | None
    subnet_v4: str | None
    subnet_v6: str | None
    configuration: Configuration
    ports: tuple[PortView, ...]
    drained: bool
    agent_version: str | None = None
    sonic_version: str | None = None
    hash_seed: int | None = None
    site_revision: Counter | None = None  # the last one that it has applied
    bgp_manager: Manager | None = None


@dataclass(frozen=True)
class FabricView:
    switches: tuple[SwitchView, ...]
    local: SwitchView
    settings: Settings | None
    leases: tuple[Lease, ...]
    removed: tuple[Tombstone, ...] = ()


@dataclass(frozen=True)
class VoterView:
    name: str
    chassis_id: str
    reachable: bool
    leader: bool


@dataclass(frozen=True)
class Finding:
    switch: str
    port: str | None
    code: str
    message: str


@dataclass(frozen=True)
class StatusView:
    healthy: bool
    fabric_id: str | None
    epoch: Counter | None
    switches: int
    switches_ready: int
    leader: str | None
    voters: tuple[VoterView, ...]
    quorum_margin: Signed | None  # how many more voters may fail; negative without a quorum
    problems: tuple[Finding, ...]
    warnings: tuple[Finding, ...]
    site_revision: Counter | None = None


@dataclass(frozen=True)
class SwitchRelease:
    name: str
    chassis_id: str
    reachable: bool  # if not, the rest is what was last heard
    agent_version: str | None
    sonic_version: str | None
    level: int | None  # the highest feature level that it supports


@dataclass(frozen=True)
class UpgradeStatus:
    level: int | None  # the fabric's, once it is founded
    supported_level: int | None  # the highest that all its switches support, if all can be reached
    switches: tuple[SwitchRelease, ...]


@dataclass(frozen=True)
class GetUpgradeStatus:
    pass


@dataclass(frozen=True)
class GetStatus:
    pass


@dataclass(frozen=True)
class GetFabric:
    pass


@dataclass(frozen=True)
class GetSwitch:
    switch: str  # a hostname or a chassis id; empty for the one that is asked
