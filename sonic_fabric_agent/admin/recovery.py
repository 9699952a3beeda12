"""Starting an epoch by an operator's word: found, recover, restore. The asked switch becomes its first voter."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from ..core.allocator.pools import Allocator, LeaseRequest
from ..core.allocator.site_edits import all_declared
from ..core.api.requests import Backup, Found, GetBackup, Recover, Restore
from ..core.decision.founding import first_entry, founding_level, random_id
from ..core.model.checks import check_leases, check_settings
from ..core.model.entries import LedgerEntry, LedgerObject, Origin
from ..core.model.errors import BadInput, Refused
from ..core.model.ledger import Ledger, retire
from ..core.model.levels import level_of
from ..core.model.local_state import BeginEpoch
from ..core.model.objects import ENDORSEMENTS, KINDS, LEASE, PLACE, RETIRED, SETTINGS, SITE, TOMBSTONE
from ..core.model.reasons import ReasonCode
from ..core.model.records import Lease
from ..core.model.site import NO_SITE
from ..core.model.site_changes import in_order, same
from ..core.model.site_checks import site_mistakes
from ..core.model.text import some
from ..core.topology.service import Kind
from ..wire.convert import Protobuf, decode, encode
from .context import Context
from .ledger_changes import ledger_change
from .operations import Change, RunsOn, Task, operation

MAX_EPOCH = 10**9


@operation(RunsOn.ASKED, level=2)
def backup(request: GetBackup, context: Context) -> Backup:
    """With the roles that only an agent.toml gives, or they would go with that switch's disk."""
    ledger = context.ledger
    site = all_declared(ledger, list(context.views().records.values())) if ledger.level >= SITE.level else NO_SITE
    return replace(contents(ledger), site=None if site == NO_SITE else site)


def contents(ledger: Ledger) -> Backup:
    return Backup(
        ledger.origin.fabric_id,
        ledger.origin.epoch,
        ledger.settings,
        tuple(ledger.leases.values()),
        tuple(ledger.removed.values()),
        ledger.level,
        tuple(each for each in ledger.objects() if _is_backed_up_whole(each, ledger)),
        ledger.values(SITE).get(""),
    )


def _is_backed_up_whole(stored: LedgerObject, ledger: Ledger) -> bool:
    if stored.kind in KINDS and not KINDS[stored.kind].backed_up:
        return False
    # These have fields of their own, where people can read them.
    return not any(
        stored.kind == kind.name and stored.key in ledger.values(kind) for kind in (SETTINGS, LEASE, TOMBSTONE, SITE)
    )


@operation(RunsOn.ASKED)
def found(request: Found, context: Context) -> Change:
    view, local_config = context.view, context.files.settings
    records = context.views().records.values()
    if fabric_id := next((record.fabric_id for record in records if record.fabric_id), None):
        raise Refused(f"Fabric {fabric_id} exists already. If it has lost its quorum, run `fabricctl recover`.")
    if not context.cycle.top_spine:
        raise Refused("Only a top spine can found a fabric. Run this on one, or run `fabricctl spine on` first.")
    spines = sorted(record.name for record in records if record.top_spine)
    lines = [
        f"Found a fabric on {view.record.name}, which reaches {len(spines)} of {local_config.top_spine_count} "
        f"top spines: {some(spines)}.",
        "If the others have founded one too, the two stay apart until `fabricctl join` merges them.",
    ]
    context.require_member()
    entry = first_entry(local_config.fabric, view.voter_id, founding_level(context.cycle), context.rng)
    return Change(lines, partial(_begin, context, entry))


@operation(RunsOn.ASKED, exclusive=True)
def recover(request: Recover, context: Context) -> Change:
    context.require_member()
    context.require_current()
    views, current = context.views(), contents(context.ledger)
    status = views.status()
    if status.leader and not any(problem.code == ReasonCode.LEDGER_FORK.code for problem in status.problems):
        raise Refused(f"The allocator has a quorum, led by {status.leader}. There is nothing to recover.")
    leases = _merged(current, [record.lease for record in views.records.values() if record.lease])
    lines = [f"Start epoch {current.epoch + 1} of fabric {current.fabric_id} with these {len(leases)} leases."]
    lines += [f"  {lease.name} ({lease.chassis_id}): {lease.loopback_v4}, {lease.subnet_v4}" for lease in leases]
    return _new_epoch(context, current, leases, lines)


