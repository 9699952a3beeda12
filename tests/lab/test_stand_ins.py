"""SONiC's quirks, on two switches and a server with no agent. The stand-ins and the originals pass the same tests."""

import json
import signal
from dataclasses import replace
from itertools import count

import pytest

from sonic_fabric_agent.lab.checks import asic
from sonic_fabric_agent.lab.factory import factory_config
from sonic_fabric_agent.lab.sonic_root import FRRCFGD, PYTHON

from .helpers import (
    AGENT,
    APPL_DB,
    CONFIG_DB,
    STATE_DB,
    addresses,
    bgp_peers,
    bgp_starts,
    established,
    eventually,
    new_lab,
    output,
    reaches,
    rows,
    topology_of,
    write,
)

pytestmark = pytest.mark.lab

METADATA = "DEVICE_METADATA|localhost"
NEIGHBOUR = "LLDP_ENTRY_TABLE:Ethernet0"
NUMBER = {"a": 1, "b": 2}
BLACKHOLE = {"blackhole": "true", "nexthop": "0.0.0.0"}


def hand_made(node):
    ours, theirs = NUMBER[node.name], 3 - NUMBER[node.name]
    config = factory_config(node)
    config["DEVICE_METADATA"]["localhost"]["bgp_asn"] = f"6500{ours}"
    config["LOOPBACK_INTERFACE"] = {
        "Loopback0": {},
        f"Loopback0|10.255.0.{ours}/32": {},
        f"Loopback0|fd00:{ours}::1/128": {},
    }
    config["INTERFACE"] = {"Ethernet0": {}, f"Ethernet0|10.9.0.{ours}/30": {}, f"Ethernet0|fd00:9::{ours}/126": {}}
    config["BGP_NEIGHBOR"] = {
        f"{link}{theirs}": {"asn": f"6500{theirs}", "name": "peer", "local_addr": f"{link}{ours}", "admin_status": "up"}
        for link in ("10.9.0.", "fd00:9::")
    }
    return json.dumps(config)


@pytest.fixture(scope="module")
def pair(tmp_path_factory, sonic):
    nodes = {"a": {}, "b": {}, "server": {"kind": "linux"}}
    topology = topology_of(tmp_path_factory.mktemp("pair"), nodes, ["a:eth1 b:eth1", "a:eth2 server:eth1"])
    # SONiC's own swss takes its time over each port, and every test ends with a reload.
    few = tuple(port for port in topology.nodes["a"].ports if port.number in (0, 4, 8, 12, 96))
    topology = replace(topology, nodes=topology.nodes | {it: replace(topology.nodes[it], ports=few) for it in NUMBER})
    with new_lab() as lab:
        lab.create(topology, sonic=sonic)
        for name in NUMBER:
            (lab.agent_folder(name) / "fabric.key").unlink()
            (lab.folder.disk(name) / "etc/sonic/config_db.json").write_text(hand_made(topology.nodes[name]))
        lab.start(*nodes)
        for name in NUMBER:
            lab.systemctl(name, "stop", AGENT)
        yield lab


@pytest.fixture
def lab(pair):
    """Tests change only switch a, which is put back afterwards."""
    yield pair
    (pair.folder.disk("a") / "etc/sonic/config_db.json").write_text(hand_made(pair.nodes["a"]))
    output(pair, "a", "config", "reload", "-y")


def running_config(lab):
    return output(lab, "a", "vtysh", "-c", "show running-config")


def caught_up(lab):
    """bgpcfgd works in order, so once a new static route is in FRR, so is whatever came before it."""
    prefix = f"192.0.2.{len(rows(lab, 'a', 'STATIC_ROUTE|*'))}/32"
    write(lab, "a", {f"STATIC_ROUTE|default|{prefix}": BLACKHOLE | {"advertise": "false"}})
    eventually(lambda: prefix in running_config(lab))


def programmed(lab):
    return asic.in_asic(asic.read_objects(lab, "a"))


def in_step(lab):
    """Waits until the sessions are up and ASIC_DB has followed."""
    eventually(lambda: programmed(lab).routes.keys() >= {"10.255.0.2/32", "fd00:2::/64"})
    eventually(lambda: asic.differences(lab, "a"), [])


