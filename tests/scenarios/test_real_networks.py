"""Neighbours that misdescribe themselves, rows and addresses from elsewhere, and cables that half work."""

import pytest

from sonic_fabric_agent.core.api.requests import ExcludePort, Forget, Pin
from sonic_fabric_agent.core.model.addressing import far_address
from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.core.model.prefixes import overlap
from sonic_fabric_agent.lab.impairment import Impairment
from sonic_fabric_agent.lab.sim.shapes import two_tiers
from sonic_fabric_agent.sonic.db.interface import Db

from . import fabrics as f

ROUTER = {"lldp_rem_sys_cap_enabled": "08 00"}
GUISES = [
    ROUTER | {"lldp_rem_sys_desc": ""},
    ROUTER | {"lldp_rem_sys_desc": "", "lldp_rem_chassis_id": "0123456789abcdef", "lldp_rem_sys_name": "k1.example"},
    ROUTER | {"lldp_rem_sys_desc": "Talos", "lldp_rem_chassis_id": "0123456789abcdef", "lldp_rem_sys_name": "other"},
    {"lldp_rem_sys_desc": "Supersonic Linux 6.1"},
    {"lldp_rem_sys_desc": "Cumulus", "lldp_rem_sys_cap_enabled": "28 00"},
]


def describe_as(world, names, guise):
    real = type(world).lldp_row
    world.lldp_row = lambda sender: real(world, sender) | (guise if sender.node in names else {})
    for switch in world.switches.values():
        world.touch(switch)


def with_server(named):
    world = f.running(two_tiers(2, 2))
    world.lldp_runs = named
    f.rack(world, "server1", "leaf1:8", server=True)
    f.settle(world, 200)
    world.lldp_runs = True
    return world


@pytest.mark.parametrize("named", [True, False])
@pytest.mark.parametrize("guise", GUISES)
def test_nothing_that_a_server_says_in_lldp_costs_it_its_link(guise, named):
    world = with_server(named)
    before = f.rows(world, "leaf1")
    describe_as(world, ["server1"], guise)
    world.clock.run(40)
    world.switches["leaf1"].reboot()
    world.clock.run(40)
    assert f.rows(world, "leaf1") == before
    assert f.port(world, "leaf1:8").state == "up" and f.status(world).healthy


def test_a_switch_on_a_servers_port_is_held_once_it_is_plugged_in_or_forgotten():
    for replugged in (True, False):
        world = with_server(named=True)
        if replugged:
            world.unplug(f.end("leaf1:8"))
            world.clock.run(1)
            f.plug(world, "leaf1:8", "server1:eth1")
        describe_as(world, ["server1"], GUISES[2])
        world.clock.run(40)
        if not replugged:
            assert f.verdict(f.port(world, "leaf1:8")) == ("up", "lldp-shows-switch")
            world.ask("leaf1", Forget("leaf1", "Ethernet8"))
        assert f.verdict(f.port(world, "leaf1:8")) == ("held", "foreign-switch")


@pytest.mark.parametrize(
    "guise", [GUISES[0], GUISES[4], {"lldp_rem_sys_desc": "Debian GNU/Linux 12 Linux 6.1.0"}, None]
)
def test_members_shake_hands_whatever_lldp_says(guise):
    world = f.world_of(two_tiers(2, 2))
    world.lldp_runs = guise is not None
    describe_as(world, list(world.switches), guise or {})
    world.power_on()
    f.settle(world, 200)
    assert f.status(world).switches_ready == 4 and f.port(world, "leaf1:4").live


def test_another_switchs_rows_are_all_named_and_go_with_consent():
    world = f.running(two_tiers(2, 2))
    one, other = world.switches["leaf1"], world.switches["leaf2"]
    before, theirs = f.rows(world, "leaf2"), f.rows(world, "leaf1")
    one.save_config()
    other.saved = one.saved | {"DEVICE_METADATA": other.saved["DEVICE_METADATA"]}
    other.reload_config()
    world.clock.run(5)
    (stray,) = (problem for problem in f.status(world).problems if problem.code == "stray-rows")
    assert all(row in stray.message for row in theirs.keys() - before.keys())
    f.configure(world, "leaf2", "take_over = true")
    f.settle(world)
    assert f.rows(world, "leaf2") == before and f.status(world).healthy


def test_rows_outside_the_pools_on_excluded_ports_or_for_own_servers_are_no_strays():
    world = f.running(two_tiers(2, 2, 3), settings={"leaf1": 'take_over = true\nexclude_ports = ["Ethernet12"]'})
    f.rack(world, "server1", "leaf1:8", server=True)
    f.settle(world)
    server = far_address(f.port(world, "leaf1:8").link.address_v4)
    kept = ["STATIC_ROUTE|default|100.0.0.0/8", "STATIC_ROUTE|Red|100.64.9.0/24", "INTERFACE|Ethernet12|100.64.9.1/30"]
    for row in (*kept, f"BGP_NEIGHBOR|{server}", "STATIC_ROUTE|100.64.200.0/24", "STATIC_ROUTE|no\x1bnsense"):
        f.put(world, "leaf1", row, {"asn": "65001"})
    world.clock.run(3)
    rows = f.rows(world, "leaf1")
    assert {*kept, f"BGP_NEIGHBOR|{server}"} <= rows.keys() and "STATIC_ROUTE|100.64.200.0/24" not in rows


