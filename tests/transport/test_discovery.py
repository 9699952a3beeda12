"""The parts of discovery that need no network."""

import asyncio
import itertools

import pytest

from sonic_fabric_agent.transport import kernel
from sonic_fabric_agent.transport.beacon import Beacon
from sonic_fabric_agent.transport.dialer import SLOWEST_RETRY, PortDialer, Shared
from sonic_fabric_agent.transport.token_bucket import TokenBucket


@pytest.mark.parametrize(
    ("mac", "address"),
    [("52:54:00:12:34:56", "fe80::5054:ff:fe12:3456"), ("0200.0000.0100", "fe80::ff:fe00:100"), ("leaf1", None)],
)
def test_a_mac_hints_at_an_address(mac, address):
    assert kernel.link_local_of(mac) == address


@pytest.mark.parametrize(
    ("peer", "parts"),
    [
        ("ipv6:%5Bfe80::1%2541%5D:5000", ("fe80::1", 41)),
        ("ipv6:%5B2001:db8::1%5D:5000", ("2001:db8::1", None)),
        ("ipv4:192.0.2.1:5000", ("192.0.2.1", None)),
        ("unix:", ("unix:", None)),
    ],
)
def test_grpc_names_a_caller(peer, parts):
    assert kernel.split_peer(peer) == parts


def test_a_unix_caller_comes_by_no_interface():
    assert asyncio.run(kernel.arrival("unix:")) == ("unix:", None)


def test_only_a_whole_beacon_is_a_beacon():
    beacon = Beacon(b"twelve bytes", dialling=True, answer=False)
    packet = beacon.pack()
    assert len(packet) % 8 == 0
    assert Beacon.unpack(packet[:2] + b"\x12\x34" + packet[4:]) == beacon  # as checksummed by the kernel
    assert not any(Beacon.unpack(packet[:length]) for length in range(len(packet)))
    assert Beacon.unpack(packet[:23] + b"\1" + packet[24:]) is None  # a solicitation for a real address


def test_an_allowance_gives_a_burst_and_then_a_rate():
    now = 0
    allowance = TokenBucket(per_second=2, burst=3, clock=lambda: now)
    assert [allowance.allows_one() for _ in range(5)] == [True, True, True, False, False]
    assert allowance.spend(4) == 2
    now = 1000
    assert allowance.spend(3) == 0
    assert allowance.spend(1) == 0.5


def test_a_port_that_nobody_answers_settles_to_a_slow_retry():
    now, failures = 0.0, []

    class Listener:
        def dial_failed(self, port, wrong_key):
            failures.append(now)

    async def five_minutes():
        nonlocal now
        asyncio.get_running_loop().time = lambda: now
        PortDialer("no-such-port", Shared(Listener(), None, None, None, {})).set_dial(True, None)
        while now < 300:
            await asyncio.sleep(0)
            await asyncio.sleep(0)
            now += 0.25

    asyncio.run(five_minutes())
    gaps = [later - earlier for earlier, later in itertools.pairwise(failures)]
    assert failures[0] < 2
    assert gaps[:5] == [2, 4, 8, 16, SLOWEST_RETRY]
    assert set(gaps[5:]) == {SLOWEST_RETRY}
