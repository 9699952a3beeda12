"""The working state of one cycle."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from random import Random
from typing import Any

from ..api.between_agents import Unsupported
from ..gossip.neighbour import Neighbour, Standing
from ..gossip.table import Table
from ..model.addressing import bgp_peers
from ..model.config import LocalConfig
from ..model.ledger import Ledger
from ..model.levels import Release
from ..model.local_state import Amendment, LocalState, Suppose
from ..model.observation import Observation, Port
from ..model.probes import Probing
from ..model.reasons import ReasonCode, Waiting
from ..model.records import Link, Peer, PortRecord, PortState, Reason, SwitchRecord, SwitchState, describe
from ..model.site import NO_SITE, PortRule, Role, Site
from ..model.site_rules import is_top_spine
from ..model.types import Manager, updated
from ..topology.graph import Graph
from ..topology.lldp import LldpHistory


@dataclass(slots=True)
class PortContext:
    observed: Port
    link: Link | None
    history: LldpHistory | None
    streams: list[Neighbour]
    far: SwitchRecord | None = None  # set while the link is live
    unlinked_peer: Peer | None = None
    reason: Reason | None = None
    held: bool = False
    wants_turn: bool = False
    probing: Probing | None = None
    loss: int = 0

    @property
    def name(self) -> str:
        return self.observed.name

    @property
    def far_port(self) -> PortRecord | None:
        return self.far.port_named(self.link.peer.port) if self.far and self.link else None

    @property
    def is_held_there(self) -> bool:
        if self.far and self.far.state is SwitchState.HELD:
            return True
        if (far_port := self.far_port) and far_port.state is PortState.HELD:
            # Two ends must not hold each other for good.
            return far_port.reason is not None and not far_port.says(ReasonCode.FAR_END_HELD.code)
        return far_port is not None and far_port.state is PortState.EXCLUDED


@dataclass
class Cycle:
    now: float
    rng: Random
    local_config: LocalConfig
    has_key: bool
    observed: Observation
    local_state: LocalState
    amendments: Sequence[Amendment]
    release: Release
    boot: int
    voter_id: str
    table: Table
    graph: Graph
    ledger: Ledger | None
    synced: bool
    standing: Callable[[Neighbour], Standing]
    ports: list[PortContext]
    earlier_timers: dict[object, float]

    owns_identity: bool = True  # no other switch has a better claim to the chassis id
    rules: Mapping[str, PortRule] = field(default_factory=dict)  # by port, for those of which anything is declared
    unsupported: list[Unsupported] = field(default_factory=list)
    watches_swss: bool = False
    has_settings_due: bool = False  # a port's declared value waits to be written
    subnet_length: int | None = None
    layer: int | None = None
    manager: Manager = Manager.BGPCFGD  # the one that the rows are for
    dial: dict[str, str | None] = field(default_factory=dict)  # port -> a MAC that hints at the far address
    listen: set[str] = field(default_factory=set)  # ports that are dialled only in case LLDP misleads
    in_use: tuple[str, ...] = ()
    results: dict[str, str | Waiting] = field(default_factory=dict)
    warnings: list[Reason] = field(default_factory=list)
    timers: dict[object, float] = field(default_factory=dict)
    wake_at: float = inf

    @property
    def excluded(self) -> frozenset[str]:
        declared = (port for port, rule in self.rules.items() if rule.role is Role.EXCLUDED)
        return self.local_config.exclude_ports.union(declared, (each.port for each in self.local_state.released))

    @property
    def drained_ports(self) -> frozenset[str]:
        return self.local_config.drained_ports.union(self.observed.auto_drained)

    @property
    def site(self) -> Site:
        """With only the entries that concern this switch."""
        return self.local_state.site or NO_SITE

    @property
    def top_spine(self) -> bool:
        return self.local_config.is_top_spine(is_top_spine(self.site.switches))

    @property
    def swss_run(self) -> str:
        """Empty unless swss is known to be running."""
        return self.observed.swss.run if self.observed.swss else ""

    @property
    def is_preview(self) -> bool:
        """Whether it only supposes another site."""
        return any(isinstance(each, Suppose) for each in self.amendments)

    def role(self, port: str) -> Role:
        return self.rules[port].use[0] if port in self.rules else Role.AUTO

    def ports_declared(self, *roles: Role) -> set[str]:
        return {port for port, rule in self.rules.items() if rule.role in roles}

    @property
    def outdated(self) -> bool:
        """Whether the ledger or the stored state is of a later release, so that the lease and links must stand."""
        return self.local_state.partial or (self.ledger is not None and self.ledger.is_beyond(self.release.level))

    def is_removed(self, chassis_id: str | None) -> bool:
        told = chassis_id == self.local_state.chassis_id and self.local_state.removal is not None
        return told or (self.ledger is not None and chassis_id in self.ledger.removed)

    def remember(self, **values: Any) -> None:
        self.local_state = updated(self.local_state, **values)

    def passed(self, moment: float) -> bool:
        """Whether `moment` has come. If not, a cycle is taken when it does."""
        if self.now < moment:
            self.wake_at = min(self.wake_at, moment)
        return self.now >= moment

    def lasted(self, condition: object, seconds: float) -> bool:
        """Whether every cycle for this long has asked about `condition`."""
        self.timers[condition] = self.earlier_timers.get(condition, self.now)
        return self.passed(self.timers[condition] + seconds)

    def reachable(self, chassis_id: str | None) -> SwitchRecord | None:
        record = self.table.records.get(chassis_id or "")
        return record if record and record.boot in self.graph else None

    def last_heard(self, link: Link) -> PortRecord | None:
        """The far end of a link, even while its agent is away."""
        far = self.table.records.get(str(link.peer.chassis_id)) if link.to_switch else None
        return far.port_named(link.peer.port) if far else None

    def others(self) -> list[SwitchRecord]:
        return [record for boot, record in self.table.by_boot.items() if boot in self.graph and boot != self.boot]

    def missing_sessions(self, link: Link) -> list[str]:
        return [peer for _, peer in bgp_peers(link) if peer not in self.observed.established]

    def working(self, port: PortContext) -> bool:
        """Whether BGP runs over the port's link, which proves the cable whatever anybody says."""
        return bool(
            port.observed.up
            and port.link
            and any(peer in self.observed.established for _, peer in bgp_peers(port.link))
        )

    def why(self, port: PortContext, why: ReasonCode, /, **facts: object) -> Reason:
        """A reason that names both ends of the port's cable."""
        peer = port.unlinked_peer or (port.link.peer if port.link else None)
        there = describe(peer) if peer else "an unknown neighbour"
        return why(**{"here": f"{self.observed.hostname}:{port.name}", "there": there, **facts})

    def flag(self, port: PortContext, why: ReasonCode, /, *, held: bool, **facts: object) -> None:
        port.reason, port.held = self.why(port, why, **facts), held
