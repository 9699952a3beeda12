"""The BGP restart. SONiC gives FRR its ASN and loopbacks only when the bgp service starts.

Unless the lease is new, FRR itself is asked what it runs with, so a reboot with a saved configuration, or a repaired
row, costs no restart.
"""

import logging
import re
from collections.abc import Callable
from concurrent.futures import Future
from math import inf
from typing import Protocol

from ...core.model.addressing import loopback_v6
from ...core.model.records import Lease
from ..host import run_on_host

log = logging.getLogger(__name__)

RECHECK = 60.0
START_LIMIT_WINDOW = 1200.0
FIRST_RETRY = 20.0
HOLD_DOWN = 8.0  # for a moment, a starting bgpd has no ASN, and a new Loopback0 no address


class BgpService(Protocol):
    """Both calls block, and raise OSError with the cause."""

    def running_config(self) -> str:
        """With zebra's list of interfaces before it."""

    def restart(self) -> None: ...


class SystemdBgp:
    def running_config(self) -> str:
        questions = "show daemons", "show interface brief", "show running-config"
        shown = run_on_host("vtysh", *(word for question in questions for word in ("-c", question)), timeout=20)
        if not re.search(r"^[a-z0-9 ]*\bbgpd\b", shown, re.MULTILINE):
            raise OSError("bgpd is not up")
        return shown

    def restart(self) -> None:
        run_on_host("systemctl", "reset-failed", "bgp", timeout=20)  # the unit allows three starts in 20 minutes
        run_on_host("systemctl", "restart", "bgp", timeout=300)


def runs_with(lease: Lease, running_config: str) -> bool:
    lines = {line.strip() for line in running_config.splitlines()}
    loopback = loopback_v6(lease)
    networks_v6 = f"network {lease.subnet_v6}", f"network {loopback}/128"
    # A source address left from before IPv6 was turned off does no harm.
    lines = {line for line in lines if loopback or not (line.startswith("set src") and ":" in line)}
    sources = {line.removeprefix("set src ") for line in lines if line.startswith("set src ")}
    return (
        {f"router bgp {lease.asn}", f"network {lease.loopback_v4}/32"} <= lines
        and (loopback is None or lease.late_ipv6 or not lines.isdisjoint(networks_v6))
        and sources <= {lease.loopback_v4, loopback}
    )


def misses_loopback(lease: Lease, running_config: str) -> bool:
    """zebra 8 can miss the address of an interface that is made under it, and bgpd then does not announce it."""
    listed = re.search(r"^Loopback0 +up .*(\n +\S+)*", running_config, re.MULTILINE)
    return listed is not None and f"{lease.loopback_v4}/32" not in listed[0].split()


class BgpSupervisor:
    """Keeps the running BGP in step with the lease. `submit` runs a blocking call elsewhere and wakes us after it."""

    def __init__(self, service: BgpService, submit: Callable[[Callable[[], str | None]], "Future[str | None]"]) -> None:
        self.trouble: str | None = "has not been checked yet"
        self.next_check = -inf
        self._service = service
        self._submit = submit
        self._job: Future[str | None] | None = None
        self._lease: Lease | None = None
        self._recheck = False
        self._next_restart = -inf
        self._retry = FIRST_RETRY
        self._wrong_since = inf

    @property
    def has_news(self) -> bool:
        return self._job is not None and self._job.done()

    def invalidate(self) -> None:
        """The rows that BGP starts from have just been written."""
        self._recheck, self.next_check, self._next_restart = True, -inf, -inf
        self.trouble = self.trouble or "has not been checked yet"

    def keep(self, lease: Lease, now: float, *, new_asn: bool = False) -> None:
        """Call this only while CONFIG_DB holds the lease's rows, since a restart reads them.

        `new_asn` says that this turn has given the switch an ASN that neither its disk nor CONFIG_DB had.
        """
        if lease != self._lease:
            self._lease, self._retry = lease, FIRST_RETRY
            self.invalidate()
        if self._job and self._job.done():
            job, self._job = self._job, None
            self._conclude(job, lease, now)
        if self._job is None and new_asn:
            self._restart(lease, now)
        elif self._job is None and now >= self.next_check:
            self._recheck, self.next_check = False, inf
            self._job = self._submit(self._service.running_config)

    def _conclude(self, job: "Future[str | None]", lease: Lease, now: float) -> None:
        try:
            running = job.result()
        except OSError as error:
            self.trouble, self.next_check, self._wrong_since = f"is not running ({error})", now + 0.5, inf
            return
        if self._recheck:  # the answer, or the restart, is older than the rows
            self.next_check = now
        elif running is None:  # a restart has ended; its sessions will show how well
            self.trouble, self.next_check = None, now + FIRST_RETRY
        elif runs_with(lease, running) and not misses_loopback(lease, running):
            self.trouble, self.next_check = None, now + RECHECK
            self._next_restart, self._retry, self._wrong_since = -inf, FIRST_RETRY, inf
        else:
            self.trouble, self.next_check = "still runs with another ASN or loopback", now + 1
            may_pass = "\nrouter bgp " not in running or runs_with(lease, running)
            self._wrong_since = min(self._wrong_since, now) if may_pass else -inf
            if now >= max(self._next_restart, self._wrong_since + HOLD_DOWN):
                self._restart(lease, now)

    def _restart(self, lease: Lease, now: float) -> None:
        log.info("Restarting BGP for ASN %d and loopback %s", lease.asn, lease.loopback_v4)
        # A restart that does not help is repeated ever more rarely.
        self._next_restart, self._retry = now + self._retry, min(4 * self._retry, START_LIMIT_WINDOW)
        self.trouble, self.next_check, self._wrong_since, self._recheck = "is restarting", inf, inf, False
        self._job = self._submit(self._service.restart)
