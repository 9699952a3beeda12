"""Simulated streams between agents, over a network that can be made to misbehave."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import count
from typing import TYPE_CHECKING

from ...cabling.model import End
from ...core.model.messages import PeerMessage
from ...runtime.runtime import Runtime
from ...wire.convert import encode
from .switch import SimSwitch

if TYPE_CHECKING:
    from .world import World

REDIAL = 0.5
DEAD_PEER = 9.0


@dataclass
class Impairment:
    """gRPC would hide most of this. The agent is meant to survive it anyway."""

    loss: float = 0.0
    duplication: float = 0.0
    reordering: float = 0.0
    cut: set[tuple[str, str]] = field(default_factory=set)  # (from, to): nothing gets through, one way


@dataclass
class Half:
    """One end of a stream."""

    end: End
    far_end: End
    runtime: Runtime
    far_session: int
    clear_at: float  # when the last message sent from here arrives


def trust_each_other(one: SimSwitch, other: SimSwitch) -> bool:
    return one.keys[0] in other.keys and other.keys[0] in one.keys


class SimStreams:
    def __init__(self, world: "World") -> None:
        self.impairment = Impairment()
        self.as_bytes = False  # pass messages through protobuf; slower
        self.tap: Callable[[End, PeerMessage], None] | None = None  # sees each delivery
        self.delivered: Counter[str] = Counter()
        self.halves: dict[int, Half] = {}
        self._world = world
        self._by_end: dict[End, dict[End, int]] = {}
        self._dialling: set[End] = set()
        self._ids = count(1)

    def review(self, switch: SimSwitch, *, close_all: bool = False) -> None:
        """Close the switch's streams that may no longer stand, and dial where it wants one."""
        for port in self._world.cabled_ports(switch.name):
            end = End(switch.name, port)
            for session in list(self._by_end.get(end, {}).values()):
                if close_all or port not in switch.accept:
                    self.close(session)
            if port in switch.dial:
                self._dial_soon(end, self._world.rng.uniform(0.002, 0.02))

    def unplug(self, end: End) -> None:
        for session in list(self._by_end.get(end, {}).values()):
            self.close(session)

    def close(self, session: int) -> None:
        if (half := self.halves.get(session)) is None:
            return
        for gone in (session, half.far_session):
            side = self.halves.pop(gone)
            del self._by_end[side.end][side.far_end]
            self._world.clock.after(0.001, lambda s=side, g=gone: self._tell(s, lambda: s.runtime.closed(g)))  # type: ignore[misc]
            self._dial_soon(side.end, 0.1)

    def send(self, session: int, message: PeerMessage | bytes) -> None:
        half, impairment, rng, clock = self.halves.get(session), self.impairment, self._world.rng, self._world.clock
        if half is None:
            return
        if impairment.cut and (half.end.node, half.far_end.node) in impairment.cut:
            clock.after(DEAD_PEER, lambda: self.close(session))
            return
        if impairment.loss and rng.random() < impairment.loss:
            return
        for _ in range(2 if impairment.duplication and rng.random() < impairment.duplication else 1):
            if impairment.reordering and rng.random() < impairment.reordering:
                arrival = clock.now + rng.uniform(0, 3)
            else:
                arrival = half.clear_at = max(half.clear_at, clock.now + rng.uniform(0.0005, 0.002))
            clock.at(arrival, lambda: self._deliver(half.far_session, message))

    def _deliver(self, session: int, message: PeerMessage | bytes) -> None:
        if half := self.halves.get(session):
            if isinstance(message, PeerMessage):
                self.delivered[type(message.body).__name__] += 1
                if self.tap:
                    self.tap(half.end, message)
            sent = encode(message) if self.as_bytes and isinstance(message, PeerMessage) else message
            self._tell(half, lambda: half.runtime.received(session, sent, self._world.clock.now))

    def _tell(self, half: Half, event: Callable[[], None]) -> None:
        switch = self._world.switches[half.end.node]
        if switch.runtime is half.runtime:
            event()
            switch.wake()

    def _dial_soon(self, end: End, delay: float) -> None:
        switches = sum(far.node in self._world.switches for far in self._world.far_ends(end))
        if end not in self._dialling and len(self._by_end.get(end, ())) < switches:
            self._dialling.add(end)
            self._world.clock.after(delay, lambda: self._dial(end))

    def _dial(self, end: End) -> None:
        self._dialling.discard(end)
        world = self._world
        near = world.switches[end.node]
        if not (near.runtime and near.keys and end.port in near.dial and end.port in near.accept):
            return
        for far_end in world.far_ends(end):
            far = world.switches.get(far_end.node)
            # Ends with one MAC have one link-local address, and cannot reach each other.
            if far is None or far_end in self._by_end.get(end, ()) or far.node.mac == near.node.mac:
                continue
            cut = not self.impairment.cut.isdisjoint({(near.name, far.name), (far.name, near.name)})
            if cut or not (far.runtime and far.keys and far_end.port in far.accept):
                near.runtime.dial_failed(end.port, wrong_key=False)
            elif not trust_each_other(near, far):
                near.runtime.dial_failed(end.port, wrong_key=True)
            else:
                self._open(end, near.runtime, far_end, far.runtime)
                far.wake()
            near.wake()
        self._dial_soon(end, REDIAL)

    def _open(self, a: End, a_runtime: Runtime, b: End, b_runtime: Runtime) -> None:
        now, one, other = self._world.clock.now, next(self._ids), next(self._ids)
        for session, half in ((one, Half(a, b, a_runtime, other, now)), (other, Half(b, a, b_runtime, one, now))):
            self.halves[session] = half
            self._by_end.setdefault(half.end, {})[half.far_end] = session
            half.runtime.opened(session, half.end.port, now)
