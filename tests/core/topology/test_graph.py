"""A table keeps its graph, and reuses parts of it. It must come out as if it were drawn afresh."""

from random import Random

import pytest

from sonic_fabric_agent.core.gossip.table import Table
from sonic_fabric_agent.core.model.records import SwitchRecord
from sonic_fabric_agent.core.topology.graph import Graph

SWITCHES, RUNS = 7, 2
BOOTS = range(SWITCHES * RUNS)


def record(rng, boot, version):
    heard = tuple(other for other in BOOTS if other != boot and rng.random() < 0.6)
    return SwitchRecord(f"chassis{boot % SWITCHES}", boot, version, "", rng.random() < 0.3, neighbours=heard)


def facts(graph):
    paths = [graph.path(boot) for boot in BOOTS]
    return paths, graph.root, graph.layers, graph.neighbours, graph.boot_of


@pytest.mark.parametrize("seed", range(20))
def test_a_kept_graph_equals_a_fresh_one(seed):
    rng, table = Random(seed), Table()
    me = record(rng, 0, 0)
    for version in range(1, 300):
        draw = rng.random()
        if draw < 0.1:
            me = record(rng, 0, version)
        elif draw < 0.15:
            table.keep(lambda _: rng.random() < 0.8)
        elif draw < 0.2:
            table.set(me, 0)
        else:
            table.put(record(rng, rng.choice(BOOTS), version), 0)
        if rng.random() < 0.5:
            assert facts(table.graph(me)) == facts(Graph(0, table.by_boot | {0: me}, {}))
        assert table.hash == sum(each.boot * (2 * each.version + 1) for each in table.records.values()) % 2**64
