"""The key, the admin API and faults, on real streams."""

import json

import pytest

from sonic_fabric_agent.lab.chaos.namespaces import LabChaos
from sonic_fabric_agent.lab.checks.pinger import Pinger

from .helpers import AGENT, STATE_DB, TIMEOUT, addresses, converged, eventually, loopback, output, rows, topology_of

pytestmark = pytest.mark.lab
SWITCHES = ["spine1", "spine2", "leaf1"]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    top = {"kind": "sonic-vs", "labels": {"fabric.top-spine": "true"}}
    nodes = {"spine1": top, "spine2": top, "leaf1": {"kind": "sonic-vs"}, "server1": {"kind": "linux"}}
    links = ["spine1:eth1 leaf1:eth1", "spine2:eth1 leaf1:eth2", "leaf1:eth3 server1:eth1"]
    with converged(topology_of(tmp_path_factory.mktemp("guards"), nodes, links)) as lab:
        yield lab


def key_of(lab, switch):
    return (lab.agent_folder(switch) / "fabric.key").read_text()


def test_the_admin_api_needs_the_key_and_is_closed_to_servers_even_with_it(lab):
    spine = str(loopback(lab, "spine1"))
    assert len(json.loads(output(lab, "leaf1", "fabricctl", "--host", spine, "leases", "-o", "json"))["leases"]) == 3

    output(lab, "leaf1", "fabricctl", "key", "new", "/run/other.key")
    stranger = lab.run("leaf1", "fabricctl", "--host", spine, "--key-file", "/run/other.key", "leases")
    assert (stranger.returncode, stranger.stdout) == (1, "") and "another fabric key" in stranger.stderr

    lab.path("server1", "/run/stolen.key").write_text(key_of(lab, "leaf1"))
    gateways = [address.partition("/")[0] for address in addresses(lab, "leaf1", "Ethernet8")]
    for host in (spine, *(f"{address}%eth1" if address.startswith("fe80") else address for address in gateways)):
        refused = lab.run("server1", "fabricctl", "--host", host, "--key-file", "/run/stolen.key", "leases")
        assert (refused.returncode, refused.stdout) == (1, "") and "closed to server ports" in refused.stderr


def test_rotating_the_key_loses_no_ping_and_no_key_is_ever_shown(lab):
    old, pinger = key_of(lab, "leaf1"), Pinger(lab, SWITCHES)
    with pinger.running():
        shown = output(lab, "spine2", "fabricctl", "key", "rotate", "--yes")
        eventually(lambda: lab.run("leaf1", "fabricctl", "status").returncode, 0)
        lab.wait(TIMEOUT)
    assert pinger.sent > 0 == pinger.lost
    (new,) = {key_of(lab, switch) for switch in SWITCHES}
    assert new != old and new.count("\n") == 1
    for switch in SWITCHES:
        assert all(path.stat().st_mode & 0o077 == 0 for path in lab.agent_folder(switch).glob("fabric.key"))
        shown += lab.path(switch, f"/var/log/{AGENT}.log").read_text() + lab.run(switch, "fabricctl", "doctor").stdout
        shown += str(rows(lab, switch)) + str(rows(lab, switch, database=STATE_DB))
    assert all(key.split("-")[1] not in shown for key in (old, new))


def test_status_rows_come_and_go_with_the_agent(lab):
    eventually(
        lambda: rows(lab, "leaf1", "FABRIC_AGENT_TABLE|*", STATE_DB)["FABRIC_AGENT_TABLE|switch"]["state"], "ready"
    )
    lab.systemctl("leaf1", "stop", AGENT)
    assert rows(lab, "leaf1", "FABRIC_AGENT*", STATE_DB) == {}
    lab.systemctl("leaf1", "start", AGENT)
    lab.wait(TIMEOUT)


def test_a_few_rounds_of_faults(lab):
    chaos = LabChaos(lab, 1, print)
    chaos.command_round()
    chaos.sparing_round()
    chaos.run(10)
    assert chaos.spared_pings > 0 and len(chaos.faults) >= 3
