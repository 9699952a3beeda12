"""The two ends of a trace: where each is attached, and which addresses stand for it."""

from dataclasses import dataclass, field
from ipaddress import ip_network

from ..core.api.paths import Routes
from ..core.model.addressing import far_addresses, loopback_v6
from ..core.model.errors import Refused
from ..core.model.prefixes import contains, host, prefix_length
from ..core.model.records import PeerType, SwitchRecord
from ..core.model.types import DEFAULT_ROUTES
from .attachments import Attachment, address_in, attachments, find_peer, is_switch, unknown
from .context import Context
from .operations import Task
from .routes import announced


@dataclass(frozen=True)
class Whereabouts:
    """Where packets for one address should go."""

    address: str
    switch: SwitchRecord | None = None  # the one that has it, or whose subnet it lies in
    links: list[Attachment] = field(default_factory=list)  # to the host that has it, or announces it
    is_inside: bool = True  # so that an edge is the wrong way
    routes: Routes | None = None  # what is announced of it, unless it is one of the fabric's own
    refused: list[tuple[Attachment, str, str]] = field(default_factory=list)  # each with the prefix, and why


@dataclass(frozen=True)
class Endpoint:
    name: str
    targets: list[Whereabouts]
    switch: SwitchRecord | None  # where its packets enter: there, or over these links
    links: list[Attachment]
    by_bgp: bool  # it sends only where it has a session


def resolve(context: Context, name: str, *, ipv6: bool) -> Task[Endpoint]:
    views, family = context.views(), f"IPv{6 if ipv6 else 4}"
    if address := address_in(name):
        found = yield from locate(context, address)
        links = found.links or [link for link, _, _ in found.refused]
        return Endpoint(address, [found], None if links else found.switch, links, found.routes is not None)
    if is_switch(views, name):
        lease = (record := views.find(name)).lease
        if lease is None or (address := loopback_v6(lease) if ipv6 else lease.loopback_v4) is None:
            raise Refused(f"{record.name} has no {family} address; `fabricctl explain {record.name}` says more.")
        return Endpoint(record.name, [Whereabouts(address, record)], record, [], False)
    if not (links := find_peer(views, name)):
        raise Refused(unknown(name))
    by_bgp = any(each.link.had_session or each.link.peer.type is PeerType.EDGE for each in links)
    addresses = (yield from _announced_by(context, links, ipv6)) if by_bgp else []
    addresses = addresses or [far for each in links for far in far_addresses(each.link) if (":" in far) == ipv6]
    if not addresses:
        raise Refused(f"{name} has no {family} address, and announces none; `fabricctl explain {name}` says more.")
    targets = []
    for address in addresses:
        targets.append((yield from locate(context, address)))
    return Endpoint(links[0].name or links[0].here, targets, None, links, by_bgp)


def _announced_by(context: Context, links: list[Attachment], ipv6: bool) -> Task[list[str]]:
    """An address of a server's first route. Unlike those of its links, that goes by any of them."""
    routes = yield from announced(context, [each for each in links if each.link.peer.type is PeerType.SERVER])
    prefixes = [prefix for peer in routes.peers for prefix in peer.accepted]
    prefixes += [each.prefix for peer in routes.peers for each in peer.refused if each.prefix not in DEFAULT_ROUTES]
    networks = [ip_network(prefix, strict=False) for prefix in prefixes if (":" in prefix) == ipv6]
    return [str(network[min(1, network.num_addresses - 1)]) for network in networks[:1]]


def locate(context: Context, address: str) -> Task[Whereabouts]:
    records = context.views().records
    known = {(each.switch.chassis_id, each.port.name): each for each in attachments(records)}
    for record in records.values():
        own = [host(each) for port in record.ports if port.link for each in port.link.addresses]
        if record.lease and address in (record.lease.loopback_v4, loopback_v6(record.lease), *own):
            return Whereabouts(address, record)
    for each in known.values():
        if any(contains(prefix, address) for prefix in each.link.addresses):
            return Whereabouts(address, links=[each], is_inside=each.link.peer.type is PeerType.SERVER)
    for record in records.values():
        subnets = (record.lease.subnet_v4, record.lease.subnet_v6) if record.lease else ()
        if any(subnet and contains(subnet, address) for subnet in subnets):
            return Whereabouts(address, record)
    if context.view.ledger and context.view.ledger.settings.pool_holding([address]):
        return Whereabouts(address)

    routes = yield from announced(context, known.values(), address)
    peers = [(link, peer) for peer in routes.peers if (link := known.get((peer.chassis_id, peer.port)))]
    # An edge whose table is too long to list has everything.
    lengths = [
        (link, length)
        for link, peer in peers
        for length in [*map(prefix_length, peer.accepted), *[0] * bool(peer.unlisted and peer.type is PeerType.EDGE)]
        if not (routes.ranges and peer.type is PeerType.EDGE)
    ]
    longest = max((length for _, length in lengths), default=-1)
    links = [link for link, length in lengths if length == longest]
    refused = [(link, r.prefix, r.why) for link, peer in peers for r in peer.refused]
    refused = [each for each in refused if prefix_length(each[1]) > longest]
    # A server's default route is refused for every address, and says nothing of this one.
    refused = [each for each in refused if each[0].link.peer.type is PeerType.EDGE or each[1] not in DEFAULT_ROUTES]
    is_served = any(each.link.peer.type is PeerType.SERVER for each in links)
    if not (is_served or longest > 0) and any(each[0].link.peer.type is PeerType.SERVER for each in refused):
        links, is_served = [], True  # a server says that it has it, and only a default route says otherwise
    return Whereabouts(address, None, links, is_served or bool(routes.ranges), routes, refused)
