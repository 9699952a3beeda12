"""Every CONFIG_DB that the agent leaves behind, checked by SONiC's own YANG models and validator."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from sonic_fabric_agent.cabling.model import Cable, End, Node, Topology, leaf_spine
from sonic_fabric_agent.cabling.ports import DEFAULT_PORTS, PortSpec
from sonic_fabric_agent.config.paths import SETTINGS_FILE
from sonic_fabric_agent.core.api.requests import (
    ApplySite,
    ChangeSettings,
    Drain,
    ShutPort,
    Unconfigure,
    Undrain,
    UnshutPort,
)
from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.core.model.site import Dhcp, EdgePeer, PortRule, Role, ServerGroup, Site, SwitchRule
from sonic_fabric_agent.lab.sim.world import World
from sonic_fabric_agent.lab.sonic_root import FRRCFGD, PYTHON, SonicRoot

SPLIT = tuple(
    PortSpec(f"Ethernet{8 + n}", (9 + n,), f"etp3{letter}", {"index": "3", "speed": "25000", "subport": str(n + 1)})
    for n, letter in enumerate("abcd")
)

YANG_MODELS = "usr/local/yang-models"


@pytest.fixture(scope="module")
def objection():
    """What the models have against a CONFIG_DB, or None. They load once, in a process with SONiC's packages."""
    try:
        root = SonicRoot.find((YANG_MODELS, f"{PYTHON}/sonic_yang.py"))
    except Refused as why:
        pytest.skip(f"SONiC's YANG models are absent: {why}")
    command = [sys.executable, "-P", Path(__file__).with_name("yang_check.py"), root.path / YANG_MODELS]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | root.python_environment(), text=True, **pipes) as checker:

        def ask(config):
            print(json.dumps(as_saved(config)), file=checker.stdin, flush=True)
            return json.loads(checker.stdout.readline())

        yield ask


def as_saved(config):
    """As `config save` writes it: a field@ is a list, and an empty table is not there."""

    def fields(row):
        return {name.removesuffix("@"): text.split(",") if name.endswith("@") else text for name, text in row.items()}

    return {table: {key: fields(row) for key, row in rows.items()} for table, rows in config.items() if rows}


def racked(fabric_settings=""):
    """Two spines and two leaves, with a port of leaf1 split in four and a server on two of those."""
    topology = leaf_spine(2, 2)
    nodes = dict(topology.nodes)
    nodes["leaf1"] = replace(nodes["leaf1"], ports=(*DEFAULT_PORTS[:2], *SPLIT, *DEFAULT_PORTS[3:]))
    nodes["leaf2"] = replace(nodes["leaf2"], hostname="leaf-2.rack7")
    cables = list(topology.cables)
    for n in (1, 2):
        nodes[f"server{n}"] = Node(f"server{n}", True, False, f"02:00:00:01:00:0{n}", f"server{n}", (), True)
        cables.append(Cable(End("leaf1", f"Ethernet{8 + n}"), End(f"server{n}", "eth1")))
    world = World(Topology(nodes, tuple(cables)))
    for spine in ("spine1", "spine2"):
        world.switches[spine].disk.files[SETTINGS_FILE] += f"[fabric]\n{fabric_settings}\n".encode()
    return world


def unconfigured(factory):
    identity = {name: factory["DEVICE_METADATA"]["localhost"][name] for name in ("hostname", "hwsku", "mac")}
    return {"DEVICE_METADATA": {"localhost": identity}, "PORT": factory["PORT"]}


def every_config(world, *requests):
    """Boots the fabric, and asks leaf2 for each request. Returns every CONFIG_DB held between two turns of an agent."""
    seen = {}
    world.after_step = lambda switch: seen.setdefault(json.dumps(switch.database.config), switch.name)
    world.power_on(spread=1.0)
    assert world.settle() == []
    for request in requests:
        world.ask("leaf2", request)
        world.clock.run(10)
    return [(name, json.loads(text)) for text, name in seen.items()]


def objections(objection, world, *requests):
    return {name: why for name, config in every_config(world, *requests) if (why := objection(config))}


def addresses(world, switch, port):
    return [key for key in world.switches[switch].database.config["INTERFACE"] if key.startswith(f"{port}|")]


@pytest.mark.parametrize(
    ("settings", "families"),
    [("", 2), ("ipv6 = false", 1), ("shared_top_asn = true\nbgp_keepalive = 21845\nbgp_holdtime = 65535", 2)],
    ids=["defaults", "no IPv6", "shared ASN and longest timers"],
)
def test_every_step_from_the_factory_to_ready_is_valid(objection, settings, families):
    world = racked(settings)
    assert objections(objection, world) == {}
    assert [len(addresses(world, "leaf1", port)) for port in ("Ethernet0", "Ethernet9", "Ethernet10")] == 3 * [families]
    assert len(world.switches["leaf1"].database.config["BGP_NEIGHBOR"]) == 2 * families


def test_a_switch_that_had_only_ports_is_valid(objection):
    world = racked()
    leaf = world.switches["leaf2"]
    ports = {name: {k: v for k, v in row.items() if k != "admin_status"} for name, row in leaf.saved["PORT"].items()}
    leaf.saved = unconfigured(leaf.saved) | {"PORT": ports}
    assert objections(objection, world) == {}
    assert {"type", "bgp_asn"} <= leaf.database.config["DEVICE_METADATA"]["localhost"].keys()
    assert leaf.database.config["PORT"]["Ethernet0"]["admin_status"] == "up"


