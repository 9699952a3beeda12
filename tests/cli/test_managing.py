import json

import pytest

from sonic_fabric_agent.core.model.addressing import ASN_BASE
from sonic_fabric_agent.lab.sim.shapes import cabled, three_tiers, two_tiers
from tests.scenarios import fabrics as f

EDGE = '[[edge]]\nport = "Ethernet8"\naddress = "{}"\npeer = "{}"\nasn = 64500\n'


@pytest.fixture
def world(fabricctl):
    fabricctl.world = f.running(two_tiers(2, 3), off=["leaf3"])
    return fabricctl.world


def test_pause_needs_no_quorum_and_stops_repairs_until_resume(world, fabricctl):
    before = f.rows(world, "leaf2")
    route = next(key for key in before if key.startswith("STATIC_ROUTE"))
    for name in ("spine1", "leaf1"):
        world.switches[name].power_off()
    fabricctl.on = "spine2"
    world.clock.run(5)
    fabricctl("pause", "leaf2", "--yes")
    f.put(world, "leaf2", route, None)
    world.clock.run(30)
    assert route not in f.rows(world, "leaf2") and not f.view(world, "leaf2").configuration.managed
    assert fabricctl("diff", "leaf2").out == f"+ {route} blackhole=true nexthop=0.0.0.0\n"
    assert f"+ {route}" in fabricctl("resume", "leaf2", "--yes").out
    assert f.rows(world, "leaf2") == before and fabricctl("diff", "leaf2").out == "No row would change.\n"


def test_an_existing_switch_is_observed_pinned_taken_on_and_given_back(world, fabricctl):
    leaf, theirs = world.switches["leaf3"], {"asn": "64500"}
    leaf.saved["DEVICE_METADATA"]["localhost"]["bgp_asn"] = "64999"
    leaf.saved["LOOPBACK_INTERFACE"] = {"Loopback0": {}, "Loopback0|192.0.2.9/32": {}, "Loopback7": {}}
    leaf.saved["BGP_NEIGHBOR"]["198.51.100.1"] = theirs
    leaf.disk.files["agent.toml"] = b"paused = true # for now"
    leaf.power_on()
    f.settle(world)
    assert leaf.database.agent_writes == []
    diff = json.loads(fabricctl("diff", "leaf3", "-o", "json").out)
    assert diff["conflicts"] and sum(c["action"] == "remove" and "BGP_N" in c["row"] for c in diff["changes"]) == 4

    fabricctl("pin", "leaf3", "--loopback", "192.0.2.9", "--asn", "64999", "--subnet", "198.18.0.0/24", "--yes")
    starts = leaf.bgp.starts
    fabricctl("resume", "leaf3", "--yes")
    f.settle(world)
    assert (f.record(world, "leaf3").state, leaf.bgp.asn) == ("ready", "64999")
    assert leaf.bgp.starts <= starts + 1 and b"# for now" in leaf.disk.files["agent.toml"]
    assert "pinned" in fabricctl("explain", "leaf3").out

    fabricctl("unconfigure", "leaf3", "--yes")
    assert f.rows(world, "leaf3") == {
        "BGP_NEIGHBOR|198.51.100.1": theirs,
        "LOOPBACK_INTERFACE|Loopback7": {},
        "bgp_asn": None,
    }
    assert f.verdict(f.record(world, "leaf3")) == ("held", "unconfigured")


@pytest.mark.parametrize(
    ("option", "value", "status", "words"),
    [
        ("--loopback", "100.127.0.1", 1, "belongs to spine1"),
        ("--loopback", "100.64.0.5", 1, "overlaps"),
        ("--subnet", "100.64.0.0/16", 1, "overlaps"),
        ("--asn", "4208323073", 1, "belongs to spine1"),
        ("--subnet", "10.0.0.0/30", 1, "need a /26"),
        ("--subnet", "10.0.0.1/24", 2, "host bits"),
        ("--loopback", "127.0.0.1", 2, "cannot be routed"),
    ],
)
def test_a_pin_is_refused_on_a_clash(world, fabricctl, option, value, status, words):
    before = f.record(world, "leaf2").lease
    assert words in fabricctl("pin", "leaf2", option, value, "--yes", status=status).err
    assert f.known(world, "spine1").ledger.leases[before.chassis_id] == before


