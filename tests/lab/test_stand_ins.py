"""SONiC's quirks, on two switches and a server with no agent. The stand-ins and the originals pass the same tests."""

import json
import signal

import pytest

from sonic_fabric_agent.lab.factory import factory_config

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
    write(lab, "a", {f"STATIC_ROUTE|default|{prefix}": {"blackhole": "true", "advertise": "false"}})
    eventually(lambda: prefix in running_config(lab))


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
    write(lab, "a", {METADATA: {"bgp_asn": "65009"}, "LOOPBACK_INTERFACE|Loopback0|10.255.0.1/32": None})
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

    def starts():
        return lab.systemctl("a", "show", "swss")["Starts"]

    def attempts():
        return output(lab, "a", "cat", "/var/log/syslog").count("Exception caught")

    started = starts()
    keys = "Ethernet96", "Ethernet8|10.6.0.300/30", "Ethernet96|10.4.0.1/24"
    write(lab, "a", {f"INTERFACE|{key}": {} for key in keys})
    attempted = attempts()
    eventually(lambda: starts() > started or attempts() > attempted + len(keys))
    assert starts() > started or addresses(lab, "a", "Ethernet96") == []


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
    with lab.redis("a", CONFIG_DB) as redis:
        redis.hdel("PORT|Ethernet0", "admin_status")
    eventually(status, ["down/down", "up/down"])
    write(lab, "a", {"PORT|Ethernet0": {"admin_status": "up"}})
    eventually(status, ["up/up", "up/up"])

    lab.unplug("b:eth1", "a:Ethernet0")
    eventually(status, ["up/down", "up/down"])
    eventually(lambda: rows(lab, "a", NEIGHBOUR, APPL_DB), {})
    assert addresses(lab, "a", "Ethernet0") == ["10.9.0.1/30", "fd00:9::1/126"]
    lab.plug("a:eth1", "b:eth1")
    eventually(lambda: established(lab, "a"), {"10.9.0.2", "fd00:9::2"})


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
    assert {link["ifname"] for link in links if link["operstate"] == "UP"} <= {"Ethernet0"}
    assert {link["address"] for link in links if link["ifname"].startswith("Ethernet")} == {"02:00:00:00:01:00"}
    assert output(pair, "b", "ip", "route", "show", "default") == ""