def starts(lab, unit):
    return lab.systemctl("a", "show", unit)["Starts"]


def logged(lab, text):
    return sum(log.read_text(errors="replace").count(text) for log in lab.folder.node_log("a", "").glob("*log"))


def firewall(lab, program="ip6tables"):
    return output(lab, "a", program, "-S", "INPUT").splitlines()


def test_sessions_come_up_and_only_loopbacks_and_static_routes_are_announced(lab):
    eventually(lambda: set(lab.kernel("b").routes), {"10.255.0.1/32", "fd00:1::/64"})
    eventually(lambda: reaches(lab, "b", "10.255.0.1") and reaches(lab, "b", "fd00:1::1"))
    assert "src 10.255.0.2" in output(lab, "b", "ip", "route", "get", "10.255.0.1")
    session = {"state": "Established", "peerType": "e-BGP"}
    eventually(
        lambda: rows(lab, "a", "NEIGH_STATE_TABLE|*", STATE_DB),
        {"NEIGH_STATE_TABLE|10.9.0.2": session, "NEIGH_STATE_TABLE|fd00:9::2": session},
    )

    write(lab, "a", {"INTERFACE|Ethernet4": {}, "INTERFACE|Ethernet4|10.8.0.5/30": {}})
    eventually(lambda: addresses(lab, "server", "eth1"), ["10.8.0.6/30"])
    write(lab, "a", {"STATIC_ROUTE|default|10.7.0.0/24": {"blackhole": "true", "advertise": "false"}})
    write(lab, "a", {"STATIC_ROUTE|default|10.8.0.0/24": {"blackhole": "true"}})
    eventually(lambda: set(lab.kernel("b").routes), {"10.255.0.1/32", "fd00:1::/64", "10.8.0.0/24"})
    assert reaches(lab, "b", "10.8.0.6")


def test_traffic_shift_leaves_only_the_loopbacks_announced(lab):
    loopbacks = {"10.255.0.1/32", "fd00:1::/64"}
    everything = loopbacks | {"10.8.0.0/24", "fd00:8::/64"}
    route = {"blackhole": "true", "distance": "200"}
    write(lab, "a", {f"STATIC_ROUTE|default|{prefix}": route for prefix in everything - loopbacks})
    eventually(lambda: set(lab.kernel("b").routes), everything)
    assert "ipv6 route fd00:8::/64 blackhole tag 1 200" in running_config(lab)

    def shifted():
        marked = "12345:12345" in output(lab, "b", "vtysh", "-c", "show bgp ipv4 unicast 10.255.0.1/32")
        return marked and set(lab.kernel("b").routes) == loopbacks

    write(lab, "a", {"BGP_DEVICE_GLOBAL|STATE": {"tsa_enabled": "true"}})
    eventually(shifted)
    output(lab, "a", "systemctl", "stop", "bgp")
    eventually(lambda: set(lab.kernel("b").routes), set())
    output(lab, "a", "systemctl", "start", "bgp")
    eventually(shifted)
    write(lab, "a", {"BGP_DEVICE_GLOBAL|STATE": {"tsa_enabled": "false"}})
    eventually(lambda: set(lab.kernel("b").routes), everything)


def test_a_new_asn_or_loopback_needs_a_restart(lab):
    caught_up(lab)
    write(lab, "a", {METADATA: {"bgp_asn": "65009"}})
    caught_up(lab)  # of rows that arrive together, bgpcfgd may take the peer's first
    write(lab, "a", {"LOOPBACK_INTERFACE|Loopback0|10.255.0.1/32": None})
    write(
        lab, "a", {"LOOPBACK_INTERFACE|Loopback0|10.255.0.9/32": {}, "BGP_NEIGHBOR|10.9.1.2": {"asn": "7", "name": "x"}}
    )
    caught_up(lab)
    stale = running_config(lab)
    assert all(line in stale for line in ("router bgp 65001", "network 10.255.0.1/32", "set src 10.255.0.1"))
    assert "10.255.0.9" not in stale
    assert "10.9.1.2" not in stale

    output(lab, "a", "systemctl", "restart", "bgp")
    fresh = ("router bgp 65009", "network 10.255.0.9/32", "set src 10.255.0.9", "neighbor 10.9.1.2 remote-as 7")
    eventually(lambda: all(line in running_config(lab) for line in fresh))


