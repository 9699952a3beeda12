"""`export` and `apply`, and how the site follows the other commands, judged by the switches' rows and disks."""

import csv
import json
import tomllib

import pytest
import yaml

from sonic_fabric_agent.lab.sim.shapes import cabled, two_tiers
from sonic_fabric_agent.sonic.db.interface import Db
from tests.scenarios import fabrics as f

EDGE = "{role: edge, peers: [{address: 192.0.2.1/29, peer: 192.0.2.6, asn: 64496}]}"
LEAF2 = f"switches:\n  leaf2:\n    ports:\n      Ethernet8: {{role: excluded}}\n      Ethernet12: {EDGE}\n"
EDGE_TOML = 'exclude_ports = ["Ethernet8"]\n# mine\n[[edge]]\nport = "Ethernet12"\naddress = "192.0.2.1/29"\n'
EDGE_TOML += 'peer = "192.0.2.6"\nasn = 64496\n'
EDGE_ROWS = {"Ethernet8": [], "Ethernet12": ["192.0.2.1/29"]}


@pytest.fixture
def world(fabricctl):
    world = fabricctl.world = f.running(
        two_tiers(2, 2, 3), settings=dict.fromkeys(("spine1", "spine2"), f.SERVERS_PEER)
    )
    f.rack(world, "server1", "leaf2:8", server=True)
    f.rack(world, "router1", "leaf2:12", server=True)
    world.run_bgp("router1", 64496, gateway=True)
    f.settle(world)
    return world


@pytest.fixture
def apply(fabricctl, tmp_path):
    def run(text, *options, status=0):
        (path := tmp_path / "site.yaml").write_text(text if "version:" in text else f"version: 1\n{text}")
        done = fabricctl("apply", path, *(options or ["--yes"]), status=status)
        return done.out + done.err

    return run


def addresses(world, name, ports=tuple(EDGE_ROWS)):
    keys = world.switches[name].database.config["INTERFACE"]
    return {port: [key.partition("|")[2] for key in keys if key.startswith(f"{port}|")] for port in ports}


def toml(world, name):
    return tomllib.loads(world.switches[name].disk.files.get("agent.toml", b"").decode())


def warnings(world, name="leaf1"):
    return {(each.switch, each.code) for each in f.status(world, name).warnings}


def ever_addressed(switch, port):
    return [w.key for w in switch.database.agent_writes if w.key.startswith(f"{port}|") and w.fields is not None]


def swap_leaf2(world, hostname):
    world.switches["leaf2"].power_off()
    for port in world.cabled_ports("leaf2"):
        world.unplug(f.End("leaf2", port))
    new = f.rack(world, "new", "spine1:4", "spine2:4", "server1:eth1", "router1:eth1", ports=5)
    new.saved["DEVICE_METADATA"]["localhost"]["hostname"] = hostname
    return new


def test_an_apply_is_previewed_by_rows_and_links_and_every_switch_reports_its_revision(world, fabricctl, apply):
    before = f.all_rows(world)
    assert "leaf2:Ethernet8 is declared as {role: excluded}" in apply(LEAF2, "--check", status=1)
    said = apply(LEAF2, "--dry-run")
    assert "+ INTERFACE|Ethernet12|192.0.2.1/29" in said and "+ BGP_NEIGHBOR|192.0.2.6" in said
    assert "leaf2:Ethernet8 to server1:eth1 loses" in said and "This cuts off" in said
    assert f.all_rows(world) == before
    assert apply(LEAF2).endswith("Done.\n")
    assert addresses(world, "leaf2") == EDGE_ROWS
    assert {each["site_revision"] for each in json.loads(fabricctl("switches", "-o", "json").out)["switches"]} == {1}
    apply(LEAF2, "--check")
    assert "already" in apply(LEAF2)
    apply("")
    f.settle(world)
    assert f.all_rows(world) == before


