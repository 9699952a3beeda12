"""`servers`, `whois`, the exports of `leases`, and `status --watch`."""

import json
from dataclasses import replace

import pytest
import yaml

from sonic_fabric_agent.lab.sim.shapes import cabled
from tests.scenarios import fabrics as f

CABLES = [("spine1", "leaf1"), ("spine1", "leaf2"), ("leaf1", "server1")]
SETTINGS = '[fabric]\npool_v6 = "fd00:1:2::/48"\nserver_asn = 65001'


@pytest.fixture
def world(fabricctl):
    topology = cabled(CABLES, ["spine1"], 1)
    world = fabricctl.world = f.running(topology, off=["leaf2"], settings={"spine1": SETTINGS})
    world.switches["leaf2"].power_on()  # later, to be sure of the leases' order
    f.settle(world)
    return world


def test_servers_gives_each_its_address_and_gateway(world, fabricctl):
    world.lldp_runs = False
    f.rack(world, "server2", "leaf2:4", server=True)
    f.settle(world)
    assert [" ".join(line.split()) for line in fabricctl("servers").out.splitlines()[1:]] == [
        "server1 eth1 leaf1 Ethernet4 up 100.64.0.82/30 100.64.0.81 fd00:1:2:2::1:12/126 fd00:1:2:2::1:11",
        "- - leaf2 Ethernet4 up 100.64.0.146/30 100.64.0.145 fd00:1:2:3::1:12/126 fd00:1:2:3::1:11",
    ]
    assert "INTERFACE|Ethernet4|100.64.0.81/30" in f.rows(world, "leaf1")


def test_whois(world, fabricctl):
    leaf1 = "leaf1 (02:00:00:00:01:00)"
    answers = {
        "100.127.0.2": f"100.127.0.2 is the loopback of {leaf1}.",
        "FD00:1:2:2:0::1": f"fd00:1:2:2::1 is the loopback of {leaf1}.",
        "as4208323074": f"AS4208323074 is the ASN of {leaf1}.",
        "65001": "AS65001 is the ASN of every server that is in no group.",
        "100.64.0.1": "100.64.0.1 is spine1:Ethernet0, on the link to leaf1:Ethernet0.",
        "100.64.0.2/30": "100.64.0.2 is leaf1:Ethernet0, on the link to spine1:Ethernet0.",
        "100.64.0.3": "100.64.0.3 is in the link 100.64.0.0/30 from spine1:Ethernet0 to leaf1:Ethernet0.",
        "100.64.0.82": "100.64.0.82 is server1:eth1, the server neighbour of leaf1:Ethernet4.",
        "100.64.0.98": "100.64.0.98 is unused, in the link 100.64.0.96/30 that is kept for leaf1:Ethernet8.",
        "100.64.0.70": f"100.64.0.70 is unused, in the subnet 100.64.0.64/26 of {leaf1}.",
        "100.65.0.1": "100.65.0.1 is free, in the subnet pool 100.64.0.0/10.",
        "100.127.9.9": "100.127.9.9 is free, in the loopback pool 100.127.0.0/16.",
    }
    assert {query: fabricctl("whois", query).out.strip() for query in answers} == answers
    [owner] = json.loads(fabricctl("whois", "100.64.0.82", "-o", "json").out)["owners"]
    assert (owner["kind"], owner["switch"], owner["port"]) == ("server", "leaf1", "Ethernet4")
    for stranger in ("192.0.2.1", "2001:db8::1", "64500"):
        assert "not in any" in fabricctl("whois", stranger, status=1).err
    assert "leaf1 is the switch" in fabricctl("whois", "leaf1").out
    assert "not an address or an ASN" in fabricctl("whois", "leaf9", status=2).err


def test_whois_does_not_call_a_removed_switchs_numbers_free(world, fabricctl):
    fabricctl("remove", "leaf2", "--yes")
    f.settle(world)
    for query in ("100.127.0.3", "100.64.0.130", "fd00:1:2:3::1", "4208323075"):
        assert "reserved for the removed switch leaf2" in fabricctl("whois", query).out


