"""Scenarios from public bug reports. The lost quorum is in test_consensus.py, link-local oddities in transport/."""

from dataclasses import replace

import pytest
from netaddr import IPNetwork

from sonic_fabric_agent.core.model.messages import PeerMessage, Update
from sonic_fabric_agent.lab.sim.shapes import cabled, two_tiers
from sonic_fabric_agent.sonic.db.interface import Db

from . import fabrics as f


def lldp(world, name, port, row):
    world.switches[name].database.put(Db.APPL, "LLDP_ENTRY_TABLE", port, row)


@pytest.fixture
def world():
    world = f.running(two_tiers(2, 4))
    world.lldp_runs = False
    return world


def test_a_row_with_only_a_timestamp(world):
    """sonic-mgmt issue 15889."""
    before = f.writes(world)
    for port in ("eth0", "Ethernet0"):
        lldp(world, "leaf1", port, {"lldp_rem_time_mark": "41"})
    world.clock.run(30)
    assert f.verdict(f.port(world, "leaf1:0")) == ("up", "lldp-incomplete")
    assert f.verdict(f.port(world, "leaf1:4")) == ("up", None)
    assert "eth0" not in f.record(world, "leaf1").port
    assert f.writes(world) == before and f.status(world).healthy


def test_the_local_chassis_row_disappears_and_the_mac_changes(world):
    """sonic-buildimage issue 26297."""
    leaf, before = world.switches["leaf1"], f.record(world, "leaf1").lease
    lldp(world, "spine1", "Ethernet0", {**world.lldp_row(f.end("leaf1:0")), "lldp_rem_chassis_id": "02:00:00:00:0a:24"})
    leaf.database.put(Db.APPL, "LLDP_LOC_CHASSIS", "", None)
    metadata = leaf.database.config["DEVICE_METADATA"]["localhost"]
    f.put(world, "leaf1", "DEVICE_METADATA|localhost", {**metadata, "mac": "52:54:00:12:34:56"})
    leaf.stop_agent()
    leaf.start_agent()
    world.clock.run(60)
    assert f.record(world, "leaf1").lease == before
    assert f.status(world).healthy and f.status(world).switches == 6


def test_neighbours_expire_on_healthy_links(world):
    """sonic-buildimage issue 29243."""
    before, ports = f.writes(world), ["Ethernet0", "Ethernet4", "Ethernet8"]
    rows = dict(world.switches["spine1"].database.tables[Db.APPL]["LLDP_ENTRY_TABLE"])
    for _ in range(3):
        for port in ports:
            lldp(world, "spine1", port, None)
        world.clock.run(150)
        (warning,) = f.status(world).warnings
        assert warning.code == "lldp-stale" and ", ".join(ports) in warning.message
        for port in ports:
            lldp(world, "spine1", port, rows[port])
        world.clock.run(2)
        assert f.status(world).warnings == ()
    assert f.writes(world) == before and f.status(world).healthy


def test_rows_that_are_deleted_and_rewritten_cause_no_gossip(world):
    rows = dict(world.switches["spine1"].database.tables[Db.APPL]["LLDP_ENTRY_TABLE"])
    world.clock.run(3)
    world.streams.delivered.clear()
    for content in (lambda row: None, lambda row: {"lldp_rem_chassis_id": "0"}, lambda row: row) * 5:
        for port, row in rows.items():
            lldp(world, "spine1", port, content(row))
        world.clock.run(1)
    assert "Update" not in world.streams.delivered


def test_the_port_id_is_a_mac_and_later_another_ports_name():
    """sonic-buildimage issue 11008."""
    world = f.world_of(cabled([("spine1", "leaf1")] * 2, ["spine1"]))
    world.lldp_runs = False
    world.power_on()
    world.clock.run(1)
    for port_ids in (["02:00:00:00:00:00"] * 2, ["Ethernet4", "Ethernet0"]):
        for port, port_id in zip(("Ethernet0", "Ethernet4"), port_ids, strict=True):
            lldp(world, "leaf1", port, {**world.lldp_row(f.end("spine1:0")), "lldp_rem_port_id": port_id})
        f.settle(world)
        assert [f.port(world, name).link.peer.port for name in ("leaf1:0", "leaf1:4")] == ["Ethernet0", "Ethernet4"]


@pytest.mark.parametrize("port", ["Ethernet0", "Ethernet8"], ids=["an uplink", "a server"])
def test_a_row_that_alternates_between_neighbours(port):
    """Hedgehog fabric issue 936."""
    world = f.running(cabled([("spine1", "leaf1"), ("spine2", "leaf1"), ("leaf1", "server1")], ["spine1", "spine2"]))
    world.lldp_runs = False
    before, real = f.writes(world), world.switches["leaf1"].database.tables[Db.APPL]["LLDP_ENTRY_TABLE"][port]
    other = {
        **real,
        "lldp_rem_chassis_id": "00:11:22:33:44:55",
        "lldp_rem_sys_desc": "NOS",
        "lldp_rem_sys_cap_enabled": "28",
    }
    for row in (other, real) * 6:
        lldp(world, "leaf1", port, row)
        world.clock.run(10)
    assert f.writes(world) == before and f.status(world).healthy


