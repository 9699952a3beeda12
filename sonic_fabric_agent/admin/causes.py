"""Why a switch has no route to an address, as far as the records and the announcements show."""

from collections.abc import Iterator, Sequence

from ..core.api.views import Finding
from ..core.model.addressing import bgp_peers, loopback_v6
from ..core.model.reasons import BAD_LINK, DRAINED_LINK, ReasonCode
from ..core.model.records import PeerType, PortRecord, PortState, Reason, Records, SwitchRecord, describe
from ..core.topology.service import far_end
from .attachments import Attachment, attachments
from .endpoints import Whereabouts

_TELLING = ReasonCode.PREFIX_LIMIT.code, ReasonCode.ONE_WAY_LINK.code, *DRAINED_LINK


def causes(records: Records, hop: SwitchRecord, target: Whereabouts) -> list[Finding]:
    """Empty if a route should be there, or nothing shows who would announce it."""
    if target.refused and not target.links:
        return [
            finding(
                link.switch,
                link.port.name,
                ReasonCode.PREFIX_REFUSED(here=link.here, there=link.there, prefix=prefix, why=why),
            )
            for link, prefix, why in target.refused
        ]
    if target.switch:
        lease = target.switch.lease
        is_loopback = lease and target.address in (lease.loopback_v4, loopback_v6(lease))
        if target.switch.drained and not is_loopback:
            return [_drained(target.switch)]
        return _on_the_way(records, hop, [target.switch])
    if target.links:
        blocked = [
            at_entry(each, by_bgp=False) or (_drained(each.switch) if each.switch.drained else None)
            for each in target.links
        ]
        homes = [each.switch for each, obstacle in zip(target.links, blocked, strict=True) if not obstacle]
        return _on_the_way(records, hop, homes) if homes else list(filter(None, blocked))
    return list(_silent_peers(records, target))


def at_entry(link: Attachment, *, by_bgp: bool) -> Finding | None:
    """What keeps a host from using this link."""
    if not (by_bgp or link.port.state is PortState.DOWN):
        return None
    if link.port.state is PortState.DOWN or link.port.drained or not link.port.sessions:
        return link_finding(link.switch, link.port)
    return _drained(link.switch) if link.switch.drained else None


def link_trouble(records: Records, record: SwitchRecord, port: PortRecord) -> Finding | None:
    """What harms the packets that a route sends over this port. A cable is one finding, whichever way it is crossed."""
    ends = (end for end in _ends(records, record, port) if end[1].says(*BAD_LINK) or end[1].state is PortState.DOWN)
    return next((link_finding(*end) for end in ends), None)


def link_finding(record: SwitchRecord, port: PortRecord) -> Finding:
    if port.reason and (port.state is PortState.DOWN or port.says(*_TELLING, *BAD_LINK)):
        return finding(record, port.name, port.reason)
    there = describe(port.link.peer) if port.link else "its neighbour"
    return finding(record, port.name, ReasonCode.SESSION_DOWN(here=f"{record.name}:{port.name}", there=there))


def finding(record: SwitchRecord, port: str | None, reason: Reason) -> Finding:
    return Finding(record.name, port, reason.code, reason.message)


def _drained(record: SwitchRecord) -> Finding:
    return finding(record, None, ReasonCode.SWITCH_DRAINED(switch=record.name))


def _ends(records: Records, record: SwitchRecord, port: PortRecord) -> list[tuple[SwitchRecord, PortRecord]]:
    """The upper first."""
    ends = filter(None, [(record, port), far_end(records, record, port)])
    return sorted(ends, key=lambda end: (end[0].layer or 0, end[0].chassis_id))


def _on_the_way(records: Records, hop: SwitchRecord, homes: Sequence[SwitchRecord]) -> list[Finding]:
    """The first obstacle on each of the shortest paths of cables, counted from the homes, unless one path has none."""

    def cables(record: SwitchRecord) -> Iterator[tuple[PortRecord, SwitchRecord]]:
        ends = ((port, far_end(records, record, port)) for port in record.ports if port.link and port.link.addresses)
        return ((port, far[0]) for port, far in ends if far)

    distance, queue = {hop.chassis_id: 0}, [hop]
    for record in queue:
        for _, far in cables(record):
            if far.chassis_id not in distance:
                distance[far.chassis_id] = distance[record.chassis_id] + 1
                queue.append(far)
    found, reached = [], {home.chassis_id for home in homes if home.chassis_id in distance}
    queue = [records[key] for key in sorted(reached)]
    for record in queue:
        for port, far in cables(record):
            if distance[far.chassis_id] != distance[record.chassis_id] - 1:
                continue
            ends = _ends(records, record, port)
            if down := [end for end in ends if end[1].state is not PortState.UP or end[1].says(*DRAINED_LINK)]:
                found.append(link_finding(*min(down, key=lambda end: not end[1].drained)))
            elif far.drained and far.chassis_id != hop.chassis_id:
                found.append(_drained(far))
            elif far.chassis_id not in reached:
                reached.add(far.chassis_id)
                queue.append(far)
    return [] if hop.chassis_id in reached else found


def _silent_peers(records: Records, target: Whereabouts) -> Iterator[Finding]:
    """The hosts that might announce it, and have lost every session."""
    if target.routes is None:
        return
    groups = {each.group for each in target.routes.ranges}
    sessions = {(peer.chassis_id, peer.port): peer.sessions for peer in target.routes.peers}
    hosts: dict[object, list[Attachment]] = {}
    for each in (each for each in attachments(records) if bgp_peers(each.link)):
        if each.link.peer.type is PeerType.EDGE:
            is_suspect = not groups
        else:
            is_suspect = each.link.had_session and (each.link.group in groups if groups else each.link.group is None)
        if is_suspect:
            hosts.setdefault(each.link.peer.chassis_id or each.here, []).append(each)
    for links in hosts.values():
        if not any(sessions.get((each.switch.chassis_id, each.port.name), each.port.sessions) for each in links):
            yield from (link_finding(each.switch, each.port) for each in links)
