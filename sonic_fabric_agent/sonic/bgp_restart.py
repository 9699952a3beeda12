"""The BGP restart. SONiC picks the manager only when the bgp service starts, and FRR keeps its first ASN.

Unless the lease is new, FRR itself is asked what it runs with, so a reboot with a saved configuration, or a repaired
row, costs no restart.
"""

import logging
import re
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from math import inf

from ..core.model.intent import Router
from .bgp import FLAG, BgpManager
from .db.interface import Write
from .frr import BgpService, has_bfdd
from .jobs import Submit

log = logging.getLogger(__name__)

RECHECK = 60.0
SOONEST = 5.0  # between two questions that are asked on suspicion
START_LIMIT_WINDOW = 1200.0
FIRST_RETRY = 20.0
HOLD_DOWN = 8.0  # for a moment, a starting bgpd has no ASN, and a new Loopback0 no address


def misses_loopback(router: Router, running_config: str) -> bool:
    """zebra 8 can miss the address of an interface that is made under it, and bgpd then does not announce it."""
    listed = re.search(r"^Loopback0 +up .*(\n +\S+)*", running_config, re.MULTILINE)
    return listed is not None and f"{router.loopback_v4}/32" not in listed[0].split()


class BgpSupervisor:
    """Keeps the running BGP in step with the lease."""

    def __init__(self, manager: BgpManager, service: BgpService, submit: Submit) -> None:
        self.trouble: str | None = "has not been checked yet"  # ends the sentence "The bgp service ..."
        self._manager = manager
        self.next_check = -inf
        self._service = service
        self._submit = submit
        self._job: Future[str | None] | None = None
        self._router: Router | None = None
        self._is_converting = self._is_filtering = self._recheck = False
        self._must_restart = False
        self._down_since = inf
        self._last_asked = -inf
        self._next_restart = -inf
        self._retry = FIRST_RETRY
        self._wrong_since = inf

    @property
    def has_news(self) -> bool:
        return self._job is not None and self._job.done()

    @property
    def is_down(self) -> bool:
        return self._down_since < inf

    def written(self, writes: Sequence[Write], *, new_asn: bool, new_manager: bool) -> None:
        """`new_asn` says that the ASN which the switch now has was not on its disk before."""
        if any(write.table in ("DEVICE_METADATA", "LOOPBACK_INTERFACE", "BGP_GLOBALS") for write in writes):
            self.invalidate()
        # FRR cannot be running with an ASN that neither the disk nor CONFIG_DB had, so there is no need to ask it.
        fields = {field for write in writes if write.table == "DEVICE_METADATA" for field in write.fields or ()}
        self._must_restart |= new_asn and "bgp_asn" in fields and self._manager.reads_asn_at_start
        self._must_restart |= new_manager and FLAG in fields

    def invalidate(self) -> None:
        self._recheck, self.next_check, self._next_restart = True, -inf, -inf
        self.trouble = self.trouble or "has not been checked yet"

    def suspect(self, now: float) -> None:
        if self._job is None:
            self.next_check = min(self.next_check, max(now, self._last_asked + SOONEST))

    def keep(
        self,
        router: Router,
        now: float,
        may_restart: Callable[[], bool],
        *,
        is_converting: bool = False,
        is_filtering: bool = False,
    ) -> None:
        """Call this only while CONFIG_DB holds the router's rows. In a conversion, it holds none but the ASN."""
        if (router, is_converting) != (self._router, self._is_converting):
            self._router, self._is_converting, self._retry = router, is_converting, FIRST_RETRY
            self.invalidate()
        self._is_filtering = is_filtering
        if self._job and self._job.done():
            job, self._job = self._job, None
            self._conclude(job, router, now)
        if self._job is None and self._must_restart:
            self.trouble, self.next_check = "restarts once its old routes have left the ASIC", inf
            if may_restart():
                self._restart(router, now)
        elif self._job is None and now >= self.next_check:
            self._recheck, self.next_check, self._last_asked = False, inf, now
            self._job = self._submit(self._service.running_config)

    def _conclude(self, job: "Future[str | None]", router: Router, now: float) -> None:
        try:
            running = job.result()
        except OSError as error:
            # Each question is a `docker exec`, so they grow rarer for as long as BGP stays down.
            self._down_since = min(self._down_since, now)
            pause = min(max(1.0, (now - self._down_since) / 4), RECHECK / 4)
            self.trouble, self.next_check, self._wrong_since = f"is not running ({error})", now + pause, inf
            return
        is_starting, self._down_since = self.is_down, inf
        if self._recheck:  # the answer, or the restart, is older than the rows
            self.next_check = now
        elif running is None:  # a restart or a repair has ended; the sessions will show how well
            self.trouble, self.next_check = None, now + FIRST_RETRY
        elif self._is_right(router, running) and not misses_loopback(router, running):
            self.trouble, self.next_check = None, now + RECHECK
            self._next_restart, self._retry, self._wrong_since = -inf, FIRST_RETRY, inf
            if commands := [*self._manager.beyond_rows(router, self._is_filtering, running)]:
                log.info("Giving FRR what no row can: %s", "; ".join(commands))
                self._job = self._submit(partial(self._configure, commands))
        else:
            self.trouble, self.next_check = "still runs with another ASN, loopback or manager", now + 1
            may_pass = is_starting or "\nrouter bgp " not in running or self._is_right(router, running)
            self._wrong_since = min(self._wrong_since, now) if may_pass else -inf
            self._must_restart |= now >= max(self._next_restart, self._wrong_since + HOLD_DOWN)

    def _configure(self, commands: Sequence[str]) -> None:
        for command in commands:  # together, one would cancel another before zebra heard of it
            try:
                self._service.configure([command])
            except OSError as error:  # BGP may be running all the same, and the next check will tell
                log.warning("FRR did not take `%s`: %s", command, error)
                return

    def _is_right(self, router: Router, running: str) -> bool:
        if self._is_converting and not self._manager.reads_asn_at_start:
            return has_bfdd(running)
        return self._manager.runs_with(router, running)

    def _restart(self, router: Router, now: float) -> None:
        log.info("Restarting BGP for ASN %d and loopback %s", router.asn, router.loopback_v4)
        # A restart that does not help is repeated ever more rarely.
        self._next_restart, self._retry = now + self._retry, min(4 * self._retry, START_LIMIT_WINDOW)
        self.trouble, self.next_check, self._wrong_since, self._recheck = "is restarting", inf, inf, False
        self._must_restart, self._last_asked, self._down_since = False, now, now
        self._job = self._submit(self._service.restart)
