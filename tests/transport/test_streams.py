"""Real gRPC between network namespaces. Every test also checks that nothing unexpected reached stderr."""

import itertools
import re
import secrets
import shutil
import signal
import subprocess

import pytest

from sonic_fabric_agent.core.model.types import TCP_PORT
from sonic_fabric_agent.transport.tls import MAX_MESSAGE

from .conftest import until

pytestmark = pytest.mark.lab

E0, E4 = "Ethernet0", "Ethernet4"
# Tokens are random, so across this many cables both ends get to be the lower.
PORTS = [f"Ethernet{4 * n}" for n in range(8)]


def talk(a, b, port=E0, after=(0, 0)):
    """Check that the port carries a message each way, and return the two sessions."""
    ours, theirs, word = a.session(port, after[0]), b.session(port, after[1]), secrets.token_hex(4)
    a.send(ours, word)
    b.send(theirs, word)
    a.saw("received", ours, word)
    b.saw("received", theirs, word)
    return ours, theirs


def connect(a, b, keys=("red",)):
    a.serve(E0, keys=keys, hint=b.mac)
    b.serve(E0, keys=keys, hint=a.mac)
    return talk(a, b)


def firewall(switch, rule):
    switch.run("nft", f"add table inet test; add chain inet test in {{ type filter hook input priority 0; {rule}; }}")


def without_pings(switch):
    for name in ("_CALLER_PING_MS", "_SERVER_PING_MS"):
        switch.tune("transport.calls", name, 1_000_000)


def without_retries(*switches):
    """Whatever connects after this does so because of an event, and so at once."""
    for switch in switches:
        for name in ("FIRST_RETRY", "SLOWEST_RETRY", "REMINDER", "TIMEOUT"):
            switch.tune("transport.dialer", name, 1000)


def guessing_at_once(*switches):
    for switch in switches:
        switch.tune("transport.dialer", "GUESSING", 0)


# Finding the neighbour


@pytest.mark.parametrize("both_dial", [True, False])
def test_parallel_cables_with_one_address_get_one_session_each(network, both_dial):
    a, b = network.switch(), network.switch()
    for port in PORTS:
        network.cable(a, b, port)
    guessing_at_once(a, b)
    a.serve(*PORTS, hint=b.mac)
    b.serve(*PORTS, hint=a.mac, dial=both_dial)
    for port in PORTS:
        talk(a, b, port)
    assert a.count("opened") == b.count("opened") == len(PORTS)
    assert a.count("closed") == b.count("closed") == 0


@pytest.mark.parametrize("late_end_dials", [True, False])
def test_a_late_neighbour_is_found_at_an_address_unrelated_to_its_mac(network, late_end_dials):
    a, b = network.switch(), network.switch()
    for port in PORTS:
        network.cable(a, b, port, addresses=("fe80::a", "fe80::b"))
    for switch in (a, b):
        firewall(switch, "icmpv6 type echo-request drop; meta l4proto udp drop")
    without_retries(a, b)
    a.serve(*PORTS, hint=b.mac, dial=not late_end_dials)
    b.serve(*PORTS, hint=a.mac, dial=late_end_dials)
    for port in PORTS:
        talk(a, b, port)
    assert a.count("opened") == b.count("opened") == len(PORTS)


@pytest.mark.parametrize("group", ["ff02::1", "ff02::1:ff66:6162"])
def test_either_group_is_enough_for_beacons(network, group):
    a, b = network.switch(), network.switch()
    network.cable(a, b, E0, addresses=("fe80::a", "fe80::b"))
    without_retries(a, b)
    for switch in (a, b):
        firewall(switch, f"ip6 daddr {group} drop")
        switch.serve(E0)
    talk(a, b, E0)


def test_without_beacons_the_hint_or_the_neighbour_table_is_enough(network):
    a, b = network.switch(), network.switch()
    network.cable(a, b, E0)
    network.cable(a, b, E4, addresses=("fe80::a", "fe80::b"))
    for switch in (a, b):
        firewall(switch, "ip6 daddr { ff02::1, ff02::1:ff66:6162 } drop")
    a.ip(f"neighbour add fe80::b lladdr {b.mac} dev {E4} nud stale")
    a.serve(E0, E4, hint=b.mac)
    b.serve(E0, E4, dial=False)
    talk(a, b, E0)
    talk(a, b, E4)


