"""One seeded run of faults against the real Agent and Raft. The seed alone decides all that happens."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from random import Random
from unittest.mock import patch

from ...cabling.model import End, Topology
from ...config.keys import format_keys
from ...config.paths import KEY_FILE
from ...consensus import journal
from ...core.agent import Agent
from ...core.api.requests import ChangeSettings, Command, FinalizeUpgrade, Join, Recover
from ...core.api.views import GetStatus, StatusView
from ...core.model import ledger
from ...core.model.errors import BadInput, Failed, Refused
from ...core.model.records import PortState, SwitchState
from ...sonic.db.interface import Db
from .invariants import Broken, Invariants, check_addresses_unique
from .releases import PREVIOUS, SimRelease
from .shapes import three_tiers, two_tiers
from .streams import Impairment
from .switch import SimSwitch
from .upgrades import Upgrades
from .world import World

FAULTS = 12
_OPERATOR_ROW = "STATIC_ROUTE", "default|192.0.2.0/24"


class Chaos:
    def __init__(
        self, seed: int, tell: Callable[[str], None] = lambda line: None, earlier: SimRelease = PREVIOUS
    ) -> None:
        self.rng = rng = Random(seed)
        self.topology = _pick_topology(rng)
        self.world = World(self.topology, rng.getrandbits(64))
        self.invariants = Invariants(self.world)
        self._tell = tell
        self._repairs: list[Callable[[], None]] = []
        self._wiped = False
        self._wrong_cable: tuple[End, End] | None = None
        self._upgrades = Upgrades(self.invariants, earlier, rng, self._say, self._ask)
        self._pools_added = 0
        self.world.streams.as_bytes = rng.random() < 0.25
        for switch in self.world.switches.values():
            switch.saved = {**switch.saved, _OPERATOR_ROW[0]: {_OPERATOR_ROW[1]: {"blackhole": "true"}}}
            self.invariants.operator_rows[switch.name] = {_OPERATOR_ROW}

    def run(self) -> None:
        """Raises Broken."""
        with ExitStack() as limits:
            if self.rng.random() < 0.5:  # or no run would be long enough for a snapshot
                limits.enter_context(patch.object(ledger, "SNAPSHOT_AFTER", 0))
                limits.enter_context(patch.object(journal, "COMPACT_AFTER", 0))
            self._storm()
            self._calm()

    def _storm(self) -> None:
        world, rng = self.world, self.rng
        # Half the runs meet their faults while founding. The rest start calm, and a leaf joins in the storm.
        latecomer = None
        if rng.random() < 0.5:
            world.power_on(spread=rng.choice((0.1, 3, 8)))
        else:
            latecomer = self._hold_back()
            world.power_on(spread=0.2)
            self._require_convergence()
            self.invariants.may_flip = False
        faults: list[Callable[[], None]] = [partial(fault, self) for fault in _FAULTS]
        faults += self._upgrades.faults
        latecomer_at = rng.randrange(FAULTS)
        for count in range(FAULTS):
            self.invariants.note_working_links()
            if latecomer and count == latecomer_at:
                self._say(f"{latecomer.name} is switched on for the first time")
                latecomer.power_on()
            rng.choice(faults)()
            world.clock.run(rng.choice((0.02, 0.1, 0.3, 1, 2.5)))
            if self._repairs and rng.random() < 0.5:
                self._repairs.pop(rng.randrange(len(self._repairs)))()

    def _hold_back(self) -> SimSwitch:
        leaf = self.rng.choice([switch for switch in self.world.switches.values() if switch.name.startswith("leaf")])
        leaf.node = replace(leaf.node, powered=False)
        if self.rng.random() < 0.2:
            leaf.disk.files[KEY_FILE] = format_keys([self.rng.randbytes(32)]).encode()
            self.invariants.outsiders.add(leaf.name)
        return leaf

    def _calm(self) -> None:
        world = self.world
        self._say("the faults stop")
        world.streams.impairment = Impairment()
        while self._repairs:
            self._repairs.pop()()
        for switch in world.switches.values():
            switch.disk.keep_power()
            switch.power_on()
            switch.start_agent()
        world.clock.run(1)
        for switch in world.switches.values():
            self.invariants.check_restored(switch)
        if not self._wiped and self._upgrades.all_can_take_part:
            self._require_health()  # whatever mixture of releases there is
        self._upgrades.upgrade_all()
        if self._wiped:
            self._call_operator()
        self._require_health()
        self._require_convergence()
        self._upgrades.finish(list(self._agents()))
        check_addresses_unique(world)
        writes = [len(switch.database.agent_writes) for switch in world.switches.values()]
        world.clock.run(3)
        if [len(switch.database.agent_writes) for switch in world.switches.values()] != writes:
            raise Broken(4, "a converged fabric wrote to CONFIG_DB")

    def _call_operator(self) -> None:
        """Wipes alone can cost the quorum or found a second fabric, and only an operator may mend those."""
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

    def _require_health(self) -> None:
        deadline = self.world.clock.now + 40
        while ailment := next(self._ailments(), None):
            if self.world.clock.now > deadline:
                raise ailment
            self.world.clock.run(1)

    def _ailments(self) -> Iterator[Broken]:
        """Nothing may be amiss but the wrong cable and the cables to a switch without the key."""
        for name, agent in self._agents().items():
            record = agent.record
            if record.state is not SwitchState.READY or not self._status(name).leader:
                yield Broken(7, f"no convergence: {record.name} is {record.state}, or sees no leader")
            for port in record.ports:
                end = End(record.name, port.name)
                far_ends = [far for far in self.world.far_ends(end) if far.node not in self.invariants.outsiders]
                if self._wrong_cable and end in self._wrong_cable:
                    if not port.reason or not all(str(named) in port.reason.message for named in self._wrong_cable):
                        yield Broken(6, f"the wrong cable at {end} is not reported with both ends")
                elif far_ends and (port.state, port.reason) != (PortState.UP, None):
                    yield Broken(6, f"{end} is {port.state}: {port.reason}")

    def _say(self, line: str) -> None:
        self._tell(f"{self.world.clock.now:8.2f}  {line}")

    def _repair_later(self, line: str, repair: Callable[[], None]) -> None:
        def run() -> None:
            self._say(line)
            repair()

        self._repairs.append(run)

    def _any_switch(self) -> SimSwitch:
        """Voters are hit twice as often."""
        switches = [switch for switch in self.world.switches.values() if switch.powered] or [
            *self.world.switches.values()
        ]
        return self.rng.choice(switches + [switch for switch in switches if switch.node.top_spine])

    def impair_streams(self) -> None:
        impairment = self.world.streams.impairment
        impairment.loss, impairment.duplication, impairment.reordering = (
            self.rng.choice((0, 0.05, 0.2)) for _ in range(3)
        )
        self._say(f"loss {impairment.loss}, duplication {impairment.duplication}, reordering {impairment.reordering}")

    def partition(self) -> None:
        names = list(self.world.switches)
        side = self.rng.sample(names, self.rng.randint(1, len(names) // 2))
        cut = {(a, b) for a in side for b in names if b not in side}
        way = self.rng.choice(("from", "to", "from and to"))
        cut = (cut if "from" in way else set()) | ({(b, a) for a, b in cut} if "to" in way else set())
        self._say(f"nothing gets through {way} {', '.join(side)}")
        self.world.streams.impairment.cut |= cut
        self._repair_later("a partition heals", lambda: self.world.streams.impairment.cut.difference_update(cut))

    def power_loss(self) -> None:
        switch = self._any_switch()
        if self.rng.random() < 0.5:
            self._say(f"{switch.name} loses power")
            switch.power_off()
        else:
            self._say(f"{switch.name} will lose power during its next disk write")
            switch.disk.cut_power_during_next_write(self.rng)
        self._repair_later(f"{switch.name} has power", switch.power_on)

    def kill_agent(self) -> None:
        switch = self._any_switch()
        self._say(f"the agent on {switch.name} is killed")
        switch.stop_agent()
        self._repair_later(f"the agent on {switch.name} starts", switch.start_agent)

    def wipe(self) -> None:
        switch = self._any_switch()
        self._say(f"{switch.name} is wiped")
        # With its memory goes what only it knew: a fresh lease, or which way its links pointed.
        self._wiped = self.invariants.may_flip = True
        self.invariants.stored.pop(switch.name, None)
        switch.wipe_state()

    def fill_disk(self) -> None:
        switch = self._any_switch()
        self._say(f"the disk of {switch.name} is full")
        switch.disk.full = True
        self._repair_later(f"the disk of {switch.name} has room", lambda: setattr(switch.disk, "full", False))

    def damage_config(self) -> None:
        switch = self._any_switch()
        rows = [(table, key) for table in ("INTERFACE", "BGP_NEIGHBOR") for key in switch.database.config[table]]
        if rows and self.rng.random() < 0.5:
            table, key = self.rng.choice(rows)
            self._say(f"{table}|{key} is deleted on {switch.name}")
            switch.database.put(Db.CONFIG, table, key, None)
        else:
            self._say(f"config reload on {switch.name}")
            switch.reload_config()

    def pull_cable(self) -> None:
        if cable := self._any_cable():
            self._say(f"the cable {cable[0]} - {cable[1]} is pulled")
            self.world.unplug(cable[0])
            self._repair_later(f"the cable {cable[0]} - {cable[1]} is back", lambda: self.world.plug(*cable))

    def swap_cables(self) -> None:
        """Two cables change places on one switch."""
        name = self._any_switch().name
        ports = [End(name, port) for port in self.world.cabled_ports(name)]
        ports = [end for end in ports if end not in (self._wrong_cable or ())]
        if len(ports) >= 2:
            one, other = self.rng.sample(ports, 2)
            far_one, far_other = self.world.far_ends(one)[0], self.world.far_ends(other)[0]
            self._say(f"the cables in {one} and {other} are swapped")
            self.invariants.recabled |= {one, other, far_one, far_other}
            self.world.unplug(one)
            self.world.unplug(other)
            self.world.plug(one, far_other)
            self.world.plug(other, far_one)

    def miscable(self) -> None:
        """One cable between two switches that are not one layer apart."""
        tiers = {"top": 0, "spine": 1, "leaf": 2}
        members = [name for name in self.world.switches if name not in self.invariants.outsiders]
        one, other = self.rng.sample(members, 2)
        redundant = sum(node.top_spine for node in self.topology.nodes.values()) > 1
        apart = abs(tiers[one.rstrip("0123456789")] - tiers[other.rstrip("0123456789")])
        if self._wrong_cable is None and redundant and apart != 1:
            a, b = (End(name, self.topology.nodes[name].ports[-1].name) for name in (one, other))
            self._wrong_cable = a, b
            self._say(f"a wrong cable is laid from {a} to {b}")
            self.world.plug(a, b)

    def add_pools(self) -> None:
        """Entries for the ledger that change no lease."""
        name = self._any_switch().name
        for _ in range(self.rng.choice((1, 6))):
            self._pools_added += 1
            self._ask(name, ChangeSettings({"pools_v4": f"10.{self._pools_added}.0.0/16"}, append=True))

    def _any_cable(self) -> tuple[End, End] | None:
        cables = self.world.cables()
        return self.rng.choice(cables) if cables else None


_FAULTS: list[Callable[[Chaos], None]] = [
    *[Chaos.impair_streams, Chaos.partition, Chaos.power_loss, Chaos.kill_agent, Chaos.pull_cable] * 3,
    *[Chaos.damage_config, Chaos.swap_cables, Chaos.fill_disk, Chaos.miscable, Chaos.wipe, Chaos.add_pools],
]


def _pick_topology(rng: Random) -> Topology:
    if rng.random() < 0.25:
        return (
            three_tiers(2, 1, 2, rng.randint(2, 3), spare_ports=1) if rng.random() < 0.7 else three_tiers(2, 2, 2, 2, 1)
        )
    return two_tiers(rng.choice((1, 2, 2, 2, 3, 3, 4)), rng.randint(2, 3), spare_ports=1)
