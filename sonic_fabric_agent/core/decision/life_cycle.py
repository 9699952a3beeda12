"""The life cycle of a port that is not excluded, as a table: what it has, and what is seen on it."""

from collections.abc import Callable
from dataclasses import replace
from enum import Enum, auto

from ..model.observation import Device
from ..model.reasons import ReasonCode
from ..model.records import Link, Peer, PeerType, PortState
from ..model.site import Role
from ..topology.lldp import STEADY
from .cycle import Cycle, PortContext
from .handshake import by_handshake
from .unanswered import what_is_missing, why_unanswered

AGENT_WAIT = 15.0


class Has(Enum):
    NO_LINK = auto()
    SERVER_LINK = auto()
    SWITCH_LINK = auto()


class Sees(Enum):
    NO_CARRIER = auto()
    HANDSHAKE = auto()
    # With no handshake, LLDP says one of these.
    SILENCE = auto()
    HOST = auto()
    OTHER_SWITCH = auto()
    SONIC = auto()


Action = Callable[[Cycle, PortContext], None]


def advance(cycle: Cycle, port: PortContext) -> None:
    role = cycle.role(port.name)
    if role is Role.SERVER and port.history and port.history.lldp:  # whatever it says that it is
        _link_server(cycle, port)
    if role in (Role.SERVER, Role.EDGE):
        return
    if _has(port) is Has.SERVER_LINK and _is_recabled_to_switch(cycle, port):
        port.link = None
    has, sees, history = _has(port), _sees(port), port.history
    if history and history.latest != history.lldp and has is not Has.SWITCH_LINK and not port.streams:
        cycle.passed(history.latest_since + STEADY)  # another neighbour may be about to replace this one
    is_guess = has is Has.NO_LINK and sees in (Sees.SILENCE, Sees.HOST, Sees.OTHER_SWITCH)
    for action in (_expect_agent,) if role is Role.FABRIC and is_guess else LIFE_CYCLE[has][sees]:
        action(cycle, port)
    if history and port.link and port.link.to_switch:
        cycle.dial[port.name] = port.link.peer.chassis_id
    elif history and (port.streams or history.sonic):
        cycle.dial[port.name] = history.sonic.chassis_id if history.sonic else None
    elif history and (port.link or history.lldp or role is Role.FABRIC):
        cycle.listen.add(port.name)
    if port.link and port.link.to_switch and not port.far and _moved_away(cycle, port, port.link):
        port.link = None


def _has(port: PortContext) -> Has:
    return Has.NO_LINK if port.link is None else Has.SWITCH_LINK if port.link.to_switch else Has.SERVER_LINK


def _sees(port: PortContext) -> Sees:
    if port.history is None:
        return Sees.NO_CARRIER
    if port.streams:
        return Sees.HANDSHAKE
    devices = {Device.HOST: Sees.HOST, Device.SWITCH: Sees.OTHER_SWITCH, Device.SONIC: Sees.SONIC}
    return devices[port.history.lldp.device] if port.history.lldp else Sees.SILENCE


def _unlink(cycle: Cycle, port: PortContext) -> None:
    port.link = None


def _unlink_if_never_addressed(cycle: Cycle, port: PortContext) -> None:
    """So pulling a wrong cable is all that it takes."""
    if port.link and port.link.upper is None:
        port.link = None


def _await_server(cycle: Cycle, port: PortContext) -> None:
    wait = cycle.local_config.server_wait
    if port.history and (port.history.has_asked or cycle.passed(port.history.up_since + wait)):
        port.link = Link(port.name, Peer(PeerType.SERVER))
    else:
        cycle.flag(port, ReasonCode.SILENT_PORT, held=False, seconds=wait)


def _expect_agent(cycle: Cycle, port: PortContext) -> None:
    port.unlinked_peer = _lldp_peer(port, PeerType.FOREIGN) if port.history and port.history.lldp else None
    if port.history and port.history.wrong_key:
        cycle.flag(port, ReasonCode.KEY_MISMATCH, held=True)
    elif port.history and cycle.passed(port.history.up_since + cycle.local_config.server_wait):
        cycle.flag(port, ReasonCode.WRONG_ROLE, held=True)
    else:
        cycle.flag(port, ReasonCode.HANDSHAKE, held=False)


def _link_server(cycle: Cycle, port: PortContext) -> None:
    server = _lldp_peer(port, PeerType.SERVER)
    if not (port.link and port.link.peer == server):
        port.link = replace(port.link, peer=server) if port.link else Link(port.name, server)


