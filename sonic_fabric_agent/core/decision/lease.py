"""This switch's layer and lease."""

from ..allocator.membership import find_leader
from ..model.checks import conflict
from ..model.reasons import ReasonCode, Waiting
from ..model.settings import Settings
from .cycle import Cycle
from .founding import take_part_in_founding


def layer(cycle: Cycle) -> str:
    cycle.layer = cycle.graph.layers.get(cycle.boot)
    if cycle.layer is None:
        raise Waiting(ReasonCode.NO_TOP_SPINE() if cycle.graph.neighbours else ReasonCode.NO_NEIGHBOURS())
    if cycle.layer == 0:
        return "Layer 0, since this switch is flagged as a top spine."
    return f"Layer {cycle.layer}, one below its highest neighbours."


def lease(cycle: Cycle) -> str:
    ledger = cycle.ledger
    if not cycle.owns_identity:
        raise Waiting(ReasonCode.DUPLICATE_CHASSIS(chassis_id=cycle.local_state.chassis_id), held=True)
    if ledger:
        cycle.remember(entries=ledger.entries)
    if cycle.outdated:
        return "The lease stays as it is until the agent is upgraded."
    _note_removal(cycle)
    if cycle.is_removed(cycle.local_state.chassis_id):
        cycle.remember(lease=None)
        raise Waiting(ReasonCode.REMOVED(), held=True)
    if ledger is None and cycle.local_state.lease:
        return "The lease stays as it is until a neighbour has sent the ledger again."
    if ledger is None:
        return take_part_in_founding(cycle)
    _warn(cycle, ledger.settings)

    granted = ledger.leases.get(cycle.local_state.chassis_id)
    # A switch takes up a lease only once it knows that it has no twin, or it is the whole fabric.
    if granted and (cycle.synced or ledger.origin.founder == cycle.voter_id):
        cycle.remember(lease=granted)
    if not granted and cycle.local_state.lease and conflict(cycle.local_state.lease, ledger.taken()):
        cycle.remember(lease=None)  # purged, or from a lost epoch, and since given to another
    if held := cycle.local_state.lease:
        source = "fabric " + ledger.origin.fabric_id if granted else "an earlier epoch, not yet confirmed"
        return f"Loopback {held.loopback_v4}, subnet {held.subnet_v4} and ASN {held.asn}, from {source}."

    leader = find_leader(cycle.table, cycle.graph, ledger)
    if leader and cycle.local_state.chassis_id in leader.unserved:
        raise Waiting(ReasonCode.POOL_EXHAUSTED(length=cycle.subnet_length), held=True)
    raise Waiting(
        ReasonCode.NO_QUORUM() if leader is None and cycle.lasted("no leader", 1.0) else ReasonCode.NO_LEASE()
    )


def _note_removal(cycle: Cycle) -> None:
    """A removed switch is sent no ledger, only the word. That stands until its own ledger is as new as the sender's."""
    ours = cycle.ledger.position if cycle.ledger else None
    told = (neighbour.position for port in cycle.ports for neighbour in port.streams if neighbour.bars_us)
    news = (
        theirs
        for theirs in (cycle.local_state.removal, *told)
        if theirs and (theirs.length > ours.length if ours and ours.group == theirs.group else theirs.supersedes(ours))
    )
    cycle.remember(removal=next(news, None))


def _warn(cycle: Cycle, ruling: Settings) -> None:
    if differing := [
        key for key in cycle.local_config.fabric_keys if getattr(cycle.local_config.fabric, key) != getattr(ruling, key)
    ]:
        cycle.warnings.append(ReasonCode.SETTINGS_DIFFER(names=", ".join(differing)))
    if cycle.top_spine:
        flagged = sum(layer == 0 for layer in cycle.graph.layers.values())
        # Two groups of spines that could each muster a majority of the count could each have founded a fabric.
        if flagged >= 2 * (cycle.local_config.top_spine_count // 2 + 1):
            cycle.warnings.append(ReasonCode.TOO_MANY_SPINES(seen=flagged, count=cycle.local_config.top_spine_count))
