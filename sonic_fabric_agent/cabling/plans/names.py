"""Which switch and which port a plan's words mean."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ...core.api.views import PortView, SwitchView
from ...core.model.text import natural, parse_mac
from ..files import mistake
from .model import Plan, PlannedEnd


def same_host(one: str, other: str) -> bool:
    """Letter case aside, and with or without a domain."""
    one, other = one.lower(), other.lower()
    return one == other or one.startswith(f"{other}.") or other.startswith(f"{one}.")


class Names:
    def __init__(self, plan: Plan, switches: Sequence[SwitchView], style: str | None) -> None:
        self._path, self._style = plan.path, style
        ends = [end for cable in plan.cables for end in cable.ends]
        nodes = {end.node: end for end in ends}
        self.switches = {node: _switches(end, switches) for node, end in nodes.items()}
        self._styles_used: dict[str, set[str]] = defaultdict(set)
        for end in ends:
            for switch in () if end.unchecked else self.switches[end.node]:
                if len(readings := _readings(switch, end.port)) == 1:
                    self._styles_used[switch.chassis_id] |= readings.keys()

    def port(self, switch: SwitchView, end: PlannedEnd, line: int) -> PortView | None:
        """On some models one port's alias is another's name. The way that the plan spells other ports decides."""
        if end.position:
            return _nth_port(switch, end.position)
        text = end.port
        counted = re.fullmatch("(?:eth|e1-|ethernet-1/)([1-9][0-9]{0,3})", text.lower())
        readings, nth = _readings(switch, text), _nth_port(switch, int(counted[1])) if counted else None
        if nth and (not readings or (text.islower() and self._style != "aliases")):
            return nth
        if len(set(readings.values())) < 2:
            return next(iter(readings.values()), None)
        used = self._styles_used[switch.chassis_id] or set().union(*self._styles_used.values())
        if self._style or len(used) == 1:
            return readings[self._style or min(used)]
        raise mistake(
            self._path,
            line,
            f"on {switch.name}, {text} is a port's name and also the alias of {readings['aliases'].name}. "
            "Say which is meant with --ports names or --ports aliases.",
        )


def _switches(end: PlannedEnd, switches: Sequence[SwitchView]) -> list[SwitchView]:
    for name in (*end.known_as, end.node):
        mac = parse_mac(name)
        exact = [switch for switch in switches if switch.chassis_id == mac or switch.name == name]
        if found := exact or [switch for switch in switches if same_host(switch.name, name)]:
            return found
    return []


def _readings(switch: SwitchView, text: str) -> dict[str, PortView]:
    text = text.lower().replace(" ", "")
    return {
        style: port
        for port in switch.ports
        for style, spelling in (("names", port.name), ("aliases", port.alias))
        if spelling.lower().replace(" ", "") == text
    }


def _nth_port(switch: SwitchView, position: int) -> PortView | None:
    if position > len(switch.ports):
        return None
    return sorted(switch.ports, key=lambda port: natural(port.name))[position - 1]
