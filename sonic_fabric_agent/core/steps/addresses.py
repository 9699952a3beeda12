"""Which end of each link is the upper one, and the addresses that follow from that.

Either end makes the first claim, so that a new switch writes all its rows at once. When the direction flips, the old
upper end hands the link over with a higher generation. Both keep the greater claim, so they agree in any order.
"""

from dataclasses import replace

from ..addressing import link_addresses, pool_holding
from ..model import Lease, Link, PeerType, SwitchRecord
from ..reasons import Why
from .turn import PortTurn, Turn

FLIP_PATIENCE = 3.0  # layers must stand this long before a working link is renumbered


def port_addresses(turn: Turn) -> str:
    for at in turn.ports:
        if at.link is None or not turn.rightful:
            continue
        if turn.is_removed(turn.memory.chassis_id) or (at.link.to_switch and turn.is_removed(at.link.peer.chassis_id)):
            at.link = Link(at.link.port, at.link.peer) if at.far else None
            if at.far:
                turn.flag(at, Why.REMOVED_END, held=True)
            continue
        if at.link.peer.type is PeerType.EDGE:
            at.link = _address_edge(turn, at, at.link)
        elif at.link.peer.type is PeerType.SERVER:
            at.link = _address_server(turn, at.link)
        else:
            if at.far:
                at.link = _settle_direction(turn, at, at.link, at.far)
            at.link = _address(turn, at.link)
        if at.port.up and not at.link.addresses and not at.reason:
            no_room = at.link.upper and turn.memory.lease and _leased(turn, at.link.upper)
            turn.flag(at, Why.SLOT_OUTSIDE_SUBNET if no_room else Why.NOT_ADDRESSED, held=bool(no_room))

    present = {at.port.name for at in turn.ports}
    absent = [link for link in turn.memory.links if link.port not in present]  # as during a breakout
    turn.remember(links=(*(at.link for at in turn.ports if at.link), *absent))
    return f"{sum(bool(link.addresses) for link in turn.memory.links)} links have addresses."


def _leased(turn: Turn, chassis_id: str | None) -> bool:
    return turn.ledger is not None and chassis_id in turn.ledger.leases


def _with(link: Link, **fields: str | int | None) -> Link:
    unchanged = all(getattr(link, name) == value for name, value in fields.items())
    return link if unchanged else replace(link, **fields)  # type: ignore[arg-type]


def _address_server(turn: Turn, link: Link) -> Link:
    lease = turn.memory.lease
    if lease is None:
        return link
    v4, v6 = link_addresses(lease, link.port, upper_end=True)
    asn = turn.ledger.settings.server_asn if turn.ledger else None
    return _with(link, upper=lease.chassis_id, address_v4=v4, address_v6=v6, peer_asn=asn, **_timers(lease))


def _address_edge(turn: Turn, at: PortTurn, link: Link) -> Link:
    if turn.memory.lease is None or turn.ledger is None:
        return Link(link.port, link.peer)
    if pool := pool_holding(turn.ledger.settings, link.addresses):
        turn.flag(at, Why.EDGE_IN_POOL, held=True, pool=pool)
        return Link(link.port, link.peer)
    return _with(link, upper=turn.memory.chassis_id, **_timers(turn.memory.lease))


def _timers(upper: Lease) -> dict[str, int]:
    return {"bgp_keepalive": upper.bgp_keepalive, "bgp_holdtime": upper.bgp_holdtime}


def _address(turn: Turn, link: Link) -> Link:
    """The link with the addresses of its claim. While a lease is unknown, it keeps those it has."""
    mine = turn.memory.lease
    theirs = turn.ledger.leases.get(str(link.peer.chassis_id)) if turn.ledger else None
    if link.upper is None or mine is None or theirs is None:
        return link
    if link.upper == mine.chassis_id:
        v4, v6 = link_addresses(mine, link.port, upper_end=True)
    else:
        v4, v6 = link_addresses(theirs, str(link.peer.port), upper_end=False)
    return _with(
        link,
        address_v4=v4,
        address_v6=v6 if mine.subnet_v6 and theirs.subnet_v6 else None,
        peer_asn=theirs.asn,
        **_timers(mine if link.upper == mine.chassis_id else theirs),
    )


def _settle_direction(turn: Turn, at: PortTurn, link: Link, far: SwitchRecord) -> Link:
    me = turn.memory.chassis_id
    theirs = at.far_port.link if at.far_port else None
    if theirs is None or theirs.far_end != (me, link.port):
        return link
    if theirs.upper in (me, far.chassis_id) and (theirs.generation, theirs.upper) > (link.generation, link.upper or ""):
        link = replace(link, upper=theirs.upper, generation=theirs.generation)

    layer, far_layer = turn.layer, turn.graph.layers.get(far.boot)
    if layer is None or far_layer is None or far_layer != far.layer:
        return link  # the two ends do not see the same fabric yet
    if abs(layer - far_layer) != 1:
        why = Why.SAME_LAYER_LINK if layer == far_layer else Why.SKIPPED_LAYER
        turn.flag(at, why, held=not link.addresses, layer=layer, far_layer=far_layer)
        return _with(link, uplink_layer=None)

    upper = me if layer < far_layer else far.chassis_id
    if link.upper is None and _leased(turn, me) and _leased(turn, far.chassis_id):
        link = replace(link, upper=upper, generation=1)
    elif link.upper not in (None, upper):
        turn.flag(at, Why.LINK_MOVING, held=False)
        if link.upper == me and turn.lasted(("flip", link.port), FLIP_PATIENCE) and _next_to_move(turn, at, far):
            link = replace(link, upper=upper, generation=link.generation + 1)
    return _with(link, uplink_layer=far_layer if link.upper == upper != me else None)


def _next_to_move(turn: Turn, at: PortTurn, far: SwitchRecord) -> bool:
    """Whether neither end has a link in motion, and this one is first in the new upper end's line."""
    if any(o.far and o.link and o.link.generation > 1 and turn.missing_sessions(o.link) for o in turn.ports):
        return False
    line = []
    for port in far.ports:
        if port.live and port.link and port.reason:
            if port.reason.code == Why.BGP_DOWN.code and port.link.generation > 1:
                return False
            if port.reason.code == Why.LINK_MOVING.code and port.link.upper != far.chassis_id:
                line.append(port)
    return bool(line) and line[0] is at.far_port