def test_a_paused_switch_that_uses_its_lease_is_not_pinned(world, fabricctl):
    fabricctl("pause", "leaf2", "--yes")
    f.settle(world)
    assert "Resume it first" in fabricctl("pin", "leaf2", "--loopback", "192.0.2.9", "--yes", status=1).err


def test_a_pool_added_to_a_full_fabric_lets_the_waiting_switch_in(fabricctl):
    world = fabricctl.world = f.running(two_tiers(1, 2, 0), settings={"spine1": '[fabric]\npools_v4 = "10.0.0.0/27"'})
    assert f.verdict(f.record(world, "leaf1")) == ("held", "pool-exhausted")
    assert "overlap" in fabricctl("settings", "add-pool", "10.0.0.0/8", "--yes", status=2).err
    fabricctl("settings", "add-pool", "10.9.0.0/24", "--yes")
    f.settle(world)
    assert f.record(world, "leaf1").lease.subnet_v4.startswith("10.9.0.")
    assert json.loads(fabricctl("settings", "-o", "json").out)["pools_v4"] == ["10.0.0.0/27", "10.9.0.0/24"]


@pytest.mark.parametrize("pair", ["bgp_keepalive=9", "ipv6=perhaps", "colour=red", "ipv6"])
def test_a_bad_setting_is_bad_input(world, fabricctl, pair):
    assert pair.split("=")[0][:4] in fabricctl("settings", "set", pair, "--yes", status=2).err


@pytest.mark.parametrize("pairs", [["shared_top_asn=true"], ["bgp_keepalive=1", "bgp_holdtime=3"]])
def test_a_change_that_resets_bgp_rolls_and_no_switch_loses_all_its_uplinks(fabricctl, pairs):
    world = fabricctl.world = f.running(three_tiers(2, 1, 2, 2))
    resets = []

    def note_resets(switch):
        deleted = {w.key for w in switch.database.agent_writes if w.table == "BGP_NEIGHBOR" and w.fields is None}
        switch.database.agent_writes.clear()
        if not switch.node.top_spine:
            uplinks = [port for port in ("Ethernet0", "Ethernet4") if deleted & set(switch.peers_on(port))]
            resets.extend((switch.name, world.clock.now) for _ in uplinks)

    for switch in world.switches.values():
        switch.database.agent_writes.clear()
    world.after_step = note_resets
    assert "one switch at a time" in fabricctl("settings", "set", *pairs, "--yes").out
    world.clock.run(1)
    assert "rolling" in {warning.code for warning in f.status(world).warnings}
    world.clock.run(150)
    assert f.status(world).healthy and not f.status(world).warnings
    for name in {name for name, _ in resets}:
        first, second = (moment for who, moment in resets if who == name)
        assert second - first > 15
    peers = [row for name in world.switches for key, row in f.rows(world, name).items() if key.startswith("BGP_N")]
    if len(pairs) == 1:
        assert len(resets) == 4 and world.switches["top1"].bgp.asn == world.switches["top2"].bgp.asn == str(ASN_BASE)
    else:
        assert len(resets) == 8 and {(row["keepalive"], row["holdtime"]) for row in peers} == {("1", "3")}


def test_a_roll_waits_while_it_would_take_a_racks_last_path(world, fabricctl):
    world.unplug(f.end("leaf2:0"))
    world.clock.run(1)
    fabricctl("settings", "set", "shared_top_asn=true", "--yes")
    world.clock.run(120)
    assert world.switches["spine1"].bgp.asn == str(ASN_BASE) != world.switches["spine2"].bgp.asn
    f.plug(world, "leaf2:0", "spine1:4")
    world.clock.run(30)
    assert world.switches["spine2"].bgp.asn == str(ASN_BASE)


