"""This switch's layer and lease."""

from ..allocator import clash
from ..model import Settings
from ..quorum import find_leader
from ..reasons import Waiting, Why
from .founding import take_part_in_founding
from .turn import Turn


def layer(turn: Turn) -> str:
    turn.layer = turn.graph.layers.get(turn.boot)
    if turn.layer is None:
        raise Waiting(Why.NO_TOP_SPINE() if turn.graph.neighbours else Why.NO_NEIGHBOURS())
    if turn.layer == 0:
        return "Layer 0, since this switch is flagged as a top spine."
    return f"Layer {turn.layer}, one below its highest neighbours."


def lease(turn: Turn) -> str:
    ledger = turn.ledger
    if not turn.rightful:
        raise Waiting(Why.DUPLICATE_CHASSIS(chassis_id=turn.memory.chassis_id), held=True)
    if ledger is None:
        return take_part_in_founding(turn)
    turn.remember(changes=ledger.changes)
    _warn(turn, ledger.settings)

    if turn.is_removed(turn.memory.chassis_id):
        turn.remember(lease=None)
        raise Waiting(Why.REMOVED(), held=True)
    granted = ledger.leases.get(turn.memory.chassis_id)
    # A switch takes up a lease only once it knows that it has no twin, or it is the whole fabric.
    if granted and (turn.synced or ledger.origin.founder == turn.voter_id):
        turn.remember(lease=granted)
    if not granted and turn.memory.lease and clash(turn.memory.lease, ledger.taken()):
        turn.remember(lease=None)  # purged, or from a lost epoch, and since given to another
    if held := turn.memory.lease:
        source = "fabric " + ledger.origin.fabric_id if granted else "an earlier epoch, not yet confirmed"
        return f"Loopback {held.loopback_v4}, subnet {held.subnet_v4} and ASN {held.asn}, from {source}."

    leader = find_leader(turn.table, turn.graph, ledger)
    if leader and turn.memory.chassis_id in leader.unserved:
        raise Waiting(Why.POOL_EXHAUSTED(length=turn.subnet_length), held=True)
    raise Waiting(Why.NO_QUORUM() if leader is None and turn.lasted("no leader", 1.0) else Why.NO_LEASE())


def _warn(turn: Turn, ruling: Settings) -> None:
    if differing := [key for key in turn.local.fabric_keys if getattr(turn.local.fabric, key) != getattr(ruling, key)]:
        turn.warnings.append(Why.SETTINGS_DIFFER(names=", ".join(differing)))
    if turn.local.top_spine:
        flagged = sum(layer == 0 for layer in turn.graph.layers.values())
        # Two groups of spines that could each muster a majority of the count could each have founded a fabric.
        if flagged >= 2 * (turn.local.top_spine_count // 2 + 1):
            turn.warnings.append(Why.TOO_MANY_SPINES(seen=flagged, count=turn.local.top_spine_count))