@operation(RunsOn.ASKED, exclusive=True)
def restore(request: Restore, context: Context) -> Change:
    context.require_member()
    context.require_current()
    saved, ledger = request.backup, context.view.ledger
    try:
        if saved.epoch > MAX_EPOCH:
            raise ValueError(f"Its epoch is above {MAX_EPOCH}.")
        check_settings(saved.settings)
        check_leases([*saved.leases, *(stone.lease for stone in saved.removed if stone.lease)], saved.settings)
        for path, mistake in site_mistakes(saved.site or NO_SITE):
            raise ValueError(f"{'.'.join(path)}: {mistake}")
    except ValueError as why:
        raise BadInput(f"The backup is unsound. {why} Use one that was not edited.") from None
    level = max(saved.level, level_of(saved), ledger.level if ledger else 1)
    if level > (ledger.level if ledger else 1):
        _require_support(level, context)
    saved = _with_endorsements(_with_site(saved, ledger), ledger) if ledger else saved
    current = ledger.leases if ledger else {}
    leases = _merged(saved, current.values())
    lines = [f"Restore fabric {saved.fabric_id} with its settings and {len(saved.leases)} leases."]
    if all(current[each.chassis_id].numbers == each.numbers for each in leases if each.chassis_id in current):
        lines.append("No switch is renumbered.")
    # Spines that lost their disks have probably founded a new fabric by now; it gives way.
    return _new_epoch(
        context,
        replace(saved, level=level, epoch=max(saved.epoch, ledger.origin.epoch if ledger else 0)),
        leases,
        lines,
    )


def _with_site(saved: Backup, ledger: Ledger) -> Backup:
    """A backup from before there were sites says nothing against the present one. Revisions only ever rise."""
    if saved.level < SITE.level:
        places = (each for each in ledger.objects() if each.kind == PLACE.name)
        return replace(saved, site=saved.site or ledger.values(SITE).get(""), objects=(*places, *saved.objects))
    site = in_order(saved.site or NO_SITE)
    if same(site, ledger.site):
        return replace(saved, site=ledger.values(SITE).get(""))
    return replace(saved, site=replace(site, revision=max(site.revision, ledger.site.revision + 1)))


def _with_endorsements(saved: Backup, ledger: Ledger) -> Backup:
    """They lead up to the present key, which no backup brings back."""
    current = tuple(each for each in ledger.objects() if each.kind == ENDORSEMENTS.name)
    kept = (each for each in saved.objects if not (current and each.kind == ENDORSEMENTS.name))
    return replace(saved, objects=(*kept, *current))


def _new_epoch(context: Context, last: Backup, leases: tuple[Lease, ...], lines: list[str]) -> Change:
    views = context.views()
    if missing := views.unreachable():
        lines.append("These switches cannot be reached. They keep their leases:")
        lines += [f"  {record.name} ({record.chassis_id})" for record in missing]
        lines.append(
            "If they are running and only cut off, this undoes every remove, replace, pin and setting that they "
            "have made since this switch last heard them. Switches that they have added may be renumbered."
        )
    entry = _epoch_after(last, leases, context)
    try:
        after = Ledger((decode(LedgerEntry, encode(entry)),), Protobuf)  # as every other switch will
    except ValueError as error:
        raise BadInput(f"No epoch can begin from that: {error}.") from None
    change = ledger_change(context, after, lines, partial(_begin, context, entry))
    return replace(change, intended=lambda client: client.kind is Kind.RACK and client.key in after.removed)


def _require_support(level: int, context: Context) -> None:
    if old := some([record.name for record in context.views().reachable() if record.level < level], 50):
        raise Refused(f"The backup is of a fabric at level {level}. Upgrade these switches first: {old}.")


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
        objects=(
            *([LedgerObject(SITE.name, "", encode(last.site))] if last.site else []),
            *(replace(each, revision=1) for each in last.objects),
            *_retired(view.ledger, leases, last.level),
        ),
    )


def _retired(ledger: Ledger | None, leases: tuple[Lease, ...], level: int) -> Iterator[LedgerObject]:
    """What switches may still be using stays reserved in the new epoch."""
    if ledger is None or level < RETIRED.level:
        return
    for lease in leases:
        earlier = ledger.values(RETIRED).get(lease.chassis_id)
        if retired := retire(earlier, ledger.leases.get(lease.chassis_id), lease) or earlier:
            yield LedgerObject(RETIRED.name, lease.chassis_id, encode(retired))


def _begin(context: Context, entry: LedgerEntry) -> Task[Sequence[str]]:
    if not context.cycle.owns_identity:
        raise Refused("This switch is not sure of its chassis id. Run the command on another.")
    yield from context.run_cycle(BeginEpoch(entry))
    if (ledger := context.view.ledger) is None or ledger.position.group != entry.group:
        raise Refused("The new epoch could not be stored, or another overtook it; `fabricctl status` says more.")
    return ()
