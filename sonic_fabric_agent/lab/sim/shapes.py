"""Fabrics of several tiers, for the simulator."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from random import Random

from ...cabling.model import Cable, End, Node, Topology, default_macs
from ...cabling.ports import four_lane_ports

_HOSTS = "server", "router"


def cabled(cables: Iterable[tuple[str, str]], tops: Sequence[str], spare_ports: int = 2) -> Topology:
    """Nodes from the names in `cables`, each cable on the next free ports. Servers and routers go by their names."""
    used: dict[str, int] = dict.fromkeys(tops, 0)

    def next_end(name: str) -> End:
        used[name] = used.get(name, 0) + 1
        return End(name, f"eth{used[name]}" if name.startswith(_HOSTS) else f"Ethernet{4 * (used[name] - 1)}")

    laid = tuple(Cable(next_end(a), next_end(b)) for a, b in cables)
    nodes = {}
    for (name, count), mac in zip(used.items(), default_macs(), strict=False):
        server = name.startswith(_HOSTS)
        nodes[name] = Node(
            name, server, name in tops, mac, name, () if server else four_lane_ports(count + spare_ports), True
        )
    return Topology(nodes, laid)


def two_tiers(spines: int, leaves: int, spare_ports: int = 2) -> Topology:
    tops = [f"spine{i + 1}" for i in range(spines)]
    return cabled(((top, f"leaf{i + 1}") for top in tops for i in range(leaves)), tops, spare_ports)


def three_tiers(tops: int, pods: int, spines: int, leaves: int, spare_ports: int = 2, servers: int = 0) -> Topology:
    """A pod has `spines` and `leaves`, fully meshed. A spine is cabled to every top, and a leaf has `servers`."""
    names = [f"top{i + 1}" for i in range(tops)]
    cables = []
    for pod in range(pods):
        for spine in (f"spine{pod * spines + i + 1}" for i in range(spines)):
            cables += [(top, spine) for top in names]
            cables += [(spine, f"leaf{pod * leaves + i + 1}") for i in range(leaves)]
    cables += [(f"leaf{i // servers + 1}", f"server{i + 1}") for i in range(pods * leaves * servers)]
    return cabled(cables, names, spare_ports)


def with_managers(topology: Topology, rng: Random) -> Topology:
    """Half the fabrics have some switches that leave the factory with frrcfgd."""
    share = rng.choice((0, 0, 0.5, 1))
    nodes = {
        name: replace(node, bgp="frrcfgd") if rng.random() < share else node for name, node in topology.nodes.items()
    }
    return replace(topology, nodes=nodes)


def tier(name: str) -> int:
    """How far from the top a node of these fabrics is meant to be."""
    return ["top", "spine", "leaf", "server", "router"].index(name.rstrip("0123456789"))
