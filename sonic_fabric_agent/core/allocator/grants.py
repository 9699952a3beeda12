"""The leases that the leader owes: to new switches, and for changed settings, pins or spine flags.

Whatever resets BGP sessions is part of a lease, and `rollout.py` says in which order such leases change.
"""

from collections.abc import Iterable
from dataclasses import replace
from math import inf

from ..model.addressing import ASN_BASE, asn_of
from ..model.checks import conflict, pinned
from ..model.ledger import Ledger
from ..model.levels import supports_frrcfgd
from ..model.prefixes import prefix_length
from ..model.records import Lease, Records, SwitchRecord
from ..model.settings import Settings
from ..model.site_rules import pin_of
from ..model.types import Manager, updated
from ..topology.graph import Graph
from .pools import Allocator, LeaseRequest
from .reservations import in_use, reserved


def in_line(lease: Lease, settings: Settings, top_spine: bool) -> Lease:
    """The lease with the ASN, timers and BGP manager that the settings ask for. A pinned ASN stays."""
    own = asn_of(lease.loopback_v4)
    asn = lease.asn if lease.asn not in (own, ASN_BASE) else ASN_BASE if top_spine and settings.shared_top_asn else own
    timers = {"bgp_keepalive": settings.bgp_keepalive, "bgp_holdtime": settings.bgp_holdtime}
    return updated(lease, asn=asn, bgp_manager=settings.manager, **timers)


def ipv6_changes(ledger: Ledger, records: Records) -> list[Lease]:
    """These reset nothing, so they go at once."""
    stale = [lease for lease in ledger.leases.values() if bool(lease.subnet_v6) != ledger.settings.ipv6]
    if not stale or not ledger.settings.ipv6:
        return [replace(lease, subnet_v6=None, late_ipv6=False) for lease in stale]
    taken = reserved(ledger, records)
    holders: dict[str | None, set[str]] = {}
    for lease in taken:
        holders.setdefault(lease.subnet_v6, set()).add(lease.chassis_id)
    # A switch that may still have its old /64 gets that one back.
    own = {min(ids): subnet for subnet, ids in holders.items() if subnet and len(ids) == 1}
    allocator = Allocator(ledger.settings, taken, in_use(records))
    subnets = ((lease, own.get(lease.chassis_id) or allocator.take_subnet_v6()) for lease in stale)
    return [replace(lease, subnet_v6=subnet, late_ipv6=True) for lease, subnet in subnets if subnet]


def grants(
    ledger: Ledger, graph: Graph, members: list[SwitchRecord], records: Records
) -> tuple[list[Lease], list[str]]:
    """New leases, and the switches that there is no room for. A record without a lease is the request for one."""
    waiting = [
        each for each in members if each.chassis_id not in ledger.leases and each.chassis_id not in ledger.removed
    ]
    waiting.sort(key=lambda record: (not record.lease, graph.layers.get(record.boot, inf), record.chassis_id))
    requests = [
        LeaseRequest(record.chassis_id, record.name, record.subnet_length, record.top_spine, record.lease)
        for record in waiting
        if record.subnet_length and record.subnet_length in range(16, 31) and record.level >= ledger.level
    ]
    if not requests:
        return [], []
    taken, pins = reserved(ledger, records), [entry.pin for entry in ledger.site.switches if entry.pin]
    promised = {prefix for pin in pins for prefix in (pin.loopback, pin.subnet) if prefix}
    leases, unserved = Allocator(ledger.settings, taken, in_use(records) | promised).grant(requests)
    by_chassis = {record.chassis_id: record for record in waiting}
    for number, lease in enumerate(leases if pins else ()):
        if (record := by_chassis[lease.chassis_id]).lease is None:  # one that is at work must wait its turn
            leases[number] = with_pin(lease, record, ledger, [*taken, *leases])
    return leases, [request.chassis_id for request in unserved]


def pin_obstacle(lease: Lease, record: SwitchRecord, taken: Iterable[Lease]) -> str | None:
    if record.subnet_length and prefix_length(lease.subnet_v4) > record.subnet_length:
        return f"the ports of {record.name} need a /{record.subnet_length} or more"
    return conflict(lease, (other for other in taken if other.chassis_id != lease.chassis_id))


def with_pin(lease: Lease, record: SwitchRecord, ledger: Ledger, taken: list[Lease] | None = None) -> Lease:
    """The lease with the numbers that the site pins, as soon as those are free."""
    pin = pin_of(ledger.site, record.subject)
    if pin is None or (new := pinned(lease, pin)) is lease:
        return lease
    return lease if pin_obstacle(new, record, reserved(ledger, {}) if taken is None else taken) else new


def why_not_pinned(record: SwitchRecord, ledger: Ledger) -> str | None:
    pin, lease = pin_of(ledger.site, record.subject), ledger.leases.get(record.chassis_id)
    if pin is None or lease is None or pinned(lease, pin) is lease:
        return None
    return pin_obstacle(pinned(lease, pin), record, reserved(ledger, {}))


def to_roll(ledger: Ledger, members: list[SwitchRecord]) -> list[tuple[SwitchRecord, Lease]]:
    """The switches whose leases are out of line, each with the lease that it should have."""
    leased = ((record, ledger.leases[record.chassis_id]) for record in members if record.chassis_id in ledger.leases)
    wanted = ((r, old, in_line(with_pin(old, r, ledger), ledger.settings, r.top_spine)) for r, old in leased)
    return [(record, new) for record, old, new in wanted if new is not old]


def converts(record: SwitchRecord, lease: Lease) -> bool:
    is_possible = lease.bgp_manager is not Manager.FRRCFGD or supports_frrcfgd(record.sonic_version)
    return is_possible and lease.bgp_manager not in (None, record.bgp_manager)