@pytest.mark.parametrize("table", ["MGMT_INTERFACE|eth0", "VLAN_INTERFACE|Vlan9", "PORTCHANNEL_INTERFACE|PortChannel1"])
def test_an_address_inside_a_lease_is_named_with_it_and_later_leases_avoid_it(table):
    world = f.running(two_tiers(2, 2), off=["leaf2"])
    f.put(world, "spine1", f"{table}|100.64.0.190/24", {})
    f.put(world, "spine1", f"{table}|100.127.0.4/32", {})
    f.put(world, "spine1", f"{table}|192.0.2.9/24", {})
    world.clock.run(2)
    (warning,) = f.status(world).warnings
    assert warning.code == "pool-in-use" and "100.64.0.190/24" in warning.message and "/26 of " in warning.message
    f.put(world, "spine1", f"{table}|100.64.0.190/24", None)
    f.put(world, "spine1", f"{table}|100.64.0.200/26", {})
    world.switches["leaf2"].power_on()
    f.settle(world)
    lease = f.record(world, "leaf2").lease
    assert (lease.subnet_v4, lease.loopback_v4) == ("100.64.1.0/26", "100.127.0.5") and not f.status(world).warnings
    with pytest.raises(Refused, match=r"overlaps 100\.127\.0\.4/32, which spine1 uses"):
        world.ask("leaf1", Pin("leaf2", loopback="100.127.0.4"))


@pytest.mark.parametrize("seed", range(3))
def test_the_first_leases_avoid_the_management_network(seed):
    world = f.world_of(two_tiers(2, 2), seed)
    for number, switch in enumerate(world.switches.values()):
        switch.saved["MGMT_INTERFACE"] = {f"eth0|100.64.0.{40 + number}/24": {}}
    world.power_on()
    f.settle(world)
    assert not any(overlap(f.record(world, name).lease.subnet_v4, "100.64.0.0/24") for name in world.switches)


@pytest.mark.parametrize(("bgp_works", "code"), [(False, "one-way-link"), (True, "stream-blocked")])
def test_a_cable_between_two_running_agents_is_not_blamed_on_a_stopped_one(bgp_works, code):
    world = f.running(two_tiers(2, 2))
    world.streams.impairment.cut.add(("spine1", "leaf1"))
    world.streams.unplug(f.end("leaf1:0"))
    world.impair(f.end("leaf1:0"), None if bgp_works else Impairment(loss=100))
    for name in () if bgp_works else ("spine1", "leaf1"):
        for peer in world.switches[name].established["Ethernet0"]:
            world.switches[name].database.put(Db.STATE, "NEIGH_STATE_TABLE", peer, None)
    world.clock.run(20)
    (problem,) = f.status(world).problems
    assert problem.code == code and "spine1:Ethernet0 and leaf1:Ethernet0" in problem.message


def test_nor_is_a_new_one_or_one_whose_far_end_is_excluded():
    world = f.running(two_tiers(2, 2))
    world.ask("leaf1", ExcludePort("leaf1", "Ethernet4"))
    world.clock.run(20)
    assert f.port(world, "spine2:0").reason.code == "far-end-held"

    world = f.running(two_tiers(2, 2), off=["leaf2"])
    world.streams.impairment.cut.add(("spine1", "leaf2"))
    world.switches["leaf2"].power_on()
    world.clock.run(20)
    assert f.verdict(f.port(world, "leaf2:0")) == ("held", "stream-blocked")


def test_a_stopped_agent_is_still_called_that():
    world = f.running(two_tiers(2, 2))
    world.switches["leaf2"].stop_agent()
    world.clock.run(20)
    assert f.port(world, "spine1:4").reason.code == "no-agent"


def test_a_port_that_is_excluded_from_the_start_loses_its_sample_peer_and_holds_nothing_up():
    world = f.running(two_tiers(2, 2), settings={"leaf1": 'exclude_ports = ["Ethernet8"]'})
    assert f.verdict(f.record(world, "leaf1")) == ("ready", None)
    assert not [key for key in f.rows(world, "leaf1") if "10.0.0." in key or "Ethernet8" in key]


def test_a_lost_ipv6_address_returns_with_a_new_session():
    world = f.site()
    leaf, link = world.switches["leaf1"], f.port(world, "leaf1:0").link
    leaf.database.agent_writes.clear()
    leaf.lose("INTERFACE", f"Ethernet0|{link.address_v6}")
    f.settle(world)
    (deleted,) = (write.key for write in leaf.database.agent_writes if write.fields is None)
    assert leaf.database.config["BGP_NEIGHBOR"][deleted]["local_addr"] == link.address_v6.partition("/")[0]
