"""`fabric-lab simulate`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ...cabling.model import Topology
from ...core.api.views import FabricView, GetFabric
from ...core.model.errors import BadInput
from .world import World


@contextmanager
def quiet_agents() -> Iterator[None]:
    """They would all share one log."""
    logging.disable()
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)


@quiet_agents()
def simulate(topology: Topology, seed: int) -> tuple[FabricView, list[str]]:
    """Boot a topology. Return the fabric as its agents see it, and whatever kept it from converging."""
    world = World(topology, seed)
    world.power_on(spread=1.0)
    problems = world.settle()
    if not (agents := world.agents()):
        raise BadInput("the topology has no switch that is powered on and has an agent.")
    fabric: FabricView = world.ask(max(agents, key=lambda name: len(agents[name].view.graph.boot_of)), GetFabric())
    # Switches that are cut off from the rest speak for themselves.
    known = {view.chassis_id for view in fabric.switches}
    apart = [name for name, agent in agents.items() if agent.record.chassis_id not in known]
    return replace(
        fabric, switches=(*fabric.switches, *(world.ask(name, GetFabric()).local for name in apart))
    ), problems
