"""The part of a chaos run that takes a fabric from one release to the next."""

from collections.abc import Callable
from random import Random

from ...core.api.requests import Command, FinalizeUpgrade
from .invariants import Broken, Invariants, has_only_format_1
from .releases import SimRelease
from .switch import SimSwitch


class Upgrades:
    def __init__(
        self,
        invariants: Invariants,
        releases: tuple[SimRelease, SimRelease],
        rng: Random,
        say: Callable[[str], None],
        ask: Callable[[str, Command], None],
    ) -> None:
        self._invariants, self._rng, self._say, self._ask = invariants, rng, say, ask
        self._world = invariants.world
        self.old, self.new = releases
        for switch in self._world.switches.values():
            switch.release = self.old
        say(f"the switches run release {self.old.version}, and will go to {self.new.version}")

    @property
    def faults(self) -> list[Callable[[], None]]:
        return [self.upgrade] * 4 + [self.roll_back, self.finalize] * 2 if self.old != self.new else []

    @property
    def all_can_take_part(self) -> bool:
        """Whether no switch runs a release below the level of a ledger that exists."""
        lowest = min(switch.release.level for switch in self._world.switches.values() if switch.release)
        return self._invariants.highest_level <= lowest

    def upgrade(self) -> None:
        switches = list(self._world.switches.values())
        for switch in self._rng.sample(switches, self._rng.choice((1, 2, len(switches)))):
            self._install(switch, self.new)
            self._world.clock.run(self._rng.choice((0, 0.05, 0.5)))

    def roll_back(self) -> None:
        switch = self._rng.choice(list(self._world.switches.values()))
        if self.old.level > 1 or has_only_format_1(switch):
            self._install(switch, self.old)
        elif self._invariants.highest_level == 1:
            raise Broken(11, f"{switch.name} cannot go back to {self.old.version}, though nothing was finalized")

    def finalize(self) -> None:
        self._ask(self._rng.choice(list(self._world.switches)), FinalizeUpgrade())

    def upgrade_all(self) -> None:
        for switch in self._world.switches.values():
            self._install(switch, self.new)

    def finish(self, members: list[str]) -> None:
        """On a healthy fabric of the new release, finalizing must work, and change nothing else."""
        writes = [len(switch.database.agent_writes) for switch in self._world.switches.values()]
        self._ask(members[0], FinalizeUpgrade())
        self._world.clock.run(2)
        for name in members:
            state = self._invariants.stored[name]
            if state is None or state.local_state.entries[-1].level != self.new.level:
                raise Broken(11, f"{name} is not at level {self.new.level} after upgrade finalize")
        if writes != [len(switch.database.agent_writes) for switch in self._world.switches.values()]:
            raise Broken(11, "upgrade finalize changed CONFIG_DB")

    def _install(self, switch: SimSwitch, release: SimRelease) -> None:
        if switch.release != release:
            self._say(f"{switch.name} gets release {release.version}")
            switch.install(release)
