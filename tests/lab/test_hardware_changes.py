"""Draining, splitting a port, unconfiguring and replacing, on one lab. Each test leaves it whole."""

import json
from ipaddress import ip_network

import pytest

from sonic_fabric_agent.cabling.containerlab import read_containerlab
from sonic_fabric_agent.lab.checks.pinger import Pinger

from .helpers import (
    EXAMPLES,
    TIMEOUT,
    addresses,
    bgp_peers,
    converged,
    established,
    eventually,
    fabric_lab,
    loopback,
    order,
    output,
    reaches,
    rows,
    settled,
    sound_inside,
    ways,
    write,
)

pytestmark = pytest.mark.lab

LEAVES = ["leaf1", "leaf2"]
SPINE_ON = {"Ethernet0": "spine1", "Ethernet4": "spine2"}


@pytest.fixture(scope="module")
def fabric(sonic):
    with converged(read_containerlab(EXAMPLES / "day-two.clab.yml"), sonic) as lab:
        sound_inside(lab)
        yield lab


@pytest.fixture
def lab(fabric):
    yield fabric
    sound_inside(fabric)


def fabric_rows(lab, switch):
    """Those that hold an address or a peer."""
    return {key: row for key, row in rows(lab, switch).items() if "/" in key or key.startswith("BGP_NEIGHBOR")}


def running_asn(lab, switch):
    return json.loads(output(lab, switch, "vtysh", "-c", "show bgp ipv4 summary json"))["ipv4Unicast"]["as"]


def test_a_drained_spine_is_rebooted_and_undrained_with_no_ping_lost(lab):
    # Multipath keeps a flow on one spine, so that is the one to drain.
    (route,) = json.loads(output(lab, "leaf1", "ip", "-json", "route", "get", str(loopback(lab, "leaf2"))))
    (other,) = SPINE_ON.keys() - {route["dev"]}
    spine, pinger = SPINE_ON[route["dev"]], Pinger(lab, LEAVES)
    with pinger.running():
        output(lab, "leaf1", "fabricctl", "drain", spine, "--wait", "--yes")
        assert ways(lab, "leaf1", "leaf2") == ways(lab, "leaf2", "leaf1") == {other}
        refusal = lab.run("leaf1", "fabricctl", "drain", SPINE_ON[other], "--yes")
        assert (refusal.returncode, "last path of leaf1, leaf2" in refusal.stderr) == (1, True)
        assert rows(lab, SPINE_ON[other], "BGP_DEVICE_GLOBAL|*")["BGP_DEVICE_GLOBAL|STATE"]["tsa_enabled"] == "false"

        lab.reboot(spine)
        settled(lab)
        assert len(established(lab, spine)) == 4 and reaches(lab, "leaf1", loopback(lab, spine))
        assert ways(lab, "leaf1", "leaf2") == ways(lab, "leaf2", "leaf1") == {other}

        order(lab, "leaf2", "undrain", spine)
        lab.wait(TIMEOUT)
        assert ways(lab, "leaf1", "leaf2") == ways(lab, "leaf2", "leaf1") == SPINE_ON.keys()
    print(f"{pinger.lost} of {pinger.sent} pings lost")
    assert pinger.sent > 0 == pinger.lost


def test_a_command_right_after_an_undrain_waits_for_the_routes(lab):
    output(lab, "leaf1", "fabricctl", "drain", "spine1", "--wait", "--yes")
    order(lab, "leaf1", "undrain", "spine1")
    order(lab, "leaf2", "drain", "leaf1:Ethernet4")

    def once_the_families_agree():
        found = ways(lab, "leaf1", "leaf2"), ways(lab, "leaf2", "leaf1")
        return None not in found and found

    left = eventually(once_the_families_agree)
    order(lab, "leaf2", "undrain", "leaf1:Ethernet4")
    settled(lab)
    assert all("Ethernet0" in each for each in left)


