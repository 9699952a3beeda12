"""What servers and edges announce, asked of the switches that they peer with."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from ..core.api.paths import GetOwnRoutes, GetRoutes, GroupRange, PeerRoutes, RefusedRoute, Routes
from ..core.decision.intent import sessions_of
from ..core.decision.policies import mistakes, outward
from ..core.model.addressing import bgp_peers
from ..core.model.errors import BadInput, Refused
from ..core.model.intent import BgpSession
from ..core.model.observation import Route
from ..core.model.policy import range_of
from ..core.model.prefixes import contains
from ..core.model.text import natural, printable
from ..core.model.types import DEFAULT_ROUTES
from ..sonic.frr import BgpService
from ..sonic.sessions import MAX_LISTED, Reports, read_routes, read_sessions
from .attachments import Attachment, address_in, attachments, find_peer, is_switch, unknown
from .context import Context
from .operations import RunsOn, Task, gather, operation

MAX_SHOWN = 2000  # of each kind, for one port


@operation(RunsOn.ASKED, level=2)
def routes(request: GetRoutes, context: Context) -> Task[Routes]:
    views, address = context.views(), request.address and address_in(request.address)
    if address is None:
        raise BadInput(f"'{printable(request.address)}' is not an address.")
    if not request.name:
        asked = list(attachments(views.records))
    elif is_switch(views, request.name):
        asked = list(attachments({"": views.find(request.name)}))
    elif not (asked := find_peer(views, request.name)):
        raise Refused(unknown(request.name))
    return (yield from announced(context, asked, address))


def announced(context: Context, links: Iterable[Attachment], address: str = "") -> Task[Routes]:
    ports: dict[str, list[Attachment]] = {}
    for each in (each for each in links if bgp_peers(each.link)):
        ports.setdefault(each.switch.chassis_id, []).append(each)
    requests = {key: GetOwnRoutes(tuple(each.port.name for each in own), address) for key, own in ports.items()}
    answers = yield from gather({key: context.call(ports[key][0].switch, each) for key, each in requests.items()})
    return Routes(
        tuple(peer for answer in answers.values() if isinstance(answer, Routes) for peer in answer.peers),
        tuple(str(answer) for answer in answers.values() if isinstance(answer, Refused)),
        tuple(_ranges(context, address)) if address else (),
    )


def _ranges(context: Context, address: str) -> Iterator[GroupRange]:
    """A group that accepts everything owns nothing."""
    for group in context.view.ledger.site.server_groups if context.view.ledger else ():
        for text in group.accept:
            if (prefix := range_of(text).prefix) not in DEFAULT_ROUTES and contains(prefix, address):
                yield GroupRange(group.name, text)


@operation(RunsOn.ASKED, public=False, level=2)
def own_routes(request: GetOwnRoutes, context: Context) -> Task[Routes]:
    cycle, me, address = context.cycle, context.view.record, request.address
    links = [link for link in outward(cycle) if link.port in request.ports and link.port in me.port]
    sessions = [
        each for each in sessions_of(cycle, links) if not address or (6 if ":" in address else 4) in each.versions
    ]
    reports, accepted = yield from context.ask_frr(partial(_read, sessions))

    def wanted(found: Iterable[Route]) -> list[Route]:
        return sorted(
            (each for each in found if not address or contains(each.prefix, address)),
            key=lambda each: natural(each.prefix),
        )

    peers = []
    for link in links:
        up = [peer for each in sessions if each.port == link.port and (peer := each.peer_address) in reports]
        taken = wanted(route for peer in up for route in accepted.get(peer, ()))
        refused = mistakes(cycle, link, wanted(route for peer in up for route in reports[peer].refused_routes))
        unlisted = sum(reports[peer].received for peer in up if peer not in accepted)
        unlisted += sum(reports[peer].refused for peer in up if not reports[peer].refused_routes)
        peers.append(
            PeerRoutes(
                me.port[link.port].edge_name or link.peer.name,
                *(link.peer.type, me.name, me.chassis_id, link.port, link.group, len(up)),
                accepted=tuple(route.prefix for route in taken[:MAX_SHOWN]),
                refused=tuple(RefusedRoute(*each) for each in refused[:MAX_SHOWN]),
                unlisted=unlisted + len(taken[MAX_SHOWN:]) + len(refused[MAX_SHOWN:]),
            )
        )
    return Routes(tuple(peers))


def _read(sessions: Sequence[BgpSession], frr: BgpService) -> tuple[Reports, dict[str, tuple[Route, ...]]]:
    """Of the sessions that are up."""
    reports = {peer: report for peer, report in read_sessions(frr, sessions, {}).items() if report.is_up}
    listed = [each for each in sessions if (report := reports.get(each.peer_address)) and report.received <= MAX_LISTED]
    return reports, read_routes(frr, listed, "routes")
