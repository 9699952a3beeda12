"""Merging two fabrics. It is one change in the ledger of the one that stays, which the other's switches then follow."""

from collections.abc import Sequence
from dataclasses import replace

from ..core.allocator.pools import Allocator, LeaseRequest
from ..core.allocator.reservations import reserved
from ..core.allocator.site_edits import putting
from ..core.api.between_agents import Absorb
from ..core.api.requests import Backup, GetBackup, Join, Report
from ..core.model.entries import LedgerEntry, LedgerObject, Origin
from ..core.model.errors import BadInput, Pending, Refused
from ..core.model.ledger import Ledger
from ..core.model.ledger_lines import renumbering
from ..core.model.levels import level_of
from ..core.model.objects import SITE, TOMBSTONE, copy, delete, put
from ..core.model.records import Lease, SwitchRecord
from ..core.model.site import NO_SITE
from ..core.model.site_changes import for_joining, joined
from ..core.model.site_checks import site_mistakes
from ..core.model.site_rules import Subject
from ..wire.convert import Protobuf, encode
from .context import Context
from .ledger_changes import ledger_change, propose
from .operations import Change, RunsOn, Task, operation
from .recovery import contents

_FINALIZE = "Upgrade every switch and run `fabricctl upgrade finalize`"


def _border(request: Join, context: Context) -> SwitchRecord:
    """A switch with a cable to the other fabric; this one, if it has."""
    context.require_member()
    me = context.view.record
    adjacent = {other: record for record in (*context.views().reachable(), me) for other in record.adjacent_fabrics}
    if not adjacent:
        raise Refused("No other fabric is cabled to this one.")
    wanted = request.fabric_id or (next(iter(adjacent)) if len(adjacent) == 1 else None)
    if wanted not in adjacent:
        raise BadInput(f"Name the fabric to join, one of: {', '.join(sorted(adjacent))}.")
    return adjacent[wanted]


@operation(_border, exclusive=True)
def join(request: Join, context: Context) -> Task[Change]:
    """Given in the fabric that moves, which asks the other to take it in."""
    context.require_current()
    ours = contents(context.ledger)
    wanted = request.fabric_id or next(iter(context.view.record.adjacent_fabrics), None)
    across = next((n for n in context.view.neighbours if n.position and n.position.fabric_id == wanted), None)
    if across is None or across.position is None:
        raise Refused("The cable to the other fabric has just gone down.")
    level = across.position.level
    if level < max(
        [level_of(ours.leases), SITE.level if ours.site else 1, *(copy(each).level for each in ours.objects)]
    ):
        raise Refused(f"Fabric {wanted} is at level {level}, too low for this one. {_FINALIZE} there.")
    host: Backup | None = (
        (yield from context.call_neighbour(across.hello, GetBackup())) if across.hello.level > 1 else None
    )
    if host and level >= SITE.level:
        guests = [record.subject for key, record in context.views().records.items() if key in context.ledger.leases]
        hosts = [Subject(lease.chassis_id, lease.name) for lease in host.leases]
        site = for_joining(ours.site or NO_SITE, guests, host.site or NO_SITE, hosts)
        ours = replace(ours, site=None if site == NO_SITE else site)
    settings = replace(ours.settings, metrics_listen=None)  # they give way, and release 0.1 could not read this
    absorb = Absorb(replace(ours, level=min(ours.level, level), settings=settings), by=request.by)
    report: Report = yield from context.call_neighbour(across.hello, replace(absorb, dry_run=True))

    def commit() -> Task[Sequence[str]]:
        yield from context.call_neighbour(across.hello, replace(absorb, expect=report.digest))
        deadline = context.now + 10
        while context.ledger.origin.fabric_id != wanted:
            if context.now >= deadline:
                raise Pending(f"Fabric {wanted} has taken these switches in, but its ledger is pending here.")
            yield
        return ()

    if host is None:  # it cannot be asked for its ledger
        return Change([*report.lines, f"They take the settings of fabric {wanted}, in place of their own."], commit)
    origin = Origin(host.fabric_id, host.epoch, "")
    objects = (*host.objects, *([LedgerObject(SITE.name, "", encode(host.site))] if host.site else []))
    first = LedgerEntry("", 0, origin, host.settings, host.leases, (), host.removed, level=host.level, objects=objects)
    ledger = Ledger((first,), Protobuf)
    entry, _ = _absorbing(ledger, absorb.fabric, ledger.taken())
    return ledger_change(context, ledger.after(entry), report.lines, commit)


@operation(RunsOn.LEADER, public=False)
def absorb(request: Absorb, context: Context) -> Change:
    ledger, guests = context.ledger, request.fabric
    if guests.level < ledger.level:
        raise Refused(
            f"Fabric {guests.fabric_id} is at level {guests.level}, and fabric {ledger.origin.fabric_id} at level "
            f"{ledger.level}. {_FINALIZE} in the first."
        )
    entry, lines = _absorbing(ledger, guests, reserved(ledger, context.view.table.records))
    return replace(propose(context, entry, lines), lines=lines)


def _absorbing(ledger: Ledger, guests: Backup, taken: list[Lease]) -> tuple[LedgerEntry, list[str]]:
    host = ledger.origin.fabric_id
    newcomers = [LeaseRequest.holding(lease) for lease in guests.leases if lease.chassis_id not in ledger.leases]
    leases, unserved = Allocator(ledger.settings, taken).grant(newcomers)
    if unserved:
        raise Refused(f"The pools of fabric {host} have no room for {len(unserved)} of the switches.")
    after = {**ledger.leases, **{lease.chassis_id: lease for lease in leases}}
    moves = [line for old in guests.leases if (line := renumbering(old, after[old.chassis_id], old.name))]
    lines = [f"Move the {len(guests.leases)} switches of fabric {guests.fabric_id} into fabric {host}."]
    lines += moves or ["Every switch keeps its lease."]
    edits = [put(replace(stone, lease=None)) for stone in guests.removed if stone.chassis_id not in ledger.leases]
    edits += [delete(TOMBSTONE, lease.chassis_id) for lease in leases if lease.chassis_id in ledger.removed]
    edits += map(put, leases)
    if guests.site:
        site = joined(ledger.site, guests.site)
        if clash := next((each for each in site_mistakes(site) if each not in site_mistakes(ledger.site)), None):
            raise Refused(f"The two fabrics' sites cannot stand together: {clash[1]}")
        edits += putting(site, ledger)
    existing = {(each.kind, each.key): each.data for each in ledger.objects()}
    for each in guests.objects:
        if (each.kind, each.key) not in existing:
            edits.append(copy(each))
        elif existing[each.kind, each.key] != each.data:
            lines.append(f"Both fabrics have the {each.kind} {each.key!r}. That of fabric {host} stands.")
    return ledger.next_entry(*edits, absorbed=(guests.fabric_id,)), lines
