"""Commands that change who holds which lease."""

from dataclasses import replace
from enum import StrEnum

from ..core.allocator.site_edits import own_entry, putting, with_own_rules, with_untaken
from ..core.api.requests import Admit, Pin, Purge, Remove, Replace
from ..core.decision.forecast import rules_of
from ..core.model.addressing import ASN_BASE
from ..core.model.checks import pinned
from ..core.model.entries import LedgerEntry
from ..core.model.errors import BadInput, Refused
from ..core.model.objects import LEASE, PLACE, RETIRED, SITE, TOMBSTONE, Edit, delete, put
from ..core.model.prefixes import prefix_length
from ..core.model.reasons import ReasonCode
from ..core.model.records import Lease, PeerType, PortRecord, PortState, SwitchRecord, SwitchState, Tombstone
from ..core.model.settings import declarations
from ..core.model.site import PinnedNumbers, Place, SwitchRule
from ..core.model.site_changes import handed_to, with_entries
from ..core.model.site_checks import site_mistakes
from ..core.model.site_document import to_document
from ..core.model.site_rules import entries_of
from ..core.model.text import parse_mac, some
from ..core.topology.service import Kind
from .context import Context
from .ledger_changes import propose
from .operations import Change, RunsOn, operation
from .site_checks import obstacle_to_pin

# `decommission` and `adopt` show these commands' previews, without the sentences that would be untrue there.
NOT_SEEN = "No such chassis has been seen yet. It gets the lease when it is cabled."


class Afterwards(StrEnum):
    AWAY = "If {name} returns, it withdraws its rows and is held until `fabricctl admit`."
    RUNNING = "{name} is running. It withdraws its rows, stops forwarding, and is held until `fabricctl admit`."
    PAUSED = "{name} is paused: it keeps its rows until `fabricctl resume`, but its neighbours drop it."
    KEEPS_KEY = "{name} keeps the fabric key. If it leaves your hands, run `fabricctl decommission`."


def _leased(name: str, context: Context) -> tuple[SwitchRecord, Lease]:
    record = context.views().find(name)
    if record.chassis_id not in context.ledger.leases:
        raise Refused(f"{record.name} has no lease.")
    return record, context.ledger.leases[record.chassis_id]


def _tombstone(name: str, context: Context) -> Tombstone:
    removed = context.ledger.removed.values()
    found = context.ledger.removed_named(name)
    if len(found) != 1:
        known = some([f"{stone.name} ({stone.chassis_id})" for stone in found or removed]) or "none"
        raise (BadInput if found else Refused)(f"Name one removed switch. There are: {known}.")
    return found[0]


def _removing(record: SwitchRecord, context: Context, entry: LedgerEntry, lines: list[str]) -> Change:
    if record.state is SwitchState.UNREACHABLE:
        line = Afterwards.AWAY.format(name=record.name)
    elif not record.configuration.managed and not record.says(ReasonCode.UNCONFIGURED.code):
        line = Afterwards.PAUSED.format(name=record.name)
    else:
        line = Afterwards.RUNNING.format(name=record.name)
    change = propose(context, entry, [*lines, line, Afterwards.KEEPS_KEY.format(name=record.name)])
    return replace(change, intended=lambda client: client.kind is Kind.RACK and client.key == record.chassis_id)


@operation(RunsOn.LEADER, exclusive=True)
def remove(request: Remove, context: Context) -> Change:
    record = context.views().find(request.switch)
    if record.chassis_id in context.ledger.removed:
        raise Refused(f"{record.name} has no lease: it was removed already.")
    lease = context.ledger.leases.get(record.chassis_id)
    lines = [f"Remove {record.name} ({record.chassis_id}). Its addresses stay reserved until `fabricctl purge`."]
    stone = Tombstone(record.chassis_id, record.name, lease)
    return _removing(record, context, context.ledger.next_entry(delete(LEASE, record.chassis_id), put(stone)), lines)


