"""The cables that a running fabric reports, each once."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from netaddr import IPAddress

from ..core.api.views import PortView, SwitchView
from ..core.model.prefixes import network_of
from ..core.model.reasons import ReasonCode
from ..core.model.records import Peer, PeerType, PortState, Reason, describe
from ..core.model.types import DEFAULT_MTU

_WORST_FIRST = [PortState.HELD, PortState.DOWN, PortState.WAITING, PortState.EXCLUDED, PortState.IDLE, PortState.UP]


@dataclass(frozen=True)
class SeenEnd:
    name: str | None
    chassis_id: str | None
    port: str | None
    address_v4: str | None = None
    address_v6: str | None = None
    mtu: int | None = None
    speed: int | None = None
    fec: str | None = None


@dataclass(frozen=True)
class SeenCable:
    type: PeerType  # of the second end; the first is always one of the fabric's switches
    state: PortState
    reason: Reason | None
    ends: tuple[SeenEnd, SeenEnd]
    drained: bool = False

    def label(self, end: SeenEnd) -> str:
        return describe(Peer(self.type, end.name, end.chassis_id, end.port))


def seen_cables(switches: Sequence[SwitchView]) -> Iterator[SeenCable]:
    """The upper end comes first, since the switches come layer by layer. The worse end gives the state."""
    ports = {(switch.chassis_id, port.name): port for switch in switches for port in switch.ports}
    listed = set()
    for switch in switches:
        for port in switch.ports:
            peer, here = port.peer, (switch.chassis_id, port.name)
            if peer is None or here in listed:
                continue
            there = _far_port(switch, port)
            far = ports.get(there) if there else None
            if far and (far.peer is None or _far_port(switch, far) != here):
                far = None
            if far:
                listed.add(there)
            worst = min(port, far or port, key=_badness)
            far_id = there[0] if there else None if _has(port, ReasonCode.DUPLICATE_NEIGHBOUR) else peer.chassis_id
            far_end = SeenEnd(peer.name, far_id, peer.port, *far_addresses(port), *(_settings(far) if far else ()))
            yield SeenCable(peer.type, worst.state, worst.reason, (end_at(switch, port), far_end), port.drained)


def end_at(switch: SwitchView, port: PortView) -> SeenEnd:
    return SeenEnd(switch.name, switch.chassis_id, port.name, port.address_v4, port.address_v6, *_settings(port))


def far_addresses(port: PortView) -> tuple[str | None, str | None]:
    return _other_host(port.address_v4, port.edge_peer_v4), _other_host(port.address_v6, port.edge_peer_v6)


def uplinks(switches: Sequence[SwitchView], cables: Sequence[SeenCable]) -> dict[str, Counter[str]]:
    """By chassis id: how many cables, up or not, lead from each switch to each one in the layer above."""
    layers = {switch.chassis_id: switch.layer for switch in switches if switch.layer is not None}
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for cable in cables:
        one, other = (str(end.chassis_id) for end in cable.ends)
        if cable.type is PeerType.SWITCH and one in layers and other in layers:
            upper, lower = sorted((one, other), key=layers.__getitem__)
            if layers[lower] == layers[upper] + 1:
                found[lower][upper] += 1
    return dict(found)


def _far_port(switch: SwitchView, port: PortView) -> tuple[str, str] | None:
    """Where in the fabric a cable ends. A clone's port is not that of the switch whose chassis id it claims."""
    if port.peer and _has(port, ReasonCode.LOOP):  # LLDP may give it another chassis id
        return switch.chassis_id, str(port.peer.port)
    if port.peer and port.peer.type is PeerType.SWITCH and not _has(port, ReasonCode.DUPLICATE_NEIGHBOUR):
        return str(port.peer.chassis_id), str(port.peer.port)
    return None


def _has(port: PortView, why: ReasonCode) -> bool:
    return port.reason is not None and port.reason.code == why.code


def _badness(port: PortView) -> tuple[int, bool, bool]:
    """Least is worst. A port that is shut down explains its far end's being down."""
    return _WORST_FIRST.index(port.state), port.reason is None, not _has(port, ReasonCode.PORT_SHUT)


def _settings(port: PortView) -> tuple[int, int | None, str | None]:
    return port.mtu or DEFAULT_MTU, port.speed, port.fec


def _other_host(address: str | None, declared: str | None) -> str | None:
    """Release 0.1 does not tell an edge's declared one. Then only a link with room for two hosts gives it away."""
    if address is None:
        return None
    network = network_of(address)
    if declared:
        return f"{declared}/{network.prefixlen}"
    flip = {2: 1, 4: 3}.get(network.size)
    return f"{IPAddress(int(network.ip) ^ flip, network.version)}/{network.prefixlen}" if flip else None
