"""What servers and borders can and cannot do to a site. leaf1 runs bgpcfgd and leaf2 frrcfgd, so each test has both."""

import json
import signal
import subprocess
import time
from contextlib import contextmanager
from functools import partial

import pytest

from sonic_fabric_agent.lab.lab import AGENT

from .helpers import bgp_peers, bgp_starts, eventually, loopback, order, output, rows, sound_inside
from .kubernetes import (
    BLOCKS,
    LEAVES,
    ROUTERS,
    SPINES,
    announce,
    configure,
    findings,
    kubernetes,
    missing,
    no_ping_lost,
)

pytestmark = pytest.mark.lab

ROGUE_PORT, ROGUE = "Ethernet20", ("198.51.100.10/32", "2001:db8:10::1/128")
PODS_HALF = ["10.244.1.0/25", "2001:db8:244:1::/65"]
FLOOD = [prefix for n in range(1, 5001) for prefix in (f"172.16.{n // 256}.{n % 256}/32", f"2001:db8:f:{n:x}::/64")]
DEFAULTS = ["0.0.0.0/0", "::/0"]


@pytest.fixture(scope="module")
def fabric(sonic, tmp_path_factory):
    with kubernetes(tmp_path_factory.mktemp("policy"), sonic) as lab:
        yield lab


@pytest.fixture
def lab(fabric):
    eventually(lambda: missing(fabric), [])
    yield fabric
    sound_inside(fabric)


def paths(lab, node, prefix):
    family = "ipv6" if ":" in prefix else "ipv4"
    shown = json.loads(output(lab, node, "vtysh", "-c", f"show bgp {family} unicast {prefix} json"))
    return [path["aspath"]["string"] for path in shown.get("paths", ())]


def default_paths(lab, node):
    return [path for prefix in DEFAULTS for path in paths(lab, node, prefix)]


def from_rogue(lab):
    """The prefixes that a spine has from it. FRR 8.4 may fail to withdraw a few of the flood."""
    tables = (output(lab, spine, "vtysh", "-c", f"show bgp ipv{v} json") for spine in SPINES for v in (4, 6))
    routes = (route for table in tables for route in json.loads(table)["routes"].items())
    return {prefix for prefix, ways in routes if any("65001" in way["path"].split() for way in ways)} - {*FLOOD}


def rogue_states(lab):
    return [peer["state"] for leaf in LEAVES for peer in bgp_peers(lab, leaf).values() if peer["remoteAs"] == 65001]


def about_rogue(lab, code):
    found = findings(lab)
    return [leaf for leaf in LEAVES if f"rogue:eth{leaf[-1]} on {leaf}:" in found.get((code, leaf, ROGUE_PORT), "")]


@contextmanager
def never_routed(lab, prefixes):
    """Every change of the spines' kernels is heard, however short."""
    commands = (lab.command(spine, "ip", "monitor", "route") for spine in SPINES)
    monitors = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for command in commands]
    try:
        yield
    finally:
        for monitor in monitors:
            monitor.kill()
    for heard in (monitor.communicate()[0] for monitor in monitors):
        assert BLOCKS[0] in heard  # so the monitor worked
        assert not [prefix for prefix in prefixes if prefix in heard]


def test_a_switch_with_frrcfgd_joins_with_no_restart(lab):
    assert [bgp_starts(lab, name) for name in ("spine2", "leaf2")] == [1, 1]
    eventually(lambda: findings(lab), {})


