from math import inf

import pytest

from sonic_fabric_agent.lab.sim.shapes import cabled, two_tiers
from sonic_fabric_agent.sonic.db.interface import Db

from . import fabrics as f


@pytest.fixture
def world():
    return f.running(cabled([("spine1", "leaf1"), ("spine2", "leaf1"), ("leaf1", "server1")], ["spine1", "spine2"]))


@pytest.fixture
def leaf(world):
    return world.switches["leaf1"]


def restart_redis(switch):
    switch.database.down = True
    switch.world.clock.run(3)
    switch.database.flush()
    switch.database.down = False
    switch.database.load(switch.saved)


def flush_and_load_without_events(switch):
    switch.database.flush()
    switch.database.config.update({table: dict(rows) for table, rows in switch.saved.items()})
    switch.database.loaded = True


@pytest.mark.parametrize(
    "harm", [lambda s: s.reboot(), lambda s: s.reload_config(), restart_redis, flush_and_load_without_events]
)
def test_a_switch_restores_itself_with_every_other_off(world, leaf, harm):
    before = f.rows(world, "leaf1")
    for name in ("spine1", "spine2"):
        world.switches[name].power_off()
    harm(leaf)
    world.clock.run(7)
    assert f.rows(world, "leaf1") == before
    assert leaf.bgp.asn == before["bgp_asn"]
    assert (f.record(world, "leaf1").layer, f.record(world, "leaf1").state) == (1, "ready")


@pytest.mark.parametrize(("missing_for", "restarts"), [(3, 0), (inf, 1)])
def test_bgp_is_restarted_if_zebra_goes_on_missing_the_loopbacks_address(world, leaf, missing_for, restarts):
    starts, until, running_config = leaf.bgp.starts, world.clock.now + missing_for, leaf.bgp.running_config

    def shown():
        missing = leaf.bgp.starts == starts and world.clock.now < until
        address = "" if missing else f"{f.record(world, 'leaf1').lease.loopback_v4}/32"
        return f"Loopback0       up      default         {address}\n{running_config()}"

    leaf.bgp.running_config = shown
    leaf.database.put(Db.CONFIG, "LOOPBACK_INTERFACE", "Loopback0", None)
    world.clock.run(120)
    assert (f.record(world, "leaf1").state, leaf.bgp.starts) == ("ready", starts + restarts)


def test_each_repair_is_logged_with_what_was_wrong_and_restarts_nothing(world, leaf, caplog):
    before, starts = f.rows(world, "leaf1"), leaf.bgp.starts
    peer = next(key for key in before if key.startswith("BGP_NEIGHBOR"))
    loopback = next(key for key in before if key.endswith("/32"))
    f.put(world, "leaf1", loopback, None)
    f.put(world, "leaf1", peer, {**before[peer], "asn": "65001"})
    leaf.database.agent_writes.clear()
    world.clock.run(3)
    assert f.rows(world, "leaf1") == before
    assert f"Repaired {loopback} was missing" in caplog.text
    assert f"Repaired {peer}: asn was '65001', not '{before[peer]['asn']}'" in caplog.text
    assert [write.fields is None for write in leaf.database.agent_writes if write.table == "BGP_NEIGHBOR"] == [
        True,
        False,
    ]
    assert leaf.bgp.starts == starts


@pytest.mark.parametrize(
    ("db", "table", "key", "row"),
    [
        (Db.STATE, "WARM_RESTART_ENABLE_TABLE", "system", {"enable": "true"}),
        (Db.STATE, "FAST_RESTART_ENABLE_TABLE", "system", {"enable": "true"}),
        (Db.CONFIG, "ZTP", "mode", {"profile": "active"}),
    ],
)
def test_it_waits_out_a_warm_or_fast_reboot_and_ztp(world, leaf, db, table, key, row):
    before = f.rows(world, "leaf1")
    leaf.reboot()
    leaf.database.put(db, table, key, row)
    world.clock.run(30)
    assert leaf.database.agent_writes == []
    assert f.verdict(f.record(world, "leaf1")) == ("waiting", "sonic-busy")
    leaf.database.put(db, table, key, None)
    f.settle(world)
    assert f.rows(world, "leaf1") == before


def test_it_waits_out_a_half_loaded_config_db(world, leaf):
    before = f.rows(world, "leaf1")
    leaf.database.flush()
    leaf.database.agent_writes.clear()
    for table in ("DEVICE_METADATA", "PORT"):
        for key, row in leaf.saved[table].items():
            leaf.database.put(Db.CONFIG, table, key, row)
    world.clock.run(30)
    assert leaf.database.agent_writes == []
    leaf.database.load(leaf.saved)
    f.settle(world)
    assert f.rows(world, "leaf1") == before


