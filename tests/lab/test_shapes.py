"""Fabrics of other shapes, each from the factory."""

from dataclasses import replace
from itertools import permutations

import pytest

from sonic_fabric_agent.cabling.containerlab import read_containerlab
from sonic_fabric_agent.cabling.model import leaf_spine
from sonic_fabric_agent.lab.checks.ping import ping_all

from .helpers import (
    CONFIG_DB,
    EXAMPLES,
    TIMEOUT,
    addresses,
    bgp_starts,
    converged,
    established,
    new_lab,
    reaches,
    rows,
    topology_of,
    ways,
)

pytestmark = pytest.mark.lab

SPINE = {"labels": {"fabric.top-spine": True}}


def assert_servers_reach_each_other(lab):
    for source, target in permutations([name for name, node in lab.nodes.items() if node.server], 2):
        v4, v6 = lab.kernel(target).addresses["eth1"]
        assert reaches(lab, source, v4.ip) and reaches(lab, source, v6.ip)


def is_upper_end(lab, switch, port):
    return [ours.ip == ours.network[1] for ours in lab.kernel(switch).addresses[port]] == [True, True]


def test_three_tiers():
    with converged(read_containerlab(EXAMPLES / "three-tiers.clab.yml")) as lab:
        # The file lists the upper end of each cable first.
        assert all(is_upper_end(lab, cable.a.node, cable.a.port) for cable in lab.cables())
        assert ways(lab, "a-leaf1", "b-leaf1") == ways(lab, "a-spine1", "b-leaf1") == {"Ethernet0", "Ethernet4"}
        assert ways(lab, "top1", "b-leaf1") == {"Ethernet8", "Ethernet12"}
        assert_servers_reach_each_other(lab)
        assert ping_all(lab).clean


def test_one_spine_with_parallel_links_and_a_port_file(tmp_path):
    (tmp_path / "ports.ini").write_text("# name lanes alias\nEthernet1 9 a\nEthernet2 4 b\nEthernet3 7 c\n")
    nodes = {"spine": {"labels": SPINE["labels"] | {"fabric.ports": "ports.ini"}}, "leaf1": {}, "leaf2": {}}
    links = ["spine:eth1 leaf1:eth1", "spine:eth2 leaf1:eth2", "spine:eth3 leaf2:eth1"]
    with converged(topology_of(tmp_path, nodes, links)) as lab:
        assert len(established(lab, "spine")) == 6
        assert ways(lab, "leaf1", "leaf2") == {"Ethernet0", "Ethernet4"}
        assert ways(lab, "spine", "leaf1") == {"Ethernet1", "Ethernet2"}
        assert addresses(lab, "leaf1", "Ethernet0") != addresses(lab, "leaf1", "Ethernet4")
        assert ping_all(lab).clean


def test_a_leaf_and_a_spine_join_without_touching_other_rows():
    whole = leaf_spine(3, 3)
    nodes = {name: replace(node, powered=not name.endswith("3")) for name, node in whole.nodes.items()}
    with converged(replace(whole, nodes=nodes)) as lab:
        for newcomer in ("leaf3", "spine3"):
            watchers = {switch: lab.redis(switch, CONFIG_DB).pubsub() for switch in lab.running()}
            for watcher in watchers.values():
                watcher.psubscribe("__keyspace@4__:*")
                watcher.get_message(timeout=TIMEOUT)
            before = {switch: (rows(lab, switch), bgp_starts(lab, switch)) for switch in watchers}
            lab.start(newcomer)
            lab.wait(TIMEOUT)
            for switch, watcher in watchers.items():
                with watcher:
                    written = {event["channel"].split(":", 1)[1] for event in iter(watcher.get_message, None)}
                old_rows, starts = before[switch]
                assert written == rows(lab, switch).keys() - old_rows.keys()
                # The port, its two addresses and its two peers, on the newcomer's neighbours alone.
                assert len(written) == (0 if switch[:4] == newcomer[:4] else 5)
                assert bgp_starts(lab, switch) == starts
        assert ways(lab, "leaf1", "leaf3") == {"Ethernet0", "Ethernet4", "Ethernet8"}
        assert ping_all(lab).clean


def test_top_spines_that_share_an_asn_hold_no_routes_to_each_other():
    with new_lab() as lab:
        lab.create(leaf_spine(2, 2))
        for spine in ("spine1", "spine2"):
            with (lab.agent_folder(spine) / "agent.toml").open("a") as settings:
                settings.write("[fabric]\nshared_top_asn = true\n")
        lab.start(*lab.nodes)
        lab.wait(TIMEOUT)
        assert ways(lab, "spine1", "spine2") == set()
        assert ways(lab, "leaf1", "leaf2") == {"Ethernet0", "Ethernet4"}
        assert ping_all(lab).clean


@pytest.mark.parametrize(
    ("file", "top"), [("ironcore-sonic-clos.clab.yml", "sonic-spine*"), ("clos02-5stage.clab.yml", "superspine*")]
)
def test_public_topologies_converge_unchanged(public_data, file, top):
    with converged(read_containerlab(public_data / "topology" / file, [top])) as lab:
        assert_servers_reach_each_other(lab)
        assert ping_all(lab).clean
