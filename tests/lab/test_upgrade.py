"""A site that is founded on release 0.1, upgraded under traffic, rolled back in part, and finalized."""

import json
import shutil
from importlib.metadata import version

import pytest

from sonic_fabric_agent.lab.checks.pinger import Pinger
from sonic_fabric_agent.lab.lab import AGENT
from tests.scenarios.fabrics import in_every_release

from .helpers import (
    EXAMPLES,
    TIMEOUT,
    bgp_peers,
    bgp_starts,
    converged,
    established,
    eventually,
    fabric_lab,
    new_lab,
    order,
    output,
    reaches,
    settled,
    topology_of,
)

pytestmark = pytest.mark.lab

SWITCHES = ("leaf1", "spine2", "leaf2", "spine1")
OLD, NEW = "0.1.0", version("sonic-fabric-agent")
SERVER, OUTSIDE = "198.51.100.10", "203.0.113.1"  # these are in the examples' FRR files


def fabricctl(lab, switch, *command):
    return json.loads(output(lab, switch, "fabricctl", *command, "-o", "json"))


def install(lab, switch, *source):
    done = fabric_lab(lab, "install", switch, *source)
    assert done.returncode == 0, done.stderr
    lab.wait(TIMEOUT)


def releases(lab, asked):
    return {each["name"]: each["agent_version"] for each in fabricctl(lab, asked, "upgrade", "status")["switches"]}


def network(lab):
    """Every row, every start of BGP, and every session that was ever dropped."""
    found = {}
    for name in SWITCHES:
        peers, rows = bgp_peers(lab, name), in_every_release(lab.rows(name))
        for at, peer in peers.items():  # at level 2, only FRR has the ASN of a server or an edge
            rows[f"BGP_NEIGHBOR|{at}"]["asn"] = peer["remoteAs"]
        found[name] = rows, bgp_starts(lab, name), {at: peer["connectionsDropped"] for at, peer in peers.items()}
    return found


def found_site(lab, folder, checkout):
    switch = {"labels": {"fabric.agent": str(checkout)}}
    spine = {"labels": switch["labels"] | {"fabric.top-spine": "true"}}
    nodes = {"spine1": spine, "spine2": spine, "leaf1": switch, "leaf2": switch}
    links = [f"spine{s}:eth{n} leaf{n}:eth{s}" for s in (1, 2) for n in (1, 2)]
    links += ["leaf1:eth3 server:eth1", "leaf2:eth3 server:eth2", "leaf2:eth4 router:eth1"]
    nodes |= {"server": {"kind": "linux"}, "router": {"kind": "linux"}}
    lab.up(topology_of(folder, nodes, links), timeout=TIMEOUT, keep=True)
    # If a port comes up just as 0.1 deletes its factory rows, its addresses never reach the ASIC. This is the cure.
    for name in SWITCHES:
        lab.systemctl(name, "restart", "swss")
    lab.wait(TIMEOUT)
    order(lab, "leaf1", "settings", "set", "server_asn=65001")
    order(lab, "leaf1", "pin", "leaf1", "--loopback", "10.200.0.1")
    for address, peer in (("192.0.2.1/29", "192.0.2.6"), ("2001:db8::1/64", "2001:db8::6")):
        order(lab, "leaf2", "edge", "add", "Ethernet12", "--address", address, "--peer", peer, "--asn", "64496")
    for node in ("server", "router"):
        shutil.copy(EXAMPLES / f"{node}.frr.conf", lab.path(node, "/host/frr.conf"))
        lab.systemctl(node, "restart", "frr")
    lab.wait(TIMEOUT)
    for port, leaf in enumerate(("leaf1", "leaf2"), 1):  # 0.1 sends no default route, so its hosts have static ones
        for gateway in lab.kernel(leaf).link_addresses("Ethernet8"):
            output(lab, "server", "ip", "route", "add", "default", "via", str(gateway.ip), "metric", f"10{port}")
    order(lab, "leaf1", "drain", "spine2")
    eventually(lambda: len(established(lab, "server")) == 4 and reaches(lab, "server", OUTSIDE))
    settled(lab)


