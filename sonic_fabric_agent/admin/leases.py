"""Commands that change who holds which lease."""

from dataclasses import replace
from itertools import product

from ..core.allocator.reservations import in_use, reserved
from ..core.api.requests import Admit, Pin, Purge, Remove, Replace
from ..core.model.addressing import ASN_BASE, asn_of, overlap, prefix_length
from ..core.model.checks import check_lease, conflict, prefixes_of
from ..core.model.entries import LedgerEntry
from ..core.model.errors import BadInput, Refused
from ..core.model.objects import LEASE, RETIRED, TOMBSTONE, delete, put
from ..core.model.parsers import read_address, read_asn, read_prefix
from ..core.model.reasons import ReasonCode
from ..core.model.records import Lease, PeerType, PortState, SwitchRecord, SwitchState, Tombstone
from ..core.model.text import parse_mac, some
from ..core.topology.service import Kind
from .context import Context
from .ledger_changes import propose
from .operations import Change, RunsOn, operation


def _leased(name: str, context: Context) -> tuple[SwitchRecord, Lease]:
    record = context.views().find(name)
    if record.chassis_id not in context.ledger.leases:
        raise Refused(f"{record.name} has no lease.")
    return record, context.ledger.leases[record.chassis_id]


def _tombstone(name: str, context: Context) -> Tombstone:
    removed = context.ledger.removed.values()
    found = [stone for stone in removed if name == stone.name or parse_mac(name) == stone.chassis_id]
    if len(found) != 1:
        known = some([f"{stone.name} ({stone.chassis_id})" for stone in found or removed]) or "none"
        raise (BadInput if found else Refused)(f"Name one removed switch. There are: {known}.")
    return found[0]


def _removing(record: SwitchRecord, context: Context, entry: LedgerEntry, lines: list[str]) -> Change:
    if record.state is SwitchState.UNREACHABLE:
        line = f"If {record.name} returns, it withdraws its rows and is held until `fabricctl admit`."
    elif not record.configuration.managed and not record.says(ReasonCode.UNCONFIGURED.code):
        line = f"{record.name} is paused: it keeps its rows until `fabricctl resume`, but its neighbours drop it."
    else:
        line = (
            f"{record.name} is running. It withdraws its rows, stops forwarding, and is held until `fabricctl admit`."
        )
    change = propose(context, entry, [*lines, line])
    return replace(change, intended=lambda client: client.kind is Kind.RACK and client.key == record.chassis_id)


@operation(RunsOn.LEADER, exclusive=True)
def remove(request: Remove, context: Context) -> Change:
    record, lease = _leased(request.switch, context)
    lines = [f"Remove {record.name} ({record.chassis_id}). Its addresses stay reserved until `fabricctl purge`."]
    stone = Tombstone(record.chassis_id, record.name, lease)
    return _removing(record, context, context.ledger.next_entry(delete(LEASE, record.chassis_id), put(stone)), lines)


@operation(RunsOn.LEADER)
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
    return propose(context, context.ledger.next_entry(delete(TOMBSTONE, stone.chassis_id)), lines)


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
        *([] if new.boot else ["No such chassis has been seen yet. It gets the lease when it is cabled."]),
    ]
    if old.state is SwitchState.UNREACHABLE:
        lines.append(f"If {old.name} is only cut off, it goes on using these addresses too. Switch it off first.")
    if old.top_spine and not new.top_spine:
        lines.append(f"{old.name} is a top spine, and the flag stays behind: run `fabricctl spine on` on the new one.")
    if edges := [port.name for port in old.ports if port.link and port.link.peer.type is PeerType.EDGE]:
        lines.append(f"Its edges stay behind: run `fabricctl edge add` on the new one for {some(edges)}.")
    retire = delete(LEASE, old.chassis_id), put(Tombstone(old.chassis_id, old.name, kept))
    return _removing(old, context, ledger.next_entry(*retire, delete(TOMBSTONE, new.chassis_id), put(heir)), lines)


@operation(RunsOn.LEADER, exclusive=True)
def pin(request: Pin, context: Context) -> Change:
    ledger = context.ledger
    record, old = _leased(request.switch, context)
    if record.state is SwitchState.UNREACHABLE:
        raise Refused(f"{record.name} cannot be reached, and would go on using addresses that others could then get.")
    if not record.configuration.managed and any(port.state is PortState.UP for port in record.ports):
        raise Refused(f"{record.name} is paused, and would keep addresses that others could get. Resume it first.")
    new = _pinned(request, old)
    if record.subnet_length and prefix_length(new.subnet_v4) > record.subnet_length:
        raise Refused(f"The ports of {record.name} need a /{record.subnet_length} or more.")
    try:
        check_lease(new, ledger.settings)
    except ValueError as why:
        raise Refused(f"That cannot be pinned. {why}") from None
    others = (lease for lease in reserved(ledger, context.view.table.records) if lease.chassis_id != new.chassis_id)
    if obstacle := conflict(new, others):
        raise Refused(f"That cannot be pinned: {obstacle}.")
    for prefix, other in product(set(prefixes_of(new)) - set(prefixes_of(old)), context.views().records.values()):
        if used := [address for address in in_use({"": other}) if overlap(prefix, address)]:
            raise Refused(f"That cannot be pinned: {prefix} overlaps {min(used)}, which {other.name} uses.")
    if new == old:
        return Change([f"{record.name} has those already."])
    lines = [f"Pin {record.name} to loopback {new.loopback_v4}, subnet {new.subnet_v4} and ASN {new.asn}."]
    if record.configuration.managed:
        lines.append("Its BGP sessions are reset. Drain it first to lose no traffic.")
    change = propose(context, ledger.next_entry(put(new)), lines)
    assert change.forecast
    return replace(change, forecast=replace(change.forecast, interrupts=record.chassis_id))


def _pinned(request: Pin, old: Lease) -> Lease:
    if (request.loopback, request.subnet, request.asn) == (None, None, None):
        raise BadInput("Give a loopback, a subnet or an ASN to pin.")
    try:
        loopback = (
            old.loopback_v4 if request.loopback is None else read_address(request.loopback.removesuffix("/32"), 4)
        )
        subnet = old.subnet_v4 if request.subnet is None else read_prefix(request.subnet, 4, 30, "10.1.2.0/23")
        derived = old.asn == asn_of(old.loopback_v4)
        asn = read_asn(request.asn) if request.asn is not None else asn_of(loopback) if derived else old.asn
    except ValueError as fix:
        raise BadInput(f"That cannot be pinned. {fix}") from None
    if request.asn == ASN_BASE:
        raise Refused(f"That would give ASN {ASN_BASE}, which is kept for top spines to share.")
    return replace(old, loopback_v4=loopback, subnet_v4=subnet, asn=asn)
