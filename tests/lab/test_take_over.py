"""Switches that join with a configuration: an operator's, or SONiC's l2 preset, which puts every port in one VLAN."""

import json

import pytest

from sonic_fabric_agent.cabling.model import leaf_spine
from sonic_fabric_agent.lab.factory import factory_config

from .helpers import (
    APPL_DB,
    addresses,
    bgp_starts,
    eventually,
    loopback,
    new_lab,
    order,
    output,
    rows,
    settled,
    sound_inside,
)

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


def hand_made(node):
    config = factory_config(node)
    config["DEVICE_METADATA"]["localhost"]["bgp_asn"] = "64999"
    config["LOOPBACK_INTERFACE"] = {"Loopback0": {}, "Loopback0|192.0.2.9/32": {}}
    config["INTERFACE"] = {"Ethernet8": {}, "Ethernet8|198.51.100.1/24": {}}
    config["BGP_NEIGHBOR"] = {}
    return config


def test_a_configured_switch_is_added_and_keeps_its_numbers_and_its_own_port(sonic):
    topology = leaf_spine(1, 2)
    with new_lab() as lab:
        lab.create(topology, sonic=sonic)
        lab.folder.saved_config("leaf2").write_text(json.dumps(hand_made(topology.nodes["leaf2"])))
        settings = lab.agent_folder("leaf2") / "agent.toml"
        settings.write_text("paused = true\ntake_over = true\n")
        lab.start("spine1", "leaf1")
        settled(lab)

        lab.start("leaf2")
        before = eventually(lambda: addresses(lab, "leaf2", "Ethernet8") and lab.rows("leaf2"))
        eventually(lambda: lab.run("leaf1", "fabricctl", "switch", "leaf2").returncode, 0)
        order(lab, "leaf2", "port", "exclude", "Ethernet8")
        order(lab, "leaf1", "pin", "leaf2", "--loopback", "192.0.2.9", "--asn", "64999")
        eventually(lambda: "BGP_NEIGHBOR" in output(lab, "leaf1", "fabricctl", "diff", "leaf2"))
        assert lab.rows("leaf2") == before

        order(lab, "leaf1", "resume", "leaf2")
        assert "leaf2" not in settled(lab).left_out
        assert str(loopback(lab, "leaf2")) == "192.0.2.9" and addresses(lab, "leaf2", "Ethernet8") == [
            "198.51.100.1/24"
        ]
        assert "64999" in {peer["asn"] for peer in rows(lab, "spine1", "BGP_NEIGHBOR|*").values()}
        sound_inside(lab)


def test_bgp_waits_for_a_first_lease_and_is_restarted_if_it_was_running_before_the_agent(sonic):
    topology, cable = leaf_spine(1, 2), ("spine1:Ethernet0", "leaf1:Ethernet0")
    with new_lab() as lab:
        lab.create(topology, sonic=sonic)
        lab.unplug(*cable)
        key = lab.agent_folder("leaf2") / "fabric.key"
        key.rename(aside := key.with_name("aside"))
        lab.start(*lab.nodes)
        assert [bgp_starts(lab, leaf) for leaf in ("leaf1", "leaf2")] == [0, 1]

        lab.plug(*cable)
        aside.rename(key)
        settled(lab)
        assert [bgp_starts(lab, leaf) for leaf in ("leaf1", "leaf2")] == [1, 2]
        sound_inside(lab)


def test_bgp_does_not_wait_for_ever_for_a_lease_and_not_at_all_if_it_has_work():
    topology = leaf_spine(1, 2)
    with new_lab() as lab:
        lab.create(topology)
        config = factory_config(topology.nodes["leaf2"]) | {"STATIC_ROUTE": {"192.0.2.0/24": {"nexthop": "10.0.0.1"}}}
        lab.folder.saved_config("leaf2").write_text(json.dumps(config))
        lab.start("leaf1", "leaf2")
        assert [bgp_starts(lab, leaf) for leaf in ("leaf1", "leaf2")] == [0, 1]
        eventually(lambda: bgp_starts(lab, "leaf1"), 1)
