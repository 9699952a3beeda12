"""Starting an epoch by an operator's word: found, recover, restore. The asked switch becomes its first voter."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..core.allocator.pools import Allocator, LeaseRequest, conflict
from ..core.api.requests import Backup, Found, GetBackup, Recover, Report, Restore
from ..core.decision.founding import first_entry, founding_level, random_id
from ..core.model.addressing import loopback_v6
from ..core.model.entries import LedgerEntry, LedgerObject, Origin
from ..core.model.errors import BadInput, Refused
from ..core.model.ledger import Ledger
from ..core.model.levels import level_of
from ..core.model.local_state import BeginEpoch
from ..core.model.objects import LEASE, SETTINGS, TOMBSTONE
from ..core.model.reasons import ReasonCode
from ..core.model.records import Lease
from ..core.model.text import some
from ..wire.convert import Protobuf, decode, encode
from .context import Context
from .operations import RunsOn, Task, operation


@operation(RunsOn.ASKED)
def backup(request: GetBackup, context: Context) -> Backup:
    ledger = context.ledger
    return Backup(
        ledger.origin.fabric_id,
        ledger.origin.epoch,
        ledger.settings,
        tuple(ledger.leases.values()),
        tuple(ledger.removed.values()),
        ledger.level,
        tuple(each for each in ledger.objects() if not _has_own_field(each, ledger)),
    )


def _has_own_field(stored: LedgerObject, ledger: Ledger) -> bool:
    """Whether a backup holds it in readable form."""
    return any(stored.kind == kind.name and stored.key in ledger.values(kind) for kind in (SETTINGS, LEASE, TOMBSTONE))


@operation(RunsOn.ASKED)
def found(request: Found, context: Context) -> Task[Report]:
    view, local_config = context.view, context.files.settings
    records = context.views().records.values()
    if fabric_id := next((record.fabric_id for record in records if record.fabric_id), None):
        raise Refused(f"Fabric {fabric_id} exists already. If it has lost its quorum, run `fabricctl recover`.")
    if not local_config.top_spine:
        raise Refused("Only a top spine can found a fabric. Run this on one, or run `fabricctl spine on` first.")
    spines = sorted(record.name for record in records if record.top_spine)
    lines = [
        f"Found a fabric on {view.record.name}, which reaches {len(spines)} of {local_config.top_spine_count} "
        f"top spines: {some(spines)}.",
        "If the others have founded one too, the two stay apart until `fabricctl join` merges them.",
    ]
    if not request.dry_run:
        yield from _begin(
            context, first_entry(local_config.fabric, view.voter_id, founding_level(context.cycle), context.rng)
        )
    return Report(tuple(lines))


@operation(RunsOn.ASKED)
def recover(request: Recover, context: Context) -> Task[Report]:
    views, current = context.views(), backup(GetBackup(), context)
    status = views.status()
    context.require_current()
    if status.leader and not any(problem.code == ReasonCode.LEDGER_FORK.code for problem in status.problems):
        raise Refused(f"The allocator has a quorum, led by {status.leader}. There is nothing to recover.")
    held = [record.lease for record in views.records.values() if record.lease]
    leases = _merged(current, held)
    lines = [f"Start epoch {current.epoch + 1} of fabric {current.fabric_id} with these {len(leases)} leases."]
    lines += [f"  {lease.name} ({lease.chassis_id}): {lease.loopback_v4}, {lease.subnet_v4}" for lease in leases]
    if missing := views.unreachable():
        lines.append("These switches cannot be reached. They keep their leases:")
        lines += [f"  {record.name} ({record.chassis_id})" for record in missing]
        lines.append("If old voters among them still grant leases, any that clash are renumbered when they return.")
    if not request.dry_run:
        yield from _begin(context, _epoch_after(current, leases, context))
    return Report(tuple(lines))


@operation(RunsOn.ASKED)
def restore(request: Restore, context: Context) -> Task[Report]:
    saved = request.backup
    for count, lease in enumerate(saved.leases):
        if why := conflict(lease, saved.leases[:count]):
            raise BadInput(f"The backup's leases overlap: {why}. Use a backup that was not edited.")
    context.require_current()
    ledger = context.view.ledger
    level = max(saved.level, level_of(saved), ledger.level if ledger else 1)
    if level > (ledger.level if ledger else 1):
        _require_support(level, context)
    current = list(ledger.leases.values()) if ledger else []
    leases = _merged(saved, current)
    lines = [f"Restore fabric {saved.fabric_id} with its settings and {len(saved.leases)} leases."]
    lines += list(renumbering(current, leases)) or ["No switch is renumbered."]
    if not request.dry_run:
        # Spines that lost their disks have probably founded a new fabric by now; it gives way.
        latest = replace(saved, level=level, epoch=max(saved.epoch, ledger.origin.epoch if ledger else 0))
        yield from _begin(context, _epoch_after(latest, leases, context))
    return Report(tuple(lines))


def _require_support(level: int, context: Context) -> None:
    if old := some([record.name for record in context.views().reachable() if record.level < level], 50):
        raise Refused(f"The backup is of a fabric at level {level}. Upgrade these switches first: {old}.")


def renumbering(old: Iterable[Lease], new: Iterable[Lease]) -> Iterator[str]:
    """A line for each switch whose addresses change."""
    granted = {lease.chassis_id: lease for lease in new}
    for was in old:
        now = granted.get(was.chassis_id)
        if now is None:
            yield f"{was.name} ({was.chassis_id}) gets no lease, for the pools are full."
        elif moves := [f"{a} -> {b}" for a, b in zip(_numbers(was), _numbers(now), strict=True) if a != b]:
            yield f"{was.name} ({was.chassis_id}) is renumbered: {', '.join(moves)}."


def _numbers(lease: Lease) -> tuple[str, ...]:
    return lease.loopback_v4, lease.subnet_v4, loopback_v6(lease) or "no IPv6", f"AS{lease.asn}"


def _merged(base: Backup, others: Iterable[Lease]) -> tuple[Lease, ...]:
    """`base`'s leases, and one for every other switch that keeps what is free."""
    known = {lease.chassis_id for lease in base.leases} | {stone.chassis_id for stone in base.removed}
    taken = (*base.leases, *(stone.lease for stone in base.removed if stone.lease))
    newcomers = [LeaseRequest.holding(lease) for lease in others if lease.chassis_id not in known]
    return (*base.leases, *Allocator(base.settings, taken).grant(newcomers)[0])


def _epoch_after(last: Backup, leases: tuple[Lease, ...], context: Context) -> LedgerEntry:
    view = context.view
    absorbed = {view.ledger.origin.fabric_id, *view.ledger.position.absorbed} if view.ledger else set()
    return LedgerEntry(
        random_id(context.rng),
        0,
        Origin(last.fabric_id, last.epoch + 1, view.voter_id),
        last.settings,
        leases,
        tuple(sorted(absorbed - {last.fabric_id})),
        last.removed,
        level=last.level,
        objects=tuple(replace(each, revision=1) for each in last.objects),
    )


def _begin(context: Context, entry: LedgerEntry) -> Task[None]:
    if not context.cycle.owns_identity:
        raise Refused("This switch is not sure of its chassis id. Run the command on another.")
    try:
        Ledger((decode(LedgerEntry, encode(entry)),), Protobuf)  # as every other switch will
    except ValueError as error:
        raise BadInput(f"No epoch can begin from that: {error}.") from None
    yield from context.run_cycle(BeginEpoch(entry))
    if (ledger := context.view.ledger) is None or ledger.position.group != entry.group:
        raise Refused("The new epoch could not be stored, or another overtook it; `fabricctl status` says more.")
