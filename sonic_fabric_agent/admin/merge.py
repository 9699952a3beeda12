"""Merging two fabrics. It is one change in the ledger of the one that stays, which the other's switches then follow."""

from dataclasses import replace

from ..core.allocator.pools import Allocator, LeaseRequest
from ..core.api.requests import Absorb, GetBackup, Join, Result
from ..core.gossip.protocol import Neighbour
from ..core.gossip.relay import Task
from ..core.model.errors import BadInput, Refused
from ..core.model.ledger import LedgerEntry
from .context import Context
from .forwarding import on_leader
from .recovery import backup, renumbering
from .status import ViewBuilder


def join(request: Join, context: Context) -> Task[Result]:
    """Run on a switch of the fabric that moves. One with a cable to the other fabric asks that one to take it in."""
    agent, ours = context.agent, backup(GetBackup(), context)
    adjacent_fabrics = {
        fabric_id: record
        for record in ViewBuilder(agent).records.values()
        if record.boot in agent.graph
        for fabric_id in record.adjacent_fabrics
    }
    if not adjacent_fabrics:
        raise Refused("No other fabric is cabled to this one.")
    wanted = request.fabric_id or (next(iter(adjacent_fabrics)) if len(adjacent_fabrics) == 1 else None)
    if wanted not in adjacent_fabrics:
        raise BadInput(f"Name the fabric to join, one of: {', '.join(sorted(adjacent_fabrics))}.")
    across = next((n for n in agent.gossip.neighbours.values() if _is_in(n, wanted)), None)
    if across:
        path = agent.boot, across.hello.boot
        return (yield from context.call_along(across.hello.name, path, Absorb(ours, dry_run=request.dry_run)))
    if adjacent_fabrics[wanted].boot == agent.boot:
        raise Refused("The cable to the other fabric has just gone down.")
    return (yield from context.call(adjacent_fabrics[wanted], replace(request, fabric_id=wanted)))


def _is_in(neighbour: Neighbour, fabric_id: str) -> bool:
    return neighbour.position is not None and neighbour.position.fabric_id == fabric_id


@on_leader
def absorb(request: Absorb, context: Context) -> tuple[LedgerEntry, list[str]]:
    ledger, guests = context.ledger, request.fabric
    newcomers = [LeaseRequest.holding(lease) for lease in guests.leases if lease.chassis_id not in ledger.leases]
    leases, unserved = Allocator(ledger.settings, ledger.taken()).grant(newcomers)
    ours = ledger.origin.fabric_id
    if unserved:
        raise Refused(f"The pools of fabric {ours} have no room for {len(unserved)} of the switches.")
    lines = [f"Move the {len(guests.leases)} switches of fabric {guests.fabric_id} into fabric {ours}."]
    lines += list(renumbering(guests.leases, [*ledger.leases.values(), *leases])) or ["Every switch keeps its lease."]
    removed = tuple(replace(stone, lease=None) for stone in guests.removed if stone.chassis_id not in ledger.leases)
    return replace(ledger.next_entry(), leases=tuple(leases), removed=removed, absorbed=(guests.fabric_id,)), lines
