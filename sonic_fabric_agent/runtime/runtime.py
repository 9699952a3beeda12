"""One running agent with its databases, disk and streams. The daemon and the simulator both drive this."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from math import inf
from typing import Any, Protocol

from ..config.loader import OperatorFiles
from ..consensus.node import RaftNode
from ..core.agent import Agent, Outputs
from ..core.api.between_agents import AutoDrain
from ..core.decision.auto_drain import AutoDrains
from ..core.decision.cycle import Cycle
from ..core.decision.intent import desired_state, dhcp_intent
from ..core.decision.probing import probe_targets
from ..core.gossip.protocol import SLOWEST_PACE
from ..core.model.intent import DhcpIntent
from ..core.model.ledger import Ledger
from ..core.model.ledger_lines import ledger_lines
from ..core.model.levels import FIRST_WITH_FRRCFGD, supports_frrcfgd
from ..core.model.local_state import LocalState
from ..core.model.messages import Packet, PeerMessage
from ..core.model.observation import Observation
from ..core.model.parsers import read_listen_address
from ..core.model.reasons import ReasonCode
from ..core.model.records import PeerType, Reason, SwitchState
from ..core.model.site import Role
from ..core.model.types import Manager
from ..sonic.cache import DbCache
from ..sonic.presets import routes_nothing
from ..sonic.reconcile import BGP_MANAGERS
from ..sonic.status_rows import StatusRows
from ..wire.convert import Protobuf, decode
from .erasure import Erasure
from .event_log import EventLog
from .outage_log import OutageLog
from .platform import Platform
from .probe_watch import ProbeWatch
from .reconciler import Reconciler
from .roll_file import RollFile
from .state_file import State, StateFile
from .swss_watch import SwssWatch

log = logging.getLogger(__name__)

CYCLE_GAP = 0.02  # events that come closer together share a cycle
TASK_POLL = 0.05
REPACK_INTERVAL = 60.0  # until then, what one command has unpacked serves the next
ERASE_REPLY_GRACE = 1.0  # for the answer of a switch that has erased its key to leave, before its streams close

_listen_address = cache(read_listen_address)

Done = Callable[[Any], None]  # given a result, or the BadInput or Refused that came instead


class Requests(Protocol):
    """Takes requests from operators and from other agents."""

    def ask(self, request: object, done: Done) -> None: ...

    def work(self, packets: Sequence[Packet], now: float) -> bool:
        """Take these calls and replies, and go on with every request. Says whether any is left."""


class Runtime:
    def __init__(self, platform: Platform, dispatcher: Callable[["Runtime"], Requests]) -> None:
        self.platform = platform
        self.agent: Agent | None = None  # until CONFIG_DB has given a chassis id
        self._erasure = Erasure(platform.disk)  # first, since it may change the other files
        self._state_file = StateFile(platform.disk)
        stored = self._state_file.load()
        self.cache = DbCache(platform.database, {row.table for row in stored.ownership.rows} if stored else ())
        self.status_rows = StatusRows(platform.database)
        entries = stored.local_state.entries if stored else ()
        self.files = OperatorFiles(
            platform.disk, stored.settings if stored else b"", entries[-1].level if entries else None
        )
        self.events = EventLog(platform.clock, stored.commands if stored else ())
        self.last_cycle = -inf
        self.dhcp: DhcpIntent | None = None  # what the caller is to serve
        self.dhcp_error: Reason | None = None  # and what keeps it from that
        self.is_busy = False  # with a request
        self.rest = 0.0  # the least pause after a cycle, for a caller that knows how busy the processor is
        self.probes, self.auto_drains = ProbeWatch(platform.probes), AutoDrains()
        self._is_auto_draining = False
        self._dispatcher = dispatcher(self)
        self.roll_file = RollFile(platform.disk)
        self._outages = OutageLog(self.events)
        self._swss = SwssWatch(platform)
        self._sessions: set[int] = set()
        self._watches_swss = False
        self._next_reload = self._next_repack = -inf
        self._ledger: Ledger | None = None
        if stored:
            self._begin(stored, new=False)

    @property
    def metrics_listen(self) -> tuple[str, int] | None:
        everywhere = self._ledger.settings.metrics_listen if self._ledger else None
        return self.files.settings.metrics_listen or (_listen_address(everywhere) if everywhere else None)

    @property
    def awaits_first_lease(self) -> bool:
        """Whether a BGP that started now would do no good, and soon be restarted."""
        cycle = self.agent.view.cycle if self.agent else None
        if (
            not (self.agent and cycle and cycle.has_key and self.cache.config)
            or self.reconciler.state.local_state.lease
        ):
            return False
        is_joining = self.agent.record.state is SwitchState.WAITING
        return is_joining and BGP_MANAGERS[cycle.manager].reads_asn_at_start and routes_nothing(self.cache.config)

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
            message = decode(PeerMessage, message) if isinstance(message, bytes) else message
        except ValueError as error:
            log.warning("Dropping a neighbour that sent a malformed message: %s", error)
            return self._drop(session)
        return self.agent.received(session, message, now) if self.agent else None

    def ask(self, request: object, done: Done) -> None:
        self._dispatcher.ask(request, done)

    def erase(self, now: float) -> None:
        """The key at once, then the rows, and then all else. Raises OSError."""
        self._next_reload = now + ERASE_REPLY_GRACE
        self._erasure.begin()

    def step(self, now: float) -> float:
        """Do what is due, and return when to come again if nothing happens."""
        may_cycle = now >= self._earliest_cycle()
        if may_cycle:
            self._look(now)
        agent = self.agent
        if agent is None:
            return self.cache.next_poll
        agent.tick(now)
        self._watch(agent, now)
        if may_cycle and (agent.wants_cycle(now) or self.reconciler.has_news):
            self._cycle(agent, now)
            self._watch(agent, now)
            agent.tick(now)
        outputs = self._carry_out(agent)
        self.is_busy = self._dispatcher.work(outputs.packets, now)
        while (outputs := self._carry_out(agent)).packets:  # those that this switch sends to itself
            self.is_busy = self._dispatcher.work(outputs.packets, now)
        if self.last_cycle > -inf:
            self.status_rows.show(agent.record, now)
        if self.reconciler.state.local_state.chassis_id != agent.record.chassis_id:
            self._begin(self.reconciler.state, new=True)
            return now
        if self._erasure.is_under_way and self._has_no_rows(agent) and self._erasure.finish():
            self._begin_afresh(agent.record.chassis_id)
            return now
        looking = now if self.cache.due(now) or (self.reconciler.has_news and not may_cycle) else self.cache.next_poll
        next_cycle = max(min(outputs.next_cycle, looking), self._earliest_cycle())
        next_look = min(self._swss.next_look, self.reconciler.supervision.sessions.wake_at)
        return min(next_cycle, outputs.next_tick, next_look, now + TASK_POLL if self.is_busy else inf)

    def _watch(self, agent: Agent, now: float) -> None:
        if self._swss.follow(self._watches_swss, now) | self.reconciler.supervision.sessions.follow(now):
            agent.wake()

    def _watch_links(self, agent: Agent, now: float) -> None:
        if self.probes.follow() | self.auto_drains.release(agent.view, now):
            agent.wake()
        if not self._is_auto_draining and (port := self.auto_drains.candidate(agent.view, now)):
            self._is_auto_draining = True
            self.ask(AutoDrain(port, by="auto_drain"), self._auto_drained)

    def _auto_drained(self, answer: object) -> None:
        self._is_auto_draining = False
        if isinstance(answer, Exception):
            log.info("A bad link is not drained yet: %s", answer)

    def _carry_out(self, agent: Agent) -> Outputs:
        outputs = agent.take_outputs()
        for session, message in outputs.messages:
            self.platform.network.send(session, message)
        for session in outputs.dropped:
            self._drop(session)
        return outputs

    def _earliest_cycle(self) -> float:
        return self.last_cycle + max(CYCLE_GAP, min(self.rest, SLOWEST_PACE), self.agent.pace if self.agent else 0)

    def _begin(self, state: State, *, new: bool) -> None:
        platform, chassis_id = self.platform, state.local_state.chassis_id
        for session in list(self._sessions):
            self._drop(session)
        raft = RaftNode(chassis_id, platform.disk, platform.rng)
        self.agent = Agent(state.local_state, platform.release, raft, Protobuf, platform.rng)
        self.reconciler = Reconciler(platform, self._state_file, state, self.cache, self.events)
        if new:
            raft.renew(chassis_id)  # a journal that outlived its state may have voted in a fabric we no longer know
        log.info("Starting as chassis %s, release %s", chassis_id, platform.release.version)

    def _has_no_rows(self, agent: Agent) -> bool:
        cycle, filtering = agent.view.cycle, self.reconciler.supervision.filtering
        if cycle is None or cycle.observed.busy or not cycle.local_config.unconfigured:
            return False
        return not (self.reconciler.plan(cycle).writes or (filtering.is_active and filtering.keeper.is_pending))

    def _begin_afresh(self, mac: str) -> None:
        self.events.forget()
        self.files.reload()
        self.roll_file.forget()
        self._state_file, self._ledger = StateFile(self.platform.disk), None
        self._begin(State(LocalState(mac, mac)), new=True)

    def _look(self, now: float) -> None:
        changed = False
        if now >= self._next_reload:
            self._next_reload = now + 0.9
            changed = self.files.reload()
            if self.agent:
                self._outages.watch(self.agent.view)
                self._watch_links(self.agent, now)
        if self.agent and now >= self._next_repack and not self.is_busy:
            self._next_repack = now + REPACK_INTERVAL
            self.agent.view.table.repack()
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
        if self._asks_frr and self.reconciler.supervision.sessions.await_first(now):
            return
        files, network = self.files, self.platform.network
        observed = self._observe()
        before = agent.record
        self.events.name(observed.hostname, before.chassis_id)
        cycle = agent.decide(now, observed, files.settings, bool(files.keys))
        result = self.reconciler.apply(cycle, files.settings_data)
        agent.conclude(cycle, replace(result, warnings=(*result.warnings, *self._warnings(cycle))))
        sessions = () if observed.unsupported else desired_state(cycle).sessions
        self.reconciler.supervision.sessions.want(
            sessions, observed.established, bool(sessions) and self._asks_frr, now, counts=bool(self.metrics_listen)
        )
        self.probes.want([*probe_targets(cycle)])
        if self.auto_drains.release(agent.view, now):  # here too, since a flap may not last until the next look
            agent.wake()
        self.dhcp, self._watches_swss = dhcp_intent(cycle), cycle.watches_swss
        self.events.add_changes(before, agent.record)
        self._follow_ledger(agent.view.ledger)
        network.set_keys(() if observed.unsupported else files.keys)
        network.set_ports(
            {port.name for port in observed.ports if port.up}
            - cycle.excluded
            - cycle.ports_declared(Role.EDGE, Role.SERVER),
            dict.fromkeys(cycle.listen) | cycle.dial,
        )

    @property
    def _asks_frr(self) -> bool:
        """Whether nothing else tells of the sessions."""
        return not BGP_MANAGERS[self.cache.observed.bgp_manager].state_tables

    def _observe(self) -> Observation:
        observed, supervision, version = self.cache.observed, self.reconciler.supervision, self.platform.sonic_version
        reports, unsupported = supervision.sessions.reports, observed.unsupported
        if observed.bgp_manager is Manager.FRRCFGD and not supports_frrcfgd(version):
            unsupported = f"frrcfgd on a release before {FIRST_WITH_FRRCFGD}"
        return replace(
            observed,
            established=frozenset(peer for peer, each in reports.items() if each.is_up)
            if self._asks_frr
            else observed.established,
            sessions=reports,
            bgp_in_step=supervision.in_step,
            blocks_bfd=self.reconciler.blocks_bfd,
            unsupported="more than one ASIC" if self.platform.multi_asic else unsupported,
            sonic_version=version,
            swss=self._swss.seen,
            links=self.probes.qualities,
            auto_drained=self.auto_drains.drained,
        )

    def _follow_ledger(self, ledger: Ledger | None) -> None:
        self.files.follow_level(ledger.level if ledger else None)
        old, self._ledger = self._ledger, ledger
        if old and ledger and old is not ledger:  # whoever began the epoch may not have known all that this switch did
            changes = " ".join(islice(ledger_lines(old, ledger, {}), 5)) or "No setting or lease differs."
            self.events.add(f"Epoch {ledger.origin.epoch} of fabric {ledger.origin.fabric_id} rules now. {changes}")

    def _warnings(self, cycle: Cycle) -> tuple[Reason, ...]:
        warnings = [ReasonCode.BAD_FILE(error=error) for error in self.files.errors.values()]
        if self._state_file.set_aside:
            warnings.append(ReasonCode.STATE_DAMAGED(name=self._state_file.set_aside))
        has_servers = any(link.peer.type is PeerType.SERVER for link in cycle.local_state.links)
        if cycle.site.dhcp and cycle.observed.runs_dhcp and has_servers:
            warnings.append(ReasonCode.DHCP_STANDS_ASIDE(feature=cycle.observed.runs_dhcp))
        return *warnings, *filter(None, [self.dhcp_error, self.roll_file.warning])

    def _drop(self, session: int) -> None:
        self.platform.network.drop(session)
        self.closed(session)
