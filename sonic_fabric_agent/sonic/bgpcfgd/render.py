"""The desired state as the rows that bgpcfgd reads."""

from ...core.model.intent import BgpSession, DesiredState
from ...core.model.prefixes import halves
from ...core.model.text import word
from ..rows import METADATA, DesiredRow, RowId

TRAFFIC_SHIFT: RowId = ("BGP_DEVICE_GLOBAL", "STATE")


def render(desired: DesiredState) -> dict[RowId, DesiredRow]:
    router = desired.router
    if router is None:
        return {}
    rows = {METADATA: DesiredRow({"bgp_asn": str(router.asn)})}
    # SONiC announces static routes but no connected ones, so this is what makes servers reachable.
    rows |= _blackhole(router.subnet_v4)
    # orchagent programs no route to a loopback, so packets to the unused part of the /64 would follow a default route.
    for half in halves(router.subnet_v6) if router.subnet_v6 else ():
        # Up to 202411, the YANG model has `advertise` only for a key without a VRF, and `blackhole` only for one with.
        rows["STATIC_ROUTE", half] = DesiredRow({"ifname": "Null0", "nexthop": "::", "advertise": "false"})
    if router.late_ipv6 and router.subnet_v6:
        # At its next start, SONiC announces the whole /64 by a route to Loopback0. This stands beside that one.
        rows |= _blackhole(router.subnet_v6, distance="200")
    if desired.drained:
        rows[TRAFFIC_SHIFT] = DesiredRow({"tsa_enabled": "true"})
    return rows | {("BGP_NEIGHBOR", session.peer_address): _neighbour(session) for session in desired.sessions}


def _blackhole(prefix: str, **more: str) -> dict[RowId, DesiredRow]:
    # staticroutebfd and arp_update's template fail on a row without a next hop.
    fields = {"blackhole": "true", "nexthop": "::" if ":" in prefix else "0.0.0.0", **more}
    return {("STATIC_ROUTE", f"default|{prefix}"): DesiredRow(fields)}


def _neighbour(session: BgpSession) -> DesiredRow:
    fields = {
        "asn": str(session.peer_asn),
        "name": word(session.peer_name or session.peer_type),
        "local_addr": session.local_address,
        "admin_status": "down" if session.drained else "up",
        "keepalive": str(session.keepalive),
        "holdtime": str(session.holdtime),
    }
    return DesiredRow(fields, session.port)
