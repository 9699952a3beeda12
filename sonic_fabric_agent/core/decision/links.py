"""Which ports there are, and what is on the far end of each."""

from collections import Counter
from dataclasses import replace

from ..model.addressing import subnet_length
from ..model.config import Edge
from ..model.reasons import ReasonCode, Waiting
from ..model.records import Link, Peer, PeerType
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
    excluded, edges = cycle.excluded, _edge_links(cycle.local_config.edges)
    for port in cycle.ports:
        if port.name in excluded or port.name in edges:
            port.link = None if port.name in excluded else edges[port.name]
        else:
            advance(cycle, port)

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


def _edge_links(edges: tuple[Edge, ...]) -> dict[str, Link]:
    """Only a declaration makes an edge link. Nothing that arrives on the port does."""
    links: dict[str, Link] = {}
    for edge in edges:
        link = links.get(edge.port) or Link(edge.port, Peer(PeerType.EDGE), peer_asn=edge.asn)
        if ":" in edge.address:
            links[edge.port] = replace(link, address_v6=edge.address, edge_peer_v6=edge.peer)
        else:
            links[edge.port] = replace(link, address_v4=edge.address, edge_peer_v4=edge.peer)
    return links
