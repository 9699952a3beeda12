import pytest

from sonic_fabric_agent.core.api.adoption import Adopt, GetNewcomers
from sonic_fabric_agent.core.api.between_agents import Erase
from sonic_fabric_agent.core.api.requests import Admit, Decommission, Pause, Remove, Replace, RotateKey
from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.lab.sim.disk import PowerCut
from sonic_fabric_agent.lab.sim.installer import LOGIN
from sonic_fabric_agent.lab.sim.shapes import two_tiers

from . import fabrics as f


def keys(world, *but):
    return {switch.disk.read("fabric.key") for name, switch in world.switches.items() if name not in but}


def require_erased(world, name, fabric_id):
    switch = world.switches[name]
    assert {*switch.disk.files} <= {"state", "raft.journal"}
    assert not any(fabric_id.encode() in data or b"spine1" in data for data in switch.disk.files.values())
    assert not [key for key in f.rows(world, name) if "|100." in key or "|fd" in key]


@pytest.mark.parametrize("before", [None, Pause("leaf3"), Remove("leaf3"), Replace("leaf3", "02:00:00:00:99:00")])
def test_a_switch_that_can_be_reached_erases_all(before):
    world = f.running(two_tiers(2, 3))
    old, fabric_id = keys(world), f.status(world).fabric_id
    if before:
        world.ask("leaf1", before)
        world.clock.run(3)
    report = world.ask("leaf1", Decommission(world.nodes["leaf3"].mac, force=isinstance(before, Replace)))
    assert "leaf3 erases its key, its state and its rows." in report.lines and "not erased" not in str(report)
    assert world.switches["leaf3"].disk.read("fabric.key") is None
    assert len(keys(world, "leaf3")) == 1 and keys(world, "leaf3") != old
    world.clock.run(20)
    require_erased(world, "leaf3", fabric_id)
    assert "unfinished" not in [each.code for each in f.status(world).warnings]


def test_the_leader_is_decommissioned_and_a_restart_does_not_stop_its_erasure():
    world = f.running(two_tiers(3, 2))
    leader, fabric_id = f.status(world).leader, f.status(world).fabric_id
    switch, after_step = world.switches[leader], []

    def restart_once(stepped):
        if stepped is switch and "erasing" in switch.disk.files and not after_step:
            after_step.append(world.clock.after(0.2, switch.reboot))

    world.after_step = restart_once
    world.ask("leaf1", Decommission(leader))
    world.clock.run(20)
    require_erased(world, leader, fabric_id)
    assert after_step and f.status(world).leader not in (None, leader)


@pytest.mark.parametrize("last_removed", ["fabric.key", "agent.toml", "state", "ledger"])
def test_a_power_cut_does_not_stop_an_erasure(last_removed):
    world = f.running(two_tiers(2, 3))
    fabric_id, switch = f.status(world).fabric_id, world.switches["leaf3"]
    remove = switch.disk.remove

    def remove_and_lose_power(name):
        remove(name)
        if name == last_removed:
            switch.disk.remove = remove
            world.clock.after(1, switch.power_on)
            raise PowerCut(name)

    switch.disk.remove = remove_and_lose_power
    world.ask("leaf1", Decommission("leaf3"))
    world.clock.run(60)
    assert switch.disk.remove == remove
    require_erased(world, "leaf3", fabric_id)


@pytest.mark.parametrize("fault", ["off", "read-only"])
def test_one_that_cannot_erase_is_locked_out_all_the_same(fault):
    world = f.running(two_tiers(2, 3))
    gone = world.switches["leaf3"]
    disk, gone.disk.read_only = dict(gone.disk.files), fault == "read-only"
    if fault == "off":
        gone.power_off()
        world.clock.run(2)
    assert "leaf3 is not erased" in str(world.ask("leaf1", Decommission("leaf3")).lines)
    gone.power_off()
    gone.disk.files, gone.disk.read_only = disk, False
    gone.power_on()
    world.clock.run(30)
    assert not f.known(world, "leaf3").neighbours
    with pytest.raises(Refused, match="was removed from the fabric, and gets no key"):
        world.ask("leaf1", Adopt("spine1", "Ethernet8", LOGIN))
    world.ask("leaf1", Admit("leaf3"))
    world.ask("leaf1", Adopt("spine1", "Ethernet8", LOGIN))
    f.settle(world)


def test_what_stands_in_its_way_is_named_and_nothing_changes():
    world = f.running(two_tiers(2, 3))
    old = keys(world)
    with pytest.raises(Refused, match="Run this on another switch"):
        world.ask("leaf1", Decommission("leaf1"))
    with pytest.raises(Refused, match="takes itself for a member"):
        world.ask("leaf1", Erase())
    world.switches["spine2"].power_off()
    world.clock.run(10)
    with pytest.raises(Refused, match="would miss the new key: spine2"):
        world.ask("leaf1", Decommission("leaf3"))
    with pytest.raises(Refused, match="last path"):
        world.ask("leaf1", Decommission("spine1"))
    assert keys(world) == old and not f.known(world, "leaf1").ledger.removed


def test_remove_and_replace_point_to_it():
    world = f.running(two_tiers(2, 3))
    for command in Remove("leaf3", dry_run=True), Replace("leaf3", "leaf2", dry_run=True):
        assert "`fabricctl decommission`" in str(world.ask("leaf1", command).lines)


def test_a_member_that_missed_a_rotation_is_mended_by_adopt():
    world = f.running(two_tiers(2, 2))
    rows = f.rows(world, "leaf2")
    world.switches["leaf2"].power_off()
    world.clock.run(2)
    world.ask("leaf1", RotateKey(force=True))
    world.switches["leaf2"].power_on()
    world.clock.run(10)
    new = world.ask("leaf1", GetNewcomers()).newcomers[0]
    assert (new.name, new.is_member, new.has_other_key) == ("leaf2", True, True)
    world.ask("leaf1", Adopt(new.switch, new.port, LOGIN))
    f.settle(world)
    assert len(keys(world)) == 1 and f.rows(world, "leaf2") == rows


@pytest.mark.parametrize("state", ["running", "off", "paused"])
def test_its_preview_promises_no_return_and_no_kept_key_or_rows(state):
    world = f.running(two_tiers(2, 3))
    if state == "off":
        world.switches["leaf3"].power_off()
    elif state == "paused":
        world.ask("leaf1", Pause("leaf3"))
    world.clock.run(2)
    lines = str(world.ask("leaf1", Decommission("leaf3", dry_run=True)).lines)
    assert "Remove leaf3" in lines and not any(words in lines for words in ("admit", "keeps the fabric key", "resume"))


@pytest.mark.parametrize("command", [Decommission("leaf3"), RotateKey()])
def test_a_switch_that_has_lost_its_key_says_so(command):
    world = f.running(two_tiers(2, 3))
    world.ask("leaf1", Remove("leaf3"))
    world.clock.run(5)
    del world.switches["leaf1"].disk.files["fabric.key"]
    world.clock.run(5)
    with pytest.raises(Refused, match="no fabric key"):
        world.ask("leaf1", command)
