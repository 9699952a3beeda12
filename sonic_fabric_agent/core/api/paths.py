"""Questions about routes and paths. They are answered on demand, since gossip carries no routes.

`make stubs` writes these to `proto/admin.proto`. Fields are numbered in order, so add a new one last.
"""

from dataclasses import dataclass
from enum import StrEnum

from ..model.records import PeerType, Reason
from ..model.text import some
from ..model.types import Counter
from .views import Finding


@dataclass(frozen=True)
class GetRoutes:
    """What servers and edges announce."""

    name: str = ""  # only that server's or edge router's, or those on that switch or SWITCH:PORT
    address: str = ""  # only the routes that hold it


@dataclass(frozen=True)
class RefusedRoute:
    prefix: str
    why: str


@dataclass(frozen=True)
class PeerRoutes:
    """What one server or edge router announces on one port."""

    name: str | None
    type: PeerType
    switch: str
    chassis_id: str
    port: str
    group: str | None
    sessions: int  # those that are established
    accepted: tuple[str, ...]
    refused: tuple[RefusedRoute, ...]
    unlisted: int  # routes that are too many to list


def announcing(peer: PeerRoutes) -> str:
    """As the end of a sentence about it."""
    if not peer.sessions:
        return "has no BGP session"
    parts = [some([*peer.accepted]), f"{peer.unlisted} routes that are not listed" * bool(peer.unlisted)]
    parts += [f"{some([each.prefix for each in peer.refused])}, which is refused"] if peer.refused else []
    return f"announces {', and '.join(filter(None, parts)) or 'nothing'}"


@dataclass(frozen=True)
class GroupRange:
    group: str
    range: str


@dataclass(frozen=True)
class Routes:
    peers: tuple[PeerRoutes, ...]
    unanswered: tuple[str, ...] = ()  # why, for each switch that could not be asked
    ranges: tuple[GroupRange, ...] = ()  # those of server groups that hold the address


@dataclass(frozen=True)
class Trace:
    """Each end is a switch, a server, an edge router or an address."""

    source: str
    target: str
    ipv6: bool = False  # where neither is an address


class Outcome(StrEnum):
    FORWARDS = "forwards"
    DELIVERS = "delivers"
    EXITS = "exits"  # to an edge router, or by an interface that is not the agent's
    BROKEN = "broken"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class NextHop:
    port: str
    name: str
    reason: Reason | None = None  # what is wrong with its link


@dataclass(frozen=True)
class Hop:
    switch: str
    layer: int | None
    distance: int  # in hops from the first
    outcome: Outcome
    prefix: str | None = None
    next_hops: tuple[NextHop, ...] = ()
    reason: Reason | None = None


@dataclass(frozen=True)
class Way:
    """Every path in one direction, to one address."""

    source: str
    target: str
    address: str
    hops: tuple[Hop, ...]


@dataclass(frozen=True)
class TraceView:
    passed: bool  # no path is broken, and in each way one is seen to arrive
    ways: tuple[Way, ...]
    problems: tuple[Finding, ...]


@dataclass(frozen=True)
class WhatIf:
    parts: tuple[str, ...]  # each a switch, or SWITCH:PORT


@dataclass(frozen=True)
class Capacity:
    """The working uplinks of a switch or a server, or the links to the outside."""

    name: str
    links_before: int
    links_after: int
    mbps_before: Counter
    mbps_after: Counter


@dataclass(frozen=True)
class WhatIfView:
    cut_off: tuple[str, ...]
    reduced: tuple[Capacity, ...]


@dataclass(frozen=True)
class GetAdvice:
    pass


@dataclass(frozen=True)
class Advice:
    advice: tuple[Finding, ...]


# Only between agents


@dataclass(frozen=True)
class GetOwnRoutes:
    ports: tuple[str, ...]
    address: str


@dataclass(frozen=True)
class LookUp:
    address: str


@dataclass(frozen=True)
class Forwarding:
    """What one switch does with a packet."""

    prefix: str | None = None  # of the route that it takes
    ports: tuple[str, ...] = ()  # none if it is dropped
    is_local: bool = False
    is_in_asic: bool | None = None
