"""Who gets traffic, as far as the switches' records show. `status` and the guard of every command both judge by this.

A *rack* is a switch with servers or an edge, or one with no switch below it. It is served while BGP joins it to the
greatest number of other racks without crossing a drained switch or link.
"""

from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from ..model.addressing import ASN_BASE
from ..model.probes import ALL
from ..model.reasons import ReasonCode
from ..model.records import Link, PeerType, PortRecord, PortState, Reason, SwitchRecord, SwitchState, describe
from ..model.text import natural, some
from ..model.types import DEFAULT_ROUTES
from .redundancy import component_of, is_rack

OUTAGES = {
    why.code
    for why in (
        ReasonCode.RACK_CUT_OFF,
        ReasonCode.NO_WORKING_EDGE,
        ReasonCode.DEFAULT_ROUTE_GONE,
        ReasonCode.SERVER_SESSIONS_DOWN,
        ReasonCode.SERVER_CUT_OFF,
    )
}
_OUT_OF_SERVICE = ReasonCode.UNCONFIGURED.code, ReasonCode.REMOVED.code
_IN_DOUBT = ReasonCode.BGP_NOT_RUNNING.code, ReasonCode.SONIC_BUSY.code, ReasonCode.UNREACHABLE.code
_DARK = PortState.DOWN, PortState.IDLE, PortState.EXCLUDED


class Kind(Enum):
    RACK = auto()
    SERVER = auto()
    OUTSIDE = auto()


@dataclass(frozen=True)
class Client:
    """Something that the fabric carries traffic for."""

    kind: Kind
    key: object
    name: str = field(compare=False)
    ports: frozenset[tuple[str, str]] = field(compare=False, default=frozenset())  # the chassis ids and ports it uses


@dataclass(frozen=True)
class Outage:
    switch: SwitchRecord
    port: str | None
    reason: Reason


_Attachment = tuple[SwitchRecord, PortRecord, Link]


