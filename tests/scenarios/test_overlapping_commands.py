"""Commands that are given at once, cut off half way, or overtaken by a change in the fabric."""

from dataclasses import replace

import pytest

from sonic_fabric_agent.core.api.requests import (
    ApplySite,
    ChangeSettings,
    Drain,
    ExcludePort,
    Pause,
    Pin,
    Remove,
    Report,
    RotateKey,
    ShutPort,
    Unconfigure,
    Undrain,
    UnshutPort,
)
from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.core.model.records import SwitchState
from sonic_fabric_agent.core.model.site import PortRule, Role, Site, SwitchRule
from sonic_fabric_agent.core.topology.convergence import ROUTES_SPREAD
from sonic_fabric_agent.core.topology.service import Service
from sonic_fabric_agent.lab.sim.shapes import two_tiers
from sonic_fabric_agent.lab.sim.traffic import cut_off
from tests.scenarios import fabrics as f


def keys(world):
    return {tuple(switch.keys) for switch in world.switches.values()}


@pytest.mark.parametrize("seed", range(3))
def test_two_key_rotations_at_once_end_with_one_key(seed):
    world = f.running(two_tiers(2, 2), seed)
    answers = f.at_once(world, ("leaf1", RotateKey()), ("leaf2", RotateKey()))
    f.settle(world)
    assert any(isinstance(answer, Report) for answer in answers)
    ((key,),) = keys(world)
    assert key != world.key and f.status(world).healthy


@pytest.mark.parametrize("after", [0.05, 0.1, 0.15, 0.2, 0.3, 0.6])
def test_a_rotation_that_was_cut_off_is_finished_from_another_switch(after):
    world = f.running(two_tiers(2, 2))
    leaf = world.switches["leaf1"]
    leaf.runtime.ask(RotateKey(), lambda _: None)
    leaf.wake()
    world.clock.run(after)
    leaf.stop_agent()
    leaf.start_agent()
    f.settle(world)
    world.ask("spine2", RotateKey())
    f.settle(world)
    ((key,),) = keys(world)
    status = f.status(world)
    assert key != world.key and status.healthy and not status.warnings


taking_spine2 = pytest.mark.parametrize(
    "other",
    [
        Drain("spine2"),
        Drain("leaf1", port="Ethernet4"),
        ShutPort("leaf2", "Ethernet4"),
        ExcludePort("spine2", "Ethernet0"),
        Unconfigure("spine2"),
        Remove("spine2"),
    ],
    ids=lambda command: type(command).__name__,
)


@taking_spine2
def test_of_two_commands_that_together_take_a_last_path_one_is_refused(other):
    world = f.running(two_tiers(2, 2))
    answers = f.at_once(world, ("spine1", Drain("")), ("spine2", other))
    world.clock.run(3)
    (refusal,) = (answer for answer in answers if not isinstance(answer, Report))
    assert "last path" in str(refusal)
    assert cut_off(world, {"leaf1", "leaf2"}) == []


@taking_spine2
def test_a_command_waits_for_the_routes_of_a_switch_that_was_just_undrained(other):
    world = f.running(two_tiers(2, 2))
    world.ask("leaf1", Drain("spine1", wait=True))
    world.ask("leaf1", Undrain("spine1"))
    world.ask("leaf2", other)
    assert cut_off(world, {"leaf1", "leaf2"}, this_moment=True) == []


@pytest.mark.parametrize(
    ("away", "back", "seconds"),
    [
        (Drain("", port="Ethernet0"), Undrain("", "Ethernet0"), 0),
        (Drain("", port="Ethernet0"), Undrain("", "Ethernet0"), 30),
        (ShutPort("", "Ethernet0"), UnshutPort("", "Ethernet0"), 30),
    ],
)
def test_a_command_waits_for_the_routes_of_a_link_that_has_just_come_back(away, back, seconds):
    world = f.running(two_tiers(2, 2))
    world.ask("leaf1", away)
    world.clock.run(seconds)
    world.ask("leaf1", back)
    while not f.port(world, "leaf1:0").sessions:
        world.clock.run(0.05)
    world.clock.run(1)
    began = world.clock.now
    world.ask("leaf2", ShutPort("leaf1", "Ethernet4"))
    assert world.clock.now >= began + ROUTES_SPREAD - 1.1


def test_a_forced_command_waits_for_no_routes():
    world = f.running(two_tiers(2, 2))
    world.ask("leaf1", Drain("spine1", wait=True))
    world.ask("leaf1", Undrain("spine1"))
    world.ask("leaf2", Drain("spine2", force=True))
    assert world.switches["spine1"].is_returning


def test_a_link_that_goes_on_flapping_bars_no_command():
    world = f.running(two_tiers(3, 2))
    answers, ends = [], (f.end("leaf1:0"), f.end("spine1:0"))
    for turn in range(8):
        world.unplug(ends[0])
        world.clock.run(1)
        world.plug(*ends)
        world.clock.run(1)
        if turn == 1:
            world.switches["leaf2"].runtime.ask(Drain("spine2"), answers.append)
            world.switches["leaf2"].wake()
        assert turn < 4 or answers
    assert isinstance(answers[0], Report)


