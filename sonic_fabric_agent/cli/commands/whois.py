"""Whose an address or an ASN is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_interface, ip_network

import click

from ...cabling.observed import far_addresses
from ...core.api.views import FabricView, PortView, SwitchView
from ...core.model.errors import BadInput, Refused
from ...core.model.prefixes import host
from ...core.model.records import Lease, PeerType, PortState, describe
from ...core.model.text import printable
from ..output import output_option, show
from ..target import Target
from .leases import LeaseRow, lease_rows

Address = IPv4Address | IPv6Address


@dataclass(frozen=True)
class Owner:
    kind: str  # asn, loopback, port, server, edge, link, unused, reserved or free
    switch: str | None
    chassis_id: str | None
    port: str | None
    prefix: str | None
    description: str


@click.command()
@click.argument("query", metavar="ADDRESS|ASN")
@output_option
@click.pass_obj
def whois(target: Target, query: str, output: str) -> None:
    """Say whose an address or ASN is. Exits 1 if it is not the fabric's."""
    wanted = _parse(query.strip())
    with target.connect() as client:
        fabric = client.fabric()
    owners = _of_asn(wanted, fabric) if isinstance(wanted, int) else _of_address(wanted, fabric)
    subject = f"AS{wanted}" if isinstance(wanted, int) else str(wanted)
    if not owners:
        raise Refused(f"{subject} is not in any of this fabric's leases, links or pools.")
    lines = (f"{subject} is {owner.description}." for owner in owners)
    show({"query": subject, "owners": owners}, output, lambda: "\n".join(lines))


def _parse(text: str) -> Address | int:
    if asn := re.fullmatch(r"(?:ASN? ?)?([0-9]{1,10})", text, re.I):
        return int(asn[1])
    try:
        return ip_interface(text).ip
    except ValueError:
        examples = "100.64.0.1, fd12:3456:789a:1::1 or 4208323073"
        raise BadInput(f"'{printable(text)}' is not an address or an ASN. Write one such as {examples}.") from None


def _of_asn(asn: int, fabric: FabricView) -> list[Owner]:
    """Top spines may share one."""
    if fabric.settings and asn == fabric.settings.server_asn:
        return [Owner("asn", None, None, None, None, "the ASN of every server")]
    owners = [_leased("asn", row, None, "the ASN of") for row in lease_rows(fabric) if row.asn == asn]
    return owners or [_reserved(lease, None) for lease in _removed(fabric) if lease.asn == asn]


def _of_address(address: Address, fabric: FabricView) -> list[Owner]:
    """The most exact answers."""
    rows = lease_rows(fabric)
    loopbacks = [
        _leased("loopback", row, f"{address}/{address.max_prefixlen}", "the loopback of")
        for row in rows
        if str(address) in (row.loopback_v4, row.loopback_v6)
    ]
    on_links = [owner for s in fabric.switches for port in s.ports for owner in _on_link(address, s, port)]
    subnets = [
        _leased("unused", row, subnet, f"unused, in the subnet {subnet} of")
        for row in rows
        for subnet in (row.subnet_v4, row.subnet_v6)
        if subnet and address in ip_network(subnet)
    ]
    reserved = [
        _reserved(lease, prefix)
        for lease in _removed(fabric)
        for prefix in (f"{lease.loopback_v4}/32", lease.subnet_v4, lease.subnet_v6)
        if prefix and address in ip_network(prefix)
    ]
    ends = [owner for owner in on_links if owner.kind != "link"]
    return loopbacks or ends or on_links[:1] or subnets or reserved or _in_pool(address, fabric)


def _leased(kind: str, row: LeaseRow, prefix: str | None, words: str) -> Owner:
    return Owner(kind, row.name, row.chassis_id, None, prefix, f"{words} {row.name} ({row.chassis_id})")


def _removed(fabric: FabricView) -> list[Lease]:
    return [stone.lease for stone in fabric.removed if stone.lease]


def _reserved(lease: Lease, prefix: str | None) -> Owner:
    words = f"reserved for the removed switch {lease.name} ({lease.chassis_id}) until `fabricctl purge`"
    return Owner("reserved", lease.name, lease.chassis_id, None, prefix, words)


def _on_link(address: Address, switch: SwitchView, port: PortView) -> Iterator[Owner]:
    own = port.address_v4 if address.version == 4 else port.address_v6
    if own is None or address not in (link := ip_interface(own).network):
        return
    here, peer = f"{switch.name}:{port.name}", port.peer
    if peer is None or port.state is PortState.IDLE:
        kind, words = "unused", f"unused, in the link {link} that is kept for {here}"
    elif str(address) == host(own):
        kind, words = "port", f"{here}, on the link to {describe(peer)}"
    elif peer.type is not PeerType.SWITCH and str(address) in (host(far) for far in far_addresses(port) if far):
        kind, words = peer.type.value, f"{describe(peer)}, the {peer.type} neighbour of {here}"
    else:  # this includes a far switch's end, for which that switch answers more exactly
        kind, words = "link", f"in the link {link} from {here} to {describe(peer)}"
    yield Owner(kind, switch.name, switch.chassis_id, port.name, str(link), words)


def _in_pool(address: Address, fabric: FabricView) -> list[Owner]:
    if (settings := fabric.settings) is None:
        return []
    pools = [(pool, "loopback") for pool in settings.loopback_pools]  # first, as they may lie inside the others
    pools += [(pool, "subnet") for pool in (*settings.pools_v4, settings.pool_v6) if pool]
    return [
        Owner("free", None, None, None, pool, f"free, in the {purpose} pool {pool}")
        for pool, purpose in pools
        if address in ip_network(pool)
    ][:1]
