"""This release beside the real code of 0.1."""

import json

import pytest

from sonic_fabric_agent.cli.backup_file import as_document
from sonic_fabric_agent.core.api.requests import (
    Admit,
    ChangeSettings,
    Drain,
    FinalizeUpgrade,
    GetBackup,
    Join,
    Pin,
    Purge,
    Recover,
    Remove,
    Replace,
    Restore,
)
from sonic_fabric_agent.core.api.views import GetFabric, GetUpgradeStatus
from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.core.model.levels import level_of
from sonic_fabric_agent.core.model.objects import Edit
from sonic_fabric_agent.lab.sim.invariants import check_addresses_unique, has_only_format_1
from sonic_fabric_agent.lab.sim.releases import OWN, release_in
from sonic_fabric_agent.lab.sim.shapes import cabled, two_tiers

from . import fabrics as f


@pytest.fixture
def first(release_0_1):
    return release_in(release_0_1)


def running(first, topology, old, off=(), settings=None):
    world = f.world_of(topology, off=off)
    for name in old:
        world.switches[name].release = first
    for name, text in (settings or {}).items():
        world.switches[name].disk.files["agent.toml"] = text
    world.power_on(spread=0.05)
    f.settle(world)
    return world


def level(world, name="leaf1"):
    return world.ask(name, GetUpgradeStatus()).level


def test_a_new_fabric_starts_at_the_level_that_all_support(first):
    assert level(running(first, two_tiers(2, 2), old=[])) == 2
    world = running(first, two_tiers(2, 2), old=["leaf2"])
    status = world.ask("leaf1", GetUpgradeStatus())
    assert (status.level, status.supported_level) == (1, 1) and f.status(world, "leaf2").healthy
    assert [(s.agent_version, s.level) for s in status.switches] == [(OWN.version, 2)] * 3 + [("0.1.0", 1)]


@pytest.mark.parametrize("old", [["spine1", "leaf2"], ["leaf1", "leaf3"]], ids=["0.1 leads", "0.2 leads"])
def test_both_releases_make_the_same_of_every_command(first, old):
    world = running(first, two_tiers(1, 4), old)
    commands = [
        Pin("leaf3", loopback="10.9.9.9"),
        Remove("leaf3"),
        Admit("leaf3"),
        Replace("leaf4", "06:00:00:00:00:01"),
        Replace("leaf3", world.nodes["leaf4"].mac),
        ChangeSettings({"ipv6": "false"}),
        Drain("leaf2", force=True),
    ]
    for number, command in enumerate(commands):
        world.ask(f"leaf{1 + number % 2}", command)
        world.clock.run(5)
        one, other = (world.ask(name, GetBackup()) for name in ("leaf1", "leaf2"))
        assert one == other
    world.switches["leaf3"].power_off()
    world.clock.run(5)
    world.ask("leaf1", Purge("leaf3"))
    world.clock.run(2)
    assert world.ask("leaf1", GetBackup()) == world.ask("leaf2", GetBackup()) != one
    assert all(map(has_only_format_1, world.switches.values()))
    assert json.loads(json.dumps(as_document(one))).keys().isdisjoint({"level", "objects"})


def test_finalize_names_the_switches_that_stand_in_the_way(first):
    world = running(first, two_tiers(1, 3), old=["spine1", "leaf2"])
    with pytest.raises(Refused, match=r"spine1 is too old.*first: spine1, leaf2\."):
        world.ask("leaf1", FinalizeUpgrade())
    world.switches["spine1"].install(OWN)
    world.switches["leaf3"].power_off()
    f.settle(world)
    with pytest.raises(Refused, match=r"Upgrade these switches first: leaf2\..*cannot be reached.*: leaf3\."):
        world.ask("leaf1", FinalizeUpgrade())
    world.switches["leaf2"].install(OWN)
    world.ask("leaf1", Remove("leaf3"))
    f.settle(world)
    assert "cannot be undone" in world.ask("leaf1", FinalizeUpgrade(dry_run=True)).lines[0] and level(world) == 1
    world.ask("leaf1", FinalizeUpgrade())
    assert "already" in world.ask("leaf1", FinalizeUpgrade()).lines[0] and level(world) == 2
    with pytest.raises(Refused, match="format 2, from a later version"):
        world.switches["leaf1"].install(first)


