import pytest
from netaddr import IPNetwork

from sonic_fabric_agent.lab.sim.invariants import check_addresses_unique
from sonic_fabric_agent.lab.sim.shapes import cabled, two_tiers
from tests.scenarios import fabrics as f


@pytest.fixture
def world(fabricctl):
    fabricctl.world = f.running(two_tiers(2, 3))
    return fabricctl.world


def unrack(world, name):
    world.switches[name].power_off()
    for port in world.cabled_ports(name):
        world.unplug(f.End(name, port))


def settled(world):
    world.clock.run(2)
    f.settle(world)
    check_addresses_unique(world)


def addressed(world, name):
    return [key for key in f.rows(world, name) if "/" in key or key.startswith("BGP_NEIGHBOR")]


@pytest.mark.parametrize("cabled_first", [True, False], ids=["it has a lease already", "it is not racked yet"])
def test_a_new_chassis_takes_the_old_ones_lease_and_the_old_one_is_held(world, fabricctl, cabled_first):
    before = f.all_rows(world)
    unrack(world, "leaf2")
    new = f.rack(world, "new", "spine1:4", "spine2:4", ports=4)
    if cabled_first:
        new.power_on()
        settled(world)
        assert f.rows(world, "new") != before["leaf2"]
    assert "leaf2" in fabricctl("replace", "leaf2", new.node.mac, "--dry-run").out
    assert world.nodes["leaf2"].mac in f.known(world, "leaf1").ledger.leases
    fabricctl("replace", "leaf2", new.node.mac.upper(), "--yes")
    new.power_on()
    settled(world)
    assert f.rows(world, "new") == before["leaf2"] and f.rows(world, "leaf3") == before["leaf3"]
    assert f.status(world).healthy

    f.plug(world, "leaf2:0", "spine1:12")
    world.switches["leaf2"].power_on()
    settled(world)
    assert f.verdict(f.record(world, "leaf2")) == ("held", "removed") and addressed(world, "leaf2") == []
    fabricctl("admit", "leaf2", "--yes")
    settled(world)
    assert f.record(world, "leaf2").state == "ready" and f.rows(world, "new") == before["leaf2"]


def test_a_replacement_whose_ports_do_not_fit_is_refused(world, fabricctl):
    f.rack(world, "big", "spine1:12", ports=32).power_on()
    settled(world)
    assert "need a /23" in fabricctl("replace", "leaf2", "big", "--yes", status=1).err


def test_a_replaced_spine_gives_up_its_vote_at_once(world, fabricctl):
    before, leader = f.all_rows(world), f.status(world).leader
    cables = [
        str(world.far_ends(f.End(leader, port))[0]).replace("Ethernet", "") for port in world.cabled_ports(leader)
    ]
    unrack(world, leader)
    f.rack(world, "new", *cables, top=True)
    world.clock.run(0.1)
    assert f.status(world).leader is None  # the command waits for the election
    assert "top_spine: true" in fabricctl("replace", leader, world.nodes["new"].mac, "--yes").out
    world.switches["new"].power_on()
    settled(world)
    assert f.rows(world, "new") == before[leader]
    assert "new" in f.voters(world) and f.status(world).quorum_margin == 1


def test_remove_admit_and_purge(world, fabricctl):
    before = f.all_rows(world)
    assert "is running" in fabricctl("remove", "leaf2", "--yes").out
    settled(world)
    assert addressed(world, "leaf2") == [] and not any("Ethernet4|" in key for key in f.rows(world, "spine1"))
    assert f.verdict(f.port(world, "spine1:4")) == ("held", "removed-end")
    assert "still cabled" in fabricctl("purge", "leaf2", "--yes", status=1).err
    fabricctl("admit", "leaf2", "--yes")
    settled(world)
    assert f.all_rows(world) == before

    lease = f.record(world, "leaf2").lease
    unrack(world, "leaf2")
    world.clock.run(2)
    fabricctl("remove", "leaf2", "--yes")
    f.rack(world, "first", "spine1:12").power_on()
    settled(world)
    assert f.record(world, "first").lease.loopback_v4 != lease.loopback_v4
    assert f.status(world).healthy and [warning.code for warning in f.status(world).warnings] == ["not-purged"]
    fabricctl("purge", "leaf2", "--yes")
    f.rack(world, "second", "spine1:16").power_on()
    settled(world)
    assert f.record(world, "second").lease.loopback_v4 == lease.loopback_v4

    f.plug(world, "leaf2:0", "spine1:4")  # it comes back with the lease that is now another's
    world.switches["leaf2"].power_on()
    settled(world)
    assert (
        f.record(world, "second").lease.loopback_v4 == lease.loopback_v4 != f.record(world, "leaf2").lease.loopback_v4
    )


def test_removing_a_paused_switch_says_that_it_keeps_its_rows(world, fabricctl):
    fabricctl("pause", "leaf2", "--yes")
    world.clock.run(1)
    assert "keeps its rows" in fabricctl("remove", "leaf2", "--yes").out
    world.clock.run(5)
    assert addressed(world, "leaf2") and not any("Ethernet4|" in key for key in f.rows(world, "spine1"))