def test_ipv6_goes_off_and_on_with_no_restart_and_no_ipv4_session_touched(world, fabricctl):
    before, starts = f.rows(world, "leaf1"), [switch.bgp.starts for switch in world.switches.values()]
    writes = world.switches["leaf1"].database.agent_writes
    writes.clear()
    fabricctl("settings", "set", "ipv6=false", "--yes")
    f.settle(world)
    assert f.rows(world, "leaf1") == {key: row for key, row in before.items() if ":" not in key}
    fabricctl("settings", "set", "ipv6=true", "--yes")
    f.settle(world)
    announced = {key: row | {"advertise": "true"} for key, row in before.items() if key.endswith("/65")}
    assert len(announced) == 2 and f.rows(world, "leaf1") == before | announced
    assert [switch.bgp.starts for switch in world.switches.values()] == starts
    assert not any("." in write.key for write in writes)


def test_servers_are_peered_with_only_under_a_server_asn(fabricctl):
    world = fabricctl.world = f.running(cabled([("spine1", "leaf1"), ("leaf1", "server1")], ["spine1"]))

    def server_peers():
        return [row["asn"] for row in world.switches["leaf1"].peers_on("Ethernet4").values()]

    assert server_peers() == []
    assert "leased to spine1" in fabricctl("settings", "set", "server_asn=4208323073", "--yes", status=1).err
    fabricctl("settings", "set", "server_asn=65001", "--yes")
    f.settle(world)
    assert server_peers() == ["65001", "65001"] and f.status(world).healthy  # though the server runs no BGP
    fabricctl("settings", "set", "server_asn=none", "--yes")
    f.settle(world)
    assert server_peers() == []


def test_edges_are_declared_changed_and_removed_from_any_switch(world, fabricctl):
    files = world.switches["leaf2"].disk.files

    def add(port, address, peer, asn="64496", how="--yes", status=0):
        options = "--address", address, "--peer", peer, "--asn", asn, how
        return fabricctl("edge", "add", "leaf2", port, *options, status=status)

    def peers():
        return {peer for peer, each in world.switches["leaf2"].bgp.frr.neighbours.items() if each.asn == "64496"}

    f.configure(world, "leaf2", "# rack 7\n[fabric]\nipv6 = true\n")
    assert "+ BGP_NEIGHBOR|192.0.2.2 " in add("Ethernet8", "192.0.2.1/29", "192.0.2.2", how="--dry-run").out
    assert peers() == set()
    add("Ethernet8", "192.0.2.1/29", "192.0.2.2")
    add("ethernet8", "2001:DB8::1/64", "2001:db8::6")
    add("Ethernet8", "192.0.2.1/29", "192.0.2.6", "AS64496")
    assert "not on this link" in add("Ethernet12", "192.0.2.9/30", "192.0.2.6", status=2).err
    assert "clashes" in add("Ethernet12", "192.0.2.2/30", "192.0.2.1", status=2).err
    assert "with its length" in add("Ethernet12", "192.0.2.9", "192.0.2.10", status=2).err
    assert "in the fabric's pool" in add("Ethernet12", "100.64.9.1/30", "100.64.9.2", status=2).err
    assert "whole number" in add("Ethernet12", "192.0.2.9/30", "192.0.2.10", "0", status=2).err
    assert "has a link to spine1" in add("Ethernet0", "192.0.2.9/30", "192.0.2.10", status=1).err
    assert "not an edge port" in fabricctl("edge", "remove", "leaf2:Ethernet12", "--yes", status=1).err
    assert peers() == {"2001:db8::6", "192.0.2.6"}
    fabricctl("edge", "remove", "leaf2:Ethernet8", "--yes")
    assert peers() == set()
    assert files["agent.toml"].startswith(b"# rack 7") and b"edge" not in files["agent.toml"]
    assert "Make leaf2:Ethernet8 an ordinary port" in fabricctl("events").out


def test_only_a_declared_edge_is_peered_with(world, fabricctl):
    f.rack(world, "router", "leaf1:8", server=True)
    f.settle(world)
    assert world.switches["leaf1"].peers_on("Ethernet8") == {}
    f.configure(world, "leaf1", EDGE.format("192.0.2.1/29", "192.0.2.6") + EDGE.format("2001:DB8::1/64", "2001:db8::9"))
    peers = world.switches["leaf1"].peers_on("Ethernet8")
    assert {key: (row["local_addr"], row["asn"]) for key, row in peers.items()} == {
        "192.0.2.6": ("192.0.2.1", "64500"),
        "2001:db8::9": ("2001:db8::1", "64500"),
    }
    assert f.view(world, "leaf1").role == "edge-leaf"
    assert f.verdict(f.port(world, "leaf1:8")) == ("waiting", "bgp-down")

    f.configure(world, "leaf1", EDGE.format("100.64.9.1/30", "100.64.9.2"))
    assert f.verdict(f.port(world, "leaf1:8")) == ("held", "edge-in-pool")
    assert not any("Ethernet8|" in key for key in f.rows(world, "leaf1"))


