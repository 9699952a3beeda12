import pytest

from sonic_fabric_agent.core.allocator.voter import VOTER_TIMEOUT
from sonic_fabric_agent.core.api.requests import Admit, Found, GetBackup, Join, Recover, Remove, Restore, RotateKey
from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.lab.sim.invariants import check_addresses_unique
from sonic_fabric_agent.lab.sim.shapes import cabled, two_tiers

from . import fabrics as f


def leases(world):
    return {name: f.record(world, name).lease for name, switch in world.switches.items() if switch.powered}


@pytest.mark.parametrize(
    ("spines", "voters"),
    [(1, ["spine1"]), (2, ["leaf1", "spine1", "spine2"]), (3, ["spine1", "spine2", "spine3"])],
)
def test_who_votes(spines, voters):
    world = f.running(two_tiers(spines, 1))
    assert f.voters(world) == voters
    assert f.status(world).quorum_margin == len(voters) // 2


@pytest.mark.parametrize("dead", ["spine1", "spine2"])
def test_two_spines_go_on_leasing_with_one_dead(dead):
    world = f.running(two_tiers(2, 3), off=["leaf3"])
    f.watched(world)
    world.switches[dead].power_off()
    world.switches["leaf3"].power_on()
    f.settle(world, 20)
    assert f.record(world, "leaf3").lease


def test_a_spare_replaces_a_dead_voter_but_not_one_that_only_reboots():
    world = f.running(two_tiers(4, 2))
    before, dead = f.voters(world), f.status(world).leader
    world.switches[dead].power_off()
    world.clock.run(VOTER_TIMEOUT - 5)
    assert (f.voters(world), f.status(world).quorum_margin) == (before, 0)
    world.clock.run(15)
    assert f.voters(world) == sorted({"spine1", "spine2", "spine3", "spine4"} - {dead})
    assert f.status(world).quorum_margin == 1

    term = f.record(world, f.status(world).leader).raft_status.term
    world.switches[dead].power_on()
    world.clock.run(10)
    quiet = world.switches[dead].disk.writes
    world.clock.run(30)
    assert f.record(world, f.status(world).leader).raft_status.term == term
    assert world.switches[dead].disk.writes == quiet


def lose_journal(switch):
    del switch.disk.files["raft.journal"]
    switch.reboot()


