"""A changed timer rolls through a fabric of several pods."""

from itertools import combinations

import pytest

from sonic_fabric_agent.cabling.model import End
from sonic_fabric_agent.core.api.requests import ChangeSettings
from sonic_fabric_agent.core.topology.redundancy import component_of
from sonic_fabric_agent.lab.sim.shapes import cabled, three_tiers

from .fabrics import known, record, running, settle, status

PODS, SPINES = 8, [f"spine{number}" for number in range(1, 17)]


def roll(world, seconds, after_step=lambda step: None):
    """The spines whose leases changed, step by step."""
    world.ask("top1", ChangeSettings({"bgp_keepalive": "1"}))
    steps, done = [], set()
    for _ in range(seconds):
        leases = known(world, "top1").ledger.leases.values()
        if step := {each.name for each in leases if each.bgp_keepalive == 1 and "leaf" not in each.name} - done:
            steps.append(step)
            done |= step
            after_step(step)
        world.clock.run(1)
    return steps


def neighbours(world, name):
    return {far.node for port in world.cabled_ports(name) for far in world.far_ends(End(name, port))}


def shut_a_session(world, name):
    """At the far end, and out of the agents' sight, so that nobody mends it."""
    switch = world.switches[name]
    hidden = next(port.name for port in record(world, name).ports if port.link and port.link.peer.name[:4] == "leaf")
    peers_on = switch.peers_on
    switch.peers_on = lambda port: {} if port == hidden else peers_on(port)
    switch.sessions_changed()
    world.clock.run(2)


@pytest.fixture
def world():
    return running(three_tiers(2, PODS, 2, 2))


def test_it_begins_with_one_switch_and_then_takes_many_that_share_nothing(world):
    steps = roll(world, 200)
    assert set().union(*steps) == {*SPINES, "top1", "top2"}
    assert len(steps[0]) == 1 and max(map(len, steps)) == len(world.switches) // 8
    for one, other in (pair for step in steps for pair in combinations(step, 2)):
        assert other not in neighbours(world, one)
        assert not {name for name in neighbours(world, one) & neighbours(world, other) if "top" not in name}
    settle(world)
    assert status(world).healthy


def test_trouble_in_one_pod_holds_up_that_pod_alone(world):
    shut_a_session(world, "spine1")
    assert set().union(*roll(world, 200)) == {*SPINES[2:], "top1", "top2"}


def test_trouble_that_follows_a_step_halts_the_whole_roll(world):
    def harm(step):
        if spines := step & {*SPINES}:
            shut_a_session(world, min(spines))

    steps = roll(world, 200, harm)
    assert len([step for step in steps if step & {*SPINES}]) == 1


def test_no_step_takes_the_only_two_paths_between_pods():
    """In planes: each pod's first spine is cabled to top1 alone, and its second to top2."""
    cables = [(f"top{1 + number % 2}", spine) for number, spine in enumerate(SPINES)]
    cables += [(spine, f"leaf{number // 2 + 1}") for number, spine in enumerate(SPINES)]
    world = running(cabled(cables, ["top1", "top2"]))
    steps = roll(world, 260)
    assert set().union(*steps) == {*SPINES, "top1", "top2"}
    for step in steps:
        links = {name: neighbours(world, name) - step for name in world.switches}
        assert component_of("leaf1", links) >= {f"leaf{number + 1}" for number in range(PODS)}