class Service:
    def __init__(
        self, records: Mapping[str, SwitchRecord], *, cautious: bool = False, was: "Service | None" = None
    ) -> None:
        """A switch whose agent is away counts for as long as its neighbours have sessions with it.

        With `cautious`, nobody's traffic may depend on such a switch, or on a link with any session down. `was` is
        the fabric before a change: if those that were served stay together, they are served still.
        """
        self._records, self._cautious = records, cautious
        self._carriers = {key: record for key, record in records.items() if _carries(record)}
        self._racks = {
            key for key, record in self._carriers.items() if (record.listed or record.quiet) and is_rack(record)
        }
        self._in_service: Set[str] = self._find_in_service(was._in_service & self._carriers.keys() if was else set())
        self._edges = [*_attachments(((each, each.listed) for each in records.values()), PeerType.EDGE)]

    def clients(self) -> set[Client]:
        """Those that are served."""
        served = {Client(Kind.RACK, key, self._records[key].name) for key in self._racks & self._in_service}
        for key, attachments in _servers(self._records.values()).items():
            if _speaks_bgp(attachments):
                ways = [each for each in attachments if self._serves(*each, by_bgp=True)]
                served |= {_client(Kind.SERVER, key, ways)} if ways else set()
            else:  # each of its addresses goes with one link
                ways = [each for each in attachments if self._serves(*each, by_bgp=False)]
                served |= {_client(Kind.SERVER, (key, way[2].address_v4), [way]) for way in ways}
        if ways := self._working_edges():
            served.add(replace(_client(Kind.OUTSIDE, None, ways), name="the outside"))
            served |= {
                replace(_client(Kind.OUTSIDE, route, ways), name=f"the default route {route}")
                for route in self._default_routes(ways)
            }
        return served

    def cables(self) -> dict[str, list[tuple[str, str]]]:
        """For each switch that carries traffic: its ports that do so to another, each with that one's chassis id."""
        return {key: list(self._working_links(record)) for key, record in self._carriers.items()}

    def serves(self, chassis_id: str) -> bool:
        return chassis_id in self._in_service

    def lost_since(self, before: "Service") -> set[Client]:
        """A switch that merely stops being a rack has lost nothing."""
        return {
            each
            for each in before.clients() - self.clients()
            if each.kind is not Kind.RACK or each.key not in self._in_service
        }

    def outages(self) -> Iterator[Outage]:
        """What is owed traffic and gets none. A switch that has never been ready has its own reason instead."""
        for key in sorted(self._racks - self._in_service, key=lambda key: natural(self._records[key].name)):
            if (rack := self._records[key]).state is not SwitchState.WAITING:
                yield Outage(rack, None, ReasonCode.RACK_CUT_OFF(name=rack.name))
        for attachments in _servers(self._near_trouble()).values():
            yield from self._server_outage(attachments)
        if self._edges and not (ways := self._working_edges()):
            name = some([f"{record.name}:{port.name}" for record, port, _ in self._edges])
            yield Outage(self._edges[0][0], None, ReasonCode.NO_WORKING_EDGE(name=name))
        elif self._edges:
            had = {route: record for record, _, link in self._edges for route in link.had_defaults}
            for route in sorted(had.keys() - self._default_routes(ways)):
                yield Outage(had[route], None, ReasonCode.DEFAULT_ROUTE_GONE(name=route))

    def _near_trouble(self) -> list[SwitchRecord]:
        """The switches whose servers may get no traffic, and those that share a server with one. Others stay packed."""

        def is_sure(record: SwitchRecord) -> bool:
            has_listed = any(port.link and port.link.peer.type is PeerType.SERVER for port in record.listed)
            return record.chassis_id in self._in_service and not has_listed

        unsure = {key: record.servers for key, record in self._records.items() if not is_sure(record)}
        servers = set[bytes]().union(*unsure.values())
        return [each for key, each in self._records.items() if key in unsure or (servers and servers & each.servers)]

    def _server_outage(self, attachments: list[_Attachment]) -> Iterator[Outage]:
        by_bgp = _speaks_bgp(attachments)
        alive = [(record, port) for record, port, link in attachments if _is_up(port, link, by_bgp=by_bgp)]
        # The last word of a switch that has no path is no evidence of a session.
        alive = [(record, port) for record, port in alive if record.chassis_id in self._in_service or _is_heard(record)]
        record, port, link = attachments[0]
        name = f"{describe(replace(link.peer, port=None))} on {record.name}:{port.name}"
        if not alive and any(link.had_session and _is_heard(record) for record, _, link in attachments):
            yield Outage(record, port.name, ReasonCode.SERVER_SESSIONS_DOWN(name=name))
        elif alive and all(each.chassis_id not in self._carriers for each, _ in alive):
            yield Outage(record, port.name, ReasonCode.SERVER_CUT_OFF(name=name))

    def _working_edges(self) -> list[_Attachment]:
        return [each for each in self._edges if self._serves(*each, by_bgp=True)]

    @staticmethod
    def _default_routes(ways: list[_Attachment]) -> set[str]:
        # Release 0.1 does not report them, and may be the one that has them.
        return {
            route for record, _, _ in ways for route in (record.default_routes if record.level > 1 else DEFAULT_ROUTES)
        }

    def _serves(self, record: SwitchRecord, port: PortRecord, link: Link, *, by_bgp: bool) -> bool:
        trusted = not (self._cautious and record.says(*_IN_DOUBT))
        return trusted and record.chassis_id in self._in_service and _is_up(port, link, by_bgp=by_bgp)

    def _find_in_service(self, served: Set[str]) -> Set[str]:
        cables = {key: {far for _, far in links} for key, links in self.cables().items()}
        doubtful = {key for key, record in self._carriers.items() if self._cautious and record.says(*_IN_DOUBT)}
        # BGP takes no path through two switches with one ASN.
        sharing = {key for key, record in self._carriers.items() if record.lease and record.lease.asn == ASN_BASE}
        components: list[set[str]] = []
        for one in sorted(sharing) or [""]:
            usable = {key: others - (sharing - {one}) for key, others in cables.items()}
            transit = {key: set() if key in doubtful else others for key, others in usable.items()}
            placed = (sharing - {one}) | doubtful
            for key in sorted(usable):
                if key not in placed:
                    components.append(component_of(key, transit))
                    placed |= components[-1]
        # A switch on its own is cut off, unless it is at the top.
        components = [found for found in components if len(found) > 1 or self._records[min(found)].layer == 0]
        return max(components, key=lambda found: (served <= found, len(found & self._racks), len(found)), default=set())

    def _working_links(self, record: SwitchRecord) -> Iterator[tuple[str, str]]:
        for port in record.listed:
            if (other := far_end(self._carriers, record, port)) is None:
                continue
            far, far_port = other
            heard = [end for each, end in ((record, port), other) if _is_heard(each)] or [port, far_port]
            if not (_is_withdrawn(port) or _is_withdrawn(far_port)) and all(map(self._is_working, heard)):
                yield port.name, far.chassis_id

    def _is_working(self, port: PortRecord) -> bool:
        whole = port.state is PortState.UP or not self._cautious
        return whole and port.loss < ALL and port.link is not None and _is_up(port, port.link, by_bgp=True)


