"""A switch that left the factory with SONiC's l2 preset, which puts every port in one VLAN."""

import json

import pytest

from sonic_fabric_agent.cabling.model import leaf_spine
from sonic_fabric_agent.lab.factory import factory_config

from .helpers import APPL_DB, eventually, new_lab, rows, settled, sound_inside

pytestmark = pytest.mark.lab


def l2_preset(node):
    t1 = factory_config(node)
    identity = {name: t1["DEVICE_METADATA"]["localhost"][name] for name in ("hostname", "hwsku", "platform", "mac")}
    return {
        "DEVICE_METADATA": {"localhost": identity},
        "PORT": t1["PORT"],
        "VLAN": {"Vlan1000": {"vlanid": "1000"}},
        "VLAN_MEMBER": {f"Vlan1000|{port}": {"tagging_mode": "untagged"} for port in t1["PORT"]},
    }


def test_the_l2_preset_is_taken_over_and_swss_runs_on(sonic):
    topology = leaf_spine(1, 1)
    with new_lab() as lab:
        lab.create(topology, sonic=sonic)
        lab.folder.saved_config("leaf1").write_text(json.dumps(l2_preset(topology.nodes["leaf1"])))
        lab.start(*lab.nodes)
        eventually(lambda: len(rows(lab, "leaf1", "VLAN_MEMBER_TABLE:*", APPL_DB)), 32)
        (lab.agent_folder("leaf1") / "agent.toml").write_text("take_over = true\n")
        eventually(lambda: rows(lab, "leaf1", "BGP_NEIGHBOR|*"))
        assert not settled(lab).left_out
        assert rows(lab, "leaf1", "VLAN_MEMBER|*") == {} and lab.systemctl("leaf1", "show", "swss")["Starts"] == 1
        sound_inside(lab)