def test_a_switch_taken_over_from_the_l2_preset_is_valid(objection):
    world = racked()
    leaf = world.switches["leaf2"]
    members = {f"Vlan1000|{port}": {"tagging_mode": "untagged"} for port in leaf.saved["PORT"]}
    leaf.saved = unconfigured(leaf.saved) | {"VLAN": {"Vlan1000": {"vlanid": "1000"}}, "VLAN_MEMBER": members}
    leaf.disk.files[SETTINGS_FILE] = b"take_over = true\n"
    assert objections(objection, world) == {}
    assert "Vlan1000|Ethernet0" not in leaf.database.config["VLAN_MEMBER"]


def test_an_edge_port_is_valid(objection):
    world = racked()
    edge = '[[edge]]\nport = "Ethernet64"\naddress = "192.0.2.1/30"\npeer = "192.0.2.2"\nasn = 64500\n'
    world.switches["leaf2"].disk.files[SETTINGS_FILE] = edge.encode()
    assert objections(objection, world) == {}
    assert world.switches["leaf2"].database.config["BGP_NEIGHBOR"]["192.0.2.2"]["asn"] == "23456"


def test_ipv6_switched_on_later_is_valid(objection):
    world = racked("ipv6 = false")
    assert objections(objection, world, ChangeSettings({"ipv6": "true"})) == {}
    routes = world.switches["leaf2"].database.config["STATIC_ROUTE"]
    assert sorted(key.rpartition("/")[2] for key in routes) == ["23", "65", "65"]


def test_a_drain_and_its_end_are_valid(objection):
    world = racked()
    assert objections(objection, world, Drain("spine1"), Undrain("spine1")) == {}
    assert world.switches["spine1"].database.config["BGP_DEVICE_GLOBAL"]["STATE"]["tsa_enabled"] == "false"


def test_a_drained_link_and_a_shut_port_are_valid(objection):
    world = racked()
    requests = Drain("leaf1", port="Ethernet0"), ShutPort("leaf1", "Ethernet0")
    configs = every_config(world, *requests, UnshutPort("leaf1", "Ethernet0"), Undrain("leaf1", "Ethernet0"))
    assert {name: why for name, config in configs if (why := objection(config))} == {}
    for table in ("BGP_NEIGHBOR", "PORT"):
        rows = (row for name, config in configs if name == "leaf1" for row in config.get(table, {}).values())
        assert any(row.get("admin_status") == "down" for row in rows)


def test_port_settings_and_the_trap_for_dhcp_are_valid(objection):
    world, rule = racked(), PortRule("Ethernet64", mtu=9216, speed=40000, fec="fc", autoneg=True)
    site = Site(dhcp=Dhcp(), switches=(SwitchRule("leaf1", ports=(rule,)),))
    assert objections(objection, world, ApplySite(site, {})) == {}
    config = world.switches["leaf1"].database.config
    assert config["COPP_TRAP"] and config["PORT"]["Ethernet64"]["autoneg"] == "on"


@pytest.mark.parametrize("unnumbered", [False, True])
@pytest.mark.parametrize("manager", ["bgpcfgd", "frrcfgd"])
def test_filters_bfd_and_each_step_of_a_conversion_are_valid(objection, manager, unnumbered):
    if manager == "frrcfgd" and not SonicRoot.find(()).has(FRRCFGD):
        pytest.skip("The folder has no frrcfgd.")
    accept = "10.244.0.0/16 ge 24 le 26", "198.51.100.1/32", "2001:db8::/48 le 64"
    edge = PortRule("Ethernet64", Role.EDGE, peers=(EdgePeer("192.0.2.1/30", "192.0.2.2", 64500),), max_prefixes=9)
    site = Site(
        server_groups=(ServerGroup("k8s", accept=accept, unnumbered=unnumbered, bfd=True),),
        switches=(SwitchRule("leaf1", ports=(PortRule("Ethernet9", group="k8s"), edge)),),
    )
    world = racked(f'server_asn = 65001\nbfd = true\nbgp_manager = "{manager}"')
    back = ChangeSettings({"bgp_manager": "bgpcfgd"})
    steps = ApplySite(site, {}, force=True), Drain("leaf1", force=True), Undrain("leaf1"), back, *[Undrain("leaf1")] * 6
    configs = every_config(world, *steps)
    assert {name: why for name, config in configs if (why := objection(config))} == {}
    assert any(config.get("PREFIX") for _, config in configs) == (manager == "frrcfgd")


def test_what_is_left_after_unconfigure_is_valid(objection):
    world = racked()
    assert objections(objection, world, Unconfigure("leaf-2.rack7")) == {}
    assert "bgp_asn" not in world.switches["leaf2"].database.config["DEVICE_METADATA"]["localhost"]


@pytest.mark.parametrize(
    ("table", "key", "row", "named"),
    [
        ("INTERFACE", "Ethernet0", {"owner": "fabric-agent"}, "INTERFACE"),
        ("INTERFACE", "Ethernet64|10.9.0.1/30", {}, "Must condition not satisfied"),
        ("INTERFACE", "Ethernet1", {}, "Ethernet1"),
        ("BGP_NEIGHBOR", "10.9.0.2", {"asn": "64086.59905"}, "64086.59905"),
        ("STATIC_ROUTE", "10.9.0.0/24", {"blackhole": "true"}, "10.9.0.0/24"),
        ("FABRIC_AGENT", "settings", {"top_spine": "true"}, "FABRIC_AGENT"),
    ],
    ids=["own field", "no bare row", "no such port", "dotted ASN", "route without a VRF", "own table"],
)
def test_one_wrong_row_is_noticed(objection, table, key, row, named):
    config = dict(every_config(racked()))["leaf1"]
    assert objection(config) is None
    assert named in objection(config | {table: config.get(table, {}) | {key: row}})
