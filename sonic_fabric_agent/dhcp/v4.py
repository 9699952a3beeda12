"""DHCP for IPv4 (RFC 2131): its messages, the answer to one, and relaying with option 82 (RFC 3046)."""

import re
import struct
from dataclasses import dataclass, field, replace
from enum import IntEnum
from ipaddress import IPv4Interface
from urllib.parse import urlsplit

from ..core.model.addressing import far_address
from ..core.model.intent import DhcpIntent, DhcpPort
from .common import HTTP_CLIENT, LEASE_TIME, REBIND_AFTER, RENEW_AFTER, ZTP_CLASS, boot_url, of_family, packed

SERVER_PORT, CLIENT_PORT = 67, 68
BOOTREQUEST, BOOTREPLY = 1, 2
NOWHERE = bytes(4)

_HEADER = struct.Struct("!4B4sHH4s4s4s4s16s64s128s")
_COOKIE = bytes([99, 130, 83, 99])
_SHORTEST = 300  # BOOTP's size, below which some clients drop an answer


class Type(IntEnum):
    DISCOVER, OFFER, REQUEST, DECLINE, ACK, NAK, RELEASE, INFORM = range(1, 9)


class Option(IntEnum):
    PAD, MASK, ROUTER, DNS, MTU = 0, 1, 3, 6, 26
    REQUESTED, LEASE, TYPE, SERVER_ID, RENEW, REBIND = 50, 51, 53, 54, 58, 59
    VENDOR_CLASS, CLIENT_ID, TFTP_SERVER, BOOT_FILE, USER_CLASS = 60, 61, 66, 67, 77
    RELAY_AGENT, ARCHITECTURE, END = 82, 93, 255


@dataclass(frozen=True)
class Message:
    op: int
    htype: int
    hlen: int
    hops: int
    xid: bytes
    secs: int
    flags: int
    ciaddr: bytes
    yiaddr: bytes
    siaddr: bytes
    giaddr: bytes
    chaddr: bytes
    sname: bytes
    file: bytes
    options: dict[int, bytes] = field(default_factory=dict)

    @property
    def mac(self) -> str:
        return self.chaddr[:6].hex(":")

    @property
    def type(self) -> int:
        return int.from_bytes(self.options.get(Option.TYPE, b"")[:2])

    def __bytes__(self) -> bytes:
        *header, options = vars(self).values()
        pieces = (  # a long option is sent in several
            bytes([code, len(value[start : start + 255])]) + value[start : start + 255]
            for code, value in options.items()
            for start in range(0, len(value) or 1, 255)
        )
        return b"".join([_HEADER.pack(*header), _COOKIE, *pieces, bytes([Option.END])]).ljust(_SHORTEST, b"\0")


def parse(data: bytes) -> Message | None:
    """None if it is malformed."""
    position = _HEADER.size + len(_COOKIE)
    if data[_HEADER.size : position] != _COOKIE:
        return None
    options: dict[int, bytes] = {}
    while position < len(data) and (code := data[position]) != Option.END:
        if code == Option.PAD:
            position += 1
            continue
        if position + 2 > len(data) or (end := position + 2 + data[position + 1]) > len(data):
            return None
        options[code], position = options.get(code, b"") + data[position + 2 : end], end
    return replace(Message(*_HEADER.unpack_from(data)), options=options)


def parse_request(data: bytes) -> Message | None:
    """A request that a server on the cable may make. It is not trusted to be a relay, or to say where it is."""
    message = parse(data)
    if message is None or (message.op, message.htype, message.hlen, message.giaddr) != (BOOTREQUEST, 1, 6, NOWHERE):
        return None
    is_known = message.type in (Type.DISCOVER, Type.REQUEST, Type.DECLINE, Type.RELEASE, Type.INFORM)
    is_switch = ZTP_CLASS in message.options.get(Option.USER_CLASS, b"")
    return message if is_known and not is_switch and Option.RELAY_AGENT not in message.options else None


