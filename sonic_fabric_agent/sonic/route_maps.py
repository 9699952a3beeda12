"""Policies as FRR's route maps, whichever manager brings them there.

Every list and map is named by its content. So none is ever edited while a session uses it: a new one is made whole,
and the session moves to it in one step.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from hashlib import sha256

from ..core.model.intent import Router
from ..core.model.policy import Policy, Range, within
from ..core.model.prefixes import prefix_length

PREFIX = "fabric-agent-"  # SONiC's TSA would rewrite a map with V4 or V6 in its name
OWN_ROUTES, ANY_ROUTE = f"{PREFIX}own-routes", f"{PREFIX}any-route"
AS_PATHS = {OWN_ROUTES: r"^([0-9]+)(_\1)*$", ANY_ROUTE: ".*"}  # the first is one ASN, however often
FROM_EDGE, FROM_EDGE_COMMUNITY = f"{PREFIX}from-edge", "64512:17179"
FIXED_LISTS = (
    f"bgp community-list standard {FROM_EDGE} permit {FROM_EDGE_COMMUNITY}",
    *(f"bgp as-path access-list {name} permit {pattern}" for name, pattern in AS_PATHS.items()),
)
RETRY_MINUTES = 1  # for a session that has passed its limit. FRR has nothing shorter


@dataclass(frozen=True)
class PrefixList:
    version: int
    ranges: tuple[Range, ...]

    @cached_property
    def name(self) -> str:
        return _name(self.version, *map(tuple, self.ranges))

    @property
    def family(self) -> str:
        return "ip" if self.version == 4 else "ipv6"


@dataclass(frozen=True)
class Clause:
    action: str
    prefixes: PrefixList | None = None
    as_path: str | None = None
    only_from_edge: bool = False
    marks_edge: bool = False
    call: str | None = None  # a map that has the last word

    def lines(self) -> Iterator[str]:
        if self.prefixes:
            yield f"match {self.prefixes.family} address prefix-list {self.prefixes.name}"
        yield from [f"match as-path {self.as_path}"] if self.as_path else []
        yield from [f"match community {FROM_EDGE}"] * self.only_from_edge
        yield from [f"set community {FROM_EDGE_COMMUNITY} additive"] * self.marks_edge
        yield from [f"call {self.call}"] if self.call else []


@dataclass(frozen=True)
class RouteMap:
    clauses: tuple[Clause, ...]

    @cached_property
    def name(self) -> str:
        return _name(*((clause.action, *clause.lines()) for clause in self.clauses))

    @property
    def numbered(self) -> Iterator[tuple[int, Clause]]:
        return ((10 * number, clause) for number, clause in enumerate(self.clauses, 1))

    @property
    def lists(self) -> list[PrefixList]:
        return [clause.prefixes for clause in self.clauses if clause.prefixes]


@dataclass(frozen=True)
class Filters:
    """Of one session and family."""

    inbound: RouteMap
    outbound: RouteMap
    default_if: RouteMap | None  # a default route is sent while any route passes this

    def __iter__(self) -> Iterator[RouteMap]:
        return filter(None, (self.inbound, self.outbound, self.default_if))


@lru_cache(maxsize=256)
def filters_of(policy: Policy, router: Router, version: int, imports: str, exports: str) -> Filters:
    """`imports` and `exports` name the maps that every session of the switch passes. A drain is in the latter."""

    is_edge, refused = policy.is_edge, (each for _, ranges in policy.refuse for each in ranges)
    taking = Clause("permit", as_path=None if is_edge else OWN_ROUTES, marks_edge=is_edge, call=imports)
    # A missing list matches nothing. frrcfgd loses the fixed ones together, and an edge must then hear nothing.
    deny, sending = Clause("deny"), Clause("permit", as_path=ANY_ROUTE if is_edge else None, call=exports)
    inbound = *_matching(refused, version, deny), *_matching(policy.accept, version, taking)
    outbound = *[Clause("deny", only_from_edge=True)] * is_edge, *_matching(policy.send, version, sending)
    # Only a route of another switch passes this, and none does in a drain. So a server is never drawn to a dead end.
    default_if = *_matching(map(within, router.prefixes), version, deny), *_matching(policy.fabric, version, sending)
    maps = [RouteMap((*clauses, deny)) for clauses in (inbound, outbound, default_if)]
    return Filters(maps[0], maps[1], None if is_edge else maps[2])


def _matching(ranges: Iterable[Range], version: int, clause: Clause) -> Iterator[Clause]:
    """The clause, for the routes that the ranges hold. Those that are too short for all later ranges are denied.

    No list has a `ge`, since frrcfgd's template compares lengths as text, and would drop it at a start.
    """
    ours = [each for each in dict.fromkeys(ranges) if each.version == version]
    if whole := tuple(each for each in ours if each.shortest == prefix_length(each.prefix)):
        yield replace(clause, prefixes=PrefixList(version, whole))
    for prefix, shortest, longest in sorted(
        (each for each in ours if each not in whole), key=lambda each: each.shortest
    ):
        length = prefix_length(prefix)
        yield Clause("deny", PrefixList(version, (Range(prefix, length, shortest - 1),)))
        yield replace(clause, prefixes=PrefixList(version, (Range(prefix, length, longest),)))


def range_text(each: Range) -> str:
    """As FRR prints it."""
    return each.prefix if each.longest == prefix_length(each.prefix) else f"{each.prefix} le {each.longest}"


def _name(*content: object) -> str:
    return PREFIX + sha256(repr(content).encode()).hexdigest()[:12]