def test_the_csv_has_a_row_for_each_prefix(world, fabricctl):
    header, *rows = fabricctl("leases", "-o", "csv").out.splitlines()
    assert (header, len(rows)) == ("prefix,kind,switch,chassis_id,asn", 12)
    assert [row.removesuffix(",leaf1,02:00:00:00:01:00,4208323074") for row in rows if "leaf1" in row] == [
        "100.127.0.2/32,loopback",
        "100.64.0.64/26,subnet",
        "fd00:1:2:2::1/128,loopback",
        "fd00:1:2:2::/64,subnet",
    ]


def test_the_inventory_groups_switches_by_role_and_layer(world, fabricctl):
    fabric = yaml.safe_load(fabricctl("leases", "-o", "ansible").out)["fabric"]
    assert {group: list(members["hosts"]) for group, members in fabric["children"].items()} == {
        "role_spine": ["spine1"],
        "layer_0": ["spine1"],
        "role_leaf": ["leaf1", "leaf2"],
        "layer_1": ["leaf1", "leaf2"],
    }
    assert fabric["hosts"]["leaf1"].items() >= {"ansible_host": "100.127.0.2", "fabric_asn": 4208323074}.items()


@pytest.mark.parametrize("hostnames", [("sonic", "sonic"), ("all", "fabric")])
def test_no_host_of_the_inventory_hides_another_or_a_group(fabricctl, hostnames):
    topology = cabled(CABLES[:1], ["spine1"])
    nodes = {n.name: replace(n, hostname=name) for n, name in zip(topology.nodes.values(), hostnames, strict=True)}
    fabricctl.world = f.running(replace(topology, nodes=nodes))
    hosts = yaml.safe_load(fabricctl("leases", "-o", "ansible").out)["fabric"]["hosts"]
    assert hosts.keys() == {f"{hostnames[0]}-020000000000", f"{hostnames[1]}-020000000100"}


def test_watch_prints_only_changes_and_outlasts_the_agent(world, fabricctl, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    leaf1, leaf2 = world.switches["leaf1"], world.switches["leaf2"]
    happenings = iter([lambda: None, leaf2.power_off, lambda: None, leaf1.stop_agent, leaf1.start_agent, interrupt])

    def sleep(_):
        next(happenings)()
        world.clock.run(10)

    monkeypatch.setattr("sonic_fabric_agent.cli.commands.status.sleep", sleep)
    result = fabricctl("status", "--watch", "-o", "yaml", status=1)
    assert [view["switches_ready"] for view in yaml.safe_load_all(result.out)] == [3, 2, 2]
    assert result.err.count("No agent answers") == 1


def test_whois_knows_the_asn_of_a_server_group(world, fabricctl, tmp_path):
    (site := tmp_path / "site.yaml").write_text("version: 1\nserver_groups:\n  web: {asn: 65010}\n")
    fabricctl("apply", site, "--yes")
    assert fabricctl("whois", "65010").out == "AS65010 is the ASN of the server group web.\n"


def test_a_switch_that_does_not_answer_is_not_taken_for_one_with_nothing_to_say(world, fabricctl):
    world.run_bgp("server1", 65001)
    f.settle(world)
    fabricctl.on = "spine1"
    assert "nobody announces it" in fabricctl("whois", "192.0.2.1", status=1).err and not fabricctl("events").err
    world.switches["leaf1"].stop_agent()
    world.clock.run(2)
    assert "somebody may announce it" in fabricctl("whois", "192.0.2.1", status=1).err
    assert fabricctl("events").err == "The events of these switches are missing: leaf1.\n"


def test_whois_knows_an_edge_routers_address_in_a_wide_link(fabricctl):
    fabricctl.world = f.site()
    assert "the edge neighbour of leaf1:Ethernet12" in fabricctl("whois", "192.0.2.6").out
    assert "at 192.0.2.6/29" in fabricctl("whois", "router-leaf1").out
