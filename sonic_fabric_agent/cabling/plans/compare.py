"""How a fabric's cables differ from a plan's."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...core.api.views import SwitchView
from ...core.model.records import PeerType, PortState
from ...core.model.text import parse_mac, some
from ..faults import Fault, Miscabled
from ..files import mistake
from ..observed import SeenCable, SeenEnd
from .model import Plan, PlannedCable, PlannedEnd
from .names import Names, same_host

Place = tuple[str | None, str | None]  # a chassis id and a port's real name


@dataclass(frozen=True)
class _End:
    typed: PlannedEnd
    switches: Sequence[SwitchView]  # none for a device outside the fabric, several if their hostname repeats
    places: tuple[Place, ...]

    @property
    def shown(self) -> SeenEnd:
        if len(self.switches) != 1:
            return SeenEnd(self.typed.node, None, self.typed.port)
        switch = self.switches[0]
        return SeenEnd(switch.name, switch.chassis_id, self.places[0][1] if self.places else self.typed.port)

    def __str__(self) -> str:
        return f"{self.shown.name}:{self.shown.port}"


class Comparison:
    """`faults` are the differences, and `notes` say what could not be compared."""

    def __init__(
        self, plan: Plan, switches: Sequence[SwitchView], cables: Sequence[SeenCable], port_style: str | None = None
    ) -> None:
        self._plan, self._names = plan, Names(plan, switches, port_style)
        if not any(self._names.switches.values()):
            known = some([switch.name for switch in switches])
            raise mistake(plan.path, plan.cables[0].line, f"no cable names a switch of this fabric. Use: {known}.")
        self._excluded = {(s.chassis_id, p.name) for s in switches for p in s.ports if p.state is PortState.EXCLUDED}
        # One end may still remember a pulled cable to a port that has a new one.
        pulled_first = sorted(cables, key=lambda cable: cable.state is not PortState.DOWN)
        self._at = {_place(end): (cable, end) for cable in pulled_first for end in cable.ends}
        self._unclaimed = dict.fromkeys(cables)
        self._lines: dict[str, list[int]] = defaultdict(list, {"No cable is described": list(plan.skipped)})
        self._plans_servers = False

        # Every right cable is claimed first, so that none is blamed for a switch of the same name.
        unmet = [(line, ends) for line, ends in self._planned() if not self._claim(line, *ends)]
        self.faults = [self._difference(line, *ends) for line, ends in unmet] + list(self._unplanned())
        self.notes = [
            f"{what} on line{'s' * (len(lines) > 1)} {some(list(map(str, lines)))}."
            for what, lines in self._lines.items()
            if lines
        ] + [
            f"{len(found)} switches answer to {node}, and any of them is accepted. Chassis ids tell them apart."
            for node, found in self._names.switches.items()
            if len(found) > 1
        ]

    def _planned(self) -> Iterator[tuple[int, tuple[_End, _End]]]:
        """Each cable once, though a sheet may list it from both ends, and with a switch of the fabric first."""
        taken: dict[Place, tuple[int, set[str]]] = {}
        for cable in self._plan.cables:
            near, far = sorted((self._resolve(cable, end) for end in cable.ends), key=lambda end: not end.switches)
            if not near.switches:
                self._lines["Neither end is a switch of this fabric"].append(cable.line)
                continue
            labels, repeated = {str(near).lower(), str(far).lower()}, False
            for end in (end for end in (near, far) if len(end.switches) == len(end.places) == 1):
                if earlier := taken.get(end.places[0]):
                    if earlier[1] != labels:
                        message = f"{end} already has the cable on line {earlier[0]}. Correct one of them."
                        raise mistake(self._plan.path, cable.line, message)
                    repeated = True
                taken.setdefault(end.places[0], (cable.line, labels))
            if not repeated:
                yield cable.line, (near, far)

    def _resolve(self, cable: PlannedCable, end: PlannedEnd) -> _End:
        switches = self._names.switches[end.node]
        ports = ((switch, self._names.port(switch, end.port, cable.line)) for switch in switches)
        return _End(end, switches, tuple((switch.chassis_id, port.name) for switch, port in ports if port))

    def _claim(self, line: int, near: _End, far: _End) -> bool:
        for cable, there in self._cables_at(near):
            if _place(there) in far.places if far.switches else _is_outsider(cable, there, far.typed):
                del self._unclaimed[cable]
                self._plans_servers |= not far.switches
                if not (far.switches or there.name):
                    self._lines["Something is plugged in, but does not give its name,"].append(line)
                return True
        if hindrance := self._hindrance(near) or self._hindrance(far):
            self._lines[hindrance].append(line)
            for cable, _ in [*self._cables_at(near), *self._cables_at(far)]:
                self._unclaimed.pop(cable, None)
            return True
        return False

    def _hindrance(self, end: _End) -> str | None:
        if end.places:
            return "An excluded port cannot be checked" if self._excluded.issuperset(end.places) else None
        # As for a switch that has not been heard from since this agent started.
        return None if all(switch.ports for switch in end.switches) else "A switch's ports are not known"

    def _difference(self, line: int, near: _End, far: _End) -> Fault:
        ends, facts = (near.shown, far.shown), {"line": line, "here": near, "there": far}
        for end in (near, far):
            if end.switches and not end.places:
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