def test_applying_an_export_changes_nothing(world, fabricctl, apply):
    for declared in ("", LEAF2 + "dhcp: {}\nserver_groups: {k8s: {accept: [10.244.0.0/16 le 26]}}\n"):
        apply(declared)
        f.settle(world)
        exported, before = fabricctl("export").out, (f.writes(world), f.known(world, "leaf1").ledger.position)
        apply(exported, "--check")
        assert "already" in apply(exported)
        assert (f.writes(world), f.known(world, "leaf1").ledger.position) == before
        assert fabricctl("export").out == exported
    assert yaml.safe_load(exported)["server_groups"] == {"k8s": {"asn": "external", "accept": ["10.244.0.0/16 le 26"]}}


def test_an_export_has_the_roles_of_agent_toml_and_applying_it_moves_them_without_a_write(world, fabricctl, apply):
    f.configure(world, "leaf2", "server_wait = 30\n" + EDGE_TOML)
    f.settle(world)
    exported, before = fabricctl("export").out, f.writes(world)
    assert yaml.safe_load(exported)["switches"]["leaf2"] == yaml.safe_load(LEAF2)["switches"]["leaf2"]
    apply(exported, "--check")
    assert "moves out of its agent.toml" in apply(exported)
    f.settle(world)
    assert (toml(world, "leaf2"), f.writes(world)) == ({"server_wait": 30}, before)
    apply(exported, "--check")
    assert fabricctl("export").out == exported


def test_agent_toml_wins_where_it_differs_and_says_so(world, apply):
    f.configure(world, "leaf2", 'exclude_ports = ["Ethernet8"]\n')
    site = "switches: {leaf*: {ports: {Ethernet8: {role: server}}}}"
    assert "that wins" in apply(site)
    assert addresses(world, "leaf2")["Ethernet8"] == [] and ("leaf2", "site-differs") in warnings(world)
    apply(site, "--check", status=1)


def test_commands_edit_the_site_without_a_quorum_and_reach_the_ledger_later(world, fabricctl, apply):
    apply("switches: {leaf*: {ports: {Ethernet8-Ethernet16: {role: server, mtu: 9000}}}}")
    for spine in ("spine1", "spine2"):
        world.switches[spine].stop_agent()
    world.clock.run(10)
    fabricctl.on = "leaf2"
    fabricctl("port", "exclude", "Ethernet8", "--yes")
    fabricctl("edge", "add", "Ethernet12", "--address=192.0.2.1/29", "--peer=192.0.2.6", "--asn=64496", "--yes")
    world.switches["leaf2"].reboot()
    world.clock.run(3)
    assert addresses(world, "leaf2") == EDGE_ROWS and toml(world, "leaf2") == {}
    for spine in ("spine1", "spine2"):
        world.switches[spine].start_agent()
    f.settle(world)
    world.clock.run(10)
    world.switches["leaf2"].wipe_state()
    f.settle(world)
    assert addresses(world, "leaf2") == EDGE_ROWS
    fabricctl("port", "include", "Ethernet8", "--yes")
    fabricctl("edge", "remove", "Ethernet12", "--yes")
    f.settle(world)
    assert all(len(own) == 2 for own in addresses(world, "leaf2").values())


def test_an_edge_that_is_excluded_for_a_while_comes_back(world, fabricctl, apply):
    apply(LEAF2)
    fabricctl("port", "exclude", "leaf2", "Ethernet12", "--force", "--yes")
    assert addresses(world, "leaf2")["Ethernet12"] == []
    apply(fabricctl("export").out, "--check")
    fabricctl("port", "include", "leaf2", "Ethernet12", "--yes")
    apply(LEAF2, "--check")
    assert addresses(world, "leaf2") == EDGE_ROWS


