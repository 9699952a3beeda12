"""What the streams on a port say of its far end. Only a handshake makes a link between switches."""

from dataclasses import replace

from ..gossip.neighbour import Neighbour, Standing
from ..model.reasons import ReasonCode
from ..model.records import Link, Peer, PeerType, describe
from ..model.text import some
from .cycle import Cycle, PortContext


def _peer(neighbour: Neighbour) -> Peer:
    return Peer(PeerType.SWITCH, neighbour.hello.name, neighbour.hello.chassis_id, neighbour.hello.port)


def by_handshake(cycle: Cycle, port: PortContext) -> None:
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
    standing = cycle.standing(neighbour)
    if standing is Standing.TWIN:
        cycle.flag(port, ReasonCode.LOOP, held=True)
    elif standing is Standing.FOREIGN and neighbour.position:
        port.unlinked_peer = replace(peer, type=PeerType.FOREIGN)
        cycle.flag(port, ReasonCode.FOREIGN_FABRIC, held=True, fabric_id=neighbour.position.fabric_id)
    elif standing is Standing.REMOVED:
        port.link = None
        cycle.flag(port, ReasonCode.REMOVED_END, held=True)
    elif standing is Standing.TOO_OLD and cycle.ledger:
        cycle.flag(port, ReasonCode.NEIGHBOUR_TOO_OLD, held=True, level=cycle.ledger.level)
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
