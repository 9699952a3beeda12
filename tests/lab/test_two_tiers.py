"""Two spines and four leaves, from the factory, and what is done to them afterwards."""

import json
import signal
from ipaddress import ip_interface

import pytest

from sonic_fabric_agent.cabling.model import leaf_spine
from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.lab.checks.ping import ping_all

from .helpers import (
    AGENT,
    TIMEOUT,
    addresses,
    bgp_peers,
    bgp_starts,
    converged,
    established,
    eventually,
    fabric_lab,
    loopback,
    output,
    rows,
    ways,
)

pytestmark = pytest.mark.lab

SPINES = ("spine1", "spine2")
LEAVES = ("leaf1", "leaf2", "leaf3", "leaf4")
UPLINKS = {"Ethernet0", "Ethernet4"}


@pytest.fixture(scope="module")
def fabric():
    with converged(leaf_spine(2, 4)) as lab:
        yield lab, all_rows(lab), {switch: bgp_starts(lab, switch) for switch in lab.nodes}


@pytest.fixture
def lab(fabric):
    """Whatever a test does, the fabric must come back to the very rows that it first had."""
    lab, first_rows, _ = fabric
    yield lab
    lab.wait(TIMEOUT)
    assert all_rows(lab) == first_rows


def all_rows(lab):
    return {switch: rows(lab, switch) for switch in lab.nodes}


def test_every_path_answers_in_both_families(lab):
    done = fabric_lab(lab, "ping")
    assert (done.returncode, done.stderr) == (0, "")
    assert [line.split()[-4:] for line in done.stdout.splitlines()[:3]] == [
        ["IPv4", f"{count}/{count}", "IPv6", f"{count}/{count}"]
        # Both ways over 8 links; 6 x 5 pairs; then leaf to leaf by 2, spine to spine by 4, and neighbours by 1.
        for count in (16, 30, 12 * 2 + 2 * 4 + 16)
    ]
    assert all(ways(lab, leaf, other) == UPLINKS for leaf in LEAVES for other in LEAVES if other != leaf)


def test_addresses_and_asns_follow_the_arithmetic(lab):
    for j, spine in enumerate(SPINES):
        (route,) = rows(lab, spine, "STATIC_ROUTE|default|100.*")
        subnet = ip_interface(route.split("|")[2]).network
        block = loopback(lab, spine, 6) - 1
        assert subnet.prefixlen == 23
        for i, leaf in enumerate(LEAVES):
            for node, port, end in ((spine, 4 * i, 1), (leaf, 4 * j, 2)):
                expected = [f"{subnet[16 * i + end]}/30", f"{block + 0x10000 + 16 * i + end}/126"]
                assert addresses(lab, node, f"Ethernet{port}") == expected
    asns = {switch: 4_200_000_000 + (int(loopback(lab, switch)) & 0xFFFFFF) for switch in lab.nodes}
    assert len(set(asns.values())) == 6
    for switch in lab.nodes:
        peers = bgp_peers(lab, switch).values()
        far = SPINES if switch in LEAVES else LEAVES
        assert sorted((peer["localAs"], peer["remoteAs"], peer["state"]) for peer in peers) == sorted(
            2 * [(asns[switch], asns[other], "Established") for other in far]
        )


def test_the_factory_rows_are_gone_before_bgp_starts(fabric):
    _, first_rows, starts = fabric
    assert set(starts.values()) == {1}
    assert not [key for keys in first_rows.values() for key in keys if "|10." in key]


def test_fabricctl_runs_from_any_folder_with_nothing_on_the_path(lab, tmp_path):
    command = ("exec", "leaf1", "--", "fabricctl", "switches", "-o", "json")
    done = fabric_lab(lab, *command, cwd=tmp_path, env={"PATH": "/usr/bin:/bin"})
    switches = {switch["name"]: switch for switch in json.loads(done.stdout)["switches"]}
    assert {name: (switch["layer"], switch["state"], switch["loopback_v4"]) for name, switch in switches.items()} == {
        name: (int(name in LEAVES), "ready", str(loopback(lab, name))) for name in lab.nodes
    }
    assert lab.run("spine2", "fabricctl", "status").returncode == 0


