"""What `wait` must not take for convergence. The views are the simulator's, and the cables then change under them."""

from dataclasses import replace

import pytest

from sonic_fabric_agent.core.model import PortState, Reason, SwitchState
from sonic_fabric_agent.lab.convergence import judge_agents, judge_by_one
from sonic_fabric_agent.lab.sim.run import simulate
from sonic_fabric_agent.topology.model import Cable, leaf_spine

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
    survey = judge_agents(TOPOLOGY.nodes, TOPOLOGY.cables, views, {})
    assert (survey.summary(), survey.problems) == ("agents 3/3  leases 3/3  links 2/2  ready 3/3", ())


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
