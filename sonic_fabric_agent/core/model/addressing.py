"""The arithmetic of subnets, link addresses, loopbacks and ASNs."""

from collections.abc import Iterable
from functools import lru_cache
from random import Random

from netaddr import IPAddress

from .prefixes import host, network_of, span
from .records import Lease, Link, PeerType
from .types import slot_of

# Also the ASN that top spines share. No loopback whose low 24 bits are zero is ever leased.
ASN_BASE = 4_200_000_000
AS_TRANS = 23456  # no router may have it (RFC 6793). On the link of a server group, it stands for any ASN
_LINKS_V6 = 0x10000  # where a /64's links begin, clear of its loopback


def asn_of(loopback_v4: str) -> int:
    return ASN_BASE + (span(loopback_v4)[0] & 0xFFFFFF)


def subnet_length(ports: Iterable[tuple[int, int]]) -> int:
    """The prefix length that holds a /30 for every slot, given (slot, lanes) pairs. Any breakout fits too."""
    slots = max(slot + lanes for slot, lanes in ports)
    return 32 - (4 * slots - 1).bit_length()


def loopback_v6(lease: Lease) -> str | None:
    return _address(lease.subnet_v6, 1) if lease.subnet_v6 else None


def link_addresses(upper: Lease, upper_port: str, *, upper_end: bool) -> tuple[str | None, str | None]:
    """One end's IPv4 and IPv6 address on the link from `upper_port`; None if the subnet has no such slot."""
    slot = slot_of(upper_port)
    first, last = span(upper.subnet_v4)
    if slot is None or first + 4 * slot + 3 > last:
        return None, None
    offset = 4 * slot + (1 if upper_end else 2)
    v6 = f"{_address(upper.subnet_v6, _LINKS_V6 + offset)}/126" if upper.subnet_v6 else None
    return f"{_address(upper.subnet_v4, offset)}/30", v6


@lru_cache(maxsize=65536)
def far_address(address: str) -> str:
    """The other host of a /30 or /126, without a length."""
    ip = network_of(address).ip
    return str(IPAddress(int(ip) ^ 3, ip.version))


def bgp_peers(link: Link) -> list[tuple[str, str]]:
    """Our address and the peer's, for each of the link's BGP sessions. An unnumbered one has its port for both."""
    if link.unnumbered:
        return [(link.port, link.port)]
    ends = ((link.address_v4, link.edge_peer_v4), (link.address_v6, link.edge_peer_v6)) if link.peer_asn else ()
    return [(host(ours), declared or far_address(ours)) for ours, declared in ends if ours]


def far_addresses(link: Link) -> list[str]:
    """Its neighbour's, without a length. An edge router's are declared, and need not lie in a /30."""
    is_edge = link.peer.type is PeerType.EDGE
    return [peer for _, peer in bgp_peers(link)] if is_edge else [far_address(each) for each in link.addresses]


def expected_asn(link: Link) -> int | None:
    """None for any."""
    return None if link.group and link.peer_asn == AS_TRANS else link.peer_asn


def asn_text(link: Link) -> str:
    return f"AS{link.peer_asn}" if expected_asn(link) else "any ASN"


def draw_pool_v6(rng: Random) -> str:
    """A unique-local /48 (RFC 4193)."""
    return f"{IPAddress(0xFD << 120 | rng.getrandbits(40) << 80, 6)}/48"


@lru_cache(maxsize=65536)
def _address(prefix: str, offset: int) -> str:
    return str(IPAddress(span(prefix)[0] + offset, 6 if ":" in prefix else 4))
