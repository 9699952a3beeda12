"""The filters of servers and edges, for which bgpcfgd has no table. They go through vtysh, and a restart loses them.

So the row of such a session is *closed*: it is shut down, and has an ASN that no router can have. That holds whatever
SONiC makes of it, `config bgp startup all` included. The agent attaches the filters, lifts the shutdown, and gives the
true ASN last.
"""

from collections.abc import Iterator, Sequence, Set

from ...core.model.addressing import AS_TRANS
from ...core.model.intent import BgpSession, Router
from ..frr_config import Statement
from ..route_maps import FIXED_LISTS, PREFIX, RETRY_MINUTES, Filters, filters_of, range_text
from ..sessions import peer_word

UNNUMBERED = f"{PREFIX}unnumbered"  # the description of a neighbour that has no row


def changes_for(
    router: Router | None, sessions: Sequence[BgpSession], running: Set[Statement], *, lift: bool, tidy: bool
) -> Iterator[Statement]:
    """In an order that is safe to break off anywhere. `lift` ends every shutdown, and `tidy` removes what is unused."""
    policies: list[Statement] = []
    if router and sessions:
        policies = list(dict.fromkeys(_policies(router, sessions)))
        yield from (statement for statement in policies if statement not in running)
        for session in sessions:
            yield from _session_changes(session, router, running, lift)
    if tidy:
        yield from _leftovers(running - {*policies}, {peer_word(session) for session in sessions})


def can_be_set_up(session: BgpSession, router: Router, running: Set[Statement]) -> bool:
    """bgpcfgd enters the peer group after the shutdown, so by then it has done."""
    bgp, group = f"router bgp {router.asn}", f"neighbor {peer_word(session)} peer-group PEER_V{session.versions[0]}"
    return (Statement((), bgp) if session.is_unnumbered else Statement((bgp,), group)) in running


def _filters(session: BgpSession, router: Router, version: int) -> Filters:
    assert session.policy
    return filters_of(session.policy, router, version, f"FROM_BGP_PEER_V{version}", f"TO_BGP_PEER_V{version}")


def _policies(router: Router, sessions: Sequence[BgpSession]) -> Iterator[Statement]:
    yield from (Statement((), line) for line in FIXED_LISTS)
    filters = dict.fromkeys(_filters(session, router, version) for session in sessions for version in session.versions)
    for route_map in (route_map for each in filters for route_map in each):
        for prefixes in route_map.lists:
            for number, each in enumerate(prefixes.ranges, 1):
                line = f"{prefixes.family} prefix-list {prefixes.name} seq {number} permit {range_text(each)}"
                yield Statement((), line)
        for number, clause in route_map.numbered:
            yield Statement((), head := f"route-map {route_map.name} {clause.action} {number}")
            yield from (Statement((head,), line) for line in clause.lines())


def _session_changes(session: BgpSession, router: Router, running: Set[Statement], lift: bool) -> Iterator[Statement]:
    assert session.policy
    bgp, peer, limit = f"router bgp {router.asn}", peer_word(session), session.policy.max_prefixes

    def says(words: str, *family: str) -> Statement:
        return Statement((bgp, *family), f"neighbor {peer} {words}")

    def asn(value: int | None) -> Statement:
        return says(f"{'interface ' * session.is_unnumbered}remote-as {value or 'external'}")

    exists = any(each.context == (bgp,) and each.line.startswith(f"neighbor {peer} ") for each in running)
    is_closed, is_shut = asn(AS_TRANS) in running or not exists, says("shutdown") in running or not exists
    wanted = []
    if session.is_unnumbered:
        wanted += [] if exists else [asn(AS_TRANS), says("shutdown")]
        wanted += [says(f"description {UNNUMBERED}"), says("timers connect 10")]
        wanted += [says(f"timers {session.keepalive:d} {session.holdtime:d}")]
    for version in session.versions:
        family, filters = f"address-family ipv{version} unicast", _filters(session, router, version)
        settings = [f"route-map {filters.inbound.name} in", f"route-map {filters.outbound.name} out"]
        settings += [f"default-originate route-map {filters.default_if.name}"] if filters.default_if else []
        settings += [f"maximum-prefix {limit:d} restart {RETRY_MINUTES}"] if limit else []
        settings += ["soft-reconfiguration inbound", "activate"] if session.is_unnumbered else []
        wanted += [says(words, family) for words in settings]
        for words in ("maximum-prefix", "default-originate"):
            start = says(words, family)
            has_it = any(each.context == start.context and each.line.startswith(start.line) for each in running)
            if has_it and not any(each.startswith(words) for each in settings):
                wanted.append(Statement(start.context, f"no {start.line}"))
    if session.drained:
        wanted += [says("shutdown"), asn(AS_TRANS)]
    else:  # a session that is open and shut was shut by an operator
        wanted += [Statement((bgp,), f"no neighbor {peer} shutdown")] if is_shut and (is_closed or lift) else []
        wanted += [asn(session.peer_asn)]
    return (statement for statement in wanted if statement not in running)


def _leftovers(unwanted: Set[Statement], peers: Set[str]) -> Iterator[Statement]:
    lines = sorted(unwanted)
    for context, line in lines:
        if line.endswith(f" description {UNNUMBERED}") and (peer := line.split()[1]) not in peers:
            yield Statement(context, f"no neighbor {peer}")
    for context, line in lines:
        if len(context) == 1 and context[0].startswith(f"route-map {PREFIX}") and (((), context[0]) not in unwanted):
            yield Statement(context, f"no {line}")
    # The maps go first: one whose list is missing lets more through.
    for kind in ("route-map", "ip prefix-list", "ipv6 prefix-list"):
        yield from (Statement((), f"no {line}") for at, line in lines if not at and line.startswith(f"{kind} {PREFIX}"))
    for kind in ("bgp as-path access-list", "bgp community-list standard"):
        names = {line.split()[3] for at, line in lines if not at and line.startswith(f"{kind} {PREFIX}")}
        yield from (Statement((), f"no {kind} {name}") for name in sorted(names) if not peers)