def test_a_change_that_needs_level_2_is_refused_with_the_switches_to_upgrade(first, monkeypatch):
    world = running(first, two_tiers(1, 2), old=["leaf2"])
    monkeypatch.setattr("sonic_fabric_agent.admin.settings.put", lambda settings: Edit("site", "", b""))
    with pytest.raises(Refused, match=r"level 2\. Upgrade leaf2, and then run `fabricctl upgrade finalize`"):
        world.ask("leaf1", ChangeSettings({"ipv6": "false"}))
    backup = running(first, two_tiers(1, 2), old=[]).ask("leaf1", GetBackup())
    with pytest.raises(Refused, match=r"level 2\. Upgrade these switches first: leaf2"):
        world.ask("leaf1", Restore(backup))


@pytest.mark.parametrize("top", [False, True], ids=["leaf", "top spine"])
def test_a_0_1_switch_cabled_to_a_level_2_fabric_is_held_and_harms_nothing(first, top):
    world = f.running(two_tiers(2, 2))
    f.watched(world)
    before, ends = world.ask("leaf1", GetBackup()), ("leaf1:8", "leaf2:8") if top else ("spine1:8", "spine2:8")
    old = f.rack(world, "old1", *ends, top=top)
    old.release = first
    old.power_on()
    world.clock.run(120)
    assert {f.verdict(f.port(world, end)) for end in ends} == {("held", "neighbour-too-old")}
    assert "old1:Ethernet0" in f.port(world, ends[0]).reason.message
    assert world.ask("leaf1", GetBackup()) == before and world.ask("old1", GetFabric()).settings is None
    old.install(OWN)
    f.settle(world)
    assert f.record(world, "old1").lease


def test_a_switch_put_back_to_0_1_with_its_old_disk_keeps_its_links_and_commands_nothing(first):
    world = running(first, two_tiers(2, 2), old=["leaf2"])
    leaf = world.switches["leaf2"]
    older = dict(leaf.disk.files)
    leaf.install(OWN)
    f.settle(world)
    world.ask("leaf1", FinalizeUpgrade())
    before = f.all_rows(world)
    leaf.stop_agent()
    leaf.disk.files = older
    leaf.install(first)
    world.clock.run(30)
    world.ask("leaf2", Recover())
    world.clock.run(30)
    assert f.all_rows(world) == before and (f.status(world).epoch, level(world)) == (1, 2)
    assert f.verdict(f.port(world, "spine1:4")) == ("held", "neighbour-too-old")


def test_fabrics_of_different_levels_join_only_downwards(first):
    topology = cabled([("spine1", "leaf1"), ("spine2", "leaf2")], ["spine1", "spine2"])
    alone = dict.fromkeys(("spine1", "spine2"), b"top_spine = true\ntop_spine_count = 1")
    world = running(first, topology, old=["spine1", "leaf1"], settings=alone)
    f.plug(world, "spine1:4", "leaf2:4")
    world.clock.run(5)
    with pytest.raises(Refused, match=r"at level 1, and fabric .* at level 2"):
        world.ask("leaf1", Join())
    world.ask("spine2", Join())
    world.clock.run(5)
    f.settle(world)
    assert f.status(world).healthy and f.status(world).switches == 4 and level(world, "leaf2") == 1
    check_addresses_unique(world)


def test_an_answer_that_0_1_has_cut_short_is_asked_for_again(first, monkeypatch):
    world = running(first, two_tiers(1, 12), old=["spine1"])
    old_gossip = type(world.switches["spine1"].runtime._runtime.agent.gossip).__module__
    monkeypatch.setattr(f"{old_gossip}.MAX_UPDATE", 3)
    monkeypatch.setattr("sonic_fabric_agent.core.gossip.protocol.LEVEL_1_UPDATE", 3)
    world.switches["leaf12"].install(OWN)
    while not (f.known(world, "leaf12").cycle and f.known(world, "leaf12").cycle.synced):
        world.clock.run(0.005)
    assert len(f.known(world, "leaf12").table.records) == 13


@pytest.mark.parametrize("setting", [b'bgp_manager = "frrcfgd"', b"bfd = true", b"auto_drain = true"])
def test_a_founder_beside_the_first_release_leaves_out_a_later_setting_and_says_so(first, setting):
    settings = {"spine1": b"top_spine = true\ntop_spine_count = 1\n[fabric]\n" + setting}
    world = running(first, two_tiers(1, 2), ["leaf1", "leaf2"], settings=settings)
    ledger = f.known(world, "spine1").ledger
    assert (ledger.level, level_of(ledger.settings), len(ledger.leases)) == (1, 1, 3)
    assert "a setting needs the fabric at level 2" in str(f.record(world, "spine1").warnings)
