"""Whose an address or an ASN is, and what goes by a name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_interface, ip_network

import click

from ...cabling.observed import far_addresses
from ...core.api.paths import GetRoutes, Routes, announcing
from ...core.api.requests import GetSite, SiteExport
from ...core.api.views import FabricView, PortView, SwitchView
from ...core.model.errors import BadInput, Refused
from ...core.model.prefixes import host, prefix_length
from ...core.model.records import Lease, PeerType, PortState, describe
from ...core.model.text import parse_mac, printable
from ...core.model.types import DEFAULT_ROUTES
from ..client import Client, TooOld
from ..output import output_option, show
from ..target import Target
from .leases import LeaseRow, lease_rows

Address = IPv4Address | IPv6Address


@dataclass(frozen=True)
class Owner:
    kind: str  # asn, loopback, port, server, edge, link, unused, reserved, free, announced, refused, range or switch
    switch: str | None
    chassis_id: str | None
    port: str | None
    prefix: str | None
    description: str


@click.command()
@click.argument("query", metavar="ADDRESS|ASN|NAME")
@output_option
@click.pass_obj
def whois(target: Target, query: str, output: str) -> None:
    """Say whose an address or ASN is, or what a name stands for. Exits 1 if it is not the fabric's."""
    wanted = _parse(query.strip())
    unanswered: Sequence[str] = ()
    with target.connect() as client:
        fabric = client.fabric()
        if isinstance(wanted, str):
            owners = _of_name(wanted, fabric, client)
        elif isinstance(wanted, int):
            owners = _of_asn(wanted, fabric) or _of_group_asn(wanted, client)
        elif not (owners := _of_address(wanted, fabric)):
            routes = _routes(client, GetRoutes(address=str(wanted)))
            owners, unanswered = _of_route(routes), routes.unanswered
    subject = f"AS{wanted}" if isinstance(wanted, int) else str(wanted)
    if not owners and isinstance(wanted, str):
        fix = "Write one such as 100.64.0.1, fd12:3456:789a:1::1 or 4208323073."
        raise BadInput(f"'{printable(wanted)}' is not an address or an ASN, and nothing has that name. {fix}")
    if not owners:
        rest = f"but somebody may announce it. {unanswered[0]}" if unanswered else "and nobody announces it."
        raise Refused(f"{subject} is not in any of this fabric's leases, links or pools, {rest}")
    lines = (f"{subject} is {owner.description}." for owner in owners)
    show({"query": subject, "owners": owners}, output, lambda: "\n".join(lines))


def _parse(text: str) -> Address | int | str:
    if asn := re.fullmatch(r"(?:ASN? ?)?([0-9]{1,10})", text, re.I):
        return int(asn[1])
    try:
        return ip_interface(text).ip
    except ValueError:
        return text


def _routes(client: Client, request: GetRoutes) -> Routes:
    try:
        return client.ask(request, Routes)
    except TooOld:  # release 0.1 knows none
        return Routes(())
    except Refused as refusal:
        return Routes((), (str(refusal),))


def _of_name(name: str, fabric: FabricView, client: Client) -> list[Owner]:
    wanted = {name.lower(), parse_mac(name)} - {None, ""}
    if switches := [each for each in fabric.switches if wanted & {each.name.lower(), each.chassis_id}]:
        return [_switch(each) for each in switches]
    ports = ((switch, port) for switch in fabric.switches for port in switch.ports)
    return [_neighbour(switch, port, client) for switch, port in ports if wanted & _names_on(port)]


def _names_on(port: PortView) -> set[str | None]:
    if port.peer is None or port.peer.type not in (PeerType.SERVER, PeerType.EDGE):
        return set()
    name = (port.edge_name or port.peer.name or "").lower()
    return {name, name.partition(".")[0], port.peer.chassis_id, port.peer_mac}


def _neighbour(switch: SwitchView, port: PortView, client: Client) -> Owner:
    assert port.peer
    addresses, kind = [each for each in far_addresses(port) if each], port.peer.type.value
    words = f"the {kind} neighbour of {switch.name}:{port.name}" + f", at {' and '.join(addresses)}" * bool(addresses)
    for each in _routes(client, GetRoutes(f"{switch.chassis_id}:{port.name}")).peers:
        words += f"; it {announcing(each)}"
    return Owner(kind, switch.name, switch.chassis_id, port.name, next(iter(addresses), None), words)


def _switch(switch: SwitchView) -> Owner:
    words = f"the switch {switch.chassis_id}" + f", with the loopback {switch.loopback_v4} and AS{switch.asn}" * bool(
        switch.asn
    )
    return Owner("switch", switch.name, switch.chassis_id, None, switch.subnet_v4, words)


def _of_route(routes: Routes) -> list[Owner]:
    """A default route holds every address, and makes none the fabric's."""
    owners = []
    for peer in routes.peers:
        who, place = (
            f"{peer.name or f'the {peer.type}'} on {peer.switch}:{peer.port}",
            (peer.switch, peer.chassis_id, peer.port),
        )
        owners += [Owner("announced", *place, each, f"in {each}, which {who} announces") for each in peer.accepted]
        owners += [
            Owner(
                "refused",
                *place,
                each.prefix,
                f"in {each.prefix}, which {who} announces; that is refused, as it {each.why}",
            )
            for each in peer.refused
        ]
    owners = [owner for owner in owners if owner.prefix not in DEFAULT_ROUTES]
    owners.sort(key=lambda owner: -prefix_length(str(owner.prefix)))
    for each in () if any(owner.kind == "announced" for owner in owners) else routes.ranges:
        words = f"in the range {each.range} of the server group {each.group}, and no route to it is accepted"
        owners.append(Owner("range", None, None, None, each.range.split()[0], words))
    return owners


def _of_asn(asn: int, fabric: FabricView) -> list[Owner]:
    """Top spines may share one."""
    if fabric.settings and asn == fabric.settings.server_asn:
        return [Owner("asn", None, None, None, None, "the ASN of every server that is in no group")]
    owners = [_leased("asn", row, None, "the ASN of") for row in lease_rows(fabric) if row.asn == asn]
    return owners or [_reserved(lease, None) for lease in _removed(fabric) if lease.asn == asn]


def _of_group_asn(asn: int, client: Client) -> list[Owner]:
    try:
        groups = client.ask(GetSite(), SiteExport).site.server_groups
    except Refused:  # release 0.1 has no site, and nor has a fabric that is not founded
        return []
    return [
        Owner("asn", None, None, None, None, f"the ASN of the server group {g.name}") for g in groups if g.asn == asn
    ]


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