@pytest.mark.parametrize("hostname", ["sonic", "leaf2", "spare7"])
@pytest.mark.parametrize("cabled_first", [True, False], ids=["cabled first", "replaced first"])
@pytest.mark.parametrize("declared_in", ["site", "site by chassis", "toml"])
def test_intent_follows_replace_and_never_fails_open(world, fabricctl, apply, hostname, cabled_first, declared_in):
    old = world.nodes["leaf2"].mac
    site = LEAF2.replace("    ports:", f"    chassis: {old}\n    ports:") if "chassis" in declared_in else LEAF2
    f.configure(world, "leaf2", EDGE_TOML) if declared_in == "toml" else apply(site)
    f.settle(world)
    before, new = f.rows(world, "leaf2"), swap_leaf2(world, hostname)
    if cabled_first:
        new.power_on()
        world.clock.run(20)
    fabricctl("replace", old, new.node.mac, "--yes")
    new.power_on()
    f.settle(world)
    assert f.rows(world, "new") == before and ever_addressed(new, "Ethernet8") == []
    apply(site, "--check")
    apply(site)
    apply(fabricctl("export").out, "--check")
    assert f.rows(world, "new") == before


def test_the_top_spine_flag_follows_replace(world, fabricctl, apply):
    world.switches["spine2"].power_off()
    for port in world.cabled_ports("spine2"):
        world.unplug(f.End("spine2", port))
    new = f.rack(world, "new", "leaf1:4", "leaf2:4", ports=5)
    fabricctl("replace", "spine2", new.node.mac, "--yes")
    new.power_on()
    f.settle(world)
    apply("", "--check")
    apply("dhcp: {}")
    assert f.record(world, "new").layer == 0


def test_a_switch_may_be_declared_before_it_exists(world, apply):
    pin = "{loopback: 10.9.9.9, subnet: 10.8.0.0/24, asn: 65100}"
    said = apply(
        f"switches:\n  leaf3: {{pin: {pin}, ports: {{Ethernet8: {{role: excluded}}}}}}\n  spine3: {{top_spine: yes}}"
    )
    assert "No switch is leaf3, spine3 yet" in said
    leaf = f.rack(world, "leaf3", "spine1:8", "spine2:8")
    f.rack(world, "server2", "leaf3:8", server=True)
    f.rack(world, "spine3", "leaf1:16", "leaf2:16", "leaf3:12").power_on()
    leaf.power_on()
    f.settle(world)
    loopbacks = [w.key for w in leaf.database.agent_writes if w.key.endswith("/32") and w.fields is not None]
    assert (loopbacks, f.rows(world, "leaf3")["bgp_asn"]) == (["Loopback0|10.9.9.9/32"], "65100")
    assert ever_addressed(leaf, "Ethernet8") == [] and f.record(world, "spine3").layer == 0


def test_pins_are_in_the_site_and_roll(world, fabricctl, apply):
    fabricctl("pin", "leaf1", "--asn", 65101, "--yes")
    assert yaml.safe_load(fabricctl("export").out)["switches"]["leaf1"] == {"pin": {"asn": 65101}}
    site = "switches: {spine1: {pin: {asn: 65201}}, spine2: {pin: {asn: 65202}}}"
    assert "rolls through spine1, spine2" in apply(site)
    seen = set()
    for _ in range(70):
        world.clock.run(1)
        seen.add(tuple(f.rows(world, name)["bgp_asn"].startswith("652") for name in ("spine1", "spine2")))
    assert (True, False) in seen and (True, True) in seen
    apply(site, "--check")


@pytest.mark.parametrize("hostname", ["sonic", "renamed"])
def test_a_new_hostname_opens_no_port(world, apply, hostname):
    apply(LEAF2)
    leaf = world.switches["leaf2"]
    leaf.saved["DEVICE_METADATA"]["localhost"]["hostname"] = hostname
    leaf.reboot()
    f.settle(world)
    assert addresses(world, "leaf2") == EDGE_ROWS
    apply(LEAF2, "--check")


def test_the_site_is_in_backups_and_survives_recovery(world, fabricctl, apply, tmp_path):
    apply(LEAF2)
    fabricctl("backup", tmp_path / "backup.json")
    assert "192.0.2.6" in (tmp_path / "backup.json").read_text()
    apply("")
    assert "leaf2:Ethernet8 is declared" in fabricctl("restore", tmp_path / "backup.json", "--force", "--yes").out
    f.settle(world)
    assert addresses(world, "leaf2") == EDGE_ROWS
    world.clock.run(10)
    for spine in ("spine1", "spine2"):
        world.switches[spine].stop_agent()
    world.clock.run(10)
    fabricctl("recover", "--yes")
    for spine in ("spine1", "spine2"):
        world.switches[spine].start_agent()
    f.settle(world)
    apply(LEAF2, "--check")


