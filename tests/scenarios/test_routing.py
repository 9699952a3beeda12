"""Policies, BGP managers and BFD in the simulator. `tests/lab/test_policy.py` has the same on real FRR."""

from dataclasses import replace

import pytest

from sonic_fabric_agent.cabling.model import End
from sonic_fabric_agent.core.api import requests
from sonic_fabric_agent.core.api.requests import AddEdge
from sonic_fabric_agent.core.api.views import GetStatus
from sonic_fabric_agent.core.model.errors import Refused
from sonic_fabric_agent.core.model.site import PortRule, Send, ServerGroup, Site, SwitchRule
from sonic_fabric_agent.daemon.access import from_server_port
from sonic_fabric_agent.daemon.metrics import Metrics
from sonic_fabric_agent.lab.sim import switch as sim_switch
from sonic_fabric_agent.lab.sim.command_checks import CommandChecks
from sonic_fabric_agent.lab.sim.invariants import Broken
from sonic_fabric_agent.lab.sim.operator import ROUTER_ASN, SERVER_ASN, edge_of
from sonic_fabric_agent.lab.sim.releases import OWN, PREVIOUS
from sonic_fabric_agent.lab.sim.route_maps import RouteMaps
from sonic_fabric_agent.lab.sim.routing_checks import check_bfd, check_filters
from sonic_fabric_agent.lab.sim.shapes import cabled, two_tiers
from sonic_fabric_agent.lab.sim.traffic import OUTSIDE, cut_off
from sonic_fabric_agent.lab.sim.world import World
from sonic_fabric_agent.sonic.bgpcfgd import render
from sonic_fabric_agent.sonic.db.interface import Db

from . import fabrics as f

LEAVES, SPINES = ("leaf1", "leaf2"), ("spine1", "spine2")
SERVER_PORT, EDGE_PORT = "Ethernet8", "Ethernet12"
CLIENTS = {"server1", OUTSIDE}
both_managers = pytest.mark.parametrize("frrcfgd", [(), (*SPINES, *LEAVES)], ids=["bgpcfgd", "frrcfgd"])


def site(frrcfgd=(), release=OWN):
    """A server on both leaves, and a border on each."""
    cables = [(spine, leaf) for spine in SPINES for leaf in LEAVES] + [(leaf, "server1") for leaf in LEAVES]
    topology = cabled([*cables, ("leaf1", "router1"), ("leaf2", "router2")], SPINES)
    nodes = {name: replace(node, bgp="frrcfgd") if name in frrcfgd else node for name, node in topology.nodes.items()}
    world = World(replace(topology, nodes=nodes))
    for switch in world.switches.values():
        switch.release = release
    world.power_on()
    world.run_bgp("server1", SERVER_ASN)
    assert world.settle() == []
    change(world, server_asn=str(SERVER_ASN))
    for number, leaf in enumerate(LEAVES, 1):
        world.run_bgp(f"router{number}", ROUTER_ASN, gateway=True)
        world.ask(leaf, edge_of(leaf, EDGE_PORT))
    assert world.settle() == [] and not cut_off(world, CLIENTS)
    return world


def change(world, **values):
    return world.ask("spine1", requests.ChangeSettings(values))


def group(world, **fields):
    rule = SwitchRule("leaf*", ports=(PortRule(SERVER_PORT, group="k8s"),))
    world.ask(
        "spine1",
        requests.ApplySite(Site(server_groups=(ServerGroup("k8s", **fields),), switches=(rule,)), {}, force=True),
    )
    assert world.settle() == []


def takes(world, prefix, port=SERVER_PORT):
    peers = world.sessions(End("leaf1", port))
    (peer,) = (peer for peer in peers if peer == port or (":" in peer) == (":" in prefix))
    return world.switches["leaf1"].bgp.takes(peer, prefix, "65001")


def warnings(world):
    return {(each.code, each.switch): each.message for each in world.ask("spine1", GetStatus()).warnings}


