"""Which ports there are, and what is on the far end of each."""

from collections import Counter
from dataclasses import replace

from ..addressing import subnet_length
from ..facts import Device, Edge, Lldp
from ..gossip import Neighbour
from ..ledger import foreign
from ..model import Link, Peer, PeerType, PortState, describe
from ..reasons import Waiting, Why
from ..sightings import STEADY, Sighting
from ..text import some
from .turn import PortTurn, Turn

AGENT_WAIT = 15.0


def ports(turn: Turn) -> str:
    if not turn.seen.ports:
        raise Waiting(Why.SONIC_BUSY(what=turn.seen.busy) if turn.seen.busy else Why.NO_PORTS())
    lanes = {port.name: port.lanes for port in turn.seen.ports}
    turn.remember(released=tuple(entry for entry in turn.memory.released if lanes.get(entry.port) == entry.lanes))
    turn.subnet_length = subnet_length((port.slot, port.lanes) for port in turn.seen.ports)
    return f"{len(turn.seen.ports)} front-panel ports need a /{turn.subnet_length}."


def peers(turn: Turn) -> str:
    excluded, edges = turn.excluded, edge_links(turn.local.edges)
    for at in turn.ports:
        if at.port.name in excluded or (at.link and at.link.peer.type is PeerType.EDGE):
            at.link = None
        if at.port.name in excluded:
            continue
        if at.port.name in edges:
            at.link = edges[at.port.name]
        elif at.sighting:
            if at.streams:
                _by_handshake(turn, at)
            elif _is_switch_link(at.link):
                _far_agent_missing(turn, at, at.sighting)
            else:
                _by_lldp(turn, at, at.sighting)
            if at.streams or at.sighting.sonic or _is_switch_link(at.link):
                turn.dial[at.port.name] = _hint(at, at.sighting)
        if at.link and _is_switch_link(at.link) and not at.far and _moved_away(turn, at, at.link):
            at.link = None
        if at.link and _is_switch_link(at.link) and at.link.upper is None and not at.port.up:
            at.link = None  # it never had addresses, so pulling a wrong cable is all that it takes

    kept = (port for port in turn.memory.link_local if port not in excluded)
    turn.remember(link_local=tuple(sorted({*kept, *turn.dial})) if turn.has_key else turn.memory.link_local)

    if (
        not turn.memory.lease
        and not turn.graph.neighbours
        and any(s.wrong_key for at in turn.ports if (s := at.sighting))
    ):
        raise Waiting(Why.WRONG_KEY(), held=True)
    counts = Counter(at.link.peer.type for at in turn.ports if at.link)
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


def _hint(at: PortTurn, sighting: Sighting) -> str | None:
    if at.link and _is_switch_link(at.link):
        return at.link.peer.chassis_id
    return sighting.sonic.chassis_id if sighting.sonic else None


def _peer(neighbour: Neighbour) -> Peer:
    return Peer(PeerType.SWITCH, neighbour.hello.name, neighbour.hello.chassis_id, neighbour.hello.port)


def _by_handshake(turn: Turn, at: PortTurn) -> None:
    """Only a handshake makes a link between switches."""
    if not _is_switch_link(at.link):
        at.link = None
    known = next((n for n in at.streams if at.link and at.link.far_end == (n.hello.chassis_id, n.hello.port)), None)
    everyone = {_peer(neighbour) for neighbour in at.streams}
    if at.link and not known and turn.working(at):
        everyone.add(at.link.peer)
    if len(everyone) > 1:
        addressed = bool(at.link and at.link.addresses)
        turn.flag(at, Why.SHARED_SEGMENT, held=not addressed, there=some(sorted(map(describe, everyone))))
        if known and addressed:
            _admit(turn, at, known)
    else:
        _admit(turn, at, known or at.streams[0])