def test_a_join_keeps_both_sites_and_each_to_its_own_switches(fabricctl, apply):
    world = fabricctl.world = f.world_of(cabled([("spine1", "leaf1"), ("spine2", "leaf2")], ["spine1", "spine2"], 4))
    for name in ("spine1", "spine2"):
        world.switches[name].disk.files["agent.toml"] = b"top_spine = true\ntop_spine_count = 1\n"
    world.power_on()
    f.settle(world)
    apply("switches: {leaf*: {ports: {Ethernet16: {role: excluded}}}}")
    fabricctl.on = "leaf2"
    apply(
        f"switches:\n  leaf*: {{ports: {{Ethernet8: {{role: excluded}}}}}}\n  leaf2: {{ports: {{Ethernet12: {EDGE}}}}}"
    )
    f.plug(world, "spine1:4", "leaf2:4")
    world.clock.run(5)
    fabricctl("join", "--yes")
    f.settle(world)
    assert addresses(world, "leaf2") == EDGE_ROWS
    states = [str(f.port(world, end).state) for end in ("leaf1:8", "leaf1:16", "leaf2:8")]
    assert states == ["idle", "excluded", "excluded"]


def test_no_apply_takes_a_last_path_unless_forced(world, apply):
    before = f.all_rows(world)
    for role in ("excluded", "server"):
        site = f"dhcp: {{}}\nswitches: {{leaf2: {{ports: {{Ethernet0-Ethernet4: {{role: {role}}}}}}}}}"
        assert "last path of leaf2" in apply(site, "--yes", status=1)
    assert f.all_rows(world) == before and f.status(world).site_revision is None


def test_a_declared_role_beats_lldp(world, apply):
    apply(
        "switches:\n  leaf1: {ports: {Ethernet8: {role: server}, Ethernet12: {role: fabric}}}\n"
        "  leaf2: {ports: {Ethernet16: {role: server}}}"
    )
    f.rack(world, "stranger", "leaf1:8").power_on()
    f.rack(world, "server2", "leaf1:12", server=True)
    world.clock.run(70)
    assert [len(own) for own in addresses(world, "leaf1").values()] == [2, 0]
    assert f.verdict(f.port(world, "leaf1:12")) == ("held", "wrong-role") and f.record(world, "stranger").lease is None
    world.lldp_runs = False
    f.rack(world, "server3", "leaf2:16", server=True)
    world.clock.run(1)
    assert len(addresses(world, "leaf2", ["Ethernet16"])["Ethernet16"]) == 2


def test_all_mistakes_come_at_once_each_with_its_line(world, apply):
    before = f.known(world, "leaf1").ledger.position
    said = apply(
        """version: 1
settings: {ipv6: off, bgp_holdtme: 30}
switches:
  "leaf*":
    ports: {Ethernet8: {role: server, speed: 800G}}
  "*2":
    ports: {Ethernet8: {role: excluded}}
  leaf1:
    ports:
      Ethernet400: {role: server}
      Ethernet12: {role: edge, peers: [{address: 100.64.9.1/29, peer: 100.64.9.6, asn: 1}]}
      Ethernet16: {group: k8s}
      Ethernet16: {mtu: 9000}
      Ethernet4: {mtu: 100000}
  spine1: {pin: {subnet: 10.0.0.0/16}}
  spine2: {pin: {loopback: 10.0.0.1}}
""",
        status=2,
    )
    expected = {
        2: "Did you mean bgp_holdtime?",
        5: "does not support speed 800G",
        10: "leaf1 has no port Ethernet400",
        11: "lies in the fabric's pool",
        12: "no server group k8s",
        13: "already on line 12",
        14: "from 1280 to 9216",
        16: "overlaps 10.0.0.0/16 of spine1",
    }
    for line, cause in expected.items():
        assert any(f"site.yaml, line {line}: " in each and cause in each for each in said.splitlines()), (line, said)
    assert "disagree on role of Ethernet8" in said and f.known(world, "leaf1").ledger.position == before


