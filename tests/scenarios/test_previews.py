"""A preview says all that a command does, and "Done" means that it is in effect."""

import re
from dataclasses import replace

import pytest

from sonic_fabric_agent.core.api import requests as r
from sonic_fabric_agent.core.model.errors import BadInput, Pending, Refused
from sonic_fabric_agent.core.model.records import Tombstone
from sonic_fabric_agent.core.model.site import PortRule, Role, Site, SwitchRule
from sonic_fabric_agent.lab.sim.invariants import check_addresses_unique, check_loopbacks_unique
from sonic_fabric_agent.lab.sim.shapes import cabled, three_tiers, two_tiers
from tests.scenarios import fabrics as f


@pytest.fixture
def world():
    return f.site()


def preview(world, command, on="leaf1"):
    return "\n".join(world.ask(on, replace(command, dry_run=True)).lines)


def test_a_pool_may_not_swallow_an_edge(world):
    with pytest.raises(Refused, match=r"edge of leaf1:Ethernet12 \(192.0.2.1/29\) would stop working"):
        preview(world, r.ChangeSettings({"pools_v4": "192.0.0.0/16"}, append=True))


def test_a_restore_names_removals_admissions_and_settings(world):
    f.rack(world, "leaf3", "spine1:8", "spine2:8").power_on()
    f.settle(world)
    backup = world.ask("leaf1", r.GetBackup())
    lease = f.record(world, "leaf3").lease
    without = replace(
        backup,
        leases=tuple(each for each in backup.leases if each != lease),
        removed=(Tombstone(lease.chassis_id, "leaf3", lease),),
    )
    said = preview(world, r.Restore(without))
    assert f"leaf3 ({lease.chassis_id}) is removed from the fabric" in said and "pools are full" not in said

    world.ask("leaf1", r.Remove("leaf3"))
    world.ask("leaf1", r.ChangeSettings({"server_asn": "65002"}, force=True))
    world.clock.run(2)
    said = preview(world, r.Restore(backup))
    assert f"leaf3 ({lease.chassis_id}) is admitted again" in said and "server_asn from 65002 to 65001" in said


def test_a_join_names_the_settings_that_it_drops():
    topology = cabled([("spine1", "leaf1"), ("spine2", "leaf2")], ["spine1", "spine2"])
    world = f.world_of(topology)
    for name, more in (("spine1", ""), ("spine2", f.SERVERS_PEER)):
        world.switches[name].disk.files["agent.toml"] = f"top_spine = true\ntop_spine_count = 1\n{more}".encode()
    world.power_on()
    f.settle(world)
    f.plug(world, "spine1:4", "leaf2:4")
    world.clock.run(5)
    assert "server_asn from 65001 to" in preview(world, r.Join(), on="spine2")


def test_recover_on_a_cut_off_leaf_says_what_it_undoes(world):
    for port in ("leaf2:0", "leaf2:4"):
        world.unplug(f.end(port))
    world.clock.run(15)
    assert "undoes every remove, replace, pin and setting" in preview(world, r.Recover(), on="leaf2")


def test_unconfigure_takes_no_last_path(world):
    world.ask("leaf1", r.Drain("spine1"))
    with pytest.raises(Refused, match="last path of"):
        preview(world, r.Unconfigure("spine2"))
    assert "This cuts off" in preview(world, r.Unconfigure("spine2", force=True))


def test_a_pin_names_a_drained_link_whose_rows_it_changes(world):
    world.ask("leaf1", r.Drain("spine2", port="Ethernet4"))
    assert "to leaf2:Ethernet4 stays drained" in preview(world, r.Pin("spine2", loopback="100.127.9.9"))


def test_a_switch_that_a_smaller_one_has_replaced_is_admitted_with_room_for_its_ports():
    world = f.running(two_tiers(2, 2, 3))
    f.rack(world, "small", "spine1:8", "spine2:8", ports=2).power_on()
    f.rack(world, "server1", "leaf2:16", server=True)
    f.settle(world)
    world.ask("leaf1", r.Replace("leaf2", "small", force=True))
    world.ask("leaf1", r.Admit("leaf2"))
    world.clock.run(5)
    f.settle(world)
    assert f.port(world, "leaf2:16").state == "up"
    check_addresses_unique(world)


