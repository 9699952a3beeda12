import gc
import json
from collections import Counter
from dataclasses import replace

import pytest
from netaddr import IPNetwork

from sonic_fabric_agent.cabling.model import leaf_spine
from sonic_fabric_agent.config.keys import format_keys
from sonic_fabric_agent.core.api.views import GetSwitch
from sonic_fabric_agent.core.decision.cycle import Cycle
from sonic_fabric_agent.core.gossip.protocol import KEEPALIVE
from sonic_fabric_agent.core.model.addressing import ASN_BASE
from sonic_fabric_agent.core.model.errors import BadInput, Refused
from sonic_fabric_agent.core.model.messages import Update
from sonic_fabric_agent.lab.sim.shapes import cabled, three_tiers, two_tiers

from . import fabrics as f


def layers_and_offsets(world):
    """Each switch's layer, and each link address as an offset into the subnet of the switch that it lies in."""
    records = [f.record(world, name) for name in world.switches]
    subnets = {record.name: IPNetwork(record.lease.subnet_v4) for record in records}
    offsets = {}
    for name in world.switches:
        for key in world.switches[name].database.config["INTERFACE"]:
            if key.endswith("/30"):
                port, address = key.split("|")
                ip = IPNetwork(address).ip
                offsets[name, port] = next((owner, int(ip) - net.first) for owner, net in subnets.items() if ip in net)
    return {record.name: record.layer for record in records}, offsets


@pytest.mark.parametrize("seeds", [range(start, start + 25) for start in range(0, 200, 25)], ids=str)
def test_any_order_of_switches_gives_the_same_layers_and_offsets(seeds):
    topology = three_tiers(2, 1, 2, 2, spare_ports=0)
    tier = {name: ("top", "spine", "leaf").index(name[:-1]) for name in topology.nodes}
    offsets = {}
    for cable in topology.cables:
        offset = 4 * int(cable.a.port.removeprefix("Ethernet"))
        offsets[cable.a.node, cable.a.port] = cable.a.node, offset + 1
        offsets[cable.b.node, cable.b.port] = cable.a.node, offset + 2

    def never_a_false_top(switch):
        if switch.runtime and switch.runtime.agent:
            assert (switch.runtime.agent.record.layer == 0) <= switch.node.top_spine

    for seed in seeds:
        world = f.world_of(topology, seed)
        world.after_step = never_a_false_top
        world.power_on(spread=(0, 2, 12, 12)[seed % 4])
        world.clock.run(12 if seed % 4 > 1 else 2)
        f.settle(world)
        assert layers_and_offsets(world) == (tier, offsets), seed


def test_a_leaf_holds_the_rows_of_the_worked_example():
    world = f.world_of(leaf_spine(1, 1), settings={"spine1": '[fabric]\npool_v6 = "fd12:3456:789a::/48"\n'})
    world.streams.as_bytes = True
    world.power_on()
    f.settle(world)
    peer = {"asn": "4208323073", "name": "spine1", "admin_status": "up", "keepalive": "3", "holdtime": "10"}
    half = {"ifname": "Null0", "nexthop": "::", "advertise": "false"}
    assert f.rows(world, "leaf1") == {
        "bgp_asn": "4208323074",
        "LOOPBACK_INTERFACE|Loopback0": {},
        "LOOPBACK_INTERFACE|Loopback0|100.127.0.2/32": {},
        "LOOPBACK_INTERFACE|Loopback0|fd12:3456:789a:2::1/128": {},
        "INTERFACE|Ethernet0": {},
        "INTERFACE|Ethernet0|100.64.0.2/30": {},
        "INTERFACE|Ethernet0|fd12:3456:789a:1::1:2/126": {},
        "STATIC_ROUTE|default|100.64.2.0/23": {"blackhole": "true", "nexthop": "0.0.0.0"},
        "STATIC_ROUTE|fd12:3456:789a:2::/65": half,
        "STATIC_ROUTE|fd12:3456:789a:2:8000::/65": half,
        "BGP_NEIGHBOR|100.64.0.1": peer | {"local_addr": "100.64.0.2"},
        "BGP_NEIGHBOR|fd12:3456:789a:1::1:1": peer | {"local_addr": "fd12:3456:789a:1::1:2"},
    }