def test_an_upgrade_from_0_1_loses_no_ping_and_changes_no_address(tmp_path, release_0_1):
    with new_lab() as lab:
        found_site(lab, tmp_path, release_0_1)
        assert OLD in output(lab, "leaf1", "fabricctl", "--version")
        old_backup, before = output(lab, "leaf1", "fabricctl", "backup"), network(lab)
        pinger = Pinger(lab, ["leaf1", "leaf2", "spine1"], {"server": [OUTSIDE], "router": [SERVER, "10.200.0.1"]})

        with pinger.running():
            for switch in SWITCHES[:3]:
                install(lab, switch)
            install(lab, "spine2", "--from", release_0_1)
            assert releases(lab, "leaf1") == {"spine1": OLD, "spine2": OLD, "leaf1": NEW, "leaf2": NEW}

            for number, (asked, other) in enumerate((("leaf1", "spine1"), ("spine1", "leaf2"))):
                assert fabricctl(lab, asked, "status")["healthy"] and fabricctl(lab, asked, "explain", other)["steps"]
                order(lab, asked, "pause", other)
                assert not fabricctl(lab, asked, "switch", other)["configuration"]["managed"]
                order(lab, asked, "resume", other)
                order(lab, asked, "settings", "add-pool", f"10.{number}.0.0/16")
                address = fabricctl(lab, asked, "switch", other)["loopback_v4"]
                assert fabricctl(lab, asked, "--host", address, "switch")["name"] == other
            old_agent = fabricctl(lab, "leaf1", "switch", "spine1")["loopback_v4"]
            for command in (("upgrade", "finalize", "--yes"), ("--host", old_agent, "upgrade", "status")):
                refused = lab.run("leaf1", "fabricctl", *command)
                assert (
                    refused.returncode == 1
                    and ("spine1, spine2" if "--yes" in command else "too old") in refused.stderr
                )
            new_backup = output(lab, "leaf1", "fabricctl", "backup")
            assert new_backup == output(lab, "spine1", "fabricctl", "backup")
            assert lab.run("spine1", "fabricctl", "restore", "-", "--dry-run", input=new_backup).returncode == 0

            for switch in ("spine2", "spine1"):
                install(lab, switch)
            assert fabricctl(lab, "leaf2", "upgrade", "status")["level"] == 1
            order(lab, "leaf2", "upgrade", "finalize")
            eventually(lambda: all((lab.agent_folder(name) / "ledger").exists() for name in SWITCHES))
            for switch in SWITCHES:
                lab.systemctl(switch, "restart", AGENT)
            lab.wait(TIMEOUT)
            restored = lab.run("leaf1", "fabricctl", "restore", "-", "--yes", input=old_backup)
            assert "No switch is renumbered" in restored.stdout, restored.stderr
            lab.wait(TIMEOUT)

        assert pinger.sent > 1000 and pinger.lost == 0
        assert network(lab) == before
        status = fabricctl(lab, "spine1", "upgrade", "status")
        assert status["level"] == 2 and {each["sonic_version"] for each in status["switches"]} == {"fabric-lab"}
        kept, old = json.loads(output(lab, "spine2", "fabricctl", "backup")), json.loads(old_backup)
        assert (kept["settings"], kept["leases"]) == (
            old["settings"] | {"metrics_listen": None, "bgp_manager": "keep", "bfd": False, "auto_drain": False},
            [lease | {"bgp_manager": None} for lease in old["leases"]],
        )
        assert fabricctl(lab, "leaf1", "switch", "spine2")["drained"]
        assert not any(list(lab.agent_folder(name).glob("*.damaged")) for name in SWITCHES)
        settled(lab)


def test_a_switch_without_an_agent_joins_once_one_is_installed(tmp_path, release_0_1):
    nodes = {
        "spine1": {"labels": {"fabric.top-spine": "true"}},
        "leaf1": {},
        "leaf2": {"labels": {"fabric.agent": "none"}},
    }
    with converged(topology_of(tmp_path, nodes, ["spine1:eth1 leaf1:eth1", "spine1:eth2 leaf2:eth1"])) as lab:
        assert lab.run("leaf2", "fabricctl", "status").returncode == 127 and not lab.agent_folder("leaf2").exists()
        settled(lab)
        refused = fabric_lab(lab, "install", "leaf2", "--from", tmp_path)
        assert refused.returncode == 2 and "is not a source checkout" in refused.stderr

        assert fabric_lab(lab, "install", "leaf2", "--from", release_0_1).returncode == 0
        eventually(lambda: "neighbour-too-old" in lab.run("leaf1", "fabricctl", "status").stdout)
        install(lab, "leaf2")
        settled(lab)
        assert releases(lab, "leaf2") == dict.fromkeys(nodes, NEW)
