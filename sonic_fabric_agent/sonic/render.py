"""An intent as the CONFIG_DB rows that bgpcfgd and intfmgrd read. A renderer for frrcfgd would stand beside it."""

from dataclasses import dataclass

from ..core.addressing import bgp_peers, loopback_v6
from ..core.facts import Intent
from ..core.text import word
from .database import Row

RowId = tuple[str, str]
METADATA: RowId = ("DEVICE_METADATA", "localhost")
TRAFFIC_SHIFT: RowId = ("BGP_DEVICE_GLOBAL", "STATE")


@dataclass(frozen=True, slots=True)
class Wanted:
    fields: Row
    port: str | None = None  # None for a row of the whole switch


def render(intent: Intent) -> dict[RowId, Wanted]:
    rows = {("INTERFACE", port): Wanted({"ipv6_use_link_local_only": "enable"}, port) for port in intent.link_local}
    lease = intent.lease
    if lease is None:
        return rows
    rows[METADATA] = Wanted({"bgp_asn": str(lease.asn)})
    rows["LOOPBACK_INTERFACE", "Loopback0"] = Wanted({})
    rows["LOOPBACK_INTERFACE", f"Loopback0|{lease.loopback_v4}/32"] = Wanted({})
    if loopback := loopback_v6(lease):
        rows["LOOPBACK_INTERFACE", f"Loopback0|{loopback}/128"] = Wanted({})  # SONiC announces it as the whole /64
    # SONiC announces static routes but no connected ones, so this is what makes servers reachable.
    rows["STATIC_ROUTE", f"default|{lease.subnet_v4}"] = Wanted({"blackhole": "true"})
    if lease.late_ipv6:
        # At its own distance, beside the route to Loopback0 that SONiC adds for this prefix at BGP's next start.
        rows["STATIC_ROUTE", f"default|{lease.subnet_v6}"] = Wanted({"blackhole": "true", "distance": "200"})
    if intent.drained:
        rows[TRAFFIC_SHIFT] = Wanted({"tsa_enabled": "true"})
    for link in intent.links:
        rows.setdefault(("INTERFACE", link.port), Wanted({}, link.port))
        for address in link.addresses:
            rows["INTERFACE", f"{link.port}|{address}"] = Wanted({}, link.port)
        for ours, theirs in bgp_peers(link):
            peer = {
                "asn": str(link.peer_asn),
                "name": word(link.peer.name or link.peer.type),
                "local_addr": ours,
                "admin_status": "up",
                "keepalive": str(link.bgp_keepalive),
                "holdtime": str(link.bgp_holdtime),
            }
            rows["BGP_NEIGHBOR", theirs] = Wanted(peer, link.port)
    return rows