def test_where_beacons_get_through_a_cable_costs_one_call_and_a_silent_neighbour_none(network):
    a, b, silent = network.switch(), network.switch(), network.switch(boot=False)
    network.cable(a, b, E0)
    network.cable(a, silent, E4)
    a.ip(f"neighbour add {silent.address} lladdr {silent.mac} dev {E4} nud stale")
    for switch in (a, b, silent):
        firewall(switch, f"tcp dport {TCP_PORT} tcp flags syn counter")
    for switch in (a, b):
        switch.tune("transport.dialer", "GUESSING", 1000)  # however slow the handshake is
    connect(a, b)
    guessing_at_once(a)
    a.set_ports([E0, E4], {E0: b.mac, E4: silent.mac})
    until(lambda: a.count("dial_failed", E4, False) >= 4)  # the search has been through all its stages
    rules = (switch.run("nft", "list ruleset", capture_output=True).stdout for switch in (a, b, silent))
    *cabled, unanswered = (int(re.search(r"packets (\d+)", text)[1]) for text in rules)
    assert (sum(cabled), unanswered) == (1, 0)


def test_a_neighbour_with_two_addresses_gets_one_session(network):
    a, b = network.switch(), network.switch()
    for port in PORTS:
        network.cable(a, b, port)
        a.ip(f"address add fe80::a/64 dev {port}")
        b.ip(f"address add fe80::b/64 dev {port}")
    guessing_at_once(a, b)
    a.serve(*PORTS, hint=b.mac)
    b.serve(*PORTS, hint=a.mac)
    for port in PORTS:
        talk(a, b, port)
    assert sorted(a.sessions.values()) == sorted(b.sessions.values()) == sorted(PORTS)


def test_each_neighbour_on_a_shared_segment_gets_a_session_up_to_the_limit(network):
    *switches, extra = [network.switch() for _ in range(4)]
    network.segment(*switches, extra)
    for switch in switches:
        switch.tune("transport.dialer", "MAX_NEIGHBOURS", 2)
        switch.serve(E0)
    for switch in switches:
        until(lambda switch=switch: len(switch.sessions) == 2)
        for session in switch.sessions:
            switch.send(session, switch.mac)
    for sender, receiver in itertools.permutations(switches, 2):
        until(lambda s=sender, r=receiver: any(event[2:] == [s.mac] for event in r.events))

    extra.serve(E0)
    until(lambda: extra.count("dial_failed", E0, False))
    assert [switch.count("opened") for switch in switches] == [2, 2, 2]


def test_a_port_with_nobody_on_it_says_so_and_never_dials_our_own_address(network):
    a, b = network.switch(), network.switch(boot=False)
    network.cable(a, b)
    firewall(a, f"tcp dport {TCP_PORT} counter")
    guessing_at_once(a)
    a.serve(E0, "Ethernet99", hint=a.mac)
    a.saw("dial_failed", E0, False)
    a.saw("dial_failed", "Ethernet99", False)
    assert "packets 0 " in a.run("nft", "list ruleset", capture_output=True).stdout


def test_an_interface_may_come_late_and_be_recreated(network):
    a, b = network.switch(), network.switch()
    without_retries(a, b)
    a.serve(E0)
    b.serve(E0, dial=False)
    network.cable(a, b)
    first = talk(a, b)
    a.ip(f"link del {E0}")
    network.cable(a, b, addresses=("fe80::a", "fe80::b"))
    talk(a, b, after=first)
    assert len(a.sessions) == len(b.sessions) == 1


def test_the_far_address_may_change_in_a_flap(network):
    a, b = network.switch(), network.switch()
    network.cable(a, b, addresses=("fe80::a", "fe80::b"))
    for switch in (a, b):
        switch.tune("transport.dialer", "SETTLED", 0)
    a.serve(E0)
    b.serve(E0)
    first = talk(a, b)
    b.ip(f"link set {E0} down", f"address add fe80::c/64 dev {E0}", f"link set {E0} up")
    talk(a, b, after=first)
    until(lambda: len(a.sessions) == len(b.sessions) == 1)


# Losing the neighbour


