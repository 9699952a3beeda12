"""One switch's agent. Events go in, and decisions and messages come out; its caller does all the I/O.

A cycle has two halves. `decide` works out what to store and configure. The caller stores it, writes the rows, and
hands the outcome to `conclude`, which tells the neighbours. So nothing is said or done that a power cut could undo.
"""

from collections.abc import Callable
from dataclasses import replace
from math import inf
from random import Random

from .allocator.raft import Raft
from .allocator.voter import Codec, Voter
from .decision import STEPS
from .decision.cycle import Cycle, PortContext
from .decision.status import port_records, switch_state
from .gossip.protocol import Gossip, Neighbour
from .gossip.relay import Relay
from .model.config import LocalConfig
from .model.intent import ApplyResult
from .model.ledger import LedgerEntry, foreign
from .model.local_state import LocalState
from .model.messages import Hello, Packet, PeerMessage, Update
from .model.observation import Observation
from .model.reasons import Waiting
from .model.records import SwitchRecord, SwitchState
from .model.types import MAX_PORTS
from .topology.lldp import LldpHistory, update_histories

HELLO_TIMEOUT = 20.0


class Agent:
    def __init__(self, local_state: LocalState, raft: Raft, codec: Codec, rng: Random) -> None:
        self.local_state = local_state
        self.boot = rng.getrandbits(63)
        self.gossip = Gossip(local_state.chassis_id, local_state.entries)
        self.relay = Relay(self.boot, self.gossip, rng)
        self.voter = Voter(raft, codec, self.gossip, self.relay)
        self.record = SwitchRecord(local_state.chassis_id, self.boot, 0, local_state.chassis_id)
        self.graph = self.gossip.table.graph(self.record)
        self.last_cycle: Cycle | None = None
        self.new_epoch: LedgerEntry | None = None  # an operator's founding or recovery, until it is stored
        self.amendments: list[Callable[[LocalState], LocalState]] = []  # an operator's, for the next cycle
        self.to_drop: list[int] = []  # sessions for the caller to close
        self.next_cycle = -inf
        self.rng = rng
        self._ungreeted: dict[int, tuple[str, float]] = {}
        self._histories: dict[str, LldpHistory] = {}
        self._was_ready = False
        self._begun_here: str | None = None  # the Raft group that an operator started in this run

    def wake(self) -> None:
        self.next_cycle = -inf

    def opened(self, session: int, port: str, now: float) -> None:
        self._ungreeted[session] = port, now + HELLO_TIMEOUT
        self.gossip.send(session, Hello(self.local_state.chassis_id, self.boot, self.record.name, port))
        self.next_cycle = min(self.next_cycle, now + HELLO_TIMEOUT)
        self.dial_failed(port, wrong_key=False)

    def closed(self, session: int) -> None:
        self._ungreeted.pop(session, None)
        if self.gossip.neighbours.pop(session, None):
            self.wake()

    def dial_failed(self, port: str, wrong_key: bool) -> None:
        if (history := self._histories.get(port)) and history.wrong_key != wrong_key:
            history.wrong_key = wrong_key
            self.wake()

    def received(self, session: int, message: PeerMessage, now: float) -> None:
        """Take a message. Raises ValueError if no sound agent would have sent it."""
        body, gossip = message.body, self.gossip
        if isinstance(body, Hello) and session in self._ungreeted:
            gossip.neighbours[session] = Neighbour(session, self._ungreeted.pop(session)[0], body)
            self.wake()
        neighbour = gossip.neighbours.get(session)
        if neighbour is None:
            return
        if foreign(gossip.position, neighbour.position) != foreign(gossip.position, message.position):
            self.wake()
        neighbour.position = message.position
        if isinstance(body, Packet):
            self.relay.route(body)
        elif body is not None and not isinstance(body, Hello):
            if isinstance(body, Update) and any(len(record.ports) > MAX_PORTS for record in body.records):
                raise ValueError(f"a record has more than {MAX_PORTS} ports")
            if gossip.receive(neighbour, body, now):
                self.wake()

    def decide(self, now: float, observed: Observation, local_config: LocalConfig, has_key: bool) -> Cycle:
        gossip = self.gossip
        self._histories = update_histories(self._histories, observed.ports, now)
        self.record = replace(
            self.record,
            name=observed.hostname,
            top_spine=local_config.top_spine
            and not (gossip.ledger and self.local_state.chassis_id in gossip.ledger.removed),
            once_top_spine=self.local_state.once_top_spine,
            top_spine_count=local_config.top_spine_count,
            neighbours=tuple(sorted({neighbour.hello.boot for neighbour in gossip.members()})),
        )
        self.graph = gossip.table.graph(self.record)
        local_state = self.local_state
        while self.amendments:
            local_state = self.amendments.pop(0)(local_state)
        links = {link.port: link for link in local_state.links}
        streams: dict[str, list[Neighbour]] = {}
        for neighbour in gossip.neighbours.values():
            streams.setdefault(neighbour.port, []).append(neighbour)
        cycle = Cycle(
            now=now,
            rng=self.rng,
            local_config=local_config,
            has_key=has_key,
            observed=observed,
            local_state=local_state,
            boot=self.boot,
            voter_id=self.voter.raft.voter_id,
            table=gossip.table,
            graph=self.graph,
            ledger=gossip.ledger,
            synced=gossip.synced,
            ports=[
                PortContext(port, links.get(port.name), self._histories.get(port.name), streams.get(port.name, []))
                for port in observed.ports
            ],
            earlier_timers=self.last_cycle.timers if self.last_cycle else {},
        )
        for step in STEPS:
            try:
                cycle.results[step.__name__] = step(cycle)
            except Waiting as waiting:
                cycle.results[step.__name__] = waiting.with_traceback(None)
        if self.new_epoch:
            cycle.remember(entries=(self.new_epoch,))
        return cycle

    def conclude(self, cycle: Cycle, result: ApplyResult) -> None:
        """Finish a cycle whose `memory` is on disk."""
        gossip = self.gossip
        if self.new_epoch:
            self._begun_here = self.new_epoch.group
        self.local_state, self.last_cycle, self.new_epoch = cycle.local_state, cycle, None
        before = gossip.position
        if self.local_state.entries and (before is None or self.local_state.entries[0].group != before.group):
            gossip.adopt(self.local_state.entries)
        self._resume_voter(cycle)

        ports = port_records(cycle, result)
        state, reason = switch_state(cycle, ports, result, self._was_ready)
        self._was_ready |= state is SwitchState.READY
        position, voter = gossip.position, self.voter
        self.record = replace(
            self.record,
            ports=ports,
            layer=cycle.layer,
            state=state,
            reason=reason,
            warnings=(*cycle.warnings, *result.warnings),
            configuration=result.configuration,
            fabric_id=position.fabric_id if position else None,
            group=position.group if position else None,
            adjacent_fabrics=gossip.adjacent_fabrics(),
            subnet_length=None if cycle.observed.unsupported else cycle.subnet_length,
            lease=self.local_state.lease,
            voter_id=voter.raft.voter_id,
            journal_size=voter.raft.journal_size,
            raft_status=voter.raft_status,
            unserved=voter.unserved,
            round=self.local_state.round,
            endorses=self.local_state.endorses,
            drained=cycle.observed.drained,
        )
        if cycle.owns_identity:
            gossip.publish(self.record)
        gossip.flush(self.boot, self.graph, cycle.now)

        for session, (_, deadline) in list(self._ungreeted.items()):
            if cycle.passed(deadline):
                self.to_drop.append(session)
                self.closed(session)
        self.next_cycle = -inf if position != before else cycle.wake_at

    def tick(self, now: float) -> None:
        """The cheap work between cycles: Raft, and keepalives."""
        gossip, voter = self.gossip, self.voter
        self.relay.now = now
        if self.relay.raft_packets or now >= voter.next_tick:
            position, error = gossip.position, voter.error
            voter.tick(now)
            told = self.record.raft_status, self.record.journal_size, self.record.unserved, position, error is None
            if told != (
                voter.raft_status,
                voter.raft.journal_size,
                voter.unserved,
                gossip.position,
                voter.error is None,
            ):
                self.wake()
        if now >= gossip.next_flush and self.next_cycle > now:
            gossip.flush(self.boot, self.graph, now)

    @property
    def next_tick(self) -> float:
        flush = self.gossip.next_flush if self.gossip.next_flush < self.next_cycle else inf  # a cycle flushes too
        return -inf if self.relay.raft_packets else min(self.voter.next_tick, flush)

    def _resume_voter(self, cycle: Cycle) -> None:
        raft, gossip = self.voter.raft, self.gossip
        earlier = gossip.table.records.get(self.local_state.chassis_id)
        if (
            cycle.owns_identity
            and earlier
            and earlier.voter_id == raft.voter_id
            and earlier.journal_size > raft.journal_size
        ):
            raft.renew(
                self.local_state.chassis_id
            )  # the journal was put back from an older copy, and forgot its promises
        alone = not gossip.neighbours and not any(link.to_switch for link in self.local_state.links)
        group = self.local_state.entries[0].group if self.local_state.entries else None
        stored = gossip.position is not None and gossip.position.group == group
        # Only a neighbour can tell of a twin or of a newer journal. Neither can exist in a group that is brand new.
        sure = gossip.synced or alone or group == self._begun_here
        self.voter.resume(self.graph if cycle.owns_identity and stored and sure else None)
