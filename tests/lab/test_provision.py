from dataclasses import replace

import pytest

from sonic_fabric_agent.cabling.model import leaf_spine
from sonic_fabric_agent.config.keys import parse_keys
from sonic_fabric_agent.lab import provision
from sonic_fabric_agent.lab.folder import Folder


@pytest.mark.parametrize(
    ("powered", "counts"), [("1", [1]), ("11", [2, 2]), ("110", [3, 3, 3]), ("10", [1, 2]), ("00", [2, 2])]
)
def test_the_spines_that_have_power_can_found_and_later_ones_cannot_alone(powered, counts):
    whole = leaf_spine(len(powered), 0)
    spines = [replace(node, powered=on == "1") for node, on in zip(whole.nodes.values(), powered, strict=True)]
    topology = replace(whole, nodes={node.name: node for node in spines})
    assert [provision.spine_count(topology, spine) for spine in spines] == counts


def test_a_leaf_gets_only_the_key_and_a_wipe_keeps_key_and_settings(tmp_path):
    topology, folder = leaf_spine(1, 1), Folder(tmp_path)
    provision.install(folder, topology)
    spine, leaf = (provision.agent_folder(folder, node) for node in topology.nodes.values())
    (key,) = leaf.iterdir()
    assert key.stat().st_mode & 0o777 == 0o600
    assert parse_keys(key.read_text(), "leaf") == parse_keys((spine / "fabric.key").read_text(), "spine")

    (spine / "raft").mkdir()
    for state in ("raft/journal", "state", ".state.new"):
        (spine / state).touch()
    provision.erase_agent_state(folder, topology.nodes["spine1"])
    assert sorted(entry.name for entry in spine.iterdir()) == ["agent.toml", "fabric.key"]
