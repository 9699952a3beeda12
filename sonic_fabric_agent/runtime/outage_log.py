"""Events for lost and regained traffic. That is no one switch's affair, so the highest one speaks for all."""

import logging

from ..core.decision.view import AgentView
from ..core.model.records import Reason
from ..core.topology.service import Service
from .event_log import EventLog


class OutageLog:
    def __init__(self, events: EventLog) -> None:
        self._events = events
        self._table_hash: int | None = None
        self._outages: list[Reason] = []

    def watch(self, view: AgentView) -> None:
        if view.table.hash == self._table_hash or not (view.cycle and view.cycle.synced):
            return
        self._table_hash, me = view.table.hash, view.record
        reachable = (record for boot, record in view.table.by_boot.items() if boot in view.graph)
        others = (record for record in reachable if record.level > 1)  # release 0.1 would say nothing
        if any((not other.top_spine, other.chassis_id) < (not me.top_spine, me.chassis_id) for other in others):
            self._outages = []
            return
        before, self._outages = self._outages, [outage.reason for outage in Service(view.records()).outages()]
        for reason in self._outages:
            if reason not in before:
                self._events.add(f"[{reason.code}] {reason.message}", logging.ERROR)
        for reason in before:
            if reason not in self._outages:
                self._events.add(f"No longer so: [{reason.code}] {reason.message}")