def test_an_edited_peer_is_ignored_but_for_its_admin_status(lab):
    eventually(lambda: "10.9.0.2" in bgp_peers(lab, "a"))
    write(lab, "a", {"BGP_NEIGHBOR|10.9.0.2": {"asn": "7", "admin_status": "down"}})
    eventually(lambda: bgp_peers(lab, "a")["10.9.0.2"]["state"], "Idle (Admin)")
    assert bgp_peers(lab, "a")["10.9.0.2"]["remoteAs"] == 65002

    with lab.redis("a", CONFIG_DB) as redis:
        name = "x\ncoalesce-time 1234"
        redis.pipeline().delete("BGP_NEIGHBOR|10.9.0.2").hset(
            "BGP_NEIGHBOR|10.9.0.2", mapping={"asn": 7, "name": name}
        ).execute()
    eventually(lambda: "coalesce-time 1234" in running_config(lab))
    assert bgp_peers(lab, "a")["10.9.0.2"]["remoteAs"] == 7


def test_a_peer_deleted_while_waiting_appears_and_one_completed_later_does_not(lab):
    write(lab, "a", {"BGP_NEIGHBOR|10.5.0.2": {"asn": "7", "name": "x", "local_addr": "10.5.0.1", "nhopself": "1"}})
    caught_up(lab)
    write(lab, "a", {"BGP_NEIGHBOR|10.5.0.2": None})
    caught_up(lab)
    assert "neighbor 10.5." not in running_config(lab)
    write(lab, "a", {"INTERFACE|Ethernet8": {}, "INTERFACE|Ethernet8|10.5.0.1/30": {}})
    eventually(lambda: "neighbor 10.5.0.2 next-hop-self" in running_config(lab))

    for fields in ({"name": "x"}, {"asn": "7"}):
        write(lab, "a", {"BGP_NEIGHBOR|10.5.1.2": fields})
        caught_up(lab)
    assert "neighbor 10.5.1.2 remote-as" not in running_config(lab)


def test_bgp_may_start_three_times_unless_the_limit_is_reset(lab):
    output(lab, "a", "systemctl", "reset-failed", "bgp")
    for _ in range(3):
        output(lab, "a", "systemctl", "restart", "bgp")
    refused = lab.run("a", "systemctl", "restart", "bgp")
    assert (refused.returncode, "too often" in refused.stderr) == (1, True)
    state = lab.run("a", "systemctl", "is-active", "bgp")
    assert (state.returncode, state.stdout) == (3, "failed\n")
    assert lab.run("a", "vtysh", "-c", "show running-config").returncode != 0

    output(lab, "a", "systemctl", "reset-failed", "bgp")
    output(lab, "a", "systemctl", "restart", "bgp.service")
    assert output(lab, "a", "systemctl", "is-active", "bgp") == "active\n"


def test_deleting_the_first_address_of_a_subnet_takes_the_second_too(lab):
    second = "INTERFACE_TABLE|Ethernet8|10.6.0.2/30"
    write(lab, "a", {"INTERFACE|Ethernet8": {}, "INTERFACE|Ethernet8|10.6.0.1/30": {}})
    eventually(lambda: addresses(lab, "a", "Ethernet8"), ["10.6.0.1/30"])
    write(lab, "a", {"INTERFACE|Ethernet8|10.6.0.2/30": {}})
    eventually(lambda: rows(lab, "a", second, STATE_DB))
    write(lab, "a", {"INTERFACE|Ethernet8|10.6.0.1/30": None})
    eventually(lambda: addresses(lab, "a", "Ethernet8"), [])
    assert rows(lab, "a", second, STATE_DB) == {second: {"state": "ok"}}


