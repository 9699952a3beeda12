"""The agent beside SONiC's slow daemons, its firewall and its maintenance commands."""

import pytest

from sonic_fabric_agent.core.api.requests import (
    ChangeSettings,
    Drain,
    ExcludePort,
    IncludePort,
    Pause,
    Pin,
    Unconfigure,
    Undrain,
)
from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.lab.sim.shapes import three_tiers, two_tiers
from sonic_fabric_agent.runtime.audit import CONFIRMING, SETTLING
from sonic_fabric_agent.sonic.db.interface import Db, Write
from sonic_fabric_agent.sonic.firewall import RULE, obstacle_in
from sonic_fabric_agent.sonic.old_acl import OLD_ROWS

from . import fabrics as f

DROP, OURS = "-A INPUT -j DROP", f"-A INPUT {RULE}"


@pytest.fixture
def world():
    return f.running(two_tiers(2, 2))


@pytest.fixture
def leaf(world):
    return world.switches["leaf1"]


def warnings(world):
    return [each.code for each in f.status(world).warnings]


def restart_agent(switch):
    switch.stop_agent()
    switch.start_agent()


def first_peer(switch):
    return next(iter(switch.peers_on("Ethernet0")))


def routes(switch):
    return set(switch.database.tables[Db.APPL]["ROUTE_TABLE"])


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_join_strands_no_factory_route_however_slow_intfmgrd_is(monkeypatch, interrupted):
    world = f.running(two_tiers(2, 2), off=["leaf2"])
    leaf = world.switches["leaf2"]
    leaf.release, release = None, leaf.release
    leaf.power_on()
    world.clock.run(3)
    assert "10.0.0.0/31" in routes(leaf)
    monkeypatch.setattr("sonic_fabric_agent.lab.sim.swss.LAG", 8)
    leaf.install(release)
    world.clock.run(4)
    assert leaf.bgp.asn == "65100" and "old routes" in f.record(world, "leaf2").reason.message
    if interrupted:
        restart_agent(leaf)
    f.settle(world)
    assert not any(route.startswith("10.0.") for route in routes(leaf))
    assert not leaf.database.config["INTERFACE"].keys() & {"Ethernet8", "Ethernet12"}


def test_stranded_routes_are_reported_and_hold_no_restart_up_for_ever(world, leaf, caplog):
    leaf.database.put(Db.APPL, "ROUTE_TABLE", "10.0.0.4/31", {"ifname": "Ethernet8", "nexthop": "0.0.0.0"})
    for theirs in ("VrfRed:10.9.0.0/24", "192.0.2.0/24"):
        leaf.database.put(Db.APPL, "ROUTE_TABLE", theirs, {"ifname": "Ethernet8", "nexthop": "0.0.0.0"})
    f.put(world, "leaf1", "STATIC_ROUTE|default|192.0.2.0/24", {"ifname": "Ethernet8"})
    restart_agent(leaf)
    world.clock.run(20)
    (warning,) = f.status(world).warnings
    assert warning.code == "stranded-routes" and ": 10.0.0.4/31;" in warning.message

    world.ask("leaf1", Pin("leaf1", loopback="100.127.0.77", force=True))
    assert "waiting in vain until the old routes have left" in caplog.text
    leaf.swss.start()
    world.clock.run(45)
    assert warnings(world) == []


@pytest.mark.parametrize(
    ("db", "table", "key"),
    [
        (Db.APPL, "VLAN_MEMBER_TABLE", "Vlan1000:Ethernet0"),
        (Db.STATE, "VLAN_MEMBER_TABLE", "Vlan1000|Ethernet0"),
        (Db.APPL, "LAG_MEMBER_TABLE", "PortChannel1:Ethernet0"),
        (Db.STATE, "LAG_MEMBER_TABLE", "PortChannel1|Ethernet0"),
    ],
)
@pytest.mark.parametrize("leaves", [True, False])
def test_a_port_gets_no_router_interface_while_it_is_still_a_member(db, table, key, leaves):
    world = f.running(two_tiers(2, 2), off=["leaf2"], settings={"leaf2": "take_over = true"})
    leaf = world.switches["leaf2"]
    members = {f"Vlan1000|{port}": {"tagging_mode": "untagged"} for port in leaf.saved["PORT"]}
    leaf.saved |= {"VLAN_MEMBER": members, "INTERFACE": {}, "BGP_NEIGHBOR": {}}
    leaf.power_on()
    leaf.database.put(db, table, key, {"state": "ok"})
    world.clock.run(10)
    restart_agent(leaf)
    world.clock.run(10)
    config = leaf.database.config
    assert not config["VLAN_MEMBER"] and "Ethernet4" in config["INTERFACE"] and "Ethernet0" not in config["INTERFACE"]
    assert f.record(world, "leaf2").reason.code == "sonic-at-work"
    if leaves:
        leaf.database.put(db, table, key, None)
    world.clock.run(1 if leaves else 60)
    assert "Ethernet0" in config["INTERFACE"]
    f.settle(world)


