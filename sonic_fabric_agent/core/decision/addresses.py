"""Which end of each link is the upper one, and the addresses that follow from that.

Either end makes the first claim, so that a new switch writes all its rows at once. When the direction flips, the old
upper end hands the link over with a higher generation. Both keep the greater claim, so they agree in any order.
"""

from dataclasses import replace
from functools import cache, partial

from ..model.addressing import AS_TRANS, bgp_peers, link_addresses
from ..model.checks import edge_conflict
from ..model.ledger import Ledger
from ..model.local_state import Conversion
from ..model.reasons import ReasonCode
from ..model.records import Lease, Link, PeerType, SwitchRecord
from ..model.site import PortRule, ServerGroup
from ..model.types import Manager, updated
from .conversion import can_bfd
from .cycle import Cycle, PortContext
from .predecessor import holds_back, predecessors_of

FLIP_HOLD_DOWN = 3.0  # layers must stand this long before a working link is renumbered


def port_addresses(cycle: Cycle) -> str:
    stored = {link.port: link for link in cycle.local_state.links}
    if cycle.outdated:
        for port in cycle.ports:
            port.link = stored.get(port.name)
        return "The links stay as they are until the agent is upgraded."
    predecessors = cache(partial(predecessors_of, cycle))
    for port in cycle.ports:
        if port.link is None or not cycle.owns_identity:
            continue
        if cycle.is_removed(cycle.local_state.chassis_id) or (
            port.link.to_switch and cycle.is_removed(port.link.peer.chassis_id)
        ):
            port.link = Link(port.link.port, port.link.peer) if port.far else None
            if port.far:
                cycle.flag(port, ReasonCode.REMOVED_END, held=True)
            continue
        if (
            port.link.peer.type is PeerType.SERVER
            and not port.link.is_routed
            and holds_back(cycle, port, predecessors())
        ):
            continue
        if port.link.to_switch and port.far:
            port.link = _settle_direction(cycle, port, port.link, port.far)
        if port.link.peer.type is PeerType.EDGE and cycle.ledger and cycle.local_state.lease:
            _flag_edge(cycle, port, port.link, cycle.ledger)
        rule = cycle.rules.get(port.name)
        link = addressed(
            port.link, cycle.local_state.lease, cycle.ledger, cycle.site.group(rule.group if rule else None)
        )
        port.link = _with_history(cycle, updated(link, bfd=_has_bfd(cycle, link)), stored)
        if port.observed.up and not port.link.is_routed and not port.reason:
            no_room = port.link.upper and cycle.local_state.lease and _leased(cycle, port.link.upper)
            cycle.flag(
                port, ReasonCode.SLOT_OUTSIDE_SUBNET if no_room else ReasonCode.NOT_ADDRESSED, held=bool(no_room)
            )

    present = {port.name for port in cycle.ports}
    absent = [link for link in cycle.local_state.links if link.port not in present]  # as during a breakout
    cycle.remember(links=(*(port.link for port in cycle.ports if port.link), *absent))
    return f"{sum(bool(link.addresses) for link in cycle.local_state.links)} links have addresses."


def _leased(cycle: Cycle, chassis_id: str | None) -> bool:
    return cycle.ledger is not None and chassis_id in cycle.ledger.leases


def addressed(link: Link, mine: Lease | None, ledger: Ledger | None, group: ServerGroup | None) -> Link:
    """The link with the numbers that follow from the leases. While one of those is unknown, it keeps what it has."""
    if link.peer.type is PeerType.EDGE:
        if mine is None or (ledger and ledger.settings.pool_holding(link.addresses)):
            return Link(link.port, link.peer)
        return updated(link, upper=mine.chassis_id, **_timers(mine))
    if mine is None:
        return link
    if link.to_switch:
        return _between_switches(link, mine, ledger.leases.get(str(link.peer.chassis_id)) if ledger else None)
    unnumbered = bool(group and group.unnumbered)
    v4, v6 = (None, None) if unnumbered else link_addresses(mine, link.port, upper_end=True)
    asn = (group.asn or AS_TRANS) if group else ledger.settings.server_asn if ledger else link.peer_asn
    peering = {"peer_asn": asn, "group": group and group.name, "unnumbered": unnumbered}
    return updated(link, upper=mine.chassis_id, address_v4=v4, address_v6=v6, **peering, **_timers(mine))


def _has_bfd(cycle: Cycle, link: Link) -> bool:
    """With BFD at one end only, some releases of FRR never bring the session up."""
    if not can_bfd(cycle):  # after a boot with bgpcfgd, the far end may still have it, and no agent to take it off
        return link.bfd and cycle.manager is Manager.FRRCFGD and cycle.local_state.conversion is Conversion.RESTARTING
    if not link.to_switch:
        return declares_bfd(link, cycle.rules.get(link.port), cycle.site.group(link.group))
    if cycle.ledger and follows_bfd(cycle, link):
        return cycle.ledger.settings.bfd
    # A far end that is away or paused keeps the rows that it has.
    far = cycle.table.records.get(str(link.peer.chassis_id))
    far_link = far_port.link if (far_port := cycle.last_heard(link)) else None
    return link.bfd and (far is None or (far.can_bfd and (far_link is None or far_link.bfd)))