def answer(request: Message, port: DhcpPort, intent: DhcpIntent) -> Message | None:
    assert port.address_v4
    ours, theirs = packed(port.address_v4), packed(far_address(port.address_v4))
    if request.type in (Type.DECLINE, Type.RELEASE):
        return None
    if request.type == Type.REQUEST and request.options.get(Option.SERVER_ID, ours) != ours:
        return None  # it has chosen another's offer
    is_wrong = request.type == Type.REQUEST and request.options.get(Option.REQUESTED, request.ciaddr) != theirs
    kind = Type.NAK if is_wrong else Type.OFFER if request.type == Type.DISCOVER else Type.ACK
    options: dict[int, bytes] = {Option.TYPE: bytes([kind]), Option.SERVER_ID: ours}
    if 0 < len(client_id := request.options.get(Option.CLIENT_ID, b"")) < 256:
        options[Option.CLIENT_ID] = client_id
    blank = replace(request, op=BOOTREPLY, hops=0, secs=0, yiaddr=NOWHERE, siaddr=NOWHERE, sname=b"", file=b"")
    reply = replace(blank, options=options, ciaddr=request.ciaddr if kind is Type.ACK else NOWHERE)
    if kind is Type.NAK:
        return reply
    if request.type != Type.INFORM:
        times = {Option.LEASE: LEASE_TIME, Option.RENEW: RENEW_AFTER, Option.REBIND: REBIND_AFTER}
        options |= {option: seconds.to_bytes(4) for option, seconds in times.items()}
        reply = replace(reply, yiaddr=theirs)
    options |= {Option.MASK: IPv4Interface(port.address_v4).netmask.packed, Option.ROUTER: ours}
    if port.mtu and port.mtu < 2**16:
        options[Option.MTU] = port.mtu.to_bytes(2)
    if dns := of_family(intent.options.dns, 4):
        options[Option.DNS] = b"".join(map(packed, dns))
    url = boot_url(intent.options.boot, _architecture(request), request.options.get(Option.USER_CLASS, b""), 4)
    return _with_boot_file(reply, url, request) if url else reply


def _architecture(request: Message) -> int | None:
    if len(given := request.options.get(Option.ARCHITECTURE, b"")) >= 2:
        return int.from_bytes(given[:2])
    named = re.match(rb"(?:PXE|HTTP)Client(?::Arch:([0-9]{5}))?", request.options.get(Option.VENDOR_CLASS, b""))
    return int(named[1] or 0) if named else None


def _with_boot_file(reply: Message, url: str, request: Message) -> Message:
    parts, options, file = urlsplit(url), dict(reply.options), url.encode()
    if parts.scheme == "tftp":
        file = url.split("/", 3)[3].encode()
        reply, options[Option.TFTP_SERVER] = replace(reply, siaddr=packed(parts.netloc)), parts.netloc.encode()
    elif not request.options.get(Option.VENDOR_CLASS, b"").startswith(b"PXEClient"):
        options[Option.VENDOR_CLASS] = HTTP_CLIENT
    return replace(reply, file=file, options=options | {Option.BOOT_FILE: file})


def relayed(request: Message, port: DhcpPort, intent: DhcpIntent) -> Message:
    assert port.address_v4
    ids = {1: f"{intent.switch}:{port.name}".encode()[:100], 2: intent.chassis_id.encode()}  # circuit, and remote
    agent = b"".join(bytes([code, len(value)]) + value for code, value in ids.items())
    return replace(
        request, hops=1, giaddr=packed(port.address_v4), options=request.options | {Option.RELAY_AGENT: agent}
    )


def relayed_back(data: bytes, port: DhcpPort) -> Message | None:
    reply = parse(data)
    if reply is None or (reply.op, reply.giaddr) != (BOOTREPLY, packed(port.address_v4 or "0.0.0.0")):
        return None
    return replace(reply, options={code: value for code, value in reply.options.items() if code != Option.RELAY_AGENT})