def test_explain_says_where_an_address_came_from(world, fabricctl):
    text = fabricctl("explain", "leaf2", "Ethernet0").out
    assert "100.64.0.18/30" in text and "spine1 is the upper end" in text and "100.64.0.0/25 + 4 x slot 4" in text
    steps = json.loads(fabricctl("explain", "leaf2", "-o", "json").out)["steps"]
    assert [step["step"] for step in steps if step["done"]] == [
        *(
            "identity",
            "declarations",
            "ports",
            "port settings",
            "peers",
            "layer",
            "lease",
            "bgp manager",
            "port addresses",
            "probes",
            "policies",
            "other addresses",
            "ASN",
            "IPv6",
            "BGP",
            "ready",
        )
    ]


def test_commands_are_recorded_with_who_asked_and_outlast_a_reboot(world, fabricctl, monkeypatch):
    monkeypatch.setenv("SUDO_USER", "noc\x1b")
    fabricctl("drain", "spine1", "--dry-run")
    fabricctl("pause", "leaf2", "--yes")
    world.clock.run(1)
    world.switches["leaf1"].reboot()
    world.unplug(f.end("spine2:4"))
    f.settle(world)
    fabricctl.on = "spine1"
    events = json.loads(fabricctl("events", "-n", "500", "-o", "json").out)["events"]
    (command,) = [event for event in events if event["by"]]
    assert command["by"].startswith("noc?@") and command["message"].startswith("Pause leaf2")
    assert {
        event["switch"]
        for event in events
        if "spine2:Ethernet4" in event["message"] and "[link-down]" in event["message"]
    } == {"spine2", "leaf2"}


def test_follow_prints_each_new_event_once(world, fabricctl, monkeypatch):
    happenings = [lambda: None, lambda: world.unplug(f.end("spine2:4")), lambda: None]

    def sleep(seconds):
        if not happenings:
            raise KeyboardInterrupt
        happenings.pop(0)()
        world.clock.run(seconds)

    monkeypatch.setattr("sonic_fabric_agent.cli.commands.diagnostics.sleep", sleep)
    lines = fabricctl("events", "--follow", "-n", "1", status=1).out.splitlines()
    assert len(lines) == len(set(lines)) and sum("[link-down]" in line for line in lines[1:]) == 2


def test_an_operators_files_as_a_mail_may_have_changed_them(fabricctl, tmp_path, monkeypatch):
    fabricctl.world = f.running(two_tiers(2, 2))
    monkeypatch.chdir(tmp_path)
    made = fabricctl("operator", "new", "alice").out
    assert (tmp_path / "alice.key").stat().st_mode & 0o077 == 0
    assert "only copy" in fabricctl("operator", "new", "alice", status=1).err
    assert "cannot name an operator" in fabricctl("operator", "new", "../a b", status=2).err
    text = (tmp_path / "alice.crt").read_text()
    (tmp_path / "mail.txt").write_text("Here it is:\r\n" + text.replace("\n", " \r\n  "), encoding="utf-16")
    fabricctl("operator", "add", "mail.txt", "--role", "Admin", "--yes")
    (listed,) = json.loads(fabricctl("operator", "list", "-o", "json").out)["operators"]
    assert (listed["name"], listed["role"]) == ("alice", "admin") and listed["fingerprint"] in made
    assert "There is no alice.ca" in fabricctl("--host", "::1", "--credential", "alice.key", "status", status=2).err
    assert "no whole private key" in fabricctl("--host", "::1", "--credential", "alice.crt", "status", status=2).err
    assert "There are: alice" in fabricctl("operator", "remove", "bob", "--yes", status=1).err
