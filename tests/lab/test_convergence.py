"""What `wait` must not take for convergence. The views are the simulator's, and the cables then change under them."""

from dataclasses import replace
from ipaddress import ip_interface

import pytest

from sonic_fabric_agent.cabling.model import Cable, leaf_spine
from sonic_fabric_agent.core.model.records import Peer, PeerType, PortState, Reason, SwitchState
from sonic_fabric_agent.lab.checks.convergence import judge_agents, judge_by_one
from sonic_fabric_agent.lab.checks.routes import judge_kernels
from sonic_fabric_agent.lab.kernel import Kernel
from sonic_fabric_agent.lab.sim.run import simulate

TOPOLOGY = leaf_spine(1, 2)
FIRST, SECOND = TOPOLOGY.cables


@pytest.fixture(scope="module")
def views():
    fabric, _ = simulate(TOPOLOGY, 0)
    return {switch.name: replace(fabric, local=switch) for switch in fabric.switches}


def problems(views, cables=TOPOLOGY.cables, **silent):
    return judge_agents(TOPOLOGY.nodes, cables, views, silent).problems


def with_state(views, name, state):
    return views | {name: replace(views[name], local=replace(views[name].local, state=state))}


def test_a_converged_fabric(views):
    verdict = judge_agents(TOPOLOGY.nodes, TOPOLOGY.cables, views, {})
    assert (verdict.summary(), verdict.problems) == ("agents 3/3  leases 3/3  links 2/2  ready 3/3", ())


def test_a_pulled_cable_that_is_still_reported_up(views):
    assert "leaf2:Ethernet0 is still reported up, with nothing running at the far end." in problems(views, [FIRST])


def test_swapped_cables_that_have_not_been_noticed(views):
    found = problems(views, [Cable(FIRST.a, SECOND.b), Cable(SECOND.a, FIRST.b)])
    assert len(found) == 4
    assert "spine1:Ethernet0 is cabled to leaf2:Ethernet0, but still reports another neighbour." in found


def test_an_agent_that_does_not_answer(views):
    others = {name: view for name, view in views.items() if name != "leaf1"}
    assert problems(others, leaf1="no disk") == ("leaf1: the agent does not answer. Its log ends: no disk",)


def test_gossip_that_has_not_arrived(views):
    old = tuple(
        replace(switch, state=SwitchState.WAITING) if switch.name == "leaf1" else switch
        for switch in views["leaf2"].switches
    )
    assert problems(views | {"leaf2": replace(views["leaf2"], switches=old)}) == (
        "leaf2 has not heard the latest from leaf1.",
    )


def test_one_agents_word_can_only_postpone(views):
    view, nodes = views["leaf1"], TOPOLOGY.nodes
    assert judge_by_one(nodes, TOPOLOGY.cables, list(nodes.values()), view) is None
    busy = replace(view, switches=tuple(replace(switch, state=SwitchState.WAITING) for switch in view.switches))
    assert "spine1 is waiting." in judge_by_one(nodes, TOPOLOGY.cables, list(nodes.values()), busy).problems


@pytest.mark.parametrize(("code", "blocks"), [("same-layer-link", False), ("no-agent", True), ("far-end-held", True)])
def test_a_port_held_for_a_cause_that_has_gone_blocks(views, code, blocks):
    leaf = views["leaf1"].local
    port = replace(leaf.ports[0], state=PortState.HELD, reason=Reason(code, "Why."))
    found = problems(views | {"leaf1": replace(views["leaf1"], local=replace(leaf, ports=(port, *leaf.ports[1:])))})
    assert (f"leaf1:Ethernet0 is held: Why. ({code})" in found) == blocks


def test_a_degraded_switch_blocks_and_a_held_one_does_not(views):
    assert problems(with_state(views, "leaf1", SwitchState.DEGRADED)) == ("leaf1 is degraded.",)
    assert problems(with_state(views, "leaf1", SwitchState.HELD)) == ()


def changed(views, name, **fields):
    return views | {name: replace(views[name], local=replace(views[name].local, **fields))}


@pytest.mark.parametrize(
    ("setting", "words"),
    [({"ipv6": False}, "spine1 has not switched IPv6 off."), ({"shared_top_asn": True}, "(rolling)")],
)
def test_a_setting_that_has_not_taken_effect_blocks(views, setting, words):
    spine = views["spine1"]
    (found,) = problems(views | {"spine1": replace(spine, settings=replace(spine.settings, **setting))})
    assert words in found


def test_a_lease_that_has_not_been_taken_up_blocks(views):
    assert problems(changed(views, "leaf1", loopback_v4="192.0.2.1")) == ("leaf1 has not taken up its new lease.",)


def wrong_routes(views, **more):
    """With kernels that hold the routes of an undisturbed fabric, and `more`."""
    ways = {
        "spine1": {"leaf1": "Ethernet0", "leaf2": "Ethernet4"},
        "leaf1": {"spine1": "Ethernet0", "leaf2": "Ethernet0"},
        "leaf2": {"spine1": "Ethernet0", "leaf1": "Ethernet0"},
    }
    kernels = {}
    for name, view in views.items():
        routes = {
            prefix: port
            for other, port in ways[name].items()
            for far in [views[other].local]
            for prefix in (f"{far.loopback_v4}/32", far.subnet_v4, far.subnet_v6)
        }
        kernels[name] = Kernel(
            {port.name: (ip_interface(port.address_v4), ip_interface(port.address_v6)) for port in view.local.ports},
            {prefix: frozenset([port]) for prefix, port in (routes | more.get(name, {})).items()},
        )
    verdict = judge_agents(TOPOLOGY.nodes, TOPOLOGY.cables, views, {})
    return judge_kernels(verdict, TOPOLOGY.cables, views, kernels).problems


def test_routes_that_a_drain_has_yet_to_withdraw_block(views):
    assert wrong_routes(views) == ()
    subnet = views["leaf2"].local.subnet_v4
    assert wrong_routes(changed(views, "leaf2", drained=True)) == tuple(
        f"{name} routes {subnet} (leaf2) by {port}, and should by no port."
        for name, port in (("spine1", "Ethernet4"), ("leaf1", "Ethernet0"))
    )


@pytest.mark.parametrize("code", ["removed", "unconfigured"])
def test_routes_to_a_switch_that_has_yet_to_withdraw_block(views, code):
    found = wrong_routes(changed(views, "leaf2", state=SwitchState.HELD, reason=Reason(code, "Why.")))
    assert f"leaf1 routes {views['leaf2'].local.subnet_v6} (leaf2) by Ethernet0, and should by no port." in found


def test_a_route_from_outside_must_reach_every_switch(views):
    ports = [replace(p, peer=Peer(PeerType.EDGE)) if p.name == "Ethernet8" else p for p in views["leaf2"].local.ports]
    views = changed(views, "leaf2", ports=tuple(ports))
    learnt = {"leaf2": {"::/0": "Ethernet8"}, "spine1": {"::/0": "Ethernet4"}}
    assert wrong_routes(views, **learnt) == (
        "leaf1 routes ::/0 (from beyond leaf2) by no port, and should by Ethernet0.",
    )
    assert wrong_routes(views, **learnt, leaf1={"::/0": "Ethernet0"}) == ()