def test_an_old_deletion_of_a_bare_row_strikes_when_its_last_address_goes(lab):
    port, address = "INTERFACE|Ethernet8", "INTERFACE|Ethernet8|10.6.0.1/30"

    def state_after(*changes):
        # Ethernet96 sorts last, so once it has its address, whatever could be done on Ethernet8 has been.
        for change in changes:
            mark = f"Ethernet96|10.4.{len(rows(lab, 'a', 'INTERFACE|Ethernet96|*'))}.1/24"
            write(lab, "a", change | {"INTERFACE|Ethernet96": {}, f"INTERFACE|{mark}": {}})
            eventually(lambda mark=mark: rows(lab, "a", f"INTERFACE_TABLE|{mark}", STATE_DB))
        return len(rows(lab, "a", "INTERFACE_TABLE|Ethernet8*", STATE_DB)), addresses(lab, "a", "Ethernet8")

    assert state_after({address: {}}) == (0, [])
    assert state_after({port: {}}) == (2, ["10.6.0.1/30"])
    assert state_after({port: None}, {port: {}}) == (2, ["10.6.0.1/30"])
    assert state_after({address: None}, {address: {}}) == (0, [])
    assert state_after({port: {}}) == (2, ["10.6.0.1/30"])


def test_a_malformed_address_ends_swss_or_blocks_the_rows_behind_it(lab):
    """202411's intfmgrd exits, like the stand-in. Master's tries the row again every second, and gets no further."""

    started = starts(lab, "swss")
    keys = "Ethernet96", "Ethernet8|10.6.0.300/30", "Ethernet96|10.4.0.1/24"
    write(lab, "a", {f"INTERFACE|{key}": {} for key in keys})
    attempted = logged(lab, "Exception caught")
    eventually(lambda: starts(lab, "swss") > started or logged(lab, "Exception caught") > attempted + len(keys))
    assert starts(lab, "swss") > started or addresses(lab, "a", "Ethernet96") == []


def test_routes_and_neighbours_reach_appl_db_and_asic_db_but_no_route_to_a_loopback_is_programmed(lab):
    hops = {"Ethernet0": "10.9.0.2", "Ethernet4": "10.8.0.6"}
    write(lab, "a", {"INTERFACE|Ethernet4": {}, "INTERFACE|Ethernet4|10.8.0.5/30": {}})
    eventually(lambda: reaches(lab, "a", "10.8.0.6"))
    write(lab, "a", {"STATIC_ROUTE|default|10.7.0.0/24": BLACKHOLE})
    write(lab, "a", {"STATIC_ROUTE|fd00:1::/65": {"ifname": "Null0", "nexthop": "::", "advertise": "false"}})
    write(lab, "a", {"STATIC_ROUTE|default|10.6.0.0/24": {"nexthop": ",".join(hops.values())}})
    expected = {
        "10.6.0.0/24": {f"{address} on {port}" for port, address in hops.items()},
        "10.7.0.0/24": {asic.DROP},
        "10.9.0.0/30": {"Ethernet0"},
        "10.9.0.1/32": {asic.CPU},
        "10.255.0.1/32": {asic.CPU},
        "fd00:1::/64": None,
        "fd00:1::/65": {asic.DROP},
        "fd00:2::/64": {"fd00:9::2 on Ethernet0"},
    }
    eventually(lambda: {prefix: programmed(lab).routes.get(prefix) for prefix in expected}, expected)
    in_step(lab)
    table = rows(lab, "a", "*_TABLE:*", APPL_DB)
    assert table["ROUTE_TABLE:10.7.0.0/24"]["blackhole"] == "true"
    assert "ipv6 route fd00:1::/65 Null0" in running_config(lab) and "fd00:1::/65" not in lab.kernel("b").routes
    assert table["ROUTE_TABLE:fd00:1::/64"]["ifname"] == "Loopback0"
    assert table["ROUTE_TABLE:10.9.0.0/30"].items() >= {("nexthop", "0.0.0.0"), ("ifname", "Ethernet0")}
    assert table["ROUTE_TABLE:10.255.0.2"].items() >= {("nexthop", "10.9.0.2"), ("ifname", "Ethernet0")}
    assert table["NEIGH_TABLE:Ethernet0:fd00:9::2"] == {"neigh": "02:00:00:00:01:00", "family": "IPv6"}


