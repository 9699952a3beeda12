"""One running agent with its databases, disk and streams. The daemon and the simulator both drive this."""

import logging
from collections.abc import Callable, Mapping, Sequence, Set
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from random import Random
from typing import Any, Protocol

from ..config.loader import OperatorFiles
from ..consensus.node import RaftNode
from ..core.agent import Agent
from ..core.allocator.voter import Codec
from ..core.gossip.protocol import SLOWEST_PACE
from ..core.model.intent import ApplyResult
from ..core.model.ledger import LedgerEntry
from ..core.model.local_state import LocalState
from ..core.model.messages import PeerMessage
from ..core.model.reasons import ReasonCode
from ..core.model.storage import Disk
from ..sonic.bgpcfgd.restart import BgpService, BgpSupervisor
from ..sonic.cache import DbCache
from ..sonic.db.interface import Database
from ..sonic.status_rows import StatusRows
from ..wire.convert import decode, encode
from .event_log import EventLog
from .reconciler import Reconciler
from .state_file import DAMAGED_FILE, State, load_state

log = logging.getLogger(__name__)

CYCLE_GAP = 0.02  # events that come closer together share a cycle
TASK_POLL = 0.05

Done = Callable[[Any], None]  # given a result, or the BadInput or Refused that came instead


class Network(Protocol):
    def set_keys(self, keys: Sequence[bytes]) -> None: ...

    def set_ports(self, accept: Set[str], dial: Mapping[str, str | None]) -> None: ...

    def send(self, session: int, message: PeerMessage) -> None: ...

    def drop(self, session: int) -> None: ...


@dataclass(frozen=True)
class Platform:
    """All that an agent needs from the switch it runs on."""

    disk: Disk
    database: Database
    network: Network
    bgp: BgpService
    submit: Callable[[Callable[[], str | None]], "Future[str | None]"]
    clock: Callable[[], str]  # the time of day, only ever shown
    rng: Random
    multi_asic: bool = False


class Requests(Protocol):
    """Takes requests from operators and from other agents."""

    def ask(self, request: object, done: Done) -> None: ...

    def work(self, agent: Agent) -> bool: ...


class Runtime:
    def __init__(self, platform: Platform, dispatcher: Callable[["Runtime"], Requests]) -> None:
        self._dispatcher = dispatcher(self)
        self.platform = platform
        self.cache = DbCache(platform.database)
        self.status_rows = StatusRows(platform.database)
        self.agent: Agent | None = None  # until CONFIG_DB has given a chassis id
        self._stored, self._damaged = load_state(platform.disk)
        self.files = OperatorFiles(platform.disk, self._stored.settings if self._stored else b"")
        self.events = EventLog(platform.clock, self._stored.commands if self._stored else ())
        self._bgp = BgpSupervisor(platform.bgp, platform.submit)
        self._sessions: set[int] = set()
        self._asked = False  # a request is under way
        self._renewed_for: str | None = None
        self.last_cycle = -inf
        self.rest = 0.0  # the least pause after a cycle, for a caller that knows how busy the processor is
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
        self._dispatcher.ask(request, done)

    def step(self, now: float) -> float:
        """Do what is due, and return when to come again if nothing happens."""
        may_cycle = now >= self._earliest_cycle()
        if may_cycle:
            self._look(now)
        agent = self.agent
        if agent is None:
            return self.cache.next_poll
        agent.tick(now)
        if may_cycle and (now >= agent.next_cycle or self._bgp.has_news):
            self._cycle(agent, now)
            agent.tick(now)
        if self._asked or agent.relay.calls:
            self._asked = self._dispatcher.work(agent)
        if agent.last_cycle:
            self.status_rows.show(agent.record, now)
        outbox, agent.gossip.outbox = agent.gossip.outbox, []
        for session, message in outbox:
            self.platform.network.send(session, message)
        while agent.to_drop:
            self._drop(agent.to_drop.pop())
        if self.reconciler.state.local_state.chassis_id != agent.record.chassis_id:
            self._begin(self.reconciler.state, new=True)
            return now
        looking = now if self.cache.due(now) or (self._bgp.has_news and not may_cycle) else self.cache.next_poll
        next_cycle = max(min(agent.next_cycle, looking), self._earliest_cycle())
        return min(next_cycle, agent.next_tick, now + TASK_POLL if self._asked else inf)

    def _earliest_cycle(self) -> float:
        return self.last_cycle + max(
            CYCLE_GAP, min(self.rest, SLOWEST_PACE), self.agent.gossip.pace if self.agent else 0
        )

    def _begin(self, state: State, *, new: bool) -> None:
        platform, chassis_id = self.platform, state.local_state.chassis_id
        for session in list(self._sessions):
            self._drop(session)
        raft = RaftNode(chassis_id, platform.disk, platform.rng)
        self.agent = Agent(state.local_state, raft, Codec(encode, partial(decode, LedgerEntry)), platform.rng)
        self.reconciler = Reconciler(
            platform.disk, state, platform.database, self.cache, self._bgp, self.events, platform.clock, on_disk=not new
        )
        if new:
            raft.renew(chassis_id)  # a journal that outlived its state may have voted in a fabric we no longer know
        log.info("Starting as chassis %s", chassis_id)

    def _look(self, now: float) -> None:
        changed = False
        if now >= self._next_reload:
            self._next_reload = now + 0.9
            changed = self.files.reload()
        if self.cache.due(now):
            changed |= self.cache.refresh(now)
            if self.agent and not changed and not self.cache.observed.busy:
                self.reconciler.checked()
        if self.agent is None and (mac := self.cache.observed.mac):
            self._begin(State(LocalState(mac, mac)), new=True)
        if self.agent and changed:
            self.agent.wake()

    def _cycle(self, agent: Agent, now: float) -> None:
        self.last_cycle = now
        observed, files, network = self.cache.observed, self.files, self.platform.network
        if self.platform.multi_asic:
            observed = replace(observed, unsupported="more than one ASIC")
        if observed.mac not in (None, agent.local_state.mac) and observed.mac != self._renewed_for:
            self._renewed_for = observed.mac
            agent.voter.raft.renew(agent.local_state.chassis_id)  # the folder may be a copy of a live voter's
        before = agent.record
        self.events.name(observed.hostname, before.chassis_id)
        cycle = agent.decide(now, observed, files.settings, bool(files.keys))
        agent.conclude(cycle, self._with_warnings(agent, self.reconciler.apply(cycle, files.settings_data)))
        self.events.add_changes(before, agent.record)
        network.set_keys(() if observed.unsupported else files.keys)
        network.set_ports(
            {port.name for port in observed.ports if port.up}
            - cycle.excluded
            - {edge.port for edge in files.settings.edges},
            cycle.dial,
        )

    def _with_warnings(self, agent: Agent, result: ApplyResult) -> ApplyResult:
        warnings = [ReasonCode.BAD_FILE(error=error) for error in self.files.errors.values()]
        if self._damaged:
            warnings.append(ReasonCode.STATE_DAMAGED(name=DAMAGED_FILE))
        if (error := agent.voter.error) and not result.obstacle:
            result = replace(result, obstacle=ReasonCode.DISK_ERROR(error=error.strerror or error))
        return replace(result, warnings=tuple(warnings)) if warnings else result

    def _drop(self, session: int) -> None:
        self.platform.network.drop(session)
        self.closed(session)