def test_pods_reach_each_other_with_both_borders_down_and_while_a_drained_leaf_reboots(lab):
    """Under bgpcfgd, FRR 8.4 may go on announcing a route that it loses twice in quick succession, and `--wait` then
    rightly waits. So no route is withdrawn before this test, and leaf1 loses its default route only once."""
    with no_ping_lost(lab, outside=False):
        lab.systemctl("router2", "stop", "frr")
        eventually(lambda: not any("64497" in path for name in (*SPINES, *LEAVES) for path in default_paths(lab, name)))
        lab.systemctl("router1", "stop", "frr")
        eventually(lambda: any(code == "no-working-edge" for code, _, _ in findings(lab)))
        eventually(lambda: not any({"0.0.0.0/0", "::/0"} & lab.kernel(name).routes.keys() for name in SPINES))
        for leaf in LEAVES:
            order(lab, leaf, "drain", "--wait", "--force")
            lab.reboot(leaf)
            # Two uplinks and four servers, in each of two families.
            summary = partial(lab.run, leaf, "vtysh", "-c", "show bgp summary json")
            eventually(lambda summary=summary: summary().stdout.count('"Established"'), 12)
            order(lab, leaf, "undrain")
            eventually(lambda: all(name in ROUTERS or (name in SPINES and to in DEFAULTS) for name, to in missing(lab)))
    for n in (1, 2):
        lab.systemctl(f"router{n}", "start", "frr")


def test_four_mistakes_of_a_server_cost_nobody_a_ping_and_status_names_it(lab):
    stolen = [f"{loopback(lab, 'spine2')}/32", f"{loopback(lab, 'spine2', 6)}/128"]
    eventually(lambda: from_rogue(lab), {*ROGUE})
    with no_ping_lost(lab):
        announce(lab, "rogue", [*DEFAULTS, *stolen, *PODS_HALF])
        eventually(
            lambda: [p.refused_routes for s in lab.fabric("spine1").switches for p in s.ports if p.refused_routes],
            [6, 6],
        )
        assert about_rogue(lab, "routes-refused") == [*LEAVES]
        assert "0.0.0.0/0 is a default route" in findings(lab)["routes-refused", "leaf1", ROGUE_PORT]
        assert "routes-refused" in output(lab, "spine1", "fabricctl", "events")
        assert from_rogue(lab) == {*ROGUE}

        announce(lab, "rogue", FLOOD)
        eventually(lambda: about_rogue(lab, "prefix-limit"), [*LEAVES])
        assert not lab.status("spine1").healthy
        eventually(lambda: rogue_states(lab), ["Idle (PfxCt)"] * 4)
        eventually(lambda: all(len(lab.kernel(spine).routes) < 2000 for spine in SPINES))
        lab.systemctl("rogue", "restart", "frr")  # which mends it
    time.sleep(20)  # FRR tries again after a minute
    eventually(lambda: rogue_states(lab), ["Established"] * 4)
    eventually(lambda: findings(lab), {})


def test_a_server_announces_only_what_it_originates_and_a_wrong_asn_is_named(lab):
    configure(
        lab,
        "rogue",
        "route-map FAR permit 1",
        "set as-path prepend 64999",
        "exit",
        "router bgp",
        "address-family ipv4",
        "network 172.17.0.0/24 route-map FAR",
        "no neighbor LEAVES4 filter-list OWN out",
    )
    eventually(lambda: "172.17.0.0/24 is not its own" in findings(lab).get(("routes-refused", "leaf2", ROGUE_PORT), ""))
    eventually(lambda: about_rogue(lab, "routes-refused"), [*LEAVES])
    assert from_rogue(lab) == {*ROGUE}

    config = lab.path("rogue", "/host/frr.conf")
    right = config.read_text()
    config.write_text(right.replace("router bgp 65001", "router bgp 65002"))
    lab.systemctl("rogue", "restart", "frr")
    eventually(
        lambda: ["Bad Peer AS" in findings(lab).get(("server-bgp-down", leaf, ROGUE_PORT), "") for leaf in LEAVES],
        [True] * 2,
    )
    config.write_text(right)
    lab.systemctl("rogue", "restart", "frr")
    eventually(lambda: from_rogue(lab), {*ROGUE})


