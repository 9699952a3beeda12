"""The filters of servers and edges under bgpcfgd, where they are not rows."""

from math import inf

from ..core.decision.cycle import Cycle
from ..core.decision.policies import outward
from ..core.model.intent import DesiredState
from ..core.model.reasons import ReasonCode
from ..core.model.records import Reason
from ..core.model.text import natural, some
from ..core.model.types import Manager
from ..sonic.bgpcfgd.filter_keeper import FilterKeeper
from ..sonic.bgpcfgd.render import is_closed
from ..sonic.cache import DbCache
from ..sonic.reconcile import Plan
from .platform import Platform

SAVED_INTERVAL = 30.0


class Filtering:
    def __init__(self, platform: Platform, cache: DbCache) -> None:
        self.keeper = FilterKeeper(platform.bgp, platform.kernel, platform.submit)
        self.is_active = False  # whether the last cycle kept them. If not, an ended job must not cause one
        self.saved_unfiltered: Reason | None = None
        self._platform = platform
        self._cache = cache
        self._established: frozenset[str] = frozenset()
        self._next_read = -inf

    @property
    def has_news(self) -> bool:
        return self.is_active and self.keeper.job.has_news

    def keep(self, cycle: Cycle, plan: Plan, desired: DesiredState) -> str | None:
        """Returns what keeps them from being in force. A switch that has no router any more loses them."""
        self.is_active = desired.manager is Manager.BGPCFGD
        if not self.is_active:
            return None
        if self._established - desired.established or any(write.table == "BGP_NEIGHBOR" for write in plan.writes):
            self.keeper.suspect(cycle.now)  # bgpmon empties its table when it starts
        self._established = desired.established
        rows = self._cache.config["BGP_NEIGHBOR"]
        sessions = [
            session
            for session in desired.sessions
            if session.port not in plan.held_ports or is_closed(rows.get(session.peer_address, {}))  # only we close one
        ]
        self.keeper.keep(desired.router, sessions, desired.shut_ports, cycle.now)
        cycle.passed(self.keeper.job.wake_at)
        if self.keeper.error:
            return f"has not taken its filters ({self.keeper.error})"
        return "has yet to be given its filters" if self.keeper.is_pending else None

    def check_saved(self, desired: DesiredState, now: float) -> None:
        """A `config save` from before the filters holds rows that bgpcfgd opens before the agent can close them."""
        filtered = {session.peer_address: session.port for session in desired.sessions if session.policy}
        if not filtered:
            self.saved_unfiltered, self._next_read = None, -inf
        elif now >= self._next_read:
            rows, self._next_read = self._platform.saved_config().get("BGP_NEIGHBOR", {}), now + SAVED_INTERVAL
            ports = {port for peer, port in filtered.items() if peer in rows and not is_closed(rows[peer])}
            reason = ReasonCode.SAVED_UNFILTERED(ports=some(sorted(ports, key=natural)))
            self.saved_unfiltered = reason if ports else None


def shut_by_hand(cycle: Cycle) -> set[str]:
    """The ports with a filtered session that an operator has shut. Its row does not show that."""
    if cycle.manager is not Manager.BGPCFGD or cycle.local_state.scope is None:
        return set()
    shut = {peer for peer, report in cycle.observed.sessions.items() if report.is_shut}
    return {link.port for link in outward(cycle) if shut.intersection(cycle.missing_sessions(link))}