def test_forget_on_an_edge_is_refused(world):
    with pytest.raises(Refused, match="edge remove"):
        world.ask("leaf1", r.Forget("", "Ethernet12"))


def test_a_loopback_is_not_free_until_its_holder_has_let_go(world):
    old = f.record(world, "leaf2").lease
    world.switches["leaf2"].disk.read_only = True
    with pytest.raises(Pending, match="pending on leaf2"):
        world.ask("leaf1", r.Pin("leaf2", loopback="100.127.9.9"))
    with pytest.raises(Refused, match="cannot be pinned"):
        world.ask("leaf1", r.Pin("spine1", loopback=old.loopback_v4))
    f.rack(world, "leaf3", "spine1:8", "spine2:8").power_on()
    world.clock.run(15)
    new = f.record(world, "leaf3").lease
    assert new.loopback_v4 != old.loopback_v4 and new.asn != old.asn
    check_loopbacks_unique(world)

    world.switches["leaf2"].disk.read_only = False
    f.settle(world)
    world.ask("leaf1", r.Pin("leaf3", loopback=old.loopback_v4))
    f.settle(world)
    check_addresses_unique(world)


def test_a_paused_leaf_keeps_its_ipv6_subnet_while_ipv6_is_off():
    world = f.running(two_tiers(2, 3))
    held = f.record(world, "leaf3").lease.subnet_v6
    world.ask("leaf1", r.Pause("leaf3"))
    world.ask("leaf1", r.Remove("leaf2"))  # which leaves a gap, so that a fresh deal would differ
    assert world.ask("leaf1", r.ChangeSettings({"ipv6": "false"})).pending == ("leaf3 follows when it is resumed.",)
    f.rack(world, "leaf0", "spine1:12", "spine2:12", mac="00:00:00:00:00:01").power_on()
    world.clock.run(10)
    world.ask("leaf1", r.ChangeSettings({"ipv6": "true"}))
    world.clock.run(5)
    holders = [lease.name for lease in f.known(world, "leaf1").ledger.leases.values() if lease.subnet_v6 == held]
    assert holders == ["leaf3"]


@pytest.mark.parametrize(
    ("address", "peer", "asn", "why"),
    [
        ("192.0.2.8/29", "192.0.2.14", 64496, "network"),
        ("192.0.2.15/29", "192.0.2.14", 64496, "broadcast"),
        ("192.0.2.9/29", "192.0.2.15", 64496, "broadcast"),
        ("192.0.2.9/29", "192.0.2.14", None, "ASN"),
        ("224.0.0.1/29", "224.0.0.6", 64496, "cannot be routed"),
    ],
)
def test_an_edge_that_cannot_work_is_refused(world, address, peer, asn, why):
    before = dict(world.switches["leaf2"].disk.files)
    with pytest.raises(BadInput, match=why):
        world.ask("leaf2", r.AddEdge("", "Ethernet12", address, peer, asn or f.record(world, "leaf2").lease.asn))
    assert world.switches["leaf2"].disk.files == before


@pytest.mark.parametrize(
    ("lease", "settings", "epoch"),
    [
        ({"subnet_v4": "224.0.0.0/26"}, {}, 1),
        ({"loopback_v4": "127.0.0.1"}, {}, 1),
        ({}, {"bgp_holdtime": 1}, 1),
        ({}, {}, 2**64 - 1),
    ],
)
def test_an_unsound_backup_is_refused(world, lease, settings, epoch):
    backup = world.ask("leaf1", r.GetBackup())
    leases = (replace(backup.leases[0], **lease), *backup.leases[1:])
    with pytest.raises(BadInput, match="unsound"):
        world.ask(
            "leaf1",
            r.Restore(replace(backup, leases=leases, epoch=epoch, settings=replace(backup.settings, **settings))),
        )


def test_a_number_of_5000_digits_in_the_settings_file_is_only_a_mistake(world):
    f.configure(world, "leaf1", f"top_spine_count = {'9' * 5000}")
    status = f.status(world)
    assert any("agent.toml" in finding.message for finding in (*status.problems, *status.warnings))


