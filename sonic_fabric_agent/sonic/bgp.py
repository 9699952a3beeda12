"""The BGP restart. SONiC gives FRR its ASN and loopbacks only when the bgp service starts.

FRR itself is asked what it runs with, so a reboot with a saved configuration, or a repaired row, costs no restart.
"""

import logging
import re
from collections.abc import Callable
from concurrent.futures import Future
from math import inf
from typing import Protocol

from ..core.addressing import loopback_v6
from ..core.model import Lease
from .host import run_on_host

log = logging.getLogger(__name__)

RECHECK = 60.0
START_LIMIT_WINDOW = 1200.0
FIRST_RETRY = 20.0
NO_ASN_PATIENCE = 8.0  # bgpd has no ASN for a moment while it loads its configuration


class BgpService(Protocol):
    """Both calls block, and raise OSError with the cause."""

    def running_config(self) -> str: ...

    def restart(self) -> None: ...


class SystemdBgp:
    def running_config(self) -> str:
        shown = run_on_host("vtysh", "-c", "show daemons", "-c", "show running-config", timeout=20)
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


class BgpKeeper:
    """Keeps the running BGP in step with the lease. `submit` runs a blocking call elsewhere and wakes us after it."""

    def __init__(self, service: BgpService, submit: Callable[[Callable[[], str | None]], "Future[str | None]"]) -> None:
        self.trouble: str | None = "has not been checked yet"
        self.next_check = -inf
        self._service = service
        self._submit = submit
        self._job: Future[str | None] | None = None
        self._lease: Lease | None = None
        self._recheck = False
        self._lost_loopback = False
        self._next_restart = -inf
        self._retry = FIRST_RETRY
        self._no_asn_since = inf

    @property
    def has_news(self) -> bool:
        return self._job is not None and self._job.done()

    def doubt(self) -> None:
        """The rows that BGP starts from have just been written."""
        self._recheck, self.next_check = True, -inf
        self.trouble = self.trouble or "has not been checked yet"

    def loopback_deleted(self) -> None:
        """zebra can miss the addresses of an interface that is made again under it, and then announces no loopback."""
        self._lost_loopback = True

    def keep(self, lease: Lease, now: float) -> None:
        """Call this only while CONFIG_DB holds the lease's rows, since a restart reads them."""
        if lease != self._lease:
            self._lease, self._next_restart, self._retry = lease, -inf, FIRST_RETRY
            self.doubt()
        if self._job and self._job.done():
            job, self._job = self._job, None
            self._conclude(job, lease, now)
        if self._job is None and now >= self.next_check:
            self._recheck, self.next_check = False, inf
            self._job = self._submit(self._service.running_config)

    def _conclude(self, job: "Future[str | None]", lease: Lease, now: float) -> None:
        try:
            running = job.result()
        except OSError as error:
            self.trouble, self.next_check, self._no_asn_since = f"is not running ({error})", now + 0.5, inf
            return
        if running is None or self._recheck:  # a restart has ended, or the answer is older than the rows
            self.next_check = now
        elif runs_with(lease, running) and not self._lost_loopback:
            self.trouble, self.next_check = None, now + RECHECK
            self._next_restart, self._retry, self._no_asn_since = -inf, FIRST_RETRY, inf
        else:
            self.trouble, self.next_check = "still runs with another ASN or loopback", now + 1
            self._no_asn_since = -inf if "\nrouter bgp " in running else min(self._no_asn_since, now)
            if now >= max(self._next_restart, self._no_asn_since + NO_ASN_PATIENCE):
                log.info("Restarting BGP for ASN %d and loopback %s", lease.asn, lease.loopback_v4)
                # A restart that does not help is repeated ever more rarely.
                self._next_restart, self._retry = now + self._retry, min(4 * self._retry, START_LIMIT_WINDOW)
                self.trouble, self.next_check, self._no_asn_since = "is restarting", inf, inf
                self._job, self._lost_loopback = self._submit(self._service.restart), False