def declares_bfd(link: Link, rule: PortRule | None, group: ServerGroup | None) -> bool:
    """For a link to a server or an edge."""
    declared = rule if link.peer.type is PeerType.EDGE else group
    return bool(declared and declared.bfd)


def follows_bfd(cycle: Cycle, link: Link) -> bool:
    far = cycle.reachable(link.peer.chassis_id) if link.to_switch else None
    return bool(far and far.can_bfd and far.configuration.managed and can_bfd(cycle) and not cycle.local_config.paused)


def _flag_edge(cycle: Cycle, port: PortContext, link: Link, ledger: Ledger) -> None:
    if pool := ledger.settings.pool_holding(link.addresses):
        cycle.flag(port, ReasonCode.EDGE_IN_POOL, held=True, pool=pool)
    elif conflict := edge_conflict(link.addresses, link.peer_asn, ledger.leases.values()):
        cycle.flag(port, ReasonCode.EDGE_CONFLICT, held=True, conflict=conflict)


def _with_history(cycle: Cycle, link: Link, stored: dict[str, Link]) -> Link:
    """What a link has served counts for as long as it is the same peer."""
    if link.to_switch:
        quality = cycle.observed.links.get(link.port)
        return updated(link, was_probed=link.was_probed or bool(quality and quality.has_returned))
    old = stored.get(link.port)
    same = old and (old.peer.type, old.peer_asn) == (link.peer.type, link.peer_asn)
    old = old if old and same and old.peer.chassis_id in (None, link.peer.chassis_id) else Link(link.port, link.peer)
    up = [peer for _, peer in bgp_peers(link) if peer in cycle.observed.established]
    if link.peer.type is PeerType.SERVER:
        return updated(link, had_session=bool(link.peer_asn and (old.had_session or up)))
    declared, working = ({":" in address for address in addresses} for addresses in (link.addresses, up))
    routes = {route for route in old.had_defaults if (":" in route) in declared}
    routes |= {route for route in cycle.observed.default_routes if (":" in route) in working}
    return updated(link, had_defaults=tuple(sorted(routes)))


def _timers(upper: Lease) -> dict[str, int]:
    return {"bgp_keepalive": upper.bgp_keepalive, "bgp_holdtime": upper.bgp_holdtime}


def _between_switches(link: Link, mine: Lease, theirs: Lease | None) -> Link:
    if link.upper is None or theirs is None:
        return link
    if link.upper == mine.chassis_id:
        v4, v6 = link_addresses(mine, link.port, upper_end=True)
    else:
        v4, v6 = link_addresses(theirs, str(link.peer.port), upper_end=False)
    return updated(
        link,
        address_v4=v4,
        address_v6=v6 if mine.subnet_v6 and theirs.subnet_v6 else None,
        peer_asn=theirs.asn,
        **_timers(mine if link.upper == mine.chassis_id else theirs),
    )


def _settle_direction(cycle: Cycle, port: PortContext, link: Link, far: SwitchRecord) -> Link:
    me = cycle.local_state.chassis_id
    theirs = port.far_port.link if port.far_port else None
    if theirs is None or theirs.far_end != (me, link.port):
        return link
    if theirs.upper in (me, far.chassis_id) and (theirs.generation, theirs.upper) > (link.generation, link.upper or ""):
        link = replace(link, upper=theirs.upper, generation=theirs.generation)

    layer, far_layer = cycle.layer, cycle.graph.layers.get(far.boot)
    if layer is None or far_layer is None or far_layer != far.layer:
        return link  # the two ends do not see the same fabric yet
    if abs(layer - far_layer) != 1:
        why = ReasonCode.SAME_LAYER_LINK if layer == far_layer else ReasonCode.SKIPPED_LAYER
        cycle.flag(port, why, held=not link.addresses, layer=layer, far_layer=far_layer)
        return updated(link, uplink_layer=None)

    upper = me if layer < far_layer else far.chassis_id
    if link.upper is None and _leased(cycle, me) and _leased(cycle, far.chassis_id):
        link = replace(link, upper=upper, generation=1)
    elif link.upper not in (None, upper):
        cycle.flag(port, ReasonCode.LINK_MOVING, held=False)
        if link.upper == me and cycle.lasted(("flip", link.port), FLIP_HOLD_DOWN) and _next_to_move(cycle, port, far):
            link = replace(link, upper=upper, generation=link.generation + 1)
    return updated(link, uplink_layer=far_layer if link.upper == upper != me else None)


def _next_to_move(cycle: Cycle, port: PortContext, far: SwitchRecord) -> bool:
    """Whether neither end has a link in motion, and this one is first in the new upper end's line."""
    if any(o.far and o.link and o.link.generation > 1 and cycle.missing_sessions(o.link) for o in cycle.ports):
        return False
    line = []
    for theirs in far.listed:
        if theirs.live and theirs.link and theirs.reason:
            if theirs.reason.code == ReasonCode.BGP_DOWN.code and theirs.link.generation > 1:
                return False
            if theirs.reason.code == ReasonCode.LINK_MOVING.code and theirs.link.upper != far.chassis_id:
                line.append(theirs)
    return bool(line) and line[0] is port.far_port