def test_a_pool_v6_that_leaves_switches_out_is_refused_or_reported(world):
    world.ask("leaf1", r.ChangeSettings({"ipv6": "false"}, force=True))
    f.rack(world, "leaf3", "spine1:8", "spine2:8").power_on()
    f.settle(world)
    with pytest.raises(Refused, match="has no /64 left for"):
        world.ask("leaf1", r.ChangeSettings({"ipv6": "true", "pool_v6": "fd00:9::/62"}))
    small = f.running(
        two_tiers(2, 3), settings=dict.fromkeys(("spine1", "spine2"), '[fabric]\npool_v6 = "fd00:9::/62"')
    )
    assert "pool-exhausted" in f.codes(small)


def test_a_removed_switch_that_is_still_cabled_gets_nothing_but_the_news(world):
    world.ask("leaf1", r.Remove("leaf2"))
    world.clock.run(3)
    assert f.verdict(f.record(world, "leaf2")) == ("held", "removed")
    for request in (r.Drain("spine2"), r.Admit("leaf2"), r.RotateKey(), r.Recover(force=True)):
        with pytest.raises(Refused):
            world.ask("leaf2", request)
    world.ask("leaf1", r.RotateKey())
    world.clock.run(3)
    assert list(world.switches["leaf2"].keys) == [world.key] != list(world.switches["leaf1"].keys)
    assert not world.switches["spine2"].is_shifted and f.known(world, "leaf1").ledger.removed


def upper_ends(world):
    links = ((name, port.link) for name in world.switches for port in f.record(world, name).ports if port.link)
    return {(name, link.port): link.upper == f.record(world, name).chassis_id for name, link in links if link.upper}


@pytest.mark.parametrize(
    ("command", "count"),
    [
        (r.ExcludePort("spine1", "Ethernet0"), 2),
        (r.ApplySite(Site(switches=(SwitchRule("spine1", ports=(PortRule("Ethernet0", Role.EXCLUDED),)),)), {}), 2),
        (r.ApplySite(Site(switches=(SwitchRule("leaf1", top_spine=True),)), {}), 2),
        (r.ExcludePort("leaf1", "Ethernet0"), 0),
        (r.ShutPort("spine1", "Ethernet0"), 0),
    ],
)
def test_links_that_turn_round_are_announced(command, count):
    world = f.running(three_tiers(1, 1, 2, 2))
    before = upper_ends(world)
    announced = set(re.findall(r"(\w+):(\w+) to \S+ soon turns round", preview(world, command)))
    world.ask("leaf1", command)
    world.clock.run(60)
    assert {end for end, is_upper in upper_ends(world).items() if before[end] and not is_upper} == announced
    assert len(announced) == count


@pytest.mark.parametrize("settings", [{}, {"ipv6": "false"}, {"server_asn": "65077"}])
def test_the_rows_of_an_apply_are_previewed_under_its_own_settings(world, settings):
    def rows():
        config = world.switches["leaf1"].database.config
        return {f"{table}|{key}": row.get("asn") for table in config for key, row in config[table].items()}

    site = Site(switches=(SwitchRule("leaf1", ports=(PortRule("Ethernet12", Role.SERVER),)),))
    command = r.ApplySite(site, settings, force=True)
    before, said = rows(), preview(world, command).partition("These rows change on leaf1:")[2]
    world.ask("leaf1", command)
    f.settle(world)
    added = {row: asn for row, asn in rows().items() if row not in before}
    listed = re.findall(r"^  \+ (\S+)(?:.* asn=(\d+))?", said, re.MULTILINE)
    assert added and {row: asn or None for row, asn in listed} == added


def test_an_admission_names_the_links_that_return(world):
    world.ask("leaf1", r.Remove("spine2"))
    f.settle(world)
    said = preview(world, r.Admit("spine2"))
    assert all(re.search(f"{leaf}:Ethernet4 to spine2:\\w+ gets addresses", said) for leaf in ("leaf1", "leaf2"))


@pytest.mark.parametrize("how", ["paused", "stopped"])
def test_a_renumbering_counts_on_no_neighbour_that_will_not_follow(world, how):
    world.ask("leaf1", r.Pause("spine1")) if how == "paused" else world.switches["spine1"].stop_agent()
    world.clock.run(15)
    pin = r.Pin("leaf2", loopback="100.127.9.9")
    assert re.search(r"spine1:Ethernet4 to leaf2:Ethernet0 .*goes down", preview(world, pin))
    world.ask("leaf1", r.Drain("spine2", force=True))
    with pytest.raises(Refused, match="last path of leaf2"):
        preview(world, pin)