def test_a_route_that_goes_while_bgp_is_down_is_stranded_and_pins_its_interface_until_swss_restarts(lab):
    port, old, new = (f"INTERFACE|Ethernet4{address}" for address in ("", "|10.8.0.1/30", "|10.8.0.5/30"))
    write(lab, "a", {port: {}, old: {}})
    eventually(lambda: "10.8.0.0/30" in programmed(lab).routes)
    output(lab, "a", "systemctl", "stop", "bgp")
    write(lab, "a", {old: None, port: None})
    eventually(lambda: rows(lab, "a", "INTF_TABLE:Ethernet4*", APPL_DB), {})
    output(lab, "a", "systemctl", "start", "bgp")
    write(lab, "a", {port: {}, new: {}})
    wrong = [
        "For 10.8.0.0/30, ASIC_DB has Ethernet4 and the kernel nothing.",
        "For 10.8.0.5/32, ASIC_DB has nothing and the kernel the CPU.",
    ]
    eventually(lambda: "10.8.0.4/30" in programmed(lab).routes)
    eventually(lambda: asic.differences(lab, "a"), wrong)
    assert rows(lab, "a", "ROUTE_TABLE:10.8.0.0/30", APPL_DB)

    output(lab, "a", "systemctl", "restart", "swss")
    in_step(lab)


def test_an_ipv6_neighbour_outlives_the_rows_of_its_port_and_pins_its_interface_until_it_is_flushed(lab):
    own = {"INTERFACE|Ethernet4": {}, "INTERFACE|Ethernet4|fd00:8::1/126": {}}
    write(lab, "a", own)
    eventually(lambda: reaches(lab, "a", "fd00:8::2") and "fd00:8::2 on Ethernet4" in programmed(lab).neighbours)
    write(lab, "a", dict.fromkeys(reversed(own)))
    left = [
        f"The {what} Ethernet4 is left over in ASIC_DB." for what in ("router interface of", "neighbour fd00:8::2 on")
    ]
    eventually(lambda: asic.differences(lab, "a"), left)
    output(lab, "a", "ip", "-6", "neigh", "flush", "dev", "Ethernet4")
    eventually(lambda: asic.differences(lab, "a"), [])


def test_a_port_must_have_left_its_vlan_before_it_is_routed(lab):
    def members():
        tables = rows(lab, "a", "VLAN_MEMBER_TABLE:*", APPL_DB), rows(lab, "a", "VLAN_MEMBER_TABLE|*", STATE_DB)
        return [key for table in tables for key in sorted(table)]

    first, second = "VLAN_MEMBER|Vlan7|Ethernet12", "VLAN_MEMBER|Vlan7|Ethernet8"
    started, untagged = starts(lab, "swss"), {"tagging_mode": "untagged"}
    write(lab, "a", {"VLAN|Vlan7": {"vlanid": "7"}, first: untagged, second: untagged})
    eventually(lambda: len(members()), 4)
    write(lab, "a", {first: None})
    eventually(members, ["VLAN_MEMBER_TABLE:Vlan7:Ethernet8", "VLAN_MEMBER_TABLE|Vlan7|Ethernet8"])
    write(lab, "a", {"INTERFACE|Ethernet12": {}})
    eventually(lambda: "Ethernet12" in programmed(lab).interfaces)
    assert starts(lab, "swss") == started

    # Written together, the two rows arrive in this order.
    crashes = asic.crashes(lab)
    write(lab, "a", {"INTERFACE|Ethernet8": {}})
    eventually(lambda: rows(lab, "a", "INTF_TABLE:Ethernet8", APPL_DB))
    write(lab, "a", {second: None})
    eventually(lambda: starts(lab, "swss") > started)
    assert any("orchagent ended" in line for line in {*asic.crashes(lab)} - {*crashes})


