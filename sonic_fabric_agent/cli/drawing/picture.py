"""What every drawing shows.

A line for each of a Clos fabric's cables would show nothing. Switches that are cabled alike form a group, the cables
between two groups are one bundle, and only faults are drawn one by one.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...cabling.faults import Miscabled, find_faults
from ...cabling.observed import SeenCable, seen_cables, uplinks
from ...core.api.views import SwitchView
from ...core.model.records import PeerType, SwitchState


@dataclass(frozen=True, eq=False)
class Group:
    """A plane's top spines, a pod's spines, or a pod's leaves."""

    layer: int | None
    switches: Sequence[SwitchView]


class Picture:
    def __init__(self, switches: Sequence[SwitchView]) -> None:
        self.switches = {switch.chassis_id: switch for switch in switches}
        self.cables = list(seen_cables(switches))
        self.faults = find_faults(switches, self.cables)
        self.servers: dict[str | None, list[SeenCable]] = defaultdict(list)  # by their switches
        for cable in (cable for cable in self.cables if cable.type is PeerType.SERVER):
            self.servers[cable.ends[0].chassis_id].append(cable)
        self.borders = [self._named(cable) for cable in self.cables if cable.type is PeerType.EDGE]
        faulty = {fault.ends for fault in self.faults}
        self.drained = [
            each for each in self.cables if each.drained and each.type is PeerType.SWITCH and each.ends not in faulty
        ]
        self._at_fault = {end.chassis_id for fault in self.faults for end in fault.ends}
        above = uplinks(switches, self.cables)
        for fault in self.faults:  # one missing cable must not split a pod
            if fault.code == Miscabled.MISSING_UPLINK.code:
                lower, upper = (str(end.chassis_id) for end in fault.ends)
                above[lower].setdefault(upper, 0)
        below = defaultdict(set)
        for lower, uppers in above.items():
            for upper in uppers:
                below[upper].add(lower)

        alike = defaultdict(list)
        for chassis_id, switch in self.switches.items():
            alike[switch.layer, frozenset(below[chassis_id] or set(above.get(chassis_id, ())))].append(switch)
        self.layers: dict[int | None, list[Group]] = defaultdict(list)
        for (layer, _), members in alike.items():
            self.layers[layer].append(Group(layer, members))
        group_of = {s.chassis_id: group for groups in self.layers.values() for group in groups for s in group.switches}
        self.bundles: Counter[tuple[Group, Group]] = Counter()
        for lower, uppers in above.items():
            for upper, count in (+uppers).items():
                self.bundles[group_of[upper], group_of[lower]] += count

    def _named(self, border: SeenCable) -> SeenCable:
        near, far = border.ends
        port = next(port for port in self.switches[str(near.chassis_id)].ports if port.name == near.port)
        return replace(border, ends=(near, replace(far, name=port.edge_name)))

    def marks(self, switch: SwitchView) -> list[str]:
        """What is unusual about a switch, worst first."""
        applies = {
            str(switch.state): switch.state is not SwitchState.READY,
            "drained": switch.drained,
            "cabling": switch.chassis_id in self._at_fault,
        }
        return [mark for mark, true in applies.items() if true]

    @property
    def summary(self) -> str:
        counts = (
            (len(self.switches), "switch", "switches"),
            (sum(cable.type is PeerType.SWITCH for cable in self.cables), "cable between them", "cables between them"),
            (sum(map(len, self.servers.values())), "server port", "server ports"),
            (len(self.faults), "cabling fault", "cabling faults"),
        )
        return ", ".join(f"{count or 'no'} {one if count == 1 else many}" for count, one, many in counts)

    @property
    def troubles(self) -> list[str]:
        """Why each switch that is not ready is not."""
        return [f"{s.name} [{s.reason.code}] {s.reason.message}" for s in self.switches.values() if s.reason]


def layer_name(layer: int | None) -> str:
    return "No layer" if layer is None else f"Layer {layer}"
