"""Whether this switch may take part, and under which chassis id."""

from ..model.local_state import LocalState
from ..model.reasons import ReasonCode, Waiting
from .cycle import Cycle

# Longer than neighbours take to notice that our own previous run has ended.
RIVAL_HOLD_DOWN = 20.0


def identity(cycle: Cycle) -> str:
    local_state = cycle.local_state
    mac = cycle.observed.mac or local_state.mac
    holder = cycle.reachable(local_state.chassis_id)
    rival = holder is not None and holder.boot != cycle.boot
    cycle.owns_identity = not (rival or local_state.duplicate)

    confirmed = rival and not any(map(cycle.working, cycle.ports)) and cycle.lasted("rival", RIVAL_HOLD_DOWN)
    if confirmed or local_state.duplicate:
        # A copied state folder heals by taking the hardware's own MAC. A copied MAC stays held, even while the
        # original is away, since the two would share a lease.
        cycle.local_state = LocalState(mac, mac, duplicate=mac == local_state.chassis_id)
        for port in cycle.ports:
            port.link = None
    else:
        cycle.remember(mac=mac, once_top_spine=local_state.once_top_spine or cycle.top_spine)

    if cycle.observed.unsupported:
        raise Waiting(ReasonCode.UNSUPPORTED(what=cycle.observed.unsupported), held=True)
    if not cycle.has_key:
        raise Waiting(ReasonCode.NO_KEY(), held=True)
    if not cycle.owns_identity:
        raise Waiting(ReasonCode.DUPLICATE_CHASSIS(chassis_id=local_state.chassis_id), held=True)
    if cycle.outdated:
        raise Waiting(ReasonCode.UPGRADE_REQUIRED(what=_too_new(cycle)), held=True)
    return f"The chassis id is {local_state.chassis_id}."


def _too_new(cycle: Cycle) -> str:
    if cycle.ledger and cycle.ledger.level > cycle.release.level:
        return f"the fabric is at level {cycle.ledger.level} and it supports level {cycle.release.level}"
    return f"a later release wrote part of {'its state' if cycle.local_state.partial else 'the ledger'}"
