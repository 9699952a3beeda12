"""Storing a turn's decisions, then making CONFIG_DB and BGP follow them."""

import logging
from collections.abc import Callable

from ..core.disk import Disk
from ..core.facts import Outcome
from ..core.model import Configuration, Reason, RowsState
from ..core.reasons import Why
from ..core.steps.ready import intent
from ..core.steps.turn import Turn
from ..sonic.bgp import BgpKeeper
from ..sonic.database import Database, DatabaseDown, Db
from ..sonic.mirror import Mirror
from ..sonic.reconcile import Plan, reconcile
from .events import EventLog
from .state import State, save_state

RETRY = 2.0


class Applier:
    def __init__(
        self,
        disk: Disk,
        state: State,
        database: Database,
        mirror: Mirror,
        bgp: BgpKeeper,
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
        self._mirror = mirror
        self._bgp = bgp
        self._events = events
        self._clock = clock
        self._planned: tuple[object, Plan] | None = None

    def apply(self, turn: Turn, settings_data: bytes) -> Outcome:
        """If the disk refuses the turn's memory, the turn goes back to the stored one, which is still restored."""
        seen, paused = turn.seen, turn.local.paused
        hands_off = Why.SONIC_BUSY(what=seen.busy) if seen.busy else None
        if seen.unsupported:
            hands_off = Why.UNSUPPORTED(what=seen.unsupported)
        if hands_off:
            return self._outcome(turn, RowsState.PENDING, self._store(turn, settings_data, None) or hands_off)

        plan, had = self._plan(turn), self.state.memory.lease
        if trouble := self._store(turn, settings_data, None if paused else plan):
            plan = self._plan(turn)
        blocked = paused or (trouble is not None and plan.ownership != self.state.ownership)
        if plan.writes and (blocked or not self._write(plan)):
            waiting = Why.PAUSED() if paused else Why.SONIC_BUSY(what="CONFIG_DB is being loaded")
            return self._outcome(turn, RowsState.PENDING, trouble or waiting, plan)
        self.checked()
        if turn.local.unconfigured:
            return self._outcome(turn, RowsState.PENDING, Why.UNCONFIGURED())
        lease = turn.memory.lease
        if plan.conflict or lease is None:
            rows = RowsState.CONFLICT if plan.conflict else RowsState.PENDING
            return self._outcome(turn, rows, plan.conflict or trouble, plan)
        if not paused:
            written = any(write.fields and "bgp_asn" in write.fields for write in plan.writes)
            self._bgp.keep(lease, turn.now, new_asn=written and (had is None or had.asn != lease.asn))
            turn.passed(self._bgp.next_check)
            trouble = trouble or (Why.BGP_NOT_RUNNING(what=self._bgp.trouble) if self._bgp.trouble else None)
        return self._outcome(turn, RowsState.APPLIED, trouble, plan)

    def checked(self) -> None:
        """CONFIG_DB has just been compared with the intent."""
        self.last_check = self._clock()

    def _outcome(self, turn: Turn, rows: RowsState, obstacle: Reason | None, plan: Plan | None = None) -> Outcome:
        configuration = Configuration(not (turn.local.paused or turn.local.unconfigured), rows, self.last_check)
        return Outcome(configuration, obstacle, plan.held_ports if plan else {})

    def _plan(self, turn: Turn) -> Plan:
        inputs = intent(turn), self._mirror.config, self.state.ownership
        if self._planned is None or self._planned[0] != inputs:
            self._planned = inputs, reconcile(*inputs)
        return self._planned[1]

    def _store(self, turn: Turn, settings_data: bytes, plan: Plan | None) -> Reason | None:
        state = State(
            turn.memory, plan.ownership if plan else self.state.ownership, settings_data, self._events.commands
        )
        if state != self._on_disk:
            try:
                save_state(self._disk, state)
            except OSError as error:
                turn.memory = self.state.memory
                turn.passed(turn.now + RETRY)
                self.disk_error = Why.DISK_ERROR(error=error.strerror or error)
                return self.disk_error
        self.state, self._on_disk, self.disk_error = state, state, None
        return None

    def _write(self, plan: Plan) -> bool:
        tables = {write.table for write in plan.writes}
        for table in tables:
            self._mirror.changed(Db.CONFIG, table)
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
            self._bgp.doubt()
        return True