def corrupt_journal(switch):
    data = bytearray(switch.disk.files["raft.journal"])
    data[len(data) // 2] ^= 1
    switch.disk.files["raft.journal"] = bytes(data)
    switch.reboot()


@pytest.mark.parametrize("harm", [lambda switch: switch.wipe_state(), lose_journal, corrupt_journal])
def test_a_wiped_voter_keeps_its_lease_and_votes_under_a_new_id(harm):
    world = f.running(two_tiers(3, 2))
    before, old_id = f.all_rows(world), f.record(world, "spine1").voter_id
    harm(world.switches["spine1"])
    world.clock.run(10)
    f.settle(world)
    raft_status = f.record(world, f.status(world).leader).raft_status
    assert old_id not in raft_status.voters and f.record(world, "spine1").voter_id in raft_status.voters
    assert f.all_rows(world) == before


def test_a_voter_put_back_from_older_files_takes_a_new_id():
    world = f.running(two_tiers(3, 2), off=["leaf2"])
    spine = world.switches["spine2"]
    older, old_id = dict(spine.disk.files), f.record(world, "spine2").voter_id
    world.switches["leaf2"].power_on()
    f.settle(world)
    spine.power_off()
    spine.disk.files = older
    spine.power_on()
    world.clock.run(10)
    assert f.record(world, "spine2").voter_id != old_id
    assert f.status(world).quorum_margin == 1


def test_a_flag_set_and_cleared_on_a_running_switch():
    world = f.running(two_tiers(2, 2))
    f.rack(world, "spine3", "leaf1:8", "leaf2:8").power_on()
    f.settle(world)
    assert f.record(world, "spine3").layer == 2
    granted = leases(world)

    f.configure(world, "spine3", "top_spine = true")
    f.settle(world)
    assert f.voters(world) == ["spine1", "spine2", "spine3"]
    assert f.port(world, "leaf1:8").link.upper == f.record(world, "spine3").chassis_id

    leader = f.status(world).leader
    f.configure(world, leader, "")
    f.settle(world)
    assert leader not in f.voters(world) and f.status(world).healthy
    assert leases(world) == granted


def test_growing_from_two_tiers_to_three_renumbers_nothing():
    world = f.running(two_tiers(2, 4))
    f.watched(world)
    before = f.all_rows(world)
    for name, port in (("top1", 16), ("top2", 20)):
        f.rack(world, name, f"spine1:{port}", f"spine2:{port}", top=True).power_on()
    f.settle(world)
    for name in ("spine1", "spine2"):
        f.configure(world, name, "")
        world.clock.run(20)
    f.settle(world)
    assert [f.record(world, name).layer for name in ("top1", "spine1", "spine2", "leaf1")] == [0, 1, 1, 2]
    assert all(rows.items() <= f.rows(world, name).items() for name, rows in before.items())
    assert {"top1", "top2"} < set(f.voters(world)) and f.status(world).healthy


def test_no_timer_founds_a_fabric_but_an_operator_can():
    world = f.world_of(two_tiers(2, 2), off=["spine1"])
    world.power_on()
    world.clock.run(900)
    assert f.verdict(f.record(world, "leaf1")) == ("waiting", "not-founded")
    with pytest.raises(Refused, match="Only a top spine"):
        world.ask("leaf1", Found())
    world.ask("spine2", Found(dry_run=True))
    assert f.status(world).fabric_id is None

    world.ask("spine2", Found())
    f.settle(world)
    world.switches["spine1"].power_on()
    f.settle(world)
    assert len({f.record(world, name).fabric_id for name in world.switches}) == 1
    with pytest.raises(Refused, match="exists already"):
        world.ask("spine1", Found())


def test_more_spines_than_the_count_allows_for_get_a_warning():
    world = f.running(two_tiers(4, 1))
    assert not f.status(world).warnings
    f.configure(world, "spine4", "top_spine = true")
    assert [(w.switch, w.code) for w in f.status(world).warnings] == [("spine4", "too-many-spines")]


def test_quorum_loss_recovery_and_a_returning_voter():
    """Field report: patroni issue 2197."""
    world = f.running(two_tiers(3, 4), off=["leaf3", "leaf4"])
    f.watched(world)
    with pytest.raises(Refused, match="has a quorum"):
        world.ask("leaf1", Recover())
    before = f.rows(world, "leaf1")
    for name in ("spine1", "spine2"):
        world.switches[name].power_off()
    world.switches["leaf1"].reboot()
    world.switches["leaf3"].power_on()
    world.clock.run(200)
    assert (f.rows(world, "leaf1"), f.record(world, "leaf1").state) == (before, "ready")
    assert f.verdict(f.record(world, "leaf3")) == ("waiting", "no-quorum")
    assert f.status(world).quorum_margin == -1

    preview = "\n".join(world.ask("leaf2", Recover(dry_run=True)).lines)
    assert "these 5 leases" in preview and "spine1" in preview.split("cannot be reached")[1]
    assert f.status(world).epoch == 1
    world.ask("leaf2", Recover())
    f.settle(world)

    # The old majority returns together with a newcomer.
    old_journal = world.switches["spine1"].disk.files["state"]
    for name in ("spine1", "spine2", "leaf4"):
        world.switches[name].power_on()
    world.clock.run(10)
    f.settle(world)
    assert world.switches["spine1"].disk.files["state"] != old_journal
    assert {f.status(world, name).epoch for name in world.switches} == {2}
    assert len({lease.loopback_v4 for lease in leases(world).values()}) == 7
    assert f.voters(world) == ["spine1", "spine2", "spine3"]


def test_a_leaf_that_reaches_nobody_can_be_recovered():
    world = f.running(two_tiers(1, 2))
    world.switches["spine1"].power_off()
    world.switches["leaf1"].reboot()
    world.clock.run(5)
    world.ask("leaf1", Recover())
    world.clock.run(5)
    assert (f.status(world).epoch, f.status(world).leader) == (2, "leaf1")


def test_recovery_with_every_spine_replaced():
    world = f.running(two_tiers(3, 2))
    kept = {name: f.record(world, name).lease for name in ("leaf1", "leaf2")}
    for number in range(3):
        world.switches[f"spine{number + 1}"].power_off()
        for leaf in kept:
            world.unplug(f.end(f"{leaf}:{4 * number}"))
        f.rack(world, f"new{number + 1}", f"leaf1:{4 * number}", f"leaf2:{4 * number}", top=True).power_on()
    world.clock.run(60)
    assert f.verdict(f.record(world, "new1")) == ("waiting", "no-quorum")
    world.ask("new1", Recover())
    f.settle(world)
    assert f.voters(world) == ["new1", "new2", "new3"]
    assert kept.items() <= leases(world).items()
    check_addresses_unique(world)


def test_old_voters_that_leased_in_isolation_yield_to_the_new_epoch():
    world = f.running(two_tiers(3, 4), off=["leaf3", "leaf4"])
    old_side = {"spine1", "spine2", "leaf1", "leaf3"}
    across = [(a, b) for a, b in world.cables() if (a.node in old_side) != (b.node in old_side)]
    for a, _ in across:
        world.unplug(a)
    world.clock.run(10)
    world.ask("spine3", Recover())
    for name in ("leaf3", "leaf4"):
        world.switches[name].power_on()
    f.settle(world)
    contested = f.record(world, "leaf4").lease
    assert f.record(world, "leaf3").lease.loopback_v4 == contested.loopback_v4
    for cable in across:
        world.plug(*cable)
    f.settle(world)
    assert f.record(world, "leaf4").lease == contested
    check_addresses_unique(world)


def test_two_fabrics_are_held_apart_until_one_joins_the_other():
    topology = cabled([("spine1", "leaf1"), ("spine2", "leaf2"), ("spine2", "leaf3")], ["spine1", "spine2"])
    world = f.world_of(topology)
    for name in ("spine1", "spine2"):
        world.switches[name].disk.files["agent.toml"] = b"top_spine = true\ntop_spine_count = 1"
    world.power_on()
    f.settle(world)
    with pytest.raises(Refused, match="No other fabric"):
        world.ask("leaf3", Join())
    before = leases(world)
    f.plug(world, "spine1:4", "leaf2:4")
    world.clock.run(60)
    assert f.verdict(f.port(world, "spine1:4")) == f.verdict(f.port(world, "leaf2:4")) == ("held", "foreign-fabric")
    assert (f.status(world, "leaf1").switches, f.status(world, "leaf3").switches) == (2, 3)

    preview = world.ask("leaf3", Join(dry_run=True)).lines
    assert leases(world) == before
    world.ask("leaf3", Join())
    world.clock.run(3)
    f.settle(world)
    after = leases(world)
    moved = {name for name in before if before[name] != after[name]}
    assert moved == {line.split()[0] for line in preview if "is renumbered" in line}
    assert moved.isdisjoint({"spine1", "leaf1"}) and "spine2" in moved
    assert after["leaf3"].loopback_v4 == before["leaf3"].loopback_v4 or after["leaf2"].loopback_v4 == "100.127.0.3"
    assert f.status(world, "leaf3").fabric_id == f.status(world, "leaf1").fabric_id
    assert f.status(world).healthy and f.status(world).switches == 5
    check_addresses_unique(world)


def test_a_backup_covers_the_loss_of_every_disk():
    world = f.running(two_tiers(2, 3), off=["leaf1"])
    world.switches["leaf1"].power_on()  # last, so that a new fabric would number it differently
    f.settle(world)
    before, backup = f.all_rows(world), world.ask("leaf2", GetBackup())
    for switch in world.switches.values():
        switch.wipe_state()
    f.settle(world)
    assert f.all_rows(world) != before
    assert any(
        "leaf1" in line and "renumbered" in line for line in world.ask("leaf3", Restore(backup, dry_run=True)).lines
    )
    world.ask("leaf3", Restore(backup))
    world.clock.run(3)
    f.settle(world)
    assert f.all_rows(world) == before
    assert f.status(world).healthy and f.status(world).fabric_id == backup.fabric_id


@pytest.mark.parametrize("pool", ['pools_v4 = "10.0.0.0/25"', 'loopback_pools = "10.0.0.0/30"'])
def test_an_exhausted_pool_is_a_reason(pool):
    world = f.running(
        two_tiers(1, 3, spare_ports=0 if "25" in pool else 2), settings={"spine1": f"[fabric]\n{pool}\n"}, off=["leaf3"]
    )
    world.unplug(f.end("spine1:8"))
    f.rack(world, "leaf8", "spine1:8").power_on()
    f.settle(world)
    assert f.verdict(f.record(world, "leaf8")) == ("held", "pool-exhausted")
    assert f.record(world, "leaf1").state == "ready"


def test_the_key_is_rotated_with_no_link_lost():
    world = f.running(two_tiers(2, 3))
    old, before = world.switches["leaf1"].disk.files["fabric.key"], f.writes(world)
    world.switches["leaf3"].stop_agent()
    world.clock.run(1)
    with pytest.raises(Refused, match="leaf3"):
        world.ask("leaf1", RotateKey())
    world.switches["leaf3"].start_agent()
    f.settle(world)

    report = world.ask("leaf1", RotateKey())
    world.clock.run(5)
    (new,) = {switch.disk.files["fabric.key"] for switch in world.switches.values()}
    assert new != old and new.count(b"\n") == 1 and new.decode().split("-")[1] not in str(report)
    assert f.writes(world) == before and f.status(world).healthy


def test_a_removed_leader_that_nobody_can_follow_takes_only_a_members_admission():
    world = f.running(two_tiers(1, 2))
    world.ask("leaf1", Remove("spine1", force=True))
    world.clock.run(5)
    with pytest.raises(Refused, match="leader spine1 was removed, and no other switch has taken over"):
        world.ask("leaf1", Remove("leaf2", force=True))
    with pytest.raises(Refused, match="This switch was removed"):
        world.ask("spine1", Admit("spine1"))
    world.ask("leaf1", Admit("spine1"))
    f.settle(world)
    assert f.record(world, "spine1").lease
