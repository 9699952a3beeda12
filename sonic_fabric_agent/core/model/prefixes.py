"""Addresses and prefixes of either family, as text."""

from functools import lru_cache

from netaddr import AddrFormatError, IPNetwork


def prefix_length(prefix: str) -> int:
    return int(prefix.partition("/")[2])


def host(address: str) -> str:
    return address.partition("/")[0]


def network_of(prefix: str) -> IPNetwork:
    # Without a version netaddr tries IPv4 first, and its error keeps every caller's frame until a garbage collection.
    return IPNetwork(prefix, version=6 if ":" in prefix else 4)


@lru_cache(maxsize=65536)
def span(prefix: str) -> tuple[int, int]:
    """The first and last address of a prefix, or of a single address."""
    network = network_of(prefix)
    return network.first, network.last


@lru_cache(maxsize=65536)
def is_prefix(text: str) -> bool:
    """Whether `span` can read it. Keys in SONiC's tables may be any text."""
    try:
        return bool(span(text))
    except (AddrFormatError, ValueError):
        return False


def contains(outer: str, inner: str) -> bool:
    return overlap(outer, inner) and span(outer)[0] <= span(inner)[0] and span(inner)[1] <= span(outer)[1]


def halves(prefix: str) -> tuple[str, ...]:
    network = network_of(prefix)
    return tuple(map(str, network.subnet(network.prefixlen + 1)))


def overlap(one: str, other: str) -> bool:
    (first, last), (other_first, other_last) = span(one), span(other)
    return (":" in one) == (":" in other) and first <= other_last and other_first <= last