def test_forget_clears_both_ends_of_a_cable_that_is_gone(world, fabricctl):
    assert "in use" in fabricctl("forget", "spine1", "Ethernet4", "--yes", status=1).err
    world.unplug(f.end("spine1:4"))
    world.clock.run(2)
    for place in (["spine1", "etp2"], ["spine1:Ethernet4"], [f"{world.nodes['spine1'].mac}:Ethernet4"]):
        assert "from spine1:Ethernet4 to" in fabricctl("forget", *place, "--dry-run").out
    assert "Release leaf1:Ethernet4 " in fabricctl("port", "release", "Ethernet4", "--dry-run").out
    fabricctl("forget", "spine1", "Ethernet0", "Ethernet4", status=2)
    assert not f.status(world).healthy
    fabricctl("forget", "spine1", "etp2", "--yes")
    world.clock.run(1)
    assert f.verdict(f.port(world, "spine1:4")) == f.verdict(f.port(world, "leaf2:0")) == ("idle", None)
    assert not any("Ethernet0|" in key for key in f.rows(world, "leaf2")) and f.status(world).healthy
    assert "not one port" in fabricctl("forget", "spine1", "etp99", "--yes", status=2).err


def shifted(world, name):
    return world.switches[name].database.config["BGP_DEVICE_GLOBAL"].get("STATE", {}).get("tsa_enabled")


def test_a_drain_outlasts_a_reboot_and_spares_the_last_path(world, fabricctl):
    assert "tsa_enabled=true" in fabricctl("drain", "spine1", "--yes").out
    world.switches["spine1"].reboot()
    settled(world)
    assert shifted(world, "spine1") == "true" and f.view(world, "spine1").drained
    assert "last path of leaf1, leaf2, leaf3" in fabricctl("drain", "spine2", "--yes", status=1).err
    assert shifted(world, "spine2") == "false"

    world.switches["spine1"].save_config()
    for _ in range(2):  # the saved file brings the shift back
        fabricctl("undrain", "spine1", "--yes")
        assert shifted(world, "spine1") == "false"
        world.switches["spine1"].reboot()
        settled(world)
    fabricctl("undrain", "spine1", "--yes")
    world.unplug(f.end("leaf3:0"))
    world.clock.run(2)
    assert "last path of leaf3." in fabricctl("drain", "spine2", "--yes", status=1).err
    assert "cuts off leaf3" in fabricctl("drain", "spine2", "--yes", "--force").out


def test_a_leaf_is_drained_only_if_its_servers_have_another(fabricctl):
    cables = [
        ("spine1", "leaf1"),
        ("spine1", "leaf2"),
        ("leaf1", "server1"),
        ("leaf2", "server1"),
        ("leaf2", "server2"),
    ]
    fabricctl.world = f.running(cabled(cables, ["spine1"]), settings={"spine1": "[fabric]\nserver_asn = 65001"})
    for server in ("server1", "server2"):
        fabricctl.world.run_bgp(server, 65001)
    fabricctl.world.clock.run(2)
    assert "last path of server2 on Ethernet8." in fabricctl("drain", "leaf2", "--yes", status=1).err
    fabricctl("drain", "--yes")
    assert shifted(fabricctl.world, "leaf1") == "true"


def test_a_released_cage_is_split_and_no_other_port_moves(world, fabricctl):
    spine, before = world.switches["spine1"], f.rows(world, "spine1")
    assert "- INTERFACE|Ethernet8" in fabricctl("port", "release", "spine1", "Ethernet8", "--yes").out
    spine.reboot()
    world.clock.run(5)
    assert not any("Ethernet8|100" in key for key in f.rows(world, "spine1"))
    assert f.port(world, "spine1:8").state == "excluded"

    world.unplug(f.end("spine1:8"))
    for number, lane in enumerate(spine.saved["PORT"]["Ethernet8"]["lanes"].split(","), 8):
        f.put(world, "spine1", f"PORT|Ethernet{number}", {"lanes": lane, "index": "3"})
        f.rack(world, f"server{number}", f"spine1:{number}", server=True)
    settled(world)
    first = IPNetwork(f.record(world, "spine1").lease.subnet_v4).network
    after = f.rows(world, "spine1")
    assert all(f"INTERFACE|Ethernet{n}|{first + 4 * n + 1}/30" in after for n in range(8, 12))
    assert all(after[key] == row for key, row in before.items() if "Ethernet0" in key or "Ethernet4" in key)
    assert (
        "Ethernet8, Ethernet9, Ethernet10, Ethernet11"
        in fabricctl("port", "release", "spine1", "Ethernet9", "--dry-run").out
    )


@pytest.mark.parametrize("verb", ["exclude", "release"])
def test_an_excluded_port_is_the_operators_until_it_is_included(world, fabricctl, verb):
    before = f.all_rows(world)
    fabricctl("port", verb, "leaf2", "Ethernet0", "--yes")
    assert not any("Ethernet0" in key for key in f.rows(world, "leaf2"))
    f.put(world, "leaf2", "INTERFACE|Ethernet0", {})
    world.clock.run(30)
    assert f.rows(world, "leaf2")["INTERFACE|Ethernet0"] == {}
    fabricctl("port", "include", "leaf2", "Ethernet0", "--yes")
    settled(world)
    assert f.all_rows(world) == before


def test_excluding_the_port_that_the_command_came_by_is_answered_by_another(world, fabricctl):
    for port in ("Ethernet0", "Ethernet4"):  # one of them is on the path
        assert fabricctl("port", "exclude", "leaf2", port, "--yes").out.endswith("Done.\n")
        fabricctl("port", "include", "leaf2", port, "--yes")
        settled(world)
    fabricctl("port", "exclude", "leaf2", "Ethernet0", "--yes")
    assert "last path of leaf2" in fabricctl("port", "exclude", "leaf2", "Ethernet4", "--yes", status=1).err
    assert "out of reach" in fabricctl("port", "exclude", "leaf2", "Ethernet4", "--yes", "--force", status=1).err
