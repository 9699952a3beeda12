"""Logging what a turn changed, in the same sentences that fabricctl shows."""

import logging

from ..core.model import PortState, Reason, SwitchRecord, SwitchState

log = logging.getLogger(__name__)


def log_changes(before: SwitchRecord, after: SwitchRecord) -> None:
    if not log.isEnabledFor(logging.WARNING):
        return
    if after.layer != before.layer:
        log.info("Layer: %s", "unknown" if after.layer is None else after.layer)
    if after.lease and after.lease != before.lease:
        log.info(
            "Lease: loopback %s, subnet %s, ASN %d", after.lease.loopback_v4, after.lease.subnet_v4, after.lease.asn
        )
    if after.seat and after.seat != before.seat:
        role = "leader" if after.seat.leader else "follower"
        log.info("Allocator: %s in term %d, with %d voters", role, after.seat.term, len(after.seat.voters))
    for port in after.ports:
        was = before.port.get(port.name)
        if (port.state, port.reason) != ((was.state, was.reason) if was else (PortState.IDLE, None)):
            _log(port.name, port.state, port.reason)
    if (after.state, after.reason) != (before.state, before.reason):
        _log("The switch", after.state, after.reason)
    for warning in after.warnings:
        if warning not in before.warnings:
            log.warning("[%s] %s", warning.code, warning.message)


def _log(subject: str, state: PortState | SwitchState, reason: Reason | None) -> None:
    level = logging.WARNING if state in (SwitchState.HELD, SwitchState.DEGRADED) else logging.INFO
    log.log(level, "%s is %s%s", subject, state, f": [{reason.code}] {reason.message}" if reason else "")
