"""One switch's agent. Events go in, and decisions and messages come out; its caller does all the I/O.

A turn has two halves. `decide` works out what to store and configure. The caller stores it, writes the rows, and
hands the outcome to `conclude`, which tells the neighbours. So nothing is said or done that a power cut could undo.
"""

from collections.abc import Callable
from dataclasses import replace
from math import inf
from random import Random

from .facts import LocalSettings, Memory, Observation, Outcome
from .gossip import Gossip, Neighbour
from .ledger import Change, foreign
from .messages import Hello, Packet, PeerMessage, Update
from .model import SwitchRecord, SwitchState
from .raft import Raft
from .reasons import Waiting
from .relay import Relay
from .sightings import Sighting, update_sightings
from .steps import STEPS
from .steps.ready import port_records, switch_state
from .steps.turn import PortTurn, Turn
from .values import MAX_PORTS
from .voter import Codec, Voter

HELLO_TIMEOUT = 20.0


class Agent:
    def __init__(self, memory: Memory, raft: Raft, codec: Codec, rng: Random) -> None:
        self.memory = memory
        self.boot = rng.getrandbits(63)
        self.gossip = Gossip(memory.chassis_id, memory.changes)
        self.relay = Relay(self.boot, self.gossip, rng)
        self.voter = Voter(raft, codec, self.gossip, self.relay)
        self.record = SwitchRecord(memory.chassis_id, self.boot, 0, memory.chassis_id)
        self.graph = self.gossip.table.graph(self.record)
        self.last_turn: Turn | None = None
        self.new_epoch: Change | None = None  # an operator's founding or recovery, until it is stored
        self.amendments: list[Callable[[Memory], Memory]] = []  # an operator's, for the next turn
        self.to_drop: list[int] = []  # sessions for the caller to close
        self.next_turn = -inf
        self.rng = rng
        self._ungreeted: dict[int, tuple[str, float]] = {}
        self._sightings: dict[str, Sighting] = {}
        self._was_ready = False
        self._begun_here: str | None = None  # the Raft group that an operator started in this run

    def wake(self) -> None:
        self.next_turn = -inf

    def opened(self, session: int, port: str, now: float) -> None:
        self._ungreeted[session] = port, now + HELLO_TIMEOUT
        self.gossip.send(session, Hello(self.memory.chassis_id, self.boot, self.record.name, port))
        self.next_turn = min(self.next_turn, now + HELLO_TIMEOUT)
        self.dial_failed(port, wrong_key=False)

    def closed(self, session: int) -> None:
        self._ungreeted.pop(session, None)
        if self.gossip.neighbours.pop(session, None):
            self.wake()

    def dial_failed(self, port: str, wrong_key: bool) -> None:
        if (sighting := self._sightings.get(port)) and sighting.wrong_key != wrong_key:
            sighting.wrong_key = wrong_key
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

    def decide(self, now: float, seen: Observation, local: LocalSettings, has_key: bool) -> Turn:
        gossip = self.gossip
        self._sightings = update_sightings(self._sightings, seen.ports, now)
        self.record = replace(
            self.record,
            name=seen.hostname,
            top_spine=local.top_spine and not (gossip.ledger and self.memory.chassis_id in gossip.ledger.removed),
            once_top_spine=self.memory.once_top_spine,
            top_spine_count=local.top_spine_count,
            neighbours=tuple(sorted({neighbour.hello.boot for neighbour in gossip.members()})),
        )
        self.graph = gossip.table.graph(self.record)
        memory = self.memory
        while self.amendments:
            memory = self.amendments.pop(0)(memory)
        links = {link.port: link for link in memory.links}
        streams: dict[str, list[Neighbour]] = {}
        for neighbour in gossip.neighbours.values():
            streams.setdefault(neighbour.port, []).append(neighbour)
        turn = Turn(
            now=now,
            rng=self.rng,
            local=local,
            has_key=has_key,
            seen=seen,
            memory=memory,
            boot=self.boot,
            voter_id=self.voter.raft.voter_id,
            table=gossip.table,
            graph=self.graph,
            ledger=gossip.ledger,
            synced=gossip.synced,
            ports=[
                PortTurn(port, links.get(port.name), self._sightings.get(port.name), streams.get(port.name, []))
                for port in seen.ports
            ],
            earlier_timers=self.last_turn.timers if self.last_turn else {},
        )
        for step in STEPS:
            try:
                turn.results[step.__name__] = step(turn)
            except Waiting as waiting:
                turn.results[step.__name__] = waiting.with_traceback(None)
        if self.new_epoch:
            turn.remember(changes=(self.new_epoch,))
        return turn

    def conclude(self, turn: Turn, outcome: Outcome) -> None:
        """Finish a turn whose `memory` is on disk."""
        gossip = self.gossip
        if self.new_epoch:
            self._begun_here = self.new_epoch.group
        self.memory, self.last_turn, self.new_epoch = turn.memory, turn, None
        before = gossip.position
        if self.memory.changes and (before is None or self.memory.changes[0].group != before.group):
            gossip.adopt(self.memory.changes)
        self._resume_voter(turn)

        ports = port_records(turn, outcome)
        state, reason = switch_state(turn, ports, outcome, self._was_ready)
        self._was_ready |= state is SwitchState.READY
        position, voter = gossip.position, self.voter
        self.record = replace(
            self.record,
            ports=ports,
            layer=turn.layer,
            state=state,
            reason=reason,
            warnings=(*turn.warnings, *outcome.warnings),
            configuration=outcome.configuration,
            fabric_id=position.fabric_id if position else None,
            group=position.group if position else None,
            borders=gossip.borders(),
            subnet_length=None if turn.seen.unsupported else turn.subnet_length,
            lease=self.memory.lease,
            voter_id=voter.raft.voter_id,
            journal_size=voter.raft.journal_size,
            seat=voter.seat,
            unserved=voter.unserved,
            round=self.memory.round,
            endorses=self.memory.endorses,
            drained=turn.seen.drained,
        )
        if turn.rightful:
            gossip.publish(self.record)
        gossip.flush(self.boot, self.graph, turn.now)

        for session, (_, deadline) in list(self._ungreeted.items()):
            if turn.passed(deadline):
                self.to_drop.append(session)
                self.closed(session)
        self.next_turn = -inf if position != before else turn.wake_at

    def tick(self, now: float) -> None:
        """The cheap work between turns: Raft, and keepalives."""
        gossip, voter = self.gossip, self.voter
        self.relay.now = now
        if self.relay.raft_packets or now >= voter.next_tick:
            position, error = gossip.position, voter.error
            voter.tick(now)
            told = self.record.seat, self.record.journal_size, self.record.unserved, position, error is None
            if told != (voter.seat, voter.raft.journal_size, voter.unserved, gossip.position, voter.error is None):
                self.wake()
        if now >= gossip.next_flush and self.next_turn > now:
            gossip.flush(self.boot, self.graph, now)

    @property
    def next_tick(self) -> float:
        flush = self.gossip.next_flush if self.gossip.next_flush < self.next_turn else inf  # a turn flushes too
        return -inf if self.relay.raft_packets else min(self.voter.next_tick, flush)

    def _resume_voter(self, turn: Turn) -> None:
        raft, gossip = self.voter.raft, self.gossip
        earlier = gossip.table.records.get(self.memory.chassis_id)
        if turn.rightful and earlier and earlier.voter_id == raft.voter_id and earlier.journal_size > raft.journal_size:
            raft.renew(self.memory.chassis_id)  # the journal was put back from an older copy, and forgot its promises
        alone = not gossip.neighbours and not any(link.to_switch for link in self.memory.links)
        group = self.memory.changes[0].group if self.memory.changes else None
        stored = gossip.position is not None and gossip.position.group == group
        # Only a neighbour can tell of a twin or of a newer journal. Neither can exist in a group that is brand new.
        sure = gossip.synced or alone or group == self._begun_here
        self.voter.resume(self.graph if turn.rightful and stored and sure else None)
