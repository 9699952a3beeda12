"""Switches that must not get a lease, and what they and their neighbours say."""

import json
from dataclasses import replace

import pytest

from sonic_fabric_agent.cabling.model import leaf_spine
from sonic_fabric_agent.config.keys import format_keys, new_key
from sonic_fabric_agent.lab.checks.ping import ping_all

from .helpers import TIMEOUT, addresses, converged, established, eventually, fabric_lab, new_lab, output, rows

pytestmark = pytest.mark.lab


def status(lab, switch):
    """The codes of what `fabricctl status` finds wrong, by switch and port."""
    report = json.loads(lab.run(switch, "fabricctl", "status", "-o", "json").stdout or "{}")
    return {(problem["switch"], problem["port"], problem["code"]) for problem in report.get("problems", ())}


def has_no_lease(lab, switch):
    asn = rows(lab, switch)["DEVICE_METADATA|localhost"]["bgp_asn"]
    sessions = established(lab, switch) if lab.systemctl(switch, "show", "bgp")["ActiveState"] == "active" else set()
    return (asn, addresses(lab, switch, "Loopback0"), sessions) == ("65100", ["10.1.0.1/32"], set())


def test_a_wrong_key_or_none_gets_no_lease_until_the_key_is_installed():
    with new_lab() as lab:
        lab.create(leaf_spine(1, 3))
        (lab.agent_folder("leaf2") / "fabric.key").write_text(format_keys([new_key()]))
        (lab.agent_folder("leaf3") / "fabric.key").unlink()
        lab.start(*lab.nodes)

        at_spine = {("spine1", "Ethernet4", "key-mismatch"), ("spine1", "Ethernet8", "no-agent")}
        eventually(lambda: status(lab, "spine1"), at_spine)
        eventually(lambda: ("leaf2", None, "wrong-key") in status(lab, "leaf2"))
        eventually(lambda: ("leaf3", None, "no-key") in status(lab, "leaf3"))
        eventually(lambda: len(established(lab, "spine1")), 2)
        assert has_no_lease(lab, "leaf2") and has_no_lease(lab, "leaf3")
        assert addresses(lab, "spine1", "Ethernet4") == addresses(lab, "spine1", "Ethernet8") == []
        waited = fabric_lab(lab, "wait")
        assert (waited.returncode, "leaf3 is held: This switch has no fabric key" in waited.stderr) == (0, True)

        for leaf in ("leaf2", "leaf3"):
            (lab.agent_folder(leaf) / "fabric.key").touch(0o600)
            (lab.agent_folder(leaf) / "fabric.key").write_text((lab.agent_folder("leaf1") / "fabric.key").read_text())
        eventually(lambda: len(established(lab, "spine1")), 6)  # until then, held counts as converged
        lab.wait(TIMEOUT)
        assert ping_all(lab).clean


def test_with_no_spine_flagged_status_says_so():
    with new_lab() as lab:
        lab.create(leaf_spine(1, 1))
        (lab.agent_folder("spine1") / "agent.toml").unlink()
        lab.start(*lab.nodes)
        eventually(lambda: {("leaf1", None, "no-top-spine"), ("spine1", None, "no-top-spine")} <= status(lab, "leaf1"))
        assert lab.run("leaf1", "fabricctl", "status").returncode == 1
        assert has_no_lease(lab, "leaf1") and has_no_lease(lab, "spine1")
        waited = fabric_lab(lab, "wait", "--timeout", "0")
        assert (waited.returncode, "(no-top-spine)" in waited.stderr) == (1, True)

        output(lab, "spine1", "fabricctl", "spine", "on", "--count", "1")
        lab.wait(TIMEOUT)
        assert ping_all(lab).clean


def test_a_second_switch_with_the_same_mac_is_held_and_does_not_block_convergence():
    whole = leaf_spine(1, 2)
    twin = replace(whole.nodes["leaf2"], mac=whole.nodes["leaf1"].mac, powered=False)
    with converged(replace(whole, nodes={**whole.nodes, "leaf2": twin})) as lab:
        before = rows(lab, "leaf1"), established(lab, "spine1")
        lab.start("leaf2")
        lab.wait(TIMEOUT)
        assert lab.fabric("leaf2").local.reason.code == "duplicate-chassis"
        assert has_no_lease(lab, "leaf2")
        assert (rows(lab, "leaf1"), established(lab, "spine1")) == before
