"""This switch's part in the allocator: running its Raft node and, while it leads, granting leases."""

from collections import deque
from dataclasses import replace
from math import inf

from ..gossip.protocol import Gossip
from ..gossip.relay import Relay
from ..model.entries import LedgerEntry
from ..model.ledger import Ledger
from ..model.messages import Packet, RaftPacket
from ..model.objects import RETIRED, SITE, TURNS, Edit, delete, put
from ..model.reasons import ReasonCode
from ..model.records import Lease, RaftStatus, SwitchRecord, SwitchState
from ..model.site import Turns
from ..model.storage import Codec
from ..topology.graph import Graph
from .grants import grants, ipv6_changes, to_roll
from .membership import Move, find_leader, next_move
from .raft import Raft, chassis_of
from .reservations import has_let_go
from .rollout import ROLL_GAP, Rollout
from .site_edits import site_edits
from .turns import next_turns, still_down

VOTER_TIMEOUT = 60.0  # how long a voter may be away before another takes its seat
MAX_GRANTS = 2000  # in one entry, to stay within Raft's payload
COMPACTION_LEVEL = 2  # release 0.1 can take neither a journal nor a leader with a compacted log


class Voter:
    def __init__(self, raft: Raft, codec: Codec, gossip: Gossip, relay: Relay, level: int) -> None:
        self.raft = raft
        self.unserved: tuple[str, ...] = ()
        self.error: OSError | None = None
        self.corrupt: str | None = None  # what is wrong with the committed entry that it is stuck at
        self.next_tick = -inf
        self._codec = codec
        self._gossip = gossip
        self._relay = relay
        self._level = level
        self._graph: Graph | None = None  # set while the node may run
        self._stored = 0
        self._outdated = False
        self._committed: deque[bytes] = deque()  # payloads that the ledger has yet to take
        self._committed_in: tuple[str, str | None] | None = None  # under which voter id, and in which group
        self._away_since: dict[str, float] = {}
        self._senders: dict[str, str] = {}  # a new voter must answer a leader that its log does not name yet
        self._planned: object = None
        self._replan_at = inf
        self._next_roll = -inf
        self._rollout = Rollout()

    @property
    def raft_status(self) -> RaftStatus | None:
        position = self._gossip.position
        return self.raft.status if self._graph and position and self.raft.group == position.group else None

    @property
    def may_propose(self) -> bool:
        return self.raft.idle_leader and self._is_eligible()

    def resume(self, graph: Graph | None, stored: int, outdated: bool) -> None:
        """Run on this graph from now on. None stops the node, while its switch is not sure of its identity or epoch.

        `stored` is the length of the ledger on disk.
        """
        self._graph, self._stored, self._outdated, self.next_tick = graph, stored, outdated, -inf

    def propose(self, entry: LedgerEntry) -> None:
        self.raft.propose(self._codec.encode(entry))
        self.next_tick = -inf

    def tick(self, now: float) -> None:
        ledger, graph, raft = self._gossip.ledger, self._graph, self.raft
        packets, self._relay.raft_packets = self._relay.raft_packets, []
        packets = [packet for packet in packets if packet.recipient == raft.voter_id]
        self.next_tick = inf
        if self._committed_in != (current := (raft.voter_id, ledger.position.group if ledger else None)):
            self._committed_in, self._committed, self.corrupt = current, deque(), None
        try:
            if ledger is None or graph is None:
                if raft.group is None:
                    raft.tick(now)  # stores the voter id
            else:
                if raft.group != ledger.position.group and (packets or ledger.origin.founder == raft.voter_id):
                    raft.join(ledger.position.group, ledger.origin.founder)
                if raft.group in (None, ledger.position.group):
                    self._run(ledger, graph, [packet for packet in packets if packet.group == raft.group], now)
            self.error = None
        except OSError as error:
            self.error, self.next_tick = error, now + 1

    def _run(self, ledger: Ledger, graph: Graph, packets: list[RaftPacket], now: float) -> None:
        raft = self.raft
        for packet in packets:
            self._senders[chassis_of(packet.sender)] = packet.sender
            raft.receive(packet.sender, packet.message)
        self._exchange(ledger, graph, now)
        if not (raft.status and raft.status.leader):
            self.unserved, self._away_since, self._planned, self._replan_at = (), {}, None, inf
            self._next_roll = now + ROLL_GAP  # the last leader may have just taken a step
            self._rollout = Rollout()
        elif self.may_propose and self._lead(ledger, graph, raft.status, now):
            self._exchange(ledger, graph, now)
        self.next_tick = min(raft.next_tick, self._replan_at if self.may_propose else inf)

    def _exchange(self, ledger: Ledger, graph: Graph, now: float) -> None:
        raft = self.raft
        if raft.status:
            raft.set_reachable(self._reachable(ledger, graph, raft.status))
        self._apply_committed(ledger)
        raft.set_stored(self._stored)
        raft.set_eligible(self._is_eligible())
        if ledger.level >= COMPACTION_LEVEL and self._stored == ledger.position.length and self._is_eligible():
            raft.compact()
        messages, committed = raft.tick(now)
        self._committed += committed
        self._apply_committed(ledger)
        raft.set_eligible(self._is_eligible())
        for recipient, message in messages:
            if (boot := self._boot_of(recipient, graph)) is not None:
                packet = RaftPacket(ledger.position.group, raft.voter_id, recipient, message)
                self._relay.route(Packet(graph.path(boot), packet))

    def _apply_committed(self, ledger: Ledger) -> None:
        """No entry is ever skipped. The voter waits at one that is corrupt, or whose forerunners gossip must bring."""
        while self._committed and not self.corrupt:
            try:
                entry = self._codec.decode(LedgerEntry, self._committed[0])
                if entry.group == ledger.position.group and entry.index > ledger.position.length:
                    return
                ledger.extend([entry])
            except ValueError as error:
                self.corrupt = str(error)
            else:
                self._committed.popleft()

    def _is_eligible(self) -> bool:
        """Only a voter that has, and understands, all that was committed may lead."""
        ledger = self._gossip.ledger
        if ledger is None or self._outdated or self._committed or ledger.position.length < self.raft.floor:
            return False
        return not ledger.is_beyond(self._level)

    def _boot_of(self, voter_id: str, graph: Graph) -> int | None:
        record = self._gossip.table.records.get(chassis_of(voter_id))
        return record.boot if record and record.voter_id == voter_id and record.boot in graph else None

    def _reachable(self, ledger: Ledger, graph: Graph, raft_status: RaftStatus) -> set[str]:
        if not raft_status.leader:
            # Raft never tells a voter that it was removed. The leader's record does.
            leader = find_leader(self._gossip.table, graph, ledger)
            if (
                leader
                and leader.raft_status
                and leader.raft_status.term >= raft_status.term
                and self.raft.voter_id not in leader.raft_status.voters
            ):
                return set()
        others = {*raft_status.voters, *self._senders.values()} - {self.raft.voter_id}
        return {voter for voter in others if self._boot_of(voter, graph) is not None}

    def _lead(self, ledger: Ledger, graph: Graph, raft_status: RaftStatus, now: float) -> bool:
        """Ask Raft for the next thing that the fabric needs, if there is one."""
        table = self._gossip.table
        situation = table.hash, graph, ledger.position, raft_status
        if situation == self._planned and now < self._replan_at:
            return False
        self._planned = situation
        away = [voter for voter in raft_status.voters if self._boot_of(voter, graph) is None]
        self._away_since = {voter: self._away_since.get(voter, now) for voter in away}
        deadlines = {voter: since + VOTER_TIMEOUT for voter, since in self._away_since.items()}
        self._replan_at = min((moment for moment in deadlines.values() if moment > now), default=inf)

        members = [r for r in table.by_boot.values() if r.boot in graph and ledger.position.includes(r.fabric_id)]
        if any(record.says(ReasonCode.LEDGER_FORK.code) for record in members):
            return False  # what is free here may be leased there
        leases, unserved = grants(ledger, graph, members, table.records)
        self.unserved = tuple(unserved)
        self._next_roll = max(self._next_roll, table.convergence.expected)
        if leases := leases or ipv6_changes(ledger, table.records) or self._roll(ledger, members, now):
            self.propose(ledger.next_entry(*map(put, leases[:MAX_GRANTS])))
        elif ledger.level >= SITE.level and (edits := site_edits(ledger, members) or self._turn(ledger, members, now)):
            self.propose(ledger.next_entry(*edits))
        elif ledger.level >= RETIRED.level and (freed := self._freed(ledger, graph)):
            self.propose(ledger.next_entry(*(delete(RETIRED, chassis_id) for chassis_id in freed[:MAX_GRANTS])))
        elif move := next_move(
            self.raft.voter_id,
            raft_status.voters,
            {v for v, due in deadlines.items() if due <= now},
            table,
            graph,
            ledger,
        ):
            act = {
                Move.ADD: self.raft.add_voter,
                Move.REMOVE: self.raft.remove_voter,
                Move.HAND_OVER: self.raft.hand_over,
            }
            act[move[0]](move[1])
        else:
            return False
        self._replan_at = now + 0.3  # Raft may decline, as when a successor has not caught up
        return True

    def _freed(self, ledger: Ledger, graph: Graph) -> list[str]:
        present = (chassis_id for chassis_id in ledger.values(RETIRED) if chassis_id in graph.boot_of)
        return [chassis_id for chassis_id in present if has_let_go(chassis_id, ledger, self._gossip.table.records)]

    def _turn(self, ledger: Ledger, members: list[SwitchRecord], now: float) -> list[Edit]:
        if not (ledger.values(TURNS) or any(port.wants_turn for record in members for port in record.listed)):
            return []
        if now < self._next_roll:
            self._replan_at = min(self._replan_at, self._next_roll)
            return []
        gone = {
            key: replace(record, state=SwitchState.UNREACHABLE, reason=ReasonCode.UNREACHABLE())
            for key, record in self._gossip.table.records.items()
            if key in ledger.leases
        }
        records = gone | {record.chassis_id: record for record in members}
        if ports := next_turns(ledger, records):
            self._next_roll = now + ROLL_GAP
            return [put(Turns(ledger.site.revision, ports))]
        return [delete(TURNS, "")] if ledger.values(TURNS) and not still_down(ledger, records) else []

    def _roll(self, ledger: Ledger, members: list[SwitchRecord], now: float) -> list[Lease]:
        if now < self._next_roll:
            if to_roll(ledger, members):
                self._replan_at = min(self._replan_at, self._next_roll)
            return []
        if leases := self._rollout.next_step(ledger, members):
            self._next_roll = now + ROLL_GAP
        return leases
