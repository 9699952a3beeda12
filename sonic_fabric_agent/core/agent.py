"""One switch's agent. Events go in, and one batch of outputs comes back; its caller does all the I/O.

A cycle has two halves. `decide` works out what to store and configure. The caller stores it, writes the rows, and
hands the result to `conclude`, which tells the neighbours. So nothing is said or done that a power cut could undo.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import inf
from random import Random

from .allocator.membership import barred
from .allocator.raft import Raft
from .allocator.voter import Voter
from .decision import STEPS
from .decision.conversion import can_bfd
from .decision.cycle import Cycle, PortContext
from .decision.policies import outward
from .decision.status import port_records, switch_state
from .decision.view import AgentView
from .gossip.neighbour import Neighbour
from .gossip.packing import PACKING_LEVEL, Packer
from .gossip.protocol import Gossip
from .gossip.relay import Relay
from .model.config import LocalConfig
from .model.entries import LedgerEntry
from .model.intent import ApplyResult
from .model.levels import Release
from .model.local_state import Amendment, BeginEpoch, LocalState, Suppose, amended
from .model.messages import Hello, Packet, PeerMessage
from .model.observation import Observation
from .model.reasons import ReasonCode, Waiting
from .model.records import Reason, RowsState, SwitchRecord, SwitchState
from .model.site import NO_SITE, Role
from .model.site_rules import is_top_spine
from .model.storage import Codec
from .model.types import updated
from .topology.lldp import LldpHistory, update_histories

HELLO_TIMEOUT = 20.0


@dataclass(frozen=True)
class Outputs:
    """All that the caller has to do."""

    messages: list[tuple[int, PeerMessage]]  # to send, each on its session
    dropped: list[int]  # sessions to close
    packets: list[Packet]  # calls to answer, and replies to its own
    next_cycle: float
    next_tick: float


class Agent:
    def __init__(self, state: LocalState, release: Release, raft: Raft, codec: Codec, rng: Random) -> None:
        self._state = state
        self._release = release
        self._rng = rng
        self._boot = rng.getrandbits(63)
        self._gossip = Gossip(state.chassis_id, state.entries, codec)
        self._packer = Packer(codec)
        self._relay = Relay(self._boot, self._gossip)
        self._voter = Voter(raft, codec, self._gossip, self._relay, release.level)
        self._record = SwitchRecord(
            state.chassis_id, self._boot, 0, state.chassis_id, level=release.level, agent_version=release.version
        )
        self._graph = self._gossip.table.graph(self._record)
        self._last_cycle: Cycle | None = None
        self._next_cycle = -inf
        self._amendments: list[Amendment] = []
        self._dropped: list[int] = []
        self._ungreeted: dict[int, tuple[str, float]] = {}
        self._histories: dict[str, LldpHistory] = {}
        self._was_ready = False
        self._begun_here: str | None = None  # the Raft group that an operator started in this run
        self._renewed_for: str | None = None

    # What it knows

    @property
    def record(self) -> SwitchRecord:
        return self._record

    @property
    def view(self) -> AgentView:
        gossip, voter = self._gossip, self._voter
        known = self._record, gossip.ledger, gossip.table, self._graph, tuple(gossip.neighbours.values())
        return AgentView(*known, self._last_cycle, voter.raft.voter_id, voter.may_propose)

    @property
    def pace(self) -> float:
        """The least time between cycles."""
        return self._gossip.pace

    def wants_cycle(self, now: float) -> bool:
        return now >= self._next_cycle

    def preview(self, config: LocalConfig, amendments: Sequence[Amendment]) -> Cycle:
        """The last cycle as it would have gone with these. Nothing is kept of it."""
        last = self._last_cycle
        assert last
        return self._run_steps(last.now, last.observed, config, last.has_key, amendments, Random(0))

    # From the streams

    def opened(self, session: int, port: str, now: float) -> None:
        self._ungreeted[session] = port, now + HELLO_TIMEOUT
        hello = Hello(self._state.chassis_id, self._boot, self._record.name, port, self._release.level)
        self._gossip.send(session, hello)
        self._next_cycle = min(self._next_cycle, now + HELLO_TIMEOUT)
        self.dial_failed(port, wrong_key=False)

    def closed(self, session: int) -> None:
        self._ungreeted.pop(session, None)
        if self._gossip.neighbours.pop(session, None):
            self.wake()

    def dial_failed(self, port: str, wrong_key: bool) -> None:
        if (history := self._histories.get(port)) and history.wrong_key != wrong_key:
            history.wrong_key = wrong_key
            self.wake()

    def received(self, session: int, message: PeerMessage, now: float) -> None:
        body, gossip = message.body, self._gossip
        if isinstance(body, Hello) and session in self._ungreeted:
            gossip.neighbours[session] = Neighbour(session, self._ungreeted.pop(session)[0], body)
            self.wake()
        neighbour = gossip.neighbours.get(session)
        if neighbour is None:
            return
        before = gossip.standing(neighbour), gossip.is_forked(neighbour)
        neighbour.position = message.position
        if before != (gossip.standing(neighbour), gossip.is_forked(neighbour)):
            self.wake()
        if isinstance(body, Packet):
            if self._relay.takes(neighbour, body):
                self._relay.route(body)
        elif body is not None and not isinstance(body, Hello) and gossip.receive(neighbour, body, now):
            self.wake()

    def heard_dhcp_client(self, port: str, mac: str | None) -> None:
        if (history := self._histories.get(port)) and (history.has_asked, history.dhcp_client) != (True, mac):
            history.has_asked, history.dhcp_client = True, mac
            self.wake()

    # From operators

    def amend(self, amendment: Amendment) -> None:
        """The next cycle makes it, unless its state cannot be stored."""
        self._amendments.append(amendment)
        self.wake()

    def propose(self, entry: LedgerEntry) -> None:
        self._voter.propose(entry)

    def send(self, packet: Packet, *, to_removed: bool = False) -> None:
        self._relay.route(packet, to_removed=to_removed)

    # Work

    def wake(self) -> None:
        """Something that a cycle reads has changed."""
        self._next_cycle = -inf

    def decide(self, now: float, observed: Observation, config: LocalConfig, has_key: bool) -> Cycle:
        gossip, chassis_id = self._gossip, self._state.chassis_id
        if observed.mac not in (None, self._state.mac, self._renewed_for):
            self._renewed_for = observed.mac
            self._voter.raft.renew(chassis_id)  # the folder may be a copy of a live voter's
        self._histories = update_histories(self._histories, observed.ports, now)
        gossip.barred = barred(gossip.table, self._graph, gossip.ledger)
        removed = self._state.removal or (gossip.ledger and chassis_id in gossip.ledger.removed)
        declared_top = is_top_spine((self._state.site or NO_SITE).switches)
        self._record = updated(
            self._record,
            name=observed.hostname,
            top_spine=config.is_top_spine(declared_top) and not removed,
            once_top_spine=self._state.once_top_spine,
            top_spine_count=config.top_spine_count,
            neighbours=tuple(sorted({neighbour.hello.boot for neighbour in gossip.members()})),
        )
        self._graph = gossip.table.graph(self._record)
        amendments, self._amendments = self._amendments, []
        cycle = self._run_steps(now, observed, config, has_key, amendments, self._rng)
        for epoch in (amendment.entry for amendment in amendments if isinstance(amendment, BeginEpoch)):
            self._begun_here = epoch.group
            cycle.remember(entries=(epoch,))  # in place of the ledger that the steps have worked from
        return cycle

    def conclude(self, cycle: Cycle, result: ApplyResult) -> None:
        """Finish a cycle whose `local_state` is on disk."""
        gossip = self._gossip
        has_new_site = cycle.local_state.site != self._state.site  # the graph was drawn by the old one's flag
        self._state, self._last_cycle = cycle.local_state, cycle
        before, entries = gossip.position, cycle.local_state.entries
        if entries and (before is None or entries[0].group != before.group):
            gossip.adopt(entries)
        self._resume_voter(cycle)
        self._record = self._record_after(cycle, result)
        self._was_ready |= self._record.state is SwitchState.READY
        if cycle.owns_identity:
            may_pack = gossip.ledger is not None and gossip.ledger.level >= PACKING_LEVEL
            gossip.publish(self._packer.packed(self._record) if may_pack else self._record, cycle.now)
        gossip.flush(self._boot, self._graph, cycle.now)
        for session, (_, deadline) in list(self._ungreeted.items()):
            if cycle.passed(deadline):
                self._dropped.append(session)
                self.closed(session)
        self._next_cycle = -inf if gossip.position != before or has_new_site else cycle.wake_at

    def tick(self, now: float) -> None:
        """The cheap work between cycles: Raft, and keepalives."""
        gossip, voter, record = self._gossip, self._voter, self._record
        if self._relay.raft_packets or now >= voter.next_tick:
            before = gossip.position, voter.error is None, voter.corrupt
            voter.tick(now)
            told = record.raft_status, record.journal_size, record.unserved, *before
            after = gossip.position, voter.error is None, voter.corrupt
            if told != (voter.raft_status, voter.raft.journal_size, voter.unserved, *after):
                self.wake()
        if now >= gossip.next_flush and self._next_cycle > now:
            gossip.flush(self._boot, self._graph, now)

    def take_outputs(self) -> Outputs:
        gossip, relay = self._gossip, self._relay
        flush = gossip.next_flush if gossip.next_flush < self._next_cycle else inf  # a cycle flushes too
        next_tick = -inf if relay.raft_packets else min(self._voter.next_tick, flush)
        outputs = Outputs(gossip.outbox, self._dropped, relay.delivered, self._next_cycle, next_tick)
        gossip.outbox, self._dropped, relay.delivered = [], [], []
        return outputs

    def _run_steps(
        self,
        now: float,
        observed: Observation,
        config: LocalConfig,
        has_key: bool,
        amendments: Sequence[Amendment],
        rng: Random,
    ) -> Cycle:
        gossip, state = self._gossip, reduce(amended, amendments, self._state)
        links = {link.port: link for link in state.links}
        streams: dict[str, list[Neighbour]] = {}
        for neighbour in gossip.neighbours.values():
            streams.setdefault(neighbour.port, []).append(neighbour)
        cycle = Cycle(
            now=now,
            rng=rng,
            local_config=config,
            has_key=has_key,
            observed=observed,
            local_state=state,
            amendments=amendments,
            release=self._release,
            boot=self._boot,
            voter_id=self._voter.raft.voter_id,
            table=gossip.table,
            graph=self._graph,
            ledger=next((each.ledger for each in amendments if isinstance(each, Suppose)), gossip.ledger),
            synced=gossip.synced,
            standing=gossip.standing,
            ports=[
                PortContext(port, links.get(port.name), self._histories.get(port.name), streams.get(port.name, []))
                for port in observed.ports
            ],
            earlier_timers=self._last_cycle.timers if self._last_cycle else {},
        )
        for step in STEPS:
            try:
                cycle.results[step.__name__] = step(cycle)
            except Waiting as waiting:
                cycle.results[step.__name__] = waiting.with_traceback(None)
        return cycle

    def _record_after(self, cycle: Cycle, result: ApplyResult) -> SwitchRecord:
        voter, position, config = self._voter, self._gossip.position, cycle.local_config
        if voter.error and not result.obstacle:
            result = replace(result, obstacle=ReasonCode.DISK_ERROR(error=voter.error.strerror or voter.error))
        ports = port_records(cycle, result)
        state, reason = switch_state(cycle, ports, result, self._ledger_trouble(), self._was_ready)
        revision = cycle.site.revision or None
        is_applied = result.configuration.state is RowsState.APPLIED and not (
            cycle.has_settings_due or result.has_writes_due
        )
        return replace(
            self._record,
            listed=ports,
            layer=cycle.layer,
            state=state,
            reason=reason,
            warnings=(*cycle.warnings, *result.warnings),
            configuration=result.configuration,
            fabric_id=position.fabric_id if position else None,
            group=position.group if position else None,
            adjacent_fabrics=self._gossip.adjacent_fabrics(),
            subnet_length=None if cycle.observed.unsupported else cycle.subnet_length,
            lease=self._state.lease,
            voter_id=voter.raft.voter_id,
            journal_size=voter.raft.journal_size,
            raft_status=voter.raft_status,
            unserved=voter.unserved,
            round=self._state.round,
            endorses=self._state.endorses,
            drained=cycle.observed.drained
            or (config.drained and result.configuration.managed and bool(self._state.lease)),
            default_routes=cycle.observed.default_routes if cycle.ports_declared(Role.EDGE) else (),
            sonic_version=cycle.observed.sonic_version,
            in_use=cycle.in_use,
            hash_seed=cycle.observed.hash_seed,
            site_read=revision,
            site_revision=revision if is_applied else self._record.site_revision,
            known_as=None if self._state.known_as == self._record.name else self._state.known_as,
            edits=self._state.edits,
            own_rules=config.rules,
            own_top_spine=config.own_top_spine,
            bgp_manager=cycle.observed.bgp_manager,
            can_bfd=can_bfd(cycle),
            scope=self._state.scope if outward(cycle) else None,
        )

    def _ledger_trouble(self) -> Reason | None:
        if forked := next(filter(self._gossip.is_forked, self._gossip.members()), None):
            return ReasonCode.LEDGER_FORK(there=forked.hello.name)
        return ReasonCode.LEDGER_CORRUPT(error=self._voter.corrupt) if self._voter.corrupt else None

    def _resume_voter(self, cycle: Cycle) -> None:
        raft, gossip, state = self._voter.raft, self._gossip, self._state
        earlier = gossip.table.records.get(state.chassis_id)
        went_back = earlier and earlier.voter_id == raft.voter_id and earlier.journal_size > raft.journal_size
        if cycle.owns_identity and went_back:
            raft.renew(state.chassis_id)  # the journal was put back from an older copy, and forgot its promises
        alone = not gossip.neighbours and not any(link.to_switch for link in state.links)
        group = state.entries[0].group if state.entries else None
        stored = state.entries[-1].index + 1 if gossip.position and gossip.position.group == group else 0
        # Only a neighbour can tell of a twin or of a newer journal. Neither can exist in a group that is brand new.
        sure = gossip.synced or alone or group == self._begun_here
        self._voter.resume(self._graph if cycle.owns_identity and stored and sure else None, stored, state.partial)
