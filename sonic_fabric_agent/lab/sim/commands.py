"""One seeded run of commands, from several switches at once and amid faults, on a fabric with servers and edges."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from random import Random

from ...cabling.model import End, Topology
from ...config.loader import read_settings
from ...config.paths import KEY_FILE, SETTINGS_FILE
from ...core.allocator.grants import to_roll
from ...core.allocator.rollout import ROLL_GAP
from ...core.api import requests
from ...core.api.requests import Backup, Command, Report
from ...core.api.views import GetFabric
from ...core.model.errors import BadInput, Refused
from ...core.model.reasons import ReasonCode
from ...core.model.site import Site
from .command_checks import CommandChecks
from .faults import Faults
from .invariants import Broken, check_loopbacks_unique
from .lifecycle_checks import Lifecycle
from .link_checks import BadLinks, check_trace
from .operator import ROUTER_ASN, SERVER_ASN, Attempt, any_command, cutting_every_uplink, edge_of
from .releases import NEXT, OWN
from .routing_checks import check_bfd, check_filters
from .shapes import cabled, three_tiers, two_tiers, with_managers
from .traffic import OUTSIDE, cut_off, is_leaf
from .trial import Trial
from .upgrades import Upgrades

ROUNDS = 5
_FAULTS = [
    *(Faults.impair_streams, Faults.partition, Faults.power_loss, Faults.kill_agent, Faults.pull_cable),
    *(Faults.fill_disk, Faults.lock_disk, Faults.damage_config, Faults.save_config),
    *(Faults.lose_effect, Faults.shut_session, Faults.change_acls, Faults.restart_bgp),
]
_KEEPING_LINKS = (
    *(requests.Drain, requests.Undrain, requests.ShutPort, requests.UnshutPort),
    *(requests.Pause, requests.RotateKey, requests.FinalizeUpgrade, requests.Admit),
)


class CommandChaos(Trial):
    def __init__(self, seed: int, tell: Callable[[str], None] = lambda line: None) -> None:
        rng = Random(f"commands {seed}")
        super().__init__(with_managers(_pick_topology(rng), rng), rng, tell)
        world, self._checks = self.world, CommandChecks(self.world)
        self._upgrades = Upgrades(self.invariants, (OWN, rng.choice((OWN, NEXT))), rng, self._say, self._ask)
        self._edges = [edge_of(far.node, far.port) for far in self._checks.far_ends_of("router")]
        self._key_was_missed = False
        world.after_bgp = check_filters
        self._written_off: set[str] = set()  # the operator has said that their addresses may go to others
        for switch in world.switches.values():
            if switch.node.top_spine:
                switch.disk.files[SETTINGS_FILE] += b"[fabric]\nserver_asn = %d\n" % SERVER_ASN
        for name in world.nodes.keys() - world.switches.keys():
            is_router = name.startswith("router")
            world.speakers[name] = ROUTER_ASN if is_router else SERVER_ASN
            world.gateways |= {name} if is_router else set()

    def run(self) -> None:
        """Raises Broken."""
        self.world.power_on(spread=0.2)
        self._require_convergence()
        for edge in self._edges:
            self._ask("leaf1", edge)
        self._require_convergence()
        self._backup: Backup = self.world.ask("leaf1", requests.GetBackup())
        self.invariants.note_working_links()
        for _ in range(ROUNDS - 1):
            self._calm_round()
            if self.rng.random() < 0.5:
                self.faults.save_config()
        self._stormy_round()
        self._undo_everything()
        self._require_service()
        if self.rng.random() < 0.3:
            BadLinks(self.world, self.rng, self._say).run()
        elif self.rng.random() < 0.5:
            Lifecycle(self.invariants, self.rng, self._say).run()

    def _calm_round(self) -> None:
        """With no fault but a command that is cut off, all that changes must have been announced."""
        rng, world = self.rng, self.world
        rows, clients = self._checks.rows(), self._checks.clients()
        was_whole = not cut_off(world, clients)
        was_pending = self._has_effects_due()  # as an earlier preview said
        first = self._pick()
        if (draw := rng.random()) < 0.45:
            attempts = [self._attempt(first, self._checks.check_done)]
        elif draw < 0.6:
            attempts = [self._attempt(command) for command in cutting_every_uplink(world, rng)]
        else:  # commands of one kind are the likeliest to get in each other's way
            others = [self._pick(type(first) if rng.random() < 0.7 else Command) for _ in range(rng.randint(1, 2))]
            attempts = [self._attempt(command) for command in (first, *others)]
        if rng.random() < 0.2:
            world.clock.run(rng.uniform(0, 0.6))
            self._say(f"the agent on {attempts[0].switch.name} restarts")
            attempts[0].switch.stop_agent()
            attempts[0].switch.start_agent()
        self._finish(attempts)
        self._await_quiet()
        acted = [attempt for attempt in attempts if attempt.may_have_acted]
        said = "\n".join(line for attempt in acted if attempt.preview for line in attempt.preview.lines)
        after = self._checks.rows()
        named = self._checks.named(said)
        named |= self._checks.behind_raised_ports(named, rows, after)
        for name, row in sorted(key for key in rows.keys() | after.keys() if rows.get(key) != after.get(key)):
            if name not in named and not was_pending:
                raise Broken(8, f"{row} changed on {name}, which no preview named")
        if was_whole and (lost := cut_off(world, clients - self._checks.given_up(acted))):
            raise Broken(8, f"commands without --force cut off {lost[0]}")
        self._checks.check_health()
        check_trace(world, self._checks.clients())
        if not self._has_effects_due():  # those come later, as announced
            self.invariants.note_commands_done()

    def _stormy_round(self) -> None:
        rng, attempts = self.rng, []
        faults: list[Callable[[], None]] = [partial(fault, self.faults) for fault in _FAULTS]
        faults += [self._upgrades.upgrade, self._upgrades.roll_back]
        for _ in range(6):
            rng.choice(faults)()
            self._run(rng.choice((0.02, 0.3, 1, 2.5)))
            command = self._pick()
            if hasattr(command, "force") and rng.random() < 0.3:
                command = replace(command, force=True)  # type: ignore[call-arg]
            attempts.append(self._attempt(command))
            self._run(rng.choice((0.02, 0.3, 1)))
            self.faults.maybe_repair_one()
        self.faults.repair_all()
        self._finish(attempts)

    def _undo_everything(self) -> None:
        """As an operator would, who does not know what is left of which command."""
        world = self.world
        self._upgrades.upgrade_all()
        self._run(1)
        for switch in world.switches.values() if self._key_was_missed else ():
            switch.disk.files[KEY_FILE] = world.switches["leaf1"].disk.files[KEY_FILE]
        self._undo_on_each_switch()
        for _ in range(2 * len(world.switches)):
            if not (self._call_operator_back() or self._admit_one() or self._recover_one_left_behind()):
                break
            self._undo_on_each_switch()  # one that returns has only now heard which of its ports are excluded
        settings = {"server_asn": str(SERVER_ASN), "pools_v4": "100.64.0.0/10", "auto_drain": "false"}
        self._ask("leaf1", requests.ChangeSettings(settings, force=True))
        self._ask("leaf1", requests.ApplySite(Site(), {}, force=True))
        self._run(1)
        for edge in self._edges:
            self._ask(edge.switch, replace(edge, force=True))
        for switch in self.rng.sample(list(world.switches.values()), 2):
            self._say(f"{switch.name} reboots")
            switch.reboot()

    def _undo_on_each_switch(self) -> None:
        for name, switch in self.world.switches.items():
            config = read_settings(switch.disk.read(SETTINGS_FILE) or b"")
            cycle = self.world.agents()[name].view.cycle
            undo: list[Command] = [requests.Resume("", force=True)] if config.paused or config.unconfigured else []
            undo += [requests.Undrain("")] if config.drained else []
            undo += [requests.Undrain("", port, this_end_only=True) for port in sorted(config.drained_ports)]
            undo += [requests.UnshutPort("", port) for port in sorted(config.shut_ports)]
            undo += [requests.IncludePort("", port) for port in sorted(cycle.excluded if cycle else ())]
            for command in undo:
                self._ask(name, command)
        self._run(3)

    def _call_operator_back(self) -> bool:
        """Recovers the allocator if removals have cost it its quorum."""
        members = [name for name, agent in self._agents().items() if agent.record.lease]
        for _ in range(15):
            if not members or any(self._status(name).leader for name in members):
                return False
            self._run(1)
        self.invariants.may_renumber = True
        self._ask(members[0], requests.Recover(force=True))
        return True

    def _recover_one_left_behind(self) -> bool:
        """A switch whose neighbours were all removed has missed the recovery, and takes no new epoch from them."""
        ledgers = {name: agent.view.ledger for name, agent in self._agents().items() if agent.view.ledger}
        latest = max((ledger.origin.epoch for ledger in ledgers.values()), default=0)
        for name, ledger in ledgers.items():
            if ledger.removed and ledger.origin.epoch < latest and self._agents()[name].record.lease:
                self._ask(name, requests.Recover(force=True))
                self._run(3)
                return True
        return False

    def _admit_one(self) -> bool:
        for name, agent in self._agents().items():
            if agent.record.lease and self._status(name).leader and agent.view.ledger and agent.view.ledger.removed:
                self._ask(name, requests.Admit(min(agent.view.ledger.removed)))
                self._run(3)
                return True
        return False

    def _require_service(self) -> None:
        world = self.world
        self._await_quiet()
        self.faults.end_shutdowns()
        self._require_convergence()
        self._require_health()
        if drained := [name for name, switch in world.switches.items() if switch.is_shifted]:
            raise Broken(3, f"{drained[0]} is drained, though it was undrained")
        if lost := cut_off(world, {*filter(is_leaf, world.switches), "server1", OUTSIDE}):
            raise Broken(7, f"no convergence: everything was undone, but nothing reaches {lost[0]}")
        self._checks.check_health()
        self._require_quiet()
        check_bfd(world, world.ask("leaf1", GetFabric()).settings.bfd)

    def _pick(self, kind: type = Command) -> Command:
        while not isinstance(command := any_command(self.world, self.rng, self._backup, self._edges), kind):
            pass
        return command

    def _attempt(self, command: Command, on_done: Callable[[Attempt], None] = lambda attempt: None) -> Attempt:
        switch = self.rng.choice(list(self.world.switches.values()))
        shown = re.sub(r"backup=.*|site=.*|dry_run.*?expect='', ", "", repr(command))
        self._say(f"the operator runs {shown} on {switch.name}")

        note = partial(self._note_preview, switch.name, command)

        def done(attempt: Attempt) -> None:
            outcome = attempt.outcome
            self._say(f"  {shown}: {' '.join(outcome.lines) if isinstance(outcome, Report) else outcome}")
            on_done(attempt)

        return Attempt(switch, command, self.rng.choice((0, 0, 0.05, 0.5)), note, done)

    def _ask(self, name: str, request: Command) -> None:
        with suppress(BadInput, Refused):
            self._note_preview(name, request, self.world.ask(name, replace(request, dry_run=True)))
        super()._ask(name, request)

    def _note_preview(self, asked: str, command: Command, preview: Report) -> None:
        """Excuses from promise 2 what this command has announced, and no more."""
        said, invariants = "\n".join(preview.lines), self.invariants
        self._key_was_missed |= "`fabricctl key install`" in said
        if isinstance(command, requests.Admit):  # it takes the settings that have rolled while it was away
            invariants.announced |= self._checks.named(preview.lines[0])
        if isinstance(command, _KEEPING_LINKS):
            return
        if port := getattr(command, "port", ""):
            end = End(getattr(command, "switch", "") or asked, port)
            invariants.announced_ends |= {end, *self.world.far_ends(end)}
            invariants.announced_ends |= {End(*named) for named in re.findall(r"(\w+):(Ethernet\d+)", said)}
        else:
            invariants.announced |= self._checks.named(said)
        invariants.may_renumber |= isinstance(command, requests.Recover | requests.Restore)
        if isinstance(command, requests.Replace | requests.Purge):
            self._written_off.add(command.old if isinstance(command, requests.Replace) else command.switch)

    def _finish(self, attempts: list[Attempt]) -> None:
        deadline = self.world.clock.now + 600
        # A command that was cut off may still be waiting its turn on another switch.
        while waiting := [each.command for each in attempts if not each.has_ended] or self._busy():
            if self.world.clock.now > deadline:
                raise Broken(8, f"{waiting[0]} never ends")
            self._run(0.25)

    def _busy(self) -> list[str]:
        return [
            f"a request on {name}"
            for name, each in self.world.switches.items()
            if each.runtime and each.runtime.is_busy
        ]

    def _run(self, seconds: float) -> None:
        self.world.clock.run(seconds)
        if not self.invariants.may_renumber:
            check_loopbacks_unique(self.world, self._written_off)

    def _await_quiet(self) -> None:
        """Until no switch has changed its record for a while: longer if a rollout is due to take its next step."""
        last, calm, needed, deadline = None, 0, 3.0, self.world.clock.now + 300
        while calm < needed and self.world.clock.now < deadline:
            self._run(1)
            now = [(agent.record.state, agent.record.lease, agent.record.ports) for agent in self._agents().values()]
            calm, last = calm + 1 if now == last else 0, now
            needed = ROLL_GAP + 5 if calm == 3 and self._rolling() else needed if calm > 3 else 3

    def _has_effects_due(self) -> bool:
        """A roll is held up, a switch that is cut off has yet to hear of a change, or no top spine is left.

        Without one there are no layers, so a link that was announced to turn round does so only later.
        """
        leased = [agent for agent in self._agents().values() if agent.record.lease]
        positions = {ledger.position for agent in leased if (ledger := agent.view.ledger)}
        return self._rolling() or len(positions) > 1 or not any(agent.record.top_spine for agent in leased)

    def _rolling(self) -> bool:
        agents = self._agents().values()
        has_turns_due = any(port.wants_turn for agent in agents for port in agent.record.ports)
        is_converting = any(agent.record.says(ReasonCode.CONVERTING.code) for agent in agents)
        return (
            has_turns_due
            or is_converting
            or any(agent.view.ledger and to_roll(agent.view.ledger, [agent.record]) for agent in agents)
        )


def _pick_topology(rng: Random) -> Topology:
    fabric = three_tiers(2, 1, 2, 2) if rng.random() < 0.2 else two_tiers(rng.choice((2, 2, 3)), rng.choice((2, 2, 3)))
    hosts = [("leaf1", "server1"), ("leaf2", "server1"), ("leaf1", "router1"), ("leaf2", "router2")]
    cables = [(cable.a.node, cable.b.node) for cable in fabric.cables] + hosts[: rng.choice((3, 4, 4))]
    return cabled(cables, [name for name, node in fabric.nodes.items() if node.top_spine], spare_ports=0)
