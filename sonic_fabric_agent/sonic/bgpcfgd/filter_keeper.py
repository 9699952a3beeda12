"""When to look at FRR's filters, and put back what a restart has taken."""

import logging
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from math import inf

from ...core.model.intent import BgpSession, Router
from .. import frr_config
from ..frr import BgpService
from ..jobs import Job, Submit
from ..kernel import Kernel
from .filters import can_be_set_up, changes_for

log = logging.getLogger(__name__)

FAST_POLL, IDLE_POLL, CLEANUP_RETRY = 1.0, 10.0, 60.0  # seconds between looks
SETTLE_TIME = 10.0  # how long after a change bgpcfgd may still shut a session, for a row that it hears of twice


@dataclass(frozen=True)
class _Wanted:
    router: Router | None = None
    sessions: tuple[BgpSession, ...] = ()


@dataclass(frozen=True)
class _Look:
    wanted: _Wanted
    is_whole: bool  # all of that is in force now
    has_opened: bool  # a session


class FilterKeeper:
    """With no session to filter, it looks just once, for what an earlier run of the agent has left."""

    def __init__(self, service: BgpService, kernel: Kernel, submit: Submit) -> None:
        self.is_pending = False  # FRR has yet to be seen with what is wanted
        self.error: str | None = None
        self.job = Job[_Look](submit)
        self._service = service
        self._kernel = kernel
        self._wanted = _Wanted()
        self._hasty_until = self._lift_until = -inf

    def suspect(self, now: float) -> None:
        """BGP may have restarted."""
        if self._wanted.sessions:
            self._hasty_until = now + SETTLE_TIME
            self.job.by(now)

    def reloaded(self, now: float) -> None:
        """Whatever writes a closed row again shuts its session, though no operator meant that."""
        self._lift_until = now + SETTLE_TIME
        self.suspect(now)

    def keep(self, router: Router | None, sessions: Sequence[BgpSession], optional: Set[str], now: float) -> None:
        """Sessions on `optional` ports may have no row."""
        filtered = tuple(session for session in sessions if session.policy)
        if (wanted := _Wanted(router if filtered else None, filtered)) != self._wanted:
            self._wanted, self.is_pending = wanted, True
            self.job.by(now)
        if not (ended := self.job.poll(now, partial(self._look, wanted, optional, lift=now < self._lift_until))):
            return
        try:
            look = ended.result()
        except OSError as error:
            self.is_pending, self.error = False, str(error) if filtered else None
            self.job.by(now + (FAST_POLL if filtered else CLEANUP_RETRY))
            return
        if look.has_opened:
            self._lift_until = now + SETTLE_TIME
        self.is_pending = (self.is_pending or self.error is not None) and not (look.wanted == wanted and look.is_whole)
        self.error = None
        if filtered:
            is_restless = not look.is_whole or now < max(self._hasty_until, self._lift_until)
            self.job.by(now + (FAST_POLL if is_restless else IDLE_POLL))

    def _look(self, wanted: _Wanted, optional: Set[str], *, lift: bool) -> _Look:
        running, router = frr_config.parse(self._service.running_config()), wanted.router
        present = [each for each in wanted.sessions if router and can_be_set_up(each, router, running)]
        is_whole = all(each in present or each.port in optional for each in wanted.sessions)
        if changes := list(changes_for(router, present, running, lift=lift, tidy=is_whole)):
            log.info("Giving FRR %d statements for the filters of servers and edges", len(changes))
            self._service.configure(list(frr_config.commands(changes)))
        opened = {statement.line.split()[1] for statement in changes if " remote-as " in statement.line}
        # FRR learns an unnumbered peer's address from its next router advertisement, which may be 10 s away.
        for port in sorted(opened & {each.port for each in present if each.is_unnumbered}):
            with suppress(OSError):  # the port is down
                self._kernel.solicit_routers(port)
        return _Look(wanted, is_whole, bool(opened))