def managers(world):
    return {"frrcfgd" if switch.bgp.frrcfgd else "bgpcfgd" for switch in world.switches.values()}


def watching(world, seconds):
    """The switches that were drained at one time, at each moment. Nobody may be cut off."""
    seen = set()
    for _ in range(4 * seconds):
        world.clock.run(0.25)
        assert not cut_off(world, CLIENTS, this_moment=True)
        seen.add(frozenset(name for name, switch in world.switches.items() if switch.is_shifted))
    return seen


@both_managers
@pytest.mark.parametrize("unnumbered", [False, True])
def test_a_group_takes_its_ranges_and_never_the_fabrics_whatever_is_declared(frrcfgd, unnumbered):
    world = site(frrcfgd)
    world.after_bgp = check_filters
    group(world, accept=("10.244.0.0/16 ge 24 le 26", "2001:db8::/32 le 64"), unnumbered=unnumbered)
    wanted = {"10.244.1.0/24": True, "10.244.1.0/27": False, "10.244.0.0/16": False, "2001:db8:1::/64": True}
    assert {prefix: takes(world, prefix) for prefix in wanted} == wanted

    group(world, accept=("0.0.0.0/0 le 32", "::/0 le 128"), unnumbered=unnumbered)
    world.ask("spine1", requests.Pin("spine2", loopback="10.9.9.9"))  # a lease outside the pools
    assert world.settle() == []
    subnet_v6 = world.agents()["spine2"].record.lease.subnet_v6
    assert takes(world, "10.9.9.8/32")
    assert not any(takes(world, prefix) for prefix in ("0.0.0.0/0", "::/0", "10.9.9.9/32", "100.99.0.0/24", subnet_v6))


@both_managers
def test_a_refused_route_has_a_reason_an_event_and_a_metric(frrcfgd):
    world = site(frrcfgd)
    world.announced["server1"] = ["0.0.0.0/0", "198.51.100.1/32"]
    world.clock.run(15)
    message = warnings(world)["routes-refused", "leaf1"]
    assert "server1:eth1 on leaf1:Ethernet8" in message and "1 in all: 0.0.0.0/0 is a default route" in message
    assert any(message in event.message for event in world.switches["leaf1"].runtime.events.latest(20))
    page = Metrics(world.switches["spine1"].runtime).page().decode()
    assert 'sonic_fabric_refused_routes{peer="server1",port="Ethernet8",switch="leaf1"} 1.0' in page


@both_managers
def test_a_server_with_the_wrong_asn_is_reported_in_frrs_words(frrcfgd):
    world = site(frrcfgd)
    world.run_bgp("server1", 65002)
    world.clock.run(15)
    assert "Bad Peer AS" in warnings(world)["server-bgp-down", "leaf2"]
    group(world, asn=None)
    assert "server1" not in str(warnings(world)) and world.sessions(End("leaf2", SERVER_PORT))


def test_sessions_are_back_within_five_seconds_of_frr():
    world = site()
    world.after_bgp = check_filters
    world.clock.run(60)
    world.switches["leaf1"].bgp.restart()
    world.clock.run(1 + 5)
    assert [len(world.sessions(End("leaf1", port))) for port in (SERVER_PORT, EDGE_PORT)] == [2, 1]


def test_the_check_of_filters_finds_a_row_that_opens_its_session():
    world = site()
    world.after_bgp = check_filters
    leaf = world.switches["leaf1"]
    leaf.stop_agent()
    for peer, row in list(leaf.database.config["BGP_NEIGHBOR"].items()):
        if render.is_closed(row):
            leaf.database.config["BGP_NEIGHBOR"][peer] = {**row, "asn": str(SERVER_ASN), "admin_status": "up"}
    leaf.bgp.restart()
    with pytest.raises(Broken, match="leaf1:Ethernet8 would take"):
        world.clock.run(2)


