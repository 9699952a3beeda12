"""A fabric with both BGP managers goes to frrcfgd, gets BFD, and goes back, while dual-homed hosts ping each other."""

import json
import time
from contextlib import nullcontext

import pytest

from sonic_fabric_agent.cabling.model import End
from sonic_fabric_agent.lab.bench.silent_link import silenced
from sonic_fabric_agent.lab.checks.pinger import Pinger

from .helpers import eventually, loopback, order, output, sound_inside, write
from .kubernetes import LEAVES, SITE, SPINES, apply, configure, findings, kubernetes, missing, no_ping_lost

pytestmark = pytest.mark.lab

SWITCHES = (*SPINES, *LEAVES)
ACL = {
    "ACL_TABLE|SSH_ONLY": {"type": "CTRLPLANE", "stage": "ingress", "services@": "SSH"},
    "ACL_RULE|SSH_ONLY|RULE_1": {"PRIORITY": "9999", "PACKET_ACTION": "ACCEPT", "SRC_IP": "192.0.2.0/24"},
}


@pytest.fixture(scope="module")
def lab(sonic, tmp_path_factory):
    with kubernetes(tmp_path_factory.mktemp("managers"), sonic) as lab:
        yield lab


def runs_frrcfgd(lab):
    return {name for name in SWITCHES if "bfdd" in lab.run(name, "vtysh", "-c", "show daemons").stdout}


def bfd_sessions(lab, switch):
    peers = json.loads(output(lab, switch, "vtysh", "-c", "show bfd peers json"))
    return sorted(peer["interface"] for peer in peers if peer["status"] == "up")


def converting(lab):
    return [switch for code, switch, _ in findings(lab) if code == "converting"]


def convert(lab, manager, count):
    """The borders are not cabled to each other, so a reply from the outside has no way round a drained leaf."""
    with no_ping_lost(lab, outside=False):
        order(lab, "spine1", "settings", "set", f"bgp_manager={manager}")
        for _ in range(count):
            (switch,) = eventually(lambda: converting(lab))
            pinger = Pinger(lab, [*LEAVES])  # the hosts share their leaves, so only these cross a spine
            with pinger.running() if switch in SPINES else nullcontext():
                time.sleep(15)  # its drain
                eventually(lambda switch=switch: switch not in converting(lab))
            assert not pinger.lost
        eventually(lambda: {code for code, _, _ in findings(lab)} - {"no-bfd"}, set())
        eventually(lambda: missing(lab), [])
    assert runs_frrcfgd(lab) == ({*SWITCHES} if manager == "frrcfgd" else set())
    sound_inside(lab)


def test_the_self_test_knows_the_blackholes_of_each_manager(lab):
    for switch in ("leaf1", "leaf2"):
        checks = json.loads(lab.run(switch, "fabricctl", "selftest", "-o", "json").stdout)["checks"]
        assert [each["result"] for each in checks if each["check"] == "blackholes"] == ["pass"], checks


def test_a_drain_that_only_frr_has_is_ended(lab):
    for leaf, name in (("leaf1", "TO_BGP_PEER_V4"), ("leaf2", "fabric-agent-export-4")):
        configure(lab, leaf, f"route-map {name} deny 40")
    eventually(lambda: not any("deny 40" in output(lab, leaf, "vtysh", "-c", "show running-config") for leaf in LEAVES))
    eventually(lambda: missing(lab), [])


def test_bfd_runs_only_where_both_ends_can_and_passes_a_control_plane_acl(lab):
    for switch in ("spine2", "leaf2"):
        write(lab, switch, ACL)
        eventually(lambda switch=switch: "-j DROP" in output(lab, switch, "iptables", "-S", "INPUT"))
    order(lab, "spine1", "settings", "set", "bfd=true")
    eventually(lambda: bfd_sessions(lab, "leaf2"), ["Ethernet4"] * 2)
    assert output(lab, "leaf2", "vtysh", "-c", "show running-config").count(" bfd\n") == 2
    assert set(findings(lab)) == {("no-bfd", "spine1", None), ("no-bfd", "leaf1", None)}

    with silenced(lab, End("leaf2", "Ethernet4")):
        eventually(lambda: bfd_sessions(lab, "leaf2"), [])
        eventually(lambda: lab.kernel("leaf2").routes.get(f"{loopback(lab, 'leaf1')}/32"), {"Ethernet0"})
    eventually(lambda: bfd_sessions(lab, "leaf2"), ["Ethernet4"] * 2)
    eventually(lambda: missing(lab), [])


def test_a_group_may_have_bfd_too(lab):
    config = lab.path("pod3", "/host/frr.conf")
    config.write_text(config.read_text().replace(" neighbor eth1 ", " neighbor LEAVES bfd\n neighbor eth1 "))
    lab.systemctl("pod3", "restart", "frr")
    apply(lab, SITE.replace("unnumbered: true", "unnumbered: true, bfd: true"))
    eventually(lambda: bfd_sessions(lab, "pod3"), ["eth2"])
    lab.path("spine1", "/host/site.yaml").write_text(SITE)
    # That resets its session with leaf2, so it is refused until the one with leaf1 is back too.
    eventually(lambda: lab.run("spine1", "fabricctl", "apply", "/host/site.yaml", "--yes").returncode, 0)
    configure(lab, "pod3", "router bgp", "no neighbor LEAVES bfd")
    eventually(lambda: missing(lab), [])


def test_a_running_fabric_is_converted_in_both_directions_with_no_ping_lost(lab):
    convert(lab, "frrcfgd", 2)
    eventually(lambda: bfd_sessions(lab, "leaf1"), ["Ethernet0"] * 2 + ["Ethernet4"] * 2)
    convert(lab, "bgpcfgd", 4)
