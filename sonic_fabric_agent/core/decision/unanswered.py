"""Why no agent answers on a cable. Gossip that comes by another way often tells."""

from ..model.reasons import ReasonCode
from ..model.records import PeerType, PortRecord, PortState, SwitchRecord
from .cycle import Cycle, PortContext


def why_unanswered(cycle: Cycle, port: PortContext) -> ReasonCode:
    if (far_port := _far_port(cycle, port)) is None:
        return ReasonCode.NO_AGENT
    far_link = far_port.link
    if far_port.state is PortState.EXCLUDED or (far_link and far_link.peer.type is PeerType.EDGE):
        return ReasonCode.FAR_END_HELD
    if port.link and port.link.was_probed and (quality := cycle.observed.links.get(port.name)):
        return ReasonCode.ONE_WAY_LINK if quality.is_silent else ReasonCode.STREAM_BLOCKED
    # LLDP's rows outlast a fault by minutes, so they count only on a link that has no BGP to go by.
    works = cycle.working(port) if port.link and port.link.addresses else far_port.unlinked_peer is not None
    silenced = far_port.drained or port.name in cycle.drained_ports
    return ReasonCode.STREAM_BLOCKED if works or silenced else ReasonCode.ONE_WAY_LINK


def what_is_missing(cycle: Cycle, port: PortContext) -> str:
    seen = port.history.sonic if port.history else None
    if seen is None or (port.link and (seen.name == port.link.peer.name or cycle.working(port))):
        return "it is stopped, not installed, or has no fabric key"
    here = f"{cycle.observed.hostname}:{port.name}"
    return f"{seen.name or 'a switch'} ({seen.chassis_id}) is waiting to be adopted, as by `fabricctl adopt {here}`"


def _far_port(cycle: Cycle, port: PortContext) -> PortRecord | None:
    """The far end, if it is on a switch whose agent is heard."""
    lldp = port.history.lldp if port.history else None
    known = cycle.reachable(port.link.peer.chassis_id) if port.link else None
    if port.link and known and (lldp is None or lldp.name == known.name):
        return known.port.get(str(port.link.peer.port))
    if lldp is None:
        return None
    # LLDP's chassis id is that of eth0, which need not be the switch's own.
    named = [record for record in cycle.others() if record.name == lldp.name != "sonic"]
    far: SwitchRecord | None = cycle.reachable(lldp.chassis_id) or (named[0] if len(named) == 1 else None)
    found = [each for each in far.ports if lldp.port in (each.alias, each.name)] if far else []
    return next((each for each in found if not each.live), None)
