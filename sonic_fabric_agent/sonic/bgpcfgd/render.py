"""An intent as the CONFIG_DB rows that bgpcfgd and intfmgrd read. A renderer for frrcfgd would stand beside it."""

from ...core.model.addressing import bgp_peers, loopback_v6
from ...core.model.intent import DesiredState
from ...core.model.text import word
from ..rows import METADATA, TRAFFIC_SHIFT, DesiredRow, RowId


def render(desired: DesiredState) -> dict[RowId, DesiredRow]:
    rows = {
        ("INTERFACE", port): DesiredRow({"ipv6_use_link_local_only": "enable"}, port) for port in desired.link_local
    }
    lease = desired.lease
    if lease is None:
        return rows
    rows[METADATA] = DesiredRow({"bgp_asn": str(lease.asn)})
    rows["LOOPBACK_INTERFACE", "Loopback0"] = DesiredRow({})
    rows["LOOPBACK_INTERFACE", f"Loopback0|{lease.loopback_v4}/32"] = DesiredRow({})
    if loopback := loopback_v6(lease):
        rows["LOOPBACK_INTERFACE", f"Loopback0|{loopback}/128"] = DesiredRow({})  # SONiC announces it as the whole /64
    # SONiC announces static routes but no connected ones, so this is what makes servers reachable.
    rows["STATIC_ROUTE", f"default|{lease.subnet_v4}"] = DesiredRow({"blackhole": "true"})
    if lease.late_ipv6:
        # At its own distance, beside the route to Loopback0 that SONiC adds for this prefix at BGP's next start.
        rows["STATIC_ROUTE", f"default|{lease.subnet_v6}"] = DesiredRow({"blackhole": "true", "distance": "200"})
    if desired.drained:
        rows[TRAFFIC_SHIFT] = DesiredRow({"tsa_enabled": "true"})
    for link in desired.links:
        rows.setdefault(("INTERFACE", link.port), DesiredRow({}, link.port))
        for address in link.addresses:
            rows["INTERFACE", f"{link.port}|{address}"] = DesiredRow({}, link.port)
        for ours, theirs in bgp_peers(link):
            peer = {
                "asn": str(link.peer_asn),
                "name": word(link.peer.name or link.peer.type),
                "local_addr": ours,
                "admin_status": "up",
                "keepalive": str(link.bgp_keepalive),
                "holdtime": str(link.bgp_holdtime),
            }
            rows["BGP_NEIGHBOR", theirs] = DesiredRow(peer, link.port)
    return rows
