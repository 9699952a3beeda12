"""The desired state as the rows that frrcfgd reads."""

from collections.abc import Iterator

from ...core.model.intent import BgpSession, DesiredState, Router
from ...core.model.policy import Range, range_of
from ...core.model.prefixes import prefix_length
from ...core.model.text import word
from ..db.interface import Row
from ..route_maps import (
    AS_PATHS,
    FROM_EDGE,
    FROM_EDGE_COMMUNITY,
    PREFIX,
    RETRY_MINUTES,
    Clause,
    Filters,
    PrefixList,
    filters_of,
)
from ..rows import DesiredRow, RowId

Rows = Iterator[tuple[RowId, Row]]

# Every session passes these maps. frrcfgd leaves FRR's rule on that an eBGP session without any gets no routes.
IMPORTS = {version: f"{PREFIX}import-{version}" for version in (4, 6)}
EXPORTS = {version: f"{PREFIX}export-{version}" for version in (4, 6)}
_SPARED, _DRAINED, _LAST = 20, 40, 100
DRAIN: RowId = ("ROUTE_MAP", f"{EXPORTS[4]}|{_DRAINED}")
GLOBALS: RowId = ("BGP_GLOBALS", "default")


def render(desired: DesiredState, router: Router) -> dict[RowId, DesiredRow]:
    rows = {row: DesiredRow(fields) for row, fields in (*_router(router), *_shared_maps(router, desired.drained))}
    used: dict[Filters, None] = {}
    for session in desired.sessions:
        key = f"default|{session.peer_address}"
        rows["BGP_NEIGHBOR", key] = DesiredRow(_neighbour(session), session.port)
        for version in session.versions:
            policy = session.policy
            filters = filters_of(policy, router, version, IMPORTS[version], EXPORTS[version]) if policy else None
            used |= {filters: None} if filters else {}
            fields = _family(session, version, filters)
            rows["BGP_NEIGHBOR_AF", f"{key}|ipv{version}_unicast"] = DesiredRow(fields, session.port)
    return rows | {row: DesiredRow(fields) for filters in used for row, fields in _filters(filters)}


def _router(router: Router) -> Rows:
    options = {"load_balance_mp_relax": "true", "log_nbr_state_changes": "true"}
    yield GLOBALS, {"local_asn": str(router.asn), "router_id": router.loopback_v4, **options}
    for prefix in router.prefixes:
        yield ("BGP_GLOBALS_AF_NETWORK", f"default|ipv{6 if ':' in prefix else 4}_unicast|{prefix}"), {}
    # FRR announces only what has a route, and these drop what is sent to an unused address.
    yield ("STATIC_ROUTE", f"default|{router.subnet_v4}"), {"blackhole": "true", "nexthop": "0.0.0.0"}
    if router.subnet_v6:
        yield ("STATIC_ROUTE", f"default|{router.subnet_v6}"), {"blackhole": "true", "nexthop": "::", "distance": "200"}


def _shared_maps(router: Router, drained: bool) -> Rows:
    """A drain does what SONiC's TSA does under bgpcfgd: it leaves the loopbacks."""
    for version, loopback in ((4, f"{router.loopback_v4}/32"), (6, router.subnet_v6)):
        # SONiC programs no link-local next hop unless it is told to.
        global_hop = {"set_ipv6_next_hop_prefer_global": "true"} if version == 6 else {}
        for name, more in ((IMPORTS[version], global_hop), (EXPORTS[version], {})):
            yield ("ROUTE_MAP_SET", name), {}
            yield ("ROUTE_MAP", f"{name}|{_LAST}"), {"route_operation": "permit", **more}
        if drained and loopback:
            yield from _clause(EXPORTS[version], _SPARED, Clause("permit", PrefixList(version, (range_of(loopback),))))
        if drained:
            yield from _clause(EXPORTS[version], _DRAINED, Clause("deny"))


def _neighbour(session: BgpSession) -> Row:
    return {
        **({"asn": str(session.peer_asn)} if session.peer_asn else {"peer_type": "external"}),
        "name": word(session.peer_name or session.peer_type),
        "admin_status": "down" if session.drained else "up",
        "keepalive": str(session.keepalive),
        "holdtime": str(session.holdtime),
        "conn_retry": "10",
        "bfd": str(session.bfd).lower(),
    }


def _family(session: BgpSession, version: int, filters: Filters | None) -> Row:
    inbound, outbound = (
        (filters.inbound.name, filters.outbound.name) if filters else (IMPORTS[version], EXPORTS[version])
    )
    fields = {"admin_status": "up", "route_map_in@": inbound, "route_map_out@": outbound}
    if filters and session.policy:
        fields["soft_reconfiguration_in"] = "true"  # so that FRR can say what it has refused
        if filters.default_if:
            fields |= {"send_default_route": "true", "default_rmap": filters.default_if.name}
        if limit := session.policy.max_prefixes:
            fields |= {"max_prefix_limit": str(limit), "max_prefix_warning_threshold": "75"}
            fields |= {"max_prefix_restart_interval": str(RETRY_MINUTES)}
    return fields


def _filters(filters: Filters) -> Rows:
    yield from ((("AS_PATH_SET", name), {"as_path_set_member@": pattern}) for name, pattern in AS_PATHS.items())
    members = {"set_type": "STANDARD", "match_action": "ANY", "community_member@": FROM_EDGE_COMMUNITY}
    yield ("COMMUNITY_SET", FROM_EDGE), members
    for route_map in filters:
        yield ("ROUTE_MAP_SET", route_map.name), {}
        for number, clause in route_map.numbered:
            yield from _clause(route_map.name, number, clause)


def _clause(name: str, number: int, clause: Clause) -> Rows:
    fields = {
        "route_operation": clause.action,
        "match_prefix_set": clause.prefixes.name if clause.prefixes else "",
        "match_as_path": clause.as_path or "",
        "match_community": FROM_EDGE * clause.only_from_edge,
        "set_community_inline@": f"{FROM_EDGE_COMMUNITY},additive" * clause.marks_edge,
        "call_route_map": clause.call or "",
    }
    yield ("ROUTE_MAP", f"{name}|{number}"), {field: value for field, value in fields.items() if value}
    if prefixes := clause.prefixes:
        yield ("PREFIX_SET", prefixes.name), {"mode": f"IPv{prefixes.version}"}
        for position, each in enumerate(prefixes.ranges, 1):
            yield ("PREFIX", f"{prefixes.name}|{position}|{each.prefix}|{_lengths(each)}"), {"action": "permit"}


def _lengths(each: Range) -> str:
    return "exact" if each.longest == prefix_length(each.prefix) else f"{each.shortest}..{each.longest}"
