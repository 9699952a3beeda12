"""Packets between switches that are not cabled to each other.

A packet follows a path chosen by its source, over the gossip streams. It needs no address and no BGP.
"""

from ..model.messages import Packet, RaftPacket, Reply
from .neighbour import Neighbour, Standing
from .protocol import Gossip

MAX_HOPS = 64


class Relay:
    def __init__(self, boot: int, gossip: Gossip) -> None:
        self.raft_packets: list[RaftPacket] = []
        self.delivered: list[Packet] = []  # calls and replies
        self._boot = boot
        self._gossip = gossip

    def may_pass(self, neighbour: Neighbour, packet: Packet) -> bool:
        """To or from it. The answer to the very command that removed a switch must still get through."""
        standing = self._gossip.standing(neighbour)
        return isinstance(packet.payload, Reply) if standing is Standing.REMOVED else standing is not Standing.TOO_OLD

    def takes(self, neighbour: Neighbour, packet: Packet) -> bool:
        """A switch that was removed can still be told to erase its key."""
        is_member = neighbour.bars_us and neighbour.hello.chassis_id not in self._gossip.barred
        return self.may_pass(neighbour, packet) or (is_member and packet.path == (neighbour.hello.boot, self._boot))

    def route(self, packet: Packet, *, to_removed: bool = False) -> None:
        """Deliver a packet here, or pass it on. One that cannot go on is lost."""
        path, payload = packet.path, packet.payload
        if payload is None or self._boot not in path or len(set(path)) != len(path) or len(path) > MAX_HOPS:
            return
        if isinstance(payload, RaftPacket):
            # Any switch that knows of a later epoch cuts the old voters off from each other.
            position = self._gossip.position
            if position is None or position.group != payload.group:
                return
        if path[-1] != self._boot:
            next_hop = path[path.index(self._boot) + 1]
            neighbour = next((n for n in self._gossip.neighbours.values() if n.hello.boot == next_hop), None)
            if neighbour and (to_removed or self.may_pass(neighbour, packet)):
                self._gossip.send(neighbour.session, packet)
        elif isinstance(payload, RaftPacket):
            self.raft_packets.append(payload)
        else:
            self.delivered.append(packet)
