"""Who can reach whom in a simulated fabric, going by rows, cables and BGP alone."""

from collections.abc import Set
from itertools import combinations

from ...cabling.model import End
from .shapes import tier
from .world import World

OUTSIDE = "the outside"


def reachable_pairs(world: World, without: Set[str] = frozenset()) -> set[frozenset[str]]:
    """Among the leaves, the servers that run BGP, and the outside."""
    peers = {
        name: {
            OUTSIDE if far.node in world.gateways else far.node
            for end in (End(name, port) for port in world.cabled_ports(name))
            for far in world.far_ends(end)
            if world.sessions(end)
        }
        for name, switch in world.switches.items()
        if switch.powered and not switch.is_shifted and name not in without
    }
    pairs: set[frozenset[str]] = set()
    unplaced = set(peers)
    while unplaced:
        component, found = set[str](), {unplaced.pop()}
        while found:
            component |= found
            found = {far for name in found for far in peers[name] if far in peers} - component
        unplaced -= component
        hosts = {far for name in component for far in peers[name] if far not in world.switches}
        pairs |= set(map(frozenset, combinations(hosts | {name for name in component if is_leaf(name)}, 2)))
    return pairs


def cut_off(world: World, clients: set[str], *, this_moment: bool = False) -> list[str]:
    """The pairs of these that cannot reach each other once FRR has followed the rows, or else at this very moment."""
    returning = {name for name, switch in world.switches.items() if this_moment and switch.is_returning}
    pairs, clients = reachable_pairs(world, returning), clients - returning
    return [f"{a} from {b}" for a, b in combinations(sorted(clients), 2) if frozenset((a, b)) not in pairs]


def is_leaf(name: str) -> bool:
    return tier(name) == tier("leaf")
