import itertools

import pytest

from sonic_fabric_agent.lab.sim.invariants import check_addresses_unique
from sonic_fabric_agent.lab.sim.shapes import cabled, three_tiers, two_tiers

from . import fabrics as f


@pytest.mark.parametrize(
    ("a", "b", "code"),
    [
        ("leaf1:8", "leaf2:8", "same-layer-link"),
        ("spine1:16", "spine3:16", "same-layer-link"),
        ("top1:16", "top2:16", "same-layer-link"),
        ("top1:16", "leaf1:8", "skipped-layer"),
    ],
)
def test_one_wrong_cable_costs_no_other_link_and_names_both_ends(a, b, code):
    world = f.running(three_tiers(2, 2, 2, 2))
    f.watched(world)
    layers = {name: f.record(world, name).layer for name in world.switches}
    f.plug(world, a, b)
    world.clock.run(20)
    assert {name: f.record(world, name).layer for name in world.switches} == layers
    problems = f.status(world).problems
    assert [problem.code for problem in problems] == [code]
    assert all(str(f.end(end)) in problem.message for end in (a, b) for problem in problems)
    assert (f.port(world, a).state, f.port(world, a).link.address_v4) == ("held", None)
    world.unplug(f.end(a))
    world.clock.run(2)
    assert f.status(world).healthy and f.port(world, a).state == f.port(world, b).state == "idle"


def test_a_loop_is_held():
    world = f.running(two_tiers(2, 1))
    f.plug(world, "leaf1:8", "leaf1:12")
    f.settle(world)
    assert f.verdict(f.port(world, "leaf1:8")) == f.verdict(f.port(world, "leaf1:12")) == ("held", "loop")
    assert "leaf1:Ethernet12" in f.port(world, "leaf1:8").reason.message


def test_a_moved_cable_takes_its_addresses_along_and_leaves_none_behind():
    world = f.running(two_tiers(2, 2))
    address = f.port(world, "leaf1:0").link.address_v4
    for old, new in (("leaf1:0", "leaf1:8"), ("leaf1:8", "leaf2:8")):
        world.unplug(f.end(old))
        f.plug(world, "spine1:0", new)
        f.settle(world)
        assert f.port(world, new).link.address_v4 == address
        assert f.verdict(f.port(world, old)) == ("idle", None)
        check_addresses_unique(world)


@pytest.mark.parametrize("uppers", [("spine1", "spine2"), ("spine1", "spine1")], ids=["two spines", "parallel links"])
def test_swapped_cables_swap_their_addresses(uppers):
    world = f.running(cabled([(upper, "leaf1") for upper in uppers], sorted(set(uppers))))
    ends = [f.end("leaf1:0"), f.end("leaf1:4")]
    far = [world.far_ends(end)[0] for end in ends]
    before = [f.port(world, name).link.address_v4 for name in ("leaf1:0", "leaf1:4")]
    for end in ends:
        world.unplug(end)
    for end, far_end in zip(ends, reversed(far), strict=True):
        world.plug(end, far_end)
    f.settle(world)
    assert [f.port(world, name).link.address_v4 for name in ("leaf1:4", "leaf1:0")] == before


def test_links_that_flip_move_one_at_a_time():
    world = f.world_of(three_tiers(2, 1, 2, 3))
    uplinks = [
        cable
        for cable in world.cables()
        if {end.node[:-1] for end in cable} == {"top", "spine"} and cable[0].node == "spine2"
    ]
    for end, _ in uplinks:
        world.unplug(end)
    world.power_on()
    f.settle(world)
    assert f.record(world, "spine2").layer == 3
    downlinks, fewest = [f.end(f"spine2:{number}") for number in (8, 12, 16)], []
    world.after_step = lambda _: fewest.append(sum(bool(world.sessions(end)) for end in downlinks))
    for cable in uplinks:
        world.plug(*cable)
    f.settle(world)
    assert min(fewest) == 2
    assert {f.port(world, f"leaf{i}:4").link.upper for i in (1, 2, 3)} == {f.record(world, "spine2").chassis_id}


