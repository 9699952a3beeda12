"""Operators, a roll, a decommission and an adoption on a healthy fabric, each beside a rival command or cut off."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from random import Random

from ...cli.rolling import Roller, Running
from ...config.credentials import new_credential
from ...config.loader import read_keys
from ...config.paths import KEY_FILE
from ...core.api import requests
from ...core.api.adoption import Adopt, GetNewcomers
from ...core.api.operators import AddOperator, RemoveOperator
from ...core.api.requests import Command
from ...core.api.roll import AbortRoll, AdvanceRoll, BeginRoll, RollProgress, Visit
from ...core.api.views import GetStatus
from ...core.model.errors import Failed, Refused
from ...core.model.operators import Access
from ...runtime.state_file import StateFile
from .installer import LOGIN
from .invariants import Broken, Invariants
from .operator import Attempt
from .traffic import cut_off, is_leaf

COMMANDS = AddOperator, RemoveOperator, BeginRoll, AbortRoll, requests.Decommission, Adopt
TRIES = 4


class Lifecycle:
    def __init__(self, invariants: Invariants, rng: Random, say: Callable[[str], None]) -> None:
        self._invariants, self._world, self._rng, self._say = invariants, invariants.world, rng, say
        self._asked = rng.choice(list(self._world.switches))

    def run(self) -> None:
        """Raises Broken."""
        self._settle()
        self._invariants.note_commands_done()
        self._insist(AddOperator(new_credential("alice")[1], self._rng.choice(list(Access))))
        self._check_operators({"alice"})
        self._rng.choice((self._roll, self._retire_and_adopt))()
        self._settle()
        self._check_operators({"alice"})
        self._insist(RemoveOperator("alice"))
        self._check_operators(set())

    def _check_operators(self, wanted: set[str]) -> None:
        for name, agent in self._world.agents().items():
            if not agent.view.ledger or agent.view.ledger.operators.keys() != wanted:
                raise Broken(8, f"the operators are {sorted(wanted)}, but not on {name}")

    def _roll(self) -> None:
        world, rng = self._world, self._rng
        failing, rebooted = {rng.choice([*world.switches, ""])}, list[str]()

        def start(visit: Visit) -> Running:
            if not world.switches[visit.name].is_shifted:
                raise Broken(8, f"the roll runs its command on {visit.name}, which is not drained")
            if visit.name in failing:
                failing.clear()
                return lambda: 1
            rebooted.append(visit.name)
            world.switches[visit.name].power_off()
            world.clock.after(rng.uniform(1, 12), world.switches[visit.name].power_on)
            return lambda: 0

        def sleep(seconds: float) -> None:
            world.clock.run(seconds)
            # For a moment after its boot, a drained switch has not written its drain or anything else.
            undrained = (
                each for each in world.switches.values() if each.runtime and not each.runtime.files.settings.drained
            )
            up = {each.name for each in undrained if not each.is_shifted}
            if lost := cut_off(world, {*filter(is_leaf, up), "server1"}, this_moment=True):
                raise Broken(8, f"the roll has cut off {lost[0]}")

        # A lone border, or a pod's only spine, is a last path.
        skip = tuple(name for name in world.switches if self._is_needed(name))
        for token in range(1, TRIES + 1):
            self._insist(BeginRoll(token, "reboot", skip=skip))
            self._require_refusal(BeginRoll(99, "reboot"))
            roller = Roller(
                AdvanceRoll(token, settle=2), self._advance, start, self._say, lambda: world.clock.now, sleep, 90
            )
            try:
                roller.run()
                break
            except Refused as refusal:
                self._say(f"the roll halts: {refusal}")
                self._asked = rng.choice(list(world.agents()))
        with suppress(Refused):
            world.ask(self._asked, AbortRoll())
            raise Broken(8, "the roll never ends")
        if sorted([*rebooted, *skip]) != sorted(world.switches) or any(s.is_shifted for s in world.switches.values()):
            raise Broken(8, f"the roll has rebooted {rebooted}, or has left a switch drained")

    def _is_needed(self, name: str) -> bool:
        try:
            self._world.ask(self._asked, requests.Drain(name, dry_run=True))
        except Refused:
            return True
        return False

    def _advance(self, request: AdvanceRoll) -> RollProgress | str:
        try:
            progress: RollProgress = self._world.ask(self._asked, request)
        except Refused as refusal:
            if str(refusal).startswith("No agent answers"):
                return str(refusal)
            raise
        return progress

    def _require_refusal(self, command: Command) -> None:
        with suppress(Refused):
            self._world.ask(self._rng.choice(list(self._world.agents())), command)
            raise Broken(8, f"{type(command).__name__} goes ahead beside another")

    def _retire_and_adopt(self) -> None:
        world, rng = self._world, self._rng
        spare = [name for name in world.switches if name != self._asked and not self._is_needed(name)]
        if not spare:
            return
        gone = world.switches[rng.choice(spare)]
        self._invariants.announced |= set(world.switches)
        known = set(read_keys(gone.disk.read(KEY_FILE)))
        if rng.random() < 0.3:
            gone.power_off()
            world.clock.run(10)
        asked = world.switches[self._asked]
        rival = rng.choice([each for each in world.switches.values() if each is not gone])
        attempts = [Attempt(asked, requests.Decommission(gone.name), 0, lambda _: None, lambda _: None)]
        if rng.random() < 0.5:
            attempts.append(Attempt(rival, requests.RotateKey(), 0.2, lambda _: None, lambda _: None))
        world.clock.run(rng.uniform(0, 2))
        if rng.random() < 0.5:
            self._say(f"the agent on {asked.name} restarts")
            asked.stop_agent()
            asked.start_agent()
        while not all(each.has_ended for each in attempts):
            known |= set(read_keys(gone.disk.read(KEY_FILE)))
            world.clock.run(0.05)
        if not isinstance(attempts[0].outcome, requests.Report):
            self._insist(requests.Decommission(gone.name))
        gone.power_on()
        world.clock.run(20)
        for name, switch in world.switches.items():
            if switch is not gone and known & set(read_keys(switch.disk.read(KEY_FILE))):
                raise Broken(5, f"{name} still trusts a key of {gone.name}, which was decommissioned")
        world.clock.run(25)  # a stranded route holds the last row back for 20 s, and a neighbour for as long again
        state = StateFile(gone.disk).load()
        has_rows = any("|100." in key for key in gone.database.config["INTERFACE"])
        is_said = isinstance(report := attempts[0].outcome, requests.Report) and "not erased" not in str(report.lines)
        if is_said and (gone.disk.read(KEY_FILE) or has_rows or (state and state.local_state.entries)):
            raise Broken(8, f"{gone.name} is said to be erased, and is not")
        self._insist(requests.Admit(gone.name))
        new = world.ask(self._asked, GetNewcomers()).newcomers[0]
        self._insist(Adopt(new.switch, new.port, LOGIN, top_spine=gone.node.top_spine))

    def _insist(self, command: Command) -> None:
        """As an operator would, who reads "run it again"."""
        for left in reversed(range(TRIES)):
            self._say(f"the operator runs {type(command).__name__} on {self._asked}")
            try:
                preview = self._world.ask(self._asked, replace(command, dry_run=True))
                self._world.ask(self._asked, replace(command, expect=preview.digest))
                return
            except Refused as refusal:
                if not left or isinstance(refusal, Failed):
                    raise Broken(8, f"{type(command).__name__} cannot be finished: {refusal}") from None
                self._say(f"  {refusal}")
                self._world.clock.run(8)

    def _settle(self) -> None:
        for _ in range(30):
            problems = self._world.settle(90) or self._world.ask(self._asked, GetStatus()).problems
            if not problems:
                return
        raise Broken(7, f"no convergence: {problems[0]}")