# A removed leader stays until another can take over. If none can, only an admission is a way on.
@operation(RunsOn.LEADER, even_if_removed=True)
def admit(request: Admit, context: Context) -> Change:
    stone = _tombstone(request.switch, context)
    entry = context.ledger.next_entry(delete(TOMBSTONE, stone.chassis_id), *([put(stone.lease)] if stone.lease else []))
    return propose(context, entry, [f"Admit {stone.name} ({stone.chassis_id}) again."])


@operation(RunsOn.LEADER)
def purge(request: Purge, context: Context) -> Change:
    stone = _tombstone(request.switch, context)
    if stone.chassis_id in context.views().records:
        raise Refused(f"{stone.name} is still cabled and running, and would join afresh. Unplug it first.")
    freed = f", and free {stone.lease.loopback_v4} and {stone.lease.subnet_v4}" if stone.lease else ""
    lines = [
        f"Forget {stone.name} ({stone.chassis_id}){freed}.",
        "If it is ever cabled again, it joins as a new switch.",
    ]
    place = [delete(PLACE, stone.chassis_id)] if stone.chassis_id in context.ledger.values(PLACE) else []
    return propose(context, context.ledger.next_entry(delete(TOMBSTONE, stone.chassis_id), *place), lines)


@operation(RunsOn.LEADER, exclusive=True)
def replace_switch(request: Replace, context: Context) -> Change:
    ledger, views = context.ledger, context.views()
    old, lease = _leased(request.old, context)
    mac = parse_mac(request.new)
    new = SwitchRecord(mac, 0, 0, old.name) if mac and mac not in views.records else views.find(request.new)
    if new.chassis_id == old.chassis_id:
        raise BadInput("The old and the new switch are the same. If they share a hostname, give their chassis ids.")
    if new.subnet_length and new.subnet_length < prefix_length(lease.subnet_v4):
        raise Refused(
            f"The ports of {new.name} need a /{new.subnet_length}, more than {lease.subnet_v4}. Use `remove`."
        )
    heir = replace(lease, chassis_id=new.chassis_id, name=new.name)
    # The two swap, so that what the new one gives up stays reserved for as long as it may still be using it.
    stone = ledger.removed.get(new.chassis_id)
    given_up = ledger.leases.get(new.chassis_id) or (stone.lease if stone else None)
    too_small = given_up and prefix_length(given_up.subnet_v4) > (old.subnet_length or prefix_length(lease.subnet_v4))
    if too_small and not stone and ledger.level >= RETIRED.level:
        given_up = None  # the old one could not be admitted with it, and the ledger reserves it anyway
    kept = given_up and replace(given_up, chassis_id=old.chassis_id, name=old.name)
    heir_name = new.name if new.boot else "the new switch"
    lines = [
        f"Give {heir_name} ({new.chassis_id}) the lease of {old.name} ({old.chassis_id}): "
        f"loopback {lease.loopback_v4}, subnet {lease.subnet_v4}, ASN {lease.asn}.",
        *([] if new.boot else [NOT_SEEN]),
    ]
    if old.state is SwitchState.UNREACHABLE:
        lines.append(f"If {old.name} is only cut off, it goes on using these addresses too. Switch it off first.")
    inherited = _inheritance(old, new, context) if ledger.level >= SITE.level else []
    if ledger.level < SITE.level:
        if old.top_spine and not new.top_spine:
            lines.append(
                f"{old.name} is a top spine, and the flag stays behind: run `fabricctl spine on` on the new one."
            )
        if kept_ports := [p.name for p in old.ports if p.state is PortState.EXCLUDED or _is_edge(p)]:
            lines.append(f"Its edges and exclusions stay behind: declare {some(kept_ports)} on the new one first.")
    elif not old.boot:
        lines.append(f"What only the agent.toml of {old.name} declared is not known here, and stays behind.")
    retire = delete(LEASE, old.chassis_id), put(Tombstone(old.chassis_id, old.name, kept))
    entry = ledger.next_entry(*retire, delete(TOMBSTONE, new.chassis_id), put(heir), *inherited)
    change = _removing(old, context, entry, lines)
    taken_over = {(new.chassis_id, port) for port in rules_of(new, ledger.after(entry))}
    return replace(change, intended=lambda c: change.intended(c) or (c.kind is Kind.SERVER and c.ports <= taken_over))


