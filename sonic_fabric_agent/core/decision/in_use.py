"""This switch's addresses that are not the fabric's, yet overlap its pools or leases."""

from ..model.checks import prefixes_of
from ..model.prefixes import overlap
from ..model.reasons import ReasonCode
from .cycle import Cycle

MAX_REPORTED, MAX_WARNINGS = 64, 3


def other_addresses(cycle: Cycle) -> str:
    """The allocator avoids those that the record lists."""
    ledger, own = cycle.ledger, cycle.local_state.lease
    # Until the pools are known, all are listed: the first leases follow the founding at once.
    found = [each for each in cycle.observed.in_use if ledger is None or ledger.settings.pool_holding(each[1:])]
    cycle.in_use = tuple(address for _, address in found[:MAX_REPORTED])
    if ledger is None:
        return "The pools are not known yet."
    warnings = []
    for interface, address in found[:MAX_REPORTED]:
        leased = ((prefix, lease) for lease in ledger.leases.values() for prefix in prefixes_of(lease))
        what = next((f"{prefix} of {lease.name}" for prefix, lease in leased if overlap(prefix, address)), None)
        if what or own is None:  # it may be why there is no room
            what = what or f"the pool {ledger.settings.pool_holding([address])}"
            warnings.append(ReasonCode.POOL_IN_USE(address=address, interface=interface, what=what))
    cycle.warnings += warnings[:MAX_WARNINGS]
    return f"{len(found)} other addresses of this switch overlap the pools."
