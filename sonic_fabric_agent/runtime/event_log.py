"""What has happened on this switch, for its log and for `fabricctl events`. Both get the sentences of the views."""

import logging
from collections import deque
from collections.abc import Callable

from ..core.api.events import Event
from ..core.model.records import PortState, Reason, SwitchRecord, SwitchState

log = logging.getLogger(__name__)

MAX_EVENTS = 500
MAX_COMMANDS = 200


class EventLog:
    """Commands are stored with the state. The rest lasts as long as the agent, and in syslog."""

    def __init__(self, clock: Callable[[], str], commands: tuple[Event, ...]) -> None:
        self.commands = commands
        self._others: deque[Event] = deque(maxlen=MAX_EVENTS)
        self._clock = clock
        self._serial = commands[-1].serial if commands else 0
        self._switch = "", ""

    def latest(self, limit: int) -> list[Event]:
        return sorted((*self.commands, *self._others), key=lambda event: event.serial)[-limit:]

    def add(self, message: str, level: int = logging.INFO) -> None:
        log.log(level, "%s", message)
        self._others.append(self._event(None, message))

    def add_command(self, by: str, message: str) -> None:
        log.warning("Command from %s: %s", by, message)
        self.commands = (*self.commands, self._event(by, message))[-MAX_COMMANDS:]

    def forget(self) -> None:
        self.commands = ()
        self._others.clear()

    def name(self, hostname: str, chassis_id: str) -> None:
        self._switch = hostname, chassis_id

    def add_changes(self, before: SwitchRecord, after: SwitchRecord) -> None:
        if after.layer != before.layer:
            self.add(f"Layer: {'unknown' if after.layer is None else after.layer}")
        if (lease := after.lease) and lease != before.lease:
            self.add(f"Lease: loopback {lease.loopback_v4}, subnet {lease.subnet_v4}, ASN {lease.asn}")
        if (raft_status := after.raft_status) and raft_status != before.raft_status:
            role = "leader" if raft_status.leader else "follower"
            self.add(f"Allocator: {role} in term {raft_status.term}, with {len(raft_status.voters)} voters")
        for port in after.ports if after.ports != before.ports else ():
            was = before.port.get(port.name)
            if (port.state, port.reason) != ((was.state, was.reason) if was else (PortState.IDLE, None)):
                self._add_state(port.name, port.state, port.reason)
        if (after.state, after.reason) != (before.state, before.reason):
            self._add_state("The switch", after.state, after.reason)
        for warning in after.warnings:
            if warning not in before.warnings:
                self.add(f"[{warning.code}] {warning.message}", logging.WARNING)

    def _add_state(self, subject: str, state: PortState | SwitchState, reason: Reason | None) -> None:
        level = logging.WARNING if state in (SwitchState.HELD, SwitchState.DEGRADED) else logging.INFO
        self.add(f"{subject} is {state}" + (f": [{reason.code}] {reason.message}" if reason else ""), level)

    def _event(self, by: str | None, message: str) -> Event:
        self._serial += 1
        return Event(self._clock(), *self._switch, self._serial, by, message)
