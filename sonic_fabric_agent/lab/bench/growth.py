"""How the agent's costs grow with the fabric, in the simulator."""

import gc
import resource
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from statistics import median
from timeit import repeat
from types import FunctionType, ModuleType

from ...cabling.model import End
from ...core.gossip.protocol import KEEPALIVE
from ...core.model.errors import Refused
from ...core.model.messages import PeerMessage, Update
from ...runtime.runtime import Runtime
from ...wire.convert import encode
from ..sim.admin import admin_socket
from ..sim.run import quiet_agents
from ..sim.shapes import three_tiers
from ..sim.switch import SimSwitch
from ..sim.world import World

TOPS, POD_SPINES, POD_LEAVES = 4, 4, 21
WATCHED = "leaf1"


@dataclass
class Meter:
    """Charges one switch for its work. Unlike the others, it is sent real bytes, and so shares no record."""

    seconds: float = 0.0
    received: int = 0

    def attach(self, switch: SimSwitch) -> None:
        switch.power_on()
        runtime = switch.runtime
        assert runtime
        step, receive = runtime.step, runtime.received

        def timed_step(now: float) -> float:
            with self._timed():
                return step(now)

        def timed_receive(session: int, message: PeerMessage, now: float) -> None:
            self.received += len(data := encode(message))
            with self._timed():
                receive(session, data, now)

        vars(runtime).update(step=timed_step, received=timed_receive)

    @contextmanager
    def _timed(self) -> Iterator[None]:
        began = time.process_time()
        try:
            yield
        finally:
            self.seconds += time.process_time() - began


@contextmanager
def _without_collections() -> Iterator[None]:
    """Each would search every switch's memory and be charged to one. Agents leave next to nothing for them to find."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@quiet_agents()
@_without_collections()
def measure(switches: int, servers: int, seed: int = 0) -> dict[str, float]:
    """A cold start of three tiers with at least this many switches, and then flaps of single links."""
    pods = max(1, -(-(switches - TOPS) // (POD_SPINES + POD_LEAVES)))
    began = time.monotonic()
    world, meter = World(three_tiers(TOPS, pods, POD_SPINES, POD_LEAVES, servers=servers), seed), Meter()
    watched = world.switches[WATCHED]
    meter.attach(watched)
    world.power_on(spread=1.0)
    _settle(world)
    figures = {
        "switches": len(world.switches),
        "servers": len(world.nodes) - len(world.switches),
        "links": sum(all(end.node in world.switches for end in cable) for cable in world.cables()),
        "seconds": time.monotonic() - began,
        "simulated_seconds": world.clock.now,
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        "switch_cpu_seconds": meter.seconds,
        "switch_received_mb": meter.received / 2**20,
        "switch_memory_mb": _size_of(watched.runtime) / 2**20,
    }
    return figures | {"status_seconds": _time_status(world), "flap_deliveries": flaps(world)}


def flaps(world: World) -> int:
    """Pulls and replugs two cables in turn. Returns the most times that one switch was sent one version of one record.

    News travels over both, and without the second a whole pod has to find another way to get it.
    """
    deliveries: Counter[tuple[str, int, int]] = Counter()

    def count(to: End, message: PeerMessage) -> None:
        if isinstance(message.body, Update):
            deliveries.update((to.node, record.boot, record.version) for record in message.body.records)

    world.clock.run(KEEPALIVE)  # so that nothing is left over from the start
    world.streams.tap = count
    for switch in (WATCHED, "spine1"):
        end = End(switch, world.cabled_ports(switch)[0])
        (far,) = world.far_ends(end)
        world.unplug(end)
        _settle(world)
        world.plug(end, far)
        _settle(world)
    return max(deliveries.values())


def _time_status(world: World) -> float:
    """The real command, from its start to its exit."""
    with admin_socket(partial(world.ask, WATCHED)) as socket:
        command = [sys.executable, "-m", "sonic_fabric_agent.cli.main", "--socket", socket, "status"]
        return median(repeat(lambda: subprocess.run(command, capture_output=True, check=True), number=1, repeat=5))


def _settle(world: World) -> None:
    if problems := world.settle():
        raise Refused(f"The simulated fabric has not converged: {problems[0]}")


def _size_of(runtime: Runtime | None) -> int:
    """All that its agent refers to, short of code and of the simulated switch."""
    assert runtime and runtime.agent
    seen: dict[int, int] = {}
    pending: list[object] = [runtime.agent]
    while pending:
        item = pending.pop()
        if id(item) not in seen and not isinstance(item, type | ModuleType | FunctionType | SimSwitch | World):
            seen[id(item)] = sys.getsizeof(item)
            pending += gc.get_referents(item)
    return sum(seen.values())