@both_managers
def test_a_drained_link_to_a_server_stays_down_through_a_restart(frrcfgd):
    world = site(frrcfgd)
    world.ask("leaf1", requests.Drain("", port=SERVER_PORT, wait=True))
    world.switches["leaf1"].bgp.restart()
    world.clock.run(20)
    assert not world.sessions(End("leaf1", SERVER_PORT)) and world.sessions(End("leaf1", EDGE_PORT))
    world.ask("leaf1", requests.Undrain("", SERVER_PORT))
    assert world.settle() == [] and world.sessions(End("leaf1", SERVER_PORT))


def test_finalize_lists_what_will_be_refused_and_resets_no_session():
    world = site(release=PREVIOUS)
    world.announced |= {"server1": ["0.0.0.0/0", "198.51.100.1/32"], "router2": ["100.127.0.1/32", "8.8.8.0/24"]}
    for switch in world.switches.values():
        switch.install(OWN)
    assert world.settle() == [] and takes(world, "0.0.0.0/0")
    world.switches["leaf1"].save_config()

    lines = world.ask("leaf1", requests.FinalizeUpgrade()).lines
    assert [line for line in lines if line.startswith("  ")] == [
        "  0.0.0.0/0 of server1:eth1 on leaf1:Ethernet8 is a default route.",
        "  0.0.0.0/0 of server1:eth2 on leaf2:Ethernet8 is a default route.",
        "  100.127.0.1/32 of an outside router on leaf2:Ethernet12 lies in the fabric's addresses.",
    ]
    world.after_bgp = lambda switch: world.sessions(End(switch.name, SERVER_PORT)) or pytest.fail("it was reset")
    world.clock.run(15)
    assert not takes(world, "0.0.0.0/0") and takes(world, "198.51.100.1/32")
    assert ("saved-unfiltered", "leaf1") in warnings(world)
    world.switches["leaf1"].save_config()
    world.clock.run(45)
    assert ("saved-unfiltered", "leaf1") not in warnings(world)


def test_a_fabric_is_converted_one_drained_switch_at_a_time_and_back():
    world = site(frrcfgd=("spine2",))
    world.after_bgp = check_filters
    for manager, converted in (("frrcfgd", ("spine1", *LEAVES)), ("bgpcfgd", (*SPINES, *LEAVES))):
        change(world, bgp_manager=manager, bfd="true")
        assert watching(world, 240) == {frozenset(), *(frozenset([name]) for name in converted)}
        assert managers(world) == {manager} and world.settle() == []
        check_bfd(world, is_on=True)
    assert not any(switch.database.config["ROUTE_MAP"] for switch in world.switches.values())


@pytest.mark.parametrize("twins", [SPINES, LEAVES])
def test_a_conversion_waits_for_the_routes_of_the_last_switch(twins):
    world = site(frrcfgd=twins)
    change(world, bgp_manager="bgpcfgd")
    for _ in range(400):
        world.clock.run(0.25)
        assert not cut_off(world, {*CLIENTS, *LEAVES} if twins is SPINES else CLIENTS, this_moment=True)
    assert managers(world) == {"bgpcfgd"}


@both_managers
@pytest.mark.parametrize("declared", [{}, {"accept": ("0.0.0.0/0 le 32", "::/0 le 128"), "send": Send.ALL}])
def test_a_preview_lists_the_net_change_of_rows_that_are_deleted_and_put_back(frrcfgd, declared):
    world = site(frrcfgd)
    checks, rule = CommandChecks(world), SwitchRule("leaf1", ports=(PortRule(SERVER_PORT, group="k8s"),))
    before = checks.rows()
    apply = requests.ApplySite(Site(server_groups=(ServerGroup("k8s", **declared),), switches=(rule,)), {}, force=True)
    lines = world.ask("spine1", apply).lines
    assert world.settle() == []
    after = checks.rows()
    assert {line[4:] for line in lines if line.startswith("  - ")} == {row for _, row in before.keys() - after.keys()}
    changed = {line.split()[1] for line in lines if line.startswith("  ~ ")}
    assert changed == {key[1] for key in before.keys() & after.keys() if before[key] != after[key]}


