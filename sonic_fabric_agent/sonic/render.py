"""An intent as the CONFIG_DB rows that bgpcfgd and intfmgrd read. A renderer for frrcfgd would stand beside it."""

from dataclasses import dataclass

from ..core.addressing import far_address, host, loopback_v6
from ..core.facts import Intent
from ..core.model import PeerType
from ..core.text import word
from .database import Row

RowId = tuple[str, str]
METADATA: RowId = ("DEVICE_METADATA", "localhost")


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
    for link in intent.links:
        rows.setdefault(("INTERFACE", link.port), Wanted({}, link.port))
        for address in link.addresses:
            rows["INTERFACE", f"{link.port}|{address}"] = Wanted({}, link.port)
            if link.peer.type is not PeerType.SERVER:
                peer = {
                    "asn": str(link.peer_asn),
                    "name": word(link.peer.name or ""),
                    "local_addr": host(address),
                    "admin_status": "up",
                    "keepalive": str(lease.bgp_keepalive),
                    "holdtime": str(lease.bgp_holdtime),
                }
                rows["BGP_NEIGHBOR", far_address(address)] = Wanted(peer, link.port)
    return rows