def far_end(
    records: Mapping[str, SwitchRecord], record: SwitchRecord, port: PortRecord
) -> tuple[SwitchRecord, PortRecord] | None:
    link = port.link
    far = records.get(str(link.peer.chassis_id)) if link and link.to_switch else None
    if link is None or far is None or (far_port := far.port_named(link.peer.port)) is None:
        return None
    # Another switch may have taken the cable of one that is gone.
    return None if far_port.link and far_port.link.far_end != (record.chassis_id, port.name) else (far, far_port)


def _attachments(ports: Iterable[tuple[SwitchRecord, Iterable[PortRecord]]], kind: PeerType) -> Iterator[_Attachment]:
    for record, own in ports:
        yield from ((record, port, port.link) for port in own if port.link and port.link.peer.type is kind)


def _servers(records: Iterable[SwitchRecord]) -> dict[object, list[_Attachment]]:
    servers: dict[object, list[_Attachment]] = {}
    for record, port, link in _attachments(((each, each.ports) for each in records), PeerType.SERVER):
        if link.is_routed:
            servers.setdefault(link.peer.chassis_id or (record.chassis_id, port.name), []).append((record, port, link))
    return servers


def _carries(record: SwitchRecord) -> bool:
    return record.lease is not None and not record.drained and not record.says(*_OUT_OF_SERVICE)


def _is_withdrawn(port: PortRecord) -> bool:
    """By an operator. That holds while its switch is not heard, though the far end may not have noticed yet."""
    return port.drained or port.state is PortState.EXCLUDED or port.says(ReasonCode.PORT_SHUT.code)


def _is_heard(record: SwitchRecord) -> bool:
    return record.state is not SwitchState.UNREACHABLE


def _is_up(port: PortRecord, link: Link, *, by_bgp: bool) -> bool:
    if not by_bgp or port.sessions is None:  # the latter is release 0.1
        return port.state is PortState.UP and bool(link.peer_asn or not by_bgp)
    return port.state not in _DARK and port.sessions > 0 and not port.drained


def _speaks_bgp(attachments: list[_Attachment]) -> bool:
    return any(link.had_session or (link.peer_asn and port.sessions is None) for _, port, link in attachments)


def _client(kind: Kind, key: object, ways: list[_Attachment]) -> Client:
    _, port, link = ways[0]
    ports = frozenset((record.chassis_id, each.name) for record, each, _ in ways)
    return Client(kind, key, f"{describe(replace(link.peer, port=None))} on {port.name}", ports)
