"""How a fabric's cables differ from a plan's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ...core.api.views import SwitchView
from ...core.model.records import PeerType, PortState
from ...core.model.text import parse_mac, some
from ..faults import Fault, Miscabled
from ..files import mistake
from ..observed import SeenCable, SeenEnd
from .model import Plan, PlannedCable, PlannedEnd, Unchecked
from .names import Names, same_host
from .out_of_band import out_of_band

Place = tuple[str | None, str | None]  # a chassis id and a port's real name


@dataclass(frozen=True)
class _End:
    typed: PlannedEnd
    switches: Sequence[SwitchView]  # none for a device outside the fabric, several if their hostname repeats
    places: tuple[Place, ...]

    @property
    def mistyped(self) -> bool:
        return bool(self.switches) and not self.places and all(switch.ports for switch in self.switches)

    @property
    def shown(self) -> SeenEnd:
        if len(self.switches) != 1:
            return SeenEnd(self.typed.node, None, self.typed.port or None)
        switch = self.switches[0]
        return SeenEnd(switch.name, switch.chassis_id, self.places[0][1] if self.places else self.typed.port)

    def __str__(self) -> str:
        return ":".join(filter(None, (self.shown.name, self.shown.port)))


_Ends = tuple[_End, _End]


@dataclass(frozen=True, order=True)
class NotChecked:
    line: int
    reason: str


class Comparison:
    """`faults` are the differences. `notes` sum up what could not be compared, and `not_checked` has every line."""

    def __init__(
        self, plan: Plan, switches: Sequence[SwitchView], cables: Sequence[SeenCable], port_style: str | None = None
    ) -> None:
        self._plan, self._names = plan, Names(plan, switches, port_style)
        if not any(self._names.switches.values()):
            known = some([switch.name for switch in switches])
            raise mistake(plan.path, plan.cables[0].line, f"no cable names a switch of this fabric. Use: {known}.")
        self._ports: dict[Place, PortState] = {(s.chassis_id, p.name): p.state for s in switches for p in s.ports}
        resolved = [(cable.line, self._ends(cable)) for cable in plan.cables]
        # Ports at which the plan cannot tell what the fabric will see, as behind a patch panel or a bridge.
        self._open = {
            place: why.value
            for _, (near, far) in resolved
            if (why := far.typed.unchecked) and not why.out_of_band
            for place in near.places
        }
        # One end may still remember a pulled cable to a port that has a new one.
        pulled_first = sorted(cables, key=lambda cable: cable.state is not PortState.DOWN)
        self._at = {_place(end): (cable, end) for cable in pulled_first for end in cable.ends}
        self._unclaimed = dict.fromkeys(cables)
        self._lines: dict[str, list[int]] = defaultdict(list, {"No cable is described": list(plan.skipped)})
        self._plans_servers = False

        # Every right cable is claimed first, so that none is blamed for a switch of the same name.
        unmet = [(line, ends) for line, ends in self._planned(resolved) if not self._claim(line, *ends)]
        self.faults = [self._difference(line, *ends) for line, ends in unmet] + list(self._unplanned())
        noted = {what: sorted(set(lines)) for what, lines in self._lines.items() if lines}
        self.not_checked = sorted(NotChecked(line, f"{what.rstrip(',')}.") for what in noted for line in noted[what])
        self.notes = [
            f"{what} on line{'s' * (len(lines) > 1)} {some(list(map(str, lines)))}." for what, lines in noted.items()
        ] + [
            f"{len(found)} switches answer to {node}, and any of them is accepted. Chassis ids tell them apart."
            for node, found in self._names.switches.items()
            if len(found) > 1
        ]

    def _planned(self, resolved: Sequence[tuple[int, _Ends]]) -> Iterator[tuple[int, _Ends]]:
        """Each cable once, though a sheet may list it from both ends."""
        taken: dict[Place, tuple[int, set[str]]] = {}
        for line, (near, far) in resolved:
            if not near.switches:
                whys = [why for why in Unchecked if why in (near.typed.unchecked, far.typed.unchecked)]
                self._lines[whys[0].value if whys else "Neither end is a switch of this fabric"].append(line)
                continue
            labels, repeated = {str(near).lower(), str(far).lower()}, False
            for end in (end for end in (near, far) if len(end.switches) == len(end.places) == 1):
                if (earlier := taken.get(end.places[0])) and end.places[0] not in self._open:
                    if earlier[1] != labels:
                        message = f"{end} already has the cable on line {earlier[0]}. Correct one of them."
                        raise mistake(self._plan.path, line, message)
                    repeated = True
                taken.setdefault(end.places[0], (line, labels))
            if not repeated:
                yield line, (near, far)

    def _ends(self, cable: PlannedCable) -> _Ends:
        """A front-panel port of the fabric comes first, if there is one."""
        one, other = (self._resolve(cable.line, *ends) for ends in (cable.ends, cable.ends[::-1]))
        return (other, one) if other.switches and not one.switches else (one, other)

    def _resolve(self, line: int, end: PlannedEnd, far: PlannedEnd) -> _End:
        switches = () if end.unchecked else self._names.switches[end.node]
        ports = ((switch, self._names.port(switch, end, line)) for switch in switches)
        places = tuple((switch.chassis_id, port.name) for switch, port in ports if port)
        far_port = "" if self._names.switches[far.node] else far.port
        if switches and not places and (why := out_of_band(end.port, far_port)):
            return _End(replace(end, unchecked=why), (), ())
        return _End(end, switches, places)

    def _claim(self, line: int, near: _End, far: _End) -> bool:
        for cable, there in () if far.typed.unchecked else self._cables_at(near):
            if _place(there) in far.places if far.switches else _is_outsider(cable, there, far.typed):
                del self._unclaimed[cable]
                self._plans_servers |= not far.switches
                if not (far.switches or there.name):
                    self._lines["Something is plugged in, but does not give its name,"].append(line)
                return True
        if near.mistyped or far.mistyped:
            return False
        if hindrance := self._hindrance(near) or self._hindrance(far) or self._out_of_band(near, far):
            self._lines[hindrance].append(line)
            for cable, _ in [*self._cables_at(near), *self._cables_at(far)]:
                self._unclaimed.pop(cable, None)
            return True
        return False

    def _hindrance(self, end: _End) -> str | None:
        if end.places:
            excluded = all(self._ports[place] is PortState.EXCLUDED for place in end.places)
            return "An excluded port cannot be checked" if excluded else self._open.get(end.places[0])
        # As for a switch that has not been heard from since this agent started.
        return None if all(switch.ports for switch in end.switches) else "A switch's ports are not known"

    def _out_of_band(self, near: _End, far: _End) -> str | None:
        """A leaf may serve a management port. But if it faces a front-panel port, "eth0" was a slip for that."""
        cables = (self._at[place] for place in near.places if place in self._at)
        linked = any(
            cable.state is not PortState.DOWN and _place(_opposite(cable, here)) in self._ports
            for cable, here in cables
        )
        return far.typed.unchecked.value if far.typed.unchecked and not linked else None

    def _difference(self, line: int, near: _End, far: _End) -> Fault:
        ends, facts = (near.shown, far.shown), {"line": line, "here": near, "there": far}
        for end in (near, far):
            if end.mistyped:
                return Miscabled.UNKNOWN_PORT(ends, switch=end.shown.name, port=end.typed.port, **facts)
        found = {}
        for end in (near, far):
            for place in end.places if len(end.switches) == 1 else ():
                if place in self._at and (cable := self._at[place][0]).state is not PortState.DOWN:
                    found[cable] = f"{end} is cabled to {cable.label(_opposite(*self._at[place]))}"
                    self._unclaimed.pop(cable, None)
        if found:
            return Miscabled.WRONG_CABLE(ends, found=" and ".join(found.values()), **facts)
        return Miscabled.MISSING_CABLE(ends, **facts)

    def _unplanned(self) -> Iterator[Fault]:
        for cable in self._unclaimed:
            if cable.state is not PortState.DOWN and (cable.type is PeerType.SWITCH or self._plans_servers):
                here, there = map(cable.label, cable.ends)
                yield Miscabled.UNPLANNED_CABLE(cable.ends, here=here, there=there)

    def _cables_at(self, end: _End) -> Iterator[tuple[SeenCable, SeenEnd]]:
        """The unclaimed cables that may be the one at this end, each with where it leads."""
        for cable, here in (self._at[place] for place in end.places if place in self._at):
            if cable in self._unclaimed:
                yield cable, _opposite(cable, here)


def _place(end: SeenEnd) -> Place:
    return end.chassis_id, end.port


def _opposite(cable: SeenCable, end: SeenEnd) -> SeenEnd:
    return cable.ends[1] if end is cable.ends[0] else cable.ends[0]


def _is_outsider(cable: SeenCable, seen: SeenEnd, planned: PlannedEnd) -> bool:
    """Whether LLDP fits a planned server or router, as far as it tells."""
    if cable.type is PeerType.SWITCH or cable.state is PortState.DOWN:
        return False
    names = (*planned.known_as, planned.node)
    if seen.name and not any(
        same_host(seen.name, name) or parse_mac(name) == (seen.chassis_id or "") for name in names
    ):
        return False
    # Servers often give a MAC address for their port, and other makers' switches abbreviate theirs.
    comparable = cable.type is PeerType.SERVER and seen.port and not parse_mac(seen.port)
    return not comparable or str(seen.port).lower() == planned.port.lower()
