"""What follows the rows: a BGP restart or filters if they need them, the hash seed, and the audit of their effect."""

from math import inf

from ..core.decision.cycle import Cycle
from ..core.decision.status import failing_ports
from ..core.model.intent import DesiredState
from ..core.model.reasons import ReasonCode
from ..core.model.records import Reason
from ..core.model.types import Manager
from ..sonic.bgp import BgpManager, session_reset, withdrawal
from ..sonic.bgp_restart import BgpSupervisor
from ..sonic.cache import DbCache
from ..sonic.effects import Effects
from ..sonic.hash_seed import HashSeed
from ..sonic.link_local import LinkLocalHops
from ..sonic.reconcile import BGP_MANAGERS, PRODUCERS, Plan
from .audit import Audit
from .event_log import EventLog
from .filtering import Filtering
from .platform import Platform
from .renewals import Renewals
from .session_watch import SessionWatch
from .waits import POLL, outstanding


class Supervision:
    def __init__(self, platform: Platform, cache: DbCache, events: EventLog, renewals: Renewals) -> None:
        self.supervisors = {each: BgpSupervisor(each, platform.bgp, platform.submit) for each in BGP_MANAGERS.values()}
        self.filtering = Filtering(platform, cache)
        self.sessions = SessionWatch(platform)
        self.in_step: Manager | None = None
        self.audit = Audit(platform, events, renewals)
        self.is_active = False  # whether the last cycle came this far. If not, an ended job must not cause one
        self._current: BgpSupervisor | None = None  # the other one's job is not collected
        self._platform = platform
        self._cache = cache
        self._events = events
        self._hash_seed = HashSeed(platform.database)
        self._link_local = LinkLocalHops(platform.kernel, platform.submit)
        self._failing: set[str] = set()

    @property
    def has_news(self) -> bool:
        has_ended = self.audit.job.has_news or (self._current is not None and self._current.has_news)
        return (self.is_active and has_ended) or self.filtering.has_news

    def keep(self, cycle: Cycle, plan: Plan, desired: DesiredState, manager: BgpManager) -> Reason | None:
        """Call this once the plan's writes are made. Returns what keeps the rows from being in effect."""
        assert desired.router
        now, audit, supervisor, self.is_active = cycle.now, self.audit, self.supervisors[manager], True
        self._current = supervisor
        if (failing := failing_ports(cycle)) != self._failing:
            self._failing = failing
            supervisor.suspect(now)
            audit.suspect(now)
            self.sessions.suspect(now)

        def may_restart() -> bool:  # the next cycle sees what this one's writes have left behind
            cycle.passed(now + POLL)
            effects = Effects(self._platform.database, self._cache.config)
            fabric_ports = {link.port for link in cycle.local_state.links if link.to_switch}
            waits = *withdrawal(effects), *session_reset(effects, fabric_ports)
            return not (plan.writes or outstanding(waits, cycle, self._platform, self._events))

        is_filtering = any(session.policy for session in desired.sessions)
        supervisor.keep(
            desired.router, now, may_restart, is_converting=desired.is_converting, is_filtering=is_filtering
        )
        in_step = None if supervisor.trouble else manager.name
        if in_step != self.in_step:
            self.in_step = in_step
            cycle.passed(now + POLL if desired.is_converting else inf)
        trouble = supervisor.trouble
        if not trouble or is_filtering:  # the filters cannot wait for the supervisor
            unfiltered = self.filtering.keep(cycle, plan, desired)
            trouble = trouble or unfiltered
        cycle.passed(supervisor.next_check)
        if cycle.layer is not None:
            cycle.passed(self._hash_seed.keep(cycle.layer, cycle.observed.hash_seed, now))
        unnumbered = {session.port for session in desired.sessions if session.is_unnumbered}
        cycle.passed(self._link_local.keep(unnumbered & desired.established, self._cache.neighbours, now))
        if plan.writes or supervisor.trouble:
            audit.unsettle(now, plan.writes)
        working = {None, *(port.name for port in cycle.observed.ports if port.up)} - plan.held_ports.keys()
        rows = {(row.table, row.key): row.port for row in plan.ownership.rows if row.port in working}
        audit.keep(rows, (*PRODUCERS, manager), self._cache.config, now)
        cycle.passed(audit.job.wake_at)
        return ReasonCode.BGP_NOT_RUNNING(what=trouble) if trouble else audit.trouble