def test_only_a_producer_changes_the_hash_seed_and_each_start_of_swss_sets_it_back(lab):
    def seed():
        return [switch.get("ECMP_DEFAULT_HASH_SEED") for switch in asic.read_objects(lab, "a")["SWITCH"].values()]

    eventually(seed, ["10"])
    write(lab, "a", {"SWITCH_TABLE:switch": {"ecmp_hash_seed": "11"}}, APPL_DB)
    write(lab, "a", {"INTERFACE|Ethernet8": {}})
    eventually(lambda: "Ethernet8" in programmed(lab).interfaces)
    assert seed() == ["10"]
    with lab.redis("a", APPL_DB) as redis:
        queued = redis.pipeline().sadd("SWITCH_TABLE_KEY_SET", "switch")
        queued.hset("_SWITCH_TABLE:switch", "ecmp_hash_seed", "12").publish("SWITCH_TABLE_CHANNEL@0", "G").execute()
    eventually(seed, ["12"])
    assert rows(lab, "a", "*SWITCH_TABLE:switch", APPL_DB)["SWITCH_TABLE:switch"]["ecmp_hash_seed"] == "12"
    output(lab, "a", "systemctl", "restart", "swss")
    eventually(seed, ["10"])


def test_any_acl_rule_turns_on_the_default_drop_and_caclmgrd_flushes_what_is_not_its_own(lab):
    table, rule = "ACL_TABLE|SSH_ONLY", "ACL_RULE|SSH_ONLY|RULE_1"
    ours, drop = "-A INPUT -p tcp -m tcp --dport 7 -j ACCEPT", "-A INPUT -j DROP"
    eventually(lambda: any("--dport 179" in line for line in firewall(lab)))
    output(lab, "a", "ip6tables", *ours.split())
    write(lab, "a", {table: {"type": "CTRLPLANE", "services@": "SSH"}})
    write(lab, "a", {rule: {"PRIORITY": "9", "PACKET_ACTION": "ACCEPT", "SRC_IP": "192.0.2.0/24"}})
    eventually(lambda: firewall(lab)[-1] == firewall(lab, "iptables")[-1] == drop)
    assert "-A INPUT -s 192.0.2.0/24 -p tcp -m tcp --dport 22 -j ACCEPT" in firewall(lab, "iptables")
    assert ours not in firewall(lab)

    started, raised = starts(lab, "caclmgrd"), logged(lab, "KeyError")
    with lab.redis("a", CONFIG_DB) as redis:
        redis.delete(rule, table)
    eventually(lambda: starts(lab, "caclmgrd") > started and drop not in firewall(lab))
    assert logged(lab, "KeyError") > raised


def test_a_static_route_with_no_nexthop_makes_staticroutebfd_raise_and_bgp_runs_on(lab, sonic):
    if sonic and "is None and nh_list is not None" in (sonic.path / PYTHON / "staticroutebfd/main.py").read_text():
        pytest.skip("it is mended from 202505 on")
    started, raised = bgp_starts(lab, "a"), logged(lab, "TypeError")
    write(lab, "a", {"STATIC_ROUTE|default|10.7.0.0/24": {"blackhole": "true"}})
    eventually(lambda: logged(lab, "TypeError") > raised and "10.7.0.0/24" in programmed(lab).routes)
    assert bgp_starts(lab, "a") == started


def test_a_peer_that_is_deleted_after_the_asn_makes_bgpcfgd_raise_and_stays_in_frr(lab):
    caught_up(lab)
    started, raised = bgp_starts(lab, "a"), logged(lab, "KeyError: 'bgp_asn'")
    with lab.redis("a", CONFIG_DB) as redis:
        redis.hdel(METADATA, "bgp_asn")
    caught_up(lab)
    write(lab, "a", {"BGP_NEIGHBOR|10.9.0.2": None})
    eventually(lambda: logged(lab, "KeyError: 'bgp_asn'") > raised)
    assert "10.9.0.2" in bgp_peers(lab, "a") and bgp_starts(lab, "a") == started


def test_config_bgp_shuts_and_starts_sessions(lab):
    output(lab, "a", "config", "bgp", "shutdown", "all")
    eventually(lambda: [peer["state"] for peer in bgp_peers(lab, "a").values()], ["Idle (Admin)"] * 2)
    output(lab, "a", "config", "bgp", "startup", "neighbor", "10.9.0.2")
    eventually(lambda: established(lab, "a"), {"10.9.0.2"})
    assert "Could not locate" in lab.run("a", "config", "bgp", "startup", "neighbor", "10.9.0.6").stderr