def test_a_rollout_waits_for_the_routes_of_a_switch_that_was_just_undrained():
    world = f.running(two_tiers(2, 2))
    world.ask("leaf1", Drain("spine1"))
    world.ask("leaf1", ChangeSettings({"bgp_keepalive": "1"}))
    world.clock.run(100)
    assert f.record(world, "spine2").lease.bgp_keepalive != 1  # it is the last path
    world.ask("leaf1", Undrain("spine1"))
    while f.record(world, "spine2").lease.bgp_keepalive != 1:
        world.clock.run(0.1)
    assert not world.switches["spine1"].is_returning


def test_a_drain_needs_no_quorum():
    world = f.running(two_tiers(3, 2))
    world.switches["spine1"].power_off()
    world.switches["spine2"].power_off()
    world.clock.run(15)
    assert "no-quorum" in f.codes(world)
    world.ask("leaf1", Drain("leaf2"))
    assert world.switches["leaf2"].is_shifted


def test_a_command_is_refused_if_its_effect_is_no_longer_that_of_its_preview():
    world = f.running(two_tiers(2, 2))
    pin = Pin("spine1", loopback="100.127.9.9")
    preview = world.ask("leaf1", replace(pin, dry_run=True))
    f.rack(world, "leaf3", "spine1:8", "spine2:8").power_on()
    f.settle(world)
    before = f.all_rows(world)
    with pytest.raises(Refused, match="changed since the preview"):
        world.ask("leaf1", replace(pin, expect=preview.digest))
    world.clock.run(3)
    assert f.all_rows(world) == before
    assert "leaf3" in " ".join(world.ask("leaf1", replace(pin, dry_run=True)).lines)


@pytest.mark.parametrize(
    "command", [ExcludePort("spine1", "Ethernet4"), ShutPort("spine1", "Ethernet4"), Drain("spine1"), Remove("spine1")]
)
@pytest.mark.parametrize("seed", range(3))
def test_a_guard_counts_on_no_link_that_a_committed_site_is_about_to_take(command, seed):
    world = f.running(two_tiers(2, 2), seed)
    site = Site(switches=(SwitchRule("leaf2", ports=(PortRule("Ethernet4", Role.EXCLUDED),)),))
    answers = f.at_once(world, ("spine1", ApplySite(site, {})), ("spine1", command))
    world.clock.run(5)
    assert sorted(type(answer).__name__ for answer in answers) == ["Refused", "Report"]
    assert not cut_off(world, {"leaf1", "leaf2"})


@pytest.mark.parametrize("delay", [0, 0.02, 0.05, 0.3])
def test_a_switch_is_not_paused_half_way_to_new_numbers(delay):
    world = f.running(two_tiers(2, 2))
    world.switches["leaf1"].runtime.ask(Pin("leaf2", loopback="100.127.0.9"), lambda answer: None)
    world.switches["leaf1"].wake()
    world.clock.run(delay)
    world.ask("spine2", Pause("leaf2"))
    world.clock.run(30)
    assert not cut_off(world, {"leaf1", "leaf2"})


@pytest.mark.parametrize("command", [ShutPort("spine2", "Ethernet0"), ExcludePort("spine2", "Ethernet0")])
def test_a_guard_counts_on_no_link_that_a_switch_gave_up_just_before_it_fell_silent(command):
    world = f.running(two_tiers(2, 2))
    leaf = f.record(world, "leaf1")
    world.ask("leaf1", command)
    world.clock.run(1)
    records = {
        key: leaf if key == leaf.chassis_id else replace(each, state=SwitchState.UNREACHABLE)
        for key, each in f.known(world, "leaf1").records().items()
    }
    assert [port for port, _ in Service(records).cables()[leaf.chassis_id]] == ["Ethernet0"]


def test_a_rack_that_only_waits_for_bgp_keeps_its_last_path():
    world = f.running(two_tiers(2, 2))
    world.ask("leaf1", Drain("spine2"))
    world.switches["spine1"].bgp.stop()
    world.touch(world.switches["spine1"])
    world.clock.run(0.5)
    assert f.port(world, "leaf2:0").sessions == 0
    with pytest.raises(Refused, match="last path"):
        world.ask("leaf1", ShutPort("spine1", "Ethernet4"))


@pytest.mark.parametrize("after", [0.005, 0.02, 0.04])
def test_a_command_that_waits_for_the_far_end_undoes_no_change_of_agent_toml(after):
    world = f.running(two_tiers(2, 2))
    world.ask("leaf1", Drain("spine1", port="Ethernet0"))
    f.settle(world)
    files = world.switches["leaf1"].disk.files
    world.clock.after(after, lambda: files.update({"agent.toml": b"server_wait = 77\n" + files.get("agent.toml", b"")}))
    f.at_once(world, ("leaf1", Undrain("leaf1", "Ethernet0")))
    world.clock.run(1)
    assert b"server_wait = 77" in files["agent.toml"]


def test_a_preview_of_a_site_leaves_out_a_switch_that_was_removed_after_it_had_answered():
    world = f.running(two_tiers(2, 3))
    site = Site(switches=(SwitchRule("leaf*", ports=(PortRule("Ethernet0", fec="rs"),)),))
    answers = []
    world.switches["leaf3"].stop_agent()  # the preview waits for it
    world.switches["leaf1"].runtime.ask(ApplySite(site, {}, dry_run=True), answers.append)
    world.switches["leaf1"].wake()
    world.clock.run(3)
    world.ask("leaf1", Remove("leaf2", force=True))
    world.clock.run(30)
    (preview,) = answers
    assert "These rows change on leaf1:" in preview.lines and "These rows change on leaf2:" not in preview.lines
