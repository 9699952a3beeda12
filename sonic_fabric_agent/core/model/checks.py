"""The one check of settings, leases and edges, whether they come from a command, a file or a backup.

Each raises ValueError with the cause.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise, product

from . import parsers
from .addressing import ASN_BASE, asn_of
from .config import Edge
from .prefixes import host, overlap, span
from .records import Lease
from .settings import Settings, declarations
from .site import EdgePeer, PinnedNumbers
from .text import as_text
from .types import updated

EDGE_CLASH = "Give each port its own subnet, and one ASN with at most one IPv4 and one IPv6 address."


def check_settings(settings: Settings) -> None:
    for name, declaration in declarations(Settings).items():
        if (value := getattr(settings, name)) is not None:
            try:
                declaration.parser(as_text(value))
            except ValueError as fix:
                raise ValueError(f"{name} cannot be {as_text(value)!r}. {fix}") from None
    _check_timers(settings.bgp_keepalive, settings.bgp_holdtime)


def check_leases(leases: Sequence[Lease], settings: Settings) -> None:
    """Each alone, and all beside each other."""
    holders: dict[object, Lease] = {}
    for lease in leases:
        try:
            check_lease(lease, settings)
        except ValueError as fix:
            raise ValueError(f"The lease of {lease.name} is unsound. {fix}") from None
        for claim in (f"Chassis id {lease.chassis_id}", *(f"ASN {asn}" for asn in _asns(lease))):
            if (other := holders.setdefault(claim, lease)) is not lease:
                raise ValueError(f"The leases overlap: {claim} belongs to both {other.name} and {lease.name}.")
    ranges = sorted(
        (":" in prefix, *span(prefix), prefix, lease.name) for lease in leases for prefix in prefixes_of(lease)
    )
    for (*_, one, name), (*_, another, other_name) in pairwise(ranges):
        if overlap(one, another):
            raise ValueError(f"The leases overlap: {one} of {name} overlaps {another} of {other_name}.")


def check_lease(lease: Lease, settings: Settings) -> None:
    parsers.read_address(lease.loopback_v4, 4)
    parsers.read_prefix(lease.subnet_v4, 4, 30, "10.1.2.0/23")
    if lease.subnet_v6 and not parsers.read_prefix(lease.subnet_v6, 6, 64, "fd00:1::/64").endswith("/64"):
        raise ValueError("An IPv6 subnet is a /64.")
    _check_timers(lease.bgp_keepalive, lease.bgp_holdtime)
    if asn_of(lease.loopback_v4) == ASN_BASE:
        raise ValueError(f"That loopback would give ASN {ASN_BASE}, which is kept for top spines to share.")
    if lease.asn == settings.server_asn:
        raise ValueError(f"ASN {lease.asn} is the servers' ASN, and is leased to {lease.name}.")


def check_edge(edge: Edge | EdgePeer) -> None:
    if not overlap(edge.address, edge.peer) or host(edge.address) == edge.peer:
        raise ValueError(f"peer {edge.peer} is not on this link. Give another address of {edge.address}.")
    first, last = span(edge.address)
    if last - first > 1:  # a /31 or a /127 has only hosts
        reserved = {first: "network"} | ({} if ":" in edge.address else {last: "broadcast"})
        for address in (host(edge.address), edge.peer):
            if kind := reserved.get(span(address)[0]):
                raise ValueError(f"{address} is the {kind} address of {edge.address}. Give the address of a host.")


def edges_clash(one: Edge | EdgePeer, other: Edge | EdgePeer, *, same_port: bool) -> bool:
    """For two sessions of one switch."""
    second_family = (":" in other.address) != (":" in one.address) and other.asn == one.asn
    return overlap(other.address, one.address) or (same_port and not second_family)


def pinned(lease: Lease, pin: PinnedNumbers) -> Lease:
    """An ASN that followed from the loopback follows from the new one."""
    loopback = pin.loopback or lease.loopback_v4
    asn = pin.asn or (asn_of(loopback) if lease.asn == asn_of(lease.loopback_v4) else lease.asn)
    return updated(lease, loopback_v4=loopback, subnet_v4=pin.subnet or lease.subnet_v4, asn=asn)


def edge_conflict(addresses: Iterable[str], asn: int | None, leases: Iterable[Lease]) -> str | None:
    """What keeps an edge from working beside these leases."""
    addresses = list(addresses)
    for lease in leases:
        if lease.asn == asn:
            return f"ASN {asn} belongs to {lease.name}"
        for address, prefix in product(addresses, prefixes_of(lease)):
            if overlap(address, prefix):
                return f"{address} overlaps {prefix} of {lease.name}"
    return None


def conflict(lease: Lease, others: Iterable[Lease]) -> str | None:
    """What keeps `lease` from standing beside the others."""
    ours, asns = prefixes_of(lease), _asns(lease)
    if overlap(lease.loopback_v4, lease.subnet_v4):
        return f"{lease.loopback_v4} lies in the switch's own subnet {lease.subnet_v4}"
    for other in others:
        if shared := asns & _asns(other):
            return f"ASN {min(shared)} belongs to {other.name}"
        for mine, theirs in product(ours, prefixes_of(other)):
            if overlap(mine, theirs):
                return f"{mine} overlaps {theirs} of {other.name}"
    return None


def _check_timers(keepalive: int, holdtime: int) -> None:
    for name, seconds in (("bgp_keepalive", keepalive), ("bgp_holdtime", holdtime)):
        try:
            declarations(Settings)[name].parser(seconds)
        except ValueError as fix:
            raise ValueError(f"{name} cannot be {seconds}. {fix}") from None
    if holdtime < 3 * keepalive:
        raise ValueError(f"bgp_holdtime is too short. Make it {3 * keepalive} or more.")


def _asns(lease: Lease) -> set[int]:
    """A switch's own ASN stays reserved while it uses a pinned or the shared one."""
    return {lease.asn, asn_of(lease.loopback_v4)} - {ASN_BASE}


def prefixes_of(lease: Lease) -> list[str]:
    return [prefix for prefix in (lease.loopback_v4, lease.subnet_v4, lease.subnet_v6) if prefix]
