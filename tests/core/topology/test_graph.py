"""A table keeps its graph, and reuses parts of it. It must come out as if it were drawn afresh."""

from dataclasses import replace
from random import Random

import pytest

from sonic_fabric_agent.core.gossip.table import Table
from sonic_fabric_agent.core.model.probes import FAULTS
from sonic_fabric_agent.core.model.records import Link, Peer, PeerType, PortRecord, PortState, SwitchRecord
from sonic_fabric_agent.core.topology.graph import Graph
from sonic_fabric_agent.core.topology.layers import layers_of

SWITCHES, RUNS = 7, 2
BOOTS = range(SWITCHES * RUNS)


def uplinks(rng):
    peers = (Peer(PeerType.SWITCH, chassis_id=f"chassis{rng.randrange(SWITCHES)}") for _ in range(rng.randrange(3)))
    links = (Link("Ethernet0", peer, uplink_layer=rng.randrange(2)) for peer in peers)
    probing = min(FAULTS) if rng.random() < 0.1 else None
    return tuple(PortRecord(link.port, 4, PortState.UP, link=link, probing=probing) for link in links)


def record(rng, boot, version):
    heard = tuple(other for other in BOOTS if other != boot and rng.random() < 0.6)
    flags = rng.random() < 0.2, rng.random() < 0.1
    chassis_id = f"chassis{boot % SWITCHES}"
    return SwitchRecord(chassis_id, boot, version, "", *flags, neighbours=heard, listed=uplinks(rng), level=2)


def layers_by_every_record(graph, records):
    streams = {
        boot: frozenset(far for far in records[boot].hears if far in records and boot in records[far].hears)
        for boot in records
        if boot in graph
    }
    return layers_of([records[boot] for boot in streams], graph.boot_of, streams)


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
        elif draw < 0.3 or not table.by_boot:
            table.put(record(rng, rng.choice(BOOTS), version), 0)
        else:
            old = rng.choice(list(table.by_boot.values()))
            new = record(rng, old.boot, version) if draw < 0.6 else replace(old, version=version, listed=uplinks(rng))
            table.put(new, 0)
        if rng.random() < 0.5:
            graph, records = table.graph(me), table.by_boot | {0: me}
            assert facts(graph) == facts(Graph(0, records))
            assert graph.layers == layers_by_every_record(graph, records)
        assert table.versions == {boot: each.version for boot, each in table.by_boot.items()}
        assert table.hash == sum(each.boot * (2 * each.version + 1) for each in table.records.values()) % 2**64
