"""The routes that BGP must arrive at: every shortest path."""

from collections.abc import Collection, Iterable

from ...cabling.model import Cable


def next_hops(
    cables: Iterable[Cable], target: str, sharing_asn: Collection[str] = (), drained: Collection[str] = ()
) -> dict[str, frozenset[str] | None]:
    """For each switch that can reach the target, the ports it does so by.

    A path holds at most one of the switches that share an ASN, and may start or end at a drained one but not cross it.
    Where BGP's choice among equal paths decides whether a route gets through, the answer is None: either is right.
    """
    facing: dict[str, list[tuple[str, str]]] = {}  # for each switch, its neighbours and their ports towards it
    for cable in cables:
        facing.setdefault(cable.a.node, []).append((cable.b.node, cable.b.port))
        facing.setdefault(cable.b.node, []).append((cable.a.node, cable.a.port))

    hops: dict[str, frozenset[str] | None] = {target: frozenset()}
    frontier = {target: {target in sharing_asn}}  # whether the path that each announces may hold the shared ASN
    while frontier:
        offers: dict[str, list[tuple[str, str]]] = {}
        for switch, crossed in frontier.items():
            for neighbour, port in facing.get(switch, ()):
                if neighbour not in hops and not (neighbour in sharing_asn and crossed == {True}):
                    offers.setdefault(neighbour, []).append((switch, port))
        reached = {}
        for switch, ways in offers.items():
            crossed = set().union(*(frontier[via] for via, _ in ways))
            unsure = (switch in sharing_asn and True in crossed) or any(hops[via] is None for via, _ in ways)
            hops[switch] = None if unsure else frozenset(port for _, port in ways)
            reached[switch] = {True} if switch in sharing_asn else crossed
        frontier = {switch: crossed for switch, crossed in reached.items() if switch not in drained}
    del hops[target]
    return hops