def test_a_link_is_drained_and_its_port_shut_through_a_reboot(lab):
    before = fabric_rows(lab, "leaf1")
    output(lab, "leaf2", "fabricctl", "drain", "leaf1:Ethernet0", "--wait", "--yes")
    assert len(established(lab, "leaf1")) == 2
    eventually(lambda: (ways(lab, "leaf1", "leaf2"), ways(lab, "leaf2", "leaf1")), ({"Ethernet4"}, {"Ethernet4"}))
    order(lab, "leaf2", "port", "shut", "leaf1", "Ethernet0")
    lab.reboot("leaf1")
    lab.wait(TIMEOUT)
    assert "UP" not in json.loads(output(lab, "leaf1", "ip", "-json", "link", "show", "Ethernet0"))[0]["flags"]
    assert lab.status("leaf2").healthy
    order(lab, "leaf2", "port", "unshut", "leaf1", "Ethernet0")
    order(lab, "leaf2", "undrain", "leaf1:Ethernet0")
    settled(lab)
    assert fabric_rows(lab, "leaf1") == before and ways(lab, "leaf1", "leaf2") == SPINE_ON.keys()


def test_a_released_port_is_split_and_no_other_port_moves(lab):
    split = ("config", "interface", "breakout", "Ethernet8", "4x25G")
    assert "INTERFACE|Ethernet8" in lab.run("leaf2", *split).stderr
    before, sessions = lab.kernel("leaf2").addresses, bgp_peers(lab, "leaf2")
    (route,) = rows(lab, "leaf2", "STATIC_ROUTE|default|100.*")
    subnet, block = ip_network(route.split("|")[2]), loopback(lab, "leaf2", 6) - 1

    order(lab, "spine1", "port", "release", "leaf2:Ethernet8")
    output(lab, "leaf2", *split)
    lab.plug("leaf2:Ethernet9", "server:eth3")
    lab.plug("leaf2:Ethernet10", "server:eth4")
    assert fabric_lab(lab, "link", "add", "leaf2:Ethernet11", "router:eth2").returncode == 0
    assert not settled(lab).left_out
    for slot in range(8, 12):
        expected = [f"{subnet[4 * slot + 1]}/30", f"{block + 0x10000 + 4 * slot + 1}/126"]
        assert addresses(lab, "leaf2", f"Ethernet{slot}") == expected
        assert reaches(lab, "leaf1", subnet[4 * slot + 2])
    assert before.items() <= lab.kernel("leaf2").addresses.items()
    for peer, now in bgp_peers(lab, "leaf2").items():
        assert (now["state"], now["connectionsDropped"]) == ("Established", sessions[peer]["connectionsDropped"])

    # Joined again, with the cables of the ports that have gone pulled afterwards.
    order(lab, "leaf2", "port", "release", "Ethernet10")
    output(lab, "leaf2", *split[:-1], "1x100G")
    assert "leaf2:Ethernet9 has a cable, but no such port in CONFIG_DB." in eventually(
        lambda: [line for line in lab.verdict().problems if "Ethernet9" in line]
    )
    for near, far in (("Ethernet9", "server:eth3"), ("Ethernet10", "server:eth4"), ("Ethernet11", "router:eth2")):
        lab.unplug(f"leaf2:{near}", far)
    settled(lab)
    assert lab.kernel("leaf2").addresses == before


def test_unconfigure_removes_the_agents_rows_and_no_others(lab):
    theirs = {"LOOPBACK_INTERFACE|Loopback7": {"NULL": "NULL"}, "LOOPBACK_INTERFACE|Loopback7|192.0.2.77/32": {}}
    before, gone = fabric_rows(lab, "leaf2"), f"{loopback(lab, 'leaf2')}/32"
    write(lab, "leaf2", theirs)
    order(lab, "leaf1", "unconfigure", "leaf2", "--force")
    assert "leaf2" in settled(lab).left_out
    assert lab.rows("leaf2").keys() == {*theirs, "DEVICE_METADATA|localhost"}
    kernel = lab.kernel("leaf2")
    assert [str(address) for own in kernel.addresses.values() for address in own] == ["192.0.2.77/32"]
    assert (kernel.routes, bgp_peers(lab, "leaf2"), gone in lab.kernel("leaf1").routes) == ({}, {}, False)

    write(lab, "leaf2", dict.fromkeys(reversed(theirs)))
    order(lab, "leaf2", "resume")
    assert not settled(lab).left_out
    assert fabric_rows(lab, "leaf2") == before


