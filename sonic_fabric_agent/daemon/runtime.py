"""One running agent with its databases, disk and streams. The daemon and the simulator both drive this."""

import logging
from collections.abc import Callable, Mapping, Sequence, Set
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import inf
from random import Random
from typing import TYPE_CHECKING, Any, Protocol

from ..consensus.node import RaftNode
from ..core.agent import Agent
from ..core.disk import Disk
from ..core.facts import Memory, Outcome
from ..core.gossip import SLOWEST_PACE
from ..core.ledger import Change
from ..core.messages import PeerMessage
from ..core.reasons import Why
from ..core.voter import Codec
from ..sonic.bgp import BgpKeeper, BgpService
from ..sonic.database import Database
from ..sonic.mirror import Mirror
from ..sonic.status_rows import StatusRows
from ..wire.convert import decode, encode
from .applier import Applier
from .events import EventLog
from .files import OperatorFiles
from .state import DAMAGED_FILE, State, load_state

if TYPE_CHECKING:
    from .desk import Desk

log = logging.getLogger(__name__)

TURN_GAP = 0.02  # events that come closer together share a turn
TASK_POLL = 0.05

Done = Callable[[Any], None]  # given a result, or the BadInput or Refused that came instead


class Network(Protocol):
    def set_keys(self, keys: Sequence[bytes]) -> None: ...

    def set_ports(self, accept: Set[str], dial: Mapping[str, str | None]) -> None: ...

    def send(self, session: int, message: PeerMessage) -> None: ...

    def drop(self, session: int) -> None: ...


@dataclass(frozen=True)
class Host:
    """All that an agent needs from the switch it runs on."""

    disk: Disk
    database: Database
    network: Network
    bgp: BgpService
    submit: Callable[[Callable[[], str | None]], "Future[str | None]"]
    clock: Callable[[], str]  # the time of day, only ever shown
    rng: Random
    multi_asic: bool = False


