"""Two spines, two leaves and two servers, judged by their kernels, Redis and FRR.

They run in the namespace lab, or in containerlab if $FABRIC_CONTAINERLAB holds options for `fabric-lab export`.
"""

import json
import os
import shlex
from pathlib import Path

import pytest

from sonic_fabric_agent.cabling.containerlab import read_containerlab
from sonic_fabric_agent.lab.kernel import QUESTIONS, Kernel
from tests.lab.helpers import AGENT, eventually

from . import driver

pytestmark = pytest.mark.lab

FILE = Path(__file__).with_name("fabric.clab.yml")
CABLES = read_containerlab(FILE).cables  # upper end first
SWITCHES = ("spine1", "spine2", "leaf1", "leaf2")
UPLINKS = {"Ethernet0", "Ethernet4"}
CONFIG_DB = "redis-cli -n 4"


@pytest.fixture(scope="module")
def fabric(tmp_path_factory):
    options = shlex.split(os.environ.get("FABRIC_CONTAINERLAB", ""))
    folder = tmp_path_factory.mktemp("export") / "lab"
    with driver.containerlab(FILE, folder, options) if options else driver.namespaces(FILE) as running:
        settle(running)
        yield running


def output(fabric, node, command):
    done = fabric.run(node, command)
    assert done.returncode == 0, done
    return done.stdout


def kernel(fabric, node):
    return Kernel.parse(output(fabric, node, "; ".join(f"ip -json {question}" for question in QUESTIONS)))


def loopbacks(fabric, switch):
    return sorted((ours.ip for ours in kernel(fabric, switch).addresses["Loopback0"]), key=lambda ip: ip.version)


def rows(fabric, switch):
    tables = "grep -E '^(BGP_NEIGHBOR|DEVICE_METADATA|(LOOPBACK_)?INTERFACE|STATIC_ROUTE)[|]'"
    keys = sorted(output(fabric, switch, f"{CONFIG_DB} keys '*' | {tables}").split())
    found = output(fabric, switch, "; ".join(f"{CONFIG_DB} --json hgetall '{key}'" for key in keys))
    return dict(zip(keys, map(json.loads, found.splitlines()), strict=True))


def peers(fabric, switch):
    summary = json.loads(output(fabric, switch, "vtysh -c 'show bgp summary json'"))
    return {address: peer for family in summary.values() for address, peer in family.get("peers", {}).items()}


def ways(fabric, leaf):
    """The ports by which a leaf reaches the other's IPv4 and IPv6 loopback."""
    v4, v6 = loopbacks(fabric, "leaf2" if leaf == "leaf1" else "leaf1")
    routes = kernel(fabric, leaf).routes
    return [routes.get(f"{v4}/32"), routes.get(f"{v6 - 1}/64")]


def servers_reach_each_other(fabric):
    targets = kernel(fabric, "server2").link_addresses("eth1")
    assert {target.version for target in targets} == {4, 6}
    return fabric.run("server1", "; ".join(f"ping -c1 -W2 {target.ip}" for target in targets)).returncode == 0


def settle(fabric):
    eventually(lambda: fabric.run("leaf1", "fabricctl status").returncode, 0)
    for leaf in ("leaf1", "leaf2"):
        eventually(lambda leaf=leaf: ways(fabric, leaf), [UPLINKS, UPLINKS])
    eventually(lambda: servers_reach_each_other(fabric))


def test_each_switch_has_its_own_loopbacks_and_the_asn_that_follows(fabric):
    addresses = {switch: loopbacks(fabric, switch) for switch in SWITCHES}
    assert len({address for pair in addresses.values() for address in pair}) == 2 * len(SWITCHES)
    for switch, (v4, _) in addresses.items():
        asn = 4_200_000_000 + int(v4) % 2**24
        assert rows(fabric, switch)["DEVICE_METADATA|localhost"]["bgp_asn"] == str(asn)
        running = json.loads(output(fabric, switch, "vtysh -c 'show bgp ipv4 unicast summary json'"))
        assert (running["as"], running["routerId"]) == (asn, str(v4))


def test_each_cable_has_its_own_subnets_with_the_upper_end_first(fabric):
    networks = set()
    for cable in CABLES:
        upper, lower = (kernel(fabric, end.node).addresses[end.port] for end in cable.ends)
        assert sorted(ours.network.prefixlen for ours in upper) == [30, 126]
        assert {ours.ip for ours in upper} == {ours.network[1] for ours in upper}
        assert {ours.ip for ours in lower} == {ours.network[2] for ours in upper}
        networks |= {ours.network for ours in upper}
    assert len(networks) == 2 * len(CABLES)


def test_frr_has_a_session_for_each_cable_and_family_and_no_other(fabric):
    expected = {switch: {} for switch in SWITCHES}
    for near, far in (pair for cable in CABLES for pair in (cable.ends, cable.ends[::-1])):
        if near.node in SWITCHES and far.node in SWITCHES:
            theirs = kernel(fabric, far.node).addresses[far.port]
            expected[near.node] |= {str(address.ip): "Established" for address in theirs}
    for switch in SWITCHES:
        assert {address: peer["state"] for address, peer in peers(fabric, switch).items()} == expected[switch]


def test_a_shut_port_moves_traffic_and_renumbers_nothing(fabric):
    before = rows(fabric, "leaf1")
    output(fabric, "leaf1", f"{CONFIG_DB} hset 'PORT|Ethernet0' admin_status down")
    try:
        for leaf in ("leaf1", "leaf2"):
            eventually(lambda leaf=leaf: ways(fabric, leaf), [{"Ethernet4"}, {"Ethernet4"}])
        eventually(lambda: servers_reach_each_other(fabric))
        assert rows(fabric, "leaf1") == before
    finally:
        output(fabric, "leaf1", f"{CONFIG_DB} hset 'PORT|Ethernet0' admin_status up")
    settle(fabric)


def test_forwarding_goes_on_without_the_agent_which_repairs_its_rows_on_return(fabric):
    before = rows(fabric, "leaf2")
    output(fabric, "leaf2", f"systemctl stop {AGENT}")
    try:
        assert servers_reach_each_other(fabric)
        peer = next(key for key in before if key.startswith("BGP_NEIGHBOR|"))
        output(fabric, "leaf2", f"{CONFIG_DB} del '{peer}'")
        eventually(lambda: len(peers(fabric, "leaf2")), 3)
    finally:
        output(fabric, "leaf2", f"systemctl start {AGENT}")
    eventually(lambda: rows(fabric, "leaf2"), before)
    settle(fabric)