def test_a_dead_uplink_moves_nobody_even_when_every_agent_has_forgotten_it():
    cables = [("top1", "spine1"), ("top2", "spine2"), *itertools.product(("spine1", "spine2"), ("leaf1", "leaf2"))]
    world = f.running(cabled(cables, ["top1", "top2"]))
    f.watched(world)
    for switch in world.switches.values():
        switch.power_off()
    for name in world.switches.keys() - {"top1"}:
        world.switches[name].power_on()
    world.clock.run(120)
    assert [f.record(world, name).layer for name in ("spine1", "leaf1")] == [1, 2]


def test_a_new_link_on_a_shared_segment_is_held():
    world = f.world_of(two_tiers(2, 2))
    f.plug(world, "spine1:8", "leaf1:8", "leaf2:8")
    world.power_on()
    f.settle(world)
    for name in ("spine1:8", "leaf1:8", "leaf2:8"):
        assert f.verdict(f.port(world, name)) == ("held", "shared-segment")


def test_an_established_link_survives_a_newcomer_on_its_segment_and_a_restart_of_its_far_agent():
    world = f.running(two_tiers(2, 2))
    f.watched(world)
    before = f.rows(world, "spine1")
    f.plug(world, "spine1:0", "leaf1:0", "leaf2:8")
    world.clock.run(10)
    world.switches["leaf1"].stop_agent()
    world.clock.run(30)
    world.switches["leaf1"].start_agent()
    world.clock.run(10)
    assert f.verdict(f.port(world, "spine1:0")) == ("up", "shared-segment")
    assert f.rows(world, "spine1") == before


def test_a_cloned_mac_is_held_and_the_first_is_undisturbed():
    world = f.running(two_tiers(2, 2))
    before, version = (
        f.rows(world, "leaf1"),
        f.known(world, "spine1").table.records[world.nodes["leaf1"].mac].version,
    )
    f.rack(world, "clone", "spine1:8", "spine2:8", mac=world.nodes["leaf1"].mac).power_on()
    world.clock.run(40)
    assert f.verdict(f.record(world, "clone")) == ("held", "duplicate-chassis")
    assert f.verdict(f.port(world, "spine1:8")) == ("held", "duplicate-neighbour")
    assert f.known(world, "spine1").table.records[world.nodes["leaf1"].mac].version == version

    world.switches["leaf1"].power_off()  # the clone must not slip in meanwhile
    world.clock.run(60)
    world.switches["leaf1"].power_on()
    world.clock.run(20)
    assert (f.rows(world, "leaf1"), f.record(world, "leaf1").state) == (before, "ready")
    assert f.rows(world, "clone")["bgp_asn"] == "65100"

    metadata = world.switches["clone"].database.config["DEVICE_METADATA"]["localhost"]
    f.put(world, "clone", "DEVICE_METADATA|localhost", {**metadata, "mac": "02:00:00:bb:00:00"})
    world.clock.run(10)
    f.settle(world)
    assert f.record(world, "clone").state == "ready"


@pytest.mark.parametrize("original", ["leaf2", "spine1"])
def test_a_cloned_state_folder_gives_way_and_takes_an_identity_of_its_own(original):
    world = f.running(two_tiers(2, 2))
    before = f.all_rows(world)
    clone = f.rack(world, "clone", *(("spine1:8", "spine2:8") if original == "leaf2" else ("leaf1:8", "leaf2:8")))
    clone.disk.files = dict(world.switches[original].disk.files)
    clone.power_on()
    world.clock.run(10)
    assert f.verdict(f.record(world, "clone")) == ("held", "duplicate-chassis")
    world.clock.run(30)
    f.settle(world)
    assert f.record(world, "clone").chassis_id == clone.node.mac
    assert all(rows.items() <= f.rows(world, name).items() for name, rows in before.items())
    assert f.status(world).healthy
    check_addresses_unique(world)


def test_twins_that_start_together_end_with_one_held():
    for seed in range(8):
        world = f.running(two_tiers(2, 1), seed)
        for name, port in (("twin1", 4), ("twin2", 8)):
            f.rack(world, name, f"spine1:{port}", f"spine2:{port}", mac="02:00:00:cc:00:00").power_on()
        world.clock.run(45)
        assert sorted(f.record(world, name).state for name in ("twin1", "twin2")) == ["held", "ready"], seed
        check_addresses_unique(world)
