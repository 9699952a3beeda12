"""The policy of each server and edge, and what FRR has made of their sessions."""

from collections.abc import Sequence

from ..model.addressing import bgp_peers
from ..model.observation import Route
from ..model.policy import Policy, edge_policy, scope_of, server_policy
from ..model.reasons import ReasonCode
from ..model.records import Link, PeerType, Reason, Scope
from ..model.site import PortRule
from .cycle import Cycle, PortContext

FILTERING_LEVEL = 2


def policies(cycle: Cycle) -> str:
    ledger, count = cycle.ledger, len(outward(cycle))
    if ledger and not cycle.outdated:
        cycle.remember(scope=scope_of(ledger) if ledger.level >= FILTERING_LEVEL else None)
    if count and cycle.local_state.scope is None:
        return "Routes from servers and edges are not filtered until `fabricctl upgrade finalize`."
    return f"The routes of {count} servers and edges are filtered."


def outward(cycle: Cycle) -> list[Link]:
    """The links on which it peers with a server or an edge router."""
    return [link for link in cycle.local_state.links if not link.to_switch and bgp_peers(link)]


def policy_of(cycle: Cycle, link: Link, scope: Scope | None) -> Policy | None:
    if scope is None or link.to_switch:
        return None
    groups = cycle.site.server_groups
    if link.peer.type is PeerType.EDGE:
        return edge_policy(cycle.rules.get(link.port, PortRule(link.port)), groups, scope)
    return server_policy(cycle.site.group(link.group), groups, scope)


def refused_routes(cycle: Cycle, link: Link) -> tuple[int, list[str]]:
    """How many of the peer's routes are refused, and some of them with why."""
    reports = [report for _, peer in bgp_peers(link) if (report := cycle.observed.sessions.get(peer))]
    if not any(report.refused for report in reports) or cycle.local_state.scope is None or link.to_switch:
        return 0, []
    routes = [route for report in reports for route in report.refused_routes]
    own = _not_passed_back(cycle, routes)
    named = [f"{prefix} {why}" for prefix, why in mistakes(cycle, link, own[:3])]
    return sum(report.refused for report in reports) - len(routes) + len(own), named


def mistakes(cycle: Cycle, link: Link, refused: Sequence[Route]) -> list[tuple[str, str]]:
    """Each prefix, with why it is refused."""
    policy, own = policy_of(cycle, link, cycle.local_state.scope), _not_passed_back(cycle, refused)
    return [(route.prefix, policy.objection(*route) or "is filtered") for route in own] if policy else []


def _not_passed_back(cycle: Cycle, routes: Sequence[Route]) -> list[Route]:
    """A peer on two switches may pass the fabric's own routes back, which is no mistake of its operator's."""
    ours = {str(lease.asn) for lease in cycle.ledger.leases.values()} if cycle.ledger and routes else set()
    return [route for route in routes if ours.isdisjoint(route.as_path)]


def session_trouble(cycle: Cycle, port: PortContext, link: Link) -> Reason | None:
    """What the peer does wrong, as far as FRR knows."""
    missing = {peer: report for peer in cycle.missing_sessions(link) if (report := cycle.observed.sessions.get(peer))}
    if any(report.is_over_limit for report in missing.values()):
        policy = policy_of(cycle, link, cycle.local_state.scope)
        return cycle.why(port, ReasonCode.PREFIX_LIMIT, limit=policy.max_prefixes if policy else "the allowed")
    if missing and link.peer.type is PeerType.EDGE:
        return None  # it is down, as a link between switches would be
    # A server need not run BGP, nor in both families.
    is_lost = link.had_session and not cycle.working(port)
    for peer, report in missing.items():
        if report.why and (report.was_rejected or is_lost):
            return cycle.why(port, ReasonCode.SERVER_BGP_DOWN, address=peer, why=report.why)
    count, named = refused_routes(cycle, link)
    routes = "; ".join(named) or "they are too many to list"
    return cycle.why(port, ReasonCode.ROUTES_REFUSED, count=count, routes=routes) if count else None