def _is_edge(port: PortRecord) -> bool:
    return port.link is not None and port.link.peer.type is PeerType.EDGE


def _inheritance(old: SwitchRecord, new: SwitchRecord, context: Context) -> list[Edit]:
    """All that is declared of the old switch, its agent.toml included, goes to the new one."""
    ledger = context.ledger
    others = [record for record in context.views().records.values() if record.chassis_id != new.chassis_id]
    site = with_own_rules(with_untaken(ledger, [old]), old, others)
    entry, was = own_entry(site, old, others), ledger.place(old.chassis_id)
    if entry == SwitchRule(entry.name) and not (old.top_spine or entries_of(site, old.subject)):
        return []
    place = replace(
        ledger.place(new.chassis_id),
        name=entry.name,
        formerly=(*(each for each in was.formerly if each != new.chassis_id), old.chassis_id),
        top_spine=bool(old.own_top_spine or was.top_spine),
    )
    vacated = Place(old.chassis_id, max([was.taken, *(edit.serial for edit in old.edits)]))
    return [*putting(handed_to(site, entry, place), ledger), put(place), put(vacated)]


@operation(RunsOn.LEADER, exclusive=True)
def pin(request: Pin, context: Context) -> Change:
    ledger = context.ledger
    record, old = _leased(request.switch, context)
    if record.state is SwitchState.UNREACHABLE:
        raise Refused(f"{record.name} cannot be reached, and would go on using addresses that others could then get.")
    if not record.configuration.managed and any(port.state is PortState.UP for port in record.ports):
        raise Refused(f"{record.name} is paused, and would keep addresses that others could get. Resume it first.")
    numbers = _numbers(request)
    new = pinned(old, numbers)
    if why := obstacle_to_pin(old, new, record, ledger, context.view.table.records):
        raise Refused(f"That cannot be pinned: {why}")
    edits = _pin_in_site(record, numbers, context) if ledger.level >= SITE.level else []
    if new == old:
        lines = [f"{record.name} has those already."]
        return propose(context, ledger.next_entry(*edits), lines) if edits else Change(lines)
    lines = [f"Pin {record.name} to loopback {new.loopback_v4}, subnet {new.subnet_v4} and ASN {new.asn}."]
    if record.configuration.managed:
        lines.append("Its BGP sessions are reset. Drain it first to lose no traffic.")
    change = propose(context, ledger.next_entry(put(new), *edits), lines)
    assert change.forecast
    return replace(change, forecast=replace(change.forecast, interrupts=record.chassis_id))


def _numbers(request: Pin) -> PinnedNumbers:
    given = {name: value for name in declarations(PinnedNumbers) if (value := getattr(request, name)) is not None}
    if not given:
        raise BadInput("Give a loopback, a subnet or an ASN to pin.")
    try:
        numbers = PinnedNumbers(**{key: declarations(PinnedNumbers)[key].parser(text) for key, text in given.items()})
    except ValueError as fix:
        raise BadInput(f"That cannot be pinned. {fix}") from None
    if request.asn == ASN_BASE:
        raise Refused(f"That would give ASN {ASN_BASE}, which is kept for top spines to share.")
    return numbers


def _pin_in_site(record: SwitchRecord, numbers: PinnedNumbers, context: Context) -> list[Edit]:
    ledger = context.ledger
    entry = own_entry(ledger.site, record, context.views().records.values())
    site = with_entries(ledger.site, [replace(entry, pin=replace(entry.pin or numbers, **to_document(numbers)))])
    if mistake := next((each for each in site_mistakes(site) if each not in site_mistakes(ledger.site)), None):
        raise Refused(f"That cannot be pinned: {mistake[1]}")
    return putting(site, ledger)
