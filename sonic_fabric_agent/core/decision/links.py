"""Which ports there are, and what is on the far end of each."""

from collections import Counter
from dataclasses import replace

from ..gossip.protocol import Neighbour
from ..model.addressing import subnet_length
from ..model.config import Edge
from ..model.ledger import foreign
from ..model.observation import Device, Lldp
from ..model.reasons import ReasonCode, Waiting
from ..model.records import Link, Peer, PeerType, PortState, describe
from ..model.text import some
from ..topology.lldp import STEADY, LldpHistory
from .cycle import Cycle, PortContext

AGENT_WAIT = 15.0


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
    excluded, edges = cycle.excluded, edge_links(cycle.local_config.edges)
    for port in cycle.ports:
        if port.name in excluded or (port.link and port.link.peer.type is PeerType.EDGE):
            port.link = None
        if port.name in excluded:
            continue
        if port.name in edges:
            port.link = edges[port.name]
        elif port.history:
            if port.streams:
                _by_handshake(cycle, port)
            elif _is_switch_link(port.link):
                _far_agent_missing(cycle, port, port.history)
            else:
                _by_lldp(cycle, port, port.history)
            if port.streams or port.history.sonic or _is_switch_link(port.link):
                cycle.dial[port.name] = _hint(port, port.history)
        if port.link and _is_switch_link(port.link) and not port.far and _moved_away(cycle, port, port.link):
            port.link = None
        if port.link and _is_switch_link(port.link) and port.link.upper is None and not port.observed.up:
            port.link = None  # it never had addresses, so pulling a wrong cable is all that it takes

    kept = (port for port in cycle.local_state.link_local if port not in excluded)
    cycle.remember(link_local=tuple(sorted({*kept, *cycle.dial})) if cycle.has_key else cycle.local_state.link_local)

    if (
        not cycle.local_state.lease
        and not cycle.graph.neighbours
        and any(s.wrong_key for port in cycle.ports if (s := port.history))
    ):
        raise Waiting(ReasonCode.WRONG_KEY(), held=True)
    counts = Counter(port.link.peer.type for port in cycle.ports if port.link)
    return f"{counts[PeerType.SWITCH]} links lead to switches and {counts[PeerType.SERVER]} to servers."


def edge_links(edges: tuple[Edge, ...]) -> dict[str, Link]:
    """Only a declaration makes an edge link. Nothing that arrives on the port does."""
    links: dict[str, Link] = {}
    for edge in edges:
        link = links.get(edge.port) or Link(edge.port, Peer(PeerType.EDGE), peer_asn=edge.asn)
        if ":" in edge.address:
            links[edge.port] = replace(link, address_v6=edge.address, edge_peer_v6=edge.peer)
        else:
            links[edge.port] = replace(link, address_v4=edge.address, edge_peer_v4=edge.peer)
    return links


def _is_switch_link(link: Link | None) -> bool:
    return link is not None and link.to_switch


def _hint(port: PortContext, history: LldpHistory) -> str | None:
    if port.link and _is_switch_link(port.link):
        return port.link.peer.chassis_id
    return history.sonic.chassis_id if history.sonic else None


def _peer(neighbour: Neighbour) -> Peer:
    return Peer(PeerType.SWITCH, neighbour.hello.name, neighbour.hello.chassis_id, neighbour.hello.port)


def _by_handshake(cycle: Cycle, port: PortContext) -> None:
    """Only a handshake makes a link between switches."""
    if not _is_switch_link(port.link):
        port.link = None
    known = next(
        (n for n in port.streams if port.link and port.link.far_end == (n.hello.chassis_id, n.hello.port)), None
    )
    everyone = {_peer(neighbour) for neighbour in port.streams}
    if port.link and not known and cycle.working(port):
        everyone.add(port.link.peer)
    if len(everyone) > 1:
        addressed = bool(port.link and port.link.addresses)
        cycle.flag(port, ReasonCode.SHARED_SEGMENT, held=not addressed, there=some(sorted(map(describe, everyone))))
        if known and addressed:
            _admit(cycle, port, known)
    else:
        _admit(cycle, port, known or port.streams[0])