def test_a_switch_is_not_paused_while_it_is_drained_for_its_conversion():
    world = site(frrcfgd=(*SPINES, "leaf2"))
    change(world, bgp_manager="frrcfgd")
    while not world.switches["leaf1"].is_shifted:
        world.clock.run(0.5)
    world.ask("leaf2", requests.Pause("leaf1"))
    assert managers(world) == {"frrcfgd"} and not world.switches["leaf1"].is_shifted


def test_a_conversion_waits_while_a_server_depends_on_the_switch():
    world = site()
    world.ask("leaf2", requests.ShutPort("", SERVER_PORT))
    change(world, bgp_manager="frrcfgd")
    watching(world, 240)
    assert [name for name, switch in world.switches.items() if not switch.bgp.frrcfgd] == ["leaf1"]


@pytest.mark.parametrize(
    "command",
    [
        requests.Drain("leaf1", port="Ethernet4"),
        requests.Drain("spine2", port="Ethernet0"),
        requests.Unconfigure("spine2"),
        requests.ExcludePort("spine2", "Ethernet0"),
        requests.ExcludePort("leaf1", "Ethernet4"),
        requests.ShutPort("spine2", "Ethernet0"),
        requests.Remove("spine2"),
    ],
    ids=repr,
)
def test_a_conversion_does_not_wait_for_a_link_that_is_out_of_service(command):
    world = site(frrcfgd=(*SPINES, "leaf2"))
    world.ask("leaf1", command)
    change(world, bgp_manager="frrcfgd")
    while not world.switches["leaf1"].is_shifted:
        world.clock.run(0.5)
    world.clock.run(60)
    assert managers(world) == {"frrcfgd"} and not world.switches["leaf1"].is_shifted


@pytest.mark.parametrize("seconds", range(0, 30, 4))
def test_a_conversion_survives_a_reboot_at_any_moment(seconds):
    world = site(frrcfgd=(*SPINES, "leaf2"))
    world.after_bgp, leaf = check_filters, world.switches["leaf1"]
    leaf.save_config()
    change(world, bgp_manager="frrcfgd")
    while not leaf.is_shifted:
        world.clock.run(0.5)
    world.clock.run(seconds)
    leaf.reboot()
    assert world.settle() == [] and managers(world) == {"frrcfgd"}
    assert not leaf.is_shifted and world.sessions(End("leaf1", SERVER_PORT))


def test_bfd_comes_off_both_ends_when_one_goes_back_to_bgpcfgd():
    world = site(frrcfgd=(*SPINES, *LEAVES))
    assert any("gets BFD" in line for line in change(world, bfd="true").lines)
    assert world.settle() == []
    check_bfd(world, is_on=True)
    with pytest.raises(Broken):
        check_bfd(world, is_on=False)

    leaf = world.switches["leaf1"]
    leaf.saved = sim_switch.factory_config(replace(leaf.node, bgp=None))
    leaf.reboot()
    assert world.settle() == [] and ("no-bfd", "leaf1") in warnings(world)
    check_bfd(world, is_on=True)


def test_frrcfgd_is_refused_on_a_release_whose_models_reject_its_rows():
    world = site()
    leaf = world.switches["leaf2"]
    leaf.runtime.platform = replace(leaf.runtime.platform, sonic_version="202505.3-0abc12345")
    leaf.runtime.agent.wake()
    world.clock.run(3)
    with pytest.raises(Refused, match=r"202511 or later, since .*YANG.*: leaf2 \(202505"):
        change(world, bgp_manager="frrcfgd")


def test_a_filter_that_is_taken_out_of_frr_is_put_back():
    world = site()
    leaf = world.switches["leaf1"]
    peer = next(peer for peer in world.sessions(End("leaf1", SERVER_PORT)) if "." in peer)
    name = leaf.bgp.frr.neighbours[peer].inbound[4]
    leaf.bgp.configure([f"route-map {name} permit 5", "exit"])
    assert takes(world, "0.0.0.0/0")
    world.clock.run(15)
    assert not takes(world, "0.0.0.0/0")


