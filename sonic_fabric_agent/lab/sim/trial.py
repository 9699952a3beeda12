"""What every kind of chaos run has: a watched fabric, its faults, and the checks that it has healed."""

from collections.abc import Callable, Iterator
from random import Random

from ...cabling.model import End, Topology
from ...core.agent import Agent
from ...core.api.requests import Command, FinalizeUpgrade, Join, Recover
from ...core.api.views import GetStatus, StatusView
from ...core.model.errors import BadInput, Failed, Refused
from ...core.model.records import PortState, SwitchState
from .faults import Faults
from .invariants import Broken, Invariants, check_addresses_unique, check_beyond_rows
from .shapes import tier
from .world import World

_OPERATOR_ROW = "STATIC_ROUTE", "default|198.51.100.0/24"


class Trial:
    """The seed of `rng` alone decides all that happens."""

    def __init__(self, topology: Topology, rng: Random, tell: Callable[[str], None]) -> None:
        self.rng, self._tell = rng, tell
        self.world = World(topology, rng.getrandbits(64))
        self.invariants = Invariants(self.world, tier)
        self.faults = Faults(self.invariants, rng, self._say)
        for switch in self.world.switches.values():
            switch.saved = {**switch.saved, _OPERATOR_ROW[0]: {_OPERATOR_ROW[1]: {"blackhole": "true"}}}
            self.invariants.operator_rows[switch.name] = {_OPERATOR_ROW}

    def _say(self, line: str) -> None:
        self._tell(f"{self.world.clock.now:8.2f}  {line}")

    def _require_quiet(self) -> None:
        world = self.world
        check_addresses_unique(world)
        writes = [len(switch.database.agent_writes) for switch in world.switches.values()]
        world.clock.run(3)
        if [len(switch.database.agent_writes) for switch in world.switches.values()] != writes:
            raise Broken(4, "a converged fabric wrote to CONFIG_DB")
        check_beyond_rows(world, self._agents())

    def _call_operator(self) -> None:
        """Only an operator may mend a lost quorum, or merge a second fabric."""
        for _ in range(8):
            if self._has_leader(wait=6) and not self.world.settle(20) and not self._borders():
                return
            margins = ((name, self._status(name).quorum_margin) for name in self._agents())
            if name := next((name for name, margin in margins if margin is not None and margin < 0), None):
                self._ask(name, Recover())
            elif borders := self._borders():
                self.invariants.may_renumber = True
                for name in {agent.record.fabric_id: name for name, agent in self._agents().items()}.values():
                    self._ask(name, FinalizeUpgrade())  # a fabric cannot join one of a higher level
                self._ask(borders[0][0], Join(borders[0][1]))

    def _borders(self) -> list[tuple[str, str]]:
        """Each switch that is cabled to another fabric, with that fabric's id."""
        return [(name, other) for name, agent in self._agents().items() for other in agent.record.adjacent_fabrics]

    def _status(self, name: str) -> StatusView:
        status: StatusView = self.world.ask(name, GetStatus())
        return status

    def _agents(self) -> dict[str, Agent]:
        return {name: agent for name, agent in self.world.agents().items() if name not in self.invariants.outsiders}

    def _has_leader(self, wait: float) -> bool:
        deadline = self.world.clock.now + wait
        while not all(self._status(name).leader for name in self._agents()):
            if self.world.clock.now >= deadline:
                return False
            self.world.clock.run(1)
        return True

    def _ask(self, name: str, request: Command) -> None:
        self._say(f"the operator runs {type(request).__name__} on {name}")
        try:
            self.world.ask(name, request)
        except Failed:
            raise
        except (BadInput, Refused) as refusal:
            self._say(f"  {refusal}")

    def _require_convergence(self) -> None:
        if problems := self.world.settle(90):
            raise Broken(7, f"no convergence: {problems[0]}")

    def _require_health(self, as_long_as: Callable[[], bool] = lambda: True) -> None:
        deadline = self.world.clock.now + 40
        while as_long_as() and (ailment := next(self._problems(), None)):
            if self.world.clock.now > deadline:
                raise ailment
            self.world.clock.run(1)

    def _problems(self) -> Iterator[Broken]:
        """Nothing may be amiss but the wrong cable and the cables to a switch without the key."""
        for name, agent in self._agents().items():
            record = agent.record
            if record.state is not SwitchState.READY or not self._status(name).leader:
                yield Broken(7, f"no convergence: {record.name} is {record.state}, or sees no leader")
            for port in record.ports:
                end = End(record.name, port.name)
                far_ends = [far for far in self.world.far_ends(end) if far.node not in self.invariants.outsiders]
                if self.faults.wrong_cable and end in self.faults.wrong_cable:
                    if not port.reason or not all(
                        str(named) in port.reason.message for named in self.faults.wrong_cable
                    ):
                        yield Broken(6, f"the wrong cable at {end} is not reported with both ends")
                elif far_ends and (port.state, port.reason) != (PortState.UP, None):
                    yield Broken(6, f"{end} is {port.state}: {port.reason}")