def test_after_config_save_a_reboot_needs_no_restart_and_stale_rows_are_replaced(world, leaf):
    leaf.save_config()
    world.unplug(f.end("leaf1:0"))
    f.plug(world, "leaf1:12", "spine1:4")
    f.plug(world, "leaf1:0", "spine2:4")
    f.settle(world)
    before = f.rows(world, "leaf1")
    leaf.reboot()
    starts = leaf.bgp.starts
    assert f.rows(world, "leaf1") != before
    f.settle(world)
    assert f.rows(world, "leaf1") == before
    assert leaf.bgp.starts == starts


def test_restarting_every_agent_changes_no_row(world):
    before = f.writes(world), [switch.bgp.starts for switch in world.switches.values()]
    for switch in world.switches.values():
        switch.stop_agent()
        switch.start_agent()
        world.clock.run(0.3)
    f.settle(world)
    assert (f.writes(world), [switch.bgp.starts for switch in world.switches.values()]) == before


def test_a_bgp_restart_that_does_not_help_is_repeated_ever_more_rarely():
    world = f.world_of(two_tiers(1, 1))
    bgp, attempts = world.switches["leaf1"].bgp, []
    world.power_on()
    world.clock.run(0.01)
    bgp.restart = lambda: attempts.append(world.clock.now)
    world.clock.run(400)
    assert f.verdict(f.record(world, "leaf1")) == ("waiting", "bgp-not-running")
    assert len(attempts) == 3


@pytest.mark.parametrize(
    ("row_id", "fields"),
    [
        ("VLAN_MEMBER|Vlan10|Ethernet4", {"tagging_mode": "untagged"}),
        ("PORTCHANNEL_MEMBER|PortChannel1|Ethernet4", {}),
        ("INTERFACE|Ethernet4", {"vrf_name": "VrfRed"}),
        ("INTERFACE|Ethernet4|192.0.2.1/24", {}),
        ("VLAN_INTERFACE|Vlan10|100.64.0.65/30", {}),
    ],
)
def test_an_operators_row_holds_only_the_port_in_its_way(row_id, fields):
    world = f.running(two_tiers(2, 2), off=["leaf2"], settings={"leaf2": "take_over = true"})
    assert f.record(world, "spine2").lease.subnet_v4 == "100.64.0.64/26"
    row_id = row_id.replace("100.64.0.65", "100.64.0.81")  # spine2's end of the link to leaf2
    table, key = row_id.split("|", 1)
    leaf = world.switches["leaf2"]
    leaf.saved.setdefault(table, {})[key] = fields
    leaf.power_on()
    f.settle(world)
    assert leaf.database.config[table][key] == fields
    assert f.verdict(f.port(world, "leaf2:4")) == ("held", "config-conflict")
    assert row_id in f.port(world, "leaf2:4").reason.message
    assert f.verdict(f.port(world, "spine2:4")) == ("held", "far-end-held")
    assert f.verdict(f.port(world, "leaf2:0")) == ("up", None)
    assert f.record(world, "leaf2").state == "ready"

    f.put(world, "leaf2", row_id, None)
    world.clock.run(1)
    f.settle(world)
    assert f.verdict(f.port(world, "leaf2:4")) == ("up", None)


def test_a_shut_port_stays_shut_and_keeps_its_rows(world, leaf):
    before = f.rows(world, "leaf1")
    f.put(world, "leaf1", "PORT|Ethernet0", {**leaf.saved["PORT"]["Ethernet0"], "admin_status": "down"})
    world.clock.run(60)
    assert f.verdict(f.port(world, "leaf1:0")) == ("down", "port-shut")
    assert leaf.database.config["PORT"]["Ethernet0"]["admin_status"] == "down"
    assert f.rows(world, "leaf1") == before


def test_split_frr_configuration_is_refused():
    field, value = "docker_routing_config_mode", "split-unified"
    world = f.world_of(two_tiers(1, 2))
    world.switches["leaf2"].saved["DEVICE_METADATA"]["localhost"][field] = value
    world.power_on()
    f.settle(world)
    assert f.verdict(f.record(world, "leaf2")) == ("held", "unsupported")
    assert field in f.record(world, "leaf2").reason.message
    assert f.writes(world)["leaf2"] == 0
