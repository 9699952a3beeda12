"""A site file against the fabric: its mistakes there, and where the two differ."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import product

from ..core.allocator.grants import pin_obstacle, to_roll, why_not_pinned
from ..core.allocator.reservations import in_use, reserved
from ..core.api.between_agents import SitePreview
from ..core.decision.forecast import would_be_top_spine
from ..core.model.checks import check_lease, edge_conflict, pinned, prefixes_of
from ..core.model.ledger import Ledger
from ..core.model.prefixes import overlap
from ..core.model.reasons import ReasonCode
from ..core.model.records import Lease, SwitchRecord
from ..core.model.site import PinnedNumbers, Site
from ..core.model.site_checks import Mistakes, between_globs, edge_peers, path_to
from ..core.model.site_parsers import speed_text
from ..core.model.site_rules import entries_of, given, name_in, rule_in
from ..core.model.text import some
from .ledger_changes import edge_obstacle

_NOT_AS_DECLARED = {
    why.code
    for why in (
        ReasonCode.SITE_DIFFERS,
        ReasonCode.GLOBS_DISAGREE,
        ReasonCode.PORT_SETTING_UNSUPPORTED,
        ReasonCode.PORT_SETTING_FAILED,
    )
}


def fabric_mistakes(site: Site, ledger: Ledger, records: list[SwitchRecord]) -> Mistakes:
    """`ledger` has the file's settings."""
    meant: dict[str, list[SwitchRecord]] = defaultdict(list)  # by entry
    for record in records:
        entries = entries_of(site, record.subject)
        for entry in entries:
            meant[entry.name].append(record)
        yield from between_globs(entries, name_in(site, record.subject))
    for entry in site.switches:
        path, known = ("switches", entry.name), [record for record in meant[entry.name] if record.ports]
        if not entry.is_glob and len(meant[entry.name]) > 1:
            ids = some([record.chassis_id for record in meant[entry.name]])
            yield path, f"several switches are named {entry.name}. Give the chassis of the one that is meant: {ids}."
        for rule in entry.ports if known else ():
            if not any(rule.covers(port) for record in known for port in record.port):
                who = f"no switch that matches {entry.name} has" if entry.is_glob else f"{entry.name} has no"
                yield (*path, "ports", rule.ports), f"{who} port {rule.ports}. `fabricctl switch` lists the ports."
        if entry.pin and (why := _pin_mistake(entry.pin, next(iter(meant[entry.name]), None), ledger, records)):
            yield (*path, "pin"), f"that cannot be pinned: {why}"
    for peer_path, _, _, peer in edge_peers(site):
        if why := edge_obstacle([peer.address], peer.asn, ledger):
            yield peer_path, f"this edge cannot work: {why}. Give an address and an ASN from outside the fabric."
    for group, lease in product(site.server_groups, ledger.taken()):
        if group.asn == lease.asn:
            yield ("server_groups", group.name, "asn"), f"ASN {group.asn} is leased to {lease.name}. Give another."
    if not any(would_be_top_spine(record, site) or not record.boot or record.level == 1 for record in records):
        yield ("switches",), "this leaves the fabric with no top spine. Write `top_spine: true` under each."


def _pin_mistake(
    pin: PinnedNumbers, record: SwitchRecord | None, ledger: Ledger, records: list[SwitchRecord]
) -> str | None:
    by_chassis = {each.chassis_id: each for each in records}
    old = ledger.leases.get(record.chassis_id) if record else None
    if record is None or old is None:
        prefixes = list(filter(None, (pin.loopback, pin.subnet)))
        clash = edge_conflict(prefixes, pin.asn, reserved(ledger, by_chassis))
        return clash and f"{clash}."
    return None if (new := pinned(old, pin)) is old else obstacle_to_pin(old, new, record, ledger, by_chassis)


def obstacle_to_pin(
    old: Lease, new: Lease, record: SwitchRecord, ledger: Ledger, records: Mapping[str, SwitchRecord]
) -> str | None:
    try:
        check_lease(new, ledger.settings)
    except ValueError as why:
        return str(why)
    if obstacle := pin_obstacle(new, record, reserved(ledger, records)):
        return f"{obstacle}."
    for prefix, other in product(set(prefixes_of(new)) - set(prefixes_of(old)), records.values()):
        if used := [address for address in in_use({"": other}) if overlap(prefix, address)]:
            return f"{prefix} overlaps {min(used)}, which {other.name} uses."
    return None


def unsupported_values(site: Site, previews: Iterable[tuple[SwitchRecord, SitePreview]]) -> Mistakes:
    """A switch that reports no values at all is left alone, and says so. That is no mistake of the file."""
    for record, preview in previews:
        entries = entries_of(site, record.subject)
        for each in (each for each in preview.unsupported if each.supported):
            if entry := next((e for e in reversed(entries) if each.field in given(rule_in(e, each.port))), None):
                value, *supported = (
                    speed_text(int(text)) if text.isdigit() else text for text in (each.value, *each.supported)
                )
                yield (
                    path_to(entry, each.port, each.field),
                    f"{record.name}:{each.port} does not support {each.field} {value}, only {', '.join(supported)}.",
                )


def switches_behind(ledger: Ledger, records: list[SwitchRecord]) -> Iterator[str]:
    """A line for each switch that is not as the ledger declares."""
    rolling = {record.chassis_id for record, _ in to_roll(ledger, records)}
    for record in records:
        if (record.site_revision or 0) != ledger.site.revision:
            yield f"{record.name} has not applied revision {ledger.site.revision} of the site."
        elif record.chassis_id in rolling or why_not_pinned(record, ledger):
            yield f"{record.name} does not have its declared timers or numbers yet."
        yield from (f"{record.name}: {each.message}" for each in record.warnings if each.code in _NOT_AS_DECLARED)