def test_lldp_carries_aliases_and_a_deleted_row_returns_as_a_time_mark(lab):
    def neighbour(port="Ethernet0"):
        return rows(lab, "a", "LLDP_ENTRY_TABLE:*", APPL_DB).get(f"LLDP_ENTRY_TABLE:{port}", {})

    expected = {
        "lldp_rem_chassis_id": "06:00:00:00:01:00",
        "lldp_rem_chassis_id_subtype": "4",
        "lldp_rem_port_id": "etp1",
        "lldp_rem_port_id_subtype": "7",
        "lldp_rem_port_desc": "Ethernet0",
        "lldp_rem_sys_name": "b",
        "lldp_rem_sys_cap_supported": "28 00",
    }
    eventually(lambda: expected.items() <= neighbour().items())
    eventually(lambda: neighbour().get("lldp_rem_sys_desc", "").startswith("SONiC Software Version:"))
    eventually(lambda: neighbour("Ethernet4").get("lldp_rem_sys_name"), "server")

    def returns_partial():
        # Again each time, since a change of neighbour would rewrite the row.
        write(lab, "a", {NEIGHBOUR: None}, APPL_DB)
        return list(eventually(neighbour)) == ["lldp_rem_time_mark"]

    eventually(returns_partial)


def test_a_description_reaches_the_neighbour_as_it_was_written(lab):
    text = 'rack "7" \\ #2; pause'
    write(lab, "a", {"PORT|Ethernet0": {"description": text}})
    eventually(lambda: rows(lab, "b", NEIGHBOUR, APPL_DB).get(NEIGHBOUR, {}).get("lldp_rem_port_desc"), text)


def test_both_ends_lose_the_signal_and_keep_their_addresses(lab):
    def status():
        ports = (rows(lab, name, "PORT_TABLE:Ethernet0", APPL_DB)["PORT_TABLE:Ethernet0"] for name in NUMBER)
        return [f"{port['admin_status']}/{port['oper_status']}" for port in ports]

    eventually(status, ["up/up", "up/up"])
    write(lab, "a", {"PORT|Ethernet0": {"admin_status": "down"}})
    eventually(status, ["down/down", "up/down"])
    write(lab, "a", {"PORT|Ethernet0": {"admin_status": "up"}})
    eventually(status, ["up/up", "up/up"])

    lab.unplug("b:eth1", "a:Ethernet0")
    eventually(status, ["up/down", "up/down"])
    eventually(lambda: rows(lab, "a", NEIGHBOUR, APPL_DB), {})
    assert addresses(lab, "a", "Ethernet0") == ["10.9.0.1/30", "fd00:9::1/126"]
    lab.plug("a:eth1", "b:eth1")
    eventually(lambda: established(lab, "a"), {"10.9.0.2", "fd00:9::2"})


def test_a_port_with_no_admin_status_keeps_the_last_and_starts_down(lab):
    def port():
        return rows(lab, "a", "PORT_TABLE:Ethernet8", APPL_DB).get("PORT_TABLE:Ethernet8", {})

    with lab.redis("a", CONFIG_DB) as redis:
        redis.hdel("PORT|Ethernet8", "admin_status")
    write(lab, "a", {"PORT|Ethernet8": {"mtu": "9000"}})
    eventually(lambda: port().get("mtu"), "9000")
    assert port()["admin_status"] == "up"
    output(lab, "a", "config", "save", "-y")
    output(lab, "a", "config", "reload", "-y")
    eventually(lambda: port().get("admin_status"), "down")