def test_a_neighbour_that_lost_power_replaces_its_old_session(pair):
    a, b = pair
    without_pings(a)  # so only the new stream can end the old
    without_retries(a)
    old, _ = connect(a, b)
    firewall(a, "meta l4proto tcp drop")
    b.kill()
    b.ip(f"link set {E0} down")
    a.run("nft", "flush ruleset")
    b.boot()
    b.ip(f"link set {E0} up")
    b.serve(E0)
    new, _ = talk(a, b, after=(old, 0))
    assert a.events.index(["closed", old]) < a.events.index(["opened", new, E0])


def test_a_silent_neighbour_is_dropped_and_a_busy_one_is_not(network):
    a, silent, busy = network.switch(), network.switch(), network.switch()
    network.cable(a, silent, E0)
    network.cable(a, busy, E4)
    a.serve(E0, E4)
    silent.serve(E0)
    busy.serve(E4)
    lost, kept = talk(a, silent, E0), talk(a, busy, E4)
    silent.process.send_signal(signal.SIGSTOP)
    busy.block(10)
    a.saw("closed", lost[0])
    assert talk(a, busy, E4) == kept
    silent.process.send_signal(signal.SIGCONT)
    talk(a, silent, E0, after=lost)


def test_stop_closes_every_session_and_frees_the_port(pair):
    a, b = pair
    old = connect(a, b)
    b.stop()
    assert b.sessions == {}
    a.saw("closed", old[0])
    b.serve(E0, dial=False)
    talk(a, b, after=old)
    assert b.start(["red"]) == f"Cannot listen on TCP port {TCP_PORT}. Is another agent running?"


def test_stop_does_not_wait_for_a_hung_neighbour(network):
    a, b = network.switch(), network.switch()
    for port in PORTS:
        network.cable(a, b, port)
    without_pings(a)
    a.serve(*PORTS)
    b.serve(*PORTS)
    sessions = [talk(a, b, port)[0] for port in PORTS]
    b.process.send_signal(signal.SIGSTOP)
    for session in sessions:
        a.send(session, "x", 1_000_000, 10)
    a.stop()
    assert a.sessions == {}


def test_a_port_that_leaves_accept_closes_and_refuses_until_it_is_back(pair):
    a, b = pair
    old = connect(a, b)
    a.events.clear()
    b.set_ports([], {E0: None})
    b.saw("closed", old[1])
    a.saw("dial_failed", E0, False)
    assert a.sessions == b.sessions == {}
    b.set_ports([E0], {})
    talk(a, b, after=old)


def test_a_dropped_neighbour_is_shunned_for_a_while(pair):
    a, b = pair
    a.tune("transport.dialer", "HOLD_DOWN", 1)
    old = connect(a, b)
    a.drop(old[0])
    a.drop(old[0])
    a.send(old[0], "too late")
    forgiven = talk(a, b, after=old)

    a.tune("transport.dialer", "HOLD_DOWN", 1000)
    a.drop(forgiven[0])
    b.saw("closed", forgiven[1])
    b.events.clear()
    b.saw("dial_failed", E0, False)
    assert a.count("opened") == 2


# Keys


@pytest.mark.parametrize("far_keys", [["blue"], ["blue", "red"]], ids=["neither-trusts", "one-trusts"])
def test_both_ends_are_told_of_a_wrong_key_and_connect_once_it_is_fixed(network, far_keys):
    a, b = network.switch(), network.switch()
    network.cable(a, b, addresses=("fe80::a", "fe80::b"))
    a.serve(E0, hint=b.mac)
    b.serve(E0, hint=a.mac, keys=far_keys)
    for switch in (a, b):
        switch.saw("dial_failed", E0, True)
        assert switch.count("opened") == 0
    b.set_keys(["red", "blue"])
    talk(a, b)


def test_rotation_keeps_streams_until_the_old_key_is_withdrawn(pair):
    a, b = pair
    sessions = connect(a, b)
    for keys in (["red", "blue"], ["blue", "red"]):
        for switch in (a, b):
            switch.set_keys(keys)
            assert talk(a, b) == sessions
    for switch in (a, b):
        switch.set_keys(["blue"])
        sessions = talk(a, b, after=sessions)
    assert a.count("dial_failed", E0, True) == b.count("dial_failed", E0, True) == 0


def test_open_connections_lose_access_with_their_key(pair):
    a, b = pair
    a.serve(keys=["blue"])
    b.connect(f"[{a.address}%25{E0}]", ["red", "blue"])
    assert b.whoami() == "UNAVAILABLE"
    a.set_keys(["blue", "red"])
    until(lambda: b.whoami() == [b.address, E0])
    a.set_keys(["blue"])
    until(lambda: b.whoami() == "UNAVAILABLE")


