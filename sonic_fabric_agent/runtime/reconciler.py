"""Storing a cycle's decisions, then making CONFIG_DB and BGP follow them."""

import logging
from dataclasses import replace

from ..core.decision.cycle import Cycle
from ..core.decision.intent import desired_state, router_of
from ..core.model.intent import ApplyResult
from ..core.model.reasons import ReasonCode
from ..core.model.records import Configuration, Reason, RowsState
from ..core.model.text import some
from ..sonic.bgp import BgpManager
from ..sonic.cache import DbCache
from ..sonic.db.interface import DatabaseDown, Db, Tables
from ..sonic.reconcile import BGP_MANAGERS, PRODUCERS, Plan, bgp_manager, reconcile
from .event_log import EventLog
from .platform import Platform
from .state_file import State, StateFile

RETRY = 2.0
REPAIRS_NAMED = 3


class Reconciler:
    def __init__(self, platform: Platform, file: StateFile, state: State, cache: DbCache, events: EventLog) -> None:
        self.state = state  # as it is on disk
        self.last_check: str | None = None
        self.repairs = 0
        self.disk_error: Reason | None = None
        self._platform = platform
        self._file = file
        self._cache = cache
        self._events = events
        self._supervisors = {manager: manager.supervisor(platform.bgp, platform.submit) for manager in BGP_MANAGERS}
        # SONiC stops the agent for a reload, so at a start only the saved file tells what may have come back.
        self._saved = platform.saved_config() if state.ownership.former else {}
        self._is_restoring = True
        self._planned: tuple[object, Plan] | None = None

    @property
    def has_news(self) -> bool:
        """Whether something that it was waiting for has ended."""
        return any(supervisor.has_news for supervisor in self._supervisors.values())

    def apply(self, cycle: Cycle, settings_data: bytes) -> ApplyResult:
        """If the disk refuses the cycle's state, the cycle goes back to the stored one, which is still restored."""
        observed, paused = cycle.observed, cycle.local_config.paused
        hands_off = ReasonCode.SONIC_BUSY(what=observed.busy) if observed.busy else None
        if observed.unsupported:
            hands_off = ReasonCode.UNSUPPORTED(what=observed.unsupported)
        if hands_off:
            return self._result(cycle, RowsState.PENDING, self._store(cycle, settings_data, None) or hands_off)

        plan, had = self.plan(cycle), self.state.local_state.lease
        if trouble := self._store(cycle, settings_data, None if paused else plan):
            plan = self.plan(cycle)
        blocked = paused or (trouble is not None and plan.ownership != self.state.ownership)
        if plan.writes and (blocked or not self._write(plan)):
            waiting = ReasonCode.PAUSED() if paused else ReasonCode.SONIC_BUSY(what="CONFIG_DB is being loaded")
            return self._result(cycle, RowsState.PENDING, trouble or waiting, plan)
        self.checked()
        if not paused:
            self._saved, self._cache.reloaded, self._is_restoring = {}, False, False
        lease, supervisor = cycle.local_state.lease, self._supervisors[self._manager()]
        supervisor.written(plan.writes, new_asn=(had and had.asn) != (lease and lease.asn))
        if cycle.local_config.unconfigured:
            return self._result(cycle, RowsState.PENDING, ReasonCode.UNCONFIGURED())
        if plan.conflict or lease is None:
            rows = RowsState.CONFLICT if plan.conflict else RowsState.PENDING
            return self._result(cycle, rows, plan.conflict or trouble, plan)
        if not paused:
            supervisor.keep(router_of(lease), cycle.now)
            cycle.passed(supervisor.next_check)
            trouble = trouble or (ReasonCode.BGP_NOT_RUNNING(what=supervisor.trouble) if supervisor.trouble else None)
        return self._result(cycle, RowsState.APPLIED, trouble, plan)

    def plan(self, cycle: Cycle) -> Plan:
        """What it would write for this cycle."""
        inputs = desired_state(cycle), self._cache.config, self.state.ownership, self._loaded()
        if self._planned is None or self._planned[0] != inputs:
            self._planned = inputs, reconcile((*PRODUCERS, self._manager()), *inputs)
        return self._planned[1]

    def checked(self) -> None:
        """CONFIG_DB has just been compared with the desired state."""
        self.last_check = self._platform.clock()

    def _result(self, cycle: Cycle, rows: RowsState, obstacle: Reason | None, plan: Plan | None = None) -> ApplyResult:
        configuration = Configuration(
            not (cycle.local_config.paused or cycle.local_config.unconfigured), rows, self.last_check
        )
        return ApplyResult(configuration, obstacle, plan.held_ports if plan else {})

    def _loaded(self) -> Tables:
        return self._cache.config if self._cache.reloaded else self._saved

    def _manager(self) -> BgpManager:
        # Only a preview asks on a switch whose manager is not supported.
        return bgp_manager(self._cache.config) or BGP_MANAGERS[0]

    def _store(self, cycle: Cycle, settings_data: bytes, plan: Plan | None) -> Reason | None:
        state = replace(
            self.state,
            local_state=cycle.local_state,
            ownership=plan.ownership if plan else self.state.ownership,
            settings=settings_data,
            commands=self._events.commands,
        )
        try:
            self._file.save(state)
        except OSError as error:
            cycle.local_state = self.state.local_state
            cycle.passed(cycle.now + RETRY)
            self.disk_error = ReasonCode.DISK_ERROR(error=error.strerror or error)
            return self.disk_error
        self.state, self.disk_error = state, None
        return None

    def _write(self, plan: Plan) -> bool:
        for table in {write.table for write in plan.writes}:
            self._cache.changed(Db.CONFIG, table)
        self._planned = None
        try:
            if not self._platform.database.config_loaded():
                return False
            self._platform.database.write(Db.CONFIG, plan.writes)
        except DatabaseDown:
            return False
        self.repairs += len(plan.repairs)
        if len(plan.repairs) > REPAIRS_NAMED and (self._is_restoring or self._cache.reloaded):
            self._events.add(f"Restored {len(plan.repairs)} rows after a reboot or a reload", logging.WARNING)
        else:
            many = len(plan.repairs) > REPAIRS_NAMED
            for repair in [some(list(plan.repairs), REPAIRS_NAMED)] if many else plan.repairs:
                self._events.add(f"Repaired {repair}", logging.WARNING)
        removed = sum(write.fields is None for write in plan.writes)
        self._events.add(f"Made {len(plan.writes) - removed} writes and {removed} deletions in CONFIG_DB")
        return True
