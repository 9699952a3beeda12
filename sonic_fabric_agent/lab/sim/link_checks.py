"""Bad links in a fabric that is otherwise sound: what is named, what is drained, and what `trace` and `what-if` say."""

from collections.abc import Callable
from random import Random

from ...cabling.model import End
from ...core.api.paths import GetRoutes, Trace, WhatIf
from ...core.api.requests import ChangeSettings, Drain, Undrain
from ...core.api.views import GetStatus
from ...core.model.errors import Refused
from ...core.model.reasons import BAD_LINK, ReasonCode
from ..impairment import Impairment
from .invariants import Broken
from .shapes import tier
from .traffic import OUTSIDE, cut_off, is_leaf
from .world import World

Cable = tuple[End, End]
IMPAIRMENTS = Impairment(loss=2), Impairment(loss=10), Impairment(loss=40), Impairment(max_frame=1500)


def fabric_cables(world: World) -> list[Cable]:
    return [cable for cable in world.cables() if all(end.node in world.switches for end in cable)]


def check_trace(world: World, clients: set[str]) -> None:
    """It passes only where packets arrive, and always in a healthy fabric."""
    if not {"leaf1", "leaf2"} <= clients:
        return
    try:
        view = world.ask("leaf1", Trace("leaf1", "leaf2"))
    except Refused:  # one of the two is not in leaf1's fabric just now
        return
    if view.passed and cut_off(world, {"leaf1", "leaf2"}):
        raise Broken(9, "a trace passes, though nothing reaches leaf2 from leaf1")
    if not view.passed and world.ask("leaf1", GetStatus()).healthy:
        raise Broken(9, f"a trace fails in a healthy fabric: {view.problems}")


class BadLinks:
    """Any number go bad at once, while an operator drains a spine."""

    def __init__(self, world: World, rng: Random, say: Callable[[str], None]) -> None:
        self._world, self._rng, self._say = world, rng, say
        self._clients = {*filter(is_leaf, world.switches), "server1", OUTSIDE}

    def run(self) -> None:
        world, rng, cables = self._world, self._rng, fabric_cables(self._world)
        listed = {peer.name for peer in world.ask("leaf1", GetRoutes()).peers if "0.0.0.0/0" in peer.accepted}
        if listed != world.gateways:
            raise Broken(9, f"{world.gateways} announce a default route, but `routes` lists {listed}")
        world.ask("leaf1", ChangeSettings({"auto_drain": "true"}))
        bad = rng.sample(cables, rng.choice((1, 2, len(cables) // 2, len(cables))))
        for end, far in bad:
            self._say(f"the cable {end} - {far} has {(impairment := rng.choice(IMPAIRMENTS))}")
            world.impair(end, impairment)
        self._watch(rng.uniform(5, 12))
        spine = rng.choice([name for name in world.switches if not is_leaf(name)])
        for command in (Drain(spine), Undrain(spine)):
            self._say(f"the operator runs {type(command).__name__} for {spine}")
            try:
                world.ask("leaf1", command)
            except Refused as refusal:
                self._say(f"  {refusal}")
            self._watch(5)
        self._require_named(bad)
        self._check_what_if(rng.choice(cables))
        world.impaired.clear()
        world.ask("leaf1", ChangeSettings({"auto_drain": "false"}))
        for _ in range(300):
            if not self._named() and all(world.sessions(end) for end, _ in cables):
                return
            world.clock.run(1)
        raise Broken(7, f"the cables are mended, but {self._named() or 'one is still drained'}")

    def _watch(self, seconds: float) -> None:
        world = self._world
        for _ in range(int(2 * seconds)):
            world.clock.run(0.5)
            if lost := cut_off(world, self._clients):
                raise Broken(8, f"auto_drain has cut off {lost[0]}")
            for name in world.switches:
                ends = (End(name, port) for port in world.cabled_ports(name))
                uplinks = [end for end in ends if tier(world.far_ends(end)[0].node) < tier(name)]
                if 2 * sum(not world.sessions(end) for end in uplinks) > len(uplinks):
                    raise Broken(8, f"auto_drain has taken more than half of the uplinks of {name}")

    def _named(self) -> set[End]:
        status = self._world.ask("leaf1", GetStatus())
        found = (
            each
            for each in (*status.problems, *status.warnings)
            if each.code in (*BAD_LINK, ReasonCode.AUTO_DRAINED.code)
        )
        return {End(each.switch, each.port) for each in found}

    def _require_named(self, bad: list[Cable]) -> None:
        for _ in range(60):
            named = self._named()
            if len(named) == len(bad) and all(named.intersection(cable) for cable in bad):
                return
            self._watch(1)
        raise Broken(7, f"{len(bad)} cables are bad, but these are named: {', '.join(map(str, sorted(named)))}")

    def _check_what_if(self, cable: Cable) -> None:
        """Once the cable is pulled, a drained link that is needed must come back."""
        world = self._world
        self._watch(12)  # until no further link is drained
        foreseen = world.ask("leaf1", WhatIf((str(cable[0]),))).cut_off
        self._say(f"the cable {cable[0]} - {cable[1]} is pulled; what-if says {foreseen}")
        world.unplug(cable[0])
        if (lost := cut_off(world, self._clients)) and not foreseen:
            raise Broken(8, f"what-if names nobody, but without {cable[0]} nothing reaches {lost[0]}")
        world.clock.run(8)
        is_any_drained = not all(world.sessions(end) for end, _ in fabric_cables(world))
        if (lost := cut_off(world, self._clients)) and is_any_drained:
            raise Broken(8, f"auto_drain keeps a link drained, though nothing reaches {lost[0]}")
        world.plug(*cable)
