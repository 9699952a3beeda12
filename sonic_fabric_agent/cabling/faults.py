"""What is wrong with a fabric's cabling, as far as the fabric itself can tell."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, unique

from ..core.api.views import SwitchView
from ..core.model.reasons import ReasonCode
from ..core.model.records import PeerType, SwitchState
from ..core.model.site_parsers import speed_text
from ..core.model.text import some
from .observed import SeenCable, SeenEnd, end_at, uplinks


@dataclass(frozen=True)
class Fault:
    code: str
    message: str
    ends: tuple[SeenEnd, ...]


@unique
class Miscabled(Enum):
    """The faults that no single switch can see, beside those of `ReasonCode`."""

    MTU_MISMATCH = "{here} has MTU {mtu}, and is cabled to {there} with MTU {far_mtu}."
    SPEED_MISMATCH = "{here} has speed {speed}, and is cabled to {there} with speed {far_speed}."
    FEC_MISMATCH = "{here} has FEC {fec}, and is cabled to {there} with FEC {far_fec}."
    MISSING_UPLINK = "{here} lacks an uplink to {there}, compared with {siblings}."
    MISSING_CABLE = "Line {line} plans a cable from {here} to {there}, and none is up."
    WRONG_CABLE = "Line {line} plans a cable from {here} to {there}, but {found}."
    UNPLANNED_CABLE = "{here} is cabled to {there}, which is not in the plan."
    UNKNOWN_PORT = "Line {line} plans a cable from {here} to {there}, but {switch} has no port {port}."

    @property
    def code(self) -> str:
        return self.name.lower().replace("_", "-")

    def __call__(self, ends: Sequence[SeenEnd], **facts: object) -> Fault:
        return Fault(self.code, self.value.format(**facts), tuple(ends))


_ABOUT_CABLING = {
    why.code
    for why in (
        ReasonCode.SAME_LAYER_LINK,
        ReasonCode.SKIPPED_LAYER,
        ReasonCode.LOOP,
        ReasonCode.FOREIGN_FABRIC,
        ReasonCode.DUPLICATE_NEIGHBOUR,
        ReasonCode.KEY_MISMATCH,
        ReasonCode.LINK_LOSSY,
        ReasonCode.LARGE_FRAMES_DROPPED,
        ReasonCode.ONE_WAY_LINK,
        ReasonCode.AUTO_DRAINED,
    )
}


def find_faults(switches: Sequence[SwitchView], cables: Sequence[SeenCable]) -> list[Fault]:
    # What an unreachable switch last said may be long out of date.
    present = {switch.chassis_id: switch for switch in switches if switch.state is not SwitchState.UNREACHABLE}
    current = [cable for cable in cables if any(end.chassis_id in present for end in cable.ends)]
    return [
        *(fault for cable in current for fault in _cable_faults(cable)),
        *_shared_segments(list(present.values())),
        *_missing_uplinks(present, uplinks(switches, cables)),
    ]


def _cable_faults(cable: SeenCable) -> Iterator[Fault]:
    reason, (near, far) = cable.reason, cable.ends
    if reason and (
        reason.code in _ABOUT_CABLING or (reason.code == ReasonCode.LINK_DOWN.code and cable.type is PeerType.SWITCH)
    ):
        yield Fault(reason.code, reason.message, cable.ends)
    here, there = map(cable.label, cable.ends)
    if near.speed and far.speed and near.speed != far.speed:
        speed, far_speed = speed_text(near.speed), speed_text(far.speed)
        yield Miscabled.SPEED_MISMATCH(cable.ends, here=here, there=there, speed=speed, far_speed=far_speed)
    # An end that names none has the chip's own choice, which nothing shows.
    if len({near.fec, far.fec} - {None, "auto"}) > 1:
        yield Miscabled.FEC_MISMATCH(cable.ends, here=here, there=there, fec=near.fec, far_fec=far.fec)
    if near.mtu and far.mtu and near.mtu != far.mtu:
        yield Miscabled.MTU_MISMATCH(cable.ends, here=here, there=there, mtu=near.mtu, far_mtu=far.mtu)


def _shared_segments(switches: Sequence[SwitchView]) -> list[Fault]:
    """Every port on a segment names the others in its reason, so the first speaks for them all."""
    segments: list[Fault] = []
    for switch in switches:
        for port in switch.ports:
            if port.reason and port.reason.code == ReasonCode.SHARED_SEGMENT.code:
                end, named = end_at(switch, port), re.compile(rf" {re.escape(switch.name)}:{port.name}\b")
                known = next((i for i, segment in enumerate(segments) if named.search(segment.message)), None)
                if known is None:
                    segments.append(Fault(port.reason.code, port.reason.message, (end,)))
                else:
                    segments[known] = replace(segments[known], ends=(*segments[known].ends, end))
    return segments


def _missing_uplinks(present: Mapping[str, SwitchView], above: Mapping[str, Counter[str]]) -> Iterator[Fault]:
    """A switch lacks an uplink when most others under that upper switch are its siblings and have more cables to it.

    Siblings share an upper switch, which keeps pods and planes apart, and "most" keeps one stray cable from joining
    two of them. A border leaf beside pod spines is cabled by other rules, so leaves are compared only with leaves.
    """
    spines = {upper for counts in above.values() for upper in counts}
    below: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for lower in present:
        for upper in above.get(lower, ()):
            if upper in present:
                below[upper, lower in spines].append(lower)
    for (upper, of_spines), lowers in below.items():
        most = max(above[lower][upper] for lower in lowers)
        for lower, switch in present.items():
            own = above.get(lower)
            if not own or own[upper] == most or (lower in spines) != of_spines:
                continue
            others = [other for other in lowers if other != lower]
            ahead = [o for o in others if above[o][upper] > own[upper] and not own.keys().isdisjoint(above[o])]
            if 2 * len(ahead) > len(others):
                yield Miscabled.MISSING_UPLINK(
                    [SeenEnd(end.name, end.chassis_id, None) for end in (switch, present[upper])],
                    here=switch.name,
                    there=present[upper].name,
                    siblings=some([present[other].name for other in ahead], 3),
                )