def test_a_row_that_frrcfgd_missed_is_deleted_and_added():
    world = site(frrcfgd=LEAVES)
    leaf = world.switches["leaf1"]
    for key in [key for key in leaf.database.read(Db.CONFIG, ["BGP_NEIGHBOR"])["BGP_NEIGHBOR"] if "." in key]:
        leaf.lose("BGP_NEIGHBOR", key)
    assert world.settle() == []
    assert [len(world.sessions(End("leaf1", port))) for port in ("Ethernet0", SERVER_PORT, EDGE_PORT)] == [2, 2, 1]


def test_the_next_hops_of_an_unnumbered_session_are_brought_to_appl_db():
    world, flushed, mac = site(), [], "02:00:00:00:06:00"
    leaf = world.switches["leaf1"]

    def learn_anew(port):
        flushed.append(port)
        leaf.database.put(Db.APPL, "NEIGH_TABLE", f"{port}:fe80::1", {"neigh": mac})

    leaf.swss.flush_neighbours = learn_anew
    group(world, unnumbered=True)
    world.clock.run(30)
    assert flushed == [SERVER_PORT]
    assert leaf.database.tables[Db.APPL]["NEIGH_TABLE"][f"{SERVER_PORT}:169.254.0.1"] == {"neigh": mac}


def test_an_agent_that_restarts_beside_frrcfgd_reports_no_session_as_down():
    world = site(frrcfgd=LEAVES)
    leaf, seen = world.switches["leaf1"], []
    world.after_step = lambda switch: seen.extend(port.reason for port in world.agents()["leaf1"].record.ports)
    leaf.stop_agent()
    leaf.start_agent()
    world.clock.run(10)
    assert seen and not any(reason and "bgp-down" in reason.code for reason in seen)
    assert not any("BGP is not established" in event.message for event in leaf.runtime.events.latest(100))


@pytest.mark.parametrize(("factory", "manager"), [((), "frrcfgd"), (LEAVES, "bgpcfgd")])
def test_a_boot_with_the_other_manager_and_a_read_only_disk_restores_all_and_opens_nothing(factory, manager):
    world = site(factory)
    change(world, bgp_manager=manager)
    world.clock.run(240)
    world.after_bgp, leaf = check_filters, world.switches["leaf1"]
    leaf.disk.read_only = True
    leaf.reboot()
    world.clock.run(60)
    assert managers(world) == {manager}
    assert [len(world.sessions(End("leaf1", port))) for port in ("Ethernet0", SERVER_PORT, EDGE_PORT)] == [2, 2, 1]


@pytest.mark.parametrize("configured", [False, True])
def test_a_route_that_a_killed_zebra_left_does_not_outrank_frrcfgds_blackhole(configured):
    world = site(LEAVES)
    leaf, dropped = world.switches["leaf1"], []
    running_config, prefix = leaf.bgp.running_config, f.record(world, "leaf1").lease.subnet_v6

    def shown():
        route = f"S>* {prefix} [1/0] is directly connected, Loopback0, 00:00:13\n" * (not dropped)
        return running_config() + f"\n{route}" + f"ipv6 route {prefix} Loopback0\n" * configured

    leaf.bgp.running_config, leaf.bgp.configure = shown, dropped.extend
    world.clock.run(90)
    assert dropped == [f"ipv6 route {prefix} Loopback0", f"no ipv6 route {prefix} Loopback0"] * (not configured)


def test_a_lost_peer_is_made_whole_though_a_new_asn_has_brought_it_back():
    world = site(SPINES)
    spine = world.switches["spine1"]
    peer = next(iter(spine.peers_on("Ethernet0")))
    spine.lose("BGP_NEIGHBOR", f"default|{peer}")
    world.ask("spine2", requests.Pin("leaf1", asn=65077, force=True))
    assert world.settle() == [] and f"neighbor {peer} timers 3 10" in spine.bgp.frr.text()


