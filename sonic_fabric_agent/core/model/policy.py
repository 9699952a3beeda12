"""What a server or an edge router may announce, and what it is sent."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

from .entries import LedgerPosition
from .ledger import Ledger
from .prefixes import contains, prefix_length
from .records import Lease, Scope
from .site import PortRule, Send, ServerGroup
from .types import DEFAULT_ROUTES

MAX_PREFIXES = 1000  # for each server and family, unless its group says otherwise


class Range(NamedTuple):
    """The routes inside a prefix that have certain lengths."""

    prefix: str
    shortest: int
    longest: int

    @property
    def version(self) -> int:
        return 6 if ":" in self.prefix else 4

    def holds(self, route: str) -> bool:
        return contains(self.prefix, route) and self.shortest <= prefix_length(route) <= self.longest


def within(prefix: str) -> Range:
    return Range(prefix, prefix_length(prefix), 128 if ":" in prefix else 32)


def range_of(text: str) -> Range:
    """From a declaration such as "10.244.0.0/16 le 26"."""
    prefix, *words = text.split()
    limits, (_, length, longest) = dict(zip(words[::2], map(int, words[1::2]), strict=True)), within(prefix)
    return Range(prefix, limits.get("ge", length), limits.get("le", longest if limits else length))


DEFAULTS = tuple(map(range_of, DEFAULT_ROUTES))
EVERYTHING = tuple(map(within, DEFAULT_ROUTES))


@dataclass(frozen=True)
class Policy:
    """Of one port. A route is taken if `accept` holds it and none of `refuse` does."""

    is_edge: bool  # its routes are sent to no other edge. A server must originate its routes, and gets a default route
    refuse: tuple[tuple[str, tuple[Range, ...]], ...]  # each with why
    accept: tuple[Range, ...]
    max_prefixes: int | None
    send: tuple[Range, ...]
    fabric: tuple[Range, ...]

    def objection(self, route: str, as_path: Sequence[str]) -> str | None:
        """Why the route is refused, as the end of a sentence that begins with it."""
        if why := next((why for why, ranges in self.refuse if any(each.holds(route) for each in ranges)), None):
            return why
        if not any(each.holds(route) for each in self.accept):
            return "is outside what it may announce"
        return None if self.is_edge or len(set(as_path)) <= 1 else "is not its own"


_scopes = WeakKeyDictionary[Ledger, tuple[LedgerPosition, Scope]]()


def scope_of(ledger: Ledger) -> Scope:
    if ledger not in _scopes or _scopes[ledger][0] != ledger.position:
        _scopes[ledger] = ledger.position, _scope(ledger)
    return _scopes[ledger][1]


def _scope(ledger: Ledger) -> Scope:
    pools = tuple(dict.fromkeys(ledger.settings.pools))
    outside = {prefix for lease in ledger.taken() for prefix in _outside(pools, lease)}
    return Scope((*pools, *sorted(outside)), ledger.settings.server_asn is not None)


@lru_cache(maxsize=256)
def server_policy(group: ServerGroup | None, groups: tuple[ServerGroup, ...], scope: Scope) -> Policy:
    """With no group, the server peers by `server_asn`, and may have whatever is nobody else's."""
    refuse = ("is a default route", DEFAULTS), ("lies in the fabric's addresses", _fabric(scope))
    if group is None:
        taken = "belongs to a server group", _owned(groups)
        return Policy(False, (*refuse, taken), EVERYTHING, MAX_PREFIXES, EVERYTHING, _fabric(scope))
    send = EVERYTHING if group.send is Send.ALL else DEFAULTS
    return Policy(False, refuse, _ranges(group.accept), group.max_prefixes or MAX_PREFIXES, send, _fabric(scope))


@lru_cache(maxsize=256)
def edge_policy(rule: PortRule, groups: tuple[ServerGroup, ...], scope: Scope) -> Policy:
    refuse = ("lies in the fabric's addresses", _fabric(scope)), ("belongs to a server group", _owned(groups))
    inside = *_fabric(scope), *(each for group in groups for each in _ranges(group.accept))
    send = _ranges(rule.announce) or (EVERYTHING if scope.has_server_asn else tuple(dict.fromkeys(inside)))
    return Policy(True, refuse, accepted_from(rule), rule.max_prefixes, send, _fabric(scope))


def accepted_from(edge: PortRule) -> tuple[Range, ...]:
    return _ranges(edge.accept) or EVERYTHING


def _fabric(scope: Scope) -> tuple[Range, ...]:
    return tuple(map(within, scope.prefixes))


def _ranges(texts: Iterable[str]) -> tuple[Range, ...]:
    return tuple(dict.fromkeys(map(range_of, texts)))


def _owned(groups: Iterable[ServerGroup]) -> tuple[Range, ...]:
    """A group that accepts everything owns nothing, or no edge could announce anything."""
    prefixes = (each.prefix for group in groups for each in _ranges(group.accept))
    return tuple(dict.fromkeys(within(prefix) for prefix in prefixes if prefix not in DEFAULT_ROUTES))


@lru_cache(maxsize=16384)
def _outside(pools: tuple[str, ...], lease: Lease) -> list[str]:
    prefixes = filter(None, (f"{lease.loopback_v4}/32", lease.subnet_v4, lease.subnet_v6))
    return [prefix for prefix in prefixes if not any(contains(pool, prefix) for pool in pools)]