def test_globs_that_meet_only_on_a_later_switch_let_no_server_in(world, apply):
    apply("switches: {leaf*: {ports: {Ethernet8: {role: server}}}, '*-dmz': {ports: {Ethernet8: {role: excluded}}}}")
    leaf = f.rack(world, "leaf-dmz", "spine1:8", "spine2:8")
    f.rack(world, "server2", "leaf-dmz:8", server=True)
    leaf.power_on()
    world.clock.run(20)
    assert ever_addressed(leaf, "Ethernet8") == [] and ("leaf-dmz", "globs-disagree") in warnings(world)


def test_dhcp_is_trapped_only_where_there_are_servers_and_sonics_relay_does_not_run(world, apply):
    def trapping():
        return [name for name, switch in world.switches.items() if switch.database.config["COPP_TRAP"]]

    assert "+ COPP_TRAP|dhcp_relay always_enabled=true" in apply("dhcp: {}")
    assert trapping() == ["leaf2"]
    f.put(world, "leaf2", "FEATURE|dhcp_relay", {"state": "enabled"})
    world.clock.run(2)
    assert (trapping(), world.switches["leaf2"].runtime.dhcp) == ([], None)
    assert ("leaf2", "dhcp-stands-aside") in warnings(world)


def test_metrics_for_the_whole_fabric_give_way_to_a_switchs_own(world, apply):
    f.configure(world, "leaf2", 'metrics_listen = "127.0.0.1:1"\n')
    apply("settings: {metrics_listen: '[::]:9179'}")
    assert [world.switches[name].runtime.metrics_listen for name in ("leaf1", "leaf2")] == [
        ("::", 9179),
        ("127.0.0.1", 1),
    ]


def test_servers_shows_macs_and_keeps_names_as_text(world, fabricctl):
    world.lldp_runs, leaf = False, world.switches["leaf2"].database
    leaf.put(Db.APPL, "NEIGH_TABLE", "Ethernet8:100.64.0.34", {"neigh": "02:AA:00:00:00:01"})
    leaf.put(
        Db.APPL,
        "LLDP_ENTRY_TABLE",
        "Ethernet8",
        world.lldp_row(f.end("server1:eth1")) | {"lldp_rem_sys_name": "={{ x }}"},
    )
    world.clock.run(2)
    row = next(csv.DictReader(fabricctl("servers", "-o", "csv").out.splitlines()))
    assert (row["name"], row["mac"], row["port"]) == ("'={{ x }}", "02:aa:00:00:00:01", "Ethernet8")
    inventory = fabricctl("servers", "-o", "ansible").out
    hosts = yaml.load(inventory, yaml.BaseLoader)["servers"]["hosts"]
    assert hosts["____x___"]["ansible_host"] == row["address_v4"].removesuffix("/30") and "router1" in hosts
    assert inventory.count("{{") == inventory.count("!unsafe") == 1


def test_check_names_ends_that_differ_and_explain_a_dark_ports_module(world, fabricctl):
    for name, fields in (("spine1", {"fec": "rs", "speed": "100000"}), ("leaf1", {"fec": "fc", "speed": "40000"})):
        f.put(world, name, "PORT|Ethernet0", world.switches[name].database.config["PORT"]["Ethernet0"] | fields)
    modes = {1: {"host_electrical_interface_id": "400GAUI-8 C2M (Annex 120E)", "host_lane_count": 8}}
    module = {"manufacturer": "Acme\x1b[2J", "application_advertisement": repr(modes)}
    world.switches["leaf1"].database.put(Db.STATE, "TRANSCEIVER_INFO", "Ethernet0", module)
    world.clock.run(3)
    said = fabricctl("check", status=1).out
    assert "has FEC rs, and is cabled to leaf1:Ethernet0 with FEC fc" in said and "with speed 40G" in said
    said = fabricctl("explain", "leaf1", "Ethernet0").out
    assert "400GAUI-8 C2M on 8 lanes" in said and "\x1b" not in said