def test_without_keys_it_neither_listens_nor_dials(pair):
    a, b = pair

    def sockets():
        return a.run("ss", "-Htl", capture_output=True).stdout

    a.serve(E0, keys=[], hint=b.mac)
    b.serve(E0, hint=a.mac)
    assert (sockets(), a.events) == ("", [])
    a.set_keys(["red"])
    session, _ = talk(a, b)
    a.set_keys([])
    a.saw("closed", session)
    until(lambda: sockets() == "")


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler to set one process's clock")
def test_a_switch_whose_clock_says_1970_connects(network, tmp_path):
    source = "long time(long *out) { if (out) *out = 60; return 60; }"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "1970.so"], input=source.encode(), check=True
    )
    a, b = network.switch(boot=False), network.switch()
    a.boot(LD_PRELOAD=str(tmp_path / "1970.so"))
    network.cable(a, b)
    assert a.clock() == 60
    connect(a, b)


# Traffic


def test_messages_of_any_size_arrive_in_order(pair):
    a, b = pair
    ours, theirs = connect(a, b)
    for sender, out, receiver, into in ((a, ours, b, theirs), (b, theirs, a, ours)):
        receiver.events.clear()
        sender.send(out, "x", MAX_MESSAGE)
        sender.send(out, "")
        sender.send(out, "last")
        receiver.saw("received", into, "last")
        assert [event[2] for event in receiver.events if event[0] == "received"] == [MAX_MESSAGE, "", "last"]
    a.expected_log = "too large to send"
    a.send(ours, "x", MAX_MESSAGE + 1)
    a.saw("closed", ours)


@pytest.mark.parametrize(("limit", "burst"), [("MESSAGE", 10), ("BYTE", 1_000_000)])
def test_a_flood_is_held_back_while_other_ports_carry_on(network, limit, burst):
    a, b = network.switch(), network.switch()
    network.cable(a, b, E0)
    network.cable(a, b, E4)
    b.tune("transport.session", f"{limit}S_PER_SECOND", 0.001)
    b.tune("transport.session", f"{limit}_BURST", burst)
    a.serve(E0, E4)
    b.serve(E0, E4)
    ours, theirs = a.session(E0), b.session(E0)
    a.send(ours, "x", 100_000, 300)
    until(lambda: b.count("received", theirs) == 11)
    quiet = talk(a, b, E4)
    assert b.count("received", theirs) == 11

    # The flood stayed in the sender's queue, which has a limit.
    a.expected_log = "the neighbour is not reading"
    a.send(ours, "x", 100_000, 450)
    a.saw("closed", ours)
    assert talk(a, b, E4) == quiet


def test_an_error_in_the_listener_costs_only_that_session(pair):
    a, b = pair
    old = connect(a, b)
    b.expected_log = "ValueError: poisoned"
    a.send(old[0], "poison")
    talk(a, b, after=old)


def test_a_subprocess_inherits_no_socket_and_disturbs_no_stream(pair):
    a, b = pair
    sessions = connect(a, b)
    for switch in (a, b):
        assert "socket:" not in switch.run_child()
    assert talk(a, b) == sessions


# Other callers


def test_services_answer_any_address_but_streams_only_link_local_ones_on_accepted_ports(network):
    a, b = network.switch(), network.switch()
    network.cable(a, b, E0)
    network.cable(a, b, E4)
    for switch, host in ((a, 1), (b, 2)):
        switch.ip(f"address add 192.0.2.{host}/30 dev {E0}", f"address add 2001:db8::{host}/64 dev {E0}")
    a.serve(E0, dial=False)
    for host, caller, outcome in [
        (f"[{a.address}%25{E4}]", [b.address, E4], "PERMISSION_DENIED"),
        ("192.0.2.1", ["192.0.2.2", E0], "PERMISSION_DENIED"),
        ("[2001:db8::1]", ["2001:db8::2", E0], "PERMISSION_DENIED"),
        (f"[{a.address}%25{E0}]", [b.address, E0], "OK"),
    ]:
        b.connect(host, ["red"])
        assert until(lambda: (answer := b.whoami()) != "UNAVAILABLE" and answer) == caller
        assert b.link("1") == outcome
    assert b.link("2") == "FAILED_PRECONDITION"
    assert a.count("opened") == 0