def test_a_paused_switch_forwards_and_repairs_nothing_until_it_is_resumed(lab):
    (route,) = rows(lab, "leaf2", "STATIC_ROUTE|default|100.*")
    subnet = route.split("|")[2]
    order(lab, "leaf1", "pause", "leaf2")
    write(lab, "leaf2", {route: None})
    eventually(lambda: subnet not in lab.kernel("leaf1").routes)
    lab.wait(TIMEOUT)
    assert rows(lab, "leaf2", route) == {} and reaches(lab, "leaf1", loopback(lab, "leaf2"))
    order(lab, "leaf1", "resume", "leaf2")
    settled(lab)
    assert lab.kernel("leaf1").routes[subnet] == SPINE_ON.keys()


def test_an_excluded_port_gets_its_addresses_back_and_the_key_is_rotated(lab):
    before, key = fabric_rows(lab, "leaf1"), (lab.agent_folder("leaf2") / "fabric.key").read_text()
    order(lab, "leaf2", "port", "exclude", "leaf1", "Ethernet8", "--force")
    eventually(lambda: addresses(lab, "leaf1", "Ethernet8"), [])
    sound_inside(lab)
    order(lab, "leaf2", "port", "include", "leaf1", "Ethernet8")
    order(lab, "leaf1", "key", "rotate")
    settled(lab)
    assert fabric_rows(lab, "leaf1") == before and (lab.agent_folder("leaf2") / "fabric.key").read_text() != key


def test_a_removed_switch_is_admitted_again_and_a_cable_of_it_is_moved(lab):
    before = addresses(lab, "leaf1", "Loopback0")
    order(lab, "spine1", "remove", "leaf1", "--force")
    eventually(lambda: fabric_rows(lab, "leaf1"), {})
    sound_inside(lab)
    order(lab, "spine1", "admit", "leaf1")
    assert not settled(lab).left_out

    lab.unplug("spine1:Ethernet0", "leaf1:Ethernet0")
    lab.plug("spine1:Ethernet16", "leaf1:Ethernet0")
    settled(lab)
    assert ways(lab, "spine1", "leaf1") == {"Ethernet16"} and addresses(lab, "leaf1", "Loopback0") == before


def test_a_new_chassis_takes_the_old_ones_place_and_the_old_one_is_held(lab):
    """It comes last, since the spare stays in."""
    before, asn = lab.kernel("leaf2").addresses, running_asn(lab, "leaf2")
    output(lab, "leaf2", "config", "save")  # so that it returns with its addresses, as a real one may
    cables = [cable for cable in lab.cables() if "leaf2" in (cable.a.node, cable.b.node)]
    lab.stop("leaf2")
    for cable in cables:
        lab.unplug(*map(str, cable.ends))
        lab.plug(*(str(end).replace("leaf2", "spare") for end in cable.ends))
    order(lab, "leaf1", "replace", "leaf2", lab.nodes["spare"].mac)
    (lab.agent_folder("spare") / "fabric.key").write_text((lab.agent_folder("leaf1") / "fabric.key").read_text())
    lab.start("spare")
    settled(lab)
    assert (lab.kernel("spare").addresses, running_asn(lab, "spare")) == (before, asn)

    lab.plug("leaf2:Ethernet0", "spine1:Ethernet8")
    lab.start("leaf2")
    eventually(lambda: fabric_rows(lab, "leaf2"), {})
    assert "leaf2" in settled(lab).left_out
    assert not any(lab.kernel("leaf2").addresses.values()) and bgp_peers(lab, "leaf2") == {}
    assert addresses(lab, "spine1", "Ethernet8") == [] and lab.kernel("spare").addresses == before
    assert ways(lab, "leaf1", "spare") == SPINE_ON.keys()