def test_a_reboot_keeps_only_what_was_saved(lab):
    write(lab, "a", {"INTERFACE|Ethernet8": {}, "ACL_TABLE|t": {"ports@": "Ethernet0,Ethernet4"}})
    output(lab, "a", "config", "save", "-y")
    saved = rows(lab, "a")
    assert json.loads(output(lab, "a", "cat", "/etc/sonic/config_db.json"))["ACL_TABLE"] == {
        "t": {"ports": ["Ethernet0", "Ethernet4"]}
    }
    write(lab, "a", {"INTERFACE|Ethernet12": {}})
    output(lab, "a", "touch", "/host/kept", "/run/lost")

    lab.reboot("a")
    lab.systemctl("a", "stop", AGENT)
    assert rows(lab, "a") == saved
    assert (
        output(lab, "a", "redis-cli", "-s", "/var/run/redis/redis.sock", "-n", "4", "get", "CONFIG_DB_INITIALIZED")
        == "1\n"
    )
    assert (lab.path("a", "/host/kept").exists(), lab.path("a", "/run/lost").exists()) == (True, False)


def test_a_killed_redis_takes_its_dependants_down_and_all_come_back(lab):
    starts = bgp_starts(lab, "a")
    write(lab, "a", {"INTERFACE|Ethernet8": {}})
    lab.systemctl("a", "kill", "database", signal.SIGKILL)
    eventually(lambda: bgp_starts(lab, "a") > starts and lab.systemctl("a", "show", "lldp")["ActiveState"] == "active")
    eventually(lambda: established(lab, "a"), {"10.9.0.2", "fd00:9::2"})
    assert rows(lab, "a", "INTERFACE|Ethernet8") == {}


def test_a_node_has_no_way_out(pair):
    links = json.loads(output(pair, "b", "ip", "-json", "link"))
    assert {link["ifname"] for link in links if link["operstate"] == "UP"} <= {"Ethernet0", "vEthernet0"}
    assert {link["address"] for link in links if link["ifname"].startswith("Ethernet")} == {"02:00:00:00:01:00"}
    assert output(pair, "b", "ip", "route", "show", "default") == ""


def test_frrcfgd_keeps_its_asn_and_takes_rows_only_after_those_that_they_name(lab, sonic):
    if sonic and not sonic.has(FRRCFGD):
        pytest.skip("The folder has no frrcfgd.")
    write(lab, "a", {METADATA: {"frr_mgmt_framework_config": "true", "docker_routing_config_mode": "unified"}})
    write(lab, "a", {"BGP_GLOBALS|default": {"local_asn": "65001"}})
    lab.systemctl("a", "restart", "bgp")

    def taken(changes, marker):
        write(lab, "a", {**changes, f"BGP_GLOBALS_AF_NETWORK|default|ipv4_unicast|192.0.2.{marker}/32": {}})
        eventually(lambda: f"network 192.0.2.{marker}/32" in running_config(lab))
        return running_config(lab)

    def has_started():
        write(lab, "a", {"BGP_GLOBALS|default": {"router_id": f"10.255.1.{next(attempts) // 10 + 1}"}})
        return "bgp router-id 10.255.1." in running_config(lab)

    attempts = count()
    eventually(has_started)  # a row that comes while it starts is lost
    assert "bfdd" in output(lab, "a", "vtysh", "-c", "show daemons") and "neighbor" not in taken({}, 1)
    early = {
        "BGP_GLOBALS|default": {"local_asn": "65009"},
        "PREFIX|EARLY|1|10.0.0.0/8|exact": {"action": "permit"},
        "BGP_NEIGHBOR_AF|default|10.9.0.2|ipv4_unicast": {"admin_status": "up"},
    }
    taken(early, 2)
    config = taken(
        {"PREFIX_SET|EARLY": {"mode": "IPv4"}, "BGP_NEIGHBOR|default|10.9.0.2": {"peer_type": "external"}}, 3
    )
    assert "router bgp 65001" in config and "neighbor 10.9.0.2 remote-as external" in config
    assert "EARLY" not in config and "activate" not in config

    pattern = {"as_path_set_member@": "^$"}
    assert "access-list LOST" in taken({"AS_PATH_SET|LOST": pattern}, 4)
    output(lab, "a", "vtysh", "-c", "configure terminal", "-c", "no bgp as-path access-list LOST")
    taken({"AS_PATH_SET|LOST": None}, 5)
    assert "LOST" not in taken({"AS_PATH_SET|LOST": pattern}, 6)
