"""Storing a cycle's decisions, then making CONFIG_DB and BGP follow them."""

import logging

from ..core.decision.conversion import with_progress
from ..core.decision.cycle import Cycle
from ..core.decision.intent import desired_state
from ..core.model.intent import ApplyResult
from ..core.model.reasons import ReasonCode
from ..core.model.records import Configuration, Reason, RowsState
from ..core.model.text import printable, some
from ..core.model.types import Manager, updated
from ..sonic.bgp import BgpManager
from ..sonic.cache import DbCache
from ..sonic.db.interface import DatabaseDown, Db, Tables
from ..sonic.effects import Effects, Wait
from ..sonic.firewall import Firewall
from ..sonic.reconcile import BGP_MANAGERS, PRODUCERS, Plan, reconcile
from ..sonic.rows import RowId, RowProducer
from .event_log import EventLog
from .filtering import shut_by_hand
from .platform import Platform
from .renewals import Renewals
from .state_file import State, StateFile
from .supervision import Supervision
from .waits import outstanding

RETRY = 2.0
REPAIRS_NAMED = 3


class Reconciler:
    def __init__(self, platform: Platform, file: StateFile, state: State, cache: DbCache, events: EventLog) -> None:
        self.state = state  # as it is on disk
        self.last_check: str | None = None
        self.repairs = 0
        self._deleted: set[RowId] = set()  # by this agent, and still listed as its own. To put one back is no repair
        self.is_waiting = False  # for SONiC's daemons, with writes left to make
        self.bgp_is_queued = False  # its start waits for the agent, so it has read no ASN yet
        self.disk_error: Reason | None = None
        self._platform = platform
        self._file = file
        self._cache = cache
        self._events = events
        self._renewals = Renewals()
        self.supervision = Supervision(platform, self._cache, events, self._renewals)
        # SONiC stops the agent for a reload, so at a start only the saved file tells what may have come back.
        self._saved = platform.saved_config() if state.ownership.former else {}
        self._firewall = Firewall(platform.kernel, platform.submit)
        self._is_restoring = True
        self._planned: tuple[object, Plan] | None = None

    @property
    def has_news(self) -> bool:
        """Whether something that it was waiting for has ended."""
        return self._firewall.job.has_news or self.supervision.has_news

    @property
    def blocks_bfd(self) -> bool:
        return self._firewall.error is not None

    def apply(self, cycle: Cycle, settings_data: bytes) -> ApplyResult:
        """If the disk refuses the cycle's state, the cycle goes back to the stored one, which is still restored."""
        observed, self.supervision.is_active, self.supervision.filtering.is_active = cycle.observed, False, False
        self.is_waiting = False
        if self._cache.config:
            wanted = cycle.has_key and not (cycle.local_config.unconfigured or observed.unsupported)
            self._firewall.keep(wanted, wanted and _needs_bfd(cycle), self._cache.config, cycle.now)
            cycle.passed(self._firewall.job.wake_at)
        hands_off = ReasonCode.SONIC_BUSY(what=observed.busy) if observed.busy else None
        if observed.unsupported:
            hands_off = ReasonCode.UNSUPPORTED(what=observed.unsupported)
        if hands_off:
            self.supervision.audit.unsettle(cycle.now)
            return self._result(cycle, RowsState.PENDING, self._store(cycle, settings_data, None) or hands_off)

        try:
            return self._apply(cycle, settings_data)
        except DatabaseDown:
            cycle.passed(cycle.now + RETRY)
            down = ReasonCode.SONIC_BUSY(what="Redis does not answer")
            return self._result(cycle, RowsState.PENDING, self._store(cycle, settings_data, None) or down)

    def _apply(self, cycle: Cycle, settings_data: bytes) -> ApplyResult:
        paused, had = cycle.local_config.paused, self.state.local_state.lease
        plan, waits = self._due(cycle)
        if trouble := self._store(cycle, settings_data, None if paused else plan):
            plan, waits = self._due(cycle)
        blocked = paused or (trouble is not None and not self._is_stored(plan))
        if plan.writes and (blocked or not self._write(plan, cycle)):
            waiting = ReasonCode.PAUSED() if paused else ReasonCode.SONIC_BUSY(what="CONFIG_DB is being loaded")
            return self._result(cycle, RowsState.PENDING, trouble or waiting, plan)
        self.checked()
        if self._cache.reloaded:
            self.supervision.filtering.keeper.reloaded(cycle.now)
        if not (paused or (waits and trouble)):
            self._saved, self._cache.reloaded, self._is_restoring = {}, False, False
        lease, supervisor = cycle.local_state.lease, self.supervision.supervisors[self._manager(cycle)]
        desired, is_new = desired_state(cycle), cycle.manager is not cycle.observed.bgp_manager
        new_asn = (had and had.asn) != (lease and lease.asn) and not self.bgp_is_queued
        supervisor.written(plan.writes, new_asn=new_asn, new_manager=is_new)
        self.supervision.filtering.check_saved(desired, cycle.now)
        if desired.router is None and not paused and self.state.ownership.former:
            self.supervision.filtering.keep(cycle, plan, desired)
        if cycle.local_config.unconfigured:
            return self._result(cycle, RowsState.PENDING, ReasonCode.UNCONFIGURED())
        # Only rows that are missing keep a switch from being ready. Old ones may take their time to go.
        late = next((wait for wait in waits if any(key not in self._cache.config[t] for t, key in wait.rows)), None)
        trouble = trouble or (ReasonCode.SONIC_AT_WORK(until=late.until) if late else None)
        if plan.conflict or lease is None:
            rows = RowsState.CONFLICT if plan.conflict else RowsState.PENDING
            return self._result(cycle, rows, plan.conflict or trouble, plan)
        if not paused:
            supervised = self.supervision.keep(cycle, plan, desired, self._manager(cycle))
            trouble = trouble or supervised
        return self._result(cycle, RowsState.PENDING if late else RowsState.APPLIED, trouble, plan)

    def plan(self, cycle: Cycle) -> Plan:
        """All that it would write for this cycle, at once or after a wait."""
        inputs = desired_state(cycle), self._cache.config, self.state.ownership, self._loaded()
        if self._planned is None or self._planned[0] != inputs:
            self._planned = inputs, reconcile(self._producers(cycle), *inputs)
        return self._planned[1]

    def _due(self, cycle: Cycle) -> tuple[Plan, list[Wait]]:
        """The part of the plan that need not wait."""
        plan, config, waits = self.plan(cycle), self._cache.config, []
        if plan.writes and not (cycle.local_config.paused or cycle.outdated):
            effects = self._effects(cycle)
            found = [
                wait for producer in self._producers(cycle) for wait in producer.waits(plan.writes, config, effects)
            ]
            found += self._renewals.waits(plan.writes, self._producers(cycle), cycle.now)
            waits = outstanding(found, cycle, self._platform, self._events)
        if waits:
            rows = {row for wait in waits for row in wait.rows}
            plan = reconcile(
                self._producers(cycle), desired_state(cycle), config, self.state.ownership, self._loaded(), rows
            )
        self.is_waiting = bool(waits)
        return plan, waits

    def _is_stored(self, plan: Plan) -> bool:
        """Whether the disk lists every row that the plan sets. Removing a row needs no new record."""
        written = {(write.table, write.key) for write in plan.writes if write.fields is not None}
        listed = (*self.state.ownership.rows, *self.state.ownership.former)
        return all(row in listed for row in plan.ownership.rows if (row.table, row.key) in written)

    def checked(self) -> None:
        """CONFIG_DB has just been compared with the desired state."""
        self.last_check = self._platform.clock()

    def _result(self, cycle: Cycle, rows: RowsState, obstacle: Reason | None, plan: Plan | None = None) -> ApplyResult:
        configuration = Configuration(
            not (cycle.local_config.paused or cycle.local_config.unconfigured), rows, self.last_check
        )
        warnings = [self.supervision.audit.stranded, self.supervision.filtering.saved_unfiltered]
        warnings += [ReasonCode.FIREWALL_ERROR(error=self._firewall.error)] if self._firewall.error else []
        if plan and plan.strays:
            warnings.append(ReasonCode.STRAY_ROWS(rows=some([printable("|".join(row), 80) for row in plan.strays], 20)))
        held_ports, in_maintenance = (plan.held_ports, plan.in_maintenance) if plan else ({}, frozenset())
        in_maintenance |= shut_by_hand(cycle)
        return ApplyResult(
            configuration, obstacle, held_ports, tuple(filter(None, warnings)), in_maintenance, self.is_waiting
        )

    def _effects(self, cycle: Cycle) -> Effects:
        bgp_is_down = self.supervision.supervisors[self._manager(cycle)].is_down
        return Effects(self._platform.database, self._cache.config, self._firewall.chain, bgp_is_down)

    def _producers(self, cycle: Cycle) -> tuple[RowProducer, ...]:
        return *PRODUCERS, self._manager(cycle)

    def _loaded(self) -> Tables:
        return self._cache.config if self._cache.reloaded else self._saved

    def _manager(self, cycle: Cycle) -> BgpManager:
        return BGP_MANAGERS[cycle.manager]

    def _store(self, cycle: Cycle, settings_data: bytes, plan: Plan | None) -> Reason | None:
        state = updated(
            self.state,
            local_state=cycle.local_state,
            ownership=plan.ownership if plan else self.state.ownership,
            settings=settings_data,
            commands=self._events.commands,
        )
        try:
            self._file.save(state)
        except OSError as error:
            cycle.local_state = with_progress(self.state.local_state, cycle.local_state)
            cycle.passed(cycle.now + RETRY)
            self.disk_error = ReasonCode.DISK_ERROR(error=error.strerror or error)
            return self.disk_error
        self.state, self.disk_error = state, None
        return None

    def _write(self, plan: Plan, cycle: Cycle) -> bool:
        for table in {write.table for write in plan.writes}:
            self._cache.changed(Db.CONFIG, table)
        self._planned = None
        try:
            if not self._platform.database.config_loaded():
                return False
            writes = self._renewals.first_half(plan.writes, self._producers(cycle), cycle.now)
            self._platform.database.write(Db.CONFIG, writes)
        except DatabaseDown:
            return False
        self._report([fault for row, fault in plan.repairs.items() if row not in self._deleted])
        deleted = {(write.table, write.key) for write in writes if write.fields is None}
        self._deleted = (self._deleted | deleted) & {(row.table, row.key) for row in plan.ownership.rows}
        self._deleted -= {(write.table, write.key) for write in writes if write.fields is not None}
        removed = sum(write.fields is None for write in plan.writes)
        self._events.add(f"Made {len(plan.writes) - removed} writes and {removed} deletions in CONFIG_DB")
        return True

    def _report(self, repairs: list[str]) -> None:
        self.repairs += len(repairs)
        many = len(repairs) > REPAIRS_NAMED
        if many and (self._is_restoring or self._cache.reloaded):
            self._events.add(f"Restored {len(repairs)} rows after a reboot or a reload", logging.WARNING)
        else:
            for repair in [some(repairs, REPAIRS_NAMED)] if many else repairs:
                self._events.add(f"Repaired {repair}", logging.WARNING)


def _needs_bfd(cycle: Cycle) -> bool:
    """The ports open before any link has BFD, and close after."""
    is_on = cycle.manager is Manager.FRRCFGD and cycle.ledger is not None and cycle.ledger.settings.bfd
    return is_on or any(link.bfd for link in cycle.local_state.links)