@pytest.mark.parametrize("seed", range(5))
def test_a_new_leaf_has_its_peers_when_it_restarts_bgp(seed):
    world = f.running(two_tiers(3, 2), seed, off=["leaf2"])
    leaf, leader = world.switches["leaf2"], world.switches[f.status(world).leader]
    leader.disk.full = True  # no lease until the handshakes are done
    leaf.power_on()
    world.clock.run(1)
    leader.disk.full = False
    peers_at_restart, restart = [], leaf.bgp.restart
    leaf.bgp.restart = lambda: peers_at_restart.append(len(leaf.database.config["BGP_NEIGHBOR"])) or restart()
    f.settle(world)
    assert peers_at_restart == [6]


def test_directions_roles_and_idle_ports():
    world = f.running(
        cabled([("top1", "spine1"), ("spine1", "leaf1"), ("leaf1", "server1"), ("top1", "leaf2")], ["top1"])
    )
    views = {name: f.view(world, name) for name in world.switches}
    assert {name: (view.layer, view.role) for name, view in views.items()} == {
        "top1": (0, "spine"),
        "spine1": (1, "spine"),
        "leaf1": (2, "leaf"),
        "leaf2": (1, "leaf"),
    }
    uplink, server, idle, _ = views["leaf1"].ports
    first = IPNetwork(views["leaf1"].subnet_v4).network
    assert (uplink.direction, uplink.peer.name, uplink.peer.port) == ("north", "spine1", "Ethernet4")
    assert (server.direction, server.peer.type, server.address_v4) == ("south", "server", f"{first + 17}/30")
    assert (idle.state, idle.direction, idle.address_v4) == ("idle", "south", f"{first + 33}/30")


def test_layers_go_to_any_depth():
    world = f.running(cabled([(f"s{i}", f"s{i + 1}") for i in range(6)], ["s0"]))
    assert [f.record(world, f"s{i}").layer for i in range(7)] == list(range(7))


def test_without_a_flagged_spine_nobody_has_a_layer_and_status_says_why():
    world = f.world_of(cabled([("spine1", "leaf1")], []))
    world.power_on()
    world.clock.run(300)
    view = f.view(world, "leaf1")
    assert (view.layer, view.role, view.asn, view.ports[0].direction) == (None, None, None, None)
    assert not f.status(world).healthy
    assert "no-top-spine" in {problem.code for problem in f.status(world).problems}
    assert f.rows(world, "leaf1")["bgp_asn"] == "65100"

    f.configure(world, "spine1", "top_spine = true\ntop_spine_count = 1")
    f.settle(world)
    assert f.status(world).healthy


@pytest.mark.parametrize(
    ("key", "own_code", "far_code"),
    [(format_keys([b"x" * 32]), "wrong-key", "key-mismatch"), (None, "no-key", "no-agent")],
)
def test_a_switch_without_the_key_gets_nothing_and_both_ends_say_why(key, own_code, far_code):
    world = f.running(two_tiers(2, 2), off=["leaf2"])
    stranger = world.switches["leaf2"]
    del stranger.disk.files["fabric.key"]
    if key:
        stranger.disk.files["fabric.key"] = key.encode()
    stranger.power_on()
    f.settle(world)
    assert f.verdict(f.record(world, "leaf2")) == ("held", own_code)
    assert f.verdict(f.port(world, "spine1:4")) == ("held", far_code)
    assert f.rows(world, "leaf2")["bgp_asn"] == "65100"
    assert len(f.known(world, "spine1").ledger.leases) == 3

    stranger.disk.files["fabric.key"] = format_keys([world.key]).encode()
    world.clock.run(3)
    f.settle(world)
    assert f.status(world).healthy


