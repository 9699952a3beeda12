"""The working state of one turn."""

from dataclasses import dataclass, field, replace
from math import inf
from random import Random
from typing import Any

from ..addressing import bgp_peers
from ..facts import LocalSettings, Memory, Observation, Port
from ..gossip import Neighbour
from ..graph import Graph
from ..ledger import Ledger
from ..model import Link, Peer, PortRecord, Reason, SwitchRecord, describe
from ..reasons import Waiting, Why
from ..sightings import Sighting
from ..table import Table


@dataclass(slots=True)
class PortTurn:
    port: Port
    link: Link | None
    sighting: Sighting | None
    streams: list[Neighbour]
    far: SwitchRecord | None = None  # set while the link is live
    stranger: Peer | None = None
    reason: Reason | None = None
    held: bool = False

    @property
    def far_port(self) -> PortRecord | None:
        return self.far.port.get(str(self.link.peer.port)) if self.far and self.link else None


@dataclass
class Turn:
    now: float
    rng: Random
    local: LocalSettings
    has_key: bool
    seen: Observation
    memory: Memory
    boot: int
    voter_id: str
    table: Table
    graph: Graph
    ledger: Ledger | None
    synced: bool
    ports: list[PortTurn]
    earlier_timers: dict[object, float]

    rightful: bool = True  # no other switch has a better claim to the chassis id
    subnet_length: int | None = None
    layer: int | None = None
    dial: dict[str, str | None] = field(default_factory=dict)  # port -> a MAC that hints at the far address
    results: dict[str, str | Waiting] = field(default_factory=dict)
    warnings: list[Reason] = field(default_factory=list)
    timers: dict[object, float] = field(default_factory=dict)
    wake_at: float = inf

    @property
    def excluded(self) -> frozenset[str]:
        return self.local.exclude_ports.union(entry.port for entry in self.memory.released)

    def is_removed(self, chassis_id: str | None) -> bool:
        return self.ledger is not None and chassis_id in self.ledger.removed

    def remember(self, **changes: Any) -> None:
        if any(getattr(self.memory, name) != value for name, value in changes.items()):
            self.memory = replace(self.memory, **changes)

    def passed(self, moment: float) -> bool:
        """Whether `moment` has come. If not, a turn is taken when it does."""
        if self.now < moment:
            self.wake_at = min(self.wake_at, moment)
        return self.now >= moment

    def lasted(self, condition: object, seconds: float) -> bool:
        """Whether every turn for this long has asked about `condition`."""
        self.timers[condition] = self.earlier_timers.get(condition, self.now)
        return self.passed(self.timers[condition] + seconds)

    def reachable(self, chassis_id: str | None) -> SwitchRecord | None:
        record = self.table.records.get(chassis_id or "")
        return record if record and record.boot in self.graph else None

    def others(self) -> list[SwitchRecord]:
        return [record for boot, record in self.table.by_boot.items() if boot in self.graph and boot != self.boot]

    def missing_sessions(self, link: Link) -> list[str]:
        return [peer for _, peer in bgp_peers(link) if peer not in self.seen.established]

    def working(self, at: PortTurn) -> bool:
        """Whether BGP runs over the port's link, which proves the cable whatever anybody says."""
        return bool(at.port.up and at.link and any(peer in self.seen.established for _, peer in bgp_peers(at.link)))

    def why(self, at: PortTurn, why: Why, **facts: object) -> Reason:
        """A reason that names both ends of the port's cable."""
        peer = at.stranger or (at.link.peer if at.link else None)
        there = describe(peer) if peer else "an unknown neighbour"
        return why(**{"here": f"{self.seen.hostname}:{at.port.name}", "there": there, **facts})

    def flag(self, at: PortTurn, why: Why, *, held: bool, **facts: object) -> None:
        at.reason, at.held = self.why(at, why, **facts), held