def test_taking_bfd_off_every_path_at_once_needs_force():
    world = site(frrcfgd=(*SPINES, *LEAVES))
    change(world, bfd="true")
    assert world.settle() == []
    with pytest.raises(Refused, match="--force"):
        change(world, bfd="false")
    lines = world.ask("leaf1", requests.ChangeSettings({"bfd": "false"}, force=True)).lines
    assert any("resets its BGP sessions" in line for line in lines) and world.settle() == []
    check_bfd(world, is_on=False)


def test_bfd_stays_on_while_a_conversion_drains():
    world = site(frrcfgd=(*SPINES, *LEAVES))
    change(world, bfd="true")
    assert world.settle() == []
    change(world, bgp_manager="bgpcfgd")
    while not any(switch.is_shifted for switch in world.switches.values()):
        world.clock.run(0.5)
    world.clock.run(10)
    check_bfd(world, is_on=True)


def test_taking_bfd_off_all_of_a_servers_sessions_is_previewed_and_needs_force():
    world = site(frrcfgd=(*SPINES, *LEAVES))
    group(world, bfd=True)
    without = replace(world.agents()["spine1"].view.ledger.site, server_groups=(ServerGroup("k8s"),))
    with pytest.raises(Refused, match=r"server1.*--force"):
        world.ask("spine1", requests.ApplySite(without, {}))
    lines = world.ask("spine1", requests.ApplySite(without, {}, force=True)).lines
    assert sum("loses BFD" in line for line in lines) == 2 and world.settle() == []


def test_frrcfgd_alone_takes_away_the_filters_that_it_gave():
    world = site(LEAVES)
    leaf, given = world.switches["leaf1"], []
    leaf.bgp.configure = given.extend
    world.ask("leaf1", requests.Unconfigure("", force=True))
    world.clock.run(90)
    assert not given and "fabric-agent" not in leaf.bgp.frr.text()


def test_an_edge_hears_nothing_while_frrcfgd_has_lost_its_lists_and_they_come_back():
    world = site(LEAVES)
    leaf = world.switches["leaf1"]
    whole, (edge,) = leaf.bgp.frr.text(), world.sessions(End("leaf1", EDGE_PORT))
    outbound = leaf.database.config["BGP_NEIGHBOR_AF"][f"default|{edge}|ipv4_unicast"]["route_map_out@"]

    def is_sent():
        return RouteMaps(leaf.bgp.frr.statements).permits(outbound, "198.18.0.0/24", "64497")

    assert is_sent()
    leaf.bgp.configure(["no bgp as-path access-list", "no bgp community-list"])
    assert not is_sent()
    world.clock.run(70)
    assert leaf.bgp.frr.text() == whole


@pytest.mark.parametrize("start", ["match ip address", "match as-path", "match community", "set community", "call"])
def test_a_line_that_a_clause_has_lost_under_frrcfgd_comes_back(start):
    world = site(LEAVES)
    leaf = world.switches["leaf1"]
    whole = leaf.bgp.frr.text()
    context, line = next(each for each in leaf.bgp.frr.statements if each.line.startswith(start))
    leaf.bgp.configure([*context, f"no {line}"])
    assert leaf.bgp.frr.text() != whole
    world.clock.run(60)
    assert leaf.bgp.frr.text() == whole


def test_an_edge_router_goes_by_its_declared_address_and_its_name_everywhere():
    world = f.running(two_tiers(1, 2))
    router = f.edge(world, "leaf1:4")
    world.announced[router] = ["100.64.0.0/24"]
    world.clock.run(15)
    view = f.known(world, "spine1")
    assert [from_server_port(view, address, None) for address in ("192.0.2.6", "192.0.2.2")] == [True, False]
    assert f'refused_routes{{peer="{router}"' in Metrics(world.switches["spine1"].runtime).page().decode()
    again = AddEdge("", "Ethernet4", "192.0.2.1/29", "192.0.2.5", 64496, dry_run=True, force=True)
    assert "anything but the fabric's own routes" in str(world.ask("leaf1", again).lines)