def test_a_router_interface_goes_last_and_after_its_neighbours(world, leaf):
    neighbours = leaf.database.tables[Db.APPL]["NEIGH_TABLE"]
    neighbours |= {f"Ethernet0:{peer}": {"family": "IPv6"} for peer in leaf.peers_on("Ethernet0") if ":" in peer}
    left, write = [], leaf.database.write

    def watched(db, writes):
        if Write("INTERFACE", "Ethernet0", None) in writes:
            left.append((dict(neighbours), [key for key in leaf.swss.unwithdrawn() if key.startswith("Ethernet0|")]))
        write(db, writes)

    leaf.database.write = watched
    world.ask("leaf1", ExcludePort("leaf1", "Ethernet0"))
    assert left == [({}, [])]
    world.ask("leaf1", IncludePort("leaf1", "Ethernet0"))
    f.settle(world)


@pytest.mark.parametrize("is_seen_by_intfmgrd", [False, True])
def test_neighbours_are_flushed_only_if_their_lost_addresses_have_left_the_kernel(world, leaf, is_seen_by_intfmgrd):
    before, neighbours = f.rows(world, "leaf1"), leaf.database.tables[Db.APPL]["NEIGH_TABLE"]
    neighbours |= {f"Ethernet0:{peer}": {"family": "IPv6"} for peer in leaf.peers_on("Ethernet0") if ":" in peer}
    flushed, leaf.swss.flush_neighbours = [], lambda port: flushed.append(port)  # so that they stay, as busy ones do
    leaf.database.config["INTERFACE"].clear()
    if is_seen_by_intfmgrd:
        leaf.swss.follow_soon()
    leaf.swss.follow_soon = lambda: None  # the simulated one compares whole tables, where intfmgrd follows events
    f.put(world, "leaf1", "ACL_TABLE|ANY", {"type": "L3"})  # any event makes the agent look
    world.clock.run(2)
    assert flushed == ["Ethernet0"] * is_seen_by_intfmgrd
    assert (f.rows(world, "leaf1").keys() >= before.keys()) != is_seen_by_intfmgrd


def test_no_address_is_deleted_while_bgp_is_away_and_cannot_withdraw_its_route(world, leaf):
    leaf.bgp.stop()
    world.clock.run(7)
    world.clock.after(5, leaf.bgp.restart)
    world.ask("leaf1", ExcludePort("leaf1", "Ethernet0", force=True))
    world.clock.run(1)
    assert {row["ifname"] for row in leaf.database.tables[Db.APPL]["ROUTE_TABLE"].values()} == {"Ethernet4"}


def test_unconfigure_unsets_the_asn_last_even_if_it_is_interrupted(world, leaf):
    subnet = f.record(world, "leaf1").lease.subnet_v4
    leaf.database.put(Db.APPL, "ROUTE_TABLE", subnet, {"blackhole": "true"})
    leaf.runtime.ask(Unconfigure("leaf1", force=True), lambda _: None)
    leaf.wake()
    world.clock.run(3)
    restart_agent(leaf)
    world.clock.run(3)
    assert list(f.rows(world, "leaf1")) == ["bgp_asn"] and f.rows(world, "leaf1")["bgp_asn"]
    leaf.database.put(Db.APPL, "ROUTE_TABLE", subnet, None)
    world.clock.run(1)
    assert f.rows(world, "leaf1") == {"bgp_asn": None} and leaf.swss.chain == []


def test_the_old_acl_goes_rule_first_and_the_port_stays_open(world, leaf):
    leaf.stop_agent()
    for table, key in OLD_ROWS:
        leaf.database.put(Db.CONFIG, table, key, {"type": "CTRLPLANE"})
    leaf.swss.chain = ["-A INPUT -s fe80::/10 -p tcp -m tcp --dport 17179 -j ACCEPT", DROP]
    leaf.start_agent()
    world.clock.run(20)
    config = leaf.database.config
    assert not config["ACL_RULE"] and config["ACL_TABLE"] and leaf.swss.chain[0] == OURS
    leaf.swss.chain = [DROP]  # caclmgrd has caught up at last
    world.clock.run(11)
    assert not config["ACL_TABLE"] and leaf.swss.chain == [OURS, DROP]