def test_a_silent_port_becomes_a_server_and_yields_to_a_handshake():
    world = f.running(two_tiers(2, 1))
    world.lldp_runs = False
    below = f.rack(world, "leaf9", "leaf1:8")
    below.power_on()
    below.stop_agent()
    world.clock.run(50)
    assert f.verdict(f.port(world, "leaf1:8")) == ("waiting", "silent-port")
    world.clock.run(15)
    server = f.port(world, "leaf1:8").link
    assert server.peer.type == "server"
    assert f"INTERFACE|Ethernet8|{server.address_v4}" in f.rows(world, "leaf1")

    world.lldp_runs = True
    world.touch(below)
    below.start_agent()
    f.settle(world)
    link = f.port(world, "leaf1:8").link
    assert (link.peer.type, link.peer.name, link.address_v4) == ("switch", "leaf9", server.address_v4)


def test_a_port_with_no_admin_status_is_raised_and_a_shut_one_is_not():
    world = f.world_of(two_tiers(2, 1))
    ports = world.switches["leaf1"].saved["PORT"]
    del ports["Ethernet0"]["admin_status"]
    ports["Ethernet8"]["admin_status"] = "down"
    world.power_on()
    f.settle(world)
    assert f.verdict(f.port(world, "leaf1:0")) == ("up", None)
    assert f.verdict(f.port(world, "leaf1:8")) == ("down", "port-shut")
    assert world.switches["leaf1"].database.config["PORT"]["Ethernet8"]["admin_status"] == "down"


def test_settings_seed_the_fabric_and_a_file_that_disagrees_gets_a_warning():
    seed = '[fabric]\npools_v4 = "10.8.0.0/16"\nloopback_pools = "10.8.0.0/24"\nipv6 = false\nshared_top_asn = true\n'
    world = f.running(two_tiers(2, 2), settings={"spine1": seed, "spine2": seed, "leaf2": "[fabric]\nipv6 = true\n"})
    leases = {name: f.record(world, name).lease for name in world.switches}
    assert leases["spine1"].asn == leases["spine2"].asn == ASN_BASE != leases["leaf1"].asn
    assert (leases["spine1"].loopback_v4, leases["spine1"].subnet_v4) == ("10.8.0.1", "10.8.1.0/26")
    assert not any(":" in key for key in f.rows(world, "leaf1"))
    assert [(w.switch, w.code) for w in f.status(world).warnings] == [("leaf2", "settings-differ")]


def test_an_ambiguous_name_lists_the_candidates():
    topology = two_tiers(1, 2)
    nodes = {name: replace(node, hostname="sonic") for name, node in topology.nodes.items()}
    world = f.running(replace(topology, nodes=nodes))
    with pytest.raises(BadInput) as error:
        world.ask("leaf1", GetSwitch("sonic"))
    assert all(node.mac in str(error.value) for node in nodes.values())
    assert world.ask("leaf1", GetSwitch("0200.0000.0000")).layer == 0
    with pytest.raises(Refused, match="No switch"):
        world.ask("leaf1", GetSwitch("nobody"))


def test_a_quiet_fabric_writes_nothing_and_gossips_only_keepalives():
    world = f.running(two_tiers(2, 3))
    world.clock.run(5)
    before = f.writes(world), [switch.disk.writes for switch in world.switches.values()], f.view(world, "leaf2")
    world.streams.delivered.clear()
    world.clock.run(300)
    assert set(world.streams.delivered) == {"Keepalive", "Packet"}  # the packets are Raft's heartbeats
    assert (f.writes(world), [switch.disk.writes for switch in world.switches.values()]) == before[:2]
    assert world.ask("leaf1", GetSwitch("leaf2")).configuration.last_check > before[2].configuration.last_check