def test_a_rebooted_switch_restores_itself_with_nobody_to_ask(lab):
    before = rows(lab, "leaf1")
    for spine in SPINES:
        lab.systemctl(spine, "stop", AGENT)
    lab.reboot("leaf1")
    eventually(lambda: rows(lab, "leaf1"), before)
    eventually(
        lambda: bgp_starts(lab, "leaf1") == 1 and lab.systemctl("leaf1", "show", "bgp")["ActiveState"] == "active"
    )
    eventually(lambda: len(established(lab, "leaf1")), 4)
    eventually(lambda: ping_all(lab).clean)
    for spine in SPINES:
        lab.systemctl(spine, "start", AGENT)


@pytest.mark.parametrize("command", ["reboot spine1", "reset-config leaf2 spine2", "wipe-state leaf3"])
def test_wait_returns_only_when_traffic_flows_again(lab, command):
    assert fabric_lab(lab, *command.split()).returncode == 0
    assert fabric_lab(lab, "wait").returncode == 0
    assert ping_all(lab).clean
    assert ways(lab, "leaf3", "leaf2") == UPLINKS


def test_routes_follow_a_pulled_cable_and_a_stopped_switch(lab):
    gone = f"{loopback(lab, 'leaf4')}/32"
    assert fabric_lab(lab, "link", "del", "leaf1:eth1", "spine1:Ethernet0").returncode == 0
    lab.stop("leaf4")
    lab.wait(TIMEOUT)
    assert ways(lab, "leaf2", "leaf1") == ways(lab, "leaf1", "spine1") == {"Ethernet4"}
    assert gone not in lab.kernel("leaf2").routes
    assert ping_all(lab).clean
    assert fabric_lab(lab, "link", "add", "leaf1:eth1", "spine1:eth1").returncode == 0
    lab.start("leaf4")


def test_a_cable_between_leaves_is_held_and_costs_nothing(fabric):
    lab, first_rows, _ = fabric
    lab.plug("leaf1:eth9", "leaf2:eth9")
    lab.wait(TIMEOUT)
    assert addresses(lab, "leaf1", "Ethernet32") == []
    assert ways(lab, "leaf1", "leaf2") == UPLINKS
    assert "same-layer-link" in lab.run("spine1", "fabricctl", "status", "-o", "json").stdout
    lab.unplug("leaf1:eth9", "leaf2:eth9")
    lab.wait(TIMEOUT)
    # Link-local stays enabled on a port that was probed, and later tests must expect that.
    for switch, now in all_rows(lab).items():
        assert {key: row for key, row in now.items() if key != "INTERFACE|Ethernet32"} == first_rows[switch]
        first_rows[switch] = now


def test_wait_and_ping_notice_what_the_agents_cannot(lab):
    prefix = f"{loopback(lab, 'leaf2')}/32"
    policy = ("vtysh", "-c", "configure", "-c")
    output(lab, "leaf1", *policy, f"ip route {prefix} blackhole")
    eventually(lambda: prefix not in lab.kernel("leaf1").routes)
    with pytest.raises(Refused, match=f"leaf1 routes {prefix} .leaf2. by no port, and should by Ethernet0, Ethernet4"):
        lab.wait(0)
    done = fabric_lab(lab, "ping")
    assert (done.returncode, "lost: leaf1 to leaf2" in done.stderr) == (1, True)
    output(lab, "leaf1", *policy, f"no ip route {prefix} blackhole")


def test_a_killed_agent_comes_back_without_touching_bgp(lab):
    before = lab.systemctl("spine1", "kill", AGENT, signal.SIGKILL)["Starts"], bgp_starts(lab, "spine1")
    eventually(lambda: lab.systemctl("spine1", "show", AGENT)["Starts"], before[0] + 1)
    lab.wait(TIMEOUT)
    assert bgp_starts(lab, "spine1") == before[1]
