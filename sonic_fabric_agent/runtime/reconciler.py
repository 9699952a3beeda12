"""Storing a cycle's decisions, then making CONFIG_DB and BGP follow them."""

import logging
from collections.abc import Callable

from ..core.decision.cycle import Cycle
from ..core.decision.intent import desired_state
from ..core.model.intent import ApplyResult
from ..core.model.reasons import ReasonCode
from ..core.model.records import Configuration, Reason, RowsState
from ..core.model.storage import Disk
from ..sonic.bgpcfgd.restart import BgpSupervisor
from ..sonic.cache import DbCache
from ..sonic.db.interface import Database, DatabaseDown, Db
from ..sonic.reconcile import Plan, reconcile
from .event_log import EventLog
from .state_file import State, save_state

RETRY = 2.0


class Reconciler:
    def __init__(
        self,
        disk: Disk,
        state: State,
        database: Database,
        cache: DbCache,
        bgp: BgpSupervisor,
        events: EventLog,
        clock: Callable[[], str],
        *,
        on_disk: bool,
    ) -> None:
        self.state = state
        self.last_check: str | None = None
        self.repairs = 0
        self.disk_error: Reason | None = None
        self._disk = disk
        self._on_disk = state if on_disk else None
        self._database = database
        self._cache = cache
        self._bgp = bgp
        self._events = events
        self._clock = clock
        self._planned: tuple[object, Plan] | None = None

    def apply(self, cycle: Cycle, settings_data: bytes) -> ApplyResult:
        """If the disk refuses the cycle's memory, the cycle goes back to the stored one, which is still restored."""
        observed, paused = cycle.observed, cycle.local_config.paused
        hands_off = ReasonCode.SONIC_BUSY(what=observed.busy) if observed.busy else None
        if observed.unsupported:
            hands_off = ReasonCode.UNSUPPORTED(what=observed.unsupported)
        if hands_off:
            return self._result(cycle, RowsState.PENDING, self._store(cycle, settings_data, None) or hands_off)

        plan, had = self._plan(cycle), self.state.local_state.lease
        if trouble := self._store(cycle, settings_data, None if paused else plan):
            plan = self._plan(cycle)
        blocked = paused or (trouble is not None and plan.ownership != self.state.ownership)
        if plan.writes and (blocked or not self._write(plan)):
            waiting = ReasonCode.PAUSED() if paused else ReasonCode.SONIC_BUSY(what="CONFIG_DB is being loaded")
            return self._result(cycle, RowsState.PENDING, trouble or waiting, plan)
        self.checked()
        if cycle.local_config.unconfigured:
            return self._result(cycle, RowsState.PENDING, ReasonCode.UNCONFIGURED())
        lease = cycle.local_state.lease
        if plan.conflict or lease is None:
            rows = RowsState.CONFLICT if plan.conflict else RowsState.PENDING
            return self._result(cycle, rows, plan.conflict or trouble, plan)
        if not paused:
            written = any(write.fields and "bgp_asn" in write.fields for write in plan.writes)
            self._bgp.keep(lease, cycle.now, new_asn=written and (had is None or had.asn != lease.asn))
            cycle.passed(self._bgp.next_check)
            trouble = trouble or (ReasonCode.BGP_NOT_RUNNING(what=self._bgp.trouble) if self._bgp.trouble else None)
        return self._result(cycle, RowsState.APPLIED, trouble, plan)

    def checked(self) -> None:
        """CONFIG_DB has just been compared with the intent."""
        self.last_check = self._clock()

    def _result(self, cycle: Cycle, rows: RowsState, obstacle: Reason | None, plan: Plan | None = None) -> ApplyResult:
        configuration = Configuration(
            not (cycle.local_config.paused or cycle.local_config.unconfigured), rows, self.last_check
        )
        return ApplyResult(configuration, obstacle, plan.held_ports if plan else {})

    def _plan(self, cycle: Cycle) -> Plan:
        inputs = desired_state(cycle), self._cache.config, self.state.ownership
        if self._planned is None or self._planned[0] != inputs:
            self._planned = inputs, reconcile(*inputs)
        return self._planned[1]

    def _store(self, cycle: Cycle, settings_data: bytes, plan: Plan | None) -> Reason | None:
        state = State(
            cycle.local_state, plan.ownership if plan else self.state.ownership, settings_data, self._events.commands
        )
        if state != self._on_disk:
            try:
                save_state(self._disk, state)
            except OSError as error:
                cycle.local_state = self.state.local_state
                cycle.passed(cycle.now + RETRY)
                self.disk_error = ReasonCode.DISK_ERROR(error=error.strerror or error)
                return self.disk_error
        self.state, self._on_disk, self.disk_error = state, state, None
        return None

    def _write(self, plan: Plan) -> bool:
        tables = {write.table for write in plan.writes}
        for table in tables:
            self._cache.changed(Db.CONFIG, table)
        self._planned = None
        try:
            if not self._database.config_loaded():
                return False
            self._database.write(Db.CONFIG, plan.writes)
        except DatabaseDown:
            return False
        self.repairs += len(plan.repairs)
        for repair in plan.repairs:
            self._events.add(f"Repaired {repair}", logging.WARNING)
        removed = sum(write.fields is None for write in plan.writes)
        self._events.add(f"Made {len(plan.writes) - removed} writes and {removed} deletions in CONFIG_DB")
        if tables & {"DEVICE_METADATA", "LOOPBACK_INTERFACE"}:
            self._bgp.invalidate()
        return True
