import json
from importlib.metadata import version

import pytest
import yaml

from sonic_fabric_agent.lab.sim.shapes import cabled
from tests.scenarios import fabrics as f

CABLES = [("spine1", "leaf1"), ("spine2", "leaf1"), ("leaf1", "server1")]


@pytest.fixture
def world(fabricctl):
    fabricctl.world = f.running(
        cabled(CABLES, ["spine1", "spine2"], 1), settings={"spine1": '[fabric]\npool_v6="fd00:1:2::/48"'}
    )
    return fabricctl.world


def test_the_json_of_switches(world, fabricctl):
    leaf = json.loads(fabricctl("switches", "-o", "json").out)["switches"][2]
    assert leaf["configuration"].pop("last_check").startswith("1970-01-01T00:00:0")
    assert leaf | {"ports": leaf["ports"][:1]} == {
        "name": "leaf1",
        "chassis_id": "02:00:00:00:02:00",
        "layer": 1,
        "role": "leaf",
        "state": "ready",
        "reason": None,
        "asn": 4208323075,
        "loopback_v4": "100.127.0.3",
        "loopback_v6": "fd00:1:2:3::1",
        "subnet_v4": "100.64.0.64/26",
        "subnet_v6": "fd00:1:2:3::/64",
        "configuration": {"managed": True, "state": "applied"},
        "drained": False,
        "agent_version": version("sonic-fabric-agent"),
        "sonic_version": "sim",
        "hash_seed": 10,
        "site_revision": None,
        "bgp_manager": "bgpcfgd",
        "ports": [
            {
                "name": "Ethernet0",
                "lanes": 4,
                "alias": "etp1",
                "mtu": 9100,
                "speed": 100000,
                "fec": None,
                "peer_mac": None,
                "refused_routes": 0,
                "group": None,
                "bfd": False,
                "probing": "clean",
                "loss_permille": 0,
                "edge_name": None,
                "edge_peer_v4": None,
                "edge_peer_v6": None,
                "direction": "north",
                "drained": False,
                "state": "up",
                "reason": None,
                "address_v4": "100.64.0.2/30",
                "address_v6": "fd00:1:2:1::1:2/126",
                "peer": {"type": "switch", "name": "spine1", "chassis_id": "02:00:00:00:00:00", "port": "Ethernet0"},
            }
        ],
    }


@pytest.mark.parametrize("command", ["status", "switches", "links", "leases"])
def test_every_view_has_three_forms(world, fabricctl, command):
    assert json.loads(fabricctl(command, "-o", "json").out) == yaml.safe_load(fabricctl(command, "-o", "yaml").out)
    assert "spine2" in fabricctl(command).out


def test_switch_shows_this_one_unless_another_is_named(world, fabricctl):
    shown = [json.loads(fabricctl("switch", *name, "-o", "json").out)["name"] for name in ([], ["spine2"])]
    assert shown == ["leaf1", "spine2"]


def test_links_lists_each_cable_once(world, fabricctl):
    assert [line.split() for line in fabricctl("links").out.splitlines()[1:]] == [
        ["spine1:Ethernet0", "leaf1:Ethernet0", "switch", "up", "100.64.0.1/30", "100.64.0.2/30"],
        ["spine2:Ethernet0", "leaf1:Ethernet4", "switch", "up", "100.64.0.33/30", "100.64.0.34/30"],
        ["leaf1:Ethernet8", "server1:eth1", "server", "up", "100.64.0.97/30", "100.64.0.98/30"],
    ]


def test_status_exits_1_and_says_why(world, fabricctl):
    assert "margin 1" in fabricctl("status").out
    world.switches["spine2"].power_off()
    world.clock.run(5)
    text = fabricctl("status", status=1).out
    assert "margin 0" in text and "spine2 [unreachable]" in text and "leaf1:Ethernet4 [link-down]" in text
    assert "[unreachable]" in fabricctl("switch", "spine2").out


def test_exit_statuses(world, fabricctl):
    assert "No switch has the name" in fabricctl("switch", "nobody", status=1).err
    fabricctl("switches", "-o", "xml", status=2)
    assert "No agent answers" in fabricctl("--socket", "/nonexistent", "status", status=1).err


def test_a_change_is_shown_first_and_needs_a_yes(world, fabricctl, tmp_path):
    fabricctl("backup", tmp_path / "saved.json")
    for name in ("spine1", "spine2"):
        world.switches[name].power_off()
    world.clock.run(10)
    assert "cannot be reached" in fabricctl("recover", "--dry-run").out
    assert "--yes" in fabricctl("recover", status=1).err
    assert f.status(world).epoch == 1
    fabricctl("recover", "--yes")
    assert "No switch is renumbered" in fabricctl("restore", tmp_path / "saved.json", "--yes").out
    assert f.status(world).epoch == 3


def test_a_backup_whose_leases_overlap_is_refused(world, fabricctl, tmp_path):
    document = json.loads(fabricctl("backup").out)
    document["leases"][1]["subnet_v4"] = document["leases"][0]["subnet_v4"]
    (tmp_path / "edited.json").write_text(json.dumps(document))
    assert "overlap" in fabricctl("restore", tmp_path / "edited.json", "--yes", status=2).err
