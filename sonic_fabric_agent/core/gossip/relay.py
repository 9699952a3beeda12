"""Packets between switches that are not cabled to each other, and calls on top of them.

A packet follows a path chosen by its source, over the gossip streams. It needs no address and no BGP.
"""

from collections.abc import Generator
from random import Random
from typing import TypeVar

from ..model.errors import Refused
from ..model.messages import Call, Packet, RaftPacket, Reply
from .protocol import Gossip

CALL_TIMEOUT = 10.0
MAX_HOPS = 64

T = TypeVar("T")
Task = Generator[None, None, T]  # work that yields while it waits, and is resumed at every cycle


class Relay:
    def __init__(self, boot: int, gossip: Gossip, rng: Random) -> None:
        self.now = 0.0
        self.calls: list[tuple[tuple[int, ...], Call]] = []  # to be answered, each with the way back
        self.raft_packets: list[RaftPacket] = []
        self._boot = boot
        self._gossip = gossip
        self._rng = rng
        self._replies: dict[int, Reply | None] = {}

    def route(self, packet: Packet) -> None:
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
            if neighbour := next((n for n in self._gossip.neighbours.values() if n.hello.boot == next_hop), None):
                self._gossip.send(neighbour.session, packet)
        elif isinstance(payload, RaftPacket):
            self.raft_packets.append(payload)
        elif isinstance(payload, Call):
            self.calls.append((path[::-1], payload))
        elif payload.id in self._replies:
            self._replies[payload.id] = payload

    def call(self, name: str, path: tuple[int, ...], question: bytes) -> Task[bytes]:
        """Ask the switch at the end of `path`, and wait for its answer."""
        if not path:
            raise Refused(f"{name} cannot be reached.")
        call_id, deadline = self._rng.getrandbits(63), self.now + CALL_TIMEOUT
        self._replies[call_id] = None
        self.route(Packet(path, Call(call_id, question)))
        while self._replies[call_id] is None and self.now < deadline:
            yield
        reply = self._replies.pop(call_id)
        if reply is None:
            raise Refused(f"{name} did not answer within {CALL_TIMEOUT:g} s.")
        return reply.answer