def test_a_new_switch_is_not_empty():
    """sonic-buildimage issue 7074."""
    world = f.world_of(two_tiers(1, 2))
    leaf, theirs = world.switches["leaf2"], {"asn": "64500", "name": "upstream"}
    leaf.saved["BGP_NEIGHBOR"]["192.0.2.1"] = theirs
    world.power_on()
    f.settle(world)
    assert f.verdict(f.record(world, "leaf2")) == ("held", "config-conflict")
    assert f.record(world, "leaf2").configuration.state == "conflict"
    assert "BGP_NEIGHBOR|192.0.2.1" in f.record(world, "leaf2").reason.message
    assert leaf.database.config["BGP_NEIGHBOR"] == leaf.saved["BGP_NEIGHBOR"] and leaf.bgp.asn == "65100"

    f.configure(world, "leaf2", "take_over = true")
    f.settle(world)
    assert f.record(world, "leaf2").state == "ready"
    assert leaf.database.config["BGP_NEIGHBOR"]["192.0.2.1"] == theirs
    assert not any("|10." in key for key in f.rows(world, "leaf2"))


def test_written_but_never_applied(world):
    """sonic-buildimage issue 4231."""
    world.switches["leaf1"].bgp.stop()
    world.clock.run(5)
    assert f.verdict(f.port(world, "spine1:0")) == ("waiting", "bgp-down")
    assert f.verdict(f.record(world, "spine1")) == ("degraded", "sessions-down")
    world.clock.run(60)
    assert f.verdict(f.record(world, "leaf1")) == ("degraded", "bgp-not-running")
    assert f.record(world, "leaf1").configuration.state == "applied"


def test_a_missing_prerequisite_of_bgpcfgd_is_put_back(world):
    metadata = world.switches["leaf1"].database.config["DEVICE_METADATA"]["localhost"]
    f.put(world, "leaf1", "DEVICE_METADATA|localhost", {key: value for key, value in metadata.items() if key != "type"})
    world.clock.run(1)
    assert world.switches["leaf1"].database.config["DEVICE_METADATA"]["localhost"] == metadata


def test_a_breakout_with_the_port_absent_midway(world):
    """sonic-buildimage pull 13022."""
    spine, untouched = world.switches["spine1"], f.port(world, "spine1:12").link
    parent = spine.saved["PORT"]["Ethernet8"]
    world.unplug(f.end("spine1:8"))
    f.put(world, "spine1", "PORT|Ethernet8", {**parent, "admin_status": "down"})
    for row_id in [key for key in f.rows(world, "spine1") if key.startswith("INTERFACE|Ethernet8")] + [
        "PORT|Ethernet8"
    ]:
        world.clock.run(0.1)
        f.put(world, "spine1", row_id, None)
    world.clock.run(20)
    assert not any("Ethernet8" in key for key in f.rows(world, "spine1"))

    world.lldp_runs = True
    for lane, number in zip(parent["lanes"].split(","), range(8, 12), strict=True):
        f.put(world, "spine1", f"PORT|Ethernet{number}", {"lanes": lane})
        f.rack(world, f"child{number}", f"spine1:{number}").power_on()
    f.settle(world)
    first = IPNetwork(f.record(world, "spine1").lease.subnet_v4).network
    assert [f.port(world, f"spine1:{n}").link.address_v4 for n in range(8, 12)] == [
        f"{first + offset}/30" for offset in (33, 37, 41, 45)
    ]
    assert f.port(world, "spine1:12").link == untouched


def test_a_restarted_switch_outranks_its_old_record(world):
    """memberlist issue 311."""
    mac, table = world.nodes["leaf4"].mac, f.known(world, "spine1").table
    old, leaf = replace(table.records[mac], version=100), world.switches["leaf4"]
    leaf.stop_agent()
    leaf.start_agent()
    f.settle(world)
    assert table.records[mac].version < 100
    session = next(n.session for n in f.known(world, "leaf1").neighbours)
    world.streams.send(session, PeerMessage(f.known(world, "leaf1").ledger.position, Update((old,), (), False)))
    world.clock.run(15)
    for name in world.switches:
        record = f.known(world, name).table.records[mac]
        assert (record.version > 100, record.boot, record.lease) == (True, f.record(world, "leaf4").boot, old.lease)