def _admit(cycle: Cycle, port: PortContext, neighbour: Neighbour) -> None:
    hello, peer = neighbour.hello, _peer(neighbour)
    record = cycle.reachable(hello.chassis_id)
    port.unlinked_peer = peer
    if hello.chassis_id == cycle.local_state.chassis_id:
        cycle.flag(port, ReasonCode.LOOP, held=True)
    elif neighbour.position and foreign(cycle.ledger.position if cycle.ledger else None, neighbour.position):
        port.unlinked_peer = replace(peer, type=PeerType.FOREIGN)
        cycle.flag(port, ReasonCode.FOREIGN_FABRIC, held=True, fabric_id=neighbour.position.fabric_id)
    elif not cycle.owns_identity:
        cycle.flag(port, ReasonCode.DUPLICATE_CHASSIS, held=True, chassis_id=cycle.local_state.chassis_id)
    elif record and record.boot == hello.boot and record.version and cycle.synced:
        peer = peer if record.name == peer.name else replace(peer, name=record.name)  # renamed since its hello
        same = port.link and port.link.far_end == (peer.chassis_id, peer.port)
        if not (port.link and port.link.peer == peer):
            port.link = replace(port.link, peer=peer) if port.link and same else Link(port.name, peer)
        port.far, port.unlinked_peer = record, None
    elif record and record.boot != hello.boot and cycle.lasted(("duplicate", hello.boot), 2.0):
        cycle.flag(port, ReasonCode.DUPLICATE_NEIGHBOUR, held=True, chassis_id=hello.chassis_id)
    else:
        cycle.flag(port, ReasonCode.HANDSHAKE, held=False)


def _far_agent_missing(cycle: Cycle, port: PortContext, history: LldpHistory) -> None:
    if history.wrong_key:
        cycle.flag(port, ReasonCode.KEY_MISMATCH, held=True)
    elif not cycle.has_key:
        cycle.flag(port, ReasonCode.NO_KEY, held=True)
    elif cycle.lasted(("no agent", port.name), AGENT_WAIT):
        cycle.flag(port, ReasonCode.NO_AGENT, held=port.link is None)
    else:
        cycle.flag(port, ReasonCode.HANDSHAKE, held=False)


def _by_lldp(cycle: Cycle, port: PortContext, history: LldpHistory) -> None:
    lldp = history.lldp
    if history.latest != lldp:
        cycle.passed(history.latest_since + STEADY)
    if lldp is None:
        if port.link is None and cycle.passed(history.up_since + cycle.local_config.server_wait):
            port.link = Link(port.name, Peer(PeerType.SERVER))
        elif port.link is None:
            cycle.flag(port, ReasonCode.SILENT_PORT, held=False, seconds=cycle.local_config.server_wait)
    elif lldp.device is Device.HOST:
        server = _seen(lldp, PeerType.SERVER)
        if not (port.link and port.link.peer == server):
            port.link = replace(port.link, peer=server) if port.link else Link(port.name, server)
    else:
        port.link, port.unlinked_peer = None, _seen(lldp, PeerType.FOREIGN)
        if lldp.device is Device.SWITCH:
            cycle.flag(port, ReasonCode.FOREIGN_SWITCH, held=True)
        elif lldp.chassis_id in (cycle.observed.lldp_chassis_id, cycle.local_state.chassis_id):
            # Both ends have one link-local address, so no handshake will ever say so.
            own = next((own.name for own in cycle.observed.ports if own.alias == lldp.port), lldp.port)
            port.unlinked_peer = replace(port.unlinked_peer, port=own)
            cycle.flag(port, ReasonCode.LOOP, held=True)
        else:
            _far_agent_missing(cycle, port, history)


def _seen(lldp: Lldp, kind: PeerType) -> Peer:
    return Peer(kind, lldp.name, lldp.chassis_id, lldp.port)


def _moved_away(cycle: Cycle, port: PortContext, link: Link) -> bool:
    """Whether a newer cable has taken the far end of a link that is not live."""
    if any(other.far and other.link and other.link.far_end == link.far_end for other in cycle.ports):
        return True
    far = cycle.reachable(link.peer.chassis_id)
    far_port = far.port.get(str(link.peer.port)) if far else None
    if not (far_port and far_port.link and far_port.link.far_end != (cycle.local_state.chassis_id, link.port)):
        return False
    named_server = (
        far_port.link.peer.type is PeerType.SERVER and far_port.link.peer.chassis_id and far_port.state is PortState.UP
    )
    return bool(far_port.live or named_server) and not cycle.working(port)
