"""What stays in FRR when its BGP manager has missed the deletion of a row."""

import pytest

from sonic_fabric_agent.core.api.requests import Drain, Pause, Undrain
from sonic_fabric_agent.runtime.audit import INTERVAL

from .test_routing import LEAVES, site

TSA = ["route-map TO_BGP_PEER_V4 permit 20", "route-map TO_BGP_PEER_V4 deny 40"]
DRAIN = ["route-map fabric-agent-export-6 permit 20", "route-map fabric-agent-export-6 deny 40"]


def peer(leaf, address, route_map):
    neighbour = f"neighbor {address}"
    family = "address-family ipv4 unicast", f"{neighbour} route-map {route_map} in"
    return [f"router bgp {leaf.bgp.frr.asn}", f"{neighbour} remote-as 65001", *family]


@pytest.mark.parametrize(("frrcfgd", "lines"), [((), TSA), (LEAVES, DRAIN)], ids=["bgpcfgd", "frrcfgd"])
def test_a_drain_is_ended_in_frr_only_once_its_rows_have_gone(frrcfgd, lines):
    world = site(frrcfgd)
    bgp = world.switches["leaf1"].bgp
    before = bgp.running_config()
    world.ask("leaf1", Drain("leaf1", force=True))
    bgp.configure(lines)
    world.clock.run(60)
    assert lines[-1] in bgp.running_config()
    world.ask("leaf1", Undrain("leaf1"))
    world.clock.run(2)
    bgp.configure(lines)
    world.clock.run(13)
    assert bgp.running_config() == before


def test_a_peer_of_ours_is_removed_and_what_an_operator_has_entered_stays():
    world = site(LEAVES)
    leaf = world.switches["leaf1"]
    leaf.bgp.configure([*peer(leaf, "192.0.2.201", "THEIRS"), "end", "route-map THEIRS deny 40"])
    before = leaf.bgp.running_config()
    leaf.bgp.configure(peer(leaf, "192.0.2.200", "fabric-agent-import-4"))
    assert leaf.bgp.running_config() != before
    world.clock.run(35)
    assert leaf.bgp.running_config() == before


def test_a_paused_agent_removes_nothing():
    world = site(LEAVES)
    world.ask("leaf1", Pause("leaf1"))
    (bgp := world.switches["leaf1"].bgp).configure(DRAIN)
    world.clock.run(60)
    assert DRAIN[-1] in bgp.running_config()


def test_a_removal_that_frr_rejects_is_tried_again_at_the_pace_of_the_audit(caplog):
    world = site(LEAVES)
    (bgp := world.switches["leaf1"].bgp).configure(DRAIN)

    def reject(commands):
        raise OSError("the datastore is locked")

    bgp.configure = reject
    world.clock.run(5 * INTERVAL)
    assert 4 <= caplog.text.count("the datastore is locked") <= 5
    del bgp.configure
    world.clock.run(35)
    assert DRAIN[-1] not in bgp.running_config()
