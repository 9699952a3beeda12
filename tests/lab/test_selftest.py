"""`fabricctl selftest` and the host's firewall, on switches that release 0.1 has left its marks on."""

import json

import pytest

from sonic_fabric_agent.lab.checks.asic import crashes
from sonic_fabric_agent.lab.lab import AGENT
from sonic_fabric_agent.lab.sonic_root import VETH_PREFIX

from .helpers import APPL_DB, TIMEOUT, addresses, eventually, new_lab, output, rows, settled, topology_of, write

pytestmark = pytest.mark.lab

SSH_ACL = {
    "ACL_TABLE|SSH_ONLY": {"type": "CTRLPLANE", "stage": "ingress", "services@": "SSH"},
    "ACL_RULE|SSH_ONLY|OFFICE": {"PRIORITY": "9", "PACKET_ACTION": "ACCEPT", "SRC_IP": "192.0.2.0/24"},
}
# It sorts before the table of release 0.1, and so shuts that one out.
DENY_ALL = {
    "ACL_TABLE|A_ANY": {"type": "CTRLPLANE", "stage": "ingress", "services@": "ANY"},
    "ACL_RULE|A_ANY|DENY": {"PRIORITY": "1", "PACKET_ACTION": "DROP", "SRC_IPV6": "::/0"},
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory, release_0_1, sonic):
    spine = {"fabric.agent": str(release_0_1), "fabric.top-spine": "true"}
    nodes = {"spine1": {"labels": spine}, "leaf1": {"labels": {"fabric.agent": "none"}}}
    links = ["spine1:Ethernet0 leaf1:Ethernet96"]
    with new_lab() as lab:
        lab.create(topology_of(tmp_path_factory.mktemp("selftest"), nodes, links), sonic=sonic)
        lab.start(*nodes)
        # Release 0.1 deletes the factory addresses and restarts BGP at once. A route is stranded only if BGP stops
        # before it has been withdrawn, so one address goes in that order here, whatever the machine's load.
        eventually(lambda: rows(lab, "leaf1", "ROUTE_TABLE:10.0.0.48/31", APPL_DB))
        lab.systemctl("leaf1", "stop", "bgp")
        write(lab, "leaf1", {"INTERFACE|Ethernet96|10.0.0.48/31": None})
        eventually(lambda: "10.0.0.48/31" not in addresses(lab, "leaf1", "Ethernet96"))
        lab.systemctl("leaf1", "start", "bgp")
        lab.install("leaf1", checkout=release_0_1)
        lab.wait(TIMEOUT)
        yield lab


def failures(lab, switch="leaf1"):
    done = lab.run(switch, "fabricctl", "selftest", "-o", "json")
    report = json.loads(done.stdout)
    failed = {check["check"]: check["message"] for check in report["checks"] if check["result"] == "fail"}
    assert done.returncode == bool(failed) == (not report["passed"])
    return failed


def chain(lab, switch):
    return output(lab, switch, "ip6tables", "-S", "INPUT")


def test_an_upgrade_takes_the_old_acl_away_without_harm(lab):
    for switch in lab.nodes:
        write(lab, switch, SSH_ACL)
    for switch in lab.nodes:
        eventually(lambda switch=switch: "--dport 17179" in chain(lab, switch) and "-j DROP" in chain(lab, switch))
    lab.systemctl("spine1", "stop", AGENT)
    write(lab, "spine1", {"ACL_RULE|SSH_ONLY|OFFICE": None})  # which leaves the agent's rule to lock SSH out

    lab.install(*lab.nodes)
    for switch in lab.nodes:
        eventually(lambda switch=switch: rows(lab, switch, "ACL_*|FABRIC_AGENT*"), {})
        assert lab.systemctl(switch, "show", "caclmgrd")["Starts"] == 1
    eventually(lambda: "--dport 22 -j ACCEPT" in output(lab, "leaf1", "iptables", "-S", "INPUT"))
    assert "-A INPUT -j DROP" not in output(lab, "spine1", "iptables", "-S", "INPUT")
    assert not [line for line in crashes(lab) if "caclmgrd" in line]
    settled(lab)


def test_stranded_routes_fail_the_test_and_are_reported_until_swss_restarts(lab):
    assert "10.0.0.48/31 is stranded on Ethernet96" in failures(lab)["stranded-routes"]
    eventually(lambda: "stranded-routes" in lab.run("leaf1", "fabricctl", "status").stdout)
    for switch in lab.nodes:
        lab.systemctl(switch, "reset-failed", "bgp")
        lab.systemctl(switch, "restart", "swss")
    lab.wait(TIMEOUT)
    for switch in lab.nodes:
        eventually(lambda switch=switch: failures(lab, switch), {})
    eventually(lambda: "stranded-routes" not in lab.run("leaf1", "fabricctl", "status").stdout)


def test_it_changes_nothing_and_the_dump_holds_no_key(lab):
    before, events = rows(lab, "leaf1"), output(lab, "leaf1", "fabricctl", "events", "--switch", "spine1")
    dump = output(lab, "leaf1", "fabricctl", "dump")
    assert json.loads(dump)["fabric"]["local"]["name"] == "leaf1" and json.loads(dump)["selftest"]
    assert (lab.agent_folder("leaf1") / "fabric.key").read_text().split("-")[1] not in dump
    assert rows(lab, "leaf1") == before
    assert output(lab, "leaf1", "fabricctl", "events", "--switch", "spine1") == events


def test_an_operators_deny_does_not_shut_the_neighbours_out(lab):
    write(lab, "leaf1", DENY_ALL)
    eventually(lambda: chain(lab, "leaf1").count("-j DROP") >= 2)
    eventually(lambda: "sonic-fabric-agent" in chain(lab, "leaf1").splitlines()[1])
    lab.systemctl("spine1", "restart", AGENT)
    settled(lab)
    assert "tls" not in failures(lab, "spine1")


def test_each_fault_fails_its_own_check(lab, sonic):
    output(lab, "leaf1", "fabricctl", "pause", "--yes")
    output(lab, "spine1", "ip", "link", "set", "Ethernet0", "mtu", "1500")
    if sonic and sonic.has_asic:  # a tap takes frames of any size, so the veth must refuse them
        output(lab, "spine1", "ip", "link", "set", f"{VETH_PREFIX}Ethernet0", "mtu", "1500")
    write(lab, "leaf1", {min(rows(lab, "leaf1", "STATIC_ROUTE|*/65")): None})
    eventually(lambda: set(failures(lab)) - {"probes"}, {"mtu", "blackholes"})

    lab.systemctl("leaf1", "stop", AGENT)
    lab.systemctl("leaf1", "kill", "caclmgrd")
    eventually(lambda: {"firewall", "services"} <= failures(lab).keys())
    assert "could not be checked" in failures(lab)["addresses"]