@pytest.mark.parametrize("chain", [[DROP], ["-A INPUT -s ::/0 -j REJECT", OURS], ["-A INPUT -j THEIRS", OURS]])
def test_the_rule_is_put_first_again_after_every_flush(world, leaf, chain):
    f.put(world, "leaf1", "ACL_TABLE|ANY", {"type": "CTRLPLANE"})
    for _ in range(8):
        leaf.swss.chain = list(chain)
        assert obstacle_in(leaf.swss.ip6tables("-S", "INPUT")) == chain[0]
        world.clock.run(5.5)
        assert leaf.swss.chain == [OURS, chain[0]]
    assert obstacle_in("-P INPUT DROP\n-A INPUT -i lo -j ACCEPT") == "-P INPUT DROP"


def test_each_layer_has_its_own_seed_again_after_each_start_of_swss():
    world = f.running(three_tiers(2, 1, 2, 2))

    def seeds():
        tables = {name: switch.database.tables[Db.APPL] for name, switch in world.switches.items()}
        return {(f.record(world, n).layer, t["SWITCH_TABLE"]["switch"]["ecmp_hash_seed"]) for n, t in tables.items()}

    assert seeds() == {(0, "25"), (1, "10"), (2, "0")}
    for switch in world.switches.values():
        switch.swss.start()
    assert len({seed for _, seed in seeds()}) == 1
    world.clock.run(1)
    assert seeds() == {(0, "25"), (1, "10"), (2, "0")}


@pytest.mark.parametrize("table", ["INTERFACE", "LOOPBACK_INTERFACE", "BGP_NEIGHBOR", "STATIC_ROUTE"])
def test_a_row_that_the_kernel_or_frr_has_lost_is_applied_again(world, leaf, table, caplog):
    before, starts, key = f.rows(world, "leaf1"), leaf.bgp.starts, max(leaf.database.config[table], key=len)
    leaf.lose(table, key)
    world.clock.run(35)
    assert (leaf.swss.lost, f.rows(world, "leaf1"), leaf.bgp.starts) == (set(), before, starts)
    assert f"Repaired {table}|{key}, which" in caplog.text and f.status(world).healthy


def test_one_that_stays_lost_is_named_and_retried_ever_more_rarely(world, leaf):
    peer, writes = first_peer(leaf), len(leaf.database.agent_writes)
    leaf.database.written, written = lambda write: None, leaf.database.written
    leaf.lose("BGP_NEIGHBOR", peer)
    world.clock.run(300)
    (problem,) = f.status(world).problems
    assert (problem.switch, problem.code) == ("leaf1", "not-in-effect") and f"BGP_NEIGHBOR|{peer}" in problem.message
    assert len(leaf.database.agent_writes) - writes <= 8
    written(Write("BGP_NEIGHBOR", peer, None))
    world.clock.run(45)
    assert f.status(world).healthy


def test_nothing_is_repaired_while_a_slow_daemon_is_catching_up(world, leaf, caplog):
    behind = [(table, key) for table in ("INTERFACE", "STATIC_ROUTE") for key in leaf.database.config[table]]
    behind = [row for row in behind if "/" in row[1]]
    leaf.swss.lost.update(behind)
    audit = leaf.runtime.reconciler.supervision.audit
    audit.unsettle(world.clock.now)
    world.clock.run(SETTLING)
    for row in behind:
        world.clock.run(CONFIRMING - 1)
        leaf.swss.lost.discard(row)
    world.clock.run(35)
    assert len(behind) > 4 and "Repaired" not in caplog.text


def test_a_paused_agent_repairs_no_loss(world, leaf):
    world.ask("leaf1", Pause("leaf1"))
    leaf.lose("BGP_NEIGHBOR", first_peer(leaf))
    world.clock.run(60)
    assert leaf.swss.lost


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("phase", [0.1, 0.4, 0.7])
def test_a_flush_and_refill_in_one_step_is_noticed_at_once(world, leaf, phase, saved):
    before = f.rows(world, "leaf1")
    if saved:
        leaf.save_config()
        del leaf.saved["STATIC_ROUTE"]
    world.clock.run(phase)
    leaf.database.config.clear()
    leaf.database.load(leaf.saved)
    world.clock.run(3)
    assert f.rows(world, "leaf1") == before


