from itertools import islice

import pytest

from sonic_fabric_agent.cabling.model import Cable, End, default_macs, find_end, leaf_spine
from sonic_fabric_agent.core.model.errors import BadInput


def test_leaf_i_is_on_port_i_of_each_spine():
    topology = leaf_spine(2, 3)
    assert [(node.name, node.top_spine, node.mac[9:]) for node in topology.nodes.values()] == [
        ("spine1", True, "00:00:00"),
        ("spine2", True, "00:01:00"),
        ("leaf1", False, "00:02:00"),
        ("leaf2", False, "00:03:00"),
        ("leaf3", False, "00:04:00"),
    ]
    assert len(topology.cables) == 6
    assert Cable(End("spine2", "Ethernet8"), End("leaf3", "Ethernet4")) in topology.cables


def test_spines_grow_ports_for_their_leaves():
    topology = leaf_spine(2, 40)
    assert (len(topology.nodes["spine1"].ports), len(topology.nodes["leaf40"].ports)) == (40, 32)
    assert all(find_end(topology.nodes, str(end)) == end for cable in topology.cables for end in cable.ends)


def test_default_macs_rise_and_step_over_those_taken():
    macs = list(islice(default_macs({"02:00:00:00:01:00"}), 2000))
    assert macs[:2] == ["02:00:00:00:00:00", "02:00:00:00:02:00"]
    assert macs == sorted(set(macs))


@pytest.mark.parametrize("port", ["eth2", "e1-2", "ethernet-1/2", "Ethernet4", "ethernet4", " etp2 "])
def test_spellings_of_the_second_port(port):
    assert find_end(leaf_spine(1, 1).nodes, f"leaf1:{port}") == End("leaf1", "Ethernet4")


@pytest.mark.parametrize("text", ["leaf1", "leaf1:", "leaf2:eth1", "leaf1:eth0", "leaf1:eth33", "leaf1:Ethernet1"])
def test_ends_that_do_not_exist(text):
    with pytest.raises(BadInput):
        find_end(leaf_spine(1, 1).nodes, text)
