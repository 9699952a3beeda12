"""The desired state as the rows that bgpcfgd reads."""

from ...core.model.intent import BgpSession, DesiredState
from ...core.model.text import word
from ..rows import METADATA, DesiredRow, RowId

TRAFFIC_SHIFT: RowId = ("BGP_DEVICE_GLOBAL", "STATE")


def render(desired: DesiredState) -> dict[RowId, DesiredRow]:
    router = desired.router
    if router is None:
        return {}
    rows = {METADATA: DesiredRow({"bgp_asn": str(router.asn)})}
    # SONiC announces static routes but no connected ones, so this is what makes servers reachable.
    rows["STATIC_ROUTE", f"default|{router.subnet_v4}"] = DesiredRow({"blackhole": "true"})
    if router.late_ipv6:
        # At its next start, SONiC announces the whole /64 by a route to Loopback0. This stands beside that one.
        rows["STATIC_ROUTE", f"default|{router.subnet_v6}"] = DesiredRow({"blackhole": "true", "distance": "200"})
    if desired.drained:
        rows[TRAFFIC_SHIFT] = DesiredRow({"tsa_enabled": "true"})
    return rows | {("BGP_NEIGHBOR", session.peer_address): _neighbour(session) for session in desired.sessions}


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
