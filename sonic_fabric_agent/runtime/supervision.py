"""What follows the rows: a BGP restart if they need one, the hash seed, and the audit of their effect."""

from ..core.decision.cycle import Cycle
from ..core.decision.status import failing_ports
from ..core.model.intent import Router
from ..core.model.reasons import ReasonCode
from ..core.model.records import Reason
from ..sonic.bgp import BgpManager, session_reset, withdrawal
from ..sonic.cache import DbCache
from ..sonic.effects import Effects
from ..sonic.hash_seed import HashSeed
from ..sonic.reconcile import BGP_MANAGERS, PRODUCERS, Plan
from .audit import Audit
from .event_log import EventLog
from .platform import Platform
from .waits import POLL, outstanding


class Supervision:
    def __init__(self, platform: Platform, cache: DbCache, events: EventLog) -> None:
        self.supervisors = {manager: manager.supervisor(platform.bgp, platform.submit) for manager in BGP_MANAGERS}
        self.audit = Audit(platform, events)
        self.is_active = False  # whether the last cycle came this far. If not, nobody would take the news
        self._platform = platform
        self._cache = cache
        self._events = events
        self._hash_seed = HashSeed(platform.database)
        self._failing: set[str] = set()

    @property
    def has_news(self) -> bool:
        return self.is_active and (self.audit.job.has_news or any(each.has_news for each in self.supervisors.values()))

    def keep(self, cycle: Cycle, plan: Plan, router: Router, manager: BgpManager) -> Reason | None:
        """Call this once the plan's writes are made. Returns what keeps the rows from being in effect."""
        now, audit, supervisor, self.is_active = cycle.now, self.audit, self.supervisors[manager], True
        if (failing := failing_ports(cycle)) != self._failing:
            self._failing = failing
            supervisor.suspect(now)
            audit.suspect(now)

        def may_restart() -> bool:  # the next cycle sees what this one's writes have left behind
            cycle.passed(now + POLL)
            effects = Effects(self._platform.database, self._cache.config)
            fabric_ports = {link.port for link in cycle.local_state.links if link.to_switch}
            waits = *withdrawal(effects), *session_reset(effects, fabric_ports)
            return not (plan.writes or outstanding(waits, cycle, self._platform, self._events))

        supervisor.keep(router, now, may_restart)
        cycle.passed(supervisor.next_check)
        if cycle.layer is not None:
            cycle.passed(self._hash_seed.keep(cycle.layer, cycle.observed.hash_seed, now))
        if plan.writes or supervisor.trouble:
            audit.unsettle(now, plan.writes)
        working = {None, *(port.name for port in cycle.observed.ports if port.up)} - plan.held_ports.keys()
        rows = [(row.table, row.key) for row in plan.ownership.rows if row.port in working]
        audit.keep(rows, (*PRODUCERS, manager), self._cache.config, now)
        cycle.passed(audit.job.wake_at)
        return ReasonCode.BGP_NOT_RUNNING(what=supervisor.trouble) if supervisor.trouble else audit.trouble