def test_an_edge_cannot_announce_the_sites_ranges_and_hears_no_other_edge(lab):
    for n in (1, 2):
        own, stolen = [f"198.18.{n}.0/24", f"2001:db8:e:{n}::/64"], [*PODS_HALF, f"{loopback(lab, 'spine2')}/32"]
        configure(
            lab,
            f"router{n}",
            "route-map NOTHING permit 5",
            "match as-path OWN",
            "exit",
            "bgp as-path access-list OWN permit ^$",
            "router bgp",
            "no bgp network import-check",
        )
        announce(lab, f"router{n}", [*own, *stolen])
        eventually(lambda n=n, own=own: all(paths(lab, f"leaf{3 - n}", prefix) for prefix in own))
        eventually(lambda n=n: ("routes-refused", f"leaf{n}", "Ethernet24") in findings(lab))
        assert not [path for prefix in stolen for path in paths(lab, "spine1", prefix) if "6449" in path]
        assert not any(paths(lab, f"router{3 - n}", prefix) for prefix in own)
        assert all(paths(lab, f"router{n}", prefix) for prefix in (*BLOCKS, *ROGUE, f"{loopback(lab, 'spine1')}/32"))
    for n in (1, 2):
        lab.systemctl(f"router{n}", "restart", "frr")


def test_a_session_that_is_shut_by_hand_stays_so_and_is_reported(lab):
    (peer,) = (
        key.partition("|")[2] for key, row in rows(lab, "leaf1", "BGP_NEIGHBOR|100.*").items() if row["name"] == "pod1"
    )
    time.sleep(10)  # just after it has opened a session, the agent takes a shutdown for bgpcfgd's own
    output(lab, "leaf1", "config", "bgp", "shutdown", "neighbor", peer)
    eventually(lambda: ("session-shut", "leaf1", "Ethernet8") in findings(lab))
    assert bgp_peers(lab, "leaf1")[peer]["state"] == "Idle (Admin)"
    output(lab, "leaf1", "config", "bgp", "startup", "neighbor", peer)


def test_no_refused_route_reaches_a_spine_whatever_restarts(lab):
    def on_both(*command):
        for leaf in LEAVES:
            output(lab, leaf, "systemctl", "reset-failed", "bgp")
            output(lab, leaf, *command)

    def is_back():
        return not missing(lab) and from_rogue(lab) == {*ROGUE}

    announce(lab, "rogue", PODS_HALF)
    with never_routed(lab, PODS_HALF):
        on_both("systemctl", "restart", "bgp")
        eventually(is_back)
        on_both("config", "bgp", "startup", "all")
        on_both("config", "save", "-y")  # with every row up
        on_both("config", "reload", "-y")
        eventually(is_back)

        for leaf in LEAVES:
            lab.systemctl(leaf, "stop", AGENT, signal.SIGKILL)
        assert is_back()
        on_both("systemctl", "restart", "bgp")
        on_both("config", "bgp", "startup", "all")
        # frrcfgd needs no agent. Under bgpcfgd, the server is turned away.
        eventually(lambda: lab.kernel("spine1").routes.get(ROGUE[0]), {"Ethernet4"})
        eventually(lambda: "Bad Peer AS" in output(lab, "leaf1", "vtysh", "-c", "show bgp summary failed json"))
        lab.reboot(*LEAVES)
        eventually(is_back)
    announce(lab, "rogue", PODS_HALF, "no ")


def test_unconfigure_leaves_nothing_in_frr_and_resume_brings_all_back(lab):
    for leaf in LEAVES:
        order(lab, leaf, "unconfigure", "--force")
        # frrcfgd does not reach the copies that FRR 10's other daemons got at their start.
        shown = "vtysh", *("-d", "bgpd") * (leaf == "leaf2"), "-c", "show running-config"
        eventually(lambda leaf=leaf, shown=shown: "fabric-agent" not in output(lab, leaf, *shown))
        assert not bgp_peers(lab, leaf)
        order(lab, leaf, "resume")
        eventually(lambda: missing(lab), [])