def _admit(turn: Turn, at: PortTurn, neighbour: Neighbour) -> None:
    hello, peer = neighbour.hello, _peer(neighbour)
    record = turn.reachable(hello.chassis_id)
    at.stranger = peer
    if hello.chassis_id == turn.memory.chassis_id:
        turn.flag(at, Why.LOOP, held=True)
    elif neighbour.position and foreign(turn.ledger.position if turn.ledger else None, neighbour.position):
        at.stranger = replace(peer, type=PeerType.FOREIGN)
        turn.flag(at, Why.FOREIGN_FABRIC, held=True, fabric_id=neighbour.position.fabric_id)
    elif not turn.rightful:
        turn.flag(at, Why.DUPLICATE_CHASSIS, held=True, chassis_id=turn.memory.chassis_id)
    elif record and record.boot == hello.boot and record.version and turn.synced:
        peer = peer if record.name == peer.name else replace(peer, name=record.name)  # renamed since its hello
        same = at.link and at.link.far_end == (peer.chassis_id, peer.port)
        if not (at.link and at.link.peer == peer):
            at.link = replace(at.link, peer=peer) if at.link and same else Link(at.port.name, peer)
        at.far, at.stranger = record, None
    elif record and record.boot != hello.boot and turn.lasted(("duplicate", hello.boot), 2.0):
        turn.flag(at, Why.DUPLICATE_NEIGHBOUR, held=True, chassis_id=hello.chassis_id)
    else:
        turn.flag(at, Why.HANDSHAKE, held=False)


def _far_agent_missing(turn: Turn, at: PortTurn, sighting: Sighting) -> None:
    if sighting.wrong_key:
        turn.flag(at, Why.KEY_MISMATCH, held=True)
    elif not turn.has_key:
        turn.flag(at, Why.NO_KEY, held=True)
    elif turn.lasted(("no agent", at.port.name), AGENT_WAIT):
        turn.flag(at, Why.NO_AGENT, held=at.link is None)
    else:
        turn.flag(at, Why.HANDSHAKE, held=False)


def _by_lldp(turn: Turn, at: PortTurn, sighting: Sighting) -> None:
    lldp = sighting.lldp
    if sighting.latest != lldp:
        turn.passed(sighting.latest_since + STEADY)
    if lldp is None:
        if at.link is None and turn.passed(sighting.up_since + turn.local.server_wait):
            at.link = Link(at.port.name, Peer(PeerType.SERVER))
        elif at.link is None:
            turn.flag(at, Why.SILENT_PORT, held=False, seconds=turn.local.server_wait)
    elif lldp.device is Device.HOST:
        server = _seen(lldp, PeerType.SERVER)
        if not (at.link and at.link.peer == server):
            at.link = replace(at.link, peer=server) if at.link else Link(at.port.name, server)
    else:
        at.link, at.stranger = None, _seen(lldp, PeerType.FOREIGN)
        if lldp.device is Device.SWITCH:
            turn.flag(at, Why.FOREIGN_SWITCH, held=True)
        elif lldp.chassis_id in (turn.seen.lldp_chassis_id, turn.memory.chassis_id):
            # Both ends have one link-local address, so no handshake will ever say so.
            own = next((port.name for port in turn.seen.ports if port.alias == lldp.port), lldp.port)
            at.stranger = replace(at.stranger, port=own)
            turn.flag(at, Why.LOOP, held=True)
        else:
            _far_agent_missing(turn, at, sighting)


def _seen(lldp: Lldp, kind: PeerType) -> Peer:
    return Peer(kind, lldp.name, lldp.chassis_id, lldp.port)


def _moved_away(turn: Turn, at: PortTurn, link: Link) -> bool:
    """Whether a newer cable has taken the far end of a link that is not live."""
    if any(other.far and other.link and other.link.far_end == link.far_end for other in turn.ports):
        return True
    far = turn.reachable(link.peer.chassis_id)
    port = far.port.get(str(link.peer.port)) if far else None
    if not (port and port.link and port.link.far_end != (turn.memory.chassis_id, link.port)):
        return False
    named_server = port.link.peer.type is PeerType.SERVER and port.link.peer.chassis_id and port.state is PortState.UP
    return bool(port.live or named_server) and not turn.working(at)