def test_a_spine_with_many_streams_does_not_go_on_pulling_from_neighbours_that_agree(monkeypatch):
    monkeypatch.setattr("sonic_fabric_agent.core.gossip.protocol.PACE_PER_SWITCH", 1)
    monkeypatch.setattr("sonic_fabric_agent.core.gossip.protocol.MAX_PULLS", 1)
    world = f.running(two_tiers(2, 48))
    world.clock.run(KEEPALIVE)
    world.streams.delivered.clear()
    world.clock.run(KEEPALIVE)
    assert world.streams.delivered["Keepalive"] and not world.streams.delivered["Pull"]


def test_a_changed_record_does_not_cross_every_link():
    world = f.running(three_tiers(4, 2, 4, 6))
    deliveries = []
    world.streams.tap = lambda end, message: (
        deliveries.extend((end.node, record.name, record.version) for record in message.body.records)
        if isinstance(message.body, Update)
        else None
    )
    world.unplug(f.end("leaf1:0"))
    world.clock.run(5)
    f.plug(world, "leaf1:0", "spine1:16")
    world.clock.run(15)
    assert {node for node, name, _ in deliveries if name == "leaf1"} >= set(world.switches) - {"leaf1"}
    assert max(map(deliveries.count, set(deliveries))) <= 3


def test_a_lost_update_is_mended_by_the_keepalives_hash():
    world = f.running(two_tiers(1, 2))
    world.streams.impairment.loss = 1
    metadata = world.switches["leaf1"].database.config["DEVICE_METADATA"]["localhost"]
    f.put(world, "leaf1", "DEVICE_METADATA|localhost", {**metadata, "hostname": "renamed"})
    world.clock.run(3)
    world.streams.impairment.loss = 0
    table = f.known(world, "leaf2").table
    assert table.records[metadata["mac"]].name == "leaf1"
    world.clock.run(KEEPALIVE + 5)
    assert table.records[metadata["mac"]].name == "renamed"
    assert not [write for write in world.switches["spine1"].database.agent_writes[-2:] if write.fields is None]


def test_the_rows_equal_those_that_sonics_own_programs_accepted(public_data):
    observed = json.loads((public_data / "observed/leaf-rows.json").read_text())
    world = f.running(leaf_spine(1, 1), settings={"spine1": '[fabric]\npool_v6 = "fd12:3456:789a::/48"\n'})
    config = world.switches["leaf1"].database.config
    tables = "LOOPBACK_INTERFACE", "INTERFACE", "STATIC_ROUTE"
    ours, theirs = ({f"{t}|{key}": row for t in tables for key, row in each[t].items()} for each in (config, observed))
    assert f.in_every_release(ours) == f.in_every_release(theirs)
    assert {key: {**row, "name": "p"} for key, row in config["BGP_NEIGHBOR"].items()} == observed["BGP_NEIGHBOR"]


def test_a_cycle_is_freed_without_a_garbage_collection():
    """Each holds a graph of the whole fabric. Only one that has met an error may wait."""
    gc.collect()
    gc.disable()
    try:
        world = f.running(three_tiers(2, 2, 2, 2, servers=2))
        cycles = [each for each in gc.get_objects() if isinstance(each, Cycle)]
    finally:
        gc.enable()
    kept = Counter(cycle.boot for cycle in cycles)
    assert max(kept[agent.record.boot] for agent in world.agents().values()) <= 3


def test_every_switch_lists_the_fabric_in_the_same_order():
    agents = f.running(three_tiers(2, 2, 2, 2)).agents().values()
    assert len({tuple(agent.view.records()) for agent in agents}) == 1


@pytest.mark.parametrize("seed", range(4))
def test_a_row_that_the_agent_deleted_itself_is_not_called_repaired(seed):
    """A port that comes up late loses its factory row, and gets it back."""
    world = f.running(three_tiers(2, 2, 2, 2), seed)
    assert not any(switch.runtime.reconciler.repairs for switch in world.switches.values())
