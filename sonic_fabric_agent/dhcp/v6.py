"""DHCP for IPv6 (RFC 8415), and the router advertisement that sends a host to it: a /126 cannot autoconfigure."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from ipaddress import IPv6Interface

from ..core.model.addressing import far_address
from ..core.model.intent import DhcpIntent, DhcpPort
from .common import HTTP_CLIENT, LEASE_TIME, REBIND_AFTER, RENEW_AFTER, ZTP_CLASS, boot_url, of_family, packed

SERVER_PORT, CLIENT_PORT = 547, 546
ALL_SERVERS, ALL_ROUTERS, ALL_NODES = "ff02::1:2", "ff02::2", "ff02::1"
ROUTER_SOLICITATION, ROUTER_ADVERTISEMENT = 133, 134
ROUTER_LIFETIME = 65535  # the longest there is

_RELAY_HEADER = 34
_UEFI_ENTERPRISE = 343

Options = list[tuple[int, bytes]]


class Type(IntEnum):
    SOLICIT, ADVERTISE, REQUEST, CONFIRM, RENEW, REBIND, REPLY, RELEASE, DECLINE = range(1, 10)
    INFORMATION_REQUEST, RELAY_FORWARD, RELAY_REPLY = 11, 12, 13


class Option(IntEnum):
    CLIENT_ID, SERVER_ID, IA_NA, ADDRESS, PREFERENCE, RELAY_MESSAGE, STATUS = 1, 2, 3, 5, 7, 9, 13
    RAPID_COMMIT, USER_CLASS, VENDOR_CLASS, INTERFACE_ID, DNS, BOOT_URL, ARCHITECTURE = 14, 15, 16, 18, 23, 59, 61


class Status(IntEnum):
    SUCCESS, NO_ADDRESSES, NOT_ON_LINK = 0, 2, 4


_TO_ONE_SERVER = Type.REQUEST, Type.RENEW, Type.RELEASE, Type.DECLINE
_TO_ANY_SERVER = Type.SOLICIT, Type.CONFIRM, Type.REBIND, Type.INFORMATION_REQUEST


@dataclass(frozen=True)
class Message:
    type: int
    xid: bytes
    options: Options

    def get(self, code: int) -> bytes | None:
        return next((value for each, value in self.options if each == code), None)

    def __bytes__(self) -> bytes:
        return bytes([self.type]) + self.xid + _packed(self.options)


def parse_options(data: bytes) -> Options | None:
    """None if they are malformed."""
    options, position = [], 0
    while position < len(data):
        if (end := position + 4 + int.from_bytes(data[position + 2 : position + 4])) > len(data):
            return None
        options.append((int.from_bytes(data[position : position + 2]), data[position + 4 : end]))
        position = end
    return options


def _packed(options: Iterable[tuple[int, bytes]]) -> bytes:
    return b"".join(struct.pack("!HH", code, len(value)) + value for code, value in options)


def parse_request(data: bytes) -> Message | None:
    """A request that a server on the cable may make."""
    if len(data) < 4 or data[0] not in _TO_ONE_SERVER + _TO_ANY_SERVER or (options := parse_options(data[4:])) is None:
        return None
    message = Message(data[0], data[1:4], options)
    is_named = 0 < len(message.get(Option.CLIENT_ID) or b"") <= 130 or message.type == Type.INFORMATION_REQUEST
    return message if is_named and ZTP_CLASS not in (message.get(Option.USER_CLASS) or b"") else None


def answer(request: Message, port: DhcpPort, intent: DhcpIntent) -> Message | None:
    assert port.address_v6
    address = packed(far_address(port.address_v6))
    server_id = struct.pack("!HH", 3, 1) + bytes.fromhex(intent.chassis_id.replace(":", ""))  # DUID-LL
    if request.get(Option.SERVER_ID) not in ((server_id,) if request.type in _TO_ONE_SERVER else (server_id, None)):
        return None
    options: Options = [(Option.SERVER_ID, server_id)]
    options += [(Option.CLIENT_ID, client_id[:130])] if (client_id := request.get(Option.CLIENT_ID)) else []
    associations = [value for code, value in request.options if code == Option.IA_NA and len(value) >= 12][:4]
    if request.type in (Type.RELEASE, Type.DECLINE):
        return Message(Type.REPLY, request.xid, [*options, _status(Status.SUCCESS)])
    if request.type == Type.CONFIRM:
        held = {each for association in associations for each in _addresses_in(association)}
        status = _status(Status.SUCCESS if held == {address} else Status.NOT_ON_LINK)
        return Message(Type.REPLY, request.xid, [*options, status]) if held else None
    if request.type != Type.INFORMATION_REQUEST:
        options += [_association(each, None if number else address) for number, each in enumerate(associations)]
    options += _further_options(request, intent)
    if request.type != Type.SOLICIT:
        return Message(Type.REPLY, request.xid, options)
    if request.get(Option.RAPID_COMMIT) is not None:
        return Message(Type.REPLY, request.xid, [*options, (Option.RAPID_COMMIT, b"")])
    return Message(
        Type.ADVERTISE, request.xid, [*options, (Option.PREFERENCE, b"\xff")]
    )  # so that it waits for no other


def _status(status: Status) -> tuple[int, bytes]:
    return Option.STATUS, status.to_bytes(2)


def _addresses_in(association: bytes) -> list[bytes]:
    inner = parse_options(association[12:]) or []
    return [value[:16] for code, value in inner if code == Option.ADDRESS and len(value) >= 24][:4]


def _association(asked: bytes, address: bytes | None) -> tuple[int, bytes]:
    """A port has one address to give. Any other that the client has ends at once."""
    lifetimes = dict.fromkeys(_addresses_in(asked), 0) | ({address: LEASE_TIME} if address else {})
    inner: Options = [(Option.ADDRESS, each + struct.pack("!II", time, time)) for each, time in lifetimes.items()]
    inner += [] if address else [_status(Status.NO_ADDRESSES)]
    return Option.IA_NA, asked[:4] + struct.pack("!II", RENEW_AFTER, REBIND_AFTER) + _packed(inner)


def _further_options(request: Message, intent: DhcpIntent) -> Options:
    dns, given = of_family(intent.options.dns, 6), request.get(Option.ARCHITECTURE)
    options: Options = [(Option.DNS, b"".join(map(packed, dns)))] if dns else []
    architecture = int.from_bytes(given[:2]) if given else None
    if url := boot_url(intent.options.boot, architecture, request.get(Option.USER_CLASS) or b"", 6):
        options.append((Option.BOOT_URL, url.encode()))
        if HTTP_CLIENT in (request.get(Option.VENDOR_CLASS) or b""):
            options.append((Option.VENDOR_CLASS, struct.pack("!IH", _UEFI_ENTERPRISE, len(HTTP_CLIENT)) + HTTP_CLIENT))
    return options


def relayed(request: Message, client: str, port: DhcpPort, intent: DhcpIntent) -> bytes:
    assert port.address_v6
    options = (Option.INTERFACE_ID, f"{intent.switch}:{port.name}".encode()), (Option.RELAY_MESSAGE, bytes(request))
    return bytes([Type.RELAY_FORWARD, 0]) + packed(port.address_v6) + packed(client) + _packed(options)


def relayed_back(data: bytes) -> tuple[bytes, bytes] | None:
    """The client's address, and the message for it."""
    if len(data) < _RELAY_HEADER or data[0] != Type.RELAY_REPLY:
        return None
    inner = dict(parse_options(data[_RELAY_HEADER:]) or ()).get(Option.RELAY_MESSAGE)
    return (data[18:_RELAY_HEADER], inner) if inner else None


def router_advertisement(port: DhcpPort) -> bytes:
    """With the managed and the other-configuration flag, and the link's prefix as on-link only."""
    link = IPv6Interface(port.address_v6).network
    header = struct.pack("!BBHBBHII", ROUTER_ADVERTISEMENT, 0, 0, 64, 0xC0, ROUTER_LIFETIME, 0, 0)
    prefix = struct.pack("!BBBBIII", 3, 4, link.prefixlen, 0x80, ROUTER_LIFETIME, ROUTER_LIFETIME, 0)
    mtu = struct.pack("!BBHI", 5, 1, 0, port.mtu) if port.mtu else b""
    return header + prefix + link.network_address.packed + mtu