def shut(switch, peer, status="down"):
    row = switch.database.config["BGP_NEIGHBOR"][peer]
    switch.database.put(Db.CONFIG, "BGP_NEIGHBOR", peer, {**row, "admin_status": status})


@pytest.mark.parametrize("drained_before", [False, True])
def test_a_session_that_is_shut_by_hand_is_respected_and_reported(world, leaf, drained_before):
    if drained_before:
        world.ask("leaf1", Drain("leaf1", port="Ethernet0"))
        world.ask("leaf1", Undrain("leaf1", "Ethernet0"))
        f.settle(world)
    peer = first_peer(leaf)
    shut(leaf, peer)
    world.clock.run(5)
    leaf.save_config()
    leaf.reboot()
    world.clock.run(90)
    status = f.status(world, "spine2")
    assert leaf.database.config["BGP_NEIGHBOR"][peer]["admin_status"] == "down"
    assert status.healthy and [(each.switch, each.code) for each in status.warnings] == [("leaf1", "session-shut")]
    with pytest.raises(Refused, match="config bgp startup neighbor"):
        world.ask("leaf1", Undrain("spine1", "Ethernet0"))
    with pytest.raises(Refused, match="leaf1"):
        world.ask("leaf1", Drain("spine2"))
    shut(leaf, peer, "up")
    f.settle(world)
    assert warnings(world) == []


def test_shutting_every_session_is_an_outage(world, leaf):
    for peer in list(leaf.database.config["BGP_NEIGHBOR"]):
        shut(leaf, peer)
    world.clock.run(5)
    assert f.codes(world) == ["rack-cut-off"]


def test_a_dead_bgp_is_the_one_cause_and_is_asked_ever_more_rarely(world, leaf):
    asked, running_config = [], leaf.bgp.running_config
    leaf.bgp.running_config = lambda: asked.append(world.clock.now) or running_config()
    leaf.bgp.stop()
    world.clock.run(6)
    assert f.codes(world) == ["bgp-not-running", "rack-cut-off"]
    world.clock.run(600)
    assert sum(moment > world.clock.now - 300 for moment in asked) <= 21


def test_a_warm_restart_that_was_left_enabled_names_the_command(world, leaf):
    leaf.database.put(Db.STATE, "WARM_RESTART_ENABLE_TABLE", "system", {"enable": "true"})
    world.clock.run(1)
    assert "`config warm_restart disable`" in f.record(world, "leaf1").reason.message


def test_late_ipv6_is_announced_by_halves_and_leaves_the_whole_prefix_to_sonic(world, leaf):
    starts = leaf.bgp.starts
    for value in ("false", "true"):
        world.ask("leaf1", ChangeSettings({"ipv6": value}))
        assert world.settle() == []
    routes = {key[-3:]: row for key, row in leaf.database.config["STATIC_ROUTE"].items() if ":" in key}
    assert routes.keys() == {"/65"} and routes["/65"]["advertise"] == "true" and leaf.bgp.starts == starts


def test_a_restart_for_a_new_asn_waits_until_the_learnt_routes_have_left():
    world = f.running(two_tiers(2, 2))
    spine = world.switches["spine1"]
    old, peer = spine.bgp.asn, next(iter(spine.peers_on("Ethernet0")))
    spine.database.put(Db.APPL, "ROUTE_TABLE", "100.127.0.2/32", {"ifname": "Ethernet0", "nexthop": peer})
    spine.runtime.ask(Pin("spine1", asn=65101), lambda _: None)
    spine.wake()
    world.clock.run(6)
    assert (f.rows(world, "spine1")["bgp_asn"], spine.bgp.asn) == ("65101", old)
    spine.database.put(Db.APPL, "ROUTE_TABLE", "100.127.0.2/32", None)
    world.clock.run(3)
    assert spine.bgp.asn == "65101"


@pytest.mark.parametrize("status", ["up", "down"])
def test_sample_peers_are_still_cleared_after_config_bgp_has_been_run_on_them(status):
    world = f.world_of(two_tiers(1, 1))
    for row in world.switches["leaf1"].saved["BGP_NEIGHBOR"].values():
        row["admin_status"] = status
    world.power_on()
    f.settle(world)
    assert f.record(world, "leaf1").state == "ready" and not any("10.0.0." in key for key in f.rows(world, "leaf1"))
