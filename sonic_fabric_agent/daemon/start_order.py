"""When to let BGP start. systemd starts it once the agent is ready, and it reads its ASN and loopbacks only then."""

import logging
from math import inf

from ..runtime.runtime import Runtime
from ..sonic.frr import is_start_queued
from .systemd import Systemd

log = logging.getLogger(__name__)

RESTORE_TIMEOUT = 10.0  # the longest that BGP's start waits for CONFIG_DB to become readable
LEASE_TIMEOUT = 180.0  # and for a first lease. A switch's ports and LLDP take a minute or two
AFTER_LLDP = 30.0  # once LLDP runs, a lease comes sooner than this, or may never come


class StartOrder:
    def __init__(self, runtime: Runtime, systemd: Systemd, now: float) -> None:
        self._runtime = runtime
        self._systemd = systemd
        self._restored_by = now + RESTORE_TIMEOUT
        self._leased_by = inf
        self._has_let_go = False

    def follow(self, now: float) -> None:
        """Call it after each step. The one that first reads CONFIG_DB also restores the rows, if that can be done."""
        runtime = self._runtime
        if self._has_let_go or (not (runtime.last_cycle > -inf and runtime.cache.config) and now < self._restored_by):
            return
        if self._leased_by == inf and runtime.awaits_first_lease and self._systemd.is_starting and is_start_queued():
            log.info("BGP has only sample peers, so its start waits for a lease")
            self._leased_by, runtime.reconciler.bgp_is_queued = now + LEASE_TIMEOUT, True
            self._systemd.needs_time(LEASE_TIMEOUT + RESTORE_TIMEOUT, "BGP waits for this switch's first lease")
        if self._leased_by < inf and runtime.cache.observed.lldp_chassis_id:
            self._leased_by = min(self._leased_by, now + AFTER_LLDP)
        if now < self._leased_by < inf and (runtime.awaits_first_lease or runtime.reconciler.is_waiting):
            return
        if runtime.agent:
            runtime.reconciler.bgp_is_queued = False
        self._has_let_go = True
        self._systemd.ready("Running")
