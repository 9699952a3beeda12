"""The answers to DHCP's messages, which are built here byte by byte from the RFCs."""

import struct
from ipaddress import ip_address
from random import Random

import pytest

from sonic_fabric_agent.core.model.intent import DhcpIntent, DhcpPort
from sonic_fabric_agent.core.model.site import BootFiles, Dhcp
from sonic_fabric_agent.dhcp import v4, v6

PORT = DhcpPort("Ethernet8", "100.64.0.33/30", "fd00::1:21/126", 9100)
BOOT = BootFiles("tftp://192.0.2.10/pxelinux.0", "tftp://192.0.2.11/efi/x64.efi", "http://boot.example/x.efi")
INTENT = DhcpIntent(Dhcp(("192.0.2.53", "2001:db8::53"), BOOT), "02:00:00:00:04:00", "leaf1", (PORT,))
OURS, THEIRS, THEIRS_V6 = (ip_address(text).packed for text in ("100.64.0.33", "100.64.0.34", "fd00::1:22"))
SERVER_ID = bytes.fromhex("00030001020000000400")


def request_v4(kind, options=None, ciaddr=bytes(4), giaddr=bytes(4)):
    header = b"\1\1\6\0xid!" + bytes(4) + ciaddr + bytes(8) + giaddr + b"\2mac!!".ljust(208, b"\0") + b"\x63\x82Sc"
    options = {53: bytes([kind]), **(options or {})}
    return header + b"".join(bytes([code, len(value)]) + value for code, value in options.items()) + b"\xff"


def tlv(code, value):
    return struct.pack("!HH", code, len(value)) + value


def request_v6(kind, *options, holding=None):
    association = tlv(3, b"iaid" + bytes(8) + (tlv(5, holding + bytes(8)) if holding else b""))
    return bytes([kind]) + b"xid" + tlv(1, b"a client") + association + b"".join(options)


def answer(family, data):
    request = family.parse_request(data)
    return request and family.answer(request, PORT, INTENT)


def test_an_offer_has_the_ports_address_gateway_and_mtu():
    data = bytes(answer(v4, request_v4(1)))
    assert (data[0], data[4:8], data[16:20], data[28:34]) == (2, b"xid!", THEIRS, b"\2mac!!") and len(data) >= 300
    for option in (b"\x35\1\2", b"\1\4\xff\xff\xff\xfc", b"\3\4" + OURS, b"\x1a\2\x23\x8c", b"\6\4\xc0\0\2\x35"):
        assert option in data[240:]


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (request_v4(3, {50: THEIRS, 54: OURS}), 5),
        (request_v4(3, ciaddr=THEIRS), 5),
        (request_v4(8, ciaddr=THEIRS), 5),
        (request_v4(3, {50: b"\x0a\0\0\1"}), 6),
        (request_v4(3, ciaddr=b"\x0a\0\0\1"), 6),
        (request_v4(3, {50: THEIRS, 54: b"\x0a\0\0\1"}), None),
        (request_v4(7, ciaddr=THEIRS), None),
        (request_v4(2), None),
        (request_v4(1, {77: b"SONiC-ZTP"}), None),
        (request_v4(1, {82: b"\1\5other"}), None),
        (request_v4(1, giaddr=OURS), None),
    ],
    ids=range(11),
)
def test_what_each_request_is_answered_with(data, kind):
    reply = answer(v4, data)
    assert (reply and reply.type) == kind


@pytest.mark.parametrize(
    ("options", "server", "file", "vendor"),
    [
        ({}, "0.0.0.0", b"", None),
        ({60: b"PXEClient:Arch:00000:UNDI:002001"}, "192.0.2.10", b"pxelinux.0", None),
        ({60: b"PXEClient", 93: b"\0\7"}, "192.0.2.11", b"efi/x64.efi", None),
        ({60: b"HTTPClient:Arch:00016", 93: b"\0\x10"}, "0.0.0.0", b"http://boot.example/x.efi", b"HTTPClient"),
        ({93: b"\0\x0b"}, "0.0.0.0", b"", None),
    ],
    ids=["no boot", "BIOS", "UEFI", "HTTP boot", "Arm gets no x86 file"],
)
def test_boot_options_follow_the_kind_of_client(options, server, file, vendor):
    reply = answer(v4, request_v4(1, options))
    data = bytes(reply)
    assert (data[20:24], data[108:236].rstrip(b"\0")) == (ip_address(server).packed, file)
    assert (reply.options.get(67, b""), reply.options.get(60)) == (file, vendor)


def test_dhcpv6_gives_the_ports_address_and_ends_any_other():
    offer = answer(v6, request_v6(1, tlv(61, b"\0\x10"), tlv(16, b"\0\0\1\x57\0\x0aHTTPClient")))
    assert (offer.type, offer.get(2), offer.get(3)[16:32]) == (2, SERVER_ID, THEIRS_V6)
    assert (offer.get(23), offer.get(59)) == (ip_address("2001:db8::53").packed, b"http://boot.example/x.efi")
    assert answer(v6, request_v6(1, tlv(61, b"\0\7"))).get(59) is None  # its server has only IPv4
    old = ip_address("fd01::2").packed
    assert old + bytes(8) in answer(v6, request_v6(5, tlv(2, SERVER_ID), holding=old)).get(3)
    assert [answer(v6, request_v6(4, holding=each)).get(13) for each in (THEIRS_V6, old)] == [b"\0\0", b"\0\4"]
    assert answer(v6, request_v6(3, tlv(2, b"another"))) is answer(v6, request_v6(3)) is None


def damaged(rng, data):
    data = bytearray(
        data[: rng.choice((len(data), len(data), rng.randrange(len(data))))] + rng.randbytes(rng.choice((0, 9)))
    )
    for _ in range(rng.randrange(4) if data else 0):
        data[-1 - rng.randrange(min(len(data), rng.choice((60, 400))))] = rng.choice((0, 1, 255, rng.randrange(256)))
    return bytes(data)


def test_malformed_packets_raise_nothing_and_get_no_other_address():
    rng, answered = Random(13), 0
    sound_v4 = [
        request_v4(kind, {50: THEIRS, 60: b"PXEClient", 61: b"id", 93: b"\0\7", 77: b"iPXE"}) for kind in (1, 3, 8)
    ]
    sound_v6 = [request_v6(kind, tlv(2, SERVER_ID), tlv(61, b"\0\7"), holding=THEIRS_V6) for kind in (1, 3, 4, 5, 11)]
    for _ in range(10_000):
        data = damaged(rng, rng.choice(sound_v4))
        v4.relayed_back(data, PORT)
        if reply := answer(v4, data):
            assert v4.parse(bytes(reply)).yiaddr in (THEIRS, bytes(4))
            assert v4.parse(bytes(v4.relayed(v4.parse_request(data), PORT, INTENT))).giaddr == OURS
            answered += 1
        data = damaged(rng, rng.choice(sound_v6))
        v6.relayed_back(b"\x0d" + data)
        if reply := answer(v6, data):
            assert v6.parse_options(bytes(reply)[4:]) == reply.options
            answered += 1
    assert 2000 < answered < 18_000
