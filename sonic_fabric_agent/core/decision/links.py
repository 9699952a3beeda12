"""Which ports there are, and what is on the far end of each."""

from collections import Counter
from dataclasses import replace

from ..model.addressing import subnet_length
from ..model.reasons import ReasonCode, Waiting
from ..model.records import Link, Peer, PeerType
from ..model.site import PortRule, Role
from .cycle import Cycle
from .life_cycle import advance


def ports(cycle: Cycle) -> str:
    if not cycle.observed.ports:
        raise Waiting(ReasonCode.SONIC_BUSY(what=cycle.observed.busy) if cycle.observed.busy else ReasonCode.NO_PORTS())
    lanes = {port.name: port.lanes for port in cycle.observed.ports}
    cycle.remember(
        released=tuple(entry for entry in cycle.local_state.released if lanes.get(entry.port) == entry.lanes)
    )
    cycle.subnet_length = subnet_length((port.slot, port.lanes) for port in cycle.observed.ports)
    return f"{len(cycle.observed.ports)} front-panel ports need a /{cycle.subnet_length}."


def peers(cycle: Cycle) -> str:
    excluded = cycle.excluded
    for port in cycle.ports:
        rule = PortRule(port.name, Role.EXCLUDED) if port.name in excluded else cycle.rules.get(port.name)
        port.link = declared_link(port.name, port.link, rule, port.observed.up)
        if port.name not in excluded:
            advance(cycle, port)

    if cycle.site.dhcp and cycle.local_state.lease:  # a chip passes no request up from a port that is not routed
        silent = (port for port in cycle.ports if port.reason and port.reason.code == ReasonCode.SILENT_PORT.code)
        cycle.listen |= {port.name for port in silent}
    kept = (port for port in cycle.local_state.link_local if port not in excluded)
    unlinked = (port.name for port in cycle.ports if port.name in cycle.listen and not port.link)
    cycle.remember(
        link_local=tuple(sorted({*kept, *cycle.dial, *unlinked})) if cycle.has_key else cycle.local_state.link_local
    )

    if (
        not cycle.local_state.lease
        and not cycle.graph.neighbours
        and any(s.wrong_key for port in cycle.ports if (s := port.history))
    ):
        raise Waiting(ReasonCode.WRONG_KEY(), held=True)
    counts = Counter(port.link.peer.type for port in cycle.ports if port.link)
    return f"{counts[PeerType.SWITCH]} links lead to switches and {counts[PeerType.SERVER]} to servers."


def declared_link(port: str, link: Link | None, rule: PortRule | None, is_up: bool) -> Link | None:
    """What a port's role leaves of its link, or makes of it. Nothing that arrives on the port changes that."""
    role, peers = rule.use if rule else (Role.AUTO, ())
    kind = link.peer.type if link else None
    if role is Role.SERVER and kind is not PeerType.SERVER:
        return Link(port, Peer(PeerType.SERVER)) if is_up else None
    if role is not Role.EDGE:
        is_over = role is Role.EXCLUDED or kind is PeerType.EDGE or (role, kind) == (Role.FABRIC, PeerType.SERVER)
        return None if is_over else link
    link = Link(port, Peer(PeerType.EDGE))
    for each in peers:
        if ":" in each.address:
            link = replace(link, address_v6=each.address, edge_peer_v6=each.peer, peer_asn=each.asn)
        else:
            link = replace(link, address_v4=each.address, edge_peer_v4=each.peer, peer_asn=each.asn)
    return link
