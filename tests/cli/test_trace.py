"""`trace`, `routes`, `what-if`, and what `whois` and `check` know of servers. The lab's tests have each cause."""

import json
from dataclasses import replace
from ipaddress import ip_interface
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonic_fabric_agent.core.api import requests
from sonic_fabric_agent.core.model.site import PortRule, ServerGroup, SwitchRule
from sonic_fabric_agent.core.topology.cuts import cuts
from sonic_fabric_agent.core.topology.redundancy import component_of
from sonic_fabric_agent.lab.sim.shapes import three_tiers
from tests.scenarios import fabrics as f


@pytest.fixture
def world(fabricctl):
    """server1 is on both leaves and announces pods, server2 is on leaf2 and runs no BGP, and leaf1 has the edge."""
    world = fabricctl.world = f.site()
    f.rack(world, "server2", "leaf2:12", server=True)
    world.announced["server1"] = ["10.244.1.0/24", "10.244.2.0/28"]
    site, rule = f.known(world, "leaf1").ledger.site, SwitchRule("leaf*", ports=(PortRule("Ethernet8", group="k8s"),))
    site = replace(
        site, server_groups=(ServerGroup("k8s", accept=("10.244.0.0/16 le 26",)),), switches=(rule, *site.switches)
    )
    world.ask("leaf1", requests.ApplySite(site, {}, force=True))
    f.settle(world)
    return world


def problems(fabricctl, *ends):
    view = json.loads(fabricctl("trace", *ends, "-o", "json", status=1).out)
    return [(each["code"], each["switch"], each["port"]) for each in view["problems"]]


def test_a_trace_is_drawn_by_layer_both_ways(world, fabricctl):
    link = ip_interface(f.port(world, "leaf2:12").link.address_v4).network
    loopback = f.record(world, "leaf1").lease.loopback_v4
    subnet = f.record(world, "leaf2").lease.subnet_v4
    assert fabricctl("trace", "leaf1", "server2").out.splitlines()[:8] == [
        f"From leaf1 to server2 ({link[2]})",
        f"  Layer 1   leaf1   {subnet} -> spine1 (Ethernet0), spine2 (Ethernet4)",
        f"  Layer 0   spine1  {subnet} -> leaf2 (Ethernet4)",
        f"            spine2  {subnet} -> leaf2 (Ethernet4)",
        f"  Layer 1   leaf2   {link} -> server2 (Ethernet12)",
        "",
        f"From server2 to leaf1 ({loopback})",
        f"  Layer 1   leaf2   {loopback}/32 -> spine1 (Ethernet0), spine2 (Ethernet4)",
    ]


@pytest.mark.parametrize(
    "ends",
    [
        ("SERVER1", "server2"),
        ("router-leaf1", "leaf2"),
        ("10.244.1.9", "8.8.8.8"),
        ("leaf2:etp4", "10.244.1.0/24"),
        ("-6", "spine1", "server2"),
    ],
)
def test_ends_may_be_written_in_any_usual_way(world, fabricctl, ends):
    assert fabricctl("trace", *ends).out.endswith("Every path works.\n")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (("trace", "leaf1", "nobody"), 1, "named nobody"),
        (("trace", "leaf1", ""), 2, "empty"),
        (("trace", "10.244.1.1", "2001:db8::1"), 2, "one family"),
        (("trace", "leaf1", "leaf2:Ethernet0"), 2, "no server"),
        (("routes", "--from", "nobody"), 1, "named nobody"),
        (("what-if", "leaf1:Ethernet999"), 2, "not one port"),
        (("what-if", "leaf9"), 1, "leaf9"),
    ],
)
def test_bad_input_is_named(world, fabricctl, arguments, status, words):
    assert words in fabricctl(*arguments, status=status).err


def test_the_cause_is_named_where_it_lies_and_not_where_the_path_ends(world, fabricctl):
    assert problems(fabricctl, "leaf2", "10.244.2.1") == [
        ("prefix-refused", leaf, "Ethernet8") for leaf in ("leaf1", "leaf2")
    ]
    assert problems(fabricctl, "leaf2", "100.99.0.1") == [("no-route", "leaf1", None)]
    world.ask("leaf1", requests.Drain("spine1"))
    world.unplug(f.end("leaf2:4"))
    f.plug(world, "leaf2:4", "spine2:4")
    f.settle(world)
    world.ask("leaf1", requests.Drain("leaf2", port="Ethernet4", force=True))
    world.clock.run(3)
    assert problems(fabricctl, "leaf1", "leaf2") == [
        ("switch-drained", "spine1", None),
        ("link-drained", "leaf2", "Ethernet4"),
    ]