def _is_recabled_to_switch(cycle: Cycle, port: PortContext) -> bool:
    """A server may change all that it says in LLDP, so this takes a new carrier, a new identity and no session."""
    if not (port.link and port.history and (first := port.history.first)) or cycle.working(port):
        return False
    was = port.link.peer
    return first.device is not Device.HOST and was.chassis_id not in (None, first.chassis_id) and was.name != first.name


def _keep_server(cycle: Cycle, port: PortContext) -> None:
    if _sees(port) is Sees.OTHER_SWITCH:
        _link_server(cycle, port)
    wrong_key = bool(port.history and port.history.wrong_key)
    cycle.flag(port, ReasonCode.KEY_MISMATCH if wrong_key else ReasonCode.LLDP_SHOWS_SWITCH, held=wrong_key)


def _hold_foreign(cycle: Cycle, port: PortContext) -> None:
    port.unlinked_peer = _lldp_peer(port, PeerType.FOREIGN)
    wrong_key = port.history and port.history.wrong_key
    cycle.flag(port, ReasonCode.KEY_MISMATCH if wrong_key else ReasonCode.FOREIGN_SWITCH, held=True)


def _meet_sonic(cycle: Cycle, port: PortContext) -> None:
    peer = port.unlinked_peer = _lldp_peer(port, PeerType.FOREIGN)
    if peer.chassis_id in (cycle.observed.lldp_chassis_id, cycle.local_state.chassis_id):
        # Both ends have one link-local address, so no handshake will ever say so.
        own = next((own.name for own in cycle.observed.ports if own.alias == peer.port), peer.port)
        port.unlinked_peer = replace(peer, port=own)
        cycle.flag(port, ReasonCode.LOOP, held=True)
    else:
        _await_agent(cycle, port)


def _await_agent(cycle: Cycle, port: PortContext) -> None:
    if port.history and port.history.wrong_key:
        cycle.flag(port, ReasonCode.KEY_MISMATCH, held=True)
    elif not cycle.has_key:
        cycle.flag(port, ReasonCode.NO_KEY, held=True)
    elif cycle.lasted(("no agent", port.name), AGENT_WAIT):
        cycle.flag(port, why_unanswered(cycle, port), held=port.link is None, what=what_is_missing(cycle, port))
    else:
        cycle.flag(port, ReasonCode.HANDSHAKE, held=False)


LIFE_CYCLE: dict[Has, dict[Sees, tuple[Action, ...]]] = {
    Has.NO_LINK: {
        Sees.NO_CARRIER: (),
        Sees.HANDSHAKE: (by_handshake,),
        Sees.SILENCE: (_await_server,),
        Sees.HOST: (_link_server,),
        Sees.OTHER_SWITCH: (_hold_foreign,),
        Sees.SONIC: (_meet_sonic,),
    },
    # LLDP alone never ends a link.
    Has.SERVER_LINK: {
        Sees.NO_CARRIER: (),
        Sees.HANDSHAKE: (_unlink, by_handshake),
        Sees.SILENCE: (),
        Sees.HOST: (_link_server,),
        Sees.OTHER_SWITCH: (_keep_server,),
        Sees.SONIC: (_keep_server,),
    },
    Has.SWITCH_LINK: {
        Sees.NO_CARRIER: (_unlink_if_never_addressed,),
        Sees.HANDSHAKE: (by_handshake,),
        Sees.SILENCE: (_await_agent,),
        Sees.HOST: (_await_agent,),
        Sees.OTHER_SWITCH: (_await_agent,),
        Sees.SONIC: (_await_agent,),
    },
}


def _lldp_peer(port: PortContext, kind: PeerType) -> Peer:
    lldp = port.history.lldp if port.history else None
    return Peer(kind, lldp.name, lldp.chassis_id, lldp.port) if lldp else Peer(kind)


def _moved_away(cycle: Cycle, port: PortContext, link: Link) -> bool:
    """Whether a newer cable has taken the far end of a link that is not live."""
    if any(other.far and other.link and other.link.far_end == link.far_end for other in cycle.ports):
        return True
    far = cycle.reachable(link.peer.chassis_id)
    far_port = far.port_named(link.peer.port) if far else None
    if not (far_port and far_port.link and far_port.link.far_end != (cycle.local_state.chassis_id, link.port)):
        return False
    named_server = (
        far_port.link.peer.type is PeerType.SERVER and far_port.link.peer.chassis_id and far_port.state is PortState.UP
    )
    return bool(far_port.live or named_server) and not cycle.working(port)
