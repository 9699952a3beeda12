"""Merging two fabrics. It is one change in the ledger of the one that stays, which the other's switches then follow."""

from dataclasses import replace
from typing import cast

from ..core.allocator.pools import Allocator, LeaseRequest
from ..core.api.requests import Absorb, GetBackup, Join, Report
from ..core.model.errors import BadInput, Refused
from ..core.model.levels import level_of
from ..core.model.objects import TOMBSTONE, copy, delete, put
from .context import Context
from .operations import Proposal, RunsOn, Task, operation
from .recovery import backup, renumbering

_FINALIZE = "Upgrade every switch and run `fabricctl upgrade finalize`"


@operation(RunsOn.ASKED)
def join(request: Join, context: Context) -> Task[Report]:
    """Run on a switch of the fabric that moves. One with a cable to the other fabric asks that one to take it in."""
    view, ours = context.view, backup(GetBackup(), context)
    adjacent = {fabric_id: record for record in context.views().reachable() for fabric_id in record.adjacent_fabrics}
    if not adjacent:
        raise Refused("No other fabric is cabled to this one.")
    wanted = request.fabric_id or (next(iter(adjacent)) if len(adjacent) == 1 else None)
    if wanted not in adjacent:
        raise BadInput(f"Name the fabric to join, one of: {', '.join(sorted(adjacent))}.")
    for across in view.neighbours:
        if (theirs := across.position) and theirs.fabric_id == wanted:
            context.require_current()
            needed = max([level_of(ours.leases), *(copy(each).level for each in ours.objects)])
            if theirs.level < needed:
                raise Refused(f"Fabric {wanted} is at level {theirs.level}, too low for this one. {_FINALIZE} there.")
            absorb = Absorb(replace(ours, level=min(ours.level, theirs.level)), dry_run=request.dry_run)
            path = view.record.boot, across.hello.boot
            return cast(Report, (yield from context.call_along(across.hello.name, across.hello.level, path, absorb)))
    if adjacent[wanted].boot == view.record.boot:
        raise Refused("The cable to the other fabric has just gone down.")
    return cast(Report, (yield from context.call(adjacent[wanted], replace(request, fabric_id=wanted))))


@operation(RunsOn.LEADER, public=False)
def absorb(request: Absorb, context: Context) -> Proposal:
    ledger, guests = context.ledger, request.fabric
    ours = ledger.origin.fabric_id
    if guests.level < ledger.level:
        raise Refused(
            f"Fabric {guests.fabric_id} is at level {guests.level}, and fabric {ours} at level {ledger.level}. "
            f"{_FINALIZE} in the first."
        )
    newcomers = [LeaseRequest.holding(lease) for lease in guests.leases if lease.chassis_id not in ledger.leases]
    leases, unserved = Allocator(ledger.settings, ledger.taken()).grant(newcomers)
    if unserved:
        raise Refused(f"The pools of fabric {ours} have no room for {len(unserved)} of the switches.")
    lines = [f"Move the {len(guests.leases)} switches of fabric {guests.fabric_id} into fabric {ours}."]
    lines += list(renumbering(guests.leases, [*ledger.leases.values(), *leases])) or ["Every switch keeps its lease."]
    edits = [put(replace(stone, lease=None)) for stone in guests.removed if stone.chassis_id not in ledger.leases]
    edits += [delete(TOMBSTONE, lease.chassis_id) for lease in leases if lease.chassis_id in ledger.removed]
    edits += map(put, leases)
    existing = {(each.kind, each.key): each.data for each in ledger.objects()}
    for each in guests.objects:
        if (each.kind, each.key) not in existing:
            edits.append(copy(each))
        elif existing[each.kind, each.key] != each.data:
            lines.append(f"Both fabrics have the {each.kind} {each.key!r}. That of fabric {ours} stands.")
    return Proposal(ledger.next_entry(*edits, absorbed=(guests.fabric_id,)), lines)