def test_a_server_that_has_lost_its_cable_or_its_sessions_is_named(world, fabricctl):
    world.unplug(f.end("leaf2:12"))
    world.run_bgp("server1", None)
    world.clock.run(3)
    assert problems(fabricctl, "leaf1", "server2") == [("link-down", "leaf2", "Ethernet12")]
    silent = [("session-down", leaf, "Ethernet8") for leaf in ("leaf1", "leaf2")]
    assert problems(fabricctl, "leaf1", "10.244.1.1") == problems(fabricctl, "server1", "leaf1") == silent


def test_a_hop_that_does_not_answer_is_unknown_and_proves_nothing(world, fabricctl):
    world.switches["spine1"].stop_agent()
    world.clock.run(3)
    assert "unknown: spine1 cannot be reached" in fabricctl("trace", "leaf1", "leaf2").out
    world.switches["leaf2"].stop_agent()
    world.clock.run(3)
    assert "No path is seen to arrive" in fabricctl("trace", "leaf1", "leaf2", status=1).out
    assert "leaf2 cannot be reached" in fabricctl("routes").out


def test_routes_whois_and_explain_know_what_a_server_announces(world, fabricctl):
    rows = [line.split(None, 4) for line in fabricctl("routes", "--from", "leaf1:Ethernet8").out.splitlines()[1:]]
    assert [row[2:] for row in rows] == [
        ["10.244.1.0/24", "accepted", "-"],
        ["10.244.2.0/28", "refused", "It is outside what it may announce."],
    ]
    assert "which server1 on leaf2:Ethernet8 announces." in fabricctl("whois", "10.244.1.7").out
    assert "prefix-refused" in fabricctl("explain", "10.244.2.1").out
    world.announced.clear()
    assert "it announces nothing" in fabricctl("whois", "server1").out
    assert "it announces nothing" in fabricctl("explain", "server1").out
    assert "of the server group k8s, and no route" in fabricctl("whois", "10.244.1.7").out
    fabricctl("whois", "8.8.8.8", status=1)


def test_what_if_agrees_with_the_guard(world, fabricctl):
    def what_if(*parts):
        view = json.loads(fabricctl("what-if", *parts, "-o", "json").out)
        return view["cut_off"], {each["name"]: each["links_after"] for each in view["reduced"]}

    assert what_if("spine1") == ([], {"leaf1": 1, "leaf2": 1})
    assert what_if("leaf2") == (["server2 on leaf2:Ethernet12"], {"server1": 1})
    assert what_if("leaf1:Ethernet12")[0][:1] == ["the default route 0.0.0.0/0"]
    assert what_if("spine1", "spine2:Ethernet4")[0][0] == "leaf2"
    fabricctl("drain", "spine1", "--yes")
    assert what_if("spine2:Ethernet4")[0][0] == "leaf2"
    assert "last path of leaf2" in fabricctl("drain", "spine2:Ethernet4", "--yes", status=1).err


def test_check_lists_single_points_of_failure_and_still_passes(world, fabricctl):
    def advice():
        return [(each["switch"], each["port"]) for each in json.loads(fabricctl("check", "-o", "json").out)["advice"]]

    assert advice() == [("leaf1", None), ("leaf1", "Ethernet12"), ("leaf2", None)]
    fabricctl.world = f.running(three_tiers(2, 2, 1, 2))
    assert advice() == [(spine, port) for spine in ("spine1", "spine2") for port in (None, "Ethernet8", "Ethernet12")]


@given(st.lists(st.sampled_from([*combinations("abcdef", 2)]), max_size=9))
def test_the_cuts_of_a_graph_are_those_that_trying_each_finds(cables):
    def parts(nodes, kept):
        near = {n: {other for pair in kept if n in pair for other in pair if other in nodes} for n in nodes}
        return len({frozenset(component_of(node, near)) for node in nodes})

    links = {n: [(str(i), a if n == b else b) for i, (a, b) in enumerate(cables) if n in (a, b)] for n in "abcdef"}
    switches, ends = cuts(links)
    whole = parts(links, cables)
    assert switches == {n for n in links if parts(links.keys() - {n}, cables) > whole}
    assert {int(port) for _, port in ends} == {
        i for i in range(len(cables)) if parts(links, cables[:i] + cables[i + 1 :]) > whole
    }