class Runtime:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.mirror = Mirror(host.database)
        self.status_rows = StatusRows(host.database)
        self.agent: Agent | None = None  # until CONFIG_DB has given a chassis id
        self._stored, self._damaged = load_state(host.disk)
        self.files = OperatorFiles(host.disk, self._stored.settings if self._stored else b"")
        self.events = EventLog(host.clock, self._stored.commands if self._stored else ())
        self._bgp = BgpKeeper(host.bgp, host.submit)
        self._sessions: set[int] = set()
        self._asked = False  # a request is under way
        self._renewed_for: str | None = None
        self.last_turn = -inf
        self.rest = 0.0  # the least pause after a turn, for a caller that knows how busy the processor is
        self._next_reload = -inf
        if self._stored:
            self._begin(self._stored, new=False)

    def opened(self, session: int, port: str, now: float) -> None:
        if self.agent:
            self._sessions.add(session)
            self.agent.opened(session, port, now)

    def closed(self, session: int) -> None:
        self._sessions.discard(session)
        if self.agent:
            self.agent.closed(session)

    def dial_failed(self, port: str, wrong_key: bool) -> None:
        if self.agent:
            self.agent.dial_failed(port, wrong_key)

    def received(self, session: int, message: PeerMessage | bytes, now: float) -> None:
        try:
            if self.agent:
                self.agent.received(
                    session, decode(PeerMessage, message) if isinstance(message, bytes) else message, now
                )
        except ValueError as error:
            log.warning("Dropping a neighbour that sent a malformed message: %s", error)
            self._drop(session)

    def ask(self, request: object, done: Done) -> None:
        self._asked = True
        self._desk.ask(request, done)

    @cached_property
    def _desk(self) -> "Desk":
        from .desk import Desk  # BGP's start waits for ours, which has no need of the operations

        return Desk(self)

    def step(self, now: float) -> float:
        """Do what is due, and return when to come again if nothing happens."""
        may_turn = now >= self._earliest_turn()
        if may_turn:
            self._look(now)
        agent = self.agent
        if agent is None:
            return self.mirror.next_poll
        agent.tick(now)
        if may_turn and (now >= agent.next_turn or self._bgp.has_news):
            self._turn(agent, now)
            agent.tick(now)
        if self._asked or agent.relay.calls:
            self._asked = self._desk.work(agent)
        if agent.last_turn:
            self.status_rows.show(agent.record, now)
        outbox, agent.gossip.outbox = agent.gossip.outbox, []
        for session, message in outbox:
            self.host.network.send(session, message)
        while agent.to_drop:
            self._drop(agent.to_drop.pop())
        if self.applier.state.memory.chassis_id != agent.record.chassis_id:
            self._begin(self.applier.state, new=True)
            return now
        looking = now if self.mirror.due(now) or (self._bgp.has_news and not may_turn) else self.mirror.next_poll
        next_turn = max(min(agent.next_turn, looking), self._earliest_turn())
        return min(next_turn, agent.next_tick, now + TASK_POLL if self._asked else inf)

    def _earliest_turn(self) -> float:
        return self.last_turn + max(TURN_GAP, min(self.rest, SLOWEST_PACE), self.agent.gossip.pace if self.agent else 0)

    def _begin(self, state: State, *, new: bool) -> None:
        host, chassis_id = self.host, state.memory.chassis_id
        for session in list(self._sessions):
            self._drop(session)
        raft = RaftNode(chassis_id, host.disk, host.rng)
        self.agent = Agent(state.memory, raft, Codec(encode, partial(decode, Change)), host.rng)
        self.applier = Applier(
            host.disk, state, host.database, self.mirror, self._bgp, self.events, host.clock, on_disk=not new
        )
        if new:
            raft.renew(chassis_id)  # a journal that outlived its state may have voted in a fabric we no longer know
        log.info("Starting as chassis %s", chassis_id)

    def _look(self, now: float) -> None:
        changed = False
        if now >= self._next_reload:
            self._next_reload = now + 0.9
            changed = self.files.reload()
        if self.mirror.due(now):
            changed |= self.mirror.refresh(now)
            if self.agent and not changed and not self.mirror.seen.busy:
                self.applier.checked()
        if self.agent is None and (mac := self.mirror.seen.mac):
            self._begin(State(Memory(mac, mac)), new=True)
        if self.agent and changed:
            self.agent.wake()

    def _turn(self, agent: Agent, now: float) -> None:
        self.last_turn = now
        seen, files, network = self.mirror.seen, self.files, self.host.network
        if self.host.multi_asic:
            seen = replace(seen, unsupported="more than one ASIC")
        if seen.mac not in (None, agent.memory.mac) and seen.mac != self._renewed_for:
            self._renewed_for = seen.mac
            agent.voter.raft.renew(agent.memory.chassis_id)  # the folder may be a copy of a live voter's
        before = agent.record
        self.events.name(seen.hostname, before.chassis_id)
        turn = agent.decide(now, seen, files.settings, bool(files.keys))
        agent.conclude(turn, self._with_warnings(agent, self.applier.apply(turn, files.settings_data)))
        self.events.add_changes(before, agent.record)
        network.set_keys(() if seen.unsupported else files.keys)
        network.set_ports(
            {port.name for port in seen.ports if port.up}
            - turn.excluded
            - {edge.port for edge in files.settings.edges},
            turn.dial,
        )

    def _with_warnings(self, agent: Agent, outcome: Outcome) -> Outcome:
        warnings = [Why.BAD_FILE(error=error) for error in self.files.errors.values()]
        if self._damaged:
            warnings.append(Why.STATE_DAMAGED(name=DAMAGED_FILE))
        if (error := agent.voter.error) and not outcome.obstacle:
            outcome = replace(outcome, obstacle=Why.DISK_ERROR(error=error.strerror or error))
        return replace(outcome, warnings=tuple(warnings)) if warnings else outcome

    def _drop(self, session: int) -> None:
        self.host.network.drop(session)
        self.closed(session)
